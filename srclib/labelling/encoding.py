"""From a table with text, dates and gaps to the numbers that the estimators work on."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from srclib._types import Floats, Table
from srclib.labelling.text import TextModel, embed
from srclib.labelling.topics import topics_of
from srclib.tables.text import FEW, MAX_CATEGORIES, as_texts, is_free_text
from srclib.tables.times import TIME, as_days

MAX_CELLS = 20_000_000  # of one column's one-hot codes
FAR = 20  # a value is wild if it lies this many ranges beyond the others
MOSTLY = 0.95  # among this share of numbers all words are gaps; among fewer, only a sole word is
MANY = 10  # more distinct numbers than this are measurements, not codes
WHEN = re.compile(TIME.pattern + r"|\d{4}-\d\d-\d\d(?:[T ]\d\d:[-+:.\dZ]+)?")


class Features(NamedTuple):
    """A table standardised, and scaled so that each of its columns spans about 1.

    Distances use the second, since standardising blows up a column that is nearly constant.
    """

    standard: Floats
    unit: Floats


class Summary(NamedTuple):
    """A column's median, and its range without the wild values, which is endless if it has none."""

    median: float
    low: float = -np.inf
    high: float = np.inf


class TableEncoder:
    """Numbers and dates come first, and then the codes of each column of categories or free text.

    Among numbers, a gap becomes the median. Elsewhere it is one more category, or an empty text.
    ``vectors`` lists the slices of the result that hold a text's vector, or an embedding that came
    as numbers. Their columns are never scaled one by one, which would blow up the noise.
    ``texts`` maps the position of each column of free text to its slice, and ``is_plain`` says of
    each column of the result whether it lies outside the vectors.
    """

    def __init__(self, text_model: TextModel = None) -> None:
        self.text_model = text_model

    def fit(self, table: pd.DataFrame) -> Self:
        self._sort_columns(table)
        numbers = self._numbers(table)
        self._summaries = [_summary(column) for column in numbers.T]
        parts = self._parts(numbers, table)

        ends = np.cumsum([0, *(part.shape[1] for part in parts)]).tolist()
        of_numbers, *of_words = (slice(start, stop) for start, stop in pairwise(ends))
        blocks = dict(zip(self._coders, of_words, strict=True))
        self.texts = {position: blocks[position] for position in self._text_positions}
        self.has_topics = bool(self.texts) and not self.text_model
        self.vectors = list(self.texts.values())

        features = np.hstack(parts)
        if _is_embedding(features[:, of_numbers]):
            self.vectors.insert(0, of_numbers)
        self._fit_scales(features, of_numbers)
        return self

    def transform(self, table: pd.DataFrame) -> Features:
        features = np.ascontiguousarray(np.hstack(self._parts(self._numbers(table), table)))
        standard = (features - self._mean) / self._deviation
        return Features(standard, (features - self._low) / self._span)

    def standardised(self, unit: Floats) -> Floats:
        """The ``standard`` features of rows that have these ``unit`` features."""
        return (unit * self._span + self._low - self._mean) / self._deviation

    def _sort_columns(self, table: pd.DataFrame) -> None:
        """Decide which columns are numbers, and give each of the others a coder."""
        self._numeric: list[int] = []
        self._with_strays: list[int] = []  # numbers among which a word stands for a gap
        self._text_positions: list[int] = []
        self._coders: dict[int, Callable[[pd.Series], Floats]] = {}
        for position, dtype in enumerate(table.dtypes):
            if dtype.kind in "fiubmMc":
                self._numeric.append(position)
                continue
            column = table.iloc[:, position]
            if _is_mostly_numbers(column):
                self._numeric.append(position)
                self._with_strays.append(position)
            elif not _holds_words(column):
                self._numeric.append(position)
            elif is_free_text(column):
                self._text_positions.append(position)
                self._coders[position] = self._text_coder(column)
            else:
                self._coders[position] = _Categories(column)

    def _text_coder(self, column: pd.Series) -> Callable[[pd.Series], Floats]:
        return partial(embed, text_model=self.text_model) if self.text_model else topics_of(column)

    def _fit_scales(self, features: Floats, of_numbers: slice) -> None:
        span = np.ptp(features, axis=0)
        self._mean = features.mean(axis=0)
        self._deviation = np.where(span > 0, features.std(axis=0), 0)
        self.is_plain = np.ones(features.shape[1], bool)
        for block in self.vectors:
            self.is_plain[block] = False
            self._deviation[block] = np.sqrt(np.mean(self._deviation[block] ** 2))
        self._deviation[self._deviation == 0] = 1

        # One-hot codes and vectors span about 1 already.
        is_scaled = np.zeros_like(self.is_plain)
        is_scaled[of_numbers] = self.is_plain[of_numbers]
        self._low = np.where(is_scaled, features.min(axis=0), 0)
        self._span = np.where(is_scaled & (span > 0), span, 1)

    def _parts(self, numbers: Floats, table: pd.DataFrame) -> list[Floats]:
        """The numbers, filled and tamed, and then the codes of each other column."""
        medians = [summary.median for summary in self._summaries]
        numbers = np.where(np.isnan(numbers), medians, numbers)
        for position, (_, low, high) in enumerate(self._summaries):
            if low > -np.inf:
                numbers[:, position] = _tamed(numbers[:, position], low, high)
        codes = [coder(table.iloc[:, position]) for position, coder in self._coders.items()]
        return [numbers, *codes]

    def _numbers(self, table: pd.DataFrame) -> Floats:
        part = table.iloc[:, self._numeric]
        if all(dtype in (np.float64, np.float32) for dtype in set(part.dtypes)):
            values = part.to_numpy(np.float64)
            if not np.isinf(values).any():
                return values  # a wide table is slow by column
        columns = []
        for position, (_, column) in zip(self._numeric, part.items(), strict=True):
            if position in self._with_strays:
                column = _without_strays(column)
            columns.append(_as_numbers(column))
        return np.column_stack(columns)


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


