"""Gathers a foreign program's instructions, and reports what is wrong with it in place of
refusing it: a dump is often made because something is."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count

from explorer.guest.shader import Shader, Snapshot
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Descriptor
from explorer.ir.diagnostics import Diagnostic, Severity
from explorer.ir.operands import UNDEF, Operand, Value
from explorer.ir.program import Block, Header, Inst, Origin, Program
from explorer.ir.types import Type
from explorer.ir.verify import verify
from explorer.loaders.base import IMPORT_STEP
from explorer.loaders.binary import Malformed
from explorer.loaders.imported.modelled import Modelled

_MOST_DIAGNOSTICS = 100
_ABOUT_EDGES = re.compile("dominate|predecessor")


def opaque(type: Type, name: str) -> Modelled:
    return Modelled(ops.OPAQUE[type], {"name": name})


class Assembly:
    """Values keep the numbers that they have in the file. Ours start at `first_free`."""

    def __init__(self, first_free: int) -> None:
        self.address: int | None = None
        """The place in the file of the instructions that are being added."""
        self.edges_guessed = False
        self._blocks: dict[int, list[Inst]] = {}
        self._block = 0
        self._fresh = count(first_free)
        self._defined: set[Value] = set()
        self._reported: Counter[Severity] = Counter()
        self._diagnostics: list[Diagnostic] = []

    def open_block(self, id: int) -> None:
        if id in self._blocks:
            raise Malformed(f"block {id} is defined twice")
        self._blocks[id], self._block = [], id

    def add(
        self,
        what: Modelled,
        args: Sequence[Operand] = (),
        id: int | None = None,
        targets: Sequence[int] = (),
    ) -> Value:
        value = Value(next(self._fresh) if id is None else id)
        if value in self._defined:
            raise Malformed(f"{value!r} is defined twice")
        self._defined.add(value)
        operands, attrs = what.op.bind(tuple(args), what.attrs)
        origin = Origin(() if self.address is None else (self.address,), IMPORT_STEP)
        inst = Inst(value, what.op, operands, attrs, self._block, origin, tuple(targets))
        self._blocks[self._block].append(inst)
        return value

    def report(
        self, severity: Severity, code: str, message: str, value: Value | None = None
    ) -> None:
        self._reported[severity] += 1
        if self._reported[severity] <= _MOST_DIAGNOSTICS:
            self._diagnostics.append(Diagnostic(severity, code, self.address, message, value))

    def finish(self, name: str, header: Header, descriptors: Sequence[Descriptor] = ()) -> Shader:
        self.address = None
        self._check_shape()
        blocks = {
            id: Block(id, tuple(map(self._with_known_operands, insts)), insts[0].address)
            for id, insts in self._blocks.items()
        }
        program = Program(header, blocks, next(self._fresh), max(blocks) + 1, tuple(descriptors))
        for problem in verify(program):
            self.address = problem.inst.address if problem.inst else None
            value = problem.inst.id if problem.inst else None
            doubtful = self.edges_guessed and _ABOUT_EDGES.search(problem.message)
            self.report("warning" if doubtful else "error", "ir-broken", str(problem), value)
        return Shader(
            name,
            header.isa,
            stage=header.stage,
            driver=header.driver,
            diagnostics=tuple(self._diagnostics),
            snapshots=(Snapshot(IMPORT_STEP, program),),
            final=True,
        )

    def _check_shape(self) -> None:
        """Without this much there is no graph to show."""
        for id, insts in self._blocks.items():
            if not insts or not insts[-1].op.terminator:
                raise Malformed(f"truncated or damaged: block {id} has no end")
            for target in (target for inst in insts for target in inst.targets):
                if target not in self._blocks:
                    raise Malformed(f"block {id} refers to block {target}, which is not there")

    def _with_known_operands(self, inst: Inst) -> Inst:
        missing = {arg for arg in inst.args if type(arg) is Value and arg not in self._defined}
        for value in sorted(missing):
            message = f"{inst.id!r} uses {value!r}, which is not defined; it is shown as undef"
            self.report("error", "ir-broken", message, inst.id)
        args = tuple(UNDEF if arg in missing else arg for arg in inst.args)
        return inst.with_args(args) if missing else inst
