from tests.ir_text import assert_becomes, run_passes

FLAG = "top:\n%x = load_constant 0, 0\n%c = ieq %x, 0\n"


def test_a_constant_branch_takes_its_dead_arm_with_it():
    step = assert_becomes(
        """
        branch false, dead, live
        dead:
        store_local 4, 1
        jump join
        live:
        jump join
        join:
        %p = phi [dead: 1], [live: 2]
        store_local 0, %p
        return
        """,
        ["unreachable-blocks"],
        "store_local 0, 2\nreturn",
    )
    assert "its condition is a constant" in [each.reason for each in step.journal.rewrites]


def test_a_constant_switch_takes_its_case_or_the_default():
    text = "switch {}, other, [1: one]\none:\nstore_local 0, 1\nreturn\nother:\nreturn"
    assert_becomes(text.format(1), ["unreachable-blocks"], "store_local 0, 1\nreturn")
    assert_becomes(text.format(5), ["unreachable-blocks"], "return")


def test_a_loop_that_nothing_enters_is_removed():
    assert_becomes("return\na:\njump b\nb:\njump a", ["unreachable-blocks"], "return")


def test_copies_and_a_phi_of_equal_inputs_go():
    arms = "branch %c, a, join\na:\n{}jump join\njoin:\n"
    assert_becomes(
        FLAG
        + arms.format("%y = copy %x\n")
        + "%p = phi [top: %x], [a: %y]\nstore_local 0, %p\nreturn",
        ["copies"],
        FLAG + arms.format("") + "store_local 0, %x\nreturn",
    )


def test_phis_that_pass_one_value_around_an_irreducible_loop_go():
    loop = "branch %c, a, b\na:\n{}jump b\nb:\n{}branch %c, a, end\nend:\nstore_local 0, {}\nreturn"
    phis = "%p = phi [top: %x], [b: %q]\n", "%q = phi [top: %x], [a: %p]\n"
    assert_becomes(FLAG + loop.format(*phis, "%q"), ["copies"], FLAG + loop.format("", "", "%x"))


def test_swapping_phis_stay():
    text = FLAG + (
        "jump l\nl:\n%p = phi [top: 1], [l: %q]\n%q = phi [top: 2], [l: %p]\nbranch %c, l, end\n"
        "end:\nstore_local 0, %p\nreturn"
    )
    assert_becomes(text, ["copies"], text)


def test_a_copy_of_a_register_is_declined():
    step = run_passes("%a = copy R0\n%b = copy 1 -> R0\nstore_local 0, %a\nreturn", "copies")
    assert (len(step.journal.declined), step.journal.rewrites) == (2, [])


def test_dead_code_includes_cycles_and_loads_but_not_effects():
    loop = (
        "jump l\nl:\n{}%old = atomic_shared 0, 1 {{operation=add}}\nbranch %c, l, end\nend:\nreturn"
    )
    dead = "%i = phi [top: 0], [l: %n]\n%n = iadd %i, 1\n%v = load_shared %n\n"
    assert_becomes(FLAG + loop.format(dead), ["dead-code"], FLAG + loop.format(""))
