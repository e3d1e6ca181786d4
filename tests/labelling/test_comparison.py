import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_moons
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, recall_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.semi_supervised import LabelSpreading
from sklearn.utils.parallel import Parallel

from srclib import CTIDPCSS, STDP, LabeledOnly, SafeSelfLabeler, assess, compare
from srclib.model_selection import hide_labels

QUICK = {"n_splits": 3, "n_repeats": 1}


@pytest.fixture(scope="module")
def blobs():
    X, truth = make_blobs(90, centers=[[0, 0], [20, 20]], random_state=0)
    return X, hide_labels(truth, 12, random_state=0)


def test_one_call_ranks_the_default_methods_and_plots_them():
    X, truth = make_moons(120, noise=0.05, random_state=0)
    result = compare(X, hide_labels(truth, 12, random_state=0), **QUICK)
    assert len(result.table) == 12
    assert result.table["accuracy"].round(6).is_monotonic_decreasing
    assert result.table["gain"][result.floor] == 0
    assert result.table["accuracy"]["SafeSelfLabeler"] > result.table["accuracy"]["Majority class"]
    labels = [label.get_text() for label in result.plot().axes[0].get_yticklabels()]
    assert labels == list(result.table.index)


def test_scores_are_those_of_the_labelled_rows(blobs):
    methods = {"peer": LabelSpreading(), "constant": DummyClassifier(strategy="most_frequent")}
    table = compare(*blobs, methods, **QUICK).table
    assert table["accuracy"]["peer"] == 100
    assert table["accuracy"]["constant"] == 50  # 0, had it taken -1 for the largest class
    assert table["gain"]["constant"] == -50
    assert table["supervised"][["peer", "constant"]].tolist() == [False, True]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("scoring", "column", "majority"),
    [
        ("accuracy", "accuracy", 90),
        ("balanced_accuracy", "balanced_accuracy", 50),
        ("roc_auc", "roc_auc", 50),
        (make_scorer(recall_score, pos_label="fraud"), "score", 0),
    ],
)
def test_the_majority_baseline_under_each_scorer(scoring, column, majority):
    y = np.array(["fraud"] * 2 + ["ok"] * 18 + [None] * 5)
    X = np.arange(25.0)[:, None] + 100 * (y == "fraud")[:, None]
    result = compare(X, y, {"STDP": STDP()}, scoring=scoring, n_repeats=1)
    assert result.table[column]["Majority class"] == pytest.approx(majority)
    assert result.table[column]["Extra trees"] == 100
    assert ("Extra trees, balanced" in result.table.index) == (scoring != "accuracy")
    assert result.plot().axes[0].get_xlabel().startswith(column.replace("_", " "))


def test_the_error_allows_for_overlapping_folds():
    rng = np.random.default_rng(0)
    y = hide_labels(np.arange(80) % 2, 20, random_state=0)
    result = compare(rng.normal(size=(80, 2)), y, {}, n_splits=5, n_repeats=1)
    expected = result.scores.std() * np.sqrt(1 / 5 + 1 / 4)
    widest = expected.idxmax()
    assert_allclose(result.table["error"][widest], expected[widest])


def test_a_perfect_score_on_few_labels_keeps_an_error(blobs):
    table = compare(*blobs, {}, **QUICK).table.drop("Majority class")
    assert (table["accuracy"] == 100).all()
    assert_allclose(table["error"], 100 * np.sqrt(14 / 16 * 2 / 16 / 16))


def test_text_gaps_and_named_labels_are_taken(blobs):
    X, y = blobs
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "side": np.where(X[:, 0] > 10, "x", "y")})
    frame.loc[::9, "b"] = np.nan
    by_name = make_pipeline(make_column_transformer(("passthrough", ["a"])), LogisticRegression())
    methods = {"STDP": STDP(unlabeled="?"), "<b>by name</b>": LabeledOnly(by_name)}
    result = compare(frame, np.array(["no", "yes", "?"])[y], methods, unlabeled="?", **QUICK)
    assert result.table["accuracy"][list(methods)].tolist() == [100, 100]
    assert not result.table["supervised"]["STDP"]
    assert "<b>" not in result._repr_html_()


