"""From a table with text, dates and gaps to the numbers that the estimators work on."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from itertools import compress, pairwise
from typing import Self

import numpy as np
import pandas as pd

from srclib._types import Floats, Table
from srclib.labelling.text import TextModel, embed, topics_of
from srclib.tables.text import FEW, MAX_CATEGORIES, as_texts, is_free_text
from srclib.tables.times import TIME, as_days

MAX_CELLS = 20_000_000  # of one column's one-hot codes
FAR = 20  # a value is wild if it lies this many ranges beyond the others
WHEN = re.compile(TIME.pattern + r"|\d{4}-\d\d-\d\d(?:[T ]\d\d:[-+:.\dZ]+)?")


class TableEncoder:
    """Numbers and dates come first, and then the codes of each column of categories or free text.

    Among numbers, a gap becomes the median. Elsewhere it is one more category, or an empty text.
    ``vectors`` lists the slices of the result that hold a text's vector, or an embedding that came
    as numbers. Their columns are never scaled one by one, which would blow up the noise.
    """

    def __init__(self, text_model: TextModel = None) -> None:
        self.text_model = text_model

    def fit(self, table: pd.DataFrame) -> Self:
        kinds = enumerate(table.dtypes)
        others = {p: table.iloc[:, p] for p, kind in kinds if kind.kind not in "fiubmMc"}
        worded = {position: column for position, column in others.items() if _holds_words(column)}
        texts = [position for position, column in worded.items() if is_free_text(column)]
        self.has_topics = bool(texts) and not self.text_model
        self._coders = {p: self._coder(column, p in texts) for p, column in worded.items()}
        self._numeric = [position for position in range(table.shape[1]) if position not in worded]

        numbers = self._numbers(table)
        summaries = np.reshape([_summary(column) for column in numbers.T], (-1, 3))
        self._medians, self._tame = summaries[:, 0], summaries[:, 1:]
        parts = self._parts(numbers, table)
        features, ends = np.hstack(parts), np.cumsum([0, *(part.shape[1] for part in parts)])
        is_vector = [_is_embedding(parts[0]), *(position in texts for position in worded)]
        self.vectors = [slice(*block) for block in compress(pairwise(ends.tolist()), is_vector)]
        self._low, span = features.min(axis=0), np.ptp(features, axis=0)
        self._mean, self._deviation = features.mean(axis=0), features.std(axis=0) * (span > 0)
        self.is_plain = np.ones(ends[-1], bool)  # whether a column lies outside the vectors
        for block in self.vectors:
            self.is_plain[block] = False
            self._deviation[block] = np.sqrt(np.mean(self._deviation[block] ** 2))
        self._deviation[self._deviation == 0] = 1
        is_scaled = np.arange(ends[-1]) < (0 if is_vector[0] else ends[1])
        self._low, self._span = self._low * is_scaled, np.where(is_scaled & (span > 0), span, 1)
        return self

    def transform(self, table: pd.DataFrame) -> tuple[Floats, Floats]:
        """The features standardised, and scaled so that each column of the table spans about 1.

        Distances use the second, since standardising blows up a column that is nearly constant.
        """
        features = np.ascontiguousarray(np.hstack(self._parts(self._numbers(table), table)))
        return (features - self._mean) / self._deviation, (features - self._low) / self._span

    def _coder(self, column: pd.Series, is_text: bool) -> Callable[[pd.Series], Floats]:
        if not is_text:
            return _Categories(column)
        return partial(embed, text_model=self.text_model) if self.text_model else topics_of(column)

    def _parts(self, numbers: Floats, table: pd.DataFrame) -> list[Floats]:
        numbers = np.where(np.isnan(numbers), self._medians, numbers)
        # A wild value keeps its rank, but no longer squeezes the others into one point.
        for position in np.flatnonzero(np.isfinite(self._tame[:, 0])):
            (low, high), values = self._tame[position], numbers[:, position]
            tame = values.clip(low, high)
            values[:] = tame + (high - low) * np.arcsinh((values - tame) / (high - low)) / FAR
        return [numbers, *(coder(table.iloc[:, p]) for p, coder in self._coders.items())]

    def _numbers(self, table: pd.DataFrame) -> Floats:
        part = table.iloc[:, self._numeric]
        is_plain = all(kind in (np.float64, np.float32) for kind in set(part.dtypes))
        if is_plain and not np.isinf(values := part.to_numpy(np.float64)).any():
            return values  # a wide table is slow by column
        return np.column_stack([_as_numbers(column) for _, column in part.items()])


class _Categories:
    def __init__(self, column: pd.Series) -> None:
        self.spellings: dict[float, str] = {}
        counts = pd.Series(self._names(column)).value_counts().sort_index()
        # A value that occurs once links no two rows, so among many it gets no column of its own.
        most = max(FEW, min((counts > 1).sum(), MAX_CATEGORIES, MAX_CELLS // len(column)))
        self.known = counts.index
        commonest = np.sort(np.argsort(-counts.to_numpy(), kind="stable")[:most])
        self.places = np.append(np.full(len(counts), len(commonest)), -1)  # the last: never seen
        self.places[commonest] = np.arange(len(commonest))
        # Another file may hold the category "020" or "2.50" as a number.
        self.spellings = dict(zip(pd.to_numeric(self.known, "coerce"), self.known, strict=True))

    def __call__(self, column: pd.Series) -> Floats:
        places = self.places[self.known.get_indexer(self._names(column))]
        return (places[:, None] == np.arange(self.places.max() + 1)).astype(float)

    def _names(self, column: pd.Series) -> np.ndarray:
        codes, values = pd.factorize(column)
        names = [re.sub(r"^(-?\d+)\.0$", r"\1", str(self.spellings.get(v, v))) for v in values]
        return np.array([*names, ""], dtype=object)[codes]


def as_frame(X: Table) -> Table:
    """Another library's data frame as one of pandas, and anything else as it is."""
    return X.to_pandas() if hasattr(X, "to_pandas") else X


