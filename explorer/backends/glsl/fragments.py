"""The text of expressions, spelt as a person would."""

from collections.abc import Iterable, Sequence

from explorer.backends.glsl import syntax
from explorer.backends.glsl.body import Temporary
from explorer.backends.glsl.syntax import CHOICE, PRIMARY, SHIFT, UNARY
from explorer.ir.operands import Value
from explorer.ir.types import BOOL, Type

_NOTHING: frozenset[str] = frozenset()
_COMPOUND = ("+", "-", "*", "/", "<<", ">>", "&", "|", "^")
_COMMUTATIVE = ("+", "*", "&", "|", "^")


class Fragment:
    """`symbol` is the outermost operator, and `parts` its operands.

    `roundings` counts nested floating-point operations, which a driver may merge unless `precise`.
    A `stable` fragment is short and always gives the same, so it can be repeated anywhere.
    """

    __slots__ = (
        "binding", "opposite", "parts", "reads", "roundings", "stable", "symbol", "temporary",
        "text", "values",
    )  # fmt: skip

    def __init__(
        self, text: str, binding: int = PRIMARY, parts: Sequence["Fragment"] = (), symbol: str = ""
    ) -> None:
        self.text = text
        self.binding = binding
        self.parts = parts
        self.symbol = symbol
        self.opposite: tuple[str, int] | None = None
        self.stable = False
        self.temporary: Temporary | None = None
        self.reads = _NOTHING
        self.values: tuple[Value, ...] = ()
        self.roundings = 0
        for part in parts:
            self.reads |= part.reads
            self.values += part.values
            self.roundings = max(self.roundings, part.roundings)

    def within(self, binding: int) -> str:
        return self.text if self.binding <= binding else f"({self.text})"

    def component(self, letter: str) -> "Fragment":
        other = Fragment(f"{self.within(PRIMARY)}.{letter}", PRIMARY, (self,))
        other.stable, other.temporary = self.stable, self.temporary
        return other

    def also_from(self, value: Value) -> "Fragment":
        other = Fragment(self.text, self.binding, (self,), self.symbol)
        other.stable, other.temporary = self.stable, self.temporary
        other.parts, other.opposite = self.parts, self.opposite
        other.values += (value,)
        return other


def binary(primitive: str, type: Type, left: Fragment, right: Fragment) -> Fragment:
    """Shifts and bitwise operators get parentheses that GLSL does not need, and readers do."""
    parts = first, second = left, right
    if primitive == "add" and "negative" in (left.symbol, right.symbol):
        first, second = (left, right) if right.symbol == "negative" else (right, left)
        primitive, second = "sub", second.parts[0]
    table = syntax.LOGICAL_OPERATORS if type is BOOL else syntax.OPERATORS
    symbol, binding = table.get(primitive) or syntax.OPERATORS[primitive]
    loosest = {SHIFT: UNARY, syntax.BITWISE: UNARY, syntax.LOGICAL: syntax.EQUALITY}.get(binding)
    is_comparison = symbol in syntax.OPPOSITES
    loosest = syntax.SUM if is_comparison else loosest
    if loosest is None:
        texts = first.within(binding), second.within(binding - 1)
    else:
        is_chain = first.symbol == symbol and not is_comparison
        texts = first.text if is_chain else first.within(loosest), second.within(loosest)
    fragment = Fragment(f" {symbol} ".join(texts), binding, parts, symbol)
    fragment.parts = first, second
    if is_comparison and (not type.is_float or binding == syntax.EQUALITY):
        fragment.opposite = f" {syntax.OPPOSITES[symbol]} ".join(texts), binding
    return fragment


def unary(primitive: str, operand: Fragment) -> Fragment:
    sign, symbol = ("-", "negative") if primitive == "neg" else ("~", "")
    return Fragment(sign + operand.within(PRIMARY), UNARY, (operand,), symbol)


def negation(operand: Fragment) -> Fragment:
    fragment = Fragment(*operand.opposite or (f"!{operand.within(PRIMARY)}", UNARY), (operand,))
    fragment.opposite = operand.text, operand.binding
    if operand.binding == syntax.RELATION and not operand.opposite:
        # Unless it is precise, a driver turns !(a < b) into a >= b, which differs for NaN.
        fragment.roundings += 2
    return fragment


def choice(parts: Sequence[Fragment]) -> Fragment:
    condition, taken, other = (part.within(CHOICE - 1) for part in parts)
    return Fragment(f"{condition} ? {taken} : {other}", CHOICE, parts, "?")


def swizzle(components: Iterable[Fragment]) -> str | None:
    """`v.xy` for `v.x` and `v.y`, if `v` can be repeated."""
    pieces = [each.text.rpartition(".") if each.stable else ("", "", "") for each in components]
    vectors, letters = {piece[0] for piece in pieces}, [piece[2] for piece in pieces]
    if len(vectors) > 1 or "" in vectors or not set(letters) <= set("xyzw"):
        return None
    return f"{vectors.pop()}.{''.join(letters)}"


def assignment(name: str, value: Fragment) -> tuple[Fragment | None, str]:
    """The statement, after its condition if the variable keeps its value in one case."""
    if value.symbol == "?":
        condition, taken, other = value.parts
        test = condition if other.text == name else negation(condition)
        if name in (taken.text, other.text) and not test.roundings:
            return test, _plain(name, taken if other.text == name else other)
    return None, _plain(name, value)


def _plain(name: str, value: Fragment) -> str:
    if value.symbol in _COMPOUND:
        first, second = value.parts
        if second.text == name and value.symbol in _COMMUTATIVE:
            first, second = second, first
        if first.text == name:
            if value.symbol in "+-" and second.text in ("1", "1u"):
                return f"{name}{value.symbol * 2};"
            return f"{name} {value.symbol}= {second.text};"
    return f"{name} = {value.text};"
