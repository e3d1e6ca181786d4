"""The kernel of every neighbour search: merge candidates into sorted lists."""

from typing import NamedTuple

import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry._native import TILE, at_most, count_bits, lowest_bit
from srclib.geometry.batch import Source, compare_with_leaf, workspace
from srclib.geometry.compiling import compiled, helper, inlined, unsigned
from srclib.geometry.leaves import Boxes, as_boxes, greatest_distances, least_distances, near_box
from srclib.geometry.tiles import SLACK, first_bits

NOBODY = np.iinfo(np.int64).max
UNRANKED = np.empty(0)
# Which candidates a query takes, by how their ranks compare with its own.
HIGHER = 0
EQUAL = 1
UNEQUAL = 2


class Queries(NamedTuple):
    """The rows that look for neighbours, in the order of their leaves if they have boxes."""

    rows: Ints
    lists: Ints  # the index of each one's list
    starts: Ints  # it takes only the candidates from this position on,
    ranks: Floats  # and, unless these are UNRANKED, only those whose rank is as `takes` says
    boxes: Boxes
    takes: int = HIGHER


class Candidates(NamedTuple):
    """The rows that may enter the lists, in the order of their leaves if they have boxes."""

    rows: Ints
    positions: Ints  # each one's place in the caller's order
    ranks: Floats  # by position
    boxes: Boxes


class _LeafNotes(NamedTuple):
    """For each leaf of candidates, what its first visit has found out."""

    least_position: Ints  # NOBODY before that visit
    least_row: Ints
    positions: Floats  # a row for each leaf, as `at_most` needs them
    ranks: Floats


