"""Time our layers beside PyG's on generated graphs: `python benchmarks/networks.py [--device cuda]`.

Each contestant runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import json
import resource
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import psutil
import torch
from torch import Tensor, nn
from torch_geometric.nn import HGTConv, RGATConv

from gnn.crgnn import CRGNN
from gnn.relational_attention import RelationalAttention

WIDTH = 32
NODES, EDGES, RELATIONS = 100_000, 1_000_000, 40
#: The size of the CRGNN paper's ECAD graph: its firms, and the edges of its three relations.
FIRMS, FIRM_EDGES, FEATURES, DEPTH = 48_758, (77_572, 12_764, 1_302_415), 64, 2

#: A module, and its forward pass.
Contestant = tuple[nn.Module, Callable[[], Tensor]]


def layer_graph() -> tuple[Tensor, Tensor, Tensor]:
    x = torch.randn(NODES, WIDTH, requires_grad=True)
    return x, torch.randint(NODES, (2, EDGES)), torch.randint(RELATIONS, (EDGES,))


def attention() -> Contestant:
    graph, layer = layer_graph(), RelationalAttention(WIDTH, WIDTH, RELATIONS, num_bases=8)
    return layer, lambda: layer(*graph)


def rgat_conv() -> Contestant:
    graph, layer = layer_graph(), RGATConv(WIDTH, WIDTH, RELATIONS, num_bases=8)
    return layer, lambda: layer(*graph)


def firm_graph() -> tuple[Tensor, dict[tuple[str, str, str], Tensor]]:
    edges = {("firm", f"r{k}", "firm"): torch.randint(FIRMS, (2, n)) for k, n in enumerate(FIRM_EDGES)}
    return torch.randn(FIRMS, FEATURES), edges


def crgnn() -> Contestant:
    x, edges = firm_graph()
    network = CRGNN(
        in_channels={"firm": FEATURES},
        relations=[relation for _, relation, _ in edges],
        node_type="firm",
        classes=3,
        width=WIDTH,
        depth=DEPTH,
    )
    return network, lambda: network({"firm": x}, edges)


def hgt_conv() -> Contestant:
    x, edges = firm_graph()
    first, last = nn.Linear(FEATURES, WIDTH), nn.Linear(WIDTH, 3)
    layers = [HGTConv(WIDTH, WIDTH, (["firm"], list(edges))) for _ in range(DEPTH)]

    def forward() -> Tensor:
        state = {"firm": first(x).relu()}
        for layer in layers:
            state = layer(state, edges)
        return last(state["firm"])

    return nn.ModuleList([first, *layers, last]), forward


PAIRS = {"attention": (attention, rgat_conv), "crgnn": (crgnn, hgt_conv)}


def measure(build: Callable[[], Contestant], device: str, steps: int) -> dict[str, float]:
    """The median training step after one to warm up, and the memory added to that of the imports."""
    torch.manual_seed(0)
    before = psutil.Process().memory_info().rss
    with torch.device(device):
        module, forward = build()
    optimiser, seconds = torch.optim.Adam(module.parameters(), fused=True), []
    for _ in range(steps + 1):
        started = time.perf_counter()
        optimiser.zero_grad()
        loss = forward().square().mean()
        loss.backward()
        optimiser.step()
        loss.item()  # waits for the GPU
        seconds.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    added = peak - before if device == "cpu" else torch.cuda.max_memory_allocated()
    return {"seconds": statistics.median(seconds[1:]), "added_gb": added / 1e9, "process_gb": peak / 1e9}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=PAIRS, default=list(PAIRS))
    arguments = parser.parse_args()
    for pair in map(PAIRS.__getitem__, arguments.only):
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            ours, theirs = (pool.submit(measure, f, arguments.device, arguments.steps).result() for f in pair)
        ratios = {
            "speed_ratio": theirs["seconds"] / ours["seconds"],
            "memory_ratio": theirs["added_gb"] / ours["added_gb"],
        }
        print(json.dumps({pair[0].__name__: ours, pair[1].__name__: theirs, **ratios}), flush=True)


if __name__ == "__main__":
    main()
