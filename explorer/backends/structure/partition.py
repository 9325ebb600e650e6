"""Disjoint sets of integers."""


class Partition:
    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def find(self, member: int) -> int:
        parents, root = self._parents, member
        while root in parents:
            root = parents[root]
        while member != root:
            parents[member], member = root, parents[member]
        return root

    def join(self, keeper: int, other: int) -> None:
        """The joined set goes by the name of the keeper's."""
        keeper, other = self.find(keeper), self.find(other)
        if keeper != other:
            self._parents[other] = keeper
