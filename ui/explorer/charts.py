"""Charts, as plain Vega-Lite."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from ui.explorer import palette

Spec = dict[str, Any]

_STYLE = {
    "axis": {"labelColor": "#5d6a7a", "titleColor": "#5d6a7a", "gridColor": "#edf0f4", "titleFontSize": 12},
    "legend": {"orient": "bottom", "title": None, "labelLimit": 240},
    "mark": {"color": palette.BLUE},
}


def field(name: str, kind: str, title: str | None = None, **more: Any) -> Spec:
    """One channel. ``kind`` is ``quantitative``, ``temporal``, ``nominal`` or ``ordinal``."""
    return {"field": name, "type": kind, "title": title, **more}


def days(name: str) -> Spec:
    """A channel of dates, which no time zone may shift."""
    axis = {"format": "%Y-%m", "tickCount": 6, "grid": False}
    return field(
        name, "temporal", timeUnit="utcyearmonthdate", scale={"type": "utc", "padding": 24}, axis=axis
    )


def number_format(largest: float) -> str:
    return "~s" if abs(largest) >= 1e5 else ""


def layer(mark: str | Spec, **channels: Spec | list[Spec]) -> Spec:
    return {
        "mark": {"tooltip": True} | ({"type": mark} if isinstance(mark, str) else mark),
        "encoding": channels,
    }


def chart(frame: pd.DataFrame, *layers: Spec, height: int = 240) -> None:
    st.vega_lite_chart(frame, {"layer": list(layers), "config": _STYLE}, height=height)


def clickable(frame: pd.DataFrame, marks: Spec, on_open: Callable[[str], None], height: int) -> None:
    """One layer, in which a click on a mark passes its row's ``id`` to ``on_open``."""

    def picked() -> None:
        for point in st.session_state["marks"]["selection"]["point"][:1]:
            on_open(point["id"])

    spec = marks | {
        "params": [{"name": "point", "select": {"type": "point", "fields": ["id"]}}],
        "config": _STYLE,
    }
    st.vega_lite_chart(frame, spec, height=height, key="marks", on_select=picked)


def bars(names: pd.Series, sizes: pd.Series, title: str, style: str = "") -> None:
    """Named horizontal bars, in the order given."""
    chart(
        pd.DataFrame({"name": list(names), "size": list(sizes)}),
        layer(
            {"type": "bar", "cornerRadiusEnd": 3},
            y=field("name", "nominal", sort=None, axis={"labelLimit": 260}),
            x=field("size", "quantitative", title, axis={"format": style, "tickCount": 6}),
        ),
        height=60 + 25 * names.nunique(),
    )
