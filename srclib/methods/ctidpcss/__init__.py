"""CTIDPCSS and the density-peak co-training methods that it is compared with."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from srclib._parameters import choice, count, number, with_parameters
from srclib._types import Ints
from srclib.geometry.centers import RULES, CenterRule, find_centers, unit_range
from srclib.geometry.neighbors import nearest_to
from srclib.geometry.shared import Geometry
from srclib.loop import RETRY, AsksOracle, GaussianBayes, State
from srclib.loop.learner import BuiltinLearner, Learner
from srclib.loop.vote import vote_shares
from srclib.methods.co_training import TwoViews
from srclib.methods.ctidpcss.multi_nmf import MultiNMF
from srclib.methods.ctidpcss.walk import along_proximity

Referee = Callable[[State, Ints, Ints, Ints], Ints]
"""Gets the disputed rows and the two views' labels for them, and returns their labels."""


class Refereed(TwoViews):
    """Co-training in which a referee labels the rows that the two views disagree on.

    Attributes
    ----------
    disputed_ : ndarray of shape (n_samples,)
        Whether the referee labelled the row.
    """

    def _learn(self, state: State) -> Learner:
        self.disputed_ = np.zeros(len(state.labels), bool)
        return super()._learn(state)

    def _agreed(self, state: State, rows: Ints, referee: Referee) -> Ints:
        labels, others = state.predict(rows, self.views_[0]), state.predict(rows, self.views_[1])
        if len(at := (labels != others).nonzero()[0]):
            self.disputed_[rows[at]] = True
            labels[at] = referee(state, rows[at], labels[at], others[at])
        return labels


