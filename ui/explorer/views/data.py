"""Upload, preview and load files; see what is loaded and what is wrong with it; train."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.typing import UploadedFile

from kg.errors import InputError
from kg.formats import money
from kg.language import t
from kg.loading.report import LoadReport
from kg.readers.grids import SUFFIXES
from kg.schema_words import in_words, table_kind
from risk.models import EMBEDDING_MODELS, MODELS
from risk.tasks import BUILT_IN, DEFAULT
from ui.explorer import address, blocks, jobs, workspace
from ui.explorer.table import table
from ui.explorer.words import titled

_MAPPING = ".toml"


def show() -> None:
    blocks.heading(t("Data"), t("Load exports as they are, check them, and train on them."))
    jobs.progress()
    views = {
        "load": (t("Load"), _load),
        "files": (t("Files"), _files),
        "checks": (t("Checks"), _checks),
        "train": (t("Train"), _train),
    }
    with address.view(views) as view:
        if view is _load or not workspace.sources().empty:
            view()
        else:
            blocks.notice(t("Nothing is loaded yet. Start on the Load tab."))


def _load() -> None:
    left, right = st.columns([3, 1])
    # A new key empties the uploader after each load.
    loads: list[LoadReport] = st.session_state.setdefault("loads", [])
    files = left.file_uploader(
        t("Spreadsheets, CSV or Parquet files, and a TOML mapping if they need one"),
        [*SUFFIXES, _MAPPING],
        accept_multiple_files=True,
        key=f"uploads-{len(loads)}",
    )
    exported = right.date_input(
        t("Exported on"),
        None,
        min_value=date(1990, 1, 1),
        max_value="today",
        format="YYYY-MM-DD",
        help=t("“Latest” columns count as known from this day. Leave it empty for today."),
    )
    editions = {
        None: t("Let the contents decide"),
        "correction": t("A correction of a loaded file"),
        "complete": t("A complete list: what it leaves out has ended"),
        "part": t("One part of a list, such as one custodian's"),
        "addition": t("Only additions: it ends nothing"),
    }
    edition = right.selectbox(t("Edition"), list(editions), format_func=editions.__getitem__)
    if files:
        _offer(files, {"as_of": exported, "edition": edition}, loads)
    elif loads:
        _outcome(loads[-1])
    elif workspace.sources().empty:
        blocks.notice(
            t(
                "Nothing is loaded yet. Drop your files above, or look around a market of invented firms "
                "first."
            )
        )
        st.button(
            t("Load the generated market"),
            on_click=jobs.start,
            args=("kg", "demo", "--no-ui"),
            disabled=jobs.running(),
        )
    else:
        blocks.small(t("You will see how each column was understood before anything is written."))


def _offer(files: Sequence[UploadedFile], options: dict[str, Any], loads: list[LoadReport]) -> None:
    key = [file.file_id for file in files], options
    try:
        if st.session_state.get("preview", [None])[0] != key:
            with st.spinner(t("Reading the files…"), show_time=True):
                st.session_state["preview"] = key, _read(files, options, dry_run=True)
        preview: LoadReport = st.session_state["preview"][1]
        if preview.refusal:
            blocks.notice(preview.refusal, "error")
        allowed = not preview.refusal and _beside_generated()
        with st.container(horizontal=True):
            wanted = st.button(
                t("Load into the graph"), type="primary", disabled=not allowed or jobs.running()
            )
            advice = t("To change how a column is read, edit this file and upload it with the others.")
            blocks.download(t("Download the mapping"), preview.mapping, "mapping.toml", advice)
        if wanted:
            with st.spinner(t("Loading…"), show_time=True):
                loads.append(_read(files, options, dry_run=False))
            st.rerun()
    except InputError as error:
        blocks.notice(str(error), "error")
        return
    _preview(preview)


def _beside_generated() -> bool:
    """Whether loading may go ahead. Real and invented firms share a graph only when that is asked for."""
    if not workspace.is_generated():
        return True
    blocks.notice(
        t("This workspace holds the generated market. Models would learn from its invented firms too."),
        "warning",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        _remove_generated()
        return st.checkbox(t("Load beside it anyway"))


def _remove_generated() -> None:
    label = t("Remove the generated market and its runs")
    st.button(label, on_click=jobs.start, args=("kg", "demo", "--remove"), disabled=jobs.running())


def _read(files: Sequence[UploadedFile], options: dict[str, Any], *, dry_run: bool) -> LoadReport:
    with tempfile.TemporaryDirectory() as scratch:
        paths = []
        for number, file in enumerate(files):
            # The browser chooses the name, so only its last part is used.
            paths.append(Path(scratch, str(number), PureWindowsPath(file.name).name))
            paths[-1].parent.mkdir()
            paths[-1].write_bytes(file.getvalue())
        mappings = [path for path in paths if path.suffix.lower() == _MAPPING]
        tables = [path for path in paths if path not in mappings]
        if len(mappings) > 1 or not tables:
            raise InputError(t("Upload at least one data file, and at most one mapping."))
        return workspace.graph().load(*tables, mapping=next(iter(mappings), None), dry_run=dry_run, **options)


def _preview(report: LoadReport) -> None:
    _accounts(report, t("In default: {firms}", firms=", ".join(report.defaulted)))
    with st.grid(3):
        for number, found in enumerate(report.tables):
            with st.container(border=True):
                blocks.subject(" · ".join(filter(None, [found.file, found.sheet])))
                if found.kind:
                    blocks.small(
                        t("{count} rows of {kind}", count=f"{found.rows:,}", kind=table_kind(found.kind))
                    )
                else:
                    blocks.notice(
                        t("Not recognised. Download the mapping, and say in it what the columns are."),
                        "warning",
                    )
                rows = pd.DataFrame(
                    [(header, meaning or t("(ignored)")) for header, meaning in found.columns.items()],
                    columns=["header", "meaning"],
                )
                table(
                    f"columns{number}",
                    rows,
                    {"header": (t("Column"), "prose"), "meaning": (t("Read as"), "prose")},
                    size=10,
                )


def _outcome(report: LoadReport) -> None:
    blocks.notice(
        t(
            "Loaded in {seconds} s. Look at the checks, then train to score the new data.",
            seconds=f"{report.seconds:.1f}",
        ),
        "success",
    )
    _accounts(report, t("Newly in default: {firms}", firms=", ".join(report.defaulted)))
    rows = pd.DataFrame({"kind": in_words(kind), **asdict(counts)} for kind, counts in report.counts.items())
    with st.container(width=640):
        columns = {name: (titled(name), "text" if name == "kind" else "count") for name in rows}
        table("counts", rows, columns, size=30, empty=t("These files were loaded before. Nothing changed."))


def _accounts(report: LoadReport, defaulted: str) -> None:
    """What became of each table's rows and money. ``defaulted`` names the firms that it puts in default."""
    if report.defaulted:
        blocks.notice(defaulted, "warning")
    known = [found for found in report.tables if found.kind]
    rows = pd.DataFrame(
        {
            "table": " · ".join(filter(None, [found.file, found.sheet, *found.constants.values()])),
            "loaded": found.loaded,
            "merged": sum(rows.count for rows in found.merged),
            "skipped": sum(rows.count for rows in found.skipped),
            "in_file": ", ".join(money(each.in_file, each.currency) for each in found.money),
            "in_graph": ", ".join(
                money(each.in_graph, each.currency) for each in found.money if report.counts
            ),
        }
        for found in known
    )
    columns = {
        "table": (t("File"), "prose"),
        "loaded": (t("Rows loaded"), "count"),
        "merged": (t("Merged"), "count"),
        "skipped": (t("Skipped"), "count"),
        "in_file": (t("Money in the file"), "text"),
    }
    if known:
        table(
            "accounts",
            rows,
            columns | ({"in_graph": (t("Money in the graph"), "text")} if report.counts else {}),
            size=30,
        )
    reasons = [
        t("{place}, {count:,} skipped: {reason}.", place=found.place, count=rows.count, reason=rows.reason)
        for found in known
        for rows in found.skipped
    ]
    blocks.small(*reasons, *report.notes)


