"""Our own method: leave a supervised fit only as far as the labelled rows support it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import field
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.utils import Tags, check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from srclib._labels import decode_labels, encode_labels, labelled_accuracy
from srclib._parameters import Estimator, check_parameters, choice, count, seeded, with_parameters
from srclib._types import Data, Floats, Ints, Label, Labels, Mask, Seed, Table
from srclib._validation import MAX_ROWS, check_lengths, check_row_limit
from srclib.labelling.encoding import TableEncoder, as_frame
from srclib.labelling.safe.advisers import Advisers
from srclib.labelling.safe.blend import VOTERS, Blend, balancing_pays, judge
from srclib.labelling.safe.manifold import Manifold
from srclib.labelling.safe.names import with_names
from srclib.labelling.safe.supervised import (
    ClassWeight,
    columns_read,
    own_class_weight,
    takes_raw_input,
    weights_of,
)
from srclib.labelling.safe.training import Training
from srclib.labelling.text import TextModel
from srclib.loop.base import checked_base
from srclib.loop.learner import SklearnLearner, take
from srclib.model_selection import held_out_folds

MAX_CLASSES = 1000
N_FOLDS = 5
BLOCK_SCORES = 2_000_000  # rows × classes that are predicted at once
ENOUGH_RANDOM = 30  # with so many other labels, suggested ones do not set the confidence
CALLED = {
    "supervised": "the base alone",
    "ensemble": "the four learners without the unlabelled rows",
    "blend": "the four learners with the unlabelled rows",
}


@with_parameters
class SafeSelfLabeler(ClassifierMixin, Estimator):
    """A supervised classifier that takes advice from other learners, and from unlabelled rows.

    Four learners vote: the base; Poisson learning on a nearest-neighbour graph; a Gaussian mixture;
    and kernel logistic regression. Cross-validation sets their weights, once with all rows (the
    *blend*) and once with the labelled rows alone (the *ensemble*). The blend is preferred, unless
    the ensemble is clearly better. If neither clearly beats the base, the predictions are exactly
    the base's. This makes harm uncommon, but a few labels can mislead, so it is no guarantee.

    X may be a DataFrame with text columns and missing values, and needs no scaling. y may have up
    to 1,000 classes.

    Read more in :doc:`/chapters/safe`.

    Parameters
    ----------
    estimator : classifier with ``predict_proba``, optional
        The base; by default ``ExtraTreesClassifier()``. It gets filled, coded and standardised
        features, unless it is or holds a ``Pipeline`` or a ``FrozenEstimator``, which gets X as it
        came. The other learners then see only the columns that it reads. With one label per class
        nothing can be tested: then your own base is used alone, and the default one is blended
        with fixed weights.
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
    classes : list of str, optional
        The names of the classes. With ``text_model``, each name counts as one more example of its
        class, if the labelled texts lie clearly nearest to their own class's name. A class with no
        label yet can then be predicted too. A base that gets X as it came cannot use names.
    unlabeled : object, default=-1
        The label that marks an unlabelled row, besides None, NaN, ``pd.NA``, blank text and the
        word "unlabeled" in any case or spelling. Pass None if -1 is a class.
    max_rows : int or None, default=1_000_000
        Refuse more rows than this, since time grows with their square.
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
    names_used_ : bool
        Whether the names in ``classes`` counted as examples.
    estimator_ : classifier
        The base, fitted without the unlabelled rows.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    transduction_ : ndarray of shape (n_samples,)
        The given or assigned label of each training row, or ``unlabeled`` if it got none.
    labeled_iter_, dropped_, n_iter_, history_, termination_condition_
        As for the other estimators. There is at most one round, and no row is dropped.

    See Also
    --------
    PoissonLearning : The graph learner in its published form.
    suggest : Which rows to label next.
    assess : How far the labels can be trusted.

    References
    ----------
    J. Calder, B. Cook, M. Thorpe and D. Slepčev (2020). Poisson learning: graph based
    semi-supervised learning at very low label rates. ICML.

    Y.-F. Li and Z.-H. Zhou (2015). Towards making unlabeled data never hurt. IEEE Transactions on
    Pattern Analysis and Machine Intelligence 37(1). It states the aim; our method is another.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, truth = make_moons(400, noise=0.05, random_state=0)
    >>> model = SafeSelfLabeler(random_state=0).fit(X, np.where(np.arange(400) < 12, truth, -1))
    >>> model.choice_, model.score(X, truth) > 0.95
    ('blend', True)
    """

    estimator: BaseEstimator | None = field(default=None, kw_only=False)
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
    classes: Collection[Label] | None = field(
        default=None,
        metadata={
            "allows": lambda v: v is None or (isinstance(v, Collection) and not isinstance(v, str)),
            "wanted": "a list of the classes' names, or None",
        },
    )
    unlabeled: Label = -1
    max_rows: int | None = count(MAX_ROWS, optional=True)
    random_state: Seed = None

    _labels_the_rest = True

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
        check_parameters(self)
        X = self._checked(X, reset=True)
        classes, codes = encode_labels(y, self.unlabeled)
        self._check_sizes(X, classes, codes, suggested)
        base, rng = self._seeded_base()
        folds = held_out_folds(codes, N_FOLDS, rng, groups)

        training = self._training(X, classes, codes, base)
        self.classes_ = training.classes
        self._fit_base(training, base)

        # The blend starts as a prior guess, which cross-validation then replaces.
        self.class_weight_ = None if self.class_weight == "auto" else self.class_weight
        self._blend = self._prior(self.strategy, self.class_weight_, training)
        self.evidence_ = pd.DataFrame(columns=["accuracy", "brier", "log_loss"], dtype=float)
        manifolds = {name: training.manifold(name) for name in self._candidates(training)}
        evidence = ""
        if self.strategy not in VOTERS or self.class_weight == "auto":
            is_random = ~np.broadcast_to(np.asarray(suggested, bool), codes.shape)
            evidence = self._cross_validate(training, base, manifolds, folds, is_random, rng)
        self._explain(evidence)

        self._advisers = None
        if self.choice_ != "supervised":
            manifold = manifolds["ensemble" if self.choice_ == "ensemble" else "blend"]
            self._advisers = Advisers(manifold, training.codes, self._encoder.has_topics)
        if self._labels_the_rest:
            self._label_the_rest(training, len(codes))
        return self

    def predict(self, X: Table) -> np.ndarray:
        """A label for each row of X."""
        data, points = self._inputs(X)
        is_reweighted = (self._blend.weights != self._blend.own_weights).any()
        if self.choice_ == "supervised" and not is_reweighted:
            return self.classes_[self._base.predict(data)]
        codes = [self._proba(votes).argmax(axis=1) for votes in self._votes(data, points)]
        return self.classes_[np.concatenate(codes)]

    def predict_proba(self, X: Table) -> Floats:
        """Probabilities for each row of X, in the order of ``classes_``."""
        return np.vstack([self._proba(votes) for votes in self._votes(*self._inputs(X))])

    def confidence(self, X: Table) -> Floats:
        """For each row of X, the probability that ``predict`` is right, whatever the class weights.

        It is corrected by cross-validation, class by class. Without that, as with one label per
        class or a single learner forced by ``strategy``, it is only the learners' own opinion.
        """
        return np.concatenate([self._confidence(votes) for votes in self._votes(*self._inputs(X))])

    def score(self, X: Table, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy on those rows that have a label, each weighted by its ``sample_weight``."""
        return labelled_accuracy(self.predict(X), y, self.unlabeled, sample_weight)

    @property
    def history_(self) -> pd.DataFrame:
        n_labeled = np.count_nonzero(self.labeled_iter_ > 0)
        rounds = pd.RangeIndex(1, self.n_iter_ + 1, name="round")
        return pd.DataFrame({"proposed": n_labeled, "accepted": n_labeled, "rejected": 0}, rounds)

    def _will_only_predict(self) -> Self:
        """Let the fits of a trial skip ``transduction_``. A user's subclass may still read it."""
        self._labels_the_rest = type(self) is not SafeSelfLabeler
        return self

    # The steps of a fit, in their order.

    def _checked(self, X: Table, reset: bool) -> Data:
        X = as_frame(X)
        if isinstance(X, pd.DataFrame) and not X.empty:
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)

    def _check_sizes(
        self, X: Data, classes: np.ndarray, codes: Ints, suggested: ArrayLike | None
    ) -> None:
        check_lengths(X.shape[0], len(codes))
        check_row_limit(self, len(codes))
        if len(classes) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. "
                "Is it the right column?"
            )
        if suggested is not None and np.shape(suggested) != codes.shape:
            raise ValueError("suggested needs True or False for each row of X.")

    def _seeded_base(self) -> tuple[BaseEstimator, np.random.Generator]:
        """An unfitted base, and the source of all other random draws."""
        default = ExtraTreesClassifier(random_state=self.random_state)
        base = clone(default if self.estimator is None else checked_base(self.estimator))
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        seeded(base, seed)
        return base, np.random.default_rng(seed)

    def _training(self, X: Data, classes: np.ndarray, codes: Ints, base: BaseEstimator) -> Training:
        is_raw = takes_raw_input(self.estimator)
        self._columns = columns_read(base, X, classes, codes) if is_raw else None
        self._encoder = TableEncoder(self.text_model).fit(self._advisers_table(X))
        data, points = self._encoded(X)
        training = Training(data, points, classes, codes, self._encoder)
        if self.classes is not None and not is_raw:
            training = with_names(training, self.classes)
        self.names_used_ = len(training.codes) > len(codes)
        return training

    def _fit_base(self, training: Training, base: BaseEstimator) -> None:
        self._base = SklearnLearner(base, training.classes)
        self.estimator_ = self._base.model
        if self.estimator is None:
            self.estimator_.set_params(min_samples_leaf=training.leaf_size)
        self._base.fit(take(training.data, training.labeled), training.codes[training.labeled])

    def _prior(self, strategy: str, class_weight: ClassWeight, training: Training) -> Blend:
        labels = training.classes[training.codes[training.labeled]]
        own = weights_of(own_class_weight(self.estimator_), training.classes, labels)
        weights = own
        if class_weight is not None:
            weights = weights_of(class_weight, training.classes, labels)
        is_weak = self.estimator is None and self._encoder.has_topics
        return Blend(strategy, weights, own, is_weak)

    def _candidates(self, training: Training) -> list[str]:
        """Which of the ensemble and the blend are in question. A lone adviser sees all rows."""
        if self.strategy == "supervised":
            return []
        if self.strategy == "auto":
            return ["ensemble", "blend"] if len(training.unlabeled) else ["ensemble"]
        return ["ensemble"] if self.strategy == "ensemble" else ["blend"]

    def _cross_validate(
        self,
        training: Training,
        base: BaseEstimator,
        manifolds: dict[str, Manifold],
        folds: list[Ints],
        is_random: Mask,
        rng: np.random.Generator,
    ) -> str:
        """Choose the blend, the class weights and the confidence, and say on what evidence."""
        own_base = None if self.estimator is None else base
        try:
            rows, votes = training.held_out_votes(own_base, manifolds, folds, rng)
        except ValueError as error:  # a base may need every one of the few labelled rows
            if self.strategy == "auto":
                # Trees that have seen one row per class split at random, so any advice helps them.
                name = list(manifolds)[-1] if self.estimator is None else "supervised"
                self._blend = self._prior(name, self.class_weight_, training)
            return f"Nothing could be tested ({error})"
        self._choose(training, votes, training.codes[rows], is_random[rows])
        losses = ", ".join(f"{self.evidence_.log_loss[n]:.3f} for {CALLED[n]}" for n in votes)
        return f"In cross-validation on {len(rows)} labelled rows, the log loss was {losses}"

    def _choose(
        self, training: Training, votes: dict[str, Floats], truth: Ints, is_random: Mask
    ) -> None:
        if is_random.sum() < ENOUGH_RANDOM:
            is_random = np.ones(len(truth), bool)
        # Extra trees are poor on text and embeddings, so there they must prove themselves instead.
        head_start = -1 if self.estimator is None and self._encoder.vectors else 1
        verdict = judge(votes, truth, self._blend, head_start)
        if self.class_weight == "auto":
            prior = self._prior(self.strategy, "balanced", training)
            balanced = judge(votes, truth, prior, head_start)
            if balancing_pays(
                verdict.proba[is_random], balanced.proba[is_random], truth[is_random]
            ):
                self.class_weight_ = "balanced"
                verdict = balanced
        self.evidence_ = verdict.evidence
        self._blend = verdict.blend
        self._blend.fit_confidence(verdict.proba[is_random], truth[is_random])

    def _explain(self, evidence: str) -> None:
        self.choice_ = self._blend.choice
        exponents = self._blend.exponents
        self.weights_ = pd.Series(exponents / exponents.sum(), VOTERS, name="weight")
        why = evidence if self.strategy == "auto" else f"strategy={self.strategy!r} was asked for"
        self.reason_ = f"{why}. The labels come from {CALLED.get(self.choice_, 'that learner')}."
        if self.names_used_:
            self.reason_ += " The names of the classes fit the labels, and count as examples."

    def _label_the_rest(self, training: Training, n_rows: int) -> None:
        """Publish the labels of the user's ``n_rows`` rows, after which the names may follow."""
        codes = training.codes[:n_rows].copy()
        rows = training.unlabeled
        self.labeled_iter_ = np.where(codes >= 0, 0, -1)
        self.dropped_ = np.zeros(n_rows, bool)
        self.n_iter_ = 0
        if not len(rows):
            self.termination_condition_ = "no_unlabeled"
        elif self._advisers is None:
            self.termination_condition_ = "no_pseudo_labels"
        else:
            blocks = self._votes(take(training.data, rows), training.points[rows])
            codes[rows] = np.concatenate([self._blend.proba(b).argmax(axis=1) for b in blocks])
            self.labeled_iter_[rows] = 1
            self.n_iter_ = 1
            self.termination_condition_ = "all_labeled"
        self.transduction_ = decode_labels(self.classes_, codes, self.unlabeled)

    # From rows to votes, and from votes to answers.

    def _inputs(self, X: Table) -> tuple[Data, Floats]:
        check_is_fitted(self, "_advisers")  # the last that every fit sets
        return self._encoded(self._checked(X, reset=False))

    def _encoded(self, X: Data) -> tuple[Data, Floats]:
        """X as the base sees it, and as the advisers do."""
        standard, unit = self._encoder.transform(self._advisers_table(X))
        return (standard if self._columns is None else X), unit

    def _advisers_table(self, X: Data) -> pd.DataFrame:
        table = pd.DataFrame(X, copy=False)
        if self._columns is None:
            return table
        if not self._columns:  # the base reads nothing, so the advisers get a constant
            return pd.DataFrame(np.zeros(len(table)))
        return table.iloc[:, self._columns]

    def _votes(self, data: Data, points: Floats) -> Iterator[Floats]:
        """The learners' probabilities, for one block of rows after another."""
        for rows in gen_batches(len(points), BLOCK_SCORES // len(self.classes_)):
            votes = [self._base.predict_proba(take(data, rows))]
            if self._advisers:
                votes += self._advisers.votes(self._advisers.manifold.locate(points[rows]))
            yield np.array(votes)

    def _proba(self, votes: Floats) -> Floats:
        if self.strategy in VOTERS or (len(votes) == 1 and not self.calibrate):
            return self._blend.weighted(votes)[VOTERS.index(self.choice_)]
        temperature = 1 if self.calibrate else self._blend.exponents.sum()
        return self._blend.proba(votes, temperature)

    def _confidence(self, votes: Floats) -> Floats:
        return self._blend.confidence(self._blend.proba(votes))

    def _predict_with_confidence(self, X: Table) -> tuple[np.ndarray, Floats]:
        """Both from one vote, which takes most of the time."""
        codes = []
        confidence = []
        for votes in self._votes(*self._inputs(X)):
            codes.append(self._proba(votes).argmax(axis=1))
            confidence.append(self._confidence(votes))
        labels = self.classes_[np.concatenate(codes)] if self._advisers else self.predict(X)
        return labels, np.concatenate(confidence)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
