"""``kg chains`` and ``kg search``."""

from __future__ import annotations

import logging
from collections import defaultdict
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import kg
from kg import formats
from kg.headings import Column
from kg.language import phrase, t
from kg.totals import total
from ui.cli.output import AsOf, Json, emit, worded_table

if TYPE_CHECKING:
    from kg.chains import Chains, Party, Step

Name = Annotated[str, typer.Argument(help="A name, former name, credit code or bond code.")]
Depth = Annotated[int, typer.Option(help="The most steps to take, up to 10.")]

_MATCH_COLUMNS = {"label": Column(phrase("kind"), "term", words=t), "matched": Column(phrase("found by"))}

_log = logging.getLogger(__name__)


def register(app: typer.Typer) -> None:
    for command in (chains, search):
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
    emit(result.rows(), as_json, lambda _: _tree(result))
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
        matches = graph.search(text, limit, as_of)
    rows = [{name: getattr(match, name) for name in ("name", "label", "matched", "id")} for match in matches]
    emit(list(map(asdict, matches)), as_json, lambda _: worded_table(rows, _MATCH_COLUMNS))


def _tree(result: Chains) -> str:
    """Each party under the one through which it is reached."""
    below: defaultdict[str, list[Party]] = defaultdict(list)
    for party in result.exposed:
        below[result.through(party)].append(party)
    parallel: defaultdict[tuple[str, str], list[Step]] = defaultdict(list)
    for step in result.steps:
        parallel[step.start, step.end].append(step)

    def branches(uid: str, indent: str) -> list[str]:
        lines = []
        for party in below[uid]:
            step, last = party.path[-1], party is below[uid][-1]
            effect = (
                t("if it defaults, {name} {meaning}", name=step.end_name, meaning=step.meaning)
                if result.upstream
                else step.meaning
            )
            details = _details(step, parallel[step.start, step.end])
            line = t("{party}: {effect} ({details})", party=_title(party), effect=effect, details=details)
            lines.append(f"{indent}{'└' if last else '├'}─ {line}")
            lines += branches(party.uid, indent + ("   " if last else "│  "))
        return lines

    question = t("What it is exposed to") if result.upstream else t("Who is exposed if it defaults")
    heading = t(
        "{question}, as of {day}: {count}",
        question=question,
        day=result.as_of,
        count=len(result.exposed) or t("nobody"),
    )
    return "\n".join([_title(result.origin), heading, *branches(result.origin.uid, "")])


def _title(party: Party) -> str:
    marks = {
        t("defaulted on {day}", day=party.defaulted): party.defaulted,
        t("state"): party.label == "Government",
        t("hub, not followed"): party.folded,
    }
    return " ".join(party.name.split()) + "".join(f" [{mark}]" for mark, applies in marks.items() if applies)


def _details(step: Step, parallel: list[Step]) -> str:
    """The step's own details; or the sum, if the two parties have several ties of its kind."""
    summed = total(other.size for other in parallel if other.kind == step.kind)
    others = len(parallel) - summed.links
    own = [
        formats.money(step.amount, step.currency),
        formats.percent(step.stake),
        step.bond and t("bond {bond}", bond=step.bond),
        t("known {day}", day=step.date) if step.date else t("undated"),
        step.source,
    ]
    details = own if summed.links == 1 else [str(summed), formats.count(summed.links, "link")]
    details.append(f"+{formats.count(others, 'link')}" if others else "")
    return t(", ").join(str(detail) for detail in details if detail)
