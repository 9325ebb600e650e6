"""The coverage table of docs/gcn.md. python -m tests.frontends.gcn.coverage writes it."""

from collections import defaultdict
from pathlib import Path

from explorer.frontends.gcn.lift.program import LIFTERS
from explorer.frontends.gcn.opcodes import OPCODES

PAGE = Path(__file__).parents[3] / "docs" / "gcn.md"
HEADING = "## Coverage\n"


def table():
    encodings = defaultdict(set)
    for name, opcode in OPCODES.items():
        encodings[opcode.encoding.name].add(name)
    lines = [
        f"{len(OPCODES)} opcodes are decoded, and {len(LIFTERS)} of them are lifted. One that also "
        "has a VOP3 form counts once.",
        "",
        "| Encoding | Decoded | Lifted | Decoded only |",
        "|---|---|---|---|",
    ]
    for encoding, names in encodings.items():
        rest = sorted(names - LIFTERS.keys())
        lines.append(f"| {encoding} | {len(names)} | {len(names) - len(rest)} | {' '.join(rest)} |")
    return "\n".join(lines) + "\n"


def page():
    return f"{PAGE.read_text().partition(HEADING)[0]}{HEADING}\n{table()}"


if __name__ == "__main__":
    PAGE.write_text(page())
