"""The firms nearest to one firm, through Neo4j's vector index or from a run. Nothing here needs torch."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, Any

import cypher
from kg.errors import InputError, StoreError
from kg.language import t
from kg.search import find
from kg.values import native
from risk import runs

if TYPE_CHECKING:
    import pandas as pd

    from kg.graph import Graph

MAX_LIMIT = 1000
_INDEXES = {"Company": "company_embedding", "Entity": "entity_embedding"}
#: The index is approximate and also holds non-issuers, so it is asked for more than is wanted.
_SURPLUS = 10
_MOST_ASKED = 100_000


def similar(graph: Graph, name: str, limit: int = 10, *, issuers_only: bool = True) -> list[dict[str, Any]]:
    """Rows of ``id``, ``name``, ``similarity`` (the cosine), ``pd``, ``scored_on`` and ``shares``.

    The nearest is first. ``pd`` is the one on the node, and None for a firm in default. ``shares`` names what
    both are linked to. Where no firm is an issuer, all firms count.
    """
    check_limit(limit)
    uid = resolve(graph, name)
    label = uid.partition(":")[0]
    if label not in _INDEXES:
        raise InputError(t("{name!r} is a {kind}. Name a firm.", name=name, kind=t(label).lower()))
    state = graph.store.read(cypher.statement("embedding/state"), uid=uid)[0]
    if not state["embedded"]:
        raise StoreError(
            t(
                "{name!r} has no embedding. Run `kg-train transd`, or `kg embeddings update` if it is new. "
                "A firm needs a link to get one.",
                name=name,
            )
        )
    graph.store.read(cypher.statement("embedding/await_index"), index=_INDEXES[label])
    only = issuers_only and label == "Company" and state["issuers"]
    asked = max(_SURPLUS * limit, 100)
    while True:
        found = graph.store.read(
            cypher.statement("embedding/similar"),
            uid=uid,
            index=_INDEXES[label],
            asked=asked,
            issuers_only=only,
            limit=limit,
        )[0]
        if len(found["rows"]) == limit or found["searched"] < asked or asked >= _MOST_ASKED:
            return [
                {key: native(row[key]) for key in ("id", "name", "similarity", "pd", "scored_on", "shares")}
                for row in found["rows"]
            ]
        asked *= _SURPLUS


def firm_vectors(graph: Graph, day: date) -> pd.DataFrame:
    """By id, the firms' vectors at length 1, from an embedding that knew nothing later than ``day``.

    That is the current one, or else the latest that once was. There are no rows if there is none.
    """
    import numpy as np
    import pandas as pd

    current, published = runs.current(graph, "embedding"), runs.published_ids(graph)
    embeddings = [run for run in runs.list_runs(graph.home) if run.writes == "embedding"]
    usable = [run for run in embeddings if run.id in published and run.as_of <= day]
    if not usable:
        return pd.DataFrame(index=pd.Index([], dtype="str"))
    run = max(usable, key=lambda run: (run == current, run.as_of, run.created))
    rows = pd.read_parquet(run.folder / "scores.parquet", filters=[("label", "==", "Company")])
    vectors = rows.drop(columns="label").set_index("id")
    return vectors.div(np.linalg.norm(vectors, axis=1), axis="index")


def resolve(graph: Graph, name: str) -> str:
    """The ``Label:id`` of an entity of a triples file, or of a party as ``kg.search.find`` knows it."""
    uid = f"Entity:{name}"
    return (
        uid if graph.store.read(cypher.statement("embedding/state"), uid=uid) else find(graph.store, name).uid
    )


def check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_LIMIT:
        raise InputError(t("--limit must be between 1 and {most}, not {limit}.", most=MAX_LIMIT, limit=limit))
