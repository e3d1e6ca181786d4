# %% [markdown]
# # Add your own method
#
# One call takes a new method to the experiments section of a paper, under
# [a protocol that a placebo does not beat](placebo.ipynb#cell-id=placebo-protocol). You need only the installed
# package, and LaTeX.

# %% tags=["parameters"]
recompute = False  # refit the stored rivals, instead of checking a sample of their rows
n_repeats = None  # refit only their first repeats
datasets = None  # refit them only on these data sets, such as "glass,wine"

# %% tags=["remove-input"]
from studies.rivals import Rivals

from srclib.report.notebook import say, show, table

study = Rivals(None, recompute, n_repeats, datasets)
study.check()

# %% [markdown]
# ## From an idea to a PDF in ten lines
#
# Most methods in this book are a selector and an editor in [one loop](baselines.ipynb). Write the part
# that is new, and borrow the rest. Our idea is an **editor**: keep a pseudo-label only if all three
# neighbours vote for it. An editor gets the `state` of the fit, some `rows`, and the `labels` proposed for
# them. For each row it returns a label, or `DROP` to remove the row, or `RETRY` to send it back.

# %%
import numpy as np

from srclib import NearestNeighborVote, SelfLabeler
from srclib.loop import DROP, selectors
from srclib.report import experiments_section


def sure_only(state, rows, labels, sureness=1.0):
    return np.where(state.predict_proba(rows).max(axis=1) >= sureness, labels, DROP)


parts = {"estimator": NearestNeighborVote(3), "selector": selectors.along_peaks}
methods = {"SureOnly": SelfLabeler(**parts, editor=sure_only), "No editor": SelfLabeler(**parts)}
results = experiments_section(methods, "my-paper", progress=False)

# %% [markdown]
# The tenth line is for the shell. LaTeX needs two passes to number the tables.
#
# ```sh
# cd my-paper && pdflatex main.tex && pdflatex main.tex
# ```
#
# The first method is the proposal, and the others are its *ablations*: versions that lack one part. The
# call adds the proposal's floor, which is its own classifier on the labelled rows alone. It adds the
# editor's *matched coin*, which refuses as many rows at random. The rivals are the five papers' methods,
# five classics, `LabelSpreader` and extra trees. Their runs come with the package, so a fast method takes
# about a minute. This is what it wrote:

# %%
say(results.findings)

# %% tags=["hide-input"]
shown = results.tests[["gain", "low", "high", "wins", "losses"]]
shown = shown.assign(p=results.tests["p"].map(lambda p: f"{p:.3f}" if p >= 0.001 else "<0.001"))
caption = f"""{results.proposal} against each method, on {len(results.shapes)} data sets with
    {results.experiment.splits.n_repeats} runs each: its mean gain in points with the 95% interval, the data
    sets won and lost, and Wilcoxon's p-value with Holm's correction."""
table(shown, "against", caption)

# %% [markdown]
# | In the folder | Holds |
# |:--|:--|
# | `main.tex` | A whole document, for one column or two. |
# | `section.tex` | The protocol and the result. Your own paper can `\input` it, with `booktabs` and `graphicx`. |
# | `table-*.tex` | The data sets, the main comparison, the ablation, the run times, and each data set's accuracy. |
# | `figure-*.pdf` | The ranks, and the gain by label ratio and by label noise. |
# | `references.bib` | The rivals, the tests and the data. Check the entries that have an `annote`. |
# | `rows.csv`, `times.csv` | [A row for each fit](../book/results.md). Times are measured on your machine. |
#
# A killed call resumes. If you edit a method, the next call fits only that one again. It never replaces a
# file that you have edited. One rule it cannot keep for you: **if you change the method after you have
# seen these results, you need new data sets.**
#
# Pass `n_repeats=3` for a quick trial, and `datasets={"Mine": (X, y)}` for your own fully labelled data.
# To add to our data sets or rivals:
#
# ```python
# datasets = dict.fromkeys(SMALL_DATASETS) | {"Mine": (X, y)}
# rivals = RIVALS | {"MLSTE": BENCHMARK.methods["MLSTE"]}
# ```
#
# The names in capitals are in `srclib.experiments`. Rivals on new data must be fitted, which takes longer.
#
# ## How sensitive is a parameter?
#
# Choose settings on other data than the paper tests on. `results.experiment` holds the protocol, and
# `but` copies it with changes. For two parameters, use `heatmaps` in place of `curves`.

