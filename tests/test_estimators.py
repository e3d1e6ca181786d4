"""Awkward input, and scikit-learn's conventions, over every classifier that srclib exports."""

import gc
import os
import pickle
import re
import subprocess
import sys
import tracemalloc
import weakref
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

import srclib
from srclib.geometry.local import MOST_NATURAL_NEIGHBORS
from srclib.loop import SemiSupervisedClassifier, State
from srclib.methods.ensembles import Ensemble
from srclib.model_selection import SemiSupervisedKFold
from tests.samples import partly_labeled

EXPORTED = [getattr(srclib, name) for name in srclib.__all__]
METHODS = [m for m in EXPORTED if isinstance(m, type) and issubclass(m, SemiSupervisedClassifier)]
METHODS.append(srclib.SafeSelfLabeler)
# Two equal columns, because the two-view methods need two.
X = np.repeat([[0], [0.1], [0.2], [0.3], [5], [5.1], [5.2], [5.3]], 2, axis=1)
Y = np.array([0, 0, -1, -1, 1, 1, -1, -1])
TRUTH = np.repeat([0, 1], 4)
# Fewer members and rounds take the same paths, in a fraction of the time.
BRIEF = {
    srclib.CoBagging: {"max_iter": 2},
    srclib.CoForest: {"n_estimators": 3},
    srclib.Rasco: {"n_estimators": 3, "max_iter": 2},
    srclib.SETRED: {"max_iter": 5},
}


def built(method, **parameters):
    seed = {"random_state": 0} if hasattr(method, "random_state") else {}
    return method(**seed, **parameters)


def supervised_path(method):
    """scikit-learn's checks label every row, so methods that agree in this run the same code."""
    parts = ("fit", "predict", "_learn", "_teach", "_split", "_inputs", "_measures_distances")
    return tuple(getattr(method, part, None) for part in parts)


def input_path(method):
    """Methods that agree in this check X, y and the base, and score, by the same code."""
    parts = ("fit", "predict", "score", "_start", "_inputs", "_measures_distances")
    return *(getattr(method, part, None) for part in parts), issubclass(method, Ensemble)


ONE_A_PATH = {supervised_path(method): method for method in METHODS}.values()
ONE_AN_INPUT_PATH = {input_path(method): method for method in METHODS}.values()


def brief(method, monkeypatch):
    # The default base of SafeSelfLabeler has a hundred trees; ten take the same paths.
    small = partial(ExtraTreesClassifier, 10)
    monkeypatch.setattr("srclib.labelling.safe.labeler.ExtraTreesClassifier", small)
    return built(method, **BRIEF.get(method, {}))


@pytest.fixture(params=METHODS, ids=lambda method: method.__name__)
def model(request, monkeypatch):
    return brief(request.param, monkeypatch)


@pytest.fixture(params=ONE_AN_INPUT_PATH, ids=lambda method: method.__name__)
def delegate(request, monkeypatch):
    """One method for each path through the base class."""
    return brief(request.param, monkeypatch)


def blobs(centers, n):
    """X, y with one label a class, and the true y."""
    truth = np.arange(n) % len(centers)
    X = np.random.default_rng(0).normal(np.array(centers)[truth])
    return X, np.where(np.arange(n) < len(centers), truth, -1), truth


def contradicts_semi_supervision(estimator):
    if type(estimator) not in METHODS:
        return {}
    reasons = {"check_classifiers_classes": "it uses -1 as a class, and -1 marks unlabelled rows"}
    if hasattr(estimator, "max_iter"):
        reasons["check_non_transformer_estimators_n_iter"] = "with no unlabelled row, no round runs"
    return reasons


PARTS = [srclib.DensityPeaks, srclib.NearestNeighborVote, srclib.GaussianBayes]


@pytest.mark.parametrize("method", METHODS + PARTS)
def test_scikit_learns_checks(method):
    estimator = method(**BRIEF.get(method, {}))
    if method is srclib.SafeSelfLabeler:
        estimator.set_params(estimator=GaussianNB())  # a hundred trees would test scikit-learn
    check_estimator(
        estimator,
        legacy=method in ONE_A_PATH or method in PARTS,
        expected_failed_checks=contradicts_semi_supervision(estimator),
        on_skip=None,
    )


