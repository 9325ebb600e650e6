"""How GLSL spells types, constants and primitives."""

import math
from typing import NamedTuple

from explorer.backends.host.values import PAIR, Kind, Picture, Vector
from explorer.ir.text.printer import format_constant
from explorer.ir.types import BOOL, F16, F32, F64, S32, S64, U32, U64, VOID, Type

PRIMARY, UNARY, PRODUCT, SUM, SHIFT, RELATION, EQUALITY, BITWISE, LOGICAL, CHOICE = range(10)
"""How loosely an expression binds."""


class Spelling(NamedTuple):
    name: str
    vector: str
    letter: str
    """Starts the name of a temporary."""
    suffix: str = ""


TYPES = {
    VOID: Spelling("void", "", ""),
    BOOL: Spelling("bool", "bvec", "b"),
    U32: Spelling("uint", "uvec", "u", "u"),
    S32: Spelling("int", "ivec", "i"),
    F32: Spelling("float", "vec", "f"),
    F16: Spelling("float", "vec", "h"),  # OpenGL has no halves, so a float holds each one
    F64: Spelling("double", "dvec", "d", "lf"),
    U64: Spelling("uint64_t", "u64vec", "ul", "ul"),
    S64: Spelling("int64_t", "i64vec", "l", "l"),
}

OPERATORS = {
    "mul": ("*", PRODUCT), "div": ("/", PRODUCT), "add": ("+", SUM), "sub": ("-", SUM),
    "shl": ("<<", SHIFT), "shr": (">>", SHIFT), "lt": ("<", RELATION), "le": ("<=", RELATION),
    "gt": (">", RELATION), "ge": (">=", RELATION), "eq": ("==", EQUALITY), "ne": ("!=", EQUALITY),
    "and": ("&", BITWISE), "or": ("|", BITWISE), "xor": ("^", BITWISE),
}  # fmt: skip
LOGICAL_OPERATORS = {"and": ("&&", LOGICAL), "or": ("||", LOGICAL), "xor": ("^^", LOGICAL)}
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
ARITHMETIC = ("add", "sub", "mul", "div", "fma")

FUNCTIONS = {
    **{
        name: name
        for name in ["abs", "min", "max", "clamp", "fma", "floor", "ceil", "trunc", "sqrt"]
    },
    **{name: name for name in ["exp2", "log2", "sin", "cos", "ldexp"]},
    "round_even": "roundEven",
    "rsq": "inversesqrt",
    "is_nan": "isnan",
    "is_inf": "isinf",
    "mul_high": "mulHigh",
    "bit_extract": "bitfieldExtract",
    "bit_insert": "bitfieldInsert",
    "bit_reverse": "bitfieldReverse",
    "popcount": "bitCount",
    "find_lsb": "findLSB",
    "find_msb": "findMSB",
    "pack_halves": "packHalf2x16",
    "unpack_halves": "unpackHalf2x16",
}
LANE_FUNCTIONS = {
    "ballot": "ballot",
    "vote_all": "allInvocationsARB",
    "vote_any": "anyInvocationARB",
    "shuffle": "shuffle",
    "read_lane": "readInvocationARB",
    "read_first_lane": "readFirstInvocationARB",
    "ddx_fine": "dFdxFine",
    "ddx_coarse": "dFdxCoarse",
    "ddy_fine": "dFdyFine",
    "ddy_coarse": "dFdyCoarse",
}
STATEMENTS = {
    "barrier": "groupMemoryBarrier(); barrier();",
    "patch_barrier": "barrier();",
    "group_fence": "groupMemoryBarrier();",
    "device_fence": "memoryBarrier();",
    "discard": "discard;",
    "emit_vertex": "EmitVertex();",
    "end_primitive": "EndPrimitive();",
    "emit_vertex_to": "EmitStreamVertex({});",
    "end_primitive_to": "EndStreamPrimitive({});",
}
ATOMICS = {
    "add": "Add", "and": "And", "or": "Or", "xor": "Xor", "umin": "Min", "smin": "Min",
    "umax": "Max", "smax": "Max", "exchange": "Exchange", "compare_exchange": "CompSwap",
}  # fmt: skip

