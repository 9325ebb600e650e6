"""Programs are immutable, and a pass's result shares every block and instruction it left alone."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

from explorer.ir import indexes
from explorer.ir.descriptors import Descriptor
from explorer.ir.flow import Flow
from explorer.ir.op import Attrs, Op
from explorer.ir.opcodes import PHI
from explorer.ir.operands import Operand, Register, Value
from explorer.ir.types import Type

Isa: TypeAlias = Literal["maxwell", "gcn"]
Stage: TypeAlias = Literal["vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute"]


class Origin(NamedTuple):
    addresses: tuple[int, ...] = ()
    made_by: str = "lift"
    replaces: Value | None = None
    """The instruction that was being rewritten when this one was made."""
    bypassed: "tuple[tuple[Operand, tuple[Inst, ...]], ...]" = ()
    """For an operand that was spilled, what it went through until a pass removed that."""

    def way_of(self, operand: Operand) -> "tuple[Inst, ...]":
        return next((way for each, way in self.bypassed if each == operand), ())


class Inst:
    """`targets` are a terminator's successors, or the block that each operand of a phi comes from.

    `dest` is a register that also receives the result; SSA form has none.
    """

    __slots__ = ("args", "attrs", "block", "dest", "id", "op", "origin", "targets")

    def __init__(
        self,
        id: Value,
        op: Op,
        args: tuple[Operand, ...],
        attrs: Attrs,
        block: int,
        origin: Origin,
        targets: tuple[int, ...] = (),
        dest: Register | None = None,
    ) -> None:
        self.id = id
        self.op = op
        self.args = args
        self.attrs = attrs
        self.block = block
        self.origin = origin
        self.targets = targets
        self.dest = dest

    def __repr__(self) -> str:
        return f"<{self.id!r} = {self.op!r} {self.args!r}>"

    @property
    def address(self) -> int | None:
        return self.origin.addresses[0] if self.origin.addresses else None

    @property
    def positional(self) -> tuple[Operand, ...]:
        return self.args[: len(self.args) - len(self.attrs.roles)]

    @property
    def named(self) -> dict[str, Operand]:
        """The operands that were given by role."""
        return dict(zip(self.attrs.roles, self.args[len(self.op.operands) :], strict=False))

    def operand_type(self, position: int) -> Type:
        return self.op.operand_type(position, self.attrs.roles)

    def number(self, attribute: str) -> int:
        return int(self.attrs[attribute])

    def text(self, attribute: str) -> str:
        return str(self.attrs[attribute])

    def with_args(self, args: tuple[Operand, ...]) -> "Inst":
        return Inst(
            self.id, self.op, args, self.attrs, self.block, self.origin, self.targets, self.dest
        )

    def same_as(self, other: "Inst") -> bool:
        return self is other or (
            self.op is other.op
            and self.args == other.args
            and self.attrs == other.attrs
            and self.attrs.roles == other.attrs.roles
            and self.targets == other.targets
            and self.dest is other.dest
            and self.block == other.block
        )


class Block(NamedTuple):
    """Phis first, one terminator last."""

    id: int
    insts: tuple[Inst, ...]
    address: int | None = None

    @property
    def terminator(self) -> Inst:
        return self.insts[-1]

    @property
    def phis(self) -> list[Inst]:
        phis = []
        for inst in self.insts:
            if inst.op.base is not PHI:
                break
            phis.append(inst)
        return phis


class Header(NamedTuple):
    """What a program needs around it in order to run."""

    isa: Isa = "maxwell"
    stage: Stage = "compute"
    driver: str = "nvn"
    local_size: tuple[int, int, int] = (1, 1, 1)
    shared_size: int = 0
    local_memory_size: int = 0
    whole_wave: bool = False
    """GCN as lifted: all 64 lanes run, launched or not, and EXEC is a value like any other."""
    structured: bool = False
    early_tests: bool = False
    input_topology: str = "triangles"
    """points, lines, lines_adjacency, triangles or triangles_adjacency."""
    output_topology: str = "triangle_strip"
    """points, line_strip or triangle_strip."""
    output_vertices: int = 0
    """The most that a geometry shader emits, or the control points of a control shader's patch."""
    invocations: int = 1
    tess_domain: str = "triangles"
    """triangles, quads or isolines."""
    guestless: bool = False
    """An import that names no guest, as SPIR-V is. Its `isa` and `driver` are not to be shown."""
    tess_spacing: str = "equal"
    """equal, fractional_odd or fractional_even."""
    tess_output: str = "ccw"
    """points, or the winding in OpenGL's domain, whose origin is at the lower left: ccw or cw."""

    @property
    def guest_isa(self) -> Isa | None:
        return None if self.guestless else self.isa

    @property
    def guest_driver(self) -> str | None:
        return None if self.guestless else self.driver

    @property
    def title(self) -> str:
        return f"{self.guest_isa or 'imported'} {self.stage}"

    @property
    def subgroup_size(self) -> int:
        return 64 if self.isa == "gcn" else 32


class Fact(NamedTuple):
    """One entry of the shader info, with the instructions that caused it."""

    name: str
    detail: str
    values: tuple[Value, ...]


class Program:
    """The first block is the entry, and nothing branches to it."""

    def __init__(
        self,
        header: Header,
        blocks: Mapping[int, Block],
        next_value: int,
        next_block: int,
        descriptors: tuple[Descriptor, ...] = (),
        facts: tuple[Fact, ...] = (),
    ) -> None:
        self.header = header
        self.blocks = blocks
        self.next_value = next_value
        self.next_block = next_block
        self.descriptors = descriptors
        self.facts = facts

    def __iter__(self) -> Iterator[Inst]:
        return chain.from_iterable([block.insts for block in self.blocks.values()])

    @property
    def size(self) -> int:
        return sum(len(block.insts) for block in self.blocks.values())

    @property
    def entry(self) -> Block:
        return next(iter(self.blocks.values()))

    @cached_property
    def flow(self) -> Flow:
        return Flow({id: block.terminator.targets for id, block in self.blocks.items()})

    @cached_property
    def definitions(self) -> dict[Value, Inst]:
        return {inst.id: inst for block in self.blocks.values() for inst in block.insts}

    @cached_property
    def writes_registers(self) -> bool:
        return bool([inst for inst in self.definitions.values() if inst.dest])

    @cached_property
    def opcode_index(self) -> indexes.Index[Op]:
        return indexes.by_opcode(self.definitions.values())

    @cached_property
    def user_index(self) -> indexes.Index[Operand]:
        return indexes.by_operand(self.definitions.values())

    def having(self, opcodes: Iterable[Op]) -> Iterator[Inst]:
        """The instructions with any of some opcodes, in no set order and perhaps more than once."""
        return indexes.with_opcodes(opcodes, self.opcode_index, self.definitions)

    def users(self, value: Operand) -> list[Inst]:
        """The instructions that read a value, each once, in the order of their ids."""
        listed = map(self.definitions.get, sorted(set(self.user_index.get(value, ()))))
        return [inst for inst in listed if inst and value in inst.args]

    def drop_indexes(self) -> None:
        """Free the look-up tables of a snapshot that is kept only as history."""
        for index in ("definitions", "opcode_index", "user_index"):
            self.__dict__.pop(index, None)
