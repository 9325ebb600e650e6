"""A small assembler for tests: nvdisasm's syntax in, machine code out.

It searches the instruction table for the word that prints as the given line, so it is right
wherever the listing is, and the listing is held against nvdisasm. `name:` defines a label.
"""

import re
import struct
from functools import cache
from itertools import product

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.encoding import GUARD
from explorer.frontends.maxwell.fields import PT, RZ, Choice, Float, Predicate
from explorer.frontends.maxwell.operands import RelativeTarget
from explorer.frontends.maxwell.table import ENCODINGS

SCHEDULE = 0x7E0 | 0x7E0 << 21 | 0x7E0 << 42
NOP = 0x50B0000000070F00


def address_of(index):
    return index // 3 * 32 + 8 + index % 3 * 8


def pack(words):
    """Instruction words with their scheduling words."""
    words = [*words, *[NOP] * (-len(words) % 3)]
    groups = (words[start : start + 3] for start in range(0, len(words), 3))
    return b"".join(struct.pack("<4Q", SCHEDULE, *group) for group in groups)


def assemble(source, close=True):
    """Bare code from lines or `;`-separated instructions, with the closing branch if `close`."""
    lines, labels = [], {}
    for line in re.split(r"[;\n]", source + ";closing: BRA closing" * close):
        *names, text = (part.strip() for part in line.split(":"))
        labels |= dict.fromkeys(names, hex(address_of(len(lines))))
        lines += [text] * bool(text)
    resolved = (re.sub(r"\w+", lambda name: labels.get(name[0], name[0]), line) for line in lines)
    return pack([encode(line, address_of(index)) for index, line in enumerate(resolved)])


@cache
def encode(text, address=8):
    if text.startswith(".word"):
        return int(text.split()[1], 16)
    negated, guard, mnemonic, modifiers, operands = re.fullmatch(
        r"(?:@(!?)P(\w) +)?(\w+)((?:\.\w+)*) *(.*)", text
    ).groups()
    guard = (PT if guard in (None, "T") else int(guard)) + 8 * bool(negated)
    for row in ENCODINGS:
        if row.mnemonic == mnemonic:
            start = row.bits | GUARD.place(guard) * row.guarded
            for named in _solve(row.modifiers, ".", modifiers[1:], start, address):
                for word in _solve(row.operands, ",", _squeezed(operands), named, address):
                    if _squeezed(Instruction(word, address).text) == _squeezed(text):
                        return word
    raise ValueError(f"no instruction prints as {text!r}")


def _squeezed(text):
    return text.replace(" ", "")


def _solve(pieces, separator, text, word, address):
    """The words in which `pieces` print as `text`."""
    if not pieces:
        if not text:
            yield word
        return
    for candidate, shown in _spellings(pieces[0], text, word, address):
        if not shown or (text + separator).startswith(shown + separator):
            rest = text[len(shown) + 1 :] if shown else text
            yield from _solve(pieces[1:], separator, rest, candidate, address)


def _spellings(piece, text, word, address):
    if isinstance(piece, str):
        yield word, piece
    elif isinstance(piece, RelativeTarget):
        if re.fullmatch(r"-?0x\w+", text):
            yield word | piece.place(int(text, 16) - address - 8), text
    else:
        near = ",".join(text.split(",")[:2])
        for values in product(*(_values(field, near) for field in piece.fields)):
            candidate = word
            for field, value in zip(piece.fields, values, strict=True):
                candidate = candidate & ~field.mask | field.place(value)
            yield candidate, _squeezed(piece.show(candidate))


def _values(field, text):
    if isinstance(field, Choice):
        return [value for value, name in enumerate(field.names) if name is not None]
    if isinstance(field, Float):
        numbers = re.findall(r"(?<![\w.])-?\d[\d.]*(?:e[-+]\d+)?(?![x\d])|[-+]INF|[-+]QNAN", text)
        floats = (float(each.rstrip(".").replace("Q", "")) for each in numbers)
        return [int.from_bytes(struct.pack("<" + field.code, f), "little") for f in floats]
    if isinstance(field, Predicate) or type(field).__name__ == "Bits" or field.width <= 2:
        return range(1 << field.width)
    numbers = [int(each, 0) for each in re.findall(r"-?0x[0-9a-f]+|(?<=R)\d+", text)]
    return list(dict.fromkeys([*numbers, *map(abs, numbers), 0, RZ]))
