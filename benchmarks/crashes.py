"""Kill the command or the server at random points of loads, training, scoring and notes, on generated data.

python benchmarks/crashes.py [--kills 100] [--seed 0] [--small-disk FOLDER]

After each kill the graph must open, and show the state before or the state after, whole. FOLDER is an empty
file system of about 200 MB, which is filled up during a load.
"""

import argparse
import multiprocessing
import os
import random
import secrets
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import kg
import risk
from kg import sample
from kg.errors import CreditGraphError, StoreError
from kg.server.local import LocalServer
from risk import daily, reports, runs

FIRMS = 300
SCORES = "MATCH (c:Company) WHERE c.pd IS NOT NULL RETURN c.id AS id, c.pd AS pd, c.pd_run AS run"
PRICES = "MATCH (b:Bond) WHERE b.valued_on IS NOT NULL RETURN b.id, b.valued_on, b.latest_price ORDER BY b.id"
#: The day after the market's, whose files are the morning's and the new editions.
NEXT_DAY = sample.AS_OF + timedelta(1)
#: Has a line for each note that was reported as saved.
SAVED = "saved-notes"


def load(graph: kg.Graph, files: list[Path]) -> None:
    graph.load(*files, as_of=sample.AS_OF)


def morning(graph: kg.Graph, files: list[Path]) -> None:
    graph.load(*files, as_of=NEXT_DAY)


def edition(graph: kg.Graph, files: list[Path]) -> None:
    graph.load(*files, as_of=NEXT_DAY, edition="complete")


def score(graph: kg.Graph, _: list[Path]) -> None:
    reports.score(graph)


def note(graph: kg.Graph, _: list[Path]) -> None:
    firm = graph.query(SCORES)["id"][0]
    with (graph.home / SAVED).open("a", buffering=1) as saved:
        for text in (secrets.token_hex(8) for _ in range(30)):
            graph.note(firm, text, author="benchmark")
            print(text, file=saved)


def train(graph: kg.Graph, _: list[Path]) -> None:
    risk.train(graph, "logistic")


def write_back(graph: kg.Graph, _: list[Path]) -> None:
    """Two runs with different scores in turn, so that a kill nearly always falls inside a write-back."""
    for run in runs.list_runs(graph.home)[-2:] * 10:
        runs.publish(graph, run)


def command(work: Callable[[kg.Graph, list[Path]], None], home: Path, files: list[Path]) -> None:
    """Any failure but a one-line error leaves a non-zero exit status."""
    with suppress(CreditGraphError), kg.connect(home) as graph:
        work(graph, files)


def state(graph: kg.Graph) -> str:
    try:
        return graph.snapshot().fingerprint() + graph.query(PRICES).to_csv()
    except StoreError:
        return "refused"


def scores(graph: kg.Graph) -> dict[str, float]:
    shown = graph.query(SCORES).set_index("id")
    assert shown["run"].nunique() == 1
    return shown["pd"].to_dict()


def recorded(graph: kg.Graph) -> dict[str, float]:
    """The scores that the current run gave when it was trained."""
    run = runs.current(graph)
    assert run
    return run.table("scores").set_index("id")["pd"].to_dict()


def later_files(market: Path, seed: int) -> tuple[list[Path], list[Path]]:
    """The next morning's, and new editions of the standing lists with a tenth of their rows gone."""
    editions = []
    for kind in ("guarantees", "ownership", "portfolios"):
        table = pd.read_csv(market / f"{sample.PREFIX}{kind}.csv", dtype="str")
        if kind == "portfolios":
            table = table[table["date"] == table["date"].max()].assign(date=NEXT_DAY)
        editions.append(market.with_name(f"{sample.PREFIX}{kind}-{NEXT_DAY}.csv"))
        table.sample(frac=0.9, random_state=seed).to_csv(editions[-1], index=False)
    day = sample.write_morning_after(sample.AS_OF, market, firms=FIRMS, seed=seed)
    return sorted(day.folder.glob("*.csv")), editions


