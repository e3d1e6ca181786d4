"""Houle's relevant-set correlation, and the neighbourhood size that it picks for each row."""

import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry.compiling import compiled, helper


@compiled
def set_correlation(n: int, size_a: int, size_b: int, n_common: float) -> float:
    """The Pearson correlation of two subsets' indicators among ``n`` rows; 0 if one is constant.

    The subsets have ``size_a`` and ``size_b`` members, and share ``n_common`` of them.
    """
    variances = float(size_a) * size_b * (n - size_a) * (n - size_b)
    return (n * n_common - size_a * size_b) / variances**0.5 if variances else 0.0


def net_correlation(relevant: Ints, k: int) -> Floats:
    """Self-correlation minus external correlation of each row's set ``relevant[row, :k]``.

    ``relevant`` lists for each row the row itself, and then its nearest rows in order.
    """
    largest = _largest_size(relevant)
    if not 1 <= k <= largest:
        raise ValueError(f"These lists allow a set size k from 1 to {largest}, not {k}.")
    return _net_correlations(relevant, k)[-1]


def best_set_sizes(relevant: Ints, smallest: int) -> Ints:
    """For each row, the size from ``smallest`` up with the most net correlation; ties go low."""
    largest = max(_largest_size(relevant), 1)
    smallest = min(smallest, largest)
    return smallest + _net_correlations(relevant, largest)[smallest - 1 :].argmax(axis=0)


def _largest_size(relevant: Ints) -> int:
    """A set is no longer than its row's list, and leaves at least one row outside."""
    return min(relevant.shape[1], len(relevant) - 1)


@compiled
def _net_correlations(relevant: Ints, largest: int) -> Floats:
    """``net_correlation`` for each size from 1 to ``largest``, in a row each.

    Summed over all rows v, the overlap of a set with v's set is the number of times that its
    members are listed. So the outsiders' share comes by subtraction, without visiting them.
    """
    n = len(relevant)
    inside = _overlaps_inside(relevant, largest)
    listed = np.zeros(n, np.int64)
    result = np.empty((largest, n))
    for k in range(1, largest + 1):
        for row in range(n):
            listed[relevant[row, k - 1]] += 1
        for row in range(n):
            everywhere = 0
            for j in range(k):
                everywhere += listed[relevant[row, j]]
            # One division of whole numbers, so that equal values are equal floats.
            result[k - 1, row] = n * (n * inside[row, k - 1] - k * everywhere) / (k * (n - k)) ** 2
    return result


@helper(_nrt=True)
def _overlaps_inside(relevant: Ints, largest: int) -> Ints:
    """For each row and each size from 1 up, the summed overlap of its set with its members' sets.

    Take the row's member j, and that member's member m. If the row lists the latter too, it is
    shared at every size that includes all three places. So it is counted once, at the largest.
    """
    place_of = np.full(len(relevant), largest)  # in the list of the row at hand
    overlaps = np.zeros((len(relevant), largest + 1), np.int64)  # the last column is for "never"
    for row in range(len(relevant)):
        for j in range(largest):
            place_of[relevant[row, j]] = j
        for j in range(largest):
            for m in range(largest):
                shared = relevant[relevant[row, j], m]
                overlaps[row, max(j, m, place_of[shared])] += 1
        for j in range(largest):
            place_of[relevant[row, j]] = largest
        for j in range(largest):  # a size has all that the smaller ones have
            overlaps[row, j + 1] += overlaps[row, j]
    return overlaps
