"""Which of a snapshot's facts are embedded, as numbered triples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from embeddings.queries import Domain
from embeddings.split import Split, hold_out
from kg.errors import StoreError
from kg.schema import RELATIONS, EdgeType
from kg.snapshot import Snapshot

#: A statement or lawsuit hangs off one firm and tells nothing by its links. Defaults and labels are
#: outcomes, and a portfolio is about the user and not about the issuer.
LEFT_OUT = ("Statement", "Lawsuit", "DefaultEvent", "Label", "Portfolio")

#: The property that tells apart relationships of one type that mean different things.
_QUALIFIERS = {"HAS_CATEGORY": "kind", "IN_INDUSTRY": "level", "LOCATED_IN": "level", "RATED": "scale"}
#: The property that divides a label into sets of values of which only one can answer a question.
_SUBTYPES = {"Category": "kind", "Rating": "scale"}


@dataclass(frozen=True)
class Facts:
    """Distinct triples. Entities and relations are sorted by name, so the order of loading does not show."""

    #: ``Label:id`` of each node that is in some triple.
    entities: pd.Index
    relations: pd.Index
    triples: Tensor
    domain: Domain
    #: Per triple: ``train``, ``valid`` or ``test``, as a triples folder gave it. Otherwise ``train``.
    parts: np.ndarray

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Facts":
        nodes = {label: frame for label, frame in sorted(snapshot.nodes.items()) if label not in LEFT_OUT}
        first = dict(zip(nodes, np.cumsum([0, *map(len, nodes.values())]), strict=False))
        frames = [
            _rows(kind, edges, first[kind.head], first[kind.tail])
            for kind, edges in snapshot.edges.items()
            if len(edges) and kind.head in nodes and kind.tail in nodes
        ]
        if not frames:
            raise StoreError(
                f"The graph has no links to embed as of {snapshot.as_of}. "
                "Load bonds, descriptions or ties, or choose a later --as-of."
            )
        rows = pd.concat(frames)
        rows["relation"], relations = pd.factorize(rows["relation"], sort=True)
        rows = rows.drop_duplicates().sort_values(["relation", "head", "tail", "part"])
        used, ends = np.unique(rows[["head", "tail"]].to_numpy(), return_inverse=True)
        triples = torch.from_numpy(np.stack([ends[:, 0], rows["relation"], ends[:, 1]], 1))
        uids = pd.Index([], dtype="str").append([f"{label}:" + frame.index for label, frame in nodes.items()])
        types = pd.concat([_types(label, frame) for label, frame in nodes.items()]).iloc[used]
        domain = Domain.observed(triples, torch.from_numpy(pd.factorize(types)[0]), len(relations))
        return cls(uids[used].rename(None), relations, triples, domain, rows["part"].to_numpy())

    def split(self, seed: int) -> Split:
        """A given split is kept. Whichever of ``valid`` and ``test`` it lacks is held out of the rest."""
        train, valid, test = (self.triples[self.parts == name] for name in ("train", "valid", "test"))
        if not len(train):
            raise StoreError("The graph has only validation and test triples. Load the train.txt too.")
        return hold_out(train, seed, valid=valid if len(valid) else None, test=test if len(test) else None)


def _rows(kind: EdgeType, edges: pd.DataFrame, first_head: int, first_tail: int) -> pd.DataFrame:
    if kind.relation == "RATED":
        # A grade that has been replaced no longer describes the firm.
        edges = edges.sort_values("date", kind="stable", na_position="first")
        edges = edges.drop_duplicates(["head", "agency", "scale"], keep="last")
    return pd.DataFrame(
        {
            "head": edges["head"] + first_head,
            "relation": _name(kind, edges),
            "tail": edges["tail"] + first_tail,
            "part": edges["split"].fillna("train") if kind.relation == "LINKS" else "train",
        }
    )


def _name(kind: EdgeType, edges: pd.DataFrame) -> "str | pd.Series":
    """Such as ``OWNS``, ``GUARANTEES Bond`` or ``HAS_CATEGORY Company ownership``."""
    if kind.relation == "LINKS":
        return edges["relation"]
    declared, name = RELATIONS[kind.relation], kind.relation
    for label, labels in (kind.head, declared.heads), (kind.tail, declared.tails):
        if "Bond" in labels and "Company" in labels:
            name += f" {label}"
    if kind.relation not in _QUALIFIERS:
        return name
    detail = edges[_QUALIFIERS[kind.relation]]
    if pd.api.types.is_float_dtype(detail):
        detail = detail.round().astype("Int64")
    return (f"{name} " + detail.astype("str")).fillna(name)


def _types(label: str, nodes: pd.DataFrame) -> pd.Series:
    if label in _SUBTYPES:
        return f"{label} " + nodes[_SUBTYPES[label]].fillna("")
    return pd.Series(label, index=nodes.index, dtype="str")
