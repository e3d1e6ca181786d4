"""Measure time and memory against the peers, for the chapter on speed.

uv run --with-requirements benchmarks/requirements.txt python benchmarks/run.py [part ...]

It takes about 15 minutes and 5 GB (pydpc's), on Linux or macOS. Rows are saved after each case.
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd
from shapes import EMBEDDINGS, GRID, LARGE, UNSEEN

RESULTS = Path(__file__).parents[1] / "data" / "results"

# A part is a function of `cases`. Here are the column that names its cases, and those cases.
PARTS = {
    "machine": ("threads", ["1"]),
    "grid": ("shape", [*GRID, *UNSEEN]),
    "large": ("shape", list(LARGE)),
    "embeddings": ("rows", list(EMBEDDINGS)),
    "prediction": ("rows", ["1000000"]),
    "peers": ("peer", ["pydpc"]),
    "ensembles": ("method", ["CoBagging", "Rasco", "DemocraticCo"]),
    "reading": ("shape", ["500 × 10", "2,000 × 500", "100,000 × 20", "300,000 × 4"]),
    "compilation": ("cache", ["empty"]),
    "agreement": ("dataset", ["wine", "wdbc", "vehicle", "pima", "segmentation"]),
}


def measure(part: str, case: str) -> Any:
    return getattr(import_module("cases"), part)(case)


def run(part: str, resume: bool) -> None:
    """Measure on one thread. Where memory is reported, each case gets a process of its own."""
    (key, cases), path = PARTS[part], RESULTS / f"speed-{part}.csv"
    tables = [pd.read_csv(path, dtype={key: str})] if resume and path.exists() else []
    settings = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
    n_tasks = 1 if part in ("large", "peers") else None
    with (
        tempfile.TemporaryDirectory() as empty,
        patch.dict(os.environ, settings | ({"NUMBA_CACHE_DIR": empty} if key == "cache" else {})),
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=n_tasks) as pool,
    ):
        for case in [case for case in cases if not tables or case not in set(tables[0][key])]:
            tables.append(rows := pd.DataFrame(pool.submit(measure, part, case).result()))
            rows.insert(0, key, case)
            print(rows.to_string(index=False), flush=True)
            pd.concat(tables).to_csv(path, index=False, float_format="%.4g")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; all by default")
    parser.add_argument("--resume", action="store_true", help="keep the cases that are saved")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part named {', '.join(sorted(unknown))}")
    for part in options.parts or PARTS:
        run(part, options.resume)
