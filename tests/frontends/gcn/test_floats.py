"""Float opcodes against the instruction set's definitions, written in plain Python."""

import math
import struct
from itertools import product

import pytest

from tests.frontends.gcn.running import MODE, f32, from_f32, in_lanes, lift

INF, NAN, LARGEST = math.inf, math.nan, from_f32(0x7F7FFFFF)
DENORMAL = 2.0**-130
KEEP_DENORMALS, ROUND_UP, NO_DX10_CLAMP = MODE | 3 << 16, MODE | 1 << 12, MODE & ~(1 << 21)


def floats(body, rows, mode=MODE):
    got, _ = in_lanes(
        body, [[f32(x) if type(x) is float else x for x in row] for row in rows], mode=mode
    )
    return [row[0] for row in got]


def shown(value):
    """Tells -0 from 0, and lets NaN equal NaN."""
    return repr(from_f32(f32(value))) if type(value) is float else value & 0xFFFFFFFF


EXACT = [
    ("v_mul_legacy_f32 v10, v1, v2", {(0.0, INF): 0.0, (NAN, 0.0): 0.0, (3.0, -2.0): -6.0}),
    ("v_mad_legacy_f32 v10, v1, v2, v3", {(0.0, INF, 2.0): 2.0, (3.0, 2.0, 1.0): 7.0}),
    (
        "v_mov_b32 v10, v3; v_mac_legacy_f32 v10, v1, v2",
        {(0.0, INF, 2.0): 2.0, (3.0, 2.0, 1.0): 7.0},
    ),
    # (1 + 2^-12)^2 = 1 + 2^-11 + 2^-24: only a fused product keeps the last term.
    ("v_mad_f32 v10, v1, v1, v2", {(1 + 2**-12, -1 - 2**-11): 0.0}),
    ("v_fma_f32 v10, v1, v1, v2", {(1 + 2**-12, -1 - 2**-11): 2**-24}),
    ("v_madmk_f32 v10, v1, 0x41200000, v2", {(2.0, 3.0): 23.0}),
    ("v_madak_f32 v10, v1, v2, 0x41200000", {(2.0, 3.0): 16.0}),
    ("v_min_f32 v10, v1, v2", {(NAN, 1.0): 1.0, (1.0, NAN): 1.0, (2.0, -1.0): -1.0}),
    ("v_min_legacy_f32 v10, v1, v2", {(NAN, 1.0): 1.0, (1.0, NAN): NAN, (-1.0, 2.0): -1.0}),
    ("v_max_legacy_f32 v10, v1, v2", {(NAN, 1.0): 1.0, (1.0, NAN): NAN, (3.0, 2.0): 3.0}),
    ("v_min3_f32 v10, v1, v2, v3", {(3.0, NAN, 2.0): 2.0, (1.0, 2.0, 3.0): 1.0}),
    (
        "v_med3_f32 v10, v1, v2, v3",
        {(3.0, 1.0, 2.0): 2.0, (NAN, 2.0, 1.0): 1.0, (2.0, NAN, 1.0): 1.0, (2.0, 1.0, NAN): 1.0},
    ),
    (
        "v_mullit_f32 v10, v1, v2, v3",
        {(2.0, 3.0, 1.0): 6.0, (2.0, 3.0, 0.0): -LARGEST, (2.0, -INF, 1.0): -LARGEST},
    ),
    ("v_trunc_f32 v10, v1", {(-2.5,): -2.0, (2.75,): 2.0}),
    ("v_ceil_f32 v10, v1", {(-0.5,): -0.0, (2.25,): 3.0}),
    ("v_rndne_f32 v10, v1", {(2.5,): 2.0, (3.5,): 4.0}),
    ("v_fract_f32 v10, v1", {(-0.25,): 0.75, (-(2.0**-30),): 1 - 2**-24}),
    ("v_rcp_clamp_f32 v10, v1", {(0.0,): LARGEST, (-DENORMAL,): -LARGEST, (4.0,): 0.25}),
    ("v_rcp_legacy_f32 v10, v1", {(0.0,): 0.0, (4.0,): 0.25}),
    ("v_rsq_clamp_f32 v10, v1", {(0.0,): LARGEST, (4.0,): 0.5, (-1.0,): NAN}),
    ("v_rsq_legacy_f32 v10, v1", {(0.0,): 0.0, (4.0,): 0.5}),
    ("v_log_clamp_f32 v10, v1", {(0.0,): -LARGEST, (8.0,): 3.0}),
    ("v_log_legacy_f32 v10, v1", {(8.0,): 3.0}),
    ("v_exp_legacy_f32 v10, v1", {(3.0,): 8.0}),
    ("v_sin_f32 v10, v1", {(0.25,): 1.0, (-0.25,): -1.0}),
    ("v_cos_f32 v10, v1", {(0.5,): -1.0}),
    ("v_ldexp_f32 v10, v1, v2", {(3.0, -1): 1.5, (1.0, 200): INF}),
    ("v_frexp_mant_f32 v10, v1", {(12.0,): 0.75, (INF,): INF}),
    ("v_frexp_exp_i32_f32 v10, v1", {(12.0,): 4, (0.125,): -2}),
    ("v_cvt_i32_f32 v10, v1", {(-2.75,): -2, (1e20,): 2**31 - 1, (NAN,): 0}),
    ("v_cvt_u32_f32 v10, v1", {(-2.75,): 0, (1e20,): 2**32 - 1}),
    ("v_cvt_flr_i32_f32 v10, v1", {(-2.25,): -3, (2.75,): 2}),
    ("v_cvt_rpi_i32_f32 v10, v1", {(-2.5,): -2, (2.5,): 3, (0.5 - 2**-25,): 0}),
    ("v_cvt_off_f32_i4 v10, v1", {(8,): -0.5, (7,): 0.4375, (0x1F,): -0.0625}),
    ("v_cvt_f32_ubyte2 v10, v1", {(0x11FF2233,): 255.0}),
    ("v_cvt_f16_f32 v10, v1", {(1.0,): 0x3C00, (65520.0,): 0x7C00, (2.0**-24,): 1}),
    ("v_cvt_f32_f16_e64 v10, -|v1|", {(0xFFFF3C00,): -1.0, (0x8001,): -(2.0**-24)}),
    ("v_cvt_pkrtz_f16_f32 v10, v1, v2", {(1 + 3 * 2**-12, -1e9): 0xFBFF3C00}),
    ("v_cvt_pknorm_i16_f32 v10, v1, v2", {(-7.0, 0.25): 0x20008001, (NAN, 2.0): 0x7FFF0000}),
    ("v_cvt_pknorm_u16_f32 v10, v1, v2", {(-1.0, 0.25): 0x40000000, (3.0, NAN): 0xFFFF}),
    ("v_cvt_pk_u8_f32 v10, v1, v2, v3", {(300.0, 1, 0x11223344): 0x1122FF44, (7.0, 3, 0): 7 << 24}),
    ("v_mov_b32 v10, v3; v_cvt_pkaccum_u8_f32 v10, v1, v2", {(-4.0, 2, 0x11223344): 0x11003344}),
    ("v_add_f32 v10, -|v1|, |v2| mul:4", {(-1.0, -3.0): 8.0}),
    ("v_add_f32 v10, v1, v2 clamp div:2", {(1.0, 0.5): 0.75, (3.0, 0.0): 1.0, (NAN, 0.0): 0.0}),
    (
        "v_cmp_lt_f32 vcc, 0, v2; v_cndmask_b32 v10, -v1, |v1|, vcc",
        {(2.0, 0.0): -2.0, (-2.0, 1.0): 2.0},
    ),
    ("v_add_f32 v10, v1, v1", {(DENORMAL,): 0.0}),
]


