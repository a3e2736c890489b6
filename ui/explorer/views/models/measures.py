"""How a run did on its held-out cases, beside its baselines."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from kg.language import retold, t
from kg.schema_words import in_words
from risk import runs
from risk.reports import charts
from ui.explorer import blocks, canvas, workspace
from ui.explorer.table import Columns, filled, table


def columns(rows: pd.DataFrame, *names: str) -> Columns:
    """The columns for those measures that ``rows`` has; all of them if none is named."""
    measures = {
        "auc": ("AUC", "score"),
        "interval": (t("95% interval"), "figure"),
        "best_baseline": (t("Best baseline"), "score"),
        "average_precision": (t("Average precision"), "score"),
        "ks": ("KS", "score"),
        "capture_top_5": (t("Caught in top 5%"), "percent"),
        "brier": (t("Brier score"), "score"),
        "accuracy": (t("Accuracy"), "percent"),
        "mrr": ("MRR", "score"),
        "hits_at_1": (t("Right at first try"), "score"),
        "hits_at_10": (t("Right within ten"), "score"),
        "cases": (t("Cases"), "count"),
        "positives": (t("Positives"), "count"),
    }
    return filled(rows, {name: measures[name] for name in names or measures})


def row(measures: Mapping[str, Any]) -> dict[str, Any]:
    low, high = measures.get("auc_low"), measures.get("auc_high")
    # With rare events accuracy only says that they are rare.
    rare = {"accuracy": None} if measures.get("base_rate", 1) < 0.2 else {}
    return {**measures, **rare, "interval": None if low is None else f"{low:.2f}–{high:.2f}"}


def best_baseline(run: runs.Run) -> float | None:
    scores = (each.get("auc") or each.get("mrr") for each in _baselines(run).values())
    return max(filter(None, scores), default=None)


def against_baselines(run: runs.Run) -> None:
    sides = {t("This run"): run.metrics.get("test", {})}
    sides |= {_baseline(name): found for name, found in _baselines(run).items()}
    sides |= {
        t("Member: {model}", model=t(name)): found for name, found in run.metrics.get("members", {}).items()
    }
    rows = pd.DataFrame({**row(measures), "id": name} for name, measures in sides.items())
    table("measures", rows, {"id": (t("Model"), "text"), **columns(rows)}, selected=t("This run"))
    if "baselines" in run.metrics:
        blocks.small(
            t("A baseline sees only a firm's own facts, so it differs from a run of the same model.")
        )
    blocks.small(*map(retold, run.notes))
    if "relations" in run.tables():
        by_relation = {
            "relation": (t("Relationship"), "text"),
            "triples": (t("Cases"), "count"),
            "mrr": ("MRR", "score"),
            "baseline_mrr": (t("Baseline MRR"), "score"),
        }
        relations = workspace.run_table(run, "relations")
        with st.card(t("By relationship"), width=720):
            table("relations", relations.assign(relation=relations["relation"].map(in_words)), by_relation)


def curves(run: runs.Run) -> None:
    points, baselines = (
        workspace.run_table(run, "curves"),
        {name: _baseline(name) for name in _baselines(run)},
    )
    points = points.assign(series=points["series"].replace({run.model: t("This run"), **baselines}))
    with st.grid(2):
        for name, (title, across, up) in charts.CURVES.items():
            with st.card(t(title)):
                canvas.draw(
                    charts.curve(points, name, t(across), t(up), faint=list(baselines.values())), height=330
                )


def _baseline(name: str) -> str:
    return t("Baseline: {model}", model=t(name))


def _baselines(run: runs.Run) -> dict[str, Mapping[str, Any]]:
    if "baseline" in run.metrics:
        return {"frequency": run.metrics["baseline"]}
    return run.metrics.get("baselines", {})
