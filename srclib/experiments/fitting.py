"""Make fits in parallel. A unit of work is all the wanted fits on one split of one data set."""

import time
import traceback
import warnings
from collections.abc import Iterator, Mapping
from copy import deepcopy
from enum import Enum
from functools import cache
from itertools import islice
from math import fsum, nan
from typing import Any

import numpy as np
import pandas as pd
from numba.core.event import install_recorder
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed  # these pass warning filters to workers
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from srclib._parameters import seeded
from srclib._types import Data, Ints
from srclib.experiments.experiment import KEY, AllLabels, Experiment, Fold
from srclib.experiments.folds import make_folds, with_noise
from srclib.experiments.splits import Split, seed_of
from srclib.experiments.store import COMPUTED, Journal, in_order
from srclib.geometry import GeometryCache
from srclib.loop import AsksOracle, SemiSupervisedClassifier

Row = dict[str, Any]
Blank = Enum("Blank", ["SEED", "MEMORY"])  # what a template leaves for each fit to fill in
_thread_pools = cache(ThreadpoolController)


class FailedFitsError(RuntimeError):
    """Some fits raised. The others are kept for the next run."""


def fit_all(
    experiment: Experiment,
    keys: pd.DataFrame,
    n_jobs: int = 1,
    progress: bool = False,
    journal: Journal | None = None,
) -> pd.DataFrame:
    """A result row for each key. The journal gets the finished rows every two seconds."""
    if keys.empty:
        return in_order(keys[KEY])
    done: list[Row] = []
    failed: list[Row] = []
    n_saved, saved_at, tasks = 0, 0.0, _tasks(experiment, keys)
    bar = tqdm(desc=experiment.name, total=len(keys), unit="fit", disable=not progress)
    try:
        with bar, warnings.catch_warnings():
            # joblib replaces a worker whose memory has grown. No fit is lost.
            warnings.filterwarnings("ignore", "A worker stopped while some", module="joblib")
            for rows in _in_parallel(iter(tasks), n_jobs):
                for row in rows:
                    (done if "n_test" in row else failed).append(row)
                bar.update(len(rows))
                if journal and time.monotonic() > saved_at + 2:
                    journal.add(pd.DataFrame(done[n_saved:]))
                    n_saved, saved_at = len(done), time.monotonic()
    finally:
        if journal:
            journal.add(pd.DataFrame(done[n_saved:]))
    if failed:
        methods = list(dict.fromkeys(row["method"] for row in failed))
        where = ", ".join(f"{name}={failed[0][name]}" for name in KEY if name != "spec")
        raise FailedFitsError(
            f"{len(failed)} of {len(keys)} fits failed, all of them of {methods}. The first had "
            f"{where}:\n\n{failed[0]['traceback']}"
        )
    return in_order(pd.DataFrame(done))


def _tasks(experiment: Experiment, keys: pd.DataFrame) -> list[Any]:
    # Workers get arrays, so they need no data files; and a missing file fails before any fit.
    data = {name: experiment.data(name) for name in keys["dataset"].unique()}
    templates = {name: _template(experiment.methods[name]) for name in keys["method"].unique()}
    light, tasks = experiment.but(datasets=[], methods={}), []
    groups: dict[tuple[str, int], list[Row]] = {}
    for key in keys[KEY].to_dict("records"):
        groups.setdefault((key["dataset"], key["split"]), []).append(key)
    for (name, number), group in groups.items():
        fixed = partitions.splits[number] if (partitions := experiment.partitions(name)) else None
        tasks.append(delayed(fit_split)(light, templates, *data[name], fixed, group))
    return tasks


def _in_parallel(tasks: Iterator[Any], n_jobs: int) -> Iterator[list[Row]]:
    try:
        parallel = Parallel(n_jobs, return_as="generator_unordered")
    except ValueError:  # this backend returns nothing until it has everything
        while batch := list(islice(tasks, 64)):
            yield from Parallel(n_jobs)(batch)
    else:
        yield from parallel(tasks)


def _template(method: BaseEstimator) -> BaseEstimator:
    """The method with blanks for its unset seeds. To clone it for each fit would cost too much."""
    model = seeded(clone(method), Blank.SEED)  # type: ignore[arg-type]
    settings = {"memory": Blank.MEMORY, "unlabeled": -1}
    for part in [model, *model.get_params().values()]:
        if isinstance(part, SemiSupervisedClassifier):
            taken = settings.keys() & part.get_params()  # a subclass's `__init__` may lack them
            part.set_params(**{name: settings[name] for name in taken})
    return model


