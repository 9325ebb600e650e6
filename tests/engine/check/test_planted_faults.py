"""Each real pass is made to get one kind of edit wrong, and the check has to name it."""

from copy import copy

import pytest

from explorer.engine.check.passes import check
from explorer.engine.settings import Settings
from explorer.guest.state import State
from explorer.guest.state_file import read_state
from explorer.ir import opcodes as ops
from explorer.ir.operands import Const
from explorer.ir.types import BOOL, F32, U64
from tests.corpus import case


def intercept(editor, method, change, planted):
    """`change` gives other arguments for a call, or None to leave it alone."""
    original = getattr(editor, method)

    def call(*arguments):
        if changed := change(*arguments):
            planted.append(len(editor.journal.rewrites))
        return original(*(changed or arguments))

    setattr(editor, method, call)


def makes(op, /, **changes):
    """Instructions of an opcode come out wrong. Each change maps a field's old value to its new."""

    def spoil(inst, other):
        if inst.op is not op:
            return None
        inst = copy(inst)
        for field, change in changes.items():
            setattr(inst, field, change(getattr(inst, field)))
        return inst, other

    def plant(editor, planted):
        intercept(editor, "place", spoil, planted)
        intercept(editor, "update", spoil, planted)
        editor.update_each = lambda insts, reason: [editor.update(each, reason) for each in insts]

    return plant


def replaces(op, choose):
    """The users of an instruction are given the wrong operand in its place."""

    def spoil(inst, operand, reason):
        wrong = inst.op is op and choose(inst, operand)
        return (inst, wrong, reason) if wrong and wrong != operand else None

    return lambda editor, planted: intercept(editor, "replace", spoil, planted)


def also_removes(op):
    def plant(editor, planted):
        planted.append(0)
        editor.remove(next(editor.walk(op)), "taken for dead")

    return plant


def fills_rows(change):
    def plant(editor, planted):
        original = editor.add_descriptors
        editor.add_descriptors = lambda rows: original(change(list(rows)))

    return plant


def backwards(items):
    return items[::-1]


def becomes(new):
    return lambda _: new


def with_operand(position, operand):
    return lambda args: (*args[:position], Const(operand), *args[position + 1 :])


def with_attributes(op, **new):
    return lambda attrs: op.bind((), attrs | new)[1]


def rotated_sources(rows):
    return [row._replace(source=rows[n - 1].source) for n, row in enumerate(rows)]


def each_row(**new):
    return lambda rows: [row._replace(**new) for row in rows]


HASH, LOOPS = case("bit_hash_fields"), case("nested_loop_exits")
WIDE, BUMP = case("wide_multiply_carry"), case("derivative_bump_grid")
EXEC, TABLES = case("ps4_exec_flow", "gcn.bin"), case("ps4_nested_tables", "gcn.bin")

