"""Loads, stores and atomics. Addresses and offsets count bytes and are aligned to the access.

`bits` narrows a 32-bit access: a load extends with zeros and a store takes the low bits.
"""

from explorer.ir.op import NUMBER, Effect, Op, Slot, T, choice, family, one_of
from explorer.ir.types import BUFFER, F32, F64, S32, S64, U32, U64, VOID, Type

ATOMIC_OPERATION = one_of(
    "add",
    "sub",
    "min",
    "max",
    "and",
    "or",
    "xor",
    "exchange",
    "compare_exchange",  # stores the value where memory equals the `compare` operand
    "increment",  # old >= value ? 0 : old + 1
    "decrement",  # old == 0 or old > value ? value : old - 1
    "add_halves",  # this and the next two work on two halves in a word
    "min_halves",
    "max_halves",
)
_NARROW = {"bits": choice(32, 16, 8)}


def _load(space: str, place: tuple[Slot, ...], *wide: Type, **roles: Slot) -> Op:
    summary = f"Read {space} memory."
    return family(
        f"load_{space}",
        (U32, *wide),
        T,
        place,
        summary,
        attrs=_NARROW,
        roles=roles,
        effect=Effect.READS,
    )


def _store(space: str, place: tuple[Slot, ...], *wide: Type, **roles: Slot) -> Op:
    summary = f"Write the last operand to {space} memory."
    return family(
        f"store_{space}",
        (U32, *wide),
        VOID,
        (*place, T),
        summary,
        attrs=_NARROW,
        roles=roles,
        effect=Effect.WRITES,
    )


def _atomic(space: str, place: tuple[Slot, ...], **roles: Slot) -> Op:
    return family(
        f"atomic_{space}",
        (U32, S32, F32, U64, S64, F64),
        T,
        (*place, T),
        f"Combine the value with {space} memory in one step, and give what was there before.",
        attrs={"operation": ATOMIC_OPERATION},
        roles={"compare": T, **roles},
        effect=Effect.WRITES,
    )


LOAD_CONSTANT = Op(
    "load_constant",
    U32,
    (U32, U32),
    "Read the constant buffer (slot, offset). Past its end lie zeros.",
    attrs=_NARROW,
)

LOAD_GLOBAL = _load("global", (U64,))
STORE_GLOBAL = _store("global", (U64,))
ATOMIC_GLOBAL = _atomic("global", (U64,))

LOAD_SHARED = _load("shared", (U32,), U64)
STORE_SHARED = _store("shared", (U32,), U64)
ATOMIC_SHARED = _atomic("shared", (U32,))

LOAD_LOCAL = _load("local", (U32,))
STORE_LOCAL = _store("local", (U32,))

# With a GCN buffer_sharp, `index` picks a record and `soffset` is added after swizzling.
# A buffer_descriptor takes the byte offset alone.
LOAD_BUFFER = _load("buffer", (BUFFER, U32), index=U32, soffset=U32)
STORE_BUFFER = _store("buffer", (BUFFER, U32), index=U32, soffset=U32)
ATOMIC_BUFFER = _atomic("buffer", (BUFFER, U32), index=U32, soffset=U32)
BUFFER_DESCRIPTOR = Op(
    "buffer_descriptor",
    BUFFER,
    (U32,),
    "The given entry of a row of the descriptor table.",
    attrs={"row": NUMBER},
)

BARRIER = Op(
    "barrier",
    VOID,
    (),
    "Wait for the whole group, and see its writes to shared memory and outputs.",
    effect=Effect.WRITES,
)
MEMORY_BARRIER = Op(
    "memory_barrier",
    VOID,
    (),
    "Order this invocation's memory accesses for the others in the scope.",
    attrs={"scope": choice("group", "device")},
    effect=Effect.WRITES,
)
