"""The order in which CTIDPCSS labels rows: out from the centres, along mutual proximity."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from srclib._types import Floats, Ints
from srclib._validation import checked_result
from srclib.geometry.centers import CenterRule, find_centers
from srclib.geometry.density import PeakTree
from srclib.geometry.neighbors import Neighbors, nearest_to
from srclib.loop import RETRY, State

CenterWeight = Callable[[Floats, Floats], Floats]
Proximity = Callable[[Neighbors], Floats]


def along_proximity(
    state: State,
    percent: float = 2.0,
    kernel: str = "cutoff",
    cutoff: float | None = None,
    center_weight: CenterWeight | None = None,
    center_rule: str | CenterRule = "balance_point",
    n_candidates: int | None = 30,
    n_neighbors: int = 8,
    proximity: Proximity | None = None,
) -> Iterator[Ints]:
    """CTIDPCSS's selector: the rows around the cluster centres, and then chains of neighbours.

    Each newly labelled row nominates its waiting neighbour of most mutual proximity. ``percent``,
    ``kernel``, ``cutoff``, ``center_weight``, ``center_rule``, ``n_candidates``, ``n_neighbors``
    and ``proximity`` are as in ``CTIDPCSS``.
    """
    tree = state.geometry.peak_tree(percent, kernel, cutoff)
    centers = cluster_centers(tree, center_weight, center_rule, n_candidates)
    return chains(state, around(state.X, centers, tree.cutoff), n_neighbors, proximity)


def cluster_centers(
    tree: PeakTree, weigh: CenterWeight | None, rule: str | CenterRule, n_candidates: int | None
) -> Ints:
    if weigh is None:
        return find_centers(tree, rule, n_candidates)
    weights = checked_result("center_weight", weigh(tree.density, tree.delta), tree.delta.shape)
    return find_centers(tree, rule, n_candidates, weights)


def around(X: Floats, centers: Ints, radius: float) -> Ints:
    """The rows that lie within ``radius`` of a centre."""
    gaps = nearest_to(X, X[centers], 1).distances[:, 0]
    return np.flatnonzero(gaps < radius)


def chains(state: State, first: Ints, k: int, proximity: Proximity | None) -> Iterator[Ints]:
    """Batches from ``first`` on, until no row waits or an editor sends a whole new start back."""
    if proximity is None:
        links = state.geometry.of_neighbors(_closest_first, k)
    else:
        links = _closest_first(state.geometry.neighbors(k), proximity)
    rows = first[state.labels[first] == RETRY]
    while len(rows) or len(state.unlabeled):
        is_new_start = not len(rows)
        if is_new_start:
            rows = _nearest_tenth(state)
        yield rows
        if is_new_start and (state.labels[rows] == RETRY).all():
            return
        accepted = rows[state.labels[rows] >= 0]
        rows = _nominees(state, links[accepted])


def mutual_proximity(neighbors: Neighbors) -> Floats:
    """How strongly a row's neighbourhood points at each neighbour, times the same in reverse."""
    n, k = neighbors.indices.shape
    rows = np.repeat(np.arange(n), k)
    columns = neighbors.indices.ravel()
    squares = neighbors.distances**2
    weights = np.exp(-squares / (squares.mean() or 1.0)).ravel()
    closeness = sparse.csr_array((weights, (rows, columns)), shape=(n, n))
    members = sparse.csr_array((np.ones(n * k), (rows, columns)), shape=(n, n))
    # From i to j: the mean closeness to j of the row i and its k neighbours.
    degree = (members @ closeness + closeness) / (k + 1)
    return (degree[rows, columns] * degree[columns, rows]).reshape(n, k)


def _closest_first(neighbors: Neighbors, proximity: Proximity = mutual_proximity) -> Ints:
    """Each row's neighbours, by falling proximity."""
    values = checked_result("proximity", proximity(neighbors), neighbors.indices.shape)
    order = np.argsort(-values.round(12), kind="stable")  # exp's last bit must not break a tie
    return np.take_along_axis(neighbors.indices, order, axis=1)


def _nominees(state: State, links: Ints) -> Ints:
    """The first waiting row in each list of ``links`` that has one."""
    is_waiting = state.labels[links] == RETRY
    firsts = links[np.arange(len(links)), is_waiting.argmax(axis=1)]
    return np.unique(firsts[is_waiting.any(axis=1)])


def _nearest_tenth(state: State) -> Ints:
    """Where new chains start: the tenth of the waiting rows that is nearest to a labelled row."""
    waiting = state.unlabeled
    gaps = state.nearest_labeled(waiting, 1).distances[:, 0]
    nearest_first = waiting[np.argsort(gaps, kind="stable")]
    return np.sort(nearest_first[: math.ceil(len(waiting) / 10)])
