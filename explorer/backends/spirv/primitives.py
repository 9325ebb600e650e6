"""The instruction for each primitive, and the capabilities that instructions need."""

from explorer.ir.types import Type

# For floats, signed integers, unsigned integers and booleans; one name serves all that are left.
_TABLE = {
    "add": "FAdd IAdd",
    "sub": "FSub ISub",
    "mul": "FMul IMul",
    "div": "FDiv SDiv UDiv",
    "neg": "FNegate SNegate",
    "abs": "FAbs SAbs",
    "min": "NMin SMin UMin",
    "max": "NMax SMax UMax",
    "clamp": "NClamp SClamp UClamp",
    "fma": "Fma",
    "floor": "Floor",
    "ceil": "Ceil",
    "trunc": "Trunc",
    "round_even": "RoundEven",
    "sqrt": "Sqrt",
    "rsq": "InverseSqrt",
    "exp2": "Exp2",
    "log2": "Log2",
    "sin": "Sin",
    "cos": "Cos",
    "ldexp": "Ldexp",
    "is_nan": "IsNan",
    "is_inf": "IsInf",
    "eq": "FOrdEqual IEqual IEqual LogicalEqual",
    "ne": "FUnordNotEqual INotEqual INotEqual LogicalNotEqual",
    "lt": "FOrdLessThan SLessThan ULessThan",
    "le": "FOrdLessThanEqual SLessThanEqual ULessThanEqual",
    "gt": "FOrdGreaterThan SGreaterThan UGreaterThan",
    "ge": "FOrdGreaterThanEqual SGreaterThanEqual UGreaterThanEqual",
    "and": "- BitwiseAnd BitwiseAnd LogicalAnd",
    "or": "- BitwiseOr BitwiseOr LogicalOr",
    "xor": "- BitwiseXor BitwiseXor LogicalNotEqual",
    "not": "- Not Not LogicalNot",
    "shl": "ShiftLeftLogical",
    "shr": "- ShiftRightArithmetic ShiftRightLogical",
    "select": "Select",
    "mul_high": "- SMulExtended UMulExtended",
    "bit_extract": "- BitFieldSExtract BitFieldUExtract",
    "bit_insert": "BitFieldInsert",
    "bit_reverse": "BitReverse",
    "popcount": "BitCount",
    "find_lsb": "FindILsb",
    "find_msb": "- FindSMsb FindUMsb",
    "pack_halves": "PackHalf2x16",
    "unpack_halves": "UnpackHalf2x16",
    "ballot": "GroupNonUniformBallot",
    "vote_all": "GroupNonUniformAll",
    "vote_any": "GroupNonUniformAny",
    "shuffle": "GroupNonUniformShuffle",
    "read_lane": "GroupNonUniformBroadcast",
    "read_first_lane": "GroupNonUniformBroadcastFirst",
    "quad_broadcast": "GroupNonUniformQuadBroadcast",
    "ddx_fine": "DPdxFine",
    "ddx_coarse": "DPdxCoarse",
    "ddy_fine": "DPdyFine",
    "ddy_coarse": "DPdyCoarse",
}

UNCONTRACTED = frozenset(("FAdd", "FSub", "FMul", "Fma"))
"""A driver must round each of these by itself, as the guest did."""

CAPABILITIES = {
    "GroupNonUniformBallot": "GroupNonUniformBallot",
    "GroupNonUniformBroadcast": "GroupNonUniformBallot",
    "GroupNonUniformBroadcastFirst": "GroupNonUniformBallot",
    "GroupNonUniformAll": "GroupNonUniformVote",
    "GroupNonUniformAny": "GroupNonUniformVote",
    "GroupNonUniformShuffle": "GroupNonUniformShuffle",
    "GroupNonUniformQuadBroadcast": "GroupNonUniformQuad",
    **dict.fromkeys(("DPdxFine", "DPdxCoarse", "DPdyFine", "DPdyCoarse"), "DerivativeControl"),
}

ATOMICS = {
    "add": "AtomicIAdd", "and": "AtomicAnd", "or": "AtomicOr", "xor": "AtomicXor",
    "umin": "AtomicUMin", "smin": "AtomicSMin", "umax": "AtomicUMax", "smax": "AtomicSMax",
    "exchange": "AtomicExchange", "compare_exchange": "AtomicCompareExchange",
}  # fmt: skip

DEVICE, WORKGROUP, SUBGROUP, INVOCATION = 1, 2, 3, 4
_ACQUIRE_RELEASE, _BUFFERS, _SHARED, _IMAGES = 0x8, 0x40, 0x100, 0x800
_ALL_MEMORY = _ACQUIRE_RELEASE | _BUFFERS | _SHARED | _IMAGES

STATEMENTS: dict[str, tuple[str, tuple[int, ...], str]] = {
    "barrier": ("ControlBarrier", (WORKGROUP, WORKGROUP, _ALL_MEMORY), "Shader"),
    "patch_barrier": ("ControlBarrier", (WORKGROUP, INVOCATION, 0), "Shader"),
    "group_fence": ("MemoryBarrier", (WORKGROUP, _ALL_MEMORY), "Shader"),
    "device_fence": ("MemoryBarrier", (DEVICE, _ALL_MEMORY), "Shader"),
    "discard": ("DemoteToHelperInvocation", (), "DemoteToHelperInvocation"),
    "emit_vertex": ("EmitVertex", (), "Geometry"),
    "end_primitive": ("EndPrimitive", (), "Geometry"),
    "emit_vertex_to": ("EmitStreamVertex", (), "GeometryStreams"),
    "end_primitive_to": ("EndStreamPrimitive", (), "GeometryStreams"),
}
"""The opcode, its constant operands, and its capability."""


def opcode_for(primitive: str, type: Type) -> str:
    """`type` is that of the first operand."""
    names = _TABLE[primitive].split()
    column = 0 if type.is_float else 1 if type.is_signed else 2 if type.bits > 1 else 3
    return names[min(column, len(names) - 1)]


def conversion(source: Type, target: Type) -> str:
    if source.is_float and target.is_float:
        return "FConvert"
    letters = (
        "F" if each.is_float else "S" if each.is_signed else "U" for each in (source, target)
    )
    return "Convert{}To{}".format(*letters)
