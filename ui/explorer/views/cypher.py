"""Typed Cypher, and the named queries as forms."""

import json
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from kg import library
from kg.errors import QueryError
from kg.language import t
from kg.readers.vocabulary import INDICATORS
from kg.schema import NODES, RELATIONS, WRITTEN_BACK
from kg.store.guard import Answer
from ui.explorer import address, blocks, drawing, results, workspace
from ui.explorer.table import table
from ui.explorer.words import titled

#: An answer and its seconds.
_Timed = tuple[Answer, float]

TIMEOUT, MOST_ROWS = 30, 10_000
_REMEMBERED = 50
_SIDE_HEIGHT = 296
_FIRST_QUESTION = "guarantee_circles"
_RESULT = ("view", "x", "y", *drawing.STATE)
_EXAMPLE = (
    "MATCH path = (:Company)-[:GUARANTEES]->(firm:Company)\n"
    "WHERE firm.pd IS NOT NULL\n"
    "RETURN path, firm.name AS name, firm.pd AS pd\n"
    "ORDER BY pd DESC LIMIT 20"
)
_WORDS = {
    "labels": ["Company", "Issuer", *list(NODES)[1:], "Run", *RELATIONS],
    "properties": sorted(
        {name for node in NODES.values() for name in node.properties}
        | {name for relation in RELATIONS.values() for name in relation.properties}
        | {"id", "known_from", "until", "source", *WRITTEN_BACK, *INDICATORS}
    ),
}


def show() -> None:
    left, right = st.columns([1.7, 1], gap="medium")
    with left:
        blocks.heading("Cypher", t("Ask the graph anything. Queries here can only read."))
        mode, tab = address.tabs("mode", {"editor": t("Editor"), "named": t("Named queries")}, resets=_RESULT)
    if mode == "editor":
        with right, st.container(border=True, gap=None):
            _helpers()
        with tab:
            answer = _editor()
    else:
        with tab:
            query, given = _form()
        with right, st.container(border=True, height=_SIDE_HEIGHT):
            _about(query)
        answer = _named(query, given)
    if answer:
        results.show(*answer, () if mode == "editor" else library.HIDDEN)


def _editor() -> _Timed | None:
    text, answer, failure = address.get("q"), None, ""
    box = st.container()
    if text:
        try:
            answer = _timed(text, lambda: workspace.graph().ask(text, timeout=TIMEOUT, limit=MOST_ROWS))
        except QueryError as error:
            failure = str(error)
            blocks.notice(failure, "error")
    limits = {"seconds": TIMEOUT, "rows": f"{MOST_ROWS:,}"}
    data = {
        "text": text or _EXAMPLE,
        "fault": _offset(text, failure),
        "words": _WORDS,
        "run": t("Run"),
        "hint": t("Ctrl+Enter runs it, for at most {seconds} s and {rows} rows", **limits),
    }
    with box:
        blocks.component("editor", "editor", data, _run)
    return answer


def _run(text: str) -> None:
    st.session_state.pop("answer", None)
    address.put(q=text, **dict.fromkeys(_RESULT))
    if text.strip():
        recent = [text, *(earlier for earlier in _history() if earlier != text)][:_REMEMBERED]
        draft = _history_file().with_suffix(f".{threading.get_ident()}")
        draft.write_text(json.dumps(recent, ensure_ascii=False), encoding="utf-8")
        draft.replace(_history_file())


def _timed(question: object, ask: Callable[[], Answer]) -> _Timed:
    """The answer is kept, so that a click in the result does not run the query again."""
    key = question, workspace.state()
    if st.session_state.get("answer", [None])[0] != key:
        began = time.perf_counter()
        with st.spinner(t("Running the query…"), show_time=True):
            st.session_state["answer"] = key, (ask(), time.perf_counter() - began)
    return st.session_state["answer"][1]


def _offset(text: str, failure: str) -> int | None:
    """Where in ``text`` an error message points."""
    if place := re.search(r"\(line (\d+), column (\d+)\)$", failure):
        return sum(map(len, text.splitlines(keepends=True)[: int(place[1]) - 1])) + int(place[2]) - 1
    return None


def _helpers() -> None:
    shown, tab = address.tabs(
        "help", {"nodes": t("Nodes"), "links": t("Relationships"), "history": t("History")}
    )
    with tab, st.container(height=_SIDE_HEIGHT - 85, border=False):
        if shown == "history":
            rows = pd.DataFrame({"id": _history()})
            table(
                "history",
                rows,
                {"id": (t("Query"), "note")},
                on_open=_run,
                size=_REMEMBERED,
                empty=t("Queries that you run are kept here."),
            )
            return
        if shown == "nodes":
            found = [
                (f"MATCH (n:{name}) RETURN n LIMIT 25", name, ", ".join(kind.properties))
                for name, kind in NODES.items()
            ]
        else:
            found = [
                (
                    f"MATCH path = ()-[:{name}]->() RETURN path LIMIT 25",
                    name,
                    f"{'|'.join(kind.heads)} → {'|'.join(kind.tails)}  {', '.join(kind.properties)}",
                )
                for name, kind in RELATIONS.items()
            ]
        columns = {"name": (t("Name"), "link"), "about": (t("Properties"), "prose")}
        table("schema", pd.DataFrame(found, columns=["id", *columns]), columns, on_open=_run, size=len(found))


def _history_file() -> Path:
    return workspace.folder() / "history.json"


def _history() -> list[str]:
    return json.loads(_history_file().read_text(encoding="utf-8")) if _history_file().exists() else []


def _form() -> tuple[library.NamedQuery, dict[str, Any]]:
    queries = library.queries()
    fields = {parameter.name for query in queries.values() for parameter in query.parameters}
    titles = {name: t(query.title) for name, query in queries.items()}
    resets = (*fields - {"as_of", "firm"}, *_RESULT)
    name = address.choice(st.selectbox, t("Question"), "name", titles, default=_FIRST_QUESTION, resets=resets)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        return queries[name], {p.name: _field(p) for p in queries[name].parameters if p.name != "draw"}


def _about(query: library.NamedQuery) -> None:
    shown, tab = address.tabs("help", {"about": t("What it does"), "text": "Cypher"})
    with tab:
        if shown == "about":
            blocks.small(t(query.doc))
        else:
            blocks.output(line for line in query.text.splitlines() if not line.startswith("//"))


def _named(query: library.NamedQuery, given: dict[str, Any]) -> _Timed | None:
    if wanted := [p for p in query.parameters if p.required and given[p.name] is None]:
        blocks.notice(t("Fill in “{field}” to run it.", field=titled(wanted[0].name)))
        return None
    return _timed((query.name, given), lambda: library.ask(workspace.graph().store, query.name, **given))


def _field(parameter: library.Parameter) -> Any:
    """The control for one parameter. None leaves the default."""
    label, default, tip = titled(parameter.name), parameter.default, t(parameter.doc)
    if parameter.name == "as_of":
        return address.as_of()
    if parameter.type == "flag":
        return address.flag(label, parameter.name, default=bool(default), help=tip)
    if parameter.type == "choice":
        choices = {choice: t(choice) for choice in parameter.choices}
        label = t("Sum by") if parameter.name == "by" else label
        return address.choice(
            st.selectbox, label, parameter.name, choices, default=default, help=tip, width=160
        )
    hint = ", ".join(default) if isinstance(default, list) else "" if default is None else str(default)
    width = 100 if parameter.type == "integer" else 200
    return (
        address.text(label, parameter.name, placeholder=hint, help=tip, width=width, resets=drawing.STATE)
        or None
    )
