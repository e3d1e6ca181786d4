"""Which methods meet which data in an experiments section, and their fits."""

import os
import platform
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator, clone

from srclib.experiments.description import digest
from srclib.experiments.experiment import FLOOR, REFERENCE, Experiment
from srclib.experiments.fitting import FailedFitsError
from srclib.experiments.rivals import BY_NOISE, BY_RATIO, RIVALS, RIVALS_FLOOR, run_beside_shipped
from srclib.experiments.splits import Holdout
from srclib.loop import MatchedCoin, SelfLabeler
from srclib.methods.self_training import LabeledOnly
from srclib.report.latex import latex_text
from srclib.report.section.results import COIN, Results
from srclib.report.tables import title

N_TIMED_RUNS = 2


class Plan:
    """The three experiments of a section. Bad input is refused here, before any fit."""

    def __init__(
        self,
        methods: Mapping[str, BaseEstimator],
        datasets: Sequence[str] | Mapping[str, Any] | None,
        rivals: Mapping[str, BaseEstimator] | None,
        n_repeats: int,
    ) -> None:
        rivals = RIVALS if rivals is None else rivals
        _check_methods(methods, rivals)
        self.proposal = next(iter(methods))
        model = methods[self.proposal]
        floor = methods.get(FLOOR, model)
        compared = {self.proposal: model, FLOOR: LabeledOnly(floor), **rivals}
        ablations = {name: method for name, method in methods.items() if name not in compared}
        ablations |= _coin_for(model)
        self.ablations = list(ablations)

        _check_datasets(datasets)
        splits = Holdout(n_repeats, test_share=0.25)
        self.by_noise = BY_NOISE.but(
            name="label-noise",
            datasets=BY_NOISE.datasets if datasets is None else datasets,
            methods=compared | ablations,
            splits=splits,
        )
        self.by_ratio = BY_RATIO.but(
            name="label-ratios", datasets=self.by_noise.datasets, methods=compared, splits=splits
        )
        self.timed = self.by_noise.but(
            # Times from another machine are never reused, even if the folder has moved.
            name=f"times-{digest(tuple(platform.uname()))}",
            methods=compared,
            splits=Holdout(min(n_repeats, N_TIMED_RUNS), test_share=0.25),
            label_noise=0,
            timed=True,
        )
        self.shapes = _shapes(self.by_noise)
        for name in [*self.by_noise.methods, *self.by_noise.datasets]:
            latex_text(name)  # raises if pdflatex cannot set it

    def run(self, folder: Path, n_jobs: int, progress: bool) -> Results:
        try:
            with warnings.catch_warnings():
                # scikit-learn's self-training would say so at every fit of the floor.
                warnings.filterwarnings("ignore", "y contains no unlabeled samples")
                # The shortest comes first, so that a method that cannot run shows at once.
                experiments = [self.timed, self.by_noise, self.by_ratio]
                times, by_noise, by_ratio = run_beside_shipped(
                    experiments, folder, n_jobs, progress
                )
        except FailedFitsError as error:
            error.add_note(
                "The other fits are kept. Leave out a rival that cannot run on your data, with "
                f"rivals=. {FLOOR!r} is your first method on the labelled rows alone; if that "
                "cannot run, put a floor of that name in methods."
            )
            raise
        rows = pd.concat([by_noise, by_ratio], ignore_index=True)
        can_spare_one = len(self.by_ratio.methods) > 3  # ranks need three methods
        if can_spare_one and self.proposal != RIVALS_FLOOR and _floors_are_alike(rows):
            rows = rows[rows["method"] != RIVALS_FLOOR]  # or the floor would be tested twice
            times = times[times["method"] != RIVALS_FLOOR]
        return Results(self.by_noise, self.proposal, self.ablations, self.shapes, rows, times)


def _check_methods(methods: Mapping[str, Any], rivals: Mapping[str, Any]) -> None:
    for argument, given in {"methods": methods, "rivals": rivals}.items():
        if not (isinstance(given, Mapping) and given):
            raise TypeError(f'{argument} must be a dict such as {{"Name": classifier}}.')
        for name, method in given.items():
            if isinstance(method, type) or not hasattr(method, "get_params"):
                raise TypeError(f"{name!r} must be a scikit-learn classifier, not {method!r}.")
    no_rivals = sorted(rivals.keys() & {FLOOR, REFERENCE})  # BENCHMARK.methods has both
    if no_rivals:
        raise ValueError(f"Leave {no_rivals} out of rivals. A floor or a ceiling is no rival.")
    proposal = next(iter(methods))
    reserved = {FLOOR, COIN}
    taken = (methods.keys() & {*rivals, COIN}) | (reserved & {*rivals, proposal})
    if taken:
        raise ValueError(f"Another method of the section is named {min(taken)!r}. Rename yours.")


def _check_datasets(datasets: Any) -> None:
    if datasets is None:
        return
    if isinstance(datasets, str | os.PathLike) or not all(isinstance(n, str) for n in datasets):
        raise TypeError('datasets must be a list of names, or a dict such as {"Mine": (X, y)}.')


def _coin_for(model: BaseEstimator) -> dict[str, BaseEstimator]:
    """The model with a coin for its editor, if it has one. That may be inside a pipeline."""
    for path, part in {"": model, **model.get_params()}.items():
        if getattr(part, "editor", None) is None:
            continue
        if type(part) is not SelfLabeler:
            warnings.warn("Only a plain SelfLabeler is set against a matched coin.", stacklevel=4)
            return {}
        coin = MatchedCoin.of(part)
        return {COIN: clone(model).set_params(**{path: coin}) if path else coin}
    return {}


def _shapes(experiment: Experiment) -> pd.DataFrame:
    """The numbers of rows, features and classes of each data set, which must suit the protocol."""
    shapes = {}
    for name in experiment.datasets:
        if experiment.partitions(name):
            raise ValueError(f"The protocol draws its own splits, so give {name!r} as (X, y).")
        X, y = experiment.data(name)
        if isinstance(X, pd.DataFrame):
            texts = list(X.select_dtypes(exclude=["number", "bool"]))
            raise ValueError(
                f"In {name!r}, the columns {texts} are not numbers. Write gaps as NaN, and code "
                "categories, as with pandas.get_dummies."
            )
        n_classes = y.max() + 1
        if not 2 <= n_classes <= len(y) / 2:
            raise ValueError(f"{name!r} has {n_classes} classes in {len(y)} rows. Is y the class?")
        if title(name) in shapes:
            raise ValueError(f"Two data sets would be shown as {title(name)!r}. Rename one.")
        shapes[title(name)] = {"rows": len(X), "features": X.shape[1], "classes": n_classes}
    if not shapes:
        raise ValueError("datasets is empty.")
    return pd.DataFrame.from_dict(shapes, orient="index")


def _floors_are_alike(rows: pd.DataFrame) -> bool:
    """Whether the proposal's floor scores as the rivals' floor does, in every run."""
    own = rows.loc[rows["method"] == FLOOR, "n_correct"]
    theirs = rows.loc[rows["method"] == RIVALS_FLOOR, "n_correct"]
    return own.tolist() == theirs.tolist()
