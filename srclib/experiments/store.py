"""Result rows, and their files: plain CSV, written atomically and by the driver alone."""

import gzip
import io
import json
import os
import time
import uuid
import zlib
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from srclib._files import write_atomically
from srclib.experiments.description import digest
from srclib.experiments.experiment import KEY, Declaration

CLASS_SCORES = ["balanced_accuracy", "macro_f1", "kappa"]
COUNTS = [
    "n_train",
    "n_unlabeled",
    "n_test",
    "n_correct",
    "n_pseudo",
    "n_pseudo_correct",
    "n_bought",
    "n_rounds",
]
ADDED_IN_2 = ["n_unlabeled_correct", *CLASS_SCORES]
COLUMNS = [*KEY, *COUNTS, *ADDED_IN_2, "seconds"]
COMPUTED = ["accuracy", "transductive_accuracy", "pseudo_accuracy", "coverage", "splitting"]
FORMAT = 2
USUAL_ROUNDING = "9d2331ca"  # of trees on x86 Linux, and assumed for rows that name none
PACKAGES = ("srclib", "numpy", "scipy", "scikit-learn", "numba")
NAMES = ("dataset", "method", "spec")  # always text, even "007", "1e5" or "None"
AXES = b"#axes "  # starts a first line that names the rows and columns of a table


class DamagedResultsError(ValueError):
    """A file of results is empty, cut short or not ours."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged. Restore it, or run with recompute=True to replace it."


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.reindex(columns=[*COLUMNS, *(name for name in rows if name not in COLUMNS)])


def matching(keys: pd.DataFrame, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One row for each key that the tables hold, in the keys' order. Earlier tables win."""
    specs = keys["spec"].unique()  # `isin` is slow for each text that it is given
    found = [rows for rows in tables if rows["spec"].isin(specs).any()]
    return keys.merge(pd.concat(found).drop_duplicates(KEY)) if found else in_order(keys[:0])


