"""The ids of instructions by opcode and by operand, which spare a pass a sweep over the program.

A pass hands them on to its result and only adds to them. An id may therefore be listed twice, be
gone, or belong to an instruction that has changed since.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from explorer.ir.op import Op
from explorer.ir.operands import Operand, Value

if TYPE_CHECKING:
    from explorer.ir.program import Inst

Key = TypeVar("Key")
Index: TypeAlias = dict[Key, Sequence[Value]]


def by_opcode(insts: Iterable["Inst"]) -> Index[Op]:
    index = defaultdict(list)
    for inst in insts:
        index[inst.op].append(inst.id)
    return dict(index)


def by_operand(insts: Iterable["Inst"]) -> Index[Operand]:
    """Constants and registers are left out."""
    index: defaultdict[Operand, list[Value]] = defaultdict(list)
    for inst in insts:
        for operand in inst.args:
            if type(operand) is Value:
                index[operand].append(inst.id)
    return dict(index)


def extend(index: Index[Key], more: Mapping[Key, Sequence[Value]]) -> None:
    """The lists are shared with earlier programs, so they are replaced and not changed."""
    for key, ids in more.items():
        index[key] = (*index.get(key, ()), *ids)


def with_opcodes(
    opcodes: Iterable[Op], index: Index[Op], definitions: Mapping[Value, "Inst"]
) -> Iterator["Inst"]:
    for op in opcodes:
        for inst in filter(None, map(definitions.get, index.get(op, ()))):
            if inst.op is op:
                yield inst
