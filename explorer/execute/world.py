"""What outlives a batch of lanes: memory, textures, outputs, and what the run had to report."""

from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.execute.launch import Launch
from explorer.execute.results import Results
from explorer.execute.storage import AddressSpace, Storage
from explorer.guest.pages import host_buffers
from explorer.guest.state import Region, State, Texture
from explorer.ir.diagnostics import Diagnostic, InputError, Severity
from explorer.ir.meaning.arrays import Array
from explorer.ir.opcodes import ATTRIBUTES, STORE_OUTPUT
from explorer.ir.program import Inst, Program
from explorer.ir.types import F32

_DEFAULT_CODE_ADDRESS = 0xFF00_0000_0000
_MOST_TEXTURE_BYTES = 1 << 30
_GLOBAL_DATA_SHARE = Region(0xFFFF_0000_0000, bytes(1 << 16))


class Output(NamedTuple):
    """An attribute; in a geometry shader, of the nth vertex emitted to a stream."""

    attribute: str
    stream: int = 0
    vertex: int | None = None

    def __str__(self) -> str:
        if self.vertex is None:
            return self.attribute
        return f"stream{self.stream}.vertex{self.vertex}.{self.attribute}"

    @property
    def components(self) -> int:
        return ATTRIBUTES.get(self.attribute, 1)

    def describe(self, component: int) -> str:
        if self.attribute not in ATTRIBUTES:
            return f"the mark {self}"
        return f"output {self}" + (f"[{component}]" if self.components > 1 else "")

    def new_storage(self, invocations: int) -> Storage:
        """What is no attribute is a mark, such as `emitted`, and starts as 0."""
        size = 4 * self.components * invocations
        return Storage(size, None if self.attribute in ATTRIBUTES else b"")


DISCARDED = Output("discarded")


def with_implied_memory(state: State, code: bytes) -> State:
    """GCN reads constants behind its code, and its global data share has an address here."""
    address = _DEFAULT_CODE_ADDRESS if state.code_address is None else state.code_address
    implied = Region(address, code), _GLOBAL_DATA_SHARE
    missing = tuple(region for region in implied if not state.region_at(region.address))
    return state._replace(code_address=address, memory=state.memory + missing)


class World:
    def __init__(self, program: Program, state: State, code: bytes = b"") -> None:
        self.program = program
        self.launch = Launch(program.header, state)
        self._given = state.memory
        self.state = with_implied_memory(state, code) if program.header.isa == "gcn" else state
        self.memory = AddressSpace(self.state.memory)
        self.constants = {slot: Storage(len(b), b) for slot, b in state.constant_buffers.items()}
        if sum(texture.byte_size for texture in state.textures) > _MOST_TEXTURE_BYTES:
            raise InputError(f"the state's textures exceed {_MOST_TEXTURE_BYTES >> 20} MiB")
        self.texels = [Storage(texture.byte_size, texture.data) for texture in state.textures]
        self._columns: dict[tuple[str, int], Array] = {}
        """The components of the state's inputs that have been read."""
        self.outputs: dict[Output, Storage] = {}
        self.reached: set[int] = set()
        self.executed = 0
        """The most instructions that one batch of lanes took."""
        self.stopped: Diagnostic | None = None
        """Why the run ended early."""
        self.erratic: Diagnostic | None = None
        """The first undefined branch or address, after which no result is certain."""
        self._diagnostics: dict[tuple[str, Hashable], Diagnostic] = {}

    @cached_property
    def translator_buffers(self) -> dict[str, Storage]:
        """The flat buffer, the page table and the fault buffer."""
        contents = host_buffers(self.program.descriptors, self.state)
        return {kind: Storage(len(content), content) for kind, content in contents.items()}

    def storage_of(self, texture: Texture) -> Storage:
        return self.texels[self.state.textures.index(texture)]

    def input(self, name: str, component: int, rows: Array) -> Array:
        """Too few rows are repeated, and components that a row lacks are (0, 0, 0, 1)."""
        if (column := self._columns.get((name, component))) is None:
            given = self.state.inputs[name]
            one = F32.encode(1.0) if given.kind == "f32" else 1
            missing = one if component == 3 else 0
            words = [row[component] if component < len(row) else missing for row in given.rows]
            column = self._columns[name, component] = np.array(words, np.uint32)
        chosen: Array = column[rows % len(column)]
        return chosen

    def output(self, output: Output) -> Storage:
        if output not in self.outputs:
            self.outputs[output] = output.new_storage(self.launch.invocations)
        return self.outputs[output]

    def held(self, output: Output) -> Storage:
        """For reading; an output that was never written is not listed by it."""
        return self.outputs.get(output) or output.new_storage(self.launch.invocations)

    @property
    def discarded(self) -> Array:
        """A boolean for each invocation."""
        return self.held(DISCARDED).words().value.astype(bool)

    def report(
        self, severity: Severity, code: str, inst: Inst, message: str, about: Hashable = None
    ) -> Diagnostic:
        """Only the first report of a kind is kept for what it is about, or else for its address."""
        diagnostic = Diagnostic(severity, code, inst.address, message, inst.id)
        place = ~inst.id if inst.address is None else inst.address
        return self._diagnostics.setdefault((code, place if about is None else about), diagnostic)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return tuple(self._diagnostics.values())

    def results(self) -> Results:
        textures = zip(self.state.textures, self.texels, strict=True)
        return Results(
            tuple(map(self.memory.current, self._given)),
            tuple(texture._replace(data=texels.content()) for texture, texels in textures),
            {str(output): self._rows(output) for output in self._output_names()},
            None,
            self.diagnostics,
        )

    def _output_names(self) -> list[Output]:
        """An attribute that no lane got to write is listed too, since its rows tell of discards."""
        if self.program.header.stage != "geometry":
            for inst in self.program:
                if inst.op is STORE_OUTPUT:
                    self.output(Output(inst.text("attribute")))
        return [output for output in self.outputs if output != DISCARDED]

    def _rows(self, output: Output) -> list[list[int] | None]:
        words = self.outputs[output].words().value
        rows = words.reshape(-1, output.components).tolist()
        return [None if gone else row for row, gone in zip(rows, self.discarded, strict=True)]
