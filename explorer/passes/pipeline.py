"""The built-in passes, in the order in which they run."""

from explorer.backends.pipeline import LOWERING, STRUCTURING
from explorer.passes import common
from explorer.passes.gcn.pipeline import GCN_PASSES
from explorer.passes.maxwell.pipeline import MAXWELL_PASSES

BUILTIN_PASSES = (
    common.UNREACHABLE_BLOCKS,
    common.SSA,
    common.COPIES,
    common.SIMPLIFY,
    common.UNREACHABLE_BLOCKS,
    common.DEAD_CODE,
    *(each._replace(isa="maxwell") for each in MAXWELL_PASSES),
    *(each._replace(isa="gcn") for each in GCN_PASSES),
    *LOWERING,
    common.SHADER_INFO,
    *STRUCTURING,
)
