"""How the families declare the opcodes that they lift."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeAlias

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.accesses import writes_scc
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.wave import Wave
from explorer.frontends.gcn.opcodes import OPCODES, expand
from explorer.frontends.gcn.operands import VGPR, alu_operands
from explorer.ir import opcodes as ops
from explorer.ir.operands import Input, Operand
from explorer.ir.types import F16, F32, F64, S32, S64, U32, U64, Type

Lifter: TypeAlias = Callable[[Wave, Instruction], None]
Flagged: TypeAlias = tuple[Input, Callable[[], Input]]
"""A result and how to compute its flag: SCC, or a vector carry. Unread flags are not computed."""
Formula: TypeAlias = Callable[..., Input | Flagged]
"""Called with the wave, the type that the opcode's name ends in, and the sources."""

LIFTERS: dict[str, Lifter] = {}

_TYPES = {"f32": F32, "f64": F64, "i32": S32, "i24": S32, "i64": S64, "u64": U64, "b64": U64}
_FLOATS = {"f": F32, "d": F64, "h": F16}
_SHORT = (encodings.VOP1, encodings.VOP2)
_WORDS = frozenset("ifk")
_OUTPUT_SCALES = (1.0, 2.0, 4.0, 0.5)
_DX10_CLAMP, _IEEE = 1 << 8, 1 << 9


def type_of(name: str) -> Type:
    return _TYPES.get(name[-3:], U32)


def unsigned(type: Type) -> Type:
    return U64 if type.bits == 64 else U32


def lifts(patterns: str) -> Callable[[Lifter], Lifter]:
    def register(lifter: Lifter) -> Lifter:
        LIFTERS.update(dict.fromkeys(expand(patterns), lifter))
        return lifter

    return register


def lifts_all(*prefixes: str) -> Callable[[Lifter], Lifter]:
    return lifts(" ".join(name for name in OPCODES if name.startswith(prefixes)))


def formulas(table: Mapping[str, Formula]) -> None:
    """Declare ALU opcodes whose results depend on their sources alone."""
    for patterns, formula in table.items():
        for name in expand(patterns):
            opcode = OPCODES[name]
            on_words = _WORDS.issuperset(opcode.sources + opcode.results[:1])
            lifter = _lift_short if on_words and opcode.encoding in _SHORT else _lift_formula
            LIFTERS[name] = partial(lifter, formula, type_of(name))


def formula(patterns: str) -> Callable[[Formula], Formula]:
    def register(function: Formula) -> Formula:
        formulas({patterns: function})
        return function

    return register


def _lift_short(formula: Formula, type: Type, wave: Wave, instruction: Instruction) -> None:
    """Most code: words in, a VGPR out, and no room for modifiers."""
    if instruction.encoding not in _SHORT:
        _lift_formula(formula, type, wave, instruction)
        return
    results, codes = alu_operands(instruction)
    words, sources = wave.words, []
    for code in codes[: len(instruction.opcode.sources)]:
        sources.append(words[code] if code in words else wave.word(instruction, code))
    outcome = formula(wave, type, *sources)
    if isinstance(outcome, tuple):
        outcome, flag = outcome
        _write_carry(wave, results[1], flag)
    wave.write_vgpr(results[0] - VGPR, outcome)


def _write_carry(wave: Wave, code: int, flag: Callable[[], Input]) -> None:
    if wave.needs(code, 2):
        wave.write_pair(code, wave.mask_of(flag()))


def _lift_formula(formula: Formula, type: Type, wave: Wave, instruction: Instruction) -> None:
    results, codes = alu_operands(instruction)
    outcome = formula(wave, type, *read_sources(wave, instruction, codes))
    value, flag = outcome if isinstance(outcome, tuple) else (outcome, None)
    opcode = instruction.opcode
    if opcode.results:
        write_result(wave, instruction, results[0], value)
    if flag and len(opcode.results) == 2:
        _write_carry(wave, results[1], flag)
    elif wave.needs_scc and writes_scc(opcode.name):
        if flag:
            wave.write_scc(flag())
        elif opcode.results:
            wave.write_scc(wave.emit(ops.INE[U64 if opcode.results == "l" else U32], value, 0))
        else:
            wave.write_scc(value)


def read_sources(
    wave: Wave, instruction: Instruction, codes: tuple[int, ...], letters: str = ""
) -> list[Operand]:
    """With their modifiers applied. A lane mask is given as this lane's bit."""
    letters = letters or instruction.opcode.sources
    sources = []
    for letter, code in zip(letters, codes, strict=False):
        if letter in "ldm":
            type = F64 if letter == "d" else S64 if "_i64" in instruction.opcode.name else U64
            value = wave.wide(instruction, code, type)
            sources.append(wave.emit(ops.LANE_BIT, value) if letter == "m" else value)
        else:
            value = wave.word(instruction, code)
            sources.append(wave.emit(ops.LOW_HALF, value) if letter == "h" else value)
    if "neg" in instruction.encoding.fields:
        _modify_sources(wave, instruction, letters, sources)
    return sources


def _modify_sources(
    wave: Wave, instruction: Instruction, letters: str, sources: list[Operand]
) -> None:
    for field, op in (("abs", ops.FABS), ("neg", ops.FNEG)):
        chosen = instruction.flag(field)
        for index, letter in enumerate(letters if chosen else ""):
            if chosen >> index & 1 and letter in _FLOATS:
                sources[index] = wave.emit(op[_FLOATS[letter]], sources[index])
            elif chosen >> index & 1:
                wave.ignore(f"{field} is ignored on source {index}, which is not a float")


def write_result(
    wave: Wave, instruction: Instruction, code: int, value: Input, letter: str = ""
) -> None:
    letter = letter or instruction.opcode.results[0]
    if "omod" in instruction.encoding.fields:
        value = modify_result(wave, instruction, letter, value)
    if letter == "h":
        value = wave.emit(ops.PACK_HALVES, value, 0)
    wide = letter in "ldm"
    if code >= VGPR and wide:
        wave.write_vgprs(code - VGPR, wave.halves(value))
    elif code >= VGPR:
        wave.write_vgpr(code - VGPR, value)
    elif wide:
        wave.write_pair(code, value)
    else:
        wave.write_sgprs(code, (value,))


def modify_result(wave: Wave, instruction: Instruction, letter: str, value: Input) -> Input:
    scale, clamp = instruction["omod"], instruction.flag("clamp")
    if not (scale or clamp):
        return value
    if (type := _FLOATS.get(letter)) is None:
        wave.ignore("clamp and omod are ignored on a result that is not a float")
        return value
    if scale and wave.flushes(type) and not wave.mode & _IEEE:
        value = wave.rounded(ops.FMUL[type], value, _OUTPUT_SCALES[scale])
    elif scale:
        wave.ignore("the hardware ignores omod in IEEE mode and while denormals are kept")
    if not clamp:
        return value
    clamped = wave.emit(ops.FSAT[type], value)
    if wave.mode & _DX10_CLAMP:
        return clamped
    return wave.emit(ops.SELECT[type], wave.emit(ops.IS_NAN[type], value), value, clamped)
