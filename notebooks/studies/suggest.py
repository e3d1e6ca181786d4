"""The experiments and exhibits of the chapter on which rows to label."""

import warnings
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from srclib import SafeSelfLabeler, suggest
from srclib._parameters import with_parameters
from srclib.experiments import BENCHMARK, Holdout
from srclib.loop.base import AsksOracle
from srclib.report import add_legend, changes, mark, panels, scatter, style, title
from srclib.report.notebook import listing, say, show, signed, table
from studies import Study, conclusion, exhibit
from studies.exhibits import interval_cell, mean_with_interval
from studies.few_labels import rows_of
from studies.parallel import in_parallel
from studies.safe import HELD_OUT

BATCH, BUDGET, DOUBLE = 12, 36, 72
SUGGESTED, UNCERTAIN, RANDOM = "suggested", "least sure", "random"
OURS, TREES, LOGISTIC = "SafeSelfLabeler", "extra trees", "logistic regression"
TEXTS = {"clinc150": "CLINC150", "banking77": "Banking77"}
N_TEXT_RUNS = 4

# With a label or two a class, scikit-learn suspects that the labels are measurements.
warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)


@with_parameters
class Labelling(AsksOracle):
    """Buys batches of labels by a ``rule``, and keeps two models for each of ``budgets``.

    ``suggest`` starts from no label. The other rules start from the given, random ones.
    """

    rule: str = SUGGESTED
    budgets: tuple = ()
    random_state: int | None = None

    def fit(self, X, y, oracle):
        y, self.models_ = np.full(len(y), -1) if self.rule == SUGGESTED else y.copy(), {}
        rng = np.random.RandomState(self.random_state)
        while np.sum(y >= 0) < max(self.budgets):
            rows = self._next_rows(X, y, rng)
            y[rows] = oracle[rows]
            if (n_labels := np.sum(y >= 0)) in self.budgets:
                trees = self._trees(X, y)
                ours = clone(self.estimator).fit(X, y) if len(trees.classes_) > 1 else trees
                self.models_ |= {f"ours_{n_labels}": ours, f"trees_{n_labels}": trees}
        self.last_, self.classes_, self.queried_ = ours, ours.classes_, y >= 0
        self.transduction_, self.n_iter_ = y, n_labels // BATCH
        return self

    def predict(self, X):
        return self.last_.predict(X)

    def _next_rows(self, X, y, rng):
        if self.rule == SUGGESTED:
            return suggest(X, y, BATCH, random_state=rng)
        waiting = rng.permutation(np.flatnonzero(y < 0))
        if self.rule == RANDOM or np.ptp(y[y >= 0]) == 0:
            return waiting[:BATCH]
        second, first = np.sort(self._trees(X, y).predict_proba(X[waiting]))[:, -2:].T
        return waiting[np.argsort((first - second).round(6), kind="stable")[:BATCH]]

    def _trees(self, X, y):
        trees = ExtraTreesClassifier(random_state=self.random_state)
        return trees.fit(X[y >= 0], y[y >= 0])


def right_by_model(model, fold):
    right = {name: fit.predict(fold.X_test) == fold.y_test for name, fit in model.models_.items()}
    return {f"n_correct_{name}": int(hits.sum()) for name, hits in right.items()}


def text_run(method, name, run, X, truth):
    """For each rule and budget: the classes found, and the accuracy on the other texts."""
    y, n_classes, suggested, results = np.full(len(X), -1), truth.max() + 1, [], []
    for batch in np.array_split(np.arange(2 * n_classes), 4):
        rows = suggest(X, y, len(batch), random_state=run)
        y[rows] = truth[rows]
        suggested.extend(rows)
    orders = {SUGGESTED: suggested, RANDOM: np.random.RandomState(run).permutation(len(X))}
    for rule, budgets in {SUGGESTED: [1, 2], RANDOM: [1, 2, 4, 8]}.items():
        for budget in budgets:
            given = np.isin(np.arange(len(X)), orders[rule][: budget * n_classes])
            models = {LOGISTIC: LogisticRegression(C=100).fit(X[given], truth[given])}
            if budget == 2:
                ours = clone(method).set_params(random_state=run)
                models[OURS] = ours.fit(X, np.where(given, truth, -1))
            scores = {"found": len(set(truth[given])) / n_classes}
            scores |= {key: model.score(X[~given], truth[~given]) for key, model in models.items()}
            row = {"dataset": name, "run": run, "rule": rule, "budget": budget}
            results.append(row | {key: round(100 * score, 2) for key, score in scores.items()})
    return pd.DataFrame(results)


