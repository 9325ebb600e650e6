"""The Maxwell passes, in order."""

from explorer.ir import opcodes as ops
from explorer.passes import common
from explorer.passes.base import Pass, builtin

MAXWELL_PASSES: tuple[Pass, ...] = (
    builtin(
        "perspective",
        "explorer.passes.maxwell.perspective:cancel_perspective_multiply",
        "Drop the multiplication by w and by its reciprocal around each fragment input.",
        approximate=True,
    ),
    builtin(
        "storage-buffers",
        "explorer.passes.maxwell.storage_buffers:find_storage_buffers",
        "Trace global addresses to constant-buffer records, and access them as buffers.",
        needs_ssa=True,
    ),
    builtin(
        "global-lowering",
        "explorer.passes.maxwell.global_lowering:lower_global_memory",
        "Search the storage slots at run time for each address that was not traced.",
    ),
    builtin(
        "textures",
        "explorer.passes.maxwell.textures:find_textures",
        "Trace handles to constant buffers, and fill the texture and image tables.",
        needs_ssa=True,
    ),
    common.SIMPLIFY,
    common.DEAD_CODE,
    builtin(
        "constant-buffers",
        "explorer.passes.maxwell.constant_buffers:find_constant_buffers",
        "List the constant buffers that are still read, and how much of each.",
    ),
    builtin(
        "patch-barriers",
        "explorer.passes.patch_barriers:add_patch_barriers",
        "Give a control shader that reads its outputs the barriers that one warp did not need.",
    )._replace(needs=frozenset({ops.LOAD_OUTPUT})),
)
