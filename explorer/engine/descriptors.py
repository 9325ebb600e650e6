"""The descriptor table and shader info, as the views and the commands present them."""

from typing import NamedTuple

from explorer.guest import expressions
from explorer.guest.resolve import address_of, handle_of
from explorer.guest.state import State
from explorer.ir.descriptors import CbufSource, CbufWord, Descriptor, WordsSource
from explorer.ir.program import Fact, Program
from explorer.passes.shader_info import FLAGS, LISTS

TABLE_STEP = " -> "
"""Separates the tables on the way from user data to a descriptor, in a GCN source's label."""


class DescriptorView(NamedTuple):
    row: int
    descriptor: Descriptor
    source: str
    path: tuple[str, ...]
    """The source cut into the levels of a tree: a constant buffer or user data, then inwards."""
    details: str
    value: str
    """The addresses or handles that the state gives it; empty without a state."""


def descriptor_views(program: Program, state: State) -> list[DescriptorView]:
    return [
        DescriptorView(row, each, _label(each), _path(each), _details(each), _value(each, state))
        for row, each in enumerate(program.descriptors)
    ]


def _label(row: Descriptor) -> str:
    if row.kind == "constant_buffer" and isinstance(row.source, CbufSource):
        return f"c[{row.source.primary.cbuf}]"
    return str(row.source or ("not traced" if row.status == "failed" else "the translator"))


def _path(row: Descriptor) -> tuple[str, ...]:
    if isinstance(row.source, CbufSource) and row.kind != "constant_buffer":
        return f"c[{row.source.primary.cbuf}]", str(row.source)
    return tuple(_label(row).split(TABLE_STEP))


def _details(row: Descriptor) -> str:
    parts = (
        row.dim,
        row.depth and "depth",
        row.format,
        row.count > 1 and f"array of {row.count}",
        row.size and f"{row.size} bytes",
        row.element_bits != 32 and f"{row.element_bits}-bit",
        row.written and "written",
    )
    return ", ".join(part for part in parts if isinstance(part, str) and part)


def _targets(row: Descriptor, state: State) -> list[int]:
    if isinstance(row.source, WordsSource):
        return expressions.addresses(row, state)
    if row.source is None or row.kind == "constant_buffer":
        return []
    read = address_of if row.kind == "storage_buffer" else handle_of
    found = (read(row.source, state, entry) for entry in range(row.count))
    return [each for each in found if each is not None]


def _value(row: Descriptor, state: State) -> str:
    return ", ".join(hex(each) for each in _targets(row, state) if each or row.count == 1)


def descriptor_json(row: Descriptor, state: State) -> dict[str, object]:
    content: dict[str, object] = {
        "kind": row.kind,
        "count": row.count,
        "written": row.written,
        "status": row.status,
        "source": _source_json(row),
        "label": _label(row),
    }
    if row.dim:
        content |= {"type": row.dim, "depth": row.depth}
    if row.kind in ("flat_buffer", "page_table", "fault_buffer"):
        content["element_bits"] = row.element_bits
    if isinstance(row.source, WordsSource):
        content["addresses"] = expressions.addresses(row, state)
        content["fields"] = expressions.fields(row, state)
    elif row.kind == "storage_buffer":
        content["alignment"] = row.alignment
    optional = {"format": row.format, "size": row.size, "note": row.note}
    return content | {key: value for key, value in optional.items() if value}


def _source_json(row: Descriptor) -> object:
    source = row.source
    if not isinstance(source, CbufSource):
        return source and source.label
    return {
        **_word_json(source.primary),
        "stride": source.stride,
        "size_shift": max(source.stride.bit_length() - 1, 0),
        "secondary": source.secondary and _word_json(source.secondary),
    }


def _word_json(word: CbufWord) -> dict[str, int]:
    defaults = CbufWord._field_defaults
    return {key: value for key, value in word._asdict().items() if value != defaults.get(key)}


def info_json(facts: tuple[Fact, ...]) -> dict[str, object]:
    """Every fact has a key, set or not. Details that are numbers are given as numbers."""
    details: dict[str, list[int | str]] = {name: [] for name in LISTS}
    for name, detail, _ in facts:
        details.setdefault(name, []).append(int(detail) if detail.isdecimal() else detail)
    return {**{name: details[name] for name in LISTS}, **{name: name in details for name in FLAGS}}
