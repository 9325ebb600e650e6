"""Lifts a flow graph, block by block."""

from explorer.frontends.builder import Builder
from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.accesses import EXEC_WORDS, pair_bit
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.flow import Block, Exit, Flow, Site
from explorer.frontends.gcn.lift import (  # noqa: F401 - importing a family declares its opcodes
    bits,
    buffers,
    compares,
    conversions,
    data_share,
    exports,
    floating,
    images,
    integer,
    interpolation,
    lanes,
    moves,
    packed,
)
from explorer.frontends.gcn.lift.control import (
    branch_condition,
    without_effect,
    write_hardware_register,
)
from explorer.frontends.gcn.lift.entry import lift_entry, lift_fetched, lift_missing_fetch
from explorer.frontends.gcn.lift.table import LIFTERS
from explorer.frontends.gcn.lift.wave import Unsupported, Wave
from explorer.frontends.gcn.operands import EXEC
from explorer.frontends.gcn.setup import Setup
from explorer.frontends.gcn.text import instruction_text
from explorer.frontends.gcn.usage import Usage
from explorer.frontends.interface import Lifted
from explorer.guest.shader import Shader
from explorer.ir import opcodes as ops
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.types import U64

# Neighbouring stores and exports share one branch on EXEC. Loads between them may stay inside it.
_KEEPING_GUARD = frozenset(
    (encodings.DS, encodings.FLAT, encodings.MUBUF, encodings.MTBUF, encodings.MIMG, encodings.EXP)
)
_EXEC_PAIR = pair_bit(EXEC)
_LOST = {
    Exit.UNKNOWN_CALL: "the code that it calls is not known, or calls itself",
    Exit.UNKNOWN_JUMP: "where it goes is not known",
}


def lift_program(shader: Shader, flow: Flow) -> Lifted:
    builder, usage = Builder(), Usage(flow)
    assumptions: dict[str, None] = {}
    setup = Setup(shader, usage, lambda message: assumptions.setdefault(message))
    wave = Wave(builder, setup)
    ids = {block.site: builder.new_block() for block in flow.blocks}
    wave.begin(None, usage.scalars.at_start[Site(0)])
    lift_entry(wave)
    builder.terminate(ops.JUMP, targets=(ids[Site(0)],))
    for block in flow.blocks:
        builder.open_block(ids[block.site], block.site.address)
        _lift_block(wave, block)
        _leave_block(wave, block, tuple(ids[site] for site in block.successors))
    program, diagnostics = builder.finish(setup.header())
    assumed = (Diagnostic("warning", "assumption", None, message) for message in assumptions)
    return Lifted(program, (*assumed, *diagnostics))


def _lift_block(wave: Wave, block: Block) -> None:
    liveness, begin = wave.setup.usage.scalars, wave.builder.begin
    lives = liveness.after[block.site]
    steps = zip(block.instructions, liveness.accesses[block.site], lives, strict=True)
    sets_mode = False
    for instruction, accesses, live in steps:
        lifter = LIFTERS.get(instruction.opcode.name, _not_lifted)
        if lifter is without_effect:
            continue
        begin(instruction.address)
        wave.address, wave.live = instruction.address, live | _EXEC_PAIR
        sets_mode |= lifter is write_hardware_register
        if wave.guarded and instruction.encoding not in _KEEPING_GUARD:
            wave.rejoin()
        if changes_exec := accesses.writes & EXEC_WORDS:
            wave.settle()
        try:
            lifter(wave, instruction)
        except Unsupported as reason:
            code = "unsupported-instruction" if instruction.known else "unknown-instruction"
            wave.builder.placeholder(code, instruction_text(instruction), str(reason))
        if changes_exec:
            wave.forget_exec()
    if sets_mode and block.successors and wave.mode != wave.setup.mode:
        wave.setup.assume(
            "a change of the float mode is taken to hold for the code listed after it"
        )


def _not_lifted(wave: Wave, instruction: Instruction) -> None:
    if instruction.known:
        raise Unsupported("the opcode is not modelled")
    if instruction.opcode.name == "truncated":
        raise Unsupported("the code ends inside this instruction")
    raise Unsupported(f"gfx7 has no such instruction ({instruction.opcode.name})")


def _leave_block(wave: Wave, block: Block, targets: tuple[int, ...]) -> None:
    builder = wave.builder
    wave.begin(block.instructions[-1].address if block.instructions else None, wave.live)
    wave.rejoin()
    if block.exit is Exit.MISSING_FETCH:
        lift_missing_fetch(wave, block.successors[0])
    elif block.exit is Exit.FETCHED:
        lift_fetched(wave)
    elif block.exit is Exit.OUTSIDE:
        place = f"address {block.site.address:#x}"
        builder.placeholder("outside-code", place, "a path gets here, but the code does not")
    elif block.exit in _LOST:
        text = instruction_text(block.instructions[-1])
        builder.placeholder("unknown-target", text, _LOST[block.exit])
    if targets:
        wave.settle()
    wave.forget_exec()
    if block.exit in (Exit.SWITCH, Exit.GUESSED_SWITCH):
        _switch(wave, block, targets)
    elif len(set(targets)) == 2:
        condition = branch_condition(wave, block.instructions[-1])
        builder.terminate(ops.BRANCH, condition, targets=targets)
    else:
        builder.terminate(ops.JUMP if targets else ops.RETURN, targets=targets[:1])


def _switch(wave: Wave, block: Block, targets: tuple[int, ...]) -> None:
    builder, nowhere = wave.builder, wave.builder.new_block()
    if block.exit is Exit.GUESSED_SWITCH:
        message = f"nothing bounds the jump table; it is taken to lead to {len(targets)} places"
        builder.report("warning", "assumption", message)
    pointer = wave.pair(block.instructions[-1]["ssrc0"] & ~1)
    address = wave.emit(ops.LOW32, wave.emit(ops.ISUB[U64], pointer, wave.emit(ops.CODE_ADDRESS)))
    cases = (site.address for site in block.successors)
    builder.terminate(ops.SWITCH, address, *cases, targets=(nowhere, *targets))
    builder.open_block(nowhere)
    builder.terminate(ops.UNREACHABLE)
