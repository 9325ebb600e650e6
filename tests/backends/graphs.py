"""Random flow graphs whose results a few lines of Python give."""

import random
import struct

from explorer.guest.state import Region, State
from tests.ir_text import translation_of

THREADS = 48
ADDRESS = 0x1_0000
_FUEL = 24
_MULTIPLIER = 1664525


class Graph:
    """Each block stirs A, may swap B and C, and picks a successor by some bits of A.

    An edge that goes back needs fuel. Some blocks test one condition twice, like predicated code.
    """

    def __init__(self, seed, votes=False):
        rng = random.Random(seed)
        self.size, self.votes = rng.randint(2, 16), votes
        reach, backwards = rng.choice([2, 4, 16]), rng.choice([0.1, 0.3])
        self.blocks = []
        for block in range(self.size):
            onward = range(block + 1, min(block + reach, self.size) + 1)
            others = [
                rng.randint(max(block - reach, 0), block)
                if rng.random() < backwards
                else rng.choice(onward)
                for _ in range(rng.choice([0, 1, 1, 1, 3]))
            ]
            targets = [rng.choice([block + 1, rng.choice(onward)]), *others]
            self.blocks.append((targets, rng.random() < 0.4, rng.random() < 0.3))

    def expected(self):
        return [word for thread in range(THREADS) for word in self._run(thread)]

    def _run(self, thread):
        a, b, c, fuel, block = thread, 1, 2, _FUEL, 0
        while block < self.size:
            targets, swaps, predicated = self.blocks[block]
            a, fuel = (a * _MULTIPLIER + b + block) % 2**32, fuel - 1
            b, c = (c, b) if swaps else (b, c)
            choice = a >> 20 & len(targets) - 1 if fuel > 0 else 0
            c += predicated and choice != 0
            block = targets[choice]
        return a, b, c

    def _lines(self):
        yield from (f"shader stage=compute driver=cuda local_size=[{THREADS},1,1]", "start:")
        yield "%thread = system_value {name=local_id} -> A"
        yield from ("%b = copy 1 -> B", "%c = copy 2 -> C", f"%fuel = copy {_FUEL} -> F", "jump n0")
        for n, (targets, swaps, predicated) in enumerate(self.blocks):
            yield from (f"n{n}:", f"%m{n} = imul A, {_MULTIPLIER}", f"%s{n} = iadd %m{n}, B")
            yield from (f"%a{n} = iadd %s{n}, {n} -> A", f"%f{n} = isub F, 1 -> F")
            if swaps:
                yield from (f"%t{n} = copy B", f"%u{n} = copy C -> B", f"%v{n} = copy %t{n} -> C")
            if self.votes:
                yield from (f"%o{n} = ilt.s32 A, 0", f"%w{n} = ballot %o{n}")
                yield f"%x{n} = xor C, %w{n} -> C"
            yield f"%bits{n} = bit_extract A, 20, {len(targets).bit_length() - 1}"
            yield from (f"%ok{n} = igt.s32 F, 0", f"%k{n} = select %ok{n}, %bits{n}, 0")
            yield f"%go{n} = ine %k{n}, 0"
            if predicated:
                yield from (f"branch %go{n}, p{n}, q{n}", f"p{n}:", f"%i{n} = iadd C, 1 -> C")
                yield from (f"jump q{n}", f"q{n}:")
            cases = "".join(f", [{k}: n{target}]" for k, target in enumerate(targets) if k)
            yield {
                1: f"jump n{targets[0]}",
                2: f"branch %go{n}, n{targets[-1]}, n{targets[0]}",
                4: f"switch %k{n}, n{targets[0]}{cases}",
            }[len(targets)]
        yield from (f"n{self.size}:", "%row = imul %thread, 12")
        for word, register in enumerate("ABC"):
            yield f"%low{word} = iadd %row, {ADDRESS + 4 * word}"
            yield from (f"%at{word} = pack64 %low{word}, 0", f"store_global %at{word}, {register}")
        yield "return"

    def translation(self, host=None):
        state = State(groups=(1, 1, 1), memory=(Region(ADDRESS, bytes(12 * THREADS)),))
        return translation_of("\n".join(self._lines()), state=state, host=host)


def words(results):
    assert [each for each in results.diagnostics if each.severity == "error"] == []
    return [word for (word,) in struct.iter_unpack("<I", results.memory[0].data)]
