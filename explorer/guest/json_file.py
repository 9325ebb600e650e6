"""Reads JSON settings files, naming the file and the key in every error."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from explorer.ir.diagnostics import InputError

Result = TypeVar("Result")
Reader: TypeAlias = Callable[[Any], Any]

LARGEST_FILE = 256 << 20
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_LIBERTIES = (r"//.*", r",(?=\s*+[]}])")
"""Comments, then trailing commas: JSON has neither, but files typed by hand have both."""


class BadValue(Exception):
    """`path` gains a key as the error passes out through each enclosing list or object."""

    def __init__(self, message: str, path: str = "") -> None:
        super().__init__(message)
        self.path = path


def read_json(path: Path, reader: Callable[[Any], Result]) -> Result:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path}: the file is larger than {LARGEST_FILE >> 20} MiB")
        return parse_json(path.read_bytes(), str(path), reader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def parse_json(text: str | bytes, name: str, reader: Callable[[Any], Result]) -> Result:
    try:
        return reader(json.loads(_strict(text), object_pairs_hook=_unique_keys))
    except BadValue as error:
        place = f"{error.path.lstrip('.')}: " if error.path else ""
        raise InputError(f"{name}: {place}{error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not valid JSON: {error}") from None


def _strict(content: str | bytes) -> str:
    """Blanks keep their place, so that an error's line and column are those of the file."""
    if isinstance(content, bytes):
        content = content.decode(json.detect_encoding(content), "replace")
    for liberty in _LIBERTIES:
        content = re.sub(f"({_STRING})|{liberty}", lambda m: m[1] or " " * len(m[0]), content)
    return content


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for key, value in pairs:
        if (plain := key.strip().lower()) in content:
            raise BadValue("the key is given twice", plain)
        content[plain] = value
    return content


def within(path: str, reader: Callable[[Any], Result], value: object) -> Result:
    try:
        return reader(value)
    except BadValue as error:
        raise BadValue(str(error), path + error.path) from None


def _shown(value: object) -> str:
    return f"{json.dumps(value):.40}"


def number(least: int = 0, most: int = (1 << 64) - 1) -> Callable[[Any], int]:
    """A whole number, which may also be written as a string such as "0x100"."""

    def read(value: object) -> int:
        try:
            whole = int(value, 0) if isinstance(value, str) else value
        except ValueError:
            whole = None
        if isinstance(whole, float) and whole.is_integer():
            whole = int(whole)
        if type(whole) is not int or not least <= whole <= most:
            raise BadValue(f"expected a whole number from {least} to {most}, not {_shown(value)}")
        return whole

    return read


def truth(value: object) -> bool:
    if not isinstance(value, bool):
        raise BadValue(f"expected true or false, not {_shown(value)}")
    return value


def word(choices: Collection[str]) -> Callable[[Any], str]:
    def read(value: object) -> str:
        if not isinstance(value, str) or value.strip().lower() not in choices:
            raise BadValue(f"expected one of {', '.join(choices)}, not {_shown(value)}")
        return value.strip().lower()

    return read


def hex_bytes(value: Any) -> bytes:
    try:
        return bytes.fromhex(value)
    except (TypeError, ValueError):
        raise BadValue(f"expected pairs of hex digits, not {_shown(value)}") from None


def list_of(reader: Callable[[Any], Result]) -> Callable[[Any], tuple[Result, ...]]:
    def read(value: object) -> tuple[Result, ...]:
        if not isinstance(value, list):
            raise BadValue(f"expected a list, not {_shown(value)}")
        return tuple(within(f"[{index}]", reader, item) for index, item in enumerate(value))

    return read


def _members(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadValue(f"expected an object, not {_shown(value)}")
    return value


def table_of(keys: Reader, values: Reader) -> Callable[[Any], dict[Any, Any]]:
    return lambda table: {
        within(f".{key}", keys, key): within(f".{key}", values, value)
        for key, value in _members(table).items()
    }


def record(
    readers: Mapping[str, Reader], required: Collection[str] = (), ignored: Collection[str] = ()
) -> Callable[[Any], dict[str, Any]]:
    """An object with known keys. A null counts as an absent key."""

    def read(value: object) -> dict[str, Any]:
        given = {k: v for k, v in _members(value).items() if v is not None and k not in ignored}
        if unknown := given.keys() - readers.keys():
            raise BadValue(f"unknown key; there are {', '.join(readers)}", f".{min(unknown)}")
        if missing := set(required) - given.keys():
            raise BadValue("this key is required", f".{min(missing)}")
        return {key: within(f".{key}", readers[key], item) for key, item in given.items()}

    return read
