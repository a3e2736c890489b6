"""Kill the command or the server at random points of loading, training and write-back, on generated data.

python benchmarks/crashes.py [--kills 100] [--seed 0] [--small-disk FOLDER]

After each kill the graph must open, and show the state before or the state after, whole. FOLDER is an empty
file system of about 200 MB, which is filled up during a load.
"""

import argparse
import multiprocessing
import os
import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import kg
import risk
from kg import sample
from kg.errors import CreditGraphError, StoreError
from kg.server.local import LocalServer
from risk import runs

SCORES = "MATCH (c:Company) WHERE c.pd IS NOT NULL RETURN c.id AS id, c.pd AS pd, c.pd_run AS run"


def load(graph: kg.Graph, files: list[Path]) -> None:
    graph.load(*files, as_of=sample.AS_OF)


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
        return graph.snapshot().fingerprint()
    except StoreError:
        return "refused"


def check_scores(graph: kg.Graph) -> None:
    shown = graph.query(SCORES).set_index("id")
    (name,) = shown["run"].unique()
    assert (
        shown["pd"].to_dict() == runs.load(graph.home, name).table("scores").set_index("id")["pd"].to_dict()
    )


def kill_at_random(home: Path, files: list[Path], kills: int, seed: int) -> Counter[str]:
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["kg.loading.load", "risk.training", "sklearn.linear_model"])
    moving = [
        path for path in files if any(kind in path.name for kind in ("guarantees", "lawsuits", "bonds"))
    ]
    graph, chance, tally = kg.connect(home), random.Random(seed), Counter[str]()
    load(graph, files)
    whole = state(graph)
    for as_of in (None, sample.AS_OF.replace(year=sample.AS_OF.year - 1)):
        risk.train(graph, "logistic", as_of=as_of)
    seconds = dict.fromkeys((load, train, write_back), 60.0)
    while tally.total() < kills:
        work, victim = chance.choice(list(seconds)), ("command", "server")[tally.total() % 2]
        if work is load:
            graph.unload(*moving)
        before, began = state(graph), time.monotonic()
        (child := processes.Process(target=command, args=(work, home, moving))).start()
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
        after = state(graph)
        assert after in (before, whole, "refused")
        tally[
            f"{work.__name__}, {victim} killed"
            + (", snapshot refused until rerun" if after == "refused" else "")
        ] += 1
        if work is load:
            load(graph, moving)
        assert state(graph) == whole
        check_scores(graph)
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
        files = sample.write_market(Path(scratch) / "files", firms=300, seed=options.seed)
        if options.small_disk:
            fill_the_disk(options.small_disk, files)
        try:
            tally = kill_at_random(Path(scratch) / "home", files, options.kills, options.seed)
        finally:
            LocalServer(Path(scratch) / "home").stop()
    for outcome, count in sorted(tally.items()):
        print(f"| {outcome} | {count} |")
    print(f"All {tally.total()} kills left the graph and its scores whole.")


if __name__ == "__main__":
    main()
