"""Cut the rows under the header into named columns."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from srclib.tables.grid import Grid, as_shown, key_of, text_of
from srclib.tables.options import Options

ADDED = ["label", "confidence", "origin"]  # the columns that write_labels adds
ENTRY = r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?"
# A list as JSON, NumPy or Python writes it. (1,234) is an accountant's negative number.
VECTOR = re.compile(rf"\[ ?{ENTRY}(?:[ ,]+{ENTRY})+ ?\]|\({ENTRY}(?:, {ENTRY})+\)")


@dataclass
class Column:
    name: str
    cells: np.ndarray  # of objects, with "" for a blank; or of floats, with NaN
    lines: np.ndarray
    position: int = -1
    doubt: str | None = None  # what is wrong with its heading

    @cached_property
    def texts(self) -> pd.Series:
        codes, distinct = pd.factorize(self.cells, use_na_sentinel=False)
        texts = [text_of(as_shown(cell)) for cell in distinct]
        return pd.Series(np.array(texts, dtype=object)[codes], dtype=object)

    def error(self, value: str, problem: str) -> ValueError:
        line = self.lines[(self.texts == value).argmax()]
        return ValueError(f"Column {self.name!r}, line {line}: {value!r} {problem}.")


def data_rows(grid: Grid, options: Options) -> np.ndarray:
    """The indices of the rows that hold records."""
    rows = empty = np.arange(grid.header + 1, len(grid.cells))
    for cells in grid.cells.T:
        empty = empty[[not str(cell).strip() for cell in cells[empty]]]
    rows = rows[~np.isin(rows, empty) & ~np.isin(grid.lines[rows], options.skipped)]
    header, header_line = grid.cells[grid.header], grid.lines[grid.header]
    if len(rows) == 0:
        raise ValueError(f"There are no rows under the header on line {header_line}.")
    first = (header != "").argmax()
    alike = rows[grid.cells[rows, first] == header[first]]
    if lines := grid.lines[alike[(grid.cells[alike] == header).all(axis=1)]].tolist():
        raise ValueError(f"Line {lines[0]} repeats the header. Set skip_lines={lines}.")
    width = grid.widths[grid.header] if grid.widths else len(header)
    for row in rows[(grid.cells[rows, width:] != "").any(axis=1)]:
        raise ValueError(
            f"Line {grid.lines[row]} has {grid.widths[row]} cells, but the header on line "
            f"{header_line} has {width}. Put quotes around values that hold "
            f"{grid.separator!r}, or list the wrong line in skip_lines=."
        )
    return rows


def split_columns(grid: Grid, rows: np.ndarray, options: Options) -> tuple[Column, list[Column]]:
    """Return the target column, which is blank if there is none, and the candidate features."""
    columns: dict[str, Column] = {}
    lines, whole = grid.lines[rows], {*options.categorical, *options.drop}
    for position, heading in enumerate(map(text_of, grid.cells[grid.header])):
        column = Column(heading, grid.cells[rows, position], lines, position)
        if not heading or heading in columns:
            column.name = f"column {position + 1}"
            column.name = f"{heading} ({column.name})" if heading else column.name
            column.doubt = f"repeats the name {heading!r}" if heading else "has no name"
        if heading or column.texts.any():
            is_whole = key_of(heading) == key_of(options.target) or heading in whole
            columns |= {part.name: part for part in ([column] if is_whole else _parts(column))}
    matches = [name for name in columns if key_of(name) == key_of(options.target)]
    target = Column(options.target, np.full(len(rows), "", dtype=object), lines)
    if options.like is None:
        for option in ("drop", "keep", "categorical"):
            if unknown := [name for name in getattr(options, option) if name not in columns]:
                raise ValueError(f"{option}= names {unknown}, but the columns are {list(columns)}.")
    if matches:
        target = columns.pop(options.target if options.target in matches else matches[0])
    if options.like is not None:
        found = {key_of(name): column for name, column in columns.items()}
        if lacking := [name for name in options.like if key_of(name) not in found]:
            raise ValueError(f"The table lacks the columns {lacking}. Add them, even if empty.")
        return target, [columns.get(name) or found[key_of(name)] for name in options.like]
    dropped = list(options.drop)
    for name, column in columns.items():  # our own earlier answers would give the labels away
        words = set(column.texts) - {""} if name.endswith("origin") else set()
        if words and words <= {"given", "predicted"}:
            dropped += [name.removesuffix("origin") + added for added in ADDED]
    return target, [column for name, column in columns.items() if name not in dropped]


def _parts(column: Column) -> list[Column]:
    """The column itself, or one for each entry of its lists of numbers, such as [1.7, 0.9]."""
    filled = (text for cell in column.cells if (text := text_of(cell)))
    if not VECTOR.fullmatch(first := next(filled, "")):
        return [column]
    cells = np.full((len(column.cells), len(re.findall(ENTRY, first))), "", dtype=object)
    for row, text in column.texts[~column.texts.isin(["", "NA", "[]"])].items():
        if not VECTOR.fullmatch(text) or len(vector := re.findall(ENTRY, text)) != cells.shape[1]:
            remedy = f"Correct it, or set categorical=[{column.name!r}] or drop=[{column.name!r}]"
            raise column.error(text, f"is no list of {cells.shape[1]} numbers. {remedy}")
        cells[row] = [*map(float, vector)]
    return [Column(f"{column.name}[{n}]", part, column.lines) for n, part in enumerate(cells.T)]
