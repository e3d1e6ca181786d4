"""Read the target column, in which a blank means unlabelled."""

import re
import unicodedata

import numpy as np
import pandas as pd

from srclib._labels import means_no_label
from srclib.tables.columns import Column
from srclib.tables.options import Options

SHEET_ERROR = re.compile(r"(?i)#(n/a|[a-z/0]+[!?])")
# What programs write for a blank, and what people do. Beside true blanks, these are classes.
WRITTEN_BY_PROGRAMS = re.compile(r"(?i)n/?a|<na>|nan|null|\\N|-")
WRITTEN_BY_PEOPLE = re.compile(
    r"(?i)[-–—_./?*]+|none|nil|missing|unknown|tbd|todo|blank|empty|(n\W*[acdv]|k\W*a|s\W+[od])\W*"
    r"|n\W?v\W?t\W?|unbekannt|inconnue?|desconocid[oa]|desconhecid[oa]|sconosciut[oa]|onbekend"
    r"|[无無空]|未知|不明|暂无|缺失|待定|なし|없음|н\W?д|нет данных|неизвестно|brak"
    r"|nieznan[ya]|neznámý|ismeretlen|bilinmiyor|okänd|ukjent|ukendt|tuntematon|未分类|未設定|미정"
    r"|(sin|sem|sans|senza|ohne|keine?) (etiquet|étiquet|etichett|label|angabe)\w*|#[^\W\d][\w/]+"
)


def read_labels(column: Column, options: Options, notices: list[str]) -> pd.Series:
    codes, texts = pd.factorize(column.texts)
    counts = dict(zip(texts, np.bincount(codes), strict=True))
    mark = None if options.unlabeled is None else _plain(str(options.unlabeled))
    first_spelling: dict[str, str] = {}
    labels = {}
    for text, count in sorted(counts.items(), key=lambda item: not item[0].isascii()):
        plain = _plain(text)
        is_sheet_error = mark is not None and SHEET_ERROR.fullmatch(plain)
        if is_sheet_error or means_no_label(plain, mark or None):
            continue
        may_be_blank = "" not in counts and "+" not in counts and options.unlabeled == ""
        by_program = may_be_blank and WRITTEN_BY_PROGRAMS.fullmatch(plain)
        if by_program and 2 * count > len(column.cells):
            notices.append(f"{text!r} is read as no label. Set unlabeled=None if it is a class.")
            continue
        is_doubtful = by_program or (may_be_blank and WRITTEN_BY_PEOPLE.fullmatch(plain))
        if is_doubtful or (plain in ("-1", "?") and options.unlabeled == ""):
            raise column.error(
                text,
                f"could be a class or mark an unlabelled row. Set unlabeled={plain!r} for a mark. "
                "For a class set unlabeled=None, here and on the estimator",
            )
        key = plain if options.ignore_case is False else plain.casefold().rstrip(".。")
        labels[text] = first_spelling.setdefault(key, text)
        if _plain(labels[text]) != plain and options.ignore_case is None:
            raise column.error(
                text,
                f"differs from {labels[text]!r} only by case or a full stop. "
                "Set ignore_case=True for one class, or ignore_case=False for two",
            )
    y = np.array([labels.get(text) for text in texts], dtype=object)[codes]
    return pd.Series(y, dtype=object, name=column.name)


def _plain(label: str) -> str:
    """Narrow the full-width １, and drop the zeros that programs add to 2.0 or 2,00."""
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", unicodedata.normalize("NFKC", label))