def check(body, examples, mode=MODE):
    got = floats(body, list(examples), mode)
    got = [
        from_f32(bits) if type(want) is float else bits
        for bits, want in zip(got, examples.values(), strict=True)
    ]
    assert list(map(shown, got)) == list(map(shown, examples.values()))


@pytest.mark.parametrize(("body", "examples"), EXACT, ids=[body for body, _ in EXACT])
def test_result(body, examples):
    check(body, examples)


def test_the_float_mode_decides_denormals_rounding_and_clamping():
    check("v_add_f32 v10, v1, v1", {(DENORMAL,): 2 * DENORMAL}, KEEP_DENORMALS)
    check("v_mad_f32 v10, v1, 1.0, v1", {(DENORMAL,): 0.0}, KEEP_DENORMALS)
    check("v_add_f32 v10, v1, v2", {(1.0, 2.0**-30): 1 + 2**-23}, ROUND_UP)
    check("v_add_f32 v10, v1, v2 clamp", {(NAN, 0.0): NAN, (3.0, 0.0): 1.0}, NO_DX10_CLAMP)


def test_s_setreg_changes_the_float_mode():
    keep, flush = (f"s_setreg_imm32_b32 hwreg(1, 4, 2), {mode}" for mode in (3, 0))
    check(f"{keep}; v_add_f32 v10, v1, v1", {(DENORMAL,): 2 * DENORMAL})
    check(f"{keep}; {flush}; v_add_f32 v10, v1, v1", {(DENORMAL,): 0.0})


