"""What a pass is, and what it is told."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from explorer.guest.profiles import Driver, Host
from explorer.guest.shader import UsageSlot
from explorer.guest.state import State
from explorer.ir.deferred import DeferredFunction
from explorer.ir.editor import Editor
from explorer.ir.op import Op
from explorer.ir.program import Isa, Program


class Context(NamedTuple):
    state: State
    driver: Driver
    host: Host
    usage_slots: tuple[UsageSlot, ...] = ()
    copy_shader: Program | None = None
    """The lifted copy shader of a GCN geometry shader, if it is at hand."""


PassFunction: TypeAlias = Callable[[Editor, Context], None]


class Pass(NamedTuple):
    name: str
    run: PassFunction
    summary: str = ""
    isa: Isa | None = None
    """The instruction set that needs it; None for both."""
    when: Callable[[Host], bool] | None = None
    """For a lowering pass: whether a host needs it."""
    approximate: bool = False
    """Whether it changes floating-point results slightly by design."""
    builtin: bool = True
    changes_interface: bool = False
    """Whether it moves inputs and outputs, so that runs before and after it cannot be compared."""
    needs_ssa: bool = False
    """Whether it is left out, with a warning, where the program still has registers."""
    needs: frozenset[Op] = frozenset()
    """If there are any, a program that has none of them does not even import the pass."""


def builtin(
    name: str,
    function: str,
    summary: str,
    *,
    when: Callable[[Host], bool] | None = None,
    approximate: bool = False,
    needs_ssa: bool = False,
) -> Pass:
    """A pass whose `module:function` is imported when it first runs."""
    module, _, attribute = function.partition(":")
    run = DeferredFunction(module, attribute)
    return Pass(name, run, summary, None, when, approximate, needs_ssa=needs_ssa)


def in_ssa(editor: Editor) -> bool:
    """For passes that follow values to their definitions. It warns when they cannot."""
    if not editor.before.writes_registers:
        return True
    first = next(inst for inst in editor.before if inst.dest)
    editor.report("warning", "needs-ssa", first, "the pass needs SSA form, and did nothing")
    return False
