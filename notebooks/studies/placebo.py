"""Real fits of a method that does nothing, and simulated studies that are drawn from them."""

from functools import cached_property, partial
from hashlib import sha256
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from srclib import STDP, STDPENN, LabeledOnly, NearestNeighborVote, SelfLabeler
from srclib._statistics import wilson_interval
from srclib.datasets import DATASETS
from srclib.experiments import (
    BENCHMARK,
    Experiment,
    Folds,
    Holdout,
    Runner,
    Splits,
    means,
    paired_test,
    signed_rank_tests,
)
from srclib.experiments.statistics import signed_rank_p
from srclib.loop import DROP, selectors
from srclib.report import FLOOR, add_legend, panels, title
from srclib.report.figures import BLUE, GREEN, GREY, ORANGE, RED
from srclib.report.notebook import listing, say, show, table
from studies import Study, conclusion, exhibit


def drop_by_lot(state, rows, labels, setting):
    """Drop a tenth of the rows, chosen by a hash of their features and of `setting`."""
    salt = str(setting).encode()
    lots = np.array([sha256(salt + row.tobytes()).digest()[0] for row in state.X[rows]])
    return np.where(lots < 256 / 10, DROP, labels)


def placebos(settings, n_neighbors=3):
    return {
        f"Placebo {setting}": SelfLabeler(
            NearestNeighborVote(n_neighbors),
            selector=selectors.along_peaks,
            editor=partial(drop_by_lot, setting=setting),
        )
        for setting in settings
    }


# The benchmark's tables of up to 1,000 rows, which leaves out the photographs of Yale.
SETS = [name for name in BENCHMARK.datasets if DATASETS[name].shape[0] <= 1000 and name != "yale"]
SIX = range(6)
TEN_FOLD = Experiment("placebo-folds", SETS, placebos(SIX), [0.1], Folds(10))
WHOLE_SET = Experiment("placebo-whole", SETS, placebos(SIX, 1), [0.1], Splits(30))
HALVES = Experiment("placebo-halves", SETS, placebos(SIX, 1), [0.2], Holdout(10, 0.5))
HOLDOUT = Experiment("placebo-holdout", SETS, placebos(SIX), [0.1], Holdout(100))
MORE_SETTINGS = TEN_FOLD.but(
    name="placebo-settings", methods=placebos(range(6, 21)) | {"STDP": STDP()}, splits=Folds(5)
)
REAL_METHODS = HOLDOUT.but(
    name="placebo-real",
    methods={"STDP": STDP(), "STDPENN": STDPENN(), FLOOR: LabeledOnly(NearestNeighborVote(3))},
)


def not_redrawn(experiment):
    return experiment.but(name=f"{experiment.name}-first", labels="first")


class Design(NamedTuple):
    """The size of a paper's experiment. `pool` holds placebo fits with its splits and labels."""

    pool: Experiment
    n_sets: int
    n_runs: int
    splits: str


DESIGNS = {
    "STDTDT": Design(TEN_FOLD, 12, 50, "10-fold, 5 times"),
    "STDPM": Design(WHOLE_SET, 8, 30, "scored on the whole set"),
    "SLM-NNPSO": Design(TEN_FOLD, 12, 100, "10-fold, 10 times"),
    "RSCNR": Design(HALVES, 3, 10, "half held out"),
    "CTIDPCSS": Design(HOLDOUT, 9, 100, "a fifth held out"),
}
N_STUDIES = 4000
N_TRIED = [1, 2, 3, 5, 10, 20]
DRAWS = [5, 10, 15, 20, 30, 50, 100]


def wilcoxon(gains):
    """The exact two-sided p-value for each row of gains, from all ways to choose their signs."""
    gains, n_sets = gains.round(9), gains.shape[1]
    ranks = stats.rankdata(abs(gains), axis=1) - (gains == 0).sum(axis=1, keepdims=True)
    signed_ranks = (np.sign(gains) * ranks).astype("f4")  # halves, so sums are exact
    signs = np.array([(1, *rest) for rest in product([1, -1], repeat=n_sets - 1)], "f4")
    return (abs(signs @ signed_ranks.T) >= abs(signed_ranks.sum(axis=1))).mean(axis=0)


def t_test(runs):
    """The p-value for each row of gains, as if they were independent."""
    error = np.maximum(runs.std(axis=-1, ddof=1) / np.sqrt(runs.shape[-1]), 1e-12)
    return 2 * stats.t.sf(abs(runs.mean(axis=-1)) / error, runs.shape[-1] - 1)


