"""Charts as inline SVG, so that a report needs no script and no other file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from math import ceil, log10
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import pandas as pd
from markupsafe import Markup
from scipy.special import betaincinv

COLOURS = ("#1f4e8c", "#d9822b", "#8a94a3")
_WIDTH, _HEIGHT = 320, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 306, 10, 256
_SHARES = (0, 0.25, 0.5, 0.75, 1)


@dataclass(frozen=True)
class _Axis:
    title: str
    ticks: Sequence[float]
    label: Callable[[float], str] = lambda value: f"{value * 100:g}%"
    scale: Callable[[float], float] = float

    def at(self, value: float, first: float, last: float) -> float:
        """Where ``value`` lies between two pixels. One that is off the axis lies at its end."""
        low, high = self.ticks[0], self.ticks[-1]
        share = (self.scale(min(max(value, low), high)) - self.scale(low)) / (
            self.scale(high) - self.scale(low)
        )
        return round(first + share * (last - first), 1)


class _Plot:
    def __init__(self, title: str, across: _Axis, up: _Axis) -> None:
        self._across, self._up = across, up
        self.svg = Element("svg", {"viewBox": f"0 0 {_WIDTH} {_HEIGHT}", "role": "img", "aria-label": title})
        for tick in across.ticks:
            self.line([(tick, up.ticks[0]), (tick, up.ticks[-1])], "#e6e9ee", 1)
            self.text(across.label(tick), self.point(tick, up.ticks[0])[0], _BOTTOM + 15)
        for tick in up.ticks:
            self.line([(across.ticks[0], tick), (across.ticks[-1], tick)], "#e6e9ee", 1)
            self.text(
                up.label(tick), _LEFT - 5, self.point(across.ticks[0], tick)[1] + 3.5, text_anchor="end"
            )
        self.text(across.title, (_LEFT + _RIGHT) / 2, _HEIGHT - 8)
        self.text(up.title, -(_TOP + _BOTTOM) / 2, 11, transform="rotate(-90)")

    def point(self, x: float, y: float) -> tuple[float, float]:
        return self._across.at(x, _LEFT, _RIGHT), self._up.at(y, _BOTTOM, _TOP)

    def add(self, tag: str, **attributes: object) -> Element:
        return SubElement(self.svg, tag, {k.replace("_", "-"): str(v) for k, v in attributes.items()})

    def text(self, words: str, x: float, y: float, **attributes: object) -> None:
        style = {"text_anchor": "middle", "font_size": 10.5, "fill": "#4a5563"} | attributes
        self.add("text", x=x, y=y, **style).text = words

    def line(
        self, points: Sequence[Sequence[float]], colour: str, width: float, dashes: str = "none"
    ) -> None:
        path = " ".join("{},{}".format(*self.point(x, y)) for x, y in points)
        self.add(
            "polyline", points=path, fill="none", stroke=colour, stroke_width=width, stroke_dasharray=dashes
        )

    def diagonal(self) -> None:
        self.line([(tick, tick) for tick in self._across.ticks], "#aab2bd", 1, "4 3")

    def markup(self) -> Markup:
        return Markup(tostring(self.svg, encoding="unicode"))


def curves(points: pd.DataFrame, curve: str, across: str) -> Markup:
    """One of the ROC and CAP curves, with a line for each ``variant``."""
    plot = _Plot(f"{curve.upper()} curve", _Axis(across, _SHARES), _Axis("Defaults caught", _SHARES))
    plot.diagonal()
    lines = list(enumerate(points[points["curve"] == curve].groupby("variant", sort=False)))
    for place, (name, rows) in reversed(lines):
        plot.line(rows[["x", "y"]].to_numpy().tolist(), COLOURS[place], 1.3 if place else 2.2)
        height = 0.2 - 0.065 * place
        plot.line([(0.53, height), (0.6, height)], COLOURS[place], 2.2)
        x, y = plot.point(0.62, height)
        plot.text(str(name), x, y + 3.5, text_anchor="start")
    return plot.markup()


def calibration(deciles: pd.DataFrame) -> Markup:
    """Each decile's default rate, with its exact 95% interval, against its mean PD, on log scales."""
    failed, sound = deciles["defaults"].to_numpy(), (deciles["cases"] - deciles["defaults"]).to_numpy()
    low = np.nan_to_num(betaincinv(failed, sound + 1, 0.025))
    high = np.nan_to_num(betaincinv(failed + 1, sound, 0.975), nan=1)
    least = int(np.clip(np.floor(np.log10(deciles["mean_pd"].min() + 1e-12)), -4, -2))
    ticks = [10.0**power for power in range(least, max(ceil(log10(max(*high, *deciles["mean_pd"]))), -1) + 1)]
    across, up = (_Axis(title, ticks, scale=log10) for title in ("Mean PD of the decile", "Default rate"))
    plot = _Plot("Calibration", across, up)
    plot.diagonal()
    for mean, rate, bottom, top in zip(deciles["mean_pd"], deciles["default_rate"], low, high, strict=True):
        plot.line([(mean, bottom), (mean, top)], "#9db4d4", 1.5)
        x, y = plot.point(mean, rate)
        plot.add("circle", cx=x, cy=y, r=3.5, stroke=COLOURS[0], fill=COLOURS[0] if rate else "white")
    return plot.markup()


def warnings(months: pd.Series) -> Markup:
    """How many defaults had each length of warning."""
    bands = pd.cut(
        months, [-1, 0, 3, 6, 12, 24, np.inf], labels=["none", "0–3", "3–6", "6–12", "12–24", "24+"]
    )
    counts: Mapping[str, int] = bands.value_counts(sort=False).to_dict()
    steps = (unit * 10**power for power in count() for unit in (1, 2, 3, 5))
    step = next(step for step in steps if 4 * step >= 1.05 * max(counts.values()))
    across = _Axis("Months on watch before the default", (0, len(counts)), lambda _: "")
    plot = _Plot("Months of warning", across, _Axis("Defaults", range(0, 5 * step, step), "{:g}".format))
    for place, (band, how_many) in enumerate(counts.items()):
        (left, top), (right, _) = plot.point(place + 0.12, how_many), plot.point(place + 0.88, 0)
        colour = COLOURS[0] if place else COLOURS[2]
        plot.add(
            "rect", x=left, y=top, width=round(right - left, 1), height=round(_BOTTOM - top, 1), fill=colour
        )
        plot.text(str(how_many), (left + right) / 2, top - 4)
        plot.text(band, (left + right) / 2, _BOTTOM + 15)
    return plot.markup()