def spelled(a, b, unknown):
    return [{0: a, 1: b, -1: unknown}[label] for label in Y]


SPELLINGS = [
    (spelled(3, 7, -1), [3, 7]),
    (spelled(3, 7, None), [3, 7]),
    (spelled(3, 7, "-1"), [3, 7]),
    (np.array(spelled(3.0, 7.0, np.nan)), [3.0, 7.0]),
    (np.array(spelled(3.0, 7.0, -1.0)), [3.0, 7.0]),
    (pd.Series(spelled(3, 7, pd.NA), dtype="Int64", index=range(8, 0, -1)), [3, 7]),
    (spelled(False, True, None), [False, True]),
    (spelled("a", "b", np.nan), ["a", "b"]),
    (spelled("a", "b", -1), ["a", "b"]),
    (np.array(spelled("a", "b", "-1")), ["a", "b"]),
    (pd.Series(spelled("a", "b", pd.NA), dtype="string"), ["a", "b"]),
    (pd.Series(spelled("a", "b", "")), ["a", "b"]),
    (pd.Categorical(spelled("a", "b", None), categories=["b", "z", "a"]), ["a", "b"]),
    (spelled(3, 7, "unlabeled"), [3, 7]),
    (np.array(spelled("a", "b", "Unlabelled")), ["a", "b"]),
    (["a", "a", " UNLABELED", "un-labelled", "b", "b", "Not labeled", "unlabled"], ["a", "b"]),
]


def test_a_fit_does_not_depend_on_the_names_of_the_classes(model):
    plain = clone(model).fit(X, Y)
    model.fit(X, spelled("a", "b", None))
    assert model.transduction_.tolist() == [["a", "b", -1][c] for c in plain.transduction_]
    assert model.predict(X).tolist() == [["a", "b"][c] for c in plain.predict(X)]


def test_every_spelling_of_the_labels_gives_the_same_fit(delegate):
    plain = clone(delegate).fit(X, Y)
    predicted = plain.predict(X)
    for y, classes in SPELLINGS:
        delegate.fit(X.tolist(), y)
        assert [repr(label) for label in delegate.classes_.tolist()] == [repr(c) for c in classes]
        assert_array_equal(delegate.labeled_iter_, plain.labeled_iter_)
        assert delegate.predict(X).tolist() == [classes[code] for code in predicted]
        assert delegate.transduction_.tolist() == [[*classes, -1][c] for c in plain.transduction_]
        assert delegate.score(X, y) == 1


def test_a_class_that_only_resembles_the_word_unlabeled_stays_a_class():
    y = ["labeled", "unlabeled_2", "nobel", "unable", "unlabeled", "No label", "未标注", "-1"]
    assert srclib.LabeledOnly().fit(X, y).classes_.tolist() == sorted(y[:4])


def test_minus_one_is_a_class_only_on_request(delegate):
    with pytest.raises(ValueError, match=r"only one class.*unlabeled=None"):
        delegate.fit(X, 2 * TRUTH - 1)
    delegate.set_params(unlabeled=None).fit(X, spelled(-1, 1, None))
    assert delegate.predict(X[[0, 4]]).tolist() == [-1, 1]


def test_errors_name_the_cause(delegate):
    for data, y, cause in [
        (X, [-1] * 8, "no labelled row"),
        (X, [0, 0] + [-1] * 6, "only one class"),
        (X, Y[:-1], "8 rows, and y has 7"),
        (X, spelled("a", 1, None), "mixes text and numbers"),
        (X, spelled(0.5, 1, None), "continuous"),
        (np.where(X == 5, np.inf, X), Y, "infinity"),
    ]:
        with pytest.raises(ValueError, match=cause):
            delegate.fit(data, y)


