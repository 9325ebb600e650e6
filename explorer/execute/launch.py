"""Lays invocations out in lanes, and gives each its system values."""

from collections.abc import Iterator
from math import prod

import numpy as np

from explorer.execute.definedness import Mask
from explorer.guest.state import State
from explorer.ir.diagnostics import InputError
from explorer.ir.meaning.arrays import Array
from explorer.ir.opcodes import PRIMITIVE_VERTICES
from explorer.ir.program import Header

MOST_INVOCATIONS = 1 << 22
_BATCH_LANES = 4096
_BATCH_BYTES = 1 << 26
_SHARED_BYTES_IF_UNKNOWN = 1 << 16
_LOCAL_BYTES_IF_UNKNOWN = 1 << 12
_DEFAULT_VERTICES = 8
_DEFAULT_PIXELS = (4, 4)
_DOMAIN_VERTICES = {"triangles": 3, "quads": 4, "isolines": 4}
_TESSELLATION_POINTS = np.array([(0, 0), (1, 0), (0, 1), (0.25, 0.5), (0.625, 0.125)], np.float32)


class Launch:
    """A group is a compute group, a control shader's patch, or else one subgroup."""

    def __init__(self, header: Header, state: State) -> None:
        self.header = header
        self.local_size = state.local_size or header.local_size
        self.groups = state.groups or (1, 1, 1)
        self.pixels = state.pixels or _DEFAULT_PIXELS
        shared = max(header.shared_size, state.shared_size or 0)
        local = max(header.local_memory_size, state.local_memory_size or 0)
        self.shared_bytes = shared or _SHARED_BYTES_IF_UNKNOWN
        self.local_bytes = local or _LOCAL_BYTES_IF_UNKNOWN
        self.primitive_vertices = {
            "geometry": PRIMITIVE_VERTICES[header.input_topology],
            "tess_control": max(header.output_vertices, 1),
            "tess_eval": _DOMAIN_VERTICES[header.tess_domain],
        }.get(header.stage, 1)
        self.per_primitive = {
            "geometry": max(header.invocations, 1),
            "tess_control": self.primitive_vertices,
            "tess_eval": len(_TESSELLATION_POINTS),
        }.get(header.stage, 1)
        self.group_size = {
            "compute": prod(self.local_size),
            "tess_control": self.per_primitive,
        }.get(header.stage, header.subgroup_size)
        self.invocations, self.threads = self._counts(state)
        """Threads include the helpers that fill up quads."""
        if self.threads > MOST_INVOCATIONS:
            most = f"at most {MOST_INVOCATIONS:,} can be run"
            raise InputError(f"the state launches {self.threads:,} invocations; {most}")

    def _counts(self, state: State) -> tuple[int, int]:
        if self.header.stage == "fragment":
            return prod(self.pixels), prod(size + size % 2 for size in self.pixels)
        if self.header.stage == "compute":
            count = prod(self.groups) * self.group_size
        else:
            rows = max((len(each.rows) for each in state.inputs.values()), default=0)
            vertices = state.vertices or rows or _DEFAULT_VERTICES
            count = max(vertices // self.primitive_vertices, 1) * self.per_primitive
        return count, count

    def batches(self) -> Iterator["Lanes"]:
        width = self.header.subgroup_size
        padded = -(-self.group_size // width) * width
        groups = -(-self.threads // self.group_size)
        affordable = _BATCH_BYTES // (self.shared_bytes + padded * self.local_bytes)
        step = max(min(_BATCH_LANES // padded, affordable), 1)
        for first in range(0, groups, step):
            yield Lanes(self, range(first, min(first + step, groups)), padded)


class Lanes:
    """Whole groups that run together, each padded to whole subgroups."""

    def __init__(self, launch: Launch, groups: range, padded: int) -> None:
        self.launch = launch
        self.width = launch.header.subgroup_size
        self.groups = len(groups)
        self.count = self.groups * padded
        self.index = np.arange(self.count)
        self.lane = self.index % self.width
        self.group, self._local = np.divmod(self.index, padded)
        """`group` counts from the first group of the batch."""
        self._group_id = self.group + groups.start
        thread = self._group_id * launch.group_size + self._local
        self.launched: Mask = (self._local < launch.group_size) & (thread < launch.threads)
        self.helper: Mask = np.zeros(self.count, bool)
        self.invocation: Array = np.minimum(thread, launch.invocations - 1)
        """The row of inputs and outputs. A lane that is no invocation has that of a near one."""
        self._x = self._y = np.zeros(self.count, np.int64)
        if launch.header.stage == "fragment":
            self._place_pixels(thread)
        self.primitive, self._within_primitive = np.divmod(self.invocation, launch.per_primitive)

    def _place_pixels(self, thread: Array) -> None:
        width, height = self.launch.pixels
        row, column = np.divmod(thread // 4, (width + 1) // 2)
        self._x, self._y = 2 * column + (thread & 1), 2 * row + (thread >> 1 & 1)
        self.helper = self.launched & ((self._x >= width) | (self._y >= height))
        self.invocation = np.minimum(self._y, height - 1) * width + np.minimum(self._x, width - 1)

    def system_value(self, name: str, component: int) -> Array:
        """As raw words."""
        launch, stage = self.launch, self.launch.header.stage
        u, v = _TESSELLATION_POINTS[self._within_primitive % len(_TESSELLATION_POINTS)].T
        values: dict[str, tuple[Array | float, ...]] = {
            "local_id": _coordinates(self._local, launch.local_size),
            "group_id": _coordinates(self._group_id, launch.groups),
            "group_count": launch.groups,
            "lane_id": (self.lane,),
            "subgroup_id": (self._local // self.width,),
            "launched": (self.launched,),
            "vertex_index": (self.invocation,),
            "instance_index": (0,),
            "primitive_id": (0 if stage == "fragment" else self.primitive,),
            "invocation_id": (self._within_primitive,),
            "patch_vertices": (launch.primitive_vertices,),
            "tess_coord": (u, v, (1 - u - v) * (launch.header.tess_domain == "triangles")),
            "frag_coord": (self._x + 0.5, self._y + 0.5, 0.5, 1.0),
            "point_coord": (0.5, 0.5),
            "front_facing": (1,),
            "helper_lane": (self.helper,),
            "sample_id": (0,),
            "sample_position": (0.5, 0.5),
            "sample_mask": (~self.helper,),
        }
        numbers = np.broadcast_to(values[name][component], self.count)
        return numbers.astype("f4" if numbers.dtype.kind == "f" else "u4").view(np.uint32)


def _coordinates(index: Array, size: tuple[int, int, int]) -> tuple[Array, ...]:
    return index % size[0], index // size[0] % size[1], index // (size[0] * size[1])
