"""Discards and helper lanes.

Vulkan's discard leaves a helper behind. GLSL's would end the lane, so where the quad still needs
it, it waits for the end of the shader. Either way the lane runs on, and a host need never end it:
a loop that only the discard was to leave would hang.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from explorer.backends.host import interface
from explorer.backends.host.builder import Body
from explorer.backends.host.values import Expr, UnsupportedError, Variable
from explorer.ir import opcodes as ops
from explorer.ir.flow import closure
from explorer.ir.op import Effect
from explorer.ir.program import Block, Inst, Program
from explorer.ir.types import BOOL, U32, VOID

if TYPE_CHECKING:
    from explorer.backends.host.translator import Translator

_DISCARDED = Variable("discarded", "private", BOOL).at()
_HELPER = Variable("started_as_helper", "private", BOOL).at()
_ATOMICS = (ops.ATOMIC_BUFFER, ops.ATOMIC_GLOBAL, ops.IMAGE_ATOMIC)
_MOST_HELPING_ROUNDS = 4096
"""A lane cannot see whether its quad still lives, since the others may wait beyond the loop."""


def _loops_after_discards(program: Program) -> dict[int, bool]:
    """The headers that a discarded lane can come to, and whether others may still need it there."""
    discarding = (inst.block for inst in program.having([ops.DISCARD]))
    crossing = (inst.block for inst in program if inst.op.effect is Effect.LANES)
    needed = set(closure(crossing, program.flow.predecessors.__getitem__))
    return {
        block: block in needed
        for block in closure(discarding, program.flow.successors.__getitem__)
        if program.blocks[block].insts[0].op is ops.LOOP_REGION
    }


class Discards:
    def __init__(self, shader: "Translator") -> None:
        self._shader, self._builder, opcodes = shader, shader.builder, shader.opcodes
        self._is_fragment = shader.program.header.stage == "fragment"
        self._discards = self._is_fragment and ops.DISCARD in opcodes
        self._has_atomics = any(op.base in _ATOMICS for op in opcodes)
        needs_quads = any(op.effect is Effect.LANES for op in opcodes)
        self._defers = self._discards and needs_quads and not self._builder.is_vulkan
        runs_on = self._defers or (self._discards and self._builder.is_vulkan)
        has_loops = runs_on and ops.LOOP_REGION in opcodes
        self.loops = _loops_after_discards(shader.program) if has_loops else {}
        self._entered: set[int] = set()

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
        if self._has_atomics or (self.loops and not self._defers):
            condition = condition.named()
        if self._defers or self._has_atomics or self.loops:
            builder.store(
                _DISCARDED, condition if condition.bits else builder.load(_DISCARDED) | condition
            )
        if not self._defers:
            self._discard_if(condition)

    def before_leaving(self, block: Block) -> None:
        """End a discarded lane on a back edge: at once, or after many rounds if it is needed."""
        builder = self._builder
        self._entered.add(block.id)
        for header in filter(self.loops.__contains__, dict.fromkeys(block.terminator.targets)):
            builder.source = block.terminator.id
            rounds = Variable(f"helped{header}", "function", U32).at()
            if header in self._entered:
                with builder.when(builder.load(_DISCARDED)):
                    if self.loops[header]:
                        builder.store(rounds, builder.load(rounds) + 1)
                        with builder.when(builder.load(rounds) > _MOST_HELPING_ROUNDS):
                            self._end_lane()
                    else:
                        self._end_lane()
            elif self.loops[header]:
                builder.store(rounds, builder.number(U32, 0))

    def _end_lane(self) -> None:
        if self._defers:
            self._builder.perform("discard")
        else:
            self._builder.leave("return")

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