def test_a_base_that_cannot_serve_is_refused(delegate):
    nested = make_pipeline(KNeighborsClassifier(1, metric="precomputed"))
    for base in (nested[0], nested, SVC(kernel="precomputed")):
        with pytest.raises(ValueError, match=r"precomputed.*Pass the features"):
            delegate.set_params(estimator=base).fit(abs(X[:, :1] - X[:, 0]), Y)
    for base in (GaussianNB, [GaussianNB()]):
        with pytest.raises(TypeError, match="one scikit-learn classifier"):
            clone(delegate.set_params(estimator=None)).set_params(estimator=base).fit(X, Y)


def test_gaps_and_text_are_refused_with_a_remedy_where_distances_are_measured(delegate):
    gaps, text = np.where(X == 5, np.nan, X), pd.DataFrame({"size": X[:, 0], "colour": "red"})
    if get_tags(delegate).input_tags.allow_nan:
        assert (
            delegate.fit(gaps, Y).predict(gaps).shape == delegate.fit(text, Y).predict(text).shape
        )
        return
    with pytest.raises(ValueError, match=r"NaN.*SimpleImputer"):
        delegate.fit(gaps, Y)
    with pytest.raises(ValueError, match=r"colour.*OneHotEncoder"):
        delegate.fit(text, Y)


def test_a_method_that_measures_no_distance_takes_what_its_base_takes():
    X, y, truth = partly_labeled(400, spread=2, share=0.4)
    X[::7, 0] = np.nan
    trees = HistGradientBoostingClassifier(max_iter=10)
    assert srclib.SelfTraining(trees).fit(X, y).score(X, truth) > 0.9
    text = pd.DataFrame({"word": np.array(["no", "yes"])[truth]})
    words = make_pipeline(OneHotEncoder(), LogisticRegression())
    assert srclib.SelfTraining(words).fit(text, y).score(text, truth) == 1


def test_a_bad_parameter_is_named(delegate):
    with pytest.raises(ValueError, match=r"'max_rows' parameter.*Got 0"):
        delegate.set_params(max_rows=0).fit(X, Y)


def test_without_unlabeled_rows_the_fit_is_supervised(model):
    model.fit(X, TRUTH)
    assert (model.termination_condition_, model.n_iter_) == ("no_unlabeled", 0)
    assert list(model.history_) == ["proposed", "accepted", "rejected"]
    assert_array_equal(model.predict(X), TRUTH)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (X, [0, -1, -1, -1, 1, -1, -1, -1]),
        (X, [0, 0, 0, -1, 1, 1, -1, 2]),
        (X[[0, 1, 4]], [0, -1, 1]),
        ([[0, 0]] * 10 + [[1, 1]] * 10, [0, 0] + [-1] * 16 + [1, 1]),
        (np.column_stack([X, np.zeros(8), np.ones(8)]), Y),
        (np.zeros((8, 2)), Y),
        (np.vstack([X, [[100, 100], [100.1, 100.1]]]), [*Y, -1, -1]),
        (X - 3, Y),
    ],
    ids=["two labels", "lone", "three rows", "copies", "constant", "all equal", "far", "negative"],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_data_gives_a_consistent_fit(model, X, y):
    y = np.array(y)
    model.fit(X, y)
    assert model.classes_.tolist() == sorted(set(y) - {-1})
    assert_array_equal(model.transduction_[y >= 0], y[y >= 0])
    assert_array_equal(model.labeled_iter_ == 0, y >= 0)
    assert_array_equal(model.labeled_iter_ == -1, model.transduction_ == -1)
    assert len(model.history_) == model.n_iter_ >= model.labeled_iter_.max()
    added = (model.labeled_iter_ > 0).sum()
    assert model.history_["accepted"].sum() == added
    assert (model.termination_condition_ == "no_pseudo_labels") == (added == 0)
    queries = np.vstack([X, np.full(np.shape(X)[1], 1e6)])
    proba = model.predict_proba(queries)
    assert_allclose(proba.sum(axis=1), 1)
    assert_array_equal(model.classes_[proba.argmax(axis=1)], model.predict(queries))


def test_fit_modifies_neither_its_input_nor_its_parameters(model):
    X, y, _ = partly_labeled(60)
    model.set_params(estimator=LogisticRegression())
    before = pickle.dumps((X, y, model.get_params()))
    model.fit(X, y)
    assert pickle.dumps((X, y, model.get_params())) == before


