"""The repair ``quota=``: a last round that deals out the pseudo-labels again, within quotas."""

from collections.abc import Mapping
from contextlib import suppress
from copy import copy

import numpy as np
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array

from srclib._statistics import wilson_interval
from srclib._types import Floats, Ints, Label
from srclib.geometry.shared import Geometry
from srclib.loop.committee import Committee
from srclib.loop.learner import Learner, take
from srclib.loop.state import State
from srclib.loop.vote import NearestNeighborVote

Quota = bool | Mapping[Label, float]
# The book's chapter on the repair says how these constants were chosen.
N_NEIGHBORS, N_STEPS, DAMPING = 8, 30, 0.9  # of the spreading
OWN_LABEL = 1.25  # the factor on the support for the label that the method gave
BASE_DOUBT = 0.3  # added to a base's probabilities, so that it cannot rule a class out


def repaired(state: State, learner: Learner, shares: Floats | None) -> Learner:
    """Label every row that the method has not dropped, and fit its ``learner`` again."""
    trusted = (state.labeled_iter == 0) | state.queried
    if not len(rows := np.flatnonzero(~trusted & ~state.dropped)):
        return learner
    before, scores = state.labels[rows], support(state, np.flatnonzero(trusted & ~state.dropped))
    waiting, own = before < 0, before.copy()
    if waiting.any():
        own[waiting] = learner.predict(take(state.data, rows[waiting]))
    scores[rows, own] *= OWN_LABEL
    after = allocate(scores[rows], *quotas(state, shares, rows))
    changed = ~waiting & (after != before)
    state.relabel(rows[changed], after[changed])
    state.notes = {"relabeled": int(changed.sum())}
    state.record(rows[waiting], after[waiting])
    state.labeled_iter[rows[changed]] = len(state.history)
    return _refitted(learner, state)


def support(state: State, given: Ints) -> Floats:
    """How strongly the ``given`` rows alone speak for each class, at every row."""
    sources = np.zeros((len(state.labels), state.n_classes))
    sources[given, state.labels[given]] = 1
    try:
        check_array(state.data)
    except (TypeError, ValueError):  # text, gaps or a sparse matrix: only the base can read it
        scores = np.ones_like(sources)
    else:
        if isinstance(state.base, NearestNeighborVote | KNeighborsClassifier):
            return spread(state.geometry, sources)
        scores = spread(Geometry(StandardScaler().fit_transform(state.X)), sources)  # any units
    return scores * (Committee([state.fit(given)]).predict_proba(state.data) + BASE_DOUBT)


def spread(geometry: Geometry, sources: Floats) -> Floats:
    """Label spreading (Zhou et al., 2003), on links that weigh 1 / j to the j-th nearest row."""
    nearest = geometry.neighbors(N_NEIGHBORS).indices
    rows, ranks = np.indices(nearest.shape).reshape(2, -1)
    links = sparse.csr_array((1 / (ranks + 1), (rows, nearest.ravel())), (len(nearest),) * 2)
    scale = sparse.diags_array(1 / np.sqrt((links + links.T).sum(axis=1)))
    step, scores = DAMPING * scale @ (links + links.T) @ scale, sources
    for _ in range(N_STEPS):
        scores = step @ scores + sources
    return scores + 1e-50  # where no label arrives, all classes are equal


def quotas(state: State, shares: Floats | None, rows: Ints) -> tuple[Ints, Ints]:
    """The fewest and the most of ``rows`` that each class may get, by known ``shares`` if any."""
    if shares is None:
        counts = np.bincount(state.labels[state.labeled_iter == 0], minlength=state.n_classes)
        low, high = wilson_interval(counts, counts.sum(), level=0.9)
    else:
        fixed = np.bincount(state.labels[np.setdiff1d(state.labeled, rows)], minlength=len(shares))
        missing = np.maximum(shares * (fixed.sum() + len(rows)) - fixed, 0)
        low = high = missing / missing.sum()
    least, most = np.round(len(rows) * np.array([low, high]), 6)
    return np.floor(least).astype(np.int64), np.ceil(most).astype(np.int64)


def known_shares(quota: Quota, classes: np.ndarray) -> Floats | None:
    """The user's shares of ``classes``, scaled to sum 1, or None if ``quota`` is True or False."""
    if isinstance(quota, bool | np.bool_):
        return None
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        shares = np.array([dict(quota.items())[label] for label in classes.tolist()], float)
        if (shares >= 0).all() and 0 < shares.sum() < np.inf:
            return shares / shares.sum()
    raise ValueError(
        f"quota must be a bool, or a dict of shares for each of {classes.tolist()}. Got {quota!r}."
    )


def allocate(scores: Floats, least: Ints, most: Ints) -> Ints:
    """Each row's best class, once the classes are weighted so that their counts fit the bounds."""
    scores = scores * (1 + 1e-6 * np.random.default_rng(0).random(scores.shape))  # splits ties
    weights, labels, rows = np.ones(len(least)), scores.argmax(axis=1), np.arange(len(scores))
    for _ in range(100):
        counts = np.bincount(labels, minlength=len(weights))
        for code in np.flatnonzero((counts < least) | (counts > most)):
            weights[code], own = 0, labels == code  # it gives its rows up, and wins some back
            labels[own] = (scores[own] * weights).argmax(axis=1)
            to_win = scores[rows, labels] * weights[labels] / scores[:, code]
            size = np.clip(np.count_nonzero(to_win < 1), least[code], most[code])
            steps = np.concatenate([[to_win.min() / 2], np.sort(to_win), [to_win.max() * 2]])
            weights[code] = np.sqrt(steps[size] * steps[size + 1])
            labels[to_win < weights[code]] = code
    while True:  # classes that tie on many rows can outbid each other for ever, so finish singly
        counts = np.bincount(labels, minlength=len(weights))
        if (counts >= (limit := most if (counts > most).any() else least)).all():
            return labels
        spare = np.flatnonzero((counts > limit)[labels])
        offers = scores[spare] * (counts < limit) / scores[spare, labels[spare], None]
        row, code = np.unravel_index(offers.argmax(), offers.shape)
        labels[spare[row]] = code


def _refitted(learner: Learner, state: State, view: Ints | None = None) -> Learner:
    if not isinstance(learner, Committee):
        return state.fit(np.sort(state.labeled), view=view, base=learner.base)
    committee = copy(learner)
    pairs = zip(learner.members, learner.views, strict=True)
    committee.members = [_refitted(member, state, view) for member, view in pairs]
    return committee
