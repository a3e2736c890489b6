"""Every model on the public data, with default settings: `python benchmarks/models.py --data DIR`.

Each data set is loaded into a temporary workspace of its own. One JSON line is printed per model.
"""

import argparse
import json
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import kg
import risk
from kg.history import History
from kg.server.local import LocalServer

HERE = Path(__file__).parent
MARKET = ("issuers", "defaults", "ratings/agency-*", "ratings/downgrades-*")
MEASURES = (
    "auc",
    "auc_low",
    "auc_high",
    "average_precision",
    "capture_top_5",
    "accuracy",
    "brier",
    "ari",
    "nmi",
)


@dataclass(frozen=True)
class Benchmark:
    files: tuple[str, ...]
    #: Options of `kg load`.
    load: dict[str, Any]
    task: str
    models: tuple[str, ...]
    as_of: str | None = None


def mapped(name: str, **options: str) -> dict[str, Any]:
    return {"mapping": HERE / "mappings" / f"{name}.toml", **options}


def rating(task: str) -> Benchmark:
    return Benchmark(
        ("issuers", "ratings/agency-*"), {"as_of": "2019-05-01"}, task, ("corptree", "auto"), "2016-12-31"
    )


def bonds(task: str) -> Benchmark:
    options, path = mapped("labelled-2018", as_of="2018-07-11"), HERE / "tasks" / f"{task}.toml"
    return Benchmark(("bonds/labelled-2018.xlsx",), options, str(path), ("rgcn-bkg", "auto"), "2018-07-11")


def smesd(label: str) -> Benchmark:
    return Benchmark((f"smesd-{label}",), {"format": "smesd", "label": label}, label, ("crgnn", "auto"))


BENCHMARKS = {
    "loan-dispute": smesd("loan-dispute"),
    "bankruptcy": smesd("bankruptcy"),
    "issuer-default": Benchmark(
        MARKET, {"as_of": "2019-05-01"}, "issuer-default", ("rgcn-bkg", "auto"), "2019-05-01"
    ),
    **{task: rating(task) for task in ("rating", "rating-5", "rating-8")},
    "bond-default": bonds("bond-at-issue"),
    "bond-without-vintage": bonds("bond-without-vintage"),
    "st": Benchmark(("distress/st-firms.xlsx",), mapped("st-firms"), "st", ("iowa", "auto")),
    "us-rating": Benchmark(
        ("ratings/us-corporate.csv",),
        mapped("us-corporate"),
        str(HERE / "tasks/us-rating.toml"),
        ("corptree", "auto"),
    ),
    "polish": Benchmark(("distress/polish-5year.arff",), mapped("polish"), "bankruptcy", ("iowa", "auto")),
}


def read(benchmark: Benchmark, data: Path) -> History:
    """Load the files the ordinary way, read the graph back, and stop the server."""
    with tempfile.TemporaryDirectory() as home:
        try:
            with kg.connect(Path(home)) as graph:
                graph.load(
                    *(path for name in benchmark.files for path in sorted(data.glob(name))), **benchmark.load
                )
                return graph.history()
        finally:
            LocalServer(Path(home)).stop()


def trial(history: History, benchmark: Benchmark, model: str, seed: int) -> dict[str, float]:
    """One run's held-out measures, flat. Members, and with seed 0 the baselines, add their own."""
    started = time.perf_counter()
    found = risk.evaluate(
        history, model, benchmark.task, as_of=benchmark.as_of, seed=seed, baselines=seed == 0
    ).metrics
    row = {name: found["test"][name] for name in ("cases", *MEASURES) if name in found["test"]}
    others = (
        found["baselines"]
        | found["members"]
        | ({"clean": found["test_clean"]} if "test_clean" in found else {})
    )
    row |= {
        f"{name} {measure}": each[measure] for name, each in others.items() for measure in ("auc", "accuracy")
    }
    row |= {f"graph {name}": value for name, value in found.get("graph", {}).items() if name != "verdict"}
    return row | {"seconds": time.perf_counter() - started}


def summary(trials: list[dict[str, float]]) -> dict[str, float]:
    frame = pd.DataFrame(trials)
    return frame.mean().round(4).to_dict() | {
        "seeds": len(frame),
        "auc_sd": round(frame["auc"].std(ddof=0), 4),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--models", nargs="+", help="in place of the paper's model and auto")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for name in arguments.only:
        benchmark = BENCHMARKS[name]
        history = read(benchmark, arguments.data)
        for model in arguments.models or benchmark.models:
            trials = [trial(history, benchmark, model, seed) for seed in range(arguments.seeds)]
            print(json.dumps({"benchmark": name, "model": model, **summary(trials)}), flush=True)


if __name__ == "__main__":
    main()
