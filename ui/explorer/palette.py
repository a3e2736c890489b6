"""The colours of risk and of node labels."""

from itertools import pairwise

from kg import formats
from kg.language import t
from risk.reports.charts import GREY

RED, GREEN = "#b23a2e", "#24775f"
IN_DEFAULT = "#2b2130"
#: The least PD of each band. The colours run from blue to red, which the colour-blind can tell apart too.
_BANDS = {0.0: "#7fb0d6", 0.005: "#f0d264", 0.02: "#ec9a45", 0.05: "#cc4436"}

GRADES = ["#4f8fc0", "#7fb0d6", "#b3cfe5", "#f5e29a", "#f0d264", "#ec9a45", "#e06f3c", "#cc4436", "#8f2320"]
LABELS = {
    "Company": "#5b84ab",
    "Bond": "#4fae9b",
    "Person": "#b58bc9",
    "Government": "#7a6652",
    "DefaultEvent": "#8c2f4b",
    "Event": "#d9803f",
    "Lawsuit": "#d98bab",
    "Portfolio": "#5b3fa8",
    "Statement": "#9db86b",
    "Agency": "#3d6b57",
    "Rating": "#86c5b8",
}


def risk(probability: float | None) -> str:
    if probability is None or formats.missing(probability):
        return GREY
    return [colour for least, colour in _BANDS.items() if probability >= least][-1]


def risk_legend() -> dict[str, str]:
    """The words for each colour of risk, safest first."""
    edges = [f"{100 * least:g}" for least in _BANDS]
    spans = [f"{t('PD')} < {edges[1]}%", *(f"{a}–{b}%" for a, b in pairwise(edges[1:]))]
    words = [*spans, f"≥ {edges[-1]}%", t("In default"), t("Not scored")]
    return dict(zip([*_BANDS.values(), IN_DEFAULT, GREY], words, strict=True))
