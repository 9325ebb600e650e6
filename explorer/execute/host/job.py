"""What the child process is asked to run, and what it answers. Nothing here knows of guests."""

from typing import Literal, NamedTuple, Protocol

from explorer.execute.resources import Sampler

CLEARED = 0.3183098733425140380859375
"""Fills the targets before a draw, so that a pixel that still has it was discarded."""


class DriverError(Exception):
    """The driver cannot be opened, or refused a job."""


class Range(NamedTuple):
    kind: Literal["uniform", "storage"]
    number: int
    buffer: int
    offset: int
    size: int


class Image(NamedTuple):
    dim: str
    format: str
    size: tuple[int, int, int]
    """Width, height, and depth or layers."""
    levels: tuple[bytes, ...]

    def level_size(self, level: int) -> tuple[int, int, int]:
        width, height, depth = self.size
        shrunk = max(depth >> level, 1) if self.dim == "3d" else depth
        return max(width >> level, 1), max(height >> level, 1), shrunk


class TextureUse(NamedTuple):
    number: int
    image: Image
    sampler: Sampler
    compares: bool
    channels: str


class StorageUse(NamedTuple):
    number: int
    image: int
    """An index into the job's storage images."""
    format: str


class Dispatch(NamedTuple):
    groups: tuple[int, int, int]


class Points(NamedTuple):
    """Vertices that are not rasterised. `attributes` has four words a vertex for each location."""

    vertices: int
    attributes: dict[int, bytes]


class Triangles(NamedTuple):
    """A draw into square targets of four floats a pixel."""

    vertices: int
    side: int
    pixels: tuple[int, int]
    """The corner of them that is drawn to."""
    targets: int
    has_depth: bool


class Job(NamedTuple):
    shaders: dict[str, bytes]
    """By stage."""
    launch: Dispatch | Points | Triangles
    buffers: list[bytes]
    ranges: list[Range]
    textures: list[TextureUse]
    images: list[Image]
    image_uses: list[StorageUse]


class Outcome(NamedTuple):
    buffers: list[bytes]
    images: list[bytes]
    targets: list[bytes]
    """The colour targets, then depth if there is one."""


class Abilities(NamedTuple):
    name: str
    subgroup_size: int
    alignment: int
    """Of the offset at which a storage buffer is bound."""


class Driver(Protocol):
    abilities: Abilities

    def run(self, job: Job) -> Outcome: ...
