"""Global variables and the entry point."""

from collections.abc import Callable, Iterator, Mapping

from explorer.backends.host.builtins import BUILTINS
from explorer.backends.host.values import Picture, Variable, Vector
from explorer.backends.spirv import grammar
from explorer.backends.spirv.grammar import Word
from explorer.backends.spirv.module import Module, instruction
from explorer.ir.program import Header

STORAGE_CLASSES = {
    "input": "Input", "output": "Output", "uniform": "Uniform", "storage": "StorageBuffer",
    "shared": "Workgroup", "private": "Private", "function": "Function",
}  # fmt: skip
_QUALIFIERS = {
    "flat": "Flat", "noperspective": "NoPerspective", "patch": "Patch", "readonly": "NonWritable",
    "coherent": "Coherent",
}  # fmt: skip
_STAGES = {
    "vertex": ("Vertex", "Shader"),
    "tess_control": ("TessellationControl", "Tessellation"),
    "tess_eval": ("TessellationEvaluation", "Tessellation"),
    "geometry": ("Geometry", "Geometry"),
    "fragment": ("Fragment", "Shader"),
    "compute": ("GLCompute", "Shader"),
}
_BUILTIN_CAPABILITIES = {
    "clip_distance": "ClipDistance",
    "cull_distance": "CullDistance",
    "lane_id": "GroupNonUniform",
    "sample_id": "SampleRateShading",
    "sample_position": "SampleRateShading",
    "stencil": "StencilExportEXT",
    "layer": "Geometry",
    "viewport": "MultiViewport",
    "layer Vertex": "ShaderLayer",
    "layer TessellationEvaluation": "ShaderLayer",
    "viewport Vertex": "ShaderViewportIndex",
    "viewport TessellationEvaluation": "ShaderViewportIndex",
    "primitive_id Fragment": "Geometry",
    "point_size Geometry": "GeometryPointSize",
    "point_size TessellationControl": "TessellationPointSize",
    "point_size TessellationEvaluation": "TessellationPointSize",
}
"""By the built-in's name, and the execution model where that matters."""
_DIM_CAPABILITIES = {
    "1d": ("Sampled1D", "Image1D"),
    "1d_array": ("Sampled1D", "Image1D"),
    "buffer": ("SampledBuffer", "ImageBuffer"),
    "cube_array": ("SampledCubeArray", "Shader"),
    "2d_ms": ("Shader", "StorageImageMultisample"),
    "2d_ms_array": ("Shader", "StorageImageMultisample ImageMSArray"),
}
"""As a texture, and as a storage image."""
_FORMATS = {name.lower(): word for name, word in grammar.FORMATS.items()}
_FORMATS |= {"r11g11b10f": grammar.FORMATS["R11fG11fB10f"], "": grammar.FORMATS["Unknown"]}


