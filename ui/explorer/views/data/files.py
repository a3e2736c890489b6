"""The Files tab: what is loaded, and taking a file out again."""

from typing import Any

import streamlit as st

from kg.language import joined, language, t
from kg.loading.report import LoadReport
from ui.explorer import address, blocks, jobs, receipts, workspace
from ui.explorer.table import table
from ui.explorer.views.data import changes, generated


def show() -> None:
    day, sources = workspace.named_day(address.as_of()), workspace.sources()
    wanted = address.search(t("Filter by name"), "name", width=300)
    shown = sources[sources["name"].str.contains(wanted, case=False, regex=False)]
    if day:
        shown = shown[shown["exported"] <= day]
    columns = {
        "name": (t("File"), "link"),
        "exported": (t("Exported on"), "day"),
        "rows": (t("Rows"), "count"),
        "defaults_until": (t("Defaults known until"), "day"),
        "state": (t("State"), "term"),
    }
    newest = shown.sort_values("exported", ascending=False, kind="stable")
    table(
        "files",
        newest,
        columns,
        on_open=lambda key: address.put(file=key),
        selected=address.get("file"),
        size=12,
    )
    if day:
        blocks.small(t("Files that were exported after {day} are not listed.", day=day))
    if chosen := shown[shown["id"] == address.get("file")].to_dict("records"):
        with st.card(t("What unloading it would change")), blocks.guard():
            _unloading(chosen[0])
    elif len(shown):
        blocks.small(t("Click a file to see what unloading it would change."))
    if workspace.is_generated():
        generated.removal()


def _unloading(source: dict[str, Any]) -> None:
    blocks.subject(source["name"])
    with st.spinner(t("Comparing with the graph…")):
        report = _rehearsal(source["id"], workspace.state().version, language())
    changes.newly_in_default(report)
    changes.counts(report)
    changes.notes(report.notes)
    going = [
        t("{subject}: {detail}", subject=changes.facts(kind), detail=f"{found.removed:,}")
        for kind, found in report.counts.items()
        if found.removed
    ]
    question = t(
        "Unload {file} of {day}? To undo that, you must load the file again. What goes: {facts}.",
        file=source["name"],
        day=source["exported"],
        facts=joined(going, "; ") or t("no whole fact"),
    )

    def unload() -> None:
        workspace.graph().unload(source["id"])
        address.put(file=None)
        receipts.leave(t("{file} has been unloaded.", file=source["name"]))

    blocks.confirm(t("Unload this file"), question, unload, "unload", disabled=jobs.running())


@workspace.recent
def _rehearsal(source: str, version: str, reader: str) -> LoadReport:
    return workspace.graph().unload(source, dry_run=True)
