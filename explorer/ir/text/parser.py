"""IR text back to a program. Numbered values and blocks keep their ids; named ones get new ones."""

import re
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Descriptor
from explorer.ir.diagnostics import InputError
from explorer.ir.op import OPCODES, TEXT, AttrValue, Op, OpcodeError
from explorer.ir.operands import UNDEF, Const, Operand, Register, Value
from explorer.ir.program import Block, Fact, Header, Inst, Origin, Program
from explorer.ir.text.declarations import read_descriptor, read_fact, read_header
from explorer.ir.text.tokens import LineError, Tokens, integer, natural
from explorer.ir.types import ANY, VOID, Type
from explorer.ir.verify import verify

_NUMBERED_VALUE = re.compile(r"[%#](\d{1,9})\b", re.ASCII)
_NUMBERED_BLOCK = re.compile(r"\b[bB](\d{1,9})\b", re.ASCII)
_FLOAT = re.compile(r"[-+]?(inf|nan|(\d+\.\d*|\.\d+|\d+(?=e))(e[-+]?\d+)?)", re.ASCII)
_WORDS: dict[str, Operand] = {"true": Const(1), "false": Const(0), "undef": UNDEF}


class Parsed(NamedTuple):
    program: Program
    after: str | None
    """The step that made the program, if the text says."""


def parse(text: str, name: str = "IR text") -> Parsed:
    """Raises InputError, with the line, for text that is malformed or does not verify."""
    parser = _Parser(text)
    for parser.line, line in enumerate(text.split("\n"), 1):
        try:
            parser.read(Tokens(line))
        except (LineError, OpcodeError) as error:
            raise InputError(f"{name}:{parser.line}: {error!s:.1000}") from None
    if not parser.blocks:
        raise InputError(f"{name}: there are no instructions")
    for word, line_number in parser.wanted.items():
        if word not in parser.defined:
            raise InputError(f"{name}:{line_number}: {word} is not defined")
    program = parser.program()
    if problems := verify(program):
        block, inst, message = problems[0]
        line_number = parser.inst_lines[inst.id] if inst else parser.block_lines[block]
        raise InputError(f"{name}:{line_number}: {message}")
    return Parsed(program, parser.after)


class _Ids:
    def __init__(self, numbered: re.Pattern[str], text: str) -> None:
        self._numbered = numbered
        self._named: dict[str, int] = {}
        self.next = 1 + max((int(each[1]) for each in numbered.finditer(text)), default=-1)

    def fresh(self) -> int:
        self.next += 1
        return self.next - 1

    def of(self, word: str) -> int:
        if match := self._numbered.fullmatch(word):
            return int(match[1])
        if word not in self._named:
            self._named[word] = self.fresh()
        return self._named[word]


