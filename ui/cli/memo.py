"""``kg memo``."""

from pathlib import Path
from typing import Annotated

import typer

import kg
from kg.language import t
from ui.cli.chains import Name
from ui.cli.output import AsOf, Json, emit
from ui.cli.reporting import check_output


def register(app: typer.Typer) -> None:
    app.command()(memo)


def memo(
    name: Name,
    as_of: AsOf = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The .docx file. By default it is named after the firm."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a credit memo on one issuer, for Word."""
    from risk import reports
    from risk.reports.memos.report import file_stem

    check_output(output, ".docx")
    with kg.connect() as graph:
        result = reports.memo(graph, name, as_of)
    if output or not as_json:
        output = output or _unused(file_stem(result.name, result.as_of))
        result.save(output)
    emit(result.summary(), as_json, lambda _: t("Wrote {path}", path=output))


def _unused(stem: str) -> Path:
    """A name that no file has: an earlier memo may have been edited since."""
    path, number = Path(f"{stem}.docx"), 1
    while path.exists():
        number += 1
        path = Path(f"{stem} ({number}).docx")
    return path
