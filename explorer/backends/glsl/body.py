"""The lines of one function, and the expressions that have not been given a line yet."""

from collections import Counter
from collections.abc import Iterable, Iterator

from explorer.backends.emitted import Line
from explorer.backends.glsl.syntax import PRIMARY
from explorer.ir.operands import Value

MEMORY = "<memory>"
"""Stands for every variable outside the function that can change."""
_DEEPEST_INDENT = 40
_NOTHING: frozenset[str] = frozenset()


class Row:
    """A line that may still change. One without text is left out."""

    __slots__ = ("text", "values")

    def __init__(self, text: str, values: tuple[Value, ...] = ()) -> None:
        self.text = text
        self.values = values


class Scope:
    """Braces. An if keeps its negated condition, for when it turns out to be a loop's test."""

    def __init__(self, word: str, start: int) -> None:
        self.word = word
        self.start = start
        self.is_open = True
        self.opposite = ""
        self.else_row: int | None = None
        self.last_if: range | None = None
        """The rows of the last if directly inside."""
        self.cases: Iterator[list[str]] = iter(())


class Temporary:
    def __init__(self, declaration: str, row: Row, scope: Scope) -> None:
        self.declaration = declaration
        self.row = row
        self.scope: Scope | None = scope


class Fragment:
    """An expression's text.

    `roundings` counts nested floating-point operations, which a driver may merge unless `precise`.
    A `stable` fragment is short and always gives the same, so it can be repeated anywhere.
    """

    __slots__ = (
        "binding", "opposite", "reads", "roundings", "stable", "symbol", "temporary", "text",
        "values",
    )  # fmt: skip

    def __init__(self, text: str, binding: int = PRIMARY, parts: Iterable["Fragment"] = ()) -> None:
        self.text = text
        self.binding = binding
        self.symbol = ""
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

    def renamed(self, text: str) -> "Fragment":
        """The same value, or a part of it, under other text."""
        other = Fragment(text, PRIMARY, (self,))
        other.stable, other.temporary = self.stable, self.temporary
        return other

    def also_from(self, value: Value) -> "Fragment":
        other = self.renamed(self.text)
        other.binding, other.symbol, other.opposite = self.binding, self.symbol, self.opposite
        other.values += (value,)
        return other


class Body:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.declarations: dict[str, Row] = {}
        self.scopes = [Scope("function", 0)]
        self.is_pure = True
        self.waiting: dict[Value, None] = {}
        """Values with one use, which is expected before anything that they read is written."""
        self.readers: dict[str, list[Value]] = {}
        self._names: Counter[str] = Counter()

    def fresh(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_{self._names[name]}"

    def reach(self, temporary: Temporary) -> None:
        """A temporary that is used beyond its braces is declared at the top instead."""
        if temporary.scope and not temporary.scope.is_open:
            type, _, name = temporary.declaration.rpartition(" ")
            self.declarations[name] = Row(f"{temporary.declaration};", temporary.row.values)
            temporary.row.text = temporary.row.text.removeprefix(f"{type} ")
            temporary.scope = None

    def open(self, word: str, row: Row) -> Scope:
        self.scopes.append(Scope(word, len(self.rows)))
        self.rows.append(row)
        return self.scopes[-1]

    def open_else(self, values: tuple[Value, ...]) -> None:
        taken = self._close()
        self.open("if", Row("} else {", values)).else_row = len(self.rows) - 1
        self.scopes[-1].start = taken.start

    def close(self) -> None:
        scope = self._close()
        if scope.word != "if" or not self._shorten(scope):
            self.rows.append(Row("}"))
        if scope.word == "if":
            self.scopes[-1].last_if = range(scope.start, len(self.rows))

    def _close(self) -> Scope:
        self.scopes[-1].is_open = False
        return self.scopes.pop()

    def _shorten(self, scope: Scope) -> bool:
        """Make `else if`, `if (c) break;` or `while (c)` of an if; whether that has closed it."""
        rows, outer = self.rows, self.scopes[-1]
        if scope.else_row is not None:
            if scope.last_if != range(scope.else_row + 1, len(rows)):
                return False
            inner = rows[scope.else_row + 1]
            if not (inner.text.startswith("if") and inner.text.endswith("{")):
                return False
            inner.text, rows[scope.else_row].text = f"}} else {inner.text}", ""
            return True
        head, last = rows[scope.start], rows[-1]
        if len(rows) != scope.start + 2 or last.text not in (
            "break;",
            "continue;",
            "return;",
            "discard;",
        ):
            return False
        rows.pop()
        head.text, head.values = head.text[:-1] + last.text, head.values + last.values
        if (
            last.text == "break;"
            and outer.word == "loop"
            and outer.start == scope.start - 1
            and scope.opposite
        ):
            loop = rows[outer.start]
            loop.text, loop.values = f"while ({scope.opposite}) {{", loop.values + head.values
            head.text = ""
        return True

    def whole(self, heading: str) -> list[Row]:
        return [Row(f"{heading} {{"), *self.declarations.values(), *self.rows, Row("}")]


def indented(paragraphs: Iterable[Iterable[Row]]) -> list[Line]:
    lines: list[Line] = []
    depth = 0
    for paragraph in paragraphs:
        if lines and lines[-1].text:
            lines.append(Line(""))
        for row in paragraph:
            if row.text:
                depth -= row.text[0] == "}"
                text = "    " * min(depth, _DEEPEST_INDENT) + row.text
                lines.append(Line(text, tuple(dict.fromkeys(row.values))))
                depth += row.text[-1] == "{"
    return lines
