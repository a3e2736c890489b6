"""Test ranks of the three models on a triples folder, with the fit that `kg-train` runs."""

import logging
import time

import torch
from embeddings_common import parser, print_row, read_folder

from embeddings.evaluation import evaluate
from embeddings.fitting import Fit
from embeddings.recipe import recipes

RANKS = ("mrr", "hits_at_1", "hits_at_3", "hits_at_10")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--recipe", choices=["default", "best"], default="default")
    options = arguments.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    split, domain = read_folder(options.data)
    tried = recipes(entities=domain.entities, triples=len(split.train), effort=options.recipe)
    print(
        f"{options.data.name}, {options.recipe} recipe, {options.device}, {torch.get_num_threads()} threads"
    )
    names = "Model", "MRR", "Hits@1", "Hits@3", "Hits@10", "Accuracy", "Validation MRR", "Best pass"
    print_row([*names, "Seconds", "CPU seconds"], header=True)
    for model in options.models:
        wall, processor = time.perf_counter(), time.process_time()
        fit = Fit(model, split, domain, tried, device=options.device)
        fit.run()
        metrics = evaluate(fit.model, fit.split, fit.truths, seed=0)
        fit.finish()
        scores = [*(metrics["test"][name] for name in (*RANKS, "accuracy")), metrics["valid"]["mrr"]]
        best = f"{fit.progress.best_epoch} of {len(fit.progress.choices)}, {fit.recipe.name}"
        seconds = round(time.perf_counter() - wall), round(time.process_time() - processor)
        print_row([model, *(f"{score:.3f}" for score in scores), best, *seconds])
    print_row(["frequency", *(f"{metrics['baseline'][name]:.3f}" for name in RANKS), *[""] * 5])


if __name__ == "__main__":
    main()
