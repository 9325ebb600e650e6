"""The passes that prepare a program for a host, in order, and the files that it can become."""

from explorer.ir.deferred import Deferred
from explorer.passes.base import Pass, builtin
from explorer.passes.common import DEAD_CODE


def _lowering(
    name: str, function: str, summary: str, lacks: str, approximate: bool = False
) -> Pass:
    return builtin(
        name,
        f"explorer.backends.lowering.{function}",
        summary,
        when=lambda host: not getattr(host, lacks),
        approximate=approximate,
        needs_ssa=True,
    )


LOWERING: tuple[Pass, ...] = (
    _lowering(
        "lower-float64",
        "doubles:narrow_doubles",
        "Compute with floats in place of doubles.",
        "float64",
        approximate=True,
    ),
    _lowering(
        "lower-float16",
        "halves:widen_halves",
        "Keep halves in words, and compute them with floats.",
        "float16",
    ),
    _lowering(
        "lower-int64",
        "wide_integers:split_wide_integers",
        "Compute 64-bit integers a word at a time.",
        "int64",
    ),
    DEAD_CODE._replace(
        name="lowering-leftovers",
        when=lambda host: not (host.float16 and host.float64 and host.int64),
    ),
)

SUBGROUPS = builtin(
    "lower-subgroups",
    "explorer.backends.lowering.subgroups:emulate_subgroups",
    "Let lanes talk through shared memory, where the host's subgroups have another width.",
    when=lambda host: host.subgroup_size is not None,
)
NESTING = builtin(
    "structure",
    "explorer.backends.structure.nesting:structure",
    "Nest the blocks as ifs, loops and switches.",
)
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
        "tidy-flow",
        "explorer.backends.structure.tidy_flow:tidy_flow",
        "Go straight past a test whose outcome is known on the way to it.",
    ),
    builtin(
        "single-entry-loops",
        "explorer.backends.structure.reducible:make_reducible",
        "Give a loop that is entered in several places one header.",
    ),
    SUBGROUPS,
    NESTING,
)

_exporters = Deferred("explorer.backends.emit")
BUILTIN_EXPORTERS = (
    (".glsl", _exporters.export_glsl, "GLSL 4.50 for OpenGL"),
    (".spv", _exporters.export_spirv, "SPIR-V for Vulkan 1.3"),
)
