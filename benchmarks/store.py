"""Loading and exporting generated relationships, beside the usual way to do each with the driver.

python benchmarks/store.py [--relationships 1000000] [--no-export]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from torch_geometric.data import HeteroData

import kg
from kg.server.local import LocalServer
from kg.store import cache

MERGE = """
UNWIND $rows AS row
MERGE (a:Company {name: row.owner})
MERGE (b:Company {name: row.owned})
MERGE (a)-[r:OWNS]->(b)
SET r.stake = row.stake, r.start = date(row.start), r.known_from = date(row.start), r.source = $source
"""
RECORD_PER_EDGE = """
MATCH (a:Company)-[r:OWNS]->(b:Company)
WHERE r.known_from <= date() AND (r.until IS NULL OR r.until > date())
RETURN a.name AS head, b.name AS tail, r.stake AS stake
"""


def write_stakes(path: Path, count: int, seed: int) -> None:
    """``count`` distinct stakes among a fifth as many invented firms."""
    random = np.random.default_rng(seed)
    firms = count // 5
    owner, owned = np.divmod(random.choice(firms * firms, count, replace=False), firms)
    start = np.datetime64("2012-01-01") + random.integers(0, 3000, count)
    names = "Generated Firm " + pd.Index(np.arange(firms)).astype("str")
    stake = random.integers(1, 400, count) / 10_000
    pd.DataFrame({"owner": names[owner], "owned": names[owned], "stake": stake, "start": start}).to_csv(
        path, index=False
    )


def merge_batches(graph: kg.Graph, path: Path) -> None:
    graph.store.write("CREATE CONSTRAINT peer IF NOT EXISTS FOR (c:Company) REQUIRE c.name IS UNIQUE")
    for batch in pd.read_csv(path, chunksize=10_000):
        graph.store.write(MERGE, rows=batch.to_dict("records"), source=path.name)


def fresh_export(graph: kg.Graph) -> object:
    cache.clear(graph.home)
    return graph.snapshot().to_pyg()


def record_per_edge(graph: kg.Graph) -> HeteroData:
    index: dict[str, int] = {}
    pairs, stakes = [], []
    with graph.store.session() as session:
        for row in session.run(RECORD_PER_EDGE):
            pairs.append(
                (index.setdefault(row["head"], len(index)), index.setdefault(row["tail"], len(index)))
            )
            stakes.append(row["stake"])
    data = HeteroData()
    data["Company", "OWNS", "Company"].update(
        {"edge_index": torch.tensor(pairs).T, "edge_attr": torch.tensor(stakes)}
    )
    return data


@contextmanager
def empty_graph(home: Path) -> Iterator[kg.Graph]:
    """A new server, whose start is not timed."""
    try:
        with kg.connect(home) as graph:
            yield graph
    finally:
        LocalServer(home).stop()


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def show(title: str, ours: float, peer: float) -> None:
    print(f"| {title} | {ours:.1f} s | {peer:.1f} s | {peer / ours:.1f}× |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--relationships", type=int, default=1_000_000)
    parser.add_argument("--no-export", action="store_true")
    options = parser.parse_args()
    count = options.relationships
    print(f"| {count:,} generated relationships | creditgraph | Peer | Ratio |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        write_stakes(path := Path(scratch) / "stakes.csv", count, seed=0)
        with empty_graph(Path(scratch) / "peer") as graph:
            peer_load = seconds(lambda: merge_batches(graph, path))
        with empty_graph(Path(scratch) / "ours") as graph:
            load = seconds(lambda: graph.load(path))
            show("Load, against `UNWIND … MERGE`", load, peer_load)
            if options.no_export:
                return
            ways = (lambda: fresh_export(graph), lambda: record_per_edge(graph))
            # Each way runs once to warm the server, which also shows that they agree.
            assert [way().num_edges for way in ways] == [count, count]
            show(
                "Export to PyG, against a record per edge", *(min(seconds(way), seconds(way)) for way in ways)
            )


if __name__ == "__main__":
    main()
