"""An undefined value is reported where it takes effect, and only there."""

import pytest

from tests.execute.running import compute, run, words


@pytest.mark.parametrize(
    ("use", "what"),
    [
        ("store_global %result, %bad", "the stored value"),
        ("%at = pack64 %bad, 0\nstore_global %at, 1", "the store's address"),
        ("%old = atomic_global %result, %bad {operation=add}", "the atomic's operand"),
        ("%c = ine %bad, 0\nbranch %c, a, a\na:", "the branch's condition"),
        ("switch %bad, a, [1: a]\na:", "the branch's condition"),
        ("store_shared %id4, %bad\n%x = load_shared %id4\nstore_global %result, %x", "the stored"),
    ],
)
def test_it_is_reported_with_the_first_invocation(use, what):
    body = "%late = igt %id, 4\n%bad = select %late, R9, 1\n" + use
    diagnostic = compute(body).diagnostics[0]
    assert (diagnostic.severity, diagnostic.code) == ("warning", "undefined-value")
    assert diagnostic.message.startswith(what)
    assert diagnostic.message.endswith("is undefined in invocation 5")


def test_an_undefined_output_has_the_guest_address():
    text = """
    shader stage=vertex
      %sum = fadd undef, 1.0
      store_output %sum {attribute=position, component=2}  @0x18
      return
    """
    (diagnostic,) = run(text).diagnostics
    assert (diagnostic.address, diagnostic.message) == (
        0x18,
        "output position[2] is undefined in invocation 0",
    )


@pytest.mark.parametrize("source", ["load_shared 0", "load_local 0", "load_global 0x999000"])
def test_memory_that_nothing_filled_is_undefined(source):
    (diagnostic,) = compute(f"%x = {source}\nstore_global %result, %x").diagnostics
    assert diagnostic.code == "undefined-value"


@pytest.mark.parametrize(
    ("hiding", "expected"),
    [
        ("%x = and undef, 0", 0),
        ("%x = or undef, 0xffffffff", 0xFFFF_FFFF),
        ("%x = imul undef, 0", 0),
        ("%x = select false, undef, 4", 4),
        ("%c = ine undef, 0\n%x = select %c, 4, 4", 4),
        ("%a = bit_insert undef, 0x1234, 0, 16\n%x = bit_extract %a, 4, 8", 0x23),
        ("%a = shl undef, 8\n%b = iadd %a, 7\n%x = and %b, 255", 7),
        ("%a = pack64 6, undef\n%x = low32 %a", 6),
        ("%a = or undef, 1\n%c = ine %a, 0\n%x = select %c, 2, 3", 2),
    ],
)
def test_undefined_bits_that_cannot_matter_are_not_reported(hiding, expected):
    assert words(compute(f"{hiding}\nstore_global %result, %x", threads=1)) == [expected]


@pytest.mark.parametrize(
    "leaking",
    [
        "%x = and undef, 1",
        "%a = and undef, 1\n%b = iadd %a, 255\n%x = shr %b, 8",
        "%a = and undef, 0x80000000\n%b = shr.s32 %a, 31\n%x = and %b, 1",
        "%x = shl 1, undef",
    ],
)
def test_a_single_undefined_bit_that_can_matter_is(leaking):
    assert len(compute(f"{leaking}\nstore_global %result, %x").diagnostics) == 1


def test_an_instruction_that_was_not_lifted_is_an_error_when_it_is_reached():
    (diagnostic,) = compute('placeholder {text="FOO R0"}').diagnostics
    assert (diagnostic.severity, diagnostic.code) == ("error", "not-modelled")