def test_unlabeled_rows_are_not_scored(delegate):
    assert delegate.fit(X, Y).score(X, Y) == 1
    assert delegate.score(X, [0, 1, -1, -1, 1, 1, -1, -1], [1, 2, 9, 9, 0, 1, 9, 9]) == 0.5


def test_composite_bases_see_the_column_names(model):
    X, y, truth = partly_labeled(50, spread=4, share=0.5)
    frame = pd.DataFrame(X, columns=["x_a", "x_b", "x_c", "x_d"], index=np.arange(50)[::-1])
    by_name = make_column_transformer((StandardScaler(), make_column_selector("x_")))
    stack = StackingClassifier([("bayes", GaussianNB())], GaussianNB(), cv=2)
    model.set_params(estimator=make_pipeline(by_name, stack)).fit(frame, y)
    assert model.feature_names_in_.tolist() == list(frame)
    assert model.score(frame, truth) > 0.8


def test_serves_as_the_last_step_of_a_pipeline(delegate):
    y = spelled("a", "b", None)
    assert make_pipeline(StandardScaler(), delegate).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("seeded_base", [False, True])
def test_clone_refit_and_pickle_agree_with_hidden_labels(model, seeded_base):
    X, y, _ = partly_labeled(80, 3)
    if seeded_base:
        seed = None if hasattr(model, "random_state") else 0  # the method's seed reaches the base
        model.set_params(estimator=ExtraTreeClassifier(random_state=seed))
    expected = clone(model).fit(X, y)
    model.fit(X[::-1], y[::-1]).fit(X, y)
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(restored.transduction_, expected.transduction_)
    assert_array_equal(restored.predict_proba(X), expected.predict_proba(X))


def test_storage_of_x_does_not_matter(delegate):
    X, y, _ = partly_labeled(60)
    X = (X * 20 + 128).round()
    frozen = X.copy()
    frozen.flags.writeable = False
    expected = clone(delegate).fit(X, y).predict_proba(X)
    forms = [X.astype(kind) for kind in (np.float32, np.int32, np.uint8)]
    for form in (*forms, np.asfortranarray(X), frozen):
        assert_array_equal(delegate.fit(form, y).predict_proba(form), expected)


def test_sparse_x_is_refused_clearly(delegate):
    with pytest.raises((TypeError, ValueError), match=r"[Ss]parse"):
        delegate.fit(sparse.csr_array(X), Y)


def test_all_three_classes_are_predicted(model):
    y = np.repeat([0, 1, 2], 20)
    X = np.random.default_rng(0).normal(size=(60, 4)) + 9 * y[:, None]
    assert_array_equal(model.fit(X, np.where(np.arange(60) % 4, -1, y)).predict(X), y)


@pytest.mark.parametrize("method", METHODS)
def test_one_label_a_class_is_enough_on_blobs_far_apart(method):
    X, y, truth = blobs([[0, 0], [20, 0], [0, 20]], 90)
    assert built(method).fit(X, y).score(X, truth) > 0.9


def test_an_explicit_base_does_not_adapt():
    X, y = [[0], [1], [2], [50]], [0, 0, -1, 1]
    assert srclib.LabeledOnly().fit(X, y).predict([[50]]) == 1
    assert srclib.LabeledOnly(srclib.NearestNeighborVote(3)).fit(X, y).predict([[50]]) == 0


def test_few_distinct_rows_take_no_more_memory_than_distinct_ones(model):
    rng = np.random.default_rng(0)
    answers = rng.integers(2, size=(1200, 4)).astype(float)
    y = np.where(np.arange(1200) < 120, answers[:, :3].sum(axis=1) > 1, -1)
    model.fit(answers[::6], y[::6])  # compiling takes memory too
    peaks = []
    for X in (answers + rng.normal(0, 0.2, answers.shape), answers):
        tracemalloc.start()
        model.fit(X, y)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    allowance = 1e6
    if isinstance(model, srclib.STDPNF | srclib.STDPINN):
        allowance += 100 * len(y) * MOST_NATURAL_NEIGHBORS  # copies widen the lists, up to this cap
    assert peaks[1] < 2 * peaks[0] + allowance


