"""Scalar memory, buffers and flat addresses."""

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.memory import BUFFER, GLOBAL, SHARED, Place, lift_atomic
from explorer.frontends.gcn.lift.table import lifts_all
from explorer.frontends.gcn.lift.wave import Unsupported, Wave
from explorer.frontends.gcn.opcodes import DWORDS
from explorer.frontends.gcn.operands import M0
from explorer.ir import opcodes as ops
from explorer.ir.operands import ZERO, Const, Operand
from explorer.ir.types import U64

_NARROW_BITS = dict.fromkeys(("byte", "ubyte", "sbyte"), 8) | dict.fromkeys(
    ("short", "ushort", "sshort"), 16
)


@lifts_all("s_load", "s_buffer_load")
def _load_scalars(wave: Wave, instruction: Instruction) -> None:
    base, count = 2 * instruction["sbase"], DWORDS[instruction.opcode.results]
    if instruction["imm"] or instruction.literal is not None:
        offset: Operand = Const(instruction.constant_offset)
    else:
        (offset,) = wave.sgprs(instruction["offset"])
    if "buffer" in instruction.opcode.name:
        op, source = ops.LOAD_BUFFER, wave.emit(ops.BUFFER_SHARP, *wave.sgprs(base, 4))
        words = [wave.emit(op, source, wave.offset(offset, 4 * n)) for n in range(count)]
    else:
        pointer = wave.pair(base)
        words = [
            wave.emit(ops.LOAD_POINTER, pointer, wave.offset(offset, 4 * n)) for n in range(count)
        ]
    wave.write_sgprs(instruction["sdst"], words)


def _buffer_place(wave: Wave, instruction: Instruction) -> Place:
    sharp = wave.sgprs(4 * instruction["srsrc"], 4)
    soffset = wave.word(instruction, instruction["soffset"])
    first, immediate = instruction["vaddr"], instruction["offset"]
    if instruction["addr64"]:
        if instruction["idxen"] or instruction["offen"]:
            raise Unsupported("addr64 cannot be combined with an index or an offset")
        base = wave.emit(ops.PACK64, sharp[0], wave.emit(ops.AND, sharp[1], 0xFFFF))
        address = wave.emit(ops.IADD[U64], base, wave.emit(ops.PACK64, *wave.vgprs(first, 2)))
        if soffset is not ZERO:
            address = wave.emit(ops.IADD[U64], address, wave.folded(ops.PACK64, soffset, 0))
        return Place(wave, GLOBAL, address).moved(immediate)
    roles = {
        "index": wave.vgpr(first) if instruction["idxen"] else None,
        "soffset": None if soffset is ZERO else soffset,
    }
    offset = wave.vgpr(first + instruction["idxen"]) if instruction["offen"] else ZERO
    buffer = wave.emit(ops.BUFFER_SHARP, *sharp)
    return Place(wave, BUFFER, offset, (buffer,), roles).moved(immediate)


@lifts_all("buffer_load", "buffer_store", "buffer_atomic", "tbuffer_")
def _access_buffer(wave: Wave, instruction: Instruction) -> None:
    opcode = instruction.opcode
    # A disabled lane's flat address could lie anywhere, while a buffer bounds its accesses.
    if opcode.sources or instruction["addr64"] or instruction.flag("lds"):
        wave.guard()
    place = _buffer_place(wave, instruction)
    access = _access_formatted if "format" in opcode.name else _access_words
    results = access(place, instruction, instruction["vdata"])
    if not instruction.flag("lds"):
        _write_results(wave, instruction, instruction["vdata"], results)
    elif opcode.sources or len(results) != 1:
        raise Unsupported("only a load of one word can go to LDS")
    else:
        base = wave.emit(ops.AND, *wave.sgprs(M0), 0xFFFF)
        address = wave.emit(ops.IADD, base, wave.emit(ops.SHL, wave.lane(), 2))
        Place(wave, SHARED, address).moved(instruction["offset"]).store(results)


@lifts_all("flat_")
def _access_flat(wave: Wave, instruction: Instruction) -> None:
    wave.setup.assume("flat addresses are taken to lead to global memory, not to LDS or scratch")
    wave.guard()
    place = Place(wave, GLOBAL, wave.emit(ops.PACK64, *wave.vgprs(instruction["addr"], 2)))
    results = _access_words(place, instruction, instruction["data"])
    _write_results(wave, instruction, instruction["vdst"], results)


def _write_results(
    wave: Wave, instruction: Instruction, first: int, results: list[Operand]
) -> None:
    if results:
        wave.write_vgprs(first, results + wave.residency(instruction["tfe"]))


def _access_words(place: Place, instruction: Instruction, first: int) -> list[Operand]:
    opcode, wave = instruction.opcode, place.wave
    _, action, form, *wide = opcode.name.split("_")
    bits = _NARROW_BITS.get(form, 32)
    if action == "load":
        return place.load(DWORDS[opcode.results], bits, signed=form in ("sbyte", "sshort"))
    data = wave.vgprs(first, DWORDS[opcode.sources])
    if action == "store":
        place.store(data, bits)
        return []
    old = lift_atomic(wave, place.atomic, form, data, bool(wide))
    return old if instruction["glc"] else []


def _access_formatted(place: Place, instruction: Instruction, first: int) -> list[Operand]:
    opcode, wave = instruction.opcode, place.wave
    if place.space is GLOBAL:
        low, high = wave.halves(place.address)
        formats = wave.sgprs(4 * instruction["srsrc"] + 3)
        buffer = wave.emit(ops.BUFFER_SHARP, low, wave.emit(ops.AND, high, 0xFFFF), -1, *formats)
        place = Place(wave, BUFFER, ZERO, (buffer,))
    format = {"data_format": instruction.flag("dfmt"), "number_format": instruction.flag("nfmt")}
    if opcode.name.startswith("tbuffer") and format["data_format"] in (0, 15):
        raise Unsupported("its data format is not valid")
    if opcode.results:
        texel = place.access(ops.LOAD_FORMATTED, **format)
        return [wave.emit(ops.EXTRACT, texel, component=n) for n in range(DWORDS[opcode.results])]
    channels = [*wave.vgprs(first, DWORDS[opcode.sources]), ZERO, ZERO, ZERO]
    place.access(ops.STORE_FORMATTED, *channels[:4], **format)
    return []