def _summary(values: Floats) -> Summary:
    values = np.sort(values[~np.isnan(values)])
    if not len(values):
        return Summary(0)
    median = (values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
    distinct = values[np.diff(values, prepend=-np.inf) > 0]
    if len(distinct) >= 4:
        n_trimmed = len(distinct) // 100 + 1
        low = distinct[n_trimmed]
        high = distinct[-1 - n_trimmed]
        tame = distinct[np.abs(distinct - distinct.clip(low, high)) / FAR <= high - low]
        if len(tame) < len(distinct):
            return Summary(median, tame[0], tame[-1])
    return Summary(median)


def _tamed(values: Floats, low: float, high: float) -> Floats:
    """A wild value keeps its rank, but no longer squeezes the others into one point."""
    tame = values.clip(low, high)
    return tame + (high - low) * np.arcsinh((values - tame) / (high - low)) / FAR


def _is_mostly_numbers(column: pd.Series) -> bool:
    """Whether it holds measurements, which are no column of floats only for a stray "?" or two."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    texts = as_texts(column)
    texts = texts[texts != ""]
    if texts.nunique() <= MANY:
        return False
    numbers = pd.to_numeric(texts, errors="coerce")
    if numbers.notna().all() and pd.api.types.infer_dtype(column) == "string":
        return False  # digits that someone kept as text are codes, such as postcodes
    n_words = texts[numbers.isna().to_numpy()].nunique()
    is_few = n_words == 1 or numbers.notna().mean() >= MOSTLY
    return bool(numbers.nunique() > MANY and is_few)


def _without_strays(column: pd.Series) -> pd.Series:
    texts = as_texts(column)
    is_number = pd.to_numeric(texts, errors="coerce").notna()
    strays = texts[~is_number & (texts != "")]
    if len(strays):
        warnings.warn(
            f"Column {column.name!r} holds numbers, so {strays.iloc[0]!r} and any other text in it "
            "count as gaps. To keep its values as categories, use astype('category').",
            stacklevel=2,
        )
    return column.astype(object).where(is_number, np.nan)


def _holds_words(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    words = pd.unique(np.array([value for value in column if isinstance(value, str)], object))
    if not len(words):
        return False
    if all(not word or WHEN.fullmatch(word) for word in words):
        return not any(words)
    distinct = pd.to_numeric(as_texts(column.drop_duplicates()), errors="coerce")
    if len(distinct) > MANY and distinct.notna().mean() > 0.5:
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
