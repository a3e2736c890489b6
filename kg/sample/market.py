"""Generate a whole market and write it out."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from kg.errors import InputError
from kg.sample import accounts, records, ties
from kg.sample.firms import companies, draw_firms
from kg.sample.fortunes import simulate

#: Every generated file's name starts with this.
PREFIX = "generated-"
#: The guarantor that ``hub`` adds.
HUB = "Allround Credit Guarantee"

_FEWEST_FIRMS, _MOST_FIRMS = 20, 1_000_000
_RELATIONSHIPS_PER_FIRM = 50


def firms_for(relationships: int, hub: int = 0) -> int:
    """The number of firms whose market loads as about this many relationships, the hub's included."""
    return (relationships - hub) // _RELATIONSHIPS_PER_FIRM


def write_market(
    folder: str | Path,
    *,
    firms: int = 1000,
    seed: int = 0,
    hub: int = 0,
    format: Literal["csv", "parquet"] = "csv",
) -> list[Path]:
    """Write a generated market into ``folder``. Load the files with ``as_of=AS_OF``.

    ``hub`` adds the firm ``HUB`` with that many running guarantees. The same arguments give the same files.
    """
    if not _FEWEST_FIRMS <= firms <= _MOST_FIRMS:
        raise InputError(f"Choose from {_FEWEST_FIRMS} to {_MOST_FIRMS:,} firms, not {firms:,}.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for name, table in _tables(np.random.default_rng(seed), firms, hub).items():
        path = Path(folder, f"{PREFIX}{name}.{format}")
        {"csv": table.to_csv, "parquet": table.to_parquet}[format](path, index=False)
        paths.append(path)
    return paths


def _tables(rng: np.random.Generator, size: int, hub: int) -> dict[str, pd.DataFrame]:
    firms = draw_firms(rng, size)
    stakes, guarantees = ties.stakes(rng, firms), ties.guarantees(rng, firms)
    fortunes = simulate(rng, firms, pd.concat([stakes, guarantees]))
    # Nobody signs a guarantee with a firm that is already in default.
    first_failure = np.minimum(fortunes.failed[guarantees["head"]], fortunes.failed[guarantees["tail"]])
    signed = ties.named(guarantees[guarantees["start"] < first_failure], firms, "guarantor", "guaranteed")
    bonds = records.bonds(rng, firms, fortunes)
    controllers, officers = ties.controllers(rng, firms)
    return {
        "companies": companies(rng, firms),
        "bonds": bonds,
        "ratings": records.ratings(rng, firms, fortunes),
        "statements": accounts.statements(rng, firms, fortunes),
        "defaults": records.defaults(rng, fortunes, bonds),
        "ownership": pd.concat(
            [ties.named(stakes, firms, "owner", "owned").assign(owner_type="company"), controllers]
        ),
        "officers": officers,
        "branches": ties.branches(rng, firms),
        "supply": ties.named(ties.supplies(rng, firms), firms, "supplier", "customer"),
        "lawsuits": records.lawsuits(rng, firms, fortunes),
        "portfolios": records.portfolios(rng, fortunes, bonds),
        # Last, so that the hub changes no other file.
        "guarantees": pd.concat([signed, ties.hub_guarantees(rng, firms, HUB, hub)]),
    }
