"""Image instructions. They stay raw, since their addresses mean nothing without the T#."""

from explorer.frontends.gcn.accesses import set_bits
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.memory import lift_atomic
from explorer.frontends.gcn.lift.table import lifts, lifts_all
from explorer.frontends.gcn.lift.wave import Unsupported, Wave
from explorer.frontends.gcn.operands import VGPR_COUNT
from explorer.ir import opcodes as ops
from explorer.ir.operands import ZERO, Input, Operand
from explorer.ir.types import F32, U32, Type

_LEADING_WORDS = {"o": "offsets", "b": "bias", "c": "compare"}
_MOST_COORDINATES, _MOST_GRADIENTS = 3, 6
_TYPE_1D_ARRAY = 12


def _image(wave: Wave, instruction: Instruction) -> Operand:
    count = 4 if instruction["r128"] else 8
    words = wave.sgprs(4 * instruction["srsrc"], count)
    return wave.emit(ops.IMAGE_SHARP, *words, *[ZERO] * (8 - count))


def _address(wave: Wave, first: int, most: int) -> dict[str, Operand]:
    return dict(
        zip(ops.ADDRESS_WORDS, wave.vgprs(first, min(most, VGPR_COUNT - first)), strict=False)
    )


def _write_channels(wave: Wave, instruction: Instruction, channels: list[Operand]) -> None:
    status = wave.residency(instruction["tfe"] | instruction["lwe"])
    wave.write_vgprs(instruction["vdata"], channels + status)


def _extract(wave: Wave, texel: Operand, mask: int) -> list[Operand]:
    return [wave.emit(ops.EXTRACT, texel, component=channel) for channel in set_bits(mask or 1)]


@lifts_all("image_sample", "image_gather4", "image_get_lod")
def _sample(wave: Wave, instruction: Instruction) -> None:
    _, action, *variants = instruction.opcode.name.split("_")
    kind = {"sample": "sample", "gather4": "gather", "get": "query_lod"}[action]
    gradients = "d" in variants or "cd" in variants
    last = "lod" if "l" in variants else "min_lod" if "cl" in variants else "none"
    leading = [role for variant, role in _LEADING_WORDS.items() if variant in variants]
    first = instruction["vaddr"] + len(leading)
    wave.rejoin()
    if not (gradients or {"l", "lz"} & set(variants)) and wave.setup.stage == "fragment":
        wave.in_all_lanes(first, min(_MOST_COORDINATES, VGPR_COUNT - first))
    image = _image(wave, instruction)
    most = gradients * _MOST_GRADIENTS + _MOST_COORDINATES + (last != "none")
    roles = dict(zip(leading, wave.vgprs(instruction["vaddr"], len(leading)), strict=True))
    roles |= _address(wave, first, most) | ({"lod": ZERO} if "lz" in variants else {})
    if instruction["unorm"] and gradients:
        wave.ignore("unorm is ignored on a sample with gradients")
    elif instruction["unorm"]:
        roles |= _normalized(wave, image, roles)
    if "cd" in variants:
        wave.ignore("coarse gradients are used in each lane, not once for the quad")
    mask = instruction["dmask"]
    texel = wave.emit(
        ops.RAW_SAMPLE,
        image,
        wave.emit(ops.SAMPLER_SHARP, *wave.sgprs(4 * instruction["ssamp"], 4)),
        kind=kind,
        array=instruction["da"],
        gradients=gradients,
        last=last,
        component=set_bits(mask or 1)[0] if kind == "gather" else 0,
        **roles,
    )
    _write_channels(wave, instruction, _extract(wave, texel, 15 if kind == "gather" else mask))


def _normalized(wave: Wave, image: Operand, roles: dict[str, Operand]) -> dict[str, Operand]:
    """A 1D image is one texel high, so whatever follows its coordinate is left as it is."""
    size = wave.emit(ops.QUERY_SIZE, image, lod=0, dim="unknown")
    scaled: dict[str, Operand] = {}
    for axis, role in enumerate(role for role in ("a0", "a1") if role in roles):
        texels = wave.emit(
            ops.TO_FLOAT[F32, U32], wave.emit(ops.EXTRACT[U32], size, component=axis)
        )
        scaled[role] = wave.emit(ops.FDIV, roles[role], texels)
    return scaled


@lifts("image_get_resinfo")
def _query_size(wave: Wave, instruction: Instruction) -> None:
    level, mask = wave.vgpr(instruction["vaddr"]), instruction["dmask"] or 1
    size = wave.emit(ops.QUERY_SIZE, _image(wave, instruction), lod=level, dim="unknown")
    channels = {n: wave.emit(ops.EXTRACT[U32], size, component=n) for n in set_bits(mask)}
    if instruction["da"] and 1 in channels:
        # A 1D array reports its layers as its height.
        type = wave.emit(ops.SHR, *wave.sgprs(4 * instruction["srsrc"] + 3), 28)
        layers = wave.emit(ops.EXTRACT[U32], size, component=2)
        is_1d = wave.emit(ops.IEQ, type, _TYPE_1D_ARRAY)
        channels[1] = wave.emit(ops.SELECT, is_1d, layers, channels[1])
    _write_channels(wave, instruction, list(channels.values()))


@lifts_all("image_load", "image_store")
def _access_texel(wave: Wave, instruction: Instruction) -> None:
    _, action, *variants = instruction.opcode.name.split("_")
    form = {"array": instruction["da"], "mip": "mip" in variants, "packed": "pck" in variants}
    address = _address(wave, instruction["vaddr"], 4)
    if action == "load":
        if "sgn" in variants:
            wave.ignore("a packed texel of under 32 bits is not sign-extended")
        texel = wave.emit(ops.RAW_READ, _image(wave, instruction), **form, **address)
        _write_channels(wave, instruction, _extract(wave, texel, instruction["dmask"]))
        return
    wave.guard()
    given = set_bits(instruction["dmask"])
    data = dict(zip(given, wave.vgprs(instruction["vdata"], len(given)), strict=True))
    channels = (data.get(channel, ZERO) for channel in range(4))
    wave.emit(ops.RAW_WRITE, _image(wave, instruction), *channels, **form, **address)


@lifts_all("image_atomic")
def _atomic(wave: Wave, instruction: Instruction) -> None:
    name = instruction.opcode.name.removeprefix("image_atomic_")
    count = 2 if "cmpswap" in name else 1
    if instruction["dmask"] != (1 << count) - 1:
        raise Unsupported("only image atomics of 32 bits are modelled")
    wave.guard()
    address = _address(wave, instruction["vaddr"], 4)

    def atomic(type: Type, operation: str, value: Input, compare: Input | None = None) -> Operand:
        return wave.emit(
            ops.RAW_ATOMIC[type], _image(wave, instruction), value,
            operation=operation, compare=compare, array=instruction["da"], **address,
        )  # fmt: skip

    old = lift_atomic(wave, atomic, name, wave.vgprs(instruction["vdata"], count), wide=False)
    if instruction["glc"]:
        _write_channels(wave, instruction, old)
