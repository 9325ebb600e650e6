"""What a SPIR-V instruction reads, and which of our opcodes it is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.types import Type
from explorer.loaders.imported import modelled
from explorer.loaders.imported.modelled import FLOAT, SIGNED, UNSIGNED, Modelled
from explorer.loaders.imported.spirv_module import Instruction, Module
from explorer.loaders.imported.spirv_names import GLSL_FUNCTIONS, OPCODES, STORAGE_CLASSES

_DECORATIONS = {"location": 30, "built-in": 11}
_LONE_LITERALS = (
    (re.compile(r"Image.*(Dref|Gather|Write)"), 3),
    (re.compile(r"Image(Sparse)?(Sample|Fetch|Read)"), 2),
    (re.compile(r"GroupNonUniform(BallotBitCount|[ISUF](Add|Mul|Min|Max)|Bitwise|Logical)"), 1),
)
"""The place of the one literal among the ids: the image operands' mask, or a group operation."""
_FIRST_LITERAL = {
    "Load": 1, "Store": 2, "CopyMemory": 2, "ArrayLength": 1, "VectorShuffle": 2,
    "CompositeExtract": 1, "CompositeInsert": 2, "SpecConstant": 0, "Constant": 0,
}  # fmt: skip
"""For the instructions whose operands end in literal numbers."""
_CONVERSIONS = {
    "ConvertFToU": (UNSIGNED, FLOAT),
    "ConvertFToS": (SIGNED, FLOAT),
    "ConvertUToF": (FLOAT, UNSIGNED),
    "ConvertSToF": (FLOAT, SIGNED),
    "FConvert": (FLOAT, FLOAT),
}
_MOVES = {"Select": ops.SELECT, "Bitcast": ops.COPY, "CopyObject": ops.COPY}


class Operation(NamedTuple):
    name: str
    ids: Sequence[int]
    details: Sequence[int | str] = ()
    """The operands that are not values."""


def split(module: Module, each: Instruction) -> Operation:
    name, words = each.name, each.words[2:] if module.has_result(each) else each.words
    if name == "ExtInst":
        group, number = module.names.get(each.word(2), ""), each.word(3)
        known = GLSL_FUNCTIONS.get(number) if group == "GLSL.std.450" else None
        return Operation(known or f"{group} {number}", words[2:])
    if name == "FunctionCall":
        return Operation(name, words[1:], [module.names.get(each.word(2)) or each.word(2)])
    if name == "Variable":
        return Operation(name, words[1:], _variable_details(module, each))
    if name in _FIRST_LITERAL:
        return Operation(name, words[: _FIRST_LITERAL[name]], words[_FIRST_LITERAL[name] :])
    for pattern, at in _LONE_LITERALS:
        if pattern.match(name):
            return Operation(name, words[:at] + words[at + 1 :], words[at : at + 1])
    if name == "SpecConstantOp":
        name, words = f"Spec{OPCODES.get(each.word(2), each.word(2))}", words[1:]
    # Of an instruction whose layout is not known, only what is a value's id can be read as one.
    layout_known = name == each.name and not name.startswith("Op")
    return Operation(name, [word for word in words if layout_known or word in module.value_types])


def model(module: Module, operation: Operation, result: int) -> Modelled | None:
    """Only operations on scalars, at the widths that our opcodes have."""
    name, ids, _ = operation
    type, operands = module.scalar_of(result), list(filter(None, map(module.scalar_of, ids)))
    if type and name == "CompositeExtract":
        return _extract(module, operation, type)
    if not type or not operands or len(operands) < len(ids):
        return None
    if name in _CONVERSIONS:
        to, source = _CONVERSIONS[name]
        what = modelled.conversion(to.get(type.bits), source.get(operands[0].bits))
    elif name in _MOVES:
        what = modelled.at_type(_MOVES[name], type)
    else:
        what = modelled.operation(name, operands[0].bits)
    if not what or len(what.op.operands) != len(operands):
        return None
    fits = all(map(Type.accepts, (what.op.result, *what.op.operands), (type, *operands)))
    return what if fits else None


def _extract(module: Module, operation: Operation, type: Type) -> Modelled | None:
    _, ids, details = operation
    if not ids or ids[0] not in module.value_types or details not in ((0,), (1,), (2,), (3,)):
        return None
    is_vector = module.declaration(module.value_types[ids[0]]).name == "TypeVector"
    return modelled.at_type(ops.EXTRACT, type, component=details[0]) if is_vector else None


def _variable_details(module: Module, each: Instruction) -> list[str]:
    id = each.word(1)
    details = [STORAGE_CLASSES.get(each.word(2), ""), module.names.get(id, "")]
    for label, decoration in _DECORATIONS.items():
        if (number := module.decoration(id, decoration)) is not None:
            details.append(f"{label} {number}")
    return list(filter(None, details))
