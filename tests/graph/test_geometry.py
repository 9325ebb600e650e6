from explorer.graph.geometry import Rect, RectIndex
from tests.graph.shapes import crosses


def test_the_index_finds_what_a_full_search_finds():
    rects = [
        Rect(n % 7 * 30, n * 13 % 500, n % 7 * 30 + 20, n * 13 % 500 + n**2 % 300)
        for n in range(300)
    ]
    index = RectIndex(rects)
    for top in range(-50, 850, 37):
        area = Rect(25.5, top + 0.5, 100.5, top + 20.5)
        assert index.touching(area) == [n for n, rect in enumerate(rects) if crosses(rect, area)]
