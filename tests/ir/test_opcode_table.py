import pickle
import tracemalloc

import pytest

from explorer.ir import opcodes as ops
from explorer.ir.fold import fold
from explorer.ir.op import OPCODES, OpcodeError
from explorer.ir.operands import Const, Register, Value
from explorer.ir.types import BOOL, F16, F32, F64, S32, S64, U32, U64


@pytest.mark.parametrize("width", [F16, F32, F64])
def test_arithmetic_is_resolved_to_a_concrete_type(width):
    add = ops.FADD[width]
    assert (add.name, add.value_type, add.operands) == (f"fadd.{width!r}", width, (width, width))
    assert add.base is ops.FADD


def test_operand_types_are_answered_by_position():
    shift = ops.SHR[S64]
    assert [shift.operand_type(0), shift.operand_type(1)] == [S64, U32]
    assert ops.FLT[F64].value_type is BOOL
    assert (ops.TO_INT[S32, F64].value_type, ops.TO_INT[S32, F64].operand_type(0)) == (S32, F64)
    assert ops.PHI[U64].operand_type(7) is U64
    assert ops.FETCH.operand_type(2, ("x", "lod")) is S32


@pytest.mark.parametrize("position", [-1, 2])
def test_asking_for_a_missing_operand_is_an_error(position):
    with pytest.raises(OpcodeError, match=f"iadd.u32 has no operand {position}"):
        ops.IADD.operand_type(position)


def test_asking_for_the_value_of_a_store_is_an_error():
    with pytest.raises(OpcodeError, match="has no value"):
        _ = ops.STORE_GLOBAL.value_type


def test_a_family_lacks_the_types_it_was_not_declared_for():
    with pytest.raises(OpcodeError, match="fsin does not exist at f64"):
        ops.FSIN[F64]


def test_numbers_become_constants_of_their_position():
    assert ops.FADD.bind((1.0, -2.0), {})[0] == (Const(0x3F800000), Const(0xC0000000))
    assert ops.IADD[U64].bind((Value(3), -1), {})[0] == (Value(3), Const(2**64 - 1))


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"round": "odd"}, "not one of even"),
        ({"sat": True}, "no attribute"),
        ({"ftz": "x"}, "bool"),
    ],
)
def test_bad_attributes_are_refused(attributes, message):
    with pytest.raises(OpcodeError, match=message):
        ops.FADD.bind((1.0, 1.0), attributes)


def test_every_row_says_what_it_does():
    assert [name for name, op in OPCODES.items() if not op.summary.endswith(".")] == []


def test_interned_things_keep_their_identity_in_another_process():
    things = (ops.FADD[F64], Const(5), Register("R1"))
    assert pickle.loads(pickle.dumps(things)) == things


def test_a_field_of_millions_of_bits_folds_in_little_memory():
    tracemalloc.start()
    folded = fold(ops.BIT_EXTRACT, (5, 0, 0x0FFFFFFF), {})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (folded, peak < 1 << 20) == (5, True)
