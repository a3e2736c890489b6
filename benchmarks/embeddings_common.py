"""What the embedding benchmarks share: a triples folder as tensors, and Markdown tables."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import torch

from embeddings.device import choose
from embeddings.interactions import MODELS
from embeddings.queries import Domain
from embeddings.split import Split


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=Path, required=True, help="holds train.txt, valid.txt and test.txt")
    arguments.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    arguments.add_argument("--device", type=choose, default="cpu")
    return arguments


def read_folder(folder: Path) -> tuple[Split, Domain]:
    parts = [
        pd.read_csv(folder / f"{name}.txt", sep="\t", names=["head", "relation", "tail"], dtype=str)
        for name in ("train", "valid", "test")
    ]
    rows = pd.concat(parts)
    ends, entities = pd.factorize(rows[["head", "tail"]].to_numpy().ravel(), sort=True)
    kinds, relations = pd.factorize(rows["relation"], sort=True)
    triples = torch.stack([torch.tensor(column) for column in (ends[::2], kinds, ends[1::2])], 1)
    return Split(*triples.split([len(part) for part in parts])), Domain.untyped(len(entities), len(relations))


def print_row(cells: Sequence[object], *, header: bool = False) -> None:
    if header:
        print()
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    if header:
        print("|---" * len(cells) + "|")
