"""What a row's neighbour list says about it."""

from typing import NamedTuple

import numpy as np

from srclib._types import Floats, Ints, Mask
from srclib.geometry._native import WIDTH, dot
from srclib.geometry.compiling import compiled
from srclib.geometry.neighbors import Neighbors, first_copies, nearest_rows, nearest_to
from srclib.geometry.tiles import NO_TABLE

MOST_NATURAL_NEIGHBORS = 128  # a heap of duplicates would raise the count up to the heap's size


def outlier_factor(neighbors: Neighbors) -> Floats:
    """The mean density of a row's ``neighbors`` over its own. A density is 1 / mean distance."""
    spread = neighbors.distances.mean(axis=1)
    positive = spread[spread > 0]
    density = 1 / np.maximum(spread, positive.min() if len(positive) else 1.0)
    return density[neighbors.indices].mean(axis=1) / density


class NaturalNeighbors(NamedTuple):
    """The ``distances`` and ``indices`` of each row's λ nearest rows.

    ``mutual`` marks those that also count the row among their own λ nearest.
    """

    distances: Floats
    indices: Ints
    mutual: Mask


def natural_neighbors(
    X: Floats, verbose: bool = False, table: Floats = NO_TABLE
) -> NaturalNeighbors:
    """Widen all lists until the number of rows that are in nobody's list stops falling."""
    n = len(X)
    lists = nearest_rows(X, 16, verbose, table)
    listed = np.zeros(n, bool)
    size, n_listed = 0, 0
    while size < min(n - 1, MOST_NATURAL_NEIGHBORS):
        if size == lists.indices.shape[1]:
            lists = _among_copies(X, min(3 * size, MOST_NATURAL_NEIGHBORS), verbose, table)
        listed[lists.indices[:, size]] = True
        size += 1
        if size >= 3 and listed.sum() == n_listed:
            break
        n_listed = listed.sum()
    distances, indices = lists.first(size)
    # A row is in another's list unless it would sort after that list's last entry.
    reach, last = distances[:, -1:].ravel()[indices], indices[:, -1:].ravel()[indices]
    mutual = (distances < reach) | ((distances == reach) & (np.arange(n)[:, None] <= last))
    return NaturalNeighbors(distances, indices, mutual)


def _among_copies(X: Floats, k: int, verbose: bool, table: Floats) -> Neighbors:
    """``nearest_rows``, with one search for all copies of a row if there are many."""
    first, copy_of = np.unique(first_copies(X), return_inverse=True)
    if len(first) > len(X) / 2:
        return nearest_rows(X, k, verbose, table)
    distances, indices = nearest_to(X[first], X, k + 1).of(copy_of)
    is_other = indices != np.arange(len(X))[:, None]
    is_other[is_other.all(axis=1), -1] = False  # a late copy is not in its own list
    return Neighbors(distances[is_other].reshape(len(X), -1), indices[is_other].reshape(len(X), -1))


@compiled
def local_mean_distances(
    X: Floats, rows: Ints, neighbors: Ints, labels: Ints, n_classes: int
) -> Floats:
    """For each row and class, the harmonic mean distance to the class's nested local means.

    The j-th local mean is that of the class's j nearest members among ``neighbors``. A class with
    no member there is infinitely far.
    """
    result, width = np.empty((len(rows), n_classes)), X.shape[1]
    offsets = np.zeros((n_classes, width + WIDTH))  # `dot` reads past the end
    for i in range(len(rows)):
        sizes, inverses, point = np.zeros(n_classes), np.zeros(n_classes), X[rows[i]]
        for j, label in enumerate(labels[i]):
            total, other, is_first = offsets[label], X[neighbors[i, j]], sizes[label] == 0
            for f in range(width):
                total[f] = (0.0 if is_first else total[f]) + (other[f] - point[f])
            sizes[label] += 1
            inverses[label] += sizes[label] / np.sqrt(dot(offsets, label, offsets, label, width))
        for label in range(n_classes):
            result[i, label] = sizes[label] / inverses[label] if sizes[label] else np.inf
    return result
