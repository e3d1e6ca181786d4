"""Write a copy of a user's table with a label for every row."""

import io
import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from srclib._files import write_atomically
from srclib._types import Ints
from srclib.tables import xlsx
from srclib.tables.columns import ADDED
from srclib.tables.grid import key_of, text_of
from srclib.tables.numbers import NUMBER
from srclib.tables.options import Options
from srclib.tables.reading import ParsedTable

if TYPE_CHECKING:
    from openpyxl.worksheet._write_only import WriteOnlyWorksheet

UNFIT_FOR_A_SHEET = re.compile(r"(?s)[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|^.{32768}")
# After a sign, only a digit or a symbol can compute something, so "+ve" and "+/-" are no formulas.
FORMULA = re.compile(r"(?s)\s*(?:[=@]\s*\S|[-+].*(?:\d|[^-+/\w\s]))")
SHEET_LIMIT = 10**15  # a spreadsheet drops any digit after the fifteenth


def write_labels(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str],
    labels: ArrayLike,
    confidence: ArrayLike,
    *,
    target: str = "class",
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Copy a table to a new file, adding the columns label, confidence and origin.

    Every row and value is kept, titles and unused columns included. A row that had a label keeps
    it, with the origin ``given`` and no confidence; the others are ``predicted``. If the table
    already uses one of the three names, all three get the prefix ``srclib_``.

    Parameters
    ----------
    path : str or path
        The file that ``read_table`` read. It is never changed.
    output : str or path
        The new file: ``.csv``, ``.tsv``, ``.xlsx``, or ``.xlsm`` from ``.xlsm``. A workbook that
        changes its format keeps only the values of the table's sheet, and a warning says so.
    labels : array-like of shape (n_samples,)
        A label for each row of ``X``, in order. A row with None, NaN or -1 is left blank.
    confidence : array-like of shape (n_samples,)
        The probability of each label, written to four decimals.
    target : str, default="class"
        The name of the label column.
    overwrite : bool, default=False
        Whether to replace an existing ``output``.
    **options
        The options that ``read_table`` was given.

    Returns
    -------
    Path
        The file written.
    """
    table = ParsedTable(path, Options(target, **options))
    return write_copy(table, checked_output(table, output, overwrite), labels, confidence)


def checked_output(table: ParsedTable, output: str | os.PathLike[str], overwrite: bool) -> Path:
    output = Path(output).expanduser()
    suffixes = [".csv", ".tsv", ".xlsx"]
    if table.suffix == ".xlsm":
        suffixes.append(".xlsm")
    if output.suffix.lower() not in suffixes:
        raise ValueError(f"The output must end in .csv, .tsv or .xlsx, unlike {output.name!r}.")
    if output.exists() and output.samefile(table.path):
        raise ValueError(f"{output} is the input, which is never overwritten. Choose a new name.")
    if output.exists() and overwrite not in (True, 1):
        raise FileExistsError(f"{output} exists. Choose a new name, or set overwrite=True.")
    return output


def write_whole(path: Path, content: bytes) -> None:
    """Write a user's file atomically: through any link, and only into a folder that exists."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent} to write in.")
    try:
        mode = path.stat().st_mode if path.exists() else None  # a private file stays private
        write_atomically(path, content, mode)
    except PermissionError:
        raise PermissionError(
            f"{path} cannot be written. Close it if it is open, or choose another folder."
        ) from None


def write_copy(
    table: ParsedTable,
    output: Path,
    labels: ArrayLike,
    confidence: ArrayLike,
    named: Sequence[str] = (),
) -> Path:
    """``named`` are classes that may be predicted although no row of the table has them."""
    grid = table.grid
    suffix = output.suffix.lower()
    added = _additions(table, labels, confidence, named)
    if suffix == table.suffix and suffix in xlsx.SUFFIXES:
        _refuse_unfit(added[:, :1], grid.lines)
        by_line = {row + 1: added[row] for row in [grid.header, *table.rows]}
        content = xlsx.with_cells(table.path, str(grid.sheet), grid.cells[grid.header], by_line)
    elif suffix == ".xlsx":
        content = as_workbook(np.hstack([_with_numbers(table), added]), grid.lines, grid.sheet)
    else:
        content = _as_text(table, added, separator_for(table, suffix)).encode(grid.encoding)
    if grid.sheet and suffix != table.suffix:
        lost = "Formulas, formats and other sheets are not copied."
        warnings.warn(f"{output.name} has the values of {grid.sheet!r}. {lost}", stacklevel=3)
    write_whole(output, content)
    return output


