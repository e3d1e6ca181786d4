"""Our own method: leave a supervised fit only as far as the labelled rows support it."""

from collections.abc import Mapping
from dataclasses import field
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from srclib._parameters import choice, with_parameters
from srclib._types import Data, Floats, Ints, Labels, Seed, Table
from srclib.labelling.encoding import TableEncoder, as_frame
from srclib.labelling.safe.advisers import Advisers
from srclib.labelling.safe.blend import VOTERS, Blend, balancing_pays, judge
from srclib.labelling.safe.manifold import Manifold
from srclib.labelling.safe.supervised import ClassWeight, own_class_weight, quick_forest, weights_of
from srclib.labelling.text import TextModel
from srclib.loop import SemiSupervisedClassifier, State
from srclib.loop.learner import SklearnLearner, take
from srclib.loop.quota import Quota
from srclib.model_selection import held_out_folds

MAX_CLASSES = 1000
MAX_LEAF_CELLS = 500_000  # leaves × classes in a default tree: the forest stays under 1 GB
N_FOLDS = 5
# No further fold is fitted once so many rows are tested, or so many scores (rows × classes) found.
ENOUGH_TESTS, ENOUGH_SCORES = 2000, 700_000
ENOUGH_RANDOM = 30  # with so many other labels, suggested ones do not set the confidence
CALLED = {
    "supervised": "the base alone",
    "ensemble": "the four learners without the unlabelled rows",
    "blend": "the four learners with the unlabelled rows",
}


