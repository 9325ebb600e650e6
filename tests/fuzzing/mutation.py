"""Damage that keeps enough of a file's shape to get past its first checks."""

import re

_WORDS = (0, 1, 2, 6, 0x50, 0xFF, 0x100, 0xFFFF, 1 << 16, 1 << 24, (1 << 31) - 1, (1 << 32) - 1)
_TOKENS = (
    *(b"0", b"-1", b"4", b"33", b"0xffffffff", b"0x10000000000000000", b"9" * 5000, b"1e999"),
    *(b"nan", b"NaN", b"undef", b"null", b"true", b"[]", b"{}", b'""', b'"\\ud800"', b""),
)
_TOKEN = re.compile(rb'"[^"\n]*"|[%#$@]?[\w.]+|\S')
_NUMBER_OR_HEX = re.compile(rb'(?<=\s)\d+|(?<=")(?P<hex>[0-9a-f]{8,})')


def damage_bytes(data, donor, random):
    # Sizes and offsets gather at the start of a file.
    at = random.randrange(min(len(data), random.choice((64, 512, 1 << 30))) + 1)
    word, start = at & ~3, random.randrange(len(donor) + 1) & ~7
    kind = random.randrange(30)
    if kind < 14:
        flipped = bytes(each ^ 1 << random.randrange(8) for each in data[at : at + 1])
        return data[:at] + flipped + data[at + 1 :]
    if kind < 20:
        return data[:word] + random.choice(_WORDS).to_bytes(4, "little") + data[word + 4 :]
    if kind < 29:
        piece = random.choice((donor[start : start + 8], random.randbytes(8)))
        return data[: at & ~7] + piece + data[(at & ~7) + 8 :]
    return data[:at]


def damage_text(text, donor, random):
    lines, others = text.split(b"\n"), donor.split(b"\n")
    at, kind = random.randrange(len(lines)), random.randrange(10)
    tokens = list(_TOKEN.finditer(lines[at]))
    if kind < 2 or not tokens:
        lines.insert(at, random.choice(random.choice((lines, others))))
    elif kind < 3:
        del lines[at]
    else:
        old = random.choice(tokens)
        alike = [each for each in _TOKEN.findall(text + donor) if _sort(each) == _sort(old[0])]
        new = random.choice(_TOKENS if kind < 5 else alike or _TOKENS)
        lines[at] = lines[at][: old.start()] + new + lines[at][old.end() :]
    return b"\n".join(lines)


def damage_state(text, donor, random):
    """Mostly its numbers and the first words of its hex strings, where descriptors lie."""
    places = list(_NUMBER_OR_HEX.finditer(text))
    if not places or random.random() < 0.2:
        return damage_text(text, donor, random)
    old = random.choice(places)
    word = random.choice((*_WORDS, random.getrandbits(32)))
    if old["hex"]:
        at = old.start() + random.randrange(0, min(len(old[0]), 512) - 7, 8)
        return text[:at] + b"%08x" % word + text[at + 8 :]
    word = random.choice((word, int(old[0][:20]) ^ 1 << random.randrange(32)))
    return text[: old.start()] + b"%d" % word + text[old.end() :]


def _sort(token):
    return re.sub(rb"[a-zA-Z_]+", b"a", re.sub(rb"\d+", b"0", token[:3]))
