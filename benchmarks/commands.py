"""The time and memory of each command, and of its Python call, on one graph.

python benchmarks/commands.py --relationships 1000000      # a generated market
python benchmarks/commands.py --files FILE... --as-of DATE  # your own files

Memory is the peak of the command and Neo4j together. A call that changes nothing is timed again in a process
that has made its imports and is connected. Any other is timed inside its command.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import kg
from kg import library, sample
from kg.dates import as_date
from kg.server.local import LocalServer
from kg.server.status import status
from risk import embedding, reports, runs

RISKIEST = "MATCH (c:Company) WHERE c.pd IS NOT NULL RETURN c.name AS name ORDER BY c.pd DESC LIMIT 20"

#: A function to time afterwards, or the name of one to time inside the command.
Call = Callable[[kg.Graph], object] | str | None
LOAD, TRAIN, SERVER = "kg.graph:Graph.load", "risk.training:train", "kg.server.local:LocalServer"


def steps(name: Callable[[], str], day: str) -> dict[str, tuple[str, Call]]:
    """Each step's command line and Python call. ``name`` gives a firm, once there are scores."""

    def named(query: str) -> tuple[str, Call]:
        of_firm = any(parameter.required for parameter in library.lookup(query).parameters)
        return (
            f"kg queries {query} {'firm=NAME' * of_firm} --as-of {day}",
            lambda graph: graph.named(query, as_of=day, **({"firm": name()} if of_firm else {})),
        )

    last_year = as_date(day).year - 1
    return {
        "db start": ("kg db start", f"{SERVER}.start"),
        "load": (f"kg load FILES --as-of {day}", LOAD),
        "help": ("kg --help", None),
        "db status": ("kg db status", lambda _: status()),
        "sources": ("kg sources", lambda graph: graph.sources()),
        "first export": ("kg export tables", "kg.graph:Graph.snapshot"),
        "export": ("kg export tables", lambda graph: graph.snapshot()),
        "check": ("kg check", lambda graph: graph.check()),
        "transd": ("kg-train transd", TRAIN),
        "crgnn": ("kg-train crgnn", TRAIN),
        "sampled": ("kg-train crgnn --set depth=2", TRAIN),
        "auto": ("kg-train auto", TRAIN),
        "rgcn-bkg": ("kg-train rgcn-bkg", TRAIN),
        "write-back": ("kg runs use RUN", "risk.runs:publish"),
        "runs use": ("kg runs use RUN", "risk.runs:publish"),
        "query": (f"kg query '{RISKIEST}'", lambda graph: graph.query(RISKIEST)),
        "chains": ("kg chains NAME", lambda graph: graph.chains(name())),
        **{f"queries {query}": named(query) for query in library.queries()},
        "first search": ("kg search NAME", "kg.search:search"),
        "search": ("kg search NAME", lambda graph: graph.search(name())),
        "first watchlist": ("kg watchlist -o list.xlsx", "risk.reports:watchlist"),
        "watchlist": ("kg watchlist", reports.watchlist),
        "first explain": ("kg explain NAME", "risk.reports:explain"),
        "explain": ("kg explain NAME", lambda graph: reports.explain(graph, name())),
        "what-if": ("kg what-if NAME", lambda graph: reports.what_if(graph, name())),
        "exposure": ("kg exposure", reports.exposure),
        "score": ("kg score", "risk.reports:score"),
        "changes": ("kg changes -o digest.html", reports.changes),
        "note": ("kg note NAME 'Seen on site' --pd 5%", "kg.graph:Graph.note"),
        "notes": ("kg notes", lambda graph: graph.notes()),
        "memo": ("kg memo NAME -o memo.docx", lambda graph: reports.memo(graph, name())),
        "portfolio": ("kg portfolio -o losses.xlsx", reports.portfolio),
        **{
            f"stress {scenario}": (f"kg stress {scenario}", partial(reports.stress, scenario=scenario))
            for scenario in ("worst-year", "revenue-shock", "largest-group")
        },
        "runs": ("kg runs", lambda graph: runs.list_runs(graph.home)),
        "runs show": ("kg runs show RUN", None),
        "embeddings relations": ("kg embeddings relations", None),
        "embeddings similar": ("kg embeddings similar NAME", lambda graph: embedding.similar(graph, name())),
        "embeddings links": (
            "kg embeddings links NAME --relation LOCATED_IN --end tail",
            "risk.embedding:missing_links",
        ),
        "embeddings compare": ("kg embeddings compare --epochs 1", "risk.embedding:compare"),
        "backtest": (f"kg backtest --from {last_year} --to {last_year}", "risk.reports:backtest"),
        "load compared": (f"kg load small.csv --as-of {day} --compare", LOAD),
        "small load": (f"kg load small.csv --as-of {day}", LOAD),
        "embeddings update": ("kg embeddings update", "risk.embedding:place_new"),
        "unload": ("kg unload small.csv", "kg.graph:Graph.unload"),
        "runs prune": ("kg runs prune --keep 0", "risk.runs:prune"),
        "db stop": ("kg db stop", f"{SERVER}.stop"),
        "db dump": ("kg db dump backup.zip", "kg.server.backup:dump"),
        "db restore": ("kg db restore backup.zip --replace", "kg.server.backup:restore"),
    }


