"""The measurements, each of which returns rows for a table."""

import os
import platform
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from shapes import EMBEDDINGS, GRID, LARGE, TASKS, UNSEEN, Shape
from sklearn.ensemble import BaggingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import SelfTrainingClassifier

import srclib
from srclib import command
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


class Turn(NamedTuple):
    """CPU seconds. ``predict`` is NaN for a model that does not predict."""

    fit: float
    predict: float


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
    if "verbose" in model.get_params():
        model.set_params(verbose=len(X) > 100_000)
    return model.fit(X, y)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def seconds(work: Callable[[], Any]) -> float:
    elapsed, _ = timed(work)
    return elapsed


def least_seconds(steps: Mapping[str, Callable[[], Any]], n_turns: int) -> dict[str, float]:
    turns = [{name: seconds(step) for name, step in steps.items()} for _ in range(n_turns)]
    return pd.DataFrame(turns).min().to_dict()


def peak_megabytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)


@cache
def warm_up(name: str) -> None:
    """Compile or load every kernel that a fit may need."""
    shapes = [Shape(100, 30), Shape(600)]
    if name in ("STDPM", "DensityPeaks"):
        shapes.append(Shape(4_000, 2, kind="blobs"))  # for the grid
    if name in ("SETRED", "STDPCEWS"):
        shapes.append(Shape(6_100, 30, 10))  # for the graph without a table
    for shape in shapes:
        X, y, new = shape.problem()
        take_turn(name, X, y, new)


def take_turn(name: str, X: np.ndarray, y: np.ndarray, new: np.ndarray) -> tuple[Turn, Any]:
    """The times to fit and to predict ``new``, and the model."""
    to_fit, model = timed(partial(fit, name, X, y))
    to_predict = seconds(partial(model.predict, new)) if hasattr(model, "predict") else np.nan
    return Turn(to_fit, to_predict), model


