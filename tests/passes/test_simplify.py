import pytest

from tests.ir_text import assert_becomes, run_passes

INPUTS = """
shader stage=fragment
%a = load_shared 0
%b = load_shared 4
%c = load_shared 8
%d = load_shared 12
%p = ieq %a, %b
%lane = system_value {name=lane_id}
store_shared %c, %d
discard %p
store_shared 0, %lane
"""


def program(body):
    """The last value of the body, or its last line if that is no instruction, is stored."""
    *lines, last = (line.strip() for line in body.strip().replace("|", "\n").splitlines())
    result, is_instruction, _ = last.partition(" =")
    store = "store_shared.u64" if "u64" in last or "pack64" in last else "store_shared"
    return "\n".join(
        [INPUTS, *lines, last if is_instruction else "", f"{store} 0, {result}", "return"]
    )


def becomes(before, after):
    return assert_becomes(program(before), ["simplify", "dead-code"], program(after))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("%x = iadd 0xffffffff, 3 | %y = shl %x, 4", "0x20"),
        ("%x = shr.s32 0x80000000, 31", "0xffffffff"),
        ("%x = fmul 1.5, 2.0", "0x40400000"),
        ("%x = iadd 0, %a", "%a"),
        ("%x = iadd %a, 1 | %y = iadd 2, %x", "%y = iadd %a, 3"),
        ("%x = ineg %b | %y = iadd %x, %a", "%y = isub %a, %b"),
        ("%x = iadd %a, %b | %y = isub %x, %a", "%b"),
        ("%x = imul %a, 1 | %y = xor %x, %a", "0"),
        ("%x = xor %a, -1 | %y = not %x", "%a"),
        ("%x = shr %a, 24 | %y = and %x, 0xff", "%x = shr %a, 24"),
        ("%x = shl %a, 16 | %y = and %x, 0xffff", "0"),
        ("%x = shl %a, 15 | %y = and %x, 0xffff",) * 2,
        ("%x = shl %a, 2 | %y = shl %x, 3", "%y = shl %a, 5"),
        (
            "%x = select %p, -1, 0 | %q = ine %x, 0 | %y = select %q, %c, %d",
            "%y = select %p, %c, %d",
        ),
        ("%q = not.bool %p | %x = select %q, %c, %d", "%x = select %p, %d, %c"),
        ("%x = select %p, %a, %b | %y = select %p, %x, %c", "%y = select %p, %a, %c"),
        ("%x = select %p, %c, undef", "%c"),
        ("%x = select %p, 3, 0 | %y = shl %x, 4", "%y = select %p, 0x30, 0"),
        ("%x = select %p, -1, 0 | %y = and %x, 6", "%y = select %p, 6, 0"),
        (
            "%q = ilt %c, %d | %x = select %p, -1, 0 | %y = select %q, -1, 0 | %n = not %y"
            "| %z = or %x, %n",
            "%q = ilt %c, %d | %n = not.bool %q | %e = or.bool %p, %n | %z = select %e, -1, 0",
        ),
        ("%x = and %a, 31 | %q = ilt %x, 32 | %y = select %q, %c, %d", "%c"),
        (
            "%x = xor %a, %b | %y = and %x, 0xff | %z = xor %y, %a",
            "%x = and %a, 0xffffff00 | %y = and %b, 0xff | %z = or %x, %y",
        ),
        ("%x = pack64 %a, %b | %y = high32 %x", "%b"),
        ("%x = imul %a, %b | %y = imul %a, %b | %z = isub %x, %y", "0"),
    ],
)
def test_identities(before, after):
    becomes(before, after)


@pytest.mark.parametrize(
    "body",
    [
        "%x = fadd %a, 0.0",
        "%x = fmul %a, 1.0 {ftz}",
        "%x = fsub %a, %a",
        "%x = shr %a, 23 | %y = and %x, 0xff",
        "%x = shl %a, 20 | %y = shl %x, 20",
        "%x = and %a, 32 | %q = ilt %x, 32 | %y = select %q, %c, %d",
        "%x = load_shared 0 | %y = isub %x, %a",
    ],
)
def test_what_only_looks_redundant_stays(body):
    becomes(body, body)


HALVES = """
%al = bit_extract %a, 0, 16 | %ah = bit_extract %a, 16, 16
%bl = bit_extract %b, 0, 16 | %bh = bit_extract %b, 16, 16
"""


def test_three_xmads_are_one_multiply_and_add():
    step = run_passes(
        program(
            HALVES
            + """%low = imul %al, %bl | %sum = iadd %low, %c
            %cross = imul %al, %bh | %merged = bit_insert %cross, %b, 16, 16
            %mh = bit_extract %merged, 16, 16 | %other = imul %ah, %mh | %up = shl %other, 16
            %cbcc = shl %merged, 16 | %addend = iadd %sum, %cbcc | %r = iadd %up, %addend"""
        ),
        "simplify",
        "dead-code",
    )
    product, total = step.program.entry.insts[-4:-2]
    a, b, c = (inst.id for inst in step.program.entry.insts[:3])
    assert (product.op.name, set(product.args)) == ("imul.u32", {a, b})
    assert (total.op.name, total.args) == ("iadd.u32", (product.id, c))


