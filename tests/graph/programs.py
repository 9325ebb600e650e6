"""A small program with a loop, a switch and a dead block, and a pass with a known effect."""

from explorer.engine.registry import Registry
from explorer.ir import opcodes as ops
from explorer.ir.operands import Value
from tests.ir_text import translation_of

TEXT = """
b0: @0x8
  %1 = load_constant 0, 0x10       @0x8
  %2 = imul %1, 3                  @0x10
  jump b1                          #3 @0x18
b1: @0x20
  %4 = phi [b0: %1], [b2: %7]      @0x20
  %5 = ieq %4, 9                   @0x28
  branch %5, b3, b2                #6 @0x30
b2: @0x38
  %7 = iadd %4, 1                  @0x38
  jump b1                          #8 @0x40
b3: @0x48
  switch %4, b5, [1: b4], [2: b4]  #9 @0x48
b4: @0x50
  jump b5                          #10 @0x50
b5: @0x58
  return                           #11 @0x58
b6: @0x60
  jump b5                          #12 @0x60
"""


def tamper(editor, context):
    """Remove the multiply, and count by a loaded step."""
    editor.remove(editor.get(Value(2)), "nothing reads it")
    counter = editor.get(Value(7))
    step = editor.insert(counter, ops.LOAD_CONSTANT, 0, 0x14)
    editor.rewrite(counter, "a <b>loaded</b> step", ops.IADD, Value(4), step)


def translation(text=TEXT):
    registry = Registry()
    registry.add_pass("tamper", tamper)
    registry.add_pass("idle", lambda editor, context: None)
    result = translation_of(text, "tamper", "idle", registry=registry)
    result.step()
    return result
