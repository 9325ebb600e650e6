"""The values that one lane computed, put into words."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from explorer.ir.operands import Value
from explorer.ir.program import Inst, Program
from explorer.ir.text.printer import format_constant
from explorer.ir.types import BOOL, F16, F32, F32X4, F64, S32, S64, U32, Type

Notation: TypeAlias = Literal["typed", "float", "integer", "hex"]
Bits: TypeAlias = int | tuple[int, ...]
LaneValues: TypeAlias = Mapping[Value, Bits | None]
"""None stands for an undefined value."""

_FLOATS = {16: F16, 32: F32, 64: F64}
_NO_VALUES: LaneValues = {}


class Reading(NamedTuple):
    text: str
    alarming: bool = False
    """NaN, infinity, or unlike the same value on the other side."""


def reading(bits: Bits, type: Type, notation: Notation) -> Reading:
    if isinstance(bits, tuple):
        parts = [reading(word, F32 if type is F32X4 else U32, notation) for word in bits]
        return Reading(" ".join(part.text for part in parts), any(p.alarming for p in parts))
    if type is BOOL:
        return Reading("true" if bits else "false")
    as_float = _FLOATS.get(type.bits) if type.is_float or notation == "float" else None
    number = as_float.decode(bits & as_float.mask) if as_float else 0
    special = "" if math.isfinite(number) else "NaN" if math.isnan(number) else f"{number:+}"
    if as_float and notation in ("typed", "float"):
        text = special or format_constant(bits & as_float.mask, as_float)
    elif notation == "integer" or (notation == "typed" and type.is_signed):
        text = f"{(S64 if type.bits > 32 else S32).decode(bits)} {special}".rstrip()
    else:
        text = f"{bits:#x} {special}".rstrip()
    return Reading(f"▲ {text}" if special else text, bool(special))


class Watch(NamedTuple):
    """What the programs on the two sides of a comparison gave for the same inputs."""

    before: Program | None = None
    after: Program | None = None
    before_values: LaneValues = _NO_VALUES
    after_values: LaneValues = _NO_VALUES
    lane: int = 0
    notation: Notation = "typed"

    def read(self, program: Program | None, inst: Inst) -> Reading | None:
        """None if the lane never computed it, or if that program was not run."""
        if program is None or program not in (self.before, self.after):
            return None
        mine, theirs = self.after_values, self.before_values
        if program is not self.after:
            mine, theirs = theirs, mine
        if inst.id not in mine:
            return None
        bits = mine[inst.id]
        shown = Reading("undef") if bits is None else reading(bits, inst.op.result, self.notation)
        return shown if theirs.get(inst.id, bits) == bits else Reading(f"≠ {shown.text}", True)
