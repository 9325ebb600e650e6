from explorer.engine.diff import counts
from explorer.ir import opcodes as ops
from explorer.ir.draft import replay
from explorer.ir.editor import Editor
from explorer.ir.operands import Const, Register, Value
from explorer.ir.program import Origin
from explorer.ir.text.parser import parse
from explorer.ir.verify import verify
from tests.ir_text import canonical

TEXT = """
b0:
%1 = load_constant 0, 0  @0x8
%2 = iadd %1, 0          @0x10
%3 = imul %2, 2          @0x18
jump b1
b1:
%4 = phi [b0: %3]
store_local 0, %4
return
"""


def edited():
    before = parse(TEXT).program
    editor = Editor(before, "tidy")
    editor.replace(editor.get(Value(2)), Value(1), "adds nothing")
    product = editor.get(Value(3))
    count = editor.insert(product, ops.NOT, -2)
    editor.rewrite(product, "a shift is cheaper", ops.SHL, product.args[0], count)
    return before, editor.finish(), editor.journal


def test_the_earlier_program_is_untouched_and_shared():
    before, after, _ = edited()
    assert canonical(before) == canonical(parse(TEXT).program)
    assert after.blocks[1] is before.blocks[1]
    assert after.definitions[1] is before.definitions[1]
    assert counts(before, after) == (1, 1, 1)


def test_a_new_instruction_knows_where_it_came_from():
    before, after, _ = edited()
    new = after.entry.insts[1]
    assert new.id not in before.definitions
    assert new.origin == Origin((0x18,), "tidy", Value(3))


def test_each_rewrite_has_its_reason_and_address():
    *_, journal = edited()
    assert [(r.reason, r.value, r.address) for r in journal.rewrites] == [
        ("adds nothing", 2, 0x10),
        ("a shift is cheaper", 3, 0x18),
    ]


def test_the_journal_rebuilds_the_program_after_each_rewrite():
    before, after, journal = edited()
    halfway = replay(before, after, journal.edits_of(0))
    assert canonical(halfway)[1:3] == ["%0 = load_constant 0, 0", "%1 = imul.u32 %0, 2"]
    assert canonical(replay(before, after, journal.edits)) == canonical(after)


def test_the_id_of_a_removed_instruction_is_not_used_again():
    _, program, _ = edited()
    last = program.definitions[max(program.definitions)]
    editor = Editor(program, "shrink")
    editor.replace(last, Value(1), "test")
    editor = Editor(editor.finish(), "grow")
    assert editor.insert(editor.get(Value(1)), ops.NOT, 0) > last.id


def test_splitting_a_block_keeps_the_phis_after_it_right():
    editor = Editor(parse(TEXT).program, "split")
    editor.split_block(editor.get(Value(3)))
    program = editor.finish()
    assert verify(program) == []
    assert program.definitions[4].targets == (program.definitions[3].block,) != (0,)


def test_rewrites_made_together_settle_only_at_their_end():
    editor = Editor(parse(TEXT).program, "pair")
    with editor.together():
        editor.explain(None, "first")
        editor.explain(None, "second")
    assert [rewrite.settled for rewrite in editor.journal.rewrites] == [False, True]


def test_updating_many_at_once_journals_each_by_itself():
    before = parse(TEXT).program
    editor = Editor(before, "bulk")
    changed = [before.definitions[id].with_args((Value(1), Const(7))) for id in (2, 3)]
    editor.update_each(changed, "sevens")
    after, journal = editor.finish(), editor.journal
    assert [(r.value, r.address, r.end) for r in journal.rewrites] == [(2, 0x10, 1), (3, 0x18, 2)]
    assert [inst.args[1] for inst in after.entry.insts[1:3]] == [Const(7), Const(7)]
    halfway = replay(before, after, journal.edits[:1])
    assert [inst.args[1] for inst in halfway.entry.insts[1:3]] == [Const(7), Const(2)]


def test_indexes_that_are_handed_on_follow_the_edits():
    before = parse(TEXT).program
    assert [inst.id for inst in before.users(Value(1))] == [2]
    assert [inst.id for inst in before.having([ops.IMUL])] == [3]
    editor = Editor(before, "tidy")
    total, product = editor.get(Value(2)), editor.get(Value(3))
    inverse = editor.insert(product, ops.NOT, total.id)
    editor.rewrite(product, "a test", ops.SHL, total.id, inverse)
    editor.replace(total, Value(1), "adds nothing")
    after = editor.finish()
    assert [inst.args for inst in after.users(Value(1))] == [(1, inverse), (1,)]
    assert after.users(Value(2)) == []
    assert [inst.id for inst in after.having([ops.IMUL, ops.IADD, ops.SHL, ops.NOT])] == [
        3,
        inverse,
    ]
    assert [inst.id for inst in before.users(Value(1))] == [2]


def test_a_pass_that_writes_a_register_ends_ssa_form():
    before = parse(TEXT).program
    assert not before.writes_registers
    editor = Editor(before, "variables")
    editor.insert(editor.get(Value(3)), ops.COPY, 0, dest=Register("R0"))
    assert editor.finish().writes_registers


def test_a_plain_number_replaces_a_value_as_a_constant_and_not_as_an_id():
    editor = Editor(parse(TEXT).program, "numbers")
    editor.replace(editor.get(Value(2)), 1, "test")
    assert canonical(editor.finish())[2] == "%1 = imul.u32 1, 2"
    assert editor.get(Value(3)).args[0] is Const(1)
