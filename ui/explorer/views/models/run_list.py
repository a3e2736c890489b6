"""Runs side by side, and what can be done with the chosen one."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime

import pandas as pd
import streamlit as st

from kg.language import t
from risk import runs
from ui.explorer import address, blocks, jobs, receipts, workspace
from ui.explorer.table import table
from ui.explorer.views.models import measures, workings


def show() -> None:
    day = address.as_of()
    found = {run.id: run for run in workspace.all_runs() if run.as_of <= workspace.seen_on(day)}
    if not found:
        blocks.notice(t("No run dates from {day} or before.", day=day))
        _train_button()
        return
    # Which run is current today is a later fact, for a page about the past.
    is_past = workspace.named_day(day) is not None
    answering = [run.id for run in workspace.issuer_runs() if run.id in found][:1]
    in_use = answering if is_past else workspace.state().current
    first = max(found.values(), key=lambda run: (run.id in answering, run.id in in_use))
    run, titles = found.get(address.get("run"), first), runs.titles(found.values())
    _table(found, titles, in_use, run, is_past)
    blocks.subject(titles[run.id])
    with st.container(horizontal=True, vertical_alignment="center"):
        if is_past:
            blocks.small(t("Go to the latest date to make a run current or to delete one."))
        else:
            _actions(run, titles[run.id], run.id in in_use)
        _train_button()
    with address.view(_views(run)) as view, blocks.guard():
        view(run)
    trained = {other.model for other in found.values()}
    wanted = {"transd": t("Embedding map"), "corptree": t("Indicator tree")}
    blocks.small(
        *(
            t("{view}: train {model} on the Data page.", view=what, model=model)
            for model, what in wanted.items()
            if model not in trained
        )
    )


def _table(
    found: Mapping[str, runs.Run],
    titles: Mapping[str, str],
    in_use: Collection[str],
    shown: runs.Run,
    is_past: bool,
) -> None:
    state = t("Gives this date's PDs") if is_past else t("Current")
    rows = pd.DataFrame(
        {
            **measures.row(run.metrics.get("test", {})),
            "id": run.id,
            "title": titles[run.id],
            "task": t(run.task).replace("-", " ").capitalize(),
            "best_baseline": measures.best_baseline(run),
            "trained": f"{datetime.fromisoformat(run.created).astimezone():%Y-%m-%d %H:%M}",
            "state": state if run.id in in_use else None,
        }
        for run in found.values()
    )
    columns = {
        "title": (t("Model and date"), "link"),
        "state": (t("State"), "chip"),
        "task": (t("Task"), "text"),
        **measures.columns(rows, "auc", "interval", "mrr", "best_baseline", "capture_top_5", "accuracy"),
        **({} if is_past else {"trained": (t("Trained"), "text")}),
    }
    table(
        "runs", rows, columns, on_open=lambda run: address.put(run=run, firm=None), selected=shown.id, size=6
    )


def _actions(run: runs.Run, title: str, is_current: bool) -> None:
    def use() -> None:
        runs.publish(workspace.graph(), run)
        receipts.leave(t("{run} is current.", run=title))

    def delete() -> None:
        runs.delete(workspace.graph(), run)
        address.put(run=None)
        receipts.leave(t("{run} has been deleted.", run=title))

    if is_current:
        blocks.small(t("This run is current. To delete it, first make another one current."))
        return
    if run.writes:
        st.button(t("Make it current"), on_click=blocks.attempt, args=(use,), disabled=jobs.running())
    question = t(
        "Delete {run}, with its model and its scores? Past dates that it answers for will take another run. "
        "The current run stays.",
        run=title,
    )
    blocks.confirm(t("Delete this run"), question, delete, f"delete-{run.id}", disabled=jobs.running())


def _train_button() -> None:
    st.button(t("Train a model"), on_click=address.go, args=("data",), kwargs={"tab": "train"})


def _views(run: runs.Run) -> dict[str, tuple[str, Callable[[runs.Run], None]]]:
    tables = run.tables()
    views = {"measures": (t("Against its baselines"), measures.against_baselines)}
    if "curves" in tables:
        views["curves"] = t("Curves and calibration"), measures.curves
    if "factors" in tables:
        views["factors"] = t("Factor ranking"), workings.factors
    if "map" in tables or run.writes == "embedding":
        views["map"] = t("Embedding map"), workings.embedding_map
    if "trees" in tables:
        views["tree"] = t("Indicator tree"), workings.tree
    return {**views}
