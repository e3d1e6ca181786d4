"""The base of ``SafeSelfLabeler``: its class weights, and a quick stand-in for the default."""

import warnings
from collections.abc import Mapping
from typing import Literal

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.class_weight import compute_class_weight

from srclib._types import Floats, Ints, Label
from srclib.loop import State

ClassWeight = Literal["balanced"] | Mapping[Label, float] | None


def quick_forest(X: Floats, codes: Ints, queries: Floats, leaf_size: int, seed: int) -> Floats:
    """The vote of 20 extra trees, without the checks that take most of a small forest's time."""
    tree = ExtraTreeClassifier(min_samples_leaf=leaf_size, random_state=np.random.RandomState(seed))
    known, asked = (np.ascontiguousarray(rows, np.float32) for rows in (X, queries))
    with config_context(skip_parameter_validation=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
        votes = (tree.fit(known, codes, check_input=False).tree_.predict(asked) for _ in range(20))
        return sum(votes, np.zeros(1)) / 20


def own_class_weight(base: BaseEstimator) -> ClassWeight:
    """The ``class_weight`` of a classifier, or of one inside it."""
    for name, value in base.get_params().items():
        if isinstance(value, FrozenEstimator) or isinstance(base, FrozenEstimator):
            return own_class_weight(value)
        if name.split("__")[-1] == "class_weight" and value is not None:
            return "balanced" if value == "balanced_subsample" else value
    return None


def weights_of(class_weight: ClassWeight, state: State) -> Floats:
    """A positive weight for each class."""
    if class_weight is None:
        return np.ones(state.n_classes)
    labels = state.classes[state.labels[state.labeled]]
    spec = dict(class_weight) if isinstance(class_weight, Mapping) else class_weight
    weights = compute_class_weight(spec, classes=state.classes, y=labels)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError(f"class_weight must hold positive numbers, not {class_weight!r}.")
    return np.maximum(weights, 1e-9 * weights.max())  # they are divided by
