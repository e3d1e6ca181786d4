"""The order in which CTIDPCSS labels rows: out from the centres, along mutual proximity."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from srclib._types import Floats, Ints
from srclib.geometry.neighbors import Neighbors
from srclib.loop import RETRY, State


def mutual_proximity(neighbors: Neighbors) -> Floats:
    """How strongly a row's neighbourhood points at each neighbour, times the same in reverse."""
    n, k = neighbors.indices.shape
    squares = neighbors.distances**2
    rows, columns = np.repeat(np.arange(n), k), neighbors.indices.ravel()
    weights = np.exp(-squares / (squares.mean() or 1.0)).ravel()
    closeness = sparse.csr_array((weights, (rows, columns)), shape=(n, n))
    members = sparse.csr_array((np.ones(n * k), (rows, columns)), shape=(n, n))
    degree = (members @ closeness + closeness) / (k + 1)
    return (degree[rows, columns] * degree[columns, rows]).reshape(n, k)


def along_proximity(state: State, first: Ints, k: int) -> Iterator[Ints]:
    """Batches until no row waits. Each row nominates its unlabelled neighbour of most proximity."""
    lists = state.geometry.neighbors(k)
    proximity = mutual_proximity(lists).round(12)  # exp's last bit must not break a tie
    links = np.take_along_axis(lists.indices, np.argsort(-proximity, kind="stable"), axis=1)
    rows = first[state.labels[first] == RETRY]
    while len(rows) or len(state.unlabeled):
        if not len(rows):  # a new chain starts with the tenth that lies nearest to the labelled set
            waiting = state.unlabeled
            order = np.argsort(state.nearest_labeled(waiting, 1).distances[:, 0], kind="stable")
            rows = np.sort(waiting[order[: math.ceil(len(waiting) / 10)]])
        yield rows
        free = state.labels[links[rows]] == RETRY
        rows = np.unique(links[rows, free.argmax(axis=1)][free.any(axis=1)])
