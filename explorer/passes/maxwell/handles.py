"""Traces a texture handle to the constant-buffer words that it is made of."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import CbufWord, TraceStep, Verdict
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Const, Operand
from explorer.ir.program import Inst
from explorer.ir.types import U32
from explorer.passes.base import Context
from explorer.passes.matching import operands_of, upper_bound, with_constant
from explorer.passes.maxwell.constant_reads import (
    MOST_ENTRIES,
    ConstantRead,
    constant_read,
    is_available,
    why_trace_ends,
)
from explorer.passes.tracing import Node, Walk


class Part(NamedTuple):
    """A word that is moved left by `shift` bits (right if negative) and then masked."""

    read: ConstantRead
    shift: int = 0
    mask: int = U32.mask

    def moved(self, left: int, mask: int = U32.mask) -> "Part":
        return Part(self.read, self.shift + left, _shifted(self.mask, left) & mask)

    @property
    def word(self) -> CbufWord:
        mask = U32.mask if self.mask == _shifted(U32.mask, self.shift) else self.mask
        shift, drop = max(self.shift, 0), max(-self.shift, 0)
        return CbufWord(self.read.cbuf, self.read.offset, shift, drop, mask)


Handle: TypeAlias = tuple[Part, ...]
"""The parts that are ORed together: the primary, and perhaps a secondary."""


class HandleTrace(NamedTuple):
    candidates: list[Handle]
    """Empty if the trace failed."""
    problem: str
    steps: tuple[TraceStep, ...]
    index_at_hand: bool
    """Whether the use can read the index with which an array's entry was loaded."""


def trace_handle(editor: Editor, context: Context, use: Inst, handle: Operand) -> HandleTrace:
    return _Tracer(editor, context, use, handle).trace()


def _shifted(bits: int, left: int) -> int:
    return bits << left & U32.mask if left >= 0 else bits >> -left


def _ordered(parts: Sequence[Part]) -> Handle:
    """A part that was moved up holds the sampler, and comes second. Else the lower is first."""
    masks: dict[tuple[ConstantRead, int], int] = {}
    for read, shift, mask in parts:  # `PRMT` moves a word byte by byte
        masks[read, shift] = masks.get((read, shift), 0) | mask
    joined = (Part(*key, mask) for key, mask in masks.items() if mask)
    return tuple(sorted(joined, key=lambda part: (part.mask & -part.mask, part.word)))


