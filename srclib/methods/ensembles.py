"""Ensembles of one kind of learner, whose members label rows for each other."""

import math

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import has_fit_parameter

from srclib._parameters import count, number, seeded, with_parameters
from srclib._types import Floats, Ints, Seed
from srclib.loop import NearestNeighborVote, SemiSupervisedClassifier, State
from srclib.loop.committee import Committee, bootstrap, recorded
from srclib.loop.learner import Learner, SklearnLearner, take
from srclib.loop.selectors import class_quotas, surest_per_class
from srclib.loop.tree import EntropyTree


@with_parameters
class Ensemble(SemiSupervisedClassifier):
    """The base of ``CoBagging``, ``CoForest`` and ``Rasco``, whose papers use decision trees.

    The default tree is unpruned, and splits by information gain. It cannot choose its features from
    one or two labels a class. Then the default is ``NearestNeighborVote(3, adaptive=True)``.

    Parameters
    ----------
    random_state : int, RandomState or None, default=None
        Seeds the members and every other draw.
    """

    random_state: Seed = None

    _measures_distances = False

    def _default_estimator(self) -> BaseEstimator:
        return EntropyTree()

    def _learn(self, state: State) -> Learner:
        if self.estimator is None and len(state.labeled) <= 2 * state.n_classes:
            state.base = NearestNeighborVote(3, adaptive=True)
        return self._teach(state)

    def _teach(self, state: State) -> Learner:
        raise NotImplementedError


@with_parameters
class CoBagging(Ensemble):
    """Co-training by committee, with bagging (Hady and Schwenker, 2008).

    Each member starts from a bootstrap sample. Each round, the other members pick their surest few
    rows of each class from a random pool, and these join that member's training set. The base is a
    decision tree by default.

    Parameters
    ----------
    n_estimators : int, default=3
        The number of members.
    pool_size : int, default=100
        The number of unlabelled rows to choose from.
    share : float, default=0.7
        Stop when this share of the unlabelled rows has been labelled.
    max_iter : int or None, default=50
        The most rounds to run.
    """

    n_estimators: int = count(3, least=2)
    pool_size: int = count(100)
    share: float = number(0.7, 0, 1)
    max_iter: int | None = count(50, optional=True)

    def _teach(self, state: State) -> Learner:
        bags = [bootstrap(state) for _ in range(self.n_estimators)]
        members = [state.fit(bag) for bag in bags]
        quotas, enough = class_quotas(state), (1 - self.share) * len(state.unlabeled)
        while len(waiting := state.unlabeled) > enough and len(state.history) != self.max_iter:
            verdicts = state.labels.copy()
            for i in range(self.n_estimators):
                if len(free := waiting[verdicts[waiting] < 0]):
                    pool = state.rng.choice(free, min(self.pool_size, len(free)), replace=False)
                    others = Committee(members[:i] + members[i + 1 :])
                    proba = others.predict_proba(take(state.data, pool))
                    picked = surest_per_class(proba, quotas)
                    verdicts[pool[picked]] = proba[picked].argmax(axis=1)
                    bags[i] = np.append(bags[i], pool[picked])
            new = waiting[verdicts[waiting] >= 0]
            state.record(new, verdicts[new])
            members = [state.fit(bag) for bag in bags]
        return Committee(members)


