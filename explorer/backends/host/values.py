"""What a builder deals in: expressions, variables, places in them, and pictures."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from explorer.ir.types import BOOL, U32, Type

if TYPE_CHECKING:
    from explorer.backends.host.builder import Builder


class Vector(NamedTuple):
    scalar: Type
    size: int


Kind: TypeAlias = Type | Vector
PAIR = Vector(U32, 2)
"""The two words of a 64-bit value, which need neither 64-bit type."""


def scalar_of(kind: Kind) -> Type:
    return kind.scalar if isinstance(kind, Vector) else kind


def _operator(name: str, result: Type | None = None) -> Callable[["Expr", "Term"], "Expr"]:
    def method(self: "Expr", other: "Term") -> "Expr":
        return self.builder.apply(name, result or self.type, self, self.like(other))

    return method


def _shift(name: str) -> Callable[["Expr", "Expr | int"], "Expr"]:
    def method(self: "Expr", count: "Expr | int") -> "Expr":
        amount = self.builder.number(U32, count) if isinstance(count, int) else count
        return self.builder.apply(name, self.type, self, amount)

    return method


class Expr:
    """A host value. `ref` means something only to its builder; a constant also has `bits`."""

    __slots__ = ("bits", "builder", "ref", "type")

    def __init__(self, builder: "Builder", type: Kind, ref: int, bits: int | None = None) -> None:
        self.builder = builder
        self.type = type
        self.ref = ref
        self.bits = bits

    @property
    def scalar(self) -> Type:
        return scalar_of(self.type)

    def like(self, other: "Term") -> "Expr":
        return other if isinstance(other, Expr) else self.builder.number(self.scalar, other)

    def cast(self, type: Kind) -> "Expr":
        """The same bits as another type."""
        if type == self.type:
            return self
        if self.bits is None:
            return self.builder.bitcast(self, type)
        if isinstance(type, Type):
            return self.builder.constant(type, self.bits)
        words = (self.builder.constant(U32, word) for word in divmod(self.bits, 1 << 32)[::-1])
        return self.builder.compose(*words)

    def to(self, type: Kind) -> "Expr":
        """The same number as another type, as far as the host takes care."""
        return self if type == self.type else self.builder.convert(self, type)

    def apply(self, primitive: str, *others: "Term") -> "Expr":
        return self.builder.apply(primitive, self.type, self, *map(self.like, others))

    def test(self, primitive: str) -> "Expr":
        return self.builder.apply(primitive, BOOL, self)

    def choose(self, if_true: "Expr", if_false: "Term") -> "Expr":
        return self.builder.apply("select", if_true.type, self, if_true, if_true.like(if_false))

    def named(self, name: str = "") -> "Expr":
        """The value as it is now, to be used any number of times."""
        return self.builder.hold(self, name)

    def __getitem__(self, component: int) -> "Expr":
        return self.builder.extract(self, component) if isinstance(self.type, Vector) else self

    def __neg__(self) -> "Expr":
        return self.apply("neg")

    def __invert__(self) -> "Expr":
        return self.apply("not")

    def __abs__(self) -> "Expr":
        return self.apply("abs")

    __add__, __sub__ = _operator("add"), _operator("sub")
    __mul__, __truediv__ = _operator("mul"), _operator("div")
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lshift__, __rshift__ = _shift("shl"), _shift("shr")
    __lt__, __le__ = _operator("lt", BOOL), _operator("le", BOOL)
    __gt__, __ge__ = _operator("gt", BOOL), _operator("ge", BOOL)
    eq, ne = _operator("eq", BOOL), _operator("ne", BOOL)


Term: TypeAlias = Expr | int | float
Space: TypeAlias = Literal["input", "output", "uniform", "storage", "shared", "private", "function"]


class Variable(NamedTuple):
    """Names are unique. A builder declares a variable when it is first used."""

    name: str
    space: Space
    type: Kind
    lengths: tuple[int, ...] = ()
    """Of the arrays around `type`, outermost first; 0 for a buffer's open end."""
    location: int | None = None
    builtin: str = ""
    per_vertex: bool = False
    """Whether the outermost array is that of a primitive's vertices."""
    qualifiers: tuple[str, ...] = ()
    """flat, noperspective, patch, readonly or coherent."""
    binding: str = ""
    """The name of a buffer's binding, which two views of it may share."""

    def at(self, *indices: Expr | int) -> "Place":
        return Place(self, indices)


class Place(NamedTuple):
    """An element of a variable. An index beyond the arrays picks a component."""

    variable: Variable
    indices: tuple[Expr | int, ...] = ()

    @property
    def type(self) -> Kind:
        whole = len(self.indices) == len(self.variable.lengths)
        return self.variable.type if whole else scalar_of(self.variable.type)


class Picture(NamedTuple):
    """A texture with its sampler, or a storage image if it has a `format`."""

    name: str
    dim: str
    scalar: Type
    depth: bool = False
    format: str = ""

    @property
    def has_levels(self) -> bool:
        return not self.format and self.dim not in ("buffer", "2d_ms", "2d_ms_array")

    @property
    def size_count(self) -> int:
        """How many numbers a size query gives."""
        return {"1": 1, "b": 1, "3": 3}.get(self.dim[0], 2) + self.dim.endswith("array")


class Texel(NamedTuple):
    picture: Picture
    position: Expr
    sample: Expr | None = None

    @property
    def type(self) -> Type:
        return self.picture.scalar


class UnsupportedError(Exception):
    """The host language has no way to say an instruction. Raised before any of it is written."""
