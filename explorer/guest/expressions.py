"""Gives the rows of a GCN descriptor table their values in a state.

None means that the state does not tell.
"""

from collections.abc import Sequence

from explorer.guest.sharps import BufferSharp, ImageSharp, SamplerSharp
from explorer.guest.state import State
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Descriptor, Expression, WordsSource
from explorer.ir.fold import fold
from explorer.ir.op import OPCODES
from explorer.ir.types import S32, U32

Sharp = BufferSharp | ImageSharp | SamplerSharp

ASSUMED_BUFFER = BufferSharp(stride=16, data_format=14, number_format=7)
"""What is taken for the fields of a V# that the state does not tell."""

_SHARPS: dict[str, type[Sharp]] = {
    "constant_buffer": BufferSharp,
    "storage_buffer": BufferSharp,
    "texture": ImageSharp,
    "image": ImageSharp,
    "sampler": SamplerSharp,
}


def evaluate(expression: Expression, state: State, entry: int = 0) -> int | None:
    if isinstance(expression, int):
        return expression
    name = str(expression[0])
    values = (evaluate(part, state, entry) for part in expression[1:] if not isinstance(part, str))
    if name.startswith("select") and len(expression) == 4:
        # The other choice may lie beyond the end of its table.
        condition = next(values, None)
        chosen = expression[2 if condition else 3]
        if condition is None or isinstance(chosen, str):
            return None
        return evaluate(chosen, state, entry)
    operands = [value for value in values if value is not None]
    return _apply(name, operands, state, entry) if len(operands) == len(expression) - 1 else None


def _apply(name: str, operands: list[int], state: State, entry: int) -> int | None:
    match name, operands:
        case "entry", []:
            return entry
        case ops.CODE_ADDRESS.name, []:
            return state.code_address
        case ops.USER_DATA.name, [register]:
            registers = state.user_data or ()
            return registers[register] if register < len(registers) else None
        case ops.LOAD_POINTER.name, [address, offset]:
            # The offset takes in the moves of the pointer, which may go down.
            return state.memory_word(address + int(S32.decode(offset & U32.mask)) & ~3)
        case "load_buffer", [first, second, records, offset]:
            buffer = BufferSharp.from_words((first, second, records))
            return state.memory_word(buffer.address + offset & ~3) if offset < buffer.size else 0
    op = OPCODES.get(name)
    return fold(op, operands, {}) if op and op.plain and len(op.operands) == len(operands) else None


def words_of(source: WordsSource, state: State, entry: int = 0) -> tuple[int, ...] | None:
    words = [evaluate(word, state, entry) for word in source.words]
    known = tuple(word for word in words if word is not None)
    return known if len(known) == len(words) else None


def decode(kind: str, words: Sequence[int]) -> Sharp:
    return _SHARPS[kind].from_words(words)


def sharp_of(row: Descriptor, state: State, entry: int = 0) -> Sharp | None:
    """None also for the translator's own rows, which have no guest descriptor."""
    if row.kind not in _SHARPS or not isinstance(row.source, WordsSource):
        return None
    words = words_of(row.source, state, entry)
    return None if words is None else decode(row.kind, words)


def addresses(row: Descriptor, state: State) -> list[int]:
    """The base address of each entry of a buffer, texture or image row that the state tells."""
    sharps = [sharp_of(row, state, entry) for entry in range(row.count)]
    return [sharp.address for sharp in sharps if isinstance(sharp, BufferSharp | ImageSharp)]


def fields(row: Descriptor, state: State, entry: int = 0) -> dict[str, int | str]:
    """Every field of an entry's V#, T# or S#, and what they amount to; empty if unknown."""
    sharp = sharp_of(row, state, entry)
    if sharp is None:
        return {}
    meant: dict[str, int | str] = {}
    if isinstance(sharp, BufferSharp):
        meant = {"size": sharp.size, "format": sharp.format, "channels": sharp.channels}
    elif isinstance(sharp, ImageSharp):
        meant = {
            "address": sharp.address,
            "dim": sharp.dim,
            "size": "x".join(map(str, sharp.size)),
            "format": sharp.format,
            "channels": sharp.channels,
        }
    return meant | sharp._asdict()
