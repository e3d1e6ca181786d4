"""The one policy by which every claim of every paper is judged, and the rules that state claims."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from srclib._parameters import check_parameters, choice
from srclib._types import Floats, Ints, Mask
from srclib.experiments.statistics import signed_rank_p

OUTCOMES = ("replicated", "not replicated", "inconclusive", "not testable")
REPLICATED, NOT_REPLICATED, INCONCLUSIVE, NOT_TESTABLE = OUTCOMES
LEVEL = 0.05
N_RESAMPLES = 2000
DIGITS = 9  # means that agree this far differ only by rounding
Compared = str | float | list[str] | list[float]


class Verdict(NamedTuple):
    """What a rule found.

    Attributes
    ----------
    outcome : str
        "replicated", "not replicated", "inconclusive" or "not testable".
    effect, low, high : float
        The narrowest margin of a case, averaged over the cases, and its 95% interval.
    cases : DataFrame
        A row a case: whether the claim ``holds``, and its narrowest ``margin`` with that margin's
        standard ``error``. Then the ``comparison`` that speaks most clearly against the claim, or
        least clearly for it, with its ``size``, its ``t`` statistic, and a 95% interval from
        ``low`` to ``high`` that is widened for ``n_comparisons``. The case is ``against`` the claim
        if that interval lies below zero.
    """

    outcome: str
    effect: float = np.nan
    low: float = np.nan
    high: float = np.nan
    cases: pd.DataFrame = pd.DataFrame()


class Count(NamedTuple):
    """In how many cases a claim ``held``, with a 95% interval, and how many it ``needed``."""

    held: int
    low: int
    high: int
    needed: int


class _Case(NamedTuple):
    """The scores of one case, with a row a split, and the margins of their means."""

    scores: pd.DataFrame
    means: pd.DataFrame
    margins: Floats
    errors: Floats


@dataclass(frozen=True, kw_only=True)
class Rule:
    """The base of the rules. A rule says which *margins* must be positive; the policy is here.

    A *case* is a data set at a label ratio, unless the rule itself compares those. The claim is
    *replicated* if the means have it right in as many cases as it needs. Otherwise it is *not
    replicated* if chance cannot explain the miss, and *inconclusive* if it can. Chance is the draw
    of splits and labels on these data sets.

    A claim about every case is refuted by one margin whose 95% interval lies below zero. That
    interval comes from the jackknife over the splits, and Bonferroni's correction widens it. A
    claim about a number of cases is refuted if the 95% interval of the count lies below that
    number. That interval comes from resampling the splits.

    Parameters
    ----------
    value : str, default="accuracy"
        The column to compare.
    on : {"every", "most"} or int, default="every"
        The number of cases in which the claim must hold.
    where : dict, optional
        From columns to the values to keep, as in ``{"dataset": ["pima"], "ratio": [0.1]}``.
    """

    value: str = "accuracy"
    on: str | int = "every"
    where: Mapping[str, Sequence[str | float]] = field(default_factory=dict)
    compares: ClassVar[tuple[str, ...]] = ("method",)  # the columns that name the means

    def __post_init__(self) -> None:
        check_parameters(self)

    def margins(self, means: pd.DataFrame) -> np.ndarray:
        """For each row of ``means``, the numbers that are all positive if the claim holds."""
        raise NotImplementedError

    def holds(self, margins: Floats, means: pd.DataFrame) -> bool:
        """Whether one case meets the paper's standard. A tie is not a win."""
        return bool((margins > 0).all())

    def condition(self) -> str:
        """The margins in words."""
        raise NotImplementedError

    def comparison(self, position: int) -> str:
        """The margin at this ``position`` in words, such as "the lead over STDP"."""
        return "the margin"

    def __str__(self) -> str:
        if "dataset" in self.compares:
            return f"We ask that, {self.condition()}."
        sets = {"every": "every data set", "most": "most data sets"}.get(str(self.on))
        return f"We ask that, on {sets or f'at least {self.on} data sets'}, {self.condition()}."

    def judge(self, rows: pd.DataFrame) -> Verdict:
        """The verdict on result rows. A published table is rows with no ``split`` column."""
        by_key = self._cases(rows)
        needed = self._needed(len(by_key))
        cases = pd.DataFrame(
            [self._weigh(case, needed) for case in by_key.values()],
            pd.MultiIndex.from_tuples(by_key, names=self._case_columns()),
        )
        if cases["holds"].sum() >= needed:
            outcome = REPLICATED
        elif needed < len(cases):
            outcome = NOT_REPLICATED if self._count(by_key).high < needed else INCONCLUSIVE
        else:
            outcome = NOT_REPLICATED if cases["against"].any() else INCONCLUSIVE

        # The cases of one data set share its splits, so their errors may add up in full.
        known = cases.dropna(subset=["margin", "error"])
        error = np.linalg.norm(known["error"].groupby(level=0).sum()) / max(len(known), 1)
        effect = known["margin"].mean()
        reach = stats.norm.isf(LEVEL / 2) * error
        return Verdict(outcome, effect, effect - reach, effect + reach, cases)

    def count(self, rows: pd.DataFrame) -> Count:
        """The number of cases of the ``rows`` in which the claim holds, with its interval."""
        return self._count(self._cases(rows))

    def passes_on_noise(self, rows: pd.DataFrame) -> float:
        """How often the claim would be "replicated" if the things compared were truly equal.

        The means of the ``rows`` are made equal, and their splits are resampled. So the noise is
        as large, and as correlated, as in the real experiment.
        """
        by_key = self._cases(rows)
        counts = self._resampled_counts(by_key, only_noise=True)
        return float(np.mean(counts >= self._needed(len(by_key))))

    def _case_columns(self) -> list[str]:
        return [name for name in ("dataset", "ratio") if name not in self.compares]

    def _needed(self, n_cases: int) -> int:
        if self.on == "every":
            return n_cases
        return n_cases // 2 + 1 if self.on == "most" else int(self.on)

    def _cases(self, rows: pd.DataFrame) -> dict[Any, _Case]:
        rows = rows.assign(**{name: 0 for name in ("split", "ratio") if name not in rows})
        for column, wanted in self.where.items():
            absent = set(wanted) - set(rows[column])
            if absent:
                raise ValueError(f"The rows have no {column} {sorted(absent)}.")
            rows = rows[rows[column].isin(wanted)]
        parts = rows.groupby(self._case_columns(), sort=False)
        return {key: self._case(part) for key, part in parts}

    def _case(self, rows: pd.DataFrame) -> _Case:
        scores = rows.pivot(index="split", columns=list(self.compares), values=self.value)
        n = len(scores)
        means = _weighted_means(scores, np.ones((1, n)))
        without_one_split = _weighted_means(scores, 1 - np.eye(n)) if n > 1 else means
        errors = self._margins(without_one_split).std(axis=0) * np.sqrt(n - 1)
        return _Case(scores, means, self._margins(means)[0], errors.round(DIGITS))

    def _margins(self, means: pd.DataFrame) -> Floats:
        return np.reshape(self.margins(means), (len(means), -1)).round(DIGITS)

    def _passes(self, case: _Case, means: pd.DataFrame) -> Mask:
        """For each row of ``means``, whether the case would hold if those were its means."""
        margins = self._margins(means) - self._allowance(case)
        return np.array([self.holds(row, means) for row in margins])

    def _allowance(self, case: _Case) -> Floats:
        """By how much each margin must exceed zero. Most papers ask only for an order of means."""
        return np.zeros(len(case.margins))

    def _weigh(self, case: _Case, n_needed: int) -> dict[str, Any]:
        """A row of ``Verdict.cases``."""
        holds = bool(self._passes(case, case.means)[0])
        n_comparisons = n_needed * len(case.margins)
        critical = _critical_t(case, LEVEL / 2 / n_comparisons)
        t = np.nan_to_num(case.margins / np.maximum(case.errors, 1e-12), nan=0)
        # A tie in every split is no matter of chance, but any clear loss says more.
        t[(case.errors == 0) & (case.margins == 0)] = np.nextafter(-critical, -np.inf)
        weakest = int(np.argmin(t))
        narrowest = np.argmin(case.margins)
        size = case.margins[weakest]
        reach = critical * case.errors[weakest]
        return {
            "holds": holds,
            "margin": case.margins[narrowest],
            "error": case.errors[narrowest],
            "against": not holds and t[weakest] < -critical,
            "comparison": self.comparison(weakest),
            "size": size,
            "t": t[weakest],
            "low": size - reach,
            "high": size + reach,
            "n_comparisons": n_comparisons,
        }

    def _count(self, by_key: Mapping[Any, _Case]) -> Count:
        held = sum(bool(self._passes(case, case.means)[0]) for case in by_key.values())
        counts = self._resampled_counts(by_key)
        low, high = np.quantile(counts, [LEVEL / 2, 1 - LEVEL / 2], method="nearest")
        return Count(held, min(int(low), held), max(int(high), held), self._needed(len(by_key)))

    def _resampled_counts(self, by_key: Mapping[Any, _Case], only_noise: bool = False) -> Ints:
        """For each resample of the splits, the number of cases in which the claim holds."""
        groups = sorted({key[0] for key in by_key})  # the cases of a data set share its splits
        counts = np.zeros(N_RESAMPLES, int)
        for key, case in by_key.items():
            weights = _resamples(len(case.scores), seed=groups.index(key[0]))
            means = _weighted_means(case.scores, weights)
            if only_noise:
                means += self._level_without_effect(case) - case.means.to_numpy()
            counts += self._passes(case, means)
        return counts

    def _level_without_effect(self, case: _Case) -> float:
        """The value that all means have if there is nothing to find."""
        return float(case.means.mean(axis=None))