def _is_embedding(numbers: Floats) -> bool:
    lengths = np.linalg.norm(numbers, axis=1)
    return numbers.shape[1] >= 32 and numbers.min() < 0 and np.abs(lengths - 1).max() < 0.01


def _summary(values: Floats) -> tuple[float, float, float]:
    """The median, and the range without the wild values if there are any."""
    values = np.sort(values[~np.isnan(values)])
    median = values[[(len(values) - 1) // 2, len(values) // 2]].mean() if len(values) else 0
    distinct = values[np.diff(values, prepend=-np.inf) > 0]
    if len(distinct) >= 4:
        low, high = distinct[[(trim := len(distinct) // 100 + 1), -1 - trim]]
        tame = distinct[np.abs(distinct - distinct.clip(low, high)) / FAR <= high - low]
        if len(tame) < len(distinct):
            return median, tame[0], tame[-1]
    return median, -np.inf, np.inf


def _holds_words(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if not (words := pd.unique(np.array([v for v in column if isinstance(v, str)], object))).size:
        return False
    if all(not word or WHEN.fullmatch(word) for word in words):
        return not any(words)
    if len(words) > 10 and pd.notna(pd.to_numeric(words, errors="coerce")).mean() > 0.5:
        warnings.warn(
            f"Column {column.name!r} is text that mostly looks like numbers, and is taken as "
            "categories. Convert it with pandas.to_numeric, or confirm with astype('category').",
            stacklevel=2,
        )
    return True


def _as_numbers(column: pd.Series) -> Floats:
    """Dates, times and durations become days, whether they came as text or not."""
    if column.dtype.kind not in "fiub":
        column = column.astype(object).where(column.notna() & (as_texts(column) != ""), np.nan)
        if WHEN.fullmatch(str(next(iter(column.dropna()), ""))):
            days = as_days(as_texts(column.dropna().reset_index(drop=True)))
            column[column.notna()] = np.where(days.isna(), column.dropna(), days)
    try:
        values = column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {column.name!r} must hold numbers or dates: {error}.") from error
    if np.isinf(values).any():
        raise ValueError(
            f"X contains infinity (first in row {np.isinf(values).argmax()}, column "
            f"{column.name!r}). Replace it with a number, or with NaN if the value is unknown."
        )
    return values
