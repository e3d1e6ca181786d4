"""The experiments and exhibits of the chapter on very few labels.

The texts need a download and a sentence encoder, so these fits are stored as derived tables.
"""

import warnings
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import splu
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union
from sklearn.preprocessing import StandardScaler

from srclib import (
    CTIDPCSS,
    RSCNR,
    SLMNNPSO,
    STDPM,
    STDTDT,
    LabeledOnly,
    PoissonLearning,
    SafeSelfLabeler,
)
from srclib.datasets import DATASETS, load
from srclib.geometry import Geometry, GeometryCache
from srclib.labelling.text import embed
from srclib.methods.poisson import gaussian_links, solve_poisson
from srclib.report import FLOOR, add_legend, panels, style, title
from srclib.report.notebook import listing, say, show, signed, table
from studies import Study
from studies.exhibits import interval_cell
from studies.parallel import in_parallel
from studies.safe import BASE, ENSEMBLE, HELD_OUT, LOGISTIC, OURS, POISSON

ENCODER = "Xenova/all-MiniLM-L6-v2"
SPREADING, PROPAGATION, TFIDF = "Label spreading", "Label propagation", "TF-IDF"
PAPERS = {
    "STDTDT": STDTDT,
    "STDPM": STDPM,
    "SLM-NNPSO": SLMNNPSO,
    "RSCNR": RSCNR,
    "CTIDPCSS": CTIDPCSS,
}
TEXTS, IMAGES = ["banking77", "clinc150"], ["digits", "yale"]
PEERS = [OURS, ENSEMBLE, POISSON, LOGISTIC]
COLUMNS = ["dataset", "labels", "draw", "method", "accuracy"]


@cache
def rows_of(name):
    """X and class codes. Texts become embeddings, and tables other than images are standardised."""
    X, labels = load(name)
    if DATASETS[name].is_text:
        X = embed(pd.Series(X), ENCODER)
    elif name not in [*IMAGES, "palm"]:
        X = StandardScaler().fit_transform(pd.DataFrame(X).fillna(pd.DataFrame(X).median()))
    return np.asarray(X, float), np.unique(labels, return_inverse=True)[1]


def places_in_class(truth, draw):
    """For each row, its place in a random order of its class."""
    order = np.random.default_rng(draw).permutation(len(truth))
    return pd.Series(truth[order], order).groupby(truth[order]).cumcount().sort_index().to_numpy()


def few(truth, per_class, draw):
    """Labels for so many random rows of each class, and -1 for the rest."""
    return np.where(places_in_class(truth, draw) < per_class, truth, -1)


def sample(name, sizes, draw):
    """Random classes of a data set, with at most these numbers of rows."""
    X, truth = rows_of(name)
    limits = np.zeros(truth.max() + 1)
    limits[np.random.default_rng([draw, 1]).permutation(len(limits))[: len(sizes)]] = sizes
    kept = places_in_class(truth, [draw, 2]) < limits[truth]
    return X[kept], np.unique(truth[kept], return_inverse=True)[1]


def graph_of(X, memory=None):
    """The weights of the graph that Poisson learning uses."""
    links = gaussian_links(Geometry(X, memory).neighbors(10), len(X))
    return (links + links.T) / 2


def guesses(method, X, y, draw=0, memory=None):
    """The labels that a method gives to all rows."""
    Y, given = (y[:, None] == np.arange(y.max() + 1)).astype(float), y >= 0
    if method == LOGISTIC:
        X = (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).mean())
        return LogisticRegression(max_iter=500).fit(X[given], y[given]).predict(X)
    if method == SPREADING:  # with its paper's α of 0.99
        W = graph_of(X, memory)
        return solve_poisson(W, np.sqrt(W.sum(axis=1))[:, None] * Y, 1 / 0.99 - 1).argmax(axis=1)
    if method == PROPAGATION:  # the tiny leak is for parts of the graph that have no label
        W = graph_of(X, memory)
        laplacian = (sparse.diags_array(W.sum(axis=1) + 1e-9) - W).tocsr()[~given][:, ~given]
        Y[~given] = splu(laplacian.tocsc()).solve(W[~given] @ Y)
        return Y.argmax(axis=1)
    model = {
        OURS: SafeSelfLabeler(random_state=draw),
        ENSEMBLE: LabeledOnly(SafeSelfLabeler(random_state=draw)),
        BASE: SafeSelfLabeler(strategy="supervised", random_state=draw),
        POISSON: PoissonLearning(memory=memory),
        FLOOR: LabeledOnly(),
    }.get(method) or PAPERS[method](memory=memory)
    if method in PAPERS and "random_state" in model.get_params():
        model.set_params(random_state=draw)
    labels = model.fit(X, y).transduction_.copy()
    if (labels < 0).any():
        labels[labels < 0] = model.predict(X[labels < 0])
    return labels


