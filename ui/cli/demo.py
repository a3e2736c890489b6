"""``kg demo``."""

from __future__ import annotations

import logging
import re
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import kg
from kg.errors import InputError
from kg.language import t
from ui.cli.output import Json, emit
from ui.cli.ui import LOOPBACK, Browser, Port
from ui.cli.ui import ui as open_explorer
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
    next_morning: Annotated[
        bool, typer.Option("--next", help="Write the next morning's files, and say how to load them.")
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
                lambda done: t("Removed {count} generated files.", count=len(done["removed"])),
            )
        return
    if next_morning:
        with kg.connect() as graph:
            emit(_next_morning(graph), as_json, _how_to_load)
        return
    if not ui:
        with kg.connect() as graph:
            _load(graph, firms, seed)
            emit(_train(graph), as_json, _report)
        return
    from ui.explorer.server import check_address

    check_address(LOOPBACK, port)
    # A process of its own gives back the memory that training takes.
    options = ["--no-ui", f"--firms={firms}", f"--seed={seed}", *["--json"] * as_json]
    if status := subprocess.call(command_line("kg", "demo", *options)):
        raise typer.Exit(status)
    open_explorer(port=port, browser=browser)


def _load(graph: Graph, firms: int, seed: int) -> None:
    from kg import sample

    loaded = graph.sources()
    if own := [name for name in loaded["name"] if not name.startswith(sample.PREFIX)]:
        raise InputError(
            t(
                "This workspace holds your own data ({file}), and the demo would mix invented firms into it. "
                "Set KG_HOME to an empty folder, with NEO4J_URI unset.",
                file=own[0],
            )
        )
    folder = graph.home / f"{sample.PREFIX}{firms}-{seed}"
    if len(loaded) and not folder.exists():
        raise InputError(t("This workspace holds another generated market. Run `kg demo --remove` first."))
    log.info(t("Generating a market of {count} invented firms in {folder}", count=firms, folder=folder))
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
        t("The generated market is ready in {folder}. Its firms are invented.", folder=summary["home"]),
        t(
            "{model} has an out-of-time AUC of {auc} on it. The riskiest issuers on {date}:",
            model=summary["model"],
            auc=f"{summary['metrics']['test']['auc']:.3f}",
            date=summary["as_of"],
        ),
        *(f"{firm['pd']:8.1%}  {firm['name']}" for firm in summary["riskiest"]),
        t("`kg demo --next` writes the next morning's files."),
        t("Before you load files of your own here, run `kg demo --remove`."),
    ]
    return "\n".join(lines)


def _next_morning(graph: Graph) -> dict[str, Any]:
    """The first morning after the newest file that is loaded. Asking twice gives the same one."""
    from kg import sample

    market, exports = next(iter(_folders(graph)), None), graph.sources()["exported"]
    if market is None or exports.empty:
        raise InputError(t("This workspace holds no generated market. Run `kg demo` first."))
    newest = exports.max()
    firms, seed = map(int, market.name.removeprefix(sample.PREFIX).split("-"))
    morning = sample.write_morning_after(newest, market, firms=firms, seed=seed)
    return {
        "data": "generated",
        "date": morning.day,
        "folder": str(morning.folder),
        "correction": str(morning.corrections[0].parent) if morning.corrections else None,
        "planted": [asdict(each) for each in morning.planted],
    }


def _how_to_load(morning: dict[str, Any]) -> str:
    def load(folder: str) -> str:
        return f'  kg load "{folder}" --as-of {morning["date"]}'

    lines = [t("The generated files of {date} are written. To see what they bring:", date=morning["date"])]
    lines += [load(morning["folder"]), "  kg score", "  kg changes"]
    if morning["correction"]:
        lines += [t("One of them names the wrong firm. To put that right:")]
        lines += [load(morning["correction"]) + " --edition correction"]
    return "\n".join(lines)


def _folders(graph: Graph) -> list[Path]:
    """Where the demo has written a market. The name gives its size and its seed."""
    from kg.sample import PREFIX

    named = re.compile(rf"{PREFIX}\d+-\d+")
    return [folder for folder in graph.home.glob("*/") if named.fullmatch(folder.name)]


def _remove(graph: Graph) -> list[str]:
    """Every run in a workspace with generated files has learnt from them, so the runs go too."""
    from kg.sample import PREFIX
    from risk import runs
    from risk.reports import backtest_files

    generated = graph.sources().loc[lambda sources: sources["name"].str.startswith(PREFIX)]
    for run in runs.list_runs(graph.home) if len(generated) else []:
        graph.delete_run(run.id)
        shutil.rmtree(run.folder)
    if len(generated):
        for backtest in backtest_files.kept(graph.home):
            backtest_files.delete(backtest)
        graph.unload(*generated["id"])
    for folder in _folders(graph):
        shutil.rmtree(folder)
    return list(generated["name"])


def register(app: typer.Typer) -> None:
    app.command()(demo)
