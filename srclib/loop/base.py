"""What every semi-supervised classifier here shares: input handling, results and scoring."""

from collections.abc import Callable
from dataclasses import field
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data
from tqdm import tqdm

from srclib._labels import decode_labels, encode_labels, labelled_accuracy, split_labels
from srclib._parameters import Estimator, check_parameters, count, seeded, with_parameters
from srclib._types import Data, Floats, Ints, Label, Labels, Mask, Table
from srclib._validation import MAX_ROWS, as_points, check_lengths, check_row_limit
from srclib.geometry.shared import Geometry, Memory
from srclib.loop.learner import BuiltinClassifier, Learner, is_builtin
from srclib.loop.state import State
from srclib.loop.vote import NearestNeighborVote


@with_parameters
class SemiSupervisedClassifier(ClassifierMixin, Estimator):
    """The base of all our classifiers. Each has these parameters and attributes, and its own.

    A subclass implements ``_label(state)``, which labels rows with ``state.record``.

    Parameters
    ----------
    estimator : classifier, optional
        The base classifier; by default the one of the method's paper. Where that is 3-NN, the
        default is ``NearestNeighborVote(3, adaptive=True)``, in which a class with one label can
        win; ``NearestNeighborVote(3)`` is exactly the paper's. A ``NearestNeighborVote`` is updated
        incrementally. Any other is cloned and refitted, and sees a DataFrame's columns.
    unlabeled : object, default=-1
        The label that marks an unlabelled row, besides None, NaN, ``pd.NA``, blank text and the
        word "unlabeled" in any case or spelling. Pass None if -1 is a class.
    max_rows : int or None, default=1_000_000
        Refuse more rows than this where distances are measured, since time grows with the square.
    memory : str or object with a ``cache`` method, optional
        Where to share the geometry of X between fits, as in scikit-learn's ``Pipeline``.
        ``srclib.geometry.GeometryCache()`` keeps it in RAM.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    estimator_ : classifier
        The final classifier.
    transduction_ : ndarray of shape (n_samples,)
        The given or assigned label of each training row, or ``unlabeled`` if it got none.
        ``predict`` has an answer for those too.
    labeled_iter_ : ndarray of shape (n_samples,)
        The round that labelled each row: 0 for given, -1 for never.
    dropped_ : ndarray of shape (n_samples,)
        Whether the method removed the row as an outlier, as noise or as wrongly labelled.
    n_iter_ : int
        The number of rounds.
    history_ : DataFrame
        One row for each round, with the counts ``proposed``, ``accepted`` and ``rejected``.
    termination_condition_ : str
        ``"all_labeled"``; ``"max_iter"``; ``"no_change"`` (the method had nothing more to add);
        ``"no_pseudo_labels"`` (it added nothing at all); ``"no_unlabeled"`` (every row came
        labelled, so the fit is supervised); or ``"stalled"`` (see ``SelfLabeler``).
    """

    estimator: BaseEstimator | None = field(default=None, kw_only=False)
    unlabeled: Label = -1
    max_rows: int | None = count(MAX_ROWS, optional=True)
    memory: Memory = None
    verbose: bool = False

    # If False, only the base classifier reads X, which may then hold gaps or text.
    _measures_distances = True

    def fit(self, X: Table, y: Labels) -> Self:
        """Learn from the rows of X, of which ``y`` labels some."""
        return self._run(self._start(X, y))

    def predict(self, X: Table) -> np.ndarray:
        """A label for each row of X."""
        data = self._queries(X)
        return self.classes_[self._learner.predict(data)]

    @available_if(lambda self: self.estimator is None or hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Table) -> Floats:
        """Probabilities for each row of X, in the order of ``classes_``."""
        data = self._queries(X)
        return self._learner.predict_proba(data)

    def score(self, X: Table, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy on those rows that have a label, each weighted by its ``sample_weight``."""
        return labelled_accuracy(self.predict(X), y, self.unlabeled, sample_weight)

    @cached_property
    def history_(self) -> pd.DataFrame:
        # Built when first asked for, since it takes longer than a small fit.
        no_rounds = dict.fromkeys(["proposed", "accepted", "rejected"], np.empty(0, int))
        rounds = pd.RangeIndex(1, self.n_iter_ + 1, name="round")
        return pd.DataFrame(self._history or no_rounds, rounds)

    def _label(self, state: State) -> None:
        """Give labels to unlabelled rows, of which there is at least one."""
        raise NotImplementedError

    def _learn(self, state: State) -> Learner:
        """The whole fit, for a method that has more to prepare, to report or to predict with."""
        if len(state.unlabeled):
            self._label(state)
        return state.learner()

    def _base(self) -> BaseEstimator:
        return self._default_estimator() if self.estimator is None else self.estimator

    def _default_estimator(self) -> BaseEstimator:
        return NearestNeighborVote(3, adaptive=True)

    def _inputs(self, X: Table, reset: bool) -> tuple[Data, Floats | None]:
        """X as the base classifier sees it, and as points if distances are measured."""
        keep_frame = isinstance(X, pd.DataFrame) and not self._has_builtin_base()
        if self._measures_distances or self._has_builtin_base():
            points = as_points(self, X, reset)
            return (X if keep_frame else points), points
        if keep_frame:
            return validate_data(self, X, reset=reset, skip_check_array=True), None
        options = {"accept_sparse": "csr", "ensure_all_finite": False}
        X = validate_data(self, X, reset=reset, dtype=None, **options)
        return (X.astype(np.float64) if X.dtype.kind in "biuf" else X), None

    def _start(self, X: Table, y: Labels) -> State:
        """Check all input, and set up the state before the first round."""
        check_parameters(self)
        base = clone(checked_base(self._base()))
        data, points = self._inputs(X, reset=True)
        classes, labels = encode_labels(y, self.unlabeled)
        check_lengths(data.shape[0], len(labels))
        if points is not None:
            check_row_limit(self, len(labels))
        # A method without `random_state` makes no draw, and must leave NumPy's global state alone.
        seed = 0
        if hasattr(self, "random_state"):
            seed = check_random_state(self.random_state).randint(2**31 - 1)
            seeded(base, seed)
        geometry = partial(self._geometry, data, points)
        return State(data, geometry, classes, labels, base, seed)

    def _run(self, state: State) -> Self:
        """Let the method label rows, and publish the outcome as attributes."""
        if self.verbose:
            waiting = len(state.unlabeled)
            with tqdm(desc=type(self).__name__, total=waiting, unit="row") as bar:
                state.on_round = lambda now: bar.update(waiting - len(now.unlabeled) - bar.n)
                self._learner = self._learn(state)
                bar.set_postfix_str("finished")  # most methods leave some rows unlabelled
        else:
            self._learner = self._learn(state)
        state.check_records()
        self.termination_condition_ = _termination(state, getattr(self, "max_iter", None))
        self.estimator_ = self._learner.model
        self.classes_ = state.classes
        self.transduction_ = decode_labels(state.classes, state.labels, self.unlabeled)
        self.labeled_iter_ = state.labeled_iter
        self.dropped_ = state.dropped
        self.n_iter_ = len(state.history)
        self._history = state.history
        self.__dict__.pop("history_", None)  # the cached table of an earlier fit
        return self

    def _geometry(self, data: Data, points: Floats | None) -> Geometry:
        if points is None:  # only now does it turn out that a part measures distances
            check_row_limit(self, data.shape[0])
            points = as_points(self, data, reset=False)
        return Geometry(points, self.memory, self.verbose)

    def _has_builtin_base(self) -> bool:
        return self.estimator is None or is_builtin(self.estimator)

    def _queries(self, X: Table) -> Data:
        if not hasattr(self, "estimator_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        data, _ = self._inputs(X, reset=False)
        return data

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if not (self._measures_distances or self._has_builtin_base()):
            accepted = get_tags(self.estimator).input_tags
            tags.input_tags.sparse = accepted.sparse
            tags.input_tags.allow_nan = accepted.allow_nan
        return tags


class AsksOracle(SemiSupervisedClassifier):
    """A method that asks a person for some true labels.

    Attributes
    ----------
    queried_ : ndarray of shape (n_samples,)
        Whether the row's label came from the oracle.
    n_queries_ : int
        The number of labels bought.
    """

    def fit(
        self, X: Table, y: Labels, oracle: Callable[[Ints], Labels] | Labels | None = None
    ) -> Self:
        """Learn from the rows of X, of which ``y`` labels some.

        ``oracle`` is a function from an array of row indices to their true labels, or the true
        labels of all rows. Without one, no label is bought.
        """
        state = self._start(X, y)
        if oracle is None:
            return self._run(state)
        if not callable(oracle):
            truth = np.asarray(oracle, dtype=object)
            check_lengths(len(state.labels), len(truth), "oracle")
            oracle = truth.__getitem__

        def answers(rows: Ints) -> tuple[Mask, np.ndarray]:
            known, labels = split_labels(oracle(rows), self.unlabeled)
            if len(known) != len(rows):
                raise ValueError(f"The oracle gave {len(known)} labels for {len(rows)} rows.")
            return known, labels

        state.oracle = answers
        return self._run(state)

    def _learn(self, state: State) -> Learner:
        learner = super()._learn(state)
        self.queried_ = state.queried
        self.n_queries_ = int(state.queried.sum())
        return learner


def checked_base(base: BaseEstimator) -> BaseEstimator:
    """``base`` itself, or an error if it cannot serve."""
    if isinstance(base, type) or not hasattr(base, "get_params"):
        raise TypeError(
            f"The base must be one scikit-learn classifier, such as GaussianNB(). Got {base!r}."
        )
    if isinstance(base, BuiltinClassifier):
        check_parameters(base)
    elif any(
        name.endswith(("metric", "kernel")) and isinstance(value, str) and value == "precomputed"
        for name, value in base.get_params().items()
    ):
        raise ValueError(
            f'{type(base).__name__} is set to "precomputed", but a base is fitted on the features '
            "of a changing set of rows. Pass the features as X, and name the metric or kernel."
        )
    return base


def _termination(state: State, max_iter: int | None) -> str:
    if state.stalled:
        return "stalled"
    all_have_labels = (state.labeled_iter >= 0).all()
    if not (state.labeled_iter > 0).any():
        return "no_unlabeled" if all_have_labels else "no_pseudo_labels"
    if all_have_labels:
        return "all_labeled"
    return "max_iter" if len(state.history) == max_iter else "no_change"
