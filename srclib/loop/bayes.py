"""Gaussian naive Bayes for co-training, which updates it hundreds of times a fit."""

import numpy as np

from srclib._parameters import with_parameters
from srclib._types import Floats, Ints
from srclib.geometry.compiling import compiled
from srclib.loop.learner import BuiltinClassifier

FEW = 5  # the variance of fewer rows than this says little about their class


@with_parameters
class GaussianBayes(BuiltinClassifier):
    """Gaussian naive Bayes. It equals scikit-learn's ``GaussianNB``, but takes in new rows
    without a refit, and survives constant features.

    Parameters
    ----------
    adaptive : bool, default=False
        Let a very small class win: one of fewer than five rows gets at least the mean variance
        within the classes. Otherwise a class of one row has no width, and wins only at that row.
    """

    adaptive: bool = False

    def _learn(self, X: Floats, codes: Ints) -> None:
        means, scatter = np.zeros((2, len(self.classes_), X.shape[1]))  # of squared deviations
        self._moments = np.zeros(len(self.classes_)), means, scatter
        self._add(X, codes)

    def _add(self, X: Floats, codes: Ints) -> None:
        _add_moments(np.ascontiguousarray(X), codes, *self._moments)

    def _proba(self, X: Floats) -> Floats:
        return _posterior(np.ascontiguousarray(X.T), bool(self.adaptive), *self._moments)


@compiled
def _add_moments(X: Floats, codes: Ints, sizes: Floats, means: Floats, scatter: Floats) -> None:
    """Welford's update, which loses no digits to a large offset."""
    for row in range(len(X)):
        c = codes[row]
        sizes[c] += 1
        share = 1 / sizes[c]
        for f in range(X.shape[1]):
            gap = X[row, f] - means[c, f]
            means[c, f] += share * gap
            scatter[c, f] += (1 - share) * gap * gap


@compiled
def _posterior(Xt: Floats, adaptive: bool, sizes: Floats, means: Floats, scatter: Floats) -> Floats:
    n_classes, n, widest, within = len(sizes), 0.0, 0.0, np.zeros(len(Xt))
    for size in sizes:
        n += size
    for f in range(len(Xt)):
        centre, between = 0.0, 0.0  # from the first class's mean: exactly 0 if all are equal
        for c in range(n_classes):
            centre += sizes[c] * (means[c, f] - means[0, f]) / n
            within[f] += scatter[c, f] / n
        for c in range(n_classes):
            between += sizes[c] * (means[c, f] - means[0, f] - centre) ** 2 / n
        widest = max(widest, within[f] + between)
    smoothing = 1e-9 * widest if widest > 0 else 1.0
    logs = np.empty((n_classes, Xt.shape[1]))  # of prior times density; Xt is X transposed
    for c in range(n_classes):
        logs[c] = np.log(sizes[c] / n)
        for f in range(len(Xt)):
            least = within[f] if adaptive and sizes[c] < FEW else 0.0
            variance = max(scatter[c, f] / max(sizes[c], 1.0), least) + smoothing
            offset, mean = np.log(variance) / 2, means[c, f]
            for i in range(Xt.shape[1]):
                logs[c, i] -= offset + (Xt[f, i] - mean) ** 2 / (2 * variance)
    result = np.empty((Xt.shape[1], n_classes))
    for i in range(len(result)):
        best, total = logs[0, i], 0.0
        for c in range(n_classes):
            best = max(best, logs[c, i])
        for c in range(n_classes):
            result[i, c] = np.exp(logs[c, i] - best)
            total += result[i, c]
        for c in range(n_classes):
            result[i, c] /= total
    return result
