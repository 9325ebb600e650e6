"""Hold the decoder against llvm-mc on random instructions.

    python -m tests.frontends.gcn.oracle [--per-opcode N] [--store]

Each instruction is decoded, and its text assembled again. `LLVM_MC` names the assembler (LLVM 22).
`--store` keeps one confirmed pair for each opcode and encoding in round_trips.txt for the tests.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.decoder import decode
from explorer.frontends.gcn.opcodes import BY_NUMBER
from explorer.frontends.gcn.text import instruction_text
from tests.frontends.gcn.assembler import run_llvm_mc

ROUND_TRIPS = Path(__file__).with_name("round_trips.txt")
SPECIAL_SCALARS = (104, 106, 107, 108, 112, 124, 126, 127)
CONSTANTS = (*range(128, 209), *range(240, 248), 251, 252, 253, 254)


def scalar_register(rng):
    return rng.choice((rng.randrange(104), 4 * rng.randrange(24), rng.choice(SPECIAL_SCALARS)))


def scalar_source(rng):
    return rng.choice((scalar_register(rng), scalar_register(rng), rng.choice(CONSTANTS), 255))


def field_value(rng, name, mask):
    if name == "sdst":
        return scalar_register(rng)
    if name in ("ssrc0", "ssrc1", "soffset"):
        return scalar_source(rng)
    if name.startswith("src"):
        return scalar_source(rng) if rng.random() < 0.4 else 256 + rng.randrange(256)
    if mask < 8:
        return rng.randint(0, mask) if rng.random() < 0.4 else 0
    return rng.randint(0, rng.choice((mask, mask, 3, 0)))


def random_instruction(rng, encoding, number, opcode):
    if encoding is encodings.VOP3 and len(opcode.results) == 2:
        encoding = encodings.VOP3B
    fixed = {"op": number, "encoding": int(encoding.prefix, 2)}
    bits = rng.getrandbits(rng.choice((5, 16, 32))) << 32 if encoding.size == 4 else 0
    for name, (low, mask) in encoding.fields.items():
        bits |= (fixed[name] if name in fixed else field_value(rng, name, mask)) << low
    return decode(bits.to_bytes(8, "little"), 0)


def differing_fields(instruction, raw):
    other = decode(raw, 0)
    if other.encoding is not instruction.encoding or other.size != instruction.size:
        return ["encoding"]
    names = [name for name in other.encoding.fields if other[name] != instruction[name]]
    return names + ["literal"] * (other.literal != instruction.literal)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--per-opcode", type=int, default=200)
    parser.add_argument("--store", action="store_true")
    args = parser.parse_args()
    rng = random.Random(0)
    instructions = [
        random_instruction(rng, encoding, number, opcode)
        for encoding, table in BY_NUMBER.items()
        for number, opcode in table.items()
        for _ in range(args.per_opcode)
    ]
    texts = [instruction_text(instruction) for instruction in instructions]
    verdicts, examples, confirmed = Counter(), {}, {}
    for instruction, text, raw in zip(instructions, texts, run_llvm_mc(texts), strict=True):
        if isinstance(raw, str):
            verdict = f"refused: {raw}"
        elif raw == instruction.raw:
            verdict = "same bytes"
        elif instruction_text(decode(raw, 0)) == text:
            verdict = "same text; bytes differ in fields that the opcode does not use"
        else:
            verdict = f"DIFFERENT {instruction.encoding} {differing_fields(instruction, raw)}"
        verdicts[verdict] += 1
        examples[verdict] = text
        if verdict.startswith("same"):
            confirmed[instruction.opcode.name, instruction.encoding] = f"{raw.hex()} {text}\n"
    for verdict, count in sorted(verdicts.items()):
        print(f"{count:7} {verdict}    e.g. {examples[verdict]}")
    forms = {(instruction.opcode.name, instruction.encoding) for instruction in instructions}
    print("never confirmed:", sorted(map(str, forms - confirmed.keys())))
    if args.store:
        ROUND_TRIPS.write_text("".join(confirmed.values()))


if __name__ == "__main__":
    main()
