"""Reads the nesting of a structured program from its markers."""

from collections.abc import Generator, Iterator
from typing import Literal, NamedTuple, TypeAlias

from explorer.backends.trampoline import Call, trampoline
from explorer.ir import opcodes as ops
from explorer.ir.operands import Const
from explorer.ir.program import Block, Inst, Program

Word: TypeAlias = Literal[
    "code", "if", "else", "loop", "switch", "case", "end", "break", "continue", "return"
]


class NestingError(Exception):
    """The markers of a program do not describe its edges."""


class Event(NamedTuple):
    """`if`, `loop` and `switch` each have an `end`. An `if` without an `else` may be negated."""

    word: Word
    block: Block
    negated: bool = False
    has_else: bool = False
    cases: tuple[tuple[int, ...], ...] = ()
    """For a switch, the constants of each of its cases. The default has none."""

    @property
    def code(self) -> list[Inst]:
        return [inst for inst in self.block.insts[:-1] if not inst.op.has_targets]


class Region(NamedTuple):
    kind: Word
    header: int
    exit: int | None
    parent: int | None
    """An index into the list of regions."""
    blocks: list[int]
    """Those that are not in a nested region. A loop holds its header; the others follow theirs."""


def events(program: Program) -> list[Event]:
    walker = _Walker(program)
    trampoline(walker.run(program.entry.id, None, program.entry))
    return walker.events


def regions(program: Program) -> list[Region]:
    """Outer regions come before the ones in them."""
    found: list[Region] = []
    inside: list[int] = []
    for word, block, *_ in events(program):
        if word in ("if", "loop", "switch"):
            marker = block.insts[0 if word == "loop" else -2]
            found.append(Region(word, block.id, _exit(marker), inside[-1] if inside else None, []))
            inside.append(len(found) - 1)
        elif word == "end":
            inside.pop()
        elif word == "code" and inside:
            found[inside[-1]].blocks.append(block.id)
    return found


def _exit(marker: Inst) -> int | None:
    return marker.targets[0] if marker.targets else None


class _Walker:
    def __init__(self, program: Program) -> None:
        self._blocks = program.blocks
        self._breaks: list[int | None] = [None]
        self._continues: list[int | None] = [None]
        self._seen: set[int] = set()
        self.events: list[Event] = []

    def run(self, id: int | None, stop: int | None, source: Block) -> Call[None]:
        """Follow the blocks from one on, until a lane leaves or comes to `stop`."""
        while id is not None and id != stop:
            if id in (self._breaks[-1], self._continues[-1]):
                self.events.append(Event("break" if id == self._breaks[-1] else "continue", source))
                return
            if id in self._seen or id not in self._blocks:
                raise NestingError(f"the edge from b{source.id} to b{id} fits no region")
            self._seen.add(id)
            source = self._blocks[id]
            if source.insts[0].op is ops.LOOP_REGION:
                yield self._loop(source)
                id = _exit(source.insts[0])
            else:
                id = yield from self._block(source)

    def _loop(self, header: Block) -> Call[None]:
        self.events.append(Event("loop", header))
        self._breaks.append(_exit(header.insts[0]))
        self._continues.append(header.id)
        following = yield from self._block(header)
        yield self.run(following, header.id, header)
        self._breaks.pop()
        self._continues.pop()
        self.events.append(Event("end", header))

    def _block(self, block: Block) -> Generator[Call[None], None, int | None]:
        self.events.append(Event("code", block))
        end = block.terminator
        if len(end.targets) < 2:
            if not end.targets:
                self.events.append(Event("return", block))
            return _exit(end)
        is_if = end.op is ops.BRANCH
        marker = block.insts[-2] if len(block.insts) > 1 else end
        if marker.op is not (ops.IF_REGION if is_if else ops.SWITCH_REGION):
            raise NestingError(f"the {end.op.name} of b{block.id} has no marker")
        yield from (self._if if is_if else self._switch)(block, _exit(marker))
        self.events.append(Event("end", block))
        return _exit(marker)

    def _if(self, block: Block, exit: int | None) -> Iterator[Call[None]]:
        taken, other = block.terminator.targets
        has_else = exit not in (taken, other)
        self.events.append(Event("if", block, taken == exit, has_else))
        yield self.run(other if taken == exit else taken, exit, block)
        if has_else:
            self.events.append(Event("else", block))
            yield self.run(other, exit, block)

    def _switch(self, block: Block, exit: int | None) -> Iterator[Call[None]]:
        end = block.terminator
        default, *targets = end.targets
        cases: dict[int, list[int]] = {}
        for constant, target in zip(end.args[1:], targets, strict=True):
            if target != default and isinstance(constant, Const):
                cases.setdefault(target, []).append(constant.bits)
        cases[default] = []
        self.events.append(Event("switch", block, cases=tuple(map(tuple, cases.values()))))
        self._breaks.append(exit)
        for target in cases:
            self.events.append(Event("case", block))
            yield self.run(target, None, block)
        self._breaks.pop()
