"""Binary decision diagrams. Equal boolean functions are equal integers.

The newest atom is tested first, so adding a condition to a formula makes one node. Recursion goes
as deep as a formula has atoms, which callers keep below `MOST_ATOMS`.
"""

from collections.abc import Set
from typing import TypeAlias

Formula: TypeAlias = int
NEVER, ALWAYS = 0, 1
MOST_ATOMS = 14


class Diagrams:
    def __init__(self) -> None:
        self.atoms: list[frozenset[int]] = [frozenset(), frozenset()]
        """What each formula depends on. An atom is known by the formula that is just that atom."""
        self._nodes: list[tuple[int, Formula, Formula]] = [(-1, NEVER, NEVER), (-1, ALWAYS, ALWAYS)]
        self._unique: dict[tuple[int, Formula, Formula], Formula] = {}
        self._choices: dict[tuple[Formula, Formula, Formula], Formula] = {}
        self._restrictions: dict[tuple[Formula, Formula], Formula] = {}

    def new_atom(self) -> Formula:
        return self._node(len(self._nodes), NEVER, ALWAYS)

    def is_large(self, formula: Formula) -> bool:
        return len(self.atoms[formula]) > MOST_ATOMS

    def choose(self, test: Formula, then: Formula, otherwise: Formula) -> Formula:
        if test <= ALWAYS:
            return then if test else otherwise
        if then == otherwise:
            return then
        if then == ALWAYS and otherwise == NEVER:
            return test
        key = (test, then, otherwise)
        result = self._choices.get(key)
        if result is None:
            nodes = self._nodes
            atom = max(nodes[test][0], nodes[then][0], nodes[otherwise][0])
            test_0, test_1 = self._halves(test, atom)
            then_0, then_1 = self._halves(then, atom)
            other_0, other_1 = self._halves(otherwise, atom)
            low, high = self.choose(test_0, then_0, other_0), self.choose(test_1, then_1, other_1)
            result = self._choices[key] = self._node(atom, low, high)
        return result

    def negate(self, a: Formula) -> Formula:
        return self.choose(a, NEVER, ALWAYS)

    def both(self, a: Formula, b: Formula) -> Formula:
        return self.choose(a, b, NEVER)

    def either(self, a: Formula, b: Formula) -> Formula:
        return self.choose(a, ALWAYS, b)

    def differ(self, a: Formula, b: Formula) -> Formula:
        return self.choose(a, self.negate(b), b)

    def given(self, formula: Formula, known: Formula) -> Formula:
        """A simpler formula that agrees wherever `known` holds (Coudert and Madre's restrict).

        It is a constant whenever `known` settles the formula.
        """
        if known <= ALWAYS or self.atoms[formula].isdisjoint(self.atoms[known]):
            return formula
        result = self._restrictions.get((formula, known))
        if result is None:
            atom = max(self._nodes[formula][0], self._nodes[known][0])
            low, high = self._halves(formula, atom)
            known_0, known_1 = self._halves(known, atom)
            if low == high:
                result = self.given(formula, self.either(known_0, known_1))
            elif NEVER in (known_0, known_1):
                result = self.given(low, known_0) if known_0 else self.given(high, known_1)
            else:
                result = self._node(atom, self.given(low, known_0), self.given(high, known_1))
            self._restrictions[formula, known] = result
        return result

    def exists(self, formula: Formula, atoms: Set[int]) -> Formula:
        """Whether some values of the atoms make the formula true."""
        results: dict[Formula, Formula] = {}

        def without(node: Formula) -> Formula:
            if node not in results and self.mentions(node, atoms):
                atom, low, high = self._nodes[node]
                halves = without(low), without(high)
                results[node] = self.either(*halves) if atom in atoms else self._node(atom, *halves)
            return results.get(node, node)

        return without(formula)

    def mentions(self, formula: Formula, atoms: Set[int]) -> bool:
        return not atoms.isdisjoint(self.atoms[formula])

    def _halves(self, formula: Formula, atom: int) -> tuple[Formula, Formula]:
        top, low, high = self._nodes[formula]
        return (low, high) if top == atom else (formula, formula)

    def _node(self, atom: int, low: Formula, high: Formula) -> Formula:
        if low == high:
            return low
        key = (atom, low, high)
        node = self._unique.get(key)
        if node is None:
            node = self._unique[key] = len(self._nodes)
            self._nodes.append(key)
            self.atoms.append(self.atoms[low] | self.atoms[high] | {atom})
        return node
