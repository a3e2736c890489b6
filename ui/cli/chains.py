"""``kg chains``, ``kg search`` and ``kg queries``."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import kg
from kg.errors import InputError
from ui.cli.output import AsOf, Json, emit, show

if TYPE_CHECKING:
    from kg.chains import Chains, Party, Step

Name = Annotated[str, typer.Argument(help="A name, former name, credit code or bond code.")]
Depth = Annotated[int, typer.Option(help="The most steps to take, up to 10.")]

_log = logging.getLogger(__name__)


def register(app: typer.Typer) -> None:
    for command in (chains, search, queries):
        app.command()(command)


def chains(
    name: Name,
    depth: Depth = 3,
    as_of: AsOf = None,
    limit: Annotated[int, typer.Option(help="The most parties to list.")] = 500,
    upstream: Annotated[bool, typer.Option("--upstream", help="What NAME is exposed to instead.")] = False,
    kind: Annotated[
        list[str] | None, typer.Option(help="Follow only this kind of step, such as guarantor or owner.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show who is exposed if NAME defaults."""
    with kg.connect() as graph:
        result = graph.chains(name, depth, as_of, limit=limit, upstream=upstream, kinds=kind)
    emit(result.rows(), as_json, lambda _: _tree(result, upstream))
    if result.cut:
        _log.warning(result.cut)


def search(
    text: Annotated[str, typer.Argument(help="All or part of a name or code.")],
    limit: Annotated[int, typer.Option(min=1, help="The most matches to list.")] = 10,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Find a firm by any name or code."""
    with kg.connect() as graph:
        emit([asdict(match) for match in graph.search(text, limit, as_of)], as_json)


def queries(
    query: Annotated[str | None, typer.Argument(help="The query to run. Without it, list them all.")] = None,
    parameters: Annotated[list[str] | None, typer.Argument(help="Values, such as firm=NAME depth=2.")] = None,
    as_of: AsOf = None,
    cypher: Annotated[bool, typer.Option("--cypher", help="Print it for Neo4j Browser instead.")] = False,
    as_json: Json = False,
) -> None:
    """List the named queries, or run one."""
    from kg import library

    if query is None:
        listed = [
            {"query": q.name, "title": q.title, "parameters": ", ".join(p.name for p in q.parameters)}
            for q in library.queries().values()
        ]
        return emit(listed, as_json)
    if bare := [pair for pair in parameters or () if "=" not in pair]:
        raise InputError(f"Write a parameter as name=value, such as firm={bare[0]}.")
    given = {"as_of": as_of} | dict(pair.split("=", 1) for pair in parameters or ())
    found = library.lookup(query)
    with kg.connect() as graph:
        if cypher:
            return show(found.script(library.resolve(graph.store, query, **given)))
        return emit(library.rows(graph.store, query, **given)[1], as_json)


def _tree(result: Chains, upstream: bool) -> str:
    """Each party under the one through which it is reached."""
    below: defaultdict[str, list[Party]] = defaultdict(list)
    for party in result.exposed:
        below[party.path[-1].end if upstream else party.path[-1].start].append(party)
    parallel = Counter((step.start, step.end) for step in result.steps)

    def branches(uid: str, indent: str) -> list[str]:
        lines = []
        for party in below[uid]:
            step, last = party.path[-1], party is below[uid][-1]
            effect = f"if it defaults, {step.end_name} {step.meaning}" if upstream else step.meaning
            details = _details(step, parallel[step.start, step.end] - 1)
            lines.append(f"{indent}{'└' if last else '├'}─ {_title(party)}: {effect} ({details})")
            lines += branches(party.uid, indent + ("   " if last else "│  "))
        return lines

    question = "What it is exposed to" if upstream else "Who is exposed if it defaults"
    heading = f"{_title(result.origin)}\n{question}, as of {result.as_of}: {len(result.exposed) or 'nobody'}"
    return "\n".join([heading, *branches(result.origin.uid, "")])


def _title(party: Party) -> str:
    marks = {
        f" [defaulted on {party.defaulted}]": party.defaulted,
        " [state]": party.label == "Government",
        " [hub, not followed]": party.folded,
    }
    return " ".join(party.name.split()) + "".join(mark for mark, applies in marks.items() if applies)


def _details(step: Step, others: int) -> str:
    from kg import formats

    details = [
        formats.money(step.amount, step.currency),
        formats.percent(step.stake),
        step.bond and f"bond {step.bond}",
        f"known {step.date}" if step.date else "undated",
        step.source,
        others and f"+{formats.count(others, 'link')}",
    ]
    return ", ".join(str(detail) for detail in details if detail)
