"""``kg load``, ``unload``, ``sources``, ``check`` and ``export``."""

from __future__ import annotations

import logging
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import kg
from kg import formats
from kg.errors import InputError
from ui.cli.output import AsOf, Json, emit, table

if TYPE_CHECKING:
    from kg.loading.report import LoadReport
    from kg.readers.understanding import Money, Rows, Understanding

log = logging.getLogger(__name__)

_DUPLICATES_SHOWN = 5


def load(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders, as exported.")],
    as_of: Annotated[
        str | None, typer.Option("--as-of", metavar="DATE", help="The day of the export. Default: today.")
    ] = None,
    mapping: Annotated[
        Path | None, typer.Option(help="A TOML file for columns that are not recognised.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how each column is read; write nothing.")
    ] = False,
    format: Annotated[
        str | None, typer.Option(metavar="triples|smesd", help="For benchmark folders.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="A column to predict, or the name of an SMEsD label.")
    ] = None,
    edition: Annotated[
        str | None,
        typer.Option(
            metavar="correction|complete|part|addition",
            help="What the files are to those that are loaded, where their contents do not show it.",
        ),
    ] = None,
    fund: Annotated[
        str | None, typer.Option(metavar="NAME", help="The fund of a list of positions that names none.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Load files into the graph. Loading a file again changes nothing."""
    options: dict[str, Any] = {"as_of": as_of, "mapping": mapping, "format": format, "label": label}
    options |= {"edition": edition, "fund": fund}
    if dry_run:
        from kg.loading.inputs import Options
        from kg.loading.load import preview

        report = preview(paths, Options.parse(**options))
        emit(report.summary() | {"mapping": report.mapping()}, as_json, lambda _: _preview(report))
        return
    with kg.connect() as graph:
        _keep_from_demo(graph, paths)
        report = graph.load(*paths, **options)
    emit(report.summary(), as_json, lambda _: _outcome(report))


def unload(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Names or ids from `kg sources`.")],
    as_json: Json = False,
) -> None:
    """Take files out again, as if they had never been loaded."""
    with kg.connect() as graph:
        report = graph.unload(*names)
    emit(report.summary(), as_json, lambda _: _outcome(report))


def sources(as_json: Json = False) -> None:
    """List the files that are loaded."""
    with kg.connect() as graph:
        emit(graph.sources(), as_json)


def check(as_json: Json = False) -> None:
    """Report what in the data would spoil a model."""
    with kg.connect() as graph:
        findings = [asdict(finding) for finding in graph.check()]
    emit(findings, as_json, _findings)


def _findings(findings: list[dict[str, str]]) -> str:
    """Like names come last and by the hundred, and would push the rest off the screen."""
    unlisted = [finding for finding in findings if finding["kind"] == "duplicate"][_DUPLICATES_SHOWN:]
    lines = [f"{f['kind']}: {f['message']}" for f in findings[: len(findings) - len(unlisted)]]
    if unlisted:
        lines.append(f"duplicate: {len(unlisted):,} more, which `kg check --json` and the explorer list.")
    return "\n".join(lines) or "Nothing found."


def export(
    output: Annotated[
        Path, typer.Argument(help="A .pt, .graphml or .tsv file, or a folder for Parquet tables.")
    ],
    as_of: AsOf = None,
    nodes: Annotated[str | None, typer.Option(help="Node labels, with commas between. Default: all.")] = None,
    relations: Annotated[str | None, typer.Option(help="Relationship types, likewise.")] = None,
    as_json: Json = False,
) -> None:
    """Write a typed subgraph for PyG, networkx, PyKEEN or pandas."""
    from kg.export_files import save

    chosen = ([name.strip() for name in names.split(",")] if names else None for names in (nodes, relations))
    with kg.connect() as graph:
        emit(save(graph.snapshot(as_of).select(*chosen), output), as_json)


def _keep_from_demo(graph: kg.Graph, paths: list[Path]) -> None:
    """Invented defaults must not find their way into a model of real firms."""
    from kg.sample import PREFIX

    if graph.sources()["name"].astype("str").str.startswith(PREFIX).any() and not all(
        p.name.startswith(PREFIX) for p in paths
    ):
        advice = "This workspace holds the generated demo market. Take it out with `kg demo --remove`"
        if not os.environ.get("KG_HOME"):
            raise InputError(f"{advice}, or set KG_HOME to a folder for your own files.")
        log.warning("%s before you train on real firms.", advice)


def _outcome(report: LoadReport) -> str:
    # A folder that grows would bury its new files under the old ones.
    shown = [found for found in report.tables if found.file in report.new] or report.tables
    lines = [line for found in shown if found.kind for line in _account(found)]
    if report.defaulted:
        lines.append(f"Newly in default ({len(report.defaulted):,}): {', '.join(report.defaulted)}")
    rows = [{"": kind, **asdict(counts)} for kind, counts in {**report.counts, "total": report.total}.items()]
    return "\n".join([*lines, *report.notes, "", table(rows), f"Done in {report.seconds:.1f} s."]).lstrip()


def _preview(report: LoadReport) -> str:
    """What was understood as TOML comments, then the mapping, so that the whole output is a mapping file."""
    lines = [line for found in report.tables for line in _account(found)]
    if report.defaulted:
        lines.append(f"In default ({len(report.defaulted):,}): {', '.join(report.defaulted)}")
    lines += report.notes
    if report.refusal:
        lines.append(f"The load would be refused. {report.refusal}")
    lines.append("Nothing was written. To change a reading, save this, edit it and pass it as --mapping.")
    return "\n".join([*(f"# {' '.join(line.splitlines())}" for line in lines), "", report.mapping()])


def _account(found: Understanding) -> list[str]:
    """What became of one table's rows, money and columns."""
    given = ", ".join(f"{name} {value}" for name, value in found.constants.items())
    heading = f"{found.place}: {formats.count(found.rows, 'row')} of {found.kind or 'an unknown kind'}"
    if not found.kind:
        return [heading]
    lines = [f"{heading}{f' ({given})' if given else ''}, {found.loaded:,} loaded"]
    lines += [f"  {rows.count:,} merged: {rows.reason} ({_row_numbers(rows)})" for rows in found.merged]
    lines += [f"  {rows.count:,} skipped: {rows.reason} ({_row_numbers(rows)})" for rows in found.skipped]
    lines += [f"  {money.column}: {_sums(money)}" for money in found.money]
    if ignored := [" ".join(header.split()) for header, meaning in found.columns.items() if not meaning]:
        lines.append(f"  ignored: {', '.join(ignored)}")
    return lines


def _row_numbers(rows: Rows) -> str:
    named = [f"{row} into {into}" for row, into in zip(rows.rows, rows.into, strict=False)] or rows.rows
    return f"row {', '.join(map(str, named[:5]))}{', …' * (rows.count > 5)}"


def _sums(money: Money) -> str:
    sums = {"in the file": money.in_file, "in the graph": money.in_graph}
    sums |= {"told twice": money.repeated or None, "in skipped rows": money.skipped or None}
    return ", ".join(
        f"{money.currency} {total:,.0f} {where}" for where, total in sums.items() if total is not None
    )


def register(app: typer.Typer) -> None:
    for command in (load, unload, sources, check, export):
        app.command()(command)
