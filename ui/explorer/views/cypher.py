"""Typed Cypher, beside the named queries."""

import json
import re
import threading
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from kg.errors import QueryError
from kg.language import t
from kg.readers.vocabulary import INDICATORS
from kg.schema import NODES, RELATIONS, WRITTEN_BACK
from kg.store.guard import Answer
from ui.explorer import address, answers, blocks, result_tables, results, workspace
from ui.explorer.table import table
from ui.explorer.views import named

TIMEOUT, MOST_ROWS = 30, 10_000
_REMEMBERED = 50
_SIDE_HEIGHT = 296
_EXAMPLE = (
    "MATCH path = (:Company)-[g:GUARANTEES]->(:Company)\n"
    "WHERE g.known_from <= $as_of AND coalesce(g.until > $as_of, true)\n"
    "RETURN path, g.amount AS amount, g.currency AS currency\n"
    "ORDER BY coalesce(amount, 0) DESC LIMIT 20"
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
        modes = {"editor": t("Editor"), "named": t("Named queries")}
        mode, tab = address.tabs("mode", modes, resets=results.STATE)
    if mode == "editor":
        with right, st.container(border=True, gap=None):
            _helpers()
        _editor(tab)
        return
    with tab:
        query, typed = named.form()
    with right, st.container(border=True, height=_SIDE_HEIGHT):
        named.about(query)
    with blocks.guard():
        named.answer(query, typed)


def _editor(tab: Any) -> None:
    """The box is drawn before the query runs, and once more if the query has a mistake to point at."""
    text, day = address.get("q"), address.as_of()
    limits = {"seconds": TIMEOUT, "rows": f"{MOST_ROWS:,}"}
    data: dict[str, Any] = {
        "text": text or _EXAMPLE,
        "fault": _offset(text, answers.failure((text, day))),
        "words": _WORDS,
        "run": t("Run"),
        "hint": t("Ctrl+Enter runs it, for at most {seconds} s and {rows} rows", **limits),
    }
    with tab:
        blocks.component("editor", "editor", data, _run)
        blocks.small(
            t(
                "Typed Cypher sees every loaded fact, later and ended ones too, and each node's newest "
                "values. `$as_of` stands for {day}. A drawing's colours, panel and added neighbours are "
                "as of that day.",
                day=day,
            )
        )
    if not text:
        return
    with blocks.guard():
        try:
            answer = answers.kept((text, day), partial(_ask, text, day))
        except QueryError as error:
            if _offset(text, str(error)) != data["fault"]:
                st.rerun()
            raise
        if answer.truncated:
            count = f"{len(answer.rows):,}"
            blocks.notice(
                t("Only the first {count} rows are kept. Narrow the query.", count=count), "warning"
            )
        results.show(answer, partial(result_tables.typed, answer), day)


def _ask(text: str, day: date) -> Answer:
    return workspace.graph().ask(text, {"as_of": day}, timeout=TIMEOUT, limit=MOST_ROWS)


def _run(text: str) -> None:
    answers.forget()
    address.put(q=text, **dict.fromkeys(results.STATE))
    if text.strip():
        recent = [text, *(earlier for earlier in _history() if earlier != text)][:_REMEMBERED]
        draft = _history_file().with_suffix(f".{threading.get_ident()}")
        draft.write_text(json.dumps(recent, ensure_ascii=False), encoding="utf-8")
        draft.replace(_history_file())


def _offset(text: str, failure: str) -> int | None:
    """Where in ``text`` an error message points."""
    if place := re.search(r"[(（]\D+ (\d+)\D+ (\d+)\D{0,2}[)）]$", failure):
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
                {"id": (t("Query"), "code")},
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
        columns = {"name": (t("Name"), "link"), "about": (t("Properties"), "code")}
        table("schema", pd.DataFrame(found, columns=["id", *columns]), columns, on_open=_run, size=len(found))


def _history_file() -> Path:
    return workspace.folder() / "history.json"


def _history() -> list[str]:
    return json.loads(_history_file().read_text(encoding="utf-8")) if _history_file().exists() else []
