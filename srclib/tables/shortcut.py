"""Read the rest of a long, regular text file without first making a text of every number."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from srclib.tables.columns import Column
from srclib.tables.grid import MAX_CELLS, Grid
from srclib.tables.numbers import has_fractions, plain_numbers
from srclib.tables.options import Options

LEAST_BYTES, N_LINES = 100_000, 60  # of a file for which this pays; that are read as text first


def suits(path: Path, options: Options) -> bool:
    is_text = path.suffix.lower() in (".csv", ".tsv", ".txt") and path.is_file()
    is_plain = not (options.skipped or options.missing) and options.like is None
    return is_text and is_plain and path.stat().st_size > LEAST_BYTES


def whole_columns(path: Path, head: Grid, columns: list[Column], options: Options) -> list[Column]:
    """The target and the features to the end of the file, whose first lines are in ``head``.

    Anything unusual is a ``ValueError``, and is left to the reader that looks at every cell.
    """
    headings, positions = head.cells[head.header], range(head.cells.shape[1])
    numeric = [column.position for column in columns[1:] if _is_measured(column, options)]
    is_known = all(headings[1:]) and all(c.position >= 0 and c.cells.any() for c in columns[1:])
    saved, has_one_line_a_row = path.read_bytes(), head.lines[head.header + 1] == head.header + 2
    is_regular = head.typed and has_one_line_a_row and b"\0" not in saved
    if not (numeric and is_known and is_regular) or saved.count(b"\n") * len(headings) > MAX_CELLS:
        raise ValueError("The file is no plain table of numbers.")
    frame = pd.read_csv(
        path,
        sep=head.separator,
        encoding=head.encoding,
        skiprows=head.header + 1,
        names=positions,
        dtype=dict.fromkeys(positions, object) | dict.fromkeys(numeric, float),
        na_values={position: ["", "NA"] for position in numeric},
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    numbers, texts = frame[numeric].to_numpy(), frame.drop(columns=numeric).to_numpy()
    is_empty, words = np.isnan(numbers).all(axis=1), "".join(pd.unique(texts.ravel()))
    if re.search("[\r\n]", words) or np.isinf(numbers).any() or texts[is_empty].any():
        raise ValueError("A row has several lines, an infinity, or no number.")
    lines = head.header + 2 + np.flatnonzero(~is_empty)
    return [replace(c, cells=frame[c.position].to_numpy()[~is_empty], lines=lines) for c in columns]


def _is_measured(column: Column, options: Options) -> bool:
    """Distinct whole numbers stay text, since they may be codes such as 007."""
    numbers = None if column.name in options.categorical else plain_numbers(column.cells, ".")
    return numbers is not None and (has_fractions(numbers) or len({*numbers}) < len(numbers))