FAULTS = {
    "a phi has its operands in the wrong order": ("ssa", LOOPS, makes(ops.PHI, args=backwards)),
    "renaming swaps the operands of a shift": ("ssa", HASH, makes(ops.SHL, args=backwards)),
    "a copy is taken for zero": ("copies", LOOPS, replaces(ops.COPY, lambda *_: Const(0))),
    "an XMAD chain becomes a sum": ("simplify", HASH, makes(ops.IMUL, op=becomes(ops.IADD))),
    "a carry pair subtracts": ("simplify", HASH, makes(ops.IADD[U64], op=becomes(ops.ISUB[U64]))),
    "an XMAD chain is folded to zero": ("simplify", WIDE, makes(ops.IMUL, args=with_operand(1, 0))),
    "a derivative is along the wrong axis": ("simplify", BUMP, makes(ops.DDX, op=becomes(ops.DDY))),
    "a store is taken for dead": ("dead-code", HASH, also_removes(ops.STORE_GLOBAL)),
    "a store to shared memory is taken for dead": (
        "dead-code", case("prefix_sum_shared"), also_removes(ops.STORE_SHARED),
    ),
    "a discard is taken for dead": (
        "dead-code", case("foliage_alpha_test"), also_removes(ops.DISCARD),
    ),
    "the wrong factor of a perspective multiply stays": (
        "perspective", BUMP, replaces(ops.FMUL, lambda *_: Const(0x3F00_0000)),
    ),
    "storage buffers get each other's slots": (
        "storage-buffers", HASH, fills_rows(rotated_sources),
    ),
    "a storage buffer is not marked as written": (
        "storage-buffers", HASH, fills_rows(each_row(written=False)),
    ),
    "the offset is masked by the wrong alignment": (
        "storage-buffers", WIDE, makes(ops.AND, args=with_operand(1, 0xFFF)),
    ),
    "the search for a slot tests the wrong way": (
        "global-lowering", HASH, makes(ops.IEQ, op=becomes(ops.INE)),
    ),
    "an array of textures always gives its first": (
        "textures", case("sampler_array_decals"),
        makes(ops.IMAGE_DESCRIPTOR, args=with_operand(0, 0)),
    ),
    "a lane read gives zero": (
        "lane-reads", case("ps4_lane_reduce", "gcn.bin"),
        replaces(ops.READ_LANE, lambda *_: Const(0)),
    ),
    "masks are joined with or": (
        "lane-masks", EXEC, makes(ops.AND[BOOL], op=becomes(ops.OR[BOOL])),
    ),
    "a divergent branch has its ways swapped": (
        "divergence", EXEC, makes(ops.BRANCH, targets=backwards),
    ),
    "a user of a select on EXEC reads zero": (
        "exec-selects", case("nested_loop_exits", "gcn.bin"),
        makes(ops.XOR, args=with_operand(0, 0)),
    ),
    "a settled branch goes the other way": (
        "known-conditions", EXEC, makes(ops.BRANCH, targets=backwards),
    ),
    "image coordinates are swapped": (
        "track-images", TABLES,
        makes(ops.SAMPLE, args=lambda args: (*args[:2], args[3], args[2], *args[4:])),
    ),
    "a typed element is read at the wrong offset": (
        "buffer-formats", case("ps4_packed_formats", "gcn.bin"),
        makes(ops.LOAD_BUFFER, args=with_operand(1, 4)),
    ),
    "scratch loads ignore their offset": (
        "scratch", case("gcn_scratch_compute", "gcn_llvm.bin"),
        makes(ops.LOAD_LOCAL, args=with_operand(0, 4)),
    ),
    "every buffer access takes the first row": (
        "track-buffers", TABLES,
        makes(ops.BUFFER_DESCRIPTOR, attrs=with_attributes(ops.BUFFER_DESCRIPTOR, row=2)),
    ),
    "the flat buffer is read at one place": (
        "flatten-tables", TABLES, makes(ops.LOAD_BUFFER, args=with_operand(1, 0)),
    ),
    "a page is looked up by the wrong bits": (
        "direct-memory", case("ps4_dynamic_constants", "gcn.bin"),
        makes(ops.AND, op=becomes(ops.OR)),
    ),
    "a retyped phi has its operands swapped": (
        "infer-types", BUMP, makes(ops.PHI[F32], args=backwards),
    ),
    "the copy for a phi writes a constant": (
        "leave-ssa", LOOPS, makes(ops.COPY, args=with_operand(0, 1)),
    ),
    "structuring loses a store": ("structure", LOOPS, also_removes(ops.STORE_BUFFER)),
}  # fmt: skip


def sabotaged(translation, name, plant):
    """Ends the pipeline one step later. Gives the list of the rewrites that have the fault."""
    if name == "global-lowering":  # it has work only if the addresses are left untraced
        translation.pending = [
            each for each in translation.pending if each.name != "storage-buffers"
        ]
    index, planted = [each.name for each in translation.pending].index(name), []
    real = translation.pending[index]

    def run(editor, context):
        plant(editor, planted)
        real.run(editor, context)

    translation.pending[index] = real._replace(run=run)
    del translation.pending[index + 2 :]
    return planted


@pytest.mark.parametrize(
    ("fault", "inputs"),
    [(fault, "state") for fault in FAULTS] + [(fault, "made up") for fault in [*FAULTS][2::3]],
)
def test_the_fault_is_blamed_on_its_pass_and_rewrite(fault, inputs):
    name, one, plant = FAULTS[fault]
    state = read_state(one.state_path)
    if inputs == "made up":
        state = State(state.isa, state.stage, state.local_size, registers=state.registers)
    translation = Settings(state).open(str(one.binary))
    planted = sabotaged(translation, name, plant)
    report = check(translation, tries=1 if inputs == "state" else 2, drivers=False)
    verdicts = {each.name: each.verdict for each in report.passes}
    assert verdicts.pop(name) == "different", planted
    assert "different" not in verdicts.values()
    difference = report.first_difference
    assert difference.step == name
    if planted:
        rewrites = translation.step(name).journal.rewrites
        complete = [n for n, rewrite in enumerate(rewrites) if rewrite.settled]
        assert difference.rewrite in {min(n for n in complete if n >= at) for at in planted}
