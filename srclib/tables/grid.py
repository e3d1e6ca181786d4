"""Open a text file or workbook as an array of cells, and find its header."""

import csv
import io
import json
import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from srclib._types import Ints
from srclib.tables import arff, xlsx
from srclib.tables.options import Options

WORKBOOKS = (*xlsx.SUFFIXES, ".xlsb", ".xls", ".ods")
MAX_BYTES, MAX_CELLS = 10**9, 50_000_000
HEAD = 200  # the header is among this many first lines
Rows = Sequence[Sequence[object]] | np.ndarray


@dataclass
class Grid:
    """Every cell of a table as it was saved, with what is needed to save it the same way."""

    cells: np.ndarray  # of objects, with "" for a blank
    lines: np.ndarray  # where each row starts, as an editor or a spreadsheet counts
    header: int
    sheet: str | None = None
    separator: str = ""
    encoding: str = "utf-8-sig"  # without the mark, Excel misreads UTF-8
    typed: list[str] = field(default_factory=list)  # each row's text, quotes and ending included
    widths: list[int] = field(default_factory=list)  # how many cells that text holds


def text_of(cell: object) -> str:
    """What a cell says, without padding. A line break or a wide space counts as one space."""
    text = " ".join(str(cell).replace("\u200b", "").split())
    return unicodedata.normalize("NFC", text)  # or two encodings of "é" would be two classes


def as_shown(cell: object) -> object:
    """A float as a spreadsheet shows it: 2.0 as 2, and NaN as a blank."""
    if not isinstance(cell, float):
        return cell
    return "" if math.isnan(cell) else int(cell) if cell.is_integer() else cell


def key_of(cell: object) -> str:
    return text_of(cell).casefold()


def read_grid(path: Path, options: Options, n_lines: int | None = None) -> Grid:
    """All cells, or those in the first ``n_lines`` of a text file."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path.absolute()}. Give the file's full path.")
    _limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    if path.suffix.lower() not in WORKBOOKS:
        return _read_text(path, options, n_lines)
    try:
        return _read_workbook(path, options)
    except (CalamineError, BadZipFile, KeyError):
        raise ValueError(f"{path.name} is no workbook, or has a password. Save it again.") from None


def _limit(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"{path.name} has {size:,} {unit}. The limit is {limit:,}: split it up.")


def _find_header(rows: Rows, lines: Sequence[int] | Ints, options: Options) -> int | None:
    """The first row that names the target, or a feature of the table that this one is like."""
    names = {key_of(name) for name in [options.target, *getattr(options.like, "columns", [])]}
    widths = [len(row) - list(row).count("") for row in rows[:HEAD]]
    # A title can name the target too, but it does not span the table.
    narrowest = max(1 if len(names) == 2 else 2, max(widths, default=0) // 2 + 1)
    for index, width in enumerate(widths):
        is_wide = width >= narrowest and lines[index] not in options.skipped
        if is_wide and names.intersection(map(key_of, rows[index])):
            return index
    return None


def _no_header(path: Path, rows: Rows, options: Options) -> ValueError:
    filled = ([text for cell in row if (text := text_of(cell))] for row in rows[:30])
    return ValueError(
        f"No header row of {path.name} names the target {options.target!r}. The likeliest header "
        f"is {str(max(filled, key=len, default=[]))[:500]}. Set target= to the name of the label "
        "column, which may be empty, or separator= or encoding= if the names look wrong."
    )


def _read_text(path: Path, options: Options, n_lines: int | None) -> Grid:
    saved = path.read_bytes()
    encoding = options.encoding or json.detect_encoding(saved)  # UTF-8, or as the file is marked
    try:
        lines = list(islice(io.TextIOWrapper(io.BytesIO(saved), encoding, newline=""), n_lines))
    except UnicodeError:
        raise ValueError(
            f"{path.name} is not {encoding} text. Set encoding= to that of the computer "
            "that saved it: 'gb18030' for Chinese, 'big5' for traditional Chinese, 'cp932' for "
            "Japanese, 'cp949' for Korean, 'cp1251' for Cyrillic, 'cp1252' for Western Europe."
        ) from None
    if lines and lines[0].startswith("\ufeff"):
        lines[0], encoding = lines[0][1:], json.detect_encoding(saved)
    if arff.is_arff(lines):
        return _read_arff(path, lines, options)
    separator = _separator(path, lines[:HEAD], options)
    typed, starts, widths = _rows(path, lines, separator)
    _limit(path, len(typed) * (width := max(widths)), MAX_CELLS, "cells")
    even = (r.rstrip("\r\n") + separator * (width - n) for r, n in zip(typed, widths, strict=True))
    stream = io.BytesIO("\n".join([*even, ""]).replace("\0", "").encode())
    as_text = {"dtype": object, "na_filter": False, "skip_blank_lines": False}
    frame = pd.read_csv(stream, sep=separator, names=range(width), skipinitialspace=True, **as_text)
    cells = frame.to_numpy(copy=True)
    if (header := _find_header(cells, starts, options)) is None:
        raise _no_header(path, cells, options)
    # R gives its row names no heading. Decimal commas between commas would lengthen the rows too.
    body = [row for row in range(header + 1, len(typed)) if widths[row] > 1]
    is_named = (widths[row] == width and (separator != "," or typed[row][0] == '"') for row in body)
    if widths[header] == width - 1 and all(is_named) and cells[body, -1].any():
        cells[header], widths[header] = np.roll(cells[header], 1), width
    return Grid(cells, starts, header, None, separator, encoding, typed, widths)


def _separator(path: Path, lines: list[str], options: Options) -> str:
    """The one that gives the widest header. Titles and decimal commas would mislead a sniffer."""
    widths = {}
    for separator in options.separator or ",;\t|":
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        if (header := _find_header(rows, range(1, HEAD + 1), options)) is not None:
            widths[separator] = len(rows[header])
    if not widths:
        raise _no_header(path, [re.split(r"[,;\t|]", line) for line in lines], options)
    return max(widths, key=widths.__getitem__)


def _rows(path: Path, lines: list[str], separator: str) -> tuple[list[str], Ints, list[int]]:
    """Each row's text, its first line and its number of cells, none of which pandas tells."""
    # Strict, or one stray quote would swallow the rows after it.
    reader = csv.reader(lines, strict=True, delimiter=separator, skipinitialspace=True)
    ends, widths = [0], []
    try:
        for row in reader:
            widths.append(len(row) or 1)
            ends.append(reader.line_num)
    except csv.Error as error:
        raise ValueError(
            f"Line {ends[-1] + 1} of {path.name} has a stray quotation mark or too long a cell "
            f"({error}). Close the quotation just before a separator, or remove it."
        ) from None
    typed = lines if len(widths) == len(lines) else ["".join(lines[a:b]) for a, b in pairwise(ends)]
    return typed, np.array(ends[:-1]) + 1, widths


