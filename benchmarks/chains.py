"""Time default chains on a generated graph with a hub, beside plain variable-length Cypher.

python benchmarks/chains.py --home /some/workspace

The workspace is filled on the first run and used again after that.
"""

import argparse
import logging
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import kg
from kg import sample
from kg.chains import chains
from kg.errors import QueryError
from kg.search import find
from ui.cli.output import table

DEPTH = 5
TIMEOUT = 5

_PATTERN = f"""
MATCH path = (:CreditGraph {{uid: $uid}})-[:GUARANTEES|OWNS|BRANCH_OF|SUPPLIES|RELATED_TO*1..{DEPTH}]-(party)
WHERE all(r IN relationships(path) WHERE r.known_from <= $as_of AND coalesce(r.until > $as_of, true))
  AND none(n IN nodes(path) WHERE n:Government)
"""
#: Each does less than `chains`: it ignores direction and bonds' guarantees, and has no amounts.
PLAIN = {
    "variable-length, hops of every party": f"{_PATTERN} RETURN party.name, min(length(path))",
    "variable-length, hops of the nearest 500": (
        f"{_PATTERN} RETURN party.name, min(length(path)) AS hops ORDER BY hops LIMIT 500"
    ),
    "variable-length, any 500 names, no routes": f"{_PATTERN} RETURN DISTINCT party.name LIMIT 500",
}


def timed(name: str, walk: Callable[[str], int], starts: list[str]) -> dict[str, object]:
    """Milliseconds for each start. One that runs out of time counts as the timeout."""
    times, found, stopped = [], [], 0
    for uid in starts:
        began = time.perf_counter()
        try:
            found.append(walk(uid))
        except QueryError:
            stopped += 1
        times.append(1000 * (time.perf_counter() - began))
    median, tail = np.percentile(times, [50, 95]).round(1).tolist()
    return {
        "query": name,
        "starts": len(starts),
        "median ms": median,
        "p95 ms": tail,
        "most ms": round(max(times)),
        "timeouts": stopped,
        "mean parties": round(float(np.mean(found))) if found else None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--relationships", type=int, default=1_000_000)
    parser.add_argument("--hub", type=int, default=50_000)
    parser.add_argument("--starts", type=int, default=200)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")

    with kg.connect(options.home) as graph:
        if graph.sources().empty:
            with tempfile.TemporaryDirectory() as folder:
                firms = sample.firms_for(options.relationships, hub=options.hub)
                files = sample.write_market(folder, firms=firms, hub=options.hub, format="parquet")
                graph.load(*files, as_of=sample.AS_OF)
        size = graph.store.read("MATCH ()-[r]->() RETURN count(r) AS size")[0]["size"]
        hub = find(graph, sample.HUB).uid
        issuers = graph.store.read("MATCH (c:Issuer) RETURN c.uid AS uid ORDER BY uid")
        chosen = random.Random(0).sample([row["uid"] for row in issuers], 2 * options.starts)
        warm_up, starts = chosen[: options.starts], chosen[options.starts :]

        def ours(uid: str) -> int:
            return len(chains(graph, uid, DEPTH, sample.AS_OF).exposed)

        def plain(text: str) -> Callable[[str], int]:
            def walk(uid: str) -> int:
                values = {"uid": uid, "as_of": sample.AS_OF}
                return len(graph.ask(text, values, write=True, timeout=TIMEOUT, limit=None).rows)

            return walk

        timed("warm-up", ours, warm_up)
        rows = [timed("kg.chains", ours, starts), timed("kg.chains from the hub itself", ours, [hub] * 5)]
        for name, text in PLAIN.items():
            # These can take seconds each, so they get fewer starts. `write` only skips the guard's EXPLAIN.
            timed("warm-up", plain(text), warm_up[:5])
            rows.append(timed(name, plain(text), starts[: options.starts // 10]))
    print(f"Generated graph: {size:,} relationships, a hub of {options.hub:,}; depth {DEPTH}.")
    print(table(rows))


if __name__ == "__main__":
    main()
