"""Where to draw nodes. Positions are in pixels, and the same graph always gets the same ones.

Every node has room for its name. A node that is added later takes free room, so nothing else moves.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, count, product, takewhile
from math import ceil, hypot

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.sparse import coo_array, csgraph

Point = tuple[float, float]
Positions = dict[str, Point]

#: In a tree. drawing.js sizes its cards to match.
COLUMN, ROW = 262, 60
_HALF_ROW = ROW // 2
#: In a network: the width and height that a node keeps to itself.
ROOM = (120, 52)
#: Positions are whole steps of this size.
_STEP = (20, 13)
_LINK = 150
_MARGIN = np.array([160, 91])
#: A part with more nodes than this is spread evenly, so that its names fit a screen.
_CROWD = 30
_PAGE_WIDTH = 1300
#: What a laptop shows around a small drawing.
_LEAST_VIEW = (820, 500)
_PIVOTS = 20
#: A part gets so many rounds over its size, within these bounds.
_WORK, _ROUNDS = 16_000, (16, 160)


def tree(root: str, parents: Mapping[str, str], lines: Mapping[str, int]) -> Positions:
    """Left to right: a row for each leaf, and each parent level with its first child.

    ``lines`` are those of the captions on the way to a node. More than two need room around its row.
    """
    children = defaultdict(list)
    for child, parent in parents.items():
        children[parent].append(child)
    positions: Positions = {}

    def place(node: str, depth: int, y: float) -> float:
        """Returns where the next row is free."""
        extra = max(lines.get(node, 0) - 1, 0) // 2
        y = free = y + extra * _HALF_ROW
        for child in children[node]:
            free = place(child, depth + 1, free)
        y = positions[children[node][0]][1] if children[node] else y
        positions[node] = (depth * COLUMN, y)
        return max(free, y + ROW + max(extra - 1, 0) * _HALF_ROW)

    place(root, 0, 0)
    return positions


def branch(positions: Positions, parents: Mapping[str, str]) -> None:
    """Add to a tree's ``positions`` each node that has none, in the free row nearest its parent's."""

    def covered(x: float, y: float) -> set[Point]:
        return {(x, y - _HALF_ROW), (x, y), (x, y + _HALF_ROW)}

    taken = {point for x, y in positions.values() for point in covered(x, y)}
    for node, parent in parents.items():
        if node not in positions:
            x, y = positions[parent]
            near = ((x + COLUMN, y + way * rows * _HALF_ROW) for rows in count() for way in (1, -1))
            positions[node] = next(point for point in near if point[1] >= 0 and point not in taken)
            taken |= covered(*positions[node])


class Board:
    """A network's positions, and the room that is still free."""

    def __init__(self, positions: Mapping[str, Point]) -> None:
        self.positions: Positions = {}
        self._taken: set[tuple[int, int]] = set()
        self._free: dict[str, Iterator[tuple[int, int]]] = {}
        for node, point in positions.items():
            self._put(node, next(self._free_around(point)))
        points = np.array(list(self.positions.values()) or [(0, 0)])
        self._middle = (points.min(axis=0) + points.max(axis=0)) / 2
        self._in_view = np.maximum(np.ptp(points, axis=0), _LEAST_VIEW) / 2

    def add(self, node: str, beside: str) -> None:
        """Place ``node`` about a link's length from another."""
        if beside not in self._free:
            self._free[beside] = self._free_beside(np.array(self.positions[beside]))
        self._put(node, next(self._free[beside]))

    def _free_beside(self, point: NDArray[np.floating]) -> Iterator[tuple[int, int]]:
        """First the room nearby that is in view of the first nodes, and the side away from their middle."""
        outwards = point - self._middle
        start = tuple(point + 60 * outwards / (np.hypot(*outwards) or 1))

        def length(cell: tuple[int, int]) -> float:
            return hypot((cell[0] * _STEP[0] - point[0]) / 1.3, cell[1] * _STEP[1] - point[1]) / _LINK

        def in_view(cell: tuple[int, int]) -> bool:
            """A drawing can grow downwards only."""
            across, down = np.multiply(cell, _STEP) - self._middle
            return bool(abs(across) <= self._in_view[0] and down >= -self._in_view[1])

        nearby = takewhile(lambda cell: length(cell) < 2.6, self._free_around(start))
        cells = chain(filter(in_view, nearby), self._free_around(start))
        return (cell for cell in cells if length(cell) > 0.75)

    def _free_around(self, point: Point) -> Iterator[tuple[int, int]]:
        """Nearest first."""
        i, j = round(point[0] / _STEP[0]), round(point[1] / _STEP[1])
        cells = ((i + di, j + dj) for ring in count() for di, dj in _ring(ring))
        return (cell for cell in cells if cell not in self._taken)

    def _put(self, node: str, cell: tuple[int, int]) -> None:
        (i, j), (wide, high) = cell, (room // step for room, step in zip(ROOM, _STEP, strict=True))
        self.positions[node] = (i * _STEP[0], j * _STEP[1])
        self._taken.update(product(range(i - wide + 1, i + wide), range(j - high + 1, j + high)))


@cache
def _ring(number: int) -> list[tuple[int, int]]:
    """The steps that lead from ``number`` times eight steps away to eight more, nearest first."""
    outer = 8 * (number + 1)
    steps = np.mgrid[-outer : outer + 1, -outer : outer + 1].reshape(2, -1).T
    lengths = np.hypot(*steps.T)
    inside = (lengths >= outer - 8) & (lengths < outer)
    return list(map(tuple, steps[inside][np.argsort(lengths[inside], kind="stable")].tolist()))


def network(ids: Sequence[str], links: Iterable[tuple[str, str]]) -> Positions:
    """Each connected part laid out on its own, and the parts packed together, largest first."""
    return dict(_network(tuple(ids), tuple(links)))


@lru_cache(maxsize=16)
def _network(ids: tuple[str, ...], links: tuple[tuple[str, str], ...]) -> Positions:
    number = {node: position for position, node in enumerate(ids)}
    pairs = np.array([(number[a], number[b]) for a, b in links if a != b], int).reshape(-1, 2)
    parts, part = csgraph.connected_components(_matrix(len(ids), pairs, np.ones(len(pairs))), directed=False)
    shapes = []
    for members in sorted((np.flatnonzero(part == k) for k in range(parts)), key=len, reverse=True):
        inside = np.searchsorted(members, pairs[part[pairs[:, 0]] == part[members[0]]])
        points = _shape(len(members), frozenset(map(tuple, np.sort(inside).tolist()))) * _LINK
        points = _spread(points) if len(members) > _CROWD else points
        shapes.append((members, points - points.min(axis=0), np.ptp(points, axis=0) + _MARGIN))
    wanted: Positions = {}
    for (members, points, _), corner in zip(shapes, _packed([size for *_, size in shapes]), strict=True):
        wanted |= {ids[m]: (x, y) for m, (x, y) in zip(members, (points + corner).tolist(), strict=True)}
    return Board(wanted).positions


def _packed(sizes: Sequence[NDArray[np.floating]]) -> Iterator[Point]:
    """The top left corner of each box, as high as it can be on the page."""
    spans = [ceil(size[0] / _STEP[0]) for size in sizes]
    width = _page_width(sum(size.prod() for size in sizes))
    filled = np.zeros(max(ceil(width / _STEP[0]), *spans))
    for span, (_, height) in zip(spans, sizes, strict=True):
        tops = sliding_window_view(filled, span).max(axis=1)
        left = int(tops.argmin())
        yield left * _STEP[0], tops[left]
        filled[left : left + span] = tops[left] + height


def _spread(points: NDArray[np.floating]) -> NDArray[np.floating]:
    """The same order along each axis, with the dense middle opened and the long arms drawn in."""
    ranks = points.argsort(axis=0).argsort(axis=0) / (len(points) - 1)
    shares = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1)
    area = 2.2 * len(points) * ROOM[0] * ROOM[1]
    width = _page_width(area)
    return (0.8 * ranks + 0.2 * shares) * np.array([width, area / width])


