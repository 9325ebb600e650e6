"""Builds GLSL, folding each value that has one use into that use."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from explorer.backends.emitted import Line
from explorer.backends.glsl import declarations, syntax
from explorer.backends.glsl.body import MEMORY, Body, Fragment, Row, Temporary, indented
from explorer.backends.glsl.syntax import CHOICE, PRIMARY, SHIFT, UNARY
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

    def __init__(self, header: Header, uses: Mapping[Operand, int]) -> None:
        super().__init__(header, uses)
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
        if type is U64 or type is S64:
            self._extensions.add(syntax.INT64)
        self._fragments.append(fragment)
        return Expr(self, type, len(self._fragments) - 1)

    def _function(self, name: str, type: Kind, operands: Iterable[Expr], *first: str) -> Expr:
        parts = [self._fragments[each.ref] for each in operands]
        text = ", ".join([*first, *(part.text for part in parts)])
        return self._expr(type, Fragment(f"{name}({text})", PRIMARY, parts))

    def _literal(self, type: Type, bits: int) -> int:
        text = syntax.literal(type, bits)
        fragment = Fragment(text, UNARY if text[0] == "-" else PRIMARY)
        fragment.stable = True
        return self._expr(type, fragment).ref

    def apply(self, primitive: str, type: Kind, *operands: Expr) -> Expr:
        parts = [self._fragments[each.ref] for each in operands]
        if primitive in syntax.OPERATORS:
            result = self._expr(type, _binary(primitive, operands[0].scalar, *parts))
        elif primitive == "select":
            condition, taken, other = (part.within(CHOICE - 1) for part in parts)
            result = self._expr(type, Fragment(f"{condition} ? {taken} : {other}", CHOICE, parts))
        elif primitive in ("neg", "not"):
            result = self._expr(type, _unary(primitive, type, parts[0]))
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
        return self._function(syntax.type_name(type), type, components)

    def extract(self, vector: Expr, component: int) -> Expr:
        whole = self._fragments[vector.ref]
        part = whole.renamed(f"{whole.within(PRIMARY)}.{'xyzw'[component]}")
        return self._expr(vector.scalar, part)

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
        body.rows.append(Row(f"{declaration} = {fragment.text};", values))
        named = Fragment(name)
        named.stable, named.temporary = True, Temporary(declaration, body.rows[-1], body.scopes[-1])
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
            is_own = fragment.temporary and fragment.temporary.row.values[-1:] == (inst.id,)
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
            if variable.name not in self._body.declarations:
                type = syntax.type_name(variable.type)
                zero = (
                    f"{type}(0)"
                    if isinstance(variable.type, Vector)
                    else syntax.literal(variable.type, 0)
                )
                self._body.declarations[variable.name] = Row(f"{type} {variable.name} = {zero};")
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
        target, variable = self._place(place), place.variable
        if variable.space == "function":
            fragment, declaration = (
                self._fragments[value.ref],
                self._body.declarations[variable.name],
            )
            if fragment.roundings and not declaration.text.startswith("precise "):
                declaration.text = f"precise {declaration.text}"
            self._before_writing(variable.name)
        else:
            fragment = self._exact(value)
            self._before_writing(MEMORY)
        self._write(f"{target.text} = {fragment.text};", target, fragment)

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
        opposite = _unary("not", BOOL, test)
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


def _binary(primitive: str, type: Type, left: Fragment, right: Fragment) -> Fragment:
    """Shifts and bitwise operators get parentheses that GLSL does not need, and readers do."""
    table = syntax.LOGICAL_OPERATORS if type is BOOL else syntax.OPERATORS
    symbol, binding = table.get(primitive) or syntax.OPERATORS[primitive]
    loosest = {SHIFT: UNARY, syntax.BITWISE: UNARY, syntax.LOGICAL: syntax.EQUALITY}.get(binding)
    is_comparison = symbol in syntax.OPPOSITES
    loosest = syntax.SUM if is_comparison else loosest
    if loosest is None:
        first, second = left.within(binding), right.within(binding - 1)
    else:
        is_chain = left.symbol == symbol and not is_comparison
        first, second = left.text if is_chain else left.within(loosest), right.within(loosest)
    fragment = Fragment(f"{first} {symbol} {second}", binding, (left, right))
    fragment.symbol = symbol
    if is_comparison and (not type.is_float or binding == syntax.EQUALITY):
        fragment.opposite = f"{first} {syntax.OPPOSITES[symbol]} {second}", binding
    return fragment


def _unary(primitive: str, type: Kind, operand: Fragment) -> Fragment:
    if type is not BOOL:
        symbol = "-" if primitive == "neg" else "~"
        return Fragment(symbol + operand.within(PRIMARY), UNARY, (operand,))
    fragment = Fragment(*operand.opposite or (f"!{operand.within(PRIMARY)}", UNARY), (operand,))
    fragment.opposite = operand.text, operand.binding
    if operand.binding == syntax.RELATION and not operand.opposite:
        # Unless it is precise, a driver turns !(a < b) into a >= b, which differs for NaN.
        fragment.roundings += 2
    return fragment


def _sampling_function(primitive: str, operands: Mapping[str, Expr]) -> str:
    name = "textureGather" if primitive == "gather" else "texture"
    name += "Lod" * ("lod" in operands) + "Grad" * ("ddx" in operands)
    return name + "Offset" * ("offset" in operands or "variable_offset" in operands)
