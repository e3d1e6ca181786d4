"""Rank methods on partly labelled data, where the few given labels are all there is to test on."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from scipy.stats import hmean
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import get_scorer
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.metaestimators import available_if

from srclib._labels import encode_labels
from srclib._parameters import seeded
from srclib._statistics import corrected_error
from srclib._types import Data, Floats, Ints, Label, Labels, Seed, Table
from srclib.geometry import GeometryCache
from srclib.labelling.encoding import TableEncoder, as_frame
from srclib.labelling.estimates import effective_share
from srclib.labelling.origins import mark_in, noted
from srclib.labelling.safe.labeler import SafeSelfLabeler, takes_raw_input
from srclib.labelling.trial import FEWEST_TESTS
from srclib.loop import NearestNeighborVote, SemiSupervisedClassifier
from srclib.loop.learner import take
from srclib.methods.ctidpcss import CTIDPCSS
from srclib.methods.rscnr import RSCNR
from srclib.methods.self_training import LabeledOnly, SelfTraining
from srclib.methods.slm_nnpso import SLMNNPSO
from srclib.methods.stdp import STDP
from srclib.methods.stdpm import STDPM
from srclib.methods.stdtdt import STDTDT
from srclib.methods.tri_training import TriTraining
from srclib.model_selection import group_codes, held_out_folds

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FLOORS = {
    "Majority class": DummyClassifier(),
    "Labelled only": LabeledOnly(),
    "Extra trees": SafeSelfLabeler(strategy="supervised"),
    "Extra trees, balanced": SafeSelfLabeler(strategy="supervised", class_weight="balanced"),
}
THREE_NN = NearestNeighborVote(3, adaptive=True)
DEFAULT_METHODS = {
    "SafeSelfLabeler": SafeSelfLabeler(),
    "CTIDPCSS": CTIDPCSS(),
    "STDTDT": STDTDT(THREE_NN),
    "STDPM": STDPM(THREE_NN),
    "SLM-NNPSO": SLMNNPSO(THREE_NN),
    "RSCNR": RSCNR(THREE_NN),
    "STDP": STDP(THREE_NN),
    "Self-training": SelfTraining(THREE_NN),
    "Tri-training": TriTraining(THREE_NN),
}


@dataclass(frozen=True, repr=False)
class Comparison:
    """What ``compare`` found. In a notebook it shows as the table and the plot.

    Attributes
    ----------
    table : DataFrame
        A row a method, best first, in percent: the ``accuracy`` and its standard ``error``, the
        ``gain`` over the floor and its ``gain_error``, and whether the method is ``supervised``.
        A gain under twice its error is no evidence. Under another ``scoring``, the first column
        has that name, or ``score`` for a function, and is likewise multiplied by 100.
    floor : str
        The best of the methods that ignore the unlabelled rows.
    scores : DataFrame
        The score of each method on each fold.
    """

    table: pd.DataFrame
    floor: str
    scores: pd.DataFrame

    def plot(self) -> "Figure":
        """A Matplotlib figure of each score ± two standard errors, with the floor as a line."""
        from matplotlib.figure import Figure  # here, so that `import srclib` stays quick

        measure, places = self.table.columns[0], np.arange(len(self.table))
        scores = self.table[measure]
        figure = Figure(figsize=(7, 0.9 + 0.27 * len(places)), layout="constrained")
        ax = figure.subplots()
        ax.axvline(scores[self.floor], color="black", linestyle="--", label="the supervised floor")
        ax.errorbar(scores, places, xerr=2 * self.table["error"], fmt="o")
        ax.set_yticks(places, scores.index, parse_math=False)
        ax.set_xlabel(f"{measure.replace('_', ' ')} (%) ± two standard errors")
        ax.set(xlim=(None, min(ax.get_xlim()[1], 100.5)), ylim=(len(places) - 0.4, -0.6))
        figure.legend(loc="outside upper center", frameon=False)
        return figure

    def __repr__(self) -> str:
        return f"{self.table.round(1).to_string()}\nThe supervised floor is {self.floor!r}."

    def _repr_html_(self) -> str:
        picture = io.BytesIO()
        self.plot().savefig(picture, format="png")
        source = "data:image/png;base64," + b64encode(picture.getvalue()).decode()
        return f'{self.table.round(1).to_html()}<img alt="The table as a plot" src="{source}">'


def compare(
    X: Table,
    y: Labels,
    methods: Mapping[str, BaseEstimator] | None = None,
    *,
    scoring: str | Callable[..., float] | None = "accuracy",
    groups: ArrayLike | None = None,
    unlabeled: Label = "auto",
    n_splits: int = 5,
    n_repeats: int = 3,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Cross-validate methods on the labelled rows, against the supervised floor.

    Unlabelled rows always train and never test. Gaps are filled, text is one-hot coded and features
    are standardised, on each training part. Three supervised rows are always there: "Majority
    class", which always gives the commonest label; 3-NN, as "Labelled only"; and "Extra trees". A
    method that fails is left out, with a warning. If ``y`` comes from ``TableFile`` and has ten
    random labels, its suggested rows train and never test.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        The rows, labelled or not.
    y : array-like of shape (n_samples,)
        The labels, with ``unlabeled``, None or NaN for none.
    methods : dict, optional
        From names to classifiers. By default ``SafeSelfLabeler``, the five papers' methods and
        three classics. They get class codes, with -1 for no label; a supervised one gets the
        labelled rows alone. A ``class_weight`` names your own labels. A method that is or holds a
        ``Pipeline`` gets X as it came.
    scoring : str or callable, default="accuracy"
        A scikit-learn scorer or its name, such as ``"balanced_accuracy"`` where a class is rare. It
        sees your own labels. Under any but accuracy, extra trees and the default
        ``SafeSelfLabeler`` are also tried with balanced classes, and there are no more folds than
        the rarest class has labels, so that each fold tests every class with a second label.
    groups : array-like of shape (n_samples,), optional
        As for ``assess``. No row of a tested group trains.
    unlabeled : object, default="auto"
        The label that marks an unlabelled row: -1, unless ``y`` comes from ``TableFile``.
    n_splits, n_repeats : int, default=5 and 3
        The number of folds, or fewer if the labels are few, and how often they are redrawn.
    random_state : int, RandomState or None, default=0
        Seeds the folds, and each method that has no seed.
    n_jobs : int, optional
        As in joblib.

    Examples
    --------
    >>> from srclib import STDP
    >>> X = [[0], [1], [2], [3], [4], [10], [11], [12], [13], [14]]
    >>> y = [0, 0, 0, 0, -1, 1, 1, 1, 1, -1]
    >>> compare(X, y, {"STDP": STDP()}, n_repeats=1).table["accuracy"].round().to_dict()
    {'Labelled only': 100.0, 'Extra trees': 100.0, 'STDP': 100.0, 'Majority class': 30.0}
    """
    if not isinstance(X := as_frame(X), pd.DataFrame):
        X = check_array(X, ensure_all_finite=False)
    classes, codes = encode_labels(y, mark_in(y, unlabeled))
    check_consistent_length(X, codes)
    groups = group_codes(noted(y, "group", groups), len(codes))
    scoring = "accuracy" if scoring is None else scoring
    if not (isinstance(scoring, str) or callable(scoring)):
        raise ValueError(f"scoring must be one scorer or the name of one, not {scoring!r}.")
    measure, scorer = scoring if isinstance(scoring, str) else "score", get_scorer(scoring)
    if methods is None:
        methods = dict(DEFAULT_METHODS)
        if measure != "accuracy":
            methods["SafeSelfLabeler, balanced"] = SafeSelfLabeler(class_weight="balanced")
    if not isinstance(methods, Mapping) or FLOORS.keys() & methods.keys():
        raise ValueError(f"methods must be a dict of classifiers, with no key in {list(FLOORS)}.")
    if n_splits < 2 or n_repeats < 1:
        raise ValueError(f"Need n_splits >= 2 and n_repeats >= 1, not {n_splits} and {n_repeats}.")
    tested = np.where(np.asarray(noted(y, "suggested", None), bool), -1, codes)
    tested = tested if (tested >= 0).sum() >= FEWEST_TESTS else codes
    methods, counts = {**FLOORS, **methods}, np.bincount(tested[tested >= 0])
    if measure == "accuracy":
        del methods["Extra trees, balanced"]
    else:
        n_splits = counts[counts > 1].min(initial=n_splits)
    rng = check_random_state(random_state)
    folds = [f for _ in range(n_repeats) for f in held_out_folds(tested, n_splits, rng, groups)]
    if not folds:
        raise ValueError("No class has two labelled rows, so none can be held out. Label more.")

    results = Parallel(n_jobs)(
        delayed(_score)(methods, scorer, X, classes, codes, groups, fold, rng.randint(2**31 - 1))
        for fold in folds
    )
    scores, supervised, errors = (pd.DataFrame(part) for part in zip(*results, strict=True))
    for name, messages in errors.items():
        warnings.warn(f"{name} is left out. It failed: {messages.dropna().iloc[0]}", stacklevel=2)
    scores = scores.dropna(axis=1)
    is_supervised = supervised[scores.columns].all()
    floor = scores.mean()[is_supervised].idxmax()
    gains = scores.sub(scores[floor], axis=0)
    overlap = len(folds[0]) / ((codes >= 0).sum() - len(folds[0]))
    # Folds that all agree prove little if the labels are few (Agresti and Coull, 1998). A score
    # that counts the classes equally rests mostly on the rare ones.
    sizes = counts[counts > 1]
    n_tests = counts.sum() if measure == "accuracy" else hmean(sizes) * len(sizes)
    n_tests *= effective_share(groups[tested >= 0])
    share = (scores.mean() / 100 * n_tests + 2) / (n_tests + 4)
    least_error = 100 * np.sqrt((share * (1 - share)).clip(0) / (n_tests + 4))
    table = pd.DataFrame(
        {
            measure: scores.mean(),
            "error": scores.apply(corrected_error, test_to_train=overlap).clip(least_error),
            "gain": gains.mean(),
            "gain_error": gains.apply(corrected_error, test_to_train=overlap),
            "supervised": is_supervised,
        }
    )
    # Among equals the supervised rows come first: a method has to earn its place.
    order = np.lexsort((~is_supervised, -table[measure].round(9)))
    return Comparison(table.iloc[order].rename_axis("method"), str(floor), scores)