def _read_arff(path: Path, lines: list[str], options: Options) -> Grid:
    """What the declarations say goes into the options."""
    header = arff.read_header(lines)
    _limit(path, len(lines) * len(header.names), MAX_CELLS, "cells")
    rows = arff.read_rows(lines, header)
    options.target = header.target if options.target == "class" else options.target
    options.categorical = [*options.categorical, *header.nominal]
    used = {*header.inputs, header.target, *options.keep}
    options.drop = [*options.drop, *(name for name in header.names if name not in used)]
    options.unlabeled = "?" if options.unlabeled == "" else options.unlabeled
    options.decimal = "."
    cells = np.array([header.names, *rows.values()], dtype=object)
    if _find_header(cells[:1], [0], options) is None:
        raise _no_header(path, cells[:1], options)
    return Grid(cells, np.array([header.start, *rows]), 0)


def _read_workbook(path: Path, options: Options) -> Grid:
    suffix, grids, seen = path.suffix.lower(), [], []
    is_xlsx, has_merges = suffix in xlsx.SUFFIXES, suffix != ".ods"
    if is_xlsx:
        _limit(path, xlsx.unpacked_size(path), MAX_BYTES, "bytes when unpacked")
    with CalamineWorkbook.from_path(path) as workbook:
        if options.sheet not in (None, *workbook.sheet_names):
            raise ValueError(f"Set sheet= to one of {workbook.sheet_names}, not {options.sheet!r}.")
        for name in [options.sheet] if options.sheet else workbook.sheet_names:
            xml = xlsx.sheet_xml(path, name)[1] if is_xlsx else ""
            # Calamine fills the whole rectangle, so one far cell could exhaust the memory.
            extent = math.prod(xlsx.extent(xml))
            _limit(path, extent, MAX_CELLS, f"cells up to the last value in {name!r}")
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
            cells = np.array(sheet.to_python(skip_empty_area=False), dtype=object, ndmin=2)
            cells = np.frompyfunc(as_shown, 1, 1)(cells)
            for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else []:
                if top < len(cells) and left < cells.shape[1]:  # it speaks for each of its rows
                    cells[top : bottom + 1, left] = cells[top, left]
            lines = np.arange(len(cells)) + 1
            seen += list(cells[:10])
            if (header := _find_header(cells, lines, options)) is not None:
                xlsx.refuse_uncomputed_formulas(xml)
                grids.append(Grid(cells, lines, header, name))
    if not grids:
        raise _no_header(path, seen, options)
    if len(grids) > 1:
        names = [grid.sheet for grid in grids]
        raise ValueError(f"The sheets {names} all hold such a table. Set sheet= to one.")
    return grids[0]
