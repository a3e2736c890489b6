"""Whether a load costs what it changes, on a generated market.

python benchmarks/changes.py small --home FOLDER       # small loads, and the reads and queries after them
python benchmarks/changes.py editions --home FOLDER    # the whole export, again and again
python benchmarks/changes.py positions --home FOLDER   # a list of positions each day

The first call loads the market into FOLDER, and later calls go on with it.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import kg
from kg import library, sample
from kg.server.local import LocalServer

ROWS = 100


class Bench:
    def __init__(self, graph: kg.Graph) -> None:
        self.graph, self.files = graph, graph.home / "files"

    def table(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.files / f"{sample.PREFIX}{name}.csv", dtype="str")

    def next_day(self, days: int) -> date:
        return self.graph.sources()["exported"].max() + timedelta(days)

    def call(self, title: str, work: Callable[[], object]) -> None:
        server, began, own = self._server_seconds(), time.perf_counter(), time.process_time()
        work()
        self._show(title, began, time.process_time() - own, server, "")

    def load(self, title: str, path: Path, day: date) -> None:
        """As a command, whose imports count too."""
        server, began = self._server_seconds(), time.perf_counter()
        command = [str(Path(sys.executable).with_name("kg")), "load", str(path), "--as-of", str(day)]
        with (self.graph.home / "output").open("w+") as output:
            child = subprocess.Popen(command, stdout=output, stderr=output)
            _, status, used = os.wait4(child.pid, 0)
            if status:
                sys.exit((self.graph.home / "output").read_text())
        self._show(title, began, used.ru_utime + used.ru_stime, server, f"{used.ru_maxrss / 1e6:.2f}")

    def _server_seconds(self) -> float:
        """A large first load restarts the server, and counts the importer as Python's."""
        server = LocalServer(self.graph.home).process()
        return sum(server.cpu_times()[:2]) if server else 0.0

    def _show(self, title: str, began: float, own: float, server: float, peak: str) -> None:
        seconds = (time.perf_counter() - began, own, self._server_seconds() - server)
        print(f"| {title} | {' | '.join(f'{each:.2f}' for each in seconds)} | {peak} |", flush=True)


def small_tables(bench: Bench, day: date) -> Iterator[tuple[str, pd.DataFrame]]:
    """News of ``day`` about firms from all over the market."""

    def some(name: str) -> pd.DataFrame:
        return bench.table(name).sample(ROWS, random_state=day.toordinal()).reset_index(drop=True)

    numbers = pd.Series(range(ROWS)).astype("str").str.zfill(3)
    guarantors = some("companies")["name"]
    newcomers = f"Newcomer {day} " + numbers
    guarantees = pd.DataFrame({"guarantor": guarantors, "guaranteed": newcomers, "amount": 1e6, "start": day})
    yield "guarantees", guarantees
    yield "ratings", some("ratings").assign(date=day)
    bonds = some("bonds").assign(code=f"9{day:%y%m%d}" + numbers + ".IB")
    yield "bonds", bonds.assign(start=day, maturity=day + timedelta(1000), put_date=None)
    yield "statements", some("statements")


def small(bench: Bench, _: int) -> None:
    graph = bench.graph
    bench.call("A snapshot after the server's start", graph.snapshot)
    bench.call("A snapshot again", graph.snapshot)
    for way in ("to warm up", "in Python", "as a command"):
        for name, table in small_tables(bench, day := bench.next_day(1)):
            table.to_csv(path := graph.home / f"new-{name}-{day}.csv", index=False)
            if way == "as a command":
                bench.load(f"{ROWS} {name}, {way}", path, day)
            else:
                bench.call(f"{ROWS} {name}, {way}", partial(graph.load, path, as_of=day))
            bench.call("  then a snapshot", graph.snapshot)
    scores = pd.Series(0.01, index=graph.snapshot().nodes["Company"].index[:1000])
    graph.write_back({"id": "benchmark"}, "predicted_rating", {"Company": scores})
    bench.call("A snapshot after a write-back", graph.snapshot)
    for name, query in library.queries().items():
        if not any(parameter.required for parameter in query.parameters):
            graph.named(name, as_of=sample.AS_OF)
            bench.call(f"The query `{name}`", partial(graph.named, name, as_of=sample.AS_OF))


def editions(bench: Bench, count: int) -> None:
    """Every file lacks five rows, and has again the five that the last one lacked."""
    names = [path.stem.removeprefix(sample.PREFIX) for path in sorted(bench.files.iterdir())]
    (folder := bench.graph.home / "edition").mkdir(exist_ok=True)
    for number in range(count):
        day = bench.next_day(14)
        for name in names:
            table = positions_of(bench, day) if name == "portfolios" else bench.table(name)
            lacking = np.random.default_rng(day.toordinal()).choice(len(table), 5)
            table.drop(index=lacking).to_csv(folder / f"{sample.PREFIX}{name}.csv", index=False)
        bench.load(f"Edition {number + 2}", folder, day)


def positions(bench: Bench, count: int) -> None:
    for number in range(count):
        day = bench.next_day(1)
        held = positions_of(bench, day)
        held.to_csv(path := bench.graph.home / f"{sample.PREFIX}portfolios-{day}.csv", index=False)
        bench.call(
            f"List {number + 1} of {len(held):,} positions", partial(bench.graph.load, path, as_of=day)
        )


def positions_of(bench: Bench, day: date) -> pd.DataFrame:
    held = bench.table("portfolios")
    return held[held["date"] == held["date"].max()].assign(date=day).reset_index(drop=True)


def main() -> None:
    parts = {part.__name__: part for part in (small, editions, positions)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--home", type=Path, required=True, help="The workspace to make, or to go on with.")
    parser.add_argument("--relationships", type=int, default=1_000_000)
    parser.add_argument("--count", type=int, default=24, help="How many editions or lists.")
    options = parser.parse_args()
    os.environ["KG_HOME"] = str(home := options.home.absolute())
    print("| Step | Seconds | Python's CPU, s | Neo4j's CPU, s | The command's peak, GB |")
    print("|---|--:|--:|--:|--:|")
    try:
        with kg.connect(home) as graph:
            bench = Bench(graph)
            if graph.sources().empty:
                for path in sample.write_market(bench.files, firms=sample.firms_for(options.relationships)):
                    # Prices have a benchmark of their own, the morning's.
                    if path.stem.endswith(("valuations", "curve")):
                        path.unlink()
                bench.load("The first load", bench.files, sample.AS_OF)
            parts[options.part](bench, options.count)
    finally:
        LocalServer(home).stop()


if __name__ == "__main__":
    main()
