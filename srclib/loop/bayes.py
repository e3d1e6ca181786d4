"""Gaussian naive Bayes for co-training, which updates it hundreds of times a fit."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from srclib._parameters import with_parameters
from srclib._types import Floats, Ints
from srclib.geometry.tiles import compiled
from srclib.loop.learner import Learner
from srclib.loop.own import OwnClassifier

if TYPE_CHECKING:
    from srclib.loop.state import State

FEW = 5  # the variance of fewer rows than this says little about their class


class Moments(NamedTuple):
    """Each class's size, and for each feature its mean and its sum of squared deviations."""

    sizes: Floats
    means: Floats
    squares: Floats

    @classmethod
    def of(cls, X: Floats, rows: Ints, codes: Ints, n_classes: int) -> "Moments":
        """The moments of ``X[rows]``, whose classes are ``codes[rows]``."""
        moments = cls(np.zeros(n_classes), *np.zeros((2, n_classes, X.shape[1])))
        _take_in(X, rows, codes, *moments)
        return moments


class Bayes(Learner):
    """Naive Bayes. Features count as independent, so one set of moments serves every view."""

    def fit(self, X: Floats, codes: Ints) -> Self:
        X = np.ascontiguousarray(X)
        self.moments = Moments.of(X, np.arange(len(X)), codes, len(self.classes))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        X, columns = np.ascontiguousarray(X), np.arange(X.shape[1])
        return _posterior(X, columns, self.base.adaptive, *self.moments)

    @property
    def model(self) -> Any:
        return self.base._around(self, self.moments.means.shape[1])

    @classmethod
    def of_labeled(cls, state: "State", view: Ints | None) -> Learner:
        learner, columns = cls(state.base, state.classes), _columns(state, view)
        sizes, means, squares = _running(state)
        learner.moments = Moments(sizes.copy(), means.take(columns, 1), squares.take(columns, 1))
        return learner

    @classmethod
    def predict_rows(cls, state: "State", rows: Ints, view: Ints | None) -> Ints:
        return cls.predict_proba_rows(state, rows, view).argmax(axis=1)

    @classmethod
    def predict_proba_rows(cls, state: "State", rows: Ints, view: Ints | None) -> Floats:
        X, columns = state.X.take(rows, axis=0), _columns(state, view)
        return _posterior(X, columns, state.base.adaptive, *_running(state))


@with_parameters
class GaussianBayes(OwnClassifier):
    """Gaussian naive Bayes. It equals scikit-learn's ``GaussianNB``, but takes in new rows
    without a refit, and survives constant features.

    Parameters
    ----------
    adaptive : bool, default=False
        Let a very small class win: one of fewer than five rows gets at least the mean variance
        within the classes. Otherwise a class of one row has no width, and wins only at that row.
    """

    adaptive: bool = False

    _learner_type = Bayes


def _columns(state: "State", view: Ints | None) -> Ints:
    return np.arange(state.X.shape[1]) if view is None else view


def _running(state: "State") -> Moments:
    """The moments of the labelled set, kept from round to round."""
    moments, classes, seen = state.memo.get("moments", (None, None, ()))
    labeled, n = state.labeled, len(seen)
    if classes is not state.classes or len(labeled) < n or labeled[n - 1] != seen[-1]:
        # At the start, and after a new class has come or rows were discarded.
        moments = Moments.of(state.X, labeled, state.labels, state.n_classes)
    elif len(labeled) > n:
        _take_in(state.X, labeled[n:], state.labels, *moments)
    state.memo["moments"] = moments, state.classes, labeled
    return moments


@compiled
def _take_in(
    X: Floats, rows: Ints, codes: Ints, sizes: Floats, means: Floats, squares: Floats
) -> None:
    """Welford's update, which loses no digits to a large offset."""
    for row in rows:
        c = codes[row]
        sizes[c] += 1
        share = 1 / sizes[c]
        for f in range(X.shape[1]):
            gap = X[row, f] - means[c, f]
            means[c, f] += share * gap
            squares[c, f] += (1 - share) * gap * gap


@compiled
def _posterior(
    X: Floats, columns: Ints, adaptive: bool, sizes: Floats, means: Floats, squares: Floats
) -> Floats:
    """The probability of each class for each row, from some of the columns."""
    n_classes, n, widest, within = len(sizes), 0.0, 0.0, np.zeros(X.shape[1])
    for size in sizes:
        n += size
    for f in columns:
        centre, between = 0.0, 0.0  # from the first class's mean: exactly 0 if all are equal
        for c in range(n_classes):
            centre += sizes[c] * (means[c, f] - means[0, f]) / n
            within[f] += squares[c, f] / n
        for c in range(n_classes):
            between += sizes[c] * (means[c, f] - means[0, f] - centre) ** 2 / n
        widest = max(widest, within[f] + between)
    smoothing = 1e-9 * widest if widest > 0 else 1.0
    result = np.empty((len(X), n_classes))  # first the logarithm of prior times density
    for c in range(n_classes):
        prior = np.log(sizes[c] / n)
        for i in range(len(X)):
            result[i, c] = prior
        for f in columns:
            least = within[f] if adaptive and sizes[c] < FEW else 0.0
            variance = max(squares[c, f] / max(sizes[c], 1.0), least) + smoothing
            offset = np.log(variance) / 2
            for i in range(len(X)):
                result[i, c] -= offset + (X[i, f] - means[c, f]) ** 2 / (2 * variance)
    for i in range(len(X)):
        best, total = result[i, 0], 0.0
        for c in range(n_classes):
            best = max(best, result[i, c])
        for c in range(n_classes):
            result[i, c] = np.exp(result[i, c] - best)
            total += result[i, c]
        for c in range(n_classes):
            result[i, c] /= total
    return result
