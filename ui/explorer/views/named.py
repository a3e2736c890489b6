"""The named queries as forms. The library reads every value, as it does for ``kg queries``."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any

import streamlit as st

from kg import library, library_words
from kg.errors import InputError
from kg.language import joined, phrase, t
from kg.parameters import Parameter
from kg.readers.grades import SCALES
from kg.routes import SOURCES
from ui.explorer import address, blocks, drawing, drawn_reads, result_tables, results, workspace
from ui.explorer.answers import kept
from ui.explorer.words import titled

_FIRST_QUESTION = "guarantee_circles"
#: The bar has the date, and a result is always drawn.
_WITHOUT_FIELD = ("as_of", "draw")
_LABELS = {
    "by": phrase("Sum by"),
    "held": phrase("Only what we hold"),
    "puts": phrase("Due on the put date"),
    "recent": phrase("Days since the default"),
    "length": phrase("Most firms in a circle"),
    "months": phrase("Due within, months"),
}
_GRADES = SCALES["chinabond"]


def form() -> tuple[library.NamedQuery, dict[str, Any]]:
    """The chosen query, and what is typed for each parameter. None leaves the default."""
    queries = library.queries()
    fields = {parameter.name for query in queries.values() for parameter in query.parameters}
    titles = {name: t(query.title) for name, query in queries.items()}
    # These mean the same in every query.
    resets = (*fields - {"as_of", "firm", "fund", "province", "held", "puts"}, *results.STATE)
    name = address.choice(st.selectbox, t("Question"), "name", titles, default=_FIRST_QUESTION, resets=resets)
    query = queries[name]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        return query, {p.name: _field(query, p) for p in query.parameters if p.name not in _WITHOUT_FIELD}


def about(query: library.NamedQuery) -> None:
    shown, tab = address.tabs("help", {"about": t("What it does"), "text": "Cypher"})
    with tab:
        if shown == "about":
            blocks.small(library_words.described(query.doc))
        else:
            blocks.output(line for line in query.text.splitlines() if not line.startswith("//"))


def answer(query: library.NamedQuery, typed: dict[str, Any]) -> None:
    parameters = [parameter for parameter in query.parameters if parameter.name in typed]
    if wanted := [p for p in parameters if p.required and typed[p.name] is None]:
        blocks.notice(t("Fill in “{field}” to run it.", field=_label(wanted[0])))
        return
    given = {p.name: p.read(typed[p.name], called=_label(p)) for p in parameters}
    day = address.as_of()
    if (given.get("held") or given.get("fund")) and (listed := drawn_reads.choices(day)["listed"]):
        # A list of holdings does not move the latest date, and the other pages show the newest list too.
        day = max(day, listed.to_native())
    if day != address.as_of():
        blocks.small(t("This is as of {day}, the date of the newest list of holdings.", day=day))
    result = _run(query, given, day)
    if result.cut:
        blocks.notice(result.cut, "warning")
    if "facts_changed" in result.columns:
        _on_recorded_scores(result, day)
    results.show(result, lambda: result_tables.named(query, result), day)


def _on_recorded_scores(result: library.Result, day: date) -> None:
    """Such a query reads the nodes, while the watch-list applies the run to the day's facts."""
    is_stale = any(row["facts_changed"] for row in result.records())
    if is_stale or (not result.rows and workspace.watchlist(day)):
        text = t(
            "This query lists only scores that were written to the graph. The watch-list has the day's own."
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            blocks.notice(text, "warning")
            st.button(t("Open the watch-list"), on_click=address.go, args=("watchlist",))


def _run(query: library.NamedQuery, given: dict[str, Any], day: date) -> library.Result:
    dated = given | {p.name: day for p in query.parameters if p.name == "as_of"}
    return kept((query.name, dated), lambda: library.ask(workspace.graph().store, query.name, **dated))


def _label(parameter: Parameter) -> str:
    return t(_LABELS[parameter.name]) if parameter.name in _LABELS else titled(parameter.name)


def _field(query: library.NamedQuery, parameter: Parameter) -> Any:
    name, label, default = parameter.name, _label(parameter), parameter.default
    options: dict[str, Any] = {"help": t(parameter.doc), "resets": drawing.STATE}
    if parameter.type == "flag":
        return address.flag(label, name, default=bool(default), **options)
    if parameter.type in ("choices", "grades"):
        return _several(query, parameter, options)
    if parameter.type == "choice":
        _one(parameter, {choice: titled(choice) for choice in parameter.choices}, default, options)
    elif name in ("fund", "province"):
        names = drawn_reads.choices(address.as_of())[name]
        _one(parameter, {"": t("All"), **{each: each for each in names}}, "", options)
    else:
        hint = ", ".join(default) if isinstance(default, list) else "" if default is None else str(default)
        address.text(
            label, name, placeholder=hint, width=150 if parameter.type == "integer" else 280, **options
        )
    return address.get(name).strip() or None


def _one(parameter: Parameter, choices: dict[str, str], default: str, options: dict[str, Any]) -> None:
    """A value from the address that is not on the list joins it, for the library to understand or refuse."""
    given = address.get(parameter.name)
    choices = choices if given in choices or not given else choices | {given: given}
    address.choice(
        st.selectbox, _label(parameter), parameter.name, choices, default=default, width=160, **options
    )


def _several(query: library.NamedQuery, parameter: Parameter, options: dict[str, Any]) -> str | None:
    typed = ", ".join(st.query_params.get_all(parameter.name))
    chosen: Sequence[str] = [typed] if typed else []
    with suppress(InputError):
        chosen = parameter.read(typed) if typed else []
    if parameter.type == "grades":
        choices = {grade: grade for grade in _GRADES}
        hint = joined(parameter.default) or t("All")
    else:
        # A kind names the party that is hit, and a walk upstream lists the other one.
        roles = SOURCES if _is_upstream(query) else {}
        choices = {choice: titled(roles.get(choice, choice)) for choice in parameter.choices}
        hint = t("All")
    choices |= {value: value for value in chosen if value not in choices}
    address.several(
        _label(parameter), parameter.name, choices, chosen=chosen, placeholder=hint, width=280, **options
    )
    return typed or None


def _is_upstream(query: library.NamedQuery) -> bool:
    by_default = any(p.name == "upstream" and p.default for p in query.parameters)
    return address.get("upstream") == "true" if address.get("upstream") else by_default
