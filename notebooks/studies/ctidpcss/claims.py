"""The claims of the CTIDPCSS paper, each with its rule and our sentence on what happened."""

from functools import partial

import pandas as pd

from srclib.datasets import DATASETS
from srclib.experiments import means
from srclib.experiments.claims import REPLICATED, Leads, Untestable
from srclib.report import FLOOR, title
from srclib.report.notebook import listing
from studies import Claim, standing
from studies.ctidpcss.experiments import FIVE, GRID, NAMED, OTHER_RULES, RIVALS, TUNED
from studies.margins import margins, on_each, runs_from_to

ADVISED = [name for name, (q, k) in GRID.items() if q != 20 and k <= 8]
FALLING = ["htru2", "tic_tac_toe"]  # where the paper has accuracy fall with more labels


def paper_claims(study):
    readings = other_readings(study)
    complexity = Claim(
        "The running time of CTIDPCSS grows no faster than the square of the number of rows.",
        "2.6",
        Untestable("The derivation is lost, and we can time only our own code."),
    )
    return (
        on_accuracy(study, readings)
        | on_centres(study)
        | on_samples(study)
        | on_more_labels(study, readings)
        | {"complexity": complexity}
    )


def without(*names):
    return [name for name in NAMED if name not in names]


def other_readings(study):
    """The rows of every reading but that of the main tables, each under its name in words."""
    _, *others = study.readings.items()
    readings = {}
    for (scaling, splits, base, centers), rows in others:
        readings[f"{base} ({scaling} features, {splits} splits, centres from {centers})"] = rows
    adaptive = [study.scores(study.adaptive), study.named.query("dataset != 'wine'")]
    readings["naive Bayes that guards against tiny classes"] = pd.concat(adaptive)
    return readings


def lead_over_co_training(rows):
    accuracy = means(rows).rename(columns=title)
    return accuracy.loc["CTIDPCSS"] - accuracy.loc["Co-training"]


def on_the_three(study):
    """What happened on the three data sets of the main claim."""
    rows = study.named[study.named["dataset"].isin(TUNED)]
    best_on = standing(rows, "CTIDPCSS", RIVALS).best_on
    lead = lead_over_co_training(rows)
    guarded_lead = lead_over_co_training(study.scores(study.adaptive))
    text = f"""It has the highest accuracy on {len(best_on) or "none"} of these three. Its lead over
        plain co-training is {on_each(lead)}."""
    if lead["Wine"] < 0 <= guarded_lead["Wine"]:
        text += " That loss on Wine comes from our naive Bayes, which is poor on tiny classes."
    return text


def lead_on_each(verdict):
    return f"Its lead is {on_each(margins(verdict))}."


def lead_from_to(verdict):
    return f"Its lead {runs_from_to(margins(verdict))}."


def in_table_3(study, readings, text, rivals, datasets, **options):
    """The claim that CTIDPCSS beats some ``rivals`` on some ``datasets``."""
    at_a_tenth = {name: rows[rows["ratio"] == 0.1] for name, rows in readings.items()}
    rule = Leads("CTIDPCSS", rivals, where={"dataset": datasets})
    test = f"We compare the means on {listing(map(title, datasets))}."
    published = study.published(3)
    return Claim(
        text, "2.5", rule, study.named, at_a_tenth, test=test, published=published, **options
    )


def on_accuracy(study, readings):
    beats = partial(in_table_3, study, readings)
    return {
        "best": beats(
            """With 10% of the labels, CTIDPCSS is more accurate than its four rivals on seven of
            nine data sets, among them Wine, Abalone and HTRU2.""",
            RIVALS,
            TUNED,
            found=on_the_three(study),
            needs=["siphon"],
            bound=study.best_counts(),
            headline=True,
        ),
        "active": beats(
            """Except on Pima, CTIDPCSS is more accurate than CTALDPCWKNN, which asks a person for
            some labels.""",
            ["CTALDPCWKNN"],
            without("pima"),
            found=lead_on_each,
            needs=["siphon"],
            bound=study.best_counts(),
        ),
        "decision_graph": beats(
            """On every data set, CTIDPCSS is more accurate than the same method with centres from
            the decision graph (CTDPCSS).""",
            ["CTDPCSS"],
            NAMED,
            found=lead_from_to,
            needs=["siphon", "rival_rules"],
        ),
        "inflection": beats(
            """Except on Tic-Tac-Toe, CTIDPCSS is more accurate than the same method with centres
            from an inflection point (CTDPCCCASSSS).""",
            ["CTDPCCCASSSS"],
            without("tic_tac_toe"),
            found=lead_from_to,
            needs=["siphon", "rival_rules"],
        ),
    }


