"""Shader info: what a shader reads, writes and needs of its host; see docs/passes.md."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeAlias

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Expression, WordsSource
from explorer.ir.editor import Editor
from explorer.ir.op import OPCODES, Op
from explorer.ir.operands import Const, Value
from explorer.ir.program import Fact, Inst, Program
from explorer.ir.types import F16, F64, S64, U64
from explorer.passes.base import Context

LISTS = (
    "attribute_loads",
    "attribute_stores",
    "output_loads",
    "system_values",
    "user_data",
    "patches",
    "tess_outer_stores",
    "tess_inner_stores",
    "shared_types",
    "constant_reads",
)
"""The facts that have a detail. The others are true or false."""
FLAGS = (
    "fp16",
    "fp64",
    "int64",
    "storage_images",
    "gathers",
    "image_queries",
    "discard",
    "derivatives",
    "quad_shuffles",
    "shuffles",
    "ballot",
    "votes",
    "lane_id",
    "barriers",
    "local_memory",
    "global_memory",
    "shared_atomics_64",
    "buffer_atomics_64",
    "buffer_float_min_max",
    "image_float_min_max",
    "float_add_atomics",
    "half_atomics",
    "wrapping_atomics",
    "pack_10_11_11",
    "unpack_10_11_11",
    "direct_memory_access",
)

Found: TypeAlias = Iterable[tuple[str, str]]

_BY_OPCODE: Mapping[str, tuple[Op, ...]] = {
    "storage_images": (ops.IMAGE_READ, ops.IMAGE_WRITE, ops.IMAGE_ATOMIC),
    "gathers": (ops.GATHER,),
    "image_queries": (ops.QUERY_SIZE, ops.QUERY_SAMPLES, ops.QUERY_LOD),
    "discard": (ops.DISCARD,),
    "derivatives": (ops.DDX, ops.DDY),
    "quad_shuffles": (ops.QUAD_SHUFFLE,),
    "shuffles": (ops.SHUFFLE,),
    "ballot": (ops.BALLOT, ops.LANE_BIT, ops.READ_LANE, ops.READ_FIRST_LANE, ops.WRITE_LANE),
    "votes": (ops.VOTE_ALL, ops.VOTE_ANY),
    "barriers": (ops.BARRIER,),
    "local_memory": (ops.LOAD_LOCAL, ops.STORE_LOCAL),
    "global_memory": (ops.LOAD_GLOBAL, ops.STORE_GLOBAL, ops.ATOMIC_GLOBAL),
    "pack_10_11_11": (ops.PACK_10_11_11,),
    "unpack_10_11_11": (ops.UNPACK_10_11_11,),
    "direct_memory_access": (ops.LOAD_POINTER,),
}
_BY_TYPE = {"fp16": (F16,), "fp64": (F64,), "int64": (U64, S64)}


def collect_shader_info(editor: Editor, context: Context) -> None:
    if (facts := facts_of(editor.before)) != editor.before.facts:
        editor.set_facts(facts, "these are the features that the instructions use")


def facts_of(program: Program) -> tuple[Fact, ...]:
    fixed = {op: facts for op in OPCODES.values() if (facts := _fixed_facts(op))}
    causes: dict[tuple[str, str], list[Value]] = {}
    for inst in program:
        for found in fixed.get(inst.op, ()):
            causes.setdefault(found, []).append(inst.id)
        if examine := _BY_INSTRUCTION.get(inst.op.base):
            for found in examine(inst):
                causes.setdefault(found, []).append(inst.id)
    for found, value in _facts_of_rows(program):
        causes.setdefault(found, []).append(value)
    rank = {name: index for index, name in enumerate((*LISTS, *FLAGS))}
    order = sorted(causes, key=lambda found: (rank[found[0]], _natural_order(found[1])))
    return tuple(Fact(*found, tuple(dict.fromkeys(causes[found]))) for found in order)


def _facts_of_rows(program: Program) -> Iterator[tuple[tuple[str, str], Value]]:
    """What the GCN descriptor passes moved out of the instructions and into the table."""
    for row in program.descriptors:
        for register in _user_data_in(
            row.source.words if isinstance(row.source, WordsSource) else ()
        ):
            yield from ((("user_data", str(register)), use) for use in row.uses)
    if not any(row.kind == "page_table" for row in program.descriptors):
        return
    for inst in program:
        if inst.op.base is ops.LOAD_BUFFER and isinstance(buffer := inst.args[0], Value):
            row_number = program.definitions[buffer].attrs.get("row")
            kind = None if row_number is None else program.descriptors[int(row_number)].kind
            fixed = kind == "flat_buffer" and isinstance(inst.args[1], Const)
            if fixed or kind == "page_table":
                yield ("constant_reads", "immediate" if fixed else "dynamic"), inst.id
                yield ("direct_memory_access", ""), inst.id


def _user_data_in(words: Iterable[Expression | str]) -> set[Expression | str]:
    registers, pending = set(), set(words)
    while pending:
        if isinstance(part := pending.pop(), tuple):
            if part[0] == ops.USER_DATA.name:
                registers.add(part[1])
            pending.update(part[1:])
    return registers


def _natural_order(detail: str) -> tuple[int, str, int]:
    name, _, component = detail.partition(".")
    return len(name), name, "xyzw01234567".find(component)


def _fixed_facts(op: Op) -> list[tuple[str, str]]:
    types = {op.result, *op.operands}
    names = [name for name, families in _BY_OPCODE.items() if op.base in families]
    names += [name for name, wanted in _BY_TYPE.items() if not types.isdisjoint(wanted)]
    return [(name, "") for name in names]


def _component(name: str, component: int, sizes: Mapping[str, int]) -> str:
    if sizes[name] == 1:
        return name
    return f"{name}.{component if sizes[name] > 4 else 'xyzw'[component]}"


def _attribute(inst: Inst) -> Found:
    name, component = inst.text("attribute"), inst.number("component")
    stores = inst.op is ops.STORE_OUTPUT
    if name.startswith("patch"):
        yield "patches", name.removeprefix("patch")
    if stores and name in ("tess_outer", "tess_inner"):
        yield f"{name}_stores", str(component)
    detail = _component(name, component, ops.ATTRIBUTES)
    if "index" in inst.attrs.roles:
        detail += " and on, indexed"
    reads = "attribute_loads" if inst.op is ops.LOAD_INPUT else "output_loads"
    yield "attribute_stores" if stores else reads, detail


def _system_value(inst: Inst) -> Found:
    name = inst.text("name")
    yield "system_values", _component(name, inst.number("component"), ops.SYSTEM_VALUES)
    if name == "lane_id":
        yield "lane_id", ""


def _shared_access(inst: Inst) -> Found:
    wide = inst.op.result.bits == 64 or inst.op.operands[-1].bits == 64
    yield "shared_types", str(64 if wide else inst.attrs.get("bits", 32))
    if inst.op.base is ops.ATOMIC_SHARED:
        yield from _atomic(inst)


def _atomic(inst: Inst) -> Found:
    operation, type = inst.text("operation"), inst.op.result
    space = {ops.ATOMIC_SHARED: "shared", ops.IMAGE_ATOMIC: "image"}.get(inst.op.base, "buffer")
    if type.bits == 64:
        yield f"{space}_atomics_64", ""
    if type.is_float and operation in ("min", "max") and space != "shared":
        yield f"{space}_float_min_max", ""
    if type.is_float and operation in ("add", "sub"):
        yield "float_add_atomics", ""
    if operation.endswith("_halves"):
        yield "half_atomics", ""
    if operation in ("increment", "decrement"):
        yield "wrapping_atomics", ""


def _pointer_read(inst: Inst) -> Found:
    yield "constant_reads", "immediate" if isinstance(inst.args[1], Const) else "dynamic"


_BY_INSTRUCTION: Mapping[Op, Callable[[Inst], Found]] = {
    **dict.fromkeys((ops.LOAD_INPUT, ops.LOAD_OUTPUT, ops.STORE_OUTPUT), _attribute),
    **dict.fromkeys((ops.LOAD_SHARED, ops.STORE_SHARED, ops.ATOMIC_SHARED), _shared_access),
    **dict.fromkeys((ops.ATOMIC_BUFFER, ops.ATOMIC_GLOBAL, ops.IMAGE_ATOMIC), _atomic),
    ops.SYSTEM_VALUE: _system_value,
    ops.USER_DATA: lambda inst: [("user_data", inst.text("register"))],
    ops.LOAD_POINTER: _pointer_read,
}
