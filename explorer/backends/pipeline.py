"""The passes that prepare a program for a host, in order, and the files that it can become."""

from explorer.ir.deferred import Deferred
from explorer.passes.base import Pass, builtin

LOWERING: tuple[Pass, ...] = ()
STRUCTURING: tuple[Pass, ...] = (
    builtin(
        "infer-types",
        "explorer.backends.structure.value_types:infer_types",
        "Give each phi and select the type that needs the fewest casts.",
    ),
    builtin(
        "leave-ssa",
        "explorer.backends.structure.leave_ssa:leave_ssa",
        "Turn phis into variables, with a copy only where two values are live at once.",
    ),
    builtin(
        "single-entry-loops",
        "explorer.backends.structure.reducible:make_reducible",
        "Give a loop that is entered in several places one header.",
    ),
    builtin(
        "structure",
        "explorer.backends.structure.nesting:structure",
        "Nest the blocks as ifs, loops and switches.",
    ),
)

_exporters = Deferred("explorer.backends.emit")
BUILTIN_EXPORTERS = (
    (".glsl", _exporters.export_glsl, "GLSL 4.50 for OpenGL"),
    (".spv", _exporters.export_spirv, "SPIR-V for Vulkan 1.3"),
)