@dataclass(frozen=True)
class Untestable(Rule):
    """No test is possible, or none would be fair. The ``reason`` says why, in a sentence."""

    reason: str

    def __str__(self) -> str:
        return " ".join(self.reason.split())

    def judge(self, rows: pd.DataFrame | None = None) -> Verdict:
        return Verdict(NOT_TESTABLE)


@dataclass(frozen=True)
class Leads(Rule):
    """The mean of ``subject`` is above that of each of the ``rivals``, or, if ``lower``, below it.

    Each is a method, or a list that stands for the mean over its members. If ``by`` is ``"ratio"``,
    they are label ratios instead; then keep one method with ``where``.

    Examples
    --------
    >>> rows = pd.DataFrame({"dataset": "a", "method": ["new", "old"], "accuracy": [81, 80]})
    >>> Leads("new", ["old"]).judge(rows).outcome
    'replicated'
    """

    subject: Compared
    rivals: Sequence[Compared]
    by: str = "method"
    lower: bool = False

    @property
    def compares(self) -> tuple[str, ...]:  # type: ignore[override]
        return (self.by,)

    def margins(self, means: pd.DataFrame) -> np.ndarray:
        own = _mean_of_group(means, self.subject)
        leads = np.column_stack([own - _mean_of_group(means, rival) for rival in self.rivals])
        return -leads if self.lower else leads

    def comparison(self, position: int) -> str:
        names = [_name(self.subject), _name(self.rivals[position])]
        if isinstance(self.subject, list) and isinstance(self.rivals[position], list):
            names = ["the settings in the claim", "the other settings"]
        higher, lower = reversed(names) if self.lower else names
        return f"the lead of {higher} over {lower}"

    def condition(self) -> str:
        side = "below" if self.lower else "above"
        return f"the mean for {_name(self.subject)} is {side} that for {_each_of(self.rivals)}"