class _InOwnLabels(ClassifierMixin, BaseEstimator):
    """A model that was fitted on class codes, as a scorer should see it."""

    def __init__(self, model: BaseEstimator, classes: np.ndarray) -> None:
        self.model, self.classes, self.classes_ = model, classes, classes

    def predict(self, X: Data) -> np.ndarray:
        return self.classes[self.model.predict(X)]

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, X: Data) -> Floats:
        return self.model.predict_proba(X)

    @available_if(lambda self: hasattr(self.model, "decision_function"))
    def decision_function(self, X: Data) -> Floats:
        return self.model.decision_function(X)


def _configured(
    method: BaseEstimator, classes: np.ndarray, memory: GeometryCache, seed: int
) -> BaseEstimator:
    """A seeded clone that takes class codes, with -1 for no label, and shares geometry."""
    model = seeded(clone(method), seed)
    codes = {label: code for code, label in enumerate(classes.tolist())}
    for name, value in model.get_params().items():
        if name.endswith("unlabeled"):
            model.set_params(**{name: -1})
        elif name.endswith("class_weight") and isinstance(value, Mapping):
            if unknown := value.keys() - codes.keys():
                raise ValueError(f"class_weight names {unknown}, but the classes are {[*codes]}.")
            model.set_params(**{name: {codes[label]: value[label] for label in value}})
    if isinstance(model, SemiSupervisedClassifier):
        model.memory = memory
    return model


