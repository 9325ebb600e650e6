"""One shader as a loader found it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from explorer.guest.state import State
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.program import Isa, Program, Stage


class VertexInput(NamedTuple):
    """A row of a PS4 vertex shader's input table: the registers that its fetch shader fills."""

    location: int
    first_register: int
    components: int


class UsageSlot(NamedTuple):
    """What a PS4 shader expects in its user data."""

    kind: str
    api_slot: int
    first_register: int
    registers: int


class Snapshot(NamedTuple):
    """A program that a file holds ready made. `name` is the step that made it."""

    name: str
    program: Program


class Shader(NamedTuple):
    name: str
    isa: Isa
    code: bytes = b""
    """From the first code word on. It may run past the last instruction."""
    stage: Stage | None = None
    """None if nothing says; the front end then guesses."""
    driver: str | None = None
    """A key of `DRIVERS`; None if nothing says, and the front end then guesses."""
    header: bytes = b""
    """The Maxwell program header, if the file has one."""
    state: State = State()
    """What the container knows, overlaid with the user's state."""
    companions: Mapping[str, bytes] = {}
    """The code of a GCN shader's "fetch" and "copy" shaders."""
    vertex_inputs: tuple[VertexInput, ...] = ()
    usage_slots: tuple[UsageSlot, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    snapshots: tuple[Snapshot, ...] = ()
    """For IR text and imported dumps: the first steps, in place of lifting."""
    final: bool = False
    """Whether the snapshots are another translator's, so that no pass runs on them."""
    files: frozenset[Path] = frozenset()
    """Those that loading read, and that no output may therefore replace."""
