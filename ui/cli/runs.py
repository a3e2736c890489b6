"""`kg runs`: list, show, restore, delete and prune training runs."""

import logging
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from kg import formats
from kg.headings import Column, heading
from kg.language import phrase, retold, t
from ui.cli.measures import MEASURES
from ui.cli.output import Json, emit, table, worded_table

commands = typer.Typer(help="List training runs, show one, make one current again, or prune old ones.")

RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or a part that only it has.")]

_BY_RELATION = ("relation", "triples", "mrr", "hits_at_1", "hits_at_3", "hits_at_10", "baseline_mrr")
_SIDES = {"test_clean": Column(phrase("new issuers only")), "valid": Column(phrase("validation"))}
_HEADLINE = ("auc", "accuracy", "mrr")

_log = logging.getLogger(__name__)


@commands.callback(invoke_without_command=True)
def list_runs(context: typer.Context, as_json: Json = False) -> None:
    """List the runs, newest first. A current run's results are on the nodes."""
    if context.invoked_subcommand:
        return
    import kg
    from kg.store import ledger
    from kg.views.current import current_run_ids
    from risk import runs

    with kg.connect() as graph:
        current, revision = set(current_run_ids(graph.store).values()), ledger.revision(graph.store)
    found = runs.list_runs(graph.home)
    summaries = [
        run.summary() | {"current": run.id in current, "facts_changed": run.facts_changed(revision)}
        for run in found
    ]
    emit(summaries, as_json, _listing)
    for lost in sorted(current - {run.id for run in found}):
        _log.warning(runs.missing_folder(graph.home, lost))


@commands.command()
def show(run: RunId, as_json: Json = False) -> None:
    """A run's measures beside its baselines."""
    from kg.workspace import find_home
    from risk import runs

    emit(runs.load(find_home(), run).summary(), as_json, report)


@commands.command()
def use(run: RunId, as_json: Json = False) -> None:
    """Write an earlier run's results onto the nodes again."""
    import kg
    from risk import runs

    with kg.connect() as graph:
        chosen = runs.load(graph.home, run)
        runs.publish(graph, chosen)
    lines = [t("{run} is current.", run=chosen.id)]
    if chosen.scores_firms():
        lines.append(
            t("The nodes have its PDs of {day}. `kg score` applies it to newer facts.", day=chosen.as_of)
        )
    emit({"run": chosen.id, "current": True}, as_json, lambda _: "\n".join(lines))


@commands.command()
def delete(run: RunId, as_json: Json = False) -> None:
    """Delete one run, with its model and scores. A current run is refused."""
    import kg
    from risk import runs

    with kg.connect() as graph:
        chosen = runs.load(graph.home, run)
        runs.delete(graph, chosen)
    emit({"deleted": [chosen.id]}, as_json, lambda _: t("{run} has been deleted.", run=chosen.id))


@commands.command()
def prune(
    keep: Annotated[int, typer.Option(min=0, help="How many of the newest runs to keep.")],
    as_json: Json = False,
) -> None:
    """Delete old runs, with their models and scores. Current runs always stay."""
    import kg
    from risk import runs

    with kg.connect() as graph:
        deleted = [run.id for run in runs.prune(graph, keep)]
    total = t("Deleted {runs}.", runs=formats.count(len(deleted), "run"))
    emit({"deleted": deleted}, as_json, lambda _: "\n".join([*deleted, total]))


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="runs")


def report(run: Mapping[str, Any]) -> str:
    """A run's summary as text: a row per measure, and a column for the model and for each baseline."""
    metrics = run["metrics"]
    columns = {run["model"]: metrics.get("test", {})} | metrics.get("baselines", {})
    columns |= {name: metrics[name] for name in ("test_clean", "valid", "baseline") if metrics.get(name)}
    measures = [name for name, value in columns[run["model"]].items() if not isinstance(value, dict)]
    rows = [
        {"": heading(measure, MEASURES)}
        | {heading(name, _SIDES): column.get(measure) for name, column in columns.items()}
        for measure in measures
    ]
    title = t(
        "Run {run}: {task} as of {day}, in {seconds:.0f} s",
        run=run["run"],
        task=t(run["task"]),
        day=run["as_of"],
        seconds=run["seconds"]["total"],
    )
    parts = [title, table(rows), "\n".join(map(retold, run["notes"]))]
    if relations := metrics.get("relations"):
        relations = [{name: row.get(name) for name in _BY_RELATION} for row in relations]
        parts.append(
            worded_table(relations, MEASURES)
            if len(relations) <= 30
            else t("By relation: `kg embeddings relations`.")
        )
    return "\n\n".join(filter(None, parts))


def _listing(summaries: list[dict[str, Any]]) -> str:
    rows = [
        {"run": run["run"], "task": t(run["task"]), "as_of": run["as_of"]}
        | {name: run["metrics"].get("test", {}).get(name) for name in _HEADLINE}
        | {
            "current": t("yes") if run["current"] else "",
            "facts": t("changed since") if run["facts_changed"] else "",
        }
        for run in summaries
    ]
    return worded_table(rows, MEASURES) if rows else t("No runs yet. Start one with `kg-train`.")
