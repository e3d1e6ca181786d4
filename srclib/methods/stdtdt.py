"""STDTDT: self-training with a dynamic threshold and a difference test."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from srclib._parameters import choice, count, number, with_parameters
from srclib._types import Floats, Ints
from srclib.geometry.leaves import MOST_BOX_FEATURES
from srclib.geometry.local import outlier_factor
from srclib.geometry.neighbors import GrowingNeighbors, Neighbors
from srclib.loop import RETRY, SemiSupervisedClassifier, State
from srclib.loop.vote import NearestNeighborVote, vote_shares

Membership = Callable[[State, Ints], Floats]


@with_parameters
class STDTDT(SemiSupervisedClassifier):
    """Self-training with a dynamic threshold and a difference test (Lyu, Qiu and Xiao, 2024).

    Outliers are dropped, and the other unlabelled rows are offered from the densest outward. A row
    needs a contrast above a moving threshold, and must lie nearer to its own class than to the
    others by a density-weighted distance. The base is 3-NN by default.

    Parameters
    ----------
    n_neighbors : int, default=15
        The neighbourhood size (K) of the outlier factor and of the difference test.
    threshold : float, default=4.0
        The least contrast (T0), the ratio of the two largest class probabilities.
    drop_labeled_outliers : bool, default=True
        False gives the paper's ablation STDTDT1.
    dynamic_threshold : bool, default=True
        False gives STDTDT2.
    difference_test : bool, default=True
        False gives STDTDT3.
    membership : {"auto", "fuzzy", "classifier"} or callable, default="auto"
        The class probabilities that give a row its contrast and its label. ``"fuzzy"`` weights the
        nearest labelled rows by 1 / distance², ``"classifier"`` asks the base, and ``"auto"`` is
        fuzzy if the base is a ``NearestNeighborVote``. A function gets the ``State`` and the rows.
    window : {"fixed", "once", "advancing"}, default="fixed"
        Which rows a round offers. ``"fixed"``, as the paper says: the first tenth of what is left,
        which refused rows can clog. ``"once"``: the next tenth, and those that failed the last
        difference test. ``"advancing"``: the next tenth, and all that were refused before.
    after_empty_round : {"reset", "step"}, default="reset"
        After a round that adds no row, the threshold returns to T0, or falls by 1.
    n_test_neighbors : int, optional
        Another neighbourhood size for the difference test.
    probability_floor : float, default=0.01
        The least divisor of the contrast, which a unanimous vote would make infinite.

    Attributes
    ----------
    outlier_factor_ : ndarray of shape (n_samples,)
        τ. ``history_`` also has each round's ``offered``, ``threshold`` and mean ``contrast``, and
        the largest τ that was offered, as ``reach``.

    References
    ----------
    CAAI Transactions on Intelligent Systems 19(4), 839-852. doi 10.11992/tis.202306047.

    Examples
    --------
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> STDTDT().fit(X, [0, 0, 0, -1, 1, 1, 1, -1]).transduction_
    array([0, 0, 0, 0, 1, 1, 1, 1])
    """

    n_neighbors: int = count(15)
    threshold: float = number(4.0)
    drop_labeled_outliers: bool = True
    dynamic_threshold: bool = True
    difference_test: bool = True
    membership: str | Membership = choice("auto", "fuzzy", "classifier", or_function=True)
    window: str = choice("fixed", "once", "advancing")
    after_empty_round: str = choice("reset", "step")
    n_test_neighbors: int | None = count(None)
    probability_floor: float = number(0.01, 1e-12, 1)

    def _label(self, state: State) -> None:
        factor = self.outlier_factor_ = outlier_factor(state.geometry.neighbors(self.n_neighbors))
        state.discard(outliers(factor, state.labels, self.drop_labeled_outliers))
        queue = state.unlabeled[np.argsort(factor[state.unlabeled], kind="stable")]
        threshold, rows = self.threshold, queue[:0]
        while len(state.unlabeled) and not state.idle_for(3):
            if self.dynamic_threshold:
                step = self.after_empty_round == "step"
                threshold = next_threshold(threshold, self.threshold, state.history, step)
            offered = self._offer(state, queue, rows)
            shares = self._memberships(state, offered)
            contrasts = contrast(shares, self.probability_floor)
            sure = contrasts > threshold
            rows, labels = offered[sure], shares.argmax(axis=1)[sure]
            state.notes = {
                "offered": len(offered),
                "threshold": threshold,
                "contrast": contrasts[sure].sum() / max(len(rows), 1),
                "reach": factor[offered].max(initial=0),
            }
            state.record(rows, self._edit(state, rows, labels) if len(rows) else labels)

    def _offer(self, state: State, queue: Ints, tested: Ints) -> Ints:
        """This round's rows. ``tested`` are those that passed the threshold in the last one."""
        tenth = math.ceil(len(queue) / 10)
        start = tenth * len(state.history)
        if self.window == "fixed":
            return queue[state.labels[queue] == RETRY][:tenth]
        again = tested if self.window == "once" else queue[:start]
        return np.concatenate([again[state.labels[again] == RETRY], queue[start : start + tenth]])

    def _memberships(self, state: State, rows: Ints) -> Floats:
        if not len(rows):
            return np.empty((0, state.n_classes))
        if callable(self.membership):
            return self.membership(state, rows)
        votes = isinstance(state.base, NearestNeighborVote)
        if self.membership == "fuzzy" or (self.membership == "auto" and votes):
            distances, nearest = state.nearest_labeled(rows, state.base.n_neighbors if votes else 3)
            return vote_shares(distances**2, state.labels[nearest], state.n_classes, True)
        return state.predict_proba(rows)

    def _edit(self, state: State, rows: Ints, labels: Ints) -> Ints:
        if not self.difference_test:
            return labels
        k = self.n_test_neighbors or self.n_neighbors
        return difference_test(state, rows, labels, self.outlier_factor_, k)


