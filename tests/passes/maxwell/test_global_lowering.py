import struct

import pytest

from explorer.engine.running import DRIVER_LANGUAGES, run_step
from explorer.engine.translation import Translation
from explorer.guest.profiles import Host
from explorer.guest.state import Region, State
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import CbufSource, CbufWord
from explorer.ir.fold import fold
from explorer.ir.operands import Const
from tests.frontends.maxwell.running import shader
from tests.ir_text import run_passes, translation_of

TEXT = """
shader stage={stage} driver={driver}
%low = load_constant 5, 0
%high = load_constant 5, 4
%at = pack64 %low, %high
{access} @0x30
return
"""
# The second buffer straddles a multiple of 4 GiB, and the third shares its low word with the first.
SLOTS = {2: (0x7_0000_1010, 0x40), 5: (0x8_FFFF_FFE0, 0x40), 15: (0xA_0000_1010, 0x40)}


def text(access="store_global %at, 1", stage="compute", driver="nvn"):
    return TEXT.format(stage=stage, driver=driver, access=access)


def state_for(address):
    driver = bytearray(0x410)
    for slot, (base, size) in SLOTS.items():
        struct.pack_into("<QI", driver, 0x310 + 16 * slot, base, size)
    memory = tuple(Region(base, bytes(size)) for base, size in SLOTS.values())
    return State(constant_buffers={0: bytes(driver), 5: struct.pack("<Q", address)}, memory=memory)


def slot_and_offset(address, alignment):
    """Works the lowered code out with the constants of a state."""
    program = run_passes(text(), "global-lowering", host=Host(alignment)).program
    state, known = state_for(address), {}
    for inst in program:
        args = [arg.bits if isinstance(arg, Const) else known[arg] for arg in inst.args]
        if inst.op is ops.STORE_BUFFER:
            return tuple(args[:2])
        if inst.op is ops.LOAD_CONSTANT:
            known[inst.id] = state.constant_word(*args)
        else:
            known[inst.id] = (
                args[0] if inst.op is ops.BUFFER_DESCRIPTOR else fold(inst.op, args, {})
            )
    raise AssertionError("the store was not lowered")


@pytest.mark.parametrize(
    ("address", "alignment", "expected"),
    [
        (0x7_0000_1010, 16, (2, 0)),
        (0x7_0000_104F, 16, (2, 0x3F)),
        (0x7_0000_1014, 256, (2, 0x14)),
        (0xA_0000_1014, 16, (15, 4)),
        (0x8_FFFF_FFFC, 16, (5, 0x1C)),
        (0x9_0000_0004, 16, (5, 0x24)),
        (0x8_0000_0004, 16, (0, 4)),
        (0x7_0000_1050, 16, (0, 0x1050)),
        (0x7_0000_100F, 16, (0, 0x100F)),
    ],
)
def test_the_slot_that_holds_the_address_is_chosen(address, alignment, expected):
    assert slot_and_offset(address, alignment) == expected


@pytest.mark.parametrize(
    ("access", "written"),
    [
        ("store_global %at, 0x11223344", "44332211"),
        ("%b = iadd.u64 %at, 3\nstore_global %b, 0x1ff {bits=8}", "000000ff"),
        ("%b = iadd.u64 %at, 2\nstore_global %b, 0xabcd {bits=16}", "0000cdab"),
        ("%v = atomic_global %at, 9, compare=0 {operation=compare_exchange}", "09000000"),
        ("%v = atomic_global %at, 9, compare=1 {operation=compare_exchange}", "00000000"),
        ("%v = load_global %at\n%w = iadd %v, 5\nstore_global %at, %w", "05000000"),
    ],
)
def test_a_lowered_access_reaches_the_same_bytes(access, written):
    options = {"state": state_for(0x9_0000_0004), "host": Host(256)}
    translation = translation_of(text(access), "global-lowering", **options)
    step = translation.step()
    assert not [inst for inst in step.program if "global" in inst.op.name]
    memory = run_step(translation, step).memory
    assert memory[1].data == bytes(0x24) + bytes.fromhex(written) + bytes(0x18)


@pytest.mark.parametrize(
    ("driver", "stage", "table"),
    [("nvn", "vertex", 0x110), ("nvn", "fragment", 0x510), ("deko3d", "compute", 0x140)],
)
def test_the_row_is_the_stages_sixteen_slots(driver, stage, table):
    step = run_passes(text("%v = load_global %at", stage, driver), "global-lowering")
    (row,) = step.program.descriptors
    assert (row.source, row.count, row.written) == (CbufSource(CbufWord(0, table), 16), 16, False)
    assert [(d.severity, d.code) for d in step.diagnostics] == [("warning", "untraced-address")]


def test_without_a_table_the_access_stays_raw_and_a_warning_says_so():
    step = run_passes(text(driver="cuda"), "global-lowering")
    assert step.program is step.before
    assert [d[:3] for d in step.diagnostics] == [("warning", "raw-global-access", 0x30)]


CHASE = """
    S2R R0, SR_TID.X; SHL R0, R0, 0x3
    IADD R2.CC, R0, c[0x0][0x330]; IADD.X R3, RZ, c[0x0][0x334]
    LDG.E.64 R4, [R2]
    LDG.E R6, [R4]; IADD32I R6, R6, 0x100; STG.E [R4+0x4], R6; STG.E.U8 [R4+0x9], R6
    EXIT
"""
"""Each thread follows a pointer that it finds in slot 2, and writes behind the word there."""


@pytest.mark.parametrize("alignment", [16, 256])
def test_machine_code_chases_pointers_into_unaligned_buffers_everywhere(alignment):
    table, near, far = 0x7_0000_1018, 0x8_FFFF_FFF4, 0xA_0000_1074
    driver = bytearray(0x410)
    for slot, base in ((2, table), (5, near), (15, far)):
        struct.pack_into("<QI", driver, 0x310 + 16 * slot, base, 32)
    memory = (
        Region(table, struct.pack("<4Q", near, far + 16, near + 16, far)),
        Region(near, struct.pack("<I12xI12x", 1, 2)),
        Region(far, struct.pack("<I12xI12x", 3, 4)),
    )
    state = {"constant_buffers": {0: bytes(driver)}, "memory": memory, "local_size": (4, 1, 1)}
    translation = Translation(shader(CHASE, **state), Host(alignment), verify=True)
    last = translation.step()
    assert "untraced-address" in [each.code for each in last.diagnostics]
    assert not [inst for inst in last.program if "global" in inst.op.name]
    wanted = [struct.pack("<4I", n, n + 0x100, n << 8, 0) for n in (1, 2, 3, 4)]
    for on in ("interpreter", *DRIVER_LANGUAGES):
        after = run_step(translation, last, on).memory
        assert after[1].data + after[2].data == b"".join(wanted), on
