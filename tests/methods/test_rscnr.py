import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from srclib import RSC, RSCNR
from srclib.methods.rscnr.set_correlation import best_set_sizes, net_correlation, set_correlation
from tests import twins
from tests.samples import KINDS, partly_labeled, points


def pearson(A, B, n):
    return np.corrcoef(np.isin(np.arange(n), list(A)), np.isin(np.arange(n), list(B)))[0, 1]


def rankings(X):
    D = twins.distances(X)
    return np.array([[i, *twins.nearest(D, i, range(len(X)), len(X))] for i in range(len(X))])


@pytest.mark.parametrize("seed", range(10))
def test_set_correlation_is_pearsons_of_the_indicators(seed):
    rng = np.random.default_rng(seed)
    A, B = (set(rng.choice(30, rng.integers(1, 30), replace=False)) for _ in range(2))
    assert set_correlation(30, len(A), len(B), len(A & B)) == pytest.approx(pearson(A, B, 30))


@pytest.mark.parametrize("kind", KINDS)
def test_net_correlation_equals_the_definition(kind):
    ranked = np.ascontiguousarray(rankings(points(kind, 25))[:, :9])
    expected = np.empty((10, 25))
    for k in range(3, 10):
        for row, A in enumerate(ranked[:, :k]):
            R = np.array([pearson(A, other, 25) for other in ranked[:, :k]])
            expected[k, row] = R[A].mean() - np.delete(R, A).mean()
        assert_allclose(net_correlation(ranked, k), expected[k], atol=1e-12)
    assert_array_equal(best_set_sizes(ranked, 3), 3 + expected[3:].round(9).argmax(axis=0))


@pytest.mark.parametrize(("width", "k"), [(4, 0), (4, 5), (6, 6)])
def test_net_correlation_refuses_a_size_that_the_lists_cannot_give(width, k):
    ranked = rankings(np.arange(6.0)[:, None])[:, :width]
    with pytest.raises(ValueError, match=f"from 1 to {min(width, 5)}, not {k}"):
        net_correlation(ranked, k)


@pytest.mark.parametrize("overlap", ["influence", "self_correlation"])
@pytest.mark.parametrize(("method", "threshold"), [(RSC, 2), (RSCNR, 0.45)])
def test_equals_the_literal_transcription(method, threshold, overlap, monkeypatch):
    X, y, _ = partly_labeled(70, 3, spread=0.7)
    lots, same_lots = np.random.default_rng(0), np.random.default_rng(0)
    monkeypatch.setattr(np.random, "default_rng", lambda _: same_lots)
    model, ranked, n = method(overlap=overlap).fit(X, y), rankings(X), len(X)

    def Q(p, k):
        return set(ranked[p, :k])

    def R(A, B):
        return set_correlation(n, len(A), len(B), len(A & B))

    def DR(A):
        values = {v: R(A, Q(v, len(A))) for v in range(n)}
        return np.mean([values[v] for v in A]) - np.mean([values[w] for w in values if w not in A])

    def SR(A):
        return np.mean([R(A, Q(v, len(A))) for v in A])

    def IR1(v, A, B):
        if overlap == "self_correlation":
            return SR(A | {v}) + SR(B - {v})
        return R(A | {v}, Q(v, len(A | {v}))) - R(B - {v}, Q(v, len(B - {v})))

    own = [max((Q(p, k) for k in range(5, 21)), key=lambda A: round(DR(A), 12)) for p in range(n)]
    L, home, noise = twins.given(y), {}, set()
    cores = sorted(L)
    while cores:
        born = []
        for p in cores:
            old, new = own[p] & set(home), own[p] - set(L) - noise
            L |= dict.fromkeys(new, L[p])
            near = {x: [L[z] != L[x] for z in own[x] - {x} if z in L] for x in new}
            noise |= {x for x in new if (np.mean(near[x]) if near[x] else 1) > threshold}
            L = {i: label for i, label in L.items() if i not in noise}
            home |= dict.fromkeys(new - noise, own[p])
            born += new - noise
            for v in [v for v in ranked[p] if v in old and L[v] != L[p]]:
                lead = round(IR1(v, own[p], home[v]) - IR1(v, home[v], own[p]), 12)
                if lead > 0 or (lead == 0 and lots.random() < 0.5):
                    L[v], home[v] = L[p], own[p]
        cores = sorted(born)
    assert_array_equal(model.set_sizes_, [len(A) for A in own])
    assert_array_equal(model.transduction_, twins.as_array(L, n))
    assert set(np.flatnonzero(model.dropped_)) == noise


