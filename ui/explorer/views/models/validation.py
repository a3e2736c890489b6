"""A back-test's findings, and the tables that a validator asks for."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from kg import formats
from kg.headings import heading
from kg.language import t
from risk.reports import Backtest, charts
from risk.reports.scores import GRADES
from risk.reports.validation import DEFAULTED, NOT_SCORED
from ui.explorer import address, blocks, canvas
from ui.explorer.table import Columns, downloads, filled, open_company, table


def show(report: Backtest) -> None:
    found = report.metrics
    blocks.tiles(
        [
            (
                "AUC",
                formats.number(found["auc"], 3),
                _range(found["auc_low"], found["auc_high"], formats.number),
            ),
            (
                t("Caught in top 5%"),
                formats.percent(found["capture_top_5"], 0),
                formats.count(found["positives"], "default"),
            ),
            (t("Mean PD"), formats.percent(found["mean_pd"], 2), formats.count(found["cases"], "case")),
            (
                t("Default rate"),
                formats.percent(found["base_rate"], 2),
                formats.count(len(report.by_year), "cohort"),
            ),
        ]
    )
    views: dict[str, tuple[str, Callable[[Backtest], None]]] = {
        "cohorts": (t("By cohort"), _cohorts),
        "grades": (t("Calibration by grade"), _grades),
        "migration": (t("Migration of grades"), _migration),
        "drift": (t("Drift"), _drift),
        "ownership": (t("Within ownership"), partial(_within, kind="ownership")),
        "industry": (t("Within industry"), partial(_within, kind="industry")),
        "graph": (t("Flags and ties"), _flags_and_ties),
        "misses": (t("Every miss"), _misses),
    }
    with address.view(views) as view, blocks.guard():
        view(report)


def _cohorts(report: Backtest) -> None:
    blocks.notice(report.catch)
    for surprise in report.surprises:
        blocks.notice(surprise, "warning")
    rows = report.telling(report.by_year)
    rows["range"] = _ranges(rows, "expected", partial(formats.number, digits=0))
    columns = {
        "cohort": (t("Cohort"), "day"),
        "cases": (t("Cases"), "count"),
        "expected": (t("Expected defaults"), "number"),
        "range": (t("95% interval"), "figure"),
        "positives": (t("Number of defaults"), "count"),
        "auc": ("AUC", "score"),
        "caught": (t("Caught by the top {share}%", share=f"{report.share * 100:g}"), "count"),
        "caught_by_flags": (t("More by flags"), "count"),
        "psi": ("PSI", "score"),
    }
    _table("cohorts", rows, columns)
    with st.grid(2):
        for name, points in (("cap", report.curves), ("calibration", report.calibration)):
            title, across, up = map(t, charts.CURVES[name])
            own = points[points["series"] == points["series"].iloc[0]].assign(series=t("The model"))
            with st.card(title):
                canvas.draw(charts.curve(own, name, across, up), height=300)
    blocks.small(*report.notes)


def _grades(report: Backtest) -> None:
    rows = report.by_grade.assign(range=_ranges(report.by_grade, "rate", partial(formats.percent, digits=2)))
    columns = {
        "grade": (t("Grade"), "chip"),
        "cases": (t("Cases"), "count"),
        "mean_pd": (t("Mean PD"), "risk"),
        "default_rate": (t("Default rate"), "percent"),
        "range": (t("95% interval"), "figure"),
        "expected": (t("Expected defaults"), "number"),
        "expected_in_cycle": (t("Expected, given the cycle"), "number"),
        "defaults": (t("Number of defaults"), "count"),
        "verdict": (t("Verdict"), "phrase"),
    }
    _table("grades", rows, columns)
    blocks.small(
        t(
            "A grade is in line if its mean PD lies in the interval. It is within the cycle if the gap is "
            "explained by scaling each cohort's PDs to the defaults that it had, but no further than its "
            "forecast range."
        )
    )


def _migration(report: Backtest) -> None:
    ends = {grade: grade for grade in GRADES} | {DEFAULTED: t("Default"), NOT_SCORED: t("No longer scored")}
    columns = {"grade": (t("Grade at the start"), "chip"), "cases": (t("Cases"), "count")}
    _table(
        "migration",
        report.migration_shares,
        columns | {end: (title, "percent") for end, title in ends.items()},
    )
    blocks.small(
        t(
            "Where each cohort's firms stood on the next cohort's day. The last cohort's are graded again "
            "by its own model. Grades are bands of PD, so they also move with the market's level."
        )
    )


def _drift(report: Backtest) -> None:
    columns = {
        "label": (t("Feature"), "prose"),
        "cohort": (t("Cohort"), "day"),
        "psi": (t("PSI against the cohort before"), "score"),
        "missing_before": (t("Missing before"), "percent"),
        "missing": (t("Missing in the cohort"), "percent"),
    }
    _table("drift", report.drift, columns)
    blocks.small(
        t("The features that moved most. Below 0.1 is usually read as stable, and above 0.25 as a shift.")
    )


def _within(report: Backtest, kind: str) -> None:
    rows = report.telling(getattr(report, f"by_{kind}"))
    columns = {
        kind: (heading(kind).capitalize(), "text"),
        "cases": (t("Cases"), "count"),
        "positives": (t("Number of defaults"), "count"),
        "base_rate": (t("Default rate"), "percent"),
        "mean_pd": (t("Mean PD"), "risk"),
        "auc": ("AUC", "score"),
        "capture_top_5": (t("Defaults in its own top 5%"), "percent"),
    }
    _table(kind, rows, columns)
    blocks.small(
        t(
            "In the last two columns a firm is ranked only against firms of its own {kind}. With fewer than "
            "five defaults they say little, and are left out.",
            kind=heading(kind),
        )
    )


def _flags_and_ties(report: Backtest) -> None:
    columns = {
        "label": (t("Flag on the cohort's day"), "prose"),
        "cases": (t("Cases"), "count"),
        "defaults": (t("Number of defaults"), "count"),
        "default_rate": (t("Default rate"), "percent"),
        "added": (t("Cases outside the top {share}%", share=f"{report.share * 100:g}"), "count"),
        "added_defaults": (t("Defaults among those"), "count"),
    }
    blocks.subject(t("What the flags caught"))
    table("flags", report.by_flag, columns)
    blocks.subject(t("Does the graph help?"))
    blocks.small(report.verdict)
    if report.has_graph:
        rows = report.variants.assign(range=_ranges(report.variants, "gain", "{:+.3f}".format))
        columns = {
            "variant": (t("Model"), "phrase"),
            "auc": ("AUC", "score"),
            "caught": (t("Defaults caught"), "count"),
            "gain": (t("The graph's gain in AUC"), "score"),
            "range": (t("95% interval"), "figure"),
        }
        table("variants", rows, columns)


def _misses(report: Backtest) -> None:
    if report.misses.empty:
        blocks.small(t("Every default was on watch on its cohort's day."))
        return
    columns = {
        "name": (t("Firm"), "link"),
        "industry": (t("Industry"), "text"),
        "cohort": (t("Cohort"), "day"),
        "event_date": (t("Defaulted"), "day"),
        "pd": (t("PD"), "risk"),
        "rank": (t("Rank"), "count"),
        "rating": (t("Rating"), "grade"),
        "months_of_warning": (t("Months of warning"), "number"),
    }
    _table("misses", report.misses, filled(report.misses, columns), on_open=open_company)


def _table(
    name: str, rows: pd.DataFrame, columns: Columns, on_open: Callable[[str], None] | None = None
) -> None:
    shown = table(name, rows, columns, on_open=on_open)
    if len(shown):
        with st.container(horizontal=True):
            downloads(shown, columns, f"backtest-{name}")


def _ranges(rows: pd.DataFrame, name: str, spelt: Callable[[float], str]) -> list[str]:
    ends = zip(rows[f"{name}_low"], rows[f"{name}_high"], strict=True)
    return [_range(low, high, spelt) for low, high in ends]


def _range(low: float | None, high: float | None, spelt: Callable[[float], str]) -> str:
    if low is None or high is None or formats.missing(low):
        return ""
    return t("{low} to {high}", low=spelt(low), high=spelt(high))
