"""One row of the opcode table, and the two ways to declare rows."""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Any, Final, NamedTuple, TypeAlias

from explorer.ir.operands import NUMBERS, Const, Input, Operand
from explorer.ir.types import VOID, Type

AttrValue: TypeAlias = bool | int | str
Meaning: TypeAlias = Callable[..., Any]
Variant: TypeAlias = Type | tuple[Type, Type]


class OpcodeError(Exception):
    """A question or a use that the opcode's row does not allow."""


class Effect(Enum):
    PURE = "depends on its operands and on state that no shader changes"
    READS = "reads memory that shaders can write"
    LANES = "depends on the other lanes and on which of them are active"
    WRITES = "changes something outside the shader's values"
    ENDS = "ends its block"


class Attr(NamedTuple):
    """A compile-time setting of an opcode. Without a default it must be given."""

    kind: type[AttrValue]
    default: AttrValue | None = None
    choices: tuple[AttrValue, ...] = ()


FLAG = Attr(bool, False)
NUMBER = Attr(int)
TEXT = Attr(str)


def choice(default: AttrValue, *others: AttrValue) -> Attr:
    return Attr(type(default), default, (default, *others))


def one_of(*choices: str) -> Attr:
    return Attr(str, None, choices)


class Attrs(dict[str, AttrValue]):
    """An instruction's settings, defaults included, and the roles of its trailing operands.

    Each opcode interns its own, so they are never changed and `is` compares them.
    """

    __slots__ = ("roles",)
    roles: tuple[str, ...]

    __hash__ = object.__hash__  # type: ignore[assignment]


class Generic(Enum):
    T = "the type that a variant is named after"
    SOURCE = "a conversion's second type"


T: Final = Generic.T
SOURCE: Final = Generic.SOURCE
Slot: TypeAlias = Type | Generic

OPCODES: dict[str, "Op"] = {}


