"""Where to draw nodes. Positions are in pixels, and the same graph always gets the same ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csgraph

Positions = dict[str, tuple[float, float]]

COLUMN, ROW = 330, 50
_LINK = 135
_MARGIN = np.array([160, 80])
_PIVOTS, _ROUNDS = 20, 40


def tree(root: str, parents: Mapping[str, str]) -> Positions:
    """Left to right: a row for each leaf, and each parent level with the middle of its children."""
    children = defaultdict(list)
    for child, parent in parents.items():
        children[parent].append(child)
    positions: Positions = {}
    rows = iter(range(len(parents) + 1))

    def place(node: str, depth: int) -> float:
        below = [place(child, depth + 1) for child in children[node]] or [next(rows) * ROW]
        positions[node] = (depth * COLUMN, (below[0] + below[-1]) / 2)
        return positions[node][1]

    place(root, 0)
    return positions


def network(ids: Sequence[str], links: Iterable[tuple[str, str]]) -> Positions:
    """Each connected part laid out on its own, and the parts packed in rows, largest first."""
    number = {node: position for position, node in enumerate(ids)}
    pairs = np.array([(number[a], number[b]) for a, b in links if a != b], int).reshape(-1, 2)
    count, part = csgraph.connected_components(_matrix(len(ids), pairs, np.ones(len(pairs))), directed=False)
    shapes = []
    for members in sorted((np.flatnonzero(part == k) for k in range(count)), key=len, reverse=True):
        inside = np.searchsorted(members, pairs[part[pairs[:, 0]] == part[members[0]]])
        points = _shape(len(members), frozenset(map(tuple, np.sort(inside).tolist()))) * _LINK
        shapes.append((members, points - points.min(axis=0), np.ptp(points, axis=0) + _MARGIN))
    width = np.sqrt(2.2 * sum(size.prod() for *_, size in shapes))
    positions: Positions = {}
    x = y = bottom = 0.0
    for members, points, size in shapes:
        if x and x + size[0] > width:
            x, y = 0.0, bottom
        positions |= {
            ids[m]: (a + x, b + y)
            for m, (a, b) in zip(members.tolist(), points.round().tolist(), strict=True)
        }
        x, bottom = x + float(size[0]), max(bottom, y + float(size[1]))
    return positions


def _matrix(size: int, pairs: NDArray[np.int_], values: NDArray[np.floating]) -> coo_array:
    return coo_array((values, (pairs[:, 0], pairs[:, 1])), shape=(size, size))


@lru_cache(maxsize=64)
def _shape(size: int, links: frozenset[tuple[int, int]]) -> NDArray[np.float32]:
    """Stress majorisation from a pivot scaling: distances on the page follow distances in the graph."""
    if size <= 2:
        return np.array([[0, 0], [1.3, 0]], np.float32)[:size]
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
    for _ in range(_ROUNDS if size > 200 else 4 * _ROUNDS):
        x, y = points.T
        pull = inverse / np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + 1e-4)
        target = (weights @ points + pull.sum(axis=1, keepdims=True) * points - pull @ points) / total
        points += 0.9 * (target - points)
    points -= points.mean(axis=0)
    # Lay the longest axis along the page, and widen it, since names run sideways.
    return points @ np.linalg.svd(points, full_matrices=False)[2].T * np.array([1.3, 0.9], np.float32)
