"""What the kernels are made of: a transposed tile of rows, and its squared distances to others.

Every square that decides anything is summed in feature order in plain float64, so it has the same
bits in every kernel, on every thread and on every processor. A set of a tile's rows is a bit mask.

numba does not notice when a cached kernel's callee changes: after an edit here, in ``vectors`` or
in ``leaves``, delete the ``__pycache__`` folders.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry.vectors import LANES, TILE, count_bits

SLACK = 1e-15  # two squares that differ by less than this share may have the same root
unsigned: Any = np.uint64  # an index of this type is faster, since it cannot count from the end


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, free of the GIL, and keep the machine code on disk if we may."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # neither the package nor the home folder is writable
        return numba.njit(function, **options)


# For a function that only kernels call. It compiles faster without an entry from Python, and runs
# faster without counting references to its arrays, but then it may not make a new one.
helper: Any = partial(
    numba.njit, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
)


@helper
def transpose(X: Floats, rows: Ints, tile: Floats) -> None:
    """Copy ``X[rows]`` into the panels of ``tile``, and fill the last one up with repeats."""
    for slot in range(-(-len(rows) // LANES) * LANES):
        row, panel, lane = rows[min(slot, len(rows) - 1)], slot // LANES, slot % LANES
        for feature in range(X.shape[1]):
            tile[panel, feature, lane] = X[row, feature]


@compiled
def pair_squares(X: Floats, first: Ints, second: Ints, out: Floats) -> None:
    """The squares of scattered pairs. Four sums run at once, since each waits for its last term."""
    last = len(first) - 1
    for i in range(0, len(first), 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a = b = c = d = 0.0
        for f in range(X.shape[1]):
            a += (X[first[i], f] - X[second[i], f]) ** 2
            b += (X[first[j], f] - X[second[j], f]) ** 2
            c += (X[first[k], f] - X[second[k], f]) ** 2
            d += (X[first[m], f] - X[second[m], f]) ** 2
        out[i], out[j], out[k], out[m] = a, b, c, d


@helper
def credit(counts: Ints, rows: Ints, first: int, masks: Ints) -> None:
    """Count each pair of ``rows[i]`` and ``first`` + a bit of ``masks[i]`` at both of its ends."""
    for i in range(len(masks)):
        counts[unsigned(rows[i])] += count_bits(masks[i])
    for bit in range(8):
        eight_counts = 0  # one in each byte
        for i in range(len(masks)):
            eight_counts += (masks[i] >> bit) & 0x0101010101010101
        for byte in range(8):
            counts[unsigned(first + 8 * byte + bit)] += (eight_counts >> 8 * byte) & 255


@helper
def first_bits(n: int) -> int:
    return -1 if n >= TILE else (1 << n) - 1
