"""One morning on a generated market: `kg load` of a day's files, `kg score` and `kg changes`.

python benchmarks/morning.py --home FOLDER

The first call prepares the workspace, with a year of daily prices and a trained model. Each call then lives
through further mornings: one just after the server's start, then in turn by commands and through Python.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import kg
from kg import sample
from kg.server.local import LocalServer

#: The three calls in one new process, whose imports count too.
PYTHON = """
import sys, time
marks = [time.perf_counter()]
import kg
from risk import reports
with kg.connect() as graph:
    graph.load(sys.argv[1], as_of=sys.argv[2])
    marks.append(time.perf_counter())
    reports.score(graph)
    marks.append(time.perf_counter())
    reports.changes(graph).to_html()
    marks.append(time.perf_counter())
print(*(later - earlier for earlier, later in zip(marks, marks[1:])))
"""


def prepare(home: Path, options: argparse.Namespace) -> None:
    import risk

    market = {"firms": options.issuers, "bonds": options.bonds}
    with TemporaryDirectory() as scratch, kg.connect(home) as graph:
        files = sample.write_market(scratch, price_days=250, format="parquet", **market)
        graph.load(*files, as_of=sample.AS_OF)
        risk.train(graph, options.model)
    sample.write_mornings(home / "mornings", **market)


def waiting(home: Path) -> list[tuple[Path, str]]:
    """The mornings that are not loaded yet, each with its day."""
    with kg.connect(home) as graph:
        last = str(graph.sources()["exported"].max())
    folders = sorted((home / "mornings").glob(f"{sample.PREFIX}????-??-??"))
    return [(folder, folder.name[-10:]) for folder in folders if folder.name[-10:] > last]


def run(*arguments: object) -> str:
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def by_commands(folder: Path, day: str) -> list[float]:
    program, seconds = Path(sys.executable).with_name("kg"), []
    page = folder.with_name("digest.html")
    for arguments in (("load", folder, "--as-of", day), ("score",), ("changes", "-o", page)):
        began = time.perf_counter()
        run(program, *arguments)
        seconds.append(time.perf_counter() - began)
    return seconds


def in_python(folder: Path, day: str) -> list[float]:
    return list(map(float, run(sys.executable, "-c", PYTHON, folder, day).split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--home", type=Path, required=True, help="The workspace to prepare, or to go on with."
    )
    parser.add_argument("--issuers", type=int, default=5000)
    parser.add_argument("--bonds", type=int, default=50_000)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--mornings", type=int, default=6, help="How many to time.")
    parser.add_argument("--commands", action="store_true", help="Time every morning by the commands.")
    options = parser.parse_args()
    home = options.home.absolute()
    os.environ["KG_HOME"] = str(home)
    try:
        if not (home / "mornings").exists():
            prepare(home, options)
        if len(mornings := waiting(home)) <= options.mornings:
            sys.exit(
                f"Only {len(mornings)} mornings are left in {home}. Ask for fewer, or name a new --home."
            )
        print("| Day | Files | Way | Load, s | Score, s | Changes, s | Together, s |")
        print("|---|---|---|--:|--:|--:|--:|")
        for number, (folder, day) in enumerate(mornings[: options.mornings + 1]):
            way = "Python" if number and number % 2 == 0 and not options.commands else "Commands"
            seconds = (in_python if way == "Python" else by_commands)(folder, day)
            files = ", ".join(sorted(path.name.split("-")[1] for path in folder.iterdir()))
            cells = [day, files, way if number else "Commands, just after the server's start"]
            print(
                "|",
                " | ".join([*cells, *(f"{each:.1f}" for each in [*seconds, sum(seconds)])]),
                "|",
                flush=True,
            )
    finally:
        LocalServer(home).stop()


if __name__ == "__main__":
    main()