def kill_at_random(home: Path, files: list[Path], kills: int, seed: int) -> Counter[str]:
    processes = multiprocessing.get_context("forkserver")
    preloaded = ["kg.loading.load", "risk.training", "risk.reports.morning.changes", "sklearn.linear_model"]
    processes.set_forkserver_preload(preloaded)
    moving = [path for path in files if any(kind in path.name for kind in ("lawsuits", "bonds"))]
    loads = dict(zip((load, morning, edition), (moving, *later_files(files[0].parent, seed)), strict=True))
    graph, chance, tally = kg.connect(home), random.Random(seed), Counter[str]()
    load(graph, files)
    for as_of in (None, sample.AS_OF.replace(year=sample.AS_OF.year - 1)):
        risk.train(graph, "logistic", as_of=as_of)
    for work in (morning, edition):
        work(graph, loads[work])
    whole = state(graph)
    (home / SAVED).touch()
    seconds = dict.fromkeys((*loads, train, write_back, score, note), 60.0)
    while tally.total() < kills:
        work, victim = chance.choice(list(seconds)), ("command", "server")[tally.total() % 2]
        if work in loads:
            graph.unload(*loads[work])
        before, shown, began = state(graph), scores(graph), time.monotonic()
        (child := processes.Process(target=command, args=(work, home, loads.get(work, [])))).start()
        child.join(None if seconds[work] == 60 else chance.uniform(0, seconds[work]))
        if not child.is_alive():
            # It finished first: that is no kill, and it shows how long the work takes.
            seconds[work] = time.monotonic() - began
            continue
        target = child if victim == "command" else LocalServer(home).process()
        assert target is not None
        target.kill()
        child.join()
        assert victim == "command" or child.exitcode == 0, "the command ended in a traceback"
        after, left = state(graph), scores(graph)
        assert after in (before, whole, "refused")
        refused = ", snapshot refused until rerun" if after == "refused" else ""
        tally[f"{work.__name__}, {victim} killed{refused}"] += 1
        if work in loads or work is score:
            work(graph, loads.get(work, []))
        assert state(graph) == whole
        assert left in (shown, scores(graph) if work is score else recorded(graph))
        assert set((home / SAVED).read_text("utf-8").split()) <= set(graph.notes()["text"])
        daily.history(graph, list(left)[:1])
        print(tally.total(), work.__name__, victim, flush=True)
    return tally


def fill_the_disk(folder: Path, files: list[Path]) -> None:
    server, ballast = LocalServer(folder / "home"), folder / "ballast"
    with kg.connect(server.home) as graph:
        load(graph, files)
        whole = state(graph)
        graph.unload(*files[1:])
        free = os.statvfs(folder)
        ballast.write_bytes(bytes(free.f_bavail * free.f_frsize - 300_000))
        try:
            load(graph, files)
            raise AssertionError("the disk did not fill up")
        except CreditGraphError as error:
            print(f"With a full disk: {error}")
        ballast.unlink()
        server.stop()
        load(graph, files)
        assert state(graph) == whole
    server.stop()
    print("With room again, the same load finished and the graph is whole.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--small-disk", type=Path)
    options = parser.parse_args()
    # Servers that live for seconds spend more on Java's optimising compiler than it saves.
    os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"
    with TemporaryDirectory() as scratch:
        files = sample.write_market(Path(scratch) / "files", firms=FIRMS, seed=options.seed)
        if options.small_disk:
            fill_the_disk(options.small_disk, files)
        try:
            tally = kill_at_random(Path(scratch) / "home", files, options.kills, options.seed)
        finally:
            LocalServer(Path(scratch) / "home").stop()
    for outcome, count in sorted(tally.items()):
        print(f"| {outcome} | {count} |")
    print(f"All {tally.total()} kills left the graph, its scores and its notes whole.")


if __name__ == "__main__":
    main()
