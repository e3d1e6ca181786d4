"""Refit a model without some labels, and predict the rows that had them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from srclib._labels import decode_labels
from srclib._types import Floats, Ints, Mask
from srclib.labelling.checks import Likeness, likeness
from srclib.labelling.estimates import effective_share
from srclib.labelling.safe.labeler import SafeSelfLabeler
from srclib.model_selection import held_out_folds

N_FOLDS = 5
FEWEST_TESTS = 10  # beside suggested rows, fewer random ones give no estimate


class Votes(NamedTuple):
    """For each row of the table, a class code and the probability of each class."""

    guesses: Ints
    proba: Floats


@dataclass
class Trial:
    """A table, the origin of each label, and a model. Only rows drawn at random are tested."""

    table: pd.DataFrame
    points: Floats  # its rows as numbers
    classes: np.ndarray  # also those that were named, and have no label yet
    codes: Ints
    suggested: Mask
    batches: Ints
    groups: Ints
    model: SafeSelfLabeler
    seed: int

    def __post_init__(self) -> None:
        self.is_labeled = self.codes >= 0
        self.rest = np.flatnonzero(~self.is_labeled)
        self.counts = np.bincount(self.codes[self.is_labeled], minlength=len(self.classes))
        drawn = np.flatnonzero(self.is_labeled & ~self.suggested)
        is_enough = len(drawn) >= min(FEWEST_TESTS, self.is_labeled.sum())
        can_hide_a_group = len(np.unique(self.groups[drawn])) > 1
        self.tested = drawn if is_enough and can_hide_a_group else drawn[:0]
        self.truth = self.codes[self.tested]
        self.worth = effective_share(self.groups[self.tested])

    @cached_property
    def likeness(self) -> Likeness:
        # The rows of one group would count as many, and look like a difference.
        these = self._one_per_group(self.tested)
        others = self.rest[~np.isin(self.groups[self.rest], self.groups[these])]
        return likeness(self.table, self.points, these, self._one_per_group(others), self.seed)

    def ease(self, proba: Floats) -> float:
        """How much surer the model is of the rest than of the tested rows, if rows were suggested.

        Suggestions take the hard rows away, so those that remain are easier than a random one.
        """
        others = self.rest[~np.isin(self.groups[self.rest], self.groups[self.is_labeled])]
        if not (len(others) and 0 < len(self.tested) < self.counts.sum()):
            return 0
        return proba[others].max(axis=1).mean() - proba[self.tested].max(axis=1).mean()

    def confusion(self, guesses: Ints) -> Ints:
        n = len(self.classes)
        return np.bincount(n * self.truth + guesses[self.tested], minlength=n * n).reshape(n, n)

    def votes(
        self, class_weight: object, known: Mask | bool = True, with_rest: bool = False
    ) -> Votes:
        """A tested row gets its votes from the fit that lacked its label.

        Only the ``known`` labels train. ``with_rest``, the unlabelled rows get the mean
        probabilities of all fits.
        """
        guesses = np.full(len(self.codes), -1)
        proba = np.zeros((len(self.codes), len(self.classes)))
        rest = self.rest if with_rest else self.rest[:0]
        for fold in self._folds:
            is_hidden = np.isin(self.groups, self.groups[fold])
            model = self.fitted(np.where(known & ~is_hidden, self.codes, -1), class_weight)
            guesses[fold] = np.searchsorted(self.classes, model.predict(self.table.iloc[fold]))
            seen = np.searchsorted(self.classes, model.classes_)
            found = model.predict_proba(self.table.iloc[np.append(fold, rest)])
            proba[np.ix_(fold, seen)] = found[: len(fold)]
            proba[np.ix_(rest, seen)] += found[len(fold) :] / len(self._folds)
        return Votes(guesses, proba)

    def fitted(self, codes: Ints, class_weight: object) -> SafeSelfLabeler:
        if len(np.unique(codes[codes >= 0])) < 2:
            return DummyClassifier().fit([[0]], self.classes[[codes.max()]])
        model = clone(self.model).set_params(class_weight=class_weight)._will_only_predict()
        y = decode_labels(self.classes, codes, None)
        return model.fit(self.table, y, groups=self.groups, suggested=self.suggested)

    def _one_per_group(self, rows: Ints) -> Ints:
        _, firsts = np.unique(self.groups[rows], return_index=True)
        return rows[firsts]

    @cached_property
    def _folds(self) -> list[Ints]:
        """A class's only row is tested too: it stands for the classes that have no label yet."""
        n_groups = pd.Series(self.groups[self.tested]).groupby(self.truth).transform("nunique")
        commonest = np.bincount(self.truth, minlength=1).argmax()
        strata = np.full(len(self.codes), -1)
        strata[self.tested] = np.where(n_groups > 1, self.truth, commonest)
        return held_out_folds(strata, N_FOLDS, np.random.default_rng(self.seed), self.groups)
