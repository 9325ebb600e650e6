"""Tiny programs that compute one value of a large one, as one lane once computed it."""

from collections.abc import Iterator, Sequence

import numpy as np

from explorer.engine.check.trial import Trial
from explorer.execute.interpreter import Options, interpret
from explorer.execute.invention.open_state import BUFFER_ADDRESSES
from explorer.execute.machine import Machine
from explorer.ir import opcodes as ops
from explorer.ir.meaning.arrays import bits_of
from explorer.ir.op import Op
from explorer.ir.operands import Const, Input, Operand, Value
from explorer.ir.program import Block, Inst, Program
from explorer.ir.types import SCALARS

RESULT_ADDRESS = BUFFER_ADDRESSES[0]
"""Made-up inputs have memory here, so an excerpt needs no state."""
_DEPTHS = (1, 2, 4, 8)
_MOST_SAMPLES = 32
_LANES_PER_RUN = 8


def excerpts(program: Program, value: Value, trial: Trial) -> Iterator[Program]:
    """Shallow ones first. There are none unless the value has a meaning and is in SSA form."""
    cones = [_cone(program, value, depth) for depth in _DEPTHS]
    if not cones[0]:
        return
    samples = _samples(program, value, {arg for inst in cones[-1] for arg in inst.args}, trial)
    for cone in cones:
        yield from (_storing(program, cone, sample) for sample in samples)


def _cone(program: Program, value: Value, depth: int) -> list[Inst]:
    """The value and what it is computed from, in program order."""
    found: dict[Operand, Inst] = {}
    level: Sequence[Operand] = (value,)
    for _ in range(depth):
        insts = [program.definitions[each] for each in level if type(each) is Value]
        insts = [inst for inst in insts if inst.id not in found and _is_portable(inst)]
        found.update((inst.id, inst) for inst in insts)
        level = list(dict.fromkeys(arg for inst in insts for arg in inst.args))
    blocks = (program.blocks[block] for block in program.flow.order)
    return [inst for block in blocks for inst in block.insts if inst.id in found]


def _is_portable(inst: Inst) -> bool:
    scalar = all(type in SCALARS for type in (inst.op.result, *inst.op.operands))
    return inst.op.meaning is not None and inst.dest is None and scalar


def _samples(
    program: Program, value: Value, wanted: set[Operand], trial: Trial
) -> list[dict[Operand, Operand]]:
    """What some operands held in some of the lanes that computed the value."""
    samples: list[dict[Operand, Operand]] = []

    def record(machine: Machine, insts: Sequence[Inst]) -> None:
        if len(samples) < _MOST_SAMPLES and any(inst.id == value for inst in insts):
            held = {each: machine.values[each].value for each in wanted if each in machine.values}
            for lane in np.flatnonzero(machine.active)[:_LANES_PER_RUN]:
                samples.append({each: Const(int(bits_of(a)[lane])) for each, a in held.items()})

    interpret(program, trial.state, trial.code, Options(trial.limit, observer=record))
    return samples


def _storing(program: Program, cone: list[Inst], sample: dict[Operand, Operand]) -> Program:
    block, last, own = program.entry.id, cone[-1], {inst.id for inst in cone}
    insts = []
    for inst in cone:
        args = tuple(arg if arg in own else sample.get(arg, arg) for arg in inst.args)
        insts.append(Inst(inst.id, inst.op, args, inst.attrs, block, inst.origin))

    def append(op: Op, *inputs: Input) -> Value:
        value = Value(program.next_value + len(insts))
        insts.append(Inst(value, op, *op.bind(inputs, {}), block, last.origin))
        return value

    words: list[Value] = [last.id]
    if last.op.result.bits == 64:
        words = [append(half, last.id) for half in (ops.LOW32, ops.HIGH32)]
    elif last.op.result.bits == 16:
        words = [append(ops.PACK_HALVES, last.id, 0)]
    elif last.op.result.bits == 1:
        words = [append(ops.SELECT, last.id, 1, 0)]
    for index, word in enumerate(words):
        append(ops.STORE_GLOBAL, RESULT_ADDRESS + 4 * index, word)
    append(ops.RETURN)
    blocks = {block: Block(block, tuple(insts))}
    return Program(program.header, blocks, program.next_value + len(insts), program.next_block)
