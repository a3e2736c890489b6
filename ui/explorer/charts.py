"""Charts, as plain Vega-Lite."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from ui.explorer import palette

Spec = dict[str, Any]

GUIDE = {"type": "line", "color": palette.GREY, "strokeDash": [4, 3], "strokeWidth": 1.2, "tooltip": False}
_INK = "#5d6a7a"
_STYLE = {
    "axis": {"labelColor": _INK, "titleColor": _INK, "gridColor": "#edf0f4", "titleFontSize": 12},
    "legend": {"orient": "top", "title": None, "labelLimit": 240, "padding": 0, "symbolSize": 70},
    "padding": {"bottom": 4},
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


def numbers(name: str, title: str | None = None, *, percent: bool = False) -> Spec:
    """A channel of numbers, with large ones as 250M or 1.2bn."""
    short = (
        "abs(datum.value) < 1e5 ? format(datum.value, ',~r') : replace(format(datum.value, '~s'), 'G', 'bn')"
    )
    axis = {"format": ".1~%"} if percent else {"labelExpr": short}
    return field(name, "quantitative", title, axis=axis | {"tickCount": 5})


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


def bars(sizes: pd.Series, labels: list[str]) -> None:
    """A horizontal bar for each of ``sizes``, named by its index, with its label at its end."""
    names = [f"{row:04}{name}" for row, name in enumerate(sizes.index)]
    rows = pd.DataFrame({"name": names, "size": sizes.to_numpy(), "label": labels})
    # A row number before each name keeps two bars of one name apart.
    y = field("name", "nominal", sort=None, axis={"labelExpr": "slice(datum.value, 4)", "labelLimit": 260})
    x = field("size", "quantitative", axis=None, scale={"domainMax": 1.3 * max(float(sizes.max()), 0)})
    chart(
        rows,
        layer({"type": "bar", "cornerRadiusEnd": 3, "height": 16, "tooltip": False}, x=x, y=y),
        layer({"type": "text", "align": "left", "dx": 6, "color": _INK}, x=x, y=y, text={"field": "label"}),
        height=24 + 28 * len(rows),
    )