@compiled
def merge_block(
    first: int,
    last: int,
    distances: Floats,
    indices: Ints,
    source: Source,
    queries: Queries,
    candidates: Candidates,
    among_themselves: bool,
) -> None:
    """Serve the queries from ``first`` to ``last``, a tile at a time, nearest leaves first."""
    n_leaves = -(-len(candidates.rows) // TILE)
    batch, scratch = workspace(source.Q.shape[1])
    notes = _blank_notes(n_leaves)
    to_leaves = np.empty(n_leaves)
    points = np.empty((len(candidates.boxes.lows), TILE))
    bounds = np.empty(TILE)  # for each query, the squared distance beyond which nothing enters
    for base in range(first, last, TILE):
        size = min(TILE, last - base)
        for j in range(size):
            bounds[j] = distances[queries.lists[base + j], -1] ** 2 * (1 + SLACK)
        reach = np.inf  # the greatest of the bounds
        as_boxes(source.Q, queries.rows[base : base + size], points)
        home = _home_leaf(candidates.boxes, queries.boxes, base // TILE, to_leaves)
        least_distances(candidates.boxes, queries.boxes, base // TILE, to_leaves)
        for step in range(2 * max(home + 1, n_leaves - home) - 1):  # outward, on both sides in turn
            leaf = home + (step + 1) // 2 if step % 2 else home - step // 2
            if not 0 <= leaf < n_leaves or to_leaves[leaf] > reach:
                continue
            near = near_box(points, candidates.boxes, leaf, bounds, batch.sq_dists)
            near &= first_bits(size)
            if not near:
                continue
            columns = candidates.rows[leaf * TILE : (leaf + 1) * TILE]
            if notes.least_position[leaf] == NOBODY:
                _take_notes(candidates, leaf, notes)

            n = 0  # the queries that may gain from this leaf form a batch
            while near:
                j = unsigned(lowest_bit(near))
                near &= near - 1
                q = unsigned(base) + j
                if bounds[j] == 0 and notes.least_row[leaf] > indices[queries.lists[q], -1]:
                    continue  # its list is full of copies, and any here would lose the tie
                allowed = _allowed(queries, q, notes, leaf, len(columns))
                batch.slots[n] = q
                batch.rows[n] = queries.rows[q]
                batch.highs[n] = bounds[j]
                batch.open[n] = allowed
                n += allowed != 0
            if not n:
                continue

            busy = compare_with_leaf(source, leaf, columns, 0.0, batch, n, scratch)
            tighter = busy != 0 and len(points) > 0
            while busy:
                i = lowest_bit(busy)
                busy &= busy - 1
                own = queries.lists[batch.slots[i]]
                itself = batch.rows[i] if among_themselves else -1
                bounds[batch.slots[i] - base] = _admit(
                    distances[own], indices[own], itself, columns, batch.sq_dists[i:], batch.open[i]
                )
            if tighter:
                reach = 0.0
                for j in range(size):
                    reach = bounds[j] if bounds[j] > reach else reach


@helper(_nrt=True)
def _blank_notes(n_leaves: int) -> _LeafNotes:
    least_position = np.empty(n_leaves, np.int64)
    for leaf in range(n_leaves):
        least_position[leaf] = NOBODY
    least_row = np.empty(n_leaves, np.int64)
    shape = n_leaves, TILE
    return _LeafNotes(least_position, least_row, np.empty(shape), np.empty(shape))


@helper
def _take_notes(candidates: Candidates, leaf: int, notes: _LeafNotes) -> None:
    least_position = least_row = NOBODY
    for j in range(min(TILE, len(candidates.rows) - leaf * TILE)):
        slot = unsigned(leaf * TILE + j)
        position = candidates.positions[slot]
        notes.positions[leaf, j] = position
        if len(candidates.ranks):
            notes.ranks[leaf, j] = candidates.ranks[unsigned(position)]
        least_position = min(least_position, position)
        least_row = min(least_row, candidates.rows[slot])
    notes.least_position[leaf] = least_position
    notes.least_row[leaf] = least_row


@helper
def _home_leaf(boxes: Boxes, others: Boxes, at: int, scratch: Floats) -> int:
    """The box whose farthest point is nearest to box ``at`` of ``others``."""
    greatest_distances(boxes, others, at, scratch)
    home = 0
    for leaf in range(len(scratch)):
        if scratch[leaf] < scratch[home]:
            home = leaf
    return home


@inlined
def _allowed(queries: Queries, q: int, notes: _LeafNotes, leaf: int, width: int) -> int:
    """The mask of a leaf's rows that query q may take."""
    mask = first_bits(width)
    if queries.starts[q] > notes.least_position[leaf]:
        mask &= ~at_most(notes.positions, leaf, width, queries.starts[q] - 1)
    if not len(queries.ranks):
        return mask
    not_higher = at_most(notes.ranks, leaf, width, queries.ranks[q])
    if queries.takes == HIGHER:
        return mask & ~not_higher
    lower = at_most(notes.ranks, leaf, width, queries.ranks[q] - 1)  # these ranks are whole numbers
    equal = not_higher & ~lower
    return mask & (equal if queries.takes == EQUAL else ~equal)


@inlined
def _admit(
    distances: Floats, indices: Ints, itself: int, columns: Ints, sq_dists: Floats, mask: int
) -> float:
    """Insert the masked ``columns`` into one list, and return the bound for entering it."""
    if count_bits(mask) > len(distances) + 4:  # insertions are slow
        mask = _nearest_few(sq_dists, len(columns), mask, len(distances))
    last = unsigned(len(distances) - 1)
    worst = distances[last]
    while mask:
        j = unsigned(lowest_bit(mask))
        mask &= mask - 1
        row = columns[j]
        distance = np.sqrt(sq_dists[0, j])
        if row == itself or distance > worst or (distance == worst and row > indices[last]):
            continue
        slot = last
        while slot:
            before = slot - unsigned(1)
            if distances[before] < distance:
                break
            if distances[before] == distance and indices[before] < row:
                break
            distances[slot] = distances[before]
            indices[slot] = indices[before]
            slot = before
        distances[slot] = distance
        indices[slot] = row
        worst = distances[last]
    return float(worst * worst * (1 + SLACK))


@inlined
def _nearest_few(sq_dists: Floats, width: int, mask: int, k: int) -> int:
    """Quickselect: narrow ``mask`` to the k least of ``sq_dists[0]``, and all that may tie."""
    may_be_itself = (mask & at_most(sq_dists, 0, width, 0.0)) != 0
    needed = k + may_be_itself
    kth = np.inf
    pivots = mask
    while pivots:
        pivot = sq_dists[0, unsigned(lowest_bit(pivots))]
        within = mask & at_most(sq_dists, 0, width, pivot)
        under = at_most(sq_dists, 0, width, pivot * (1 - SLACK) - 1e-300)
        enough = count_bits(within) >= needed
        pivots &= pivots - 1
        pivots &= under if enough else ~within
        kth = pivot if enough else kth
    return mask & at_most(sq_dists, 0, width, kth * (1 + SLACK))
