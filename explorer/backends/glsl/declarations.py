"""What stands before the functions of a GLSL shader."""

from collections.abc import Iterable, Iterator, Mapping

from explorer.backends.glsl.syntax import image_format, picture_type, type_name, zero
from explorer.backends.host.builtins import BUILTINS
from explorer.backends.host.values import Picture, Variable
from explorer.ir.program import Header

_ORDER = ("input", "output", "uniform", "storage", "shared", "private")
_VULKAN_NAMES = {"vertex_index": "gl_VertexIndex", "instance_index": "gl_InstanceIndex"}


def builtin_name(variable: Variable, header: Header) -> str:
    name = BUILTINS[variable.builtin].glsl
    is_renamed = variable.builtin == "sample_mask" or (
        variable.builtin == "primitive_id" and header.stage == "geometry"
    )
    return name + "In" * (is_renamed and variable.space == "input")


def heading(
    header: Header, extensions: Iterable[str], variables: Iterable[Variable]
) -> Iterator[str]:
    yield "#version 450"
    yield f"// A {header.stage.replace('_', ' ')} shader, translated from {header.isa}."
    yield from (f"#extension {name} : require" for name in sorted(extensions))
    if renamed := [each.builtin for each in variables if each.builtin in _VULKAN_NAMES]:
        yield "#ifdef VULKAN"
        yield from (f"#define {BUILTINS[name].glsl} {_VULKAN_NAMES[name]}" for name in renamed)
        yield "#endif"


def stage_layout(header: Header) -> Iterator[str]:
    vertices = max(header.output_vertices, 1)
    match header.stage:
        case "compute":
            sizes = zip("xyz", header.local_size, strict=True)
            yield f"layout({', '.join(f'local_size_{axis} = {size}' for axis, size in sizes)}) in;"
        case "geometry":
            yield f"layout({header.input_topology}, invocations = {max(header.invocations, 1)}) in;"
            yield f"layout({header.output_topology}, max_vertices = {vertices}) out;"
        case "tess_control":
            yield f"layout(vertices = {vertices}) out;"
        case "tess_eval":
            output = "point_mode" if header.tess_output == "points" else header.tess_output
            yield f"layout({header.tess_domain}, {header.tess_spacing}_spacing, {output}) in;"
        case "fragment" if header.early_tests:
            yield "layout(early_fragment_tests) in;"


def variables(used: Iterable[Variable], bindings: Mapping[str, int]) -> Iterator[str]:
    def order(variable: Variable) -> tuple[int, int]:
        return _ORDER.index(variable.space), variable.location or bindings.get(variable.binding, 0)

    for variable in sorted(used, key=order):
        if not variable.builtin:
            yield _variable(variable, bindings)


def _variable(variable: Variable, bindings: Mapping[str, int]) -> str:
    lengths = "".join(f"[{n or ''}]" for n in variable.lengths)
    member = f"{type_name(variable.type)} {variable.name}{'[]' if variable.per_vertex else lengths}"
    qualifiers = "".join(f"{each} " for each in variable.qualifiers)
    if variable.binding:
        layout, kind = (
            ("std140", "uniform") if variable.space == "uniform" else ("std430", "buffer")
        )
        block = f"{qualifiers}{kind} {variable.name}_block {{ {member}; }};"
        return f"layout({layout}, binding = {bindings[variable.binding]}) {block}"
    if variable.location is not None:
        direction = variable.space.removesuffix("put")
        return f"layout(location = {variable.location}) {qualifiers}{direction} {member};"
    if variable.space == "shared":
        return f"shared {member};"
    return f"{member};" if variable.lengths else f"{member} = {zero(variable.type)};"


def pictures(used: Iterable[Picture], bindings: Mapping[str, int]) -> Iterator[str]:
    for picture in sorted(used, key=lambda each: (bool(each.format), bindings[each.name])):
        layout, qualifier = f"binding = {bindings[picture.name]}", ""
        if picture.format:
            layout, qualifier = f"{layout}, {image_format(picture.format)}", "coherent "
        yield f"layout({layout}) {qualifier}uniform {picture_type(picture)} {picture.name};"
