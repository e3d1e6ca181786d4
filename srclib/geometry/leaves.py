"""Two ways to rule pairs out unmeasured: the boxes of a k-d tree's leaves, and a float32 screen.

They only save time: a pair that they cannot rule out is measured exactly. Queries are rows of Q,
and references are rows of X, which is often the same array.
"""

from typing import Any

import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry._native import LANES, TILE, at_most, count_bits, lowest_bit, measure_tile
from srclib.geometry.compiling import compiled, helper, unsigned
from srclib.geometry.tiles import measure_pairs, transpose

MOST_BOX_FEATURES = 16  # with more, nearly all boxes touch
LEAST_BOXED = 256  # rows on each side, under which ordering them costs more than it saves
LEAST_SCREENED = 32  # the same for the screen

Screen = tuple[np.ndarray, np.ndarray]
Source = tuple[Floats, Floats, Floats, np.ndarray, np.ndarray]  # Q, X, a table and a screen
NO_BOXES = np.empty((2, 0, 0))
NO_SCREEN = np.empty((0, 0), np.float32), np.empty((0, 0, 0), np.float32)


def boxes_pay(X: Floats, n_queries: int, n_references: int) -> bool:
    return X.shape[1] <= MOST_BOX_FEATURES and min(n_queries, n_references) >= LEAST_BOXED


