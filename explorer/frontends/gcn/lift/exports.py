"""Exports: a vertex's position and parameters, and a pixel's colours and depth."""

from explorer.frontends.gcn.accesses import set_bits
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.table import lifts
from explorer.frontends.gcn.lift.wave import Unsupported, Wave
from explorer.frontends.gcn.setup import Setup
from explorer.frontends.gcn.text import EXPORT_TARGETS
from explorer.ir import opcodes as ops
from explorer.ir.operands import Operand
from explorer.ir.types import BOOL, F16, F32, S32, U32

Slots = dict[int, tuple[str, int]]
"""For each channel of an export that goes somewhere, the attribute and its component."""

_DEPTH, _NULL, _POSITION, _PARAMETER = 8, 9, 12, 32
_DEPTH_SLOTS: Slots = {0: ("depth", 0), 1: ("stencil", 0), 2: ("sample_mask", 0)}
_MISC_SLOTS = {16: (0, "point_size"), 18: (2, "layer"), 19: (3, "viewport")}
_MISC_VECTOR, _DISTANCE_VECTORS = 21, (22, 23)
_HALVES, _UNSIGNED_HALVES, _FOUR_WORDS = 4, 7, 9
_CHANNELS_OF_FORMAT = {0: (), 1: (0,), 2: (0, 1), 3: (0, 3)}
_PACKED_INTEGERS = {5: (U32, 65535.0), 6: (S32, 32767.0), 7: (U32, None), 8: (S32, None)}
"""By colour format: the type of a 16-bit channel, and the value that stands for 1."""


@lifts("exp")
def _export(wave: Wave, instruction: Instruction) -> None:
    target, setup = instruction["tgt"], wave.setup
    if target != _NULL:
        if target not in EXPORT_TARGETS or (target < _NULL) != (setup.stage == "fragment"):
            raise Unsupported(f"a {setup.stage} shader has no such target")
        if target < _DEPTH:
            _store_color(wave, instruction, setup.color_outputs[target])
        else:
            format = _UNSIGNED_HALVES if target == _DEPTH else _HALVES
            _store(wave, instruction, _slots(setup, instruction), format)
    if instruction["vm"] and setup.stage == "fragment":
        wave.rejoin()
        wave.emit(ops.DISCARD, wave.emit(ops.NOT[BOOL], wave.active()))


def _store_color(wave: Wave, instruction: Instruction, output: int) -> None:
    format = _color_format(wave.setup, instruction, output)
    if not format:
        wave.builder.report("warning", "no-effect", f"colour {output} has no export format")
    channels = _CHANNELS_OF_FORMAT.get(format, range(4))
    _store(wave, instruction, {n: (str(output), n) for n in channels}, format)


def _color_format(setup: Setup, instruction: Instruction, output: int) -> int:
    if instruction["compr"]:
        formats = setup.register("color_formats", (), "compressed colours are taken to be halves")
    else:
        formats = setup.registers.get("color_formats", ())
    usual = _HALVES if instruction["compr"] else _FOUR_WORDS
    return int(formats[output]) if output < len(formats) else usual


def _slots(setup: Setup, instruction: Instruction) -> Slots:
    target = instruction["tgt"]
    if target == _DEPTH:
        return _DEPTH_SLOTS
    if target == _POSITION:
        return {n: ("position", n) for n in range(4)}
    if target < _PARAMETER:
        vectors = _position_vectors(_output_control(setup))
        return vectors[target - _POSITION - 1] if target - _POSITION <= len(vectors) else {}
    locations = setup.register("param_locations", range(32), "paramN is taken to be output N")
    location = locations[target - _PARAMETER] if target - _PARAMETER < len(locations) else None
    return {} if location is None else {n: (str(location), n) for n in range(4)}


def _output_control(setup: Setup) -> int:
    if "vs_out_control" in setup.registers:
        return int(setup.registers["vs_out_control"])
    exports = (it for it in setup.usage.instructions if it.opcode.name == "exp")
    enabled = {it["tgt"]: it["en"] for it in exports if _POSITION < it["tgt"] < _POSITION + 4}
    masks = [enabled[target] for target in sorted(enabled)]
    # Distances fill a vector from x on, and the misc vector leaves y to the unused edge flag.
    has_misc = len(masks) == 3 or not masks[0] & 2
    control = (masks.pop(0) & 13) << 16 | 1 << _MISC_VECTOR if has_misc else 0
    for index, mask in enumerate(masks):
        control |= mask << 4 * index | 1 << _DISTANCE_VECTORS[index]
    names = dict.fromkeys(
        name for slots in _position_vectors(control) for name, _ in slots.values()
    )
    setup.assume(f"vs_out_control is not known; pos1 and on are taken to be {', '.join(names)}")
    return control


def _position_vectors(control: int) -> list[Slots]:
    """What pos1 and the targets after it hold. Clip and cull distances share eight places."""
    vectors: list[Slots] = []
    if control >> _MISC_VECTOR & 1:
        used = (slot for bit, slot in _MISC_SLOTS.items() if control >> bit & 1)
        vectors.append({channel: (name, 0) for channel, name in used})
    clip = control & 0xFF
    distances = {place: ("clip_distance", place) for place in set_bits(clip)}
    culled = set_bits(control >> 8 & 0xFF & ~clip)
    distances |= {place: ("cull_distance", index) for index, place in enumerate(culled)}
    for index, bit in enumerate(_DISTANCE_VECTORS):
        if control >> bit & 1:
            vectors.append({n % 4: slot for n, slot in distances.items() if n // 4 == index})
    return vectors


def _store(wave: Wave, instruction: Instruction, slots: Slots, format: int) -> None:
    enabled = instruction["en"]
    if instruction["compr"]:
        enabled = (3 if enabled & 3 else 0) | (12 if enabled & 12 else 0)
    for channel in set_bits(enabled):
        if channel in slots:
            wave.guard()
            value = wave.vgpr(instruction[f"vsrc{channel >> instruction['compr']}"])
            if instruction["compr"]:
                value = _unpack(wave, value, channel % 2, format)
            attribute, component = slots[channel]
            wave.emit(ops.STORE_OUTPUT, value, attribute=attribute, component=component)


def _unpack(wave: Wave, word: Operand, half: int, format: int) -> Operand:
    if format not in _PACKED_INTEGERS:
        packed = wave.emit(ops.HIGH_HALF if half else ops.LOW_HALF, word)
        return wave.emit(ops.FCONVERT[F32, F16], packed)
    type, one = _PACKED_INTEGERS[format]
    whole = wave.emit(ops.BIT_EXTRACT[type], word, 16 * half, 16)
    if one is None:
        return whole
    value = wave.emit(ops.FDIV, wave.emit(ops.TO_FLOAT[F32, type], whole), one)
    return wave.emit(ops.FMAX, value, -1.0) if type is S32 else value
