"""Loads, stores and atomics, and finding the array that each one goes to."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from explorer.backends.host import atomics
from explorer.backends.host.arithmetic import bit_extract, bit_insert
from explorer.backends.host.arrays import NOWHERE, Words
from explorer.backends.host.bindings import USER_DATA_WORDS, Binding
from explorer.backends.host.values import PAIR, Expr, Place, UnsupportedError, Variable
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.program import Inst
from explorer.ir.types import U32, U64, VOID

if TYPE_CHECKING:
    from explorer.backends.host.translator import Handler, Translator

Access: TypeAlias = Callable[..., Expr | None]
"""Takes the translator, the instruction, the array, the byte offset, and the data by name."""
Space: TypeAlias = Callable[["Translator", Inst, Access, dict[str, Expr]], Expr | None]

SHARED_LOCK = Variable("shared_lock", "shared", U32)
_MAXWELL_SLOTS = range(18)


def _next_word(offset: Expr) -> Expr:
    return offset + 4 if offset.bits is None else offset.like(offset.bits + 4)


def _bit_position(offset: Expr, bits: int) -> Expr:
    mask = 4 - bits // 8
    return (offset & mask) << 3 if offset.bits is None else offset.like((offset.bits & mask) << 3)


def _read_word(words: Words, offset: Expr) -> Expr:
    builder = offset.builder
    if words.variable.space != "uniform":
        return builder.load(words.at(offset))
    if offset.bits is not None:
        return builder.load(words.at(offset)) if offset.bits < words.size else offset.like(0)

    def body(offset: Expr) -> Expr:
        word = builder.load(words.at(offset.apply("min", words.size - 4).named("inside")))
        return (offset < words.size).choose(word, 0)

    return builder.call(f"read_{words.variable.name}", body, offset=offset)


def _load(shader: "Translator", inst: Inst, words: Words, offset: Expr) -> Expr:
    bits = int(inst.attrs.get("bits", 32))
    if inst.op.result is U64:
        offset = offset.named()
        return shader.builder.compose(
            _read_word(words, offset), _read_word(words, _next_word(offset))
        )
    if bits == 32:
        return _read_word(words, offset)
    offset = offset.named()
    word = _read_word(words, offset).cast(U32)
    return bit_extract(word, _bit_position(offset, bits), word.like(bits))


def _store(shader: "Translator", inst: Inst, words: Words, offset: Expr, value: Expr) -> None:
    builder, bits = shader.builder, inst.number("bits")
    if inst.op.variant is U64:
        offset, pair = offset.named(), value.cast(PAIR).named()
        builder.store(words.at(offset), pair[0])
        builder.store(words.at(_next_word(offset)), pair[1])
    elif bits == 32:
        place = words.at(offset)
        builder.store(place, value.cast(place.type))
    else:
        name = f"store{bits}_{words.variable.name}"
        builder.call(name, _narrow_store(words, bits), offset=offset, value=value.cast(U32))


def _narrow_store(words: Words, bits: int) -> Callable[[Expr, Expr], None]:
    """Other lanes may be writing the rest of the word, unless the memory is the lane's own."""

    def body(offset: Expr, value: Expr) -> None:
        builder, position = offset.builder, _bit_position(offset, bits).named("position")
        if words.variable.space == "private":
            word = bit_insert(builder.load(words.at(offset)), value, position, value.like(bits))
            builder.store(words.at(offset), word)
        else:
            mask = value.like((1 << bits) - 1)
            builder.atomic("and", words.at(offset), ~(mask << position))
            builder.atomic("or", words.at(offset), (value & mask) << position)

    return body


def _atomic(
    shader: "Translator",
    inst: Inst,
    words: Words,
    offset: Expr,
    value: Expr,
    compare: Expr | None = None,
) -> Expr:
    builder, operation, type = shader.builder, inst.text("operation"), inst.op.result
    is_wide, is_shared = type.bits == 64, words.variable.space == "shared"
    is_locked = is_wide and (is_shared or not builder.is_vulkan)

    def body(offset: Expr, value: Expr, compare: Expr | None = None) -> Expr:
        if is_locked:
            pair = words.at(offset), words.at(_next_word(offset))
            return atomics.update_under_lock(
                _lock(shader, is_shared), pair, operation, value, compare
            )
        place = words.wide_at(offset) if is_wide else words.at(offset)
        return atomics.update(place, operation, value, compare)

    if not is_locked and atomics.is_native(builder, operation, type, U64 if is_wide else U32):
        return body(offset, value, compare)
    name = f"atomic_{operation}_{words.variable.name}"
    data = {"value": value, "compare": compare} if compare else {"value": value}
    return builder.call(name, shader.discards.unless_helper(body), offset=offset, **data)


