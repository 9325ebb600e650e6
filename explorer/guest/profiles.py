"""The guest driver's conventions and the host's abilities."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from explorer.guest.json_file import BadValue, number, parse_json, read_json, record, truth
from explorer.ir.program import Isa, Stage

STORAGE_SLOTS = 16
STORAGE_RECORD_SIZE = 16
"""A storage slot holds the address's low word, its high word, the size, and padding."""


class Driver(NamedTuple):
    name: str
    isa: Isa
    texture_cbuf: int = 0
    """The constant buffer that a bound texture instruction's immediate indexes."""
    handle_stride: int = 8
    handle_array_length: int = 8
    """How many entries a descriptor array is taken to have when the code does not bound it."""
    storage_table: Mapping[Stage, int] | None = None
    """Where each stage's storage slots start in c[0]."""
    uniform_table: range = range(0)
    """Where compute shaders find the addresses of further uniform buffers in c[0]."""
    literal_cbuf: int = 1
    """The constant buffer that holds the compiler's literals and jump tables."""

    def storage_slots(self, stage: Stage) -> range:
        """The offsets in c[0] of the stage's storage slots; empty if the driver has none."""
        if self.storage_table is None:
            return range(0)
        start = self.storage_table[stage]
        return range(start, start + STORAGE_SLOTS * STORAGE_RECORD_SIZE, STORAGE_RECORD_SIZE)


def _by_stage(*offsets: int) -> dict[Stage, int]:
    stages: tuple[Stage, ...] = (
        "vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute",
    )  # fmt: skip
    return dict(zip(stages, offsets, strict=True))


DRIVERS = {
    driver.name: driver
    for driver in (
        Driver(
            "nvn",
            "maxwell",
            texture_cbuf=2,
            storage_table=_by_stage(0x110, 0x210, 0x310, 0x410, 0x510, 0x310),
            uniform_table=range(0x260, 0x2F0, 16),
        ),
        Driver(
            "deko3d",
            "maxwell",
            handle_stride=4,
            storage_table=_by_stage(0x0B0, 0x250, 0x3F0, 0x590, 0x730, 0x140),
            uniform_table=range(0x20, 0xA0, 8),
        ),
        Driver("cuda", "maxwell", literal_cbuf=2),
        Driver("ps4", "gcn"),
        Driver("radv", "gcn"),
    )
}


class Host(NamedTuple):
    storage_alignment: int = 16
    float16: bool = True
    float64: bool = True
    int64: bool = True
    subgroup_size: int | None = None
    """None when it is not known, or as wide as the guest's."""


def _power_of_two(value: object) -> int:
    if (whole := number(1, 4096)(value)).bit_count() != 1:
        raise BadValue(f"expected a power of two, not {whole}")
    return whole


_HOST = record(
    {
        "storage_alignment": _power_of_two,
        "float16": truth,
        "float64": truth,
        "int64": truth,
        "subgroup_size": _power_of_two,
    },
    ignored=("about",),
)


def _host(value: Any) -> Host:
    return Host(**_HOST(value))


def read_host(path: Path) -> Host:
    return read_json(path, _host)


def parse_host(text: str | bytes, name: str = "host profile") -> Host:
    return parse_json(text, name, _host)
