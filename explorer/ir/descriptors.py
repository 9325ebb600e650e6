"""Rows of the descriptor table: the resources that a shader reaches, and where each comes from."""

from typing import Literal, NamedTuple, TypeAlias

from explorer.ir.operands import Value

Kind: TypeAlias = Literal[
    "constant_buffer",
    "storage_buffer",
    "texture",
    "texture_buffer",
    "image",
    "image_buffer",
    "sampler",
    "flat_buffer",
    "page_table",
    "fault_buffer",
]
Status: TypeAlias = Literal["resolved", "ambiguous", "failed"]
Verdict: TypeAlias = Literal["use", "path", "source", "rejected", "stopped"]

LONGEST_ARRAY = 1 << 20
"""Of descriptors, in a file that declares its table."""


class CbufWord(NamedTuple):
    """A word of a Maxwell constant buffer, taken as `(word << shift >> drop) & mask`."""

    cbuf: int
    offset: int
    shift: int = 0
    drop: int = 0
    mask: int = 0xFFFFFFFF

    def __str__(self) -> str:
        text = f"c[{self.cbuf}][{self.offset:#x}]"
        text += f" << {self.shift}" if self.shift else ""
        text += f" >> {self.drop}" if self.drop else ""
        return text + (f" & {self.mask:#x}" if self.mask != 0xFFFFFFFF else "")

    def apply(self, word: int) -> int:
        return (word << self.shift & 0xFFFFFFFF) >> self.drop & self.mask


class CbufSource(NamedTuple):
    """A Maxwell handle or 64-bit address. Entry n lies `n * stride` bytes after `primary`."""

    primary: CbufWord
    stride: int = 0
    secondary: CbufWord | None = None
    """A second word that is ORed into the handle."""

    def __str__(self) -> str:
        step = f" + {self.stride} * n" if self.stride else ""
        return f"{self.primary}{step}" + (f" | {self.secondary}" if self.secondary else "")


Expression: TypeAlias = int | tuple["str | Expression", ...]
"""A constant, or an opcode's name and its operands: `("load_pointer", address, 32)`.

`("user_data", n)` is a user-data register and `("entry",)` the index into a descriptor array.
"""


class WordsSource(NamedTuple):
    """A GCN descriptor, as an expression for each of its words."""

    label: str
    words: tuple[Expression, ...]

    def __str__(self) -> str:
        return self.label


class TraceStep(NamedTuple):
    """One instruction on the way from a use to its source. Deeper steps feed shallower ones."""

    value: Value
    address: int | None
    text: str
    depth: int
    verdict: Verdict
    note: str = ""
    """The condition under which this path is taken, or why it was rejected or ends here."""


class Descriptor(NamedTuple):
    kind: Kind
    source: CbufSource | WordsSource | None
    count: int = 1  # type: ignore[assignment]
    written: bool = False
    status: Status = "resolved"
    dim: str = ""
    depth: bool = False
    """Whether the texture is sampled with a comparison."""
    format: str = ""
    """A name from the state file's formats; empty when nothing tells it."""
    alignment: int = 1
    """A buffer is bound at its base address rounded down to a multiple of this."""
    size: int = 0
    """The bytes that the shader can reach, where that is known."""
    element_bits: int = 32
    note: str = ""
    uses: tuple[Value, ...] = ()
    trace: tuple[TraceStep, ...] = ()
