"""The local and the global data share."""

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.bits import count_ones
from explorer.frontends.gcn.lift.lanes import first_active_lane
from explorer.frontends.gcn.lift.memory import BUFFER, SHARED, Place, lift_atomic
from explorer.frontends.gcn.lift.table import lifts, lifts_all
from explorer.frontends.gcn.lift.wave import Wave
from explorer.frontends.gcn.opcodes import DWORDS, expand
from explorer.frontends.gcn.operands import EXEC, M0
from explorer.guest.sharps import BufferSharp
from explorer.ir import opcodes as ops
from explorer.ir.operands import ZERO, Operand, Register
from explorer.ir.types import BOOL, S32, U32, U64

GDS = BufferSharp(address=0xFFFF_0000_0000, records=0x10000)
_COUNTER = Register("counter")
_SIGNEDNESS = {"i": "s", "u": "u", "f": "f"}


def _place(wave: Wave, instruction: Instruction, address: Operand) -> Place:
    if not instruction["gds"]:
        return Place(wave, SHARED, address)
    wave.setup.assume(f"the global data share is taken to be a buffer at {GDS.address:#x}")
    address = wave.emit(ops.IADD, wave.emit(ops.SHR, *wave.sgprs(M0), 16), address)
    return Place(wave, BUFFER, address, (wave.emit(ops.BUFFER_SHARP, *GDS.words),))


def _places(wave: Wave, instruction: Instruction) -> list[Place]:
    """One place, or for the paired opcodes two, whose offsets count elements."""
    name = instruction.opcode.name
    place = _place(wave, instruction, wave.vgpr(instruction["addr"]))
    if not name.split("_")[1].endswith(("2", "2st64")):
        return [place.moved(instruction.joined_offset)]
    step = (8 if name.endswith("64") else 4) * (64 if "st64" in name else 1)
    return [place.moved(step * instruction[field]) for field in ("offset0", "offset1")]


def _data(wave: Wave, instruction: Instruction) -> list[list[Operand]]:
    fields = zip(("data0", "data1"), instruction.opcode.sources[1:], strict=False)
    return [wave.vgprs(instruction[field], DWORDS[letter]) for field, letter in fields]


def _element(instruction: Instruction) -> tuple[str, int]:
    suffix = instruction.opcode.name.rpartition("_")[2]
    return suffix[0], int(suffix[1:])


def _load(place: Place, bits: int, signed: bool = False) -> list[Operand]:
    if bits == 64 and place.space is SHARED:
        return place.wave.halves(place.access(ops.LOAD_SHARED[U64]))
    return place.load(max(bits // 32, 1), min(bits, 32), signed)


def _store(place: Place, words: list[Operand], bits: int) -> None:
    if bits == 64 and place.space is SHARED:
        place.access(ops.STORE_SHARED[U64], place.wave.emit(ops.PACK64, *words))
    else:
        place.store(words, min(bits, 32))


@lifts_all("ds_read")
def _read(wave: Wave, instruction: Instruction) -> None:
    kind, bits = _element(instruction)
    loaded = [_load(place, bits, kind == "i") for place in _places(wave, instruction)]
    wave.write_vgprs(instruction["vdst"], [word for words in loaded for word in words])


@lifts_all("ds_write_b", "ds_write2")
def _write(wave: Wave, instruction: Instruction) -> None:
    wave.guard()
    for place, words in zip(_places(wave, instruction), _data(wave, instruction), strict=True):
        _store(place, words, _element(instruction)[1])


@lifts_all("ds_wrxchg")
def _exchange(wave: Wave, instruction: Instruction) -> None:
    wave.guard()
    old = []
    for place, words in zip(_places(wave, instruction), _data(wave, instruction), strict=True):
        old += lift_atomic(wave, place.atomic, "swap", words, len(words) == 2)
    wave.write_vgprs(instruction["vdst"], old)


@lifts_all(*expand("ds_{add,sub,rsub,inc,dec,min,max,and,or,xor,mskor,cmpst,wrap,write_src2}_"))
def _atomic(wave: Wave, instruction: Instruction) -> None:
    wave.guard()
    name = instruction.opcode.name.split("_")[1]
    kind, bits = _element(instruction)
    if "src2" in instruction.opcode.name:
        place, source = _two_addresses(wave, instruction)
        data = [_load(source, bits)]
    else:
        (place,), data = _places(wave, instruction), _data(wave, instruction)
    if name in ("min", "max"):
        name = _SIGNEDNESS[kind] + name
    elif name == "cmpst":
        name, data = "fcmpswap" if kind == "f" else "cmpswap", data[::-1]
    words = [word for operand in data for word in operand]
    old = lift_atomic(wave, place.atomic, "swap" if name == "write" else name, words, bits == 64)
    wave.write_vgprs(instruction["vdst"], old if instruction.opcode.results else [])


def _two_addresses(wave: Wave, instruction: Instruction) -> tuple[Place, Place]:
    """The operand lies a signed number of words away, given by the offset or the address's top."""
    address, offset = wave.vgpr(instruction["addr"]), instruction.joined_offset
    target = wave.emit(ops.AND, address, 0x1FFFF)
    distance = wave.folded(
        ops.BIT_EXTRACT[S32], *((address, 17) if offset >> 15 else (offset, 0)), 15
    )
    source = wave.emit(ops.IADD, target, wave.folded(ops.SHL, distance, 2))
    return _place(wave, instruction, target), _place(wave, instruction, source)


@lifts("ds_append ds_consume")
def _count(wave: Wave, instruction: Instruction) -> None:
    """One lane moves the counter by the number of enabled lanes, and all get its old value."""
    wave.rejoin()
    leader = first_active_lane(wave)
    lanes = count_ones(wave, U64, wave.pair(EXEC))
    base = ZERO if instruction["gds"] else wave.emit(ops.AND, *wave.sgprs(M0), 0xFFFF)
    wave.builder.write(_COUNTER, 0)
    wave.guard(wave.emit(ops.AND[BOOL], wave.active(), wave.emit(ops.IEQ, wave.lane(), leader)))
    operation = "add" if instruction.opcode.name == "ds_append" else "sub"
    place = _place(wave, instruction, base).moved(instruction.joined_offset)
    wave.builder.write(_COUNTER, place.atomic(U32, operation, lanes))
    wave.rejoin()
    wave.write_vgprs(instruction["vdst"], [wave.emit(ops.READ_LANE, _COUNTER, leader)])