def test_a_failing_method_is_named_and_left_out(blobs):
    X, y = blobs
    with pytest.warns(UserWarning, match="two is left out.*two views"):
        result = compare(X[:, :1], y, {"two": CTIDPCSS(), "one": STDP()}, **QUICK)
    assert "one" in result.table.index
    assert "two" not in result.table.index


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 1, -1, -1], {}, "two labelled rows"),
        ([0, 0, 1], {}, "inconsistent numbers"),
        ([0, 0, 1, 1], {"methods": [STDP()]}, "must be a dict"),
        ([0, 0, 1, 1], {"n_splits": 1}, "n_splits >= 2"),
        ([0, 0, 1, 1], {"scoring": "fairness"}, "not a valid scoring"),
        ([0, 0, 1, 1], {"scoring": ["f1", "recall"]}, "one scorer"),
    ],
)
def test_bad_input_names_its_cause(y, options, message):
    with pytest.raises(ValueError, match=message):
        compare([[0], [1], [2], [3]], y, **options)


def test_a_class_weight_names_the_users_own_labels():
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.repeat([1, 2, 3], [6, 9, 15])
    method = {"ones": LogisticRegression(class_weight={1: 1000})}
    assert compare(X, y, method, **QUICK).table["accuracy"]["ones"] == pytest.approx(20)


def test_near_copies_within_groups_earn_nothing():
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(200), 4)
    X, y = rng.normal(size=(200, 3))[patients], rng.integers(2, size=200)[patients]
    assert compare(X, y, {}, **QUICK).table["accuracy"]["Extra trees"] > 90
    assert compare(X, y, {}, groups=patients, **QUICK).table["accuracy"]["Extra trees"] < 60


def test_a_subclass_may_read_its_labels_in_a_comparison_and_in_a_report():
    class Counting(SafeSelfLabeler):
        def fit(self, X, y, groups=None, suggested=None):
            super().fit(X, y, groups, suggested)
            self.n_rows_ = len(self.transduction_)
            return self

    X = np.arange(40.0)[:, None]
    y = np.where(np.arange(40) % 2, -1, np.arange(40) // 20)
    model = Counting(GaussianNB())
    assert "own" in compare(X, y, {"own": model}, n_splits=2, n_repeats=1).table.index
    assert assess(X, y, model).accuracy["accuracy"] > 0.8


def test_a_large_table_shows_progress_before_the_first_fold_ends(monkeypatch, capsys):
    monkeypatch.setattr("srclib.labelling.comparison.LARGE", 10)
    compare(np.arange(10.0)[:, None], [0, 1] * 5, {}, n_splits=2, n_repeats=1, n_jobs=1)
    assert "0/2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("large", "options", "configured", "expected"),
    [
        (90, {}, None, -1),
        (91, {}, None, None),
        (90, {}, 1, 1),
        (90, {"n_jobs": 3}, 1, 3),
        (90, {"methods": {"own": GaussianNB()}}, None, None),
        (90, {"scoring": make_scorer(recall_score)}, None, None),
    ],
)
def test_only_our_own_code_goes_to_workers_unasked(
    blobs, monkeypatch, large, options, configured, expected
):
    asked = []

    def in_this_process(n_jobs, **settings):
        asked.append(n_jobs)
        return Parallel(1, **settings)

    monkeypatch.setattr("srclib.labelling.comparison.Parallel", in_this_process)
    monkeypatch.setattr("srclib.labelling.comparison.LARGE", large)
    monkeypatch.setattr("srclib.labelling.comparison.DEFAULT_METHODS", {})
    with parallel_config(n_jobs=configured):
        compare(*blobs, n_splits=2, n_repeats=1, **options)
    assert asked == [expected]
