"""What TransD's vectors add to R-GCN-BKG: `python benchmarks/embeddings_gain.py --data DIR`."""

import argparse
import statistics
from pathlib import Path

from embeddings_common import print_row
from models import BENCHMARKS, Benchmark, read

import risk
from kg.history import History

TASKS = ("issuer-default", "loan-dispute", "bankruptcy")


def auc(history: History, benchmark: Benchmark, embedding: str, seeds: int) -> str:
    """The mean test AUC and its standard deviation over the seeds."""
    options = {"as_of": benchmark.as_of, "baselines": False, "embedding": embedding}
    found = [
        risk.evaluate(history, "rgcn-bkg", benchmark.task, seed=seed, **options).metrics["test"]["auc"]
        for seed in range(seeds)
    ]
    return f"{statistics.mean(found):.3f} ± {statistics.pstdev(found):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    print_row(["Test AUC", "With TransD's vectors", "Without"], header=True)
    for name in TASKS:
        benchmark = BENCHMARKS[name]
        history = read(benchmark, options.data)
        print_row([name, *(auc(history, benchmark, each, options.seeds) for each in ("transd", "none"))])


if __name__ == "__main__":
    main()
