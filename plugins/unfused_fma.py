"""Does this shader break on a host that rounds twice in `fma`?

    shader-explorer check shader.dksh --plugin unfused_fma

Vulkan and OpenGL let a driver split a fused multiply-add. If `check` blames this pass, the shader
depends on the fusion, and the report names the first instruction where it matters.
"""

from explorer.plugin import Context, Editor, Registry, ops


def split_fma(editor: Editor, context: Context) -> None:
    """Round the product of each fused multiply-add before the addition."""
    for inst in editor.walk(ops.FFMA):
        a, b, c = inst.args
        width, rounding, flush = inst.op.result, inst.attrs["round"], inst.attrs["ftz"]
        product = editor.insert(inst, ops.FMUL[width], a, b, round=rounding, ftz=flush)
        editor.rewrite(inst, "the host does not fuse", ops.FADD[width], product, c, **inst.attrs)


def register(registry: Registry) -> None:
    registry.add_pass("unfused-fma", split_fma)
