"""The opcodes that compute a value from their operands alone."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, TypeAlias

from explorer.backends.host import rounding
from explorer.backends.host.values import PAIR, Expr, Vector
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import FALSE, Const
from explorer.ir.program import Inst
from explorer.ir.types import BOOL, F16, F32, S32, U32, U64

if TYPE_CHECKING:
    from explorer.backends.host.translator import Handler, Translator

Formula: TypeAlias = Callable[..., Expr]
"""Takes the operands, each at its type in the opcode table."""

_SAME = {
    ops.FNEG: "neg", ops.FABS: "abs", ops.FMIN: "min", ops.FMAX: "max", ops.FDIV: "div",
    ops.FRSQ: "rsq", ops.FSQRT: "sqrt", ops.FEXP2: "exp2", ops.FLOG2: "log2", ops.FSIN: "sin",
    ops.FCOS: "cos", ops.IS_NAN: "is_nan", ops.IABS: "abs", ops.IMIN: "min", ops.IMAX: "max",
    ops.MUL_HIGH: "mul_high", ops.BIT_REVERSE: "bit_reverse", ops.FIND_LSB: "find_lsb",
    ops.FIND_MSB: "find_msb", ops.ILT: "lt", ops.ILE: "le", ops.IGT: "gt", ops.IGE: "ge",
    ops.SELECT: "select",
}  # fmt: skip
_EITHER_SIGN = {
    ops.IADD: "add", ops.ISUB: "sub", ops.IMUL: "mul", ops.INEG: "neg", ops.AND: "and",
    ops.OR: "or", ops.XOR: "xor", ops.NOT: "not", ops.IEQ: "eq", ops.INE: "ne",
}  # fmt: skip
_ROUNDED = {ops.FADD: "add", ops.FSUB: "sub", ops.FMUL: "mul", ops.FFMA: "fma"}
_ORDERINGS = {
    ops.FLT: ("lt", "ge"), ops.FLE: ("le", "gt"), ops.FGT: ("gt", "le"), ops.FGE: ("ge", "lt"),
}  # fmt: skip
"""Each comparison and its opposite."""


def _same(shader: "Translator", inst: Inst) -> Expr:
    return shader.builder.apply(_SAME[inst.op.base], inst.op.result, *shader.operands(inst))


def _extreme(shader: "Translator", inst: Inst) -> Expr:
    """Mesa's GLSL compiler crashes on a min of a max of 64-bit integers."""
    if inst.op.result.bits == 32 or shader.builder.is_vulkan:
        return _same(shader, inst)
    a, b = shader.operands(inst)
    if inst.op.base is ops.IMIN:
        return shader.builder.call("min64", lambda a, b: (a < b).choose(a, b), a=a, b=b)
    return shader.builder.call("max64", lambda a, b: (a > b).choose(a, b), a=a, b=b)


def _either_sign(shader: "Translator", inst: Inst) -> Expr:
    """Signed operands stay signed, which saves a cast on each side."""
    op = inst.op
    operands = shader.operands(inst, S32 if op.operands[0] is U32 else None)
    result = BOOL if op.result is BOOL else operands[0].type
    return shader.builder.apply(_EITHER_SIGN[op.base], result, *operands)


def _rounded(shader: "Translator", inst: Inst) -> Expr:
    return rounding.arithmetic(_ROUNDED[inst.op.base], inst.text("round"), *shader.operands(inst))


def _zero_wins(shader: "Translator", inst: Inst) -> Expr:
    primitive, mode = "mul" if inst.op.base is ops.FMULZ else "fma", inst.text("round")

    def body(a: Expr, b: Expr, *addend: Expr) -> Expr:
        zero = (a.eq(0) | b.eq(0)).named("zero")
        factors = (zero.choose(each.like(0), each) for each in (a, b))
        return rounding.arithmetic(primitive, mode, *factors, *addend)

    arguments = dict(zip("abc", shader.operands(inst), strict=False))
    return shader.builder.call(f"{primitive}ZeroWins", body, mode, **arguments)


