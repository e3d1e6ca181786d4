"""Rows that a table's columns say belong together, such as the visits of one patient."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from srclib._types import Ints, Table
from srclib.labelling.page import listed
from srclib.model_selection import group_codes
from srclib.tables.columns import Column, split_columns
from srclib.tables.identifiers import is_named_as_identifier
from srclib.tables.reading import ParsedTable


def grouping_columns(table: ParsedTable, groups: str | None) -> pd.DataFrame:
    """The column called ``groups`` or, for "auto", every identifier whose values repeat."""
    columns = _with_dropped(table)
    if groups == "auto":
        chosen = [c for c in columns if is_named_as_identifier(c) and _repeats(c)]
    else:
        chosen = [column for column in columns if column.name == groups]
    if groups not in ("auto", None) and not chosen:
        names = [column.name for column in columns]
        raise ValueError(f"groups= needs one of the columns {names}, not {groups!r}.")
    return pd.DataFrame({c.name: c.texts.where(c.texts != "") for c in chosen})


def merged(groups: Ints, rows: Ints, partners: Ints) -> Ints:
    """New numbers for the ``groups``, after each of ``rows`` joins its group to its partner's."""
    n_groups = groups.max() + 1
    ends = groups[rows], groups[partners]
    links = sparse.coo_matrix((np.ones(len(rows)), ends), shape=(n_groups, n_groups))
    return connected_components(links, directed=False)[1][groups].astype(np.int64)


def linked(columns: pd.DataFrame) -> Ints:
    """A number for each row. Rows that share a value in any of the columns get the same."""
    rows = np.arange(len(columns))
    groups = rows
    for _, column in columns.items():
        codes = group_codes(column, len(rows))
        _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
        groups = merged(groups, rows, firsts[inverse])
    return groups


def notice(columns: pd.DataFrame, groups: pd.Series) -> str:
    """What to tell a user whose ``columns`` we took, unasked, to give these ``groups``."""
    names = " or ".join(f"“{name}”" for name in columns)
    text = f"Rows with the same {names} are tested together"
    if 2 * groups.value_counts().max() > len(groups):
        text += ". That makes one group of most rows, so little can be tested"
    return f"{text}. Set groups= to choose one column, or groups=None for none."


def refuse_lost_groups(X: Table, groups: ArrayLike | None) -> None:
    """A ``TableFile``'s features lack the columns that group it, and a test would leak without."""
    names = getattr(X, "attrs", {}).get("grouped_by")
    if names and groups is None:
        raise ValueError(
            f"The rows of this TableFile belong together by {listed(names)}, so a test without "
            "groups would read too high. Call data.assess(model), or pass groups=data.groups and "
            "suggested=data.suggested."
        )


def _with_dropped(table: ParsedTable) -> list[Column]:
    options = table.options
    if not options.drop:
        return table.columns
    as_text = replace(options, drop=(), categorical=[*options.categorical, *options.drop])
    return split_columns(table.grid, table.rows, as_text)[1]


def _repeats(column: Column) -> bool:
    return not column.texts[column.texts != ""].is_unique