_HALVES = Vector(F16, 2)
BITCASTS: dict[tuple[Kind, Kind], str] = {
    (F32, U32): "floatBitsToUint",
    (F32, S32): "floatBitsToInt",
    (U32, F32): "uintBitsToFloat",
    (S32, F32): "intBitsToFloat",
    (F64, U64): "doubleBitsToUint64",
    (F64, S64): "doubleBitsToInt64",
    (U64, F64): "uint64BitsToDouble",
    (S64, F64): "int64BitsToDouble",
    (F64, PAIR): "unpackDouble2x32",
    (PAIR, F64): "packDouble2x32",
    (U64, PAIR): "unpackUint2x32",
    (PAIR, U64): "packUint2x32",
    (U32, _HALVES): "unpackHalf2x16",
    (_HALVES, U32): "packHalf2x16",
}
"""Integers of one width are cast by their constructors."""

INT64, BALLOT = "GL_ARB_gpu_shader_int64", "GL_ARB_shader_ballot"
EXTENSIONS = {
    **dict.fromkeys(
        ("ballot", "shuffle", "read_lane", "read_first_lane", "lane_id"), (INT64, BALLOT)
    ),
    **dict.fromkeys(("vote_all", "vote_any"), ("GL_ARB_shader_group_vote",)),
    "stencil": ("GL_ARB_shader_stencil_export",),
}

PRELUDE = {
    "mul_high": """\
uint mulHigh(uint a, uint b) {
uint high, low;
umulExtended(a, b, high, low);
return high;
}
int mulHigh(int a, int b) {
int high, low;
imulExtended(a, b, high, low);
return high;
}""",
    "ballot": """\
uvec2 ballot(bool value) {
return unpackUint2x32(ballotARB(value));
}""",
    # readInvocationARB needs the same lane number in every lane.
    "shuffle": """\
uint shuffle(uint value, uint lane) {
uint result = 0u;
for (uint each = 0u; each < gl_SubGroupSizeARB; ++each) {
uint other = readInvocationARB(value, each);
if (each == lane) result = other;
}
return result;
}""",
}

_SMALLEST_NORMAL = {F16: 0.0, F32: 2.0**-126, F64: 2.0**-1022}
_DIMENSIONS = {"1d": "1D", "2d": "2D", "3d": "3D", "ms": "MS"}
_FORMATS = {"rgb10a2": "rgb10_a2", "rgb10a2ui": "rgb10_a2ui", "r11g11b10f": "r11f_g11f_b10f"}


def type_name(type: Kind) -> str:
    return (
        f"{TYPES[type.scalar].vector}{type.size}" if isinstance(type, Vector) else TYPES[type].name
    )


def literal(type: Type, bits: int) -> str:
    number, suffix = type.decode(bits), TYPES[type].suffix
    if type is BOOL:
        return "true" if bits else "false"
    if type is F16:
        return literal(F32, F32.encode(number))
    if not type.is_float:
        if type.is_signed and bits == 1 << type.bits - 1:
            return f"{TYPES[type].name}({literal(U32 if type is S32 else U64, bits)})"
        return (str(number) if abs(number) < 1024 else hex(int(number))) + suffix
    if math.isfinite(number) and not 0 < abs(number) < _SMALLEST_NORMAL[type]:
        return format_constant(bits, type) + suffix
    if type is F32:
        return f"uintBitsToFloat({bits:#x}u)"
    return f"packDouble2x32(uvec2({bits & U32.mask:#x}u, {bits >> 32:#x}u))"


def zero(type: Kind) -> str:
    return f"{type_name(type)}(0)" if isinstance(type, Vector) else literal(type, 0)


def picture_type(picture: Picture) -> str:
    prefix = TYPES[picture.scalar].vector.removesuffix("vec")
    dim = "".join(_DIMENSIONS.get(part, part.title()) for part in picture.dim.split("_"))
    return f"{prefix}{'image' if picture.format else 'sampler'}{dim}{'Shadow' * picture.depth}"


def image_format(format: str) -> str:
    return _FORMATS.get(format, format)
