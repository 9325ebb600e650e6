"""Imports the IR text of shadPS4 and yuzu, with the syntax list beside it if there is one."""

import re
from collections.abc import Mapping

from explorer.guest.shader import Shader
from explorer.ir import opcodes as ops
from explorer.ir.operands import UNDEF, Const, Operand, Value
from explorer.ir.program import Header, Isa, Stage
from explorer.ir.types import ANY, BOOL, F32, U32, VOID, Type
from explorer.loaders import shadps4
from explorer.loaders.base import single
from explorer.loaders.imported import dump_flow
from explorer.loaders.imported.assembly import Assembly, opaque
from explorer.loaders.imported.dump_flow import Ending
from explorer.loaders.imported.dump_syntax import DumpBlock, Line, parse_dump
from explorer.loaders.imported.dump_types import PASSING, infer_types, literal_type, modelled
from explorer.loaders.imported.modelled import Modelled, at_type
from explorer.loaders.source import Source

_SHADPS4_WORDS = re.compile(r" predecessors \[|\b(GetUserData|ReadConst|[SV]GPR\d|Param\d)")
_STAGE_WORDS: dict[Stage, str] = {
    "geometry": r"EmitVertex",
    "fragment": r"SetFrag|Discard|DemoteTo|RenderTarget\d|IsFrontFace|FragCoord",
    "vertex": r"SetAttribute",
}


def _load(source: Source) -> Shader:
    text = source.text
    blocks = parse_dump(text)
    lines = [line for block in blocks.values() for line in block.lines]
    isa: Isa = "gcn" if shadps4.is_dump(source) or _SHADPS4_WORDS.search(text) else "maxwell"
    types = infer_types(lines, isa)
    endings, guess = _endings(source, blocks)
    mentioned = [arg for line in lines for arg in line.args if isinstance(arg, int)]
    conditions = [ending.condition or 0 for ending in endings.values()]
    assembly = Assembly(max([0, *types, *mentioned, *conditions]) + 1)
    assembly.report("note", "imported", "the text shows no rounding, flushing or texture settings")
    if guess:
        assembly.report("warning", "guessed-branch-targets", guess)
        assembly.edges_guessed = any(block.predecessors is None for block in blocks.values())
    first = next(iter(blocks))
    if any(first in ending.targets for ending in endings.values()):
        assembly.open_block(max(blocks) + 1)
        assembly.add(Modelled(ops.JUMP), targets=[first])
    for id, block in blocks.items():
        assembly.open_block(id)
        for line in block.lines:
            _add_line(assembly, line, types)
        _add_ending(assembly, block, endings.get(id, Ending(returns=False)))
    stage = shadps4.stage_in_name(source) or _guess_stage(assembly, text)
    return assembly.finish(source.name, Header(isa, stage, "ps4" if isa == "gcn" else "nvn"))


read = single(_load)


def _endings(source: Source, blocks: Mapping[int, DumpBlock]) -> tuple[dict[int, Ending], str]:
    """Also gives what had to be guessed."""
    name = re.sub(r"(irprogram\.)?\w*$", "asl.txt", source.path.name, count=1)
    syntax_list = name != source.path.name and source.beside(name)
    # It is empty in a dump that was made before structuring.
    if syntax_list and (endings := dump_flow.from_syntax_list(syntax_list.text)):
        return endings, ""
    if len(blocks) == 1:
        return dict.fromkeys(blocks, Ending()), ""
    if all(block.predecessors is not None for block in blocks.values()):
        endings = dump_flow.from_predecessors(blocks)
        forks = any(len(ending.targets) > 1 for ending in endings.values())
        return endings, f"without {name}, which way a branch goes is not known" if forks else ""
    guess = f"without {name}, edges are guessed from phis and the order of the blocks"
    return dump_flow.from_order(blocks), guess


def _guess_stage(assembly: Assembly, text: str) -> Stage:
    fitting = (stage for stage, words in _STAGE_WORDS.items() if re.search(words, text))
    stage: Stage = next(fitting, "compute")
    assembly.report("note", "guessed-stage", f"by its opcodes, this is a {stage} shader")
    return stage


def _add_line(assembly: Assembly, line: Line, types: Mapping[int, Type]) -> None:
    type = VOID if line.result is None else types[line.result]
    what = modelled(line)
    if line.opcode == "Phi" or (line.opcode == "Identity" and len(line.args) == 1):
        what = at_type(PASSING[line.opcode], type)
    if what and (args := _operands(line, what)) is not None:
        value = assembly.add(what, args, line.result, line.sources)
    else:
        pairs = [(arg, _operand(arg, ANY)) for arg in line.args]
        words = [str(arg) for arg, operand in pairs if operand is None]
        name = " ".join([line.opcode, *line.flags, *words])
        operands = [operand for _, operand in pairs if operand is not None]
        value = assembly.add(opaque(type, name), operands, line.result)
    for mismatch in line.type_errors:
        message = f"the emulator found a type error in {line.opcode}: {mismatch}"
        assembly.report("error", "ir-broken", message, value)


def _operands(line: Line, what: Modelled) -> list[Operand] | None:
    """None if one of them is not a value or a constant that fits."""
    args = line.args[:1] if what.op.base is ops.EXTRACT else line.args
    operands = [_operand(arg, what.op.operand_type(at)) for at, arg in enumerate(args)]
    known = [UNDEF if each is None else each for each in operands]
    return known if None not in operands or what.op.base is ops.PHI else None


def _operand(arg: int | str, type: Type) -> Operand | None:
    if isinstance(arg, int):
        return Value(arg)
    if not arg.startswith("#") or (written := literal_type(arg)) is BOOL:
        return {"#true": Const(1), "#false": Const(0)}.get(arg)
    try:
        if type.is_float or written is F32:
            return Const((type if type.is_float else F32).encode(float(arg[1:])))
        return Const(number) if (number := int(arg[1:])) <= type.mask else None
    except (ValueError, OverflowError):
        return None


def _add_ending(assembly: Assembly, block: DumpBlock, ending: Ending) -> None:
    targets = ending.targets
    references = [line.result for line in block.lines if line.opcode == "ConditionRef"]
    clues = [Value(each) for each in references[-1:] if each is not None]
    if len(targets) < 2:
        op = ops.JUMP if targets else ops.RETURN if ending.returns else ops.UNREACHABLE
        assembly.add(Modelled(op), targets=targets)
    elif ending.condition is not None:
        assembly.add(Modelled(ops.BRANCH), [Value(ending.condition)], targets=targets)
    elif len(targets) == 2:
        condition = assembly.add(opaque(BOOL, "this or its opposite"), clues)
        assembly.add(Modelled(ops.BRANCH), [condition], targets=targets)
    else:
        selector = assembly.add(opaque(U32, "unknown choice"), clues)
        cases = map(Const, range(1, len(targets)))
        assembly.add(Modelled(ops.SWITCH), [selector, *cases], targets=targets)
