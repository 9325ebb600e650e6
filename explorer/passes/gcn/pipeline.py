"""The GCN passes, in order."""

from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.passes import common
from explorer.passes.base import Pass, builtin

_BUFFER_ACCESSES = (ops.LOAD_BUFFER, ops.STORE_BUFFER, ops.ATOMIC_BUFFER)
_IMAGE_ACCESSES = (
    ops.RAW_SAMPLE, ops.RAW_READ, ops.RAW_WRITE, ops.RAW_ATOMIC, ops.QUERY_SIZE, ops.QUERY_SAMPLES,
)  # fmt: skip


def _gcn(name: str, function: str, summary: str, *needs: Op) -> Pass:
    """Each of them follows values to their definitions, and so runs only on SSA form."""
    definition = builtin(name, f"explorer.passes.gcn.{function}", summary, needs_ssa=True)
    wanted = frozenset(op for family in needs for op in family.variants)
    return definition._replace(needs=wanted)


_DIVERGENCE = _gcn(
    "divergence",
    "masks.divergence:let_lanes_diverge",
    "Let each lane branch on its own condition, where that is proved to change nothing.",
    ops.VOTE_ANY,
)

GCN_PASSES: tuple[Pass, ...] = (
    _gcn(
        "spill-slots",
        "resources.spill_slots:promote_spill_slots",
        "Keep a register whose lanes hold spilled scalars out of scratch.",
        ops.WRITE_LANE,
    ),
    _gcn(
        "lane-reads",
        "lane_reads:forward_lane_writes",
        "Give each read of a fixed lane the scalar that was written there.",
        ops.READ_LANE,
    ),
    _gcn(
        "lane-masks",
        "masks.lane_masks:convert_lane_masks",
        "Turn EXEC and the other lane masks into a boolean for each lane.",
    ),
    _gcn(
        "unobserved-bits",
        "masks.unobserved_bits:drop_unobserved_bits",
        "Drop the old bits of a mask register that no lane looks at.",
        ops.LANE_BIT,
    ),
    common.DEAD_CODE,
    _gcn(
        "uniform-values",
        "masks.uniform_values:remove_uniform_reads",
        "Drop votes on, and lane reads of, what all the enabled lanes share.",
        ops.VOTE_ANY,
        ops.READ_LANE,
    ),
    _gcn(
        "stale-masks",
        "masks.stale_masks:drop_stale_masks",
        "Drop the masks that are only left over in registers whose value does not matter.",
        ops.BALLOT,
    ),
    _gcn(
        "padding-lanes",
        "masks.padding_lanes:drop_padding_lanes",
        "Stop running the lanes that only fill up a wave, if none is needed.",
    ),
    _DIVERGENCE,
    _gcn(
        "track-images",
        "resources.images:track_images",
        "Trace each T# and S# to user data, and give image accesses their real coordinates.",
        *_IMAGE_ACCESSES,
    ),
    # Until an image's type is known, a sample seems to read the registers after its coordinates.
    _DIVERGENCE,
    _gcn(
        "dead-quads",
        "masks.helper_lanes:enable_dead_quads",
        "Let quads whose pixels were all killed run along, in place of whole-quad masks.",
        ops.QUAD_ANY,
    ),
    _gcn(
        "helper-lanes",
        "masks.helper_lanes:enable_helper_lanes",
        "Treat helper lanes as enabled, if their neighbours cannot tell.",
    ),
    _gcn(
        "known-conditions",
        "masks.known_conditions:settle_conditions",
        "Settle the masks, selects and guards that the branches around them decide.",
    ),
    common.UNREACHABLE_BLOCKS,
    _gcn(
        "exec-selects",
        "masks.exec_selects:drop_unobserved_selects",
        "Stop keeping a register's old value for lanes that never look at it.",
        ops.SELECT,
    ),
    _gcn(
        "buffer-formats",
        "resources.formats:lower_buffer_formats",
        "Turn typed buffer accesses into raw ones and conversions.",
        ops.LOAD_FORMATTED,
        ops.STORE_FORMATTED,
    ),
    _gcn(
        "scratch",
        "resources.scratch:scratch_to_local_memory",
        "Turn accesses to the scratch buffer into local memory.",
        *_BUFFER_ACCESSES,
    ),
    _gcn(
        "rings",
        "rings.stages:convert_rings",
        "Turn ring accesses into attributes, patch values and tessellation levels.",
    )._replace(changes_interface=True),
    _gcn(
        "wave-offsets",
        "rings.markers:drop_wave_offsets",
        "Take the wave's offsets into scratch and the rings as zero.",
        ops.WAVE_OFFSET,
    ),
    common.DEAD_CODE,
    _gcn(
        "track-buffers",
        "resources.buffers:track_buffers",
        "Trace each V# to user data, and give buffer accesses plain byte offsets.",
        *_BUFFER_ACCESSES,
    ),
    _gcn(
        "else-arms",
        "masks.else_arms:join_else_arms",
        "Join an if and the opposite if that follows it into one if and else.",
        ops.BRANCH,
    ),
    common.UNREACHABLE_BLOCKS,
    common.SIMPLIFY,
    common.DEAD_CODE,
    _gcn(
        "flatten-tables",
        "resources.flattening:flatten_tables",
        "Read what is left of the tables behind user data from one flat buffer.",
        ops.LOAD_POINTER,
    ),
    _gcn(
        "direct-memory",
        "resources.direct_access:read_through_pages",
        "Read through the other pointers by way of a page table.",
    ),
)
