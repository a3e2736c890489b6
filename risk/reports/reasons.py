"""Reasons: a firm's score again with one figure at its peers' level, or with one neighbour gone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from kg import formats
from kg.columns import among
from kg.readers.grades import SCALES

if TYPE_CHECKING:
    from risk.scene import Scene

COLUMNS = (
    "id",
    "kind",
    "factor",
    "label",
    "label_zh",
    "unit",
    "currency",
    "value",
    "peers",
    "trend",
    "period",
    "pd_without",
)
#: A firm's neighbours are tried up to this many, those in default and then the riskiest first.
MOST_NEIGHBOURS = 40

#: A list gives reasons for this many firms, the riskiest.
MOST_EXPLAINED = 10_000
#: A change that lowers the PD by less than this share of it is no reason.
_LEAST_EFFECT = 0.005
#: The words for the factors that a model sees as codes.
_CODES = {
    "rating": dict(enumerate(SCALES["long"], 1)),
    "audit_opinion": dict(enumerate(["clean", "emphasis of matter", "qualified", "adverse or disclaimed"])),
    "outlook": dict(enumerate(["positive", "stable", "negative"], -1)),
}


def counterfactuals(scene: Scene, scores: pd.Series, ids: pd.Index, defaulted: pd.Index) -> pd.DataFrame:
    """For each of ``ids``, a row for every figure and neighbour, those that raise its PD most first.

    ``kind`` is ``figure`` or ``neighbour``. For a neighbour, ``factor`` is its uid, ``label`` its name, and
    ``value`` what it is to the firm. ``scores`` are all firms' PDs, which choose among too many neighbours.
    """
    from risk.scene import Change

    figures = scene.factors(ids).reset_index().assign(kind="figure")
    figures["trend"] = figures["trend"].map({1: "rising", -1: "falling"})
    neighbours = _neighbours(scene, scores, ids, defaulted)
    tried = [Change(firm, reset=(factor,)) for firm, factor in _pairs(figures)]
    tried += [Change(firm, remove=(uid,)) for firm, uid in _pairs(neighbours)]
    rows = pd.concat([figures, neighbours], ignore_index=True).assign(pd_without=scene.rescore(tried))
    return rows[list(COLUMNS)].sort_values(["id", "pd_without"], kind="stable", ignore_index=True)


def top_reasons(rows: pd.DataFrame, scores: pd.Series, how_many: int = 3) -> pd.DataFrame:
    """Each firm's strongest counterfactuals, in words, with their ``place`` from 1."""
    telling = rows[rows["pd_without"] < rows["id"].map(scores) * (1 - _LEAST_EFFECT)]
    top = in_words(telling.groupby("id").head(how_many))
    return top.assign(place=top.groupby("id").cumcount() + 1).reset_index(drop=True)


def in_words(rows: pd.DataFrame) -> pd.DataFrame:
    """``rows`` with ``value`` and ``peers`` as text in their units, and a sentence in ``text``."""
    coded = rows["factor"].isin(list(_CODES))
    # A coded factor's label ends in a key, such as "(1 is AAA)", that its words make needless.
    labels = {
        name: rows[name].mask(coded, rows[name].str.replace(r" ?[(（].*", "", regex=True))
        for name in ("label", "label_zh")
    }
    rows = rows.assign(**labels)
    worded = [_worded(row) for row in rows.itertuples()]
    columns = pd.DataFrame(worded, columns=["value", "peers", "text"], index=rows.index, dtype="str")
    return rows.astype({"trend": "str"}).assign(**dict(columns.items()))


def _pairs(rows: pd.DataFrame) -> Iterator[tuple[str, str]]:
    return zip(rows["id"].tolist(), rows["factor"].tolist(), strict=True)


def _neighbours(scene: Scene, scores: pd.Series, ids: pd.Index, defaulted: pd.Index) -> pd.DataFrame:
    links = scene.neighbours(ids)
    rows = links.groupby(["id", "uid"], as_index=False).agg(label=("name", "first"))
    roles = (links["relation"] + ", ").groupby([links["id"], links["uid"]]).sum()
    firm = rows["uid"].str.removeprefix("Company:")
    failed = among(firm, defaulted)
    rows = rows.assign(
        kind="neighbour",
        factor=rows["uid"],
        label=rows["label"].fillna(firm),
        label_zh=rows["label"].fillna(firm),
        value=roles.astype("str").str.removesuffix(", ").to_numpy(),
        trend=pd.Series("in default", rows.index).where(failed),
        risk=firm.map(scores).mask(failed, 1.0),
    )
    return rows.sort_values("risk", ascending=False, kind="stable").groupby("id").head(MOST_NEIGHBOURS)


def _worded(row: Any) -> tuple[str, str, str]:
    without, trend = formats.probability(row.pd_without), "" if formats.missing(row.trend) else row.trend
    if row.kind == "neighbour":
        state = f", {trend}" if trend else ""
        return row.value, "", f"Tie to {row.label} ({row.value}{state}); PD {without} without it"
    codes = _CODES.get(row.factor, {})
    value, peers = (
        codes.get(each) or in_units(row.unit, each, row.currency) for each in (row.value, row.peers)
    )
    state = f" and {trend}" if trend else ""
    period = "" if formats.missing(row.period) else f" (accounts of {formats.day(row.period)})"
    return value, peers, f"{row.label}: {value}{state}{period}, peers {peers}; PD {without} if like peers"


def in_units(unit: str, value: Any, currency: str | None = None) -> str:
    """A value as text, in a feature's ``unit``."""
    if formats.missing(value):
        return "unknown"
    if isinstance(value, str):
        return value
    if unit == "percent":
        return formats.percent(value)
    if unit == "year":
        return f"{value:.0f}"
    if unit == "money":
        return formats.money(value, currency)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"
