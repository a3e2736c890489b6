"""What the sections of a memo share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from kg import formats
from kg.language import joined, t
from kg.totals import side_by_side
from risk.reports.memos.word import Writer


class Cells(NamedTuple):
    """One column of a table: its texts, its share of the width, and whether it holds figures."""

    texts: Any
    width: float = 1
    right: bool = False


def table(
    page: Writer, columns: Mapping[str, Cells], *, most: int = 20, alarming: pd.Series | None = None
) -> None:
    """The first rows, without the columns that have nothing in them. ``alarming`` rows begin in red."""
    texts = {
        heading: ["" if formats.missing(text) else str(text) for text in cells.texts]
        for heading, cells in columns.items()
    }
    shown = [heading for heading in columns if any(texts[heading][:most])]
    rows = list(zip(*(texts[heading] for heading in shown), strict=True))
    page.table(
        shown,
        rows[:most],
        [columns[heading].width for heading in shown],
        right=[place for place, heading in enumerate(shown) if columns[heading].right],
        alarming=() if alarming is None else alarming.to_numpy(bool).nonzero()[0].tolist(),
    )
    if len(rows) > most:
        page.paragraph(t("These are {shown:,} of {rows:,}.", shown=most, rows=len(rows)), "Source")


def sentences(page: Writer, *parts: str | None, style: str = "Normal") -> None:
    if text := joined(filter(None, parts), " "):
        page.paragraph(text.replace("`", ""), style)


def amounts(rows: pd.DataFrame, name: str = "amount") -> str:
    """The sum in each currency, side by side, yuan first. Empty if no amount is known."""
    sums = rows[name].groupby(rows["currency"].fillna("CNY")).sum(min_count=1).dropna()
    return side_by_side(sums.to_dict())


def total(rows: pd.DataFrame, name: str = "amount") -> str:
    """As :func:`amounts`, with a warning if some are unknown."""
    known = amounts(rows, name)
    return t("at least {amount}", amount=known) if known and rows[name].hasnans else known


def days(dates: pd.Series) -> list[str]:
    return [formats.day(day) for day in dates]
