"""Find the totals, means and notes among the rows, which must not pass for records."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from srclib.tables.columns import Column
from srclib.tables.grid import as_shown, text_of
from srclib.tables.options import Options
from srclib.tables.text import is_free_text

NAME = re.compile(
    r"(?i)((grand|sub)\W?)?(totals?|sum|mean|median|average|avg|[合总總小][计計]|平均值?):?"
)
TAIL = 8  # the last rows, which may each sum up those before them
CHANCE = 1e-4  # an ordinary row fits the arithmetic less often than this


def refuse_named_summaries(columns: list[Column], y: pd.Series, options: Options) -> None:
    unlabeled = y.index[-TAIL:][y.iloc[-TAIL:].isna()]
    _refuse([columns[0].lines[row] for row in unlabeled if _is_named(columns, row)], options)


def refuse_summaries(
    columns: list[Column], features: Iterable[pd.Series], y: pd.Series, options: Options
) -> None:
    """A summary shows in its arithmetic, whatever it is called."""
    pairs = [(c, f.to_numpy()) for c, f in zip(columns, features, strict=True) if f.dtype == float]
    is_free = (y.isna() | ~y.duplicated(keep=False)).to_numpy()  # a class's row is a record
    found = _subtotals(pairs, is_free)
    body = np.delete(np.arange(len(y)), found)
    for start in range(max(len(body) - TAIL, 4), len(body)):
        if is_free[body[start]] and _chance(pairs, body[start], body[:start]) < CHANCE:
            body, tail = body[:start], body[start:]  # beside a summary, a mere match is enough
            found += [row for row in tail if is_free[row] and _chance(pairs, row, body) <= 1]
            break
    for top in (1, 2):
        found += [r for r in body[:top] if is_free[r] and _chance(pairs, r, body[top:]) < CHANCE]
    _refuse([columns[0].lines[row] for row in found], options)


def _refuse(lines: list[int], options: Options) -> None:
    if lines and (options.skip_lines is None or options.skipped):
        lines = sorted({*map(int, lines)})
        raise ValueError(
            f"Line {str(lines)[1:-1]} looks like a total, a mean or a note. Set "
            f"skip_lines={sorted([*options.skipped, *lines])} to leave it out, or skip_lines=[] "
            "if every line is a record."
        )


def _is_named(columns: list[Column], row: int) -> bool:
    filled = [(c, text) for c in columns if (text := text_of(as_shown(c.cells[row])))]
    if not filled:
        return False
    column, text = filled[0]
    is_alone = len(filled) == 1 < len(columns) and column is columns[0]
    is_note = is_alone and re.search(r"[^\W\d] \S|^[`=*_-]{3}", text)
    is_odd = NAME.fullmatch(text) or (is_note and not is_free_text(column.texts, 2.5))
    return bool(is_odd and (column.texts == text).sum() == 1)


def _subtotals(pairs: list[tuple[Column, np.ndarray]], is_free: np.ndarray) -> list[int]:
    """The rows that each hold the sum of those since the one before."""
    found: list[int] = []
    while True:
        start = found[-1] + 1 if found else 0
        hits: set[int] = set()
        for _, values in pairs[:5]:
            sums, later = np.nancumsum(values[start:-1])[1:], values[start + 2 :]
            hits.update(start + 2 + np.flatnonzero(np.abs(later - sums) < 1e-3 * np.abs(sums))[:3])
        free = (row for row in sorted(hits) if is_free[row])
        fits = (row for row in free if _chance(pairs, row, np.arange(start, row)) < CHANCE)
        if (row := next(fits, None)) is None:
            return found
        found.append(row)


def _chance(pairs: list[tuple[Column, np.ndarray]], row: int, body: np.ndarray) -> float:
    """Roughly, how often an ordinary row comes as close to the body's sum, mean, median or SD."""
    chances, misses = np.ones(4), 0
    for column, values in pairs:
        value, others = values[row], values[body]
        if np.isnan(value) or len(others := others[~np.isnan(others)]) < 2:
            continue
        steps = [_step(cell) for cell in column.cells[[row, *body[:5]]]]
        low, high, n = others.min(), others.max(), len(others)
        usual = [others.sum(), others.mean(), np.median(others), others.std(ddof=1), low, high, n]
        errors = np.abs(value - np.array(usual))
        fits = errors < 0.501 * steps[0] * np.sqrt([n, 1, 1, 1, 1, 1, 1])  # roundings add up
        if (misses := misses + (not fits.any())) > 2:  # a year or a code may stand beside the sums
            return np.inf
        width = max(2 * errors.min(), min(steps))  # 4.0 may be 4.00 without its last zero
        ties = np.sum(np.abs(others - value) < 0.501 * width)
        share = max(width / max(high - low, width), (ties - 1) / n)
        if fits.any() and share < 0.1:  # among a few levels, a match proves nothing
            chances *= np.where(fits[:4], share / n**2 if value > 2 * high > 0 else share, 1)
        elif not fits.any():
            chances *= 20
    return chances.min()


def _step(cell: object) -> float:
    """The unit of the last digit shown."""
    decimals = re.search(r"[.,](\d+)\D*$", text_of(as_shown(cell)))
    return 10.0 ** -min(len(decimals[1]), 6) if decimals else 1
