import math
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.naive_bayes import GaussianNB

from srclib import STDTDT, NearestNeighborVote
from srclib.loop import RETRY
from srclib.methods.stdtdt import contrast, difference_test, next_threshold, outliers
from tests import twins
from tests.samples import partly_labeled, state_of


def literal(
    X, y, K=15, T0=4.0, prune=True, dynamic=True, test=True, window="fixed", fuzzy=True, step=False
):
    """The paper's section 2.4, line by line. Returns labels, rounds, and the rows that teach."""
    D, everyone = twins.distances(X), range(len(X))
    near = [twins.nearest(D, i, everyone, K) for i in everyone]
    spread = [np.mean(D[i, near[i]]) for i in everyone]
    g = np.array([1 / max(s, min(s for s in spread if s > 0)) for s in spread])
    tau = np.array([np.mean(g[near[i]]) / g[i] for i in everyone])
    inlier = tau <= tau.mean() + 3
    L = {i: label for i, label in twins.given(y).items() if inlier[i] or not prune}
    fresh = sorted((i for i in everyone if y[i] < 0 and inlier[i]), key=lambda i: (tau[i], i))
    tenth, refused, N, P, T = math.ceil(len(fresh) / 10), [], [], [], T0
    rounds = dict.fromkeys(twins.given(y), 0)

    def ratio(a, b):
        return a / b if b else 1

    def waiting():
        return [i for i in everyone if y[i] < 0 and inlier[i] and i not in L]

    while waiting() and N[-3:] != [0, 0, 0]:
        if dynamic and len(N) >= 2:
            R = ratio(N[-1], N[-2]) * ratio(P[-1], P[-2]) * ratio(sum(N), sum(N[:-1]))
            T = max(T * math.log2((R if N[-1] else int(step)) + 1) - (N[-1] == 0), T0)
        n_fresh = tenth - len(refused) if window == "fixed" else tenth
        offered, fresh = refused + fresh[:n_fresh], fresh[n_fresh:]
        passed, contrasts, tested = {}, [], []
        for i in offered:
            label, votes = twins.vote(D, i, L)
            if fuzzy:
                voters = twins.nearest(D, i, L, 3)
                copies = [j for j in voters if D[i, j] == 0]
                votes = Counter()
                for j in copies or voters:
                    votes[L[j]] += 1 if copies else 1 / D[i, j] ** 2
                label = max(votes, key=votes.get)
            first, second, *_ = [*sorted(votes.values(), reverse=True), 0]
            contrast = round(first / max(second, 0.01 * sum(votes.values())), 9)
            if contrast > T:
                contrasts.append(contrast)
                tested.append(i)
                same = twins.nearest(D, i, [j for j in L if L[j] == label], K)
                other = twins.nearest(D, i, [j for j in L if L[j] != label], K)
                pairs = list(zip(same, other, strict=False))
                V_L = sum(tau[i] * tau[p] * D[i, p] for p, _ in pairs)
                V_U = sum(tau[i] * tau[q] * D[i, q] for _, q in pairs)
                if not (test and V_L > V_U):
                    passed[i] = label
        L |= passed
        refused = [i for i in (tested if window == "once" else offered) if i not in passed]
        N.append(len(passed))
        P.append(np.mean(contrasts) if contrasts else 0)
        rounds |= dict.fromkeys(passed, len(N))
    return twins.as_array(twins.given(y) | L, len(X)), twins.as_array(rounds, len(X)), sorted(L)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"drop_labeled_outliers": False}, {"prune": False}),
        ({"dynamic_threshold": False, "threshold": 1}, {"dynamic": False, "T0": 1}),
        ({"difference_test": False}, {"test": False}),
        ({"window": "once"}, {"window": "once"}),
        (
            {"window": "advancing", "membership": "classifier"},
            {"window": "advancing", "fuzzy": False},
        ),
        (
            {"window": "advancing", "after_empty_round": "step"},
            {"window": "advancing", "step": True},
        ),
        ({"n_neighbors": 4, "threshold": 1.5}, {"K": 4, "T0": 1.5}),
    ],
)
@pytest.mark.parametrize(("n_classes", "decimals"), [(2, None), (3, None), (3, 0)])
def test_equals_the_literal_transcription(ours, theirs, n_classes, decimals):
    X, y, _ = partly_labeled(160, n_classes, seed=n_classes, decimals=decimals)
    X[[np.argmax(y >= 0), np.argmax(y < 0)]] = [[90], [-90]]  # two outliers
    labels, rounds, teachers = literal(X, y, **theirs)
    model = STDTDT(NearestNeighborVote(3), **ours).fit(X, y)
    assert model.dropped_.any()
    assert_array_equal(model.transduction_, labels)
    assert_array_equal(model.labeled_iter_, rounds)
    assert_array_equal(model.estimator_._voters.X, X[teachers])


