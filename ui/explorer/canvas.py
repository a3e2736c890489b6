"""Draws the charts that ``risk.reports.charts`` defines."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from risk.reports import charts
from risk.reports.charts import STYLE, Chart, Spec


def draw(chart: Chart, height: int) -> None:
    st.vega_lite_chart(chart.rows, chart.spec(), height=height)


def layers(rows: pd.DataFrame, *marks: Spec, height: int) -> None:
    draw(Chart(rows, list(marks)), height)


def bars(sizes: pd.Series, labels: list[str]) -> None:
    draw(charts.bars(sizes, labels), height=24 + 28 * len(sizes))


def clickable(frame: pd.DataFrame, marks: Spec, on_open: Callable[[str], None], height: int) -> None:
    """One layer, in which a click on a mark passes its row's ``id`` to ``on_open``."""

    def picked() -> None:
        for point in st.session_state["marks"]["selection"]["point"][:1]:
            on_open(point["id"])

    spec = marks | {
        "params": [{"name": "point", "select": {"type": "point", "fields": ["id"]}}],
        "config": STYLE,
    }
    st.vega_lite_chart(frame, spec, height=height, key="marks", on_select=picked)
