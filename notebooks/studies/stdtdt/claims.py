"""The claims of the STDTDT paper, each with its rule and our sentence on what happened."""

from functools import partial

import pandas as pd

from srclib.experiments.claims import REPLICATED, Dips, Leads, Untestable
from srclib.report import FLOOR, title
from srclib.report.notebook import listing, signed
from studies import Claim, standing
from studies.margins import first_in, margins, on_each, runs_from_to
from studies.stdtdt.paper import GRID, RATIOS, REAL, SEVEN, UNAIDED
from studies.stdtdt.readings import OURS

claim = partial(Claim, needs=["membership"])

# A verdict may name a reading on the scoreboard, where its short name would be a riddle.
IN_WORDS = {
    "each class's nearest row by 1/d": "a membership from the distance to each class's nearest row",
    "each class's nearest row by 1/d²": "a membership from the square of that distance",
}


def on(*datasets):
    return {"dataset": list(datasets)}


def of_stdtdt_on(*datasets):
    return {"method": ["STDTDT"], "dataset": list(datasets)}


def paper_claims(study):
    readings = study.reading_rows()
    others = {IN_WORDS.get(name, name): rows for name, rows in readings.items() if name != OURS}
    curves = study.curve_rows()
    return (
        on_the_rivals(study, others)
        | on_the_parts(study, others)
        | on_more_labels(curves)
        | on_the_dips(curves, study.rows(study.pca))
        | on_the_parameters(study)
    )


def on_the_rivals(study, readings):
    rows = study.real_rows()
    rivals = rows[rows["method"].isin(UNAIDED)]
    among_rivals = {name: pd.concat([part, rivals]) for name, part in readings.items()}
    guesses = standing(rows, "STDTDT", UNAIDED, "pseudo_accuracy")
    return {
        "best": claim(
            "STDTDT is more accurate than the other self-training methods on every data set.",
            "3.2",
            Leads("STDTDT", UNAIDED, where=on(*REAL)),
            rows,
            among_rivals,
            found=standing(rows, "STDTDT", UNAIDED).sentence(),
            test=f"We ask for the highest mean, STDPINN aside, on {listing(map(title, REAL))}.",
            published=study.published(3, 4),
            headline=True,
        ),
        "pseudo": claim(
            "STDTDT's pseudo-labels are more accurate than its rivals' on every data set.",
            "3.2",
            Leads("STDTDT", UNAIDED, value="pseudo_accuracy", where=on(*REAL)),
            rows,
            among_rivals,
            found=guesses.sentence("share of right pseudo-labels"),
            test="We ask the same as for Tables 3 and 4.",
            published=study.published(5, 6),
        ),
    }


def helps_on(verdict):
    gains = margins(verdict)
    return f"""It helps on {(gains > 0).sum()} of {len(gains)} data sets. Its effect {runs_from_to(gains)}."""


def on_the_parts(study, readings):
    rows = study.real_rows()

    def beats(text, ablation):
        rule = Leads("STDTDT", [ablation], where=on(*REAL))
        test = f"We compare it with {ablation} on each real data set."
        published = study.published(7)
        return claim(
            text, "3.5", rule, rows, readings, found=helps_on, test=test, published=published
        )

    return {
        "outliers": on_outliers(rows),
        "threshold": beats(
            "The dynamic threshold is better than a fixed one (STDTDT2) on every data set.",
            "STDTDT2",
        ),
        "test": beats(
            "The difference test is better than no test (STDTDT3) on every data set.", "STDTDT3"
        ),
    }


def on_outliers(rows):
    """The claim can be tested only if the labelled rows include outliers."""
    text = "Dropping labelled outliers helps slightly on Ecoli, Pima, Segmentation and Vehicle."
    rows = rows[rows["dataset"].isin(["ecoli", "pima", "segmentation", "vehicle"])]
    fits = rows.set_index(["method", "dataset", "split"])[["n_pseudo", "n_correct"]].sort_index()
    is_changed = fits.loc["STDTDT"].ne(fits.loc["STDTDT1"]).any(axis=1)
    if is_changed.mean() >= 0.05:
        return claim(text, "3.5", Leads("STDTDT", ["STDTDT1"]), rows, found=helps_on)
    reason = f"""Our labelled rows almost never include an outlier. Dropping outliers changes only
        {is_changed.sum()} of our {len(is_changed)} fits on these data sets."""
    return Claim(text, "3.5", Untestable(reason))


