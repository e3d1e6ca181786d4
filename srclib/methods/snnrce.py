"""SNNRCE: self-training by the nearest-neighbour rule and cut edges."""

import math

import numpy as np
from scipy.special import ndtri

from srclib._parameters import number, with_parameters
from srclib._types import Ints
from srclib.loop import Learner, NearestNeighborVote, SemiSupervisedClassifier, State


@with_parameters
class SNNRCE(SemiSupervisedClassifier):
    """Self-training by the nearest-neighbour rule and cut edges (Wang et al., 2010).

    The first round labels each row whose neighbours in the relative neighbourhood graph of the
    given rows all agree. Each later round adds, for each class, the row nearest to the labelled
    set. At the end, a pseudo-label with an unusual share of cut edges is revised. The base, 1-NN by
    default, labels the later rounds and predicts.

    The surest row here is the one at the least distance d. KEEL and the R package ssc rank rows by
    a normalised exp(-d), so they can choose another row.

    Parameters
    ----------
    significance : float, default=0.1
        The level α of the final test, of which the right tail takes half.
    overrule : bool, default=False
        A row that fails the test takes the heaviest class among its neighbours, which may be its
        own. True leaves its own class out, as the published method does. That also mislabels the
        rows at which the graph joins two well-separated classes.

    Attributes
    ----------
    relabeled_ : ndarray of shape (n_samples,)
        Whether the final test changed the row's label.
    """

    significance: float = number(0.1, 0, 1)
    overrule: bool = False

    def _default_estimator(self) -> NearestNeighborVote:
        return NearestNeighborVote(1)

    def _learn(self, state: State) -> Learner:
        self.relabeled_ = np.zeros(len(state.labels), bool)
        return super()._learn(state)

    def _label(self, state: State) -> None:
        given, rows = state.labeled, state.unlabeled
        rarest = np.bincount(state.labels[given]).min()
        labels = state.labels[state.nearest_labeled(rows, 1).indices[:, 0]]
        uncut = state.geometry.cut_weights(rows, given, state.labels_with(rows, labels))[0] == 0
        state.record(rows[uncut], labels[uncut])
        # Stop when the rarest class has had its share of the rest.
        for _ in range(math.ceil(rarest * len(state.unlabeled) / len(given))):
            rows = state.unlabeled
            distances, nearest = state.nearest_labeled(rows, 1)
            gaps, nearest = distances[:, 0], nearest[:, 0]
            labels = state.labels[nearest] if self.estimator is None else state.predict(rows)
            np.minimum.at(least := np.full(state.n_classes, np.inf), labels, gaps)
            surest = np.flatnonzero(gaps == least[labels])
            labels, first = np.unique(labels[surest], return_index=True)
            state.record(rows[surest[first]], labels)
        rows, labels = self._corrections(state)
        self.relabeled_[rows] = labels != state.labels[rows]
        state.relabel(rows, labels)

    def _corrections(self, state: State) -> tuple[Ints, Ints]:
        """The pseudo-labelled rows that fail the test, and their new labels."""
        graph = state.labeled
        cut, total, _ = state.geometry.cut_weights(graph, graph, state.labels)
        ratio = cut / total
        critical = ratio.mean() + ndtri(1 - self.significance / 2) * ratio.std(ddof=1)
        failed = (ratio.round(12) > round(critical, 12)) & (state.labeled_iter[graph] > 0)
        if not len(rows := graph[failed]):
            return rows, rows
        # With "class c" and "the rest" as the only labels, an outsider's cut edges lead to c.
        sides = (state.labels == np.arange(state.n_classes)[:, None]).astype(np.int64)
        pulls = np.array([state.geometry.cut_weights(rows, graph, side)[0] for side in sides])
        own = 0 if self.overrule else (total - cut)[failed]
        return rows, np.where(sides[:, rows], own, pulls).round(12).argmax(axis=0)
