"""Aligns two programs of one translation by identity."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from explorer.ir.program import Block, Inst, Program

Change: TypeAlias = Literal["same", "added", "removed", "changed"]
MARKS: dict[Change, str] = {"same": " ", "added": "+", "removed": "-", "changed": "~"}
Key = TypeVar("Key")


class Row(NamedTuple):
    """An instruction that moved to another block is `changed`, in a one-sided row at each end."""

    change: Change
    before: Inst | None
    after: Inst | None


class BlockPair(NamedTuple):
    before: Block | None
    after: Block | None

    @property
    def untouched(self) -> bool:
        return self.before is self.after


class Counts(NamedTuple):
    added: int = 0
    removed: int = 0
    changed: int = 0


def _aligned(old: Sequence[Key], new: Sequence[Key]) -> Iterator[tuple[Key | None, Key | None]]:
    """Pairs equal keys in linear time. Keys are unique; one that changed places is not paired."""
    places = {key: index for index, key in enumerate(old)}
    done = 0
    waiting: list[Key] = []
    for key in new:
        place = places.get(key, -1)
        if place < done:
            waiting.append(key)
            continue
        yield from ((gone, None) for gone in old[done:place])
        yield from ((None, fresh) for fresh in waiting)
        yield key, key
        done, waiting = place + 1, []
    yield from ((gone, None) for gone in old[done:])
    yield from ((None, fresh) for fresh in waiting)


def block_pairs(before: Program | None, after: Program) -> list[BlockPair]:
    """In the later program's order, with each removed block behind the one it used to follow."""
    old = before.blocks if before else {}
    removed: dict[int | None, list[Block]] = {}
    survivor = None
    for id, block in old.items():
        if id in after.blocks:
            survivor = id
        else:
            removed.setdefault(survivor, []).append(block)
    pairs = [BlockPair(block, None) for block in removed.get(None, ())]
    for id, block in after.blocks.items():
        pairs.append(BlockPair(old.get(id), block))
        pairs += [BlockPair(gone, None) for gone in removed.get(id, ())]
    return pairs


def rows(pair: BlockPair, before: Program | None, after: Program) -> list[Row]:
    if pair.untouched and pair.after:
        return [Row("same", inst, inst) for inst in pair.after.insts]
    old, new = ({inst.id: inst for inst in block.insts} if block else {} for block in pair)
    result = []
    for left, right in _aligned(list(old), list(new)):
        if left is not None and right is not None:
            change: Change = "same" if old[left].same_as(new[right]) else "changed"
            result.append(Row(change, old[left], new[right]))
        elif left is not None:
            result.append(
                Row("changed" if left in after.definitions else "removed", old[left], None)
            )
        elif right is not None:
            moved = before is not None and right in before.definitions
            result.append(Row("changed" if moved else "added", None, new[right]))
    return result


def counts(before: Program | None, after: Program) -> Counts:
    if before is None:
        return Counts(added=after.size)
    old, new = _touched(before, after), _touched(after, before)
    kept = old.keys() & new.keys()
    changed = sum(not old[value].same_as(new[value]) for value in kept)
    return Counts(len(new) - len(kept), len(old) - len(kept), changed)


def _touched(program: Program, other: Program) -> dict[int, Inst]:
    blocks = (block for id, block in program.blocks.items() if other.blocks.get(id) is not block)
    return {inst.id: inst for block in blocks for inst in block.insts}
