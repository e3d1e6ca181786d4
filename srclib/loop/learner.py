"""The one interface through which the loop uses a base classifier, and its general form."""

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from srclib._types import Floats, Ints

if TYPE_CHECKING:
    from srclib.loop.state import State


def take(data: Any, rows: Any = slice(None), columns: Any = None) -> Any:
    """Rows, and perhaps columns, of an array or of a DataFrame, which keeps its names."""
    if isinstance(data, pd.DataFrame):
        return data.iloc[rows] if columns is None else data.iloc[rows, columns]
    return data[rows] if columns is None else data[rows][:, columns]


class Learner:
    """A classifier whose labels are the codes 0, 1, ..., with probabilities for all of them.

    A subclass implements ``fit`` and ``predict_proba``, and trusts X to be checked already. The
    class methods follow a growing labelled set by refitting; one that knows better overrides them.
    """

    has_probabilities = True

    def __init__(self, base: Any, classes: np.ndarray) -> None:
        self.base, self.classes = base, classes

    def fit(self, X: Any, codes: Ints) -> Self:
        raise NotImplementedError

    def predict_proba(self, X: Any) -> Floats:
        raise NotImplementedError

    def predict(self, X: Any) -> Ints:
        return self.predict_proba(X).argmax(axis=1)

    @property
    def model(self) -> Any:
        """The fitted classifier that speaks in the user's labels."""
        return Decoded(self)

    @classmethod
    def of_labeled(cls, state: "State", view: Ints | None) -> "Learner":
        # In row order, so that ties break alike in every refit.
        return state.fit(np.sort(state.labeled), view=view)

    @classmethod
    def predict_rows(cls, state: "State", rows: Ints, view: Ints | None) -> Ints:
        return state.learner(view).predict(take(state.data, rows, view))

    @classmethod
    def predict_proba_rows(cls, state: "State", rows: Ints, view: Ints | None) -> Floats:
        return state.learner(view).predict_proba(take(state.data, rows, view))


class Coded(Learner):
    """A clone of any scikit-learn classifier. It sees the user's labels, for ``class_weight``."""

    def __init__(self, base: Any, classes: np.ndarray) -> None:
        super().__init__(clone(base), classes)
        self.has_probabilities = hasattr(base, "predict_proba")

    @property
    def model(self) -> Any:
        return self.base

    def fit(self, X: Any, codes: Ints, **options: Any) -> Self:
        X, options = self._prepared(X, options)
        with warnings.catch_warnings():
            # Few labels a class are the point here, and a base would warn of them every round.
            warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
            self.model.fit(X, self.classes[codes], **options)
        return self

    def predict(self, X: Any) -> Ints:
        X, options = self._prepared(X, {})
        return self._codes(self.model.predict(X, **options))

    def predict_proba(self, X: Any) -> Floats:
        if not hasattr(self.model, "predict_proba"):
            raise TypeError(
                f"This method needs class probabilities, and {type(self.model).__name__} has no "
                "predict_proba. Choose another base, or wrap it in CalibratedClassifierCV."
            )
        X, options = self._prepared(X, {})
        known = self.model.predict_proba(X, **options)
        proba = np.zeros((len(known), len(self.classes)))
        proba[:, self._codes(self.model.classes_)] = known
        return proba

    def _prepared(self, X: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """A tree's checks cost more than a small fit, so plain numbers pass them by."""
        plain = type(self.model) is DecisionTreeClassifier and isinstance(X, np.ndarray)
        if plain and X.dtype == np.float64 and X.size and np.abs(X).max() < 1e38:  # and not NaN
            return np.ascontiguousarray(X, np.float32), options | {"check_input": False}
        return X, options

    def _codes(self, labels: Any) -> Ints:
        labels, order = np.ravel(labels), np.argsort(self.classes)
        codes = order.take(np.searchsorted(self.classes, labels, sorter=order), mode="clip")
        if (strange := self.classes[codes] != labels).any():
            raise ValueError(
                f"{type(self.model).__name__} predicts {labels[strange].tolist()[0]!r}, which is "
                f"not among the labels of y, {self.classes.tolist()}. The base must be a "
                "classifier; if it came fitted, label a row of each of its classes."
            )
        return codes


class Decoded:
    """A fitted ``learner`` that predicts the user's labels."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.classes_ = learner, learner.classes

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.learner.predict(X)]

    def predict_proba(self, X: Any) -> Floats:
        return self.learner.predict_proba(X)
