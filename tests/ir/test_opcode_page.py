"""docs/opcodes.md is made from the opcode table: `python -m tests.ir.test_opcode_page`."""

from pathlib import Path

from explorer.ir import opcodes as ops
from explorer.ir.op import Op

PAGE = Path(__file__).parents[2] / "docs" / "opcodes.md"
FAMILIES = {
    "Flow and moves": ops.flow,
    "Integers and booleans": ops.integer,
    "Floats": ops.floating,
    "Memory": ops.memory,
    "Textures and images": ops.images,
    "Inputs and outputs": ops.stage,
    "Lanes": ops.lanes,
    "GCN": ops.gcn,
    "Structured form": ops.structured,
}
INTRODUCTION = """# Opcodes

Generated from the opcode table by `python -m tests.ir.test_opcode_page`. Each signature is that of
the first type. Operands are called a, b and c; those in brackets are optional and given by role.
"""


def row(op):
    types = " ".join(each.name.partition(".")[2] for each in op.variants)
    operands = [*map(repr, op.operands), *[f"{op.rest!r}..."] * bool(op.rest)]
    roles = f" [{', '.join(op.roles)}]" if op.roles else ""
    cells = (
        f"`{op.family}`",
        "any" if op.base is ops.OPAQUE else types,
        f"{op.result!r}({', '.join(operands)}){roles}",
        ", ".join(op.attrs),
        op.summary.replace("|", "\\|").replace("*", "\\*"),
    )
    return f"| {' | '.join(cells)} |"


def page():
    lines, listed = [INTRODUCTION], set()
    for title, module in FAMILIES.items():
        found = [op for op in vars(module).values() if isinstance(op, Op) and op not in listed]
        listed.update(found)
        lines += [f"## {title}\n", "| Opcode | Types | Signature | Attributes | Meaning |"]
        lines += ["|---|---|---|---|---|", *map(row, found), ""]
    return "\n".join(lines)


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page()


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
