"""Walks a structured program and says it to a builder."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import TypeAlias

from explorer.backends.emitted import Adjustments, Emitted
from explorer.backends.host import arithmetic, interface, lanes, memory, pictures
from explorer.backends.host.arrays import Arrays
from explorer.backends.host.bindings import Bindings
from explorer.backends.host.builder import Builder
from explorer.backends.host.discards import Discards
from explorer.backends.host.values import (
    PAIR,
    Expr,
    Kind,
    Place,
    UnsupportedError,
    Variable,
    Vector,
)
from explorer.backends.regions import Event, events
from explorer.ir import opcodes as ops
from explorer.ir.diagnostics import Diagnostic, Severity
from explorer.ir.op import Effect, Op
from explorer.ir.operands import UNDEF, Const, Operand, Register, Value
from explorer.ir.program import Inst, Program
from explorer.ir.types import BOOL, F16, F32, F32X4, RESOURCES, S64, U32, U32X4, U64, VOID, Type

Handler: TypeAlias = Callable[["Translator", Inst], Expr | None]

_VECTORS: dict[Kind, Kind] = {F32X4: Vector(F32, 4), U32X4: Vector(U32, 4)}
_DESCRIPTORS = (ops.BUFFER_DESCRIPTOR, ops.IMAGE_DESCRIPTOR, ops.SAMPLER_DESCRIPTOR)
_GIVE_PAIRS = (ops.COPY, ops.PACK64, ops.BALLOT, ops.WHOLE_QUADS, ops.CODE_ADDRESS, ops.LOAD_SHARED)

_OWN_VARIABLE = re.compile(r"(VAR|REACH|REPEAT|ENTRY|NEXT|ROUNDS)\d+", re.ASCII)


class Translator:
    def __init__(self, program: Program, writer: type[Builder], adjustments: Adjustments) -> None:
        self.program = program
        self.insts = insts = [inst for block in program.blocks.values() for inst in block.insts]
        self.uses = Counter(chain.from_iterable([inst.args for inst in insts]))
        header = program.header._replace(local_size=interface.host_group(program.header))
        self.builder = writer(header, self.uses, adjustments)
        self.bindings = Bindings(program.descriptors, adjustments.first_binding)
        self.arrays = Arrays(self)
        self.interface = interface.Interface(self)
        self.variable_types = _variable_types([inst for inst in insts if inst.dest])
        self.opcodes = {inst.op for inst in insts}
        self.discards = Discards(self)
        self._places: dict[Register, Place] = {}
        self._diagnostics: dict[tuple[str, str, int | None], Diagnostic] = {}
        self._depth = 0
        self._has_returned = False

    def translate(self) -> Emitted:
        self._clear_shared_lock()
        self.discards.begin()
        steps = events(self.program)
        for event in steps:
            if event.word == "code":
                for inst in event.code:
                    self._instruction(inst)
                if self.discards.loops:
                    self.discards.before_leaving(event.block)
            else:
                self._control(event, is_last=event is steps[-1])
        self.builder.source = None
        bindings = self.bindings.numbered(self.builder.is_vulkan)
        content, lines = self.builder.finish({each.name: each.number for each in bindings})
        diagnostics = tuple(self._diagnostics.values())
        return Emitted(content, lines, diagnostics, bindings, self.interface.locations)

    # What handlers ask

    def natural(self, operand: Operand, type: Type) -> Expr:
        """An operand at the type that it already has; a constant at the given one."""
        if operand.__class__ is Value:
            return self.builder.value(operand)
        if operand.__class__ is Register:
            return self.builder.load(self._places.get(operand) or self._place(operand, type))
        if type in _VECTORS:
            return self.builder.compose(*[self.builder.constant(F32, 0)] * 4)
        return self.builder.constant(type, operand.bits if isinstance(operand, Const) else 0)

    def operand(self, operand: Operand, type: Type, alternative: Type | None = None) -> Expr:
        value = self.natural(operand, type)
        return value if value.type is type or value.type is alternative else value.cast(type)

    def operands(self, inst: Inst, alternative: Type | None = None) -> list[Expr]:
        """The positional operands, at the opcode's types unless all can have the alternative."""
        types = inst.op.operands
        values, args, all_fit = [], inst.args, True
        for position, type in enumerate(types):
            values.append(value := self.natural(args[position], type))
            all_fit = all_fit and value.type is type is not F16
        if all_fit:
            return values
        if types[0] is F16 and arithmetic.flushes_halves(inst):
            return list(map(arithmetic.flushed, values))
        if alternative and {each.type for each in values if each.bits is None} == {alternative}:
            return [each.cast(alternative) for each in values]
        return [
            value if value.type is type else value.cast(type)
            for value, type in zip(values, types, strict=True)
        ]

    def definition(self, operand: Operand) -> Inst | None:
        return self.program.definitions[operand] if isinstance(operand, Value) else None

    def resource(self, operand: Operand) -> tuple[int, Expr]:
        """The row and the entry."""
        source = self.definition(operand)
        if source is None or source.op not in _DESCRIPTORS:
            raise UnsupportedError("its resource was not traced to a descriptor")
        row, entry = source.number("row"), self.builder.value(source.id)
        return row, entry.like(0) if self.program.descriptors[row].count == 1 else entry

    def warn(self, code: str, inst: Inst, message: str) -> None:
        self._report("warning", code, inst, message)

    @cached_property
    def crosses_lanes(self) -> bool:
        others = self.opcodes - {ops.SAMPLE, ops.QUERY_LOD}
        return any(op.effect is Effect.LANES for op in others)

    @cached_property
    def is_ordered(self) -> bool:
        """Whether invocations rely on seeing each other's writes."""
        ordering = (ops.BARRIER, ops.MEMORY_BARRIER, ops.ATOMIC_BUFFER, ops.ATOMIC_GLOBAL)
        return any(op.base in ordering for op in self.opcodes)

    @property
    def is_conditional(self) -> bool:
        return self._depth > 0 or self._has_returned

    # The walk

    def _instruction(self, inst: Inst) -> None:
        builder, op = self.builder, inst.op
        builder.source = inst.id
        try:
            value = _HANDLERS.get(op, _unsupported)(self, inst)
        except UnsupportedError as error:
            self._report("error", "not-emitted", inst, f"{op.name} is left out: {error}")
            value = None
        if op.result is VOID:
            return
        value = value or self.natural(UNDEF, U32 if op.result in RESOURCES else op.result)
        if inst.dest is None:
            builder.define(inst, value)
        elif inst.id in self.uses:
            builder.define(inst, value := value.named())
            self._assign(inst.dest, value, op.result)
        elif op.base is not ops.COPY or inst.args[0] is not UNDEF:
            self._assign(inst.dest, value, op.result)

    def _assign(self, variable: Register, value: Expr, type: Type) -> None:
        place = self._places.get(variable) or self._place(variable, type)
        kind = place.variable.type
        self.builder.store(place, value if value.type is kind else value.cast(kind))

    def _place(self, register: Register, type: Type) -> Place:
        kind = self.variable_types.get(register) or _VECTORS.get(type, type)
        name = register.name.lower()
        if not _OWN_VARIABLE.fullmatch(register.name):
            name = f"reg{len(self._places)}_{re.sub('[^a-z0-9]', '', name)}"
        place = self._places[register] = Variable(name, "function", kind).at()
        return place

    def _control(self, event: Event, is_last: bool) -> None:
        builder, end = self.builder, event.block.terminator
        builder.source = event.block.insts[0].id if event.word == "loop" else end.id
        self._depth += (event.word in ("if", "loop", "switch")) - (event.word == "end")
        match event.word:
            case "if":
                condition = self.operand(end.args[0], BOOL)
                builder.begin_if(~condition if event.negated else condition, event.has_else)
            case "else":
                builder.begin_else()
            case "loop":
                builder.begin_loop()
            case "switch":
                builder.begin_switch(self.operand(end.args[0], U32), event.cases)
            case "case":
                builder.begin_case()
            case "end":
                builder.end()
            case "return":
                self._return(is_last)
            case _:
                builder.leave(event.word)

    def _return(self, is_last: bool) -> None:
        self._has_returned = True
        self.discards.before_return()
        if not is_last:
            self.builder.leave("return")

    def _clear_shared_lock(self) -> None:
        is_wide = (op.base is ops.ATOMIC_SHARED and op.result.bits == 64 for op in self.opcodes)
        if self.program.header.stage == "compute" and any(is_wide):
            self.builder.store(memory.SHARED_LOCK.at(), self.builder.number(U32, 0))
            self.builder.perform("barrier")

    def _report(self, severity: Severity, code: str, inst: Inst, message: str) -> None:
        """An assumption is told once, and anything else once for each guest instruction."""
        key = code, message, None if code.startswith("assumed") else inst.address
        self._diagnostics.setdefault(
            key, Diagnostic(severity, code, inst.address, message, inst.id)
        )


