"""Every descriptor that can reach a use, and the way that picks each at run time."""

from functools import cached_property
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Expression
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Const, Operand, Value
from explorer.ir.program import Inst
from explorer.passes.gcn.masks.diagrams import NEVER
from explorer.passes.gcn.masks.predicates import Predicates
from explorer.passes.gcn.resources.words import INDEX, MERGE, Stopped, Words, filled, open_places

_MOST_PLACES = 200
_LONGEST_TEXT = 20_000


class Place(NamedTuple):
    """A descriptor as it stands at some point on the way back from its use."""

    words: tuple[Expression, ...]
    earlier_iteration: bool = False

    @property
    def index_number(self) -> int | None:
        """The number of the `Index` in its words."""
        numbers = [part[1] for part in open_places(*self.words) if part[0] == INDEX]
        return numbers[0] if numbers and isinstance(numbers[0], int) else None


class Fork(NamedTuple):
    """A phi or select, and the place along each of its ways; None where it cannot be taken."""

    inst: Inst
    ways: list[Place | None]


class Origin(NamedTuple):
    start: Place
    forks: dict[Place, Fork]
    candidates: list[Place]
    rejected: dict[Operand, str]
    stop: Stopped | None


class Origins:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.words = Words(editor)
        self._plain: dict[tuple[Operand, ...], Origin] = {}

    @cached_property
    def _predicates(self) -> Predicates:
        return Predicates(self.editor.before)

    def of(self, sharp: Inst) -> Origin:
        if origin := self._plain.get(sharp.args):
            return origin
        origin = Origin(Place(()), {}, [], {}, None)
        try:
            origin = origin._replace(start=Place(self._expressions(sharp.args)))
            self._explore(sharp, origin)
        except Stopped as stop:
            origin = origin._replace(stop=stop)
        if not origin.forks:
            self._plain[sharp.args] = origin
        return origin

    def _expressions(self, operands: tuple[Operand, ...]) -> tuple[Expression, ...]:
        """Words that the hardware does not read may be left unset, but not the first."""
        return tuple(
            0 if position and operand is UNDEF else self.words.expression(operand)
            for position, operand in enumerate(operands)
        )

    def _explore(self, sharp: Inst, origin: Origin) -> None:
        places = [origin.start]
        for place in places:
            found = open_places(*place.words)
            if len({part[1] for part in found if part[0] == INDEX}) > 1:
                raise Stopped(sharp.id, "it depends on more than one run-time index")
            merges = [self._merge(part[1]) for part in found if part[0] == MERGE]
            if not merges:
                origin.candidates.append(place)
                continue
            latest = max(merges, key=lambda merge: self._positions[merge.id])
            fork = origin.forks[place] = self._fork(sharp, place, latest, merges, origin.rejected)
            places += [way for way in dict.fromkeys(fork.ways) if way and way not in places]
            if len(places) > _MOST_PLACES or len(repr(place)) > _LONGEST_TEXT:
                raise Stopped(latest.id, "it changes from one iteration or path to the next")
        if not origin.candidates:
            raise Stopped(sharp.id, "no way to it sets its registers")

    def _merge(self, id: object) -> Inst:
        assert isinstance(id, int)
        return self.editor.get(Value(id)) or self.editor.before.definitions[Value(id)]

    @cached_property
    def _positions(self) -> dict[Value, int]:
        """Of all instructions, each after those that dominate it."""
        program = self.editor.before
        insts = (inst for block in program.flow.order for inst in program.blocks[block].insts)
        return {inst.id: position for position, inst in enumerate(insts)}

    def _fork(
        self,
        sharp: Inst,
        place: Place,
        latest: Inst,
        merges: list[Inst],
        rejected: dict[Operand, str],
    ) -> Fork:
        """Merges that choose alike are taken together, so that words from two ways never mix."""
        is_phi = latest.op.base is ops.PHI
        together = [inst for inst in merges if _choice(inst) == _choice(latest)]
        ways: list[Place | None] = []
        for way in latest.targets if is_phi else (1, 2):
            operands = [inst.args[inst.targets.index(way) if is_phi else way] for inst in together]
            back = is_phi and way in self._predicates.shape.latches.get(latest.block, ())
            why = "" if back or place.earlier_iteration else self._impossible(sharp, latest, way)
            if why or all(operand is UNDEF for operand in operands):
                rejected[operands[0]] = why or "the registers are not set on this way"
                ways.append(None)
                continue
            values = self._expressions((Const(0), *operands))[1:]
            places: dict[object, Expression] = {
                (MERGE, inst.id): value for inst, value in zip(together, values, strict=True)
            }
            words = tuple(filled(word, places) for word in place.words)
            ways.append(Place(words, back or place.earlier_iteration))
        return Fork(latest, ways)

    def _impossible(self, sharp: Inst, merge: Inst, way: int) -> str:
        predicates = self._predicates
        if merge.op.base is not ops.PHI:
            test = predicates.of(merge.args[0])
            taken = test if way == 1 else predicates.logic.negate(test)
        elif way in predicates.shape.position:
            taken = predicates.arrivals(merge.block).get(way, 1)
        else:
            return "nothing reaches this way"
        if predicates.at(sharp.block, taken) == NEVER:
            return "the branches that lead to the use rule this way out"
        return ""


def _choice(merge: Inst) -> object:
    return (merge.block,) if merge.op.base is ops.PHI else merge.args[0]
