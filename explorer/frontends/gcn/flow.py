"""The flow graph of a shader, with calls inlined."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import pairwise, takewhile
from typing import NamedTuple

from explorer.frontends.gcn.code import Code
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.opcodes import OPCODES
from explorer.frontends.gcn.pointers import Pointers, Surroundings, Word

_MAX_CALL_DEPTH = 16
_MAX_INLINED = 200_000
_MAX_ROUTINE_SIZE = 0x4000
_COMPUTED_JUMPS = ("s_setpc_b64", "s_swappc_b64")
_ENDING = {"s_endpgm", *_COMPUTED_JUMPS} | {op.name for op in OPCODES.values() if "j" in op.sources}


class Site(NamedTuple):
    """An address, and the return addresses of the calls that led to it."""

    address: int
    returns: tuple[int, ...] = ()


class Exit(Enum):
    JUMP = auto()
    BRANCH = auto()
    """To the first successor if the last instruction's condition holds, else to the second."""
    SWITCH = auto()
    """To whichever successor the last instruction's operand points at."""
    GUESSED_SWITCH = auto()
    """The same, through a table whose length the code does not show."""
    END = auto()
    MISSING_FETCH = auto()
    """The block calls a fetch shader that is not at hand; its successor follows the call."""
    FETCHED = auto()
    """The code is itself a fetch shader, and returns to the vertex shader that called it."""
    UNKNOWN_CALL = auto()
    UNKNOWN_JUMP = auto()
    OUTSIDE = auto()
    """The block is empty: its address lies outside the code."""


class Block(NamedTuple):
    site: Site
    instructions: list[Instruction]
    exit: Exit
    successors: tuple[Site, ...]


class Flow(NamedTuple):
    code: Code
    blocks: list[Block]
    """The entry first, and otherwise in the order of the code, with callees at their calls."""


def find_flow(main: bytes, surroundings: Surroundings) -> Flow:
    walker = _Walker(Code(main), surroundings)
    walker.discover()
    return Flow(walker.code, sorted(walker.blocks(), key=_program_order))


def _program_order(block: Block) -> tuple[int, ...]:
    address, returns = block.site
    return (block.site != Site(0), *(caller - 1 for caller in returns), address)


