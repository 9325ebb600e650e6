"""The registers of texture and surface instructions get the right roles."""

import re

import pytest

from explorer.engine.settings import Settings
from explorer.guest.state import Texture
from explorer.ir import opcodes as ops
from explorer.ir.fold import fold
from explorer.ir.operands import Const, Value
from tests.frontends.maxwell.ptxas import compiled
from tests.frontends.maxwell.running import compute, shader
from tests.frontends.maxwell.texture_kernels import FIRST_PARAMETER, KERNELS, PARAMETERS

ARGUMENTS = {name: index + 10 for index, name in enumerate(PARAMETERS)} | {
    "offset_x": -3 % 2**32,
    "offset_y": 7,
    "offset_z": -8 % 2**32,
}
BOUND, FROM_MEMORY = 0x111, 0x222
SIZE = 1000


def value_of(program, operand):
    """What a straight-line program computes for an operand, given ARGUMENTS."""
    if not isinstance(operand, Value):
        return operand.bits
    inst = program.definitions[operand]
    if inst.op is ops.LOAD_GLOBAL:
        return FROM_MEMORY
    if inst.op.base is ops.EXTRACT:
        return SIZE
    if inst.op is ops.FMUL:  # ptxas scales a cube's direction, which keeps it the same direction
        return value_of(program, inst.args[1])
    inputs = [value_of(program, each) for each in inst.args]
    if inst.op is ops.LOAD_CONSTANT:
        index = (inputs[1] - FIRST_PARAMETER) // 4
        return ARGUMENTS[PARAMETERS[index]] if index >= 0 else BOUND
    if inst.op.base in (ops.TO_FLOAT, ops.TEXTURE_HANDLE):
        return inputs[0]
    return fold(inst.op, inputs, inst.attrs)


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda k: "bindless " * k.bindless + k.body)
def test_compiled_instruction_takes_each_argument_in_its_role(kernel):
    translation = Settings().translate(shader(compiled(kernel.ptx)[0], driver="cuda"))
    assert translation.step("lift").diagnostics == []
    program = translation.step("ssa").program
    (inst,) = (each for each in program if each.op.family == kernel.operation)
    roles = {role: value_of(program, operand) for role, operand in inst.named.items()}
    if inst.op is ops.IMAGE_WRITE or inst.op.base is ops.IMAGE_ATOMIC:
        roles["value"] = value_of(program, inst.args[1])
    if "lod" not in kernel.body and inst.named.get("lod") is Const(0):
        del roles["lod"]
    given = ARGUMENTS.keys() & re.findall(r"\w+", kernel.body)
    assert roles == {name: ARGUMENTS[name] for name in given}
    assert value_of(program, inst.args[0]) == (FROM_MEMORY if kernel.bindless else BOUND)
    assert kernel.attributes.items() <= inst.attrs.items()


@pytest.mark.parametrize(
    ("type", "size", "results"),
    [("1d_array", (8, 1, 5), (8, 5, 1)), ("2d_array", (8, 4, 5), (8, 4, 5))],
)
def test_a_size_query_gives_the_layers_after_the_last_dimension(type, size, results):
    texture = Texture(handle=7, type=type, size=size)
    code = "TXQ.B R0, R0, TEX_HEADER_DIMENSION, 0x0, 0x7"
    assert compute(code, [(7, 0)], 3, textures=(texture,)) == [results]