def on_centres(study):
    """The claims on Table 2 and Figure 4."""
    rows = study.named
    n_classes = rows["dataset"].map({name: DATASETS[name].n_classes for name in NAMED})
    others = [name for name in GRID if name not in ADVISED]
    return {
        "centers": Claim(
            """On Wine, Abalone and HTRU2, the siphon rule of CTIDPCSS comes closer to the number
            of classes than two other rules for counting cluster centres.""",
            "2.3",
            Leads("CTIDPCSS", OTHER_RULES, value="closeness", where={"dataset": TUNED}),
            rows.assign(closeness=-(rows["n_centers"] - n_classes).abs()),
            test="We compare the mean distances from the number of classes.",
            needs=["siphon", "rival_rules"],
            unit="centres",
        ),
        "settings": Claim(
            """The accuracy of CTIDPCSS is relatively high with 10 to 15 or 25 to 30 candidate
            centres, and 5 to 8 neighbours.""",
            "2.2",
            Leads(ADVISED, [others], on="most"),
            study.gridded,
            found=lambda verdict: f"The lead of these settings is {on_each(margins(verdict))}.",
            test="We compare their mean with that of the other settings.",
            needs=["siphon"],
        ),
    }


def on_samples(study):
    """The claims on Figure 5."""
    rows = study.scores(study.by_sample)
    accuracy = means(rows)
    own = accuracy.loc["q = 30"]
    floor = accuracy.loc[FLOOR]
    by_size = rows[rows["method"] == "q = 30"]
    return {
        "candidates": Claim(
            """On each of five samples of Wine, CTIDPCSS is more accurate with 30 candidate centres
            than with all rows as candidates.""",
            "2.4",
            Leads("q = 30", ["q = n"]),
            rows.assign(dataset=rows["dataset"] + " of Wine"),
            found=lead_from_to,
            test="We compare the means on each sample.",
            needs=["siphon"],
        ),
        "sample_size": Claim(
            "CTIDPCSS is more accurate on larger samples of Wine.",
            "2.4",
            Leads("100%", ["20%"]),
            by_size.assign(method=by_size["dataset"], dataset="wine"),
            found=f"""It has {own["20%"]:.0f}% on a fifth of Wine, and {own["100%"]:.0f}% on all of
                it.""",
            test="We compare the whole set with the smallest sample.",
            floor_too=bool(floor["100%"] > floor["20%"]),
        ),
    }


def mean_of_five(rows):
    five = rows[rows["method"].isin(FIVE)]
    return five.groupby(["dataset", "ratio", "split"], sort=False)["accuracy"].mean().reset_index()


def on_more_labels(study, readings):
    """The claims on Figure 6. The paper describes the five methods together."""
    swept = {name: rows for name, rows in readings.items() if (rows["ratio"] == 0.5).any()}
    other_means = {name: mean_of_five(rows) for name, rows in swept.items()}
    floor = study.swept[study.swept["method"] == FLOOR]

    def changes(text, datasets, falls):
        rule = Leads(0.5, [0.1], "ratio", falls, where={"dataset": datasets, "ratio": [0.1, 0.5]})
        sign = -1 if falls else 1
        return Claim(
            text,
            "2.7",
            rule,
            mean_of_five(study.swept),
            other_means,
            found=lambda verdict: f"Their accuracy changes by {on_each(sign * margins(verdict))}.",
            test="We average the five methods.",
            floor_too=rule.judge(floor).outcome == REPLICATED,
        )

    return {
        "more_labels": changes(
            """Except on HTRU2 and Tic-Tac-Toe, CTIDPCSS and its four rivals are more accurate with
            50% of the labels than with 10%.""",
            without(*FALLING),
            falls=False,
        ),
        "fall": changes(
            """On HTRU2 and Tic-Tac-Toe, CTIDPCSS and its four rivals are less accurate with 50% of
            the labels than with 10%.""",
            FALLING,
            falls=True,
        ),
    }