def _files() -> None:
    sources = workspace.sources()
    columns = {
        "name": (t("File"), "prose"),
        "rows": (t("Rows"), "count"),
        "exported": (t("Exported on"), "day"),
        "defaults_until": (t("Defaults known until"), "day"),
        "state": (t("State"), "term"),
    }
    table("files", sources, columns, size=25)
    blocks.small(t("To take a file out again, run `kg unload` with its name."))
    if workspace.is_generated():
        _remove_generated()


def _checks() -> None:
    with st.spinner(t("Checking the graph…"), show_time=True):
        findings = pd.DataFrame(map(asdict, workspace.findings()))
    if findings.empty:
        blocks.notice(t("The checks found nothing that would spoil a model."), "success")
    else:
        columns = {
            "kind": (t("Kind"), "term"),
            "subject": (t("About"), "text"),
            "message": (t("Finding"), "prose"),
        }
        table("findings", findings.assign(subject=findings["subject"].map(in_words)), columns)


def _train() -> None:
    labels = [row["id"] for row in workspace.read("labels")]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = {name: name for name in [*MODELS, *EMBEDDING_MODELS]}
        model = address.choice(st.selectbox, t("Model"), "model", names, width=200)
        tasks, embeds = {name: name for name in [DEFAULT, *BUILT_IN, *labels]}, model in EMBEDDING_MODELS
        task = address.choice(st.selectbox, t("Task"), "task", tasks, width=240, disabled=embeds)
        day = address.get("as_of") and address.as_of()
        arguments = [model, *([] if embeds else [f"--task={task}"]), *([f"--as-of={day}"] if day else [])]
        st.button(
            t("Start training"),
            type="primary",
            on_click=jobs.start,
            args=("kg-train", *arguments),
            disabled=jobs.running(),
        )
    blocks.small(
        t(
            "The model is tested on cases that it did not learn from, then writes its results onto the "
            "nodes. Choose auto if unsure; transd finds similar firms."
        )
    )
