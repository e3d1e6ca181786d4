"""Exact nearest neighbours. Equal distances go to the lower row index."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry.blocks import over_blocks
from srclib.geometry.leaves import (
    NO_BOXES,
    NO_SCREEN,
    Screen,
    box_squares,
    corners,
    kd_leaves,
    sift,
    sketch,
    workspace,
    worth_boxes,
    worth_screen,
)
from srclib.geometry.tiles import SLACK, compiled, first_bits, helper, unsigned
from srclib.geometry.vectors import LANES, TILE, at_most, count_bits, kth_lane, lowest_bit, near_box

NOBODY = np.iinfo(np.int64).max
_UNRANKED = np.empty(0)


class Neighbors(NamedTuple):
    """For each query, a row of distances and a row of indices, nearest first."""

    distances: Floats
    indices: Ints

    @classmethod
    def empty(cls, n_queries: int, k: int) -> "Neighbors":
        """Lists with no entry yet: infinitely far, and of index ``NOBODY``."""
        return cls(np.full((n_queries, k), np.inf), np.full((n_queries, k), NOBODY))

    def first(self, k: int) -> "Neighbors":
        return Neighbors(self.distances[:, :k], self.indices[:, :k])

    def of(self, queries: Ints) -> "Neighbors":
        """A copy of the lists of some queries."""
        return Neighbors(self.distances.take(queries, 0), self.indices.take(queries, 0))


def merge(
    lists: Neighbors,
    X: Floats,
    queries: Ints,
    references: Ints,
    start: Ints | None = None,
    stop: Ints | None = None,
    verbose: bool = False,
) -> Neighbors:
    """Merge ``references[start[q]:stop[q]]`` (by default, all) into each list q, in place."""
    asked, positions = _asked(queries, 0 if start is None else start), np.arange(len(references))
    ranks: Floats = _UNRANKED if stop is None else -positions.astype(np.float64)
    limits: Floats = _UNRANKED if stop is None else -stop.astype(np.float64)
    _search(lists, X, asked, references, positions, ranks, limits, verbose)
    return lists


def nearest_rows(X: Floats, k: int, verbose: bool = False) -> Neighbors:
    """The ``k`` nearest other rows of every row, or all of them if there are fewer."""
    rows = np.arange(len(X))
    return merge(Neighbors.empty(len(X), min(k, len(X) - 1)), X, rows, rows, verbose=verbose)


def nearest_to(queries: Floats, references: Floats, k: int) -> Neighbors:
    """The ``k`` nearest rows of ``references`` for each new point."""
    return References(references).nearest_to(queries, k)


class References:
    """Rows among which new points find their neighbours. Their leaves are kept between calls."""

    def __init__(self, X: Floats) -> None:
        self.X = np.ascontiguousarray(X)

    def nearest_to(self, queries: Floats, k: int) -> Neighbors:
        n, X = len(self.X), np.concatenate([self.X, np.ascontiguousarray(queries)])
        lists, asked = Neighbors.empty(len(queries), min(k, n)), _asked(np.arange(n, len(X)))
        leaves = self._leaves if worth_boxes(X, len(queries), n) else None
        _search(lists, X, asked, rows := np.arange(n), rows, _UNRANKED, _UNRANKED, leaves=leaves)
        return lists

    @cached_property
    def _leaves(self) -> tuple[Ints, Floats]:
        return kd_leaves(self.X, np.arange(len(self.X)))


class GrowingNeighbors:
    """Each row's ``k`` nearest members of a set that only grows.

    A list is brought up to date when it is asked for, against the members that joined since it was
    last asked for. So no pair is measured twice. With ``density``, a row sees only those members
    that are strictly denser than itself.
    """

    def __init__(self, X: Floats, k: int, density: Floats | None = None) -> None:
        self.X, self.density = X, density
        self.lists = Neighbors.empty(len(X), k)
        self.seen = np.zeros(len(X), np.int64)

    def update(self, rows: Ints, members: Ints) -> None:
        """Refresh the lists of ``rows``. ``members`` must extend what each saw last, in order."""
        asked, positions = _catch_up(self.seen, rows, len(members))
        if len(positions):
            ranks = _UNRANKED, _UNRANKED
            if self.density is not None:
                ranks = self.density[members], self.density[asked[0]]
            _search(self.lists, self.X, asked, members, positions, *ranks)

    def forget(self, rows: Ints) -> None:
        """Empty the lists of ``rows``, so that they can follow another set."""
        self.lists.distances[rows], self.lists.indices[rows], self.seen[rows] = np.inf, NOBODY, 0


def _asked(queries: Ints, start: Ints | int = 0) -> Ints:
    asked = np.empty((3, len(queries)), np.int64)
    asked[0], asked[1], asked[2] = queries, np.arange(len(queries)), start
    return asked


@compiled
def _catch_up(seen: Ints, rows: Ints, n_members: int) -> tuple[Ints, Ints]:
    """Mark ``rows`` as up to date, and return ``asked`` and ``positions`` for making them so."""
    stale, n, least = np.empty((2, len(rows)), np.int64), 0, n_members
    for row in rows:
        if seen[row] < n_members:
            stale[0, n], stale[1, n], least = row, seen[row], min(least, seen[row])
            seen[row], n = n_members, n + 1
    asked, positions = np.empty((3, n), np.int64), np.empty(n_members - least, np.int64)
    for q in range(n):
        asked[0, q], asked[1, q], asked[2, q] = stale[0, q], stale[0, q], stale[1, q]
    for slot in range(len(positions)):
        positions[slot] = least + slot
    return asked, positions


def _search(
    lists: Neighbors,
    X: Floats,
    asked: Ints,
    references: Ints,
    positions: Ints,
    ranks: Floats,
    limits: Floats,
    verbose: bool = False,
    leaves: tuple[Ints, Floats] | None = None,
) -> None:
    """Merge ``references[positions]`` into the lists, with the shortcuts that pay at this size.

    A column q of ``asked`` holds a row, the index of its list, and the first position that it may
    take. If the references have ``ranks``, it takes only those above ``limits[q]``.
    """
    sizes = asked.shape[1], len(positions)
    boxes, screen, columns = (NO_BOXES, NO_BOXES), NO_SCREEN, references[positions]
    if worth_boxes(X, *sizes):
        order, own_boxes = kd_leaves(X, asked[0])
        leaves = (order, own_boxes) if np.array_equal(asked[0], columns) else leaves
        their_order, their_boxes = leaves or kd_leaves(X, columns)
        asked, positions = asked.take(order, axis=1), positions[their_order]
        columns = columns[their_order]
        boxes, limits = (own_boxes, their_boxes), limits[order] if len(limits) else limits
    if worth_screen(X, *sizes):
        screen = sketch(X, asked[0], columns)
    if lists.indices.size:
        inputs = *lists, X, asked, columns, positions, ranks, limits, *boxes, screen
        over_blocks(_merge, inputs, *sizes, "neighbours" if verbose else None)


@compiled
def _merge(
    first: int,
    last: int,
    distances: Floats,
    indices: Ints,
    X: Floats,
    asked: Ints,
    references: Ints,
    positions: Ints,
    ranks: Floats,
    limits: Floats,
    own_boxes: Floats,
    boxes: Floats,
    screen: Screen,
) -> None:
    """Serve the queries from ``first`` to ``last``, a tile at a time, nearest leaves first."""
    work = workspace(X.shape[1])
    active, masks, squares = work[0], work[1], work[2]
    lows, highs, own_lows, own_highs = boxes[0], boxes[1], own_boxes[0], own_boxes[1]
    n_leaves, k = -(-len(positions) // TILE), distances.shape[1] - 1
    to_leaves, bounds, active_bounds = np.empty(n_leaves), np.empty(TILE), np.empty(TILE)
    points = np.empty((len(lows), TILE))
    places, keys = np.empty((n_leaves, TILE)), np.empty((n_leaves, TILE))
    firsts = np.empty((n_leaves, 2), np.int64)  # a leaf's least position and row, once visited
    for leaf in range(n_leaves):
        firsts[leaf, 0] = NOBODY
    for base in range(first, last, TILE):
        size, home, reach = min(TILE, last - base), 0, np.inf
        for j in range(size):
            bounds[j] = distances[asked[1, base + j], k] ** 2 * (1 + SLACK)
        corners(X, asked[0, base : base + size], points)
        box_squares(highs, lows, own_highs, own_lows, base // TILE, to_leaves)
        for leaf in range(n_leaves):
            home = leaf if to_leaves[leaf] < to_leaves[home] else home
        box_squares(lows, highs, own_lows, own_highs, base // TILE, to_leaves)
        for step in range(2 * max(home + 1, n_leaves - home) - 1):
            leaf = home + (step + 1) // 2 if step % 2 else home - step // 2
            if not 0 <= leaf < n_leaves or to_leaves[leaf] > reach:
                continue
            near = near_box(points, boxes, leaf, bounds) & first_bits(size)
            if not near:
                continue
            columns = references[leaf * TILE : (leaf + 1) * TILE]
            n, width, earliest, least_row = 0, len(columns), firsts[leaf, 0], firsts[leaf, 1]
            if earliest == NOBODY:
                least_row = NOBODY
                for j in range(width):
                    places[leaf, j] = position = positions[unsigned(leaf * TILE + j)]
                    keys[leaf, j] = ranks[unsigned(position)] if len(ranks) else 0.0
                    earliest, least_row = min(earliest, position), min(least_row, columns[j])
                firsts[leaf, 0], firsts[leaf, 1] = earliest, least_row
            while near:
                j, near = unsigned(lowest_bit(near)), near & (near - 1)
                q, mask = unsigned(base) + j, first_bits(width)
                if bounds[j] == 0 and least_row > indices[asked[1, q], k]:
                    continue  # its list is full of copies, and any here would lose the tie
                if asked[2, q] > earliest:
                    mask &= ~at_most(places, leaf, width, asked[2, q] - 1)
                if len(ranks):
                    mask &= ~at_most(keys, leaf, width, limits[q])
                active[0, n], active[1, n] = q, asked[0, q]
                masks[0, n], active_bounds[n] = mask, bounds[j]
                n += mask != 0
            busy = sift(X, screen, leaf, columns, 0.0, active_bounds[:n], work) if n else 0
            tighter = busy != 0 and len(lows) > 0
            while busy:
                i, busy = lowest_bit(busy), busy & (busy - 1)
                own, row = asked[1, active[0, i]], active[1, i]
                bounds[active[0, i] - base] = _admit(
                    distances[own], indices[own], row, columns, squares[i:], masks[0, i]
                )
            if tighter:
                reach = 0.0
                for j in range(size):
                    reach = bounds[j] if bounds[j] > reach else reach


@helper(forceinline=True)
def _admit(
    distances: Floats, indices: Ints, own: int, columns: Ints, squares: Floats, mask: int
) -> float:
    """Insert the masked ``columns`` into one list, and return the square that may still enter."""
    last, worst = unsigned(len(distances) - 1), distances[-1]
    # Insertions are slow, so first look for a bound: a quick one, and else by quickselect.
    if count_bits(mask) > len(distances) + 1 and len(distances) < LANES:
        bound = kth_lane(squares, mask, len(distances)) * (1 + SLACK)
        mask &= at_most(squares, 0, len(columns), bound)
    if count_bits(mask) > len(distances) + 4:
        needed = len(distances) + ((mask & at_most(squares, 0, len(columns), 0.0)) != 0)  # itself?
        pivots, kth = mask, np.inf
        while pivots:
            pivot = squares[0, unsigned(lowest_bit(pivots))]
            within = mask & at_most(squares, 0, len(columns), pivot)
            under = at_most(squares, 0, len(columns), pivot * (1 - SLACK) - 1e-300)
            enough = count_bits(within) >= needed
            pivots &= (pivots - 1) & (under if enough else ~within)
            kth = pivot if enough else kth
        mask &= at_most(squares, 0, len(columns), kth * (1 + SLACK))
    while mask:
        j, mask = unsigned(lowest_bit(mask)), mask & (mask - 1)
        row, distance = columns[j], np.sqrt(squares[0, j])
        if row == own or distance > worst or (distance == worst and row > indices[last]):
            continue
        slot = last
        while slot:
            before = slot - unsigned(1)
            if distances[before] < distance or (
                distances[before] == distance and indices[before] < row
            ):
                break
            distances[slot], indices[slot], slot = distances[before], indices[before], before
        distances[slot], indices[slot] = distance, row
        worst = distances[last]
    return float(worst * worst * (1 + SLACK))
