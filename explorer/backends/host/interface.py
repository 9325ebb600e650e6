"""A stage's inputs, outputs and system values."""

from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Literal, TypeAlias

from explorer.backends.host.builtins import BUILTINS
from explorer.backends.host.values import Expr, Place, UnsupportedError, Variable, Vector
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.program import Header, Inst
from explorer.ir.types import BOOL, F32, S32, U32

if TYPE_CHECKING:
    from explorer.backends.host.translator import Handler, Translator

Side: TypeAlias = Literal["input", "output"]

_PATCH_VERTICES = 32
_LOCATIONS = 32
_INDEXED_LOCATIONS = 16
_COLOUR_TARGETS = 8
_QUALIFIERS = {"perspective": (), "linear": ("noperspective",), "flat": ("flat",)}
_ACCESSES = (ops.LOAD_INPUT, ops.LOAD_OUTPUT, ops.STORE_OUTPUT)
_UNNUMBERED = [
    name
    for name in ops.ATTRIBUTES
    if name not in BUILTINS and name != "viewport_mask" and not name.isdigit()
]


def _side(inst: Inst) -> Side:
    return "input" if inst.op is ops.LOAD_INPUT else "output"


def _preferred_location(attribute: str) -> int:
    """Patch values and fixed-function attributes count down, out of the numbered ones' way."""
    if attribute.startswith("patch"):
        return 29 - int(attribute.removeprefix("patch"))
    return 29 - [name for name in _UNNUMBERED if not name.startswith("patch")].index(attribute)


class Interface:
    def __init__(self, shader: "Translator") -> None:
        self._shader, self._header = shader, shader.program.header
        self._variables: dict[tuple[str, str], Variable] = {}

    @property
    def locations(self) -> dict[tuple[str, str], int]:
        variables = self._variables.items()
        return {key: each.location for key, each in variables if each.location is not None}

    @cached_property
    def _reach(self) -> dict[tuple[str, str], int]:
        """How many components of each attribute the shader may touch."""
        reach: dict[tuple[str, str], int] = {}
        for inst in self._shader.insts:
            if inst.op in _ACCESSES:
                name, key = inst.text("attribute"), (_side(inst), inst.text("attribute"))
                is_indexed = "index" in inst.attrs.roles
                count = ops.ATTRIBUTES[name] if is_indexed else inst.number("component") + 1
                reach[key] = max(reach.get(key, 0), count)
        return reach

    @cached_property
    def kept(self) -> list[tuple[str, int]]:
        """A host forgets its outputs at each vertex, so a word that may be left as it was lives in
        a variable. It is any that some block emits or reads without having just written it.
        """
        stored: dict[tuple[str, int], None] = {}
        renewed: list[set[tuple[str, int]]] = []
        for block in self._shader.program.blocks.values():
            fresh: set[tuple[str, int]] = set()
            for inst in block.insts:
                if inst.op is ops.STORE_OUTPUT and "index" in inst.attrs.roles:
                    stored |= dict.fromkeys(self.words_from(inst))
                elif inst.op is ops.STORE_OUTPUT:
                    word = inst.text("attribute"), inst.number("component")
                    stored[word] = None
                    fresh.add(word)
                elif inst.op in (ops.EMIT_VERTEX, ops.LOAD_OUTPUT):
                    renewed.append(fresh)
                    fresh = set() if inst.op is ops.EMIT_VERTEX else set(fresh)
        return [word for word in stored if not all(word in each for each in renewed)]

    def words_from(self, inst: Inst) -> list[tuple[str, int]]:
        """The attribute and the component that each value of an access's `index` leads to."""
        name, names = inst.text("attribute"), [inst.text("attribute")]
        prefix = name.rstrip("0123456789")
        if prefix != name:
            used = [n.removeprefix(prefix) for side, n in self._reach if side == _side(inst)]
            last = max(int(number) for number in used if number.isdigit())
            if not prefix and _side(inst) == "input":
                last = max(last, _INDEXED_LOCATIONS - 1)
            elif not prefix:
                last = max(last, _COLOUR_TARGETS - 1)
            names = [f"{prefix}{n}" for n in range(int(name.removeprefix(prefix)), last + 1)]
        words = [(each, component) for each in names for component in range(ops.ATTRIBUTES[each])]
        return words[inst.number("component") :]

    def variable(self, side: Side, name: str, inst: Inst) -> Variable | None:
        """None if the stage has no such thing."""
        if (side, name) not in self._variables:
            made = (
                self._builtin(side, name) if name in BUILTINS else self._located(side, name, inst)
            )
            if made is None:
                return None
            self._variables[side, name] = made
        return self._variables[side, name]

    def _vertices(self, side: Side) -> tuple[int, ...]:
        header = self._header
        if side == "output":
            return (max(header.output_vertices, 1),) if header.stage == "tess_control" else ()
        if header.stage == "geometry":
            return (ops.PRIMITIVE_VERTICES[header.input_topology],)
        return (_PATCH_VERTICES,) if header.stage.startswith("tess") else ()

    def _builtin(self, side: Side, name: str) -> Variable | None:
        builtin, stage = BUILTINS[name], self._header.stage
        if stage not in (builtin.read_in if side == "input" else builtin.written_in):
            return None
        length = self._reach[side, name] if name.endswith("distance") else builtin.length
        vertices = self._vertices(side) if builtin.per_vertex else ()
        is_flat = stage == "fragment" and side == "input" and builtin.type not in (BOOL, F32)
        qualifiers = ("flat",) if is_flat and not isinstance(builtin.type, Vector) else ()
        return Variable(
            f"{side}_{name}",
            side,
            builtin.type,
            (*vertices, length) if length else vertices,
            builtin=name,
            per_vertex=bool(vertices),
            qualifiers=("patch",) if name in ("tess_outer", "tess_inner") else qualifiers,
        )

    def _located(self, side: Side, name: str, inst: Inst) -> Variable | None:
        stage, is_patch = self._header.stage, name.startswith("patch")
        patch_side = {"tess_control": "output", "tess_eval": "input"}.get(stage)
        if stage == "compute" or name == "viewport_mask" or (is_patch and side != patch_side):
            return None
        is_target = stage == "fragment" and side == "output"
        if is_target and not (name.isdigit() and int(name) < _COLOUR_TARGETS):
            return None
        qualifiers: tuple[str, ...] = ("patch",) * is_patch
        if stage == "fragment" and side == "input":
            qualifiers = _QUALIFIERS[inst.text("interpolation")]
        vertices = () if is_patch else self._vertices(side)
        prefix = "in" if side == "input" else "out"
        return Variable(
            f"{prefix}_{'colour' if is_target else 'attribute' * name.isdigit()}{name}",
            side,
            Vector(F32, 4),
            vertices,
            location=int(name) if name.isdigit() else self._free_location(side, name, inst),
            per_vertex=bool(vertices),
            qualifiers=qualifiers,
        )

    def _free_location(self, side: Side, name: str, inst: Inst) -> int:
        taken = {int(each) for own, each in self._reach if own == side and each.isdigit()}
        taken |= {location for (own, _), location in self.locations.items() if own == side}
        preferred = _preferred_location(name)
        if preferred not in taken:
            return preferred
        if not (free := set(range(_LOCATIONS)) - taken):
            raise UnsupportedError(f"no location is left for {name}")
        message = f"location {preferred} is in use, so {name} has {max(free)}"
        self._shader.warn("moved-attribute", inst, message)
        return max(free)