def on_more_labels(rows):
    rising = [name for name in REAL if name not in ("breast", "german", "indian_liver")]
    floor_rises = Leads(0.5, [0.05], by="ratio", where={"method": [FLOOR], "dataset": rising})
    rivals = [name for name in UNAIDED if name in SEVEN]
    return {
        "ratios": claim(
            "With 5% to 50% of the rows labelled, STDTDT usually beats its rivals.",
            "3.3",
            Leads("STDTDT", rivals, on="most", where=on(*REAL)),
            rows,
            found=first_in,
            test="We ask for the highest mean, STDPINN aside, on the ten real data sets.",
        ),
        "rises": claim(
            f"Accuracy rises with more labels on {listing(map(title, rising))}.",
            "3.3",
            Leads(0.5, [0.05], by="ratio", where=of_stdtdt_on(*rising)),
            rows,
            found=lambda verdict: f"STDTDT's change {runs_from_to(margins(verdict))}.",
            test="We compare 50% labelled with 5% on each.",
            floor_too=floor_rises.judge(rows).outcome == REPLICATED,
        ),
    }


def depths(verdict):
    return f"""A dip's depth is the smaller of its fall and its rise, and is negative if there is no
        dip. STDTDT's is
        {on_each(margins(verdict))}."""


def on_the_dips(rows, after_pca):
    test = "The fall after 15% labelled and the rise to 50% must both exceed chance."
    return {
        "dips": claim(
            "On Breast and Indian Liver, accuracy falls and then rises as labels grow past 15%.",
            "3.3",
            Dips(0.15, where=of_stdtdt_on("breast", "indian_liver")),
            rows,
            found=depths,
            test=test,
        ),
        "pseudo_dips": claim(
            "On Indian Liver, the pseudo-labels' accuracy also falls and then rises.",
            "3.4",
            Dips(0.15, value="pseudo_accuracy", where=of_stdtdt_on("indian_liver")),
            rows,
            found=lambda verdict: f"The depth of STDTDT's dip is {signed(verdict.effect)} points.",
            test=test,
        ),
        "pca": on_pca(rows, after_pca),
    }


def on_pca(rows, after_pca):
    """The claim can be tested only if there is a dip before PCA."""
    text = "On Breast, halving the number of features by PCA removes the dip in accuracy."
    on_breast = of_stdtdt_on("breast")
    if Dips(0.15, where=on_breast).judge(rows).outcome != REPLICATED:
        return Claim(text, "3.4", Untestable("Our curve for Breast has no dip to remove."))
    later = [ratio for ratio in RATIOS if ratio > 0.15]
    never_falls = Leads(0.15, later, by="ratio", lower=True, where=on_breast)
    return claim(text, "3.4", never_falls, after_pca)


def on_the_parameters(study):
    rows = study.rows(study.grid)
    best = study.published(8).set_index("dataset")
    small_k = [name for name, (K, _) in GRID.items() if K < 5]
    high_threshold = [name for name, (_, T0) in GRID.items() if T0 > 4]
    need_large_k = ["ecoli", "indian_liver", "wine_quality_red", "pima", "german"]

    def all_but(settings):
        return [name for name in GRID if name not in settings]

    return {
        "small_k": claim(
            f"A neighbourhood size K under 5 is worse on {listing(map(title, need_large_k))}.",
            "3.6",
            Leads(small_k, [all_but(small_k)], lower=True, where=on(*need_large_k)),
            rows,
            found=lambda verdict: f"The effect of a larger K {runs_from_to(margins(verdict))}.",
            test="We compare the mean over all settings with K under 5 with that over the others.",
            published=f"""In its Table 8, the best K is 5 or more on
                {(best.loc[need_large_k, "K"] >= 5).sum()} of these data sets.""",
        ),
        "high_threshold": claim(
            "On Segmentation and Wine Quality Red, a higher starting threshold T₀ helps.",
            "3.6",
            Leads(
                high_threshold,
                [all_but(high_threshold)],
                where=on("segmentation", "wine_quality_red"),
            ),
            rows,
            found=lambda verdict: f"Raising it changes accuracy by {on_each(margins(verdict))}.",
            test="We compare the mean over all settings with T₀ above 4 with that over the others.",
            published=f"""In its Table 8, the best T₀ is {best.loc["wine_quality_red", "T0"]:.0f} on
                Wine Quality Red, but {best.loc["segmentation", "T0"]:.0f} on Segmentation.""",
        ),
    }
