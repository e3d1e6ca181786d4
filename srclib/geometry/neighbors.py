"""Exact nearest neighbours. Equal distances go to the lower row index."""

from typing import NamedTuple

import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry._native import TILE
from srclib.geometry.batch import source_for
from srclib.geometry.leaves import NO_BOXES, Leaves, boxes_pay, kd_leaves
from srclib.geometry.search import (
    EQUAL,
    HIGHER,
    NOBODY,
    UNEQUAL,
    UNRANKED,
    Candidates,
    Queries,
    merge_block,
)
from srclib.geometry.threads import over_blocks
from srclib.geometry.tiles import NO_TABLE

LEAST_PREPARED = 50_000  # references, from which the leaves are made before the first query


class Neighbors(NamedTuple):
    """For each query, a row of ``distances`` and a row of ``indices``, nearest first."""

    distances: Floats
    indices: Ints

    @classmethod
    def empty(cls, n_queries: int, k: int) -> "Neighbors":
        """``n_queries`` lists of ``k`` places, all infinitely far and of index ``NOBODY``."""
        return cls(np.full((n_queries, k), np.inf), np.full((n_queries, k), NOBODY))

    def first(self, k: int) -> "Neighbors":
        """The same lists, cut to their ``k`` nearest entries."""
        return Neighbors(self.distances[:, :k], self.indices[:, :k])

    def of(self, queries: Ints) -> "Neighbors":
        """A copy of the lists at the positions ``queries``."""
        return Neighbors(self.distances.take(queries, 0), self.indices.take(queries, 0))


def merge(
    lists: Neighbors,
    X: Floats,
    queries: Ints,
    references: Ints,
    start: Ints | None = None,
    stop: Ints | None = None,
    verbose: bool = False,
    table: Floats = NO_TABLE,
) -> Neighbors:
    """Merge ``references[start[q]:stop[q]]`` (by default, all) into each list q, in place.

    ``lists`` has a row for each of ``queries``. ``verbose`` shows a progress bar, and ``table`` may
    hold the squared distances of all pairs, as ``Geometry.table`` does.
    """
    starts = np.zeros(len(queries), np.int64)
    if start is not None:
        starts[:] = start
    positions = np.arange(len(references))
    ranks = own_ranks = UNRANKED
    if stop is not None:  # an earlier position has a higher rank
        ranks = -positions.astype(np.float64)
        own_ranks = -stop.astype(np.float64)
    rows = np.array(queries, np.int64)
    asking = Queries(rows, np.arange(len(rows)), starts, own_ranks, NO_BOXES)
    candidates = Candidates(references[positions], positions, ranks, NO_BOXES)
    _search(lists, X, asking, candidates, table, verbose)
    return lists


def nearest_rows(X: Floats, k: int, verbose: bool = False, table: Floats = NO_TABLE) -> Neighbors:
    """The ``k`` nearest other rows of every row, or all of them if there are fewer."""
    rows = np.arange(len(X))
    lists = Neighbors.empty(len(X), min(k, len(X) - 1))
    return merge(lists, X, rows, rows, verbose=verbose, table=table)


def nearest_to(queries: Floats, references: Floats, k: int) -> Neighbors:
    """The ``k`` nearest rows of ``references`` for each row of ``queries``."""
    return References(references).nearest_to(queries, k)


def first_copies(X: Floats) -> Ints:
    """For each row, the first row that equals it."""
    as_bytes = X.view(f"V{X.itemsize * X.shape[1]}").ravel()
    _, first, group = np.unique(as_bytes, return_index=True, return_inverse=True)
    return first[group]


class References:
    """Rows among which new points find their neighbours. Their leaves are kept between calls."""

    def __init__(self, X: Floats) -> None:
        self.X = np.require(X, np.float64, ["C", "W"])
        self._leaves = Leaves(np.arange(len(X)), NO_BOXES)
        self._sample = None  # one row of each leaf
        if len(X) >= LEAST_PREPARED and boxes_pay(X, len(X), len(X)):
            self._make_leaves(len(X))
            self._sample = References(self.X[self._leaves.order[::TILE]])

    def nearest_to(self, queries: Floats, k: int) -> Neighbors:
        X = self.X
        Q = np.array(queries, np.float64, order="C")
        if Q.shape[1:] != X.shape[1:]:
            raise ValueError(f"The queries have the shape {Q.shape}, and the references {X.shape}.")
        lists = Neighbors.empty(len(Q), min(k, len(X)))
        if self._sample is not None and k <= len(self._sample.X):
            # The true neighbours are no farther than the sample's, which rules out most leaves.
            lists.distances[:] = self._sample.nearest_to(Q, k).distances[:, -1:]
        self._make_leaves(len(Q))
        own = Leaves(np.arange(len(Q)), NO_BOXES)
        if self._is_boxed and len(Q):
            own = kd_leaves(Q, own.order)
        asking = Queries(own.order, own.order, np.zeros_like(own.order), UNRANKED, own.boxes)
        rows, boxes = self._leaves
        _serve(lists, Q, asking, X, Candidates(rows, rows, UNRANKED, boxes))
        return lists

    @property
    def _is_boxed(self) -> bool:
        return self._leaves.boxes.lows.size > 0

    def _make_leaves(self, n_queries: int) -> None:
        if not self._is_boxed and boxes_pay(self.X, n_queries, len(self.X)):
            self._leaves = kd_leaves(self.X, np.arange(len(self.X)))