class _Walker:
    def __init__(self, code: Code, surroundings: Surroundings) -> None:
        self.code = code
        self._leaders: dict[tuple[int, ...], set[int]] = {(): {0}}
        self._runs: list[Block] = []
        self._surroundings = surroundings
        self._walked = 0

    def discover(self) -> None:
        """Walk every path once. What is known of pointers is that of the first path to arrive."""
        seen: dict[tuple[int, ...], set[int]] = {}
        pending = [(Site(0), _Trail(None, Pointers(self.code.segments[0], self._surroundings)))]
        while pending:
            start, trail = pending.pop()
            address, returns = start
            visited = seen.setdefault(returns, set())
            run: list[Instruction] = []
            while address not in visited and (instruction := self.code.at(address)):
                visited.add(address)
                run.append(instruction)
                if instruction.opcode.name in _ENDING:
                    trail.instructions += run[:-1]
                    exit, successors = self._exit(instruction, returns, trail)
                    pending += [(site, trail.then(instruction)) for site in successors]
                    break
                address += instruction.size
            else:
                exit, successors = Exit.JUMP, (Site(address, returns),)
            for site in successors:
                self._leaders.setdefault(site.returns, set()).add(site.address)
            if run:
                self._walked += len(run)
                self._runs.append(Block(start, run, exit, successors))

    def blocks(self) -> Iterator[Block]:
        """Cut the straight runs wherever a path enters them."""
        for (_, returns), run, exit, successors in self._runs:
            leaders = self._leaders[returns]
            starts = [n for n, instruction in enumerate(run) if instruction.address in leaders]
            sites = [Site(run[start].address, returns) for start in starts]
            for n, (start, stop) in enumerate(pairwise(starts)):
                yield Block(sites[n], run[start:stop], Exit.JUMP, (sites[n + 1],))
            yield Block(sites[-1], run[starts[-1] :], exit, successors)
        for returns, leaders in self._leaders.items():
            outside = (address for address in leaders if self.code.at(address) is None)
            yield from (Block(Site(address, returns), [], Exit.OUTSIDE, ()) for address in outside)

    def _exit(
        self, instruction: Instruction, returns: tuple[int, ...], trail: "_Trail"
    ) -> tuple[Exit, tuple[Site, ...]]:
        name, following = instruction.opcode.name, Site(instruction.end, returns)
        if name == "s_endpgm":
            return Exit.END, ()
        if name not in _COMPUTED_JUMPS:
            taken = Site(instruction.branch_target, returns)
            return (
                (Exit.JUMP, (taken,)) if name == "s_branch" else (Exit.BRANCH, (taken, following))
            )
        pointer = trail.pointers().pointer(instruction["ssrc0"])
        if name == "s_swappc_b64":
            return self._call(self._target(pointer), following)
        if pointer and (len(pointer.values) > 1 or pointer.unbounded):
            return self._switch(pointer, returns)
        target = self._target(pointer)
        if returns and target in (None, returns[-1]):
            return Exit.JUMP, (Site(returns[-1], returns[:-1]),)
        if target is not None:
            return Exit.JUMP, (Site(target, returns),)
        # Only the first straight run has been walked, and a call leaves its way back in s[0:1].
        returns_at_once = not self._runs and instruction["ssrc0"] == 0
        is_fetch = returns_at_once and self._surroundings.calls_fetch_shader
        return Exit.FETCHED if is_fetch else Exit.UNKNOWN_JUMP, ()

    def _switch(self, pointer: Word, returns: tuple[int, ...]) -> tuple[Exit, tuple[Site, ...]]:
        targets: Iterable[int] = pointer.values
        if pointer.unbounded:
            size = len(self.code.segments[0])
            targets = takewhile(lambda target: target < size and target % 4 == 0, targets)
        sites = tuple(Site(target, returns) for target in dict.fromkeys(targets))
        if not sites:
            return Exit.UNKNOWN_JUMP, ()
        return Exit.GUESSED_SWITCH if pointer.unbounded else Exit.SWITCH, sites

    def _call(self, target: int | None, following: Site) -> tuple[Exit, tuple[Site, ...]]:
        known = self._surroundings
        if target is None and known.calls_fetch_shader and not following.returns:
            if known.fetch_shader is None:
                return Exit.MISSING_FETCH, (following,)
            target = self.code.append(known.fetch_shader)
        too_much = len(following.returns) >= _MAX_CALL_DEPTH or self._walked > _MAX_INLINED
        if target is None or too_much:
            return Exit.UNKNOWN_CALL, (following,)
        return Exit.JUMP, (Site(target, (*following.returns, following.address)),)

    def _target(self, pointer: Word | None) -> int | None:
        if pointer is None or len(pointer.values) > 1:
            return None
        if pointer.in_code:
            return pointer.values[0]
        routine = self._surroundings.read(pointer.values[0], _MAX_ROUTINE_SIZE)
        return self.code.append(routine) if routine else None


class _Trail:
    """The instructions on one path from the entry. They are only run if a pointer is asked for."""

    def __init__(self, before: "_Trail | None", start: Pointers) -> None:
        self.instructions: list[Instruction] = []
        self._before, self._start = before, start
        self._pointers: Pointers | None = None

    def then(self, instruction: Instruction) -> "_Trail":
        trail = _Trail(self, self._start)
        trail.instructions.append(instruction)
        return trail

    def pointers(self) -> Pointers:
        unrun: list[_Trail] = []
        trail: _Trail | None = self
        while trail and trail._pointers is None:
            unrun.append(trail)
            trail = trail._before
        pointers = trail._pointers if trail and trail._pointers else self._start
        for trail in reversed(unrun):
            pointers = trail._pointers = pointers.after(trail.instructions)
        return pointers