def _ordering(shader: "Translator", inst: Inst) -> Expr:
    ordered, opposite = _ORDERINGS[inst.op.base]
    if inst.attrs["unordered"]:
        return ~shader.builder.apply(opposite, BOOL, *shader.operands(inst))
    return shader.builder.apply(ordered, BOOL, *shader.operands(inst))


def _equality(shader: "Translator", inst: Inst) -> Expr:
    a, b = shader.operands(inst)
    equal = inst.op.base is ops.FEQ
    if equal != inst.attrs["unordered"]:
        return a.eq(b) if equal else a.ne(b)
    if a.type is F16:
        a, b = a.to(F32), b.to(F32)
    differ = shader.builder.call("lessOrGreater", lambda a, b: (a < b) | (a > b), a=a, b=b)
    return ~differ if equal else differ


def _reciprocal(shader: "Translator", inst: Inst) -> Expr:
    """Integer division is built on a reciprocal within 1 ulp, and a host may be 2.5 ulp off."""
    (x,) = shader.operands(inst)
    source = shader.definition(inst.args[0])
    if source and source.op.base is ops.TO_FLOAT:
        return shader.builder.call("closeReciprocal", _refined_reciprocal, x=x)
    return x.like(1) / x


def _refined_reciprocal(x: Expr) -> Expr:
    estimate = (x.like(1) / x).named("estimate")
    product, error = rounding.product_with_error(x, estimate)
    refined = (estimate + estimate * (x.like(1) - product - error)).named("refined")
    return refined.test("is_nan").choose(estimate, refined)


def _fraction(x: Expr) -> Expr:
    part = (x - x.apply("floor")).named("part")
    return (part >= 1).choose(x.like(1 - 2.0 ** -rounding.PRECISION[x.scalar]), part)


def _scale(x: Expr, power: Expr) -> Expr:
    """A host's ldexp is undefined once a power is out of range, so this goes in three steps."""
    limit = 378 if x.type is F32 else 3066
    whole = power.apply("clamp", -limit, limit).named("whole")
    third = (whole / 3).named("third")
    factor = x.like(1).apply("ldexp", third).named("factor")
    return x * x.like(1).apply("ldexp", whole - third - third) * factor * factor


def _exponent_field(x: Expr) -> tuple[Expr, int, int]:
    """The word with the exponent, the exponent's offset in it, and its width."""
    return (x.cast(U32), 23, 8) if x.type is F32 else (x.cast(PAIR)[1], 20, 11)


def _is_ordinary(x: Expr) -> Expr:
    return x.ne(0) & ~x.test("is_inf") & ~x.test("is_nan")


def _normalized(x: Expr) -> tuple[Expr, Expr]:
    tiny = (abs(x) < 2.0**-100).named("tiny")
    return tiny.choose(x * 2.0**64, x).named("normal"), tiny


def _mantissa(x: Expr) -> Expr:
    normal, _ = _normalized(x)
    word, offset, width = _exponent_field(normal)
    word = bit_insert(word, word.like((1 << width - 1) - 2), word.like(offset), word.like(width))
    bits = word if x.type is F32 else x.builder.compose(normal.cast(PAIR)[0], word)
    return _is_ordinary(x).choose(bits.cast(x.type), x)


def _exponent(x: Expr) -> Expr:
    normal, tiny = _normalized(x)
    word, offset, width = _exponent_field(normal)
    field = bit_extract(word, word.like(offset), word.like(width)).cast(S32)
    bias = (1 << width - 1) - 2
    return _is_ordinary(x).choose(field - tiny.choose(field.like(bias + 64), bias), 0)


def bit_extract(word: Expr, offset: Expr, count: Expr) -> Expr:
    """A field at either end is a shift or a mask. NVIDIA miscompiles a swap of extracted halves."""
    if offset.bits is not None and count.bits:
        if offset.bits + count.bits == 32:
            return word >> offset.bits
        if offset.bits == 0 and word.type is U32:
            return word & (1 << count.bits) - 1
    return word.apply("bit_extract", offset.cast(S32), count.cast(S32))


def bit_insert(word: Expr, field: Expr, offset: Expr, count: Expr) -> Expr:
    return word.apply("bit_insert", field, offset.cast(S32), count.cast(S32))


