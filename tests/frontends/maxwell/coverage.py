"""The coverage table of docs/maxwell.md, found by lifting every value of every modifier.

python -m tests.frontends.maxwell.coverage writes it.
"""

from collections import defaultdict
from pathlib import Path

from explorer.frontends.maxwell import frontend
from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.encoding import GUARD
from explorer.frontends.maxwell.extent import CONTROL
from explorer.frontends.maxwell.fields import PT, Predicate
from explorer.frontends.maxwell.lift.instructions import LIFTERS
from explorer.frontends.maxwell.table import ENCODINGS, FAMILIES
from tests.frontends.maxwell.assembler import encode, pack
from tests.frontends.maxwell.running import shader

PAGE = Path(__file__).parents[3] / "docs" / "maxwell.md"
HEADING = "## Coverage\n"
STAGES = {"IPA": "fragment", "KIL": "fragment", "PIXLD": "fragment", "OUT": "geometry"}
USUAL = {"offset": 0x80, "mask": 0xF}
REFUSALS = {"unsupported-instruction", "ignored-modifier"}


def is_honoured(word):
    stage = STAGES.get(Instruction(word).mnemonic, "tess_control")
    diagnostics = frontend.lift(shader(pack([word, encode("EXIT")]), stage)).diagnostics
    return REFUSALS.isdisjoint(each.code for each in diagnostics)


def changed(row, word, field, value):
    return (word & ~field.mask | field.place(value)) & ~row.mask | row.bits


def plainest_word(row):
    word = row.bits | GUARD.place(PT) * row.guarded
    for name, field in row.fields.items():
        if name in row.choices:
            value = field.neutral or next(
                n for n, text in enumerate(field.names) if text is not None
            )
        else:
            value = PT if isinstance(field, Predicate) else USUAL.get(name, 0)
        word = changed(row, word, field, value)
    return word


def refused(row):
    """The modifiers with which a row gives a diagnostic, when each is alone."""
    base = plainest_word(row)
    variants = [
        (choice, name, changed(row, base, choice, value))
        for choice in row.choices.values()
        for value, name in enumerate(choice.names)
        if name is not None
    ]
    if not is_honoured(base):
        base = next((word for _, _, word in variants if is_honoured(word)), None)
        if base is None:
            return [piece for piece in row.modifiers if isinstance(piece, str)] or ["(default)"]
    return [
        name
        for choice, name, word in variants
        if (varied := base & ~choice.mask | word & choice.mask) != base and not is_honoured(varied)
    ]


def table():
    modelled = LIFTERS.keys() | CONTROL
    limits = defaultdict(dict)
    for row in ENCODINGS:
        if row.mnemonic in LIFTERS:
            limits[row.mnemonic] |= {name: None for name in refused(row) if not name.isdigit()}
    mnemonics = {row.mnemonic for row in ENCODINGS}
    lines = [
        f"{len(ENCODINGS)} encodings of {len(mnemonics)} instructions are decoded, and "
        f"{len(mnemonics & modelled)} of the instructions are lifted.",
        "",
        "| Family | Lifted | Decoded only |",
        "|---|---|---|",
    ]
    for family, rows in FAMILIES.items():
        names = {row.mnemonic for row in rows}
        columns = (" ".join(sorted(each)) for each in (names & modelled, names - modelled))
        lines.append("| {} | {} | {} |".format(family, *columns))
    lines += ["", "| Instruction | Gives a diagnostic in at least one form with |", "|---|---|"]
    lines += [f"| {name} | {', '.join(found)} |" for name, found in sorted(limits.items()) if found]
    return "\n".join(lines) + "\n"


def page():
    return f"{PAGE.read_text().partition(HEADING)[0]}{HEADING}\n{table()}"


if __name__ == "__main__":
    PAGE.write_text(page())
