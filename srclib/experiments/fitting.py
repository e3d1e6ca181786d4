"""Make fits in parallel. A unit of work is all the wanted fits on one split of one data set."""

import time
import traceback
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from math import fsum, nan
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from numba.core.event import install_recorder
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed  # these pass warning filters to workers
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from srclib._parameters import Estimator
from srclib._types import Data, Ints
from srclib._workers import replacing_workers_quietly
from srclib.experiments.experiment import KEY, AllLabels, Experiment, Fold
from srclib.experiments.folds import make_folds, with_noise
from srclib.experiments.splits import SeedUse, Split, seed_of
from srclib.experiments.store import COMPUTED, Journal, in_order
from srclib.geometry import GeometryCache
from srclib.loop import AsksOracle
from srclib.loop.template import Template, took_unlabeled_for_a_class

Row = dict[str, Any]
SECONDS_BETWEEN_SAVES = 2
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
    """A result row for each key. The journal gets the finished rows as they come."""
    if keys.empty:
        return in_order(keys[KEY])
    tasks = _tasks(experiment, keys)
    done: list[Row] = []
    failed: list[Row] = []
    n_saved = 0
    next_save = 0.0
    bar = tqdm(desc=experiment.name, total=len(keys), unit="fit", disable=not progress)
    try:
        with bar, replacing_workers_quietly():
            for rows in _in_parallel(iter(tasks), n_jobs):
                done += [row for row in rows if "n_test" in row]
                failed += [row for row in rows if "n_test" not in row]
                bar.update(len(rows))
                if journal and time.monotonic() > next_save:
                    journal.add(pd.DataFrame(done[n_saved:]))
                    n_saved = len(done)
                    next_save = time.monotonic() + SECONDS_BETWEEN_SAVES
    finally:
        if journal:
            journal.add(pd.DataFrame(done[n_saved:]))
    if failed:
        raise FailedFitsError(_failure_message(failed, len(keys)))
    return in_order(pd.DataFrame(done))


def _failure_message(failed: list[Row], n_fits: int) -> str:
    methods = list(dict.fromkeys(row["method"] for row in failed))
    first = failed[0]
    where = ", ".join(f"{name}={first[name]}" for name in KEY if name != "spec")
    return (
        f"{len(failed)} of {n_fits} fits failed, all of them of {methods}. The first had "
        f"{where}:\n\n{first['traceback']}"
    )


def _tasks(experiment: Experiment, keys: pd.DataFrame) -> list[Any]:
    # Workers get arrays, so they need no data files; and a missing file fails before any fit.
    data = {name: experiment.data(name) for name in keys["dataset"].unique()}
    templates = {name: Template(experiment.methods[name]) for name in keys["method"].unique()}
    protocol = experiment.but(datasets=[], methods={})
    groups: dict[tuple[str, int], list[Row]] = {}
    for key in keys[KEY].to_dict("records"):
        groups.setdefault((key["dataset"], key["split"]), []).append(key)
    tasks = []
    for (name, number), group in groups.items():
        partitions = experiment.partitions(name)
        fixed = partitions.splits[number] if partitions else None
        tasks.append(delayed(fit_split)(protocol, templates, *data[name], fixed, group))
    return tasks


def _in_parallel(tasks: Iterator[Any], n_jobs: int) -> Iterator[list[Row]]:
    try:
        parallel = Parallel(n_jobs, return_as="generator_unordered")
    except ValueError:  # this backend returns nothing until it has everything
        while batch := list(islice(tasks, 64)):
            yield from Parallel(n_jobs)(batch)
    else:
        yield from parallel(tasks)


def fit_split(
    experiment: Experiment,
    templates: Mapping[str, Template],
    X: Data,
    y: Ints,
    fixed: Split | None,
    keys: list[Row],
) -> list[Row]:
    """A result row for each key, or a row with a ``traceback``."""
    number = keys[0]["split"]
    ratios = {float(key["ratio"]) for key in keys}
    if not fixed:  # keys hold floats, but a ratio that was declared as an int counts rows
        ratios = {ratio for ratio in experiment.ratios if float(ratio) in ratios}
    noise_seed = seed_of(experiment.seed, number, SeedUse.NOISE)
    fitter = _Fitter(experiment, templates, seed_of(experiment.seed, number, SeedUse.METHOD))
    rows = []
    # The runner spreads fits over the cores. And only this thread's time is counted.
    with _thread_pools().limit(limits=1), parallel_config("sequential"):
        folds = make_folds(experiment, X, y, number, ratios, fixed)
        for key in keys:
            fold = folds[key["ratio"]]
            fold = fold._replace(y_given=with_noise(fold.y_given, key["label_noise"], noise_seed))
            try:
                rows.append(fitter.row(key["method"], fold) | key)
            except Exception:  # the runner reports it, after the other fits
                rows.append(key | {"traceback": traceback.format_exc()})
    return rows


