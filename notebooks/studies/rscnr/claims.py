"""What the RSCNR paper claims."""

from srclib.experiments import means
from srclib.experiments.claims import Leads, Untestable
from srclib.report import title
from srclib.report.notebook import listing, signed
from studies import Claim
from studies.rscnr.gaussians import N_TEST

METHOD = ["sets", "noise"]  # the text describes equation (6) in words, so that is a reading


def other_readings(study):
    if not study.is_open:
        return {}
    return {
        f"Reg as {reading.noise}, sets of {reading.sizes} rows, ties settled by {reading.overlap} "
        f"and {reading.features} features": rows
        for reading, rows in study.combinations.items()
        if not study.is_ours(reading)
    }


def on_real_data(study):
    rows = study.rows(study.main)
    accuracy = means(rows)
    leads = accuracy.loc["RSCNR"] - accuracy.loc["RSC"]
    by_set = listing(f"{signed(lead)} on {title(name)}" for name, lead in leads.items())
    return {
        "real": Claim(
            "RSCNR is more accurate than RSC on the Liver (bupa), Heart and Glass data.",
            "4.2",
            Leads("RSCNR", ["RSC"]),
            rows,
            other_readings(study),
            found=f"Its lead over RSC, in points of accuracy, is {by_set}.",
            needs=METHOD,
            published=study.published(2),
            headline=True,
        ),
    }


def on_the_gaussians(study):
    own_trials = study.trials[study.trials["method"] == "RSCNR"].drop(columns="method")
    kinds = ["false rows", "true rows"]
    boundary = own_trials.melt(["dataset", "split"], kinds, "method", "left_out")
    left_out = own_trials[kinds].mean()
    return {
        "gaussians": Claim(
            "On two Gaussian classes with added noise, RSCNR is more accurate than RSC.",
            "4.1",
            Leads("RSCNR", ["RSC"], value="right"),
            study.trials,
            found=lambda verdict: f"Its lead is {signed(verdict.effect)} of {N_TEST} test rows.",
            test="We ask for a higher mean over the draws.",
            needs=[*METHOD, "gaussians"],
            unit="rows",
        ),
        "boundary": Claim(
            "On the noisy Gaussians, RSCNR removes false boundary rows and keeps the true ones.",
            "4.1",
            Leads("false rows", ["true rows"], value="left_out"),
            boundary,
            found=f"""It leaves out {left_out["false rows"]:.0f}% of the false rows, and
                {left_out["true rows"]:.0f}% of the true ones.""",
            test="""A row within one unit of the boundary is false if it is noise or lies on the
                wrong side. We ask only that a larger share of those is left out.""",
            needs=[*METHOD, "gaussians"],
        ),
    }


def claims(study):
    speed = Claim(
        "By removing noise, RSCNR makes training more efficient.",
        "3",
        Untestable("The claim is about the authors' program, and the paper reports no times."),
    )
    return on_real_data(study) | on_the_gaussians(study) | {"speed": speed}
