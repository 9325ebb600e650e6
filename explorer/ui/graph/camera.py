"""Which part of a scene the view shows."""

from dataclasses import dataclass

from explorer.graph.geometry import Point, Rect

MAX_ZOOM = 4.0
EDGE_ROOM = 24


@dataclass
class Camera:
    """The scene's point `x`, `y` is at the top left corner of a view of `width` by `height`."""

    x: float = 0
    y: float = 0
    zoom: float = 1
    width: int = 1
    height: int = 1

    @property
    def area(self) -> Rect:
        return Rect(self.x, self.y, *self.to_scene((self.width, self.height)))

    def to_scene(self, pixel: Point) -> Point:
        return self.x + pixel[0] / self.zoom, self.y + pixel[1] / self.zoom

    def to_view(self, point: Point) -> Point:
        return (point[0] - self.x) * self.zoom, (point[1] - self.y) * self.zoom

    def pin(self, point: Point, pixel: Point) -> None:
        """Move so that a point of the scene is at a pixel of the view."""
        self.x, self.y = point[0] - pixel[0] / self.zoom, point[1] - pixel[1] / self.zoom

    def centre_on(self, point: Point) -> None:
        self.pin(point, (self.width / 2, self.height / 2))

    def zoom_to(self, zoom: float, pixel: Point, bounds: Rect) -> None:
        point = self.to_scene(pixel)
        self.zoom = max(min(zoom, MAX_ZOOM), self.fitting_zoom(bounds) / 2)
        self.pin(point, pixel)

    def fitting_zoom(self, bounds: Rect) -> float:
        return min(1, self.width / bounds.width, self.height / bounds.height)

    def reveal(self, rect: Rect) -> None:
        """Scroll a little for something near, and centre on something far."""
        area, room = self.area, EDGE_ROOM / self.zoom
        if not area.top - area.height / 2 < rect.top < area.bottom + area.height / 2:
            self.centre_on(rect.centre)
        # Where not all of it fits, its top left corner wins.
        self.x = min(max(self.x, rect.right - area.width), rect.left)
        self.y = min(max(self.y, rect.bottom + room - area.height), rect.top - room)

    def keep_within(self, bounds: Rect) -> None:
        """Leave some of the scene in view."""
        area, room = self.area, 2 * EDGE_ROOM / self.zoom
        self.x = min(max(self.x, bounds.left + room - area.width), bounds.right - room)
        self.y = min(max(self.y, bounds.top + room - area.height), bounds.bottom - room)