@with_parameters
class CTIDPCSS(Refereed):
    """Co-training with improved density peaks and a shared subspace (Lyu and Xian, 2021).

    Labelling starts around the cluster centres, and follows the links of highest mutual proximity.
    Where the views disagree, naive Bayes in their shared Multi-NMF subspace decides.

    Parameters
    ----------
    percent : float, default=2.0
        The percentage of pairs that lie within the cut-off distance.
    kernel : {"cutoff", "gaussian"}, default="cutoff"
        The density kernel.
    center_rule : str or callable, default="balance_point"
        How to count the centres; ``DensityPeaks`` lists the rules. The paper's siphon rule is lost.
        The default is our guess at it, and never finds fewer than three centres.
    n_candidates : int or None, default=30
        The number of candidate centres (q), or all rows.
    n_neighbors : int, default=8
        The neighbourhood size (k) of mutual proximity.
    referee : {"subspace", "neighbors", "coin"}, default="subspace"
        Who settles a disagreement: the paper's shared subspace, distance-weighted 5-NN, or chance.
    consensus_weight : float, default=0.01
        How hard each view's factor is pulled toward the consensus (α).
    tol : float, default=1e-3
        The factorisation stops when a sweep lowers its objective by less than this share.
    max_sweeps : int, optional
        The most sweeps of the factorisation in a round; the next round goes on from there. The
        paper has no limit. Ours is 200 divided by the rank, and at least 1, as wide data are slow.
    resplit : bool, default=False
        Draw new random views each round.

    Attributes
    ----------
    centers_ : ndarray
        The rows that are cluster centres.

    References
    ----------
    Journal of Computer Applications 41(3), 686-693. doi 10.11772/j.issn.1001-9081.2020071095.

    Examples
    --------
    >>> X = [[0, 1], [1, 0], [1, 1], [9, 8], [8, 9], [8, 8]]
    >>> CTIDPCSS(views=([0], [1])).fit(X, [0, 0, -1, 1, 1, -1]).transduction_
    array([0, 0, 0, 1, 1, 1])
    """

    percent: float = number(2.0, 0, 100)
    kernel: str = choice("cutoff", "gaussian")
    center_rule: str | CenterRule = choice("balance_point", *RULES, or_function=True)
    n_candidates: int | None = count(30, optional=True)
    n_neighbors: int = count(8)
    referee: str = choice("subspace", "neighbors", "coin")
    consensus_weight: float = number(0.01)
    tol: float = number(1e-3)
    max_sweeps: int | None = count(None)
    resplit: bool = False

    def _label(self, state: State) -> None:
        tree = state.geometry.peak_tree(self.percent, self.kernel)
        self.centers_ = find_centers(tree, self.center_rule, self.n_candidates)
        gaps = nearest_to(state.X, state.X[self.centers_], 1).distances[:, 0]
        referee = self._referee(state)
        for rows in along_proximity(state, np.flatnonzero(gaps < tree.cutoff), self.n_neighbors):
            if self.resplit and self.views is None and state.history:
                self.views_ = self._split(state)
                referee = self._referee(state)
            state.record(rows, self._agreed(state, rows, referee))

    def _referee(self, state: State) -> Referee:
        if self.referee != "subspace":
            return weighted_neighbors if self.referee == "neighbors" else coin
        return partial(in_shared_subspace, cache(partial(self._factors, state)))

    def _factors(self, state: State) -> MultiNMF:
        shifted = state.X - np.minimum(state.X.min(axis=0), 0)
        # Each view sums to the number of rows, so that neither outweighs the other.
        views = [shifted[:, v].T / (shifted[:, v].sum(axis=1).mean() or 1) for v in self.views_]
        rank = math.ceil(min(map(len, views)) / 2)
        limits = self.tol, self.max_sweeps or max(200 // rank, 1)
        return MultiNMF(views, rank, self.consensus_weight, state.rng, *limits)


@with_parameters
class CTDPCSS(CTIDPCSS):
    """``CTIDPCSS`` with the centres above the widest gap of the decision graph."""

    center_rule: str | CenterRule = choice("decision_graph", *RULES, or_function=True)


@with_parameters
class CTDPCCCASSSS(CTIDPCSS):
    """``CTIDPCSS`` with the centres before the inflection point of their weights (Ma, 2016)."""

    center_rule: str | CenterRule = choice(*RULES, or_function=True)


@with_parameters
class CTALDPCWKNN(AsksOracle, Refereed):
    """Co-training with active learning, density peaks and weighted k-NN (Gong and Lyu, 2019).

    Each round a person labels the ambiguous rows, and the views label those that are high in
    density plus δ among the unlabelled ones. Pass the person as ``fit(X, y, oracle=...)``; without
    one, no label is bought. The details are our reconstruction from the abstract.

    Parameters
    ----------
    ambiguity : float, default=0.01
        A row is ambiguous if its two largest probabilities differ by less than this (ε).
    percent : float, default=2.0
        The percentage of pairs that lie within the cut-off distance.
    kernel : {"cutoff", "gaussian"}, default="cutoff"
        The density kernel.
    """

    ambiguity: float = number(0.01, 0, 1)
    percent: float = number(2.0, 0, 100)
    kernel: str = choice("cutoff", "gaussian")

    def _label(self, state: State) -> None:
        while len(waiting := state.unlabeled):
            verdicts = np.full(len(waiting), RETRY)
            if state.oracle is not None:
                opinions = [state.predict_proba(waiting, view) for view in self.views_]
                top = np.sort(np.mean(opinions, axis=0))
                ambiguous = top[:, -1] - top[:, -2] < self.ambiguity
                verdicts[ambiguous] = np.maximum(state.ask(waiting[ambiguous]), RETRY)
            if len(rest := np.flatnonzero(verdicts == RETRY)):
                tree = Geometry(state.X[waiting[rest]]).peak_tree(self.percent, self.kernel)
                height = (unit_range(tree.density) + unit_range(tree.delta)).round(12)
                high = rest[(height > height.mean()) | (height == height.max())]
                verdicts[high] = self._agreed(state, waiting[high], weighted_neighbors)
            state.record(waiting[verdicts >= 0], verdicts[verdicts >= 0])


def weighted_neighbors(state: State, rows: Ints, *opinions: Ints) -> Ints:
    distances, indices = state.nearest_labeled(rows, 5)
    return vote_shares(distances, state.labels[indices], state.n_classes, True).argmax(axis=1)


def coin(state: State, rows: Ints, *opinions: Ints) -> Ints:
    return np.where(state.rng.random(len(rows)) < 0.5, opinions[0], opinions[1])


def in_shared_subspace(
    factors: Callable[[], MultiNMF], state: State, rows: Ints, *opinions: Ints
) -> Ints:
    consensus = factors().fit(state.labeled)
    base = state.base if isinstance(state.base, GaussianBayes) else GaussianBayes()
    judge = BuiltinLearner(base, state.classes).fit(consensus, state.labels[state.labeled])
    return judge.predict(factors().place(rows))
