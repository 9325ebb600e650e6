import struct

import pytest

from tests.frontends.gcn.running import DATA, f32, in_lanes, pack, unpack, v_sharp

M32 = 2**32 - 1
COUNTING = pack(range(100, 164))
FLAT = f"v_add_i32 v20, vcc, {DATA:#x}, v1; v_mov_b32 v21, 0"


def loaded(body, rows, count=1, data=COUNTING, **options):
    return [row[:count] for row in in_lanes(body, rows, data=data, **options)[0]]


def stored(body, rows, data):
    return in_lanes(body, rows, data=data)[1].memory[2].data


def test_a_buffer_address_adds_up_index_offsets_and_scalar_offset():
    body = (
        "s_mov_b32 s20, 64; buffer_load_dwordx2 v[10:11], v[1:2], s[8:11], s20 idxen offen offset:4"
    )
    user_data = (*v_sharp(DATA, 16, 16), 0, 0, 0, 0)
    assert loaded(body, [[0, 0], [2, 4]], 2, user_data=user_data) == [[117, 118], [126, 127]]


def test_the_lane_is_added_to_the_index_if_the_descriptor_says_so():
    user_data = (*v_sharp(DATA, 8, 32, word3=0x27FAC | 1 << 23), 0, 0, 0, 0)
    body = "buffer_load_dword v10, off, s[8:11], 0 offset:4"
    assert loaded(body, [[]] * 3, user_data=user_data) == [[101], [103], [105]]


def test_a_swizzled_buffer_interleaves_the_words_of_its_records():
    sharp = (DATA, 16 << 16 | 1 << 31, 16, 0x27FAC | 1 << 19)  # words of eight records
    body = "buffer_load_dwordx2 v[10:11], v1, s[8:11], 0 idxen"
    got = loaded(body, [[0], [3], [9]], 2, user_data=(*sharp, 0, 0, 0, 0))
    assert got == [[100, 108], [103, 111], [133, 141]]


@pytest.mark.parametrize(
    ("form", "value"),
    [("ubyte", 0x82), ("sbyte", M32 - 0x7D), ("ushort", 0x9182), ("sshort", 0xFFFF9182)],
)
def test_narrow_loads_extend_by_their_sign(form, value):
    data = pack([0x91820000])
    assert loaded(f"buffer_load_{form} v10, v1, s[8:11], 0 offen", [[2]], data=data) == [[value]]
    assert loaded(f"{FLAT}; flat_load_{form} v10, v[20:21]", [[2]], data=data) == [[value]]
    lds = {"ubyte": "u8", "sbyte": "i8", "ushort": "u16", "sshort": "i16"}[form]
    body = f"v_mov_b32 v9, 0; ds_write_b32 v9, v2; ds_read_{lds} v10, v1"
    assert loaded(body, [[2, 0x91820000]]) == [[value]]


def test_narrow_stores_leave_their_neighbours():
    body = (
        f"buffer_store_byte v2, v1, s[8:11], 0 offen offset:5; {FLAT};flat_store_short v[20:21], v2"
    )
    assert stored(body, [[2, 0xAABBCCDD]], b"\x11" * 8) == bytes.fromhex("1111ddcc111111dd")


def test_addr64_adds_a_pointer_to_the_base():
    body = "buffer_load_dwordx3 v[10:12], v[1:2], s[8:11], 4 addr64 offset:8"
    assert loaded(body, [[16, 0], [-4, -1]], 3) == [[107, 108, 109], [102, 103, 104]]
    body = "buffer_load_format_x v10, v[1:2], s[8:11], 0 addr64"
    assert loaded(body, [[16, 0], [0, 0]]) == [[104], [100]]


def test_a_load_to_lds_puts_each_lanes_word_behind_m0():
    body = (
        "s_mov_b32 m0, 64; buffer_load_dword v1, s[8:11], 0 offen lds; s_mov_b32 m0, -1;"
        "ds_read_b32 v10, v2"
    )
    assert loaded(body, [[8, 68], [20, 64]]) == [[105], [102]]


