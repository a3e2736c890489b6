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
TIMEOUT = 3

_TIES = "GUARANTEES|OWNS|BRANCH_OF|SUPPLIES|RELATED_TO"
_IN_FORCE = "r.known_from <= $as_of AND coalesce(r.until > $as_of, true)"
_ANY_PATH = f"""
MATCH path = (:CreditGraph {{uid: $uid}})-[:{_TIES}*1..{DEPTH}]-(party)
WHERE all(r IN relationships(path) WHERE {_IN_FORCE}) AND none(n IN nodes(path) WHERE n:Government)
"""
_SHORTEST_PATH = f"""
MATCH path = ANY SHORTEST (:CreditGraph {{uid: $uid}})
  (()-[r:{_TIES}]-(:!Government) WHERE {_IN_FORCE}){{1,{DEPTH}}}(party)
"""
_ROUTE = """[r IN relationships(path) |
  [startNode(r).name, endNode(r).name, type(r), r.amount, r.stake, toString(r.known_from), r.source]]"""
#: Each query, and whether it takes seconds and so gets a tenth of the starts. All of them ignore
#: direction and bonds' guarantees.
PLAIN = {
    "*1..5, routes to the nearest 500": (
        f"{_ANY_PATH} WITH party, path ORDER BY length(path) WITH party, collect(path)[0] AS path LIMIT 500 "
        f"RETURN party.name, {_ROUTE}",
        True,
    ),
    "ANY SHORTEST, routes to 500": (f"{_SHORTEST_PATH} RETURN party.name, {_ROUTE} LIMIT 500", False),
    "*1..5, nearest 500 names, no routes": (
        f"{_ANY_PATH} RETURN party.name, min(length(path)) AS hops ORDER BY hops LIMIT 500",
        False,
    ),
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
    # The generator falls about 2% short of the size that it is asked for.
    parser.add_argument("--relationships", type=int, default=1_030_000)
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
        hub = find(graph.store, sample.HUB).uid
        issuers = graph.store.read("MATCH (c:Issuer) RETURN c.uid AS uid ORDER BY uid")
        chosen = random.Random(0).sample([row["uid"] for row in issuers], 2 * options.starts)
        warm_up, starts = chosen[: options.starts], chosen[options.starts :]

        def ours(uid: str, limit: int = 500) -> int:
            return len(chains(graph.store, uid, DEPTH, sample.AS_OF, limit=limit).exposed)

        def plain(text: str) -> Callable[[str], int]:
            def walk(uid: str) -> int:
                # `write` only spares it the guard's EXPLAIN, which `chains` does not pay for either.
                values = {"uid": uid, "as_of": sample.AS_OF}
                return len(graph.ask(text, values, write=True, timeout=TIMEOUT, limit=None).rows)

            return walk

        at_hub = [
            uid
            for uid in starts
            if any(party.folded for party in chains(graph.store, uid, DEPTH, sample.AS_OF).exposed)
        ]
        timed("warm-up", ours, warm_up)
        rows = [
            timed("kg.chains", ours, starts),
            timed("kg.chains, from the hub itself", ours, [hub] * 5),
            timed("kg.chains, through the hub (limit 100,000)", lambda uid: ours(uid, 100_000), at_hub[:3]),
        ]
        for name, (text, slow) in PLAIN.items():
            timed("warm-up", plain(text), warm_up[:2] if slow else warm_up)
            rows.append(timed(name, plain(text), starts[: options.starts // 10] if slow else starts))
    print(f"Generated graph: {size:,} relationships, a hub of {options.hub:,}; depth {DEPTH}.")
    print(f"{len(at_hub)} of {len(starts)} chains reach a hub, fold it and say so.")
    print(table(rows))


if __name__ == "__main__":
    main()