def _shift(shader: "Translator", inst: Inst) -> Expr:
    op, (value, count) = inst.op, inst.args
    last, source = op.result.bits - 1, shader.definition(count)
    shifted = shader.operand(value, op.result, S32 if op is ops.SHL else None)
    if isinstance(count, Const):
        amount = shader.builder.constant(U32, count.bits & last)
    else:
        amount = shader.operand(count, U32, S32)
        if not (source and source.op is ops.AND and Const(last) in source.args):
            amount &= last
    return shifted << amount if op.base is ops.SHL else shifted >> amount


def _carry(shader: "Translator", inst: Inst) -> Expr:
    if inst.args[2] is FALSE:
        return shader.operand(inst.args[1], U32) > ~shader.operand(inst.args[0], U32)
    a, b, carry = shader.operands(inst)
    return shader.builder.call(
        "carries", lambda a, b, carry: carry.choose(b >= ~a, b > ~a), a=a, b=b, carry=carry
    )


def _extract(shader: "Translator", inst: Inst) -> Expr:
    return shader.natural(inst.args[0], inst.op.operands[0])[inst.number("component")]


def _word(shader: "Translator", inst: Inst) -> Expr:
    return shader.natural(inst.args[0], U64).cast(PAIR)[inst.op is ops.HIGH32]


def _to_integer(shader: "Translator", inst: Inst) -> Expr:
    (x,), mode = shader.operands(inst), inst.text("round")
    whole = x if mode == "zero" else x.apply(rounding.WHOLE[mode])
    return rounding.float_to_integer(whole, inst.op.result)


def widen_halves(word: Expr) -> Expr:
    return word.builder.apply("unpack_halves", Vector(F32, 2), word)


def narrow_halves(low: Expr, high: Expr, mode: str = "even") -> Expr:
    halves = (
        each if each.bits == 0 else rounding.to_half_precision(each, mode) for each in (low, high)
    )
    return low.builder.apply("pack_halves", U32, low.builder.compose(*halves))


def _small_float(x: Expr, width: Expr) -> Expr:
    half = narrow_halves((x > 0).choose(x, 0), x.like(0), "zero")
    return x.test("is_nan").choose(half.like(0x7E00), half) >> width.like(15) - width


def _pack_10_11_11(*channels: Expr) -> Expr:
    builder = channels[0].builder
    fields = (
        builder.call("smallFloat", _small_float, x=x, width=builder.number(U32, width)) << shift
        for x, (shift, width) in zip(channels, ops.SMALL_FLOATS, strict=True)
    )
    return reduce(or_, fields)


def _unpack_10_11_11(word: Expr) -> Expr:
    channels = [
        widen_halves(bit_extract(word, word.like(shift), word.like(width)) << 15 - width)[0]
        for shift, width in ops.SMALL_FLOATS
    ]
    return word.builder.compose(*channels, channels[0].like(1))


def _whole_quads(mask: Expr) -> Expr:
    pairs = [(mask[n] | mask[n] >> 1).named("pairs") for n in (0, 1)]
    return mask.builder.compose(*(((each | each >> 2) & 0x1111_1111) * 15 for each in pairs))


def _first_lane(mask: Expr) -> Expr:
    low, high = (mask.builder.apply("find_lsb", S32, mask[n]).named("first") for n in (0, 1))
    return (low >= 0).choose(low, (high >= 0).choose(high + 32, 0))


def _on_mask(name: str, formula: Formula) -> "Handler":
    return lambda shader, inst: shader.builder.call(
        name, formula, mask=shader.natural(inst.args[0], U64).cast(PAIR)
    )


def _swizzle_add(shader: "Translator", inst: Inst) -> Expr:
    mode = inst.text("round")

    def body(a: Expr, b: Expr, lane: Expr, pattern: Expr) -> Expr:
        choice = (pattern >> ((lane & 3) << 1) & 3).named("choice")
        terms = choice.eq(1).choose(-a, a), choice.eq(2).choose(-b, b)
        return choice.eq(3).choose(b, rounding.arithmetic("add", mode, *terms))

    a, b, lane = shader.operands(inst)
    pattern = lane.like(inst.number("pattern"))
    return shader.builder.call("swizzleAdd", body, mode, a=a, b=b, lane=lane, pattern=pattern)


