import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from srclib import STDP, STDTDT, DensityPeaks
from srclib.geometry import Geometry, GeometryCache, centers, density
from tests import twins
from tests.samples import partly_labeled


def test_tree_worked_by_hand():
    # The ten distances are 1, 1, 1, 2, 4, 5, 5, 6, 6, 7; 30% of them fall under 2.
    model = DensityPeaks(percent=30, kernel="cutoff", n_clusters=2).fit([[0], [1], [2], [6], [7]])
    assert model.cutoff_ == 2
    assert model.density_.tolist() == [1, 2, 1, 1, 1]
    assert model.parent_.tolist() == [1, 1, 1, 2, 3]
    assert model.delta_.tolist() == [1, 6, 1, 4, 1]


def test_default_finds_separate_blobs():
    X, y = make_blobs(400, centers=[[0, 0], [9, 0], [0, 9], [9, 9]], random_state=0)
    assert adjusted_rand_score(y, DensityPeaks().fit_predict(X)) == 1


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (centers.siphon, 2),  # 1 < 1.9, and then 1.9 >= 1
        (centers.decision_graph, 3),  # the gaps are .1, .2, .5, .1
        (centers.inflection, 3),  # drop over slope: .2 / .1, .5 / .15, .1 / .27
    ],
)
def test_center_rules_worked_by_hand(rule, expected):
    assert rule(np.array([1, 0.9, 0.7, 0.2, 0.1])) == expected
    assert rule(np.array([1.0])) == 1


def test_a_function_can_count_the_centers():
    X, *_ = partly_labeled()
    assert len(DensityPeaks(center_rule=len, n_candidates=7).fit(X).centers_) == 7


@pytest.mark.parametrize("kernel", ["cutoff", "gaussian"])
@pytest.mark.parametrize("X", [[[0]] * 10 + [[1]] * 10, [[3]] * 5, [[3]]])
def test_duplicates_give_finite_densities_and_one_root(X, kernel):
    model = DensityPeaks(kernel=kernel).fit(X)
    assert np.isfinite(model.density_).all()
    ancestor = model.parent_
    for _ in X:
        ancestor = model.parent_[ancestor]
    assert len(set(ancestor)) == 1


def test_a_cache_is_shared_by_clones_and_tells_data_apart(monkeypatch):
    calls = []
    real = density.cutoff_and_counts
    monkeypatch.setattr(density, "cutoff_and_counts", lambda *a: calls.append(1) or real(*a))
    X, y, _ = partly_labeled()
    model = STDP(memory=GeometryCache())
    clone(model).fit(X, y)
    cached = clone(model).fit(X, y)
    assert len(calls) == 1
    clone(model).fit(X + 1, y)
    assert len(calls) == 2
    assert_array_equal(cached.labeled_iter_, STDP().fit(X, y).labeled_iter_)


def test_what_follows_from_the_neighbours_is_shared_for_each_size():
    X, _, _ = partly_labeled()
    memory = GeometryCache()
    widths = []

    def farthest(neighbors):
        widths.append(neighbors.indices.shape[1])
        return neighbors.distances[:, -1]

    found = [Geometry(X, memory).of_neighbors(farthest, k) for k in (3, 5, 3)]
    assert widths == [3, 5]
    assert_array_equal(found[2], np.sort(twins.distances(X))[:, 3])


def test_writing_to_a_fitted_attribute_spoils_no_other_fit():
    X, y, _ = partly_labeled()
    model = STDTDT(memory=GeometryCache())
    clone(model).fit(X, y).outlier_factor_[:] = 0
    assert_array_equal(clone(model).fit(X, y).outlier_factor_, STDTDT().fit(X, y).outlier_factor_)


def test_a_folder_serves_as_memory(tmp_path):
    X, y, _ = partly_labeled()
    fits = [STDTDT(memory=memory).fit(X, y) for memory in (None, str(tmp_path), str(tmp_path))]
    assert_array_equal(fits[0].labeled_iter_, fits[2].labeled_iter_)
    assert list(tmp_path.rglob("*.pkl"))
