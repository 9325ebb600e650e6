"""Short PTX programs with what the PTX manual says that they compute.

A thread gets three 64-bit inputs A, B and C, whose low words are a, b and c, and leaves X or x.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from itertools import product as combinations
from typing import NamedTuple

from tests.frontends.maxwell.exact import (
    NAN,
    WHOLE,
    clamped,
    fused,
    integer,
    number,
    product,
    quotient,
    root,
    rounded,
    saturated,
)

FRAME = """
.visible .entry kernel(.param .u64 data) {{
.reg .b64 A, B, C, X, Y, at; .reg .b32 a, b, c, x, y, z; .reg .b16 h, i; .reg .pred p, q;
ld.param.u64 at, [data]; mov.u32 y, %tid.x; mad.wide.u32 at, y, 32, at;
ld.global.v2.b64 {{A, B}}, [at]; ld.global.b64 C, [at+16];
cvt.u32.u64 a, A; cvt.u32.u64 b, B; cvt.u32.u64 c, C;
{body};
st.global.{result};
}}
"""
ORDERS = {
    "eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le, "gt": operator.gt,
    "ge": operator.ge,
}  # fmt: skip


class Kernel(NamedTuple):
    body: str
    inputs: str
    """The kind of number that A, B and C hold: int, f16 (pairs), f32 or f64."""
    expected: Callable
    """From A, B and C; None where PTX leaves the result open."""

    @property
    def width(self):
        return 64 if " X," in self.body.rpartition(";")[2] else 32

    @property
    def ptx(self):
        result = "b64 [at+24], X" if self.width == 64 else "b32 [at+24], x"
        return FRAME.format(body=self.body, result=result)


def on_integers(body, type, function):
    return Kernel(body, "int", lambda *words: function(*(integer(each, type) for each in words)))


def on_floats(body, width, function, ftz=False):
    def expected(*words):
        return function(*(number(each, width, ftz) for each in words))

    return Kernel(body, f"f{width}", expected)


def truncating_division(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def integer_arithmetic(type):
    width = int(type[1:])
    x, a, b, c = "XABC" if width == 64 else "xabc"
    rows = {
        f"sub.{type} {x}, {a}, {b}": lambda a, b, c: a - b,
        f"add.{type} {x}, {a}, {b}; add.{type} {x}, {x}, {c}": lambda a, b, c: a + b + c,
        f"sub.{type} {x}, {a}, {b}; sub.{type} {x}, {x}, {c}": lambda a, b, c: a - b - c,
        f"add.{type} {x}, {a}, {b}; add.{type} {x}, {x}, -5": lambda a, b, c: a + b - 5,
        f"mad.lo.{type} {x}, {a}, {b}, {c}": lambda a, b, c: a * b + c,
        f"mad.hi.{type} {x}, {a}, {b}, {c}": lambda a, b, c: (a * b >> width) + c,
        f"mul.hi.{type} {x}, {a}, 1000003": lambda a, b, c: a * 1000003 >> width,
        f"min.{type} {x}, {a}, {b}": lambda a, b, c: min(a, b),
        f"max.{type} {x}, {a}, {b}": lambda a, b, c: max(a, b),
        f"div.{type} {x}, {a}, {b}": lambda a, b, c: truncating_division(a, b) if b else None,
        f"rem.{type} {x}, {a}, 7": lambda a, b, c: a - truncating_division(a, 7) * 7,
        f"sad.{type} {x}, {a}, {b}, {c}": lambda a, b, c: abs(a - b) + c,
        f"shr.{type} {x}, {a}, b": lambda a, b, c: a >> min(b % 2**32, 64),
        f"shr.{type} {x}, {a}, 13": lambda a, b, c: a >> 13,
        f"shl.b{width} {x}, {a}, 5; sub.{type} {x}, {b}, {x}": lambda a, b, c: b - (a << 5),
        f"bfind.{type} x, {a}": lambda a, b, c: max(a, ~a).bit_length() - 1,
        f"bfind.shiftamt.{type} x, {a}": lambda a, b, c: (
            width - max(a, ~a).bit_length() if max(a, ~a) else -1
        ),
        f"and.b32 y, b, 63; and.b32 z, c, 63; bfe.{type} {x}, {a}, y, z": lambda a, b, c: (
            c & 63 and integer(a >> (b & 63), f"{type[0]}{c & 63}")
        ),
    }
    for name, order in ORDERS.items():
        rows[f"set.{name}.u32.{type} x, {a}, {b}"] = lambda a, b, c, order=order: -order(a, b)
    return [on_integers(body, type, function) for body, function in rows.items()]


def permuted(a, b, selectors):
    def byte(selector):
        value = (b << 32 | a) >> 8 * (selector & 7) & 255
        return (255 if value >> 7 else 0) if selector & 8 else value

    return sum(byte(selectors >> 4 * n & 15) << 8 * n for n in range(4))


def permuted_by_mode(source_of, a, b, c):
    return permuted(a, b, sum(source_of(c & 3, n) << 4 * n for n in range(4)))


def looked_up(table, a, b, c):
    rows = ((a >> n & 1) * 4 + (b >> n & 1) * 2 + (c >> n & 1) for n in range(32))
    return sum((table >> row & 1) << n for n, row in enumerate(rows))


def inserted(a, b, c):
    mask = (1 << (c >> 8 & 63)) - 1 << (c & 63)
    return b & ~mask | a << (c & 63) & mask


def bit_operations():
    modes = {
        "f4e": lambda s, n: s + n,
        "b4e": lambda s, n: (s - n) % 8,
        "rc8": lambda s, n: s,
        "ecl": max,
        "ecr": min,
        "rc16": lambda s, n: 2 * (s & 1) + (n & 1),
    }
    words = {
        "prmt.b32 x, a, b, c": permuted,
        "prmt.b32 x, a, b, 0xd1a6": lambda a, b, c: permuted(a, b, 0xD1A6),
        **{f"prmt.b32.{m} x, a, b, c": partial(permuted_by_mode, f) for m, f in modes.items()},
        **{f"lop3.b32 x, a, b, c, {t}": partial(looked_up, t) for t in (0x1B, 0x96, 0xCA, 0xE8)},
        "shl.b32 x, a, b": lambda a, b, c: a << min(b, 32),
        "shf.l.clamp.b32 x, a, b, c": lambda a, b, c: (b << 32 | a) << min(c, 32) >> 32,
        "shf.l.wrap.b32 x, a, b, c": lambda a, b, c: (b << 32 | a) << c % 32 >> 32,
        "shf.r.clamp.b32 x, a, b, c": lambda a, b, c: (b << 32 | a) >> min(c, 32),
        "shf.r.wrap.b32 x, a, b, c": lambda a, b, c: (b << 32 | a) >> c % 32,
        "shf.l.wrap.b32 x, a, b, 7": lambda a, b, c: (b << 32 | a) << 7 >> 32,
        "and.b32 y, c, 63; bfe.u32 z, c, 8, 6; bfi.b32 x, a, b, y, z": inserted,
        "brev.b32 x, a": lambda a, b, c: int(f"{a:032b}"[::-1], 2),
        "clz.b32 x, a": lambda a, b, c: 32 - a.bit_length(),
        "cnot.b32 x, a": lambda a, b, c: not a,
        "mad.wide.u32 X, a, b, 77": lambda a, b, c: a * b + 77,
        "mul24.hi.u32 x, a, b": lambda a, b, c: (a % 2**24) * (b % 2**24) >> 16,
        "add.cc.u32 y, a, b; addc.cc.u32 y, y, c; addc.u32 x, 0, 0": lambda a, b, c: (
            (a + b) % 2**32 + (a + b >> 32) + c >> 32
        ),
        "sub.cc.u32 y, a, b; subc.u32 x, c, 0": lambda a, b, c: c - (a < b),
        "mad.lo.cc.u32 y, a, b, c; madc.hi.u32 x, a, b, 0": lambda a, b, c: a * b + c >> 32,
    }
    signed = {
        "add.sat.s32 x, a, b": lambda a, b, c: clamped(a + b, "s32"),
        "sub.sat.s32 x, a, b": lambda a, b, c: clamped(a - b, "s32"),
        "mad.hi.sat.s32 x, a, b, c": lambda a, b, c: clamped((a * b >> 32) + c, "s32"),
        "mul.wide.s32 X, a, b": lambda a, b, c: a * b,
        "mad24.lo.s32 x, a, b, c": lambda a, b, c: integer(a, "s24") * integer(b, "s24") + c,
        "abs.s32 x, a": lambda a, b, c: abs(a),
        "slct.b32.s32 x, a, b, c": lambda a, b, c: a if c >= 0 else b,
        "setp.lt.s32 p, a, b; setp.gt.xor.s32 p|q, b, c, p; selp.b32 y, 1, 0, p; "
        "selp.b32 z, 2, 0, q; or.b32 x, y, z": lambda a, b, c: 1 if (a < b) ^ (b > c) else 2,
    }
    wide = {
        "shl.b64 X, A, b": lambda a, b, c: a << min(b % 2**32, 64),
        "shl.b64 X, A, 41": lambda a, b, c: a << 41,
        "abs.s64 X, A": lambda a, b, c: abs(a),
        "neg.s64 X, A; sub.s64 X, X, B": lambda a, b, c: -a - b,
        "popc.b64 x, A": lambda a, b, c: (a % 2**64).bit_count(),
    }
    tables = (("u32", words), ("s32", signed), ("s64", wide))
    return [on_integers(body, type, f) for type, rows in tables for body, f in rows.items()]


def extreme(choose, a, b):
    numbers = [each for each in (a, b) if each == each] or [math.nan]
    return choose(numbers, key=lambda each: (each, math.copysign(1, each)))


def float_arithmetic(width, mode, ftz):
    x, a, b, c = "XABC" if width == 64 else "xabc"
    form = f"r{mode}{'.ftz' * ftz}.f{width} {x}, {a}"
    rows = {
        f"sub.{form}, {b}": lambda a, b, c: fused(a, 1.0, -b, mode),
        f"mul.{form}, {b}": lambda a, b, c: product(a, b),
        f"fma.{form}, {b}, {c}": partial(fused, mode=mode),
    }
    if not ftz and mode in "nm":
        rows[f"div.{form}, {b}"] = lambda a, b, c: quotient(a, b)
        rows[f"rcp.{form}"] = lambda a, b, c: quotient(1.0, a)
        rows[f"sqrt.{form}"] = lambda a, b, c: root(a)
    if mode == "n":
        plain = form.removeprefix("rn")
        rows[f"min{plain}, {b}"] = lambda a, b, c: extreme(min, a, b)
        rows[f"max{plain}, {b}"] = lambda a, b, c: extreme(max, a, b)
    if (width, mode, ftz) == (32, "n", False):
        rows[f"fma.rn.sat.f32 x, {a}, {b}, {c}"] = lambda a, b, c: saturated(fused(a, b, c))
    return [
        on_floats(body, width, lambda *n, f=function: rounded(f(*n), width, mode, ftz), ftz)
        for body, function in rows.items()
    ]


def float_test(name, a, b, c=None):
    if a != a or b != b:
        return name.endswith("u") or name == "nan"
    return ORDERS[name[:2]](a, b) if name[:2] in ORDERS else name == "num"


def float_comparisons():
    for name in ("lt", "ne", "geu", "equ", "num", "nan"):
        test = partial(float_test, name)
        yield on_floats(f"set.{name}.u32.f32 x, a, b", 32, lambda *n, test=test: -test(*n))
        yield on_floats(f"setp.{name}.f64 p, A, B; selp.b32 x, 1, 0, p", 64, test)
    yield on_floats("set.gt.ftz.f32.f32 x, a, b", 32, lambda a, b, c: rounded(a > b), ftz=True)
    yield Kernel("slct.b32.f32 x, a, b, c", "f32", lambda a, b, c: a if number(c) >= 0 else b)


def to_integer(type, source, mode, a, b, c):
    if a != a:
        # ptxas makes these of two conversions, and the second changes the first one's answer.
        if source == 16 or (source == 64 and int(type[1:]) < 32):
            return None
        return (source == 64 or type[1:] == "64") << int(type[1:]) - 1
    return clamped(WHOLE[mode](a) if math.isfinite(a) else a, type)


def to_whole(width, mode, a, b, c):
    return rounded(math.copysign(WHOLE[mode](a), a) if math.isfinite(a) else a, width)


def conversion(options, target, source):
    """16-bit floats have registers of their own."""
    result = "X" if target[1:] == "64" else "i" if target == "f16" else "x"
    operand = "A" if source[1:] == "64" else "h" if source == "f16" else "a"
    before, after = "cvt.u16.u32 h, a; " * (operand == "h"), "; cvt.u32.u16 x, i" * (result == "i")
    return f"{before}cvt{options}.{target}.{source} {result}, {operand}{after}"


def conversions():
    types = ("u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64")
    for index, (type, width) in enumerate(combinations(types, (16, 32, 64))):
        mode = "nzmp"[index % 4]
        body = conversion(f".r{mode}", f"f{width}", type)
        yield on_integers(body, type, lambda a, b, c, w=width, m=mode: rounded(a, w, m))
        body = conversion(f".r{mode}i", type, f"f{width}")
        yield on_floats(body, width, partial(to_integer, type, width, mode))
    for mode, width in combinations("nzmp", (16, 32, 64)):
        body = conversion(f".r{mode}i", f"f{width}", f"f{width}")
        yield on_floats(body, width, partial(to_whole, width, mode))
        for target in (16, 32, 64):
            if target < width or (target > width and mode == "n"):
                body = conversion(f".r{mode}" * (target < width), f"f{target}", f"f{width}")
                yield on_floats(body, width, lambda a, b, c, w=target, m=mode: rounded(a, w, m))
    for target, source in (("u8", "s32"), ("s8", "u32"), ("s16", "s32"), ("u32", "s8")):
        body = conversion(".sat", target, source)
        yield on_integers(body, source, lambda a, b, c, t=target: clamped(a, t))
        yield on_integers(
            conversion("", target, source), source, lambda a, b, c, t=target: integer(a, t)
        )
    yield on_integers("cvt.sat.s32.u32 x, a", "u32", lambda a, b, c: clamped(a, "s32"))
    yield on_integers("abs.s32 y, a; cvt.rn.f32.u32 x, y", "s32", lambda a, b, c: rounded(abs(a)))
    yield on_floats("cvt.sat.f32.f32 x, a", 32, lambda a, b, c: rounded(saturated(a)))


def on_halves(body, function, ftz=False):
    def expected(*words):
        low, high = (function(*(number(each >> at, 16, ftz) for each in words)) for at in (0, 16))
        return None if NAN in (low, high) else high << 16 | low

    return Kernel(body, "f16", expected)


def half_arithmetic():
    rows = {
        "sub.f16x2 x, a, b": lambda a, b, c: fused(a, 1.0, -b),
        "mul.f16x2 x, a, b": lambda a, b, c: product(a, b),
        "fma.rn.f16x2 x, a, b, c": fused,
        "fma.rn.sat.f16x2 x, a, b, c": lambda a, b, c: saturated(fused(a, b, c)),
        "set.le.f16x2.f16x2 x, a, b": lambda a, b, c: float(a <= b),
    }
    for body, function in rows.items():
        yield on_halves(body, lambda *n, f=function: rounded(f(*n), 16))
    yield on_halves(
        "add.ftz.f16x2 x, a, b", lambda a, b, c: rounded(fused(a, 1.0, b), 16, ftz=True), True
    )
    yield on_halves("set.neu.u32.f16x2 x, a, b", lambda a, b, c: 0xFFFF * (a != b))
    yield on_halves(
        "setp.gt.f16x2 p|q, a, b; selp.b32 y, 1, 0, p; selp.b32 z, 65536, 0, q; or.b32 x, y, z",
        lambda a, b, c: a > b,
    )
    yield on_halves(
        "mov.b32 y, 0xc0003e00; mul.f16x2 y, a, y; mov.b32 z, 0x3c013c01; mul.f16x2 x, b, z",
        lambda a, b, c: rounded(product(b, 1 + 2**-10), 16),
    )


def part(word, sign, selector):
    width = {"b": 8, "h": 16, "": 32}[selector[1:2]]
    return integer(word >> width * int(selector[2:] or 0), f"{sign}{width}")


def video_result(operation, signs, selectors, then, saturates, a, b, c):
    value = operation(*map(part, (a, b), signs[1:], selectors))
    merged = {".h1": (16, 16), ".h0": (0, 16), ".b0": (0, 8), ".b2": (16, 8)}
    offset, width = merged.get(then, (0, 32))
    if saturates:
        value = clamped(value, f"{signs[0]}{width}")
    if then in (".add", ".min", ".max"):
        return {".add": sum, ".min": min, ".max": max}[then]((value, part(c, signs[0], "")))
    mask = (1 << width) - 1 << offset
    return c & ~mask | value << offset & mask


def video():
    operations = {
        "vadd": operator.add,
        "vsub": operator.sub,
        "vabsdiff": lambda a, b: abs(a - b),
        "vmin": min,
        "vmax": max,
        "vshr": lambda a, b: a >> min(b, 32),
        "vshl": lambda a, b: a << b % 32,
    }
    forms = (
        ("sss", ("", ""), ".max", True),
        ("uuu", ("", ""), ".min", True),
        ("usu", (".b2", ".h1"), ".add", True),
        ("sus", (".h0", ".b3"), ".b2", True),
        ("ssu", ("", ""), ".h1", False),
        ("uss", (".h1", ""), ".add", False),
    )
    for (name, operation), (signs, selectors, then, sat) in combinations(operations.items(), forms):
        if name.startswith("vsh"):
            signs, sat = signs[:2] + "u", sat and name == "vshr"
            then = ".add" if name == "vshl" and then in (".min", ".max") else then
        types = "".join(f".{sign}32" for sign in signs)
        mode = {"vshr": ".clamp", "vshl": ".wrap"}.get(name, "")
        second, merge = (then, "") if len(then) == 4 else ("", then)
        operands = "x{}, a{}, b{}, c".format(merge, *selectors)
        body = f"{name}{types}{'.sat' * sat}{mode}{second} {operands}"
        yield Kernel(body, "int", partial(video_result, operation, signs, selectors, then, sat))
    rows = {
        "vset.s32.u32.lt x, a, b": lambda a, b, c: part(a, "s", "") < b,
        "vset.u32.s32.ge.add x, a.b1, b.h1, c": lambda a, b, c: (
            c + (part(a, "u", ".b1") >= part(b, "s", ".h1"))
        ),
        "vmad.u32.u32.u32 x, a.h0, b.h1, c": lambda a, b, c: (a & 0xFFFF) * (b >> 16) + c,
        "vmad.u32.u32.u32.po.shr15 x, a.h0, b.b0, c": lambda a, b, c: (
            (a & 0xFFFF) * (b & 255) + c + 1 >> 15
        ),
        "vmad.s32.s32.s32.sat.shr7 x, a, b.h1, -c": lambda a, b, c: clamped(
            part(a, "s", "") * part(b, "s", ".h1") - part(c, "s", "") >> 7, "s32"
        ),
        "vmad.u32.u32.u32.sat x, a, b, c": lambda a, b, c: clamped(a * b + c, "u32"),
        "vabsdiff4.u32.u32.u32.add x, a, b, c": lambda a, b, c: (
            c + sum(abs(part(a, "u", f".b{n}") - part(b, "u", f".b{n}")) for n in range(4))
        ),
        "vabsdiff4.s32.s32.s32.sat x.b20, a, b, c": lambda a, b, c: (
            c & 0xFF00FF00
            | sum(
                min(abs(part(a, "s", f".b{n}") - part(b, "s", f".b{n}")), 127) << 8 * n
                for n in (0, 2)
            )
        ),
    }
    yield from (on_integers(body, "u32", function) for body, function in rows.items())


def atomics():
    """On the thread's own copy of A, in global and in shared memory."""
    changes = {
        "inc.u32 y, [@], b": ("u32", lambda a, b, c: 0 if a >= b else a + 1),
        "dec.u32 y, [@], b": ("u32", lambda a, b, c: b if a == 0 or a > b else a - 1),
        "min.s32 y, [@], b": ("s32", lambda a, b, c: min(a, b)),
        "cas.b32 y, [@], b, c": ("u32", lambda a, b, c: c if a == b else a),
        "cas.b32 y, [@], 0, c": ("u32", lambda a, b, c: c if a == 0 else a),
        "cas.b32 y, [@], b, 0": ("u32", lambda a, b, c: 0 if a == b else a),
        "cas.b64 Y, [@], B, C": ("u64", lambda a, b, c: c if a == b else a),
        "add.u64 Y, [@], B": ("u64", lambda a, b, c: a + b),
        "max.s64 Y, [@], B": ("s64", lambda a, b, c: max(a, b)),
    }
    shared = ".shared .b64 s[256]; mov.u32 z, s; mad.lo.u32 z, y, 8, z; st.shared.b64 [z], A; "
    for change, (type, function) in changes.items():
        result = "b64 X" if type.endswith("64") else "b32 x"
        for space, address, before in (("global", "at", ""), ("shared", "z", shared)):
            body = f"{before}atom.{space}.{change}; ld.volatile.{space}.{result}, [@]"
            yield on_integers(body.replace("@", address), type, function)