def _variable_types(writes: list[Inst]) -> dict[Register | None, Kind]:
    """That of the first write. One that only carries pairs of words needs no 64-bit type."""
    types: dict[Register | None, Kind] = {i.dest: i.op.result for i in reversed(writes)}
    computed = {inst.dest for inst in writes if inst.op.base not in _GIVE_PAIRS}
    return {
        variable: PAIR
        if type in (U64, S64) and variable not in computed
        else _VECTORS.get(type, type)
        for variable, type in types.items()
    }


def _unsupported(shader: Translator, inst: Inst) -> None:
    """An untraced resource is reported where it is used, and a placeholder was as lifted."""
    if inst.op.result not in RESOURCES and inst.op is not ops.PLACEHOLDER:
        raise UnsupportedError("no host has it, and no pass has lowered it")


_BY_FAMILY: dict[Op, Handler] = {
    **arithmetic.HANDLERS,
    **interface.HANDLERS,
    **lanes.HANDLERS,
    **memory.HANDLERS,
    **pictures.HANDLERS,
    **dict.fromkeys(_DESCRIPTORS, lambda shader, inst: shader.operands(inst)[0]),
    ops.DISCARD: lambda shader, inst: shader.discards.discard(inst),
    ops.WAVE_OFFSET: lambda shader, inst: shader.builder.number(U32, 0),
}
_HANDLERS = {
    op: arithmetic.flushing_halves(handler) if op.operands[:1] == (F16,) else handler
    for family, handler in _BY_FAMILY.items()
    for op in family.variants
}
