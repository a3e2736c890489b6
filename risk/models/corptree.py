"""CorpTree as a model."""

import numpy as np
import pandas as pd
import torch
from pydantic import Field

from gnn.corptree import CorpTree, Trees, similarity, spanning_trees
from gnn.network import Network
from gnn.training import Loader
from kg.errors import InputError
from risk.features import aligned, factor_of, is_lag
from risk.inputs import Inputs
from risk.models.encoder import normal_scores
from risk.models.network import NetworkModel, NetworkSettings
from risk.sample import Sample

MAX_INDICATORS = 100
_FIRMS_AT_ONCE = 1024


class CorpTreeSettings(NetworkSettings):
    folds: int = Field(3, ge=2, le=20)
    steps: int = Field(600, ge=1, le=1_000_000)
    batch_size: int = Field(64, ge=16, le=65_536)
    penalty: float = Field(0.001, ge=0)
    learning_rate: float = Field(0.005, gt=0, le=1)
    smote: float = Field(0.0, ge=0, le=1)
    cycles: int = Field(2, ge=1)
    max_degree: int = Field(7, ge=2)
    #: The share of vertices that each pooling keeps.
    ratio: float = Field(0.8, gt=0, le=1)


class CorpTreeModel(NetworkModel):
    """Every indicator is a vertex. A missing year takes the nearest known value, or the median."""

    Options = CorpTreeSettings
    uses_graph = False
    years = 8

    def prepare(self, sample: Sample) -> None:
        table = sample.inputs.table
        names = list(dict.fromkeys(factor_of(column) for column in table if is_lag(column)))
        if not 2 <= len(names) <= MAX_INDICATORS:
            raise InputError(
                f"corptree needs 2 to {MAX_INDICATORS} indicators in annual statements, "
                f"and found {len(names)}. Load statements, or choose another model."
            )
        self.setup["knots"] = {
            name: normal_scores(self._years(table, name).to_numpy().ravel()) for name in names
        }

    def network(self) -> Network:
        return CorpTree(
            indicators=len(self.setup["knots"]),
            years=self.years,
            classes=self.setup["classes"],
            width=self.settings.width,
            ratio=self.settings.ratio,
        )

    def loader(self, inputs: Inputs) -> Loader:
        series, parent = self._trees(inputs)
        return lambda cases: Trees(series[cases], parent[cases])

    def tables(self, inputs: Inputs, ids: pd.Index) -> dict[str, pd.DataFrame]:
        """``trees``: every case's edges, each with the cosine between its two series."""
        series, parent = self._trees(inputs)
        names = pd.Index(self.setup["knots"])
        weight = similarity(series).gather(2, parent[..., None])[:, 1:].flatten()
        edges = {
            "id": ids.repeat(len(names) - 1),
            "parent": names[parent[:, 1:].flatten().cpu().numpy()],
            "child": np.tile(names[1:], len(ids)),
            "weight": weight.cpu().numpy(),
        }
        return {"trees": pd.DataFrame(edges)}

    def _years(self, table: pd.DataFrame, name: str) -> pd.DataFrame:
        return aligned(table, [*(f"{name}:lag_{lag}" for lag in range(self.years - 1, 0, -1)), name])

    def _trees(self, inputs: Inputs) -> Trees:
        columns = [
            np.interp(self._years(inputs.table, name).ffill(axis=1).bfill(axis=1).to_numpy(float), *knots)
            for name, knots in self.setup["knots"].items()
        ]
        series = self.tensor(np.nan_to_num(np.stack(columns, axis=1, dtype="float32")))
        parents = [
            spanning_trees(part, self.settings.max_degree).parent for part in series.split(_FIRMS_AT_ONCE)
        ]
        return Trees(series, torch.cat(parents))