class _Parser:
    def __init__(self, text: str) -> None:
        self.line = 0
        self.header = Header()
        self.after: str | None = None
        self.descriptors: list[Descriptor] = []
        self.facts: list[Fact] = []
        self.blocks: dict[int, tuple[list[Inst], int | None]] = {}
        self.values, self.labels = _Ids(_NUMBERED_VALUE, text), _Ids(_NUMBERED_BLOCK, text)
        self.defined: set[str] = set()
        self.wanted: dict[str, int] = {}
        self.inst_lines: dict[Value, int] = {}
        self.block_lines: dict[int, int] = {}

    def program(self) -> Program:
        blocks = {id: Block(id, tuple(insts), at) for id, (insts, at) in self.blocks.items()}
        tables = tuple(self.descriptors), tuple(self.facts)
        return Program(self.header, blocks, self.values.next, self.labels.next, *tables)

    def read(self, tokens: Tokens) -> None:
        if not tokens:
            return
        first = tokens.take().lower()
        if tokens.accept(":"):
            self._open_block(first, next(tokens.numbers("@"), None))
        elif first == "shader":
            self.header, self.after = read_header(tokens)
        elif first == "descriptor":
            self.descriptors.append(read_descriptor(tokens))
        elif first == "info":
            self.facts.append(read_fact(tokens))
        else:
            self._instruction(first, tokens)
        if tokens:
            raise LineError(f"unexpected {tokens.peek()!r}")

    def _define(self, word: str) -> None:
        if word in self.defined:
            raise LineError(f"{word} is defined twice")
        self.defined.add(word)

    def _open_block(self, label: str, address: int | None) -> None:
        self._define(label)
        block = self.labels.of(label)
        if self.block_lines.setdefault(block, self.line) != self.line:
            raise LineError(f"b{block} is defined twice")
        self.blocks[block] = [], address

    def _instruction(self, first: str, tokens: Tokens) -> None:
        if not self.blocks:
            self._open_block("entry", None)
        result = first if first.startswith("%") else None
        if result:
            self._define(result)
            tokens.expect("=")
            first = tokens.take("an opcode").lower()
        op = _opcode(first)
        if result and op.result is VOID:
            raise LineError(f"{op.name} has no value")
        operands, roles, targets = self._operands(op, tokens)
        args, attrs = op.bind(tuple(operands), {**_attributes(op, tokens), **roles})
        dest = _register(tokens.take("a register")) if tokens.accept("->") else None
        if tokens.peek().startswith("#"):
            natural(tokens.peek()[1:])
            result = tokens.take()
        value = Value(self.values.of(result) if result else self.values.fresh())
        block = next(reversed(self.blocks))
        origin = Origin(tuple(tokens.numbers("@")))
        self.blocks[block][0].append(Inst(value, op, args, attrs, block, origin, targets, dest))
        self.inst_lines[value] = self.line

    def _operands(
        self, op: Op, tokens: Tokens
    ) -> tuple[list[Operand], dict[str, Operand], tuple[int, ...]]:
        operands: list[Operand] = []
        roles: dict[str, Operand] = {}
        targets: list[int] = []
        while tokens and tokens.peek() not in ("{", "->") and tokens.peek()[0] not in "#@":
            if tokens.accept("["):
                key = tokens.take()
                tokens.expect(":")
                label, word = (key, tokens.take()) if op.base is ops.PHI else (tokens.take(), key)
                tokens.expect("]")
                operands.append(self._operand(word, op.operand_type(len(operands))))
                targets.append(self._target(label))
            elif tokens.peek(1) == "=":
                role = tokens.take().lower()
                tokens.expect("=")
                if role not in op.roles:
                    raise LineError(f"{op.name} has no operand called {role}")
                roles[role] = self._operand(tokens.take("an operand"), op.roles[role])
            elif len(operands) >= len(op.operands) and op.has_targets:
                targets.append(self._target(tokens.take()))
            else:
                operands.append(self._operand(tokens.take(), op.operand_type(len(operands))))
            tokens.accept(",")
        if len(operands) < len(op.operands):
            raise LineError(f"{op.name} takes {len(op.operands)} operands, not {len(operands)}")
        return operands, roles, tuple(targets)

    def _target(self, label: str) -> int:
        self.wanted.setdefault(label.lower(), self.line)
        return self.labels.of(label.lower())

    def _operand(self, word: str, type: Type) -> Operand:
        lowered = word.lower()
        if word.startswith("%"):
            self.wanted.setdefault(lowered, self.line)
            return Value(self.values.of(lowered))
        if lowered in _WORDS:
            return _WORDS[lowered]
        if _FLOAT.fullmatch(lowered):
            return _float(word, type)
        if word[0] in "+-0123456789":
            return _whole(word, type)
        return _register(word)


def _opcode(name: str) -> Op:
    """A family's name alone means its first variant."""
    if op := OPCODES.get(name):
        return op
    for op in OPCODES.values():
        if op.family == name.partition(".")[0]:
            if "." not in name:
                return op.base
            raise LineError(f"no {name}; there are {', '.join(v.name for v in op.variants)}")
    raise LineError(f"unknown opcode {name!r}")


def _attributes(op: Op, tokens: Tokens) -> dict[str, AttrValue]:
    attributes: dict[str, AttrValue] = {}
    while tokens.accept("{") or tokens.accept(","):
        key = tokens.take("an attribute").lower()
        if key not in op.attrs:
            raise LineError(f"{op.name} has no attribute called {key}")
        value = tokens.setting(op.attrs[key].kind(), key, keep_case=op.attrs[key] is TEXT)
        assert isinstance(value, int | str)
        attributes[key] = value
        if tokens.peek() != ",":
            tokens.expect("}")
    return attributes


def _register(word: str) -> Register:
    if not re.fullmatch(r"[A-Za-z_][\w.]*", word, re.ASCII):
        raise LineError(f"expected an operand, not {word!r}")
    return Register(word)


def _float(word: str, type: Type) -> Const:
    if type.bits not in (16, 32, 64):
        raise LineError(f"{word} cannot be a {type!r}")
    try:
        return Const(type.encode(float(word)))
    except OverflowError:
        raise LineError(f"{word} does not fit {type!r}") from None


def _whole(word: str, type: Type) -> Const:
    """Hexadecimal gives the bits. Decimal gives the number, so that 1 in a float's place is 1.0."""
    number = integer(word)
    if type.is_float and "x" not in word.lower():
        return _float(word, type)
    if not -(type.mask + 1) // 2 <= number <= type.mask or not (type.bits or type is ANY):
        raise LineError(f"{word} does not fit {type!r}")
    return Const(number & type.mask)
