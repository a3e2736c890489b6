"""A query's answer as a graph, a table or a chart."""

import math
from collections.abc import Callable
from datetime import date

import pandas as pd
import streamlit as st

from kg.language import t
from kg.store.guard import Answer
from kg.totals import YUAN, yuan_first
from risk.reports import charts
from ui.explorer import address, blocks, canvas, drawing, network
from ui.explorer.result_tables import Listing
from ui.explorer.table import table

#: The names that a result keeps in the address.
STATE = ("view", "x", "y", "currency", "rows_sort", "rows" + address.PAGE, *drawing.STATE)
_MOST_BARS, _MOST_POINTS = 40, 5000


def show(answer: Answer, listed: Callable[[], Listing], day: date) -> None:
    """``listed`` makes the table, if there are rows."""
    if not answer.rows:
        blocks.notice(t("The query ran, and nothing matched. Loosen its conditions or choose another date."))
        return
    drawable = next(network.elements(answer.rows), None) is not None
    views = ({"graph": t("Graph")} if drawable else {}) | {"table": t("Table"), "chart": t("Chart")}
    tools = st.container(horizontal=True, vertical_alignment="center")
    with tools:
        view = address.choice(st.segmented_control, t("View"), "view", views, label_visibility="collapsed")
        blocks.small(t("Rows: {count}", count=f"{len(answer.rows):,}"))
    if view == "graph":
        # The browser draws while the rows are spelt out for a download.
        network.show(network.elements(answer.rows), day)
    listing = listed()
    rows = listing.rows
    if view == "table":
        rows = table("rows", rows, listing.columns, spelt=listing.spelt, size=25)
    elif view == "chart":
        rows = _chart(listing)
    with tools:
        listing.offer(rows)


def _chart(listing: Listing) -> pd.DataFrame:
    """Returns the rows that it is about."""
    rows, headings = listing.rows, {name: heading for name, (heading, _) in listing.columns.items()}
    numbers = [name for name in rows.select_dtypes("number") if name in headings]
    if not numbers or len(headings) < 2:
        blocks.notice(t("A chart needs two columns, one of them numbers. Try RETURN name, count(*)."))
        return rows
    with st.container(horizontal=True):
        first = next((name for name in headings if name not in numbers), numbers[0])
        x = address.choice(st.selectbox, t("By"), "x", headings, default=first, width=220)
        likeliest = [name for name in ("amount", "pd", *reversed(numbers)) if name in numbers and name != x]
        values = {name: headings[name] for name in numbers}
        y = address.choice(
            st.selectbox, t("Value"), "y", values, default=(likeliest or numbers)[0], width=220
        )
        rows = _in_one_currency(rows)
    is_text = x not in numbers and not isinstance(next(iter(rows[x].dropna()), ""), date)
    points = pd.DataFrame(
        {
            "x": rows[x].astype(object).fillna("–").astype(str) if is_text else rows[x],
            "y": rows[y].astype(float).replace([math.inf, -math.inf], math.nan),
        }
    ).dropna()
    most = _MOST_BARS if is_text else _MOST_POINTS
    shown = points[:most]
    if points.empty:
        blocks.notice(t("Nothing to show."))
    elif is_text:
        labels = [listing.spelt[y](row) for row in rows.loc[shown.index].to_dict("records")]
        canvas.bars(shown.set_index("x")["y"], labels)
    else:
        # A line needs one value for each x.
        mark = {"type": "line", "point": True} if shown["x"].is_unique else {"type": "circle", "opacity": 0.6}
        across = _axis("x", listing, x) | {"scale": {"zero": False}} if x in numbers else charts.days("x")
        canvas.layers(shown, charts.layer(mark, x=across, y=_axis("y", listing, y)), height=380)
    if len(points) > most:
        blocks.small(t("The chart shows the first {count} rows.", count=f"{most:,}"))
    return rows


def _axis(field: str, listing: Listing, name: str) -> charts.Spec:
    heading, kind = listing.columns[name]
    return charts.numbers(field, heading, percent=kind == "percent")


def _in_one_currency(rows: pd.DataFrame) -> pd.DataFrame:
    """Amounts in different currencies must not share an axis."""
    if "currency" not in rows:
        return rows
    currencies = rows["currency"].astype(object).fillna(YUAN).astype(str)
    if currencies.nunique() < 2:
        return rows
    choices = {name: name for name in yuan_first(set(currencies))}
    return rows[currencies == address.choice(st.selectbox, t("Currency"), "currency", choices, width=120)]
