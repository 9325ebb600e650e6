"""The arrays of words that stand for buffers, shared memory and local memory."""

from collections import Counter
from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from explorer.backends.host.bindings import LARGEST_UNIFORM, USER_DATA_WORDS, Binding
from explorer.backends.host.values import Expr, Place, Space, Variable, Vector
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import CbufSource
from explorer.ir.operands import Const, Operand, Register
from explorer.ir.program import Inst
from explorer.ir.types import F32, U32, U64, Type

if TYPE_CHECKING:
    from explorer.backends.host.translator import Translator

NOWHERE = 0x7FFFFFF0
"""An offset beyond every buffer, where robust access reads zeros and drops writes."""
_MOST_STORAGE_BUFFERS = 14
_MOST_SHARED = 0x8000
_ASSUMED_LOCAL = 0x1000
_ROW = 16
_LOADS = (ops.LOAD_CONSTANT, ops.LOAD_BUFFER, ops.LOAD_SHARED, ops.LOAD_LOCAL)
_STORES = (ops.STORE_BUFFER, ops.STORE_SHARED, ops.STORE_LOCAL)
_ACCESSES = frozenset(
    op
    for family in (*_LOADS, *_STORES, ops.ATOMIC_BUFFER, ops.ATOMIC_SHARED)
    for op in family.variants
)


class Words(NamedTuple):
    variable: Variable

    @property
    def size(self) -> int:
        """In bytes; 0 for a storage buffer, which the host bounds."""
        return self.variable.lengths[0] * (_ROW if self.variable.space == "uniform" else 4)

    def at(self, offset: Expr) -> Place:
        """In shared and local memory, offsets beyond the end all lead to the last word."""
        variable, known = self.variable, offset.bits
        if variable.space == "uniform":
            if known is not None:
                return variable.at(known >> 4, known >> 2 & 3)
            return variable.at(offset >> 4, offset >> 2 & 3)
        last = variable.lengths[0] - 1
        if known is not None:
            return variable.at(known >> 2 if last < 0 else min(known >> 2, last))
        return variable.at(offset >> 2 if last < 0 else (offset >> 2).apply("min", last))

    def wide_at(self, offset: Expr) -> Place:
        name = f"{self.variable.name}_wide"
        return self.variable._replace(name=name, type=U64).at(offset >> 3)


