import pytest

from explorer.guest.state import State, Texture
from explorer.ir.descriptors import CbufSource, CbufWord
from tests.ir_text import assert_becomes, canonical, run_passes

HEAD = """
shader stage=fragment driver={driver}
top:
%i = load_shared 0
%c = ieq %i, 0
%a = load_constant 2, 0x20
%b = load_constant 3, 0x8
"""
SAMPLE = "sample %t, x=0.5, y=0.5 {dim=2d}"
A, B = CbufWord(2, 0x20), CbufWord(3, 8)


def text(handle, use=SAMPLE, driver="nvn"):
    lines = [HEAD.format(driver=driver), handle, "%t = texture_handle %h", use, "return"]
    return "\n".join(lines).replace("|", "\n")


def table(handle, use=SAMPLE, driver="nvn", **options):
    return run_passes(text(handle, use, driver), "textures", **options).program.descriptors


def state_with(type, **more):
    handle = bytes(0x20) + (7).to_bytes(4, "little")
    return State(constant_buffers={2: handle}, textures=(Texture(7, type=type, **more),))


@pytest.mark.parametrize(
    ("use", "kind", "written"),
    [
        (SAMPLE, "texture", False),
        ("sample %t, x=0, dx_dx=1, dx_dy=2 {dim=1d}", "texture", False),
        ("gather %t, x=0, y=0 {dim=2d, component=2}", "texture", False),
        ("fetch %t, x=0, y=0, lod=1 {dim=2d}", "texture", False),
        ("fetch %t, x=0 {dim=buffer}", "texture_buffer", False),
        ("query_size %t, lod=0 {dim=3d}", "texture", False),
        ("query_lod %t, x=0, y=0 {dim=2d}", "texture", False),
        ("image_read %t, x=0, y=0 {dim=2d, raw=64}", "image", False),
        ("image_write %t, 1, 2, 3, 4, x=0 {dim=buffer}", "image_buffer", True),
        ("image_atomic %t, 1, x=0, compare=2 {dim=1d, operation=compare_exchange}", "image", True),
    ],
)
def test_each_operation_becomes_an_indexed_one_with_its_operands(use, kind, written):
    head = HEAD.format(driver="nvn")
    step = assert_becomes(
        f"{head}%old = texture_handle %a\n{use.replace('%t', '%old')}\nreturn",
        ["textures"],
        f"descriptor {kind}{head}%old = texture_handle %a\n"
        f"%t = image_descriptor 0 {{row=0}}\n{use}\nreturn",
    )
    (row,) = step.program.descriptors
    assert (row.kind, row.written, row.depth, row.source) == (kind, written, False, CbufSource(A))


@pytest.mark.parametrize(
    ("handle", "word"),
    [
        ("%x = copy %a | %h = copy %x", A),
        ("%x = pack64 %a, %b | %h = low32 %x", A),
        ("%x = pack64 %a, %b | %h = high32 %x", B),
        ("%h = and 0xfffff, %a", A._replace(mask=0xFFFFF)),
        ("%h = shr %a, 8", A._replace(drop=8)),
        ("%x = shl %a, 12 | %h = shr %x, 12", A._replace(mask=0xFFFFF)),
        ("%h = bit_extract %a, 16, 8", A._replace(drop=16, mask=0xFF)),
        (
            "branch %c, x, y | x: | %k = load_constant 2, 0x20 | jump y | y: |"
            "%h = phi [top: %a], [x: %k]",
            A,
        ),
        ("jump x | x: | %h = phi [top: %a], [x: %h] | branch %c, x, y | y:", A),
    ],
)
def test_a_handle_is_traced_through_copies_phis_shifts_and_masks(handle, word):
    (row,) = table(handle)
    assert (row.status, row.source) == ("resolved", CbufSource(word))


def test_a_mask_in_the_compilers_constant_buffer_is_followed():
    state = State(constant_buffers={1: (0xFFFFF).to_bytes(4, "little")})
    (row,) = table("%m = load_constant 1, 0 | %h = and %m, %a", state=state)
    assert row.source == CbufSource(A._replace(mask=0xFFFFF))


