from tests.ir_text import assert_becomes


def test_a_register_written_in_one_arm_gets_a_phi():
    assert_becomes(
        """
        %a = load_constant 0, 0 -> R0
        %c = ieq R0, 0 -> P0
        branch P0, arm, join
        arm:
        %b = iadd R0, 1 -> R0
        jump join
        join:
        store_local 0, R0
        return
        """,
        ["ssa"],
        """
        top:
        %a = load_constant 0, 0
        %c = ieq %a, 0
        branch %c, arm, join
        arm:
        %b = iadd %a, 1
        jump join
        join:
        %p = phi [top: %a], [arm: %b]
        store_local 0, %p
        return
        """,
    )


def test_a_loop_gets_phis_only_for_what_is_read_again():
    assert_becomes(
        """
        %zero = copy 0 -> R0
        jump loop
        loop:
        %next = iadd R0, 1 -> R0
        %more = ilt R0, 9 -> P0
        branch P0, loop, end
        end:
        return
        """,
        ["ssa"],
        """
        top:
        %zero = copy 0
        jump loop
        loop:
        %i = phi [top: %zero], [loop: %next]
        %next = iadd %i, 1
        %more = ilt %next, 9
        branch %more, loop, end
        end:
        return
        """,
    )


def test_a_sibling_arm_does_not_see_a_write_and_reads_undefined():
    assert_becomes(
        "branch P0, a, b\na:\n%x = copy 1 -> R0\nreturn\nb:\nstore_local 0, R0\nreturn",
        ["ssa"],
        "branch undef, a, b\na:\n%x = copy 1\nreturn\nb:\nstore_local 0, undef\nreturn",
    )