class _Fitter:
    """Fits methods on one split. They all get the same seed, and share its geometry."""

    def __init__(
        self, experiment: Experiment, templates: Mapping[str, Template], seed: int
    ) -> None:
        self.experiment = experiment
        self.templates = templates
        self.seed = seed
        self.memory = None if experiment.timed else GeometryCache()
        self.supervised: set[str] = set()  # the methods that were seen to take -1 for a class

    def row(self, name: str, fold: Fold) -> Row:
        with install_recorder("numba:compiler_lock") as compiling:
            row = self._fit_and_score(name, fold)
        if compiling.buffer:  # that time is not the method's
            row = self._fit_and_score(name, fold)
        return row

    def _fit_and_score(self, name: str, fold: Fold) -> Row:
        model = self.templates[name].new(self.seed, self.memory)
        given = fold.y_train if isinstance(model, AllLabels) else fold.y_given
        X = fold.X_train.copy()  # a method may write to its input
        y = given.copy()
        if name in self.supervised:
            X, y = X[given >= 0], y[given >= 0]
        extras = {}
        if self.experiment.oracle and isinstance(model, AsksOracle):
            extras["oracle"] = fold.y_train
        seconds = _timed_fit(model, X, y, **extras)
        if name not in self.supervised and took_unlabeled_for_a_class(model, fold.X_train):
            self.supervised.add(name)
            return self._fit_and_score(name, fold)
        return _scores(model, fold, given) | {"seconds": seconds} | self._measured(model, fold)

    def _measured(self, model: BaseEstimator, fold: Fold) -> Row:
        if not self.experiment.measure:
            return {}
        measured = self.experiment.measure(model, fold)
        taken = sorted(measured.keys() & {*KEY, *COMPUTED})
        if taken:
            raise ValueError(f"measure returns {taken}, which the runner sets. Use other names.")
        return measured


def _timed_fit(model: BaseEstimator, X: Data, y: Ints, **extras: Ints) -> float:
    wall_start = time.perf_counter()
    cpu_start = time.thread_time()
    model.fit(X, y, **extras)
    cpu = time.thread_time() - cpu_start
    wall = time.perf_counter() - wall_start
    # Windows counts CPU time in ticks of 16 ms, so a short fit reads as nothing or as a whole tick.
    return float(f"{min(cpu or wall, wall):.3g}")


def _innermost(model: BaseEstimator) -> BaseEstimator:
    """The classifier inside any pipelines and searches."""
    while isinstance(model, Pipeline) or hasattr(model, "best_estimator_"):
        model = model[-1] if isinstance(model, Pipeline) else model.best_estimator_
    return model


def _scores(model: BaseEstimator, fold: Fold, given: Ints) -> Row:
    learner = _innermost(model)
    nobody = np.zeros(len(given), bool)
    bought = getattr(learner, "queried_", nobody)
    guessed = (getattr(learner, "labeled_iter_", nobody) > 0) & ~bought
    hidden = (given < 0) & ~bought
    labels = np.array(getattr(learner, "transduction_", given))
    n_pseudo_correct = int((guessed & (labels == fold.y_train)).sum())
    unreached = hidden & (labels < 0)
    if unreached.any():
        labels[unreached] = model.predict(fold.X_train[unreached])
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
        # In other libraries, `n_iter_` counts the steps of a solver.
        "n_rounds": getattr(learner, "n_iter_", 0) if isinstance(learner, Estimator) else 0,
    }


def score_predictions(truth: Ints, predicted: Ints) -> dict[str, float]:
    """The count of right answers, and the ``CLASS_SCORES`` as scikit-learn defines them."""
    size = max(truth.max(), predicted.max()) + 1
    confusion = np.bincount(truth * size + predicted, minlength=size**2).reshape(size, size)
    right = confusion.diagonal()
    held = confusion.sum(axis=1)
    claimed = confusion.sum(axis=0)

    present = held > 0
    recalls = right[present] / held[present]
    seen = held + claimed > 0
    f1 = 2 * right[seen] / (held + claimed)[seen]

    n = len(truth)
    n_correct = int(right.sum())
    by_chance = int(held @ claimed)
    kappa = (n * n_correct - by_chance) / (n * n - by_chance) if by_chance < n * n else nan
    return {
        "n_correct": n_correct,
        "balanced_accuracy": round(100 * fsum(recalls) / len(recalls), 2),
        "macro_f1": round(100 * fsum(f1) / len(f1), 2),
        "kappa": round(kappa, 4),
    }
