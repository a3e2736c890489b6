"""From inputs to the tensors of a graph network, by a vocabulary fitted on training cases alone."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import torch
from torch_geometric.data import HeteroData

from kg.columns import labels_of, positions
from risk.features.ties import PARTIES
from risk.inputs import Inputs
from risk.models.encoder import Encoder

#: A party or a category's value has its own embedding if this many training cases link to it.
_LEAST_CASES = 20
_MOST_TOKENS = 5000


@dataclass(frozen=True)
class Vocabulary:
    """Token 0 is a case, and the next are parties known only by their label. ``tokens`` follow."""

    relations: list[str]
    #: The uids of well-connected parties, and ``category=value`` for provinces, industries and the like.
    tokens: list[str]
    #: How many of the encoder's leading columns the parties have.
    figures: int

    @classmethod
    def fit(cls, inputs: Inputs, encoder: Encoder) -> "Vocabulary":
        values = category_links(inputs)
        counts = pd.concat([inputs.nodes["uid"].iloc[inputs.links["source"]], values["uid"]]).value_counts()
        common = counts[counts >= _LEAST_CASES].sort_index().nlargest(_MOST_TOKENS)
        relations = {
            *inputs.links["relation"].unique(),
            *inputs.edges["relation"].unique(),
            *values["relation"].unique(),
        }
        return cls(
            sorted(relations) or ["none"], list(common.index), sum(c in inputs.nodes for c in encoder.knots)
        )

    @property
    def size(self) -> int:
        return 1 + len(PARTIES) + len(self.tokens)


def category_links(inputs: Inputs) -> pd.DataFrame:
    """``target``, ``relation`` and ``uid`` of the edges from shared values to cases.

    Values only send: a province must not carry one firm's troubles to five hundred others.
    """
    parts = [pd.DataFrame({"target": np.zeros(0, int), "relation": "", "uid": ""})]
    for name, values in inputs.table.select_dtypes(exclude="number").items() if inputs.linked else ():
        known = values.dropna().astype(str)
        parts.append(
            pd.DataFrame({"target": known.index, "relation": name, "uid": (f"{name}=" + known).array})
        )
    return pd.concat(parts, ignore_index=True)


def case_graph(inputs: Inputs, encoder: Encoder, vocabulary: Vocabulary, device: torch.device) -> HeteroData:
    """Nodes are the parties, then one for each token. Unknown relations and values are passed over.

    The first two features are whether a party has defaulted and its log degree, as attention cannot count.
    Parties have only the encoder's leading columns.
    """
    parties, tokens = inputs.nodes, vocabulary.tokens
    named = positions(parties["uid"], tokens)
    kind = positions(labels_of(parties["uid"]), PARTIES)
    token = 1 + np.concatenate(
        [np.where(named < 0, kind, len(PARTIES) + named), len(PARTIES) + np.arange(len(tokens))]
    )

    figures = Encoder(dict(islice(encoder.knots.items(), vocabulary.figures)), {})
    degree = np.log1p(parties["degree"])
    x = np.column_stack([3 * parties["defaulted"].fillna(0), degree]).astype("float32")
    x = np.pad(np.hstack([x, figures.matrix(parties)]), ((0, len(tokens)), (0, 0)))

    values = category_links(inputs)
    values = values.assign(source=len(parties) + positions(values["uid"], tokens))

    def tensor(array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(device)

    data = HeteroData()
    data["case"].x = tensor(encoder.matrix(inputs.table, pad=(2, 0)))
    data["party"].x, data["party"].token = tensor(x), tensor(token)
    links = pd.concat([inputs.links, values[values["source"] >= len(parties)]])
    for target, edges in ("case", links), ("party", inputs.edges):
        for relation, group in edges.groupby("relation", observed=True):
            ends = group[["source", "target"]].to_numpy("int64", copy=True)
            data["party", relation, target].edge_index = tensor(ends.T)
    return data
