"""Print PyTorch-BigGraph's TransE training speed in triples a second, in its quickest pass.

embeddings_speed.py runs this in a process of its own, since BigGraph needs an old setuptools.
"""

import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import get_args

from torchbiggraph import schema
from torchbiggraph.config import parse_config
from torchbiggraph.converters.import_from_tsv import convert_input_data
from torchbiggraph.train import train_and_report_stats


def unpack_optional(hint: object) -> object:
    """BigGraph's own compares type hints by identity, which fails once typing's cache has turned over."""
    if type(None) not in get_args(hint):
        raise TypeError("Not an optional type")
    return get_args(hint)[0]


def main() -> None:
    schema.unpack_optional = unpack_optional
    path, (dim, batch, negatives, workers) = Path(sys.argv[1]), map(int, sys.argv[2:])
    with tempfile.TemporaryDirectory() as folder:
        config = parse_config(
            {
                "entity_path": folder,
                "edge_paths": [f"{folder}/edges"],
                "checkpoint_path": f"{folder}/model",
                "entities": {"all": {"num_partitions": 1}},
                "relations": [{"name": "all", "lhs": "all", "rhs": "all", "operator": "translation"}],
                "dynamic_relations": True,
                "comparator": "l2",
                "loss_fn": "softmax",
                "global_emb": False,
                "dimension": dim,
                "batch_size": batch,
                "num_batch_negs": negatives // 2,
                "num_uniform_negs": negatives // 2,
                "num_epochs": 3,
                "workers": workers,
                "hogwild_delay": 0,
                "eval_fraction": 0,
            }
        )
        paths = config.entity_path, config.edge_paths, [path]
        convert_input_data(
            config.entities, config.relations, *paths, lhs_col=0, rel_col=1, rhs_col=2, dynamic_relations=True
        )
        ends = [time.perf_counter() for _ in train_and_report_stats(config)]
    print(len(path.read_bytes().splitlines()) / min(later - earlier for earlier, later in pairwise(ends)))


if __name__ == "__main__":
    main()
