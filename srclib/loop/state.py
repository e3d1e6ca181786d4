"""One fit in progress: what selectors and editors may look at."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from srclib._types import Data, Floats, Ints, Mask
from srclib.geometry.neighbors import GrowingNeighbors, Neighbors, merge
from srclib.geometry.shared import Geometry
from srclib.loop.follower import Follower
from srclib.loop.learner import BuiltinLearner, Learner, SklearnLearner, is_builtin, take

T = TypeVar("T")
Oracle = Callable[[Ints], tuple[Mask, np.ndarray]]
"""Gets rows, and returns which of them it can label, and those labels."""

RETRY = -1
"""An editor's verdict: the row stays unlabelled and may be offered again."""
DROP = -2
"""An editor's verdict: the row is never offered again."""


class State:
    """The labelled set as it grows. Labels here are class codes: 0, 1, ...

    ``rows`` is always an array of row indices, ``labels`` has a code for each of them, and a
    ``view`` is an array of the column indices to use, by default all.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
        The training rows, labelled or not.
    geometry : Geometry
        Neighbour lists, the peak tree and the graphs of X, computed when first asked for.
    classes : ndarray
        The user's label for each code.
    labels : ndarray of shape (n_samples,)
        The code of each row so far; negative for none. Only ``record`` and ``relabel`` change it.
    labeled : ndarray
        The indices of the rows that the classifier learns from, in order of arrival.
    labeled_iter : ndarray of shape (n_samples,)
        The round that labelled each row: 0 for given, -1 for none yet.
    history : list of dict
        For each finished round, the counts ``proposed``, ``accepted`` and ``rejected``.
    rng : numpy.random.Generator
        The source of every random draw.
    memo : dict
        Where a selector or an editor keeps what it needs from round to round.
    """

    def __init__(
        self,
        data: Data,
        geometry: Callable[[], Geometry],
        classes: np.ndarray,
        labels: Ints,
        base: BaseEstimator,
        seed: int | np.random.Generator,
        oracle: Oracle | None = None,
    ) -> None:
        self.data = data  # X in the form that the base sees
        self.classes = classes
        self.labels = labels
        self.base = base
        self.oracle = oracle
        self.labeled = np.flatnonzero(labels >= 0)
        self.labeled_iter = np.where(labels >= 0, 0, -1)
        self.dropped = np.zeros(len(labels), bool)
        self.queried = np.zeros(len(labels), bool)
        self.history: list[dict[str, float]] = []
        self.notes: dict[str, float] = {}  # further columns for this round's history
        self.memo: dict[Hashable, Any] = {}
        # It is given the state, since a closure over it would keep a finished fit in memory.
        self.on_round: Callable[[State], object] = lambda state: None
        self.stalled = False  # whether the loop gave up on a selector that made no progress
        self._geometry = geometry
        self._seed = seed
        self._recorded = labels.copy()  # to notice a part that writes to `labels`
        # What follows the labelled set: neighbour lists by k and view, and the base by view.
        self._trackers: dict[tuple[int, bytes | None], GrowingNeighbors] = {}
        self._followers: dict[bytes | None, Follower] = {}

    @cached_property
    def geometry(self) -> Geometry:
        return self._geometry()

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self._seed)

    @property
    def X(self) -> Floats:
        return self.geometry.X

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def unlabeled(self) -> Ints:
        """The indices of the rows that are still waiting for a label."""
        return (self.labels == RETRY).nonzero()[0]

    def predict(self, rows: Ints, view: Ints | None = None) -> Ints:
        """The base classifier's label for ``rows`` now, from all columns or those of ``view``."""
        return self._follower(view).predict(self, self._checked(rows))

    def predict_proba(self, rows: Ints, view: Ints | None = None) -> Floats:
        """The base classifier's class probabilities for ``rows``, from the columns of ``view``."""
        return self._follower(view).predict_proba(self, self._checked(rows))

    def learner(self, view: Ints | None = None) -> Learner:
        """The base classifier, fitted on the labelled set as it stands."""
        return self._follower(view).learner(self)

    def fit(
        self,
        rows: Ints,
        codes: Ints | None = None,
        view: Ints | None = None,
        base: BaseEstimator = None,
    ) -> Learner:
        """A new learner, by default the base, fitted on ``rows`` and their labels or ``codes``."""
        base = self.base if base is None else base
        codes = self.labels[rows] if codes is None else codes
        is_plain = is_builtin(base) and isinstance(self.data, np.ndarray)
        kind = BuiltinLearner if is_plain else SklearnLearner
        return kind(base, self.classes).fit(take(self.data, rows, view), codes)

    def nearest_labeled(
        self, rows: Ints, k: int, also: Ints | None = None, view: Ints | None = None
    ) -> Neighbors:
        """The ``k`` nearest labelled rows of each of ``rows``, or as many as there are.

        The unlabelled rows ``also`` count as neighbours too. No row is its own neighbour.
        Distances use the columns of ``view``.
        """
        rows = self._checked(rows)
        tracker = self._tracker(k, view)
        tracker.update(rows, self.labeled)
        lists = tracker.lists.of(rows)
        if also is not None:
            also = self._checked(also)
            merge(lists, tracker.X, rows, also, table=tracker.table)
        if len(self.labeled) > k:
            return lists
        members = self.labeled if also is None else np.concatenate([self.labeled, also])
        n_available = len(members) - 1 if np.isin(rows, members).any() else len(members)
        distances, indices = lists.first(n_available)
        return Neighbors(distances.copy(), indices.copy())  # contiguous, for compiled code

    def labels_with(self, rows: Ints, labels: Ints) -> Ints:
        """A copy of all labels as they would be if ``rows`` were accepted."""
        rows = self._checked(rows)
        tentative = self.labels.copy()
        tentative[rows] = self._checked_codes(labels, len(rows), DROP)
        return tentative

    def ask(self, rows: Ints) -> Ints:
        """Buy true labels from the oracle. Without one, or an answer, the verdict is ``DROP``."""
        rows = self._checked(rows)
        codes = np.full(len(rows), DROP)
        if self.oracle is None or not len(rows):
            return codes
        known, answers = self.oracle(rows)
        self.queried[rows[known]] = True
        new_classes = np.setdiff1d(answers, self.classes)  # which no given label showed
        if len(new_classes):
            self.classes = np.append(self.classes, new_classes)
            self._followers.clear()
        codes[known] = (answers[:, None] == self.classes).argmax(axis=1)
        return codes

    def discard(self, rows: Ints) -> None:
        """Leave rows out of the fit. Those with a label keep it, but no longer teach."""
        rows = self._checked(rows)
        self.dropped[rows] = True
        self._write(rows[self.labels[rows] < 0], DROP)
        self.labeled = self.labeled[~self.dropped[self.labeled]]
        self._trackers.clear()
        self._followers.clear()

    def record(self, rows: Ints, verdicts: Ints) -> None:
        """End a round: by ``verdicts``, each of ``rows`` gets its label, ``RETRY`` or ``DROP``."""
        rows = self._checked(rows)
        verdicts = self._checked_codes(verdicts, len(rows), DROP)
        if np.count_nonzero(self._recorded[rows] != RETRY):
            raise ValueError("state.record takes only rows that are in state.unlabeled.")
        accepted = rows[verdicts >= 0]
        self._write(rows, verdicts)
        self.dropped[rows[verdicts == DROP]] = True
        self.labeled_iter[accepted] = len(self.history) + 1
        self.labeled = np.concatenate([self.labeled, accepted])
        if self.oracle is not None:
            self._sort_classes()
        counts = {
            "proposed": len(rows),
            "accepted": len(accepted),
            "rejected": len(rows) - len(accepted),
        }
        self.history.append(counts | self.notes)
        self.notes = {}
        self.on_round(self)

    def relabel(self, rows: Ints, labels: Ints) -> None:
        """Change the labels that earlier rounds gave to ``rows``."""
        rows = self._checked(rows)
        self._write(rows, self._checked_codes(labels, len(rows)))
        self._followers.clear()

    def check_records(self) -> None:
        if not np.array_equal(self.labels, self._recorded):
            raise ValueError(
                "state.labels was written to, so the classifier would not learn of the change. "
                "Call state.record(rows, labels) in a subclass, or return the labels of an editor."
            )

    def idle_for(self, n_rounds: int) -> bool:
        """Whether the last ``n_rounds`` rounds all accepted nothing."""
        recent = self.history[-n_rounds:]
        return len(recent) == n_rounds and not any(past["accepted"] for past in recent)

    def once(self, function: Callable[..., T], *args: Hashable) -> T:
        """The result of ``function(state, *args)``, computed only once in this fit."""
        if (function, args) not in self.memo:
            self.memo[function, args] = function(self, *args)
        return self.memo[function, args]

    def fresh(self) -> "State":
        """Another fit from the given labels, with the same geometry, base and seed."""
        given = np.where(self.labeled_iter == 0, self.labels, RETRY)
        return State(self.data, lambda: self.geometry, self.classes, given, self.base, self._seed)

    def _follower(self, view: Ints | None) -> Follower:
        key = _key(view)
        if key not in self._followers:
            # A user's subclass of one of our classifiers may differ from it, so it inherits none.
            kind = vars(type(self.base)).get("_follower", Follower)
            self._followers[key] = kind(self.base, view)
        return self._followers[key]

    def _tracker(self, k: int, view: Ints | None) -> GrowingNeighbors:
        key = (k, _key(view))
        if key not in self._trackers:
            if k < 1:
                raise ValueError(f"k must be at least 1. Got {k!r}.")
            X = self.X if view is None else self.X.take(view, axis=1)
            self._trackers[key] = GrowingNeighbors(X, min(k, len(X)))
        tracker = self._trackers[key]
        if view is None:
            tracker.table = self.geometry.table  # which another part may have filled meanwhile
        return tracker

    def _write(self, rows: Ints, labels: Ints | int) -> None:
        self.labels[rows] = labels
        self._recorded[rows] = labels

    def _sort_classes(self) -> None:
        """A class that the oracle brought takes its place, now that no editor holds codes."""
        if (self.classes[1:] < self.classes[:-1]).any():
            self.classes, new_codes = np.unique(self.classes, return_inverse=True)
            for labels in (self.labels, self._recorded):
                known = labels >= 0
                labels[known] = new_codes[labels[known]]
            self._followers.clear()

    # Compiled code checks no bounds, so whatever a selector or an editor passes is checked here.

    def _checked(self, rows: ArrayLike) -> Ints:
        return _whole_numbers(rows, 0, len(self.labels), "Row indices")

    def _checked_codes(self, codes: ArrayLike, n_rows: int, least: int = 0) -> Ints:
        what = "Class codes" if least == 0 else "An editor's verdicts (class codes, RETRY or DROP)"
        codes = _whole_numbers(codes, least, self.n_classes, what)
        if len(codes) != n_rows:
            raise ValueError(f"{what} must be one for each of {n_rows} rows. Got {len(codes)}.")
        return codes


def _whole_numbers(values: ArrayLike, start: int, stop: int, what: str) -> Ints:
    """``values`` as an int64 array, or an error unless all lie in ``range(start, stop)``."""
    array = np.asarray(values)
    if array.ndim == 1 and (array.dtype.kind in "iu" or not len(array)):
        array = np.ascontiguousarray(array, np.int64)
        # On a short array, `argmin` and `argmax` take less time than `min` and `max`.
        if not len(array) or (start <= array[array.argmin()] and array[array.argmax()] < stop):
            return array
    raise ValueError(
        f"{what} must be a flat array of whole numbers from {start} to {stop - 1}. Got {array!r}."
    )


def _key(view: Ints | None) -> bytes | None:
    return None if view is None else np.asarray(view).tobytes()