def suffix_for(table: ParsedTable) -> str:
    """The format nearest to the table's own that can be written."""
    if table.suffix in (".xlsm", ".tsv"):
        return table.suffix
    return ".xlsx" if table.grid.sheet else ".csv"


def separator_for(table: ParsedTable, suffix: str) -> str:
    if suffix == ".tsv":
        return "\t"
    if table.grid.separator == "\t" and table.suffix != ".csv":
        return ","
    return table.grid.separator or ","


def _as_text(table: ParsedTable, added: np.ndarray, separator: str) -> str:
    grid = table.grid
    if separator != grid.separator:
        lines = as_lines(np.hstack([grid.cells, added]), separator, table.decimal)
        return "\r\n".join([*lines, ""])
    # Each line stays as it was typed, and gains an end.
    texts = list(grid.typed)
    ends = as_lines(added, separator, table.decimal)
    for row in [grid.header, *table.rows.tolist()]:
        line = texts[row].rstrip("\r\n")
        line_break = texts[row][len(line) :]
        n_lacking = grid.cells.shape[1] - grid.widths[row]
        texts[row] = line + separator * (n_lacking + 1) + ends[row] + line_break
    return "".join(texts)


def _additions(
    table: ParsedTable, labels: ArrayLike, confidence: ArrayLike, named: Sequence[str]
) -> np.ndarray:
    """Three more cells for each row of the grid."""
    guesses = np.asarray(labels, dtype=object)
    scores = np.asarray(confidence, dtype=float)
    if not guesses.shape == scores.shape == table.y.shape:
        raise ValueError(
            f"labels and confidence need one value for each of the table's {len(table.y)} rows, "
            f"but have the shapes {guesses.shape} and {scores.shape}."
        )
    is_given = table.y.notna().to_numpy()
    written = _label_cells(table, np.where(is_given, table.y, guesses), named)
    is_predicted = ~is_given & (written != "")
    is_scored = is_predicted & ~np.isnan(scores)

    added = np.full((len(table.grid.cells), len(ADDED)), "", dtype=object)
    label_column, confidence_column, origin_column = added.T
    label_column[table.rows] = written
    confidence_column[table.rows[is_scored]] = scores[is_scored].round(4)
    origin_column[table.rows[is_predicted]] = "predicted"
    origin_column[table.rows[is_given]] = "given"
    added[table.grid.header] = _free_headings(table)
    return added


def _label_cells(table: ParsedTable, labels: np.ndarray, named: Sequence[str]) -> np.ndarray:
    """Each label as the user's own cell has it, which keeps a spreadsheet's number a number."""
    classes = table.y.dropna().drop_duplicates()
    cells: dict[str, object] = {}
    for label, cell in zip(classes, table.target.cells[classes.index], strict=True):
        is_too_long = isinstance(cell, int | float) and abs(cell) >= SHEET_LIMIT
        cells[label] = label if isinstance(cell, str) or is_too_long else cell
    is_new_file = table.options.like is not None
    minus_one_is_a_class = is_new_file and table.options.unlabeled is None
    cells.setdefault("-1", "-1" if minus_one_is_a_class else "")

    codes, distinct = pd.factorize(labels)  # a missing label gets the code -1
    names = [text_of(label) for label in distinct]
    unknown = [name for name in names if name not in cells and name not in named]
    if unknown and not is_new_file:
        raise ValueError(f"The label {unknown[0]!r} is not one of the table's: {list(classes)}.")
    return np.array([*(cells.get(name, name) for name in names), ""], dtype=object)[codes]


def _free_headings(table: ParsedTable) -> list[str]:
    taken = {key_of(cell) for cell in table.grid.cells[table.grid.header]}
    headings = ADDED
    while taken.intersection(headings):
        headings = [f"srclib_{name}" for name in headings]
    return headings


