"""The lines of one function, and where its variables are declared."""

from collections import Counter
from collections.abc import Iterable, Iterator

from explorer.backends.emitted import Line
from explorer.ir.operands import Value

MEMORY = "<memory>"
"""Stands for every variable outside the function that can change."""
_DEEPEST_INDENT = 40
_JUMPS = ("break;", "continue;", "return;", "discard;")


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
    def __init__(self, declaration: str, row: Row, scope: Scope, statement: int) -> None:
        self.declaration = declaration
        self.row = row
        self.scope: Scope | None = scope
        self.statement = statement


class Local:
    """A variable of the function. Its first write declares it, if that comes before all uses."""

    def __init__(self, declaration: str, zero: str, statement: int) -> None:
        self.declaration = declaration
        self.zero = zero
        self.statement = statement
        """The row at which the outermost statement around its first use starts."""
        self.first_write: tuple[Row, Scope] | None = None
        self.is_precise = False


class Body:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.locals: dict[str, Local] = {}
        self._declarations: dict[int, list[Row]] = {}
        """What stands in front of a row."""
        self.scopes = [Scope("function", 0)]
        self.last_short_if: tuple[Row, str, str] | None = None
        """Its row, its condition and its statement."""
        self.is_pure = True
        self.waiting: dict[Value, None] = {}
        """Values with one use, which is expected before anything that they read is written."""
        self.readers: dict[str, list[Value]] = {}
        self._names: Counter[str] = Counter()

    def fresh(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_{self._names[name]}"

    @property
    def statement(self) -> int:
        """The row at which the outermost statement that is being written starts."""
        return self.scopes[1].start if len(self.scopes) > 1 else len(self.rows)

    def reach(self, temporary: Temporary) -> None:
        """A temporary that is used beyond its braces is declared ahead of them instead."""
        if temporary.scope and not temporary.scope.is_open:
            type = temporary.declaration.rpartition(" ")[0]
            row = Row(f"{temporary.declaration};", temporary.row.values)
            self._declarations.setdefault(temporary.statement, []).append(row)
            temporary.row.text = temporary.row.text.removeprefix(f"{type} ")
            temporary.scope = None

    def use(self, name: str, type: str, zero: str) -> None:
        local = self.locals.get(name)
        if local is None:
            self.locals[name] = Local(f"{type} {name}", zero, self.statement)
        elif local.first_write and not local.first_write[1].is_open:
            local.first_write = None

    def open(self, word: str, row: Row) -> Scope:
        self.scopes.append(Scope(word, len(self.rows)))
        self.rows.append(row)
        return self.scopes[-1]

    def reopen(self, condition: str) -> bool:
        """Go back into the line before if it is an if on this condition, to give it an else."""
        if not self.last_short_if or self.last_short_if[:2] != (self.rows[-1], condition):
            return False
        row, _, statement = self.last_short_if
        row.text = f"if ({condition}) {{"
        self.open("if", self.rows.pop())
        self.rows.append(Row(statement, row.values))
        return True

    def open_else(self, values: tuple[Value, ...]) -> None:
        taken = self._close()
        other = self.open("if", Row("} else {", values))
        other.else_row, other.start = other.start, taken.start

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
        if last is head:
            head.text = ""
            return True
        if len(rows) != scope.start + 2 or last.text not in _JUMPS:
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
        for local in self.locals.values():
            declaration = "precise " * local.is_precise + local.declaration
            if local.first_write:
                row = local.first_write[0]
                row.text = f"{declaration} {row.text.partition(' ')[2]}"
            else:
                row = Row(f"{declaration} = {local.zero};")
                self._declarations.setdefault(local.statement, []).append(row)
        rows = [Row(f"{heading} {{")]
        for index, row in enumerate([*self.rows, Row("}")]):
            rows += (*self._declarations.get(index, ()), row)
        return rows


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