@pytest.mark.parametrize(
    "source",
    [
        "v_add_f64 v[0:1], v[0:1], 1.0 mul:2",
        ".long 0xd2360100, 0x00020501",  # v_and_b32 v0, |v1|, v2
        ".long 0xd2360800, 0x00020501",  # v_and_b32 v0, v1, v2 clamp
    ],
)
def test_a_modifier_without_effect_is_reported(source):
    diagnostics = lift(f"{source}; s_endpgm").diagnostics
    assert [d.address for d in diagnostics if d.code == "ignored-modifier"] == [0]


ORDERED = {
    "f": lambda a, b: False,
    "lt": lambda a, b: a < b,
    "eq": lambda a, b: a == b,
    "le": lambda a, b: a <= b,
    "gt": lambda a, b: a > b,
    "lg": lambda a, b: a < b or a > b,
    "ge": lambda a, b: a >= b,
    "o": lambda a, b: a == a and b == b,
}
NEGATED = {"tru": "f", "u": "o"} | {
    f"n{name}": name for name in ("lt", "eq", "le", "gt", "lg", "ge")
}


def words(value, type):
    return struct.unpack("<II", struct.pack("<d", value)) if type == "f64" else (f32(value), 0)


@pytest.mark.parametrize("type", ["f32", "f64"])
@pytest.mark.parametrize(("form", "negated"), [("cmp", False), ("cmp", True), ("cmps", True)])
def test_compares_with_nans(type, form, negated):
    names = NEGATED if negated else {name: name for name in ORDERED}
    pairs = list(product((-INF, -1.0, -0.0, 0.0, 2.0, NAN), repeat=2))
    operands = "v[1:2], v[3:4]" if type == "f64" else "v1, v3"
    body = ";".join(
        f"v_{form}_{name}_{type} vcc, {operands}; v_cndmask_b32 v{10 + n}, 0, 1, vcc"
        for n, name in enumerate(names)
    )
    got, _ = in_lanes(body, [[*words(a, type), *words(b, type)] for a, b in pairs])
    assert got == [[ORDERED[name](*pair) != negated for name in names.values()] for pair in pairs]


@pytest.mark.parametrize(
    ("test", "signalling", "denormal"),
    [("f32 vcc, v1", (0x7F800001, 0), DENORMAL), ("f64 vcc, v[1:2]", (1, 0xFFF00000), 5e-324)],
)
def test_each_class_has_its_bit(test, signalling, denormal):
    others = (NAN, -INF, -1.5, -denormal, -0.0, 0.0, denormal, 1.5, INF)
    values = [signalling, *(words(value, test[:3]) for value in others)]
    rows = [[*value, mask] for bit, value in enumerate(values) for mask in (1 << bit, ~(1 << bit))]
    got, _ = in_lanes(f"v_cmp_class_{test}, v3; v_cndmask_b32 v10, 0, 1, vcc", rows)
    assert [row[0] for row in got] == [1, 0] * 10


