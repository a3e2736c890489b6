"""One firm's charts, for its page and its memo."""

import pandas as pd

from kg import formats
from kg.language import t
from risk.reports.charts import AMBER, BLUE, GREY, Chart, days, field, layer, numbers, over_time
from risk.reports.firm_words import scale_name


def pd_curve(curve: pd.DataFrame) -> Chart:
    """The rows of ``FirmPds.curve``, each with its figure. One that is extrapolated has a star."""
    names = {"model": t("Model"), "override": t("Our override")}
    stars = curve["extrapolated"].map({True: "*", False: ""})
    rows = curve.assign(
        basis=curve["basis"].map(names),
        label=curve["pd"].map(formats.probability) + stars,
        is_higher=curve["pd"] >= curve.groupby("months")["pd"].transform("max"),
    )
    ticks = {"values": rows["months"].unique().tolist(), "grid": False}
    x = field("months", "quantitative", t("Months ahead"), axis=ticks, scale={"padding": 30, "zero": False})
    x["scale"]["nice"] = False
    y = numbers("pd", percent=True) | {"scale": {"domainMax": 1.15 * float(rows["pd"].max())}}
    colours = {names["model"]: BLUE, names["override"]: AMBER}
    used = {name: colour for name, colour in colours.items() if name in set(rows["basis"])}
    colour = field("basis", "nominal", scale={"domain": list(used), "range": list(used.values())})
    if list(used) == [names["model"]]:
        colour["legend"] = None
    line = {"type": "line", "point": {"size": 55}, "tooltip": False}
    text = {"type": "text", "dy": {"expr": "datum.is_higher ? -12 : 13"}, "fontSize": 12, "tooltip": False}
    channels = {"x": x, "y": y, "color": colour}
    return Chart(rows, [layer(line, **channels), layer(text, **channels, text={"field": "label"})])


def pd_history(points: pd.DataFrame) -> Chart:
    """The rows of ``firm_pds.pd_history``. A test's model is another, so its point stays off the line."""
    scored, tested = t("Scored"), t("Out-of-time test")
    rows = points.assign(kind=points["is_test"].map({False: scored, True: tested}))
    chart = over_time(rows, numbers("pd", percent=True))
    x, y = (chart.layers[0]["encoding"][name] for name in "xy")
    kind = field("kind", "nominal", scale={"domain": [scored, tested], "range": [BLUE, GREY]})
    if not points["is_test"].any():
        kind["legend"] = None
    tips = [_day_tip(), field("pd", "quantitative", t("PD"), format=".2%")]
    dot = {"type": "circle", "size": 80 if len(rows) < 40 else 15, "opacity": 1}
    line = layer({"type": "line", "tooltip": False}, x=x, y=y) | {"transform": [{"filter": "!datum.is_test"}]}
    return Chart(rows, [line, layer(dot, x=x, y=y, color=kind, tooltip=tips)])


def ratings(rated: pd.DataFrame) -> Chart:
    """Grades compare only within a scale, so those on another than the domestic go below, with its name."""
    other = rated["scale"] != "long"
    names = rated["grade"].mask(other, rated["grade"] + " · " + rated["scale"].map(scale_name))
    rated = rated.assign(other=other, name=names)
    grades = rated.sort_values(["other", "scale", "notch"])["name"].unique().tolist()
    channels = {
        "x": days("date"),
        "y": field("name", "ordinal", sort=grades, axis={"grid": True}),
        "color": field("agency", "nominal", legend={"columns": 2}),
    }
    tips = [_day_tip(), field("agency", "nominal", t("Agency")), field("name", "nominal", t("Rating"))]
    steps = {"type": "line", "interpolate": "step-after", "point": {"size": 60}}
    rows = rated[["date", "name", "agency"]].fillna({"agency": t("Unknown")})
    return Chart(rows, [layer(steps, **channels, tooltip=tips)])


def spread_history(history: pd.DataFrame) -> tuple[Chart, str] | None:
    """The spread over time or else the yield, with its title. None without two days of either."""
    titles = {
        "spread": t("Its spread over time, in basis points"),
        "yield": t("Its yield over time, in percent"),
    }
    for name, title in titles.items():
        if history[name].count() > 1:
            chart = over_time(history[["date", name]].dropna(), numbers(name) | {"scale": {"zero": False}})
            figure = field(name, "quantitative", title, format=",.0f" if name == "spread" else ".2f")
            chart.layers[0]["encoding"]["tooltip"] = [_day_tip(), figure]
            return chart, title
    return None


def _day_tip() -> dict[str, object]:
    return field("date", "temporal", t("Date"), timeUnit="utcyearmonthdate", format="%Y-%m-%d")
