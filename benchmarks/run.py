"""Measure time and memory against the peers, for the chapter on speed.

uv run --with-requirements benchmarks/requirements.txt python benchmarks/run.py [part ...]

It takes about 20 minutes and 5 GB (pydpc's), on Linux or macOS. Rows are saved after each case.
To measure some cases again and keep the others: benchmarks/run.py large --only "40,000 × 3"
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import pandas as pd
from shapes import EMBEDDINGS, GRID, LARGE, TASKS, UNSEEN

RESULTS = Path(__file__).parents[1] / "data" / "results"


class Part(NamedTuple):
    """A function of ``cases``: the column that names its cases, and those cases."""

    key: str
    cases: list[str]


PARTS = {
    "machine": Part("threads", ["1"]),
    "grid": Part("shape", [*GRID, *UNSEEN]),
    "large": Part("shape", list(LARGE)),
    "embeddings": Part("rows", list(EMBEDDINGS)),
    "tasks": Part("task", list(TASKS)),
    "prediction": Part("rows", ["1000000"]),
    "peers": Part("peer", ["pydpc"]),
    "ensembles": Part("method", ["CoBagging", "Rasco", "DemocraticCo"]),
    "reading": Part("shape", ["500 × 10", "2,000 × 500", "100,000 × 20", "300,000 × 4"]),
    "compilation": Part("cache", ["empty"]),
    "agreement": Part("dataset", ["wine", "wdbc", "vehicle", "pima", "segmentation"]),
}


def measure(part: str, case: str) -> Any:
    return getattr(import_module("cases"), part)(case)


def saved_tables(path: Path, key: str) -> dict[str, pd.DataFrame]:
    """The rows of each case."""
    if not path.exists():
        return {}
    return dict(iter(pd.read_csv(path, dtype={key: str}).groupby(key)))


def run(part: str, resume: bool, only: list[str] | None) -> None:
    """Measure on one thread. Where memory is reported, each case gets a process of its own."""
    key, cases = PARTS[part]
    path = RESULTS / f"speed-{part}.csv"
    tables = saved_tables(path, key) if resume or only else {}
    wanted = [case for case in cases if (case in only if only else case not in tables)]
    n_tasks = 1 if part in ("large", "peers") else None
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ):
        for library in "OMP", "OPENBLAS", "MKL", "NUMBA":
            os.environ[f"{library}_NUM_THREADS"] = "1"
        if part == "compilation":
            os.environ["NUMBA_CACHE_DIR"] = empty
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=n_tasks) as pool:
            for case in wanted:
                rows = pd.DataFrame(pool.submit(measure, part, case).result())
                rows.insert(0, key, case)
                print(rows.to_string(index=False), flush=True)
                tables[case] = rows
                in_order = pd.concat(tables[name] for name in cases if name in tables)
                in_order.to_csv(path, index=False, float_format="%.4g")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; all by default")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--resume", action="store_true", help="keep the cases that are saved")
    choice.add_argument("--only", nargs="+", metavar="CASE", help="replace just these cases")
    options = parser.parse_args()
    parts = options.parts or list(PARTS)
    for part in parts:
        if part not in PARTS:
            parser.error(f"there is no part named {part}")
    cases = [case for part in parts for case in PARTS[part].cases]
    for case in options.only or []:
        if case not in cases:
            parser.error(f"there is no case named {case!r}; choose from {cases}")
    for part in parts:
        run(part, options.resume, options.only)
