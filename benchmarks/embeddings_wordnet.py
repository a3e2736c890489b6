"""Write a sparse triples folder from WordNet 3.0 (Princeton University), in the manner of WN18RR.

It keeps one direction of each pair of inverse pointers, and the synsets with at least three links.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

SYMMETRIC = {"+": "derivation", "^": "also_see", "$": "verb_group"}
POINTERS = SYMMETRIC | {"@": "hypernym", "@i": "instance", "%m": "member", "%p": "part"}
POINTERS |= {";c": "topic", "-r": "region", "-u": "usage"}
HELD_OUT = 3000


def pointers(folder: Path) -> Iterator[tuple[str, str, str]]:
    for name, letter in {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}.items():
        for line in (folder / f"data.{name}").read_text(encoding="latin-1").splitlines():
            if line.startswith(" "):
                continue
            fields = line.split()
            start = 5 + 2 * int(fields[3], 16)
            for at in range(start, start + 4 * int(fields[start - 1]), 4):
                symbol, offset, part = fields[at : at + 3]
                yield letter + fields[0], symbol, part.replace("s", "a") + offset


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--data", type=Path, required=True, help="WordNet's folder with data.noun")
    arguments.add_argument("--out", type=Path, required=True)
    options = arguments.parse_args()
    rows = pd.DataFrame(sorted(set(pointers(options.data))), columns=["head", "relation", "tail"])
    rows = rows[rows["relation"].isin(POINTERS) & (rows["head"] != rows["tail"])]
    degree = pd.concat([rows["head"], rows["tail"][~rows["relation"].isin(SYMMETRIC)]]).value_counts()
    kept = degree.index[degree >= 3]
    rows = rows[rows["head"].isin(kept) & rows["tail"].isin(kept)].sample(frac=1, random_state=0)
    rows["relation"] = rows["relation"].map(POINTERS)
    options.out.mkdir(parents=True, exist_ok=True)
    parts = {"valid": rows[:HELD_OUT], "test": rows[HELD_OUT : 2 * HELD_OUT], "train": rows[2 * HELD_OUT :]}
    for name, part in parts.items():
        part.to_csv(options.out / f"{name}.txt", sep="\t", header=False, index=False)


if __name__ == "__main__":
    main()
