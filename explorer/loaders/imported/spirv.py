"""Imports a SPIR-V module. Ids stay as they are, and an address is a byte offset in the file."""

from collections.abc import Sequence

from explorer.guest.shader import Shader
from explorer.ir import opcodes as ops
from explorer.ir.operands import UNDEF, Const, Operand, Value
from explorer.ir.program import Header, Stage
from explorer.ir.types import RESOURCES, U32, VOID, Type
from explorer.loaders import shadps4
from explorer.loaders.base import single
from explorer.loaders.binary import Malformed
from explorer.loaders.imported.assembly import Assembly, opaque
from explorer.loaders.imported.modelled import Modelled, at_type
from explorer.loaders.imported.spirv_descriptors import declared_descriptors, is_array, pointee
from explorer.loaders.imported.spirv_module import Instruction, Module
from explorer.loaders.imported.spirv_operations import model, split
from explorer.loaders.source import Source

_STAGES: tuple[Stage, ...] = (
    "vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute",
)  # fmt: skip
_LOCAL_SIZE, _LOCAL_SIZE_ID = 17, 38
_ENTRY_BLOCK = 0
"""No id is 0. This block holds the module's variables and leads to its functions."""
_IGNORED = {"Nop", "Line", "NoLine", "LoopMerge", "SelectionMerge", "Function", "FunctionEnd"}
_REACHING = {
    "AccessChain", "InBoundsAccessChain", "PtrAccessChain", "ImageTexelPointer", "CopyObject",
    "SampledImage", "Image", "Load",
}  # fmt: skip
"""Their result is, or points into, the resource that their first operand is."""
_ROW_OPCODES = {
    "constant_buffer": ops.BUFFER_DESCRIPTOR,
    "storage_buffer": ops.BUFFER_DESCRIPTOR,
    "sampler": ops.SAMPLER_DESCRIPTOR,
}


def _load(source: Source) -> Shader:
    module = Module(source.data)
    header = _header(module)
    if shadps4.is_dump(source):
        header = header._replace(isa="gcn", driver="ps4", guestless=False)
    return _Importer(module).run(source.name, header)


read = single(_load)


def _header(module: Module) -> Header:
    entry = next((each for each in module.instructions if each.name == "EntryPoint"), None)
    if entry is None or entry.word(0) >= len(_STAGES):
        raise Malformed("the module has no entry point of a graphics or compute stage")
    x, y, z = (max(each, 1) for each in _local_size(module))
    return Header(stage=_STAGES[entry.word(0)], local_size=(x, y, z), guestless=True)


def _local_size(module: Module) -> list[int]:
    """From SPIR-V 1.6 on, compilers give it as the ids of constants."""
    for each in module.instructions:
        if each.name == "ExecutionMode" and each.word(1) == _LOCAL_SIZE:
            return [each.word(at) for at in (2, 3, 4)]
        if each.name == "ExecutionModeId" and each.word(1) == _LOCAL_SIZE_ID:
            return [module.constants.get(each.word(at), 1) for at in (2, 3, 4)]
    return [1, 1, 1]


