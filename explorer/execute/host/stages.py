"""Feeds a stage its inputs and collects its outputs, with a small shader beside it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from explorer.backends.emit import emit
from explorer.backends.emitted import Adjustments, Emitted, Language
from explorer.execute.host.binding import Resources
from explorer.execute.host.inputs import CORNERS, at_corners, input_words, is_one_triangle
from explorer.execute.host.job import CLEARED, Dispatch, Outcome, Points, Triangles
from explorer.execute.world import World
from explorer.ir import opcodes as ops
from explorer.ir.meaning.arrays import Array
from explorer.ir.text.parser import parse
from explorer.ir.types import F32

Outputs: TypeAlias = Mapping[str, Sequence[Sequence[int] | None]]

_READABLE = ("position", "point_size", "clip_distance", "cull_distance")


_COVER = ((-1, -1), (-1, 1), (1, -1))
"""Half of the target, which holds the quarter that has the pixels and needs no clipping."""


class Run(NamedTuple):
    world: World
    language: Language
    emitted: Emitted
    resources: Resources

    def locations(self, side: str) -> dict[str, int]:
        return {name: at for (own, name), at in self.emitted.locations.items() if own == side}

    def stored(self) -> dict[str, set[int]]:
        """The components of each output that the shader may write."""
        stored: dict[str, set[int]] = {}
        for inst in self.world.program:
            if inst.op is ops.STORE_OUTPUT:
                name = inst.text("attribute")
                stored.setdefault(name, set()).add(inst.number("component"))
                if "index" in inst.attrs.roles:
                    for each in self.locations("output") if name.isdigit() else (name,):
                        stored[each] = set(range(ops.ATTRIBUTES[each]))
        return stored

    def companion(self, header: str, lines: Sequence[str], content: bytes) -> bytes:
        """A shader with one buffer, `%buffer`, which is added to the job."""
        top = [
            f"shader {header}",
            "descriptor storage_buffer",
            "b0:",
            "%buffer = buffer_descriptor 0 {row=0}",
        ]
        program = parse("\n".join([*top, *lines, "return"])).program
        number = max((each.number + 1 for each in self.emitted.bindings), default=0)
        self.resources.ranges.append(self.resources.memory.own(number, content))
        return emit(program, self.language, Adjustments(number)).content


class ComputeStage:
    def __init__(self, run: Run) -> None:
        self.shaders = {"compute": run.emitted.content}
        self.launch = Dispatch(run.world.launch.groups)

    def outputs(self, outcome: Outcome) -> Outputs:
        return {}


class VertexStage:
    """Each vertex is a point, whose outputs a geometry shader writes to a buffer."""

    def __init__(self, run: Run) -> None:
        self._count, locations = run.world.launch.invocations, run.locations("output")
        self._words = [
            (name, component)
            for name, components in run.stored().items()
            if name in _READABLE or name in locations
            for component in sorted(components)
        ]
        stride = 4 * len(self._words)
        lines = ["%point = system_value {name=primitive_id}", f"%row = imul %point, {stride}"]
        for n, (name, component) in enumerate(self._words):
            attribute = f"attribute={locations.get(name, name)}, component={component}"
            lines += [
                f"%word{n} = load_input vertex=0 {{{attribute}}}",
                f"%at{n} = iadd %row, {4 * n}",
                f"store_buffer %buffer, %at{n}, %word{n}",
            ]
        header = "stage=geometry input_topology=points output_topology=points"
        collector = run.companion(header, lines, bytes(stride * self._count))
        self._buffer = run.resources.ranges[-1].buffer
        self.shaders = {"vertex": run.emitted.content, "geometry": collector}
        inputs = run.locations("input").items()
        self.launch = Points(
            self._count, {at: input_words(run.world, name).tobytes() for name, at in inputs}
        )

    def outputs(self, outcome: Outcome) -> Outputs:
        words = np.frombuffer(outcome.buffers[self._buffer], np.uint32)
        rows = {
            name: np.zeros((self._count, ops.ATTRIBUTES[name]), np.uint32)
            for name, _ in self._words
        }
        for n, (name, component) in enumerate(self._words):
            rows[name][:, component] = words[n :: len(self._words)]
        return {name: each.tolist() for name, each in rows.items()}


class FragmentStage:
    """Each pixel has a triangle of its own to bring its inputs, unless they come from a buffer."""

    def __init__(self, run: Run) -> None:
        self._width, self._height = run.world.launch.pixels
        self._side = 2 << max(self._width, self._height).bit_length()
        self._stored, self._targets = run.stored(), run.locations("output")
        is_whole = is_one_triangle(run.world.program)
        attributes = {"position": self._positions(is_whole)}
        attributes |= {
            str(at): at_corners(run.world, name) for name, at in run.locations("input").items()
        }
        lines = [
            "%vertex = system_value {name=vertex_index}",
            f"%row = imul %vertex, {16 * len(attributes)}",
        ]
        for n, (name, component) in enumerate((name, c) for name in attributes for c in range(4)):
            lines += [
                f"%at{n} = iadd %row, {4 * n}",
                f"%word{n} = load_buffer %buffer, %at{n}",
                f"store_output %word{n} {{attribute={name}, component={component}}}",
            ]
        vertices = np.concatenate(list(attributes.values()), axis=-1)
        feeder = run.companion("stage=vertex", lines, vertices.tobytes())
        self.shaders = {"vertex": feeder, "fragment": run.emitted.content}
        targets = max(self._targets.values(), default=0) + 1
        count = 3 if is_whole else 3 * self._width * self._height
        pixels, has_depth = run.world.launch.pixels, "depth" in self._stored
        self.launch = Triangles(count, self._side, pixels, targets, has_depth)

    def _positions(self, is_whole: bool) -> Array:
        """The first pixel's triangle is widened if it has to cover them all."""
        centres = np.indices((self._height, self._width))[::-1].transpose(1, 2, 0) + 0.5
        corners = (centres[:, :, None] + CORNERS) / self._side * 2 - 1
        if is_whole:
            corners[0, 0] = _COVER
        rest = np.broadcast_to((0.5, 1.0), corners.shape)
        return np.concatenate([corners, rest], axis=-1).astype(np.float32).view(np.uint32)

    def outputs(self, outcome: Outcome) -> Outputs:
        drawn = {name: outcome.targets[at] for name, at in self._targets.items()}
        drawn |= {"depth": outcome.targets[-1]} if self.launch.has_depth else {}
        rows, is_kept = {}, np.zeros(self._width * self._height, bool)
        for name, content in drawn.items():
            image = np.frombuffer(content, np.uint32).reshape(self._side, self._side, -1)
            words = image[: self._height, : self._width].reshape(len(is_kept), -1)
            is_kept |= (words != F32.encode(CLEARED)).any(axis=1)
            is_stored = [
                component in self._stored.get(name, ()) for component in range(words.shape[1])
            ]
            rows[name] = (words * is_stored).tolist()
        return {
            name: [row if kept else None for row, kept in zip(each, is_kept, strict=True)]
            for name, each in rows.items()
        }


STAGES: dict[str, type[ComputeStage | VertexStage | FragmentStage]] = {
    "compute": ComputeStage,
    "vertex": VertexStage,
    "fragment": FragmentStage,
}
