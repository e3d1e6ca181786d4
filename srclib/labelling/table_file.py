"""Label a table on disk in rounds: ask for some labels, take the answers in, predict the rest."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state

from srclib._types import Ints, Seed
from srclib.labelling import outputs
from srclib.labelling.answers import class_names
from srclib.labelling.assessment import Assessment, assess
from srclib.labelling.batches import Batches
from srclib.labelling.copies import with_copies_joined
from srclib.labelling.encoding import TableEncoder
from srclib.labelling.groups import grouping_columns, linked, notice
from srclib.labelling.page import Block, Captioned, Page
from srclib.labelling.safe.labeler import ENOUGH_RANDOM, SafeSelfLabeler
from srclib.labelling.suggestion import suggest
from srclib.labelling.text import TextModel
from srclib.model_selection import group_codes
from srclib.tables.identifiers import keep_or_drop
from srclib.tables.options import Options
from srclib.tables.reading import ParsedTable
from srclib.tables.text import is_free_text
from srclib.tables.writing import checked_output, suffix_for, write_copy

FilePath = str | os.PathLike[str]


class TableFile(Page):
    """Your table, with the labels that you have typed into the files that ``ask`` wrote.

    Your file is never changed. In a notebook this shows how it was read.

    Parameters
    ----------
    path, target, **options
        As for ``read_table``.
    folder : str or path, optional
        Where new files go; by default beside the table. Answers are looked for in both places.
    classes : list of str, optional
        All your classes. A workbook's answers then have a dropdown, any other label is an error,
        and the report knows which classes have no label yet. With ``text_model``, names that
        describe their texts also count as examples.
    groups : str or None, default="auto"
        The column that says which rows belong together, such as a patient's. It is no feature.
        By default, rows belong together if they share a value in any column that is named as an
        identifier. Near-copies are grouped in any case, even with None.
    text_model : str or path, optional
        As for ``SafeSelfLabeler``. ``fit`` and ``ask`` use it.

    Attributes
    ----------
    X, y : DataFrame and Series
        As ``read_table`` returns them, but with the answers, and indexed by the file's lines.
        ``X.attrs["grouped_by"]`` names the columns that give the groups.
    origins : DataFrame
        For each line, the ``batch`` that asked for it or 0, whether it was ``suggested``, and any
        ``group`` that those columns give it.
    groups, suggested : ndarray
        What ``compare`` takes under these names.
    """

    def __init__(
        self,
        path: FilePath,
        target: str = "class",
        folder: FilePath | None = None,
        *,
        classes: Iterable[object] | None = None,
        groups: str | None = "auto",
        text_model: TextModel = None,
        **options: Any,
    ) -> None:
        self._classes = class_names(classes)
        self._text_model = text_model
        self._settings = Options(target, **options)
        table = ParsedTable(path, replace(self._settings))  # a copy, since ARFF files add to it
        grouping = grouping_columns(table, groups)
        if groups != "auto":
            table.columns = [column for column in table.columns if column.name != groups]
        self._table = table
        self._folder = table.path.parent if folder is None else Path(folder).expanduser()
        if not self._folder.is_dir():
            raise FileNotFoundError(f"There is no folder {self._folder} to write in.")
        self._had_blanks = table.y.hasnans
        self._batches = Batches(table, {table.path.parent, self._folder}, self._classes)
        _refuse_earlier_predictions(table)

        lines = pd.Index(table.target.lines, name="line")
        self.X = table.X.set_axis(lines)
        self.y = table.y.set_axis(lines)
        self.suggested = self._batches.suggested.copy()
        self.origins = pd.DataFrame(
            {"batch": self._batches.numbers, "suggested": self.suggested}, lines
        )
        self.X.attrs["grouped_by"] = list(grouping)
        if not grouping.empty:
            is_one_column = grouping.shape[1] == 1
            self.origins["group"] = grouping.to_numpy()[:, 0] if is_one_column else linked(grouping)
            if groups == "auto":
                table.notices.append(notice(grouping, self.origins["group"]))

    @cached_property
    def groups(self) -> Ints:
        named = group_codes(self.origins.get("group"), len(self.y))
        points = TableEncoder(self._text_model).fit(self.X).transform(self.X).unit
        is_labeled = self.y.notna().to_numpy()
        return with_copies_joined(points, is_labeled, is_labeled & ~self.suggested, named)

    def fit(
        self, class_weight: str | Mapping[str, float] | None = "auto", random_state: Seed = 0
    ) -> SafeSelfLabeler:
        """A fitted ``SafeSelfLabeler`` with this ``class_weight`` and ``random_state``."""
        model = self._model().set_params(class_weight=class_weight, random_state=random_state)
        return model.fit(self.X, self.y, groups=self.groups, suggested=self.suggested)

    def assess(
        self,
        model: SafeSelfLabeler | None = None,
        *,
        wanted: float | None = None,
        random_state: Seed = 0,
    ) -> Assessment:
        """As the function ``assess``, for this table and what it knows about each label.

        ``wanted`` and ``random_state`` are as there. The default ``model`` is that of ``fit``.
        """
        if model is None:
            model = self._model()
        elif self._classes and model.classes is None:
            model = clone(model).set_params(classes=self._classes)
        report = assess(
            self.X,
            self.y,
            model,
            wanted=wanted,
            suggested=self.suggested,
            batches=self.origins["batch"],
            groups=self.origins.get("group"),
            unlabeled=None,
            random_state=random_state,
        )
        report.places = "line " + pd.Series(self._batches.places, self.y.index)
        return report

    def write(
        self, model: BaseEstimator, output: FilePath | None = None, overwrite: bool = False
    ) -> Path:
        """Copy the table with the fitted ``model``'s labels, as ``write_labels`` does.

        The default ``output`` is NAME-labelled, with a number if that exists. With ``overwrite``,
        this table's earlier copy is replaced unless it was edited, and so is another file that you
        name. Your table and your answer files are never replaced. Returns its path.
        """
        if not self._had_blanks and self._table.options.unlabeled == "":
            word = self.y.value_counts().idxmax()
            raise ValueError(
                f"Every row has a label, so there is none to predict. If {word!r} or another word "
                f"marks the unlabelled rows, set unlabeled={word!r}. If not, set unlabeled=None."
            )
        return self._write(self._table, self._batches.stem, model, output, overwrite)

    def write_new(
        self,
        model: BaseEstimator,
        path: FilePath,
        output: FilePath | None = None,
        overwrite: bool = False,
        **options: Any,
    ) -> Path:
        """Do as ``write`` for another file, at ``path``, that has this one's features.

        ``model``, ``output`` and ``overwrite`` are as there. The features may be in any order or
        empty, and the file needs no label column. It is read with this one's options, apart from
        ``sheet`` and ``skip_lines``, and then with ``options``.
        """
        own = {"target": self.y.name, "like": self.X, "sheet": None, "skip_lines": None}
        table = ParsedTable(path, replace(self._settings, **own | options))
        for name in table.X.columns[table.X.isna().all() & self.X.notna().any()]:
            warnings.warn(f"Column {name!r} of {table.path.name} is empty.", stacklevel=2)
        return self._write(table, table.path.stem, model, output, overwrite)

    def ask(
        self, n: int = 12, random_state: Seed = 0, *, new: bool = False, at_random: bool = False
    ) -> Path | None:
        """Write ``n`` rows for you to label to a numbered file, and return its path.

        ``suggest`` picks most of them, with ``random_state``. The others are drawn at random, so
        that the report has rows to test on; with ``at_random``, all are. Type their labels into the
        file and save it: the next ``TableFile`` takes them in. No row is asked for twice, and no
        such file is replaced.

        While the last file has no answer, its path is returned again, unless ``new`` is true.
        Returns None if no row is left to ask for.
        """
        if not isinstance(n, int | np.integer) or n < 1:
            raise ValueError(f"n must be a whole number of at least 1, not {n!r}.")
        if self._unanswered and not new:
            return self._unanswered
        is_known = self.y.notna().to_numpy()
        waiting = np.flatnonzero(~is_known & (self._batches.numbers == 0))
        n = min(n, len(waiting))
        if n == 0:
            return None
        seed = check_random_state(random_state).randint(2**31 - 1)
        rng = np.random.default_rng([seed, self._batches.next_number])
        drawn = rng.permutation(waiting)[: n if at_random else self._n_random(n)]
        rows = drawn
        if len(drawn) < n:
            pool = np.setdiff1d([*np.flatnonzero(is_known), *waiting], drawn)
            X, y = self.X.iloc[pool], self.y.iloc[pool]
            settings = {"unlabeled": None, "text_model": self._text_model, "random_state": seed}
            rows = np.append(drawn, pool[suggest(X, y, n - len(drawn), **settings)])
        rows = np.sort(rows)
        return self._batches.write(rows, np.isin(rows, drawn), self._folder)

    def new_name(self, ending: str, overwrite: bool = False) -> Path:
        """A path such as NAME-report.html for the ``ending`` "report.html".

        It gets a number if such a file exists, unless ``overwrite`` is true.
        """
        path = self._folder / f"{self._batches.stem}-{ending}"
        return path if overwrite in (True, 1) else outputs.free_name(path, self._table, False)

    def _model(self) -> SafeSelfLabeler:
        return SafeSelfLabeler(
            unlabeled=None,
            class_weight="auto",
            classes=self._classes or None,
            text_model=self._text_model,
        )

    @property
    def _unanswered(self) -> Path | None:
        """The last answer file, if none of its rows has a label yet."""
        last = next(reversed(self._batches.asked), None)
        rows = self._batches.asked[last] if last else []
        return last if rows and self.y.iloc[rows].isna().all() else None

    @property
    def _n_skipped(self) -> int:
        """How many random rows were left blank in the files that have answers."""
        is_blank = self.y.isna().to_numpy()
        numbers = self._batches.numbers
        is_answered = np.isin(numbers, numbers[~is_blank]) & (numbers > 0)
        return int((is_answered & is_blank & ~self._batches.suggested).sum())

    def _n_random(self, n: int) -> int:
        """Half of a batch while random labels are few, and then a quarter."""
        is_known = self.y.notna().to_numpy()
        share = 1 / 2 if (is_known & ~self.suggested).sum() < ENOUGH_RANDOM else 1 / 4
        return int((is_known.sum() + n) * share) - int(is_known.sum() * share)  # also for n=1

    def _write(
        self,
        table: ParsedTable,
        stem: str,
        model: BaseEstimator,
        output: FilePath | None,
        overwrite: bool,
    ) -> Path:
        if output:
            self._refuse_precious(Path(output).expanduser(), table)
        else:
            usual = self._folder / f"{stem}-labelled{suffix_for(table)}"
            output = outputs.free_name(usual, table, overwrite)
        output = checked_output(table, output, overwrite)
        if isinstance(model, SafeSelfLabeler):
            labels, confidence = model._predict_with_confidence(table.X)
        else:
            labels = model.predict(table.X)
            positions = np.searchsorted(model.classes_, labels)
            confidence = model.predict_proba(table.X)[np.arange(len(labels)), positions]
        write_copy(table, output, labels, confidence, self._classes)
        outputs.record(output, table)
        return output

    def _refuse_precious(self, output: Path, table: ParsedTable) -> None:
        if not output.exists():
            return
        inputs = [self._table.path, table.path, *self._batches.asked]
        is_input = any(path.exists() and output.samefile(path) for path in inputs)
        if is_input or (outputs.is_recorded(output) and not outputs.is_replaceable(output, table)):
            raise ValueError(
                f"{output} holds your table, your answers, your edits or another table's labels, "
                "so it is never overwritten. Choose a new name."
            )

    def _blocks(self) -> Iterator[Block]:
        yield self._contents()
        yield from self._table.notices
        yield self._features()

    def _contents(self) -> str:
        counts = self.y.value_counts()
        labels = ", ".join(f"{n} “{name}”" for name, n in counts.items()) or "none"
        if len(counts) > 10:
            labels = f"{counts.sum():,} of {len(counts):,} classes"
        return (
            f"{self._table.path.name} has {len(self.y):,} rows. Answers used: "
            f"{self._batches.n_answers}. Labels in all: {labels}."
        )

    def _features(self) -> Captioned:
        shown = self.X.iloc[:, :50]
        facts = {
            "read as": [self._kind(name) for name in shown],
            "distinct values": shown.nunique(),
            "gaps": shown.isna().sum(),
        }
        return Captioned("How each feature was read.", pd.DataFrame(facts, shown.columns))

    def _kind(self, name: str) -> str:
        if name in self.X.attrs["dates"]:
            return "date"
        if self.X[name].dtype == float:
            return "number"
        return "free text" if is_free_text(self.X[name]) else "category"


def _refuse_earlier_predictions(table: ParsedTable) -> None:
    """Without its column "origin", a labelled copy would pass its labels off as a feature."""
    classes = set(table.y.dropna())
    for column in table.columns:
        is_named_so = column.name.removeprefix("srclib_") == "label"
        is_wanted = column.name in table.options.keep
        if is_named_so and not is_wanted and classes and classes <= set(column.texts):
            raise ValueError(
                f"Column {column.name!r} holds your classes. If it comes from a labelled copy, "
                f"it gives the tested labels away. {keep_or_drop(column)}"
            )
