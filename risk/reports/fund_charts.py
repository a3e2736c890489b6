"""A portfolio's loss distribution as a chart."""

import pandas as pd

from kg import formats
from kg.language import t
from risk.reports.charts import AMBER, BLUE, RED, Chart, field, layer, numbers
from risk.reports.fund_result import Portfolio

#: Past this chance in one band, a linear axis would flatten the tail to nothing.
_TALL = 0.25
_PALE = "#a9c3da"


def loss_distribution(result: Portfolio) -> Chart:
    """The chance of each size of loss, with a line at the expected loss, the VaR and the shortfall."""
    bands = result.bands
    figures = {
        t("Expected loss"): result.expected_loss,
        t("99% value at risk"): result.var_99,
        t("99% expected shortfall"): result.es_99,
    }
    names = [f"{name} {formats.money(amount)}" for name, amount in figures.items()]
    spans = [f"{formats.money(band.low)} – {formats.money(band.high)}" for band in bands.itertuples()]
    rows = pd.concat([bands.assign(span=spans), pd.DataFrame({"low": figures.values(), "figure": names})])

    reach = [float(bands["low"].min()), float(bands["high"].max())]
    x = numbers("low", t("Loss from defaults within 12 months, in yuan"))
    x["scale"] = {"domain": reach, "nice": False, "zero": False}
    x["axis"]["grid"] = False
    is_tall = bands["chance"].max() > _TALL
    y = numbers("chance", t("Chance, on a square-root scale") if is_tall else t("Chance"), percent=True)
    y["scale"] = {"type": "sqrt" if is_tall else "linear"}
    tips = [
        field("span", "nominal", t("Loss")),
        field("chance", "quantitative", t("Chance"), format=".2%"),
    ]
    bar = {"type": "rect", "color": _PALE, "stroke": "white", "strokeWidth": 0.6}
    bars = layer(bar, x=x, x2={"field": "high"}, y=y, y2={"datum": 0}, tooltip=tips)
    legend = {"symbolType": "stroke", "columns": {"expr": "width < 520 ? 1 : 3"}}
    colour = field("figure", "nominal", scale={"domain": names, "range": [BLUE, AMBER, RED]}, legend=legend)
    lines = layer({"type": "rule", "strokeWidth": 2, "tooltip": False}, x=x, color=colour)
    return Chart(
        rows.reset_index(drop=True),
        [
            bars | {"transform": [{"filter": "isValid(datum.span)"}]},
            lines | {"transform": [{"filter": "isValid(datum.figure)"}]},
        ],
    )
