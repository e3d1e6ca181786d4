"""Editors: functions that judge a batch of proposed labels.

Each returns, for every row, a class code, ``RETRY`` or ``DROP``. They judge the batch as if all of
it had been accepted, so the new rows also witness for each other.
"""

import numpy as np
from scipy.special import ndtri

from srclib._types import Floats, Ints, Mask
from srclib.geometry.local import local_mean_distances
from srclib.loop.state import DROP, RETRY, State
from srclib.loop.vote import tally, vote_shares


def nearest_neighbors(state: State, rows: Ints, labels: Ints, n_neighbors: int = 3) -> Ints:
    """ENN: drop a row that its ``n_neighbors`` nearest labelled rows outvote."""
    _, voters = _voters(state, rows, labels, n_neighbors)
    return np.where(_outvoted(labels, tally(voters, state.n_classes)), DROP, labels)


def all_nearest_neighbors(state: State, rows: Ints, labels: Ints, n_neighbors: int = 3) -> Ints:
    """All-kNN: drop a row that is outvoted at any size from 1 to ``n_neighbors``."""
    _, voters = _voters(state, rows, labels, n_neighbors)
    votes = (tally(voters[:, : k + 1], state.n_classes) for k in range(voters.shape[1]))
    return np.where(np.any([_outvoted(labels, v) for v in votes], axis=0), DROP, labels)


def local_means(state: State, rows: Ints, labels: Ints, n_neighbors: int = 3) -> Ints:
    """Drop a row that lies nearer to another class's local means than to its own class's.

    The means are formed among the ``n_neighbors * n_classes`` nearest labelled rows.
    """
    indices, voters = _voters(state, rows, labels, n_neighbors * state.n_classes)
    distances = local_mean_distances(state.X, rows, indices, voters, state.n_classes)
    return np.where(_outvoted(labels, -distances), DROP, labels)


def cut_edges(
    state: State, rows: Ints, labels: Ints, significance: float = 0.1, rejected: int = DROP
) -> Ints:
    """Keep a row only if significantly little of its weight in the graph leads to other classes.

    The graph is the relative neighbourhood graph. Under the null hypothesis, neighbours draw their
    labels independently from the class shares of the given labels. The left tail takes half of the
    level ``significance``. A row that fails gets the verdict ``rejected``, ``DROP`` or ``RETRY``.
    """
    graph = np.concatenate([state.labeled, rows])
    cut, total, squares = state.geometry.cut_weights(rows, graph, state.labels_with(rows, labels))
    given = state.labels[state.labeled_iter == 0]
    share = (np.bincount(given, minlength=state.n_classes) / len(given))[labels]
    mean, spread = (1 - share) * total, np.sqrt(share * (1 - share) * squares)
    critical = mean + ndtri(significance / 2) * spread
    return np.where((cut < critical) | (cut == 0), labels, rejected)


def natural_neighbors(state: State, rows: Ints, labels: Ints) -> Ints:
    """ENaNE: drop a row that its natural neighbours outvote, or that has none.

    Natural neighbours that have no label yet get a provisional one: in the batches of
    ``along_peaks`` if that is the selector, and otherwise all at once.
    """
    k, asker, _, friends = _natural(state, rows)
    tentative = state.labels_with(rows, labels)
    waiting = np.unique(friends[tentative[friends] == RETRY])
    due, guessed = state.memo.get("due", np.zeros_like(tentative))[waiting], rows
    for batch in np.unique(due):
        group = waiting[due == batch]
        distances, nearest = state.nearest_labeled(group, k, also=guessed)
        shares = vote_shares(distances, tentative[nearest], state.n_classes, False)
        tentative[group] = shares.argmax(axis=1)
        guessed = np.concatenate([guessed, group])
    votes = _known_votes(asker, tentative[friends], 1.0, (len(rows), state.n_classes))
    return np.where(_outvoted(labels, votes) | ~votes.any(axis=1), DROP, labels)


def weighted_natural_neighbors(state: State, rows: Ints, labels: Ints) -> Ints:
    """Ask the oracle about a row that its labelled natural neighbours outvote, or else drop it.

    A neighbour at distance d has the weight 1 / (1 + d).
    """
    _, asker, distances, friends = _natural(state, rows)
    voters = state.labels_with(rows, labels)[friends]
    votes = _known_votes(asker, voters, 1 / (1 + distances), (len(rows), state.n_classes))
    verdicts, doubtful = labels.copy(), _outvoted(labels, votes)
    verdicts[doubtful] = state.ask(rows[doubtful])
    return verdicts


def _natural(state: State, rows: Ints) -> tuple[int, Ints, Floats, Ints]:
    """λ, and for each natural neighbour: whose it is among ``rows``, its distance, its index."""
    distances, indices, mutual = state.geometry.natural_neighbors()
    asker = np.repeat(np.arange(len(rows)), (mutual := mutual[rows]).sum(axis=1))
    return mutual.shape[1], asker, distances[rows][mutual], indices[rows][mutual]


def _voters(state: State, rows: Ints, labels: Ints, k: int) -> tuple[Ints, Ints]:
    indices = state.nearest_labeled(rows, k, also=rows).indices
    return indices, state.labels_with(rows, labels)[indices]


def _known_votes(
    asker: Ints, voters: Ints, weights: Floats | float, shape: tuple[int, int]
) -> Floats:
    cells = asker * shape[1] + np.maximum(voters, 0)
    votes = np.bincount(cells, weights * (voters >= 0), shape[0] * shape[1])
    return votes.reshape(shape).astype(np.float64)


def _outvoted(labels: Ints, votes: Floats) -> Mask:
    """Whether another class has strictly more votes."""
    return votes[np.arange(len(labels)), labels] < votes.max(axis=1)
