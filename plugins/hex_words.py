"""Opens code that was pasted from a log or an issue, as hexadecimal words in a `.hex` file.

    shader-explorer disasm pasted.hex --plugin hex_words

Words of 16 digits are Maxwell code, scheduling words included. Words of 8 digits are GCN code.
"""

import re

from explorer.plugin import Loader, Malformed, Registry, Shader, Source, single

WORD = re.compile(r"(?:0x)?([0-9a-f]{16}|[0-9a-f]{8})", re.IGNORECASE)


def load(source: Source) -> Shader:
    words = []
    for text in source.text.replace(",", " ").split():
        if not (word := WORD.fullmatch(text)):
            raise Malformed(f"{text[:40]!r} is not a word of 8 or 16 hexadecimal digits")
        words.append(bytes.fromhex(word[1])[::-1])
    if len({len(word) for word in words}) != 1:
        raise Malformed("it needs words that all have 8 digits (GCN) or all have 16 (Maxwell)")
    return Shader(source.name, "maxwell" if len(words[0]) == 8 else "gcn", b"".join(words))


def register(registry: Registry) -> None:
    registry.add_loader(Loader("hex", single(load), "hexadecimal words", names=("*.hex",)))
