"""STDTDT: self-training with a dynamic threshold and a difference test."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from srclib._parameters import choice, count, number, with_parameters
from srclib._types import Floats, Ints
from srclib._validation import checked_result
from srclib.geometry.local import outlier_factor
from srclib.geometry.neighbors import GrowingNeighbors, Neighbors
from srclib.loop import RETRY, Loop, Proposal, State
from srclib.loop.vote import NearestNeighborVote, vote_shares

Membership = Callable[[State, Ints], Floats]

OUTLIER_MARGIN = 3  # an outlier's factor exceeds the mean by more than this
N_WINDOWS = 10  # a round offers a tenth of the unlabelled rows
PATIENCE = 3  # rounds that add nothing, after which the method stops
N_VOTERS = 3  # the paper's k, for fuzzy memberships where the base has no k of its own
SMALL_CLASS = 500  # rows, up to which one search for all classes is quicker than one for each


@with_parameters
class STDTDT(Loop):
    """Self-training with a dynamic threshold and a difference test (Lyu, Qiu and Xiao, 2024).

    Outliers are dropped, and the other unlabelled rows are offered from the densest outward. A row
    needs a contrast above a moving threshold, and must lie nearer to its own class than to the
    others by a density-weighted distance. The base is 3-NN by default.

    Read more in :doc:`/chapters/stdtdt`.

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

    See Also
    --------
    STDP : Offers the rows along the density-peak tree.
    SelfLabeler : Pairs its selector or its editor with others.

    References
    ----------
    Lyu, Qiu and Xiao (2024). CAAI Transactions on Intelligent Systems 19(4), 839-852. doi
    10.11992/tis.202306047.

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

    def _select(self, state: State) -> Iterator[Proposal]:
        self.outlier_factor_ = state.once(outlier_factors, self.n_neighbors)
        return densest_first(
            state,
            n_neighbors=self.n_neighbors,
            threshold=self.threshold,
            drop_labeled_outliers=self.drop_labeled_outliers,
            dynamic_threshold=self.dynamic_threshold,
            membership=self.membership,
            window=self.window,
            after_empty_round=self.after_empty_round,
            probability_floor=self.probability_floor,
        )

    def _edit(self, state: State, rows: Ints, labels: Ints) -> Ints:
        if not self.difference_test:
            return labels
        return difference_test(state, rows, labels, self.n_neighbors, self.n_test_neighbors)


def densest_first(
    state: State,
    n_neighbors: int = 15,
    threshold: float = 4.0,
    drop_labeled_outliers: bool = True,
    dynamic_threshold: bool = True,
    membership: str | Membership = "auto",
    window: str = "fixed",
    after_empty_round: str = "reset",
    probability_floor: float = 0.01,
) -> Iterator[Proposal]:
    """STDTDT's selector: drop the outliers, and offer the densest rows that have enough contrast.

    The memberships also label the rows. With ``membership="classifier"`` those are the base's
    labels, as behind any other selector. ``n_neighbors``, ``threshold``, ``drop_labeled_outliers``,
    ``dynamic_threshold``, ``membership``, ``window``, ``after_empty_round`` and
    ``probability_floor`` are as in ``STDTDT``.
    """
    factor = state.once(outlier_factors, n_neighbors)
    state.discard(outliers(factor, state.labels, drop_labeled_outliers))
    queue = state.unlabeled[np.argsort(factor[state.unlabeled], kind="stable")]
    current = threshold
    steps_down = after_empty_round == "step"
    proposed = np.empty(0, np.int64)
    while len(state.unlabeled) and not state.idle_for(PATIENCE):
        if dynamic_threshold:
            current = next_threshold(current, threshold, state.history, steps_down)
        offered = _offered(state, queue, proposed, window)
        shares = _memberships(state, offered, membership)
        contrasts = contrast(shares, probability_floor)
        is_sure = contrasts > current
        proposed = offered[is_sure]
        state.notes = {
            "offered": len(offered),
            "threshold": current,
            "contrast": contrasts[is_sure].sum() / max(len(proposed), 1),
            "reach": factor[offered].max(initial=0),
        }
        yield Proposal(proposed, shares.argmax(axis=1)[is_sure])


def _offered(state: State, queue: Ints, last_proposed: Ints, window: str) -> Ints:
    """The rows of ``queue`` whose contrast this round looks at."""
    size = math.ceil(len(queue) / N_WINDOWS)
    if window == "fixed":
        return queue[state.labels[queue] == RETRY][:size]
    start = size * len(state.history)
    again = last_proposed if window == "once" else queue[:start]
    return np.concatenate([again[state.labels[again] == RETRY], queue[start : start + size]])


