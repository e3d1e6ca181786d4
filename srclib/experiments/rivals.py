"""The rivals of a new method, whose thirty runs come with srclib, and how to run beside them."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from srclib.datasets import DATASETS
from srclib.experiments.benchmark import BENCHMARK, shipped_folder
from srclib.experiments.checking import check, tree_rounding
from srclib.experiments.experiment import FLOOR, Experiment
from srclib.experiments.fitting import fit_all
from srclib.experiments.splits import Holdout
from srclib.experiments.store import Journal, Store, matching, presented, without
from srclib.loop import NearestNeighborVote
from srclib.methods.self_training import LabeledOnly
from srclib.methods.spreading import LabelSpreader

PAPERS = ["STDTDT", "STDPM", "SLM-NNPSO", "RSCNR", "CTIDPCSS"]
CLASSICS = ["Self-training", "SETRED", "STDP", "Co-training", "Tri-training"]
RIVALS_FLOOR = "3-NN"
MAIN_RATIO = 0.1
CHECK_SECONDS = 0.5  # beyond the one refit that every method gets

RIVALS = {name: BENCHMARK.methods[name] for name in [*PAPERS, *CLASSICS]} | {
    "LabelSpreader": LabelSpreader(NearestNeighborVote(3)),
    "Extra trees": LabeledOnly(ExtraTreesClassifier()),
    RIVALS_FLOOR: BENCHMARK.methods[FLOOR],
}
SMALL_DATASETS = [
    name
    for name in BENCHMARK.datasets
    if not DATASETS[name].needs_download and DATASETS[name].shape[0] <= 2500
]

BY_NOISE = BENCHMARK.but(
    name="rivals-noise",
    datasets=SMALL_DATASETS,
    methods=RIVALS,
    splits=Holdout(n_repeats=30, test_share=0.25),
    ratios=[MAIN_RATIO],
    label_noise=[0, 0.1, 0.3],
)
BY_RATIO = BY_NOISE.but(name="rivals-ratios", ratios=[0.02, 0.05, 0.3], label_noise=0)


def run_beside_shipped(
    experiments: Sequence[Experiment], folder: Path, n_jobs: int, progress: bool
) -> list[pd.DataFrame]:
    """Each experiment's rows: from ``folder``, from those that come with srclib, or fitted now.

    A row is taken only if its key is the same, which covers the data, the protocol and the method,
    and only if a sample of that method's rows still comes out the same on this machine.
    """
    stores = [Store(shipped_folder(), stored.name) for stored in (BY_NOISE, BY_RATIO)]
    for store in stores:
        store.read()
    return [_run(experiment, stores, folder, n_jobs, progress) for experiment in experiments]


def _run(
    experiment: Experiment, stores: list[Store], folder: Path, n_jobs: int, progress: bool
) -> pd.DataFrame:
    declaration = experiment.declaration()
    keys = experiment.keys(declaration)

    journal = Journal(folder / experiment.name, tag="")
    earlier = matching(keys, journal.resumable())
    own = _reproducible(experiment, earlier)
    if len(own) < len(earlier):
        stale = without(earlier, own)
        journal.replace(*(without(part, stale) for part in journal.resumable()))

    shipped = matching(without(keys, own), [store.rows for store in stores])
    other_rounding = any(store.roundings != [tree_rounding()] for store in stores)
    shipped = _reproducible(experiment, shipped, other_rounding)

    missing = without(without(keys, own), shipped)
    fitted = fit_all(experiment, missing, n_jobs, progress, journal)
    if len(fitted):
        journal.replace(pd.concat(journal.resumable()))  # one file in place of many
    return presented(matching(keys, [own, shipped, fitted]), declaration)


def _reproducible(
    experiment: Experiment, rows: pd.DataFrame, other_rounding: bool = False
) -> pd.DataFrame:
    refits = check(experiment, rows, CHECK_SECONDS, other_rounding)
    differing = list(refits.loc[refits["differs"], "method"].unique())
    if differing:
        print(
            f"{differing} no longer give their stored results, and are fitted again. A package has "
            "changed, or they draw random numbers without a random_state."
        )
    return rows[~rows["method"].isin(differing)]