@dataclass(frozen=True)
class LeadsOverall(Rule):
    """The method ``subject`` is above each of the ``rivals`` across the data sets.

    The ``standard`` is a higher ``"mean"``, a better mean ``"rank"``, or a two-sided Wilcoxon
    signed-rank ``"test"`` at 5%.
    """

    subject: str
    rivals: Sequence[str]
    standard: str = choice("mean", "rank", "test")
    compares = ("method", "dataset")

    def margins(self, means: pd.DataFrame) -> np.ndarray:
        return self._gains(means).mean(axis=2).T

    def comparison(self, position: int) -> str:
        return f"the mean lead of {self.subject} over {self.rivals[position]}"

    def _passes(self, case: _Case, means: pd.DataFrame) -> Mask:
        passes = super()._passes(case, means)
        if self.standard == "test":
            gains = self._gains(means)
            for row in np.flatnonzero(passes):
                passes[row] = all(signed_rank_p(g, "greater") < LEVEL / 2 for g in gains[:, row])
        return passes

    def condition(self) -> str:
        lead = {"mean": "a higher mean", "rank": "a better mean rank", "test": "higher scores"}
        test = ", by Wilcoxon's signed-rank test at 5%" if self.standard == "test" else ""
        others = _each_of(self.rivals)
        return f"over the data sets, {self.subject} has {lead[self.standard]} than {others}{test}"

    def _gains(self, means: pd.DataFrame) -> np.ndarray:
        """Rivals by rows of ``means`` by data sets."""
        scores = _stacked(means, [self.subject, *self.rivals]).round(DIGITS)
        if self.standard == "rank":
            scores = stats.rankdata(scores, axis=0)
        return (scores[0] - scores[1:]).round(DIGITS)


@dataclass(frozen=True)
class BestWithin(Rule):
    """The advised ``settings``, a list of methods, reach a grid's highest mean. Others may too."""

    settings: Sequence[str]

    def margins(self, means: pd.DataFrame) -> np.ndarray:
        advised = means[list(self.settings)]
        others = means.drop(columns=list(self.settings))
        return (advised.max(axis=1) - others.max(axis=1)).to_numpy()

    def holds(self, margins: Floats, means: pd.DataFrame) -> bool:
        return bool(margins[0] >= 0)

    def comparison(self, position: int) -> str:
        return "the lead of the best advised setting over the best other one"

    def condition(self) -> str:
        return f"no setting has a higher mean than the best of the {len(self.settings)} advised"


