"""Lane read and write elimination: compilers spill scalar registers into the lanes of a VGPR."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Const, Operand, Value
from explorer.ir.program import Inst
from explorer.passes.base import Context
from explorer.passes.gcn.bypass import bypass, having_come
from explorer.passes.gcn.mention import mention

_LANES = 64


def forward_lane_writes(editor: Editor, context: Context) -> None:
    """Give a read of a fixed lane the scalar that was written there, through phis too.

    The writes are left for dead code removal.
    """
    spills = _Spills(editor)
    for read in editor.walk(ops.READ_LANE):
        register, number = read.args
        if not isinstance(number, Const):
            continue
        lane = number.bits % _LANES
        with editor.together():
            if blocker := spills.join_ways(register, lane):
                what = mention(blocker)
                editor.decline(read, f"lane {lane} may come from {what}, not a write of that lane")
                continue
            scalar, way = spills.scalar(register, lane)
            way = (read, *read.origin.way_of(register), *way)
            bypass(editor, way, scalar, f"this is what was written to lane {lane}")


class _Spills:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.scalar_phis: dict[tuple[Operand, int], Value] = {}
        self.origins: dict[tuple[Operand, int], Operand] = {}

    def join_ways(self, register: Operand, lane: int) -> Inst | None:
        """Adds the phis that the writes of a lane need, or returns what stands in the way."""
        phis: dict[Operand, Inst] = {}
        ends: set[Operand] = set()
        pending = [register]
        while pending:
            origin = self._origin(pending.pop(), lane)
            inst = self.editor.get(origin)
            if inst is None or (origin, lane) in self.scalar_phis or _lane_written(inst) == lane:
                ends.add(origin)
            elif inst.op.base is not ops.PHI:
                self.origins[self._origin(register, lane), lane] = inst.id
                return inst
            elif origin not in phis:
                phis[origin] = inst
                pending += inst.args
        if len(ends) == 1:
            self.origins.update(((phi, lane), end) for phi in phis for end in ends)
        else:
            self.scalar_phis.update(((phi, lane), self.editor.new_value()) for phi in phis)
            for phi in phis.values():
                self._add_phi(phi, lane)
        return None

    def _add_phi(self, phi: Inst, lane: int) -> None:
        scalars = [self.scalar(operand, lane) for operand in phi.args]
        id, args = self.scalar_phis[phi.id, lane], tuple(scalar for scalar, _ in scalars)
        made = Inst(id, phi.op, args, phi.attrs, phi.block, self.editor.origin(phi), phi.targets)
        for scalar, way in scalars:
            made = having_come(made, scalar, way)
        self.editor.place(made, phi)

    def scalar(self, register: Operand, lane: int) -> tuple[Operand, tuple[Inst, ...]]:
        """What a lane holds, and the writes that brought it there."""
        origin = self._origin(register, lane)
        inst = self.editor.get(origin)
        if inst is None:
            return origin if isinstance(origin, Const) else UNDEF, ()
        if inst.op is ops.WRITE_LANE:
            return inst.args[1], (inst, *inst.origin.way_of(inst.args[1]))
        return self.scalar_phis[origin, lane], ()

    def _origin(self, register: Operand, lane: int) -> Operand:
        """The register as it was before the writes to other lanes, and phis that only had those."""
        passed = []
        while (earlier := self._earlier(register, lane)) is not None:
            passed.append(register)
            register = earlier
        self.origins.update(((each, lane), register) for each in passed)
        return register

    def _earlier(self, register: Operand, lane: int) -> Operand | None:
        if (known := self.origins.get((register, lane), register)) != register:
            return known
        inst = self.editor.get(register)
        return inst.args[0] if inst and _lane_written(inst) not in (None, lane) else None


def _lane_written(inst: Inst) -> int | None:
    number = inst.args[2] if inst.op is ops.WRITE_LANE else None
    return number.bits % _LANES if isinstance(number, Const) else None
