"""Operations across lanes. A host subgroup stands for a guest's."""

from typing import TYPE_CHECKING

from explorer.backends.host.interface import lane_id
from explorer.backends.host.values import PAIR, Expr, Vector
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.program import Inst
from explorer.ir.types import BOOL, F32, U32, U64

if TYPE_CHECKING:
    from explorer.backends.host.translator import Handler, Translator

_DERIVATIVE_BITS = {ops.DDX: 1, ops.DDY: 2}


def _ballot_of(truth: Expr) -> Expr:
    return truth.builder.apply("ballot", Vector(U32, 4) if truth.builder.is_vulkan else PAIR, truth)


def _ballot(shader: "Translator", inst: Inst) -> Expr:
    words = _ballot_of(*shader.operands(inst))
    if inst.op.result is U32:
        return words[0]
    return words if words.type == PAIR else shader.builder.compose(words[0], words[1])


def _lane_bit(shader: "Translator", inst: Inst) -> Expr:
    def body(mask: Expr) -> Expr:
        lane = lane_id(shader, inst).named("lane")
        return ((lane < 32).choose(mask[0], mask[1]) >> (lane & 31) & 1).ne(0)

    return shader.builder.call("laneBit", body, mask=shader.natural(inst.args[0], U64).cast(PAIR))


def _in_subgroup(shader: "Translator", lane: Expr) -> Expr:
    last = shader.program.header.subgroup_size - 1
    return lane & last if lane.bits is None else lane.like(lane.bits & last)


def _read_lane(shader: "Translator", inst: Inst) -> Expr:
    value, lane = shader.operands(inst)
    is_uniform = inst.op is ops.READ_LANE or lane.bits is not None
    return value.apply("read_lane" if is_uniform else "shuffle", _in_subgroup(shader, lane))


def _write_lane(shader: "Translator", inst: Inst) -> Expr:
    old, new, lane = shader.operands(inst)
    return lane_id(shader, inst).eq(_in_subgroup(shader, lane)).choose(new, old)


def _from_quad(shader: "Translator", inst: Inst, value: Expr, sources: list[int]) -> Expr:
    def body(value: Expr) -> Expr:
        lane = lane_id(shader, inst).named("lane")
        if not shader.builder.is_vulkan:
            pattern = lane.like(sum(source << 2 * n for n, source in enumerate(sources)))
            return value.apply("shuffle", lane & ~3 | pattern >> ((lane & 3) << 1) & 3)
        values = {
            source: value.apply("quad_broadcast", source) for source in dict.fromkeys(sources)
        }
        result = values[sources[0]]
        for position, source in enumerate(sources):
            if source != sources[0]:
                result = (lane & 3).eq(position).choose(values[source], result)
        return result

    return shader.builder.call("quad" + "".join(map(str, sources)), body, value=value)


def _quad_shuffle(shader: "Translator", inst: Inst) -> Expr:
    sources = [ord(digit) & 3 for digit in inst.text("lanes").ljust(4, "0")[:4]]
    return _from_quad(shader, inst, shader.operand(inst.args[0], U32), sources)


def _derivative(shader: "Translator", inst: Inst) -> Expr:
    (value,), coarse = shader.operands(inst), inst.attrs["coarse"]
    if shader.program.header.stage == "fragment":
        return value.apply(f"{inst.op.name}_{'coarse' if coarse else 'fine'}")
    bit, word = _DERIVATIVE_BITS[inst.op], value.cast(U32).named()
    earlier = [lane & ~(3 if coarse else bit) for lane in range(4)]
    later = _from_quad(shader, inst, word, [lane | bit for lane in earlier])
    return later.cast(F32) - _from_quad(shader, inst, word, earlier).cast(F32)


def _quad_any(shader: "Translator", inst: Inst) -> Expr:
    def body(truth: Expr) -> Expr:
        words, lane = _ballot_of(truth).named("truths"), lane_id(shader, inst).named("lane")
        return ((lane < 32).choose(words[0], words[1]) >> (lane & 28) & 15).ne(0)

    return shader.builder.call("quadAny", body, truth=shader.operand(inst.args[0], BOOL))


def _vote(shader: "Translator", inst: Inst) -> Expr:
    return shader.builder.apply(inst.op.name, BOOL, *shader.operands(inst))


HANDLERS: dict[Op, "Handler"] = {
    **dict.fromkeys((ops.VOTE_ALL, ops.VOTE_ANY), _vote),
    **dict.fromkeys((ops.SHUFFLE, ops.READ_LANE), _read_lane),
    **dict.fromkeys(_DERIVATIVE_BITS, _derivative),
    ops.BALLOT: _ballot,
    ops.QUAD_ANY: _quad_any,
    ops.LANE_BIT: _lane_bit,
    ops.READ_FIRST_LANE: lambda shader, inst: shader.operands(inst)[0].apply("read_first_lane"),
    ops.WRITE_LANE: _write_lane,
    ops.QUAD_SHUFFLE: _quad_shuffle,
}