def _element(variable: Variable, component: int, *vertex: Expr) -> Place:
    has_components = isinstance(variable.type, Vector) or len(variable.lengths) > len(vertex)
    return variable.at(*vertex, component) if has_components else variable.at(*vertex)


def _keeper(output: Place, name: str, component: int) -> Place:
    return Variable(f"kept_{name}_{component}", "private", output.type).at()


def system_value(shader: "Translator", inst: Inst, name: str, component: int = 0) -> Expr:
    builder = shader.builder
    variable = shader.interface.variable("input", name, inst)
    if variable is None:
        stage = shader.program.header.stage
        shader.warn(
            "no-such-input", inst, f"a host's {stage} shader has no {name}, so it reads as 0"
        )
        return builder.number(U32, 0)
    return builder.load(_element(variable, component))


def host_group(header: Header) -> tuple[int, int, int]:
    """Where the lanes that only fill a wave up still matter, the host launches them too."""
    lanes = prod(header.local_size)
    if header.stage == "compute" and header.whole_wave and lanes % header.subgroup_size:
        return lanes + -lanes % header.subgroup_size, 1, 1
    return header.local_size


def _in_padded_group(shader: "Translator", inst: Inst, name: str) -> Expr:
    index = system_value(shader, inst, "local_index")
    size, axis = shader.program.header.local_size, inst.number("component")
    if name == "launched":
        return (index < prod(size)).choose(index.like(1), 0)
    along = (index / prod(size[:axis])).named() if axis else index
    return along if axis == 2 else along - along / size[axis] * size[axis]


def _system_value(shader: "Translator", inst: Inst) -> Expr:
    name, header = inst.text("name"), shader.program.header
    if name in ("launched", "local_id") and host_group(header) != header.local_size:
        return _in_padded_group(shader, inst, name)
    if name == "launched":
        return shader.builder.number(U32, 1)
    if name == "lane_id":
        return lane_id(shader, inst)
    if name == "subgroup_id" and header.stage == "compute":
        return system_value(shader, inst, "local_index") >> header.subgroup_size.bit_length() - 1
    if name == "subgroup_id" or (name == "helper_lane" and header.stage != "fragment"):
        return shader.builder.number(U32, 0)
    if name == "helper_lane":
        value = shader.discards.started_as_helper()
    else:
        value = system_value(shader, inst, name, inst.number("component"))
    return value.choose(shader.builder.number(U32, 1), 0) if value.type is BOOL else value


