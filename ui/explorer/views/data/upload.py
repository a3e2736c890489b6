"""The Load tab: drop files, see how they are read and what they will change, and load them."""

import json
from dataclasses import replace

import streamlit as st

from kg.language import joined, t
from kg.loading.report import LoadReport
from kg.readers.amending import remember_corrections
from kg.readers.survey import Survey
from ui.explorer import address, blocks, jobs, receipts, workspace
from ui.explorer.assets import asset
from ui.explorer.views.data import changes, columns, generated, trials, waiting


def show() -> None:
    # A list, so that a load can leave its report there even if the page has moved on.
    done: list[LoadReport] = st.session_state.setdefault("loaded", [])
    _uploader(done)
    choices = waiting.choices()
    _options(choices)
    choices.day()
    if waiting.files():
        _preview(choices, done)
    elif done:
        _outcome(done)
    elif workspace.sources().empty:
        generated.offer()
    else:
        blocks.small(t("You will see how each column was understood before anything is written."))


def _uploader(done: list[LoadReport]) -> None:
    # A new key empties the uploader, once its files are waiting.
    drops = st.session_state.setdefault("drops", 0)
    key = f"upload-{drops}"

    def dropped() -> None:
        replaced = waiting.add(st.session_state[key])
        st.session_state["drops"] = drops + 1
        done.clear()
        if replaced:
            receipts.leave(t("Replaced the waiting file of the same name: {files}.", files=joined(replaced)))

    words = {
        "choose": t("Choose files"),
        "drop": t("or drop them here: Excel, CSV, Parquet or zip, up to 500 MB each"),
    }
    variables = "".join(f"--{name}: {json.dumps(text, ensure_ascii=False)};" for name, text in words.items())
    st.html(f"<style>:root {{ {variables} }} {asset('upload.css')}</style>")
    st.file_uploader(
        t("Files"),
        accept_multiple_files=True,
        key=key,
        on_change=blocks.attempt,
        args=(dropped,),
        label_visibility="collapsed",
    )


def _options(choices: waiting.Choices) -> None:
    editions = {
        "": t("Let the contents decide"),
        "correction": t("A correction of a loaded file"),
        "complete": t("A complete list: what it leaves out has ended"),
        "part": t("One part of a list, such as one custodian's"),
        "addition": t("Only additions: it ends nothing"),
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        waiting.control(
            st.text_input,
            "exported",
            choices.exported,
            lambda typed: waiting.choose(exported=typed),
            label=t("Exported on"),
            placeholder=t("Today, if left empty"),
            help=t("“Latest” columns count as known from this day. Leave it empty for today."),
            width=190,
        )
        waiting.control(
            st.selectbox,
            "edition",
            choices.edition or None,
            lambda edition: waiting.choose(edition=edition or ""),
            label=t("Edition"),
            options=list(editions)[1:],
            format_func=editions.get,
            index=None,
            placeholder=editions[""],
            width=380,
        )
        waiting.control(
            st.text_input,
            "fund",
            choices.fund,
            lambda typed: waiting.choose(fund=typed),
            label=t("Fund"),
            placeholder=t("For positions that name none"),
            width=240,
        )
    if names := waiting.names():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            options = {"label": t("Waiting to be loaded"), "options": names, "select_all": False}
            waiting.control(st.multiselect, "files", names, waiting.keep_only, **options)
            st.button(t("Discard"), on_click=waiting.discard)


def _preview(choices: waiting.Choices, done: list[LoadReport]) -> None:
    with st.card(t("How the columns are read")):
        with st.spinner(t("Reading the files…")):
            tables = trials.surveys(choices)
        shown = columns.show(tables) if tables else None
    with st.card(t("What this load will change")):
        with st.spinner(t("Comparing with the graph…")):
            report = trials.rehearsal(choices)
        if not isinstance(report, str):
            changes.of_a_load(report, ahead=True)
            _offer(choices, tables, done)
        elif shown and report == shown.problem:
            blocks.small(t("Nothing can be loaded until that is put right."))
        else:
            blocks.notice(report, "error")


def _offer(choices: waiting.Choices, tables: list[Survey], done: list[LoadReport]) -> None:
    allowed = generated.may_load() and not jobs.running()
    with st.container(horizontal=True, vertical_alignment="center"):
        # A click counts only for the preview that stood above the button.
        key = f"load-{hash((repr(choices.options()), waiting.stamp()))}"
        wanted = st.button(t("Load into the graph"), key=key, type="primary", disabled=not allowed)
        if choices.corrected.table:
            label = t("Remember my corrections for files with the same columns")
            waiting.control(
                st.toggle, "remember", choices.remember, lambda on: waiting.choose(remember=on), label=label
            )
    if wanted:
        with st.spinner(t("Loading…")), waiting.turn:
            if waiting.files():
                done[:] = [_load(choices, tables)]
        st.rerun()


def _load(choices: waiting.Choices, tables: list[Survey]) -> LoadReport:
    graph = workspace.graph()
    report = graph.load(*waiting.files(), **choices.options())
    notes = remember_corrections(graph.home, tables, choices.corrected) if choices.remember else []
    waiting.discard()
    return replace(report, notes=[*notes, *report.notes])


def _outcome(done: list[LoadReport]) -> None:
    report = done[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        blocks.notice(t("Loaded in {seconds:.1f} s.", seconds=report.seconds), "success")
        if workspace.issuer_runs():
            label, command = t("Score the new facts"), ("kg", "score")
            st.button(label, type="primary", on_click=jobs.start, args=command, disabled=jobs.running())
        else:
            st.button(t("Train a model"), type="primary", on_click=address.put, kwargs={"tab": "train"})
        st.button(t("Dismiss"), key="dismiss-load", on_click=done.clear)
    changes.of_a_load(report, ahead=False)