def _page_width(area: float) -> float:
    """A small drawing lies across the screen. A large one grows downwards, where the page scrolls."""
    return float(np.clip(_PAGE_WIDTH, np.sqrt(0.75 * area), np.sqrt(1.4 * area)))


def _matrix(size: int, pairs: NDArray[np.int_], values: NDArray[np.floating]) -> coo_array:
    return coo_array((values, (pairs[:, 0], pairs[:, 1])), shape=(size, size))


@lru_cache(maxsize=256)
def _shape(size: int, links: frozenset[tuple[int, int]]) -> NDArray[np.float32]:
    """Stress majorisation from a pivot scaling: distances on the page follow distances in the graph."""
    if size <= 2:
        return np.array([[0, 0], [1.2, 0]], np.float32)[:size]
    pairs = np.array(sorted(links))
    # A hub's links are longer, to leave room around it.
    lengths = np.sqrt(np.bincount(pairs.ravel())[pairs].max(axis=1) / 6).clip(1)
    wanted = csgraph.shortest_path(_matrix(size, pairs, lengths).tocsr(), directed=False).astype(np.float32)
    rng = np.random.default_rng(0)
    squares = wanted[:, rng.permutation(size)[:_PIVOTS]] ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    start = np.linalg.svd(centred, full_matrices=False)[0][:, :2] * np.sqrt(size) * wanted.mean() / 2
    points = (start + rng.normal(0, 0.3, start.shape)).astype(np.float32)
    np.fill_diagonal(wanted, np.inf)
    inverse = 1 / wanted
    weights = inverse**2
    total = weights.sum(axis=1, keepdims=True)
    for _ in range(int(np.clip(_WORK / size, *_ROUNDS))):
        x, y = points.T
        pull = inverse / np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + 1e-4)
        target = (weights @ points + pull.sum(axis=1, keepdims=True) * points - pull @ points) / total
        points += 0.9 * (target - points)
    points -= points.mean(axis=0)
    # Lay the longest axis along the page, and widen it, since names run sideways.
    return points @ np.linalg.svd(points, full_matrices=False)[2].T * np.array([1.2, 0.8], np.float32)
