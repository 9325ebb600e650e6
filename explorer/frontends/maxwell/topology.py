"""No header records a stage's input primitives, so they are guessed from the vertices it reads.

The tessellator's are in the register TESS_MODE, where that is known.
"""

from explorer.frontends.interface import Lifted
from explorer.frontends.maxwell.settings import GUESSED_INPUT_VERTICES
from explorer.guest.state import State
from explorer.ir import opcodes as ops
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.fold import fold
from explorer.ir.operands import Const, Operand, Register
from explorer.ir.program import Block, Header, Program

_PRIMITIVES = {1: "points", 2: "lines", 3: "triangles", 4: "lines_adjacency"}
_QUAD_PATCHES = (4, 16)
_DOMAINS = ("isolines", "triangles", "quads", "quads")
_SPACINGS = ("equal", "fractional_odd", "fractional_even", "equal")
_OUTPUTS = ("points", "ccw", "ccw", "cw")
"""The second is for lines, which have no winding."""

Known = dict[Operand, int]


def with_topology(lifted: Lifted, state: State) -> Lifted:
    program, diagnostics = lifted
    header, mode = program.header, state.registers.get("tess_mode")
    if header.stage == "tess_eval" and mode is not None:
        header = header._replace(
            tess_domain=_DOMAINS[mode & 3],
            tess_spacing=_SPACINGS[mode >> 4 & 3],
            tess_output=_OUTPUTS[mode >> 8 & 3],
        )
    elif header.stage in ("geometry", "tess_eval"):
        header, message = _guessed(header, _vertices_read(program))
        diagnostics = (*diagnostics, Diagnostic("warning", "guessed-topology", None, message))
    else:
        return lifted
    program = Program(header, program.blocks, program.next_value, program.next_block)
    return Lifted(program, diagnostics)


def _guessed(header: Header, count: int) -> tuple[Header, str]:
    reason = f"because the shader appears to read {count} of a primitive's vertices"
    if header.stage == "geometry":
        name = _PRIMITIVES.get(count, "triangles_adjacency")
        return header._replace(input_topology=name), f"the input is taken to be {name}, {reason}"
    name = "quads" if count in _QUAD_PATCHES else "triangles"
    guess = f"the domain is taken to be {name}, {reason}, with equal spacing and ccw winding"
    return header._replace(tess_domain=name), guess


def _vertices_read(program: Program) -> int:
    """Propagate constants through the registers. An index that varies counts as a triangle's."""
    arriving: dict[int, Known] = {program.entry.id: {}}
    counts: dict[Operand, int] = {}
    pending = {program.entry.id}
    while pending:
        for block in (program.blocks[id] for id in program.flow.order if id in pending):
            pending.remove(block.id)
            leaving = _run(block, dict(arriving[block.id]), counts)
            for target in block.terminator.targets:
                before = arriving.get(target)
                merged = leaving if before is None else dict(before.items() & leaving.items())
                if merged != before:
                    arriving[target] = merged
                    pending.add(target)
    return max(counts.values(), default=GUESSED_INPUT_VERTICES)


def _run(block: Block, known: Known, counts: dict[Operand, int]) -> Known:
    def bits(operand: Operand) -> int | None:
        return operand.bits if isinstance(operand, Const) else known.get(operand)

    for inst in block.insts:
        if inst.op is ops.LOAD_INPUT and "vertex" in inst.named:
            index = bits(inst.named["vertex"])
            counts[inst.id] = GUESSED_INPUT_VERTICES if index is None else index + 1
        if inst.op is ops.SYSTEM_VALUE and inst.attrs["name"] == "patch_vertices":
            # On its way into an index it is multiplied by 0, so any number will do.
            known[inst.id] = GUESSED_INPUT_VERTICES
            continue
        inputs = [each for each in map(bits, inst.args) if each is not None]
        foldable = inst.op.plain and len(inputs) == len(inst.args)
        result = fold(inst.op, inputs, inst.attrs) if foldable else None
        for name in (inst.id, inst.dest or inst.id):
            if result is None:
                known.pop(name, None)
            else:
                known[name] = result
    return {name: value for name, value in known.items() if isinstance(name, Register)}
