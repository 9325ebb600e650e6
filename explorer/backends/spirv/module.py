"""The sections of a SPIR-V module, its ids, and the module as bytes or as text."""

import math
import struct
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypeAlias

from explorer.backends.emitted import Line
from explorer.backends.host.values import Kind, Vector
from explorer.backends.spirv import grammar
from explorer.backends.spirv.grammar import CAPABILITIES, DECORATIONS, OPCODES, Word
from explorer.ir.operands import Value
from explorer.ir.types import BOOL, F16, F64, S64, U64, VOID, Type

Instruction: TypeAlias = Sequence[int]

_MAGIC, _VERSION = 0x07230203, 0x00010600
_TYPE_CAPABILITIES = {F16: "Float16", F64: "Float64", U64: "Int64", S64: "Int64"}
_NAMES = {number: name for name, number in OPCODES.items()}
_RESULT_COLUMN = 22


def instruction(opcode: str, *operands: int) -> Instruction:
    return (len(operands) + 1 << 16 | OPCODES[opcode], *operands)


class Module:
    def __init__(self) -> None:
        self.bound = 1
        self.capabilities = {"Shader"}
        self.extensions: set[str] = set()
        self.entry: list[Instruction] = []
        self.annotations: list[Instruction] = []
        self.declarations: list[Instruction] = []
        self.code: list[Instruction] = []
        self.sources: list[Value | None] = []
        """For each instruction of `code`."""
        self.float_widths: set[int] = set()
        self._scalars: list[Instruction] = []
        self._names: dict[int, str] = {}
        self._unique: dict[tuple[object, ...], int] = {}
        self._types: dict[Kind, int] = {}
        self._constants: dict[int, tuple[Type, int]] = {}
        self.extended_set = self.new_id()

    def new_id(self) -> int:
        self.bound += 1
        return self.bound - 1

    def name(self, id: int, name: str) -> None:
        self._names[id] = name

    def decorate(self, id: int, decoration: str, *operands: int) -> None:
        literals = (each if isinstance(each, Word) else Word(each) for each in operands)
        self.annotations.append(instruction("Decorate", id, DECORATIONS[decoration], *literals))

    def unique(self, opcode: str, *operands: int, layout: object = None) -> tuple[int, bool]:
        """The id of a type or a composite constant, and whether it is new."""
        key = (opcode, layout, *operands)
        if key in self._unique:
            return self._unique[key], False
        id = self._unique[key] = self.new_id()
        before = operands[:1] if opcode in grammar.TYPED else ()
        self.declarations.append(instruction(opcode, *before, id, *operands[len(before) :]))
        return id, True

    def declare(self, opcode: str, *operands: int) -> int:
        return self.unique(opcode, *operands)[0]

    def type(self, kind: Kind) -> int:
        id = self._types.get(kind)
        if id is None:
            id = self._types[kind] = self._new_type(kind)
        return id

    def _new_type(self, kind: Kind) -> int:
        if isinstance(kind, Vector):
            return self.declare("TypeVector", self.type(kind.scalar), Word(kind.size))
        id = self.new_id()
        if kind in _TYPE_CAPABILITIES:
            self.capabilities.add(_TYPE_CAPABILITIES[kind])
        if kind in (VOID, BOOL):
            declaration = instruction(f"Type{kind.label.title()}", id)
        elif kind.is_float:
            self.float_widths.add(kind.bits)
            declaration = instruction("TypeFloat", id, Word(kind.bits))
        else:
            declaration = instruction("TypeInt", id, Word(kind.bits), Word(int(kind.is_signed)))
        self._scalars.append(declaration)
        return id

    def pointer(self, storage_class: str, pointee: int) -> int:
        return self.declare("TypePointer", grammar.CLASSES[storage_class], pointee)

    def constant(self, type: Type, bits: int) -> int:
        """It is declared only if something comes to use it."""
        id = self.new_id()
        self._constants[id] = type, bits
        return id

    def settle_constants(self) -> None:
        """Scalar types and constants go first, since they depend on nothing else."""
        words = list(chain.from_iterable(chain(self.code, self.declarations)))
        used = self._constants.keys() & words
        # A literal may look like an id, which matters where it would bring in a capability.
        if any(self._constants[id][0] in _TYPE_CAPABILITIES for id in used):
            used = {word for word in words if type(word) is int}
        for id, (kind, bits) in self._constants.items():
            if id in used:
                self._scalars.append(_constant(self.type(kind), id, kind, bits))

    def _head(self) -> Iterator[Instruction]:
        for capability in sorted(map(CAPABILITIES.__getitem__, self.capabilities)):
            yield instruction("Capability", capability)
        for extension in sorted(self.extensions):
            yield instruction("Extension", *grammar.string(extension))
        yield instruction("ExtInstImport", self.extended_set, *grammar.string("GLSL.std.450"))
        yield instruction("MemoryModel", Word(0, "Logical"), Word(1, "GLSL450"))
        yield from self.entry
        for id, name in self._names.items():
            yield instruction("Name", id, *grammar.string(name))
        yield from self.annotations
        yield from self._scalars
        yield from self.declarations

    def to_bytes(self) -> bytes:
        words = [_MAGIC, _VERSION, 0, self.bound, 0]
        words += chain.from_iterable(chain(self._head(), self.code))
        return struct.pack(f"<{len(words)}I", *words)

    def listing(self) -> list[Line]:
        labels = {id: f"%{name}_{id}" for id, name in self._names.items()}
        for kind, id in self._types.items():
            labels[id] = f"%{kind[0]!r}x{kind[1]}" if isinstance(kind, Vector) else f"%{kind!r}"
        for id, (type, bits) in self._constants.items():
            number = _number(type, bits).translate(_LABEL_CHARACTERS)
            labels[id] = f"%{type!r}_{number}"
        lines = [Line(self._text(each, labels)) for each in self._head()]
        for each, source in zip(self.code, self.sources, strict=True):
            lines.append(Line(self._text(each, labels), () if source is None else (source,)))
        return lines

    def _text(self, words: Sequence[int], labels: dict[int, str]) -> str:
        opcode = _NAMES[words[0] & 0xFFFF]
        operands = [
            word.text if isinstance(word, Word) else labels.get(word) or f"%{word}"
            for word in words[1:]
        ]
        if opcode == "Constant":
            operands[2:] = [_number(*self._constants[words[2]])]
        result = "" if opcode in grammar.PLAIN else f"{operands.pop(opcode in grammar.TYPED)} ="
        return f"{result:>{_RESULT_COLUMN}} " + " ".join([f"Op{opcode}", *filter(None, operands)])


_LABEL_CHARACTERS = str.maketrans({".": "_", "-": "n", "+": "", "!": "", " ": "_"})


def _constant(type_id: int, id: int, type: Type, bits: int) -> Instruction:
    if type is BOOL:
        return instruction("ConstantTrue" if bits else "ConstantFalse", type_id, id)
    return instruction("Constant", type_id, id, *divmod(bits, 1 << 32)[::-1][: 1 + type.bits // 64])


def _number(type: Type, bits: int) -> str:
    """`!` gives a word as it is, for what a decimal would not bring back."""
    from explorer.ir.text.printer import format_constant

    number = type.decode(bits)
    if not type.is_float:
        return str(number)
    if type is not F16 and math.isfinite(number) and (number == 0 or abs(number) > 2.0**-126):
        return format_constant(bits, type)
    return " ".join(f"!{bits >> shift & 0xFFFFFFFF:#x}" for shift in range(0, type.bits, 32))