def test_searches_and_cross_validation_score_labelled_rows_only(delegate):
    X, _, truth = blobs([[0, 0], [20, 20]], 40)
    y = np.where(np.arange(40) < 20, truth, -1)
    # Plain folds test on unlabelled rows too, which `score` must skip.
    plain = KFold(2, shuffle=True, random_state=0)
    assert all((y[test] < 0).any() for _, test in plain.split(X))
    search = GridSearchCV(delegate, {"max_rows": [None]}, cv=plain, refit=False)
    assert search.fit(X, y).best_score_ == 1
    # scikit-learn's own scorer skips nothing, so there the folds must.
    assert cross_val_score(delegate, X, y, cv=SemiSupervisedKFold(2), scoring="accuracy").min() == 1


def test_too_many_rows_are_refused_with_the_way_out(delegate):
    assert delegate.max_rows >= 1_000_000
    with pytest.raises(ValueError, match=r"limit of 7.*max_rows=None"):
        delegate.set_params(max_rows=7).fit(X, Y)
    assert delegate.set_params(max_rows=None).fit(X, Y).score(X, Y) == 1


def test_verbose_shows_progress_and_quiet_shows_nothing(model, capsys):
    model.fit(X, Y)
    assert capsys.readouterr() == ("", "")
    if isinstance(model, SemiSupervisedClassifier):
        model.set_params(verbose=True).fit(X, Y)
        last_bar = capsys.readouterr().err.splitlines()[-1]
        assert type(model).__name__ in last_bar
        assert "finished" in last_bar


def test_a_fit_frees_its_state_without_the_garbage_collector(model, monkeypatch):
    states = []
    start = State.__init__

    def watched(state, *args):
        states.append(weakref.ref(state))
        start(state, *args)

    if not isinstance(model, SemiSupervisedClassifier):
        pytest.skip("It has no State.")
    monkeypatch.setattr(State, "__init__", watched)
    gc.disable()
    try:
        model.set_params(verbose=True).fit(X, Y)
        assert {state() for state in states} == {None}
    finally:
        gc.enable()


@pytest.mark.parametrize("method", METHODS)
def test_help_describes_each_parameter_once(method):
    listed = method.__doc__.split("Parameters\n-")[1].split("Attributes\n-")[0]
    names = ", ".join(re.findall(r"(?m)^([\w, ]+) : .*\n    \S", listed)).split(", ")
    assert sorted(names) == sorted(method().get_params())


@pytest.mark.parametrize("method", [*METHODS, *PARTS])
def test_text_is_no_boolean(method):
    for name, default in method().get_params().items():
        if isinstance(default, bool):
            with pytest.raises(ValueError, match=f"{name}.*(False|bool).*Got 'false'"):
                method(**{name: "false"}).fit(X, Y)


def run(program, **variables):
    command, environment = [sys.executable, "-c", program], os.environ | variables
    return subprocess.check_output(command, text=True, env=environment).strip()


def test_importing_loads_no_runner_registry_plotting_or_notebook_package():
    heavy = {"matplotlib", "IPython", "srclib.experiments", "srclib.datasets", "srclib.report"}
    assert run(f"import srclib, sys; print({heavy} & set(sys.modules))") == "set()"


FIT_THEN_FORK = """
import os, numba, numpy as np, srclib
from threadpoolctl import threadpool_limits

X = np.random.default_rng(0).normal(size=(4000, 8))
y = np.where(np.arange(4000) < 2000, X[:, 0] > 0, -1)
for method in (srclib.STDTDT, srclib.STDPM, srclib.STDPCEWS):
    with threadpool_limits(1):
        alone = method().fit(X, y)
    assert (method().fit(X, y).transduction_ == alone.transduction_).all()
if not os.fork():
    print(numba.njit(lambda x: (x + 1).sum(), parallel=True)(np.zeros(9)), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only there")
def test_threads_change_nothing_and_a_forked_child_can_start_its_own():
    two_each = {f"{library}_NUM_THREADS": "2" for library in ("NUMBA", "OMP", "OPENBLAS")}
    assert run(FIT_THEN_FORK, **two_each) == "9.0"
