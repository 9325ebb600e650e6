"""What a simplification rule is. Every rule is exact, NaN and signed zero included."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from explorer.ir.editor import Editor
from explorer.ir.op import AttrValue, Op
from explorer.ir.operands import Input
from explorer.ir.program import Inst


class Term(NamedTuple):
    """An instruction to be built, whose operands may be terms themselves."""

    op: Op
    inputs: tuple["Input | Term", ...]
    attrs: Mapping[str, AttrValue]


def term(op: Op, *inputs: Input | Term, **attrs: AttrValue) -> Term:
    return Term(op, inputs, attrs)


Simpler: TypeAlias = tuple[Input | Term, str] | None
"""What an instruction's value also is, and why; None if the rule does not apply."""
Rule: TypeAlias = Callable[[Editor, Inst], Simpler]

RULES: dict[Op, list[Rule]] = {}


def rule(*families: Op, only_first_type: bool = False) -> Callable[[Rule], Rule]:
    """A commutative opcode's constant operand is on the right by the time a rule sees it."""

    def register(function: Rule) -> Rule:
        for family in families:
            for op in (family,) if only_first_type else family.variants:
                RULES.setdefault(op, []).append(function)
        return function

    return register
