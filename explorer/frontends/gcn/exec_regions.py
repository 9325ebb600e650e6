"""How deeply each instruction sits in regions that run with a narrowed EXEC.

This serves the listing only. It follows the idioms of compilers and proves nothing.
"""

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.flow import Flow, Site
from explorer.frontends.gcn.operands import EXEC, INLINE_INTEGERS, VCC, alu_operands

_MASK_ENCODINGS = (encodings.SOP1, encodings.SOP2)


def exec_depths(flow: Flow) -> dict[int, int]:
    """Depth by address, leaving out 0. What opens or closes a region lies outside it."""
    unvisited = {block.site: block for block in flow.blocks}
    pending = [(Site(0), _Tracker())]
    depths = {}
    while pending:
        site, tracker = pending.pop()
        if (block := unvisited.pop(site, None)) is None:
            continue
        for instruction in block.instructions:
            before = tracker.depth
            tracker.step(instruction)
            if depth := min(before, tracker.depth):
                depths[instruction.address] = depth
        # The path that falls through comes first: a taken branch mostly skips a region.
        pending += [(to, _Tracker(tracker)) for to in block.successors]
    return depths


class _Tracker:
    def __init__(self, before: "_Tracker | None" = None) -> None:
        self.depth: int = before.depth if before else 0
        self.whole_quads: bool = before.whole_quads if before else False
        self.saved: dict[int, int] = dict(before.saved) if before else {}
        """For a register pair that holds a mask derived from EXEC, the depth it came from."""

    def step(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        if opcode.encoding is encodings.VOPC:
            self.saved.pop(alu_operands(instruction)[0][0], None)
            if opcode.name.startswith(("v_cmpx", "v_cmpsx")):
                self._narrow()
        elif opcode.encoding in _MASK_ENCODINGS and opcode.results == "l":
            (result,), sources = alu_operands(instruction)
            self._combine(opcode.name.split("_")[1], "saveexec" in opcode.name, result, sources)

    def _combine(self, operation: str, saves: bool, result: int, sources: tuple[int, ...]) -> None:
        origins = [self.saved[source] for source in sources if source in self.saved]
        if saves:
            # Anything but AND applied to a saved mask starts the else side of its region.
            outer = origins[0] if origins and operation != "and" else self.depth
            self.saved[result], self.depth = outer, outer + 1
        elif result == EXEC:
            self._write_exec(operation, sources, origins)
        elif origins or EXEC in sources:
            self.saved[result] = min(origins, default=self.depth)
        else:
            self.saved.pop(result, None)

    def _write_exec(self, operation: str, sources: tuple[int, ...], origins: list[int]) -> None:
        if operation == "wqm":
            self.whole_quads = True
        elif operation == "mov" and INLINE_INTEGERS.get(sources[0]) in (0, -1):
            self.depth = 0
        elif operation in ("mov", "or") and origins:
            self.depth = min(origins)
        elif operation == "andn2" and sources[0] == EXEC and sources[1] != VCC:
            # Lanes leave a loop, and are ORed back in behind it.
            self.saved[sources[1]] = self.depth
        elif origins and (operation == "xor" or sources[0] != EXEC):
            self.depth = min(origins) + 1
        elif operation != "or" and not (origins and self.whole_quads):
            self._narrow()

    def _narrow(self) -> None:
        """Narrowing again opens another region only if this one's mask was kept to return to."""
        if self.depth == 0 or self.depth in self.saved.values():
            self.depth += 1
