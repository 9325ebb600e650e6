"""The foreign operations that have an opcode here, by their names in SPIR-V and the emulators."""

from collections.abc import Mapping
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.op import AttrValue, Op
from explorer.ir.types import BOOL, F16, F32, F64, S32, S64, U32, U64, Type

UNSIGNED = {1: BOOL, 32: U32, 64: U64}
SIGNED = {32: S32, 64: S64}
FLOAT = {16: F16, 32: F32, 64: F64}


class Modelled(NamedTuple):
    op: Op
    attrs: Mapping[str, AttrValue] = {}


class _Row(NamedTuple):
    op: Op
    types: Mapping[int, Type]
    attrs: Mapping[str, AttrValue] = {}


_ORDERINGS = {
    "LessThan": (ops.ILT, ops.FLT),
    "LessThanEqual": (ops.ILE, ops.FLE),
    "GreaterThan": (ops.IGT, ops.FGT),
    "GreaterThanEqual": (ops.IGE, ops.FGE),
}
_FLOAT_COMPARES = {"Equal": ops.FEQ, "NotEqual": ops.FNE} | {k: v[1] for k, v in _ORDERINGS.items()}
_ROUNDINGS = {"RoundEven": "even", "Floor": "down", "Ceil": "up", "Trunc": "zero"}

