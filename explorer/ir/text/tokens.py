"""Reads one line of IR text, piece by piece."""

import json
import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r'\s*(?:;.*|(->|"(?:[^"\\]|\\.)*+"?|[%#@]?[-+]?[\w.]+(?:(?<=[\d.][eE])[-+]\d+)?|\S))'
)
_DEEPEST_LIST = 64


class LineError(Exception):
    """Something is wrong with the line being read."""


class Tokens:
    def __init__(self, line: str) -> None:
        self._pending: list[str] = [token for token in _TOKEN.findall(line.rstrip()) if token][::-1]

    def __bool__(self) -> bool:
        return bool(self._pending)

    def peek(self, ahead: int = 0) -> str:
        return self._pending[-1 - ahead] if ahead < len(self._pending) else ""

    def take(self, what: str = "more") -> str:
        if not self._pending:
            raise LineError(f"expected {what} before the end of the line")
        return self._pending.pop()

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        if found:
            self._pending.pop()
        return found

    def expect(self, token: str) -> None:
        if (found := self.take(repr(token))) != token:
            raise LineError(f"expected {token!r}, not {found!r}")

    def numbers(self, sigil: str) -> Iterator[int]:
        while self.peek().startswith(sigil):
            yield natural(self.take()[1:])

    def name(self, what: str, keep_case: bool = False) -> str:
        """A word, which may have hyphens in it, or a quoted string."""
        word = self.take(what)
        if word.startswith('"'):
            try:
                return str(json.loads(word))
            except ValueError:
                raise LineError(f"{word} is not a well-formed string") from None
        pieces = [word]
        while re.match(r"-\w", self.peek()):
            pieces.append(self.take())
        word = "".join(pieces)
        return word if keep_case else word.lower()

    def setting(self, like: object, key: str, keep_case: bool = False) -> object:
        """The value of `key` or `key=value`, of the same type as `like`."""
        if not self.accept("="):
            if not isinstance(like, bool):
                raise LineError(f"{key} needs a value")
            return True
        if isinstance(like, tuple):
            return self._nested(0)
        word = self.name(f"a value for {key}", keep_case)
        if isinstance(like, bool):
            if word not in ("true", "false"):
                raise LineError(f"{key} must be true or false, not {word!r}")
            return word == "true"
        return integer(word) if isinstance(like, int) else word

    def _nested(self, depth: int) -> object:
        if depth > _DEEPEST_LIST:
            raise LineError(f"lists are nested more than {_DEEPEST_LIST} deep")
        if not self.accept("["):
            return self.name("an item") if self.peek().startswith('"') else integer(self.take())
        items = []
        while not self.accept("]"):
            items.append(self._nested(depth + 1))
            self.accept(",")
        return tuple(items)


def integer(word: str) -> int:
    try:
        return int(word, 16 if "x" in word.lower() else 10)
    except ValueError:
        raise LineError(f"{word!r} is not a whole number") from None


def natural(word: str) -> int:
    if (number := integer(word)) < 0:
        raise LineError(f"{word} must not be negative")
    return number
