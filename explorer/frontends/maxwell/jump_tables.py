"""The targets of an indirect branch, read from the table that the code in front of it indexes."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from explorer.frontends.maxwell.code import ENTRY, Code
from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import PT, RZ

ConstantReader = Callable[[int, int], int | None]
"""The word at (bank, offset), or None where the dump does not have it."""

SEARCH_BYTES = 0x400
MOST_ENTRIES = 4096
_BOUND_INCLUDES_LIMIT = {"GT": 1, "LE": 1, "GE": 0, "LT": 0}


class Table(NamedTuple):
    bank: int
    offset: int
    length: int | None

    def __str__(self) -> str:
        return f"c[{self.bank:#x}][{self.offset:#x}]"


def target_base(branch: Instruction) -> int:
    """What the hardware adds to the selector to get an address."""
    relative = 0 if branch.mnemonic in ("JMX", "JMP") else branch.address + 8
    return relative + (0 if "bank" in branch else branch["offset"])


def find_table(code: Code, branch: Instruction) -> Table | None:
    """Follow the selector back through `LDC` and the shift to the test that bounds the index."""
    earlier = code.before(branch.address, SEARCH_BYTES)
    load = branch if "bank" in branch else _writer(earlier, branch["a"])
    if load is None or (load is not branch and load.mnemonic != "LDC"):
        return None
    if "a" not in load or load["a"] == RZ:
        return Table(load["bank"], load["offset"], 1)
    shift = _writer(earlier, load["a"])
    scaled = shift and shift.mnemonic == "SHL" and shift["immediate"] == 2
    length = _bound(earlier, shift["a"]) if shift and scaled else None
    return Table(load["bank"], load["offset"], length)


def _writes(instruction: Instruction, register: int) -> bool:
    stores = instruction.mnemonic.startswith(("ST", "AST", "RED", "SUST", "SURED"))
    return "d" in instruction and instruction["d"] == register and not stores


def _writer(earlier: Iterator[Instruction], register: int) -> Instruction | None:
    return next((each for each in earlier if _writes(each, register)), None)


def _bound(earlier: Iterator[Instruction], index: int) -> int | None:
    """Compilers clamp the index with a minimum, or branch away when it is too large."""
    for each in earlier:
        limited = "immediate" in each and each.choice("signed") == "U32"
        if _writes(each, index):
            clamps = limited and each.mnemonic == "IMNMX" and each["source"] == PT
            return each["immediate"] + 1 if clamps else None
        if limited and each.mnemonic == "ISETP" and each["a"] == index:
            inclusive = _BOUND_INCLUDES_LIMIT.get(each.choice("test"))
            if inclusive is not None:
                return each["immediate"] + inclusive
    return None


def array_starts(code: Code) -> list[tuple[int, int]]:
    """The bank and offset of everything that the code indexes, in order."""
    loads = (each for each in code.between(ENTRY, code.size) if each.mnemonic == "LDC")
    return sorted({(load["bank"], load["offset"]) for load in loads if load["a"] != RZ})


def room_for(table: Table, starts: list[tuple[int, int]]) -> int:
    """How many entries fit in front of the next array."""
    index = bisect_right(starts, (table.bank, table.offset))
    if index < len(starts) and starts[index][0] == table.bank:
        return (starts[index][1] - table.offset) // 4
    return MOST_ENTRIES


def read_table(
    code: Code, branch: Instruction, table: Table, most: int, read: ConstantReader
) -> list[int]:
    """The table's distinct entries. Without a known length it ends where they stop being code."""
    base = target_base(branch)
    selectors: dict[int, None] = {}
    for index in range(min(most, MOST_ENTRIES)):
        selector = read(table.bank, table.offset + 4 * index)
        # Zeros stand where a dump has no data: no switch goes back to the first instruction.
        if selector is None or not code.holds(target := selector + base & 0xFFFFFFFF) or not target:
            return [] if table.length else list(selectors)
        selectors[selector] = None
    return list(selectors)
