"""Hold the listing against nvdisasm on random words, and write words.txt.

python -m tests.frontends.maxwell.oracle NVDISASM [--write]
"""

import random
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from explorer.frontends.maxwell.decoder import REUSE_SHIFT, SCHEDULE_WIDTH, Instruction
from explorer.frontends.maxwell.fields import PT, Choice, Predicate
from explorer.frontends.maxwell.table import ENCODINGS
from tests.frontends.maxwell.assembler import NOP, address_of

WORDS = Path(__file__).with_name("words.txt")
SCHEDULE = 0x7F1


def random_word(rng, row):
    """A word of one table row, with RZ, PT, zero and all ones more often than by chance."""
    word = rng.getrandbits(64) * rng.getrandbits(1)
    for field in row.fields.values():
        if isinstance(field, Choice):
            valid = [value for value, name in enumerate(field.names) if name is not None]
            bits = field.place(rng.choice(valid))
        else:
            special = field.place(PT) if isinstance(field, Predicate) else field.mask
            bits = rng.choice([0, special, *[rng.getrandbits(64) & field.mask] * 4])
        word = word & ~field.mask | bits
    return word & ~row.mask | row.bits


def run(nvdisasm, samples):
    samples = [*samples, *[(NOP, 0)] * (-len(samples) % 3)]
    with tempfile.NamedTemporaryFile() as file:
        for start in range(0, len(samples), 3):
            words, hints = zip(*samples[start : start + 3], strict=True)
            fields = (SCHEDULE | hint << REUSE_SHIFT for hint in hints)
            schedule = sum(field << slot * SCHEDULE_WIDTH for slot, field in enumerate(fields))
            file.write(struct.pack("<4Q", schedule, *words))
        file.flush()
        line = [nvdisasm, "-b", "SM53", "-novliw", file.name]
        return subprocess.run(line, capture_output=True, text=True, check=False)


def legal(nvdisasm, samples):
    """One illegal word fails a whole run, so a first run finds them."""
    errors = run(nvdisasm, samples).stderr
    illegal = {int(address, 16) for address in re.findall(r"at address 0x(\w+)", errors)}
    return [sample for index, sample in enumerate(samples) if address_of(index) not in illegal]


def listing(nvdisasm, samples):
    samples = legal(nvdisasm, samples)
    lines = re.findall(r"/\*(\w+)\*/\s+(.*?)\s*;", run(nvdisasm, samples).stdout)
    return [
        (word, hint, int(address, 16), text)
        for (word, hint), (address, text) in zip(samples, lines[: len(samples)], strict=True)
        if "INVALID" not in text and "???" not in text
    ]


def main(nvdisasm, *options):
    rng = random.Random(53)
    by_row = [random_word(rng, row) for _ in range(150) for row in ENCODINGS]
    uniform = [rng.getrandbits(64) for _ in range(100_000)]
    stored = []
    for name, words, kept in (("by table row", by_row, 3500), ("uniform", uniform, 500)):
        valid = listing(nvdisasm, [(word, rng.choice([0, 0, *range(7)])) for word in words])
        wrong = 0
        for word, hint, address, text in valid:
            ours = Instruction(word, address, hint << REUSE_SHIFT).text
            if ours != text:
                wrong += 1
                print(f"{word:016x} {hint}: {ours!r}, not {text!r}")
        print(f"{name}: {len(valid) - wrong} of {len(valid)} valid words agree")
        stored += valid[:kept]
    if "--write" in options:
        WORDS.write_text("".join("{:016x} {} {:x} {}\n".format(*each) for each in stored))


if __name__ == "__main__":
    main(*sys.argv[1:])