def _lock(shader: "Translator", is_shared: bool) -> Place:
    if is_shared:
        return SHARED_LOCK.at()
    return shader.arrays.internal(Binding("storage", "lock"), written=True).variable.at(0)


def _in_constants(
    shader: "Translator", inst: Inst, access: Access, data: dict[str, Expr]
) -> Expr | None:
    slot, offset = shader.operands(inst)
    if slot.bits is not None:
        return access(shader, inst, shader.arrays.constants(slot.bits), offset)
    return shader.builder.among(
        "read_constants",
        inst.attrs,
        slot,
        sorted(shader.arrays.slots) or _MAXWELL_SLOTS,
        lambda slot, offset: access(shader, inst, shader.arrays.constants(slot), offset),
        offset=offset,
    )


def _in_buffer(
    shader: "Translator", inst: Inst, access: Access, data: dict[str, Expr]
) -> Expr | None:
    arrays, (row, entry) = shader.arrays, shader.resource(inst.args[0])
    if {"index", "soffset"}.intersection(inst.attrs.roles):
        raise UnsupportedError("its record index was not turned into an offset")
    offset = shader.operand(inst.args[1], U32)
    if row in arrays.pooled_rows:
        return access(
            shader, inst, arrays.guest_memory, _in_pool(shader, row, entry, offset), **data
        )
    return shader.builder.among(
        f"{inst.op.family.partition('_')[0]}_{shader.bindings.row_name(row)}",
        (row, inst.op, inst.attrs),
        entry,
        range(shader.program.descriptors[row].count),
        lambda entry, **operands: access(shader, inst, arrays.buffer(row, entry), **operands),
        offset=offset,
        **data,
    )


def _in_pool(shader: "Translator", row: int, entry: Expr, offset: Expr) -> Expr:
    """Each entry has its start in guest memory and its size, in a row of four words."""
    size = 16 * shader.program.descriptors[row].count
    ranges = shader.arrays.internal(Binding("uniform", "entry_ranges", row, size=size))

    def body(entry: Expr, offset: Expr) -> Expr:
        start, length = (_read_word(ranges, (entry << 4) + at) for at in (0, 4))
        return (offset < length).choose(start + offset, NOWHERE)

    return shader.builder.call(f"locate_{ranges.variable.name}", body, entry=entry, offset=offset)


def _in_guest_memory(
    shader: "Translator", inst: Inst, access: Access, data: dict[str, Expr]
) -> Expr | None:
    address = shader.natural(inst.args[0], U64).cast(PAIR)
    if inst.op is ops.LOAD_POINTER:
        extra = shader.operand(inst.args[1], U32)
        address = shader.builder.call("displaced", _displaced, pointer=address, offset=extra)
    ranges = shader.arrays.internal(Binding("storage", "mapped_ranges"))
    offset = shader.builder.call(
        "locate", lambda address: _locate(ranges, address), address=address
    )
    return access(shader, inst, shader.arrays.guest_memory, offset, **data)


def _displaced(pointer: Expr, offset: Expr) -> Expr:
    """GCN's addresses have 48 bits. A pointer that was taken from a V# has a stride above them."""
    low = (pointer[0] + offset).named("low")
    high = pointer[1] + (low < offset).choose(low.like(1), 0)
    return pointer.builder.compose(low, high & 0xFFFF)


def _locate(ranges: Words, address: Expr) -> Expr:
    """A range is an address's two words, a size and a start in guest memory. Zeros end them."""
    builder = address.builder
    index, found = builder.local("index", U32), builder.local("found", U32)
    builder.store(found, builder.number(U32, NOWHERE))
    with builder.loop():
        first = builder.load(index).named("first")
        low, high, size, start = (
            builder.load(ranges.variable.at(first + n)).named(name)
            for n, name in enumerate(("low", "high", "size", "start"))
        )
        builder.break_if(size.eq(0))
        distance = (address[0] - low).named("distance")
        borrow = (address[0] < low).choose(high.like(1), 0)
        with builder.when((address[1] - borrow).eq(high) & (distance < size)):
            builder.store(found, start + distance)
        builder.store(index, first + 4)
    return builder.load(found)


