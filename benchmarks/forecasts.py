"""Forecasts of default on three real markets: `python benchmarks/forecasts.py --data DIR`.

Each cohort is forecast by a model that knows nothing after the cohort's day. A JSON line gives each
cohort's count of defaults, and another each market's ranking, which pools the firms' places in their cohorts.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from models import MARKET, Benchmark, read

import risk
from kg.history import History
from risk import metrics
from risk.datasets.describing import Links
from risk.tasks import load_task

PRIVATE = "民营企业"
MEASURES = ("cases", "positives", "auc", "auc_low", "auc_high", "capture_top_5")


@dataclass(frozen=True)
class Market:
    files: tuple[str, ...]
    exported: str
    #: Each cohort's day, with the horizons in months on which it is judged.
    cohorts: dict[str, tuple[int, ...]]
    links: tuple[Links, ...] = ("real",)


MARKETS = {
    "bonds": Market(MARKET, "2019-05-01", {"2018-05-01": (12,), "2018-11-01": (6,)}, ("real", "none")),
    "us": Market(
        ("us",),
        "2012-05-01",
        {f"{year}-05-01": (12, 36) if 2007 <= year <= 2009 else (12,) for year in range(2006, 2012)},
    ),
    "listed": Market(("listed",), "2018-12-31", {"2016-12-31": (12,), "2017-12-31": (12,)}, ("real", "none")),
}


def forecast(history: History, market: Market, day: str, model: str, links: Links, seed: int) -> pd.DataFrame:
    """A row for each firm of one cohort and each of its horizons."""
    then, final = history.at(day), history.at(market.exported)
    scene, parts = risk.fit(history, model, as_of=day, links=links, seed=seed).scene(then), []
    for months in market.cohorts[day]:
        task = load_task().model_copy(update={"horizon_months": months})
        cases = task.outcomes(then, final)
        outlook = scene.outlook(cases.index, months)
        counts = {name: round(getattr(outlook, name), 1) for name in ("expected", "low", "high")}
        about = {"cohort": day, "months": months, "links": links, "seed": seed}
        print(json.dumps(about | counts | {"defaults": int(cases["y"].sum())}), flush=True)
        ownership = scene.features.reindex(columns=["ownership"])["ownership"]
        parts.append(cases.assign(**about, pd=scene.curve(cases.index)[months], private=ownership == PRIVATE))
    return pd.concat(parts).reset_index()


def ranking(cases: pd.DataFrame) -> dict[str, float]:
    """Means over the seeds."""
    places = cases.assign(place=cases.groupby(["seed", "cohort"])["pd"].rank(pct=True))
    found = pd.DataFrame(
        metrics.binary(one["y"], one["place"], one["id"]) for _, one in places.groupby("seed")
    )
    return found[list(MEASURES)].mean().round(4).to_dict() | {"auc_sd": round(found["auc"].std(ddof=0), 4)}


def measure(name: str, history: History, model: str, seeds: int) -> pd.DataFrame:
    market = MARKETS[name]
    cases = pd.concat(
        forecast(history, market, day, model, links, seed)
        for links in market.links
        for seed in range(seeds)
        for day in market.cohorts
    ).reset_index(drop=True)
    for (links, months), rows in cases.groupby(["links", "months"]):
        about = {"market": name, "model": model, "links": links, "months": int(months)}
        print(json.dumps(about | ranking(rows)), flush=True)
        if rows["private"].any():
            print(json.dumps(about | {"firms": "private"} | ranking(rows[rows["private"]])), flush=True)
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=MARKETS, default=list(MARKETS))
    parser.add_argument("--model", default="auto")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.only:
        market = MARKETS[name]
        history = read(Benchmark(market.files, {"as_of": market.exported}, "", ()), arguments.data)
        measure(name, history, arguments.model, arguments.seeds)


if __name__ == "__main__":
    main()
