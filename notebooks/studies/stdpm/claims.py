"""What the STDPM paper claims."""

from itertools import product
from typing import NamedTuple

from srclib.experiments.claims import BestWithin, Leads, Steadier, Untestable
from srclib.report import title
from srclib.report.notebook import listing
from studies import Claim, standing
from studies.readings import renamed


class Cell(NamedTuple):
    alpha: int
    beta: float


RIVALS = ["SETRED", "STDP", "STDPCEWS", "STSFCM"]
GRID = {f"α={a} β={b / 10}": Cell(a, b / 10) for a, b in product(range(1, 11), repeat=2)}
FEW = {"dataset": ["banknote", "hepatitis", "ionosphere", "yale"], "ratio": [0.05, 0.1, 0.15]}
KERNELS = {"gaussian": "Gaussian", "cutoff": "cut-off"}
NEEDS = ["membership"]


def with_average_rival(rows):
    pooled = rows.replace({"method": dict.fromkeys(RIVALS, "the average rival")})
    return pooled.groupby(["dataset", "ratio", "split", "method"])["accuracy"].mean().reset_index()


def other_readings(study):
    if not study.is_guessed("membership"):
        return {}
    return {
        f"formula {reading.formula} (β = {reading.beta}, {KERNELS[reading.kernel]} kernel, "
        f"{reading.features} features)": rows
        for reading, rows in study.combinations.items()
        if not study.is_ours(reading)
    }


def on_the_scores(study, rows, readings):
    def is_first(text, value, score, headline=False):
        return Claim(
            text,
            "3.2",
            Leads("STDPM", RIVALS, value=value),
            rows,
            readings,
            found=standing(rows, "STDPM", RIVALS, value).sentence(score),
            test=f"We ask for the highest mean on {listing(map(title, rows['dataset'].unique()))}.",
            needs=NEEDS,
            published=study.published(5, 6),
            headline=headline,
        )

    return {
        "accuracy": is_first(
            "STDPM is the most accurate of five methods on each of eight data sets.",
            "accuracy",
            "accuracy",
            headline=True,
        ),
        "f_score": is_first(
            "STDPM has the highest F-score of five methods on each of eight data sets.",
            "macro_f1",
            "F-score",
        ),
    }


def on_the_cost(study, rows, readings):
    return {
        "rounds": Claim(
            "STDPM needs relatively few rounds.",
            "3.4",
            Leads("STDPM", ["STDP", "STDPCEWS"], value="n_rounds", lower=True, on="most"),
            rows,
            readings,
            test="We ask for fewer than STDP and STDPCEWS, which walk the same tree, on most data sets.",
            needs=NEEDS,
            published=study.published(7),
            unit="rounds",
        ),
        "speed": Claim(
            "STDPM is a little slower than STDP, and faster than SETRED and STDPCEW on larger data.",
            "3.4",
            Untestable("The claim is about the authors' programs, which we do not have."),
        ),
    }


def on_the_figures(study):
    swept = study.rows(study.ratios)
    variants = {
        wording: renamed(swept, {name: "STDPM"}, RIVALS)
        for name, wording in {"β = 0.7": "β = 0.7", "reflected": "formula A"}.items()
        if name in study.ratios.methods
    }
    return {
        "few_labels": Claim(
            """With under 20% of the rows labelled, STDPM is among the more accurate methods on
            Banknote, Hepatitis, Ionosphere and Yale.""",
            "3.3",
            Leads("STDPM", ["the average rival"], where=FEW),
            with_average_rival(swept),
            {name: with_average_rival(part) for name, part in variants.items()},
            test="We ask that it is above the mean of its rivals, with 5%, 10% and 15% labelled.",
            needs=NEEDS,
        ),
        "steadier": Claim(
            "As the share of labels grows, STDPM's accuracy fluctuates less than its rivals'.",
            "3.3",
            Steadier("STDPM", RIVALS, on="most"),
            swept,
            variants,
            test="We ask that its curve strays least from a smooth trend, on most data sets.",
            needs=NEEDS,
        ),
        "alpha": Claim(
            "On each data set, STDPM is most accurate with a cut-off percentage α of at most 5.",
            "3.5",
            BestWithin([name for name, cell in GRID.items() if cell.alpha <= 5]),
            study.rows(study.grid),
            test="We ask that no cell with α > 5 beats the best one with α ≤ 5.",
            needs=NEEDS,
        ),
    }


def claims(study):
    rows = study.rows(study.main)
    readings = other_readings(study)
    return (
        on_the_scores(study, rows, readings)
        | on_the_cost(study, rows, readings)
        | on_the_figures(study)
    )
