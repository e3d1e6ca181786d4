"""Rank methods on partly labelled data, where the few given labels are all there is to test on."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from joblib.parallel import get_active_backend
from numpy.typing import ArrayLike
from scipy.stats import hmean
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import get_scorer
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from srclib._labels import encode_labels
from srclib._statistics import corrected_error
from srclib._types import Data, Floats, Ints, Label, Labels, Seed, Table
from srclib._workers import replacing_workers_quietly
from srclib.geometry import GeometryCache
from srclib.labelling.encoding import TableEncoder, as_frame
from srclib.labelling.estimates import effective_share
from srclib.labelling.groups import refuse_lost_groups
from srclib.labelling.safe.labeler import SafeSelfLabeler
from srclib.labelling.safe.supervised import takes_raw_input
from srclib.labelling.trial import FEWEST_TESTS
from srclib.loop import NearestNeighborVote
from srclib.loop.learner import take
from srclib.loop.template import Template, took_unlabeled_for_a_class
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
LARGE = 2000  # rows, from which it pays to start a worker on every core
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

        measure = self.table.columns[0]
        places = np.arange(len(self.table))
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
    suggested: ArrayLike | None = None,
    unlabeled: Label = -1,
    n_splits: int = 5,
    n_repeats: int = 3,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Cross-validate methods on the labelled rows, against the supervised floor.

    Unlabelled rows always train and never test. Gaps are filled, text is one-hot coded and features
    are standardised, on each training part. Three supervised rows are always there: "Majority
    class", which always gives the commonest label; 3-NN, as "Labelled only"; and "Extra trees". A
    method that fails is left out, with a warning. All but a short run shows its progress.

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
    suggested : array-like of bool, optional
        True for rows that were not picked at random, as in ``TableFile.suggested``. If ten other
        rows have a label, these train and never test.
    unlabeled : object, default=-1
        The label that marks an unlabelled row.
    n_splits, n_repeats : int, default=5 and 3
        The number of folds, or fewer if the labels are few, and how often they are redrawn.
    random_state : int, RandomState or None, default=0
        Seeds the folds, and each method that has no seed.
    n_jobs : int, optional
        As in joblib. If neither it nor ``joblib.parallel_config`` is set, the default methods use
        every core from 2,000 rows on. Your own ``methods`` or scorer run in this process: pass -1
        if they can be pickled and share no global state, such as NumPy's seed.

    Examples
    --------
    >>> from srclib import STDP
    >>> X = [[0], [1], [2], [3], [4], [10], [11], [12], [13], [14]]
    >>> y = [0, 0, 0, 0, -1, 1, 1, 1, 1, -1]
    >>> compare(X, y, {"STDP": STDP()}, n_repeats=1).table["accuracy"].round().to_dict()
    {'Labelled only': 100.0, 'Extra trees': 100.0, 'STDP': 100.0, 'Majority class': 30.0}
    """
    refuse_lost_groups(X, groups)
    X = as_frame(X)
    if not isinstance(X, pd.DataFrame):
        X = check_array(X, ensure_all_finite=False)
    classes, codes = encode_labels(y, unlabeled)
    check_consistent_length(X, codes)
    scoring = "accuracy" if scoring is None else scoring
    measure = _name_of(scoring)
    task = _Task(X, classes, codes, group_codes(groups, len(codes)), get_scorer(scoring))
    runs_only_our_code = methods is None and isinstance(scoring, str)
    methods = _with_floors(methods, measure)

    rng = check_random_state(random_state)
    tested = _testable(codes, suggested)
    folds = _folds(tested, task.groups, measure, n_splits, n_repeats, rng)
    if n_jobs is None:
        _, n_jobs = get_active_backend()
    if n_jobs is None and runs_only_our_code and len(codes) >= LARGE:
        n_jobs = -1
    scores, is_supervised = _cross_validated(task, methods, folds, rng, n_jobs)

    n_train = np.count_nonzero(codes >= 0) - len(folds[0])
    n_tests = _effective_tests(tested, task.groups, measure)
    return _ranked(scores, is_supervised, measure, len(folds[0]) / n_train, n_tests)


