"""What every command shares: options, printing, and errors as one line."""

import atexit
import gc
import io
import json
import logging
import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any

import typer

from kg.errors import CreditGraphError
from kg.headings import Columns, column
from kg.language import language, retold, t, term
from ui.cli.helping import run_in_chinese
from ui.programs import hush_libraries

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsOf = Annotated[
    str | None,
    typer.Option("--as-of", metavar="DATE", help="Use only what was known by the end of this day."),
]

# Control characters in a firm's name must not reach the terminal as commands.
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


def emit(data: Any, as_json: bool, render: Callable[[Any], object] | None = None) -> None:
    """Print rows, a DataFrame or a dictionary: as JSON, else by ``render``, else as a table.

    ``render`` gets ``data``; it prints for itself, or returns something for Rich to print.
    """
    from kg.values import plain

    if render and not as_json:
        if (view := render(data)) is not None:
            show(view)
        return
    data = plain(data.to_dict("records") if hasattr(data, "columns") else data)
    if as_json:
        typer.echo(json.dumps(data, ensure_ascii=False, indent=2))
    elif isinstance(data, dict):
        show(table([{"": term(key), " ": _yes_or_no(value)} for key, value in data.items()], header=False))
    else:
        show(table(data))


def worded_table(rows: Sequence[Mapping[str, Any]], own: Columns | None = None) -> str:
    """``rows`` under headings in words, each value formatted as :func:`kg.headings.column` says."""
    columns = {name: column(name, own) for name in (rows[0] if rows else ())}
    worded = [
        {
            t(about.heading): row.get(name) if about.kind == "text" else about.text(row.get(name))
            for name, about in columns.items()
        }
        for row in rows
    ]
    return table(worded, right=[t(about.heading) for about in columns.values() if about.is_figure])


def table(rows: Sequence[Mapping[str, Any]], *, header: bool = True, right: Collection[str] = ()) -> str:
    """``rows`` as aligned text, with nothing cut off. Numbers and the ``right`` columns are to the right."""
    from rich.cells import cell_len

    if not rows:
        return t("(no rows)")
    columns = []
    for name in rows[0]:
        values = [row.get(name) for row in rows]
        cells = [_cell(value) for value in [name] * header + values]
        width = min(max(map(cell_len, cells)), 60)
        numeric = name in right or all(value is None or type(value) in (int, float) for value in values)
        padding = (" " * (width - cell_len(cell)) for cell in cells)
        columns.append(
            [pad + cell if numeric else cell + pad for cell, pad in zip(cells, padding, strict=True)]
        )
        if header:
            columns[-1].insert(1, "─" * width)
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def show(view: object) -> None:
    """Print text as it is, or a Rich renderable."""
    if isinstance(view, str):
        typer.echo("\n".join(line.translate(_CONTROLS) for line in view.split("\n")))
    else:
        from rich.console import Console

        Console(markup=False, highlight=False, emoji=False).print(view)


def run(app: typer.Typer) -> None:
    """Run ``app`` with progress on stderr, and a user's mistake as one line and exit status 1."""
    # The libraries make a million lasting objects. At its usual pace the collector would walk them all, again
    # and again, for a fifth of a short command's time. Much slower, and the batches that the driver leaves in
    # cycles would pile up by the gigabyte in a large load.
    gc.set_threshold(5_000)
    atexit.register(_leave_quickly)
    # OpenMP's idle threads spin for milliseconds, on cores that other programs or our own threads could use.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    os.environ.setdefault("KMP_BLOCKTIME", "0")
    for stream in (sys.stdout, sys.stderr):
        # Windows would write a redirected stream in its code page, which lacks most names or all of them.
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    handler = logging.StreamHandler(sys.stderr)
    loggers = [logging.getLogger(package) for package in ("kg", "embeddings", "gnn", "risk", "ui")]
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
    hush_libraries()
    try:
        if language() == "zh":
            run_in_chinese(app)
        else:
            app()
    except (CreditGraphError, OSError) as error:
        problem = retold(str(error)) if isinstance(error, OSError) else str(error)
        typer.echo(t("Error: {problem}", problem=problem.translate(_CONTROLS)), err=True)
        sys.exit(1)
    finally:
        for logger in loggers:
            logger.removeHandler(handler)


def _leave_quickly() -> None:
    """The libraries' objects need not be taken apart at the end, which with torch is over a second."""
    gc.freeze()
    if "triton" in sys.modules:
        # This part of torch would list its objects as leaks, after all else has been said.
        sys.stderr.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _yes_or_no(value: object) -> object:
    return t("yes") if value is True else t("no") if value is False else value


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
        case dict() | list():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value).translate(_CONTROLS)
