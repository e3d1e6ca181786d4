"""Decide what each column is: numbers, dates, text, or an identifier to leave out."""

import re

import numpy as np
import pandas as pd

from srclib.tables import numbers, times
from srclib.tables.columns import Column
from srclib.tables.options import Options
from srclib.tables.summaries import refuse_named_summaries, refuse_summaries
from srclib.tables.text import is_free_text

# Gaps only among numbers and dates: in a text column, "NA" may be North America.
GAP = re.compile(r"(?i)<?n[./]?a\.?>?|na[nt]|null|\\N|\?|#(n/a|[a-z/0]+[!?])")
ID_WORD = r"id|g?u?uid|identifier"
SERIAL_WORD = r"no|nr|#|key|row|serial|.*[编編序][号號]"
WEAK_WORD = r"number|index|sample|record|case|code|patient|subject"  # these name measurements too
MEASURE_WORD = r"(age|year|month|week|day|hour|time|dose|depth|size|score|wavelength)s?|年[龄齡份]"
PERSON_WORD = r"patient|subject|participant|person|customer|user|(患者|病人|受试者|用户|客户).?号?"
FEW_LEVELS = 10
MANY = 200  # no measurement takes this many whole values, each once and with few gaps


def read_features(
    columns: list[Column], y: pd.Series, decimal: str | None, options: Options, notices: list[str]
) -> pd.DataFrame:
    refuse_named_summaries(columns, y, options)
    if options.like is not None:
        kinds = zip(options.like.items(), columns, strict=True)
        features = {n: _read(c, decimal, options, old.dtype.kind == "O") for (n, old), c in kinds}
        refuse_summaries(columns, features.values(), y, options)
        return pd.DataFrame(features)
    unsure = [c for c in columns if c.name not in (*options.keep, *options.categorical)]
    left_out = {c.name: "its name marks an identifier" for c in unsure if is_named_as_identifier(c)}
    read = [column for column in columns if column.name not in left_out]
    features = {column.name: _read(column, decimal, options) for column in read}
    refuse_summaries(read, features.values(), y, options)
    for column in unsure:
        if reason := left_out.get(column.name) or _tells_nothing(column, features[column.name]):
            features.pop(column.name, None)
            notices.append(f"Column {column.name!r} is left out because {reason}. {_ask(column)}")
        elif column.doubt:
            raise ValueError(f"The header's {column.name} {column.doubt}. {_ask(column)}")
    if not features:
        raise ValueError(" ".join(["The table has no feature column.", *notices]))
    X = pd.DataFrame(features)
    X.attrs["dates"] = [name for name in features if features[name].name == "date"]
    return X


def _ask(column: Column) -> str:
    return f"Set keep=[{column.name!r}] to use it, or drop=[{column.name!r}] not to."


def _read(
    column: Column, decimal: str | None, options: Options, is_text: bool | None = None
) -> pd.Series:
    is_text = column.name in options.categorical or is_text
    plain = None if is_text or options.missing else numbers.plain_numbers(column.cells, decimal)
    if plain is not None:
        return pd.Series(plain)
    texts = column.texts.where(~column.texts.isin(["", *options.missing]), np.nan)
    # Counting distinct values keeps a frequent "not measured" from hiding the numbers.
    values = [text for text in texts.dropna().unique() if not GAP.fullmatch(text)]
    sample = values[:: len(values) // 500 + 1]
    dates = [bool(times.DATE.fullmatch(text) or times.TIME.fullmatch(text)) for text in sample]
    if options.date_format:
        fitting = pd.to_datetime(sample, format=options.date_format, errors="coerce", utc=True)
        dates |= fitting.notna()
    amounts = [numbers.QUANTITY.fullmatch(text) for text in numbers.bare_numbers(sample, options)]
    if not is_text and 2 * sum(dates) >= len(sample) > 0:
        return texts.map(_days(column, values, options)).rename("date")
    is_numeric = 2 * sum(map(bool, amounts)) >= len(sample) and not _are_levels(texts, values)
    if is_text is False or (not is_text and is_numeric):
        return texts.map(numbers.parse_numbers(column, values, decimal, options))
    return texts


def _are_levels(texts: pd.Series, values: list[str]) -> bool:
    """Whether it holds a few levels such as 1, 2, 3 and "more". One stray word is no level."""
    words = [value for value in values if not value.isdecimal()]
    is_few = 0 < 2 * len(words) <= len(values) <= min(FEW_LEVELS, texts.count() / 3)
    is_worded = all(re.search(r"[^\W\d]|[<>≤≥]|\+$", word) for word in words)
    return is_few and is_worded and texts.value_counts()[words].min() > 1


def _days(column: Column, values: list[str], options: Options) -> pd.Series:
    days = times.as_days(pd.Series(values, values, dtype=object), options.date_format)
    for value in days.index[days.isna()]:
        raise column.error(
            value,
            "is not a date or time in a known order. Set date_format=, such as '%d/%m/%Y', or "
            f"missing=[{value!r}], categorical=[{column.name!r}] or drop=[{column.name!r}]",
        )
    return days


def _is_named(column: Column, pattern: str) -> list[bool]:
    """Whether each word of the heading matches. "PatientID" has two words."""
    words = re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower())
    return [bool(re.fullmatch(pattern, word)) for word in words] or [False]


