"""Drops the old bits of a mask register that no lane looks at.

LLVM builds a loop's masks by merging into a register that it never cleared.
"""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import FALSE, Const
from explorer.ir.types import BOOL
from explorer.passes.base import Context
from explorer.passes.gcn.masks.diagrams import NEVER
from explorer.passes.gcn.masks.observation import Observation
from explorer.passes.gcn.masks.predicates import Predicates


def drop_unobserved_bits(editor: Editor, context: Context) -> None:
    """Only a shader that reads a number as a mask is looked at."""
    bits = list(editor.walk(ops.LANE_BIT))
    if not bits:
        return
    predicates = Predicates(editor.before)
    observation = Observation(predicates, bits)
    for block in predicates.shape.order:
        for inst in observation.readers.get(block, ()):
            if inst.op.result is not BOOL:
                continue
            if inst.op.base is ops.PHI and observation.where(inst) != NEVER:
                wanted = zip(inst.args, observation.of_operands(inst), strict=True)
                args = tuple(arg if lanes or type(arg) is Const else FALSE for arg, lanes in wanted)
                if args != inst.args:
                    reason = "no lane looks at the bits that come this way"
                    editor.update(inst.with_args(tuple(map(editor.resolve, args))), reason)
            elif inst.op.base in (ops.PHI, ops.LANE_BIT) and observation.where(inst) == NEVER:
                editor.replace(inst, FALSE, "no lane looks at this bit")