class Globals:
    def __init__(self, module: Module, header: Header, length: Callable[[int], int]) -> None:
        """`length` gives the id of an array's length."""
        self._module, self._header, self._length = module, header, length
        self._ids: dict[str, int] = {}
        self._bound: dict[int, str] = {}
        self._modes: list[str] = []

    def variable(self, variable: Variable) -> int:
        if variable.name not in self._ids:
            type, is_flag = (
                self._type(variable),
                variable.space == "private" and not variable.lengths,
            )
            zero = [self._module.declare("ConstantNull", type)] if is_flag else []
            id = self._add(variable.name, STORAGE_CLASSES[variable.space], type, *zero)
            self._decorate(id, variable)
        return self._ids[variable.name]

    def _add(self, name: str, storage_class: str, type: int, *initial: int) -> int:
        module = self._module
        pointer, id = module.pointer(storage_class, type), module.new_id()
        module.declarations.append(
            instruction("Variable", pointer, id, grammar.CLASSES[storage_class], *initial)
        )
        module.name(id, name)
        self._ids[name] = id
        return id

    def _type(self, variable: Variable) -> int:
        module, type = self._module, self._module.type(variable.type)
        if not variable.binding:
            for length in reversed(variable.lengths):
                type = module.declare("TypeArray", type, self._length(length))
            return type
        (length,) = variable.lengths
        shape = ("TypeArray", type, self._length(length)) if length else ("TypeRuntimeArray", type)
        array, is_new = module.unique(shape[0], *shape[1:], layout="strided")
        block, _ = module.unique("TypeStruct", array, layout="block")
        if is_new:
            stride = 16 if isinstance(variable.type, Vector) else variable.type.bits // 8
            module.decorate(array, "ArrayStride", stride)
            module.decorate(block, "Block")
            offset = grammar.DECORATIONS["Offset"], Word(0)
            module.annotations.append(instruction("MemberDecorate", block, Word(0), *offset))
        return block

    def _decorate(self, id: int, variable: Variable) -> None:
        module, builtin = self._module, variable.builtin
        for qualifier in variable.qualifiers:
            module.decorate(id, _QUALIFIERS[qualifier])
        if variable.location is not None:
            module.decorate(id, "Location", variable.location)
        if variable.space == "storage":
            module.decorate(id, "Aliased")
        if variable.binding:
            self._bound[id] = variable.binding
        if builtin:
            module.decorate(id, "BuiltIn", grammar.BUILTINS[BUILTINS[builtin].spirv])
            in_stage = _BUILTIN_CAPABILITIES.get(f"{builtin} {_STAGES[self._header.stage][0]}")
            module.capabilities.add(in_stage or _BUILTIN_CAPABILITIES.get(builtin, "Shader"))
        if builtin == "depth":
            self._modes.append("DepthReplacing")
        elif builtin == "stencil":
            self._modes.append("StencilRefReplacingEXT")
            module.extensions.add("SPV_EXT_shader_stencil_export")

    def image_type(self, picture: Picture) -> int:
        module, parts = self._module, picture.dim.split("_")
        module.capabilities.update(
            _DIM_CAPABILITIES.get(picture.dim, ("", ""))[bool(picture.format)].split()
        )
        if picture.format:
            module.capabilities.add("StorageImageExtendedFormats")
        flags = picture.depth, "array" in parts, "ms" in parts, 1 + bool(picture.format)
        return module.declare(
            "TypeImage",
            module.type(picture.scalar),
            grammar.DIMENSIONS[parts[0].title()],
            *(Word(int(flag)) for flag in flags),
            _FORMATS[picture.format.replace("_", "")],
        )

    def picture(self, picture: Picture) -> tuple[int, int]:
        """The variable, and the type that it holds."""
        type = self.image_type(picture)
        if not picture.format and picture.dim != "buffer":
            type = self._module.declare("TypeSampledImage", type)
        if picture.name not in self._ids:
            id = self._add(picture.name, "UniformConstant", type)
            self._bound[id] = picture.name
            for decoration in ("Aliased", "Coherent") if picture.format else ():
                self._module.decorate(id, decoration)
        return self._ids[picture.name], type

    def finish(self, main: int, bindings: Mapping[str, int]) -> None:
        module = self._module
        for id, name in self._bound.items():
            module.decorate(id, "DescriptorSet", 0)
            module.decorate(id, "Binding", bindings[name])
        model, capability = _STAGES[self._header.stage]
        module.capabilities.add(capability)
        named = grammar.MODELS[model], main, *grammar.string("main")
        module.entry.append(instruction("EntryPoint", *named, *self._ids.values()))
        modes = [*_stage_modes(self._header), *((mode,) for mode in self._modes)]
        for width in sorted(module.float_widths):
            module.capabilities.add("SignedZeroInfNanPreserve")
            modes.append(("SignedZeroInfNanPreserve", width))
        for mode, *numbers in modes:
            module.entry.append(
                instruction("ExecutionMode", main, grammar.MODES[mode], *map(Word, numbers))
            )


def _camel(name: str) -> str:
    return name.title().replace("_", "")


def _stage_modes(header: Header) -> Iterator[tuple[str, *tuple[int, ...]]]:
    if header.stage in ("geometry", "tess_control"):
        yield "OutputVertices", max(header.output_vertices, 1)
    match header.stage:
        case "compute":
            yield "LocalSize", *header.local_size
        case "geometry":
            yield (
                ("Input" * (header.input_topology != "triangles")) + _camel(header.input_topology),
            )
            yield (f"Output{_camel(header.output_topology)}",)
            yield "Invocations", max(header.invocations, 1)
        case "tess_eval":
            yield (_camel(header.tess_domain),)
            yield (f"Spacing{_camel(header.tess_spacing)}",)
            yield ("VertexOrderCw" if header.tess_output == "cw" else "VertexOrderCcw",)
            if header.tess_output == "points":
                yield ("PointMode",)
        case "fragment":
            yield ("OriginUpperLeft",)
            if header.early_tests:
                yield ("EarlyFragmentTests",)
