"""Gives symbolic descriptors their values in a state. None means that the state does not tell."""

from explorer.guest.state import State
from explorer.ir.descriptors import CbufSource, CbufWord


def _word(word: CbufWord, state: State, displacement: int = 0) -> int | None:
    found = state.constant_word(word.cbuf, word.offset + displacement)
    return None if found is None else word.apply(found)


def handle_of(source: CbufSource, state: State, entry: int = 0) -> int | None:
    primary = _word(source.primary, state, entry * source.stride)
    secondary = _word(source.secondary, state) if source.secondary else 0
    return None if primary is None or secondary is None else primary | secondary


def address_of(source: CbufSource, state: State, entry: int = 0) -> int | None:
    low, high = (_word(source.primary, state, entry * source.stride + at) for at in (0, 4))
    return None if low is None or high is None else high << 32 | low