def as_lines(cells: np.ndarray, separator: str, decimal: str | None) -> list[str]:
    special = re.compile(rf'["\r\n{re.escape(separator)}]')

    def spelled(cell: object) -> str:
        text = str(cell).replace(".", decimal or ".") if isinstance(cell, float) else str(cell)
        if FORMULA.match(text) and not any(number.fullmatch(text) for number in NUMBER.values()):
            text = f"'{text}"  # or a spreadsheet would run it
        return '"{}"'.format(text.replace('"', '""')) if special.search(text) else text

    columns = []
    for column in cells.T:
        codes, distinct = pd.factorize(column)
        columns.append(np.array([*map(spelled, distinct)], dtype=object)[codes])
    return [separator.join(row) for row in zip(*columns, strict=True)]


def as_workbook(
    cells: np.ndarray, lines: Ints, title: str | None, choices: Sequence[str] | None = None
) -> bytes:
    """With ``choices``, the first column is for answers. Any choices make its dropdown."""
    from openpyxl import Workbook  # slow to import

    xlsx.refuse_too_large(*cells.shape)
    _refuse_unfit(cells, lines)
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet(title)
    if choices is not None:
        _lay_out_as_form(sheet, cells)
    if choices:
        _add_dropdown(sheet, choices, len(cells))
    for row in cells:
        written = [_sheet_cell(sheet, cell) if cell != "" else None for cell in row]
        if choices is not None:
            answer = _sheet_cell(sheet, row[0])
            answer.number_format = "@"  # or a typed 01 would become 1
            written[0] = answer
        sheet.append(written)
    stream = io.BytesIO()
    workbook.save(stream)
    return stream.getvalue()


def _sheet_cell(sheet: "WriteOnlyWorksheet", value: object) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, xlsx.escaped(value) or None)
    if value:
        cell.data_type = "s"  # or openpyxl would store "=1+1" as a formula
    return cell


def _lay_out_as_form(sheet: "WriteOnlyWorksheet", cells: np.ndarray) -> None:
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "B2"  # the headings and the answers stay in view
    for number, column in enumerate(cells.T, 1):
        longest = max(len(str(cell)) for cell in column)
        sheet.column_dimensions[get_column_letter(number)].width = np.clip(longest + 2, 14, 80)


def _add_dropdown(sheet: "WriteOnlyWorksheet", choices: Sequence[str], n_rows: int) -> None:
    """The choices lie on a hidden sheet, since a list in the rule holds only 255 characters."""
    from openpyxl.worksheet.datavalidation import DataValidation

    hidden = sheet.parent.create_sheet("srclib_classes")
    hidden.sheet_state = "hidden"
    for choice in choices:
        hidden.append([_sheet_cell(hidden, choice)])
    rule = DataValidation(
        type="list",
        formula1=f"{hidden.title}!$A$1:$A${len(choices)}",
        sqref=f"A2:A{n_rows}",
        allow_blank=True,
        showErrorMessage=True,
        errorStyle="warning",
        error="This is not one of the classes that you named.",
    )
    sheet.data_validations.append(rule)


def _refuse_unfit(cells: np.ndarray, lines: Ints) -> None:
    for (row, _), cell in np.ndenumerate(cells):
        if isinstance(cell, str) and UNFIT_FOR_A_SHEET.search(cell):
            raise ValueError(
                f"Line {lines[row]}: a workbook cannot hold a control character or over 32,767 "
                f"characters, as in {cell[:50]!r}. Write a .csv or .tsv file instead."
            )


def _with_numbers(table: ParsedTable) -> np.ndarray:
    """The table's cells, with its numeric features as numbers where that loses nothing."""
    cells = table.grid.cells.copy()
    columns = {column.name: column for column in table.columns if column.position >= 0}
    for name, numbers in table.X.select_dtypes("number").items():
        if name in columns:
            texts = columns[name].texts.str.replace(",", ".")
            # A spreadsheet would drop leading zeros, and any digit after the fifteenth.
            plain = texts.where(texts.str.fullmatch(r"(?!.{17})-?(0|[1-9]\d{0,14})(\.\d+)?"))
            same = (plain.astype(float) == numbers).to_numpy()
            cells[table.rows[same], columns[name].position] = numbers[same]
    return cells
