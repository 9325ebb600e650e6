"""Discards and helper lanes.

Vulkan's discard leaves a helper behind. GLSL's would end the lane, so where the quad still needs
it, it waits for the end of the shader.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from explorer.backends.host import interface
from explorer.backends.host.builder import Body
from explorer.backends.host.values import Expr, UnsupportedError, Variable
from explorer.ir import opcodes as ops
from explorer.ir.op import Effect
from explorer.ir.program import Inst
from explorer.ir.types import BOOL, VOID

if TYPE_CHECKING:
    from explorer.backends.host.translator import Translator

_DISCARDED = Variable("discarded", "private", BOOL).at()
_HELPER = Variable("started_as_helper", "private", BOOL).at()
_ATOMICS = (ops.ATOMIC_BUFFER, ops.ATOMIC_GLOBAL, ops.IMAGE_ATOMIC)


class Discards:
    def __init__(self, shader: "Translator") -> None:
        self._shader, self._builder, opcodes = shader, shader.builder, shader.opcodes
        self._is_fragment = shader.program.header.stage == "fragment"
        self._discards = self._is_fragment and ops.DISCARD in opcodes
        self._has_atomics = any(op.base in _ATOMICS for op in opcodes)
        needs_quads = any(op.effect is Effect.LANES for op in opcodes)
        self._defers = self._discards and needs_quads and not self._builder.is_vulkan

    def begin(self) -> None:
        """After a demotion the host's own flag is set too, so it is read before any."""
        program = self._shader.program
        if self._discards and (
            self._has_atomics or any(inst.attrs.get("name") == "helper_lane" for inst in program)
        ):
            self._builder.store(_HELPER, self._host_flag())

    def started_as_helper(self) -> Expr:
        return self._builder.load(_HELPER) if self._discards else self._host_flag()

    def _host_flag(self) -> Expr:
        shader = self._shader
        return interface.system_value(shader, shader.program.entry.terminator, "helper_lane")

    def discard(self, inst: Inst) -> None:
        builder = self._builder
        if not self._is_fragment:
            raise UnsupportedError("only a fragment shader can discard")
        (condition,) = self._shader.operands(inst)
        if self._has_atomics:
            condition = condition.named()
        if self._defers or self._has_atomics:
            builder.store(
                _DISCARDED, condition if condition.bits else builder.load(_DISCARDED) | condition
            )
        if not self._defers:
            self._discard_if(condition)

    def before_return(self) -> None:
        if self._defers:
            self._discard_if(self._builder.load(_DISCARDED))

    def _discard_if(self, condition: Expr) -> None:
        if condition.bits:
            self._builder.perform("discard")
        else:
            with self._builder.when(condition):
                self._builder.perform("discard")

    def unless_discarded(self, effect: Body) -> Body:
        if not self._defers:
            return effect
        return self._guarded(effect, lambda: self._builder.load(_DISCARDED))

    def unless_helper(self, effect: Body) -> Body:
        """For a loop around an atomic, which has no effect in a helper lane and would never end."""
        if not self._discards:
            return self._guarded(effect, self._host_flag) if self._is_fragment else effect
        load = self._builder.load
        return self._guarded(effect, lambda: load(_HELPER) | load(_DISCARDED))

    def _guarded(self, effect: Body, is_idle: Callable[[], Expr]) -> Body:
        def guarded(*operands: object, **named: object) -> Expr | None:
            builder, result = self._builder, None
            with builder.when(~is_idle()):
                if (value := effect(*operands, **named)) and value.type is not VOID:
                    result = builder.local("before", value.type)
                    builder.store(result, value)
            return builder.load(result) if result else None

        return guarded
