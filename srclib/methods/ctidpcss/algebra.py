"""The linear algebra of Multi-NMF, with every sum in one fixed order.

BLAS orders its sums by processor, and hundreds of sweeps can carry a last bit into a label. Here
the rows of a matrix end in zeros up to a multiple of ``WIDTH``, so that no loop has a remainder.
"""

import itertools
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from srclib._types import Floats
from srclib.geometry.tiles import compiled
from srclib.geometry.vectors import Vectors

WIDTH = 16  # two rows of so many running sums fit in the processor's vector registers


def padded(n: int) -> int:
    """An odd multiple of ``WIDTH``, since rows a power of two apart crowd the cache."""
    return -(-n // WIDTH) * WIDTH | WIDTH


def _rows(v: Vectors, kind: Any, matrix: Any, first: Any, count: int) -> list[Any]:
    """The indices of ``count`` rows from ``first`` on. Past the end, the last row repeats."""
    last = v.code.sub(v.length(kind, matrix, 0), first.type(1))
    rows = [v.code.add(first, first.type(m)) for m in range(count)]
    return [v.code.select(v.code.icmp_signed("<", row, last), row, last) for row in rows]


def _product(_: Any, A: Any, B: Any, start: Any, n: Any, out: Any) -> Any:
    """In a kernel: ``out[:, :n] = A[:, :len(B)] @ B[:, start : start + n]``, summed in order."""

    def generate(context: Any, code: Any, _: Any, args: Any) -> None:
        v = Vectors(context, code, A.dtype, WIDTH)
        with (
            v.steps(None, args[3], WIDTH) as (j, _),
            v.steps(None, v.length(A, args[0], 0), 2) as (i, _),
        ):
            patch = [(row, v.total()) for row in _rows(v, A, args[0], i, 2)]
            with v.steps(None, v.length(B, args[1], 0), 1) as (k, _):
                strip = v.load(v.at(B, args[1], k, code.add(args[2], j)))
                for row, total in patch:
                    v.add_product(total, v.repeat(code.load(v.at(A, args[0], row, k))), strip)
            for row, total in patch:
                v.store(code.load(total), v.at(out, args[4], row, j))

    return numba.void(A, B, numba.intp, numba.intp, out), generate


def _inner(_: Any, A: Any, B: Any, n: Any, out: Any) -> Any:
    """In a kernel: ``out = A[:, :n] @ B[:, :n].T``, each entry as four running sums.

    With None for B it is A again, and half of the result is a mirror image of the rest.
    """
    mirrored = numba.none == B

    def generate(context: Any, code: Any, _: Any, args: Any) -> None:
        v = Vectors(context, code, A.dtype, 4)
        left, right = (A, args[0]), (A, args[0]) if mirrored else (B, args[1])
        with (
            v.steps(None, v.length(*right, 0), 4) as (j, _),
            v.steps(j if mirrored else None, v.length(*left, 0), 2) as (i, _),
        ):
            cells = itertools.product(_rows(v, *left, i, 2), _rows(v, *right, j, 4))
            patch = [(row, column, v.total()) for row, column in cells]
            with v.steps(None, args[2], 4) as (k, _):
                for row, column, total in patch:
                    a, b = v.load(v.at(*left, row, k)), v.load(v.at(*right, column, k))
                    v.add_product(total, a, b)
            for row, column, total in patch:
                for cell in [(row, column), (column, row)][: 1 + mirrored]:
                    code.store(v.sum(total), v.at(out, args[3], *cell))

    return numba.void(A, B, numba.intp, out), generate


def _dot(_: Any, A: Any, i: Any, B: Any, j: Any, n: Any) -> Any:
    """In a kernel: ``A[i, :n] @ B[j, :n]``, as ``WIDTH`` running sums."""

    def generate(context: Any, code: Any, _: Any, args: Any) -> Any:
        v = Vectors(context, code, A.dtype, WIDTH)
        total = v.total()
        with v.steps(None, args[4], WIDTH) as (k, _):
            v.add_product(total, v.load(v.at(A, *args[:2], k)), v.load(v.at(B, *args[2:4], k)))
        return v.sum(total)

    return numba.float64(A, numba.intp, B, numba.intp, numba.intp), generate


product: Any = intrinsic(_product)
inner: Any = intrinsic(_inner)
dot: Any = intrinsic(_dot)


@compiled
def least_squares(parts: Floats, samples: Floats) -> Floats:
    """For each row x of ``samples``, the z ≥ 0 that minimises ``|x - z @ parts|``.

    This is Lawson and Hanson's method: free the entry with the steepest slope, solve for all the
    free entries, and step back if one of them would turn negative.
    """
    rank, n_features = parts.shape
    gram, pulls = np.empty((rank, rank)), np.empty((len(samples), rank))
    inner(parts, None, n_features, gram)
    inner(samples, parts, n_features, pulls)
    result, free = np.zeros((len(samples), rank)), np.empty(rank, np.int64)
    # Cholesky's factor of the free entries, and under it their half-solved pulls.
    lower = np.zeros((rank + 1, rank + WIDTH))
    z, target, slope = np.empty(rank), np.empty(rank), np.empty(rank)
    for j in range(len(samples)):
        size = factored = 0
        for _ in range(3 * rank):
            for k in range(rank):
                slope[k] = pulls[j, k]
            for m in range(0, size, 2):  # two at a time, to halve the stores
                a, b = free[m], free[min(m + 1, size - 1)]
                za, zb = z[m], z[m + 1] if m + 1 < size else 0.0
                for k in range(rank):
                    slope[k] = slope[k] - za * gram[a, k] - zb * gram[b, k]
            for m in range(size):
                slope[free[m]] = 0.0
            best, steepest = 0, 0.0
            for k in range(rank):
                if slope[k] > steepest:
                    best, steepest = k, slope[k]
            if steepest <= 1e-10 * pulls[j, best]:
                break
            free[size], z[size] = best, 0.0
            size += 1
            while factored < size:
                for m in range(factored, size):
                    for k in range(rank):
                        lower[m, k] = 0.0
                    for k in range(m):
                        rest = gram[free[m], free[k]] - dot(lower, m, lower, k, k)
                        lower[m, k] = rest / lower[k, k]
                    own = gram[free[m], free[m]]  # the floor keeps equal parts solvable
                    pivot = np.sqrt(max(own - dot(lower, m, lower, m, m), 1e-12 * own))
                    lower[rank, m] = (pulls[j, free[m]] - dot(lower, m, lower, rank, m)) / pivot
                    lower[m, m] = pivot
                for m in range(size):
                    target[m] = lower[rank, m]
                step, blocker = 1.0, size
                for m in range(size - 1, -1, -1):
                    value = target[m] = target[m] / lower[m, m]
                    for k in range(m):
                        target[k] -= value * lower[m, k]
                    if value < 0 and z[m] / (z[m] - value) <= step:
                        step, blocker = z[m] / (z[m] - value), m
                for m in range(size):
                    z[m] = max(z[m] + step * (target[m] - z[m]), 0.0)
                factored = blocker
                if blocker < size:
                    size -= 1
                    for m in range(blocker, size):
                        free[m], z[m] = free[m + 1], z[m + 1]
                    factored = max(min(blocker, size - 1), 0)  # solve again
        for m in range(size):
            result[j, free[m]] = z[m]
    return result