@dataclass(frozen=True)
class Dips(Rule):
    """As labels are added, a method's mean falls after the ratio ``start``, and then rises.

    Almost any noisy curve has a low point, so the fall and the rise must both exceed chance. Keep
    one method with ``where``.
    """

    start: float
    compares = ("ratio",)

    def margins(self, means: pd.DataFrame) -> np.ndarray:
        curves = means[sorted(ratio for ratio in means if ratio >= self.start)].to_numpy()
        lowest = curves[:, 1:-1].min(axis=1)
        fall = curves[:, 0] - lowest
        rise = curves[:, -1] - lowest
        return np.column_stack([fall, rise])

    def comparison(self, position: int) -> str:
        return "the fall to the lowest point" if position == 0 else "the rise from the lowest point"

    def condition(self) -> str:
        return f"the mean falls after {_name(self.start)} and then rises, both by more than chance"

    def _allowance(self, case: _Case) -> Floats:
        n_inner_points = sum(ratio > self.start for ratio in case.means) - 1  # any could be the low
        return _critical_t(case, LEVEL / n_inner_points) * case.errors


@dataclass(frozen=True)
class Steadier(Rule):
    """Over the label ratios, the method ``subject`` fluctuates less than each of the ``rivals``.

    Fluctuation is the root mean square distance from a parabola in the logarithm of the ratio. So a
    curve that rises smoothly is steady, however steep it is.
    """

    subject: str
    rivals: Sequence[str]
    compares = ("method", "ratio")

    def margins(self, means: pd.DataFrame) -> np.ndarray:
        curves = _stacked(means, [self.subject, *self.rivals])
        trend = np.vander(np.log(np.sort(means[self.subject].columns)), 3)
        residuals = curves - curves @ trend @ np.linalg.pinv(trend)
        own, *others = np.sqrt((residuals**2).mean(axis=2))
        return (np.array(others) - own).T

    def comparison(self, position: int) -> str:
        return f"the fluctuation of {self.rivals[position]} minus that of {self.subject}"

    def condition(self) -> str:
        return f"the curve of {self.subject} lies closer to a smooth trend than each rival's"


@dataclass(frozen=True)
class Bounded(Rule):
    """The mean of the method ``subject`` is strictly ``above`` a bound, ``below`` one, or both."""

    subject: str
    above: float | None = None
    below: float | None = None

    def margins(self, means: pd.DataFrame) -> np.ndarray:
        gaps = []
        if self.above is not None:
            gaps.append(means[self.subject] - self.above)
        if self.below is not None:
            gaps.append(self.below - means[self.subject])
        return np.column_stack(gaps)

    def comparison(self, position: int) -> str:
        side, bound = list(self._bounds().items())[position]
        return f"the margin of {self.subject} {side} {bound:g}"

    def condition(self) -> str:
        sides = " and ".join(f"{side} {bound:g}" for side, bound in self._bounds().items())
        return f"the mean for {self.subject} is {sides}"

    def _bounds(self) -> dict[str, float]:
        bounds = {"above": self.above, "below": self.below}
        return {side: bound for side, bound in bounds.items() if bound is not None}

    def _level_without_effect(self, case: _Case) -> float:
        return min(self._bounds().values())


def _weighted_means(scores: pd.DataFrame, weights: Floats) -> pd.DataFrame:
    """A row of means for each row of ``weights``, which weighs the splits."""
    values = scores.to_numpy(dtype=float)
    with np.errstate(invalid="ignore"):  # a method may have no score at all
        means = weights @ np.nan_to_num(values) / (weights @ ~np.isnan(values))
    return pd.DataFrame(means, columns=scores.columns)


@cache
def _resamples(n_splits: int, seed: int) -> Floats:
    """For each resample, how often it draws each split."""
    rng = np.random.RandomState(seed)  # whose stream is the same in all versions of NumPy
    draws = rng.randint(n_splits, size=(N_RESAMPLES, n_splits))
    return np.array([np.bincount(draw, minlength=n_splits) for draw in draws], dtype=float)


def _critical_t(case: _Case, tail: float) -> float:
    return float(stats.t.isf(tail, max(len(case.scores) - 1, 1)))


def _mean_of_group(means: pd.DataFrame, group: Compared) -> Floats:
    members = group if isinstance(group, list) else [group]
    return means[members].to_numpy().mean(axis=1)


def _stacked(means: pd.DataFrame, methods: Sequence[str]) -> np.ndarray:
    columns = sorted(means[methods[0]])
    return np.array([means[method][columns] for method in methods])


def _each_of(rivals: Sequence[Compared]) -> str:
    return _name(rivals[0]) if len(rivals) == 1 else f"each of {len(rivals)} others"


def _name(level: Compared) -> str:
    if isinstance(level, list):
        return f"a group of {len(level)} settings"
    return f"{level:.0%} labelled" if isinstance(level, float) else str(level)
