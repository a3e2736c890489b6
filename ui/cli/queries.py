"""``kg queries``."""

import logging
from datetime import date
from typing import Annotated, Any

import typer

import kg
from kg import library_words
from kg.errors import InputError
from kg.headings import column
from kg.language import t
from ui.cli.output import AsOf, Json, emit, show, table

log = logging.getLogger(__name__)


def register(app: typer.Typer) -> None:
    app.command()(queries)


def queries(
    query: Annotated[str | None, typer.Argument(help="The query to run. Without it, list them all.")] = None,
    parameters: Annotated[list[str] | None, typer.Argument(help="Values, such as firm=NAME depth=2.")] = None,
    as_of: AsOf = None,
    cypher: Annotated[bool, typer.Option("--cypher", help="Print it for Neo4j Browser instead.")] = False,
    as_json: Json = False,
) -> None:
    """List the named queries, or run one."""
    from kg import library
    from kg.store import ledger

    if query is None:
        listed = [
            {"query": q.name, "title": t(q.title), "parameters": ", ".join(p.name for p in q.parameters)}
            for q in library.queries().values()
        ]
        emit(listed, as_json, _text)
        return
    if bare := [pair for pair in parameters or () if "=" not in pair]:
        raise InputError(t("Write a parameter as name=value, such as firm={given}.", given=bare[0]))
    given = {"as_of": as_of} | dict(pair.split("=", 1) for pair in parameters or ())
    found = library.lookup(query)
    with kg.connect() as graph:
        if cypher:
            show(found.script(library.resolve(graph.store, query, **given)))
            return
        result = library.undrawn(graph.store, query, **given)
        exported = max((source.exported for source in ledger.sources(graph.store)), default=date.max)
    emit(result.records(), as_json, _text)
    if given["as_of"] is None and exported < result.as_of:
        days = {"today": result.as_of, "exported": exported}
        log.warning(t("This is as of today, {today}. The newest file was exported on {exported}.", **days))
    if result.cut:
        log.warning(result.cut)


def _text(rows: list[dict[str, Any]]) -> str:
    names = library_words.readable(list(rows[0])) if rows else []
    columns = {name: column(name, library_words.COLUMNS) for name in names}
    worded = [{t(columns[name].heading): library_words.text(name, row) for name in names} for row in rows]
    return table(worded, right=[t(about.heading) for about in columns.values() if about.is_figure])