_SPELLINGS = {
    "IAdd": _Row(ops.IADD, UNSIGNED),
    "ISub": _Row(ops.ISUB, UNSIGNED),
    "IMul": _Row(ops.IMUL, UNSIGNED),
    "INeg SNegate": _Row(ops.INEG, UNSIGNED),
    "IAbs SAbs": _Row(ops.IABS, SIGNED),
    "UMin": _Row(ops.IMIN, UNSIGNED),
    "SMin": _Row(ops.IMIN, SIGNED),
    "UMax": _Row(ops.IMAX, UNSIGNED),
    "SMax": _Row(ops.IMAX, SIGNED),
    "UMulHi": _Row(ops.MUL_HIGH, UNSIGNED),
    "SMulHi": _Row(ops.MUL_HIGH, SIGNED),
    "BitwiseAnd LogicalAnd": _Row(ops.AND, UNSIGNED),
    "BitwiseOr LogicalOr": _Row(ops.OR, UNSIGNED),
    "BitwiseXor LogicalXor LogicalNotEqual": _Row(ops.XOR, UNSIGNED),
    "BitwiseNot LogicalNot Not": _Row(ops.NOT, UNSIGNED),
    "ShiftLeftLogical": _Row(ops.SHL, UNSIGNED),
    "ShiftRightLogical": _Row(ops.SHR, UNSIGNED),
    "ShiftRightArithmetic": _Row(ops.SHR, SIGNED),
    "BitFieldUExtract": _Row(ops.BIT_EXTRACT, UNSIGNED),
    "BitFieldSExtract": _Row(ops.BIT_EXTRACT, SIGNED),
    "BitFieldInsert": _Row(ops.BIT_INSERT, UNSIGNED),
    "BitCount": _Row(ops.POPCOUNT, UNSIGNED),
    "BitReverse": _Row(ops.BIT_REVERSE, UNSIGNED),
    "FindILsb": _Row(ops.FIND_LSB, UNSIGNED),
    "FindUMsb": _Row(ops.FIND_MSB, UNSIGNED),
    "FindSMsb": _Row(ops.FIND_MSB, SIGNED),
    "IEqual": _Row(ops.IEQ, UNSIGNED),
    "INotEqual": _Row(ops.INE, UNSIGNED),
    **{f"U{name}": _Row(op, UNSIGNED) for name, (op, _) in _ORDERINGS.items()},
    **{f"S{name}": _Row(op, SIGNED) for name, (op, _) in _ORDERINGS.items()},
    "FPAdd FAdd": _Row(ops.FADD, FLOAT),
    "FPSub FSub": _Row(ops.FSUB, FLOAT),
    "FPMul FMul": _Row(ops.FMUL, FLOAT),
    "FPDiv FDiv": _Row(ops.FDIV, FLOAT),
    "FPFma Fma": _Row(ops.FFMA, FLOAT),
    "FPNeg FNegate": _Row(ops.FNEG, FLOAT),
    "FPAbs FAbs": _Row(ops.FABS, FLOAT),
    "FPMin FMin NMin": _Row(ops.FMIN, FLOAT),
    "FPMax FMax NMax": _Row(ops.FMAX, FLOAT),
    "FPSaturate": _Row(ops.FSAT, FLOAT),
    "FPFract Fract": _Row(ops.FFRACT, FLOAT),
    "FPRecip": _Row(ops.FRCP, FLOAT),
    "FPRecipSqrt InverseSqrt": _Row(ops.FRSQ, FLOAT),
    "FPSqrt Sqrt": _Row(ops.FSQRT, FLOAT),
    "FPExp2 Exp2": _Row(ops.FEXP2, FLOAT),
    "FPLog2 Log2": _Row(ops.FLOG2, FLOAT),
    "FPSin Sin": _Row(ops.FSIN, FLOAT),
    "FPCos Cos": _Row(ops.FCOS, FLOAT),
    "FPLdexp Ldexp": _Row(ops.FLDEXP, FLOAT),
    "FPIsNan IsNan": _Row(ops.IS_NAN, FLOAT),
    **{f"FP{k} {k}": _Row(ops.FROUND, FLOAT, {"round": way}) for k, way in _ROUNDINGS.items()},
    **{f"FPOrd{name} FOrd{name}": _Row(op, FLOAT) for name, op in _FLOAT_COMPARES.items()},
    **{
        f"FPUnord{name} FUnord{name}": _Row(op, FLOAT, {"unordered": True})
        for name, op in _FLOAT_COMPARES.items()
    },
    "DPdxFine": _Row(ops.DDX, FLOAT),
    "DPdyFine": _Row(ops.DDY, FLOAT),
    "DPdxCoarse": _Row(ops.DDX, FLOAT, {"coarse": True}),
    "DPdyCoarse": _Row(ops.DDY, FLOAT, {"coarse": True}),
    "VoteAll": _Row(ops.VOTE_ALL, UNSIGNED),
    "VoteAny GroupAny": _Row(ops.VOTE_ANY, UNSIGNED),
    "ReadFirstLane": _Row(ops.READ_FIRST_LANE, UNSIGNED),
    "ReadLane": _Row(ops.READ_LANE, UNSIGNED),
    "WriteLane": _Row(ops.WRITE_LANE, UNSIGNED),
    "DiscardCond": _Row(ops.DISCARD, UNSIGNED),
    "GetCbufU GetCbufF": _Row(ops.LOAD_CONSTANT, UNSIGNED),
}
_ROWS = {name: row for names, row in _SPELLINGS.items() for name in names.split()}


def operation(name: str, bits: int) -> Modelled | None:
    """`bits` is the width of the first operand."""
    if row := _ROWS.get(name):
        for op in row.op.variants:
            if op.operands[0] is row.types.get(bits):
                return Modelled(op, row.attrs)
    return None


def conversion(to: Type | None, source: Type | None) -> Modelled | None:
    for family in (ops.FCONVERT, ops.TO_FLOAT, ops.TO_INT):
        for op in family.variants:
            if op.variant == (to, source):
                return Modelled(op)
    return None


def at_type(family: Op, type: Type, **attrs: AttrValue) -> Modelled | None:
    """For the opcodes that only move a value: the variant at that type, or at its width."""
    fitting = [op for op in family.variants if op.result.accepts(type)]
    exact = [op for op in fitting if op.result is type]
    return Modelled((exact or fitting)[0], attrs) if fitting else None