class _Tracer:
    def __init__(self, editor: Editor, context: Context, use: Inst, handle: Operand) -> None:
        self.editor = editor
        self.context = context
        self.use = use
        self.walk = Walk(editor, use, handle, self._follow, spills=True)
        self.verdicts: dict[Operand, tuple[Verdict, str]] = {}
        self.index_at_hand = True

    def trace(self) -> HandleTrace:
        walk = self.walk
        values: dict[Node, set[Handle]] = {node: set() for node in walk.inputs}
        changed = True
        while changed and not self._problems():
            changed = False
            for node, inputs in reversed(walk.inputs.items()):
                found = self._evaluate(node, [values[each] for each in inputs])
                changed |= found != values[node]
                values[node] = found
        candidates = sorted(values[walk.root], key=lambda handle: [part.word for part in handle])
        if not candidates and not self._problems():
            self._stop(walk.root, "it is undefined")
        problems = self._problems()
        steps = walk.record(self.verdicts)
        at_hand = self.index_at_hand and len(candidates) == 1
        return HandleTrace([] if problems else candidates, "; ".join(problems), steps, at_hand)

    def _problems(self) -> list[str]:
        return list(dict.fromkeys(why for how, why in self.verdicts.values() if how == "stopped"))

    def _stop(self, node: Node, why: str) -> set[Handle]:
        self.verdicts[node.operand] = "stopped", why
        return set()

    def _literal(self, operand: Operand) -> int | None:
        """A constant, or one that the compiler put in its own constant buffer."""
        if isinstance(operand, Const):
            return operand.bits
        read = constant_read(self.editor, self.editor.get(operand))
        if read and read.variable is None and read.cbuf == self.context.driver.literal_cbuf:
            return self.context.state.constant_word(read.cbuf, read.offset) or None
        return None

    def _mask_of(self, inst: Inst) -> tuple[Operand, int] | None:
        for value, other in (inst.args, inst.args[::-1]):
            if (mask := self._literal(other)) is not None:
                return value, mask
        return None

    def _fits_below(self, low: Operand, high: Operand) -> bool:
        """Then nothing carries, and `ISCADD` joins the two as an OR would."""
        shifted = with_constant(self.editor, high, ops.SHL)
        return shifted is not None and not upper_bound(self.editor, low) >> shifted[1] % 32

    def _follow(self, inst: Inst) -> Sequence[Operand]:
        match inst.op, inst.args:
            case ops.OR, operands:
                return operands
            case ops.IADD, (a, b) if self._fits_below(a, b) or self._fits_below(b, a):
                return a, b
            case ops.AND, _ if masked := self._mask_of(inst):
                return masked[:1]
            case ((ops.SHL | ops.SHR), (value, Const())) | (
                ops.BIT_EXTRACT,
                (value, Const(), Const()),
            ):
                return (value,)
            case ops.BIT_INSERT, (base, inserted, Const(), Const()):
                return base, inserted
            case ((ops.LOW32 | ops.HIGH32), (whole,)):
                words = operands_of(self.editor, whole, ops.PACK64)
                return (words[inst.op is ops.HIGH32],) if words else ()
        return ()

    def _evaluate(self, node: Node, inputs: list[set[Handle]]) -> set[Handle]:
        if not inputs:
            return self._leaf(node)
        if self.walk.merges(node):
            found = set().union(*inputs)
        else:
            moves = self._moves(self.walk.insts[node])
            moved = [
                [[part.moved(*move) for part in handle] for handle in handles]
                for handles, move in zip(inputs, moves, strict=True)
            ]
            found = {
                _ordered([part for parts in choice for part in parts]) for choice in product(*moved)
            }
        for handle in found:
            if not 1 <= len(handle) <= 2:
                return self._stop(node, f"it is made of {len(handle)} words")
            if len(handle) == 2 and any(part.read.variable is not None for part in handle):
                return self._stop(node, "an array entry is joined with a second handle")
        if len(found) > MOST_ENTRIES:
            return self._stop(node, f"it has more than {MOST_ENTRIES} possible sources")
        return found

    def _moves(self, inst: Inst) -> list[tuple[int, int]]:
        """How far left each operand that is followed moves, and the mask that is then applied."""
        numbers = [operand.bits for operand in inst.args[1:] if isinstance(operand, Const)]
        match inst.op, numbers:
            case ops.SHL, [count]:
                return [(count % 32, U32.mask)]
            case ops.SHR, [count]:
                return [(-(count % 32), U32.mask)]
            case ops.BIT_EXTRACT, [offset, count]:
                return [(-(offset % 32), (1 << min(count, 32)) - 1)]
            case ops.BIT_INSERT, [*_, offset, count]:
                field = (1 << min(count, 32)) - 1 << offset % 32
                return [(0, ~field), (offset % 32, field)]
            case ops.AND, _ if masked := self._mask_of(inst):
                return [(0, masked[1])]
        return [(0, U32.mask)] * len(inst.args)

    def _leaf(self, node: Node) -> set[Handle]:
        if node.operand is UNDEF:
            self.verdicts[UNDEF] = "rejected", "no handle is set on this path"
            return set()
        read = constant_read(self.editor, self.walk.insts.get(node))
        if read is None:
            return self._stop(node, why_trace_ends(self.walk, node))
        if read.variable is not None and (
            node.earlier_iteration or not is_available(self.editor, read.variable, self.use)
        ):
            self.index_at_hand = False
        self.verdicts[node.operand] = "source", f"it reads {read}"
        return {(Part(read),)}
