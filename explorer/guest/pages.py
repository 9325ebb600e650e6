"""What the host puts in the three rows through which a GCN shader reads guest memory directly.

The flat buffer holds the words of the flattened tables, then a copy of each resident page. The page
table is a radix tree of 64-bit entries: the low word is the byte offset of the next node, or of the
page in the flat buffer, and the high word is 1 if there is one. Node 0 is empty, so that a walk can
go on from an absent entry, and node 1 is the root. The fault buffer counts the reads that found no
page, and then has the low and the high word of one of their addresses.
"""

import struct
from collections.abc import Iterable

from explorer.guest.expressions import evaluate
from explorer.guest.state import State
from explorer.ir.descriptors import Descriptor, WordsSource

PAGE_BITS = 12
LEVEL_BITS = 9
LEVEL_SHIFTS = (39, 30, 21, 12)
"""The lowest address bit that indexes each level, from the root down."""
ENTRY_SIZE = 8
NODE_SIZE = ENTRY_SIZE << LEVEL_BITS
ROOT = NODE_SIZE
FAULT_SIZE = 12
_PAGE_SIZE = 1 << PAGE_BITS


def host_buffers(table: Iterable[Descriptor], state: State) -> dict[str, bytes]:
    """The contents of the flat_buffer, page_table and fault_buffer rows, by kind.

    Empty if the table has none. A word that the state does not tell is 0.
    """
    sources = [row.source for row in table if row.kind == "flat_buffer"]
    if not sources:
        return {}
    words = sources[0].words if isinstance(sources[0], WordsSource) else ()
    flat = bytearray(struct.pack(f"<{len(words)}I", *(evaluate(w, state) or 0 for w in words)))
    tree = bytearray(2 * NODE_SIZE)
    for region in state.memory:
        end = region.address + len(region.data)
        for page in range(region.address & -_PAGE_SIZE, end, _PAGE_SIZE):
            first, last = max(page, region.address), min(page + _PAGE_SIZE, end)
            at = _map_page(tree, flat, page) + first - page
            flat[at : at + last - first] = region.data[
                first - region.address : last - region.address
            ]
    return {
        "flat_buffer": bytes(flat) or bytes(4),
        "page_table": bytes(tree),
        "fault_buffer": bytes(FAULT_SIZE),
    }


def _map_page(tree: bytearray, flat: bytearray, address: int) -> int:
    """Where a page lies in the flat buffer, adding it and the nodes above it if need be."""
    node = ROOT
    for shift in LEVEL_SHIFTS:
        slot = node + ENTRY_SIZE * (address >> shift & (1 << LEVEL_BITS) - 1)
        node, present = struct.unpack_from("<II", tree, slot)
        if not present:
            store, size = (flat, _PAGE_SIZE) if shift == PAGE_BITS else (tree, NODE_SIZE)
            node = len(store)
            store += bytes(size)
            struct.pack_into("<II", tree, slot, node, 1)
    return node
