"""``kg demo``."""

from __future__ import annotations

import logging
import os
import shutil
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

import kg
from kg.errors import InputError
from ui.cli.output import Json, emit
from ui.cli.ui import LOOPBACK, Browser, Port
from ui.programs import command_line

if TYPE_CHECKING:
    from kg.graph import Graph

log = logging.getLogger(__name__)

_MODEL = "rgcn-bkg"


def demo(
    ui: Annotated[bool, typer.Option(help="Open the explorer afterwards.")] = True,
    firms: Annotated[int, typer.Option(min=200, max=1_000_000, help="The size of the market.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives another market.")] = 0,
    remove: Annotated[
        bool, typer.Option("--remove", help="Take the generated market and its runs out again.")
    ] = False,
    port: Port = None,
    browser: Browser = True,
    as_json: Json = False,
) -> None:
    """Load a generated market of invented firms, train on it, and open the explorer."""
    if remove:
        with kg.connect() as graph:
            emit(
                {"removed": _remove(graph)},
                as_json,
                lambda done: f"Removed {len(done['removed'])} generated files.",
            )
        return
    if ui:
        from ui.explorer.server import check_address

        check_address(LOOPBACK, port)
    with kg.connect() as graph:
        _load(graph, firms, seed)
        emit(_train(graph), as_json, _report)
    if ui:
        # A fresh process, which gives back the memory that training took.
        options = [f"--port={port}"] * (port is not None) + ["--no-browser"] * (not browser)
        os.execv(sys.executable, command_line("kg", "ui", *options))


def _load(graph: Graph, firms: int, seed: int) -> None:
    from kg import sample

    loaded = graph.sources()
    if own := [name for name in loaded["name"] if not name.startswith(sample.PREFIX)]:
        raise InputError(
            f"This workspace holds your own data ({own[0]}), and the demo would mix invented firms into it. "
            "Set KG_HOME to an empty folder, with NEO4J_URI unset."
        )
    folder = graph.home / f"{sample.PREFIX}{firms}-{seed}"
    if len(loaded) and not folder.exists():
        raise InputError("This workspace holds another generated market. Run `kg demo --remove` first.")
    log.info("Generating a market of %d invented firms in %s", firms, folder)
    graph.load(*sample.write_market(folder, firms=firms, seed=seed), as_of=sample.AS_OF)


def _train(graph: Graph) -> dict[str, Any]:
    """Train what an earlier demo has not trained already."""
    import risk
    from kg.sample import AS_OF
    from risk import runs
    from risk.reports.watch import pd_list

    if not runs.current(graph, "embedding"):
        risk.train(graph, "transd", as_of=AS_OF)
    run = runs.current(graph) or risk.train(graph, _MODEL, as_of=AS_OF)
    riskiest = pd_list(graph).issuers[["name", "pd"]].head(5)
    return {
        "data": "generated",
        "home": str(graph.home),
        **run.summary(),
        "riskiest": riskiest.to_dict("records"),
    }


def _report(summary: dict[str, Any]) -> str:
    lines = [
        f"The generated market is ready in {summary['home']}. Its firms are invented.",
        f"{summary['model']} has an out-of-time AUC of {summary['metrics']['test']['auc']:.3f} on it. "
        f"The riskiest issuers on {summary['as_of']}:",
        *(f"{firm['pd']:8.1%}  {firm['name']}" for firm in summary["riskiest"]),
        "Before you load files of your own here, run `kg demo --remove`.",
    ]
    return "\n".join(lines)


def _remove(graph: Graph) -> list[str]:
    """Every run in a workspace with generated files has learnt from them, so the runs go too."""
    from kg.sample import PREFIX
    from risk import runs

    generated = graph.sources().loc[lambda sources: sources["name"].str.startswith(PREFIX)]
    for run in runs.list_runs(graph.home) if len(generated) else []:
        graph.delete_run(run.id)
        shutil.rmtree(run.folder)
    if len(generated):
        graph.unload(*generated["id"])
    for folder in graph.home.glob(f"{PREFIX}[0-9]*-[0-9]*/"):
        shutil.rmtree(folder)
    return list(generated["name"])


def register(app: typer.Typer) -> None:
    app.command()(demo)