def _memberships(state: State, rows: Ints, membership: str | Membership) -> Floats:
    if not len(rows):
        return np.empty((0, state.n_classes))
    if callable(membership):
        return checked_result("membership", membership(state, rows), (len(rows), state.n_classes))
    base_votes = isinstance(state.base, NearestNeighborVote)
    if membership == "classifier" or (membership == "auto" and not base_votes):
        return state.predict_proba(rows)
    n_voters = state.base.n_neighbors if base_votes else N_VOTERS
    distances, nearest = state.nearest_labeled(rows, n_voters)
    return vote_shares(distances**2, state.labels[nearest], state.n_classes, by_distance=True)


def outlier_factors(state: State, n_neighbors: int) -> Floats:
    """τ of every row. It is a copy, since the user gets it and other fits share the original."""
    return state.geometry.of_neighbors(outlier_factor, n_neighbors).copy()


def outliers(factor: Floats, labels: Ints, labeled_too: bool) -> Ints:
    """Rows whose factor exceeds the mean by over 3, but never all the labelled rows of a class."""
    outlying = factor > factor.mean() + OUTLIER_MARGIN
    if not labeled_too:
        outlying &= labels < 0
    for label in np.unique(labels[outlying & (labels >= 0)]):  # its densest row stays
        members = np.flatnonzero(labels == label)
        outlying[members[factor[members].argmin()]] = False
    return np.flatnonzero(outlying)


def contrast(proba: Floats, floor: float) -> Floats:
    """The largest probability over the second largest, rounded so that a 2:1 vote gives 2."""
    ascending = np.sort(proba, axis=1)
    largest = ascending[:, -1]
    second = ascending[:, -2]
    return (largest / np.maximum(second, floor)).round(9)


def next_threshold(
    current: float, least: float, history: Sequence[dict[str, float]], step: bool = False
) -> float:
    """Raise the threshold after a round that did better than the one before, and else lower it."""
    if len(history) < 2:
        return least
    before, last = history[-2:]
    if last["accepted"] == 0:
        # The paper's progress R is undefined here. To step is to take it as 1, and to reset as 0.
        return max(current - 1, least) if step else least
    total = sum(past["accepted"] for past in history)
    progress = (
        _growth(last["accepted"], before["accepted"])
        * _growth(last["contrast"], before["contrast"])
        * _growth(total, total - last["accepted"])
    )
    return max(current * math.log2(progress + 1), least)


def _growth(new: float, old: float) -> float:
    return new / old if old else 1.0


def difference_test(
    state: State,
    rows: Ints,
    labels: Ints,
    n_neighbors: int = 15,
    n_test_neighbors: int | None = None,
) -> Ints:
    """STDTDT's editor: send back a row that is farther from its own class than from the others.

    Each side sums the distances to its nearest labelled rows, weighted by their outlier factors.
    ``n_neighbors`` and ``n_test_neighbors`` are as in ``STDTDT``.
    """
    factor = state.once(outlier_factors, n_neighbors)
    sides = state.once(Sides, n_test_neighbors or n_neighbors)
    same, other = sides.nearest(state, rows, labels)
    on_both_sides = np.isfinite(same.distances + other.distances)  # so that equally many count

    def dense_distance(side: Neighbors) -> Floats:
        weighted = factor.take(side.indices, mode="clip") * side.distances
        return np.where(on_both_sides, weighted, 0).sum(axis=1)

    return np.where(dense_distance(same) > dense_distance(other), RETRY, labels)


class Sides:
    """Each row's ``k`` nearest labelled rows of its proposed class, and of all other classes."""

    def __init__(self, state: State, k: int) -> None:
        X = state.X
        k = min(k, len(X))
        self.same = GrowingNeighbors(X, k, None, state.geometry.table)
        self.other = GrowingNeighbors(X, k, None, state.geometry.table)
        self.proposed = np.full(len(X), -1)
        # Searches class by class measure the fewest pairs, but each has a cost of its own.
        self.at_once = len(X) <= SMALL_CLASS * state.n_classes

    def nearest(self, state: State, rows: Ints, labels: Ints) -> tuple[Neighbors, Neighbors]:
        """Both lists of ``rows``. A side with too few members is padded with infinity."""
        before = self.proposed[rows]
        changed = rows[(before != labels) & (before >= 0)]
        if len(changed):
            self.same.forget(changed)
            self.other.forget(changed)
        self.proposed[rows] = labels
        if self.at_once:
            classes = state.labels.copy()
            classes[rows] = labels
            self.same.update(rows, state.labeled, classes, own_group=True)
            self.other.update(rows, state.labeled, classes)
        else:
            known = state.labels[state.labeled]
            for label in np.flatnonzero(np.bincount(labels)):
                group = rows[labels == label]
                self.same.update(group, state.labeled[known == label])
                self.other.update(group, state.labeled[known != label])
        return self.same.lists.of(rows), self.other.lists.of(rows)
