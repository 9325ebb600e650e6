"""Checks that a program is well formed: shape, types, phis, uses and dominance."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import UNDEF, Const, Register, Value
from explorer.ir.program import Block, Inst, Program
from explorer.ir.types import RESOURCES, VOID, Type

_TARGET_COUNTS = {ops.JUMP: 1, ops.BRANCH: 2, ops.RETURN: 0, ops.UNREACHABLE: 0}
_ROW_KINDS: dict[Op, tuple[str, ...]] = {
    ops.BUFFER_DESCRIPTOR: (
        "constant_buffer", "storage_buffer", "flat_buffer", "page_table", "fault_buffer",
    ),
    ops.IMAGE_DESCRIPTOR: ("texture", "texture_buffer", "image", "image_buffer"),
    ops.SAMPLER_DESCRIPTOR: ("sampler",),
}  # fmt: skip
_COMPONENTS = {"attribute": ops.ATTRIBUTES, "name": ops.SYSTEM_VALUES}


class Problem(NamedTuple):
    block: int
    inst: Inst | None
    message: str

    def __str__(self) -> str:
        place = f"{self.inst.id!r} ({self.inst.op.name}) in " if self.inst else ""
        return f"{place}b{self.block}: {self.message}"


def verify(program: Program) -> list[Problem]:
    """The other checks walk the graph, so they run only when its shape is sound."""
    shape = [problem for block in program.blocks.values() for problem in _shape(program, block)]
    return shape or list(_Checker(program).problems())


def _shape(program: Program, block: Block) -> Iterator[Problem]:
    if not block.insts or not block.terminator.op.terminator:
        yield Problem(block.id, None, "the block does not end in a terminator")
        return
    end = block.terminator
    expected = _TARGET_COUNTS.get(end.op, len(end.args))
    if len(end.targets) != expected:
        yield Problem(block.id, end, f"has {len(end.targets)} targets, not {expected}")
    for target in end.targets:
        if target not in program.blocks:
            yield Problem(block.id, end, f"goes to b{target}, which does not exist")
        elif target == program.entry.id:
            yield Problem(block.id, end, "goes to the entry block")


class _Checker:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.flow = program.flow
        self.definitions = program.definitions
        self.register_types: dict[Register, Type] = {}
        self.defined: set[Value] = set()

    def problems(self) -> Iterator[Problem]:
        for block in self.program.blocks.values():
            phis, last = len(block.phis), len(block.insts) - 1
            for index, inst in enumerate(block.insts):
                if inst.op.terminator and index != last:
                    message: str | None = "a terminator stands before the end of its block"
                elif inst.op.base is ops.PHI and index >= phis:
                    message = "a phi stands after other instructions"
                elif inst.block != block.id:
                    message = f"believes that it is in b{inst.block}"
                elif inst.id in self.defined:
                    message = "its id is used twice"
                else:
                    message = self._signature(inst) or self._operands(inst)
                if message:
                    yield Problem(block.id, inst, message)
                self.defined.add(inst.id)

    def _signature(self, inst: Inst) -> str | None:
        op = inst.op
        expected = len(op.operands) + len(inst.attrs.roles)
        if len(inst.args) < expected or (len(inst.args) > expected and op.rest is None):
            return f"has {len(inst.args)} operands, not {expected}"
        if inst.dest and (op.result is VOID or op.result in RESOURCES):
            return f"has no value that {inst.dest!r} could hold"
        if inst.dest and (message := self._register(inst.dest, op.result)):
            return message
        if op.base is ops.PHI:
            return self._phi(inst)
        if op is ops.SWITCH:
            cases = inst.args[1:]
            if len(set(cases)) < len(cases) or any(type(case) is not Const for case in cases):
                return "its cases must be distinct constants"
        return self._attributes(inst) if inst.attrs else None

    def _attributes(self, inst: Inst) -> str | None:
        if kinds := _ROW_KINDS.get(inst.op):
            row, table = inst.number("row"), self.program.descriptors
            if not 0 <= row < len(table):
                return f"the descriptor table has no row {row}"
            if table[row].kind not in kinds:
                return f"row {row} is a {table[row].kind}"
        if inst.op is ops.QUAD_SHUFFLE and not re.fullmatch("[0-3]{4}", inst.text("lanes")):
            return "lanes must be four digits from 0 to 3"
        if inst.attrs.get("operation") == "compare_exchange" and "compare" not in inst.attrs.roles:
            return "compare_exchange needs the operand compare"
        if "component" in inst.attrs:
            counts = [
                sizes.get(inst.text(k), 4) for k, sizes in _COMPONENTS.items() if k in inst.attrs
            ]
            if not 0 <= inst.number("component") < min(counts, default=4):
                return f"there is no component {inst.attrs['component']}"
        return None

    def _phi(self, phi: Inst) -> str | None:
        predecessors = sorted(self.flow.predecessors[phi.block])
        if sorted(phi.targets) != predecessors or len(phi.args) != len(phi.targets):
            names = ", ".join(f"b{block}" for block in predecessors)
            return f"needs one operand for each predecessor: {names}"
        return None

    def _register(self, register: Register, type: Type) -> str | None:
        first = self.register_types.setdefault(register, type)
        if first.accepts(type) or type.accepts(first):
            return None
        return f"{register!r} is {type!r} here and {first!r} elsewhere"

    def _operands(self, inst: Inst) -> str | None:
        fixed = inst.op.operands
        for position, operand in enumerate(inst.args):
            wanted = fixed[position] if position < len(fixed) else inst.operand_type(position)
            if type(operand) is Value:
                message = self._value(inst, position, operand, wanted)
            elif wanted in RESOURCES:
                message = f"must be a {wanted!r}"
            elif type(operand) is Register:
                message = self._register(operand, wanted)
            elif type(operand) is Const:
                fits = 0 <= operand.bits <= wanted.mask
                message = None if fits else f"{operand.bits:#x} does not fit {wanted!r}"
            else:
                message = None if operand is UNDEF else f"{operand!r} is no value and no constant"
            if message:
                return f"operand {position}: {message}"
        return None

    def _value(self, user: Inst, position: int, value: Value, wanted: Type) -> str | None:
        definition = self.definitions.get(value)
        if definition is None:
            return f"{value!r} is not defined"
        result = definition.op.result
        if result is VOID:
            return f"{value!r} has no value"
        if not wanted.accepts(result):
            return f"{value!r} is {result!r}, not {wanted!r}"
        from_phi = user.op.base is ops.PHI
        block = user.targets[position] if from_phi else user.block
        if block == definition.block:
            dominated = from_phi or value in self.defined
        else:
            rank = self.flow.rank
            dominated = block not in rank or (
                definition.block in rank and self.flow.dominates(definition.block, block)
            )
        return None if dominated else f"the definition of {value!r} does not dominate this use"
