"""Builds a SPIR-V module for Vulkan 1.3."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from explorer.backends.emitted import Adjustments, Line
from explorer.backends.host.builder import Body, Builder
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
from explorer.backends.spirv import grammar, primitives
from explorer.backends.spirv.declarations import STORAGE_CLASSES, Globals
from explorer.backends.spirv.grammar import NONE, OPCODES, Word
from explorer.backends.spirv.module import Instruction, Module, instruction
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Header, Inst
from explorer.ir.types import BOOL, U32, VOID, Type

_IMAGE_OPERANDS = {
    "bias": "Bias", "lod": "Lod", "ddx": "Grad", "ddy": "Grad", "offset": "ConstOffset",
    "variable_offset": "Offset", "sample": "Sample",
}  # fmt: skip
_ON_IMAGE = {"fetch": "ImageFetch", "read": "ImageRead", "write": "ImageWrite"}
_QUERIES = {
    "size": "ImageQuerySize", "levels": "ImageQueryLevels", "samples": "ImageQuerySamples",
    "query_lod": "ImageQueryLod",
}  # fmt: skip
_NO_CONTRACTION = instruction("Decorate", 0, grammar.DECORATIONS["NoContraction"])
_STORE = instruction("Store", 0, 0)[0]
_COMPONENTS = [Word(component) for component in range(4)]


class _Recipe(NamedTuple):
    """How a primitive is written at one type."""

    head: int
    type: int
    leading: list[int]
    is_exact: bool


class _Construct(NamedTuple):
    merge: int
    otherwise: int = 0
    """An if's else, or a loop's continue block."""
    header: int = 0
    """Only a loop has one."""
    cases: Iterator[int] | None = None


class _Function:
    def __init__(self) -> None:
        self.variables: dict[str, int] = {}
        self.declarations: list[Instruction] = []
        self.code: list[Instruction] = []
        self.sources: list[Value | None] = []
        self.constructs: list[_Construct] = []
        self.is_in_block = True
        self.contents: dict[str, Expr] = {}
        """What variables are known to hold here, which saves loading it."""


class SpirvWriter(Builder):
    is_vulkan = True

    def __init__(
        self, header: Header, uses: Mapping[Operand, int], adjustments: Adjustments
    ) -> None:
        super().__init__(header, uses, adjustments)
        self._module = Module()
        self._globals = Globals(self._module, header, self._word)
        self._function = _Function()
        self._values: dict[Value, Expr] = {}
        self._results: dict[int, Kind] = {}
        self._recipes: dict[tuple[str, Kind, Kind], _Recipe] = {}
        self._local_forms: dict[Kind, tuple[int, int]] = {}
        """A variable's pointer type and first value."""
        self._pointers: dict[tuple[str, Kind], int] = {}

    def _word(self, number: int) -> int:
        return self.constant(U32, number).ref

    def _emit(self, opcode: str, *operands: int) -> None:
        self._function.code.append(instruction(opcode, *operands))
        self._function.sources.append(self.source)

    def _result(self, opcode: str, type: int, *operands: int) -> int:
        module, function = self._module, self._function
        id = module.bound
        module.bound += 1
        function.code.append((len(operands) + 3 << 16 | OPCODES[opcode], type, id, *operands))
        function.sources.append(self.source)
        return id

    def _expr(self, opcode: str, type: Kind, *operands: int) -> Expr:
        return Expr(self, type, self._result(opcode, self._module.type(type), *operands))

    # Expressions

    def _literal(self, type: Type, bits: int) -> int:
        return self._module.constant(type, bits)

    def apply(self, primitive: str, type: Kind, *operands: Expr) -> Expr:
        key = primitive, type, operands[0].type
        head, type_id, leading, is_exact = self._recipes.get(key) or self._recipe(
            key, len(operands)
        )
        module, function = self._module, self._function
        id = module.bound
        module.bound += 1
        words = [head, type_id, id, *leading]
        for operand in operands:
            words.append(operand.ref)
        function.code.append(words)
        function.sources.append(self.source)
        if is_exact:
            module.annotations.append((_NO_CONTRACTION[0], id, _NO_CONTRACTION[2]))
        elif primitive == "mul_high":
            return self._expr("CompositeExtract", type, id, _COMPONENTS[1])
        return Expr(self, type, id)

    def _recipe(self, key: tuple[str, Kind, Kind], arity: int) -> _Recipe:
        module, (primitive, type, first) = self._module, key
        name = opcode = primitives.opcode_for(primitive, scalar_of(first))
        type_id, leading = module.type(type), []
        if name in grammar.EXTENDED:
            opcode, leading = "ExtInst", [module.extended_set, grammar.EXTENDED[name]]
        elif name.startswith("Group"):
            leading = [self._word(primitives.SUBGROUP)]
        elif primitive == "mul_high":
            type_id = module.declare("TypeStruct", type_id, type_id)
        module.capabilities.add(primitives.CAPABILITIES.get(name, "Shader"))
        head = 3 + len(leading) + arity << 16 | OPCODES[opcode]
        self._recipes[key] = _Recipe(head, type_id, leading, name in primitives.UNCONTRACTED)
        return self._recipes[key]

    def bitcast(self, value: Expr, type: Kind) -> Expr:
        return self._expr("Bitcast", type, value.ref)

    def convert(self, value: Expr, type: Kind) -> Expr:
        target = type.scalar if isinstance(type, Vector) else type
        return self._expr(primitives.conversion(value.scalar, target), type, value.ref)

    def compose(self, *components: Expr) -> Expr:
        type, ids = Vector(components[0].scalar, len(components)), [each.ref for each in components]
        if any(each.bits is None for each in components):
            return self._expr("CompositeConstruct", type, *ids)
        return Expr(
            self, type, self._module.declare("ConstantComposite", self._module.type(type), *ids)
        )

    def extract(self, vector: Expr, component: int) -> Expr:
        return self._expr("CompositeExtract", vector.scalar, vector.ref, _COMPONENTS[component])

    def hold(self, value: Expr, name: str) -> Expr:
        return value

    def define(self, inst: Inst, value: Expr) -> None:
        self._values[inst.id] = value

    def value(self, id: Value) -> Expr:
        return self._values[id]

    # Memory

    def _pointer(self, place: Place) -> int:
        variable = place.variable
        if variable.space == "function":
            return self._function.variables.get(variable.name) or self._local(variable)
        base = self._globals.variable(variable)
        indices = (0, *place.indices) if variable.binding else place.indices
        if not indices:
            return base
        key = variable.space, place.type
        if key not in self._pointers:
            pointee = self._module.type(place.type)
            self._pointers[key] = self._module.pointer(STORAGE_CLASSES[variable.space], pointee)
        ids = [self._word(each) if isinstance(each, int) else each.ref for each in indices]
        return self._result("AccessChain", self._pointers[key], base, *ids)

    def _local(self, variable: Variable) -> int:
        module, kind = self._module, variable.type
        if kind not in self._local_forms:
            type = module.type(kind)
            self._local_forms[kind] = (
                module.pointer("Function", type),
                module.declare("ConstantNull", type),
            )
        id = self._function.variables[variable.name] = module.new_id()
        module.name(id, variable.name)
        pointer, zero = self._local_forms[kind]
        declaration = instruction("Variable", pointer, id, grammar.CLASSES["Function"], zero)
        self._function.declarations.append(declaration)
        return id

    def load(self, place: Place) -> Expr:
        variable, contents = place.variable, self._function.contents
        if variable.space != "function":
            return self._expr("Load", place.type, self._pointer(place))
        if variable.name not in contents:
            contents[variable.name] = self._expr("Load", variable.type, self._pointer(place))
        return contents[variable.name]

    def store(self, place: Place, value: Expr) -> None:
        function, variable = self._function, place.variable
        function.code.append((_STORE, self._pointer(place), value.ref))
        function.sources.append(self.source)
        if variable.space == "function":
            function.contents[variable.name] = Expr(self, value.type, value.ref)

    def interpolate(self, place: Place, at: str, *operands: Expr) -> Expr:
        self._module.capabilities.add("InterpolationFunction")
        function = self._module.extended_set, grammar.EXTENDED[f"InterpolateAt{at.title()}"]
        ids = self._pointer(place), *(each.ref for each in operands)
        return self._expr("ExtInst", place.type, *function, *ids)

    def atomic(self, operation: str, place: Place | Texel, *operands: Expr) -> Expr:
        module, scope = self._module, primitives.DEVICE
        if isinstance(place, Place):
            pointer = self._pointer(place)
            scope = primitives.WORKGROUP if place.variable.space == "shared" else scope
        else:
            type, image = (
                module.pointer("Image", module.type(place.type)),
                self._globals.picture(place.picture)[0],
            )
            sample = place.sample.ref if place.sample else self._word(0)
            pointer = self._result("ImageTexelPointer", type, image, place.position.ref, sample)
        if operands[0].scalar.bits == 64:
            module.capabilities.add("Int64Atomics")
        relaxed = [self._word(0)] * len(operands)
        ids = pointer, self._word(scope), *relaxed, *(each.ref for each in reversed(operands))
        return self._expr(primitives.ATOMICS[operation], place.type, *ids)

    def picture(self, primitive: str, picture: Picture, type: Kind, **operands: Expr) -> Expr:
        variable, held = self._globals.picture(picture)
        image, plain = self._result("Load", held, variable), self._globals.image_type(picture)
        if held != plain and primitive not in ("sample", "gather", "query_lod"):
            image = self._result("Image", plain, image)
        if primitive in _QUERIES:
            self._module.capabilities.add("ImageQuery")
            opcode = _QUERIES[primitive] + "Lod" * ("lod" in operands)
            return self._expr(opcode, type, image, *(each.ref for each in operands.values()))
        names = ("position", "compare", "component", "texel")
        ids = [image, *(operands[name].ref for name in names if name in operands)]
        ids += self._image_operands(operands)
        if primitive == "write":
            self._emit("ImageWrite", *ids)
            return Expr(self, VOID, 0)
        level = "Explicit" if "lod" in operands or "ddx" in operands else "Implicit"
        filtered = {
            "sample": f"ImageSample{'Dref' * picture.depth}{level}Lod",
            "gather": f"Image{'Dref' * picture.depth}Gather",
        }
        return self._expr(filtered.get(primitive) or _ON_IMAGE[primitive], type, *ids)

    def _image_operands(self, operands: Mapping[str, Expr]) -> list[int]:
        given = [name for name in _IMAGE_OPERANDS if name in operands]
        kinds = dict.fromkeys(_IMAGE_OPERANDS[name] for name in given)
        if "Offset" in kinds:
            self._module.capabilities.add("ImageGatherExtended")
        mask = Word(sum(grammar.IMAGE_OPERANDS[kind] for kind in kinds), "|".join(kinds))
        return [mask, *(operands[name].ref for name in given)] if given else []

    def perform(self, primitive: str, *operands: Expr) -> None:
        opcode, constants, capability = primitives.STATEMENTS[primitive]
        self._module.capabilities.add(capability)
        self._emit(opcode, *map(self._word, constants), *(each.ref for each in operands))

    # Control flow

    def _branch(self, target: int) -> None:
        if self._function.is_in_block:
            self._emit("Branch", target)
        self._function.is_in_block = False

    def _label(self, id: int) -> None:
        self._function.contents.clear()
        self._emit("Label", id)
        self._function.is_in_block = True

    def begin_if(self, condition: Expr, has_else: bool) -> None:
        taken, merge = self._module.new_id(), self._module.new_id()
        otherwise = self._module.new_id() if has_else else merge
        self._emit("SelectionMerge", merge, NONE)
        self._emit("BranchConditional", condition.cast(BOOL).ref, taken, otherwise)
        self._function.constructs.append(_Construct(merge, otherwise))
        self._emit("Label", taken)

    def begin_else(self) -> None:
        self._branch(self._function.constructs[-1].merge)
        self._label(self._function.constructs[-1].otherwise)

    def begin_loop(self) -> None:
        header, body, latch, merge = (self._module.new_id() for _ in range(4))
        self._branch(header)
        self._label(header)
        self._emit("LoopMerge", merge, latch, NONE)
        self._branch(body)
        self._function.constructs.append(_Construct(merge, latch, header))
        self._label(body)

    def begin_switch(self, selector: Expr, cases: Sequence[Sequence[int]]) -> None:
        merge, labels = self._module.new_id(), [self._module.new_id() for _ in cases]
        pairs = zip(cases, labels, strict=True)
        targets = [word for case, label in pairs for n in case for word in (Word(n), label)]
        self._emit("SelectionMerge", merge, NONE)
        self._emit("Switch", selector.ref, labels[-1], *targets)
        self._function.is_in_block = False
        self._function.constructs.append(_Construct(merge, cases=iter(labels)))

    def begin_case(self) -> None:
        switch = self._function.constructs[-1]
        assert switch.cases
        self._branch(switch.merge)
        self._label(next(switch.cases))

    def end(self) -> None:
        construct = self._function.constructs.pop()
        if construct.header:
            self._branch(construct.otherwise)
            self._label(construct.otherwise)
        self._branch(construct.header or construct.merge)
        self._label(construct.merge)

    def leave(self, how: str) -> None:
        if how == "return":
            self._emit("Return")
            self._function.is_in_block = False
            return
        for construct in reversed(self._function.constructs):
            if construct.header or (construct.cases and how == "break"):
                self._branch(construct.merge if how == "break" else construct.otherwise)
                return

    def _define(self, name: str, parameters: Mapping[str, Kind], body: Body) -> int:
        outer, self._function = self._function, _Function()
        arguments = [Expr(self, type, self._module.new_id()) for type in parameters.values()]
        id = self._add_function(name, arguments, body(*arguments))
        self._function = outer
        return id

    def _add_function(self, name: str, parameters: Sequence[Expr], result: Expr | None) -> int:
        module, function = self._module, self._function
        if result and result.type is not VOID:
            self._emit("ReturnValue", result.ref)
        elif function.is_in_block:
            self._emit("Return")
        self._emit("FunctionEnd")
        id = module.new_id()
        self._results[id] = result.type if result else VOID
        returns, *types = map(module.type, (self._results[id], *(each.type for each in parameters)))
        head = [
            instruction(
                "Function", returns, id, NONE, module.declare("TypeFunction", returns, *types)
            ),
            *(instruction("FunctionParameter", module.type(p.type), p.ref) for p in parameters),
            instruction("Label", module.new_id()),
            *function.declarations,
        ]
        module.name(id, name)
        module.code += head + function.code
        module.sources += [None] * len(head) + function.sources
        return id

    def _call(self, function: int, arguments: Sequence[Expr]) -> Expr:
        ids = (each.ref for each in arguments)
        return self._expr("FunctionCall", self._results[function], function, *ids)

    def finish(self, bindings: Mapping[str, int]) -> tuple[bytes, Callable[[], list[Line]]]:
        main = self._add_function("main", (), None)
        self._module.settle_constants()
        self._globals.finish(main, bindings)
        return self._module.to_bytes(), self._module.listing