class Op:
    """An opcode at one concrete type. `IADD` is `iadd.u32`, and `IADD[U64]` is `iadd.u64`.

    `meaning` takes one NumPy array for each operand, of the operand's type, and the attributes by
    name. A `plain` meaning uses operators only, so it also works on Python integers and constants
    fold without NumPy. An opcode without a meaning needs the machine: the interpreter supplies it.
    """

    def __init__(
        self,
        name: str,
        result: Type,
        operands: tuple[Type, ...],
        summary: str,
        meaning: Meaning | None = None,
        *,
        plain: bool = False,
        commutative: bool = False,
        effect: Effect = Effect.PURE,
        attrs: Mapping[str, Attr] | None = None,
        roles: Mapping[str, Type] | None = None,
        rest: Type | None = None,
        has_targets: bool = False,
    ) -> None:
        self.name = name
        self.result = result
        self.operands = operands
        self.summary = summary
        self.meaning = meaning
        self.plain = plain
        self.commutative = commutative
        self.effect = effect
        self.attrs = attrs or {}
        self.roles = roles or {}
        """Optional operands, given by name after the positional ones."""
        self.rest = rest
        """The type of any further operands, for opcodes that take any number."""
        self.base = self
        """The family's first variant, for matching an opcode whatever its type."""
        self.variant: Variant | None = None
        self.pure = effect is Effect.PURE
        self.terminator = effect is Effect.ENDS
        self.has_targets = has_targets or self.terminator
        self.removable = effect not in (Effect.WRITES, Effect.ENDS)
        self._variants: dict[Variant, Op] = {}
        self._interned: dict[object, Attrs] = {}
        if OPCODES.setdefault(name, self) is not self:
            raise OpcodeError(f"opcode {name} is declared twice")

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Callable[[str], "Op"], tuple[str]]:
        return _named, (self.name,)

    def __getitem__(self, variant: Variant) -> "Op":
        try:
            return self._variants[variant]
        except KeyError:
            raise OpcodeError(f"{self.family} does not exist at {variant!r}") from None

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    @property
    def variants(self) -> Iterable["Op"]:
        return self._variants.values() or (self,)

    @property
    def value_type(self) -> Type:
        if self.result is VOID:
            raise OpcodeError(f"{self.name} has no value")
        return self.result

    def operand_type(self, position: int, roles: tuple[str, ...] = ()) -> Type:
        beyond = position - len(self.operands)
        if beyond < 0 <= position:
            return self.operands[position]
        if 0 <= beyond < len(roles):
            return self.roles[roles[beyond]]
        if self.rest is None or position < 0:
            raise OpcodeError(f"{self.name} has no operand {position}")
        return self.rest

    def bind(
        self, inputs: tuple[Input, ...], named: Mapping[str, Input | str | None]
    ) -> tuple[tuple[Operand, ...], Attrs]:
        """Sort a call's arguments into operands and attributes. A role given as None is absent."""
        roles: tuple[str, ...] = ()
        operands: tuple[Any, ...] = inputs
        if self.roles and not self.roles.keys().isdisjoint(named):
            roles = tuple(role for role in self.roles if named.get(role) is not None)
            operands += tuple(named[role] for role in roles)
            named = {key: value for key, value in named.items() if key not in self.roles}
        for operand in operands:
            if type(operand) in NUMBERS:
                operands = self._encoded(operands, roles)
                break
        key = (roles, *named.items()) if named else roles
        attrs = self._interned.get(key)
        if attrs is None:
            attrs = self._interned[key] = self._intern(roles, named)
        return operands, attrs

    def _encoded(self, inputs: tuple[Any, ...], roles: tuple[str, ...]) -> tuple[Operand, ...]:
        operands = list(inputs)
        for position, operand in enumerate(inputs):
            if type(operand) in NUMBERS:
                operands[position] = Const(self.operand_type(position, roles).encode(operand))
        return tuple(operands)

    def _intern(self, roles: tuple[str, ...], given: Mapping[str, object]) -> Attrs:
        if unknown := given.keys() - self.attrs.keys():
            raise OpcodeError(f"{self.name} has no attribute or operand called {min(unknown)}")
        attrs = Attrs()
        attrs.roles = roles
        for name, spec in self.attrs.items():
            value = given.get(name, spec.default)
            if value is None:
                raise OpcodeError(f"{self.name} needs the attribute {name}")
            if not isinstance(value, int | str) or isinstance(value, str) != (spec.kind is str):
                raise OpcodeError(f"{name} of {self.name} must be of type {spec.kind.__name__}")
            if spec.choices and value not in spec.choices:
                allowed = ", ".join(map(str, spec.choices))
                raise OpcodeError(f"{name} of {self.name} is {value}, not one of {allowed}")
            attrs[name] = spec.kind(value)
        return self._interned.setdefault((roles, *attrs.items()), attrs)


def _named(name: str) -> Op:
    return OPCODES[name]


def family(
    name: str,
    variants: Iterable[Variant],
    result: Slot,
    operands: tuple[Slot, ...],
    summary: str,
    meaning: Meaning | None = None,
    *,
    roles: Mapping[str, Slot] | None = None,
    rest: Slot | None = None,
    typed: bool = False,
    **row: Any,
) -> Op:
    """Declare an opcode once for several types, and return the first variant.

    A `typed` meaning is told the result's type, as `to`.
    """
    siblings: dict[Variant, Op] = {}
    for variant in variants:
        types = variant if isinstance(variant, tuple) else (variant,)
        concrete: dict[Slot, Type] = {T: types[0], SOURCE: types[-1], **_ITSELF}
        op = siblings[variant] = Op(
            ".".join((name, *(each.label for each in types))),
            concrete[result],
            tuple(concrete[slot] for slot in operands),
            summary,
            _converting(meaning, concrete[result]) if typed and meaning else meaning,
            roles={role: concrete[slot] for role, slot in (roles or {}).items()},
            rest=rest and concrete[rest],
            **row,
        )
        op.variant, op._variants = variant, siblings
        op.base = next(iter(siblings.values()))
    return op.base


_ITSELF: dict[Slot, Type] = {each: each for each in Type}


def _converting(meaning: Meaning, to: Type) -> Meaning:
    return lambda *operands, **attrs: meaning(*operands, to=to, **attrs)