def outliers(factor: Floats, labels: Ints, labeled_too: bool) -> Ints:
    """Rows whose factor exceeds the mean by over 3, but never all the labelled rows of a class."""
    outlying = (factor > factor.mean() + 3) & (labeled_too | (labels < 0))
    for label in np.unique(labels[outlying & (labels >= 0)]):  # its densest row stays
        members = np.flatnonzero(labels == label)
        outlying[members[factor[members].argmin()]] = False
    return np.flatnonzero(outlying)


def contrast(proba: Floats, floor: float) -> Floats:
    """The largest probability over the second largest, rounded so that a 2:1 vote gives 2."""
    top = np.sort(proba, axis=1)
    return (top[:, -1] / np.maximum(top[:, -2], floor)).round(9)


def next_threshold(
    current: float, least: float, history: Sequence[dict[str, float]], step: bool = False
) -> float:
    """Raise the threshold after a round that did better than the one before, and else lower it."""
    if len(history) < 2:
        return least
    before, last = history[-2:]
    if last["accepted"] == 0:
        return max(current - 1, least) if step else least  # the undefined progress as 1, or as 0
    total = sum(past["accepted"] for past in history)
    ratios = [
        (last["accepted"], before["accepted"]),
        (last["contrast"], before["contrast"]),
        (total, total - last["accepted"]),
    ]
    progress = math.prod(new / old if old else 1.0 for new, old in ratios)
    return max(current * math.log2(progress + 1), least)


class Sides:
    """Each row's ``k`` nearest labelled rows of its proposed class, and of all other classes."""

    def __init__(self, state: State, k: int) -> None:
        X, table = state.X, state.geometry.table
        # Many small searches, one for each class, would each read nearly all the labelled rows.
        self.at_once = state.n_classes > 8 and X.shape[1] > MOST_BOX_FEATURES
        self.same, self.other = (GrowingNeighbors(X, min(k, len(X)), None, table) for _ in range(2))
        self.proposed = np.full(len(X), -1)

    def nearest(self, state: State, rows: Ints, labels: Ints) -> tuple[Neighbors, Neighbors]:
        """Both lists of ``rows``. A side with too few members is padded with infinity."""
        before = self.proposed[rows]
        if len(changed := rows[(before != labels) & (before >= 0)]):
            self.same.forget(changed)
            self.other.forget(changed)
        self.proposed[rows] = labels
        known = state.labels[state.labeled]
        for label in np.bincount(labels).nonzero()[0]:
            group, own = rows[labels == label], known == label
            self.same.update(group, state.labeled[own])
            if not self.at_once:
                self.other.update(group, state.labeled[~own])
        if self.at_once:
            self.other.update(rows, state.labeled, state.labels_with(rows, labels))
        return self.same.lists.of(rows), self.other.lists.of(rows)


def difference_test(
    state: State, rows: Ints, labels: Ints, factor: Floats, n_neighbors: int = 15
) -> Ints:
    """Send back a row whose dense distance to its own class exceeds that to the other classes."""
    if "sides" not in state.memo:
        state.memo["sides"] = Sides(state, n_neighbors)
    same, other = state.memo["sides"].nearest(state, rows, labels)
    both = np.isfinite(same.distances + other.distances)  # equally many a side
    own, foreign = (
        np.where(both, factor.take(side.indices, mode="clip") * side.distances, 0).sum(axis=1)
        for side in (same, other)
    )
    return np.where(own > foreign, RETRY, labels)
