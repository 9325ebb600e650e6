"""Builds GLSL, folding each value that has one use into that use."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from explorer.backends.emitted import Adjustments, Line
from explorer.backends.glsl import declarations, fragments, syntax
from explorer.backends.glsl.body import MEMORY, Body, Row, Temporary, indented
from explorer.backends.glsl.fragments import Fragment
from explorer.backends.glsl.syntax import PRIMARY, UNARY
from explorer.backends.host import builder
from explorer.backends.host.values import (
    Expr,
    Kind,
    Picture,
    Place,
    Texel,
    Variable,
    Vector,
    scalar_of,
)
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Header, Inst
from explorer.ir.types import BOOL, F16, F32, S64, U32, U64, VOID, Type

_LONGEST_FOLD = 56
_KEYWORDS = {"sample": "sampleIndex", "sampler": "samplerIndex"}
_READS_MEMORY = frozenset((MEMORY,))
_QUERIES = {
    "fetch": "texelFetch",
    "read": "imageLoad",
    "write": "imageStore",
    "size": "textureSize",
    "levels": "textureQueryLevels",
    "samples": "textureSamples",
    "query_lod": "textureQueryLod",
}
_ARGUMENT_ORDER = (
    "position", "compare", "lod", "ddx", "ddy", "sample", "offset", "variable_offset", "bias",
    "component", "texel",
)  # fmt: skip


class GlslWriter(builder.Builder):
    is_vulkan = False

    def __init__(
        self, header: Header, uses: Mapping[Operand, int], adjustments: Adjustments
    ) -> None:
        super().__init__(header, uses, adjustments)
        self._fragments: list[Fragment] = []
        self._values: dict[Value, Expr] = {}
        self._body = Body()
        self._helpers: list[list[Row]] = []
        self._signatures: list[tuple[str, Kind, bool]] = []
        self._prelude: dict[str, None] = {}
        self._globals: dict[str, Variable] = {}
        self._pictures: dict[str, Picture] = {}
        self._extensions: set[str] = set()

    # Expressions

    def _expr(self, type: Kind, fragment: Fragment) -> Expr:
        self._require(type)
        self._fragments.append(fragment)
        return Expr(self, type, len(self._fragments) - 1)

    def _require(self, type: Kind) -> None:
        if type is U64 or type is S64:
            self._extensions.add(syntax.INT64)

    def _parts(self, operands: Iterable[Expr]) -> list[Fragment]:
        """A 64-bit constant needs its extension only if it gets this far."""
        parts = []
        for each in operands:
            self._require(each.type)
            parts.append(self._fragments[each.ref])
        return parts

    def _function(self, name: str, type: Kind, operands: Iterable[Expr], *first: str) -> Expr:
        parts = self._parts(operands)
        text = ", ".join([*first, *(part.text for part in parts)])
        return self._expr(type, Fragment(f"{name}({text})", PRIMARY, parts))

    def _literal(self, type: Type, bits: int) -> int:
        text = syntax.literal(type, bits)
        fragment = Fragment(text, UNARY if text[0] == "-" else PRIMARY)
        fragment.stable = True
        self._fragments.append(fragment)
        return len(self._fragments) - 1

    def apply(self, primitive: str, type: Kind, *operands: Expr) -> Expr:
        if primitive in syntax.MIRRORED and operands[0].bits is not None:
            primitive, operands = syntax.MIRRORED[primitive], operands[::-1]
        elif primitive == "add" and _is_negative(term := operands[1]):
            primitive, operands = (
                "sub",
                (operands[0], term.like(-term.scalar.decode(term.bits or 0))),
            )
        parts = self._parts(operands)
        if primitive in syntax.OPERATORS:
            result = self._expr(type, fragments.binary(primitive, operands[0].scalar, *parts))
        elif primitive == "select":
            result = self._expr(type, fragments.choice(parts))
        elif primitive == "not" and type is BOOL:
            result = self._expr(type, fragments.negation(*parts))
        elif primitive in ("neg", "not"):
            result = self._expr(type, fragments.unary(primitive, *parts))
        else:
            self._extensions.update(syntax.EXTENSIONS.get(primitive, ()))
            if primitive in syntax.PRELUDE:
                self._prelude[primitive] = None
            if primitive in syntax.LANE_FUNCTIONS:
                return self._now(self._function(syntax.LANE_FUNCTIONS[primitive], type, operands))
            result = self._function(syntax.FUNCTIONS[primitive], type, operands)
        if primitive in syntax.ARITHMETIC and scalar_of(type).is_float:
            self._fragments[result.ref].roundings += 1
        return result

    def bitcast(self, value: Expr, type: Kind) -> Expr:
        source = value.type
        if isinstance(source, Vector) and isinstance(type, Vector):
            name = syntax.BITCASTS.get((source.scalar, type.scalar))
        else:
            name = syntax.BITCASTS.get((source, type))
            if name is None and (isinstance(source, Vector) or isinstance(type, Vector)):
                is_wide = S64 in (source, type)
                return value.cast(U64 if is_wide else U32).cast(type)
        return self._function(name or syntax.type_name(type), type, (value,))

    def convert(self, value: Expr, type: Kind) -> Expr:
        if {value.type, type} == {F16, F32}:
            return Expr(self, type, value.ref)
        return self._function(syntax.type_name(type), type, (value,))

    def compose(self, *components: Expr) -> Expr:
        type = Vector(components[0].scalar, len(components))
        parts = [self._fragments[each.ref] for each in components]
        if text := fragments.swizzle(parts):
            return self._expr(type, Fragment(text, PRIMARY, parts))
        return self._function(syntax.type_name(type), type, components)

    def extract(self, vector: Expr, component: int) -> Expr:
        return self._expr(vector.scalar, self._fragments[vector.ref].component("xyzw"[component]))

    def hold(self, value: Expr, name: str) -> Expr:
        if self._fragments[value.ref].stable:
            return value
        return self._temporary(value, name, self.source)

    def _temporary(self, value: Expr, name: str, source: Value | None) -> Expr:
        body, fragment = self._body, self._fragments[value.ref]
        letter = "v" if isinstance(value.type, Vector) else syntax.TYPES[value.type].letter
        name = body.fresh(name or (letter if source is None else f"{letter}{int(source)}"))
        declaration = (
            f"{'precise ' * bool(fragment.roundings)}{syntax.type_name(value.type)} {name}"
        )
        values = fragment.values if source is None else (*fragment.values, source)
        row, named = Row(f"{declaration} = {fragment.text};", values), Fragment(name)
        named.stable = True
        named.temporary = Temporary(declaration, row, body.scopes[-1], body.statement)
        body.rows.append(row)
        return self._expr(value.type, named)

    def _now(self, value: Expr) -> Expr:
        """Give a line of its own to what must run exactly here."""
        self._body.is_pure = False
        if value.type is not VOID:
            return self._temporary(value, "", self.source)
        fragment = self._fragments[value.ref]
        self._write(f"{fragment.text};", fragment)
        return value

    def _exact(self, value: Expr) -> Fragment:
        """Only a variable can be `precise`, so a chain of roundings goes through one."""
        if self._fragments[value.ref].roundings > 1:
            value = self._temporary(value, "", self.source)
        return self._fragments[value.ref]

    def define(self, inst: Inst, value: Expr) -> None:
        fragment, uses = self._fragments[value.ref], self._uses.get(inst.id, 0)
        if fragment.stable or (uses < 2 and len(fragment.text) <= _LONGEST_FOLD):
            temporary = fragment.temporary
            is_own = temporary and temporary.row.values[-1:] == (inst.id,)
            if temporary and is_own and not uses and not inst.dest and not inst.op.removable:
                temporary.row.text = temporary.row.text.partition(" = ")[2]
            named = self._expr(value.type, fragment if is_own else fragment.also_from(inst.id))
            named.bits = value.bits
            if uses and not fragment.stable:
                self._body.waiting[inst.id] = None
                for variable in fragment.reads:
                    self._body.readers.setdefault(variable, []).append(inst.id)
        else:
            named = self._temporary(value, "", inst.id)
        self._values[inst.id] = named

    def value(self, id: Value) -> Expr:
        value = self._values[id]
        self._body.waiting.pop(id, None)
        if temporary := self._fragments[value.ref].temporary:
            self._body.reach(temporary)
        return value

    def _settle(self, values: Iterable[Value]) -> None:
        waiting = self._body.waiting
        for id in list(values):
            if id in waiting:
                del waiting[id]
                self._values[id] = self._temporary(self._values[id], "", id)

    def _before_writing(self, variable: str) -> None:
        self._settle(self._body.readers.pop(variable, ()))
        self._body.is_pure &= variable != MEMORY

    def _write(self, text: str, *parts: Fragment) -> None:
        self._body.rows.append(self._row(text, *parts))

    def _row(self, text: str, *parts: Fragment) -> Row:
        values = [value for part in parts for value in part.values]
        return Row(text, tuple(values) if self.source is None else (*values, self.source))

    # Memory

    def _place(self, place: Place) -> Fragment:
        variable = place.variable
        parts = [self._fragments[each.ref] for each in place.indices if isinstance(each, Expr)]
        steps = [
            f"[{self._fragments[index.ref].text}]"
            if isinstance(index, Expr)
            else (f"[{index}]" if depth < len(variable.lengths) else f".{'xyzw'[index]}")
            for depth, index in enumerate(place.indices)
        ]
        name = self._declared(variable)
        if variable.builtin and variable.per_vertex:
            name = f"gl_{variable.space.removesuffix('put')}{steps.pop(0)}.{name}"
        return Fragment(name + "".join(steps), PRIMARY, parts)

    def _declared(self, variable: Variable) -> str:
        if variable.space == "function":
            self._body.use(
                variable.name, syntax.type_name(variable.type), syntax.zero(variable.type)
            )
            return variable.name
        self._globals[variable.name] = variable
        if not variable.builtin:
            return variable.name
        self._extensions.update(syntax.EXTENSIONS.get(variable.builtin, ()))
        is_early = self._header.stage in ("vertex", "tess_eval")
        if is_early and variable.builtin in ("layer", "viewport"):
            self._extensions.add("GL_ARB_shader_viewport_layer_array")
        return declarations.builtin_name(variable, self._header)

    def load(self, place: Place) -> Expr:
        fragment, variable = self._place(place), place.variable
        if variable.space == "function":
            fragment.reads |= {variable.name}
        elif variable.space in ("input", "uniform"):
            fragment.stable = all(isinstance(i, int) or i.bits is not None for i in place.indices)
        else:
            fragment.reads |= _READS_MEMORY
            self._body.is_pure = False
        return self._expr(place.type, fragment)

    def store(self, place: Place, value: Expr) -> None:
        if place.variable.space == "function":
            self._assign(place, *self._parts([value]))
            return
        target, fragment = self._place(place), self._exact(value)
        self._before_writing(MEMORY)
        self._write(f"{target.text} = {fragment.text};", target, fragment)

    def _assign(self, place: Place, fragment: Fragment) -> None:
        body, name = self._body, place.variable.name
        is_new = name not in body.locals
        self._before_writing(name)
        test, text = fragments.assignment(self._place(place).text, fragment)
        self._write(f"if ({test.text}) {text}" if test else text, fragment)
        if test and not test.reads:
            body.last_short_if = body.rows[-1], test.text, text
        body.locals[name].is_precise |= bool(fragment.roundings)
        if is_new:
            body.locals[name].first_write = body.rows[-1], body.scopes[-1]

    def interpolate(self, place: Place, at: str, *operands: Expr) -> Expr:
        whole = self.load(place.variable.at())
        moved = self._function(f"interpolateAt{at.title()}", whole.type, (whole, *operands))
        component = place.indices[0]
        assert isinstance(component, int)
        return self._now(moved[component])

    def atomic(self, operation: str, place: Place | Texel, *operands: Expr) -> Expr:
        self._before_writing(MEMORY)
        name = syntax.ATOMICS[operation]
        if isinstance(place, Place):
            target = self._expr(place.type, self._place(place))
            return self._now(self._function(f"atomic{name}", place.type, (target, *operands)))
        self._pictures[place.picture.name] = place.picture
        arguments = filter(None, (place.position, place.sample, *operands))
        return self._now(
            self._function(f"imageAtomic{name}", place.type, arguments, place.picture.name)
        )

    def picture(self, primitive: str, picture: Picture, type: Kind, **operands: Expr) -> Expr:
        self._pictures[picture.name] = picture
        if primitive == "write":
            self._before_writing(MEMORY)
        if primitive == "sample" and picture.depth and picture.dim != "cube_array":
            operands["position"] = self._with_reference(picture, operands)
        if "component" in operands and operands["component"].bits == 0:
            del operands["component"]
        arguments = [operands[name] for name in _ARGUMENT_ORDER if name in operands]
        name = _QUERIES.get(primitive) or _sampling_function(primitive, operands)
        result = self._function(name, type, arguments, picture.name)
        return result if primitive in ("size", "levels", "samples") else self._now(result)

    def _with_reference(self, picture: Picture, operands: dict[str, Expr]) -> Expr:
        position, padding = operands["position"], [self.number(F32, 0)] * (picture.dim == "1d")
        size = position.type.size + 1 if isinstance(position.type, Vector) else 3
        return self._function(
            f"vec{size}", Vector(F32, size), (position, *padding, operands.pop("compare"))
        )

    def perform(self, primitive: str, *operands: Expr) -> None:
        self._before_writing(MEMORY)
        texts = (self._fragments[each.ref].text for each in operands)
        self._write(syntax.STATEMENTS[primitive].format(*texts))

    # Control flow

    def _settle_all(self) -> None:
        self._settle(self._body.waiting)
        self._body.readers.clear()

    def begin_if(self, condition: Expr, has_else: bool) -> None:
        test = self._exact(condition)
        self._settle_all()
        opposite = fragments.negation(test)
        if not has_else and self._body.reopen(opposite.text):
            self._body.open_else(self._row("", test).values)
            return
        scope = self._body.open("if", self._row(f"if ({test.text}) {{", test))
        scope.opposite = opposite.text if opposite.roundings < 2 else ""

    def begin_else(self) -> None:
        self._settle_all()
        self._body.open_else(self._row("").values)

    def begin_loop(self) -> None:
        self._settle_all()
        self._body.open("loop", self._row("while (true) {"))

    def begin_switch(self, selector: Expr, cases: Sequence[Sequence[int]]) -> None:
        test = self._fragments[selector.ref]
        self._settle_all()
        labels = [
            [f"case {syntax.literal(U32, n)}:" for n in case] or ["default:"] for case in cases
        ]
        self._body.open("switch", self._row(f"switch ({test.text}) {{", test)).cases = iter(labels)

    def begin_case(self) -> None:
        self._end_case()
        self._body.open("case", self._row(" ".join([*next(self._body.scopes[-1].cases), "{"])))

    def _end_case(self) -> None:
        self._settle_all()
        if self._body.scopes[-1].word == "case":
            self._body.close()

    def end(self) -> None:
        self._end_case()
        self._body.close()

    def leave(self, how: str) -> None:
        self._settle_all()
        self._write(f"{how};")

    def _define(self, name: str, parameters: Mapping[str, Kind], body: builder.Body) -> int:
        outer, self._body = self._body, Body()
        arguments, declared = [], []
        for parameter, type in parameters.items():
            fragment = Fragment(self._body.fresh(_KEYWORDS.get(parameter, parameter)))
            fragment.stable = True
            arguments.append(self._expr(type, fragment))
            declared.append(f"{syntax.type_name(type)} {fragment.text}")
        result = body(*arguments)
        returns = result.type if result else VOID
        if result and returns is not VOID:
            is_rounded = self._fragments[result.ref].roundings
            result = self.hold(result, "result") if is_rounded else result
            self._write(f"return {self._fragments[result.ref].text};")
        name += "Half" * (F16 in parameters.values())
        self._helpers.append(
            self._body.whole(f"{syntax.type_name(returns)} {name}({', '.join(declared)})")
        )
        self._signatures.append((name, returns, self._body.is_pure))
        self._body = outer
        return len(self._signatures) - 1

    def _call(self, function: int, arguments: Sequence[Expr]) -> Expr:
        name, type, is_pure = self._signatures[function]
        if is_pure and type is not VOID:
            return self._function(name, type, arguments)
        self._before_writing(MEMORY)
        return self._now(self._function(name, type, arguments))

    def finish(self, bindings: Mapping[str, int]) -> tuple[bytes, Callable[[], list[Line]]]:
        header, variables = self._header, self._globals.values()
        paragraphs: list[Iterable[str]] = [
            declarations.heading(header, self._extensions, variables),
            declarations.stage_layout(header),
            declarations.variables(variables, bindings),
            declarations.pictures(self._pictures.values(), bindings),
            *(syntax.PRELUDE[name].splitlines() for name in self._prelude),
        ]
        rows = [map(Row, paragraph) for paragraph in paragraphs]
        lines = indented([*rows, *self._helpers, self._body.whole("void main()")])
        return "".join([f"{line.text}\n" for line in lines]).encode(), lambda: lines


def _is_negative(term: Expr) -> bool:
    """For a constant that reads better when it is subtracted."""
    type = term.scalar
    if term.bits is None or not term.bits >> type.bits - 1:
        return False
    return type.decode(term.bits) < 0 if type.is_float else type.mask - term.bits < 0x10000


def _sampling_function(primitive: str, operands: Mapping[str, Expr]) -> str:
    name = "textureGather" if primitive == "gather" else "texture"
    name += "Lod" * ("lod" in operands) + "Grad" * ("ddx" in operands)
    return name + "Offset" * ("offset" in operands or "variable_offset" in operands)
