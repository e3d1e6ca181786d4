"""Compare a batch of queries with one leaf of references, and measure as few pairs as possible.

The screen only saves time: a pair that it cannot decide is measured exactly.
"""

from typing import NamedTuple

import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry._native import LANES, TILE, at_most, count_bits, lowest_bit, measure_tile
from srclib.geometry.compiling import helper, inlined
from srclib.geometry.screen import NO_SCREEN, SCREEN_LANES, Screen, margin, screen_for
from srclib.geometry.tiles import look_up, measure_pairs, transpose


class Source(NamedTuple):
    """Where distances come from. Queries are rows of Q, and references of X, which is often Q."""

    Q: Floats
    X: Floats
    table: Floats
    screen: Screen


def source_for(
    Q: Floats, queries: Ints, X: Floats, references: Ints, table: Floats, k: int = 1
) -> Source:
    screen = NO_SCREEN if len(table) else screen_for(Q, queries, X, references, k)
    return Source(Q, X, table, screen)


class Batch(NamedTuple):
    """Up to ``TILE`` queries. A mask has a bit for each of the leaf's rows."""

    slots: Ints  # each one's place among all queries, and so in the screen
    rows: Ints  # its row of Q
    highs: Floats  # the squared distance beyond which it has no use for a pair
    open: Ints  # the mask of its pairs that are still to be judged
    under: Ints  # the mask of its pairs that are known to be near
    sq_dists: Floats  # exact for the open pairs


class Scratch(NamedTuple):
    """Memory that ``compare_with_leaf`` reuses from call to call."""

    rough: np.ndarray  # the screen's products
    tile: Floats
    pair_rows: Ints  # these four list the pairs that are measured one by one
    pair_columns: Ints
    pair_cells: Ints
    pair_sq_dists: Floats


@helper(_nrt=True)
def workspace(n_features: int) -> tuple[Batch, Scratch]:
    batch = Batch(
        slots=np.empty(TILE, np.int64),
        rows=np.empty(TILE, np.int64),
        highs=np.empty(TILE),
        open=np.empty(TILE, np.int64),
        under=np.empty(TILE, np.int64),
        sq_dists=np.empty((TILE, TILE)),
    )
    scratch = Scratch(
        rough=np.empty((TILE, TILE), np.float32),
        tile=np.empty((TILE // LANES, n_features, LANES)),
        pair_rows=np.empty(TILE * TILE, np.int64),
        pair_columns=np.empty(TILE * TILE, np.int64),
        pair_cells=np.empty(TILE * TILE, np.int64),
        pair_sq_dists=np.empty(TILE * TILE),
    )
    return batch, scratch


@inlined
def compare_with_leaf(
    source: Source, leaf: int, columns: Ints, low: float, batch: Batch, n: int, scratch: Scratch
) -> int:
    """Compare the first n queries of ``batch`` with the rows ``columns`` of a leaf.

    Of the open pairs, those surely over their query's high leave, and those surely at most ``low``
    move to ``under``, if ``low`` is positive. The rest get their exact ``sq_dists``. Returns the
    mask of the queries that have any of those.
    """
    width = len(columns)
    if len(source.screen.queries):
        busy, n_open = _sift_roughly(source.screen, leaf, width, low, batch, n, scratch.rough)
        if 4 * n_open < (n + 4) * width:  # or else measuring the whole tile is faster
            if busy:
                _measure_open(source.Q, source.X, columns, busy, batch, scratch)
            return busy
        for i in range(n):
            batch.open[i] |= batch.under[i]
    if len(source.table):
        look_up(source.table, batch.rows[:n], columns, batch.sq_dists)
    else:
        transpose(source.X, columns, scratch.tile)
        measure_tile(source.Q, batch.rows[:n], scratch.tile, width, batch.sq_dists)
    busy = 0
    for i in range(n):
        near = batch.open[i] & at_most(batch.sq_dists, i, width, batch.highs[i])
        under = near & at_most(batch.sq_dists, i, width, low) if low > 0 else 0
        batch.under[i] = under
        batch.open[i] = near & ~under
        busy |= int(near != under) << i
    return busy


@inlined
def _sift_roughly(
    screen: Screen, leaf: int, width: int, low: float, batch: Batch, n: int, rough: np.ndarray
) -> tuple[int, int]:
    """Decide what the screen can. Returns the mask of the busy queries, and their open pairs."""
    d = screen.queries.shape[1] - 2
    panels = screen.references[leaf * TILE // SCREEN_LANES :]
    measure_tile(screen.queries, batch.slots[:n], panels, width, rough)
    largest_norm = 0.0
    if low > 0:
        for j in range(width):
            norm = abs(panels[j // SCREEN_LANES, d + 1, j % SCREEN_LANES])
            largest_norm = max(largest_norm, norm)
    busy = n_open = 0
    for i in range(n):
        near = batch.open[i] & at_most(rough, i, TILE, batch.highs[i])
        under = 0
        if low > 0 and near:
            norms = abs(screen.queries[batch.slots[i], d]) + largest_norm
            sure = low - 3 * margin(d) * norms - 1e-29
            if sure > 0:
                under = near & at_most(rough, i, TILE, sure)
        batch.under[i] = under
        batch.open[i] = near & ~under
        n_open += count_bits(near & ~under)
        busy |= int(near != under) << i
    return busy, n_open


@inlined
def _measure_open(
    Q: Floats, X: Floats, columns: Ints, busy: int, batch: Batch, scratch: Scratch
) -> None:
    """Measure the open pairs of the ``busy`` queries one by one."""
    n_pairs = 0
    while busy:
        i = lowest_bit(busy)
        busy &= busy - 1
        mask = batch.open[i]
        while mask:
            j = lowest_bit(mask)
            mask &= mask - 1
            scratch.pair_rows[n_pairs] = batch.rows[i]
            scratch.pair_columns[n_pairs] = columns[j]
            scratch.pair_cells[n_pairs] = i * TILE + j
            n_pairs += 1
    measure_pairs(Q, scratch.pair_rows[:n_pairs], X, scratch.pair_columns, scratch.pair_sq_dists)
    for pair in range(n_pairs):
        batch.sq_dists.flat[scratch.pair_cells[pair]] = scratch.pair_sq_dists[pair]
