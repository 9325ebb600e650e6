"""What a back end hands back."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from explorer.ir.diagnostics import Diagnostic
from explorer.ir.operands import Value

if TYPE_CHECKING:
    from explorer.backends.host.bindings import Binding

Language: TypeAlias = Literal["glsl", "spirv"]


class Adjustments(NamedTuple):
    """For running on one driver, beside other shaders."""

    first_binding: int = 0
    spell_out_fma: bool = False
    """For a driver that rounds the product of an fma."""
    omit_fences: bool = False
    """For a driver that has one thread, and takes a memory barrier for a barrier."""


AS_IT_IS = Adjustments()


class Line(NamedTuple):
    text: str
    values: tuple[Value, ...] = ()
    """The instructions that the line came from."""


class Emitted(NamedTuple):
    content: bytes
    lines: Callable[[], list[Line]]
    """GLSL's text, or SPIR-V's listing in the syntax of spirv-as."""
    diagnostics: tuple[Diagnostic, ...]
    bindings: tuple["Binding", ...]
    locations: dict[tuple[str, str], int]
    """The location of each ("input" or "output", attribute) that is not built in."""
