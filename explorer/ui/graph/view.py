"""Shows a scene: pans, zooms, selects, and holds still when the scene is replaced."""

import html
from collections.abc import Callable, Iterator
from itertools import islice
from math import dist

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from explorer.graph import metrics
from explorer.graph.drawing import Look
from explorer.graph.geometry import Point
from explorer.graph.model import Focus, Graph
from explorer.graph.scene import Scene, Spot, arrange
from explorer.graph.walking import counterpart
from explorer.ui import theme
from explorer.ui.collector import let_go
from explorer.ui.graph.camera import EDGE_ROOM, Camera
from explorer.ui.graph.film import TEXT_ZOOM, Film
from explorer.ui.graph.minimap import Minimap, room_taken
from explorer.ui.graph.overview import Overview

OPENING_ZOOM = 0.75
ZOOM_STEP = 1.2
WHEEL_NOTCH = 120
PIXELS_PER_NOTCH = 80
EDGE_TOLERANCE = 4
_FREED_AT_ONCE = 250
ANCHOR_TRIES = 4
PINCH = Qt.NativeGestureType.ZoomNativeGesture


class GraphView(QWidget):
    picked = Signal(Spot)
    """The user selected a block or a line."""
    activated = Signal(Spot)
    """The user double-clicked a line."""
    fold_requested = Signal(str)
    """The user double-clicked the title of the block or region with this key."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 120)
        self.setAccessibleName("Graph")
        self.scene = arrange(Graph())
        self.camera = Camera()
        self.look = Look(theme.current())
        self.minimap = Minimap(self)
        self.minimap.dragged.connect(self._centre_on)
        self._minimap_wanted = True
        self.message = ""
        self._untouched = True
        self.steered = False
        """Whether the user has moved the view, or selected in it, since it opened at the entry."""
        self._overview = Overview(self.scene)
        self._film = Film()
        self._pressed_at: Point | None = None
        self._grabbed: Point | None = None
        self._refresh()

    def show_scene(self, scene: Scene, hold_still: bool = True) -> None:
        """Replace the scene. What is selected, or else mid-view, stays at the same pixel."""
        old, selected = self.scene, self.look.selected
        anchors = islice(self._anchors(), ANCHOR_TRIES if hold_still else 0)
        found = ((spot, counterpart(old, spot, scene)) for spot in anchors)
        pair = next(((spot, twin) for spot, twin in found if twin), None)
        selected = counterpart(old, selected, scene) if selected and hold_still else None
        blocks = old.graph.blocks
        parts = (blocks[at : at + _FREED_AT_ONCE] for at in range(0, len(blocks), _FREED_AT_ONCE))
        let_go(parts, vars(old).values(), [self._overview])
        self.scene, self._overview, self.message = scene, Overview(scene), ""
        self.look = self.look._replace(selected=selected or scene.find(self.look.chosen))
        self._untouched = pair is None
        self.steered &= pair is not None
        if pair:
            before, after = pair
            before = before if after.line is not None else Spot(before.block)
            pixel = self.camera.to_view(old.spot_rect(before).centre)
            self.camera.pin(scene.spot_rect(after).centre, pixel)
        self._refresh()

    def show_message(self, message: str) -> None:
        """Replace the scene with a sentence that says why there is none."""
        self.show_scene(arrange(Graph()), hold_still=False)
        self.message = message

    def set_look(self, look: Look) -> None:
        self.look = look
        self._refresh()

    def select(self, spot: Spot | None, chosen: Focus) -> None:
        """Select and bring into view, without emitting `picked`."""
        self.look = self.look._replace(selected=spot, chosen=chosen)
        if spot:
            self.camera.reveal(self.scene.spot_rect(spot))
            self._steer()
        self._refresh()

    def walk(self, step: Callable[[Scene, Spot], Spot]) -> None:
        """Move the selection. With none, start from the middle of the view."""
        if start := self.look.selected or next(self._anchors(), None):
            spot = step(self.scene, start)
            self.select(spot, Focus())
            self.picked.emit(spot)

    def zoom_by(self, factor: float, pixel: Point | None = None) -> None:
        pixel = pixel or (self.width() / 2, self.height() / 2)
        self.camera.zoom_to(self.camera.zoom * factor, pixel, self.scene.layout.bounds)
        self._moved()

    def fit(self) -> None:
        self.camera.zoom = self.camera.fitting_zoom(self.scene.layout.bounds)
        self._centre_on(QPointF(*self.scene.layout.bounds.centre))

    def centre_selection(self) -> None:
        if self.look.selected:
            self._centre_on(QPointF(*self.scene.spot_rect(self.look.selected).centre))

    def show_minimap(self, wanted: bool) -> None:
        self._minimap_wanted = wanted
        self._refresh()

    def _anchors(self) -> Iterator[Spot]:
        """Places in view, best first."""
        scene, area, selected = self.scene, self.camera.area, self.look.selected
        if selected and area.top <= scene.spot_rect(selected).centre[1] <= area.bottom:
            yield selected
        if scene.graph.blocks and not self.steered:
            yield Spot(0)

        def off_centre(block: int) -> tuple[bool, float]:
            rect = scene.layout.blocks[block]
            return rect.top < area.top, dist((rect.centre[0], rect.top), area.centre)

        for block in sorted(scene.blocks.touching(area), key=off_centre):
            lines = scene.lines_within(block, area)
            yield Spot(block, lines[len(lines) // 2] if lines and lines.start else None)

    def _open(self) -> None:
        """Show all of a small graph, and the entry of a large one at a size that can be read."""
        camera, bounds = self.camera, self.scene.layout.bounds
        width = camera.width - room_taken(camera.width)
        camera.zoom = max(OPENING_ZOOM, min(1, width / bounds.width))
        fits = bounds.width * camera.zoom <= camera.width + EDGE_ROOM or not self.scene.graph.blocks
        width = min(camera.width, max(width, bounds.width * camera.zoom))
        middle = (bounds if fits else self.scene.layout.blocks[0]).centre[0]
        camera.pin((middle, bounds.top), (width / 2, 0))
        if self.scene.graph.blocks:
            camera.x = min(camera.x, self.scene.layout.blocks[0].left - 8)

    def _centre_on(self, point: QPointF) -> None:
        self.camera.centre_on((point.x(), point.y()))
        self._moved()

    def _steer(self) -> None:
        self._untouched, self.steered = False, True

    def _moved(self) -> None:
        self._steer()
        self.camera.keep_within(self.scene.layout.bounds)
        self._refresh()

    def _refresh(self) -> None:
        if self._untouched:
            self._open()
        bounds, area = self.scene.layout.bounds, self.camera.area
        overflows = bounds.height > area.height + 1 or bounds.width > area.width + 1
        self.minimap.setVisible(self._minimap_wanted and overflows)
        self.minimap.follow(self._overview, self.look, bounds, area, QRectF(self.rect()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = self.look.palette
        with QPainter(self) as painter:
            if self.message:
                painter.fillRect(event.rect(), QColor(palette.canvas))
                painter.setPen(QColor(palette.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(24, 0, -24, 0), flags, self.message)
            else:
                ratio = self.devicePixelRatioF()
                painter.drawPixmap(
                    0, 0, self._film.expose(self._overview, self.look, self.camera, ratio)
                )

    def resizeEvent(self, event: QResizeEvent) -> None:
        camera = self.camera
        top_middle = camera.to_scene((camera.width / 2, 0))
        camera.width, camera.height = self.width(), self.height()
        camera.pin(top_middle, (camera.width / 2, 0))
        self._refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / WHEEL_NOTCH), _pixel(event))
            return
        shift = event.pixelDelta()
        if shift.isNull():
            shift = event.angleDelta() * (PIXELS_PER_NOTCH / WHEEL_NOTCH)
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not shift.x():
            shift = shift.transposed()
        self.camera.pin(self.camera.to_scene((0, 0)), (shift.x(), shift.y()))
        self._moved()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = _pixel(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (
            self._pressed_at
            and dist(self._pressed_at, _pixel(event)) >= QApplication.startDragDistance()
        ):
            self._grabbed, self._pressed_at = self.camera.to_scene(self._pressed_at), None
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        if self._grabbed:
            self.camera.pin(self._grabbed, _pixel(event))
            self._moved()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = self._pressed_at is not None
        self._pressed_at = self._grabbed = None
        self.unsetCursor()
        if clicked and event.button() is Qt.MouseButton.LeftButton:
            self.pick_at(_pixel(event))

    def pick_at(self, pixel: Point) -> None:
        if spot := self.scene.spot_at(self.camera.to_scene(pixel)):
            spot = Spot(spot.block) if self.camera.zoom < TEXT_ZOOM else spot
            self._steer()
            self.set_look(self.look._replace(selected=spot, chosen=Focus()))
            self.picked.emit(spot)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        scene, point = self.scene, self.camera.to_scene(_pixel(event))
        spot = scene.spot_at(point)
        if self.camera.zoom < TEXT_ZOOM:
            self.zoom_by(1 / self.camera.zoom, _pixel(event))
        elif spot and spot.line is not None:
            self.activated.emit(spot)
        elif spot:
            self.fold_requested.emit(scene.graph.blocks[spot.block].key)
        elif (edge := scene.edge_at(point, EDGE_TOLERANCE)) is not None:
            self._follow(edge, point)
        elif (region := scene.region_title_at(point)) is not None:
            self.fold_requested.emit(scene.graph.regions[region].key)

    def _follow(self, edge: int, point: Point) -> None:
        """Go to the end of an edge that is farther from the point."""
        route = self.scene.layout.routes[edge]
        source, target, *_ = self.scene.graph.edges[edge]
        spot = Spot(source if dist(route[0], point) > dist(route[-1], point) else target)
        self.select(spot, Focus())
        self.picked.emit(spot)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.PaletteChange:
            self.set_look(self.look._replace(palette=theme.current()))
        elif isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            text = self.describe(self.camera.to_scene((event.x(), event.y())))
            QToolTip.showText(event.globalPos(), text and f"<pre>{html.escape(text)}</pre>", self)
            return True
        elif isinstance(event, QNativeGestureEvent) and event.gestureType() is PINCH:
            self.zoom_by(1 + event.value(), _pixel(event))
        return super().event(event)

    def describe(self, point: Point) -> str:
        """What the picture leaves out at a point: a cut line, a title too small, an edge's ends."""
        graph = self.scene.graph
        if spot := self.scene.spot_at(point):
            block = graph.blocks[spot.block]
            if self.camera.zoom < TEXT_ZOOM:
                return block.title
            text = block.title if spot.line is None else block.lines[spot.line].text
            return "" if metrics.elided(text) == text else text
        index = self.scene.edge_at(point, EDGE_TOLERANCE)
        if index is None:
            return ""
        edge = graph.edges[index]
        ends = f"{graph.blocks[edge.source].title} → {graph.blocks[edge.target].title}"
        return f"{ends}\n{edge.detail or metrics.edge_text(edge)}".strip()


def _pixel(event: QMouseEvent | QWheelEvent | QNativeGestureEvent) -> Point:
    return event.position().x(), event.position().y()
