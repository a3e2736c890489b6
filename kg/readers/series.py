"""Market series: a column of dates, and beside it a column for each series or for each term of a curve."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from kg.daily.pieces import VALUED
from kg.identity import undated_name
from kg.language import t
from kg.readers import levels
from kg.readers.cells import text, without_blanks
from kg.readers.curves import describe
from kg.readers.daily import DailyTable, accounted, blaming_cell, days_of, fate
from kg.readers.headers import parse_header
from kg.readers.mapping import IGNORE
from kg.readers.qualifiers import normalised
from kg.readers.quotes import has_word, unit_in
from kg.readers.understanding import Understanding
from kg.readers.vocabulary import folded, meanings, word
from kg.readers.wide import Raw
from kg.schema import SERIES

_UNIT = re.compile(r"\s*\((%|bps?|小数|年|点)\)", re.IGNORECASE)
#: A table with one of these is about firms or bonds.
_SUBJECTS = ("company", "company_id", "stock_code", "credit_code", "code", "bond_name", "portfolio")


def read_series(raw: Raw) -> DailyTable | None:
    """None unless the sheet's names show that it holds series, or a mapping says so."""
    if raw.rule.kind not in (None, SERIES) or not (found := raw.dates_down()):
        return None
    first, dates = found
    labelled = {word("series_row", folded(row[dates] or row[0])): row for row in raw.top[:first]}
    headers = labelled.get("name") or max(reversed(raw.top[:first]), key=lambda row: sum(map(bool, row)))
    headers = [normalised(header) for header in headers]
    fields = {at: _field(raw, header) for at, header in enumerate(headers) if header and at != dates}
    keys = {name: at for at, name in reversed(fields.items()) if name in ("series_name", "grade", "tenor")}
    if any(
        parse_header(header).item in _SUBJECTS for at, header in enumerate(headers) if at not in keys.values()
    ):
        return None
    body, is_stated = raw.days_below(first, dates), "name" in labelled or raw.rule.kind
    # 名称 heads firms and bonds too, and beside it 票面利率 is no series.
    is_in_doubt = "series_name" in keys and "series_value" not in fields.values() and not is_stated
    if is_in_doubt and not _are_series(body[keys["series_name"]]):
        return None
    values = [at for at, name in fields.items() if name in (None, "series_value") and _has_figures(body[at])]
    body = body[[dates, *keys.values(), *values]].apply(without_blanks).dropna(how="all")
    titles = [*(cell for row in raw.top[:first] if sum(map(bool, row)) == 1 for cell in row), *raw.names]
    names = {at: _names(body, keys, headers[at] * (not fields[at]), titles) for at in values}
    distinct = {name for column in names.values() for name in column.dropna().unique()}
    telling = any(describe(name).curve or has_word("series", name) for name in distinct)
    if not values or not (telling or is_stated):
        return None

    with blaming_cell(raw.place, headers[dates], {}):
        days = days_of(body[dates], raw.rule)
    units = labelled.get("unit", [""] * len(headers))
    parts = [_column(raw, body[at], headers[at], names[at], units[at]).assign(date=days) for at in values]
    rows = pd.concat(parts).dropna(subset=["key", "date", "value"]).assign(standing=np.int8(VALUED))
    read = {dates: "date", **{at: name for name, at in keys.items()}, **dict.fromkeys(values, "series_value")}
    columns = {header: read.get(at) for at, header in enumerate(headers) if header}
    rule = raw.rule.model_dump(exclude_defaults=True) | {"kind": SERIES}
    rule["columns"] = {header: fields[at] for at, header in enumerate(headers) if fields.get(at)}
    understood = Understanding(raw.file, raw.name, SERIES, len(body), columns, rule)
    empty = fate(t("it has no date or no figure"), body.index.difference(rows.index))
    return accounted(DailyTable(rows, understood), rows, empty)


def _field(raw: Raw, header: str) -> str | None:
    """None for a header that is itself the name of a series, or a term."""
    if rule := raw.rule.columns.get(folded(header)):
        return rule.field[0]
    key = folded(_UNIT.sub("", header))
    if key in ("序号", "no", "id", "标准期限说明"):
        return IGNORE
    return meanings(SERIES, hinted=False, coded=False).get(key, (None,))[0]


def _are_series(names: pd.Series) -> bool:
    """Whether most are named like series. A few firms are, such as an index company."""
    distinct = [normalised(text(name)) for name in without_blanks(names).dropna().unique()]
    return 2 * sum(bool(word("curve", name)) or has_word("series", name) for name in distinct) > len(distinct)


def _has_figures(cells: pd.Series) -> bool:
    sample = [text(cell) for cell in without_blanks(cells).dropna().head(50)]
    return 2 * sum(bool(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?%?", cell)) for cell in sample) > len(
        sample
    )


def _names(body: pd.DataFrame, keys: dict[str, int], header: str, titles: Sequence[str]) -> pd.Series:
    """The name of each row's series in one column, such as 中债国债收益率曲线:3年."""
    parts = body[list(keys.values())].set_axis(list(keys), axis="columns").map(text, na_action="ignore")
    parts = parts.astype("str").fillna("").assign(header=_UNIT.sub("", header))
    curve = next((normalised(title) for title in titles if word("curve", normalised(title))), "")

    def name(row: dict[str, str]) -> str | None:
        tenor = row.get("tenor", "")
        tenor = f"{float(tenor):g}Y" if re.fullmatch(r"\d+(\.\d+)?", tenor) else tenor
        grade = f"({row['grade']})" if row.get("grade") else ""
        own = ":".join(filter(None, [normalised(row.get("series_name", "")) + grade, tenor, row["header"]]))
        # A table of one curve has only terms, and the curve's name stands over it.
        bare = not row.get("series_name") and not word("curve", own) and describe(f"国债{own}").term
        return f"{undated_name(curve)}:{own}" if curve and bare else own or None

    distinct = parts.drop_duplicates()
    distinct = distinct.assign(name=[name(row) for row in distinct.to_dict("records")])
    return parts.merge(distinct, how="left")["name"].astype("str").set_axis(body.index)


def _column(raw: Raw, cells: pd.Series, header: str, names: pd.Series, unit: str) -> pd.DataFrame:
    """The yields of a curve are put in percent. Any other series stays as it is, with its unit."""
    unit = unit or next(iter(_UNIT.findall(header)), "")
    on_curve = names.map({name: bool(describe(name).curve) for name in names.dropna().unique()}).eq(True)
    with blaming_cell(raw.place, header, {}):
        values, _ = levels.figures(cells, raw.rule.decimal)
        if on_curve.any():
            yields, _ = levels.rates(
                cells[on_curve], raw.rule.decimal, unit_in(unit), spread=False, trusted=True
            )
            values = values.mask(on_curve, yields)
    units = pd.Series(unit or None, index=cells.index, dtype="str").mask(on_curve, "%")
    return pd.DataFrame({"key": names, "value": values, "unit": units})