@pytest.mark.parametrize(
    ("handle", "primary", "secondary"),
    [
        ("%h = or %a, %b", A, B),
        ("%h = or %b, %a", A, B),
        ("%x = shl %a, 20 | %h = or %x, %b", B, A._replace(shift=20)),
        (
            "%x = shl %a, 20 | %y = and %b, 0xfffff | %h = iadd %x, %y",
            B._replace(mask=0xFFFFF),
            A._replace(shift=20),
        ),
        ("%h = bit_insert %b, %a, 20, 12", B._replace(mask=0xFFFFF), A._replace(shift=20)),
    ],
)
def test_two_words_are_a_primary_and_a_secondary_in_a_fixed_order(handle, primary, secondary):
    assert table(handle)[0].source == CbufSource(primary, 0, secondary)


@pytest.mark.parametrize("order", ["%i, 0x40", "0x40, %i"])
@pytest.mark.parametrize(("driver", "stride", "shift"), [("nvn", 8, 3), ("deko3d", 4, 2)])
def test_constant_plus_variable_is_an_array_with_a_clamped_index(order, driver, stride, shift):
    read = f"%at = iadd {order} | %h = load_constant 2, %at"
    step = assert_becomes(
        text(read, "image_write %t, 0, 0, 0, 0, x=0 {dim=1d}", driver),
        ["textures", "dead-code"],
        f"""descriptor image
        %i = load_shared 0
        %n = shr %i, {shift}
        %clamped = imin.u32 %n, 7
        %t = image_descriptor %clamped {{row=0}}
        image_write %t, 0, 0, 0, 0, x=0 {{dim=1d}}
        return""",
    )
    (row,) = step.program.descriptors
    assert (row.source, row.count) == (CbufSource(CbufWord(2, 0x40), stride), 8)


def test_an_array_is_as_long_as_the_code_lets_its_index_be():
    (row,) = table("%n = imin %i, 11 | %at = shl %n, 3 | %h = load_constant 2, %at")
    assert row.count == 12


def test_an_array_is_as_long_as_the_run_of_handles_in_the_state():
    handles = b"".join(n.to_bytes(8, "little") for n in range(1, 12))
    state = State(constant_buffers={2: handles}, textures=tuple(map(Texture, range(1, 11))))
    assert table("%h = load_constant 2, %i", state=state)[0].count == 10


def test_tables_are_sorted_and_equal_descriptors_merge():
    uses = """%u = texture_handle %b
        image_read %u, x=0 {dim=1d} | sample %u, x=0 {dim=1d}
        image_write %u, 0, 0, 0, 0, x=0 {dim=1d}
        sample %t, x=0, y=0 {dim=2d} | gather %t, x=0, y=0 {dim=2d}
        sample %t, x=0, y=0, compare=1 {dim=2d} | fetch %t, x=0 {dim=buffer}"""
    rows = [
        (r.kind, r.source.primary, r.depth, r.written, len(r.uses))
        for r in table("%h = copy %a", uses)
    ]
    assert rows == [
        ("texture", A, False, False, 2),
        ("texture", A, True, False, 1),
        ("texture", B, False, False, 1),
        ("texture_buffer", A, False, False, 1),
        ("image", B, False, True, 2),
    ]


def test_a_size_query_uses_the_real_type_and_format():
    source = text("%h = copy %a", "query_size %t {dim=unknown}")
    step = run_passes(source, "textures", state=state_with("3d", format="r32ui"))
    assert [(row.dim, row.format) for row in step.program.descriptors] == [("3d", "r32ui")]
    assert canonical(step.program)[-2].endswith("{dim=3d}")
    assert step.diagnostics == []


def test_without_a_state_a_size_query_follows_another_use_or_says_that_it_guessed():
    query = "query_size %t {dim=unknown}"
    (row,) = table("%h = copy %a", f"{query} | image_read %t, x=0, y=0, z=0 {{dim=3d}}")
    assert (row.kind, row.dim) == ("image", "3d")
    step = run_passes(text("%h = copy %a", query), "textures")
    assert [each.code for each in step.diagnostics] == ["assumed-texture-type"]


@pytest.mark.parametrize(("real", "kind"), [("buffer", "texture_buffer"), ("1d", "texture")])
def test_a_1d_fetch_from_a_buffer_texture_is_a_buffer_fetch(real, kind):
    source = text("%h = copy %a", "fetch %t, x=3, lod=0 {dim=1d}")
    program = run_passes(source, "textures", state=state_with(real)).program
    assert program.descriptors[0].kind == kind
    assert canonical(program)[-2].endswith("x=3 {dim=buffer}") == (real == "buffer")