@with_parameters
class CoForest(Ensemble):
    """Co-Forest (Li and Zhou, 2007): each tree of a random forest learns from the others.

    Each round, a tree is refitted on the given labels and on a fresh sample of the rows that the
    others are sure of, if the expected weight of wrong labels among those falls. The rows are
    weighted by that confidence, where the base takes a ``sample_weight``. The final forest gives
    ``transduction_`` its labels. The base is a decision tree that tries floor(log2(n_features))
    random features at each split, as scikit-learn's ``"log2"`` does. KEEL tries one more.

    Parameters
    ----------
    n_estimators : int, default=6
        The number of trees. Each gets its own seed.
    threshold : float, default=0.75
        The others are sure of a row if their mean probability is above this (θ).
    """

    n_estimators: int = count(6, least=2)
    threshold: float = number(0.75, 0, 1)

    def _default_estimator(self) -> BaseEstimator:
        return DecisionTreeClassifier(criterion="entropy", max_features="log2")

    def _teach(self, state: State) -> Learner:
        given, waiting, n = state.labeled, state.unlabeled, self.n_estimators
        seeds = state.rng.integers(2**31 - 1, size=n).tolist()
        bases = [seeded(clone(state.base), seed, again=True) for seed in seeds]
        bags = [bootstrap(state) for _ in range(n)]
        trees = [state.fit(bag, base=base) for bag, base in zip(bags, bases, strict=True)]
        out_of_bag = np.array([~np.isin(given, bag) for bag in bags])[:, :, None]
        bounds = [(0.5, min(len(waiting) / 10, 100))] * n  # each tree's last error rate and weight
        opinions = np.empty((n, len(state.labels), state.n_classes))
        rounds: list[Ints] = []
        taught = dict.fromkeys(range(n), waiting)
        while len(waiting) and taught:
            for i in taught:
                opinions[i] = Committee([trees[i]]).predict_proba(state.data)
            taught = {}
            for i, (last_error, last_weight) in enumerate(bounds):
                others = np.arange(n) != i
                unseen = (opinions[:, given] * out_of_bag)[others].sum(axis=0)
                sure, labels, _ = self._sure(unseen)
                error = (labels != state.labels[given[sure]]).mean() if len(sure) else 0.5
                if error >= last_error:
                    continue
                size = math.ceil(last_error * last_weight / error - 1) if error else len(waiting)
                sample = state.rng.permutation(waiting)[:size]
                sure, labels, weights = self._sure(opinions[:, sample][others].sum(axis=0))
                if last_weight < len(sure) and error * weights.sum() < last_error * last_weight:
                    taught[i], bounds[i] = sample[sure], (error, weights.sum())
                    trees[i] = _refit(state, bases[i], taught[i], labels, weights)
            rounds.append(np.concatenate([waiting[:0], *taught.values()]))
        return recorded(state, Committee(trees), rounds)

    def _sure(self, votes: Floats) -> tuple[Ints, Ints, Floats]:
        """The positions of the rows with a clear winner, the winners, and their shares."""
        confidence = (votes.max(axis=1) / np.maximum(votes.sum(axis=1), 1e-12)).round(12)
        sure = np.flatnonzero(confidence > self.threshold)
        return sure, votes[sure].argmax(axis=1), confidence[sure]


def _refit(state: State, base: BaseEstimator, rows: Ints, labels: Ints, weights: Floats) -> Learner:
    """A fit to the given labels, which weigh 1 each, and to weighted pseudo-labels."""
    given = state.labeled
    rows, labels = np.append(given, rows), np.append(state.labels[given], labels)
    if not has_fit_parameter(base, "sample_weight"):
        return state.fit(rows, labels, base=base)
    X, weights = take(state.data, rows), np.append(np.ones(len(given)), weights)
    return SklearnLearner(base, state.classes).fit(X, labels, sample_weight=weights)


@with_parameters
class Rasco(Ensemble):
    """Random subspace co-training (Wang, Luo and Zeng, 2008).

    Each member sees its own random subset of the features. Each round, the rows of each class with
    the highest mean probability are labelled, and all members are refitted. The base is a decision
    tree by default.

    A round takes one row of the rarest class, and the others in proportion, rounded to the nearest
    number. sslearn rounds up: for 18 and 13 labels it takes 2 and 1 rows, and we take 1 and 1.

    Parameters
    ----------
    n_estimators : int, default=30
        The number of members.
    subspace_size : int, optional
        The number of features that a member sees; by default half of them, but at least two.
    max_iter : int or None, default=10
        The most rounds to run.

    Attributes
    ----------
    views_ : list of ndarray
        The column indices of each member.
    """

    n_estimators: int = count(30)
    subspace_size: int | None = count(None)
    max_iter: int | None = count(10, optional=True)

    def _teach(self, state: State) -> Learner:
        width = self.n_features_in_
        size = self.subspace_size or max(width // 2, 2)
        draws = (state.rng.permutation(width) for _ in range(self.n_estimators))
        self.views_ = [np.sort(columns[:size]) for columns in draws]
        # Members that drew the same columns would be the same, so one stands in for them all.
        views, copies = np.unique(self.views_, axis=0, return_counts=True)
        quotas = class_quotas(state)
        while len(rows := state.unlabeled) and len(state.history) != self.max_iter:
            proba = np.average([state.predict_proba(rows, view) for view in views], 0, copies)
            picked = surest_per_class(proba, quotas)
            state.record(rows[picked], proba[picked].argmax(axis=1))
        return Committee([state.learner(view) for view in self.views_], self.views_)
