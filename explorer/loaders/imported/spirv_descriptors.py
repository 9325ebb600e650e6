"""The descriptor table that a SPIR-V module declares."""

from explorer.ir.descriptors import LONGEST_ARRAY, Descriptor, Kind, WordsSource
from explorer.loaders.binary import check_count
from explorer.loaders.imported.spirv_module import Instruction, Module
from explorer.loaders.imported.spirv_names import IMAGE_FORMATS, STORAGE_CLASSES

_BUFFER_BLOCK, _BINDING, _SET = 3, 33, 34
_BUFFERS: dict[str, Kind] = {
    "Uniform": "constant_buffer",
    "PushConstant": "constant_buffer",
    "StorageBuffer": "storage_buffer",
}
_DIMENSIONS = {0: "1d", 1: "2d", 2: "3d", 3: "cube", 4: "2d", 5: "buffer", 6: "2d"}
_IMAGES: dict[tuple[bool, bool], Kind] = {
    (False, False): "texture",
    (False, True): "texture_buffer",
    (True, False): "image",
    (True, True): "image_buffer",
}
_USED_FOR_STORAGE = 2


def declared_descriptors(module: Module) -> dict[int, Descriptor]:
    """By the id of their variable, in the order of set and binding."""
    variables = [each for each in module.instructions if each.name == "Variable"]
    variables.sort(key=lambda each: _place(module, each.word(1)))
    rows = {each.word(1): _descriptor(module, each) for each in variables}
    return {id: row for id, row in rows.items() if row}


def pointee(module: Module, variable: Instruction) -> Instruction:
    return module.declaration(module.declaration(variable.word(0)).word(2))


def is_array(type: Instruction) -> bool:
    return type.name in ("TypeArray", "TypeRuntimeArray")


def _place(module: Module, id: int) -> tuple[int, int]:
    return module.decoration(id, _SET) or 0, module.decoration(id, _BINDING) or 0


def _descriptor(module: Module, variable: Instruction) -> Descriptor | None:
    id, storage = variable.word(1), STORAGE_CLASSES.get(variable.word(2))
    if storage != "UniformConstant" and storage not in _BUFFERS:
        return None
    outer = pointee(module, variable)
    type = module.declaration(outer.word(1)) if is_array(outer) else outer
    if storage in _BUFFERS:
        old_style = (type.word(0), _BUFFER_BLOCK) in module.decorations
        row = Descriptor("storage_buffer" if old_style else _BUFFERS[storage], None)
    elif type.name in ("TypeImage", "TypeSampledImage"):
        row = _image(type if type.name == "TypeImage" else module.declaration(type.word(1)))
    elif type.name == "TypeSampler":
        row = Descriptor("sampler", None)
    else:
        return None
    place = "set {}, binding {}".format(*_place(module, id))
    label = "push constants" if storage == "PushConstant" else place
    length = module.constants.get(outer.word(2)) if outer.name == "TypeArray" else None
    check_count(length or 0, LONGEST_ARRAY, "descriptors in an array")
    notes = (module.names.get(id), is_array(outer) and not length and "an array of any length")
    note = "; ".join(each for each in notes if each)
    return row._replace(source=WordsSource(label, ()), count=length or 1, note=note)


def _image(type: Instruction) -> Descriptor:
    dimension, depth, arrayed, multisampled, usage, format = map(type.word, range(2, 8))
    dim = _DIMENSIONS.get(dimension, "2d") + "_ms" * bool(multisampled) + "_array" * bool(arrayed)
    kind = _IMAGES[usage == _USED_FOR_STORAGE, dim == "buffer"]
    return Descriptor(kind, None, dim=dim, depth=depth == 1, format=IMAGE_FORMATS.get(format, ""))
