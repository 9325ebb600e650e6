"""One batch of lanes in flight: their values, which of them are active, and their own memory."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeAlias

import numpy as np

from explorer.execute.definedness import Mask, Tracked, doubt, undefined
from explorer.execute.launch import Lanes
from explorer.execute.resources import Resource
from explorer.execute.storage import Storage
from explorer.execute.world import World
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ir.meaning.arrays import DTYPES, Array, DType, filled
from explorer.ir.operands import Const, Operand
from explorer.ir.program import Inst
from explorer.ir.types import F32X4, U32, U32X4, Type

_MOST_PRIVATE_BYTES = 1 << 30


class Machine:
    """An instruction is computed in all lanes; the interpreter puts the inactive ones back.

    A resource is held as its number in `resources`, so it moves between lanes as any value does.
    """

    def __init__(self, world: World, lanes: Lanes, backwards: bool) -> None:
        self.world = world
        self.lanes = lanes
        self.header = world.program.header
        self.backwards = backwards
        """Whether lanes that race do so from the highest down."""
        self.active: Mask = np.ones(lanes.count, bool) if self.header.whole_wave else lanes.launched
        self.helper: Mask = lanes.helper
        self.values: dict[Operand, Tracked] = {}
        self.resources: list[Resource | None] = [None]
        self.resource_numbers: dict[Hashable, int] = {}
        self.pending_vertex: dict[tuple[str, int], Tracked] = {}
        """The words that a geometry shader has written for its next vertex."""
        self.emitted = np.zeros((4, lanes.count), np.int64)
        self._constants: dict[tuple[Const, Type], Tracked] = {}

    @cached_property
    def shared(self) -> Storage:
        return _private("shared", self.world.launch.shared_bytes * self.lanes.groups)

    @cached_property
    def local(self) -> Storage:
        return _private("local", self.world.launch.local_bytes * self.lanes.count)

    @property
    def effective(self) -> Mask:
        """The active lanes whose stores count."""
        return self.active & ~self.helper

    @contextmanager
    def narrowed(self, lanes: Mask) -> Iterator[None]:
        outer, self.active = self.active, lanes
        yield
        self.active = outer

    def read(self, operand: Operand, type: Type) -> Tracked:
        held = self.values.get(operand)
        if held is not None:
            dtype = DTYPES[type]
            return held if held.value.dtype is dtype else held.viewed(dtype)
        if not isinstance(operand, Const):
            return self.undefined(type)
        if (constant := self._constants.get((operand, type))) is None:
            constant = self._constants[operand, type] = self.constant(operand.bits, type)
        return constant

    def operands(self, inst: Inst) -> list[Tracked]:
        """The positional ones."""
        return list(map(self.read, inst.args, inst.op.operands))

    def roles(self, inst: Inst) -> dict[str, Tracked]:
        types = inst.op.roles
        return {role: self.read(operand, types[role]) for role, operand in inst.named.items()}

    def constant(self, bits: int, type: Type = U32) -> Tracked:
        return Tracked(filled(self._shape(type), bits, DTYPES[type]))

    def undefined(self, type: Type) -> Tracked:
        return undefined(self._shape(type), DTYPES[type])

    def zeros(self, dtype: DType | type) -> Array:
        return np.zeros(self.lanes.count, dtype)

    def _shape(self, type: Type) -> tuple[int, ...]:
        return (4, self.lanes.count) if type in (F32X4, U32X4) else (self.lanes.count,)

    def cases(self, keys: Array, lanes: Mask | None = None) -> Iterator[tuple[int, Mask]]:
        """Each key that an active lane has, with the active lanes that have it."""
        remaining = self.active if lanes is None else lanes
        while remaining[first := remaining.argmax()]:
            sharing = remaining & (keys == keys[first])
            yield int(keys[first]), sharing
            remaining = remaining ^ sharing

    def first_invocation(self, lanes: Mask | None) -> int | None:
        """The first invocation, helpers aside, that is active and among some lanes."""
        if lanes is None:
            return None
        found = lanes & self.effective & self.lanes.launched
        return int(self.lanes.invocation[found.argmax()]) if np.count_nonzero(found) else None

    def require_defined(self, inst: Inst, what: str, lanes: Mask | None) -> Diagnostic | None:
        """Report the lanes in which something that a store or an output takes is undefined."""
        if (invocation := self.first_invocation(lanes)) is None:
            return None
        message = f"{what} is undefined in invocation {invocation}"
        return self.world.report("warning", "undefined-value", inst, message)

    def require_steady(self, inst: Inst, what: str, *values: Tracked) -> None:
        """The same for something that decides what happens, and so leaves no result certain."""
        report = self.require_defined(inst, what, doubt(values))
        self.world.erratic = self.world.erratic or report


def _private(space: str, size: int) -> Storage:
    if size > _MOST_PRIVATE_BYTES:
        most = f"at most {_MOST_PRIVATE_BYTES >> 20:,} can be run"
        raise InputError(f"a group has {size >> 20:,} MiB of {space} memory; {most}")
    return Storage(size, is_private=True)


Handler: TypeAlias = Callable[[Machine, Inst], Tracked | None]
"""Carries out an opcode that has no meaning of its own."""