DOUBLES = {
    "v_add_f64 v[10:11], v[1:2], -|v[3:4]|": lambda a, b: a - abs(b),
    "v_mul_f64 v[10:11], v[1:2], 0.5": lambda a, b: a / 2,
    "v_max_f64 v[10:11], v[1:2], v[3:4]": max,
    "v_ldexp_f64 v[10:11], v[1:2], -3": lambda a, b: a / 8,
    "v_trunc_f64 v[10:11], v[1:2]": lambda a, b: math.trunc(a),
    "v_ceil_f64 v[10:11], v[1:2]": lambda a, b: math.ceil(a),
    "v_rndne_f64 v[10:11], v[1:2]": lambda a, b: round(a),
    "v_fract_f64 v[10:11], v[1:2]": lambda a, b: a % 1,
    "v_rcp_f64 v[10:11], v[1:2]": lambda a, b: 1 / a,
    "v_rcp_clamp_f64 v[10:11], 0": lambda a, b: 1.7976931348623157e308,
    "v_sqrt_f64 v[10:11], |v[1:2]|": lambda a, b: math.sqrt(abs(a)),
    "v_floor_f64 v[10:11], 0x400c0000": lambda a, b: 3,  # the literal is the top of 3.5
    "v_frexp_mant_f64 v[10:11], v[1:2]": lambda a, b: math.frexp(a)[0],
    "v_cvt_i32_f64 v9, v[3:4]; v_cvt_f64_i32 v[10:11], v9": lambda a, b: math.trunc(b),
    "v_cvt_f64_u32 v[10:11], -1": lambda a, b: 2**32 - 1,
    "v_div_scale_f64 v[20:21], s[20:21], v[3:4], v[3:4], v[1:2]; v_rcp_f64 v[22:23], v[20:21];"
    "v_div_scale_f64 v[24:25], vcc, v[1:2], v[3:4], v[1:2]; v_mul_f64 v[26:27], v[24:25], v[22:23];"
    "v_fma_f64 v[20:21], -v[20:21], v[26:27], v[24:25];"
    "v_div_fmas_f64 v[20:21], v[20:21], v[22:23], v[26:27];"
    "v_div_fixup_f64 v[10:11], v[20:21], v[3:4], v[1:2]": lambda a, b: a / b,
}


@pytest.mark.parametrize("body", DOUBLES, ids=lambda body: body[:40])
def test_double_result(body):
    pairs = [(2.5, -7.25), (-1e10 / 3, 0.1), (1e300, 1e9)]
    got, _ = in_lanes(body, [[*words(a, "f64"), *words(b, "f64")] for a, b in pairs])
    assert [struct.unpack("<d", struct.pack("<II", *row[:2]))[0] for row in got] == [
        DOUBLES[body](*pair) for pair in pairs
    ]


def test_cube_coordinates_follow_the_table_of_opengl():
    faces = {
        (4.0, 1.0, 2.0): (0, -2, -1, 8),
        (-4.0, 1.0, 2.0): (1, 2, -1, -8),
        (1.0, 4.0, 2.0): (2, 1, 2, 8),
        (1.0, -4.0, 2.0): (3, 1, -2, -8),
        (1.0, 2.0, 4.0): (4, 1, -2, 8),
        (1.0, 2.0, -4.0): (5, -1, -2, -8),
        (3.0, 3.0, 3.0): (4, 3, -3, 6),
    }
    parts = enumerate(("id", "sc", "tc", "ma"), 10)
    body = ";".join(f"v_cube{part}_f32 v{number}, v1, v2, v3" for number, part in parts)
    got, _ = in_lanes(body, [list(map(f32, direction)) for direction in faces])
    assert [tuple(map(from_f32, row[:4])) for row in got] == list(faces.values())
