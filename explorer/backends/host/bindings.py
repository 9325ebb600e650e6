"""Gives each resource that a shader uses a name and a binding."""

import re
from collections import Counter
from typing import Literal, NamedTuple, TypeAlias

from explorer.ir.descriptors import CbufSource, Descriptor

BindingKind: TypeAlias = Literal["uniform", "storage", "texture", "image"]
Content: TypeAlias = Literal[
    "row", "constants", "user_data", "guest_memory", "mapped_ranges", "entry_ranges", "lock"
]

LARGEST_UNIFORM = 0x10000
USER_DATA_WORDS = 32
"""The code's address follows them."""
_MOST_UNIFORMS = 12
_LONGEST_NAME = 40
_PREFIXES = {"constant_buffer": "constants", "storage_buffer": "buffer"}


class Binding(NamedTuple):
    """One descriptor of set 0. An array of the guest's has a binding for each entry."""

    kind: BindingKind
    content: Content
    row: int | None = None
    entry: int = 0
    """For `constants`, the slot."""
    size: int = 0
    """The bytes of a uniform block."""
    sampler: tuple[int, int] | None = None
    """The row and the entry of the sampler that a texture is combined with."""
    dim: str = ""
    depth: bool = False
    format: str = ""
    """That which a storage image is viewed in."""
    level: int = 0
    name: str = ""
    number: int = 0
    """Vulkan counts all bindings together, and OpenGL each kind apart."""


class Bindings:
    def __init__(self, descriptors: tuple[Descriptor, ...], first: int) -> None:
        self._descriptors = descriptors
        self._first = first
        self._names: dict[Binding, str] = {}
        self._taken: Counter[str] = Counter()
        self._uniforms = 0

    @property
    def has_room_for_uniform(self) -> bool:
        """Vulkan promises twelve uniform blocks a stage."""
        return self._uniforms < _MOST_UNIFORMS

    def name(self, binding: Binding) -> str:
        """Binds it, unless it is bound already."""
        if binding not in self._names:
            stem = self._stem(binding)
            self._taken[stem] += 1
            repeat = self._taken[stem]
            self._names[binding] = stem if repeat == 1 else f"{stem}_view{repeat}"
            self._uniforms += binding.kind == "uniform"
        return self._names[binding]

    def row_name(self, row: int) -> str:
        descriptor = self._descriptors[row]
        prefix = _PREFIXES.get(descriptor.kind, descriptor.kind)
        if isinstance(source := descriptor.source, CbufSource):
            return f"{prefix}_c{source.primary.cbuf}_{source.primary.offset:#x}"
        if source is None or descriptor.kind in ("flat_buffer", "page_table", "fault_buffer"):
            return f"{prefix}{row}"
        words = re.findall(r"[A-Za-z0-9]+", str(source).replace("user_data", "user"))
        return "_".join([prefix, *words])[:_LONGEST_NAME].rstrip("_")

    def _stem(self, binding: Binding) -> str:
        if binding.content == "constants":
            return f"c{binding.entry}"
        if binding.row is None:
            return binding.content
        name = self.row_name(binding.row)
        if binding.content == "entry_ranges":
            return f"{name}_ranges"
        return name if self._descriptors[binding.row].count == 1 else f"{name}_{binding.entry}"

    def numbered(self, is_vulkan: bool) -> tuple[Binding, ...]:
        """In the order of the descriptor table, then the translator's own."""
        after = len(self._descriptors)
        counts: Counter[str] = Counter()
        numbered = []
        for binding in sorted(
            self._names, key=lambda b: (after if b.row is None else b.row, b.entry)
        ):
            group = "" if is_vulkan else binding.kind
            number = self._first + counts[group]
            numbered.append(binding._replace(name=self._names[binding], number=number))
            counts[group] += 1
        return tuple(numbered)
