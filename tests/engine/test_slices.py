from explorer.engine.slices import DataFlow
from explorer.ir.text.parser import parse

PROGRAM = parse("""
b0:
  %1 = load_constant 0, 0 -> R0
  %2 = load_constant 0, 4 -> R0
  %3 = load_constant 0, 8 -> R1
  jump b1                       #4
b1:
  %5 = iadd R0, 1 -> R0
  %6 = ieq R0, R1
  branch %6, b2, b1             #7
b2:
  store_shared.u32 0, R0        #8
  return                        #9
""").program
AT = PROGRAM.definitions


def ids(insts):
    return sorted(inst.id for inst in insts)


def test_a_register_is_defined_by_each_write_that_reaches_it_round_loops_too():
    flow = DataFlow(PROGRAM)
    assert ids(flow.definitions(AT[5], AT[5].args[0])) == [2, 5]
    assert ids(flow.definitions(AT[8], AT[8].args[1])) == [5]
    assert flow.definitions(AT[5], AT[5].args[1]) == []


def test_uses_end_at_the_next_write():
    flow = DataFlow(PROGRAM)
    assert [ids(flow.uses(AT[value])) for value in (1, 2, 5, 6)] == [[], [5], [5, 6, 8], [7]]


def test_slices_go_through_registers_and_values():
    flow = DataFlow(PROGRAM)
    assert ids(flow.backward([AT[7]])) == [2, 3, 5, 6, 7]
    assert ids(flow.backward([AT[8]])) == [2, 5, 8]
    assert ids(flow.forward([AT[3]])) == [3, 6, 7]