def is_named_as_identifier(column: Column) -> bool:
    is_id, is_serial = _is_named(column, ID_WORD), _is_named(column, SERIAL_WORD)
    is_weak, is_person = _is_named(column, WEAK_WORD)[-1], _is_named(column, PERSON_WORD)
    is_who = is_person[0] and (len(is_person) == 1 or is_serial[-1] or is_weak)  # "patient no"
    if not (is_id[0] or is_id[-1] or is_serial[-1] or is_weak or is_who):
        return False
    texts = column.texts[column.texts != ""]
    # A measurement, whatever its name: fractions (an inner diameter) or a few levels ("has ID").
    has_fractions = texts.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").any()
    if has_fractions or texts.nunique() <= min(FEW_LEVELS, len(texts) / 2):
        return False
    if is_id[-1] or (is_id[0] and is_weak) or (is_who and texts.str.fullmatch(r"\S*\d\S*").all()):
        return True
    is_clear = is_serial[-1] and column.name != "NO"  # nitric oxide
    is_code = len(texts) >= MANY and texts.str.len().nunique() == 1
    return texts.is_unique and (is_clear or is_code) and not is_free_text(texts, 2.5)


def _tells_nothing(column: Column, feature: pd.Series) -> str | None:
    if feature.dtype == float and numbers.has_fractions(feature.to_numpy()):  # so it is measured
        return None
    values = feature.dropna()
    if values.empty:
        return "it is empty"
    if feature.dtype == object:
        unique = len(values) >= 4 and values.nunique() > 0.9 * len(values)
        is_name = unique and not is_free_text(values, 2.5)
        return "its text differs from row to row, like an identifier" if is_name else None
    if len(values) < 4 or not values.is_unique:
        return None
    if times.DATE.fullmatch(column.texts[values.index[0]]):
        return None
    if column.texts.str.fullmatch(r"0\d+").any():
        return "it holds distinct codes with leading zeros, like an identifier"
    # A counter survives sorting and a few deleted rows; a short one must be in order.
    steps = values.diff().iloc[1:]
    in_step = steps.nunique() == 1 and (len(values) >= 10 or steps.iloc[0] == 1)
    crowded = len(values) >= 20 and values.max() - values.min() < 2 * len(values)
    is_named = any(_is_named(column, f"{ID_WORD}|{SERIAL_WORD}|{WEAK_WORD}")) or column.doubt
    if any(_is_named(column, MEASURE_WORD)) and not is_named:
        return None
    from_one = steps.min() == 1 and values.iloc[0] in (0, 1)
    if (in_step or crowded) and (is_named or from_one or (crowded and len(values) >= MANY)):
        return "it counts the rows, like an identifier"
    if in_step or crowded or _is_named(column, ID_WORD)[0] or _is_named(column, "number|index")[-1]:
        raise ValueError(
            f"Column {column.name!r} has another whole number in each row, so it could be a "
            f"measurement or an identifier. {_ask(column)}"
        )
    return None