@pytest.mark.parametrize(
    ("handle", "cause"),
    [
        ("%h = load_global 0x100 @0x28", "loaded from global memory"),
        ("%x = load_shared 4 @0x28 | %h = select %c, %a, %x", "loaded from shared memory"),
        ("%h = iadd %a, 1 @0x28", "computed by iadd.u32"),
        ("%x = shl %a, 20 | %h = iadd %x, %b @0x28", "computed by iadd.u32"),
        ("%x = load_constant 2, %i | %h = or %x, %b @0x28", "an array entry is joined"),
        ("%x = load_constant 2, %i | %h = or %b, %x @0x28", "an array entry is joined"),
        ("%x = or %a, %b | %y = load_constant 4, 0 | %h = or %x, %y @0x28", "made of 3 words"),
    ],
)
def test_an_untraced_handle_is_a_failed_row_that_says_where_it_stopped(handle, cause):
    step = run_passes(text(handle, f"{SAMPLE} @0x40"), "textures")
    (row,) = step.program.descriptors
    (stop,) = [each for each in row.trace if each.verdict == "stopped"]
    (error,) = step.diagnostics
    assert (row.status, row.source, stop.address) == ("failed", None, 0x28)
    assert (error.severity, error.code, error.address) == ("error", "untraced-handle", 0x40)
    assert cause in stop.note
    assert cause in error.message


def test_a_choice_within_one_buffer_is_an_ambiguous_array_with_both_conditions():
    (row,) = table("%x = load_constant 2, 0x38 | %h = select %c, %x, %a")
    assert (row.status, row.source, row.count) == ("ambiguous", CbufSource(A, 0x18), 2)
    notes = [each.note for each in row.trace if each.verdict == "source"]
    assert notes == [
        "when %1 is true; it reads c[2][0x38]",
        "when %1 is false; it reads c[2][0x20]",
    ]


def test_a_choice_between_buffers_fails_and_lists_both():
    (row,) = table("%h = select %c, %a, %b")
    assert row.status == "failed"
    assert sum(each.verdict == "source" for each in row.trace) == 2


@pytest.mark.parametrize(("shift", "stride"), [(2, 4), (3, 8), (4, 16), (1, 8)])
def test_an_array_has_the_stride_by_which_the_code_scales_its_index(shift, stride):
    (row,) = table(f"%at = shl %i, {shift} | %h = load_constant 3, %at")
    assert (row.source.stride, row.count) == (stride, 8)


def test_a_size_query_keeps_the_real_type_of_a_texture_that_is_sampled_as_another():
    uses = f"{SAMPLE} | query_size %t {{dim=unknown}}"
    rows = table("%h = copy %a", uses, state=state_with("2d_array"))
    assert [row.dim for row in rows] == ["2d", "2d_array"]


@pytest.mark.parametrize(
    ("spill", "word"),
    [
        ("store_local 8, %a | store_local 12, %b", A),
        ("store_local 8, %a | store_local 8, %b", B),
        ("store_local %i, 0 | jump x | x: | store_local 8, %a", A),
        ("store_local 8, %a | jump x | x: | store_local 4, %b | branch %c, x, y | y:", A),
        ("branch %c, x, y | x: | store_local 8, %b | jump y | y:", B),
        ("store_local 8, %a | store_local %i, 0", None),
        ("store_local 8, %a | store_local 9, 0 {bits=8}", None),
        ("store_local 8, %a | branch %c, x, y | x: | store_local %i, 0 | jump y | y:", None),
        ("store_local 8, %a | branch %c, x, y | x: | store_local 8, %b | jump y | y:", None),
        ("store_local 4, %a", None),
    ],
)
def test_a_spilled_handle_is_traced_unless_it_may_have_been_overwritten(spill, word):
    (row,) = table(f"{spill} | %h = load_local 8")
    assert row.source == (word and CbufSource(word))


def test_a_store_later_in_a_loop_reaches_the_reload_too():
    again = f"{SAMPLE} | store_local 0, %b | branch %c, x, y | y:"
    (row,) = table("store_local 0, %a | jump x | x: | %h = load_local 0", again)
    assert row.status == "failed"
    assert sum(each.verdict == "source" for each in row.trace) == 2