def test_threshold_worked_by_hand():
    history = [{"accepted": 10, "contrast": 50}, {"accepted": 20, "contrast": 25}]
    assert next_threshold(5, 4, history[:1]) == 4
    assert next_threshold(5, 4, history) == 10  # R = 2 * 0.5 * 3, and log2(R + 1) = 2
    assert next_threshold(5, 4, [*history, {"accepted": 0, "contrast": 0}]) == 4


def test_difference_test_worked_by_hand(monkeypatch):
    # From x = 2, class 0 lies at 1 and 2, class 1 at 2 and 3. The sums are 1 f + 2 f against 5.
    def verdict(f):
        factors = np.array([f, f, 1.0, 1, 1])
        monkeypatch.setattr("srclib.methods.stdtdt.outlier_factor", lambda _: factors)
        state = state_of([0, 1, 2, 4, 5], [0, 0, -1, 1, 1])
        return difference_test(state, np.array([2]), np.array([0]))

    assert verdict(1) == 0
    assert verdict(5 / 3) == 0  # a tie passes
    assert verdict(2) == RETRY


def test_a_class_whose_only_label_is_an_outlier_stays():
    X, y, _ = partly_labeled()
    X[0], y[0] = 500, 7
    model = STDTDT().fit(X, y)
    assert model.outlier_factor_[0] > model.outlier_factor_.mean() + 3
    assert model.estimator_.classes_.tolist() == [0, 1, 7]


def test_another_base_gives_its_own_probabilities():
    X, y, _ = partly_labeled(120, 3)
    auto, own, fuzzy = (
        STDTDT(GaussianNB(), membership=name).fit(X, y).history_
        for name in ("auto", "classifier", "fuzzy")
    )
    assert auto.equals(own)
    assert not auto.equals(fuzzy)


def test_one_search_for_all_classes_equals_one_for_each(monkeypatch):
    X, truth = make_blobs(600, 20, centers=12, cluster_std=6, random_state=0)
    y = np.where(np.arange(600) < 120, truth, -1)
    at_once = STDTDT(threshold=1).fit(X, y)
    monkeypatch.setattr("srclib.methods.stdtdt.SMALL_CLASS", 0)
    assert_array_equal(at_once.labeled_iter_, STDTDT(threshold=1).fit(X, y).labeled_iter_)
    assert at_once.history_["rejected"].any()


def test_an_outlier_exceeds_the_mean_by_more_than_three():
    factors = np.array([4, 4.25, 1.75] + [0] * 7)  # their mean is 1
    assert outliers(factors, np.full(10, -1), labeled_too=True).tolist() == [1]


def test_contrast_worked_by_hand():
    assert contrast(np.array([[0.1, 0.6, 0.3], [0, 0, 1]]), 0.01).tolist() == [2, 100]


def test_the_threshold_steps_down_by_one_and_never_under_t0():
    history = [{"accepted": 10, "contrast": 50}, {"accepted": 1, "contrast": 5}]
    assert next_threshold(7, 4, history) == 4
    history.append({"accepted": 0, "contrast": 0})
    assert next_threshold(7, 4, history, step=True) == 6
    assert next_threshold(4.5, 4, history, step=True) == 4


def test_a_contrast_must_exceed_four_and_three_empty_rounds_end_the_fit():
    X, y, _ = partly_labeled(60)

    def rounds(odds):
        model = STDTDT(membership=lambda state, rows: np.tile([odds, 1], (len(rows), 1)))
        return model.fit(X, y).history_["proposed"].tolist()

    assert rounds(4) == [0, 0, 0]
    assert rounds(4.001)[0] > 0


@pytest.mark.parametrize(
    ("model", "fuzzy"),
    [(STDTDT(membership="classifier"), False), (STDTDT(GaussianNB(), membership="fuzzy"), True)],
)
def test_three_neighbours_vote_unless_told_otherwise(model, fuzzy):
    X, y, _ = partly_labeled(100, 3)
    _, rounds, _ = literal(X, y, fuzzy=fuzzy)
    assert_array_equal(model.fit(X, y).labeled_iter_, rounds)
