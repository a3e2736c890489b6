"""``kg load``, ``unload``, ``sources``, ``mappings``, ``check`` and ``export``."""

from __future__ import annotations

import logging
import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import kg
from kg.errors import InputError
from kg.headings import Column
from kg.language import joined, phrase, t, term
from kg.workspace import find_home
from ui.cli.load_report import outcome, preview_text
from ui.cli.output import AsOf, Json, emit
from ui.cli.reporting import frame_table

log = logging.getLogger(__name__)

_SOURCE_COLUMNS = {
    "rows": Column(phrase("rows"), "whole"),
    "defaults_until": Column(phrase("defaults until"), "date"),
    "state": Column(phrase("status"), "term"),
}
_MAPPING_COLUMNS = {"day": Column(phrase("date"), "date"), "says": Column(phrase("corrections"))}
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
    compare: Annotated[
        bool, typer.Option("--compare", help="Show what the load would change in the graph; write nothing.")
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
    if dry_run and not compare:
        from kg.loading.inputs import Options
        from kg.loading.load import preview

        report = preview(paths, Options.parse(**options, home=find_home()))
        emit(report.summary() | {"mapping": report.mapping()}, as_json, lambda _: preview_text(report))
        return
    with kg.connect() as graph:
        _keep_from_demo(graph, paths)
        report = graph.load(*paths, compare=compare, **options)
    emit(report.summary(), as_json, lambda _: outcome(report, written=not compare))


def unload(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Names or ids from `kg sources`.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would go; write nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Take files out again, as if they had never been loaded."""
    with kg.connect() as graph:
        report = graph.unload(*names, dry_run=dry_run)
    emit(report.summary(), as_json, lambda _: outcome(report, written=not dry_run))


def sources(as_json: Json = False) -> None:
    """List the files that are loaded."""
    with kg.connect() as graph:
        emit(graph.sources(), as_json, lambda files: frame_table(files, own=_SOURCE_COLUMNS))


def mappings(
    forget: Annotated[str | None, typer.Option(metavar="ID", help="Forget this one first.")] = None,
    as_json: Json = False,
) -> None:
    """List the corrections of columns that were made in the explorer, and that every load uses."""
    from kg.readers import remembered

    if forget:
        remembered.forget(find_home(), forget)
    shown = ["id", "file", "day", "says"]
    emit(
        remembered.listing(find_home()), as_json, lambda rows: frame_table(rows, shown, own=_MAPPING_COLUMNS)
    )


def check(as_json: Json = False) -> None:
    """Report what in the data would spoil a model."""
    with kg.connect() as graph:
        findings = [asdict(finding) for finding in graph.check()]
    emit(findings, as_json, _findings)


def _findings(findings: list[dict[str, str]]) -> str:
    """Like names come last and by the hundred, and would push the rest off the screen."""
    unlisted = [finding for finding in findings if finding["kind"] == "duplicate"][_DUPLICATES_SHOWN:]
    said = [(each["kind"], each["message"]) for each in findings[: len(findings) - len(unlisted)]]
    if unlisted:
        more = t("{count:,} more, which `kg check --json` and the explorer list.", count=len(unlisted))
        said.append(("duplicate", more))
    lines = [t("{subject}: {detail}", subject=term(kind), detail=message) for kind, message in said]
    return "\n".join(lines) or t("Nothing found.")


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
        found = t("This workspace holds the generated demo market.")
        if not os.environ.get("KG_HOME"):
            advice = t("Take it out with `kg demo --remove`, or set KG_HOME to a folder for your own files.")
            raise InputError(joined([found, advice], " "))
        log.warning(
            joined([found, t("Take it out with `kg demo --remove` before you train on real firms.")], " ")
        )


def register(app: typer.Typer) -> None:
    for command in (load, unload, sources, mappings, check, export):
        app.command()(command)
