"""What the commands that write reports share: options, output files and tables."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kg import formats
from kg.errors import InputError
from ui.cli.output import table

if TYPE_CHECKING:
    import pandas as pd

    from risk.reports import Backtest, Explanation

Model = Annotated[
    str | None, typer.Option(help="The model, if not that of the current run: a name, or module:name.")
]
Share = Annotated[float, typer.Option(help="The share of issuers, riskiest first, that is on watch.")]

_FORMATS: Mapping[str, Callable[[Any], str]] = {
    **dict.fromkeys(["amount", "expected_loss", "unscored", "holding"], formats.money),
    **dict.fromkeys(["loss", "net_assets", "loss_if_it_defaults"], formats.money),
    **dict.fromkeys(["pd", "pd_without", "previous_pd", "mean_pd", "base_rate"], formats.probability),
    **dict.fromkeys(["share", "share_of_net_assets", "likeness"], formats.percent),
}

_log = logging.getLogger(__name__)


def check_output(path: Path | None, *suffixes: str) -> None:
    """Refuse a file that cannot be written, before the work that would fill it."""
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"Give a file name that ends in {' or '.join(suffixes)}, not {str(path)!r}.")
    if path and not path.parent.is_dir():
        raise InputError(f"There is no folder {str(path.parent)!r}. Make it, or choose another.")


def write_page(path: Path, report: Explanation | Backtest) -> None:
    path.write_text(report.to_html(), encoding="utf-8")
    _log.info("Wrote %s", path)


def frame_table(frame: pd.DataFrame, columns: Sequence[str] = (), rows: int | None = None) -> str:
    from kg.values import plain

    shown = frame[list(columns or frame)].iloc[:rows].dropna(axis="columns", how="all")
    worded = [
        {name.replace("_", " "): _FORMATS.get(name, plain)(value) for name, value in row.items()}
        for row in shown.to_dict("records")
    ]
    more = f"\n... and {len(frame) - len(shown):,} more" if len(frame) > len(shown) else ""
    return table(worded) + more