def source_for(Q: Floats, queries: Ints, X: Floats, references: Ints, table: Floats) -> Source:
    """Where these pairs' distances will come from: the table if there is one, or else the rows."""
    enough = min(len(queries), len(references) // 8) >= LEAST_SCREENED
    screened = enough and 4 < X.shape[1] < 50_000 and not len(table)
    left, right = make_screen(Q, queries, X, references) if screened else NO_SCREEN
    return Q, X, table, left, right


def in_leaves(X: Floats) -> tuple[Floats, Ints, Floats]:
    """X in the order of ``kd_leaves``, that order, and the boxes, if they pay."""
    if not boxes_pay(X, len(X), len(X)):
        return X, np.arange(len(X)), NO_BOXES
    order, boxes = kd_leaves(X, np.arange(len(X)))
    return X.take(order, axis=0), order, boxes


@compiled
def kd_leaves(X: Floats, rows: Ints) -> tuple[Ints, Floats]:
    """Order ``rows`` so that every ``TILE`` of them are a leaf of a k-d tree.

    Returns positions in ``rows``, and each leaf's box as ``boxes[low or high, feature, leaf]``.
    """
    n_leaves = -(-len(rows) // TILE)
    order, values = np.empty(len(rows), np.int64), np.empty(len(rows))
    boxes, ends = np.empty((2, X.shape[1], n_leaves)), np.empty(n_leaves, np.int64)
    for slot in range(len(rows)):
        order[slot] = slot
    leaf, ends[0] = 0, n_leaves  # the node that starts at a leaf ends before `ends[leaf]`
    while leaf < n_leaves:
        start, stop = leaf * TILE, min(ends[leaf] * TILE, len(rows))
        step = 1 if stop - start <= TILE else (stop - start) // 32  # a sample picks the feature
        widest, most = 0, 0.0  # the feature of the greatest variance
        for f in range(X.shape[1]):
            low, high, origin, total, total_sq = np.inf, -np.inf, X[rows[order[start]], f], 0.0, 0.0
            for slot in range(start, stop, step):
                x = X[rows[order[slot]], f]
                low, high = min(low, x), max(high, x)
                total, total_sq = total + (x - origin), total_sq + (x - origin) ** 2
            boxes[0, f, leaf], boxes[1, f, leaf] = low, high
            scatter = total_sq - total * total / -((start - stop) // step)
            if scatter > most:
                widest, most = f, scatter
        if stop - start <= TILE:
            leaf += 1
            continue
        middle = (leaf + ends[leaf]) // 2
        ends[middle], ends[leaf] = ends[leaf], middle
        for slot in range(start, stop):
            values[slot] = X[rows[order[slot]], widest]
        _partition(values, order, start, middle * TILE, stop)
    return order, boxes


@helper
def _partition(values: Floats, order: Ints, start: int, middle: int, stop: int) -> None:
    """Quickselect: move the least of ``values[start:stop]`` before ``middle``, with ``order``."""
    while start < middle < stop:
        pivot = values[start + (stop * 7919 + start * 104729) % (stop - start)]
        split = start
        for ties_too in range(2):  # the second pass gets past a pivot that is the least value
            for slot in range(start, stop):  # without a branch, which could not be predicted
                i, j = unsigned(slot), unsigned(split)
                value = values[i]
                values[i], values[j], order[i], order[j] = values[j], value, order[j], order[i]
                split += (value < pivot) | ((value == pivot) & (ties_too == 1))
            if split > start:
                break
        if split <= middle:
            start = split
        elif ties_too:
            return
        else:
            stop = split


@helper
def measure_boxes(
    lows: Floats, highs: Floats, low: Floats, high: Floats, at: int, out: Floats
) -> None:
    """The least squared distance from each of many boxes to box ``at`` of ``low`` and ``high``.

    With lows and highs exchanged, these are the greatest. Rounding is monotonic and the sums run
    as in ``measure_tile``, so they bound the computed distances with no margin.
    """
    for j in range(len(out)):
        out[j] = 0.0
    for f in range(len(lows)):
        a, b = low[f, at], high[f, at]
        for j in range(len(out)):
            under, over = lows[f, j] - b, a - highs[f, j]
            gap = under if under > over else over
            out[j] += gap * gap if gap > 0 else 0.0


@helper
def near_box(points: Floats, boxes: Floats, leaf: int, bounds: Floats, gaps: Floats) -> int:
    """The mask of the ``points``, from ``as_boxes``, that lie within ``bounds`` of a leaf's box."""
    measure_boxes(points, points, boxes[0], boxes[1], leaf, gaps[0])
    return at_most(gaps, 0, TILE, bounds)


@helper
def as_boxes(X: Floats, rows: Ints, out: Floats) -> None:
    """Write ``rows`` as boxes of no size, in as many features as ``out`` has."""
    for f in range(len(out)):
        for j in range(len(rows)):
            out[f, j] = X[rows[j], f]


@helper
def _margin(n_features: int) -> float:
    """The screen's error is less than this share of N = |a|² + |b|².

    With u = 2⁻²⁴, rounding a and b to float32 moves |a - b|² by at most 4uN, and rounding the norms
    by uN. The d + 2 terms of the product sum to at most 2N in size, so in any order they err by
    2(d + 2)uN, to first order. We allow twice the total, which also covers every float64 rounding.
    """
    return (4 * n_features + 32) * 2.0**-24


@compiled
def make_screen(Q: Floats, queries: Ints, X: Floats, references: Ints) -> Screen:
    """Two float32 matrices whose product is at most the squared distance of every pair.

    With rows centred, and norms shrunk by the margin, a query is (-2a, |a|², 1) and a reference
    (b, 1, |b|²). The references come as tiles.
    """
    d, lanes = X.shape[1], 2 * LANES
    left = np.empty((len(queries), d + 2), np.float32)
    right = np.empty((-(-len(references) // lanes), d + 2, lanes), np.float32)
    center, point = np.empty(d), np.empty(d, np.float32)
    for f in range(d):
        center[f] = 0.0
        for i in range(16):
            center[f] += X[references[i * len(references) // 16], f] / 16
    for i in range(len(queries)):
        left[i, d], left[i, d + 1] = _centered(Q, queries[i], center, point), 1
        for f in range(d):
            left[i, f] = -2 * point[f]
    for slot in range(len(right) * lanes):
        panel, lane = slot // lanes, slot % lanes
        norm = _centered(X, references[min(slot, len(references) - 1)], center, point)
        right[panel, d, lane], right[panel, d + 1, lane] = 1, norm
        for f in range(d):
            right[panel, f, lane] = point[f]
    return left, right


@helper(fastmath={"reassoc"})
def _centered(X: Floats, row: int, center: Floats, point: np.ndarray) -> float:
    """Write the centred row to ``point``, and return its shrunken squared norm."""
    norm = 0.0
    for f in range(len(point)):
        point[f] = X[row, f] - center[f]
        norm += np.float64(point[f]) * np.float64(point[f])
    if norm < 1e30:
        return norm * (1 - _margin(len(point))) - 1e-30  # the last term covers underflow
    for f in range(len(point)):  # too large for float32: no pair of this row is ruled out
        point[f] = 0
    return -np.inf


@helper(_nrt=True)
def workspace(n_features: int) -> Any:
    """Buffers for ``compare_with_leaf``: its caller fills 0 and 1, and reads 1 and 2."""
    return (
        np.empty((2, TILE), np.int64),  # each query's slot in the screen, and its row
        np.empty((2, TILE), np.int64),  # masks: the pairs to look at, and those surely under `low`
        np.empty((TILE, TILE)),  # exact squared distances
        np.empty((TILE, TILE), np.float32),
        np.empty((TILE // LANES, n_features, LANES)),
        np.empty((3, TILE * TILE), np.int64),
        np.empty(TILE * TILE),
    )


@helper
def compare_with_leaf(
    source: Source, leaf: int, columns: Ints, low: float, highs: Floats, work: Any
) -> int:
    """Compare a query i for each of ``highs`` with the rows ``columns`` of a leaf.

    Of the pairs in ``masks[0, i]``, those surely over ``highs[i]`` leave, and those surely at most
    ``low`` move to ``masks[1, i]``, if ``low`` is positive. The rest get their exact ``sq_dists``.
    Returns the mask of the queries that have any of those.
    """
    queries, masks, sq_dists, rough, tile, pairs, exact = work
    Q, X, table, left, right = source
    n, width, d = len(highs), len(columns), X.shape[1]
    if len(left):
        panels = right[leaf * TILE // (2 * LANES) :]
        measure_tile(left, queries[0, :n], panels, width, rough)
        largest, n_open, busy = 0.0, 0, 0
        for j in range(width if low > 0 else 0):
            largest = max(largest, abs(panels[j // (2 * LANES), d + 1, j % (2 * LANES)]))
        for i in range(n):
            mask, under = masks[0, i] & at_most(rough, i, TILE, highs[i]), 0
            if low > 0 and mask:
                sure = low - 3 * _margin(d) * (abs(left[queries[0, i], d]) + largest) - 1e-29
                under = mask & at_most(rough, i, TILE, sure) if sure > 0 else 0
            masks[0, i], masks[1, i] = mask ^ under, under
            n_open, busy = n_open + count_bits(mask ^ under), busy | int(mask != under) << i
        if 4 * n_open < (n + 4) * width:  # or else measuring the whole tile is faster
            at, rest = 0, busy
            while rest:
                i, rest = lowest_bit(rest), rest & (rest - 1)
                mask = masks[0, i]
                while mask:
                    j, mask = lowest_bit(mask), mask & (mask - 1)
                    pairs[0, at], pairs[1, at] = queries[1, i], columns[j]
                    pairs[2, at], at = i * TILE + j, at + 1
            measure_pairs(Q, pairs[0, :at], X, pairs[1, :at], exact)
            for pair in range(at):
                sq_dists.flat[pairs[2, pair]] = exact[pair]
            return busy
        for i in range(n):
            masks[0, i] |= masks[1, i]
    if len(table):
        for i in range(n):
            for j in range(width):
                sq_dists[i, j] = table[unsigned(queries[1, i]), unsigned(columns[j])]
    else:
        transpose(X, columns, tile)
        measure_tile(Q, queries[1, :n], tile, width, sq_dists)
    busy = 0
    for i in range(n):
        mask = masks[0, i] & at_most(sq_dists, i, width, highs[i])
        under = mask & at_most(sq_dists, i, width, low) if low > 0 else 0
        masks[0, i], masks[1, i], busy = mask ^ under, under, busy | int(mask != under) << i
    return busy
