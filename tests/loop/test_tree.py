import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy
from sklearn.tree import DecisionTreeClassifier

from srclib.loop.tree import EntropyTree


def entropy_left(y, goes_left):
    return sum(len(side) * entropy(np.bincount(side)) for side in (y[goes_left], y[~goes_left]))


@pytest.mark.parametrize("decimals", [0, 6])
@pytest.mark.parametrize("seed", range(3))
def test_every_split_is_a_best_one_by_brute_force(seed, decimals):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(40, 3)).round(decimals), rng.integers(4, size=40)
    children, features, thresholds, counts = EntropyTree(random_state=seed).fit(X, y)._nodes
    waiting = [(0, X, y)]
    for node, X, y in waiting:
        assert_array_equal(counts[node], np.bincount(y, minlength=4))
        splits = [column <= value for column in X.T for value in np.unique(column)[:-1]]
        assert bool(children[node]) == (len(splits) > 0 and np.ptp(y) > 0)
        if children[node]:
            left = X[:, features[node]] <= thresholds[node]
            assert entropy_left(y, left) < min(entropy_left(y, split) for split in splits) + 1e-4
            waiting += [(children[node] + i, X[s], y[s]) for i, s in enumerate([left, ~left])]


def test_with_one_feature_it_predicts_as_scikit_learns_tree():
    rng = np.random.default_rng(0)
    X, y = rng.integers(30, size=(100, 1)), rng.choice(["a", "b", "c"], 100)
    new = rng.uniform(-2, 32, (200, 1))
    theirs = DecisionTreeClassifier(criterion="entropy").fit(X, y)
    assert_allclose(EntropyTree().fit(X, y).predict_proba(new), theirs.predict_proba(new))


def test_the_seed_chooses_among_equally_good_features():
    X, y = [[0, 0], [1, 1]], [0, 1]
    guesses = [EntropyTree(random_state=s).fit(X, y).predict([[0, 1]])[0] for s in [*range(20)] * 2]
    assert set(guesses) == {0, 1}
    assert guesses[:20] == guesses[20:]


@pytest.mark.parametrize("low", [1 + 2**-52, 1.7e308, -1.7e308])
def test_it_splits_between_neighbouring_floats(low):
    X = [[low], [np.nextafter(low, np.inf)]]
    assert EntropyTree().fit(X, [0, 1]).predict(X).tolist() == [0, 1]