def _in_shared(
    shader: "Translator", inst: Inst, access: Access, data: dict[str, Expr]
) -> Expr | None:
    if shader.program.header.stage != "compute":
        if inst.op.base is ops.ATOMIC_SHARED:
            raise UnsupportedError("only a compute shader has shared memory")
        message = "only a compute shader has shared memory, so each lane has a copy of its own"
        shader.warn("approximate", inst, message)
    return access(
        shader, inst, shader.arrays.shared(inst), shader.operand(inst.args[0], U32), **data
    )


def _in_local(
    shader: "Translator", inst: Inst, access: Access, data: dict[str, Expr]
) -> Expr | None:
    return access(
        shader, inst, shader.arrays.local(inst), shader.operand(inst.args[0], U32), **data
    )


def _reader(space: Space) -> "Handler":
    return lambda shader, inst: space(shader, inst, _load, {})


def _writer(space: Space) -> "Handler":
    def write(shader: "Translator", inst: Inst) -> Expr | None:
        op = inst.op
        stored = inst.args[len(op.operands) - 1]
        access: Access
        if op.result is VOID:
            access, data = _store, {"value": shader.natural(stored, op.operands[-1])}
        else:
            access, data = _atomic, {"value": shader.operand(stored, op.result)}
        if "compare" in inst.attrs.roles and inst.attrs["operation"] == "compare_exchange":
            data["compare"] = shader.operand(inst.named["compare"], op.result)
        return space(
            shader,
            inst,
            access if space is _in_local else shader.discards.unless_discarded(access),
            data,
        )

    return write


def _user_word(shader: "Translator", index: int) -> Expr:
    return _read_word(shader.arrays.user_data, shader.builder.number(U32, 4 * index))


def _user_data(shader: "Translator", inst: Inst) -> Expr:
    if not 0 <= inst.number("register") < USER_DATA_WORDS:
        raise UnsupportedError("there is no such register")
    return _user_word(shader, inst.number("register"))


def _code_address(shader: "Translator", inst: Inst) -> Expr:
    return shader.builder.compose(*(_user_word(shader, USER_DATA_WORDS + n) for n in (0, 1)))


def _barrier(shader: "Translator", inst: Inst) -> None:
    stage = shader.program.header.stage
    if stage == "tess_control" and not shader.builder.is_vulkan and shader.is_conditional:
        message = "GLSL allows no barrier under a condition in a control shader, so it is left out"
        shader.warn("dropped-barrier", inst, message)
    elif stage in ("compute", "tess_control"):
        shader.builder.perform("barrier" if stage == "compute" else "patch_barrier")


def _fence(shader: "Translator", inst: Inst) -> None:
    in_group = inst.attrs["scope"] == "group" and shader.program.header.stage == "compute"
    shader.builder.fence("group" if in_group else "device")


HANDLERS: dict[Op, "Handler"] = {
    ops.LOAD_CONSTANT: _reader(_in_constants),
    ops.LOAD_BUFFER: _reader(_in_buffer),
    ops.LOAD_SHARED: _reader(_in_shared),
    ops.LOAD_LOCAL: _reader(_in_local),
    **dict.fromkeys((ops.LOAD_GLOBAL, ops.LOAD_POINTER), _reader(_in_guest_memory)),
    **dict.fromkeys((ops.STORE_BUFFER, ops.ATOMIC_BUFFER), _writer(_in_buffer)),
    **dict.fromkeys((ops.STORE_SHARED, ops.ATOMIC_SHARED), _writer(_in_shared)),
    **dict.fromkeys((ops.STORE_GLOBAL, ops.ATOMIC_GLOBAL), _writer(_in_guest_memory)),
    ops.STORE_LOCAL: _writer(_in_local),
    ops.USER_DATA: _user_data,
    ops.CODE_ADDRESS: _code_address,
    ops.BARRIER: _barrier,
    ops.MEMORY_BARRIER: _fence,
}
