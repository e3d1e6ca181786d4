"""From held-out predictions to estimates with 95% intervals. No model is fitted here."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from srclib._statistics import wilson_interval
from srclib._types import Floats, Ints


def effective_share(groups: Ints) -> float:
    """What a row is worth as evidence, if the rows of a group all tell the same (Kish, 1965)."""
    sizes = np.unique(groups, return_counts=True)[1]
    return sizes.sum() / (sizes @ sizes) if len(sizes) else 1.0


def proportion(name: str, hits: Floats, trials: Floats) -> dict[str, ArrayLike]:
    """Shares with Wilson's interval, corrected for continuity. NaN where there was no trial."""
    trials = np.where(trials > 0, trials, np.nan)
    low = wilson_interval(np.maximum(hits - 0.5, 0), trials)[0]
    high = wilson_interval(np.minimum(hits + 0.5, trials), trials)[1]
    return with_ends(name, hits / trials, low, high)


def with_ends(name: str, *values: ArrayLike) -> dict[str, ArrayLike]:
    return dict(zip([name, f"{name}_low", f"{name}_high"], values, strict=True))


def by_class(confusion: Floats, n_labels: Ints) -> pd.DataFrame:
    hits, given = confusion.diagonal(), confusion.sum(axis=1) * (n_labels > 1)
    recall = proportion("recall", hits, given)
    precision = proportion("precision", hits, confusion.sum(axis=0))
    return pd.DataFrame({"labels": n_labels} | recall | precision)


def overall(confusion: Floats, n_labels: Ints, ease: float = 0) -> pd.Series:
    """Accuracy and balanced accuracy. The former gains the ``ease`` of the rows that it is for."""
    recalls = by_class(confusion, n_labels).dropna(subset="recall")
    mean, margins = recalls["recall"].mean(), recalls.iloc[:, 2:4].sub(recalls["recall"], axis=0)
    down, up = np.linalg.norm(margins, axis=0) / max(len(recalls), 1)  # errors add in squares
    n = confusion.sum()
    accuracy = proportion("accuracy", np.clip(confusion.trace() + ease * n, 0, n), n)
    return pd.Series(accuracy | with_ends("balanced_accuracy", mean, mean - down, mean + up))


def class_shares(
    truth: Ints, held_out: Floats, mean_of_rest: Floats, n_labels: Ints, n_rest: int, worth: float
) -> pd.DataFrame:
    """Each class's share of the table, by prediction-powered inference.

    The model's mean probabilities on the ``n_rest`` unlabelled rows are corrected by its mean error
    on the random rows, which have the classes ``truth`` and the probabilities ``held_out``.
    """
    is_class, centred = np.eye(len(n_labels))[truth], held_out - held_out.mean(axis=0)
    # A model that knows nothing gets no trust, which leaves the shares among the random rows.
    trust = np.clip((centred * is_class).sum() / max((centred**2).sum(), 1e-9), 0, 1)
    errors, n = is_class - trust * held_out, worth * len(truth)
    share = np.maximum(trust * mean_of_rest + errors.mean(axis=0), 0)
    share /= share.sum()
    # The part of the variance that the model leaves. The 1 is a mistake that we may not have met.
    left = np.minimum((n * errors.var(axis=0) + 1) / (n * share * (1 - share) + 1), 1)
    size = 1 / (left * (1 / n + 1 / max(n_rest, 1)))
    estimate = np.array([share, *wilson_interval(share * size, size)])
    share, low, high = (n_labels + n_rest * estimate) / (n_labels.sum() + n_rest)
    alone = np.ptp(wilson_interval(n * is_class.mean(axis=0), n), axis=0)
    ends = share + ([low, high] - share) * alone / np.maximum(high - low, alone)
    return pd.DataFrame(with_ends("share", share, *ends))


def likely_gain(accuracy: float, baseline: float, growth: float) -> float:
    """The accuracy that ``growth`` times as many labels would add, as a rule of thumb.

    The error falls as a power of the labels: by their square root if the model avoids all of the
    baseline's mistakes, and not at all if it avoids none.
    """
    skill = np.maximum(accuracy - baseline, 0) / max(1 - baseline, 1e-9)
    return float((1 - accuracy) * (1 - growth ** (-skill / 2)))