class _Task(NamedTuple):
    X: Data
    classes: np.ndarray
    codes: Ints
    groups: Ints
    scorer: Callable[..., float]


class _Outcome(NamedTuple):
    """Of one method on one fold."""

    score: float = np.nan
    is_supervised: bool = False
    error: str | None = None


def _name_of(scoring: object) -> str:
    if isinstance(scoring, str):
        return scoring
    if callable(scoring):
        return "score"
    raise ValueError(f"scoring must be one scorer or the name of one, not {scoring!r}.")


def _with_floors(
    methods: Mapping[str, BaseEstimator] | None, measure: str
) -> dict[str, BaseEstimator]:
    if methods is None:
        methods = dict(DEFAULT_METHODS)
        if measure != "accuracy":
            methods["SafeSelfLabeler, balanced"] = SafeSelfLabeler(class_weight="balanced")
    if not isinstance(methods, Mapping) or FLOORS.keys() & methods.keys():
        raise ValueError(f"methods must be a dict of classifiers, with no key in {list(FLOORS)}.")
    everything = {**FLOORS, **methods}
    if measure == "accuracy":
        del everything["Extra trees, balanced"]
    return everything


def _testable(codes: Ints, suggested: ArrayLike | None) -> Ints:
    """The codes without the suggested rows, if that leaves enough to test on."""
    if suggested is None:
        return codes
    if np.shape(suggested) != codes.shape:
        raise ValueError("suggested needs True or False for each row of X.")
    at_random = np.where(np.asarray(suggested, bool), -1, codes)
    return at_random if np.count_nonzero(at_random >= 0) >= FEWEST_TESTS else codes


def _folds(
    tested: Ints,
    groups: Ints,
    measure: str,
    n_splits: int,
    n_repeats: int,
    rng: np.random.RandomState,
) -> list[Ints]:
    if n_splits < 2 or n_repeats < 1:
        raise ValueError(f"Need n_splits >= 2 and n_repeats >= 1, not {n_splits} and {n_repeats}.")
    if measure != "accuracy":
        counts = np.bincount(tested[tested >= 0])
        n_splits = counts[counts > 1].min(initial=n_splits)
    folds = []
    for _ in range(n_repeats):
        folds += held_out_folds(tested, n_splits, rng, groups)
    if not folds:
        raise ValueError("No class has two labelled rows, so none can be held out. Label more.")
    return folds


def _cross_validated(
    task: _Task,
    methods: Mapping[str, BaseEstimator],
    folds: list[Ints],
    rng: np.random.RandomState,
    n_jobs: int | None,
) -> tuple[pd.DataFrame, pd.Series]:
    """The scores on each fold of the methods that never failed, and which are supervised."""
    calls = [delayed(_try_fold)(task, methods, fold, rng.randint(2**31 - 1)) for fold in folds]
    delay = 0 if len(task.codes) >= LARGE else 2  # a delayed bar waits for the end of a fold
    with replacing_workers_quietly():
        running = Parallel(n_jobs, return_as="generator")(calls)
        bar = tqdm(running, "Comparing", len(folds), leave=False, unit="fold", delay=delay)
        by_fold = list(bar)
    scores = {}
    is_supervised = {}
    for name in methods:
        outcomes = pd.DataFrame([fold[name] for fold in by_fold])
        errors = outcomes["error"].dropna()
        if len(errors):
            warnings.warn(f"{name} is left out. It failed: {errors.iloc[0]}", stacklevel=3)
        else:
            scores[name] = outcomes["score"]
            is_supervised[name] = outcomes["is_supervised"].all()
    return pd.DataFrame(scores), pd.Series(is_supervised)


