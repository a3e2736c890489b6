"""The time and memory of each command, and of its Python call, on one graph.

python benchmarks/commands.py --relationships 1000000      # a generated market
python benchmarks/commands.py --files FILE... --as-of DATE  # your own files

Memory is the peak of the command and Neo4j together. A Python call is timed in a process that has made its
imports and is connected. Steps that train are timed once, through the command.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import kg
from kg import sample
from kg.server.local import LocalServer
from risk import reports, runs

RISKIEST = "MATCH (c:Company) WHERE c.pd IS NOT NULL RETURN c.name AS name ORDER BY c.pd DESC LIMIT 20"

Call = Callable[[kg.Graph], object] | None


def steps(load: list[str], name: Callable[[], str]) -> dict[str, tuple[Callable[[], list[str]], Call]]:
    """Each step's command line and Python call. ``name`` gives a firm, once there are scores."""

    def plain(line: str, call: Call = None) -> tuple[Callable[[], list[str]], Call]:
        return (lambda: [name() if word == "NAME" else word for word in line.split()]), call

    return {
        "start": plain("kg db start"),
        "load": (lambda: ["kg", "load", *load], None),
        "help": plain("kg --help"),
        "export": plain("kg export tables", lambda graph: graph.snapshot()),
        "check": plain("kg check", lambda graph: graph.check()),
        "transd": plain("kg-train transd"),
        "crgnn": plain("kg-train crgnn"),
        "rgcn-bkg": plain("kg-train rgcn-bkg"),
        "query": (lambda: ["kg", "query", RISKIEST], lambda graph: graph.query(RISKIEST)),
        "search": plain("kg search NAME", lambda graph: graph.search(name())),
        "chains": plain("kg chains NAME", lambda graph: graph.chains(name())),
        "what-if": plain("kg what-if NAME", lambda graph: reports.what_if(graph, name())),
        "first watchlist": plain("kg watchlist -o list.xlsx"),
        "watchlist": plain("kg watchlist -o list.xlsx", lambda graph: reports.watchlist(graph)),
        "explain": plain("kg explain NAME", lambda graph: reports.explain(graph, name())),
        "runs": plain("kg runs", lambda graph: runs.list_runs(graph.home)),
    }


def measure(words: list[str], home: Path, limit: float) -> tuple[str, float]:
    """A command's seconds, or why it has none, and the peak in gigabytes."""
    server, began, peak = LocalServer(home).process(), time.perf_counter(), 0
    with (home / "stderr").open("w+") as errors:
        program = [str(Path(sys.executable).with_name(words[0])), *words[1:]]
        environment = os.environ | {"KG_HOME": str(home)}
        child = psutil.Popen(program, cwd=home, env=environment, stdout=subprocess.DEVNULL, stderr=errors)
        while child.poll() is None and time.perf_counter() - began < limit:
            with suppress(psutil.Error):
                peak = max(peak, sum(process.memory_info().rss for process in (child, server) if process))
            time.sleep(0.01)
        took = f"{time.perf_counter() - began:.2f} s"
        if child.poll() is None:
            child.kill()
            took = f"over {limit:g} s"
        elif child.returncode:
            errors.seek(0)
            took = f"failed: {errors.read().strip().splitlines()[-1:]}"
    return took, peak / 2**30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--relationships", type=int, help="Default: the demo's size.")
    parser.add_argument("--files", nargs="+", type=Path)
    parser.add_argument("--as-of", default=str(sample.AS_OF))
    parser.add_argument("--home", type=Path, help="A workspace to keep. Default: a temporary one.")
    parser.add_argument("--only", type=json.loads, help='Steps, as in ["load", "query"].')
    parser.add_argument("--limit", type=float, default=1800, help="Seconds for one command.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        home = (options.home or Path(scratch) / "home").absolute()
        home.mkdir(exist_ok=True)
        files = options.files or [home / "files"]
        if not files[0].exists():
            firms = sample.firms_for(options.relationships) if options.relationships else 1000
            sample.write_market(files[0], firms=firms)
        names: list[str] = []

        def name() -> str:
            if not names:
                with kg.connect(home) as graph:
                    names.extend(graph.query(RISKIEST)["name"])
            return names[0] if names else sample.HUB

        load = [*(str(path.absolute()) for path in files), "--as-of", options.as_of]
        print("| Step | Command | Peak memory | Python |\n|---|---|---|---|")
        try:
            for step, (words, call) in steps(load, name).items():
                if not options.only or step in options.only:
                    took, peak = measure(words(), home, options.limit)
                    python = in_python(call, home) if call and took[0].isdigit() else ""
                    print(f"| {step} | {took} | {peak:.1f} GB | {python} |", flush=True)
        finally:
            LocalServer(home).stop()


def in_python(call: Callable[[kg.Graph], object], home: Path) -> str:
    with kg.connect(home) as graph:
        began = time.perf_counter()
        call(graph)
        return f"{time.perf_counter() - began:.2f} s"


if __name__ == "__main__":
    main()