def memory():
    rows = {
        "ld.global.s8 x, [at+1]": lambda a, b, c: part(a, "s", ".b1"),
        "ld.global.nc.s16 x, [at+10]": lambda a, b, c: part(b, "s", ".h1"),
        "st.u8 [at+2], b; ld.volatile.b32 x, [at]": lambda a, b, c: a & ~0xFF0000 | (b & 255) << 16,
        ".shared .b32 s[256]; .local .b32 l[4]; cvta.shared.u64 X, s; mad.wide.u32 X, y, 4, X; "
        "cvta.local.u64 Y, l; setp.lt.u32 p, a, b; selp.b64 Y, X, Y, p; setp.lt.u32 q, b, c; "
        "selp.b64 Y, Y, at, q; st.volatile.b32 [Y], c; ld.volatile.b32 y, [Y]; "
        "ld.global.b32 z, [at]; add.u32 x, y, z": lambda a, b, c: c + (a if b < c else c),
    }
    return [on_integers(body, "u32", function) for body, function in rows.items()]


KERNELS = [
    *(each for type in ("u32", "s32", "u64", "s64") for each in integer_arithmetic(type)),
    *bit_operations(),
    *(each for mode in "nzmp" for each in float_arithmetic(32, mode, False)),
    *(each for mode in "nzm" for each in float_arithmetic(64, mode, False)),
    *float_arithmetic(32, "n", True),
    *float_comparisons(),
    *conversions(),
    *half_arithmetic(),
    *video(),
    *atomics(),
    *memory(),
]