def measure(program: list[str], home: Path, limit: float) -> tuple[str, float]:
    """A command's seconds, or why it has none, and the peak in gigabytes."""
    server, began, peak = LocalServer(home).process(), time.perf_counter(), 0
    with (home / "stderr").open("w+") as errors:
        child = psutil.Popen(program, cwd=home, stdout=subprocess.DEVNULL, stderr=errors)
        while child.poll() is None and time.perf_counter() - began < limit:
            with suppress(psutil.Error):
                peak = max(peak, sum(process.memory_info().rss for process in (child, server) if process))
            time.sleep(0.01)
        took = f"{time.perf_counter() - began:.2f}"
        if child.poll() is None:
            child.kill()
            took = f"over {limit:g}"
        elif child.returncode:
            errors.seek(0)
            took = f"failed: {errors.read().strip().splitlines()[-1:]}"
    return took, peak / 1e9


def time_step(words: list[str], call: Call, home: Path, limit: float) -> str:
    """The cells of one row."""
    program, inner = [str(Path(sys.executable).with_name(words[0])), *words[1:]], home / "seconds"
    if isinstance(call, str):
        program = [
            sys.executable,
            str(Path(__file__).absolute().with_name("timed_call.py")),
            str(inner),
            call,
            *words,
        ]
    took, peak = measure(program, home, limit)
    python = ""
    if call and took[0].isdigit():
        python = f"{float(inner.read_text()) if isinstance(call, str) else in_python(call, home):.2f}"
    return f"{took} | {python} | {peak:.1f}"


def in_python(call: Callable[[kg.Graph], object], home: Path) -> float:
    with kg.connect(home) as graph:
        began = time.perf_counter()
        call(graph)
        return time.perf_counter() - began


def riskiest(home: Path) -> str:
    with kg.connect(home) as graph:
        return graph.query(RISKIEST)["name"][0]


def newest_run(home: Path) -> str:
    return runs.list_runs(home)[0].id


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--relationships", type=int, help="Default: the demo's size.")
    parser.add_argument("--files", nargs="+", type=Path)
    parser.add_argument("--as-of", default=str(sample.AS_OF))
    parser.add_argument("--home", type=Path, help="A workspace to keep. Default: a temporary one.")
    parser.add_argument("--only", default=".*", help="A pattern for the steps, such as 'load|query'.")
    parser.add_argument("--limit", type=float, default=1800, help="Seconds for one command.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        home = (options.home or Path(scratch) / "home").absolute()
        home.mkdir(exist_ok=True)
        os.environ["KG_HOME"] = str(home)
        files = [path.absolute() for path in options.files or [home / "files"]]
        if not files[0].exists():
            firms = sample.firms_for(options.relationships) if options.relationships else 1000
            sample.write_market(files[0], firms=firms)
        name = cache(partial(riskiest, home))
        print("| Step | Command, s | Python, s | Peak, GB |\n|---|--:|--:|--:|")
        try:
            for step, (line, call) in steps(name, options.as_of).items():
                if not re.fullmatch(options.only, step):
                    continue
                if step == "write-back":
                    # The graph forgets the run, so that this is the work that ends a training.
                    with kg.connect(home) as graph:
                        graph.delete_run(newest_run(home))
                if step in ("load compared", "small load"):
                    rows = (f"{name()},Newcomer {number},1000000\n" for number in range(100))
                    (home / "small.csv").write_text("guarantor,guaranteed,amount\n" + "".join(rows), "utf-8")
                fill = {
                    "NAME": lambda: shlex.quote(name()),
                    "RUN": partial(newest_run, home),
                    "FILES": lambda: shlex.join(map(str, files)),
                }
                words = shlex.split(re.sub("|".join(fill), lambda found, fill=fill: fill[found[0]](), line))
                print(f"| {step} | {time_step(words, call, home, options.limit)} |", flush=True)
        finally:
            if not options.home:
                LocalServer(home).stop()


if __name__ == "__main__":
    main()
