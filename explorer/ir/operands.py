"""What an instruction can read. Constants and registers are interned, so `is` compares them."""

from enum import Enum
from typing import ClassVar, Final, TypeAlias


class Value(int):
    """An instruction's id, which also stands for its result. Ids are never reused."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"%{int(self)}"


class Const:
    """Bits whose type is that of the operand position they stand in."""

    __slots__ = ("bits",)
    _known: ClassVar[dict[int, "Const"]] = {}
    bits: int

    def __new__(cls, bits: int) -> "Const":
        const = cls._known.get(bits)
        if const is None:
            const = object.__new__(cls)
            const.bits = int(bits)
            const = cls._known.setdefault(bits, const)
        return const

    def __reduce__(self) -> tuple[type["Const"], tuple[int]]:
        return Const, (self.bits,)

    def __repr__(self) -> str:
        return f"Const({self.bits:#x})"


class Register:
    """A guest register or flag before SSA construction, or a variable after SSA is left.

    Names ignore letter case and are shown in capitals.
    """

    __slots__ = ("name",)
    _known: ClassVar[dict[str, "Register"]] = {}
    name: str

    def __new__(cls, name: str) -> "Register":
        register = cls._known.get(name)
        if register is None:
            register = object.__new__(cls)
            register.name = name.upper()
            register = cls._known[name] = cls._known.setdefault(register.name, register)
        return register

    def __reduce__(self) -> tuple[type["Register"], tuple[str]]:
        return Register, (self.name,)

    def __repr__(self) -> str:
        return self.name


class Undefined(Enum):
    UNDEF = "undef"

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return "undef"


UNDEF: Final = Undefined.UNDEF
ZERO = FALSE = Const(0)
ONE = TRUE = Const(1)

Operand: TypeAlias = Value | Const | Register | Undefined
Input: TypeAlias = Operand | int | float
"""An operand, or a plain number that becomes a constant of the position's type."""

NUMBERS: Final = frozenset((int, float, bool))
"""The types of plain numbers. A `Value` is an int too, so `isinstance` cannot tell them."""