def test_scalar_offsets_count_words_as_immediates_and_bytes_in_a_register():
    body = (
        "s_mov_b32 s20, 8; s_load_dword s21, s[8:9], 0x8; s_load_dword s22, s[8:9], s20;"
        "s_buffer_load_dword s23, s[8:11], 0x101;"
        "v_mov_b32 v10, s21; v_mov_b32 v11, s22; v_mov_b32 v12, s23"
    )
    assert loaded(body, [[]], 3, data=pack(range(300))) == [[8, 2, 0x101]]


def test_a_typed_store_converts_by_the_format_in_the_instruction():
    body = (
        "tbuffer_store_format_xy v[1:2], off, s[8:11], 0 "
        "format:[BUF_DATA_FORMAT_16_16,BUF_NUM_FORMAT_UNORM]"
    )
    assert stored(body, [[f32(1.0), f32(0.25)]], bytes(4)) == pack([0x4000FFFF])


def as_signed(value, bits):
    return value - (value >> bits - 1 << bits)


def atomics(bits):
    """The new contents, given the old, the data and the second data."""

    def by_sign(choose):
        return lambda old, a, b: choose(old, a, key=lambda value: as_signed(value, bits))

    def as_float(value):
        return struct.unpack("<f" if bits == 32 else "<d", value.to_bytes(bits // 8, "little"))

    return {
        "swap": lambda old, a, b: a,
        "cmpswap": lambda old, a, b: a if old == b else old,
        "fcmpswap": lambda old, a, b: a if as_float(old) == as_float(b) else old,
        "add": lambda old, a, b: old + a,
        "sub": lambda old, a, b: old - a,
        "rsub": lambda old, a, b: a - old,
        "smin": by_sign(min),
        "smax": by_sign(max),
        "umin": lambda old, a, b: min(old, a),
        "umax": lambda old, a, b: max(old, a),
        "fmin": lambda old, a, b: min(old, a, key=as_float),
        "fmax": lambda old, a, b: max(old, a, key=as_float),
        "and": lambda old, a, b: old & a,
        "or": lambda old, a, b: old | a,
        "xor": lambda old, a, b: old ^ a,
        "inc": lambda old, a, b: 0 if old >= a else old + 1,
        "dec": lambda old, a, b: a if old == 0 or old > a else old - 1,
        "mskor": lambda old, a, b: old & ~a | b,
        "wrap": lambda old, a, b: old - a if old >= a else old + b,
    }


def operands(bits):
    one, minus_two, minus_zero = (top << bits - 16 for top in (0x3F80, 0xC000, 0x8000))
    return [(one, minus_two, one), (minus_two, one, one), (0, one + 5, minus_zero), (one, one, 3)]


def check_atomic(name, bits, body, data_order=(1, 2)):
    """Lane n has its address in v1, the data from v2 and v2 + size, the old value in v[6:7]."""

    def split(value):
        return [value >> shift & M32 for shift in range(0, bits, 32)]

    cases = operands(bits)
    rows = [
        [
            8 * lane,
            *[*split(case[data_order[0]]), *split(case[data_order[1]]), 0, 0][:4],
            *split(case[0]),
        ]
        for lane, case in enumerate(cases)
    ]
    got, _ = in_lanes(body, rows, data=bytes(32))
    assert [(row[0] | row[1] << 32, row[4] | row[5] << 32) for row in got] == [
        (case[0], atomics(bits)[name](*case) % 2**bits) for case in cases
    ]


def span(first, count):
    return f"v[{first}:{first + count - 1}]" if count > 1 else f"v{first}"


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("space", ["buffer", "flat"])
@pytest.mark.parametrize("name", sorted(atomics(32).keys() - {"rsub", "mskor", "wrap"}))
def test_memory_atomic(name, space, bits):
    size, place = bits // 32, "v1, s[8:11], 0 offen"
    opcode = f"{space}_atomic_{name}{'_x2' * (size == 2)}"
    data = span(2, size * (1 + ("cmp" in name)))
    if space == "flat":
        atomic = f"{FLAT}; {opcode} {span(10, size)}, v[20:21], {data} glc"
    else:
        moves = ";".join(f"v_mov_b32 v{10 + n}, v{2 + n}" for n in range(size))
        atomic = f"{opcode} {data}, {place} glc; {moves}"
    body = f"buffer_store_dwordx2 v[6:7], {place}; {atomic}; buffer_load_dwordx2 v[14:15], {place}"
    check_atomic(name, bits, body)


LDS_NAMES = {
    **{name: f"{name}_rtn_u" for name in ("add", "sub", "rsub", "inc", "dec")},
    **{name: f"{name}_rtn_b" for name in ("and", "or", "xor", "mskor", "wrap")},
    **{
        f"{kind}{end}": f"{end}_rtn_{kind.replace('s', 'i')}"
        for kind in "suf"
        for end in ("min", "max")
    },
    "swap": "wrxchg_rtn_b",
    "cmpswap": "cmpst_rtn_b",
    "fcmpswap": "cmpst_rtn_f",
}


@pytest.mark.parametrize(
    ("name", "bits"),
    [(n, bits) for n in LDS_NAMES for bits in (32, 64) if (n, bits) != ("wrap", 64)],
)
def test_lds_atomic(name, bits):
    size = bits // 32
    second = f", {span(2 + size, size)}" if name in ("cmpswap", "fcmpswap", "mskor", "wrap") else ""
    atomic = f"ds_{LDS_NAMES[name]}{bits} {span(10, size)}, v1, {span(2, size)}{second} offset:256"
    body = f"ds_write_b64 v1, v[6:7] offset:256; {atomic}; ds_read_b64 v[14:15], v1 offset:256"
    check_atomic(name, bits, body, (2, 1) if "cmp" in name else (1, 2))


def test_an_atomic_made_of_retries_takes_in_every_lane():
    body = "ds_write_b32 v2, v2; ds_mskor_b32 v2, v2, v1; ds_read_b32 v10, v2"
    assert loaded(body, [[1 << lane, 0] for lane in range(8)]) == [[0xFF]] * 8


def test_an_atomic_without_glc_keeps_its_data_register():
    body = "v_mov_b32 v10, 5; buffer_atomic_add v10, off, s[8:11], 0"
    got, results = in_lanes(body, [[]] * 3, data=pack([7]))
    assert ([row[0] for row in got], unpack(results.memory[2].data)) == ([5, 5, 5], [22])


def test_paired_lds_offsets_count_elements():
    body = (
        "ds_write2st64_b64 v1, v[2:3], v[4:5] offset0:1 offset1:2;"
        "ds_read2_b64 v[10:13], v1 offset0:128 offset1:64;"
        "ds_wrxchg2_rtn_b32 v[14:15], v1, v6, v7 offset0:128 offset1:129;"
        "ds_read_b64 v[16:17], v1 offset:512"
    )
    assert loaded(body, [[8, 1, 2, 3, 4, 5, 6]], 8) == [[3, 4, 1, 2, 1, 2, 5, 6]]


def test_src2_takes_its_operand_from_lds():
    body = (
        "ds_write2_b32 v1, v2, v3 offset1:2; ds_add_src2_u32 v1 offset:2;"
        "ds_write_src2_b32 v4 offset:32768; ds_read2_b32 v[10:11], v1 offset1:4"
    )
    assert loaded(body, [[64, 30, 12, -4 << 17 | 80]], 2) == [[42, 42]]


def test_append_counts_the_enabled_lanes_and_gives_all_the_old_count():
    body = "s_mov_b32 m0, 0x100004; s_mov_b64 exec, 14; ds_append v10 gds; ds_consume v11 gds"
    assert loaded(body, [[]] * 4, 2) == [[0, 0], [0, 3], [0, 3], [0, 3]]


@pytest.mark.parametrize(
    ("m0", "word"),
    [(0x20008, 0x8192A3B4), (0x00009, 0xA3), (0x40009, 0xFFFFFFA3), (0x5000A, 0xFFFF8192)],
)
def test_lds_direct_reads_the_place_and_type_that_m0_names(m0, word):
    body = f"ds_write_b32 v0, v1 offset:8; s_mov_b32 m0, {m0:#x}; v_mov_b32 v10, lds_direct"
    got, _ = in_lanes(body, [[0x8192A3B4]])
    assert got[0][0] == word
