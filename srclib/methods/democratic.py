"""Democratic co-learning: learners of different kinds teach whichever of them is outvoted."""

from collections.abc import Sequence

import numpy as np
from sklearn.base import BaseEstimator, clone

from srclib._parameters import seeded, with_parameters
from srclib._statistics import wilson_interval
from srclib._types import Data, Floats, Ints, Mask, Seed
from srclib.loop import GaussianBayes, Learner, State
from srclib.loop.base import SemiSupervisedClassifier, checked_base
from srclib.loop.committee import Committee, recorded
from srclib.loop.tree import EntropyTree
from srclib.loop.vote import tally


@with_parameters
class DemocraticCo(SemiSupervisedClassifier):
    """Democratic co-learning (Zhou and Goldman, 2004).

    Learners of different kinds vote on the unlabelled rows. One that is outvoted gets those rows
    with the majority's labels, if its larger training set is worth the wrong labels expected in
    it. A weighted vote predicts, and gives ``transduction_`` its labels. ``estimator`` is the first
    learner, 3-NN by default.

    Parameters
    ----------
    partners : list of classifiers, optional
        The other learners; by default ``GaussianBayes(adaptive=True)`` and a decision tree.
    random_state : int, RandomState or None, default=None
        Seeds the learners.

    Attributes
    ----------
    weights_ : ndarray
        Each learner's weight: the middle of the 95% interval of its accuracy on the given labels.
        A learner with 0.5 or less has no say in ``predict``, unless that holds for all.
    """

    partners: Sequence[BaseEstimator] | None = None
    random_state: Seed = None

    def _learn(self, state: State) -> Learner:
        given, waiting, truth = state.labeled, state.unlabeled, state.labels[state.labeled]
        bases = [state.base, *self._partners(int(state.rng.integers(2**31 - 1)))]
        members = [state.fit(given, base=base) for base in bases]
        known = np.tile(state.labels, (len(bases), 1))  # each learner's own training labels
        votes = np.array([member.predict(state.data) for member in members])
        mistakes = np.zeros(len(bases))
        rounds: list[Ints] = []
        while True:
            hits = (votes[:, given] == truth).sum(axis=1)
            self.weights_ = np.mean(wilson_interval(hits, len(given)), axis=0)
            if not len(waiting) or (rounds and not len(rounds[-1])):
                break
            winner, clear = majority(votes, self.weights_, state.n_classes)
            fits = [v[k >= 0] == k[k >= 0] for v, k in zip(votes, known, strict=True)]
            noise = 1 - np.mean([wilson_interval(right.sum(), len(right))[0] for right in fits])
            used = np.zeros(len(winner), bool)
            for i, size in enumerate(map(len, fits)):
                new = clear & (votes[i] != winner) & (known[i] < 0)
                more = mistakes[i] + noise * new.sum()
                if effective_size(size + new.sum(), more) > effective_size(size, mistakes[i]):
                    known[i, new], mistakes[i], used = winner[new], more, used | new
                    rows = np.flatnonzero(known[i] >= 0)
                    members[i] = state.fit(rows, known[i, rows], base=bases[i])
                    votes[i] = members[i].predict(state.data)
            rounds.append(np.flatnonzero(used))
        return recorded(state, WeightedVote(members, self.weights_), rounds)

    def _partners(self, seed: int) -> list[BaseEstimator]:
        partners = self.partners
        if partners is None:
            partners = [GaussianBayes(adaptive=True), EntropyTree()]
        if not isinstance(partners, list | tuple) or not partners:
            raise ValueError(f"partners must be a list of classifiers. Got {partners!r}.")
        return [seeded(clone(checked_base(partner)), seed) for partner in partners]


def effective_size(size: int, mistakes: float) -> float:
    """The number of clean rows that teach as much as ``size`` rows with some wrong labels."""
    return size * (1 - 2 * mistakes / size) ** 2


def majority(votes: Ints, weights: Floats, n_classes: int) -> tuple[Ints, Mask]:
    """Each row's heaviest class, and whether none is as heavy and none has more voters."""
    heads = tally(votes.T, n_classes)
    mass = tally(votes.T, n_classes, np.tile(weights, (len(heads), 1))).round(12)
    winner, ranked = mass.argmax(axis=1), np.sort(mass, axis=1)
    most = heads[np.arange(len(heads)), winner] == heads.max(axis=1)
    return winner, most & (ranked[:, -1] > ranked[:, -2])


class WeightedVote(Committee):
    """A class with g voters scores their mean weight times (g + 0.5) / (g + 1)."""

    def __init__(self, members: Sequence[Learner], weights: Floats) -> None:
        trusted = (weights > 0.5) | (weights.max() <= 0.5)
        super().__init__([members[i] for i in np.flatnonzero(trusted).tolist()])
        self.weights = weights[trusted]

    def predict_proba(self, X: Data) -> Floats:
        votes, n_classes = np.transpose(self.predict_each(X)), len(self.classes)
        heads = tally(votes, n_classes)
        mass = tally(votes, n_classes, np.tile(self.weights, (len(votes), 1)))
        scores = mass / np.maximum(heads, 1) * (heads + 0.5) / (heads + 1)
        return scores / scores.sum(axis=1, keepdims=True)
