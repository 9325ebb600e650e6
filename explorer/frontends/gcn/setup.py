"""The hardware setup of a shader: from its registers where they are known, and else assumed."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import prod
from typing import Any

from explorer.frontends.gcn import guesses
from explorer.frontends.gcn.accesses import set_bits
from explorer.frontends.gcn.barycentrics import Barycentric, trace_barycentrics
from explorer.frontends.gcn.operands import VGPR_COUNT
from explorer.frontends.gcn.usage import Usage
from explorer.guest.shader import Shader
from explorer.ir.program import Header

_SONY_PROLOGUE = (0xBEEB03FF).to_bytes(4, "little")
_DEFAULT_RSRC1 = 0x2C0000
_GROUP_SIZES = ((64, 1, 1), (8, 8, 1), (4, 4, 4))
_COLOR_TARGETS = range(8)
_MOST_SHARED = 0x8000
_LIKELY_SCRATCH = 0x400
_MOST_LOOPED_VERTICES = 64
_TOPOLOGY_BY_LAST_VGPR = {
    0: "points",
    1: "lines",
    3: "triangles",
    4: "lines_adjacency",
    5: "triangles_adjacency",
    6: "triangles_adjacency",
}
PIXEL_INPUTS = (
    *(f"perspective {at}" for at in ("sample", "center", "centroid")),
    "pull model",
    *(f"linear {at}" for at in ("sample", "center", "centroid")),
    "line stipple",
    *(f"position {axis}" for axis in "xyzw"),
    "front face",
    "ancillary",
    "coverage",
    "integer position",
)
"""By their bit in SPI_PS_INPUT_ADDR."""


def is_barycentric(pixel_input: str) -> bool:
    return pixel_input.startswith(("perspective", "linear"))


def _input_width(pixel_input: str) -> int:
    return 2 if is_barycentric(pixel_input) else 3 if pixel_input == "pull model" else 1


class Setup:
    """A setting is only worked out, and its assumption only listed, if the shader needs it."""

    def __init__(self, shader: Shader, usage: Usage, assume: Callable[[str], None]) -> None:
        self.shader, self.usage, self.assume = shader, usage, assume
        self.registers = shader.state.registers
        self.stage = shader.stage or shader.state.stage or guesses.guess_stage(usage)
        if not (shader.stage or shader.state.stage):
            assume(f"nothing names the stage; the code looks like a {self.stage} shader")
        self.driver = shader.driver or ("ps4" if shader.code.startswith(_SONY_PROLOGUE) else "radv")
        if not shader.driver:
            assume(f"nothing names the driver; the code looks like that of {self.driver}")

    def register(self, name: str, default: Any, assumption: str) -> Any:
        if name not in self.registers:
            self.assume(f"{name} is not known; {assumption}")
        return self.registers.get(name, default)

    @cached_property
    def mode(self) -> int:
        """The MODE register at the start."""
        assumption = "floats round to even, only 32-bit denormals flush, and clamping drops NaN"
        rsrc1: int = self.register("pgm_rsrc1", _DEFAULT_RSRC1, assumption)
        return rsrc1 >> 12 & 0xFF | (rsrc1 >> 21 & 1) << 8 | (rsrc1 >> 23 & 1) << 9

    @cached_property
    def rsrc2(self) -> int:
        if "pgm_rsrc2" in self.registers:
            return int(self.registers["pgm_rsrc2"])
        words = self.shader.state.user_data
        given = guesses.user_sgprs_in(self.shader.usage_slots) if words is None else len(words)
        if self.stage != "compute":
            count = guesses.guess_user_sgprs(self.usage, self.stage) if given is None else given
            self.assume(f"pgm_rsrc2 is not known; {count} SGPRs are taken to hold user data")
            return min(count, 31) << 1
        rsrc2 = guesses.guess_compute_rsrc2(self.usage)
        count, groups = rsrc2 >> 1 & 31, (rsrc2 >> 7 & 7).bit_count()
        if given is not None:
            count, groups = min(given, 31), min(max(count + groups - given, 0), 3)
        self.assume(
            f"pgm_rsrc2 is not known; {count} SGPRs are taken to hold user data, "
            f"and the next {groups} the group id"
        )
        return count << 1 | (1 << groups) - 1 << 7 | rsrc2 & -1 << 10

    @property
    def user_sgprs(self) -> int:
        return self.rsrc2 >> 1 & 31

    @property
    def local_ids(self) -> int:
        return min((self.rsrc2 >> 11 & 3) + 1, 3)

    @cached_property
    def vgpr_count(self) -> int:
        if "pgm_rsrc1" in self.registers:
            return 4 * (int(self.registers["pgm_rsrc1"]) & 63) + 4
        count = min(self.usage.vgprs_named + 32, VGPR_COUNT)
        self.assume(f"pgm_rsrc1 is not known; indexed moves are taken to stay below v{count}")
        return count

    @cached_property
    def pixel_inputs(self) -> list[str]:
        enabled = self.registers.get("ps_input_addr", self.registers.get("ps_input_ena"))
        guessed = enabled is None
        enabled = guesses.guess_pixel_inputs(self.usage) if enabled is None else enabled
        inputs = [PIXEL_INPUTS[bit] for bit in set_bits(enabled & 0xFFFF)]
        if guessed:
            self.assume(f"ps_input_addr is not known; VGPRs are taken to hold {', '.join(inputs)}")
        return inputs

    @cached_property
    def pixel_vgprs(self) -> list[str]:
        """The input that each of the first VGPRs holds a part of."""
        return [name for name in self.pixel_inputs for _ in range(_input_width(name))]

    @cached_property
    def barycentrics(self) -> dict[int, Barycentric]:
        kinds = {n: name for n, name in enumerate(self.pixel_vgprs) if is_barycentric(name)}
        return trace_barycentrics(self.usage.instructions, kinds)

    @cached_property
    def color_outputs(self) -> Sequence[int]:
        """The output of each mrtN. Compilers may number only the outputs that have a format."""
        enabled = [n for n, format in enumerate(self.registers.get("color_formats", ())) if format]
        targets = {it["tgt"] for it in self.usage.instructions if it.opcode.name == "exp"}
        colors = targets.intersection(_COLOR_TARGETS)
        is_packed = not colors.issubset(enabled) and colors.issubset(range(len(enabled)))
        return enabled if is_packed else _COLOR_TARGETS

    @cached_property
    def local_size(self) -> tuple[int, int, int]:
        if size := self.shader.state.local_size:
            return size
        size = _GROUP_SIZES[self.local_ids - 1]
        self.assume(f"the group size is not known; {'x'.join(map(str, size))} is assumed")
        return size

    @property
    def waves(self) -> int:
        return -(-prod(self.local_size) // 64)

    def header(self) -> Header:
        header = Header(
            "gcn",
            self.stage,
            self.driver,
            self.local_size if self.stage == "compute" else (1, 1, 1),
            self._shared_size(),
            self._scratch_size(),
            whole_wave=True,
        )
        if self.stage == "geometry":
            return self._with_geometry(header)
        if self.stage == "tess_control":
            config = self.register(
                "vgt_ls_hs_config", 3 << 14, "a patch has 3 control points unless its offsets tell"
            )
            return header._replace(output_vertices=config >> 14 & 63)
        return header

    def _shared_size(self) -> int:
        declared = 512 * (self.rsrc2 >> 15 & 0x1FF) if self.stage == "compute" else 0
        if size := self.shader.state.shared_size or declared:
            return size
        if not any(name.startswith("ds_") for name in self.usage.mnemonics - {"ds_swizzle_b32"}):
            return 0
        self.assume(f"the size of LDS is not known; {_MOST_SHARED} bytes are assumed")
        return _MOST_SHARED

    def _scratch_size(self) -> int:
        size = self.shader.state.local_memory_size
        if size or not self.rsrc2 & 1:
            return size or 0
        self.assume(f"the size of scratch is not known; {_LIKELY_SCRATCH} bytes a lane are assumed")
        return _LIKELY_SCRATCH

    def _with_geometry(self, header: Header) -> Header:
        last = max(_TOPOLOGY_BY_LAST_VGPR.keys() & self.usage.vgpr_inputs.keys(), default=0)
        blocks = self.usage.flow.blocks
        loops = any(to.address <= block.site.address for block in blocks for to in block.successors)
        vertices = _MOST_LOOPED_VERTICES if loops else max(guesses.emitted_vertices(self.usage), 1)
        topology = _TOPOLOGY_BY_LAST_VGPR[last]
        self.assume(
            f"the primitives are not described; {topology} are taken to come in, "
            f"and triangle strips of up to {vertices} vertices to go out, unless the ring tells"
        )
        return header._replace(input_topology=topology, output_vertices=vertices)
