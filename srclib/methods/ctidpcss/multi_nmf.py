"""Multi-view non-negative matrix factorisation (Liu, Wang, Gao and Han, 2013).

BLAS orders its sums by processor, and hundreds of sweeps can carry a last bit into a label. So
every sum here has a fixed order. A matrix's rows end in zeros up to a multiple of ``WIDTH``.
"""

from collections.abc import Sequence

import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry._native import WIDTH, dot, inner, product
from srclib.geometry.compiling import compiled, unsigned

TINY = 1e-100  # keeps 0 / 0 away, and an entry from sticking at zero
WARM_UP = 50  # random factors first sit on a plateau, which must not pass for convergence
STRIP = 128  # samples that are updated at a time, so that they stay in the fastest cache


class MultiNMF:
    """Factor each non-negative view as X ≈ U V, with every V drawn toward one consensus.

    It minimises the sum over views of ``|X - U V|² + weight |V - consensus|²``, where each column
    of U sums to 1. Samples are columns here.

    ``views`` hold all the samples that may be fitted or placed, and each U has ``rank`` columns. A
    fit stops when a sweep gains less than the share ``tol``, or after ``max_sweeps``.

    ``parts`` has each view's U, transposed. ``codes`` has each view's V, and last the consensus.
    ``objectives`` has the objective during each sweep of the last fit.
    """

    def __init__(
        self,
        views: Sequence[Floats],
        rank: int,
        weight: float,
        rng: np.random.Generator,
        tol: float = 1e-3,
        max_sweeps: int = 200,
    ) -> None:
        self.rng, self.max_sweeps = rng, max_sweeps
        self.weight, self.tol = float(weight), float(tol)
        self._widths, n = np.array([len(view) for view in views]), views[0].shape[1]
        self._samples = np.zeros((len(views), n, padded(self._widths.max())))
        for samples, view in zip(self._samples, views, strict=True):
            samples[:, : len(view)] = view.T
        self.parts = np.zeros((len(views), rank, self._samples.shape[2]))
        self.codes = np.zeros((len(views) + 1, rank, padded(n)))
        self._arrived = np.zeros((len(views), self._widths.max(), padded(n)))  # as they are fitted
        self._size, self._energy = 0, 0.0

    def fit(self, samples: Ints) -> Floats:
        """Factor these columns of the views, and return their consensus, a row a sample.

        A later fit must get the same samples followed by any new ones, and goes on from here.
        """
        start, end = self._size, len(samples)
        new = self._samples.take(samples[start:], axis=1)
        self._arrived[:, :, start:end] = new.transpose(0, 2, 1)[:, : self._arrived.shape[1]]
        self._energy += (new * new).sum()
        if not start:
            self._draw(end)
        elif end > start:
            floor = new.sum() / self.codes[:-1, :, start:end].size / 100  # a zero would stay zero
            self.codes[:, :, start:end] = np.maximum(self._placed(new), floor).transpose(0, 2, 1)
        warm_up = 0 if start else WARM_UP
        factors = self._arrived, self._widths, self.parts, self.codes
        limits = self.tol, warm_up, warm_up + self.max_sweeps
        self.objectives = _sweeps(*factors, end, self._energy, self.weight, *limits)
        self._size = end
        return self.codes[-1, :, :end].T.copy()

    def place(self, samples: Ints) -> Floats:
        """The same for other columns: the mean of each view's non-negative least squares."""
        return self._placed(self._samples.take(samples, axis=1))[-1]

    def _placed(self, samples: Floats) -> Floats:
        codes = list(map(least_squares, self.parts, samples))
        return np.array([*codes, sum(codes) / len(codes)])

    def _draw(self, n: int) -> None:
        rank = self.codes.shape[1]
        shared = self.rng.uniform(0.5, 1.5, (rank, n)) / rank
        for view, width in enumerate(self._widths):
            U = self.rng.uniform(0.1, 1, (width, rank))
            self.parts[view, :, :width] = (U / U.sum(axis=0)).T
            self.codes[view, :, :n] = shared * self._arrived[view, :, :n].sum(axis=0).mean() + TINY
        self.codes[-1, :, :n] = self.codes[:-1, :, :n].mean(axis=0)


@compiled
def _sweeps(
    views: Floats,
    widths: Ints,
    parts: Floats,
    codes: Floats,
    n: int,
    energy: float,
    a: float,
    tol: float,
    least: int,
    most: int,
) -> Floats:
    """Update each view's V and U, and then the consensus, until the objective settles.

    Returns the objective of each sweep, as it is between the updates of V and U.
    """
    n_views, rank, room = parts.shape
    consensus, objectives, sums = codes[-1], np.empty(most), np.empty((n_views, rank))
    gram, gain, loss = np.empty((rank, rank)), np.empty((rank, STRIP)), np.empty((rank, STRIP))
    VX, VVU = np.zeros((rank, room)), np.empty((rank, room))
    for sweep in range(most):
        now = energy
        for view in range(n_views):
            X, U, V = views[view, : widths[view]], parts[view], codes[view]
            inner(U, None, len(X), gram)
            for start in range(0, n, STRIP):
                size = min(STRIP, n - start)
                product(U, X, start, size, gain)
                product(gram, V, start, size, loss)
                for k in range(rank):
                    for j in range(size):
                        v, c = V[k, unsigned(start + j)], consensus[k, unsigned(start + j)]
                        step = (gain[k, j] + a * c + TINY) / (loss[k, j] + a * v + TINY)
                        V[k, unsigned(start + j)] = v * step
            inner(V, X, n, VX)
            inner(V, None, n, gram)
            product(gram, U, 0, len(X), VVU)
            for k in range(rank):
                pull, push, total = a * dot(V, k, consensus, k, n), a * gram[k, k], 0.0
                now += push - 2 * pull + dot(U, k, VVU, k, len(X)) - 2 * dot(U, k, VX, k, len(X))
                for f in range(len(X)):
                    U[k, f] *= (VX[k, f] + pull + TINY) / (VVU[k, f] + push + TINY)
                    total += U[k, f]
                for f in range(len(X)):
                    U[k, f] /= total
                sums[view, k] = total
        for k in range(rank):
            now += n_views * a * dot(consensus, k, consensus, k, n)
            for view in range(n_views):  # U sums to 1 again, and U V must stay as it is
                total = sums[view, k]
                for j in range(n):
                    v = codes[view, k, j] = codes[view, k, j] * total
                    consensus[k, j] = (consensus[k, j] if view else 0.0) + v * (1 / n_views)
        objectives[sweep] = now
        if sweep > least and objectives[sweep - 1] - now <= tol * now:
            return objectives[: sweep + 1]
    return objectives


def padded(n: int) -> int:
    """An odd multiple of ``WIDTH``, since rows a power of two apart crowd the cache."""
    return -(-n // WIDTH) * WIDTH | WIDTH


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
            for m in range(size):
                for k in range(rank):
                    slope[k] -= z[m] * gram[free[m], k]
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