class GrowingNeighbors:
    """Each row's ``k`` nearest members of a set that only grows.

    A list is brought up to date when it is asked for, against the members that joined since it was
    last asked for. So no pair is measured twice. With ``density``, a row sees only those members
    that are strictly denser than itself. ``table`` is as for ``merge``.
    """

    def __init__(
        self, X: Floats, k: int, density: Floats | None = None, table: Floats = NO_TABLE
    ) -> None:
        self.X = X
        self.density = density
        self.table = table
        self.lists = Neighbors.empty(len(X), k)
        self.seen = np.zeros(len(X), np.int64)

    def update(
        self, rows: Ints, members: Ints, groups: Ints | None = None, own_group: bool = False
    ) -> None:
        """Refresh the lists of ``rows``. ``members`` must extend what each saw last, in order.

        ``groups`` gives each row of X a whole number. A row then sees only the members of other
        groups or, with ``own_group``, only those of its own.
        """
        stale = np.zeros(len(self.seen), bool)  # a mask, since a row may be named twice
        stale[rows] = self.seen[rows] < len(members)
        (rows,) = stale.nonzero()
        if not len(rows):
            return
        starts = self.seen[rows]
        self.seen[rows] = len(members)
        positions = np.arange(starts[starts.argmin()], len(members))  # quicker than `min`

        ranking = self.density
        takes = HIGHER
        if groups is not None:
            ranking = groups.astype(np.float64)
            takes = EQUAL if own_group else UNEQUAL
        ranks = own_ranks = UNRANKED
        if ranking is not None:
            ranks = ranking[members]
            own_ranks = ranking[rows]
        asking = Queries(rows, rows, starts, own_ranks, NO_BOXES, takes)
        candidates = Candidates(members[positions], positions, ranks, NO_BOXES)
        _search(self.lists, self.X, asking, candidates, self.table)

    def forget(self, rows: Ints) -> None:
        """Empty the lists of ``rows``, so that they can follow another set."""
        self.lists.distances[rows] = np.inf
        self.lists.indices[rows] = NOBODY
        self.seen[rows] = 0


def _search(
    lists: Neighbors,
    X: Floats,
    queries: Queries,
    candidates: Candidates,
    table: Floats,
    verbose: bool = False,
) -> None:
    """Merge the candidates into the lists. If boxes pay, first order both sides by their leaves."""
    if boxes_pay(X, len(queries.rows), len(candidates.rows)):
        own = kd_leaves(X, queries.rows)
        same_rows = np.array_equal(queries.rows, candidates.rows)
        theirs = own if same_rows else kd_leaves(X, candidates.rows)
        queries = Queries(
            queries.rows[own.order],
            queries.lists[own.order],
            queries.starts[own.order],
            queries.ranks[own.order] if len(queries.ranks) else UNRANKED,
            own.boxes,
            queries.takes,
        )
        candidates = Candidates(
            candidates.rows[theirs.order],
            candidates.positions[theirs.order],
            candidates.ranks,
            theirs.boxes,
        )
    _serve(lists, X, queries, X, candidates, table, verbose)


def _serve(
    lists: Neighbors,
    Q: Floats,
    queries: Queries,
    X: Floats,
    candidates: Candidates,
    table: Floats = NO_TABLE,
    verbose: bool = False,
) -> None:
    if not lists.indices.size:
        return
    source = source_for(Q, queries.rows, X, candidates.rows, table, k=lists.indices.shape[1])
    inputs = lists.distances, lists.indices, source, queries, candidates, Q is X
    title = "neighbours" if verbose else None
    over_blocks(merge_block, inputs, len(queries.rows), len(candidates.rows), title)