def accuracy(guess, y, truth):
    return round(100 * np.mean((guess == truth)[y < 0]), 2)


def task_scores(name, draw, X, truth, methods, counts):
    """The accuracy on the unlabelled rows of one draw, for each method and count of labels."""
    found, memory = [], GeometryCache()
    for count in (n for n in counts if n < np.bincount(truth).min()):
        y = few(truth, count, draw)
        for method in methods:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The number of unique classes")
                guess = guesses(method, X, y, draw, memory)
            found.append((name, count, draw, method, accuracy(guess, y, truth)))
    return pd.DataFrame(found, columns=COLUMNS)


def scores(tasks, methods, counts):
    """A task is a name, a draw, X and the true classes."""
    parts = in_parallel(task_scores, ((*task, methods, counts) for task in tasks))
    return pd.concat([part for part in parts if len(part)], ignore_index=True)


def curves():
    texts = ((n, draw, *sample(n, [60] * 30, draw)) for n in TEXTS for draw in range(3))
    images = ((n, draw, *rows_of(n)) for n in IMAGES for draw in range(3))
    methods = [*PEERS, SPREADING, PROPAGATION, FLOOR, *PAPERS]
    return scores([*texts, *images], methods, [1, 2, 4, 8, 16])


def whole_texts():
    return scores(((n, draw, *rows_of(n)) for n in TEXTS for draw in range(3)), PEERS, [1, 4])


def tables():
    names = [name for name in HELD_OUT if name != "htru2"]  # which would take most of the time
    return scores(((n, draw, *rows_of(n)) for n in names for draw in range(4)), PEERS, [1, 4])


def awkward():
    """Two tasks made from CLINC150 that break the assumptions of the graph and the mixture."""
    tasks = []
    for draw in range(5):
        sizes = np.geomspace(100, 10, 20).round()
        tasks.append(("unequal classes", draw, *sample("clinc150", sizes, draw)))
        X, intents = sample("clinc150", [10] * 150, draw)
        sides = np.random.default_rng(draw).permutation(150) % 2
        tasks.append(("classes that are no clusters", draw, X, sides[intents]))
    return scores(tasks, [*PEERS, BASE], [1, 4])


def raw_scores(name):
    """Eight labels a class, and no sentence encoder."""
    found, (texts, labels) = [], load(name)
    X, truth = pd.DataFrame({"text": texts}), np.unique(labels, return_inverse=True)[1]
    weights = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    ).fit_transform(texts)
    for draw in range(3):
        y = few(truth, 8, draw)
        # A column that no labelled row uses gets a weight of zero, and only costs time.
        used = weights[:, np.unique(weights[y >= 0].indices)]
        rival = LogisticRegression(C=10, max_iter=500).fit(used[y >= 0], y[y >= 0])
        ours = SafeSelfLabeler(random_state=draw).fit(X, y).transduction_
        for method, guess in [(OURS, ours), (TFIDF, rival.predict(used))]:
            found.append((name, 8, draw, method, accuracy(guess, y, truth)))
    return pd.DataFrame(found, columns=COLUMNS)


def raw_texts():
    return pd.concat(in_parallel(raw_scores, [(name,) for name in TEXTS]), ignore_index=True)


EXPERIMENTS = {
    "curves": curves,
    "whole": whole_texts,
    "raw": raw_texts,
    "tables": tables,
    "awkward": awkward,
}


def by_draw(rows):
    """A column a method, and a row for each data set, number of labels and draw."""
    return rows.pivot_table("accuracy", ["dataset", "labels", "draw"], "method", sort=False)


def lead(accuracy, unit):
    """Our lead over the better of Poisson learning and logistic regression, for each ``unit``."""
    rival = accuracy[[POISSON, LOGISTIC]].mean().idxmax()
    return (accuracy[OURS] - accuracy[rival]).groupby(unit).mean()