@pytest.mark.parametrize(
    ("noise", "kept"), [("disagreement", False), ("impurity", True), ("entropy", False)]
)
def test_noise_measures_worked_by_hand(noise, kept):
    # Row 0 claims row 1, whose set also has two rows of class 1: Reg is 2/3, 1/3 or 0.92.
    X, y = [[0], [1], [2], [3], [20], [21], [22], [23]], [0, -1, 1, 1, 1, 1, 1, 1]
    model = RSCNR(min_size=4, max_size=4, noise=noise, random_state=0).fit(X, y)
    assert model.noise_.tolist() == [False, not kept] + [False] * 6


# With sets of three, rows 0 and 2 both claim row 1, and in that order.
CONTESTED = np.c_[[0, 1, 2, 20, 21, 22]], [0, -1, 1, 1, 1, 1]


def label_of_row_one(method, seed=0, **formulas):
    model = method(min_size=3, max_size=3, random_state=seed, **formulas)
    return model.fit(*CONTESTED).transduction_[1]


def test_noise_must_exceed_the_papers_threshold():
    assert label_of_row_one(RSCNR, noise=lambda row, labels, sets: 0.45) >= 0
    assert label_of_row_one(RSCNR, noise=lambda row, labels, sets: 0.451) == -1


def test_the_more_important_set_wins_a_row_and_a_tie_is_tossed():
    assert label_of_row_one(RSC, overlap=lambda row, A, B, sets: A[0]) == 1  # A[0] is the core
    assert label_of_row_one(RSC, overlap=lambda row, A, B, sets: B[0]) == 0
    tosses = [label_of_row_one(RSC, seed, overlap=lambda *_: 0) for seed in range(100)]
    assert 35 < sum(tosses) < 65


def test_the_nearest_row_that_is_no_noise_classifies():
    X, y, _ = partly_labeled(70, 3, spread=0.7)
    model = RSCNR(random_state=0).fit(X, y)
    kept = ~model.noise_
    nearest = cdist(X + 0.1, X[kept]).argmin(axis=1)
    assert_array_equal(model.predict(X + 0.1), model.transduction_[kept][nearest])


def test_our_formulas_given_as_functions_change_nothing():
    X, y, _ = partly_labeled(70, 3, spread=0.7)

    def R(A, B):
        return set_correlation(70, len(A), len(B), len(set(A) & set(B)))

    def set_size(row, ranked):
        return max(range(5, 21), key=lambda k: net_correlation(ranked, k)[row])

    def overlap(v, A, B, sets):
        return R(A, sets.of(v, len(A))) - R(B[v != B], sets.of(v, len(B) - 1))

    def noise(row, labels, sets):
        others = labels[sets.of(row)[1:]]
        return np.mean(others[others >= 0] != labels[row]) if (others >= 0).any() else 1

    plain = RSCNR(random_state=0).fit(X, y)
    for formulas in ({"set_size": set_size}, {"overlap": overlap}, {"noise": noise}):
        model = RSCNR(random_state=0, **formulas).fit(X, y)
        assert_array_equal(model.transduction_, plain.transduction_)
        assert_array_equal(model.dropped_, plain.dropped_)
    assert set(RSC(set_size=lambda row, ranked: 2).fit(X, y).set_sizes_) == {2}
    with pytest.raises(ValueError, match=r"'set_size' must return a whole number from 1 to 20"):
        RSC(set_size=lambda row, ranked: 21).fit(X, y)


def test_an_isolated_row_is_noise_unless_there_is_no_test():
    # With sets of two, row 0 claims row 1, whose own set has only row 2, which has no label.
    X, y = np.c_[[0, 3, 4, 20, 21]], [0, -1, -1, 1, 1]
    assert RSCNR(min_size=2, max_size=2).fit(X, y).dropped_.tolist() == [0, 1, 0, 0, 0]
    assert RSC(min_size=2, max_size=2).fit(X, y).transduction_.tolist() == [0, 0, 0, 1, 1]
