"""A chapter's experiments: how they are run, and what a changed run may show."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from IPython.display import display
from IPython.utils.capture import capture_output
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

from srclib import LabeledOnly, NearestNeighborVote
from srclib.datasets import DATASETS
from srclib.experiments import AllLabels, Experiment, Holdout, Runner, means
from srclib.experiments.description import describe
from srclib.report import FLOOR, REFERENCE, title
from srclib.report.notebook import listing, one_line, say, table
from studies.withholding import FalsePremise, LeftOut, show_notice

DATA = Path(__file__).parents[2] / "data"


class Study:
    """Runs a chapter's experiments.

    Parameters
    ----------
    method : classifier, optional
        The method under study; by default the subclass's ``default``.
    recompute, n_repeats, datasets
        As for ``Runner``. With fewer repeats or data sets, every exhibit shows just those, for all
        methods alike. With that or a changed ``method``, verdicts and conclusions are withheld.
    full : bool, default=False
        Give a changed method the whole protocol. Otherwise its run is *quick*: it has few repeats,
        uses the data at hand, and skips the searches.
    """

    default: ClassVar[Any] = None
    folder: ClassVar[Path] = DATA / "results"
    quick_repeats: ClassVar[int] = 2
    slow_datasets: ClassVar[Sequence[str]] = ()  # which a quick run leaves out

    def __init__(
        self,
        method: Any = None,
        recompute: bool | str = False,
        n_repeats: int | str | None = None,
        datasets: str | Sequence[str] | None = None,
        full: bool = False,
    ) -> None:
        self.method = self.default if method is None else method
        # A chapter has many experiments, so each gets a short check.
        self.runner = Runner(self.folder, recompute, n_repeats, datasets, check_seconds=0.25)
        self.datasets = self.runner.datasets
        unknown = set(self.datasets or []) - set(DATASETS)
        if unknown:
            raise ValueError(f"datasets names {sorted(unknown)}; choose from {sorted(DATASETS)}.")

        is_changed = not self.is_method(self.default)
        self.quick = is_changed and not full
        if self.quick:
            self.runner.n_repeats = self.runner.n_repeats or self.quick_repeats
            self.runner.n_jobs = 1  # starting workers would take longer than the fits
            self.runner.progress = False
        self.n_repeats = self.runner.n_repeats
        self._rows: dict[str, pd.DataFrame] = {}
        self._is_discarding = False

        self.changes: list[str] = []
        if is_changed:
            self.changes.append(f"uses `{self.method!r}`")
        if self.datasets:
            self.changes.append(f"has only {listing(map(title, self.datasets))}")
        if self.n_repeats:
            repeats = "repeat" if self.n_repeats == 1 else "repeats"
            self.changes.append(f"has at most {self.n_repeats} {repeats}")
        self._announce()

    @property
    def unchanged(self) -> bool:
        """Whether this is the book's own run, from which a page may draw conclusions."""
        return not self.changes

    @property
    def base(self) -> Any:
        """The classifier inside the method under study, which its floor and its rivals get too."""
        return self.method._base()

    @property
    def base_name(self) -> str:
        if isinstance(self.base, NearestNeighborVote | KNeighborsClassifier):
            return f"{self.base.n_neighbors}-NN"
        return type(self.base).__name__

    @property
    def anchors(self) -> dict[str, Any]:
        """The floor and the reference, as methods of an experiment."""
        return {FLOOR: LabeledOnly(self.base), REFERENCE: AllLabels(self.base)}

    def variant(self, **parameters: Any) -> Any:
        """The method under study, with some parameters changed."""
        return clone(self.method).set_params(**parameters)

    def is_method(self, method: Any) -> bool:
        """Whether a variant is the method under study itself."""
        return describe(method) == describe(self.method)

    def has(self, name: str) -> bool:
        """Whether this run includes a data set."""
        if self.datasets:
            return name in self.datasets
        at_hand = name not in DATASETS or DATASETS[name].at_hand
        return not self.quick or (at_hand and name not in self.slow_datasets)

    def present(self, names: Iterable[str]) -> list[str]:
        """Those of some data sets that this run has. With none, the exhibit is not shown."""
        names = list(names)
        kept = [name for name in names if self.has(name)]
        if not kept:
            raise LeftOut(f"This cell needs one of {listing(map(title, names), 'or')}.")
        return kept

    def rows(self, *experiments: Experiment) -> pd.DataFrame:
        """The rows of some experiments in one table. Each is run once."""
        self.present(dict.fromkeys(name for each in experiments for name in each.datasets))
        wanted = [each for each in experiments if any(map(self.has, each.datasets))]
        for experiment in wanted:
            if experiment.name not in self._rows:
                self._rows[experiment.name] = self._run(experiment)
        return pd.concat([self._rows[each.name] for each in wanted], ignore_index=True)

    def derived(self, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """As ``Runner.derived``, but a changed run never replaces the stored table."""
        runner = self.runner if self.unchanged else Runner(self.folder)
        return runner.derived(name, compute)

    @contextmanager
    def conclusion(self) -> Iterator[None]:
        """Around a passage that argues from the book's own results.

        A changed or smaller run leaves it out. If a ``premise`` inside it is false, a notice takes
        its place.
        """
        if not self.unchanged:
            with self._discarding():
                yield
            return
        try:
            with capture_output(stdout=False, stderr=False) as passage:
                yield
        except FalsePremise as statement:
            if self.unchanged:
                show_notice(str(statement))
                return
        if not self.unchanged:  # the passage found that one of its experiments has been edited
            self._announce()
            return
        for output in passage.outputs:
            output.display()

    @contextmanager
    def search(self) -> Iterator[None]:
        """Around an exhibit that tries many variants of the method. A quick run leaves it out."""
        try:
            with self._discarding() if self.quick else suppress(LeftOut):
                yield
        except FalsePremise as statement:
            show_notice(str(statement))

    @contextmanager
    def _discarding(self) -> Iterator[None]:
        """Python cannot skip the body of a ``with``. So it runs unseen, until it needs new rows.

        Any error ends it. A sound passage may miss a row, or a name from an earlier passage, and
        that looks just like a fault. The book's own run discards nothing, so a fault shows there.
        """
        was_discarding = self._is_discarding
        self._is_discarding = True
        try:
            with capture_output(), suppress(Exception):
                yield
        finally:
            self._is_discarding = was_discarding

    def try_it(
        self,
        model: Any,
        datasets: Sequence[str],
        labeled: float = 0.1,
        floor: Any = None,
        **protocol: Any,
    ) -> None:
        """Fit ``model`` afresh on ten splits, beside ``floor``: by default its base alone."""
        names = [datasets] if isinstance(datasets, str) else datasets
        if floor is None:
            floor = LabeledOnly(model._base())
        methods = {"model": model, FLOOR: floor}
        trial = Experiment("trial", names, methods, [labeled], Holdout(10), **protocol)
        rows = Runner(n_jobs=1, progress=False).run(trial)
        accuracy = means(rows)
        own = rows[rows["method"] == "model"]
        columns = {
            "accuracy": accuracy.loc["model"],
            "floor": accuracy.loc[FLOOR],
            "rows labelled": means(own, "coverage").iloc[0],
            "of those, right": means(own, "pseudo_accuracy").iloc[0],
        }
        caption = """Your settings beside the floor, in percent: means over ten random splits, with
            a fifth of the rows held out for the test. Nothing is stored."""
        table(pd.DataFrame(columns).rename(title), "data set", caption)

    def provenance(self) -> None:
        """Say where the rows came from. A refit gives its parameters, and whether it agreed."""
        log = pd.DataFrame(self.runner.log)
        if log.empty:
            return
        if self.runner.recompute:
            counts = ["n_read", "n_fitted", "n_agreed", "n_differed"]
            caption = f"""The fits of this run, with `recompute=True`, `n_repeats={self.n_repeats}`
                and `datasets={self.datasets and list(self.datasets)}`. Of the stored rows that were refitted,
                {log["n_agreed"].sum()} agreed and **{log["n_differed"].sum()} differed**."""
            cells = log.set_index("name")[counts].rename(columns=lambda name: name[2:])
            table(cells, "experiment", caption)
        elif self.unchanged:
            rows = pd.concat(self._rows.values())
            names = sorted(DATASETS.keys() & set(rows["dataset"]))
            fetched = [title(name) for name in names if DATASETS[name].needs_download]
            trusted = f"Rows for {listing(fetched)} can be checked only after a download."
            say(f"""
                This page rests on {len(rows):,} [stored fits](../book/results.md). Each run refits a
                sample of them, and stops if one differs. {trusted if fetched else ""}
            """)

    def _run(self, experiment: Experiment) -> pd.DataFrame:
        if self._is_discarding:
            raise LeftOut(f"This run does not need {experiment.name}.")
        names = self.present(experiment.datasets)
        if self.quick:
            self.runner.datasets = tuple(names)
        # The notice already says that a changed run is not stored.
        with nullcontext() if self.unchanged else redirect_stdout(io.StringIO()):
            rows = self.runner.run(experiment)
        if self.runner.log[-1].changed and self.unchanged:
            self.changes.append(f"has changed the experiment `{experiment.name}`")
            self._announce()
        rows = rows[rows["dataset"].isin(names)]
        if self.n_repeats:
            rows = rows[rows["split"] < self.n_repeats * experiment.splits.per_repeat]
        return rows

    def _announce(self) -> None:
        if not self.changes:
            return
        change = f"This run {listing(map(one_line, self.changes))}."
        sentences = [f"**{change}**"]
        if self.quick:
            sentences.append("""To answer quickly, it uses only the data at hand and skips the
                searches; pass `full=True` to the study for the whole protocol.""")
        sentences.append("""Tables, figures and their captions follow this run. Verdicts are
            withheld, and the text between the cells describes the book's own run.""")
        text = one_line(" ".join(sentences))
        display({"text/markdown": text}, raw=True, metadata={"changed_run": change})