class FewLabelsStudy(Study):
    paper = OURS
    default = SafeSelfLabeler()

    @cached_property
    def results(self):
        stored = {
            name: self.derived(f"few-labels-{name}", run) for name, run in EXPERIMENTS.items()
        }
        # Digits needs no download, so every run can tell whether the stored fits are stale.
        methods = [OURS, POISSON]
        refitted = by_draw(task_scores("digits", 0, *rows_of("digits"), methods, [2]))
        kept = by_draw(stored["curves"]).loc[refitted.index, methods]
        assert np.allclose(refitted, kept, atol=0.3), "A method has changed: set recompute = True."
        return {name: by_draw(rows) for name, rows in stored.items()}

    def means(self, name):
        return self.results[name].groupby(["dataset", "labels"], sort=False).mean()

    def finding(self):
        one, curves = self.means("whole").loc["clinc150", 1], self.means("curves")
        papers = curves[list(PAPERS)].sub(curves[FLOOR], axis=0).xs(1, level="labels")
        gains = papers.loc[TEXTS].mean()
        say(f"""
            **The finding.** With one label for each of CLINC150's 150 kinds of question, logistic
            regression labels {one[LOGISTIC]:.0f}% of the other questions correctly. Poisson
            learning, which also sees the unlabelled ones, reaches {one[POISSON]:.0f}%, and
            [`SafeSelfLabeler`](safe.ipynb) **{one[OURS]:.0f}%**. On such texts the five papers'
            methods change the accuracy of their own base by {signed(gains.min(), 0)} to
            {signed(gains.max(), 0)} points.
        """)

    def curve_figure(self):
        accuracy, names = self.means("curves"), [*TEXTS, *IMAGES]
        figure, axes = panels([title(name) for name in names], n_columns=2, height=2.5)
        looks = {SPREADING: style("LabelSpreading"), LOGISTIC: style("STDP")}
        for ax, name in zip(axes, names, strict=True):
            lines = accuracy.loc[name]
            best = lines[list(PAPERS)].max(axis=1)
            for method in [OURS, POISSON, SPREADING, LOGISTIC]:
                ax.plot(
                    lines[method], label=method, markersize=5, **looks.get(method, style(method))
                )
            ax.plot(best, label="best of the five papers", markersize=4, **style("STDTDT"))
            ax.plot(lines[FLOOR], label="3-NN, labelled rows only", **style(FLOOR))
            ax.set_xscale("log", base=2)
            ax.set_xticks(lines.index, lines.index)
        figure.supxlabel("labels a class", fontsize=10)
        figure.supylabel("accuracy on the unlabelled rows (%)", fontsize=10)
        add_legend(figure, 3)
        show(
            figure,
            "Four panels of rising curves. The methods differ most at one label a class.",
            """Accuracy against the number of labels, on two sets of texts, handwritten digits and
            faces. Each point is a mean over three draws. A draw of the texts has only 30 classes,
            which is easier than the whole set. The red line is the best of the five papers' methods
            at that point, picked with hindsight.""",
        )

    def collapse(self):
        X, truth = rows_of("digits")
        W, stops = graph_of(X), np.geomspace(0.5, 1e-5, 11)
        degrees, found = W.sum(axis=1), []
        for stop in stops:
            solve = splu((sparse.diags_array(degrees) - (1 - stop) * W).tocsc()).solve
            for draw in range(10):
                y = few(truth, 1, draw)
                Y = (y[:, None] == np.arange(10)).astype(float)
                sources = {SPREADING: np.sqrt(degrees)[:, None] * Y}
                sources["sources that sum to zero"] = Y - (y >= 0)[:, None] / 10
                for name, source in sources.items():
                    guess = solve(source).argmax(axis=1)
                    largest = 100 * np.bincount(guess).max() / len(X)
                    found.append((name, 1 / stop, accuracy(guess, y, truth), largest))
        lines = pd.DataFrame(found).groupby([0, 1]).mean().round(1)
        figure, axes = panels(["accuracy (%)", "rows given to the largest class (%)"])
        for ax, column in zip(axes, lines, strict=True):
            for name, look in zip(sources, ["LabelSpreading", POISSON], strict=True):
                ax.semilogx(lines[column][name], label=name.lower(), **style(look))
        figure.supxlabel("mean length of the walks, 1 / (1 − α)", fontsize=10)
        add_legend(figure)
        show(
            figure,
            "As the walks grow, one accuracy rises and then falls; the other rises and stays high.",
            """Digits with one label a class, over ten draws. With long walks, label spreading gives
            nearly all rows to one class. With sources that sum to zero it cannot, and the right
            end of that curve is Poisson learning.""",
        )

    def all_methods(self):
        accuracy = self.means("curves")
        for count in 1, 4:
            cells = accuracy.xs(count, level="labels").rename(title).T
            caption = f"Accuracy in percent with {count} label{'s' * (count > 1)} a class."
            cells = cells.rename(
                {FLOOR: "3-NN, labelled rows only", ENSEMBLE: f"Ours, {ENSEMBLE.lower()}"}
            )
            table(cells, "method", caption, fold=count > 1, bold=cells == cells.max())

    def comparison(self):
        accuracy = self.means("curves")
        over = (accuracy[POISSON] - accuracy[PROPAGATION]).groupby("labels").mean()
        rivals = accuracy.drop(columns=OURS)
        behind = rivals.max(axis=1) - accuracy[OURS]
        name, count = worst = behind.idxmax()
        say(f"""
            These sets have under 200 rows a class, so a walk often meets a label before it has
            forgotten its start, and the collapse is only partial. With one label a class, Poisson
            learning leads label propagation by {over[1]:.1f} points on average. With four, it
            trails by {-over[4]:.1f}. `SafeSelfLabeler` is the best method, or within a point of it,
            at {(behind <= 1).sum()} of the {len(behind)} points of the opening figure. It is furthest
            behind on {title(name)} with {count} label{"s" * int(count > 1)} a class, where
            {rivals.loc[worst].idxmax()} leads it by {behind.max():.1f}.
        """)
        assert over[1] > 0 > over[4]

    def leads(self):
        lines = {}
        parts = [(title(n), self.results["whole"].loc[n], "draw") for n in TEXTS]
        n_tables = self.results["tables"].index.unique("dataset").size
        parts.append((f"{n_tables} tables", self.results["tables"], "dataset"))
        for name, results, unit in parts:
            for count, part in results.groupby("labels"):
                lines[f"{name}, {count}"] = {
                    "logistic": part[LOGISTIC].mean(),
                    "Poisson": part[POISSON].mean(),
                    "ours": part[OURS].mean(),
                    "our lead": interval_cell(lead(part, unit)),
                    "from unlabelled rows": interval_cell(
                        (part[OURS] - part[ENSEMBLE]).groupby(unit).mean()
                    ),
                }
        caption = """Accuracy in percent. Our lead is over the rival with the higher mean. The last
            column is what `SafeSelfLabeler` loses when the unlabelled rows are removed. The 95%
            intervals are over three draws for the texts, and over the data sets for the tables."""
        table(pd.DataFrame(lines).T, "data, labels a class", caption)

    def aims(self):
        def leads(results):
            found = (lead(part, "draw").mean() for _, part in results.groupby("labels"))
            return listing(map(signed, found))

        say(f"""
            We aimed for a lead of 4 points on the texts, and of 1 point on tables. With one and
            with four labels a class, it is {leads(self.results["whole"].loc["clinc150"])} on
            CLINC150, and {leads(self.results["tables"])} on the tables. On Banking77, which we
            used in the design, it is {leads(self.results["whole"].loc["banking77"])}. So on the
            texts we meet the aim in one case of four. On the tables we meet it, but the intervals
            include zero.
        """)

    def awkward(self):
        cells = self.means("awkward")[[BASE, LOGISTIC, POISSON, OURS]]
        cells.index = [f"{name}, {count}" for name, count in cells.index]
        assert (cells[OURS] >= cells[BASE]).all()
        table(cells, "task, labels a class", "Accuracy in percent, as a mean over five draws.")

    def raw_text(self):
        lines = {
            title(name): {
                TFIDF: part[TFIDF].mean(),
                OURS: part[OURS].mean(),
                "our lead": interval_cell(part[OURS] - part[TFIDF]),
            }
            for name, part in self.results["raw"].groupby("dataset")
        }
        raw, embedded = (
            self.means("raw").xs(8, level="labels"),
            self.means("whole").xs(4, level="labels"),
        )
        leads = raw[OURS] - raw[TFIDF]
        assert 5 < leads["banking77"] < 5.5 and abs(leads["clinc150"]) < 1
        assert (raw.max(axis=1) < embedded[OURS]).all()
        caption = """Accuracy in percent on raw text, with eight labels a class and no sentence
            encoder. The 95% intervals are over three draws."""
        table(pd.DataFrame(lines).T, "data set", caption)
