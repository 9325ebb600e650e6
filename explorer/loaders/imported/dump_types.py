"""Opcodes and types for an emulator's IR text, which prints no types."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from explorer.ir import opcodes as ops
from explorer.ir.program import Isa
from explorer.ir.types import BOOL, F16, F32, F32X4, F64, U32, U32X4, U64, Type
from explorer.loaders.imported.dump_syntax import Line
from explorer.loaders.imported.modelled import (
    FLOAT,
    SIGNED,
    UNSIGNED,
    Modelled,
    at_type,
    conversion,
    operation,
)

PASSING = {"Phi": ops.PHI, "Identity": ops.COPY}
"""They have the type of what passes through them."""

_KINDS = {"U": UNSIGNED, "S": SIGNED, "F": FLOAT}
_SIZED = re.compile(r"(.*?)(8|16|32|64)?")
_TYPED = re.compile(r"(Convert|BitCast|Select|CompositeExtract)([USF])(\d\d?)(?:([USF])(\d\d?))?")
_ON_BOOLEANS = ("Logical", "Vote", "GroupAny", "DiscardCond")

_RESULTS = (
    (r"^(FP(Ord|Unord|Is|Cmp)|Is|Vote)|U1$|FromOp$|Flag$|^ConditionRef", BOOL),
    (r"^Get(Pred|Scc|Exec|Vcc|GotoVariable|MaskLaneVariable|ThreadBitScalarReg)$", BOOL),
    (r"^(Convert|BitCast|CompositeExtract|Select)F16", F16),
    (r"^(Convert|BitCast|CompositeExtract)F64|^PackDouble", F64),
    (r"^(Convert|BitCast)[US]64|^PackUint2x32", U64),
    (r"^(Convert|BitCast|CompositeExtract)F32", F32),
    (r"^(Convert|BitCast|CompositeExtract|Pack|BitCount|Find|FPFrexpExp)|Atomic.*F\d+x2$", U32),
    (r"^Unpack(Uint|Double)2x32|ImageQueryDimensions|^Ballot$|^IAddCarry", U32X4),
    (r"^Unpack|Image(Sample|Gather|Fetch|Read|Query|Gradient)|Format|F\d+x\d|^RenderArea", F32X4),
    (r"x\d$|128$|^(Workgroup|LocalInvocation)Id$", U32X4),
    (r"^FP.*64$", F64),
    (r"^FP.*16$", F16),
    (r"64$", U64),
    (r"^FP|F32$|AtomicF|Attribute(Indexed)?$|Patch$|^CubeFace", F32),
    (r"(8|16|32)$|^ReadConst|^GetUserData", U32),
)
"""The result's type by the opcode's name; the first that fits counts. Every vector has the type
of four words, and an integer of 8 or 16 bits that of one."""
_DIALECTS: dict[Isa, tuple[tuple[str, Type], ...]] = {
    "maxwell": ((r"SampleDref", F32), (r"^Load\w+64$", U32X4), *_RESULTS),
    "gcn": _RESULTS,
}


def modelled(line: Line) -> Modelled | None:
    """None for what stays opaque, and for the opcodes in PASSING."""
    what = _by_name(line.opcode)
    if what and what.op.base is ops.EXTRACT:
        index = line.args[1] if len(line.args) == 2 else None
        known = index in ("#0", "#1", "#2", "#3")
        return what._replace(attrs={"component": int(str(index)[1:])}) if known else None
    return what if what and len(line.args) == len(what.op.operands) else None


@lru_cache(maxsize=2048)
def _by_name(name: str) -> Modelled | None:
    if typed := _TYPED.match(name):
        to = _KINDS[typed[2]].get(int(typed[3]))
        if typed[1] == "Convert":
            return conversion(to, _KINDS[typed[4]].get(int(typed[5])) if typed[4] else None)
        family = {"BitCast": ops.COPY, "Select": ops.SELECT}.get(typed[1], ops.EXTRACT)
        return at_type(family, to) if to and "16" not in name else None
    if name == "ConditionRef":
        return Modelled(ops.COPY[BOOL])
    sized = _SIZED.fullmatch(name)
    assert sized
    return operation(sized[1], 1 if name.startswith(_ON_BOOLEANS) else int(sized[2] or 32))


@lru_cache(maxsize=2048)
def named_type(opcode: str, isa: Isa) -> Type | None:
    if what := _by_name(opcode):
        return what.op.result
    return next((type for pattern, type in _DIALECTS[isa] if re.search(pattern, opcode)), None)


def infer_types(lines: Sequence[Line], isa: Isa) -> dict[int, Type]:
    """Values that phis and identities join share a type: that of a name, a use or a constant."""
    results = {line.result: line for line in lines if line.result is not None}
    named = {id: named_type(line.opcode, isa) for id, line in results.items()}
    wanted = dict(_uses(lines))
    types = {id: type for id, type in named.items() if type}
    for group in _groups(results, types):
        args = [a for id in group if results[id].opcode in PASSING for a in results[id].args]
        clues = (
            *(named.get(arg) for arg in args if isinstance(arg, int)),
            *map(wanted.get, group),
            *(literal_type(arg) for arg in args if isinstance(arg, str)),
        )
        types |= dict.fromkeys(group, next(filter(None, clues), U32))
    return types


def literal_type(word: str) -> Type | None:
    """None for a small whole number, which may be an integer or a float."""
    if word in ("#true", "#false"):
        return BOOL
    if word[1:].isdecimal():
        return U64 if len(word) > 11 or int(word[1:]) > U32.mask else None
    return F32 if word.startswith("#") else None


def _uses(lines: Sequence[Line]) -> Iterator[tuple[int, Type]]:
    for line in lines:
        if what := modelled(line):
            pairs = zip(line.args, what.op.operands, strict=False)
            yield from ((arg, type) for arg, type in pairs if isinstance(arg, int))


def _groups(results: dict[int, Line], known: dict[int, Type]) -> list[list[int]]:
    links: dict[int, list[int]] = {id: [] for id in results if id not in known}
    for id in links:
        for arg in results[id].args if results[id].opcode in PASSING else ():
            if isinstance(arg, int) and arg in links:
                links[id].append(arg)
                links[arg].append(id)
    groups = []
    while links:
        id, pending = links.popitem()
        groups.append([id])
        while pending:
            if (id := pending.pop()) in links:
                groups[-1].append(id)
                pending += links.pop(id)
    return groups
