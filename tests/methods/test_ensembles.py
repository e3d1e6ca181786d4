"""Each method beside a literal transcription on scikit-learn's own classifiers."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from srclib import CoBagging, CoForest, DemocraticCo, NearestNeighborVote, Rasco
from srclib._statistics import wilson_interval
from srclib.methods.democratic import majority
from tests import twins
from tests.samples import partly_labeled


def draws(seed):
    """The generator of a fit with this ``random_state``."""
    return np.random.default_rng(np.random.RandomState(seed).randint(2**31 - 1))


def surest(pool, proba, quotas):
    ranked = sorted(range(len(pool)), key=lambda at: -round(proba[at].max(), 12))
    by_class = [[at for at in ranked if proba[at].argmax() == c] for c in range(len(quotas))]
    return {pool[at]: c for c, quota in enumerate(quotas) for at in by_class[c][:quota]}


def quotas_of(y):
    sizes = np.bincount(y[y >= 0])
    return [int(size / sizes.min() + 0.5) for size in sizes]


def test_rasco_equals_the_literal_transcription():
    X, y, _ = partly_labeled(120, 3)
    model = Rasco(GaussianNB(), n_estimators=8, max_iter=4, random_state=0).fit(X, y)
    assert {len(view) for view in model.views_} == {2}
    assert 1 < len({tuple(view) for view in model.views_}) < 8

    def opinion(rows):
        fits = [GaussianNB().fit(X[list(L)][:, v], list(L.values())) for v in model.views_]
        pairs = zip(fits, model.views_, strict=True)
        return np.mean([fit.predict_proba(X[rows][:, v]) for fit, v in pairs], axis=0)

    L = twins.given(y)
    for _ in range(4):
        U = [row for row in range(120) if row not in L]
        L |= surest(U, opinion(U), quotas_of(y))
    assert_array_equal(model.transduction_, twins.as_array(L, 120))
    assert_allclose(model.predict_proba(X), opinion(range(120)), atol=1e-9)


def test_co_bagging_equals_the_literal_transcription():
    X, y, _ = partly_labeled(120, share=0.3)
    rng, L, given = draws(1), twins.given(y), np.flatnonzero(y >= 0)
    bags = [list(given[rng.integers(len(given), size=len(given))]) for _ in range(3)]
    while True:
        members = [GaussianNB().fit(X[bag], [L[row] for row in bag]) for bag in bags]
        if len(L) - len(given) >= 0.4 * (120 - len(given)):
            break
        for member, bag in zip(members, bags, strict=True):
            pool = rng.choice([row for row in range(120) if row not in L], 20, replace=False)
            proba = np.mean([m.predict_proba(X[pool]) for m in members if m is not member], axis=0)
            L |= (new := surest(pool, proba, quotas_of(y)))
            bag += list(new)
    model = CoBagging(GaussianNB(), pool_size=20, share=0.4, random_state=1).fit(X, y)
    assert_array_equal(model.transduction_, twins.as_array(L, 120))
    assert_allclose(model.predict_proba(X), np.mean([m.predict_proba(X) for m in members], 0))


@pytest.mark.parametrize("seed", [0, 1])
def test_co_forest_equals_the_literal_transcription(seed):
    X, y, _ = partly_labeled(200, seed=seed, share=0.25)
    rng, L, U = draws(0), np.flatnonzero(y >= 0), np.flatnonzero(y < 0)
    settings = [{"max_features": 2, "random_state": s} for s in rng.integers(2**31 - 1, size=6)]
    bags = [L[rng.integers(len(L), size=len(L))] for _ in range(6)]
    trees = [DecisionTreeClassifier(**settings[i]).fit(X[bags[i]], y[bags[i]]) for i in range(6)]
    last, used, changed = [(0.5, len(U) / 10)] * 6, set(), True

    def sure(votes):
        label = max((0, 1), key=votes.count)
        share = votes.count(label) / max(len(votes), 1)
        return (label, share) if share > 0.75 else None

    while changed:
        said, changed = [tree.predict(X) for tree in trees], False
        for i in range(6):
            others = [j for j in range(6) if j != i]
            tests = {r: sure([said[j][r] for j in others if r not in bags[j]]) for r in L}
            error = np.mean([vote[0] != y[r] for r, vote in tests.items() if vote])
            if error < last[i][0]:
                size = math.ceil(math.prod(last[i]) / error - 1) if error else len(U)
                votes = {r: sure([said[j][r] for j in others]) for r in rng.permutation(U)[:size]}
                rows = [r for r in votes if votes[r]]
                labels, weights = np.transpose([votes[r] for r in rows])
                if last[i][1] < len(rows) and error * weights.sum() < math.prod(last[i]):
                    lesson = X[[*L, *rows]], [*y[L], *labels], [*np.ones(len(L)), *weights]
                    trees[i] = DecisionTreeClassifier(**settings[i]).fit(*lesson)
                    last[i], changed, used = (error, weights.sum()), True, used | set(rows)
    model = CoForest(DecisionTreeClassifier(max_features=2), random_state=0).fit(X, y)
    assert set(np.flatnonzero(model.labeled_iter_ > 0)) == used != set()
    assert_allclose(model.predict_proba(X), np.mean([t.predict_proba(X) for t in trees], axis=0))


def test_only_a_default_tree_gives_way_to_the_vote():
    X, y = [[0], [1], [8], [9]], [0, -1, -1, 1]
    tree = DecisionTreeClassifier
    for base, kind in [(None, NearestNeighborVote), (tree(), tree)]:
        member = CoBagging(base, random_state=0).fit(X, y).estimator_.learner.members[0]
        assert type(member.model) is kind


def interval(right):
    return tuple(binomtest(int(sum(right)), len(right)).proportion_ci(method="wilson"))


def test_the_interval_equals_scipys():
    for hits in (0, 7, 20):
        assert_allclose(wilson_interval(hits, 20), interval(np.arange(20) < hits), atol=1e-12)


def test_a_majority_must_also_be_the_heaviest_group():
    votes = np.array([[0, 0, 0, 1], [0, 1, 1, 0], [1, 1, 2, 1]])
    winner, clear = majority(votes, np.array([0.9, 0.4, 0.4]), 3)
    assert (winner.tolist(), clear.tolist()) == ([0, 0, 0, 1], [True, False, True, True])


@pytest.mark.parametrize("seed", [0, 1])
def test_democratic_co_equals_the_literal_transcription(seed):
    X, y, _ = partly_labeled(200, seed=seed)
    bases = [KNeighborsClassifier(3), GaussianNB(), DecisionTreeClassifier(random_state=0)]
    model = DemocraticCo(NearestNeighborVote(3), partners=bases[1:]).fit(X, y)
    sets, errors, changed = [twins.given(y) for _ in bases], [0, 0, 0], True
    while changed:
        pairs = zip(bases, sets, strict=True)
        fits = (base.fit(X[sorted(L)], [L[r] for r in sorted(L)]) for base, L in pairs)
        said, changed = [fit.predict(X) for fit in fits], False
        w = [np.mean(interval(s[y >= 0] == y[y >= 0])) for s in said]
        low = np.mean([interval([said[i][r] == sets[i][r] for r in sets[i]])[0] for i in range(3)])
        most = np.sum(said, axis=0) // 2
        heavier = sum(np.where(said[i] == most, w[i], -w[i]) for i in range(3)) > 0
        for i, L in enumerate(sets):
            new = {r: most[r] for r in np.flatnonzero(heavier & (said[i] != most)) if r not in L}
            e, n = errors[i] + (1 - low) * len(new), len(L) + len(new)
            if n * (1 - 2 * e / n) ** 2 > len(L) * (1 - 2 * errors[i] / len(L)) ** 2:
                sets[i], errors[i], changed = L | new, e, True
    assert_array_equal(np.flatnonzero(model.labeled_iter_ >= 0), sorted(set().union(*sets)))
    assert model.n_iter_ > 1
    assert_allclose(model.weights_, w)
    for row in range(200):
        groups = [[w[i] for i in range(3) if said[i][row] == c] for c in (0, 1)]
        scores = [(len(g) + 0.5) / (len(g) + 1) * np.mean(g) if g else 0 for g in groups]
        assert model.predict(X[[row]]) == np.argmax(scores)


def test_partners_must_be_a_list():
    X, y, _ = partly_labeled()
    with pytest.raises(ValueError, match="partners must be a list"):
        DemocraticCo(partners=GaussianNB()).fit(X, y)