def _score(
    methods: Mapping[str, BaseEstimator],
    scorer: Callable[..., float],
    X: Data,
    classes: np.ndarray,
    codes: Ints,
    groups: Ints,
    test: Ints,
    seed: int,
) -> tuple[dict[str, float], dict[str, bool], dict[str, str]]:
    """On one fold: each method's score and whether it is supervised, or its error."""
    train = np.flatnonzero(~np.isin(groups, groups[test]))
    raw = [take(X, rows) for rows in (train, test)]
    encoder, memory = TableEncoder().fit(pd.DataFrame(raw[0])), GeometryCache()
    prepared = [encoder.transform(pd.DataFrame(part))[0] for part in raw]
    scores, supervised, errors = {}, {}, {}
    for name, method in methods.items():
        as_it_came = isinstance(method, SafeSelfLabeler) or takes_raw_input(method)
        X_train, X_test = raw if as_it_came else prepared
        try:
            model = _configured(method, classes, memory, seed)
            extra = {"groups": groups[train]} if isinstance(model, SafeSelfLabeler) else {}
            if -1 in model.fit(X_train, codes[train], **extra).classes_:  # it took -1 for a class
                model = LabeledOnly(clone(model)).fit(X_train, codes[train])
            with warnings.catch_warnings():  # a class may never be predicted or tested
                warnings.simplefilter("ignore", UndefinedMetricWarning)
                warnings.filterwarnings("ignore", "y_pred contains classes not in y_true")
                scores[name] = 100 * scorer(
                    _InOwnLabels(model, classes), X_test, classes[codes[test]]
                )
            if np.isnan(scores[name]):
                raise ValueError("The score is undefined on a fold. Label two rows of every class.")
            supervised[name] = name in FLOORS or isinstance(model, LabeledOnly)
        except Exception as error:
            if name in FLOORS:  # then the fault is in the data or the scorer
                raise
            errors[name] = f"{type(error).__name__}: {error}"
    return scores, supervised, errors