def race(names: list[str], peer: str, shape: Shape, n_turns: int = 5, patience: float = 2) -> Rows:
    """The least CPU time of each, taken in turns. The memory is the peak up to its first fit.

    A method drops out once it has used ``patience`` seconds, and the peer after four times as many.
    """
    for name in names:
        warm_up(name)
    X, y, new = shape.problem()
    turns: dict[str, list[Turn]] = {name: [] for name in [*names, peer]}
    megabytes: dict[str, int] = {}
    densities = []
    for _ in range(n_turns):
        for name, past in turns.items():
            allowed = 4 * patience if name == peer else patience
            if sum(turn.fit for turn in past) >= allowed:
                continue
            turn, model = take_turn(name, X, y, new)
            past.append(turn)
            megabytes.setdefault(name, peak_megabytes())
            if peer == "pydpc":
                densities.append(model.density if name == peer else model.density_)
    for density in densities[1:]:
        np.testing.assert_allclose(density, densities[0], rtol=1e-9)
    best = {name: Turn(*np.min(past, axis=0)) for name, past in turns.items()}
    return [
        {
            "method": name,
            "seconds": best[name].fit,
            "predict": best[name].predict,
            "megabytes": megabytes[name],
            "n": len(X),
            "features": X.shape[1],
            "peer_seconds": best[peer].fit,
            "peer_predict": best[peer].predict,
            "peer_megabytes": megabytes[peer],
        }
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


def tasks(task: str) -> Rows:
    """A whole call of the labeller in one process, against one fit of the peer on that table."""
    name, shape = TASKS[task]
    calls = {"safe": fit_and_predict, "compare": partial(srclib.compare, n_jobs=1), "label": label}
    call = calls[name]
    X, y, _ = Shape(600, shape.features, shape.classes).problem()
    call(X, y)  # compile
    X, y, _ = shape.problem()
    steps = {"seconds": partial(call, X, y), "peer_seconds": partial(fit, PEER, X, y)}
    return [{"labels": np.count_nonzero(y >= 0)} | least_seconds(steps, n_turns=2)]


def fit_and_predict(X: np.ndarray, y: np.ndarray) -> None:
    fit("SafeSelfLabeler", X, y).predict(X)


def label(X: np.ndarray, y: np.ndarray) -> None:
    """Save the table, and do one round of ``srclib label`` on it."""
    with tempfile.TemporaryDirectory() as folder:
        path = saved(X, y, folder)
        if command.main(["label", str(path), "--target", "class"]):
            raise RuntimeError("srclib label failed.")


def saved(X: np.ndarray, y: np.ndarray, folder: str) -> Path:
    """A CSV file of numbers with four decimals, and up to three classes."""
    frame = pd.DataFrame(X).add_prefix("x")
    frame["class"] = np.array(["a", "b", "c", ""])[y]
    path = Path(folder, "table.csv")
    frame.to_csv(path, index=False, float_format="%.4f")
    return path


def prediction(rows: str) -> Rows:
    """The fit, and the first and second prediction, of a 3-NN vote among many labelled rows."""
    X, y, new = Shape(int(rows), 2, 3, labeled=1.0, kind="blobs").problem()
    models = {"srclib": srclib.NearestNeighborVote(3), PEER: KNeighborsClassifier(3)}
    found = []
    for name, model in models.items():
        model.fit(X[:999], y[:999]).predict(new)  # compile
        steps = {
            "fit": partial(model.fit, X, y),
            "first": partial(model.predict, new),
            "second": partial(model.predict, new),
        }
        found.append({"library": name} | least_seconds(steps, n_turns=3))
    return found


def peers(peer: str) -> Rows:
    return race(["DensityPeaks"], peer, Shape(20_000))


def ensembles(name: str) -> Rows:
    """Against sslearn, with as many members and rounds. It keeps its own, quicker, Gini trees."""
    from sslearn import wrapper

    warm_up(name)
    X, y, _ = Shape(2_000, 384, 77, kind="embeddings").problem()
    our_seconds, ours = timed(partial(fit, name, X, y))
    theirs = {
        "CoBagging": wrapper.CoTrainingByCommittee(BaggingClassifier(None, 3), ours.n_iter_),
        "Rasco": wrapper.Rasco(),
        "DemocraticCo": wrapper.DemocraticCoLearning(),
    }[name].set_params(random_state=0)
    their_seconds = seconds(partial(theirs.fit, X, y))
    return [{"n": len(X), "seconds": our_seconds, "peer_seconds": their_seconds}]


def reading(shape: str) -> Rows:
    """``read_table`` against ``pandas.read_csv``."""
    n_rows, n_features = (int(size.replace(",", "")) for size in shape.split("×"))
    X, y, _ = Shape(n_rows, n_features).problem()
    with tempfile.TemporaryDirectory() as folder:
        path = saved(X, y, folder)
        steps = {"seconds": partial(read_table, path), "peer_seconds": partial(pd.read_csv, path)}
        return [least_seconds(steps, n_turns=5)]


def compilation(_: str) -> Rows:
    """With nothing cached: what each method's first fit adds to those before it."""
    found = []
    for name in dict.fromkeys(["STDP", *METHODS]):
        work = partial(warm_up.__wrapped__, name)
        first = seconds(work)
        found.append({"method": name, "seconds": first - seconds(work)})
    return found


def agreement(dataset: str) -> Rows:
    from sslearn.wrapper import TriTraining

    ours = srclib.TriTraining(srclib.NearestNeighborVote(3))
    theirs = TriTraining(KNeighborsClassifier(3))
    methods = {"srclib": ours, "sslearn": theirs}
    rows = Runner(n_jobs=1).run(Experiment("peer", [dataset], methods, splits=Holdout(20)))
    return means(rows).T.to_dict("records")


def machine(_: str) -> Rows:
    details = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    facts = {
        "processor": found[1] if found else platform.processor(),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
    }
    packages = ("numpy", "numba", "scikit-learn", "pydpc", "sslearn")
    return [facts | {package: version(package) for package in packages}]
