"""The `kg-train` program."""

import tomllib
from typing import Annotated, Any

import typer

from kg.errors import InputError
from risk.models import EMBEDDING_MODELS, MODELS
from ui.cli.output import AsOf, Json, emit, run
from ui.cli.runs import report

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

_MODELS = ", ".join([*MODELS, *EMBEDDING_MODELS, "any other PyKEEN model, or your own as module:name"])
_EMBEDDING = "Embedding models only: "


@app.command()
def train(
    model: Annotated[str, typer.Argument(help=_MODELS)] = "auto",
    task: Annotated[
        str | None, typer.Option(help="A built-in task, a label or a TOML file. Default: issuer-default.")
    ] = None,
    as_of: AsOf = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change one of a risk model's settings."),
    ] = None,
    dim: Annotated[int | None, typer.Option(min=1, help=_EMBEDDING + "the width of a vector.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help=_EMBEDDING + "passes over the triples.")] = None,
    negatives: Annotated[int | None, typer.Option(min=1, help=_EMBEDDING + "negatives per batch.")] = None,
    recipe: Annotated[str | None, typer.Option(help=_EMBEDDING + "default, or the slower best.")] = None,
    as_json: Json = False,
) -> None:
    """Train a model, judge it on held-out cases, and write its results onto the nodes."""
    import kg
    import risk
    from risk.processes import is_writer
    from risk.training import embeds

    if model == "altman":
        raise InputError(
            "Altman's Z'' is a published formula, not trained. Run `kg watchlist --model altman`."
        )
    options = {"dim": dim, "epochs": epochs, "negatives": negatives, "recipe": recipe}
    settings: dict[str, Any] = {name: value for name, value in options.items() if value}
    if (task or setting) and embeds(model):
        raise InputError(f"{model} embeds the whole graph. Leave out --task and --set.")
    if settings and not embeds(model):
        raise InputError(
            f"--{next(iter(settings))} is for embedding models. Use --set NAME=VALUE for {model}."
        )
    settings |= dict(map(_setting, setting or []))
    if clash := settings.keys() & {"graph", "model", "task", "as_of", "seed", "device", "publish"}:
        raise InputError(f"{clash.pop()} is not a setting of a model. See `kg-train --help`.")
    with kg.connect() as graph:
        finished = risk.train(graph, model, task, as_of=as_of, seed=seed, device=device, **settings)
    if is_writer():
        emit(finished.summary(), as_json, report)


def main() -> None:
    run(app)


def _setting(text: str) -> tuple[str, Any]:
    """A value is a number or a flag if TOML reads it so, and otherwise text."""
    name, _, value = text.partition("=")
    try:
        return name.replace("-", "_"), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name.replace("-", "_"), value