def test_two_xmads_by_a_short_constant_are_one_multiply():
    becomes(
        HALVES + "%x = imul %al, 12 | %y = imul %ah, 12 | %z = shl %y, 16 | %r = iadd %z, %x",
        "%r = imul %a, 12",
    )


def test_xmads_by_a_constant_with_a_half_of_1_are_one_multiply():
    becomes(
        "%x = imul %a, 0x2345 | " + HALVES + "%y = shl %al, 16 | %r = iadd %x, %y",
        "%r = imul %a, 0x12345",
    )


def test_the_halves_of_a_word_times_a_long_constant_are_one_multiply():
    products = "%x = imul %al, 0x72345 | %y = imul %ah, 0x2345 | %z = shl %y, 16"
    becomes(f"{HALVES}{products} | %r = iadd %z, %x", "%r = imul %a, 0x72345")


def test_halves_of_different_words_are_no_multiply():
    body = """%al = bit_extract %a, 0, 16 | %bh = bit_extract %b, 16, 16
        %x = imul %al, 12 | %y = imul %bh, 12 | %z = shl %y, 16 | %r = iadd %z, %x"""
    becomes(body, body)


CARRY_PAIR = """%low = iadd %a, %b | %carry = carry %a, {}, false | %one = select %carry, 1, 0
    %sum = iadd %c, %d | %high = iadd %sum, %one | %r = pack64 %low, %high"""


def test_a_carry_pair_is_one_64_bit_addition():
    becomes(
        CARRY_PAIR.format("%b"), "%x = pack64 %a, %c | %y = pack64 %b, %d | %r = iadd.u64 %x, %y"
    )


@pytest.mark.parametrize(
    "words",
    [
        "%h = user_data {register=3} | %l = user_data {register=2}",
        "%h = load_constant 0, 0x14 | %l = load_constant 0, 0x10",
        "%t = code_address | %n = iadd %c, 4 | %h = load_pointer %t, %n | %l = load_pointer %t, %c",
    ],
)
@pytest.mark.parametrize("highs", ["%h, %b", "%b, %h"])
def test_a_carry_pair_keeps_the_words_of_a_pointer_together(words, highs):
    becomes(
        f"""{words} | %low = iadd %l, %a | %carry = carry %l, %a, false | %one = select %carry, 1, 0
            %sum = iadd {highs} | %high = iadd %sum, %one | %r = pack64 %low, %high""",
        f"{words} | %x = pack64 %l, %h | %y = pack64 %a, %b | %r = iadd.u64 %x, %y",
    )


def test_the_carry_of_another_addition_makes_no_pair():
    becomes(CARRY_PAIR.format("%c"), CARRY_PAIR.format("%c"))


@pytest.mark.parametrize(
    ("neighbour", "pattern", "after"),
    [
        (1, 0b01_10_01_10, "%r = ddx %a"),
        (2, 0b01_01_10_10, "%r = ddy %a"),
        (1, 0b10_01_10_01, "%n = fneg %a | %r = ddx %n"),
    ],
)
def test_a_shuffle_and_a_swizzled_add_are_a_derivative(neighbour, pattern, after):
    shuffle = f"%other = xor %lane, {neighbour} | %s = shuffle %a, %other"
    becomes(f"{shuffle} | %r = swizzle_add %s, %a, %lane {{pattern={pattern}}}", after)


def test_a_difference_of_two_quad_reads_is_a_coarse_derivative():
    becomes(
        "%x = quad_shuffle %a {lanes=2222} | %y = quad_shuffle %a {lanes=0000} | %r = fsub %x, %y",
        "%r = ddy %a {coarse}",
    )


def test_a_shuffle_that_leaves_the_quad_stays():
    body = "%other = xor %lane, 4 | %s = shuffle %a, %other"
    becomes(body, body)


def test_an_equal_value_in_a_sibling_block_is_not_reused():
    arm = "{0}:\n%{0} = not %a\nstore_local 0, %{0}\nreturn\n"
    text = INPUTS + "branch %p, x, y\n" + arm.format("x") + arm.format("y")
    assert_becomes(text, ["simplify"], text)


def test_it_leaves_registers_alone_and_says_so():
    step = run_passes("%x = iadd R0, 0 -> R1\nreturn", "simplify")
    assert [each.code for each in step.diagnostics] == ["needs-ssa"]
    assert step.program is step.before


def test_a_phi_does_not_become_a_value_of_an_unreachable_block():
    text = """top:\njump end\ndead:\n%a = load_shared 0\njump end
        end:\n%b = phi [top: undef], [dead: %a]\nstore_shared 0, %b\nreturn"""
    assert_becomes(text, ["simplify"], text)
