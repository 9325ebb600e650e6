"""How a reason names an instruction."""

from explorer.ir.program import Inst


def mention(inst: Inst) -> str:
    place = "" if inst.address is None else f" at {inst.address:#x}"
    return f"{inst.op.family} {inst.id!r}{place}"
