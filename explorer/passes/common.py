"""The passes that serve both instruction sets."""

from explorer.passes.base import builtin

UNREACHABLE_BLOCKS = builtin(
    "unreachable-blocks",
    "explorer.passes.unreachable_blocks:remove_unreachable_blocks",
    "Settle constant branches, drop the blocks that nothing reaches and join straight runs.",
)
SSA = builtin(
    "ssa",
    "explorer.passes.ssa:construct_ssa",
    "Turn registers and flags into values and phis.",
)
COPIES = builtin(
    "copies",
    "explorer.passes.copies:remove_copies",
    "Remove copies, and phis that can only give one value.",
)
SIMPLIFY = builtin(
    "simplify",
    "explorer.passes.simplify.driver:simplify",
    "Propagate constants, apply identities, and compute each value once.",
    needs_ssa=True,
)
DEAD_CODE = builtin(
    "dead-code",
    "explorer.passes.dead_code:remove_dead_code",
    "Remove what no effect depends on.",
)
SHADER_INFO = builtin(
    "shader-info",
    "explorer.passes.shader_info:collect_shader_info",
    "Record the inputs, outputs and features that the shader uses.",
)
