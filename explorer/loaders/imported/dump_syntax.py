"""The lines of the IR text that shadPS4 and yuzu print."""

import re
from typing import NamedTuple

from explorer.loaders.binary import Malformed

_BLOCK = re.compile(r"Block(?: \$(\d{1,9}))?(?: predecessors \[(.*)\])?", re.ASCII)
_INSTRUCTION = re.compile(
    r"(?:\[[0-9a-fA-F]+\] *)?(?:%(\d{1,9}) *= *)?([A-Z]\w{0,79}\b)(.*)", re.ASCII
)
_OMISSION = re.compile(r"\[?(\.{3}|…)\]?|```\w*")
_USES = re.compile(r"\(uses: \d+\)$")
_FLAGS = re.compile(r" *\((flags=\w+)\)")
_TYPE_ERROR = re.compile(r"<type error: ([^<>]*)>")
_PHI_ARGUMENT = re.compile(r"\[ ?([^,\[]+), \{Block \$(\d{1,9})\} ?\]", re.ASCII)
_VALUE = re.compile(r"%(\d{1,9})", re.ASCII)
_BLOCK_NUMBER = re.compile(r"\$(\d{1,9})", re.ASCII)


class Line(NamedTuple):
    result: int | None
    opcode: str
    args: list[int | str]
    """A value's number, or any other argument as it is written."""
    sources: list[int]
    """The blocks that a phi's arguments come from."""
    flags: list[str]
    type_errors: list[str]


class DumpBlock(NamedTuple):
    lines: list[Line]
    predecessors: list[int] | None
    """None in a dump that does not print them."""


def parse_dump(text: str) -> dict[int, DumpBlock]:
    blocks: dict[int, DumpBlock] = {}
    lines: list[Line] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if opening := _BLOCK.fullmatch(line):
            id, listed = int(opening[1] or len(blocks)), opening[2]
            if id in blocks:
                raise Malformed(f"line {number}: block {id} is defined twice")
            lines = []
            predecessors = None if listed is None else list(map(int, _BLOCK_NUMBER.findall(listed)))
            blocks[id] = DumpBlock(lines, predecessors)
        elif match := _INSTRUCTION.fullmatch(line):
            if not blocks:  # An excerpt, as quoted in a bug report, may start inside a block.
                blocks[0] = DumpBlock(lines, None)
            lines.append(_line(number, int(match[1]) if match[1] else None, match[2], match[3]))
        elif line and not _OMISSION.fullmatch(line):
            raise Malformed(f"line {number}: expected a block or an instruction, not {line[:40]!r}")
    if not blocks:
        raise Malformed("there are no blocks")
    return blocks


def _line(number: int, result: int | None, opcode: str, rest: str) -> Line:
    flags = _FLAGS.match(rest)
    type_errors = _TYPE_ERROR.findall(rest)
    rest = _USES.sub("", _TYPE_ERROR.sub("", rest[flags.end() if flags else 0 :])).strip()
    pairs = _PHI_ARGUMENT.findall(rest) if opcode == "Phi" else []
    if opcode == "Phi" and (len(pairs) != rest.count("[") or result is None):
        raise Malformed(f"line {number}: a phi needs a value, and a block for each argument")
    words = [word for word, _ in pairs] if opcode == "Phi" or not rest else rest.split(",")
    args = [int(m[1]) if (m := _VALUE.fullmatch(w)) else w for w in map(str.strip, words)]
    sources = [int(block) for _, block in pairs]
    return Line(result, opcode, args, sources, [flags[1]] if flags else [], type_errors)
