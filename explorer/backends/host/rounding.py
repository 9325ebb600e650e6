"""Directed rounding and halves, on hosts that only round to nearest.

A result is computed to nearest, the sign of its error is found exactly, and it is moved by one unit
in the last place if it fell on the wrong side.
"""

from collections.abc import Callable

from explorer.backends.host.values import Expr
from explorer.ir.types import F16, F32, F64, U32, Type

PRECISION = {F32: 24, F64: 53}
WHOLE = {"even": "round_even", "zero": "trunc", "down": "floor", "up": "ceil"}
_LARGEST = {F32: (2 - 2.0**-23) * 2.0**127, F64: (2 - 2.0**-52) * 2.0**1023}
_LARGEST_HALF = 65504.0
_EXPONENT = 0x7F800000


def sum_with_error(a: Expr, b: Expr, name: str) -> tuple[Expr, Expr]:
    """Knuth's two-sum: the rounded sum, and exactly what it lacks."""
    total = (a + b).named(name)
    part = (total - a).named(f"{name}Part")
    return total, ((a - (total - part)) + (b - part)).named(f"{name}Error")


def product_with_error(a: Expr, b: Expr) -> tuple[Expr, Expr]:
    """Dekker's product, since a host's fma need not be fused."""
    (a_high, a_low), (b_high, b_low) = _split(a, "a"), _split(b, "b")
    product = (a * b).named("product")
    error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    return product, error.named("productError")


def _split(x: Expr, name: str) -> tuple[Expr, Expr]:
    if x.type is F32:
        high = (x.cast(U32) & 0xFFFFF000).cast(F32).named(f"{name}High")
    else:
        scaled = (x * (2.0**27 + 1)).named(f"{name}Scaled")
        high = (scaled - (scaled - x)).named(f"{name}High")
    return high, (x - high).named(f"{name}Low")


def corrected(nearest: Expr, too_low: Expr, too_high: Expr, mode: str) -> Expr:
    bits, largest = PRECISION[nearest.scalar], _LARGEST[nearest.scalar]
    # Just over half a unit in the last place, so that adding it rounds to the next number.
    step = (abs(nearest) * (2.0**-bits + 2.0 ** (1 - 2 * bits))).named("nudge")

    def up() -> Expr:
        return too_low.choose((nearest + step).apply("max", -largest), nearest)

    def down() -> Expr:
        return too_high.choose((nearest - step).apply("min", largest), nearest)

    if mode == "zero":
        return (nearest < 0).choose(up(), down())
    return up() if mode == "up" else down()


def _fma_with_error(a: Expr, b: Expr, c: Expr) -> tuple[Expr, Expr]:
    product, product_error = product_with_error(a, b)
    small, small_error = sum_with_error(c, product_error, "small")
    large, large_error = sum_with_error(product, small, "large")
    usable = ~large_error.test("is_nan")
    result = usable.choose(large + (large_error + small_error), a.apply("fma", b, c)).named("fused")
    return result, large - result + large_error + small_error


_WITH_ERROR: dict[str, Callable[..., tuple[Expr, Expr]]] = {
    "add": lambda a, b: sum_with_error(a, b, "sum"),
    "sub": lambda a, b: sum_with_error(a, (-b).named("negated"), "sum"),
    "mul": product_with_error,
    "fma": _fma_with_error,
}


def arithmetic(primitive: str, mode: str, *operands: Expr) -> Expr:
    """add, sub, mul or fma at any width and in any direction."""
    first = operands[0]
    if first.type is F16 and (mode != "even" or primitive == "fma" or not first.builder.is_vulkan):
        return _half_arithmetic(primitive, mode, *(each.to(F32) for each in operands))
    if mode == "even":
        if primitive == "fma" and first.builder.adjustments.spell_out_fma:
            return _fused(*operands)
        return first.builder.apply(primitive, first.type, *operands)

    def body(*parameters: Expr) -> Expr:
        nearest, error = _WITH_ERROR[primitive](*parameters)
        overflowed = nearest.test("is_inf")
        for each in parameters:
            overflowed &= ~each.test("is_inf")
        error = overflowed.choose(-nearest, error).named("error")
        return corrected(nearest, error > 0, error < 0, mode)

    name = f"{primitive}Round{mode.title()}"
    return first.builder.call(name, body, **dict(zip("abc", operands, strict=False)))


def _fused(a: Expr, b: Expr, c: Expr) -> Expr:
    """The product of two floats is exact as a double."""
    if a.type is F32:
        return (a.to(F64) * b.to(F64) + c.to(F64)).to(F32)
    return a.builder.call("fused", lambda *terms: _fma_with_error(*terms)[0], a=a, b=b, c=c)


