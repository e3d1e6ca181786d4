"""A decision tree for the ensembles, which grow hundreds of them in one fit."""

import numpy as np
from scipy.special import xlogy

from srclib._parameters import with_parameters
from srclib._types import Floats, Ints
from srclib.geometry.compiling import compiled, unsigned
from srclib.loop.learner import BuiltinClassifier


@with_parameters
class EntropyTree(BuiltinClassifier):
    """An unpruned tree that splits by information gain, with ``random_state`` to settle ties.

    scikit-learn's tree takes a logarithm for every class at every possible split. Here a row that
    changes sides updates the entropy from a table of whole numbers, which also makes ties exact.
    """

    random_state: int | None = None

    def _learn(self, X: Floats, codes: Ints) -> None:
        columns, sizes = np.ascontiguousarray(X.T), np.arange(len(X) + 1)
        n_log_n = np.rint(xlogy(sizes, sizes) * 2**20).astype(np.int64)
        firsts = np.random.default_rng(self.random_state).integers(len(columns), size=2 * len(X))
        self._nodes = _grow(columns, columns.argsort(), codes, len(self.classes_), n_log_n, firsts)

    def _proba(self, X: Floats) -> Floats:
        *splits, counts = self._nodes
        reached = counts[_leaves(X, *splits)]
        return reached / reached.sum(axis=1, keepdims=True)


@compiled
def _grow(
    columns: Floats, order: Ints, codes: Ints, n_classes: int, n_log_n: Ints, firsts: Ints
) -> tuple[Ints, Ints, Floats, Ints]:
    """For each node: its left child or 0, its feature, its threshold, and its class counts.

    A node's rows are ``order[f, start:stop]``, sorted by feature f. It tries the features from
    ``firsts[node]`` on, and keeps the first of equally good splits.
    """
    n, n_nodes, node = len(codes), 1, 0
    children, features, starts, stops = np.zeros((4, 2 * n), np.int64)
    thresholds, counts = np.zeros(2 * n), np.empty((2 * n, n_classes), np.int64)
    moved, goes_left, right_rows = np.empty((3, n + n_classes), np.int64)
    stops[0] = n
    while node < n_nodes:
        start, stop, least, middle = starts[node], stops[node], np.iinfo(np.int64).max, 0
        counts[node] = 0
        for row in order[0, start:stop]:
            counts[node, codes[row]] += 1
        is_pure = counts[node, codes[order[0, start]]] == stop - start
        for step in range(0 if is_pure else len(columns)):
            f, by_class = (firsts[node] + step) % len(columns), 0
            rows, moved[:n_classes] = order[f, start:stop], 0
            for size in range(1, len(rows)):
                code = unsigned(codes[unsigned(rows[size - 1])])
                left, right = moved[code], counts[node, code] - moved[code]
                by_class += n_log_n[left + 1] - n_log_n[left] + n_log_n[right - 1] - n_log_n[right]
                moved[code] += 1
                entropy = n_log_n[size] + n_log_n[len(rows) - size] - by_class
                if entropy < least and columns[f, rows[size - 1]] < columns[f, rows[size]]:
                    least, features[node], middle = entropy, f, start + size
        if middle:
            values, rows = columns[features[node]], order[features[node]]
            low, high = values[rows[middle - 1]], values[rows[middle]]
            thresholds[node] = low / 2 + high / 2 if low / 2 + high / 2 < high else low
            for at in range(start, stop):
                goes_left[rows[at]] = at < middle
            for rows in order:  # without a branch, which could not be predicted
                n_left, n_right = start, 0
                for row in rows[start:stop]:
                    rows[unsigned(n_left)] = right_rows[unsigned(n_right)] = row
                    n_left, n_right = n_left + goes_left[row], n_right + 1 - goes_left[row]
                for at in range(n_right):
                    rows[unsigned(middle + at)] = right_rows[at]
            starts[n_nodes], stops[n_nodes] = start, middle
            starts[n_nodes + 1], stops[n_nodes + 1] = middle, stop
            children[node], n_nodes = n_nodes, n_nodes + 2
        node += 1
    return children[:node], features[:node], thresholds[:node], counts[:node]


@compiled
def _leaves(X: Floats, children: Ints, features: Ints, thresholds: Floats) -> Ints:
    leaves = np.empty(len(X), np.int64)
    for row in range(len(X)):
        node = 0
        while children[node]:
            node = children[node] + (X[row, features[node]] > thresholds[node])
        leaves[row] = node
    return leaves