def lane_id(shader: "Translator", inst: Inst) -> Expr:
    """Where lanes do not talk to each other, the guest's number serves on a host of any width."""
    header = shader.program.header
    if header.stage == "compute" and not shader.crosses_lanes:
        return system_value(shader, inst, "local_index") & header.subgroup_size - 1
    return system_value(shader, inst, "lane_id")


def _word(
    shader: "Translator", inst: Inst, name: str, component: int, **given: Expr
) -> Expr | None:
    builder, side, stage = shader.builder, _side(inst), shader.program.header.stage
    is_window_position = stage == "fragment" and side == "input" and name == "position"
    variable = shader.interface.variable(side, "frag_coord" if is_window_position else name, inst)
    if variable is None:
        outcome = "it is dropped" if "value" in given else "it reads as 0"
        shader.warn(
            f"no-such-{side}", inst, f"a host's {stage} shader has no {side} {name}; {outcome}"
        )
        return None if "value" in given else builder.number(F32, 0)
    vertex = []
    if variable.per_vertex:
        is_own = side == "output" and "vertex" not in given
        own = system_value(shader, inst, "invocation_id") if is_own else builder.number(U32, 0)
        chosen = given.get("vertex", own)
        vertex = [chosen if (chosen.bits or 0) < variable.lengths[0] else chosen.like(0)]
    place = _element(variable, component, *vertex)
    if stage == "geometry" and side == "output" and (name, component) in shader.interface.kept:
        place = _keeper(place, name, component)
    if "value" in given:
        builder.store(place, given["value"].cast(place.type))
        return None
    if stage == "fragment" and side == "input" and not variable.builtin:
        return _interpolated(shader, inst, place, given)
    return builder.load(place)


def _interpolated(shader: "Translator", inst: Inst, place: Place, given: dict[str, Expr]) -> Expr:
    builder, qualifiers = shader.builder, place.variable.qualifiers
    if qualifiers != _QUALIFIERS[inst.text("interpolation")]:
        message = "a host interpolates a location in one way; this takes that of the first read"
        shader.warn("approximate", inst, message)
    if "flat" in qualifiers:
        return builder.load(place)
    if "offset_x" in given or "offset_y" in given:
        offset = [given.get(f"offset_{axis}", builder.number(F32, 0)) for axis in "xy"]
        return builder.interpolate(place, "offset", builder.compose(*offset))
    if "sample" in given or inst.attrs["at"] == "sample":
        sample = given.get("sample") or system_value(shader, inst, "sample_id")
        return builder.interpolate(place, "sample", sample.cast(S32))
    return (
        builder.load(place)
        if inst.attrs["at"] == "center"
        else builder.interpolate(place, "centroid")
    )


def _attribute(shader: "Translator", inst: Inst) -> Expr | None:
    given = {role: shader.operand(arg, inst.op.roles[role]) for role, arg in inst.named.items()}
    if inst.op is ops.STORE_OUTPUT:
        given["value"] = shader.natural(inst.args[0], F32)
    if "index" not in given:
        return _word(shader, inst, inst.text("attribute"), inst.number("component"), **given)
    words, index = shader.interface.words_from(inst), given.pop("index")
    return shader.builder.among(
        inst.op.name,
        inst.attrs,
        index,
        range(len(words)),
        lambda index, **given: _word(shader, inst, *words[index], **given),
        **given,
    )


def _geometry_output(shader: "Translator", inst: Inst) -> None:
    header, stream = shader.program.header, inst.number("stream")
    if header.stage != "geometry" or (stream and header.output_topology != "points"):
        raise UnsupportedError("only a geometry shader emits, and only points to other streams")
    for name, component in shader.interface.kept if inst.op is ops.EMIT_VERTEX else ():
        if variable := shader.interface.variable("output", name, inst):
            output = _element(variable, component)
            shader.builder.store(output, shader.builder.load(_keeper(output, name, component)))
    if stream:
        shader.builder.perform(f"{inst.op.name}_to", shader.builder.number(S32, stream))
    else:
        shader.builder.perform(inst.op.name)


HANDLERS: dict[Op, "Handler"] = {
    **dict.fromkeys(_ACCESSES, _attribute),
    **dict.fromkeys((ops.EMIT_VERTEX, ops.END_PRIMITIVE), _geometry_output),
    ops.SYSTEM_VALUE: _system_value,
}