# %%
from functools import partial

from sklearn.datasets import load_iris, make_moons

from srclib.experiments import Runner
from srclib.report import curves

settings = {
    f"sureness {value}": SelfLabeler(**parts, editor=partial(sure_only, sureness=value))
    for value in (0.3, 0.6, 1.0)
}
other = {"Iris": load_iris(return_X_y=True), "Moons": make_moons(400, noise=0.15, random_state=0)}
trial = results.experiment.but(methods=settings, datasets=other)
figure = curves(Runner(n_jobs=1, progress=False).run(trial), along="label_noise")
caption = "Mean accuracy under each setting. Lines that lie together mean that it matters little."
show(figure, "Accuracy against the share of wrong labels, with a line for each setting.", caption)


# %% [markdown]
# `figure.savefig("sensitivity.pdf")` saves it for the paper. For cross-validation, KEEL's files or scores
# of your own, see [`Experiment`](../book/api/experiments.md).
#
# ## A new selector
#
# A **selector** yields the unlabelled rows to try in each round. This one offers those nearest to a
# labelled row. An editor may send them all back, so it stops when `state.idle_for` says that the last
# round added nothing. The [API reference](../book/api/estimators.md) lists all that `state` knows.


# %%
def nearest_first(state, size=2):
    while len(state.unlabeled) and not state.idle_for(1):
        rows = state.unlabeled
        distances = state.nearest_labeled(rows, 1).distances[:, 0]
        yield rows[np.argsort(distances, kind="stable")[:size]]


X = [[0], [1], [2], [3], [4], [10], [11], [12]]
y = [0, 0, -1, -1, -1, 1, 1, -1]
SelfLabeler(selector=nearest_first).fit(X, y).labeled_iter_

# %% [markdown]
# Check a new part on a case that you can do by hand. `labeled_iter_` gives the round that labelled each
# row. The points 2 and 12 lie next to a label, so they come first.
#
# ## A whole new estimator
#
# A method of another shape needs nothing from `srclib`. Any scikit-learn classifier will do, if its `fit`
# takes −1 for "unlabelled". This one gives each unlabelled row the class of the nearest class mean,
# computes the means again, and repeats.

# %%
from sklearn.base import BaseEstimator, ClassifierMixin


class MovingMeans(ClassifierMixin, BaseEstimator):
    def __init__(self, n_rounds=10):
        self.n_rounds = n_rounds

    def fit(self, X, y):
        X = np.asarray(X)
        y = np.asarray(y)
        self.classes_ = np.unique(y[y != -1])
        labels = y
        for _ in range(self.n_rounds):
            self.means_ = np.array([X[labels == c].mean(axis=0) for c in self.classes_])
            labels = np.where(y == -1, self.predict(X), y)
        return self

    def predict(self, X):
        distances = ((np.asarray(X)[:, None] - self.means_) ** 2).sum(axis=2)
        return self.classes_[distances.argmin(axis=1)]


MovingMeans().fit(X, y).predict([[5], [9]])

# %% [markdown]
# Pass it to `experiments_section` like any other. Its floor is then the means of the labelled rows, and
# the text says how much of its lead over the rivals comes from that classifier alone. To inherit our
# handling of labels and bad input, subclass `srclib.loop.SemiSupervisedClassifier`.

# %% tags=["remove-input"]
study.provenance()
