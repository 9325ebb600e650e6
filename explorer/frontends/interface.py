"""What a front end offers, and how the engine finds it."""

from collections.abc import Sequence
from importlib import import_module
from typing import Literal, NamedTuple, Protocol, cast

from explorer.frontends.listing import Field, Listing
from explorer.guest.shader import Shader
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.program import Isa, Program

MOST_INSTRUCTIONS = 1_000_000
"""Of IR, with calls inlined. The largest known shaders lift to a twentieth of this."""


class Lifted(NamedTuple):
    program: Program
    diagnostics: tuple[Diagnostic, ...]


class GuestEdge(NamedTuple):
    """Blocks are named by the address of their first instruction."""

    source: int
    target: int
    kind: Literal["plain", "true", "false", "case", "call", "return"]
    condition: str = ""
    stack: str = ""
    """Maxwell: the branch stack on arrival, as in "PBK 0x178, SSY 0x90"."""
    guessed: bool = False


class GuestFlow(NamedTuple):
    blocks: Sequence[Sequence[int]]
    """The addresses of each block's instructions, the entry block first."""
    edges: Sequence[GuestEdge]


class FrontEnd(Protocol):
    """The functions of `explorer.frontends.<isa>.frontend`. They raise only InputError."""

    def listing(self, shader: Shader) -> Listing: ...

    def flow_graph(self, shader: Shader) -> GuestFlow: ...

    def lift(self, shader: Shader) -> Lifted:
        """Also settles the program's header, guessing with a warning what the shader leaves out."""

    def fields(self, raw: bytes) -> Sequence[Field]:
        """The bit fields of one instruction."""

    def decode_words(self, raw: bytes) -> Listing:
        """Instructions laid end to end, as a user pastes them: no scheduling words, no flow."""


def front_end(isa: Isa) -> FrontEnd:
    return cast(FrontEnd, import_module(f"explorer.frontends.{isa}.frontend"))