def shuffled(rng, *shape):
    """Each row along the last axis is a random order."""
    return rng.random(shape).argsort(axis=-1)


def simulate(scores, n_sets, n_tried=1, choose_sets=False, n_studies=N_STUDIES):
    """Studies of one placebo against another: their gains, by study, data set and run.

    `scores` is indexed by data set, setting and run. On each set the rival is a random setting,
    and the proposed method is the best of `n_tried` others.
    """
    rng, mean = np.random.default_rng(0), scores.mean(axis=2).round(9)
    sets = shuffled(rng, n_studies, len(scores))
    settings = shuffled(rng, *sets.shape, scores.shape[1])
    rival, tried = settings[..., 0], settings[..., 1 : 1 + n_tried]
    best = mean[sets[..., None], tried].argmax(axis=2, keepdims=True)
    proposed = np.take_along_axis(tried, best, axis=2)[..., 0]
    if choose_sets:
        order = (mean[sets, rival] - mean[sets, proposed]).round(6).argsort(axis=1, kind="stable")
        sets, proposed, rival = (np.take_along_axis(a, order, 1) for a in (sets, proposed, rival))
    sets, proposed, rival = (a[:, :n_sets] for a in (sets, proposed, rival))
    return scores[sets, proposed] - scores[sets, rival]


def tuned_gains(scores, n_tried, n_sets=12):
    """The gains of studies that choose a setting in four ways, by study and data set."""
    rng = np.random.default_rng(0)
    sets = shuffled(rng, N_STUDIES, len(scores))[..., None]
    settings = shuffled(rng, N_STUDIES, len(scores), scores.shape[1])[..., : n_tried + 1]
    # The first two repeats of the cross-validation, the other three, and all five.
    parts = (scores[..., :20], scores[..., 20:], scores)
    early, late, every = (part.mean(axis=2)[sets, settings] for part in parts)
    used, others = slice(n_sets), slice(n_sets, None)
    ways = {
        "for each set, on the test folds": (every[:, used], every),
        "for each set, on other folds of it": (early[:, used], late),
        "one for all sets, on the test folds": (every[:, used].mean(1, keepdims=True), every),
        "one for all sets, on other sets": (every[:, others].mean(1, keepdims=True), every),
    }
    gains = {}
    for way, (chosen_on, tested_on) in ways.items():
        best = 1 + chosen_on[..., 1:].round(9).argmax(axis=2, keepdims=True)
        gains[way] = np.take_along_axis(tested_on[:, used], best, 2)[..., 0] - tested_on[:, used, 0]
    return gains


def power(noise, lead, n_draws):
    """The percentage of studies that find a `lead`, when it is added to each of their runs."""
    # Each data set starts at a repeat of its own, so that no few splits rule the answer.
    starts = np.random.default_rng(0).integers(10, size=(*noise.shape[:2], 1)) * 10
    runs = (starts + np.arange(n_draws)) % noise.shape[2]
    gains = lead + np.take_along_axis(noise, runs, axis=2).mean(axis=2)
    return percent((wilcoxon(gains) < 0.05) & (gains.mean(axis=1) > 0))


def percent(happened):
    return 100 * np.mean(happened)


def with_interval(happened):
    low, high = wilson_interval(np.sum(happened), len(happened))
    return f"{percent(happened):.1f}% ({100 * low:.1f} to {100 * high:.1f})"


def spreads(gains):
    """From gains by data set and independent draw: the spread between draws, and between sets."""
    within = gains.var(axis=1, ddof=1).mean()
    return np.sqrt([within, gains.mean(axis=1).var(ddof=1) - within / gains.shape[1]])


def fresh_studies():
    """400 studies under the protocol that we advise, each with two placebos of its own."""
    names = ["ecoli", "glass", "hepatitis", "liver", "pima"]
    names += ["spectf", "vehicle", "wdbc", "wine", "zoo"]
    trial, found = BENCHMARK.but(datasets=names, ratios=[0.1], preprocess=None), []
    for seed in range(1, 21):  # twenty studies share their splits, which saves time
        methods = placebos(range(40 * seed, 40 * (seed + 1)))
        accuracy = means(Runner(progress=False).run(trial.but(methods=methods, seed=seed)))
        pairs = zip(accuracy.index[::2], accuracy.index[1::2], strict=True)
        found += [signed_rank_tests(accuracy, ours, [rival]) for ours, rival in pairs]
    return pd.concat(found, ignore_index=True).round(4)