def _effective_tests(tested: Ints, groups: Ints, measure: str) -> float:
    """How many independent rows the tested ones are worth."""
    counts = np.bincount(tested[tested >= 0])
    n_tests = counts.sum()
    if measure != "accuracy":  # a score that counts the classes equally rests on the rare ones
        sizes = counts[counts > 1]
        n_tests = hmean(sizes) * len(sizes)
    return float(n_tests * effective_share(groups[tested >= 0]))


def _ranked(
    scores: pd.DataFrame, is_supervised: pd.Series, measure: str, overlap: float, n_tests: float
) -> Comparison:
    floor = scores.mean()[is_supervised].idxmax()
    gains = scores.sub(scores[floor], axis=0)
    # Folds that all agree prove little if the labels are few (Agresti and Coull, 1998).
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
        self.model = model
        self.classes = classes
        self.classes_ = classes

    def predict(self, X: Data) -> np.ndarray:
        return self.classes[self.model.predict(X)]

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, X: Data) -> Floats:
        return self.model.predict_proba(X)

    @available_if(lambda self: hasattr(self.model, "decision_function"))
    def decision_function(self, X: Data) -> Floats:
        return self.model.decision_function(X)


def _try_fold(
    task: _Task, methods: Mapping[str, BaseEstimator], test: Ints, seed: int
) -> dict[str, _Outcome]:
    train = np.flatnonzero(~np.isin(task.groups, task.groups[test]))
    raw = [take(task.X, rows) for rows in (train, test)]
    encoder = TableEncoder().fit(pd.DataFrame(take(task.X, train)))
    prepared = [encoder.transform(pd.DataFrame(part)).standard for part in raw]
    memory = GeometryCache()
    outcomes = {}
    for name, method in methods.items():
        as_it_came = isinstance(method, SafeSelfLabeler) or takes_raw_input(method)
        X_train, X_test = raw if as_it_came else prepared
        try:
            model = _weighted_by_code(Template(method).new(seed, memory), task.classes)
            model = _fitted(model, X_train, task.codes[train], task.groups[train])
            score = _score(task, model, X_test, task.codes[test])
            outcomes[name] = _Outcome(score, name in FLOORS or isinstance(model, LabeledOnly))
        except Exception as error:
            if name in FLOORS:  # then the fault is in the data or the scorer
                raise
            outcomes[name] = _Outcome(error=f"{type(error).__name__}: {error}")
    return outcomes


def _weighted_by_code(model: BaseEstimator, classes: np.ndarray) -> BaseEstimator:
    """Make each ``class_weight`` in the model name class codes, not the user's labels."""
    codes = {label: code for code, label in enumerate(classes.tolist())}
    for name, weights in model.get_params().items():
        if name.endswith("class_weight") and isinstance(weights, Mapping):
            unknown = weights.keys() - codes.keys()
            if unknown:
                raise ValueError(f"class_weight names {unknown}, but the classes are {[*codes]}.")
            model.set_params(**{name: {codes[label]: weights[label] for label in weights}})
    return model


def _fitted(model: BaseEstimator, X: Data, codes: Ints, groups: Ints) -> BaseEstimator:
    if isinstance(model, SafeSelfLabeler):
        return model._will_only_predict().fit(X, codes, groups=groups)
    if took_unlabeled_for_a_class(model.fit(X, codes), X):
        return LabeledOnly(clone(model)).fit(X, codes)
    return model


def _score(task: _Task, model: BaseEstimator, X: Data, codes: Ints) -> float:
    with warnings.catch_warnings():  # a class may never be predicted or tested
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        warnings.filterwarnings("ignore", "y_pred contains classes not in y_true")
        score = task.scorer(_InOwnLabels(model, task.classes), X, task.classes[codes])
    if np.isnan(score):
        raise ValueError("The score is undefined on a fold. Label two rows of every class.")
    return 100 * score
