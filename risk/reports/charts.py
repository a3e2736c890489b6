"""Charts as Vega-Lite. The explorer draws them in the browser; a report holds them as inline SVG."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from kg.language import language, phrase, t
from kg.values import plain

Spec = dict[str, Any]

BLUE, GREY, INK, RED = "#1f5c8f", "#aeb8c4", "#5d6a7a", "#b3261e"
AMBER = "#b9681c"
#: Those of Windows, macOS and Linux that have Chinese. A picture takes the first that is installed.
FONTS = "Microsoft YaHei, PingFang SC, Noto Sans CJK SC, sans-serif"
GUIDE = {"type": "line", "color": GREY, "strokeDash": [4, 3], "strokeWidth": 1.2, "tooltip": False}
STYLE = {
    "axis": {"labelColor": INK, "titleColor": INK, "gridColor": "#edf0f4", "titleFontSize": 12},
    "legend": {"orient": "top", "title": None, "labelLimit": 240, "padding": 0, "symbolSize": 70},
    "padding": {"bottom": 4},
    "mark": {"color": BLUE},
}
#: The title of each curve of ``risk.metrics.curves``, and of its two axes.
CURVES = {
    "roc": ("ROC", "False alarms", "Caught"),
    "calibration": ("Calibration", "Forecast", "Observed"),
    "cap": ("CAP", "Share flagged", "Caught"),
    "pr": ("Precision and recall", "Caught", "Precision"),
}
_LARGE = {
    "en": "replace(format(datum.value, '~s'), 'G', 'bn')",
    "zh": "abs(datum.value) < 1e8 ? format(datum.value / 1e4, ',~r') + '万' : "
    "format(datum.value / 1e8, ',~r') + '亿'",
}
_WARNING_BANDS = {phrase("none"): 0, "0–3": 3, "3–6": 6, "6–12": 12, "12–24": 24, "24+": np.inf}


@dataclass(frozen=True)
class Chart:
    rows: pd.DataFrame
    layers: list[Spec]

    def spec(self) -> Spec:
        """Without the rows."""
        return {"layer": self.layers, "config": STYLE}

    def to_svg(self) -> Markup:
        """A picture that needs no script and no other file."""
        from vl_convert import vegalite_to_svg

        return Markup(vegalite_to_svg(self.spec() | self.sized(260, 240), allowed_base_urls=[]))

    def sized(self, width: int, height: int) -> Spec:
        """With its rows, and without the style."""
        values = plain(self.rows.to_dict("records"))
        return {"layer": self.layers, "width": width, "height": height, "data": {"values": values}}


def png(spec: Spec) -> bytes:
    """A picture that is sharp enough to print."""
    from vl_convert import vegalite_to_png

    config = STYLE | {"font": FONTS, "view": {"stroke": None}, "padding": 4}
    return vegalite_to_png(spec | {"config": config}, scale=2.5, allowed_base_urls=[])


def printable(text: str) -> str:
    """``text`` on one line, without the characters that a picture cannot hold."""
    return "".join(character if character.isprintable() else " " for character in text)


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
    """A channel of numbers, with large ones as 250M or 1.2bn, or in 万 and 亿."""
    plainly = "abs(datum.value) < 1e5 ? format(datum.value, ',~r')"
    axis = {"format": ".1~%"} if percent else {"labelExpr": f"{plainly} : {_LARGE[language()]}"}
    return field(name, "quantitative", title, axis=axis | {"tickCount": 5})


def layer(mark: str | Spec, **channels: Spec | list[Spec]) -> Spec:
    return {
        "mark": {"tooltip": True} | ({"type": mark} if isinstance(mark, str) else mark),
        "encoding": channels,
    }


def curve(points: pd.DataFrame, name: str, across: str, up: str, faint: Collection[str] = ()) -> Chart:
    """One of the :data:`CURVES`, with a line for each ``series``. Those in ``faint`` are drawn thinly.

    Points that have a ``low`` and a ``high`` get a bar between them.
    """
    rows = points[points["curve"] == name]
    rows = rows.assign(order=range(len(rows)), faint=rows["series"].isin(faint))
    x, y = numbers("x", across, percent=True), numbers("y", up, percent=True)
    look = {
        "color": field("series", "nominal", scale={"domain": points["series"].unique().tolist()}),
        "strokeWidth": {"condition": {"test": "datum.faint", "value": 1.1}, "value": 2.8},
        "order": {"field": "order"},
    }
    layers = [] if name == "pr" else [layer(GUIDE, x=x, y=y | {"field": "x"})]
    if "low" in rows:
        interval = {"type": "rule", "color": GREY, "strokeWidth": 1.5}
        layers.append(layer(interval, x=x, y=y | {"field": "low"}, y2={"field": "high"}))
        layers.append(layer({"type": "circle", "size": 50, "opacity": 1}, x=x, y=y))
    return Chart(rows, [*layers, layer("line", x=x, y=y, **look)])


def bars(sizes: pd.Series, labels: list[str], longest: float = 0) -> Chart:
    """A horizontal bar for each of ``sizes``, named by its index, with its label at its end.

    Charts that are given the same ``longest`` size have the same scale.
    """
    longest = float(max(sizes.max(), longest))
    names = [f"{row:04}{name}" for row, name in enumerate(sizes.index)]
    rows = pd.DataFrame({"name": names, "size": sizes.to_numpy(), "label": labels})
    # A row number before each name keeps two bars of one name apart.
    y = field("name", "nominal", sort=None, axis={"labelExpr": "slice(datum.value, 4)", "labelLimit": 260})
    x = field("size", "quantitative", axis=None, scale={"domainMax": 1.3 * longest})
    bar = layer({"type": "bar", "cornerRadiusEnd": 3, "height": 16, "tooltip": False}, x=x, y=y)
    label = layer({"type": "text", "align": "left", "dx": 6, "color": INK}, x=x, y=y, text={"field": "label"})
    return Chart(rows, [bar, label])


def over_time(rows: pd.DataFrame, y: Spec) -> Chart:
    """A line by ``date``. Over a few months, the axis names days."""
    x, span = days("date"), (rows["date"].max() - rows["date"].min()).days
    if span < 180:
        x["axis"] |= {"format": "%Y-%m-%d", "tickCount": min(span, 5)}
    return Chart(rows, [layer({"type": "line", "point": len(rows) < 40}, x=x, y=y)])


def signed_bars(sizes: pd.Series, labels: list[str]) -> Chart:
    """As :func:`bars`, red above zero and blue below, where the label stands at the bar's foot."""
    chart = bars(sizes, labels, longest=sizes.abs().max() / 5)
    bar, label = chart.layers
    bar["encoding"]["color"] = {"condition": {"test": "datum.size > 0", "value": RED}, "value": BLUE}
    bar["mark"]["height"] = 12
    label["encoding"]["x"] = label["encoding"]["x"] | {"field": "end"}
    return Chart(chart.rows.assign(end=chart.rows["size"].clip(lower=0)), chart.layers)


def among_peers(rows: pd.DataFrame, x: Spec, *, percent: bool) -> Chart:
    """A line for ``value``, over the band from its peers' ``low`` to ``high``, with their ``median``."""

    def y(name: str) -> Spec:
        return numbers(name, percent=percent) | {"scale": {"zero": False}}

    band = {"type": "area", "color": GREY, "opacity": 0.25, "tooltip": False}
    own = {"type": "line", "point": {"color": BLUE, "size": 60}}
    layers = [layer(band, x=x, y=y("low"), y2={"field": "high"}), layer(GUIDE, x=x, y=y("median"))]
    return Chart(rows, [*layers, layer(own, x=x, y=y("value"))])


def months_of_warning(months: pd.Series) -> Chart:
    """How many defaults had each length of warning."""
    bands = pd.cut(months, [-1, *_WARNING_BANDS.values()], labels=list(map(t, _WARNING_BANDS)))
    counts = bands.value_counts(sort=False)
    return bars(counts, list(map(str, counts)))
