"""Integer opcodes against the instruction set's definitions, written in plain Python."""

import operator
import random

import pytest

from tests.frontends.gcn.running import in_lanes, in_waves

M32, M64 = 2**32 - 1, 2**64 - 1
EDGES = (0, 1, 2, 5, 31, 32, 33, 63, 0x7FFF, 0x8000, 0x800000, 2**31 - 1, 2**31, M32 - 1, M32)


def rows(seed):
    rng = random.Random(seed)

    def word():
        field = rng.randrange(70) << 16 | rng.randrange(64)
        return rng.choice((rng.choice(EDGES), rng.choice(EDGES), rng.getrandbits(32), field))

    alike = [[edge] * 7 + [flag] for edge in (0, 1, 2**31, M32) for flag in (0, 1)]
    return alike + [[*(word() for _ in range(7)), rng.randrange(2)] for _ in range(56)]


def signed(value, bits=32):
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits) if bits else 0


def bit_string(value, bits):
    """Highest bit first."""
    return f"{value:0{bits}b}"


def leading_signs(value, bits):
    return bit_string(value, bits).find("0" if value >> bits - 1 else "1")


def quads(value, bits):
    return [bool(value >> at & 15) for at in range(0, bits, 4)]


def field(value, offset, width):
    return value >> offset & (1 << width) - 1


def parts(value, bits=8):
    return [field(value, at, bits) for at in range(0, 32, bits)]


def sad(a, b, bits=8, masked=False):
    pairs = zip(parts(a, bits), parts(b, bits), strict=True)
    return sum(abs(x - y) for x, y in pairs if y or not masked)


def clamp(value, least, most):
    return max(least, min(value, most))


LOGIC = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
}
TESTS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
KEPT, NONZERO = "kept", "nonzero"


def scalar_opcodes(n):
    """For operands of n bits: the result, and what becomes of SCC."""
    wide, pair = ("s[28:29]", "s[20:21]") if n == 64 else ("s28", "s20")
    other = "s[22:23]" if n == 64 else "s22"

    def shifted(a, b):
        return signed(a, n) >> b % n

    return {
        **{f"s_{k}_b{n} {wide}, {pair}, {other}": (v, NONZERO) for k, v in LOGIC.items()},
        f"s_lshl_b{n} {wide}, {pair}, s22": (lambda a, b: a << b % n, NONZERO),
        f"s_lshr_b{n} {wide}, {pair}, s22": (lambda a, b: a >> b % n, NONZERO),
        f"s_ashr_i{n} {wide}, {pair}, s22": (shifted, NONZERO),
        f"s_bfm_b{n} {wide}, s20, s22": (lambda a, b: (1 << a % n) - 1 << b % n, KEPT),
        f"s_bfe_u{n} {wide}, {pair}, s22": (lambda a, b: field(a, b % n, b >> 16 & 127), NONZERO),
        f"s_bfe_i{n} {wide}, {pair}, s22": (
            lambda a, b: signed(shifted(a, b), b >> 16 & 127) if b >> 16 & 127 else 0,
            NONZERO,
        ),
        f"s_not_b{n} {wide}, {pair}": (lambda a, b: ~a, NONZERO),
        f"s_brev_b{n} {wide}, {pair}": (lambda a, b: int(bit_string(a, n)[::-1], 2), KEPT),
        f"s_wqm_b{n} {wide}, {pair}": (
            lambda a, b: sum(15 * on << 4 * at for at, on in enumerate(quads(a, n))),
            NONZERO,
        ),
        f"s_quadmask_b{n} {wide}, {pair}": (
            lambda a, b: sum(on << at for at, on in enumerate(quads(a, n))),
            NONZERO,
        ),
        f"s_bcnt0_i32_b{n} s28, {pair}": (lambda a, b: bit_string(a, n).count("0"), NONZERO),
        f"s_bcnt1_i32_b{n} s28, {pair}": (lambda a, b: bit_string(a, n).count("1"), NONZERO),
        f"s_ff0_i32_b{n} s28, {pair}": (lambda a, b: bit_string(a, n)[::-1].find("0"), KEPT),
        f"s_ff1_i32_b{n} s28, {pair}": (lambda a, b: bit_string(a, n)[::-1].find("1"), KEPT),
        f"s_flbit_i32_b{n} s28, {pair}": (lambda a, b: bit_string(a, n).find("1"), KEPT),
        f"s_flbit_i32{'_i64' * (n == 64)} s28, {pair}": (lambda a, b: leading_signs(a, n), KEPT),
        f"s_mov_b{n} {wide}, {pair}; s_bitset0_b{n} {wide}, s22": (
            lambda a, b: a & ~(1 << b % n),
            KEPT,
        ),
        f"s_mov_b{n} {wide}, {pair}; s_bitset1_b{n} {wide}, s22": (
            lambda a, b: a | 1 << b % n,
            KEPT,
        ),
        f"s_bitcmp0_b{n} {pair}, s22": (lambda a, b: 0, lambda a, b: not a >> b % n & 1),
        f"s_bitcmp1_b{n} {pair}, s22": (lambda a, b: 0, lambda a, b: a >> b % n & 1),
    }


