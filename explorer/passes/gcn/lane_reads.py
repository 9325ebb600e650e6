"""Lane read and write elimination: compilers spill scalar registers into the lanes of a VGPR."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Const, Operand, Value
from explorer.ir.program import Inst
from explorer.passes.base import Context, in_ssa
from explorer.passes.gcn.mention import mention

_LANES = 64


def forward_lane_writes(editor: Editor, context: Context) -> None:
    """Give a read of a fixed lane the scalar that was written there, through phis too.

    The writes are left for dead code removal.
    """
    reads = [inst for inst in editor.walk(ops.READ_LANE) if isinstance(inst.args[1], Const)]
    if not reads or not in_ssa(editor):
        return
    spills = _Spills(editor)
    for listed in reads:
        read = editor.get(listed.id)
        assert read and isinstance(read.args[1], Const)
        lane = read.args[1].bits % _LANES
        phis, blocker = spills.phis_before(read.args[0], lane)
        if blocker:
            what = mention(blocker)
            editor.decline(read, f"lane {lane} may come from {what}, not a write of that lane")
        else:
            with editor.together():
                spills.add_phis(phis, lane)
                scalar = spills.scalar(read.args[0], lane)
                editor.replace(read, scalar, f"this is what was written to lane {lane}")


class _Spills:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.scalar_phis: dict[tuple[Operand, int], Value] = {}
        self.origins: dict[tuple[Operand, int], Operand] = {}

    def phis_before(self, register: Operand, lane: int) -> tuple[list[Inst], Inst | None]:
        """The phis between a register and the writes of its lane, or what stands in the way."""
        phis: dict[Operand, Inst] = {}
        pending = [register]
        while pending:
            inst = self.editor.get(self._origin(pending.pop(), lane))
            if inst is None or inst.id in phis or (inst.id, lane) in self.scalar_phis:
                continue
            if inst.op.base is ops.PHI:
                phis[inst.id] = inst
                pending += inst.args
            elif inst.op is not ops.WRITE_LANE or not isinstance(inst.args[2], Const):
                return [], inst
        return list(phis.values()), None

    def add_phis(self, phis: list[Inst], lane: int) -> None:
        editor = self.editor
        self.scalar_phis.update(((phi.id, lane), editor.new_value()) for phi in phis)
        for phi in phis:
            args = tuple(self.scalar(operand, lane) for operand in phi.args)
            id, origin = self.scalar_phis[phi.id, lane], editor.origin(phi)
            editor.place(Inst(id, phi.op, args, phi.attrs, phi.block, origin, phi.targets), phi)

    def scalar(self, register: Operand, lane: int) -> Operand:
        origin = self._origin(register, lane)
        inst = self.editor.get(origin)
        if inst is None:
            return origin if isinstance(origin, Const) else UNDEF
        return inst.args[1] if inst.op is ops.WRITE_LANE else self.scalar_phis[origin, lane]

    def _origin(self, register: Operand, lane: int) -> Operand:
        """The register as it was before the writes to other lanes."""
        passed = []
        while (register, lane) not in self.origins and (inst := self.editor.get(register)):
            written = inst.args[2] if inst.op is ops.WRITE_LANE else None
            if not isinstance(written, Const) or written.bits % _LANES == lane:
                break
            passed.append(register)
            register = inst.args[0]
        origin = self.origins.get((register, lane), register)
        self.origins.update(((each, lane), origin) for each in passed)
        return origin
