"""Which rows to label next."""

from numbers import Integral

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.utils import check_array, check_random_state
from sklearn.utils.extmath import randomized_svd

from srclib._labels import interleave_classes, split_labels
from srclib._types import Floats, Ints, Label, Labels, Seed, Table
from srclib._validation import check_lengths
from srclib.geometry.neighbors import nearest_to
from srclib.labelling.encoding import TableEncoder, as_frame
from srclib.labelling.text import TextModel

N_ROUNDS, N_SEEDS = 5, 200  # their product bounds the groups; the cost is quadratic in them
MAX_KNOWN = 1000  # labelled rows whose information is allowed for; the cost is cubic in them
NOISE = 0.05  # the variance of a label around the smooth function, whose own is 1
SHARPNESS = 8  # turns the classes' scores into probabilities


def suggest(
    X: Table,
    y: Labels | None = None,
    n: int = 12,
    *,
    unlabeled: Label = -1,
    text_model: TextModel = None,
    random_state: Seed = None,
) -> Ints:
    """The positions of ``n`` unlabelled rows whose labels would teach the most.

    With no label yet, they are typical rows from all over the table. While only one class is known,
    they are rows unlike the labelled ones. After that, each is the row whose label would tell most
    about those still in doubt, allowing for the rows labelled or chosen before it. So several
    small batches teach more than one large one.

    The rows are no random sample. Cross-validation on them misjudges the accuracy on the rest, and
    their class shares are not the table's.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        All rows, as for ``SafeSelfLabeler``: text, dates and gaps are fine.
    y : array-like of shape (n_samples,), optional
        The labels so far, with ``unlabeled``, None or NaN for none. Omit it if there are none.
    n : int, default=12
        How many rows to suggest, at most the number without a label. Past 1,000 they are random.
    unlabeled : object, default=-1
        The label that marks an unlabelled row.
    text_model : str or path, optional
        A sentence encoder for the columns of free text, as for ``SafeSelfLabeler``.
    random_state : int, RandomState or None, default=None
        Seeds the grouping of like rows, and the ties.

    Returns
    -------
    ndarray of shape (n,)
        Distinct positions, as for ``X.iloc``, the most useful first.
    """
    if not isinstance(X := as_frame(X), pd.DataFrame):
        X = pd.DataFrame(check_array(X, dtype=np.float64, ensure_all_finite=False))
    if X.empty:
        raise ValueError(f"X needs at least one row and one column, but has the shape {X.shape}.")
    codes = _codes(y, unlabeled, len(X))
    rng = check_random_state(random_state)
    labeled, waiting = (rng.permutation(np.flatnonzero(is_in)) for is_in in (codes >= 0, codes < 0))
    if not isinstance(n, Integral) or isinstance(n, bool) or n < 1:
        raise ValueError(f"n must be a whole number of at least 1, not {n!r}.")
    if n > len(waiting):
        raise ValueError(f"n is {n}, but only {len(waiting)} rows have no label.")

    (points, has_vectors), labeled = _coordinates(X, text_model), interleave_classes(labeled, codes)
    rows, centres, sizes = _groups(points[waiting], rng)
    known = points[labeled]
    gaps = nearest_to(points[waiting[rows]], known, 1)[0].ravel() if len(known) else sizes
    rows, centres, sizes, gaps = (values[gaps > 0] for values in (rows, centres, sizes, gaps))
    n_picks = min(n, len(rows))
    if len(rows) <= 1:
        picks = np.arange(n_picks)
    elif codes.max() == 0:
        # The missing class may be rare. A high power makes a few far rows outweigh many near ones.
        costs = euclidean_distances(centres, squared=True) ** 4
        picks = medoids(sizes * costs, sizes * gaps**8, n_picks)
    else:
        covariance, doubt = _posterior(centres, known[:MAX_KNOWN], codes[labeled], has_vectors)
        picks = most_informative(covariance, sizes, doubt, n_picks)
    return pd.unique(np.append(waiting[rows[picks]], waiting))[:n]  # then copies, at random


def _codes(y: Labels | None, unlabeled: Label, n_rows: int) -> Ints:
    codes = np.full(n_rows, -1)
    if y is not None:
        if np.ndim(y) == 0:
            raise ValueError(f"y must hold an entry a row, not {y!r}. For a count, write n={y!r}.")
        known, labels = split_labels(y, unlabeled)
        check_lengths(n_rows, len(known))
        codes[known] = np.unique(labels, return_inverse=True)[1]
    return codes


def _coordinates(X: pd.DataFrame, text_model: TextModel) -> tuple[Floats, bool]:
    """The rows as centred points with a total variance of 1, and whether they hold embeddings."""
    encoder = TableEncoder(text_model).fit(X)
    points, is_plain = encoder.transform(X)[1], encoder.is_plain
    # Ranks tame long tails, and the values keep the gaps.
    points[:, is_plain] += pd.DataFrame(points[:, is_plain]).rank(pct=True).to_numpy()
    points -= points.mean(axis=0)
    return points / (np.sqrt(points.var(axis=0).sum()) or 1), bool(encoder.vectors)