class _Importer:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.assembly = Assembly(max(module.value_types, default=0) + 1)
        self.literals: dict[int, Operand] = {}
        declared = declared_descriptors(module)
        self.descriptors = list(declared.values())
        self.rows = {id: row for row, id in enumerate(declared)}
        self.arrays: set[int] = set()
        self.reached = dict(self.rows)
        """The row that each pointer, image and sampler belongs to."""
        self.uses: list[list[Value]] = [[] for _ in declared]
        self.parameters: list[Instruction] = []

    def run(self, name: str, header: Header) -> Shader:
        instructions = self.module.instructions
        starts = [at for at, each in enumerate(instructions) if each.name == "Function"]
        if not starts or instructions[-1].name != "FunctionEnd":
            raise Malformed("truncated: the module does not end with a whole function")
        self.assembly.open_block(_ENTRY_BLOCK)
        for each in filter(self.module.has_result, instructions[: starts[0]]):
            self._add(each)
        self._enter_functions()
        for each in instructions[starts[0] :]:
            self._add(each)
        pairs = zip(self.descriptors, self.uses, strict=True)
        return self.assembly.finish(name, header, [r._replace(uses=tuple(u)) for r, u in pairs])

    def _enter_functions(self) -> None:
        """Calls stay opaque, so a choice among the functions is what makes each reachable."""
        labels, waiting = [], False
        for each in self.module.instructions:
            if each.name == "Label" and waiting:
                labels.append(each.word(0))
            waiting = each.name == "Function" or (waiting and each.name != "Label")
        self.assembly.address = None
        if len(labels) == 1:
            self.assembly.add(Modelled(ops.JUMP), targets=labels)
        elif labels:
            choice = self.assembly.add(opaque(U32, "the function that is called"))
            cases = map(Const, range(1, len(labels)))
            self.assembly.add(Modelled(ops.SWITCH), [choice, *cases], targets=labels)

    def _add(self, each: Instruction) -> None:
        self.assembly.address = each.offset
        if each.name == "FunctionParameter":
            self.parameters.append(each)
        elif each.name == "Label":
            self.assembly.open_block(each.word(0))
            for parameter in self.parameters:
                self._add_operation(parameter)
            self.parameters.clear()
        elif each.name not in _IGNORED and not self._ends_block(each) and not self._declares(each):
            self._add_operation(each)

    def _declares(self, each: Instruction) -> bool:
        """Scalar constants and resources are not instructions here; their uses stand for them."""
        if each.name in ("Undef", "ConstantTrue", "ConstantFalse"):
            truth = Const(each.name == "ConstantTrue")
            self.literals[each.word(1)] = UNDEF if each.name == "Undef" else truth
        elif each.name in ("Constant", "ConstantNull") and (
            type := self.module.scalar_of(each.word(1))
        ):
            bits = self.module.constants.get(each.word(1), 0)
            self.literals[each.word(1)] = Const(bits & type.mask)
        elif each.name == "Variable" and each.word(1) in self.rows:
            if is_array(pointee(self.module, each)):
                self.arrays.add(each.word(1))
        else:
            return False
        return True

    def _ends_block(self, each: Instruction) -> bool:
        add = self.assembly.add
        if each.name == "Branch":
            add(Modelled(ops.JUMP), targets=[each.word(0)])
        elif each.name == "BranchConditional":
            targets = each.word(1), each.word(2)
            add(Modelled(ops.BRANCH), self._operands(each.words[:1]), targets=targets)
        elif each.name == "Switch":
            self._add_switch(each)
        elif each.name == "Unreachable":
            add(Modelled(ops.UNREACHABLE))
        elif each.name in ("Return", "ReturnValue", "Kill", "TerminateInvocation"):
            if each.name == "ReturnValue":
                self._add_operation(each)
            elif each.name != "Return":
                add(Modelled(ops.DISCARD), [Const(1)])
            add(Modelled(ops.RETURN))
        else:
            return False
        return True

    def _add_switch(self, each: Instruction) -> None:
        type, (selector,) = self.module.scalar_of(each.word(0)), self._operands(each.words[:1])
        stride = 3 if type and type.bits == 64 else 2
        cases, targets = each.words[2::stride], each.words[1 + stride :: stride]
        if stride == 3:
            selector = self.assembly.add(opaque(U32, "the number of the case"), [selector])
            cases = tuple(range(len(cases)))
        operands = [selector, *map(Const, cases)]
        self.assembly.add(Modelled(ops.SWITCH), operands, targets=[each.word(1), *targets])

    def _add_operation(self, each: Instruction) -> None:
        id = each.word(1) if self.module.has_result(each) else None
        type = VOID if id is None else self.module.nearest_type(each.word(0))
        name, ids, details = operation = split(self.module, each)
        if name.startswith("NonSemantic"):
            return
        if name == "Phi" and (phi := at_type(ops.PHI, type)):
            self.assembly.add(phi, self._operands(ids[::2]), id, ids[1::2])
            return
        what = model(self.module, operation, id) if id is not None else None
        what = what or opaque(type, " ".join(map(str, (name, *details))))
        value = self.assembly.add(what, self._operands(ids, indexed="AccessChain" in name), id)
        if ids and ids[0] in self.reached:
            self._note_use(name, self.reached[ids[0]], value, type)
        if name == "SampledImage" and ids[1:] and ids[1] in self.reached:
            self.uses[self.reached[ids[1]]].append(value)

    def _operands(self, ids: Sequence[int], indexed: bool = False) -> list[Operand]:
        """With `indexed`, the second picks an entry if the first is an array of resources."""
        if indexed and len(ids) > 1 and ids[0] in self.arrays:
            return [self._resource(ids[0], self._operand(ids[1])), *map(self._operand, ids[2:])]
        return list(map(self._operand, ids))

    def _operand(self, id: int) -> Operand:
        return self._resource(id, Const(0)) if id in self.rows else self.literals.get(id, Value(id))

    def _resource(self, id: int, entry: Operand) -> Value:
        op = _ROW_OPCODES.get(self.descriptors[self.rows[id]].kind, ops.IMAGE_DESCRIPTOR)
        return self.assembly.add(Modelled(op, {"row": self.rows[id]}), [entry])

    def _note_use(self, name: str, row: int, value: Value, type: Type) -> None:
        if name in _REACHING and (name != "Load" or type in RESOURCES):
            self.reached[value] = row
            return
        self.uses[row].append(value)
        atomic = name.startswith("Atomic") and name != "AtomicLoad"
        if atomic or name in ("Store", "CopyMemory", "ImageWrite"):
            self.descriptors[row] = self.descriptors[row]._replace(written=True)
        if "Dref" in name:
            self.descriptors[row] = self.descriptors[row]._replace(depth=True)
