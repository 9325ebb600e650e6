"""Finds instructions by pattern, and places by the names that the views print."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from explorer.engine.output import Output
from explorer.engine.selection import Selection, at, of_block, of_inst
from explorer.frontends.listing import Line, Listing
from explorer.ir.diagnostics import InputError
from explorer.ir.operands import Value
from explorer.ir.program import Inst, Program
from explorer.ir.text.printer import format_inst

LINE_SECONDS = 0.5
_PLACE = re.compile(
    r"[%#](?P<value>\d{1,9})|b(?P<block>\d{1,9})|(?:@|\.?L_)?(?:0x)?(?P<address>[\da-f]{1,16})",
    re.ASCII | re.IGNORECASE,
)


class Match(NamedTuple):
    view: str
    text: str
    selection: Selection


def ir_lines(insts: Iterable[Inst]) -> Iterator[Match]:
    return (Match("IR", format_inst(inst), of_inst(inst)) for inst in insts)


def guest_lines(listing: Listing) -> Iterator[Match]:
    return (Match("Guest", line.text, at(address=line.address)) for line in listing.lines)


def output_lines(view: str, output: Output) -> Iterator[Match]:
    return (Match(view, line.text, line.selection) for line in output.lines)


def search(pattern: str, lines: Iterable[Match]) -> list[Match]:
    """A line also matches if it holds the pattern as plain text, so `c[0x2]` needs no escapes."""
    # Unlike `re`, it lets the UI thread run during a match, and can give up.
    import regex

    plain = pattern.lower()
    try:
        matches = partial(regex.compile(pattern, regex.IGNORECASE).search, timeout=LINE_SECONDS)
        return [line for line in lines if plain in line.text.lower() or matches(line.text)]
    except TimeoutError:
        raise InputError(f"{pattern} takes too long to match") from None
    except (regex.error, ValueError, RecursionError) as error:
        if found := [line for line in lines if plain in line.text.lower()]:
            return found
        raise InputError(f"{pattern} is not a regular expression: {error}") from None


def line_index(listing: Listing, address: int) -> int | None:
    """Of the guest instruction that holds the byte at an address."""
    index = bisect_right(listing.lines, address, key=lambda line: line.address) - 1
    if index < 0 or address - listing.lines[index].address >= len(listing.lines[index].raw):
        return None
    return index


def line_at(listing: Listing, address: int) -> Line | None:
    index = line_index(listing, address)
    return None if index is None else listing.lines[index]


def line_defining(value: Value, text: str) -> int:
    """The number of its line in printed IR, or else 1. Only instructions are indented."""
    defines = re.compile(rf" {value!r} = | #{int(value)}\b").search
    lines = enumerate(text.split("\n"), 1)
    return next((n for n, line in lines if line.startswith(" ") and defines(line)), 1)


def locate(name: str, program: Program, listing: Listing) -> Selection:
    """`%12` is a value, `b3` a block, and anything else a guest address in hexadecimal."""
    place = _PLACE.fullmatch(name.strip())
    if place is None:
        raise InputError(f"{name} is not an address (0x48), a value (%12) or a block (b3)")
    if place["block"]:
        if block := program.blocks.get(int(place["block"])):
            return of_block(block)
        raise InputError(f"there is no block {place[0]} at this step")
    if place["value"]:
        value = Value(int(place["value"]))
        if value >= program.next_value:
            raise InputError(f"there is no value {value!r} up to this step")
        inst = program.definitions.get(value)
        return of_inst(inst) if inst else at(value)
    address = int(place["address"], 16)
    if line := line_at(listing, address):
        return at(address=line.address)
    if at(address=address).insts_in(program):
        return at(address=address)
    raise InputError(f"there is no instruction at {address:#x}")