@with_parameters
class SafeSelfLabeler(SemiSupervisedClassifier):
    """A supervised classifier that takes advice from other learners, and from unlabelled rows.

    Four learners vote: the base; Poisson learning on a nearest-neighbour graph; a Gaussian mixture;
    and kernel logistic regression. Cross-validation sets their weights, once with all rows (the
    *blend*) and once with the labelled rows alone (the *ensemble*). The blend is preferred, unless
    the ensemble is clearly better. If neither clearly beats the base, the predictions are exactly
    the base's. This makes harm uncommon, but a few labels can mislead, so it is no guarantee.

    X may be a DataFrame with text columns and missing values, and needs no scaling. y may have up
    to 1,000 classes.

    Parameters
    ----------
    estimator : classifier with ``predict_proba``, optional
        The base; by default ``ExtraTreesClassifier()``. It gets filled, coded and standardised
        features, unless it is or holds a ``Pipeline`` or a ``FrozenEstimator``, which gets X as it
        came. With one label a class nothing can be tested: then your own base is used alone, and
        the default one is blended with fixed weights.
    strategy : {"auto", "supervised", "ensemble", "blend", "graph", "mixture", "kernel"}
        The default, ``"auto"``, chooses among the next three. Any other value forces that one.
    class_weight : "auto", "balanced", dict or None, default=None
        How much a row of each class counts. ``"balanced"`` makes all classes count equally, and so
        finds more rows of a rare one, at the price of more false alarms. ``"auto"`` balances only
        if cross-validation shows more gain in balanced accuracy than loss in accuracy. None takes
        the base's own ``class_weight``, if it has one. ``predict_proba`` describes a population
        with the classes so weighted, and ``confidence`` describes your table.
    calibrate : bool, default=True
        Whether to correct ``predict_proba`` by how often the held-out predictions were right. It
        changes no prediction. A single learner forced by ``strategy`` is never calibrated.
    text_model : str or path, optional
        A sentence encoder for free text: its name on the Hugging Face hub, or its folder.
    random_state : int, RandomState or None, default=None
        Seeds the base and the folds.

    Attributes
    ----------
    choice_ : str
        The strategy in use. Under ``"supervised"`` no row gets a pseudo-label, and ``predict``
        answers for them. Under any other, all are labelled in one round.
    reason_ : str
        Why, with the evidence.
    weights_ : Series
        The share of the vote that each of the four learners has.
    class_weight_ : "balanced", dict or None
        ``class_weight``, or what ``"auto"`` chose.
    evidence_ : DataFrame
        The cross-validated ``accuracy``, ``brier`` loss and ``log_loss`` of each strategy, under
        the class weights; empty if nothing was tested. They are a little optimistic, because the
        same rows set the weights. The default base is tested with 20 trees.
    estimator_ : classifier
        The base, fitted on the given labels alone.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, truth = make_moons(400, noise=0.05, random_state=0)
    >>> model = SafeSelfLabeler(random_state=0).fit(X, np.where(np.arange(400) < 12, truth, -1))
    >>> model.choice_, model.score(X, truth) > 0.95
    ('blend', True)
    """

    strategy: str = choice("auto", *VOTERS, "ensemble", "blend")
    class_weight: ClassWeight | Literal["auto"] = field(
        default=None,
        metadata={
            "allows": lambda v: isinstance(v, Mapping) or v in (None, "auto", "balanced"),
            "wanted": "'auto', 'balanced', a dict from classes to weights, or None",
        },
    )
    calibrate: bool = True
    text_model: TextModel = None
    random_state: Seed = None
    quota: Quota = choice(False)

    def fit(
        self,
        X: Table,
        y: Labels,
        groups: ArrayLike | None = None,
        suggested: ArrayLike | None = None,
    ) -> Self:
        """Learn from the rows of X, of which ``y`` labels some.

        Rows that share a value of ``groups`` stay together in cross-validation. ``suggested`` is
        true for rows that were not picked at random, and so should not set the ``confidence``.
        """
        state = self._start(X, y)
        if state.n_classes > MAX_CLASSES:
            raise ValueError(
                f"y has {state.n_classes:,} classes, and the limit is {MAX_CLASSES:,}. "
                "Is it the right column?"
            )
        state.memo["folds"] = held_out_folds(state.labels, N_FOLDS, state.rng, groups)
        if suggested is not None and np.shape(suggested) != state.labels.shape:
            raise ValueError("suggested needs True or False for each row of X.")
        state.memo["is_random"] = ~np.broadcast_to(np.asarray(suggested, bool), state.labels.shape)
        return self._run(state)

    def predict(self, X: Table) -> np.ndarray:
        """A label for each row of X."""
        check_is_fitted(self)
        is_reweighted = (self._blend.weights != self._blend.own_weights).any()
        if self.choice_ == "supervised" and not is_reweighted:
            return super().predict(X)
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Table) -> Floats:
        """Probabilities for each row of X, in the order of ``classes_``."""
        return self._proba(self._votes(X))

    def confidence(self, X: Table) -> Floats:
        """For each row of X, the probability that ``predict`` is right, whatever the class weights.

        It is corrected by cross-validation, class by class. Without that, as with one label a class
        or a single learner forced by ``strategy``, it is only the learners' own opinion.
        """
        votes = self._votes(X)
        return self._blend.confidence(self._blend.proba(votes))

    def _predict_with_confidence(self, X: Table) -> tuple[np.ndarray, Floats]:
        """Both from one search for the rows' neighbours, which takes most of the time."""
        votes = self._votes(X)
        best = self.classes_[self._proba(votes).argmax(axis=1)]
        labels = best if self._advisers else self.predict(X)
        return labels, self._blend.confidence(self._blend.proba(votes))

    def _proba(self, votes: Floats) -> Floats:
        if self.strategy in VOTERS or (len(votes) == 1 and not self.calibrate):
            return self._blend.weighted(votes)[VOTERS.index(self.choice_)]
        return self._blend.proba(votes, 1 if self.calibrate else self._blend.exponents.sum())

    def _learn(self, state: State) -> SklearnLearner:
        base = SklearnLearner(state.base, state.classes)
        if self.estimator is None:
            base.model.set_params(min_samples_leaf=_leaf_size(state))
        base.fit(take(state.data, state.labeled), state.labels[state.labeled])
        self.class_weight_ = None if self.class_weight == "auto" else self.class_weight
        self._blend = self._prior(self.strategy, self.class_weight_, state)
        self.evidence_ = pd.DataFrame(columns=["accuracy", "brier", "log_loss"], dtype=float)

        manifolds, why = self._manifolds(state), f"strategy={self.strategy!r} was asked for"
        if self.strategy not in VOTERS or self.class_weight == "auto":
            found = self._cross_validate(state, manifolds)
            why = found if self.strategy == "auto" else why
        self.choice_, exponents = self._blend.choice, self._blend.exponents
        self.weights_ = pd.Series(exponents / exponents.sum(), VOTERS, name="weight")
        self.reason_ = f"{why}. The labels come from {CALLED.get(self.choice_, 'that learner')}."

        self._advisers = None
        if self.choice_ != "supervised":
            alone = self.choice_ == "ensemble"
            manifold = manifolds["ensemble" if alone else "blend"]
            self._advisers = Advisers(manifold, state.labels, self._encoder.has_topics)
            if len(rows := state.unlabeled):
                where = manifold.locate(state.X[rows]) if alone else manifold.recall(rows)
                votes = [base.predict_proba(take(state.data, rows)), *self._advisers.votes(where)]
                state.record(rows, self._blend.proba(np.array(votes)).argmax(axis=1))
        return base

    def _prior(self, strategy: str, class_weight: ClassWeight, state: State) -> Blend:
        own = weights_of(own_class_weight(state.base), state)
        weights = own if class_weight is None else weights_of(class_weight, state)
        return Blend(strategy, weights, own, self.estimator is None and self._encoder.has_topics)

    def _manifolds(self, state: State) -> dict[str, Manifold]:
        """Those of the ensemble and of the blend, if they are in question."""
        rows = {"ensemble": state.labeled, "blend": np.arange(len(state.labels))}
        both = list(rows) if len(state.unlabeled) else ["ensemble"]
        by_strategy = {"auto": both, "supervised": [], "ensemble": ["ensemble"]}
        names, ranked = by_strategy.get(self.strategy, ["blend"]), self._encoder.is_plain
        return {name: Manifold(state.X, rows[name], ranked, state.n_classes) for name in names}

    def _cross_validate(self, state: State, manifolds: dict[str, Manifold]) -> str:
        """Choose the blend, the class weights and the confidence, and say on what evidence."""
        try:
            rows, votes = self._held_out(state, manifolds)
        except ValueError as error:  # a base may need every one of the few labelled rows
            if self.strategy == "auto":
                # Trees that have seen one row a class split at random, so any advice helps them.
                name = list(manifolds)[-1] if self.estimator is None else "supervised"
                self._blend = self._prior(name, self.class_weight_, state)
            return f"Nothing could be tested ({error})"
        truth, is_random = state.labels[rows], state.memo["is_random"][rows]
        is_random |= is_random.sum() < ENOUGH_RANDOM
        # Extra trees are poor on text and embeddings, so there they must prove themselves instead.
        head_start = -1 if self.estimator is None and self._encoder.vectors else 1
        self._blend, self.evidence_, proba = judge(votes, truth, self._blend, head_start)
        if self.class_weight == "auto":
            even = judge(votes, truth, self._prior(self.strategy, "balanced", state), head_start)
            if balancing_pays(proba[is_random], even[-1][is_random], truth[is_random]):
                self.class_weight_, (self._blend, self.evidence_, proba) = "balanced", even
        self._blend.fit_confidence(proba[is_random], truth[is_random])
        found = ", ".join(f"{self.evidence_.log_loss[n]:.3f} for {CALLED[n]}" for n in votes)
        return f"In cross-validation on {len(rows)} labelled rows, the log loss was {found}"

    def _held_out(
        self, state: State, manifolds: dict[str, Manifold]
    ) -> tuple[Ints, dict[str, Floats]]:
        """Some labelled rows, and each strategy's votes on them, learnt without their labels."""
        tested: list[int] = []
        votes: dict[str, list[list[Floats]]] = {name: [] for name in ["supervised", *manifolds]}
        for number, fold in enumerate(state.memo["folds"]):
            codes = state.labels.copy()
            codes[fold] = -1
            if len(tested) >= ENOUGH_TESTS or number * codes.size * state.n_classes > ENOUGH_SCORES:
                break
            if len(set(codes[codes >= 0])) < state.n_classes:  # a group took a whole class with it
                continue
            known = np.flatnonzero(codes >= 0)
            X, queries = take(state.data, known), take(state.data, fold)
            if self.estimator is None:
                seed = int(state.rng.integers(2**31))
                own = quick_forest(X, codes[known], queries, _leaf_size(state), seed)
            else:
                base = SklearnLearner(state.base, state.classes).fit(X, codes[known])
                own = base.predict_proba(queries)
            tested.extend(fold)
            votes["supervised"].append([own])
            for name, manifold in manifolds.items():
                advisers = Advisers(manifold, codes, self._encoder.has_topics)
                votes[name].append([own, *advisers.votes(manifold.recall(fold))])
        if not tested:
            raise ValueError("no class has a second labelled row or group")
        return np.array(tested), {name: np.hstack(parts) for name, parts in votes.items()}

    def _votes(self, X: Table) -> Floats:
        check_is_fitted(self)
        data, points = self._inputs(X, reset=False)
        votes = [self._learner.predict_proba(data)]
        if self._advisers:
            votes += self._advisers.votes(self._advisers.manifold.locate(points))
        return np.array(votes)

    def _default_estimator(self) -> BaseEstimator:
        return ExtraTreesClassifier(random_state=self.random_state)

    def _inputs(self, X: Table, reset: bool) -> tuple[Data, Floats]:
        X = as_frame(X)
        if isinstance(X, pd.DataFrame) and not X.empty:
            X = validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        table = pd.DataFrame(X)
        if reset:
            self._encoder = TableEncoder(self.text_model).fit(table)
        standard, unit = self._encoder.transform(table)
        return (X if takes_raw_input(self.estimator) else standard), unit

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def takes_raw_input(estimator: BaseEstimator | None) -> bool:
    """Whether it prepares X itself, or was fitted beforehand on X as it came."""
    parts = [] if estimator is None else [estimator, *estimator.get_params().values()]
    return any(isinstance(part, Pipeline | FrozenEstimator) for part in parts)


def _leaf_size(state: State) -> int:
    return 1 + len(state.labeled) * state.n_classes // MAX_LEAF_CELLS
