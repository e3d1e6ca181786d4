"""RSC and RSCNR: labels spread through sets of mutually relevant rows."""

import numpy as np

from srclib._parameters import choice, count, number, with_parameters
from srclib._types import Ints, Seed
from srclib.geometry.compiling import compiled, helper
from srclib.loop import DROP, RETRY, Learner, NearestNeighborVote, SemiSupervisedClassifier, State
from srclib.methods.rscnr.set_correlation import best_set_sizes, set_correlation

NOISE_MEASURES = ("disagreement", "impurity", "entropy")
TIE = 1e-12  # values this close differ only by rounding


@with_parameters
class RSC(SemiSupervisedClassifier):
    """Label expansion by relevant-set correlation: ``RSCNR`` without its noise test.

    Each labelled row hands its label to the most coherent set of its nearest rows, and those rows
    do the same in the next round. The base, 1-NN by default, is fitted only at the end.

    Parameters
    ----------
    min_size, max_size : int, default=5 and 20
        Bounds on the size (k) of a row's set, the row included. Make them equal for a fixed size.
    overlap : {"influence", "self_correlation"}, default="influence"
        A row claimed by sets of different labels joins the one that correlates best with its own
        set, or the one whose self-correlation it raises most.
    random_state : int, RandomState or None, default=None
        Settles equal claims.

    Attributes
    ----------
    set_sizes_ : ndarray of shape (n_samples,)
        The size of each row's set.
    """

    min_size: int = count(5, least=2)
    max_size: int = count(20, least=2)
    overlap: str = choice("influence", "self_correlation")
    random_state: Seed = None

    def _default_estimator(self) -> NearestNeighborVote:
        return NearestNeighborVote(1)

    def _label(self, state: State) -> None:
        if self.min_size > self.max_size:
            raise ValueError(f"min_size={self.min_size} is over max_size={self.max_size}.")
        n = len(state.labels)
        others = state.geometry.neighbors(self.max_size - 1).indices
        relevant = np.column_stack([np.arange(n), others])
        # On tiny data, a set must not swallow most of the rows.
        self.set_sizes_ = sizes = best_set_sizes(relevant[:, : max(n // 2, 2)], self.min_size)
        labels, owner, cores = state.labels.copy(), np.full(n, -1), state.labeled
        rules = (*self._noise_test(), state.n_classes, self.overlap == "influence")
        rounds = []
        while len(cores):
            waiting = labels == RETRY
            expand(cores, relevant, sizes, labels, owner, *rules, state.rng)
            rounds.append(reached := np.flatnonzero(waiting & (labels != RETRY)))
            cores = reached[labels[reached] >= 0]
        for reached in rounds:  # only now, since a later set can win a row over
            state.record(reached, labels[reached])

    def _noise_test(self) -> tuple[int, float]:
        return 0, 1.0  # no measure exceeds 1


@with_parameters
class RSCNR(RSC):
    """Label expansion by relevant-set correlation, with noise removal (Yuan and Xie, 2013).

    As ``RSC``, but a newly reached row is deleted if it disagrees too much with the labelled rows
    of its own set, or if that set has none. The noise measure is our reconstruction.

    Parameters
    ----------
    threshold : float, default=0.45
        A row whose noise measure (Reg) is above this is deleted.
    noise : {"disagreement", "impurity", "entropy"}, default="disagreement"
        Of the labelled rows in its set: the share with another label, 1 minus the largest class
        share, or the entropy of the class shares over its greatest value.

    Attributes
    ----------
    noise_ : ndarray of shape (n_samples,)
        Whether the row is left out as noise: deleted by the test (see ``dropped_``), or never
        reached.

    References
    ----------
    Computer Engineering and Science 35(9), 162-166.

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [12], [99]]
    >>> RSCNR(min_size=2).fit(X, [0, -1, -1, 1, -1, -1, -1]).noise_.nonzero()
    (array([6]),)
    """

    threshold: float = number(0.45, 0, 1)
    noise: str = choice(*NOISE_MEASURES)

    def _noise_test(self) -> tuple[int, float]:
        return NOISE_MEASURES.index(self.noise), float(self.threshold)

    def _learn(self, state: State) -> Learner:
        learner = super()._learn(state)
        self.noise_ = state.labels < 0
        return learner


@compiled
def expand(
    cores: Ints,
    relevant: Ints,
    sizes: Ints,
    labels: Ints,
    owner: Ints,
    measure: int,
    threshold: float,
    n_classes: int,
    by_influence: bool,
    rng: np.random.Generator,
) -> None:
    """One round: each core hands its label to the rows of its set, and becomes their ``owner``.

    ``labels`` and ``owner`` change in place. ``measure`` is a position in ``NOISE_MEASURES``.
    """
    is_new, noise = np.empty(relevant.shape[1], np.bool_), np.empty(relevant.shape[1])
    for core in cores:
        members, label = relevant[core, : sizes[core]], labels[core]
        for j, row in enumerate(members):
            is_new[j] = labels[row] == RETRY
            if is_new[j]:
                labels[row], owner[row] = label, core
        # All new rows are judged before any is deleted, so that their order does not matter.
        for j, row in enumerate(members):
            if is_new[j]:
                noise[j] = _noise(relevant[row, : sizes[row]], labels, measure, n_classes)
        for j, row in enumerate(members):
            if is_new[j] and noise[j] > threshold + TIE:
                labels[row], owner[row] = DROP, -1
        for row in members:
            if owner[row] >= 0 and labels[row] != label:
                held = relevant[owner[row], : sizes[owner[row]]]
                lead = _claim(members, row, relevant, by_influence)
                lead -= _claim(held, row, relevant, by_influence)
                if lead > TIE or (lead > -TIE and rng.random() < 0.5):
                    labels[row], owner[row] = label, core


@helper(_nrt=True)
def _noise(members: Ints, labels: Ints, measure: int, n_classes: int) -> float:
    """Reg of the first of ``members``, from the labels of the others; 1 if they have none."""
    counts, total, most, entropy = np.zeros(n_classes), 0, 0.0, 0.0
    for row in members[1:]:
        if labels[row] >= 0:
            counts[labels[row]] += 1
            total += 1
    if total == 0:
        return 1.0
    for size in counts:
        if size:
            most = max(most, size)
            entropy += size / total * np.log(total / size) / np.log(max(n_classes, 2))
    return (1 - counts[labels[members[0]]] / total, 1 - most / total, entropy)[measure]


@helper
def _claim(members: Ints, row: int, relevant: Ints, by_influence: bool) -> float:
    """The strength of a set's claim on its member. Comparing two is the paper's rule (6)."""
    nobody = np.int64(-1)  # a literal would be compiled as a type of its own
    if by_influence:
        return _likeness(members, nobody, row, relevant) + _likeness(members, row, row, relevant)
    gain = 0.0
    for other in members:
        gain += _likeness(members, nobody, other, relevant) / len(members)
        if other != row:
            gain -= _likeness(members, row, other, relevant) / (len(members) - 1)
    return gain


@helper
def _likeness(members: Ints, without: int, row: int, relevant: Ints) -> float:
    """The correlation of a set, less the member ``without``, with as large a set of ``row``."""
    size, common = len(members) - (without >= 0), 0
    for member in members:
        for near in relevant[row, :size]:
            common += member == near and member != without
    return set_correlation(len(relevant), size, size, common)
