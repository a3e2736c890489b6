"""The CRGNN paper's tables on SMEsD: `python benchmarks/models_crgnn.py --data DIR`.

PyG's own layers, the three ablations, the beta sweep and sampled training all go through one trainer.
They get the paper's inputs: features summarised from neighbours are hidden, so each must find its own.
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from models import BENCHMARKS, read, summary
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, HANConv, HGTConv, RGCNConv

import risk
from gnn.crgnn import CRGNN
from gnn.network import Network
from kg.history import History
from risk.models.graph_networks import Crgnn
from risk.tasks import parse_task

LABEL = "loan-dispute"


class Stock(nn.Module):
    """One of PyG's layers in the place of CRGNN's contagion layer, with the node's own state added."""

    def __init__(self, name: str, width: int, relations: int) -> None:
        super().__init__()
        self.kinds = [("node", f"r{k}", "node") for k in range(relations)]
        layers: dict[str, Callable[[], nn.Module]] = {
            "GCN": partial(GCNConv, width, width),
            "GAT": partial(GATConv, width, width // 2, heads=2),
            "R-GCN": partial(RGCNConv, width, width, relations),
            "HAN": partial(HANConv, width, width, (["node"], self.kinds), heads=2),
            "HGT": partial(HGTConv, width, width, (["node"], self.kinds), heads=2),
        }
        self.layer = layers[name]()

    def forward(self, ends: tuple[Tensor, Tensor], index: Tensor, edge_type: Tensor, _: Any) -> Tensor:
        x, targets = ends
        if isinstance(self.layer, HANConv | HGTConv):
            typed = {kind: index[:, edge_type == k] for k, kind in enumerate(self.kinds)}
            out = self.layer({"node": x}, typed)["node"]
        else:
            out = self.layer(x, index, *([edge_type] if isinstance(self.layer, RGCNConv) else []))
        return (x + out)[: len(targets)].relu()


class StockModel(Crgnn):
    def network(self) -> Network:
        network, shape = super().network(), self.shape()
        assert isinstance(network, CRGNN)
        layers = [Stock(self.name, shape["width"], network.num_relations) for _ in network.layers]
        network.layers = nn.ModuleList(layers)
        return network


VARIANTS: dict[str, dict[str, Any]] = {
    **{name: {} for name in ("GCN", "GAT", "R-GCN", "HAN", "HGT", "crgnn")},
    **{
        f"crgnn without {part}": {"without": part}
        for part in ("relations", "transformer", "feature-attention")
    },
    **{f"crgnn beta {beta}": {"beta": beta} for beta in (0.01, 0.1, 0.5, 1, 10, 100)},
    "crgnn fanout 2": {"fanout": 2},
    "crgnn depth 2": {"depth": 2},
    "crgnn depth 2 fanout 2": {"depth": 2, "fanout": 2},
}


def trial(history: History, variant: str, seed: int) -> dict[str, float]:
    kind = Crgnn if variant.startswith("crgnn") else StockModel
    model = kind(variant, {}, seed=seed, device="cpu")
    task = parse_task({"name": LABEL, "kind": "label", "label": LABEL, "hide": ["ties"]})
    found = risk.evaluate(history, model, task, seed=seed, baselines=False, **VARIANTS[variant]).metrics[
        "test"
    ]
    return {name: found[name] for name in ("auc", "accuracy", "f1", "ari", "nmi")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    history = read(BENCHMARKS[LABEL], arguments.data)
    for variant in VARIANTS:
        trials = [trial(history, variant, seed) for seed in range(arguments.seeds)]
        print(json.dumps({"model": variant, **summary(trials)}), flush=True)


if __name__ == "__main__":
    main()
