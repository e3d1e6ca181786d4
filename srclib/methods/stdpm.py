"""STDPM: self-training by density-peak membership."""

from collections.abc import Callable, Iterator

import numpy as np

from srclib._parameters import choice, number, with_parameters
from srclib._types import Floats, Ints, Mask
from srclib.geometry.neighbors import GrowingNeighbors
from srclib.geometry.shared import Geometry
from srclib.loop import Loop, NearestNeighborVote, State

Reading = str | Callable[[Floats], Floats]


@with_parameters
class STDPM(Loop):
    """Self-training with density-peak membership (Liu et al., 2022).

    The candidates are the relatives of labelled rows in the density-peak tree. For each class, a
    candidate measures the distance to the nearest denser labelled row of that class. It is accepted
    if those distances differ enough. The base is 1-NN by default.

    The paper's formula for the membership is lost. No reading of it fits all that the paper says,
    and the default comes closest.

    Parameters
    ----------
    percent : float, default=2.0
        The percentage (α) of pairs that lie within the cut-off distance.
    threshold : float, default=0.5
        The membership (β) that a candidate must exceed. The default membership is at least 0.5, so
        0.5 refuses only rows that are equally far from all classes.
    membership : {"extremes", "reflected", "linear", "range"} or callable, default="extremes"
        A reading of the lost formula; see ``memberships``. ``"reflected"`` and ``"linear"`` accept
        few rows if there are many classes. A function gets the distances, a row a candidate and a
        column a class, and returns the memberships.
    kernel : {"gaussian", "cutoff"}, default="gaussian"
        The density kernel; see ``DensityPeaks``.

    References
    ----------
    Journal of Frontiers of Computer Science and Technology 16(9), 2078-2088.
    doi 10.3778/j.issn.1673-9418.2102018.

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> STDPM().fit(X, [-1, 0, -1, -1, 1, -1]).transduction_
    array([0, 0, 0, 1, 1, 1])
    """

    percent: float = number(2.0, 0, 100)
    threshold: float = number(0.5, 0, 1)
    membership: Reading = choice("extremes", "reflected", "linear", "range", or_function=True)
    kernel: str = choice("gaussian", "cutoff")

    def _default_estimator(self) -> NearestNeighborVote:
        return NearestNeighborVote(1)

    def _select(self, state: State) -> Iterator[Ints]:
        tree = state.geometry.peak_tree(self.percent, self.kernel)
        peaks = ClusterPeaks(state.geometry, tree.density, state.n_classes)
        while not state.idle_for(1):
            rows = np.flatnonzero(relatives(tree.parent, state.labels >= 0))
            distances = peaks.of(rows, state.labeled, state.labels)
            shares = memberships(distances, self.membership)
            if self.membership == "range":  # its largest value is always 1
                clarity = shares[np.arange(len(rows)), state.predict(rows)]
            else:
                clarity = shares.max(axis=1)
            state.notes = {"offered": len(rows)}
            yield rows[clarity.round(12) > self.threshold]


def relatives(parent: Ints, chosen: Mask) -> Mask:
    """The parents, children and siblings of the chosen rows, less those rows themselves.

    ``parent`` is as in ``DensityPeaks.parent_``. ``chosen`` and the result mark rows with True.
    """
    is_parent = np.zeros(len(parent), bool)
    is_parent[parent[chosen]] = True
    return (is_parent | chosen[parent] | is_parent[parent]) & ~chosen


class ClusterPeaks:
    """For each class, the distance to the nearest labelled row of it that is strictly denser.

    The labelled set only grows, so a row that is asked about again meets only the new arrivals.
    """

    def __init__(self, geometry: Geometry, density: Floats, n_classes: int) -> None:
        X, table = geometry.X, geometry.table
        self.by_class = [GrowingNeighbors(X, 1, density, table) for _ in range(n_classes)]

    def of(self, rows: Ints, labeled: Ints, labels: Ints) -> Floats:
        """A column a class, infinite where it has none. ``labeled`` is in order of arrival."""
        known = labels[labeled]
        for label, nearest in enumerate(self.by_class):
            nearest.update(rows, labeled[known == label])
        return np.array([nearest.lists.distances.take(rows) for nearest in self.by_class]).T


def memberships(peaks: Floats, reading: Reading = "extremes") -> Floats:
    """Turn STDPM's cluster-peak distances ζ into memberships.

    Parameters
    ----------
    peaks : ndarray of shape (n_candidates, n_classes)
        The distances. An infinite one counts as M, the largest finite one.
    reading : str or callable, default="extremes"
        With a and b a row's largest and least ζ, ``"extremes"`` is (M - ζ) / (2M - a - b),
        ``"reflected"`` scales a + b - ζ to sum 1, ``"linear"`` scales M - ζ to sum 1, and
        ``"range"`` is (a - ζ) / (a - b). In place of 0 / 0 they give 1 / 2, 1 / c, 1 / c and 0.
    """
    largest = peaks[np.isfinite(peaks)].max(initial=0)
    peaks = np.minimum(peaks, largest)
    if callable(reading):
        return reading(peaks)
    far, near = peaks.max(axis=1, keepdims=True), peaks.min(axis=1, keepdims=True)
    if reading == "range":
        return _ratio(far - peaks, far - near, 0)
    weights = far - peaks + near if reading == "reflected" else largest - peaks
    if reading == "extremes":
        return _ratio(weights, (largest - far) + (largest - near), 1 / 2)
    return _ratio(weights, weights.sum(axis=1, keepdims=True), 1 / peaks.shape[1])


def _ratio(top: Floats, bottom: Floats, undefined: float) -> Floats:
    return np.divide(top, bottom, out=np.full(top.shape, float(undefined)), where=bottom > 0)