def without(rows: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """The rows whose keys the others lack."""
    if rows.empty or others.empty:
        return rows
    joined = rows[KEY].merge(others[KEY], "left", indicator=True)
    return rows[(joined["_merge"] == "left_only").to_numpy()]


def presented(
    rows: pd.DataFrame, declaration: Declaration | None, unchecked: tuple[str, ...] = ()
) -> pd.DataFrame:
    """The rows with the ``COMPUTED`` columns, which follow from the stored ones."""
    n_hidden = rows["n_unlabeled"] - rows["n_bought"]
    rows = rows.assign(
        accuracy=100 * rows["n_correct"] / rows["n_test"],
        transductive_accuracy=100 * rows["n_unlabeled_correct"] / n_hidden,
        pseudo_accuracy=100 * rows["n_pseudo_correct"] / rows["n_pseudo"],
        coverage=100 * rows["n_pseudo"] / rows["n_unlabeled"],
    )
    if declaration:  # so that no test pairs split 0 of one experiment with another split 0
        protocol = declaration["protocol"]
        rows["splitting"] = digest([protocol["splits"], protocol["seed"]])
    rows.attrs["unchecked"] = unchecked
    return rows


def write_frame(path: Path, table: pd.DataFrame) -> None:
    """Write CSV. What that would lose, such as an index, goes into a line of JSON above it."""
    texts = table.select_dtypes(["object", "string"])
    gap = r"\N" if texts.isin([""]).any(axis=None) else ""  # which an empty text must differ from
    codes = [name for name, cells in texts.items() if name not in NAMES and _looks_numeric(cells)]
    text = table.to_csv(index=False, header=list(table), na_rep=gap, lineterminator="\n")
    if codes or gap or not _has_plain_axes(table):
        axes = table.to_dict("tight") | {"data": None, "texts": list(map(str, codes)), "gap": gap}
        text = f"{AXES.decode()}{json.dumps(axes, default=str)}\n{text}"
    content = text.encode()
    if path.suffix == ".gz":
        content = gzip.compress(content, mtime=0)
    write_atomically(path, content)


def _has_plain_axes(table: pd.DataFrame) -> bool:
    rows_are_numbered = table.index.equals(pd.RangeIndex(len(table))) and table.index.name is None
    columns_are_texts = table.columns.inferred_type == "string" and table.columns.name is None
    return rows_are_numbered and columns_are_texts


def _looks_numeric(column: pd.Series) -> bool:
    is_text = pd.api.types.infer_dtype(column) == "string"
    return is_text and pd.to_numeric(column.dropna(), errors="coerce").notna().all()


def read_frame(path: Path) -> pd.DataFrame:
    """The table that ``write_frame`` wrote."""
    content = path.read_bytes()
    try:
        if path.suffix == ".gz":
            content = gzip.decompress(content)
        table = _parsed(content)
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DamagedResultsError(path) from error
    if not content.endswith(b"\n"):
        raise DamagedResultsError(path)
    return table


def _parsed(content: bytes) -> pd.DataFrame:
    file = io.BytesIO(content)
    axes = json.loads(file.readline().removeprefix(AXES)) if content.startswith(AXES) else {}
    types = dict.fromkeys([*NAMES, *axes.get("texts", [])], str)
    table = pd.read_csv(file, dtype=types, keep_default_na=False, na_values=[axes.get("gap", "")])
    if axes:
        frame = pd.DataFrame.from_dict(axes, "tight")
        table.index = frame.index
        table.columns = frame.columns
    return table


def read_fits(path: Path) -> pd.DataFrame:
    """Rows of either format. Format 1 had no label noise, and its ``ADDED_IN_2`` are unknown."""
    rows = read_frame(path)
    rows = in_order(rows.assign(label_noise=rows.get("label_noise", 0)))
    if rows.empty or rows[KEY + COUNTS].isna().any(axis=None):
        raise DamagedResultsError(path)
    return rows.astype({"ratio": float, "label_noise": float})


class Store:
    """The full results of one experiment: ``NAME.csv.gz``, and its declaration in ``NAME.json``."""

    def __init__(self, folder: Path, name: str) -> None:
        self.rows_path = folder / f"{name}.csv.gz"
        self.notes_path = folder / f"{name}.json"
        self.rows = pd.DataFrame(columns=COLUMNS)
        self.roundings = [USUAL_ROUNDING]
        self.declaration: Declaration | None = None

    def is_fresh(self) -> bool:
        """Whether the book is being recomputed, and another chapter has just renewed these rows."""
        began = float(os.environ.get("SRCLIB_RECOMPUTE_BEGAN", "inf"))
        return self.rows_path.exists() and began < self.rows_path.stat().st_mtime <= time.time()

    def read(self) -> None:
        """Take in both files, or neither if one is damaged."""
        if not self.rows_path.exists():
            return
        notes = self._read_notes() if self.notes_path.exists() else {}
        self.rows = read_fits(self.rows_path)
        self.declaration = notes.get("declaration")
        self.roundings = notes.get("tree_rounding", self.roundings)

    def _read_notes(self) -> dict[str, Any]:
        try:
            notes = json.loads(self.notes_path.read_text("utf-8"))
        except ValueError as error:
            raise DamagedResultsError(self.notes_path) from error
        if not (isinstance(notes, dict) and {"format", "declaration"} <= notes.keys()):
            raise DamagedResultsError(self.notes_path)
        if notes["format"] not in range(1, FORMAT + 1):
            raise ValueError(
                f"{self.notes_path} has format {notes['format']!r}, and this srclib reads formats "
                f"1 to {FORMAT}. Upgrade srclib."
            )
        return notes

    def write(self, rows: pd.DataFrame, declaration: Declaration, roundings: set[str]) -> None:
        notes = {"format": FORMAT, "declaration": declaration, "tree_rounding": sorted(roundings)}
        notes["versions"] = {package: version(package) for package in PACKAGES}
        text = json.dumps(notes, indent=1, ensure_ascii=False) + "\n"
        write_atomically(self.notes_path, text.encode())
        write_frame(self.rows_path, rows.reset_index(drop=True))


class Journal:
    """Finished fits that are not in the store, a small file at a time, so that none is lost.

    Until it ends, a recompute starts its files' names with a ``tag``, and resumes from these alone.
    """

    def __init__(self, folder: Path, tag: str) -> None:
        self.folder = folder
        self.tag = tag
        self.tables: dict[Path, pd.DataFrame] = {}
        for path in sorted(folder.glob("*.csv")):
            with suppress(DamagedResultsError):  # its fits will be made again
                self.tables[path] = read_fits(path)

    def resumable(self) -> list[pd.DataFrame]:
        return [rows for path, rows in self.tables.items() if path.name.startswith(self.tag)]

    def add(self, rows: pd.DataFrame, tagged: bool = True) -> None:
        if len(rows):
            path = self.folder / f"{self.tag if tagged else ''}{uuid.uuid4().hex}.csv"
            write_frame(path, rows.reset_index(drop=True))
            self.tables[path] = rows

    def replace(self, *tables: pd.DataFrame) -> None:
        """Hold these rows only, untagged. The files of a run that is going on are left alone."""
        old = self.tables
        self.tables = {}
        for rows in tables:
            self.add(rows, tagged=False)
        for path in old:
            path.unlink(missing_ok=True)
        with suppress(OSError):  # it is not empty
            self.folder.rmdir()