def text_runs(method):
    runs = ((method, name, run, *rows_of(name)) for name in TEXTS for run in range(N_TEXT_RUNS))
    return pd.concat(in_parallel(text_run, runs), ignore_index=True)


class SuggestStudy(Study):
    default = SafeSelfLabeler()
    slow_datasets = ("digits", "wine_quality_red", "yeast")
    quick_repeats = 1

    @cached_property
    def tables(self):
        budgets = {SUGGESTED: [BUDGET], UNCERTAIN: [BUDGET], RANDOM: [BUDGET, DOUBLE]}
        return BENCHMARK.but(
            name="suggest-tables",
            datasets=[name for name in HELD_OUT if name != "yale"],  # which holds faces
            methods={r: Labelling(self.method, rule=r, budgets=ns) for r, ns in budgets.items()},
            ratios=[BATCH],
            splits=Holdout(5, test_share=0.25),
            stratify=False,
            oracle=True,
            measure=right_by_model,
        )

    @cached_property
    def on_tables(self):
        """Mean accuracy: a row a data set, and a column for each model, budget and rule."""
        rows = self.rows(self.tables).set_index(["dataset", "method"])
        accuracy = {
            (model, n): 100 * rows[f"n_correct_{key}_{n}"] / rows["n_test"]
            for model, key in {TREES: "trees", OURS: "ours"}.items()
            for n in (BUDGET, DOUBLE)
        }
        means = pd.DataFrame(accuracy).groupby(["dataset", "method"]).mean()
        return means.unstack().dropna(axis=1)

    @cached_property
    def on_texts(self):
        """A row for each data set and run, and a column for each measure, budget and rule."""
        rows = self.derived("suggest-texts", lambda: text_runs(self.method))
        return rows.pivot(index=["dataset", "run"], columns=["budget", "rule"]).dropna(axis=1)

    def batches(self, X, truth, picked):
        titles = [f"batch {number + 1}" for number in range(len(picked))]
        figure, axes = panels(titles, n_columns=2, height=2.1)
        y = np.full(len(X), -1)
        for ax, rows in zip(axes, picked, strict=True):
            scatter(ax, X, y, given=y >= 0, size=7)
            mark(ax, X[rows], "suggested next", ring=True)
            y[rows] = truth[rows]
        add_legend(figure)
        show(
            figure,
            "Four scatter plots. The rings spread over all rows first, then gather between classes.",
            """Four batches of suggestions on two overlapping moons. Grey rows have no label, large
            points have been labelled, and the rings are the rows that are suggested next.""",
        )

    @conclusion
    def summary(self):
        tables, texts = self.on_tables, self.on_texts.loc["clinc150"]
        rows_buy = tables[OURS, BUDGET, SUGGESTED] - tables[OURS, BUDGET, RANDOM]
        say(f"""
            **What the choice of rows buys.** With the same model and the same number of labels,
            suggested rows gain {mean_with_interval(rows_buy)} over random ones, on {len(tables)} tables with
            {BUDGET} labels. On texts of 150 classes, with two labels a class, they gain
            {mean_with_interval(texts[OURS, 2, SUGGESTED] - texts[OURS, 2, RANDOM])}. None of these data
            helped to design the rule.
        """)

    @exhibit
    def tables_table(self):
        means = self.on_tables.mean().unstack(0)[[TREES, OURS]]
        order = [(BUDGET, RANDOM), (BUDGET, UNCERTAIN), (BUDGET, SUGGESTED), (DOUBLE, RANDOM)]
        table(
            means.loc[order].set_axis([f"{n} {rule}" for n, rule in order]),
            "labelled rows",
            f"""Test accuracy in percent, as a mean over {len(self.on_tables)} data sets. Down a
            column, only the rows change. Along a line, only the model does.""",
        )

    @exhibit
    def tables_figure(self):
        at = self.on_tables.xs(BUDGET, axis=1, level=1)
        gains = {
            f"suggested rows, for {TREES}": at[TREES, SUGGESTED] - at[TREES, RANDOM],
            f"suggested rows, for {OURS}": at[OURS, SUGGESTED] - at[OURS, RANDOM],
            f"{OURS}, on random rows": at[OURS, RANDOM] - at[TREES, RANDOM],
        }
        show(
            changes(pd.DataFrame(gains).T, f"gain with {BUDGET} labels (points)"),
            "Three rows of dots, most of them to the right of zero.",
            f"""The first two lines show what suggested rows gain over random ones. The last shows
            what `{OURS}` gains over {TREES}. A dot is one data set, averaged over its splits.""",
        )

    @conclusion
    def tables_summary(self):
        ours, trees = self.on_tables[OURS], self.on_tables[TREES]
        gains = ours[BUDGET, SUGGESTED] - ours[BUDGET, RANDOM]

        def named(part):
            return listing(f"{title(name)} ({signed(gain)})" for name, gain in part.items())

        say(f"""
            - **The rows.** Suggested rows gain {mean_with_interval(gains)} over random ones for `{OURS}`, and
              {mean_with_interval(trees[BUDGET, SUGGESTED] - trees[BUDGET, RANDOM])} for {TREES}. For
              `{OURS}` they gain most on {named(gains.nlargest(2))}, and lose over a point on
              {named(gains[gains < -1])}.
            - **The model.** On the same random rows, `{OURS}` gains
              {mean_with_interval(ours[BUDGET, RANDOM] - trees[BUDGET, RANDOM])} over {TREES}.
            - **Against uncertainty sampling**, with `{OURS}` on both sides, the difference is
              {mean_with_interval(ours[BUDGET, SUGGESTED] - ours[BUDGET, UNCERTAIN])}.
            - **Against twice as many random labels**, again with `{OURS}` on both sides, it is
              {mean_with_interval(ours[BUDGET, SUGGESTED] - ours[DOUBLE, RANDOM])}.
        """)

    @conclusion
    def texts_figure(self):
        figure, axes = panels(list(TEXTS.values()), n_columns=2, height=2.9, sharey=True)
        for ax, name in zip(axes, TEXTS, strict=True):
            means = self.on_texts.loc[name].mean()
            for model, look in {LOGISTIC: "STDP", OURS: OURS}.items():
                for rule, line in {RANDOM: {"ls": "--", "mfc": "white"}, SUGGESTED: {}}.items():
                    curve = means[model].xs(rule, level="rule")
                    ax.plot(curve, label=f"{model}, {rule} rows", **style(look) | line)
            ax.set(xscale="log", xlabel="labels a class")
            ax.set_xticks([1, 2, 4, 8], [1, 2, 4, 8])
            ax.minorticks_off()
        axes[0].set_ylabel("accuracy (%)")
        add_legend(figure, 2)
        show(
            figure,
            "Accuracy against the number of labels. Suggested rows lie far above random ones.",
            f"""Accuracy on the unlabelled texts, as a mean of {N_TEXT_RUNS} runs. `{OURS}` was fitted
            with two labels a class only. We designed the rule on Banking77.""",
        )

    @conclusion
    def texts_table(self):
        contrasts = {
            f"suggested rows, for {LOGISTIC}": [(LOGISTIC, 2, SUGGESTED), (LOGISTIC, 2, RANDOM)],
            f"suggested rows, for `{OURS}`": [(OURS, 2, SUGGESTED), (OURS, 2, RANDOM)],
            f"`{OURS}`, on random rows": [(OURS, 2, RANDOM), (LOGISTIC, 2, RANDOM)],
            f"`{OURS}`, on suggested rows": [(OURS, 2, SUGGESTED), (LOGISTIC, 2, SUGGESTED)],
            f"both, against {LOGISTIC} with four times the labels": [
                (OURS, 2, SUGGESTED),
                (LOGISTIC, 8, RANDOM),
            ],
        }
        lines = [f"| The gain from | {' | '.join(TEXTS.values())} |", "|:--|--:|--:|"]
        for text, (new, old) in contrasts.items():
            gains = self.on_texts[new] - self.on_texts[old]
            cells = [interval_cell(gains[name]) for name in TEXTS]
            lines.append(f"| {text} | {' | '.join(cells).replace(' to ', '&nbsp;to&nbsp;')} |")
        say("\n".join(lines))
        means = self.on_texts.loc["clinc150"].mean()
        found, ours = means["found"], means[OURS, 2, SUGGESTED]
        four, eight = means[LOGISTIC, 4, RANDOM], means[LOGISTIC, 8, RANDOM]
        say(f"""
            The gains are in points, with two labels a class, and with 95% intervals over the runs.

            We aimed for a quarter of the labelling work, and on CLINC150 we
            **{"reach" if ours >= eight else "do not reach"}** it. Two suggested labels a class give
            {ours:.1f}% with `{OURS}`. Logistic regression gives {four:.1f}% with four random
            labels a class, and {eight:.1f}% with eight.

            Suggested rows also find the classes sooner. On CLINC150, the first 150 show
            {found[1, SUGGESTED]:.1f}% of the classes and the first 300 show
            {found[2, SUGGESTED]:.1f}%. Random rows show {found[1, RANDOM]:.1f}% and
            {found[2, RANDOM]:.1f}%.
        """)
