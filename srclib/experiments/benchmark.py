"""The one protocol under which the book compares all methods, and you can compare yours."""

from pathlib import Path

import pandas as pd
from sklearn.preprocessing import StandardScaler

from srclib.datasets import DATASETS
from srclib.experiments.experiment import FLOOR, REFERENCE, AllLabels, Experiment
from srclib.experiments.runner import Runner
from srclib.experiments.splits import Holdout
from srclib.loop import NearestNeighborVote
from srclib.methods.co_training import CoTraining, FeatureSplitCoTraining
from srclib.methods.ensembles import CoBagging, CoForest, Rasco
from srclib.methods.rscnr import RSC, RSCNR
from srclib.methods.self_training import MLSTE, SETRED, STSFCM, LabeledOnly, SelfTraining
from srclib.methods.slm_nnpso import SLMNNPSO
from srclib.methods.snnrce import SNNRCE
from srclib.methods.stdp import STDP, STDPAKNN, STDPCEWS, STDPENN, STDPINN, STDPMLM, STDPNF
from srclib.methods.stdpm import STDPM
from srclib.methods.stdtdt import STDTDT
from srclib.methods.tri_training import TriTraining

_BY_OWN_NAME = [STDTDT, STDPM, RSCNR, RSC, SETRED, MLSTE, STSFCM, STDP]
_BY_OWN_NAME += [STDPENN, STDPAKNN, STDPCEWS, STDPINN, STDPMLM, STDPNF, SNNRCE, Rasco]
_METHODS = {method.__name__: method for method in _BY_OWN_NAME} | {
    "SLM-NNPSO": SLMNNPSO,
    "Self-training": SelfTraining,
    "Tri-training": TriTraining,
    "Co-training": CoTraining,
    "Feature split": FeatureSplitCoTraining,
    "Co-bagging": CoBagging,
    "Co-forest": CoForest,
    FLOOR: LabeledOnly,
    REFERENCE: AllLabels,
}
_TABLES = [name for name, data in DATASETS.items() if not (data.synthetic or data.is_text)]

BENCHMARK = Experiment(
    "benchmark",
    sorted(name for name in _TABLES if not DATASETS[name].variant_of),
    {name: method(NearestNeighborVote(3)) for name, method in _METHODS.items()}
    | {"SNNRCE": SNNRCE(NearestNeighborVote(3), overrule=True)},  # as published, unlike our default
    ratios=[0.02, 0.05, 0.1, 0.3],
    splits=Holdout(n_repeats=5, test_share=0.25),
    preprocess=StandardScaler(),
    stratify=True,
)


def benchmark_results(like: Experiment | None = None) -> pd.DataFrame:
    """The stored fits of every method in the book's head-to-head, as ``Runner.run`` gives rows.

    ``like`` is your own ``BENCHMARK.but(...)``, with other methods and perhaps fewer data sets,
    ratios or repeats. Then only the rows that pair with yours are returned, without the methods
    that you name yourself. Any other change of protocol is an error.
    """
    folder = Path(__file__).with_name("results")  # where a wheel has them
    folder = folder if folder.exists() else Path(__file__).parents[2] / "data" / "results"
    parts = ["benchmark", "benchmark-others", "benchmark-safe", "benchmark-quota"]
    rows = pd.concat(map(Runner(folder).stored, parts), ignore_index=True)
    if like is None:
        return rows
    place = ["dataset", "ratio", "label_noise", "split", "spec"]
    # With the same method, equal keys mean the same data, protocol and splits.
    same = {"methods": {FLOOR: LabeledOnly()}, "measure": None, "timed": False}
    theirs, ours = (each.but(**same).keys()[place] for each in (like, BENCHMARK))
    if len(theirs.merge(ours)) < len(theirs):
        raise ValueError(
            f"{like.name!r} has fits that no stored row pairs with. Keep BENCHMARK's protocol, and "
            "choose among its ratios, its repeats and its data sets, given as a list of names."
        )
    return rows[~rows["method"].isin(list(like.methods))].merge(theirs.drop(columns="spec"))
