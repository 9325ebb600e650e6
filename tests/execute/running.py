"""Runs IR text. The expected values in these tests are worked out in plain Python."""

import struct

from explorer.execute.interpreter import interpret
from explorer.guest.state import InputRows, Region, State
from explorer.ir.text.parser import parse

RESULTS, DATA = 0x10000, 0x20000
PROLOGUE = """
entry:
  %local = system_value {{name=local_id}}
  %group = system_value {{name=group_id}}
  %first = imul %group, {threads}
  %id = iadd %first, %local
  %id4 = shl %id, 2
  %low = iadd %id4, {results}
  %result = pack64 %low, 0
  %low2 = iadd %id4, {data}
  %datum = pack64 %low2, 0
"""


def pack(words):
    return struct.pack(f"<{len(words)}I", *(word % 2**32 for word in words))


def unpack(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def bits(number):
    return unpack(struct.pack("<f", number))[0]


def floats(words):
    return list(struct.unpack(f"<{len(words)}f", pack(words)))


def float_rows(rows):
    return InputRows("f32", tuple(tuple(map(bits, row)) for row in rows))


def run(text, options=None, **state):
    return interpret(parse(text).program, State(**state), options=options).results()


def compute(body, threads=8, groups=1, data=(), header="", options=None, **state):
    """`%id` counts the threads; `%result` and `%datum` point at the thread's own two words."""
    prologue = PROLOGUE.format(threads=threads, results=RESULTS, data=DATA)
    text = f"shader local_size=[{threads},1,1] {header}\n{prologue}\n{body}\nreturn"
    memory = Region(RESULTS, bytes(4 * threads * groups)), Region(DATA, pack(data))
    return run(text, options, groups=(groups, 1, 1), memory=memory, **state)


def words(results, region=0):
    assert results.diagnostics == ()
    return unpack(results.memory[region].data)


def codes(results):
    return [each.code for each in results.diagnostics]


def column(results, attribute="0", component=0):
    """An output as floats, with None for a discarded pixel."""
    return [row and floats(row)[component] for row in results.outputs[attribute]]
