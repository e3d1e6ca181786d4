"""Result rows on disk: plain CSV, written atomically and by the driver alone."""

import io
import json
import time
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from srclib.experiments.experiment import KEY
from srclib.experiments.scores import CLASS_SCORES

FORMAT = 2
COUNTS = ["n_train", "n_unlabeled", "n_test", "n_correct", "n_pseudo", "n_pseudo_correct"]
COUNTS += ["n_bought", "n_rounds"]
ADDED_IN_2 = ["n_unlabeled_correct", *CLASS_SCORES]
COLUMNS = [*KEY, *COUNTS, *ADDED_IN_2, "seconds"]
PACKAGES = ("srclib", "numpy", "scipy", "scikit-learn", "numba")


class DamagedResultsError(ValueError):
    """A file of results is empty, cut short or not ours."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged. Restore it, or run with recompute=True to replace it."


def write_atomically(path: Path, write: Callable[[Path], Any]) -> None:
    """A kill leaves the old file or the new one, and never half of either."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        write(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_rows(path: Path, rows: pd.DataFrame) -> None:
    packing = {"method": "gzip", "mtime": 0} if path.suffix == ".gz" else None

    def write(draft: Path) -> None:
        with draft.open("wb") as file:
            rows.to_csv(file, index=False, compression=packing, lineterminator="\n")

    write_atomically(path, write)


def read_rows(path: Path) -> pd.DataFrame:
    names = dict.fromkeys(["dataset", "method", "spec"], str)  # even "007", "1e5" or "None"
    try:
        content = path.read_bytes()
        content = zlib.decompress(content, wbits=31) if path.suffix == ".gz" else content
        rows = pd.read_csv(io.BytesIO(content), dtype=names, keep_default_na=False, na_values=[""])
    except (ValueError, zlib.error) as error:
        raise DamagedResultsError(path) from error
    if rows.empty or not content.endswith(b"\n"):
        raise DamagedResultsError(path)
    return rows


def read_fits(path: Path) -> pd.DataFrame:
    """Rows of either format. Format 1 had no label noise, and its ``ADDED_IN_2`` are unknown."""
    rows = read_rows(path)
    added = {"label_noise": 0.0} | dict.fromkeys(ADDED_IN_2, np.nan)
    rows = rows.assign(**{name: value for name, value in added.items() if name not in rows})
    if set(COLUMNS) - set(rows) or rows[KEY + COUNTS].isna().any(axis=None):
        raise DamagedResultsError(path)
    return in_order(rows.astype({"ratio": float, "label_noise": float}))


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.reindex(columns=[*COLUMNS, *(name for name in rows if name not in COLUMNS)])


class Store:
    """The full results of one experiment: ``NAME.csv.gz``, and its declaration in ``NAME.json``."""

    def __init__(self, folder: Path, name: str) -> None:
        self.rows_path, self.notes_path = folder / f"{name}.csv.gz", folder / f"{name}.json"

    def exists(self) -> bool:
        return self.rows_path.exists()

    def written_since(self, moment: float) -> bool:
        return self.exists() and moment < self.rows_path.stat().st_mtime <= time.time()

    def rows(self) -> list[pd.DataFrame]:
        self.declaration()  # it checks the format
        return [read_fits(self.rows_path)] if self.exists() else []

    def declaration(self) -> dict[str, Any] | None:
        if not (self.exists() and self.notes_path.exists()):
            return None
        try:
            notes = json.loads(self.notes_path.read_text("utf-8"))
            number, declaration = notes["format"], notes["declaration"]
        except (ValueError, KeyError, TypeError) as error:
            raise DamagedResultsError(self.notes_path) from error
        if number not in range(1, FORMAT + 1):
            raise ValueError(
                f"{self.notes_path} has format {number!r}, and this srclib reads formats 1 to "
                f"{FORMAT}. Upgrade srclib."
            )
        return declaration

    def write(self, rows: pd.DataFrame, declaration: dict[str, Any]) -> None:
        versions = {package: version(package) for package in PACKAGES}
        notes = {"format": FORMAT, "declaration": declaration, "versions": versions}
        text = json.dumps(notes, indent=1, ensure_ascii=False) + "\n"
        write_atomically(self.notes_path, lambda draft: draft.write_text(text, "utf-8"))
        write_rows(self.rows_path, rows)


class Journal:
    """Finished fits that are not in the store, a small file at a time, so that none is lost."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.paths = folder, sorted(folder.glob("*.csv"))

    def rows(self) -> list[pd.DataFrame]:
        return [read_fits(path) for path in self.paths]

    def add(self, rows: pd.DataFrame) -> None:
        if len(rows):
            write_rows(path := self.folder / f"{uuid.uuid4().hex}.csv", rows)
            self.paths.append(path)

    def replace(self, *tables: pd.DataFrame) -> None:
        """Hold these rows only. The files of another run that is going on are left alone."""
        old, self.paths = self.paths, []
        for rows in tables:
            self.add(rows)
        for path in old:
            path.unlink(missing_ok=True)
        with suppress(OSError):  # it is not empty
            self.folder.rmdir()
