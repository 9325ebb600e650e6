"""Names for where a descriptor comes from, such as `user_data[2:3] -> +0x20 -> +0x40`."""

from collections.abc import Sequence
from itertools import takewhile

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Expression

_ARROW = " -> "
_LOADS = (ops.LOAD_POINTER.name, "load_buffer")
_SOURCES = (*_LOADS, ops.USER_DATA.name, ops.CODE_ADDRESS.name)

_Part = tuple[Expression | str, ...]


def label(words: Sequence[Expression]) -> str:
    sources = [_sources(word)[:1] for word in words]
    text = _path([found[0] for found in sources if found])
    whole = all(found == [word] for found, word in zip(sources, words, strict=True))
    return text if whole and _is_run([found[0] for found in sources]) else f"{text} (built in code)"


def either(labels: Sequence[str]) -> str:
    paths = [each.split(_ARROW) for each in dict.fromkeys(labels)]
    levels = zip(*(path[:-1] for path in paths), strict=False)
    shared = [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]
    choices = (" > ".join(path[len(shared) :]) for path in paths)
    return _ARROW.join((*shared, " or ".join(choices)))


def first_register(words: Sequence[Expression | str]) -> Expression | str | None:
    """The user-data register that the way to some words starts at, if there is one."""
    while sources := [source for word in words for source in _sources(word)]:
        if sources[0][0] == ops.USER_DATA.name:
            return sources[0][1]
        words = sources[0][1:]
    return None


def reads_memory(word: Expression) -> bool:
    return any(source[0] in _LOADS for source in _sources(word))


def _sources(expression: Expression | str) -> list[_Part]:
    if not isinstance(expression, tuple):
        return []
    if expression[0] in _SOURCES:
        return [expression]
    return [source for part in expression[1:] for source in _sources(part)]


def _path(sources: Sequence[_Part]) -> str:
    if not sources:
        return "constants"
    first = sources[0]
    if first[0] == ops.CODE_ADDRESS.name:
        return "code"
    if first[0] in _LOADS:
        table = [source for part in first[1:-1] for source in _sources(part)]
        return f"{_path(table)}{_ARROW}{_offset(first[-1])}"
    run = next(n for n in range(len(sources), 0, -1) if _is_run(sources[:n]))
    return f"user_data[{first[1]}" + (f":{sources[run - 1][1]}]" if run > 1 else "]")


def _is_run(sources: Sequence[_Part]) -> bool:
    """Whether they are neighbouring registers, or neighbouring words of one table."""
    step = 4 if sources[0][0] in _LOADS else 1
    places = [_last_number(source) for source in sources]
    first_rest, first = places[0]
    return all(place == (first_rest, first + n * step) for n, place in enumerate(places))


def _last_number(part: Expression | str) -> tuple[object, int]:
    if not isinstance(part, tuple):
        return None, part if isinstance(part, int) else 0
    rest, number = _last_number(part[-1])
    return (part[:-1], rest), number


def _offset(offset: Expression | str) -> str:
    match offset:
        case int():
            return f"{offset:+#x}"
        case (ops.IADD.name, (ops.IMUL.name, ("entry",), int(stride)), rest):
            return f"{_offset(rest)} + {stride:#x} * n"
        case (ops.IADD.name, (ops.IMUL.name, int(number), 1), int(rest)):
            return _offset(number + rest)
        case (ops.IADD.name, variable, rest):
            return f"{_offset(rest)} + ({_path(_sources(variable)).replace(_ARROW, ' > ')})"
    return "+?"
