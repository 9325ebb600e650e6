"""Finds a ring's accesses, and rewrites them once a layout has said which attribute each means."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Effect
from explorer.ir.operands import Operand
from explorer.ir.program import Inst
from explorer.ir.types import BOOL, U64
from explorer.passes.gcn.mention import mention
from explorer.passes.gcn.resources.linear import Linear
from explorer.passes.gcn.rings.offsets import Offsets, symbols_in

IN_LDS = (ops.LOAD_SHARED, ops.STORE_SHARED, ops.ATOMIC_SHARED)
IN_BUFFER = (ops.LOAD_BUFFER, ops.STORE_BUFFER, ops.ATOMIC_BUFFER)
SLOT = 16
"""The bytes of one attribute."""
POSITION_FIRST = "the ring is taken to hold the position, and then the attributes from 0 on"


class Access(NamedTuple):
    """One word. An instruction that moves 64 bits makes two."""

    inst: Inst
    offset: Linear
    """Without the symbols."""
    symbols: Mapping[Operand, int]

    @property
    def writes(self) -> bool:
        return self.inst.op.effect is Effect.WRITES


class Word(NamedTuple):
    """What an access means."""

    attribute: str
    component: int
    onward: Linear = Linear()
    """The words to go on by, where only a run can tell."""
    vertex: Linear | None = None
    is_output: bool = False
    """For a load: it reads back what the shader wrote."""

    def __str__(self) -> str:
        name = f"attribute {self.attribute}" if self.attribute.isdigit() else self.attribute
        return f"word {self.component} of {name}" + ", and on by an index" * bool(self.onward.terms)


class Declined(Exception):
    def __init__(self, inst: Inst, why: str) -> None:
        super().__init__(why)
        self.inst = inst


def location_name(slot: int) -> str:
    return str(slot)


def position_first(slot: int) -> str:
    return str(slot - 1) if slot else "position"


def word_at(access: Access, offset: Linear, name_of: Callable[[int], str]) -> Word:
    """For an offset in bytes among attributes that lie one after another."""
    words, rest = offset.divided(4)
    if rest != Linear():
        raise Declined(access.inst, "its offset is not known to be a whole number of words")
    slot, component = divmod(words.constant, 4)
    name = name_of(slot)
    if component >= ops.ATTRIBUTES.get(name, 0):
        raise Declined(access.inst, f"no attribute lies at byte {offset.constant:#x}")
    if not name[-1].isdigit() and any(abs(factor) >= 4 for factor in words.terms.values()):
        raise Declined(access.inst, f"its index leads out of {name}")
    return Word(name, component, words._replace(constant=0))


class Rings:
    """`known` gives the sums that some values stand for."""

    def __init__(self, editor: Editor, known: Mapping[Operand, Linear] = {}) -> None:
        self.editor = editor
        self.offsets = Offsets(editor, known)
        self._rings_of: dict[Operand, set[str]] = {}
        users = editor.snapshot().users
        for marker in editor.walk(ops.WAVE_OFFSET):
            name, reached = marker.text("name"), [marker.id]
            for value in reached:
                if name not in (names := self._rings_of.setdefault(value, set())):
                    names.add(name)
                    reached += [user.id for user in users(value) if _is_arithmetic(user)]

    def buffer_accesses(self, ring: str) -> list[Inst]:
        """Those whose offset is computed from the wave's offset into a ring."""
        return [
            inst
            for inst in self.editor.walk(*IN_BUFFER, ops.LOAD_FORMATTED, ops.STORE_FORMATTED)
            for offsets in [(inst.args[1], *inst.named.values())]
            if any(ring in self._rings_of.get(each, ()) for each in offsets)
        ]

    def assume(self, inst: Inst | None, message: str) -> None:
        self.editor.report("warning", "assumption", inst, message)

    @contextmanager
    def converting(self, ring: str) -> Iterator[None]:
        """The body must not change the program before it raises `Declined`."""
        try:
            yield
        except Declined as why:
            self.editor.decline(why.inst, f"{why}, so no access to {ring} is converted")
            message = f"accesses to {ring} stay memory accesses; see {mention(why.inst)}: {why}"
            self.editor.report("warning", "ring-kept", why.inst, message)

    def accesses(self, insts: Sequence[Inst]) -> list[Access]:
        accesses = []
        for inst in insts:
            if inst.attrs.get("bits") != 32:
                raise Declined(inst, "it is no plain load or store of whole words")
            total = self.offsets.of_access(inst)
            symbols = symbols_in(total)
            offset = total.without(*symbols)
            if not self._rings_of.keys().isdisjoint(offset.terms):
                raise Declined(inst, "its offset is no sum of a vertex's and an attribute's place")
            for word in range(2 if inst.op.variant is U64 else 1):
                accesses.append(Access(inst, offset.plus(Linear(4 * word)), symbols))
        return accesses

    def split(self, access: Access, offset: Linear, stride: int) -> tuple[Linear, Linear]:
        """The whole strides of an offset, and the bytes that are left."""
        strides, rest = offset.divided(stride)
        for value, factor in rest.terms.items():
            _, ways = self.offsets.choices.get(value, (None, []))
            steps = [rest.constant + way.constant * factor for way in ways]
            steps += [factor * each for way in ways for each in way.terms.values()]
            if any(abs(step) >= stride for step in (factor, *steps)):
                raise Declined(access.inst, "one value picks both its vertex and its attribute")
        return strides, rest

    def rewrite(self, accesses: Sequence[Access], words: Sequence[Word]) -> None:
        editor = self.editor
        meanings: dict[Inst, list[Word]] = {}
        for access, word in zip(accesses, words, strict=True):
            meanings.setdefault(access.inst, []).append(word)
        for inst, (word, *upper) in meanings.items():
            reason = f"this place in the ring is {word}"
            if inst.op.effect is Effect.WRITES:
                values = [editor.resolve(inst.positional[-1])]
                if upper:
                    values = [editor.insert(inst, op, *values) for op in (ops.LOW32, ops.HIGH32)]
                for each, value in zip((word, *upper), values, strict=True):
                    self.store(inst, each, value)
                editor.remove(inst, reason)
            elif upper:
                editor.rewrite(
                    inst, reason, ops.PACK64, *(self._load(inst, w) for w in (word, *upper))
                )
            else:
                editor.replace(inst, self._load(inst, word), reason)

    def store(self, before: Inst, word: Word, value: Operand) -> None:
        self.editor.insert(before, ops.STORE_OUTPUT, value, **self._naming(before, word))

    def _load(self, before: Inst, word: Word) -> Operand:
        vertex = None if word.vertex is None else self.offsets.build(word.vertex, before)
        op = ops.LOAD_OUTPUT if word.is_output else ops.LOAD_INPUT
        return self.editor.insert(before, op, vertex=vertex, **self._naming(before, word))

    def _naming(self, before: Inst, word: Word) -> dict[str, Any]:
        index = self.offsets.build(word.onward, before) if word.onward.terms else None
        return {"attribute": word.attribute, "component": word.component, "index": index}


def _is_arithmetic(inst: Inst) -> bool:
    return (inst.op.plain or inst.op.base in (ops.PHI, ops.SELECT)) and inst.op.result is not BOOL
