"""Matches two programs by structure, so that they compare as two steps of one translation do."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import count, pairwise
from typing import TypeAlias

from explorer.ir.descriptors import Descriptor
from explorer.ir.opcodes import PHI
from explorer.ir.operands import Value
from explorer.ir.program import Block, Inst, Program

Keys: TypeAlias = Mapping[Value, int]
Run: TypeAlias = Sequence[Value]


def renumber(other: Program, like: Program) -> Program:
    """`other`, where each block and instruction has the id of its match in `like`, or a new one."""
    numbers: dict[Hashable, int] = {}
    levels = list(zip(_keys(other, numbers), _keys(like, numbers), strict=True))
    certain = dict(_unique_pairs(*levels[0]))
    blocks = _match_blocks(other, like, [*certain.items(), *_unique_pairs(*levels[1])])
    values: dict[Value, Value] = {}
    for mine, theirs in blocks.items():
        ours = [inst.id for inst in other.blocks[mine].insts]
        values |= _align(ours, [inst.id for inst in like.blocks[theirs].insts], levels)
    taken = set(values.values())
    moved = {a: b for a, b in certain.items() if a not in values and b not in taken}
    return _renamed(other, like, values | moved, blocks)


def _keys(program: Program, numbers: dict[Hashable, int]) -> tuple[Keys, Keys, Keys]:
    """From strict to lax: with all that an instruction is computed from, alone, and its kind."""
    trees: dict[Value, int] = {}
    shapes: dict[Value, int] = {}
    kinds: dict[Value, int] = {}
    for block in dict.fromkeys([*program.flow.order, *program.blocks]):
        for inst in program.blocks[block].insts:
            literals = (None if type(arg) is Value else arg for arg in inst.args)
            shape = (inst.op, inst.attrs, inst.dest, *literals)
            shapes[inst.id] = numbers.setdefault(shape, len(numbers))
            inputs = () if inst.op.base is PHI else inst.args
            tree = (shapes[inst.id], *(trees.get(arg) for arg in inputs if type(arg) is Value))
            trees[inst.id] = numbers.setdefault(tree, len(numbers))
            kinds[inst.id] = numbers.setdefault(
                (inst.op.base, inst.attrs.get("name")), len(numbers)
            )
    return trees, shapes, kinds


def _unique_pairs(mine: Keys, theirs: Keys) -> Iterator[tuple[Value, Value]]:
    ours, others = Counter(mine.values()), Counter(theirs.values())
    owners = {key: value for value, key in theirs.items()}
    return ((value, owners[key]) for value, key in mine.items() if ours[key] == others[key] == 1)


def _match_blocks(
    other: Program, like: Program, evidence: Sequence[tuple[Value, Value]]
) -> dict[int, int]:
    """By the instructions that they share, then by their place in the graph."""
    votes = Counter((other.definitions[a].block, like.definitions[b].block) for a, b in evidence)
    matched: dict[int, int] = {}
    taken: set[int] = set()
    pending: deque[tuple[int, int]] = deque()

    def offer(mine: int, theirs: int) -> None:
        if mine not in matched and theirs not in taken:
            matched[mine] = theirs
            taken.add(theirs)
            pending.append((mine, theirs))

    offer(other.entry.id, like.entry.id)
    for pair, _ in votes.most_common():
        offer(*pair)
    while pending:
        mine, theirs = pending.popleft()
        for pair in zip(other.flow.successors[mine], like.flow.successors[theirs], strict=False):
            offer(*pair)
    unreached = ([id for id in each.blocks if id not in each.flow.rank] for each in (other, like))
    for first, second in zip(*unreached, strict=False):
        offer(first, second)
    return matched


def _align(mine: Run, theirs: Run, levels: Sequence[tuple[Keys, Keys]]) -> dict[Value, Value]:
    """Pairs in order. Each laxer key works only in the gaps that the stricter ones left."""
    pairs: dict[Value, Value] = {}
    gaps = [(mine, theirs)]
    for our_keys, their_keys in levels:
        narrower = []
        for left, right in gaps:
            anchors = _anchors([our_keys[v] for v in left], [their_keys[v] for v in right])
            pairs |= {left[a]: right[b] for a, b in anchors}
            for (a, b), (c, d) in pairwise([(-1, -1), *anchors, (len(left), len(right))]):
                if a + 1 < c and b + 1 < d:
                    narrower.append((left[a + 1 : c], right[b + 1 : d]))
        gaps = narrower
    return pairs


def _anchors(left: list[int], right: list[int]) -> list[tuple[int, int]]:
    """The common start and end, and between them the nth of each key with the nth."""
    shorter = min(len(left), len(right))
    head = next((n for n in range(shorter) if left[n] != right[n]), shorter)
    tail = next((n for n in range(shorter - head) if left[~n] != right[~n]), shorter - head)
    places: dict[int, deque[int]] = {}
    for index in range(head, len(right) - tail):
        places.setdefault(right[index], deque()).append(index)
    middle = range(head, len(left) - tail)
    candidates = [(at, places[left[at]].popleft()) for at in middle if places.get(left[at])]
    ends = [(len(left) - n, len(right) - n) for n in range(tail, 0, -1)]
    return [*((n, n) for n in range(head)), *_longest_rising(candidates), *ends]


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """By patience sorting on the second members."""
    tops: list[tuple[int, int]] = []
    beneath: dict[tuple[int, int], tuple[int, int]] = {}
    for pair in pairs:
        pile = bisect_left(tops, pair[1], key=lambda top: top[1])
        if pile:
            beneath[pair] = tops[pile - 1]
        tops[pile : pile + 1] = [pair]
    chain = tops[-1:]
    while chain and chain[-1] in beneath:
        chain.append(beneath[chain[-1]])
    return chain[::-1]


def _renamed(
    other: Program, like: Program, values: dict[Value, Value], blocks: dict[int, int]
) -> Program:
    fresh_values, fresh_blocks = count(like.next_value), count(like.next_block)
    values |= {inst.id: Value(next(fresh_values)) for inst in other if inst.id not in values}
    blocks |= {id: next(fresh_blocks) for id in other.blocks if id not in blocks}

    def surviving(old: Sequence[Value]) -> tuple[Value, ...]:
        return tuple(values[each] for each in old if each in values)

    def descriptor(row: Descriptor) -> Descriptor:
        # A trace also names instructions that passes have since removed.
        for step in row.trace:
            if step.value not in values:
                values[step.value] = Value(next(fresh_values))
        trace = tuple(step._replace(value=values[step.value]) for step in row.trace)
        return row._replace(uses=surviving(row.uses), trace=trace)

    renamed = {
        blocks[id]: Block(blocks[id], tuple(_inst(i, values, blocks) for i in insts), address)
        for id, insts, address in other.blocks.values()
    }
    descriptors = tuple(map(descriptor, other.descriptors))
    facts = tuple(fact._replace(values=surviving(fact.values)) for fact in other.facts)
    return Program(
        other.header, renamed, next(fresh_values), next(fresh_blocks), descriptors, facts
    )


def _inst(inst: Inst, values: Mapping[Value, Value], blocks: Mapping[int, int]) -> Inst:
    args = tuple(values.get(arg, arg) if type(arg) is Value else arg for arg in inst.args)
    targets = tuple(blocks.get(target, target) for target in inst.targets)
    origin = inst.origin._replace(replaces=None)
    block = blocks[inst.block]
    return Inst(values[inst.id], inst.op, args, inst.attrs, block, origin, targets, inst.dest)
