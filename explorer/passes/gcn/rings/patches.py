"""What the layouts of patch data have in common."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Operand
from explorer.passes.base import Context
from explorer.passes.gcn.resources.linear import Linear
from explorer.passes.gcn.rings.accesses import SLOT, Access, Declined, Rings, Word, word_at
from explorer.passes.gcn.rings.offsets import PATCH

MOST_CONTROL_POINTS = 32


class Layout(NamedTuple):
    words: list[Word]
    """One for each access, in order."""
    control_points: int
    assumption: str


class Patches:
    def __init__(self, rings: Rings, context: Context) -> None:
        self.rings = rings
        self.is_hull = rings.editor.header.stage == "tess_control"
        self.invocation = system_value(rings.editor, "invocation_id")
        config = context.state.registers.get("vgt_ls_hs_config", 0)
        self.in_group, self.inputs, self.outputs = (
            config & 0xFF,
            config >> 8 & 63,
            config >> 14 & 63,
        )
        """The patches in a group and their control points, by the state; 0 where it is silent."""

    def stride_by_invocation(self, accesses: Sequence[Access]) -> int:
        factors = (each.offset.terms.get(self.invocation, 0) for each in accesses)
        return max((factor for factor in factors if factor % SLOT == 0), default=0)

    def vertex_stride(self, accesses: Sequence[Access], known_count: int, likely_count: int) -> int:
        """From the bytes between two patches, and from how the code steps through one."""
        size = patch_stride(accesses[0])
        steps = [abs(factor) for each in accesses for factor in each.offset.terms.values()]
        strides = (
            known_count and size // known_count,
            self.stride_by_invocation(accesses),
            max((step for step in steps if size % step == 0), default=0),
            size % likely_count == 0 and size // likely_count,
        )
        for stride in strides:
            if stride > 0 and stride % SLOT == 0:
                return stride
        why = "nothing tells how far apart the control points lie; vgt_ls_hs_config would"
        raise Declined(accesses[0].inst, why)

    def control_point(
        self, access: Access, offset: Linear, stride: int, name_of: Callable[[int], str]
    ) -> Word:
        vertex, rest = self.rings.split(access, offset, stride)
        return self.of_vertex(access, word_at(access, rest, name_of), vertex)

    def of_vertex(self, access: Access, word: Word, vertex: Linear) -> Word:
        is_own = vertex == Linear(0, {self.invocation: 1})
        if access.writes and not is_own and (vertex != Linear() or self.outputs != 1):
            raise Declined(
                access.inst, "it writes a control point that may be another invocation's"
            )
        return word._replace(vertex=vertex)


def patch_stride(access: Access) -> int:
    return access.symbols.get(PATCH, 0)


def system_value(editor: Editor, name: str, component: int = 0) -> Operand:
    """`undef` if the shader does not read it."""
    for inst in editor.walk(ops.SYSTEM_VALUE):
        if inst.attrs["name"] == name and inst.attrs["component"] == component:
            return inst.id
    return UNDEF