class Arrays:
    def __init__(self, shader: "Translator") -> None:
        self._shader = shader
        self._header, self._rows = shader.program.header, shader.program.descriptors
        self._known: dict[Hashable, Words] = {}

    @cached_property
    def slots(self) -> dict[int, int]:
        """The row of each Maxwell constant buffer."""
        return {
            row.source.primary.cbuf: index
            for index, row in enumerate(self._rows)
            if row.kind == "constant_buffer" and isinstance(row.source, CbufSource)
        }

    def constants(self, slot: int) -> Words:
        key = ("constants", slot)
        if key not in self._known:
            row = self.slots.get(slot)
            size = (0 if row is None else self._rows[row].size) or LARGEST_UNIFORM
            binding = Binding("uniform", "constants", row, slot, size)
            self._known[key] = self._buffer(binding, self._element(key), False)
        return self._known[key]

    def buffer(self, index: int, entry: int) -> Words:
        key = ("row", index, entry)
        if key not in self._known:
            row = self._rows[index]
            is_small = row.kind == "constant_buffer" and 0 < row.size <= LARGEST_UNIFORM
            binding = Binding("storage", "row", index, entry)
            if is_small and row.count == 1:
                binding = binding._replace(kind="uniform", size=row.size)
            written = row.written or row.kind == "fault_buffer" or key[:2] in self._written
            self._known[key] = self._buffer(binding, self._element(key[:2]), written)
        return self._known[key]

    def internal(self, binding: Binding, written: bool = False) -> Words:
        if binding not in self._known:
            self._known[binding] = self._buffer(binding, U32, written)
        return self._known[binding]

    @property
    def user_data(self) -> Words:
        return self.internal(Binding("uniform", "user_data", size=4 * USER_DATA_WORDS + _ROW))

    @property
    def guest_memory(self) -> Words:
        return self.internal(Binding("storage", "guest_memory"), written=True)

    @cached_property
    def pooled_rows(self) -> set[int]:
        """The longest buffer arrays, where a binding for each entry would be more than hosts have.

        Their entries are ranges of `guest_memory`.
        """
        used = {
            inst.number("row") for inst in self._shader.insts if inst.op is ops.BUFFER_DESCRIPTOR
        }
        counts = {
            index: row.count
            for index in used
            if (row := self._rows[index]).kind != "constant_buffer" or row.count > 1 or not row.size
        }
        pooled: set[int] = set()
        for index in sorted(counts, key=counts.__getitem__, reverse=True):
            is_guests = self._rows[index].kind in ("storage_buffer", "constant_buffer")
            if is_guests and sum(counts.values()) > _MOST_STORAGE_BUFFERS:
                pooled.add(index)
                del counts[index]
        return pooled

    def shared(self, inst: Inst) -> Words:
        size = self._header.shared_size or self._assume("shared", _MOST_SHARED, inst)
        length = -(-size // 4) + (size < _MOST_SHARED)
        space: Space = "shared" if self._header.stage == "compute" else "private"
        return Words(Variable("shared_memory", space, self._element("shared"), (length,)))

    def local(self, inst: Inst) -> Words:
        size = self._header.local_memory_size or self._assume("local", _ASSUMED_LOCAL, inst)
        length = -(-size // 4) + 1
        return Words(Variable("local_memory", "private", self._element("local"), (length,)))

    def _assume(self, space: str, size: int, inst: Inst) -> int:
        message = f"nothing tells the size of {space} memory, so it is taken to be {size} bytes"
        self._shader.warn("assumed-size", inst, message)
        return size

    def _buffer(self, binding: Binding, element: Type, written: bool) -> Words:
        bindings = self._shader.bindings
        if binding.kind == "uniform" and not bindings.has_room_for_uniform:
            binding = binding._replace(kind="storage")
        name = bindings.name(binding)
        if binding.kind == "uniform":
            rows = -(-binding.size // _ROW)
            return Words(Variable(name, "uniform", Vector(element, 4), (rows,), binding=name))
        qualifiers = ("coherent",) * self._shader.is_ordered if written else ("readonly",)
        return Words(Variable(name, "storage", element, (0,), qualifiers=qualifiers, binding=name))

    def _element(self, home: Hashable) -> Type:
        return F32 if self._float_votes[home] > 0 else U32

    def _home(self, inst: Inst) -> Hashable:
        first = inst.args[0]
        if inst.op is ops.LOAD_CONSTANT:
            return "constants", first.bits if isinstance(first, Const) else None
        if inst.op.operands[0] is U32:
            return inst.op.family.partition("_")[2]
        resource = self._shader.definition(first)
        return "row", resource and resource.attrs.get("row")

    @cached_property
    def _accesses(self) -> list[tuple[Inst, Hashable]]:
        return [(inst, self._home(inst)) for inst in self._shader.insts if inst.op in _ACCESSES]

    @cached_property
    def _written(self) -> set[Hashable]:
        return {home for inst, home in self._accesses if not inst.op.removable}

    @cached_property
    def _float_votes(self) -> Counter[Hashable]:
        """How many fewer casts each array needs if its elements are floats."""
        shader = self._shader
        votes: Counter[Hashable] = Counter()
        loaded: dict[Operand, Hashable] = {}
        for inst, home in self._accesses:
            if inst.attrs.get("bits") != 32 or inst.op.variant is U64:
                votes[home] -= len(self._accesses) * len(shader.uses)
            elif inst.op.base in _STORES:
                votes[home] += self._vote_of(inst.args[-1])
            elif inst.dest:
                votes[home] += self._vote_of(inst.dest)
            else:
                loaded[inst.id] = home
        unrelated = loaded.keys().isdisjoint
        for inst in shader.insts:
            if not unrelated(inst.args):
                for position, operand in enumerate(
                    inst.args[: -1 if inst.op.base in _STORES else None]
                ):
                    if operand in loaded:
                        votes[loaded[operand]] += 1 if inst.operand_type(position) is F32 else -1
        return votes

    def _vote_of(self, operand: Operand) -> int:
        if isinstance(operand, Register):
            return 1 if self._shader.variable_types.get(operand) is F32 else -1
        source = self._shader.definition(operand)
        if source is None or source.op.base in _LOADS:
            return 0
        return 1 if source.op.result is F32 else -1
