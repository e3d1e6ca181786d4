"""The Gaussian density of rows with up to three features, in linear time.

In units of the cut-off, exp(-(x - y)²) is 2 / √π times the integral over z of g(x - z) g(y - z),
where g(t) = exp(-2t²). So each row adds its bell g to the nodes z of a grid, and then reads the sum
of all bells back through its own.
"""

import math

import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry._native import TILE, exp_minus
from srclib.geometry.compiling import compiled, unsigned

LEAST_ROWS = {1: 0, 2: 0, 3: 45_000}  # from which a grid pays, by the number of features
STEP, WINDOW = 0.27, 32  # between two nodes; the nodes that a row reaches on each axis
MOST_NODES = 2**24  # 128 MB


def through_grid(X: Floats, cutoff: float) -> tuple[Floats, float] | None:
    """An estimate, and its error as a share of ``density + 1``; or nothing, if no grid pays.

    The step errs by a share of 2 exp(-π² / 4 STEP²) < 10⁻¹⁴ an axis, and the nodes left out take
    under 2⁻⁵² off each of n weights. There are n roundings here and n in the sum over pairs, and
    those of the places grow with the length of an axis. We allow twice the total.
    """
    if len(X) < LEAST_ROWS.get(X.shape[1], np.inf):
        return None
    places = np.column_stack([_places(values, cutoff * STEP) for values in X.T])
    shape = [int(last) + WINDOW for last in places.max(axis=0)]
    if math.prod(shape) > MOST_NODES:
        return None
    grid, sums = np.zeros([1] * (3 - len(shape)) + shape), np.empty(len(X))
    order = np.lexsort(places.T[::-1] // 8)  # so that the nodes stay in the cache
    for reading in False, True:
        _visit_nodes(places, order, grid, reading, sums)
    volume = math.prod([2 * STEP / math.sqrt(math.pi)] * len(shape))
    return sums * volume - 1, (4 * len(X) + 64 * max(shape)) * 2.0**-52


def _places(values: Floats, step: float) -> Floats:
    """``values`` in steps from the least. A gap that no window spans shrinks to one window."""
    ordered = np.sort(values)
    gaps = np.flatnonzero(np.diff(ordered) > WINDOW * step)
    starts, ends = ordered[np.append(0, gaps + 1)], ordered[np.append(gaps, -1)]
    lengths = (ends - starts) / step + WINDOW + 1
    stretch = np.searchsorted(starts, values, side="right") - 1
    return (values - starts[stretch]) / step + (lengths.cumsum() - lengths)[stretch]


@compiled
def _visit_nodes(places: Floats, rows: Ints, grid: Floats, reading: bool, sums: Floats) -> None:
    """Add each row's bell to the nodes around it, or sum those nodes with its bell as weights."""
    bells, line, corner = np.empty((3, TILE)), np.empty(WINDOW), np.empty(3, np.int64)
    n_unused = 3 - places.shape[1]  # the first axes of the grid have one node
    for axis in range(n_unused):
        bells[axis, 0], corner[axis] = 1.0, 0
    for row in rows:
        for axis in range(n_unused, 3):
            corner[axis] = place = places[row, axis - n_unused]
            center = place - corner[axis] + (WINDOW // 2 - 1)
            for k in range(WINDOW):  # not quite 0, which would stay 0
                bells[axis, k], line[k] = (k - center) ** 2 + 1e-300, 0.0
            exp_minus(bells, axis, WINDOW, 2 * STEP * STEP)
        for i in range(min(WINDOW, grid.shape[0])):
            plane, last = grid[corner[0] + i], bells[2]
            for j in range(min(WINDOW, grid.shape[1])):
                weight, y, z = bells[0, i] * bells[1, j], corner[1] + j, unsigned(corner[2])
                for k in range(min(WINDOW, grid.shape[2]) if weight > 2.0**-55 else 0):
                    if reading:
                        line[k] += weight * plane[unsigned(y), z + unsigned(k)]
                    else:
                        plane[unsigned(y), z + unsigned(k)] += weight * last[k]
        sums[row] = 0.0
        for k in range(WINDOW):
            sums[row] += line[k] * bells[2, k]