def fit_split(
    experiment: Experiment,
    templates: Mapping[str, BaseEstimator],
    X: Data,
    y: Ints,
    fixed: Split | None,
    keys: list[Row],
) -> list[Row]:
    """A result row for each key, or a row with a ``traceback``."""
    number, rows = keys[0]["split"], []
    memory = None if experiment.timed else GeometryCache()
    fit_seed, noise_seed = (seed_of(experiment.seed, number, use) for use in (4, 6))
    declared = {} if fixed else {float(ratio): ratio for ratio in experiment.ratios}  # ints count
    ratios = {declared.get(ratio, ratio) for ratio in (float(key["ratio"]) for key in keys)}
    supervised: set[str] = set()

    def fit(name: str, fold: Fold) -> Row:
        model = deepcopy(templates[name], {id(Blank.SEED): fit_seed, id(Blank.MEMORY): memory})
        given = (fold.y_train if isinstance(model, AllLabels) else fold.y_given).copy()
        X_fit, y_fit = fold.X_train.copy(), given.copy()  # a method may write to its input
        if name in supervised:
            X_fit, y_fit = X_fit[given >= 0], given[given >= 0]
        asks = experiment.oracle and isinstance(model, AsksOracle)
        seconds = _timed_fit(model, X_fit, y_fit, **({"oracle": fold.y_train} if asks else {}))
        if name not in supervised and _took_unlabeled_for_a_class(model, fold):
            supervised.add(name)
            return fit(name, fold)
        row = _scores(model, fold, given) | {"seconds": seconds}
        measured = experiment.measure(model, fold) if experiment.measure else {}
        if taken := sorted(measured.keys() & {*KEY, *COMPUTED}):
            raise ValueError(f"measure returns {taken}, which the runner sets. Use other names.")
        return row | measured

    with _thread_pools().limit(limits=1):  # the runner spreads fits over the cores
        folds = make_folds(experiment, X, y, number, ratios, fixed)
        for key in keys:
            fold = folds[key["ratio"]]
            fold = fold._replace(y_given=with_noise(fold.y_given, key["label_noise"], noise_seed))
            try:
                with install_recorder("numba:compiler_lock") as compiling:
                    row = fit(key["method"], fold)
                if compiling.buffer:  # that time is not the method's
                    row = fit(key["method"], fold)
                rows.append(row | key)
            except Exception:  # the runner reports it, after the other fits
                rows.append(key | {"traceback": traceback.format_exc()})
    return rows


def _timed_fit(model: BaseEstimator, X: Data, y: Ints, **extras: Ints) -> float:
    wall, cpu = time.perf_counter(), time.thread_time()
    model.fit(X, y, **extras)
    cpu, wall = time.thread_time() - cpu, time.perf_counter() - wall
    # Windows counts CPU time in ticks of 16 ms, so a short fit reads as nothing or as a whole tick.
    return float(f"{min(cpu or wall, wall):.3g}")


def _took_unlabeled_for_a_class(model: BaseEstimator, fold: Fold) -> bool:
    return -1 in (model.classes_ if hasattr(model, "classes_") else model.predict(fold.X_train))


def _scores(model: BaseEstimator, fold: Fold, given: Ints) -> Row:
    learner = model
    while isinstance(learner, Pipeline) or hasattr(learner, "best_estimator_"):
        learner = learner[-1] if isinstance(learner, Pipeline) else learner.best_estimator_
    nobody = np.zeros(len(given), bool)
    bought = getattr(learner, "queried_", nobody)
    guessed = (getattr(learner, "labeled_iter_", nobody) > 0) & ~bought
    hidden, labels = (given < 0) & ~bought, np.array(getattr(learner, "transduction_", given))
    n_pseudo_correct = int((guessed & (labels == fold.y_train)).sum())
    if (rest := hidden & (labels < 0)).any():
        labels[rest] = model.predict(fold.X_train[rest])
    predicted = np.asarray(model.predict(fold.X_test.copy()), dtype=int)
    return {
        "n_train": len(given),
        "n_unlabeled": int((given < 0).sum()),
        "n_test": len(fold.y_test),
        **score_predictions(fold.y_test, predicted),
        "n_unlabeled_correct": int((hidden & (labels == fold.y_train)).sum()),
        "n_pseudo": int(guessed.sum()),
        "n_pseudo_correct": n_pseudo_correct,
        "n_bought": int(bought.sum()),
        "n_rounds": learner.n_iter_ if isinstance(learner, SemiSupervisedClassifier) else 0,
    }


def score_predictions(truth: Ints, predicted: Ints) -> dict[str, float]:
    """The count of right answers, and the ``CLASS_SCORES`` as scikit-learn defines them."""
    size = max(truth.max(), predicted.max()) + 1
    confusion = np.bincount(truth * size + predicted, minlength=size**2).reshape(size, size)
    right, held, claimed = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    present, seen = held > 0, held + claimed > 0
    recalls, f1 = right[present] / held[present], 2 * right[seen] / (held + claimed)[seen]
    n, n_correct, by_chance = len(truth), int(right.sum()), int(held @ claimed)
    kappa = (n * n_correct - by_chance) / (n * n - by_chance) if by_chance < n * n else nan
    return {
        "n_correct": n_correct,
        "balanced_accuracy": round(100 * fsum(recalls) / len(recalls), 2),
        "macro_f1": round(100 * fsum(f1) / len(f1), 2),
        "kappa": round(kappa, 4),
    }
