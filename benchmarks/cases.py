"""The measurements, each of which returns rows for a table."""

import os
import platform
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from shapes import EMBEDDINGS, GRID, LARGE, UNSEEN, Shape
from sklearn.ensemble import BaggingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import SelfTrainingClassifier

import srclib
from srclib.experiments import Experiment, Holdout, Runner, means
from srclib.tables import read_table

Rows = list[dict[str, Any]]
PEER = "scikit-learn"
METHODS = [
    name
    for name in srclib.__all__
    if hasattr(getattr(srclib, name), "get_params")
    and name not in ("GaussianBayes", "NearestNeighborVote", "SelfLabeler")  # only parts
]


def fit(name: str, X: np.ndarray, y: np.ndarray) -> Any:
    """Fit one of our estimators at its defaults, or a peer."""
    if name == PEER:
        return SelfTrainingClassifier(KNeighborsClassifier(3)).fit(X, y)
    if name == "pydpc":
        from pydpc import Cluster

        return Cluster(X, fraction=0.02, autoplot=False)
    model = getattr(srclib, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model.set_params(verbose=len(X) > 100_000).fit(X, y)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def peak_megabytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)


@cache
def warm_up(name: str) -> None:
    """Compile or load every kernel that a fit may need."""
    gridded = [Shape(4_000, 2, kind="blobs")] * (name in ("STDPM", "DensityPeaks"))
    for shape in Shape(100, 30), Shape(600), *gridded:
        X, y, new = shape.problem()
        getattr(fit(name, X, y), "predict", len)(new)


def race(names: list[str], peer: str, shape: Shape, n_turns: int = 5, patience: float = 2) -> Rows:
    """The least CPU time of each, taken in turns. The memory is the peak up to its first fit.

    A method drops out once it has used ``patience`` seconds, and the peer after four times as many.
    """
    for name in names:
        warm_up(name)
    X, y, new = shape.problem()
    times: dict[str, list[Any]] = {name: [] for name in [*names, peer]}
    megabytes, densities = {}, []
    for _ in range(n_turns):
        for name, past in times.items():
            if sum(seconds for seconds, _ in past) < patience * (4 if name == peer else 1):
                seconds, model = timed(partial(fit, name, X, y))
                predicts = hasattr(model, "predict")
                past.append((seconds, timed(partial(model.predict, new))[0] if predicts else None))
                megabytes.setdefault(name, peak_megabytes())
                if peer == "pydpc":
                    densities.append(model.density if name == peer else model.density_)
    for density in densities[1:]:
        np.testing.assert_allclose(density, densities[0], rtol=1e-9)
    best = {name: np.array(past, float).min(axis=0) for name, past in times.items()}
    facts = {"n": len(X), "features": X.shape[1], "peer_seconds": best[peer][0]}
    facts |= {"peer_predict": best[peer][1], "peer_megabytes": megabytes[peer]}
    return [
        {"method": name, "seconds": best[name][0], "predict": best[name][1]}
        | {"megabytes": megabytes[name], **facts}
        for name in names
    ]


def grid(shape: str) -> Rows:
    rows = race(METHODS, PEER, (GRID | UNSEEN)[shape], n_turns=2, patience=0.3)
    for row in rows:  # the methods share a process
        del row["megabytes"], row["peer_megabytes"]
    return [row | {"unseen": shape in UNSEEN} for row in rows]


def large(shape: str) -> Rows:
    problem, names = LARGE[shape]
    rows = race(names, PEER, problem)
    return [{key: value for key, value in row.items() if "predict" not in key} for row in rows]


def embeddings(rows: str) -> Rows:
    problem, names = EMBEDDINGS[rows]
    return race(names, PEER, problem, n_turns=3)


def prediction(rows: str) -> Rows:
    """The fit, and the first and second prediction, of a 3-NN vote among many labelled rows."""
    X, y, new = Shape(int(rows), 2, 3, labeled=1.0, kind="blobs").problem()
    found = []
    for name, model in {
        "srclib": srclib.NearestNeighborVote(3),
        PEER: KNeighborsClassifier(3),
    }.items():
        model.fit(X[:999], y[:999]).predict(new)  # compile
        steps = partial(model.fit, X, y), partial(model.predict, new), partial(model.predict, new)
        best = np.min([[timed(step)[0] for step in steps] for _ in range(3)], axis=0)
        found.append({"library": name, **dict(zip(["fit", "first", "second"], best, strict=True))})
    return found


def peers(peer: str) -> Rows:
    return race(["DensityPeaks"], peer, Shape(20_000))


def ensembles(name: str) -> Rows:
    """Against sslearn, with as many members and rounds. It keeps its own, quicker, Gini trees."""
    from sslearn import wrapper

    warm_up(name)
    X, y, _ = Shape(2_000, 384, 77, kind="embeddings").problem()
    seconds, ours = timed(partial(fit, name, X, y))
    theirs = {
        "CoBagging": wrapper.CoTrainingByCommittee(BaggingClassifier(None, 3), ours.n_iter_),
        "Rasco": wrapper.Rasco(),
        "DemocraticCo": wrapper.DemocraticCoLearning(),
    }[name].set_params(random_state=0)
    return [{"n": len(X), "seconds": seconds, "peer_seconds": timed(partial(theirs.fit, X, y))[0]}]


def reading(shape: str) -> Rows:
    """A CSV file of numbers with four decimals, against ``pandas.read_csv``."""
    X, y, _ = Shape(*(int(size.replace(",", "")) for size in shape.split("×"))).problem()
    frame = pd.DataFrame(X).add_prefix("x").assign(**{"class": np.array(["a", "b", ""])[y]})
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "table.csv"), index=False, float_format="%.4f")
        turns = [[timed(partial(r, path))[0] for r in (read_table, pd.read_csv)] for _ in range(5)]
    return [dict(zip(["seconds", "peer_seconds"], np.min(turns, axis=0), strict=True))]


def compilation(_: str) -> Rows:
    """With nothing cached: what each method's first fit adds to those before it."""
    work = {name: partial(warm_up.__wrapped__, name) for name in ["STDP", *METHODS]}
    return [{"method": name, "seconds": timed(go)[0] - timed(go)[0]} for name, go in work.items()]


def agreement(dataset: str) -> Rows:
    from sslearn.wrapper import TriTraining

    ours, theirs = (
        srclib.TriTraining(srclib.NearestNeighborVote(3)),
        TriTraining(KNeighborsClassifier(3)),
    )
    methods = {"srclib": ours, "sslearn": theirs}
    rows = Runner(n_jobs=1).run(Experiment("peer", [dataset], methods, splits=Holdout(20)))
    return means(rows).T.to_dict("records")


def machine(_: str) -> Rows:
    details = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    facts = {"processor": found[1] if found else platform.processor(), "cores": os.cpu_count()}
    packages = ("numpy", "numba", "scikit-learn", "pydpc", "sslearn")
    return [facts | {"python": platform.python_version()} | {p: version(p) for p in packages}]
