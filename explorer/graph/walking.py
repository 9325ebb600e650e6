"""Moving through a scene by keyboard, and finding the same place in another scene."""

from explorer.graph.geometry import Rect
from explorer.graph.model import EdgeKind, Focus
from explorer.graph.scene import Scene, Spot


def next_line(scene: Scene, spot: Spot) -> Spot:
    line = 0 if spot.line is None else spot.line + 1
    if line < len(scene.graph.blocks[spot.block].lines):
        return Spot(spot.block, line)
    return block_below(scene, spot)


def previous_line(scene: Scene, spot: Spot) -> Spot:
    if spot.line is not None:
        return Spot(spot.block, spot.line - 1 if spot.line else None)
    above = block_above(scene, spot)
    count = len(scene.graph.blocks[above.block].lines)
    return Spot(above.block, count - 1) if count and above != spot else above


def block_below(scene: Scene, spot: Spot) -> Spot:
    """The nearest successor; a back edge is taken only when there is no other."""
    edges = [edge for edge in scene.graph.edges if edge.source == spot.block]
    onward = [edge for edge in edges if not edge.back] or edges
    return _nearest(scene, spot, [edge.target for edge in onward])


def block_above(scene: Scene, spot: Spot) -> Spot:
    sources = [e.source for e in scene.graph.edges if e.target == spot.block and not e.back]
    return _nearest(scene, spot, sources)


def block_beside(scene: Scene, spot: Spot, rightwards: bool) -> Spot:
    rect, bounds = scene.layout.blocks[spot.block], scene.layout.bounds
    left, right = (rect.right + 1, bounds.right) if rightwards else (bounds.left, rect.left - 1)
    return _nearest(scene, spot, scene.blocks.touching(Rect(left, rect.top, right, rect.bottom)))


def along_edge(scene: Scene, spot: Spot, kind: EdgeKind) -> Spot:
    targets = [e.target for e in scene.graph.edges if e.source == spot.block and e.kind is kind]
    return _nearest(scene, spot, targets)


def _nearest(scene: Scene, spot: Spot, blocks: list[int]) -> Spot:
    rects = scene.layout.blocks
    here = rects[spot.block]

    def distance(block: int) -> tuple[float, float]:
        return abs(rects[block].top - here.top), abs(rects[block].centre[0] - here.centre[0])

    return Spot(min(blocks, key=distance)) if blocks else spot


def counterpart(old: Scene, spot: Spot, new: Scene) -> Spot | None:
    """The same instruction, else one from the same guest code, else the block itself.

    They are looked for in other blocks only when the block is gone.
    """
    block = old.graph.blocks[spot.block]
    same = new.index_of.get(block.key)
    if same is None and block.stands_for:
        same = new.index_of.get(block.stands_for[0])
    if same is not None and spot.line is None:
        return Spot(same)
    if block.lines:
        line = block.lines[spot.line or 0]
        exact = Focus(frozenset(() if line.value is None else (line.value,)))
        within = None if same is None else [same]
        found = new.find(exact, within) or new.find(
            Focus(addresses=frozenset(line.addresses)), within
        )
        if found:
            return Spot(found.block) if spot.line is None else found
    return None if same is None else Spot(same)