def overflows(value):
    return signed(value) != value


def scalar_compares():
    for name, test in TESTS.items():
        name = name.replace("ne", "lg")
        yield f"s_cmp_{name}_u32 s20, s22", test
        yield f"s_cmp_{name}_i32 s20, s22", lambda a, b, test=test: test(signed(a), signed(b))
        yield f"s_cmpk_{name}_u32 s20, 0x8000", lambda a, b, test=test: test(a, 0x8000)
        yield f"s_cmpk_{name}_i32 s20, 0xffff", lambda a, b, test=test: test(signed(a), -1)


SCALAR_32 = scalar_opcodes(32) | {
    **{text: (lambda a, b: 0, test) for text, test in scalar_compares()},
    "s_add_u32 s28, s20, s22": (operator.add, lambda a, b: a + b > M32),
    "s_sub_u32 s28, s20, s22": (operator.sub, operator.lt),
    "s_add_i32 s28, s20, s22": (operator.add, lambda a, b: overflows(signed(a) + signed(b))),
    "s_sub_i32 s28, s20, s22": (operator.sub, lambda a, b: overflows(signed(a) - signed(b))),
    "s_min_u32 s28, s20, s22": (min, operator.lt),
    "s_max_u32 s28, s20, s22": (max, operator.gt),
    "s_min_i32 s28, s20, s22": (lambda *v: min(map(signed, v)), lambda a, b: signed(a) < signed(b)),
    "s_max_i32 s28, s20, s22": (lambda *v: max(map(signed, v)), lambda a, b: signed(a) > signed(b)),
    "s_mul_i32 s28, s20, s22": (operator.mul, KEPT),
    "s_absdiff_i32 s28, s20, s22": (lambda a, b: abs(signed(a - b)), NONZERO),
    "s_abs_i32 s28, s20": (lambda a, b: abs(signed(a)), NONZERO),
    "s_sext_i32_i8 s28, s20": (lambda a, b: signed(a, 8), KEPT),
    "s_sext_i32_i16 s28, s20": (lambda a, b: signed(a, 16), KEPT),
    "s_movk_i32 s28, 0x8001": (lambda a, b: -0x7FFF, KEPT),
    "s_mov_b32 s28, s20; s_mulk_i32 s28, 0xfffd": (lambda a, b: a * -3, KEPT),
    "s_mov_b32 s28, s20; s_addk_i32 s28, 0xfffd": (
        lambda a, b: a - 3,
        lambda a, b: overflows(signed(a) - 3),
    ),
}
SCALAR_64 = scalar_opcodes(64) | {
    "s_add_u32 s28, s20, s22; s_addc_u32 s29, s21, s23": (operator.add, lambda a, b: a + b > M64),
    "s_sub_u32 s28, s20, s22; s_subb_u32 s29, s21, s23": (operator.sub, operator.lt),
    "s_mov_b64 s[28:29], -2": (lambda a, b: -2, KEPT),
    "s_mov_b64 s[28:29], 1.0": (lambda a, b: 0x3FF0 << 48, KEPT),
    "s_mov_b64 s[28:29], 0x80000000": (lambda a, b: 0x80000000, KEPT),
    "s_mov_b64 s[28:29], s[20:21]; s_mov_b32 s29, s22; s_not_b64 s[28:29], s[28:29]": (
        lambda a, b: ~(a & M32 | b << 32),
        NONZERO,
    ),
}


