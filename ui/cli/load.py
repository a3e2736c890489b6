"""``kg load``, ``unload``, ``sources``, ``check`` and ``export``."""

from __future__ import annotations

import logging
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kg
from kg.errors import InputError
from ui.cli.output import AsOf, Json, emit, table

if TYPE_CHECKING:
    from kg.loading.load import LoadReport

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
    as_json: Json = False,
) -> None:
    """Load files into the graph. Loading a file again changes nothing."""
    if dry_run:
        from kg.loading.inputs import Options
        from kg.loading.load import preview

        report = preview(
            paths, Options.parse(as_of=as_of, mapping=mapping, format=format, label=label, dry_run=True)
        )
        emit(report.summary() | {"mapping": report.mapping()}, as_json, lambda _: _preview(report))
        return
    with kg.connect() as graph:
        _keep_from_demo(graph, paths)
        report = graph.load(*paths, as_of=as_of, mapping=mapping, format=format, label=label)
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


def _place(file: str, sheet: str) -> str:
    return f"{file}, sheet {sheet}" if sheet else file


def _outcome(report: LoadReport) -> str:
    parts = []
    for found in (found for found in report.tables if found.kind):
        ignored = [" ".join(header.split()) for header, meaning in found.columns.items() if not meaning]
        parts.append(f"{_place(found.file, found.sheet)}: {found.rows:,} rows of {found.kind}")
        parts += [f"  ignored: {', '.join(ignored)}"] if ignored else []
    rows = [{"": kind, **asdict(counts)} for kind, counts in {**report.counts, "total": report.total}.items()]
    return "\n".join([*parts, *report.notes, "", table(rows), f"Done in {report.seconds:.1f} s."]).lstrip()


def _preview(report: LoadReport) -> str:
    """What was understood as TOML comments, then the mapping, so that the whole output is a mapping file."""
    lines = []
    for found in report.tables:
        lines.append(
            f"{_place(found.file, found.sheet)}: {found.rows:,} rows of {found.kind or 'an unknown kind'}"
        )
    lines += [
        *report.notes,
        "Nothing was written. To change a reading, save this, edit it and pass it as --mapping.",
    ]
    return "\n".join([*(f"# {' '.join(line.split())}" for line in lines), "", report.mapping()])


def register(app: typer.Typer) -> None:
    for command in (load, unload, sources, check, export):
        app.command()(command)
