"""A float32 product that bounds squared distances from below, and so rules pairs out quickly."""

from typing import NamedTuple

import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry._native import LANES
from srclib.geometry.compiling import compiled, helper

LEAST_SCREENED = 32  # queries, or eight times as many references, under which it does not pay
SCREEN_LANES = 2 * LANES


class Screen(NamedTuple):
    """Two float32 matrices whose product is at most the squared distance of every pair.

    With rows centred, and norms shrunk by the margin, a query is (-2a, |a|², 1) and a reference
    (b, 1, |b|²). The references come as the panels of tiles.
    """

    queries: np.ndarray
    references: np.ndarray


NO_SCREEN = Screen(np.empty((0, 0), np.float32), np.empty((0, 0, 0), np.float32))


def screen_for(Q: Floats, queries: Ints, X: Floats, references: Ints, k: int) -> Screen:
    """The screen between ``Q[queries]`` and ``X[references]``, if one pays.

    A query that keeps its ``k`` nearest rules out little until it has met many times as many.
    """
    n_features = X.shape[1]
    least_references = LEAST_SCREENED * max(8, 2 * k)
    is_large = len(queries) >= LEAST_SCREENED and len(references) >= least_references
    if not (is_large and 4 < n_features < 50_000):
        return NO_SCREEN
    n_panels = -(-len(references) // SCREEN_LANES)
    screen = Screen(
        np.empty((len(queries), n_features + 2), np.float32),
        np.empty((n_panels, n_features + 2, SCREEN_LANES), np.float32),
    )
    _fill_screen(Q, queries, X, references, screen)
    return screen


@helper
def margin(n_features: int) -> float:
    """The screen's error is less than this share of N = |a|² + |b|².

    With u = 2⁻²⁴, rounding a and b to float32 moves |a - b|² by at most 4uN, and rounding the norms
    by uN. The d + 2 terms of the product sum to at most 2N in size, so in any order they err by
    2(d + 2)uN, to first order. We allow twice the total, which also covers every float64 rounding.
    """
    return (4 * n_features + 32) * 2.0**-24


@compiled
def _fill_screen(Q: Floats, queries: Ints, X: Floats, references: Ints, screen: Screen) -> None:
    left, right = screen
    d = X.shape[1]
    point = np.empty(d, np.float32)
    center = np.empty(d)
    for f in range(d):
        center[f] = 0.0
        for i in range(16):  # any point among the rows will do
            center[f] += X[references[i * len(references) // 16], f] / 16
    for i in range(len(queries)):
        left[i, d] = _centered(Q, queries[i], center, point)
        left[i, d + 1] = 1
        for f in range(d):
            left[i, f] = -2 * point[f]
    for slot in range(len(right) * SCREEN_LANES):
        row = references[min(slot, len(references) - 1)]
        panel = slot // SCREEN_LANES
        lane = slot % SCREEN_LANES
        right[panel, d, lane] = 1
        right[panel, d + 1, lane] = _centered(X, row, center, point)
        for f in range(d):
            right[panel, f, lane] = point[f]


@helper(fastmath={"reassoc"})
def _centered(X: Floats, row: int, center: Floats, point: np.ndarray) -> float:
    """Write the centred row to ``point``, and return its shrunken squared norm."""
    norm = 0.0
    for f in range(len(point)):
        point[f] = X[row, f] - center[f]
        norm += np.float64(point[f]) * np.float64(point[f])
    if norm < 1e30:
        return norm * (1 - margin(len(point))) - 1e-30  # the last term covers underflow
    for f in range(len(point)):  # too large for float32: no pair of this row is ruled out
        point[f] = 0
    return -np.inf