@pytest.mark.parametrize("text", [*SCALAR_32, *SCALAR_64])
def test_scalar_result_and_scc(text):
    inputs = rows(text)
    result, flag = (SCALAR_32 | SCALAR_64)[text]
    expected = []
    for row in inputs:
        a, b = row[0], row[2]
        if text in SCALAR_64:
            a, b = a | row[1] << 32, b | row[3] << 32
        value = result(a, b) & (M64 if "s[28:29]" in text or "s29" in text else M32)
        scc = row[7] if flag == KEPT else value != 0 if flag == NONZERO else flag(a, b)
        expected.append([value & M32, value >> 32, 0, 0, int(scc)])
    assert in_waves(text, inputs) == expected


def test_conditional_moves_follow_scc():
    body = (
        "s_cmov_b64 s[28:29], s[20:21]; s_cmovk_i32 s30, 0xfff0; s_cselect_b32 s31, s22, s23;"
        "s_add_u32 s31, s31, scc"
    )
    got = in_waves(body, [[1, 2, 3, 8, 0, 0, 0, flag] for flag in (0, 1)])
    assert [row[:4] for row in got] == [[0, 0, 0, 8], [1, 2, M32 - 15, 4]]


@pytest.mark.parametrize("name", LOGIC)
def test_saveexec_keeps_the_old_mask_and_combines_it(name):
    inputs = rows(name)
    body = (
        f"s_mov_b64 exec, s[22:23]; s_{name}_saveexec_b64 s[28:29], s[20:21];"
        "s_mov_b32 s30, exec_lo; s_mov_b32 s31, exec_hi; s_mov_b64 exec, 1"
    )
    new = [[LOGIC[name](row[n], row[2 + n]) & M32 for n in (0, 1)] for row in inputs]
    assert in_waves(body, inputs) == [
        [*row[2:4], *mask, int(any(mask))] for row, mask in zip(inputs, new, strict=True)
    ]


def test_scalar_moves_indexed_by_m0():
    inputs = [[10, 11, 12, 13, 14, 15, index, 0] for index in (0, 1, 2)]
    read = in_waves(
        "s_mov_b32 m0, s26; s_movrels_b32 s28, s21; s_movrels_b64 s[30:31], s[20:21]", inputs[::2]
    )
    assert [row[:4] for row in read] == [[11, 0, 10, 11], [13, 0, 12, 13]]
    written = in_waves("s_mov_b32 m0, s26; s_movreld_b32 s29, s20", inputs)
    assert [row[:4] for row in written] == [[0, 10, 0, 0], [0, 0, 10, 0], [0, 0, 0, 10]]
    written = in_waves("s_mov_b32 m0, s26; s_movreld_b64 s[28:29], s[20:21]", inputs[::2])
    assert [row[:4] for row in written] == [[10, 11, 0, 0], [0, 0, 10, 11]]


def pack_16(low, high):
    return low & 0xFFFF | high << 16