class Placebo(Study):
    """The simulations need the whole pool, so a smaller run shows its refits and nothing else."""

    def scores(self, *experiments):
        """Accuracy by data set, method and run, on the runs that the experiments share."""
        rows = self.rows(*experiments)
        wide = rows.pivot(index=["dataset", "method"], columns="split", values="accuracy")
        methods = [name for each in experiments for name in each.methods]
        wide = wide.reindex(list(product(SETS, methods))).dropna(axis=1)
        return wide.to_numpy().reshape(len(SETS), len(methods), -1)

    @exhibit
    def fit_pool(self):
        pools = [TEN_FOLD, WHOLE_SET, HALVES, HOLDOUT]
        self.rows(*pools, *map(not_redrawn, pools), MORE_SETTINGS, REAL_METHODS)

    @cached_property
    def over_stdp(self):
        """The gain of settings 1 to 20 over STDP, by data set and setting."""
        mean = self.scores(TEN_FOLD, MORE_SETTINGS).mean(axis=2)
        return pd.DataFrame(mean[:, 1:21] - mean[:, 21:], SETS).round(9)

    @cached_property
    def tuning(self):
        """False wins, by the number of settings tried and by how one is chosen."""
        scores = self.scores(TEN_FOLD, MORE_SETTINGS)[:, :21]
        rates = {
            n: {way: percent(wilcoxon(g) < 0.05) for way, g in tuned_gains(scores, n).items()}
            for n in N_TRIED
        }
        return pd.DataFrame(rates).T

    @cached_property
    def habits(self):
        """For each design, what becomes of its studies under each habit."""
        found = {}
        for paper, (pool, n_sets, n_runs, _) in DESIGNS.items():
            redrawn, fixed = (self.scores(e)[..., :n_runs] for e in (pool, not_redrawn(pool)))
            studies = {
                "none": simulate(redrawn, n_sets),
                "labelled rows not redrawn": simulate(fixed, n_sets),
                "tuned on the test rows": simulate(redrawn, n_sets, n_tried=5),
                "data sets chosen": simulate(redrawn, n_sets, choose_sets=True),
            }
            for habit, runs in studies.items():
                gains = runs.mean(axis=2).round(9)
                most = np.maximum((gains > 0).mean(axis=1), (gains < 0).mean(axis=1))
                found[habit, paper] = {
                    "wilcoxon": percent(wilcoxon(gains) < 0.05),
                    "t": percent(t_test(runs.reshape(len(runs), -1)) < 0.05),
                    "count": percent(most >= 0.75),
                    "lead": gains.mean(),
                    "spread": gains.mean(axis=1).std(),
                }
        return pd.DataFrame(found).T

    def by_design(self, outcome):
        wide = self.habits[outcome].unstack()
        return wide.loc[self.habits.index.unique(0), list(DESIGNS)]

    @cached_property
    def false_wins(self):
        by_ranks, by_t = self.by_design("wilcoxon"), self.by_design("t")
        names = ["runs taken as independent", "independent, and not redrawn"]
        return pd.concat([by_ranks[:2], by_t[:2].set_axis(names), by_ranks[2:]])

    @cached_property
    def fresh(self):
        return self.derived("placebo-fresh", fresh_studies)

    @conclusion
    def opening(self):
        best, rates = self.over_stdp.max(axis=1), self.false_wins.drop(columns="RSCNR")
        p = signed_rank_p(best.to_numpy())
        assert p < 0.01 and self.over_stdp.mean(axis=None) < 0
        say(f"""
            **The finding.** Our placebo drops a tenth of STDP's pseudo-labels at random. On average
            that *costs* {-self.over_stdp.mean(axis=None):.1f} points of accuracy. But if we try 20
            settings and report the best on each data set, it **beats STDP on {(best > 0).sum()} of
            {len(best)} data sets**, and Wilcoxon's test gives p = {p:.3f}. With 8 to 12 data sets,
            trying only five settings makes one of two equal methods a significant winner
            in {_span(rates.loc["tuned on the test rows"])} of studies. Choosing the data sets
            afterwards does so in {_span(rates.loc["data sets chosen"])}.
            [A simple protocol](#placebo-protocol) brings the rate back to 5%.
        """)

    @conclusion
    def picture(self):
        gains = self.over_stdp.loc[self.over_stdp.max(axis=1).sort_values(kind="stable").index]
        figure, (ax,) = panels([""], height=4)
        ax.axvline(0, color="black", linewidth=0.8)
        places = np.arange(len(gains))
        ax.plot(gains, places, "o", color=GREY, alpha=0.35, markersize=4, label="one setting")
        ax.plot(gains.max(axis=1), places, "D", color=RED, label="the best setting")
        ax.set_yticks(places, gains.index.map(title))
        ax.set_xlabel("the placebo's gain over STDP (points of accuracy)")
        add_legend(figure)
        show(
            figure,
            "For each data set, twenty grey dots around zero, with a red mark on the highest.",
            """A method that does nothing can win almost everywhere. Each dot is one setting of the
            placebo, averaged over five repeats of 10-fold cross-validation with 10% labelled. The
            dots of a row differ by chance alone. A table of the red marks would look like progress.""",
        )

    def designs(self):
        cells = {
            paper: {
                "data sets": n_sets,
                "runs": n_runs,
                "splits": splits,
                "labelled": f"{pool.ratios[0]:.0%}",
                "base": f"{pool.methods['Placebo 0'].estimator.n_neighbors}-NN",
            }
            for paper, (pool, n_sets, n_runs, splits) in DESIGNS.items()
        }
        caption = "The five designs, named after the papers whose sizes they take."
        table(pd.DataFrame(cells).T, "design", caption)

    @conclusion
    def habits_table(self):
        caption = f"""The false-win rate (%) under each habit, in {N_STUDIES:,} simulated studies a
            cell. It should be at most 5, and rates over 10 are bold. The third and fourth rows use a
            t-test over all runs, and the others Wilcoxon's test over the data sets. The simulation's
            own error is at most 1.6 points at 95% confidence, and 0.7 for a rate near 5."""
        table(self.false_wins, "habit", caption, digits=0, bold=self.false_wins > 10)

    @conclusion
    def same_labels(self):
        spread = self.by_design("spread")
        ratio = spread.loc["labelled rows not redrawn"] / spread.loc["none"]
        assert self.false_wins[:2].max(axis=None) < 5.5
        say(f"""
            This habit alone does not mislead Wilcoxon's test, because the luck on one data set is
            still independent of the luck on the next. But the luck of the one draw never averages
            out. The chance differences between two placebos grow {ratio.min():.1f} to
            {ratio.max():.1f} times as large, and a real lead is harder to see.
        """)

    @conclusion
    def independent_runs(self):
        rows = self.rows(TEN_FOLD).query("split < 50")
        pairs = [(f"Placebo {a}", f"Placebo {a + 1}") for a in SIX[::2]]
        plain, corrected = (
            pd.concat(paired_test(rows, *pair, corrected=flag) for pair in pairs)["p"] < 0.05
            for flag in (False, True)
        )
        rates = self.false_wins.drop(columns="RSCNR")
        say(f"""
            In the four larger designs, a t-test over all runs names a winner in
            {_span(rates.loc["runs taken as independent"])} of studies. If the runs also share their
            labelled rows, it does so in {_span(rates.loc["independent, and not redrawn"])}. The same fault
            affects a test on a single data set. For three pairs of placebos on each of our sets, with
            50 folds, the plain t-test finds {plain.sum()} of the {len(plain)} differences significant.
            The corrected test of [Nadeau and Bengio (2003)](../book/references.md#ref-nadeau), which
            `paired_test` makes, finds {corrected.sum() or "none"}.
        """)

    @conclusion
    def tuning_picture(self):
        figure, (ax,) = panels([""], height=3)
        looks = [(RED, "D"), (ORANGE, "s"), (BLUE, "^"), (GREEN, "o")]
        for (way, rates), (color, marker) in zip(self.tuning.items(), looks, strict=True):
            ax.plot(rates, color=color, marker=marker, label=way)
        ax.axhline(5, color="black", linestyle=":", linewidth=1)
        ax.set(xlabel="settings tried", ylabel="false wins (%)", xticks=N_TRIED, ylim=(0, 103))
        add_legend(figure, n_columns=2)
        show(
            figure,
            "Four curves of the false-win rate. Three rise with the number of settings tried.",
            """The false-win rate of Wilcoxon's test, for four ways to choose the placebo's setting.
            The design has 12 data sets and five repeats of 10-fold cross-validation. For "other
            folds", two repeats choose and the other three test. The dotted line is 5%.""",
        )
        each, other_folds, one, other_sets = (rates for _, rates in self.tuning.items())
        assert other_sets.max() < 5.5
        say(f"""
            Choosing between just two settings on each set already gives {each[2]:.0f}% false wins.
            Two simple remedies help, and are not enough. With 20 settings tried, keeping one for all
            sets still gives {one[20]:.0f}%. Choosing on other folds of the same data set gives
            {other_folds[20]:.0f}%, because the rows that chose the setting come back as test rows.
            Only the choice that is made on other data sets stays at {other_sets[20]:.0f}%.
        """)

    @conclusion
    def chosen_sets(self):
        lead = self.by_design("lead").loc["data sets chosen"]
        assert lead.idxmax() == "RSCNR"
        say(f"""
            Keeping the best of our 20 sets gives the placebo a mean lead of {lead.min():.1f} to
            {lead.max():.1f} points. The lead is largest in the design that reports only three sets.
        """)

    @conclusion
    def counting_table(self):
        caption = """The percentage of studies in which one of two equal methods has the higher mean
            on at least three quarters of the data sets."""
        table(self.by_design("count"), "habit", caption, digits=0)

    @conclusion
    def draws_table(self):
        cells = {}
        for paper, (pool, n_sets, n_runs, _) in DESIGNS.items():
            noise = simulate(self.scores(pool), n_sets, n_studies=1000)
            cells[paper] = {"runs": n_runs}
            for lead in (0.3, 1):
                draws = [n for n in DRAWS if n <= noise.shape[2]]
                enough = (n for n in draws if power(noise, lead, n) >= 80)
                needed = next(enough, f"over {draws[-1]}") if n_sets > 5 else "never"
                assert n_sets < 6 or (10 <= needed <= 20 if lead == 1 else needed not in draws)
                cells[paper][f"lead of {lead}:\nfound (%)"] = round(power(noise, lead, n_runs))
                cells[paper][f"lead of {lead}:\nruns needed"] = needed
        caption = f"""How often each design finds a real lead of 0.3 points or of 1 point with its own
            number of runs, and how many runs a data set it needs to find it in 80% of studies. We
            tried {listing(DRAWS)} runs, as far as the design's fits reach, in 1,000 studies each."""
        table(pd.DataFrame(cells).T, "design", caption)

    @cached_property
    def sources(self):
        """Sigma and tau for three pairs of methods."""
        twins, real = self.scores(HOLDOUT), self.scores(REAL_METHODS)
        stdp, edited, floor = real.transpose(1, 0, 2)
        pairs = {
            "two placebos": np.vstack([twins[:, a] - twins[:, a + 1] for a in SIX[::2]]),
            "STDPENN and STDP": edited - stdp,
            "STDP and its floor": stdp - floor,
        }
        return pd.DataFrame(map(spreads, pairs.values()), list(pairs), ["σ", "τ"])

    @conclusion
    def sets_table(self):
        cells = self.sources.copy()
        for lead, n_draws in product((0.3, 1), (5, 100)):
            variance = cells["τ"] ** 2 + cells["σ"] ** 2 / n_draws
            needed = np.ceil(variance * (2.8 / lead) ** 2).astype(int).clip(lower=6)
            cells[f"lead of {lead},\n{n_draws} runs"] = needed
        assert cells.iloc[-1, -1] > 36 and cells["lead of 0.3,\n100 runs"][:2].between(17, 23).all()
        caption = """The two spreads in points, measured on 100 random splits of our 20 data sets, and
            the number of data sets that equation (2) asks for. We never give fewer than the six that
            Wilcoxon's test needs. STDPENN is STDP with a real editor, and the floor is 3-NN on the
            labelled rows alone."""
        table(cells, "pair", caption)

    @conclusion
    def protocol_checked(self):
        mean = self.scores(HOLDOUT)[..., :30].mean(axis=2, keepdims=True)
        gains = simulate(mean, 10, n_studies=20_000)[..., 0]
        drawn, fresh = wilcoxon(gains), self.fresh["p"]
        cells = {
            "drawn from the stored fits": (f"{len(drawn):,}", with_interval(drawn < 0.05)),
            "fitted afresh": (len(fresh), with_interval(fresh < 0.05)),
        }
        caption = """The false-win rate of the protocol on ten data sets, with its 95% interval. The
            first row has 30 runs a set. The second has five, and each of its studies has two placebos
            that no other study uses, and goes through `Runner`, `means` and `signed_rank_tests`."""
        table(pd.DataFrame(cells, ["number", "false wins"]).T, "studies", caption)
        assert all(2 < percent(p < 0.05) <= 5 for p in (drawn, fresh))
        holds = (self.fresh["low"] <= 0) & (self.fresh["high"] >= 0)
        say(f"""
            The protocol keeps its promise. The rate is a little under 4.9%, because ties between the two
            methods make the test more cautious. It counts a win for either method, so a placebo of
            *yours* wins half as often. The 95% interval of the gain held the true value, zero, in
            {percent(holds):.0f}% of the fresh studies.
        """)


def _span(rates):
    return f"{rates.min():.0f}% to {rates.max():.0f}%"