def _half_arithmetic(primitive: str, mode: str, *operands: Expr) -> Expr:
    if primitive == "fma" and mode == "even":
        a, b, c = operands
        wide = a.builder.call("fmaRoundOdd", _fma_to_odd, a=a, b=b, c=c)
    else:
        wide = arithmetic(primitive, mode, *operands)
    return to_half_precision(wide, mode).to(F16)


def _fma_to_odd(a: Expr, b: Expr, c: Expr) -> Expr:
    """The product of two halves is exact, and an odd last bit makes a second rounding harmless."""
    total, error = sum_with_error((a * b).named("product"), c, "sum")
    bits = total.cast(U32).named("bits")
    truncated = (error * total < 0).choose(bits - 1, bits)
    return (error.eq(0) | error.test("is_nan")).choose(total, (truncated | 1).cast(F32))


def to_half_precision(x: Expr, mode: str) -> Expr:
    """The float that a half would hold. Hosts differ in how their own conversion rounds."""

    def body(x: Expr) -> Expr:
        exponent = (x.cast(U32) & _EXPONENT).apply("clamp", F32.encode(2.0**-14), 142 << 23)
        unit = (exponent - (10 << 23)).named("unit")
        units = (x * (unit.like(254 << 23) - unit).cast(F32)).apply(WHOLE[mode])
        rounded = (units * unit.cast(F32)).named("rounded")
        infinite = x.like(float("inf"))
        above = infinite if mode in ("even", "up") else x.like(_LARGEST_HALF)
        below = x.like(float("-inf") if mode in ("even", "down") else -_LARGEST_HALF)
        beyond = (abs(rounded) > _LARGEST_HALF) & ~x.test("is_inf")
        return beyond.choose((x > 0).choose(above, below), rounded)

    return x.builder.call(f"toHalf{'' if mode == 'even' else mode.title()}", body, x=x)


def _narrow_to_odd(x: Expr) -> Expr:
    """A double as a float that rounds to the same half, since it is never taken for a tie."""
    nearest = x.to(F32).named("nearest")
    bits, back = nearest.cast(U32).named("bits"), nearest.to(F64).named("back")
    truncated = (abs(back) > abs(x)).choose(bits - 1, bits)
    return ((back < x) | (back > x)).choose((truncated | 1).cast(F32), nearest)


def float_to_float(x: Expr, type: Type, mode: str) -> Expr:
    if type.bits > x.scalar.bits:
        return x.to(type)
    if type is F16:
        single = x if x.type is F32 else x.builder.call("narrowRoundOdd", _narrow_to_odd, x=x)
        return to_half_precision(single, mode).to(F16)
    if mode == "even":
        return x.to(type)

    def body(x: Expr) -> Expr:
        nearest = x.to(type).named("nearest")
        return corrected(nearest, nearest.to(x.type) < x, nearest.to(x.type) > x, mode)

    return x.builder.call(f"narrowRound{mode.title()}", body, x=x)


def _limit(type: Type) -> float:
    return float(1 << type.bits - type.is_signed)


def float_to_integer(x: Expr, type: Type) -> Expr:
    """Truncates and saturates, and NaN gives 0. A host leaves all but the first undefined."""

    def body(x: Expr) -> Expr:
        inside = x.apply("max", -_limit(type) if type.is_signed else 0)
        if type.bits == 64 and not x.builder.is_vulkan:
            inside = inside.to(F64)  # NVIDIA's GLSL compiler converts a float by way of 32 bits
        inside = inside.to(type)
        clamped = (x >= _limit(type)).choose(inside.like(int(_limit(type)) - 1), inside)
        return x.test("is_nan").choose(inside.like(0), clamped)

    name = f"to{'Int' if type.is_signed else 'Uint'}{'64' if type.bits == 64 else ''}"
    return x.builder.call(name, body, x=x.to(F32) if x.type is F16 else x)


def integer_to_float(x: Expr, type: Type, mode: str) -> Expr:
    if type is F16:
        return float_to_float(integer_to_float(x, F32, mode), F16, mode)
    if mode == "even" or x.scalar.bits < PRECISION[type]:
        return x.to(type)

    def body(x: Expr) -> Expr:
        nearest = x.to(type).named("nearest")
        back = float_to_integer(nearest, x.scalar).named("back")
        return corrected(nearest, back < x, (back > x) | (nearest >= _limit(x.scalar)), mode)

    name = f"to{'Float' if type is F32 else 'Double'}Round{mode.title()}"
    return x.builder.call(name, body, x=x)