UNARY = {
    "v_not_b32": operator.invert,
    "v_bfrev_b32": lambda a: int(bit_string(a, 32)[::-1], 2),
    "v_ffbh_u32": lambda a: bit_string(a, 32).find("1"),
    "v_ffbh_i32": lambda a: leading_signs(a, 32),
    "v_ffbl_b32": lambda a: bit_string(a, 32)[::-1].find("1"),
}
BINARY = {
    "v_mul_i32_i24": lambda a, b: signed(a, 24) * signed(b, 24),
    "v_mul_hi_i32_i24": lambda a, b: signed(a, 24) * signed(b, 24) >> 32,
    "v_mul_u32_u24": lambda a, b: a % 2**24 * (b % 2**24),
    "v_mul_hi_u32_u24": lambda a, b: a % 2**24 * (b % 2**24) >> 32,
    "v_mul_lo_i32": operator.mul,
    "v_mul_hi_u32": lambda a, b: a * b >> 32,
    "v_mul_hi_i32": lambda a, b: signed(a) * signed(b) >> 32,
    "v_lshl_b32": lambda a, b: a << b % 32,
    "v_lshr_b32": lambda a, b: a >> b % 32,
    "v_ashr_i32": lambda a, b: signed(a) >> b % 32,
    "v_ashrrev_i32": lambda a, b: signed(b) >> a % 32,
    "v_bfm_b32": lambda a, b: (1 << a % 32) - 1 << b % 32,
    "v_bcnt_u32_b32": lambda a, b: a.bit_count() + b,
    "v_cvt_pk_u16_u32": lambda a, b: pack_16(min(a, 0xFFFF), min(b, 0xFFFF)),
    "v_cvt_pk_i16_i32": lambda *v: pack_16(*(clamp(signed(x), -0x8000, 0x7FFF) for x in v)),
}
TERNARY = {
    **{
        f"v_{name}3_{kind}32": lambda *v, at=at, view=view: sorted(map(view, v))[at]
        for at, name in enumerate(("min", "med", "max"))
        for kind, view in (("u", int), ("i", signed))
    },
    "v_mad_i32_i24": lambda a, b, c: signed(a, 24) * signed(b, 24) + c,
    "v_mad_u32_u24": lambda a, b, c: a % 2**24 * (b % 2**24) + c,
    "v_bfe_u32": lambda a, b, c: field(a, b % 32, c % 32),
    "v_bfe_i32": lambda a, b, c: signed(signed(a) >> b % 32, c % 32) if c % 32 else 0,
    "v_bfi_b32": lambda a, b, c: a & b | ~a & c,
    "v_alignbit_b32": lambda a, b, c: (a << 32 | b) >> c % 32,
    "v_alignbyte_b32": lambda a, b, c: (a << 32 | b) >> c % 4 * 8,
    "v_sad_u8": lambda a, b, c: sad(a, b) + c,
    "v_sad_hi_u8": lambda a, b, c: (sad(a, b) << 16) + c,
    "v_sad_u16": lambda a, b, c: sad(a, b, 16) + c,
    "v_sad_u32": lambda a, b, c: abs(a - b) + c,
    "v_msad_u8": lambda a, b, c: sad(a, b, masked=True) + c,
    "v_lerp_u8": lambda *v: sum(
        (x + y + r % 2) // 2 << 8 * at
        for at, (x, y, r) in enumerate(zip(*map(parts, v), strict=True))
    ),
}


@pytest.mark.parametrize("name", [*UNARY, *BINARY, *TERNARY])
def test_vector_result(name):
    count = 1 if name in UNARY else 2 if name in BINARY else 3
    inputs, definition = rows(name), (UNARY | BINARY | TERNARY)[name]
    got, _ = in_lanes(f"{name} v10, {', '.join(['v1', 'v2', 'v3'][:count])}", inputs)
    assert [row[0] for row in got] == [definition(*row[:count]) & M32 for row in inputs]


def sliding(a, b, totals, masked):
    return [sad(a >> 8 * n & M32, b, masked=masked) + total for n, total in enumerate(totals)]


def sliding_packed(a, b, c, masked):
    sums = sliding(a, b & M32, [field(c, 16 * n, 16) for n in range(4)], masked)
    return sum(total % 2**16 << 16 * n for n, total in enumerate(sums))