def flushes_halves(inst: Inst) -> bool:
    """Hosts keep the denormals of halves. Those of floats are left to the host."""
    return bool(inst.attrs.get("ftz")) and inst.op.base is not ops.FCONVERT


def flushed(half: Expr) -> Expr:
    return half.builder.call("flush", lambda x: (abs(x) < 2.0**-14).choose(x * 0, x), x=half)


def flushing_halves(handler: "Handler") -> "Handler":
    def handle(shader: "Translator", inst: Inst) -> Expr | None:
        result = handler(shader, inst)
        return flushed(result) if result and result.type is F16 and flushes_halves(inst) else result

    return handle


def _inline(formula: Formula) -> "Handler":
    return lambda shader, inst: formula(*shader.operands(inst))


def _with_mode(formula: Formula) -> "Handler":
    return lambda shader, inst: formula(*shader.operands(inst), inst.text("round"))


def _conversion(formula: Formula) -> "Handler":
    return lambda shader, inst: formula(*shader.operands(inst), inst.op.result, inst.text("round"))


def _helper(name: str, formula: Formula, *parameters: str) -> "Handler":
    return lambda shader, inst: shader.builder.call(
        name, formula, **dict(zip(parameters, shader.operands(inst), strict=True))
    )


HANDLERS: dict[Op, "Handler"] = {
    **dict.fromkeys(_SAME, _same),
    **dict.fromkeys((ops.IMIN, ops.IMAX), _extreme),
    **dict.fromkeys(_EITHER_SIGN, _either_sign),
    **dict.fromkeys(_ROUNDED, _rounded),
    **dict.fromkeys(_ORDERINGS, _ordering),
    **dict.fromkeys((ops.FMULZ, ops.FFMAZ), _zero_wins),
    **dict.fromkeys((ops.FEQ, ops.FNE), _equality),
    **dict.fromkeys((ops.SHL, ops.SHR), _shift),
    **dict.fromkeys((ops.LOW32, ops.HIGH32), _word),
    ops.COPY: lambda shader, inst: shader.natural(inst.args[0], inst.op.result),
    ops.EXTRACT: _extract,
    ops.FSAT: _inline(lambda x: x.apply("clamp", 0, 1)),
    ops.FROUND: _with_mode(lambda x, mode: x.apply(rounding.WHOLE[mode])),
    ops.FRCP: _reciprocal,
    ops.FFRACT: _helper("fraction", _fraction, "x"),
    ops.FLDEXP: _helper("scale", _scale, "x", "power"),
    ops.FMANTISSA: _helper("mantissa", _mantissa, "x"),
    ops.FEXPONENT: _helper("exponent", _exponent, "x"),
    ops.FCONVERT: _conversion(rounding.float_to_float),
    ops.TO_FLOAT: _conversion(rounding.integer_to_float),
    ops.TO_INT: _to_integer,
    ops.LOW_HALF: _inline(lambda word: word.cast(Vector(F16, 2))[0]),
    ops.HIGH_HALF: _inline(lambda word: word.cast(Vector(F16, 2))[1]),
    ops.PACK_HALVES: _inline(lambda low, high: low.builder.compose(low, high).cast(U32)),
    ops.WIDEN_HALF: _inline(lambda word: widen_halves(word)[0]),
    ops.NARROW_HALVES: _with_mode(narrow_halves),
    ops.PACK_10_11_11: _helper("pack10_11_11", _pack_10_11_11, "r", "g", "b"),
    ops.UNPACK_10_11_11: _helper("unpack10_11_11", _unpack_10_11_11, "word"),
    ops.CARRY: _carry,
    ops.BIT_EXTRACT: _inline(bit_extract),
    ops.BIT_INSERT: _inline(bit_insert),
    ops.POPCOUNT: _inline(lambda word: word.builder.apply("popcount", S32, word)),
    ops.PACK64: _inline(lambda low, high: low.builder.compose(low, high)),
    ops.WHOLE_QUADS: _on_mask("wholeQuads", _whole_quads),
    ops.FIRST_LANE: _on_mask("firstLane", _first_lane),
    ops.SWIZZLE_ADD: _swizzle_add,
}