def _groups(points: Floats, rng: np.random.RandomState) -> tuple[Ints, Floats, Ints]:
    """The most typical row, the centre and the size of each group of like rows, by k-means.

    Rows far from earlier seeds are the likeliest next ones, so a few odd rows get their own group.
    """
    gaps, group = np.full(len(points), 1e9), np.zeros(len(points), np.int64)
    for _ in range(N_ROUNDS):
        if len(rows := np.flatnonzero(gaps > 1e-9)):
            seeds = rows[rng.exponential(gaps[rows] ** -2).argsort(kind="stable")[:N_SEEDS]]
            distances, nearest = map(np.ravel, nearest_to(points, points[seeds], 1))
            group = np.where(distances < gaps, seeds[nearest], group)
            gaps = np.minimum(gaps, distances)
    for _ in range(2 if gaps.any() else 0):
        group = nearest_to(points, _centres(points, group)[0], 1).indices.ravel()
    centres, group, sizes = _centres(points, group)
    order = np.lexsort((((points - centres[group]) ** 2).sum(axis=1).round(9), group))
    return order[np.cumsum(sizes) - sizes], centres, sizes


def _centres(points: Floats, group: Ints) -> tuple[Floats, Ints, Ints]:
    _, group, sizes = np.unique(group, return_inverse=True, return_counts=True)
    members = sparse.csr_array((1 / sizes[group], (group, np.arange(len(points)))))
    return members @ points, group, sizes


def _posterior(
    centres: Floats, known: Floats, codes: Ints, has_vectors: bool
) -> tuple[Floats, Floats]:
    """The covariance and the doubt of a Gaussian process that has seen the labelled rows."""
    if not (m := len(known)):
        return rbf_kernel(centres, gamma=1), np.ones(len(centres))
    points = np.vstack([known, centres])
    # Embeddings form many small clusters, each of which needs a label of its own.
    prior = rbf_kernel(points, gamma=1) if has_vectors else _broad_kernel(points)
    weights = np.linalg.solve(prior[:m, :m] + NOISE * np.eye(m), prior[:m, m:])
    proba = softmax(SHARPNESS * weights.T @ (codes[:m, None] == np.unique(codes)), axis=1)
    return prior[m:, m:] - prior[m:, :m] @ weights, 1 - proba.max(axis=1)


def _broad_kernel(points: Floats) -> Floats:
    """A Gaussian plus a linear kernel, scaled to 1 between a row and itself.

    Short directions are stretched, or columns that repeat each other would drown the rest.
    """
    directions, lengths, _ = randomized_svd(points, 100, n_iter=2, random_state=0)
    points = directions * lengths * (lengths**2 / np.mean(lengths**2) + 0.1) ** -0.3
    points /= np.sqrt((points**2).sum(axis=1).mean())
    kernel = rbf_kernel(points, gamma=1 / 4) + points @ points.T + 0.3
    return kernel / np.sqrt(np.outer(kernel.diagonal(), kernel.diagonal()))


def medoids(costs: Floats, current: Floats, n: int) -> Ints:
    """Greedily, the rows j that most lower the total, if row i may pay ``costs[j, i]`` instead."""
    picks = np.empty(n, np.int64)
    for turn in range(n):
        picks[turn] = _merits((current - costs).clip(0).sum(axis=1), picks[:turn]).argmax()
        current = np.minimum(current, costs[picks[turn]])
    return picks


def most_informative(covariance: Floats, sizes: Ints, doubt: Floats, n: int) -> Ints:
    """Greedily, the j with most ``doubt[j] Σᵢ sizes[i] doubt[i]² C[i, j]² / (C[j, j] + NOISE)``.

    The sum is the variance that j's label would remove. After each pick, C loses ``v vᵀ``, and the
    sums are updated without forming it.
    """
    weights, variances = sizes * doubt**2, covariance.diagonal().copy()
    sums = weights @ covariance**2
    picks, removed = np.empty(n, np.int64), np.zeros((n, len(doubt)))
    for turn in range(n):
        picks[turn] = row = _merits(doubt * sums / (variances + NOISE), picks[:turn]).argmax()
        past = removed[:turn]
        v = (covariance[row] - past[:, row] @ past) / np.sqrt(variances[row] + NOISE)
        weighted = weights * v
        sums += v * (v * (weighted @ v) - 2 * (covariance @ weighted - (past @ weighted) @ past))
        variances -= v**2
        removed[turn] = v
    return picks


def _merits(gains: Floats, taken: Ints) -> Floats:
    """Gains from 0 to 1, rounded so that no processor's last bits decide between equal rows."""
    merits = (gains.clip(0) / max(gains.max(), 1e-300)).round(7)
    merits[taken] = -np.inf
    return merits