CARRY = "; v_cndmask_b32 v12, 0, 1, s[20:21]"
WIDE = {
    "v_lshl_b64 v[10:11], v[1:2], v3": lambda a, b, c: a << b % 64 & M64,
    "v_lshr_b64 v[10:11], v[1:2], v3": lambda a, b, c: a >> b % 64,
    "v_ashr_i64 v[10:11], v[1:2], v3": lambda a, b, c: signed(a, 64) >> b % 64 & M64,
    "v_add_i32 v10, vcc, v1, v3; v_addc_u32 v11, s[20:21], v2, v4, vcc" + CARRY: (
        lambda a, b, c: a + b
    ),
    "v_sub_i32 v10, vcc, v1, v3; v_subb_u32 v11, s[20:21], v2, v4, vcc" + CARRY: (
        lambda a, b, c: (a - b) % 2**65
    ),
    "v_subrev_i32 v10, vcc, v1, v3; v_subbrev_u32 v11, s[20:21], v2, v4, vcc" + CARRY: (
        lambda a, b, c: (b - a) % 2**65
    ),
    "v_mad_u64_u32 v[10:11], s[20:21], v1, v3, v[5:6]" + CARRY: (
        lambda a, b, c: (a & M32) * (b & M32) + c
    ),
    "v_mad_i64_i32 v[10:11], s[20:21], v1, v3, v[5:6]" + CARRY: (
        lambda a, b, c: (signed(a) * signed(b) + signed(c, 64)) % 2**65
    ),
    "v_qsad_pk_u16_u8 v[10:11], v[1:2], v3, v[5:6]": lambda *v: sliding_packed(*v, False),
    "v_mqsad_pk_u16_u8 v[10:11], v[1:2], v3, v[5:6]": lambda *v: sliding_packed(*v, True),
    "v_mqsad_u32_u8 v[10:13], v[1:2], v3, v[3:6]": lambda a, b, c: sum(
        total % 2**32 << 32 * n
        for n, total in enumerate(sliding(a, b & M32, [b & M32, b >> 32, c & M32, c >> 32], True))
    ),
}


@pytest.mark.parametrize("text", WIDE)
def test_wide_vector_result_with_its_carry(text):
    inputs = rows(text)
    got, _ = in_lanes(text, inputs)
    assert [sum(word << 32 * n for n, word in enumerate(row)) for row in got] == [
        WIDE[text](*(row[at] | row[at + 1] << 32 for at in (0, 2, 4))) for row in inputs
    ]


@pytest.mark.parametrize("type", ["i32", "u32", "i64", "u64"])
def test_vector_compares(type):
    tests = TESTS | {"f": lambda a, b: False, "t": lambda a, b: True}
    bits, inputs = int(type[1:]), rows(type)
    operands = "v[1:2], v[3:4]" if bits == 64 else "v1, v3"
    body = ";".join(
        f"v_cmp_{name}_{type} vcc, {operands}; v_cndmask_b32 v{10 + n}, 0, 1, vcc"
        for n, name in enumerate(tests)
    )

    def value(row, at):
        whole = row[at] | row[at + 1] << 32
        return signed(whole, bits) if type[0] == "i" else whole % 2**bits

    assert in_lanes(body, inputs)[0] == [
        [int(test(value(row, 0), value(row, 2))) for test in tests.values()] for row in inputs
    ]


def test_a_literal_is_extended_by_the_sign_of_a_signed_64_bit_operand_only():
    # v_cmp_eq_i64 and v_cmp_eq_u64 of the literal 0x80000000 with v[1:2]
    body = (
        ".long 0x7d4402ff, 0x80000000; v_cndmask_b32 v10, 0, 1, vcc;"
        ".long 0x7dc402ff, 0x80000000; v_cndmask_b32 v11, 0, 1, vcc"
    )
    got, _ = in_lanes(body, [[2**31, M32], [2**31, 0]])
    assert [row[:2] for row in got] == [[1, 0], [0, 1]]
