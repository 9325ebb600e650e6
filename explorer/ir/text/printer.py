"""Programs, instructions and operands as text."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import CbufSource, CbufWord, Descriptor, WordsSource
from explorer.ir.op import Attrs, Op
from explorer.ir.operands import Const, Operand
from explorer.ir.program import Block, Header, Inst, Program
from explorer.ir.text import FORMAT_VERSION
from explorer.ir.types import BOOL, F64, VOID, Type

_BARE_WORD = re.compile(r"\w+", re.ASCII)
_TRAILER_COLUMN = 64


@lru_cache(maxsize=4096)
def format_constant(bits: int, type: Type) -> str:
    if type is BOOL and bits < 2:
        return "true" if bits else "false"
    if bits > type.mask:
        return hex(bits)
    number = type.decode(bits)
    if type.is_float and not math.isnan(number):
        return _shortest_float(number, bits, type)
    if not type.is_float and -10 < number < 10:
        return str(number)
    return hex(number) if type.is_signed and isinstance(number, int) else hex(bits)


def _shortest_float(number: float, bits: int, type: Type) -> str:
    for digits in () if type is F64 else range(1, 10):
        rounded = float(f"{number:.{digits}g}")
        try:
            if type.encode(rounded) == bits:
                return repr(rounded)
        except OverflowError:
            continue
    return repr(number)


def format_operand(operand: Operand, type: Type) -> str:
    return format_constant(operand.bits, type) if isinstance(operand, Const) else repr(operand)


@lru_cache(maxsize=4096)
def _attributes(op: Op, attrs: Attrs) -> str:
    settings = _settings(attrs, {name: spec.default for name, spec in op.attrs.items()})
    return " {" + ", ".join(settings) + "}" if settings else ""


def format_inst(inst: Inst) -> str:
    """One line, without the id of an instruction that has no value and without addresses."""
    op = inst.op
    parts = [
        format_constant(arg.bits, inst.operand_type(n)) if type(arg) is Const else repr(arg)
        for n, arg in enumerate(inst.args)
    ]
    for position, role in enumerate(inst.attrs.roles, len(op.operands)):
        parts[position] = f"{role}={parts[position]}"
    blocks = [f"b{target}" for target in inst.targets]
    if op.base is ops.PHI:
        parts = _paired(blocks, parts)
    elif op is ops.SWITCH:
        parts = [*parts[:1], *blocks[:1], *_paired(parts[1:], blocks[1:])]
    else:
        parts += blocks
    text = op.name if op.result is VOID else f"{inst.id!r} = {op.name}"
    if parts:
        text += " " + ", ".join(parts)
    if inst.attrs:
        text += _attributes(op, inst.attrs)
    return f"{text} -> {inst.dest.name}" if inst.dest else text


def _paired(keys: list[str], values: list[str]) -> list[str]:
    return [f"[{key}: {value}]" for key, value in zip(keys, values, strict=False)]


def _settings(values: Mapping[str, object], defaults: Mapping[str, object]) -> list[str]:
    return [
        name if value is True else f"{name}={_setting(value)}"
        for name, value in values.items()
        if name not in defaults or value != defaults[name]
    ]


def _setting(value: object) -> str:
    if isinstance(value, str) and _BARE_WORD.fullmatch(value):
        return value
    if type(value) is int and value > 64:
        return hex(value)
    return json.dumps(value, separators=(",", ":"))


def format_block_label(block: Block) -> str:
    return f"b{block.id}:" + ("" if block.address is None else f"  @{block.address:#x}")


def format_program(program: Program, after: str | None = None) -> str:
    """`after` names the step that made the program, so that translation can go on from there."""
    return "\n".join(_lines(program, after)) + "\n"


def _lines(program: Program, after: str | None) -> Iterator[str]:
    always = ("stage",) if program.header.guestless else ("isa", "stage", "driver")
    defaults = {k: v for k, v in Header._field_defaults.items() if k not in always}
    header = {"version": FORMAT_VERSION, **program.header._asdict(), "after": after}
    yield " ".join(["shader", *_settings(header, {**defaults, "after": None})])
    for descriptor in program.descriptors:
        yield " ".join(["descriptor", descriptor.kind, *_descriptor_settings(descriptor)])
    for fact in program.facts:
        detail = _settings({"detail": fact.detail}, {"detail": ""})
        yield " ".join(["info", fact.name, *detail, *_ids(fact.values)])
    for block in program.blocks.values():
        yield ""
        yield format_block_label(block)
        for inst in block.insts:
            trailer = _ids([inst.id] if inst.op.result is VOID else [])
            trailer += [f"@{address:#x}" for address in inst.origin.addresses]
            yield f"  {format_inst(inst):{_TRAILER_COLUMN}} {' '.join(trailer)}".rstrip()


def _ids(values: Iterable[int]) -> list[str]:
    return [f"#{int(value)}" for value in values]


def _descriptor_settings(descriptor: Descriptor) -> list[str]:
    source = descriptor.source
    values: dict[str, object] = {}
    if isinstance(source, CbufSource):
        values = {**source.primary._asdict(), "stride": source.stride}
        if source.secondary:
            values |= {f"secondary_{k}": v for k, v in source.secondary._asdict().items()}
    elif isinstance(source, WordsSource):
        values = source._asdict()
    hidden = ("kind", "source", "uses", "trace")
    values |= {key: value for key, value in descriptor._asdict().items() if key not in hidden}
    defaults = {**Descriptor._field_defaults, **CbufWord._field_defaults, "stride": 0}
    defaults |= {f"secondary_{key}": value for key, value in CbufWord._field_defaults.items()}
    return _settings(values, defaults) + _ids(descriptor.uses)
