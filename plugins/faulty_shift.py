"""A pass with a planted fault, for learning to use `check` and `reduce`.

    shader-explorer check shader.dksh --plugin faulty_shift
    shader-explorer reduce shader.dksh --plugin faulty_shift -o small.ir

It treats logical and arithmetic right shifts as one. They differ when the top bit is set.
"""

from explorer.plugin import S32, S64, U32, U64, Context, Editor, Registry, ops

ARITHMETIC = {ops.SHR[U32]: ops.SHR[S32], ops.SHR[U64]: ops.SHR[S64]}


def make_shifts_arithmetic(editor: Editor, context: Context) -> None:
    """Wrongly turn logical right shifts into arithmetic ones."""
    for inst in editor.walk(ops.SHR):
        if inst.op in ARITHMETIC:
            editor.rewrite(inst, "a right shift is a right shift", ARITHMETIC[inst.op], *inst.args)


def register(registry: Registry) -> None:
    registry.add_pass("faulty-shift", make_shifts_arithmetic)
