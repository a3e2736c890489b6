"""R-GCN-BKG and CRGNN as models."""

import logging
import math
from dataclasses import asdict
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch_geometric.data import HeteroData

from embeddings.device import free_bytes
from embeddings.vectors import node_vectors
from gnn.crgnn import CRGNN
from gnn.crgnn_conv import Ablation
from gnn.network import Network
from gnn.rgcn_bkg import RGCNBKG
from gnn.sampler import NeighbourSampler
from gnn.training import Loader
from risk.capacity import choose_fanout
from risk.inputs import Inputs
from risk.models.case_graph import Vocabulary, case_graph, category_links
from risk.models.encoder import Encoder
from risk.models.network import NetworkModel, NetworkSettings
from risk.sample import Sample

log = logging.getLogger(__name__)

#: Maps and rankings are drawn from at most this many cases.
_SHOWN = 1000


class GraphSettings(NetworkSettings):
    depth: int = Field(1, ge=1, le=4)
    dropout: float = Field(0.3, ge=0, lt=1)
    #: The most neighbours drawn per node and relation in training. Unset, all are used if they fit.
    fanout: int | None = Field(None, ge=1)


class GraphModel(NetworkModel):
    """Predictions always use whole neighbourhoods, so they do not vary from call to call."""

    def prepare(self, sample: Sample) -> None:
        encoder = Encoder.fit(sample.inputs.table, first=sample.inputs.nodes.columns)
        vocabulary = Vocabulary.fit(sample.inputs, encoder)
        self.setup |= {"encoder": asdict(encoder), "vocabulary": asdict(vocabulary)}

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(**self.setup["vocabulary"])

    def shape(self) -> dict[str, Any]:
        """The arguments that both networks take."""
        return {
            "in_channels": {
                "case": 2 + len(Encoder(**self.setup["encoder"]).columns),
                "party": 2 + self.vocabulary.figures,
            },
            "relations": self.vocabulary.relations,
            "node_type": "case",
            "classes": self.setup["classes"],
            **self.settings.model_dump(include={"width", "depth", "dropout"}),
        }

    def loader(self, inputs: Inputs) -> NeighbourSampler:
        data = case_graph(inputs, Encoder(**self.setup["encoder"]), self.vocabulary, self.torch_device)
        return NeighbourSampler(data, "case", depth=self.settings.depth)

    def training_loader(self, inputs: Inputs) -> tuple[Loader, Loader]:
        exact, options = self.loader(inputs), self.settings
        fanout = options.fanout or choose_fanout(
            partial(exact.edges_per_batch, options.batch_size),
            batches=math.ceil(len(inputs.table) / options.batch_size),
            width=options.width,
            features=exact.data["party"].x.shape[1],
            free=free_bytes(exact.device),
        )
        if not fanout:
            return exact, exact
        log.info("Training on sampled neighbourhoods: at most %d neighbours of each kind", fanout)
        return partial(exact, fanout=fanout), exact

    def shown(self, inputs: Inputs) -> tuple[np.ndarray, HeteroData]:
        """Some cases spread evenly through ``inputs``, and their batch."""
        rows = np.unique(np.linspace(0, len(inputs.table) - 1, _SHOWN).astype(int))
        return rows, self.loader(inputs.take(rows))(self.tensor(np.arange(len(rows))))


class RgcnSettings(GraphSettings):
    heads: Literal[1, 2, 4, 8] = 2
    bases: int = Field(8, ge=1, le=256)
    #: Set, each head's weights are block-diagonal with this many blocks, and not a mix of bases.
    blocks: int | None = Field(None, ge=1)
    embedding: Literal["transd", "transe", "transh"] = "transd"
    embedding_steps: int = Field(100, ge=1)


class RgcnBkg(GraphModel):
    """Only shared nodes keep their embeddings. A firm's own would not exist for a new issuer, and in an
    earlier cohort would hold later facts; it is described by its figures and by what it is linked to.
    """

    Options = RgcnSettings
    _embeddings: torch.Tensor | None = None

    def prepare(self, sample: Sample) -> None:
        super().prepare(sample)
        inputs, vocabulary = sample.inputs, self.vocabulary
        if not vocabulary.tokens:
            return
        values, uid = category_links(inputs), inputs.nodes["uid"]
        links = pd.concat([inputs.links.assign(uid=uid.iloc[inputs.links["source"]].array), values])
        firm = "Company:" + sample.cases["id"]
        ends = {"head": firm.iloc[links["target"]].array, "tail": links["uid"].array}
        vectors = node_vectors(
            pd.DataFrame({**ends, "relation": links["relation"].array}),
            vocabulary.tokens,
            model=self.settings.embedding,
            dim=self.settings.width,
            steps=self.settings.embedding_steps,
            seed=self.seed,
            device=self.torch_device,
        )
        plain = 3 * torch.eye(vocabulary.size - 1 - len(vectors), self.settings.width)
        self._embeddings = torch.cat([plain, vectors])

    def network(self) -> Network:
        blank = torch.zeros(self.vocabulary.size - 1, self.settings.width)
        return RGCNBKG(
            **self.shape(),
            vectors=blank if self._embeddings is None else self._embeddings,
            **self.settings.model_dump(include={"heads", "bases", "blocks"}),
        )

    @torch.no_grad()
    def tables(self, inputs: Inputs, ids: pd.Index) -> dict[str, pd.DataFrame]:
        """``factors``: each relation's share of attention."""
        _, batch = self.shown(inputs)
        shares = [network.factors(batch) for network in self.networks if isinstance(network, RGCNBKG)]
        weight = torch.stack(shares).mean(0).tolist()
        return {"factors": pd.DataFrame({"factor": self.vocabulary.relations, "weight": weight})}


class CrgnnSettings(GraphSettings):
    #: One of the paper's ablations.
    without: Ablation | None = None
    #: Set, the weight of feature attention is fixed, and not learnt.
    beta: float | None = None


class Crgnn(GraphModel):
    Options = CrgnnSettings

    def network(self) -> Network:
        options = self.settings
        tokens = self.vocabulary.size - 1
        return CRGNN(**self.shape(), tokens=tokens, without=options.without, beta=options.beta)

    def tables(self, inputs: Inputs, ids: pd.Index) -> dict[str, pd.DataFrame]:
        """``map``: the cases' hidden vectors, laid out by t-SNE."""
        from sklearn.manifold import TSNE

        rows, hidden = self._hidden(inputs)
        if len(np.unique(hidden, axis=0)) < 3:
            return {}
        layout = TSNE(perplexity=min(30, len(rows) / 3), max_iter=400, random_state=self.seed)
        x, y = layout.fit_transform(hidden).T
        return {"map": pd.DataFrame({"id": ids[rows], "x": x, "y": y})}

    def findings(self, sample: Sample) -> dict[str, float]:
        """How well k-means on the hidden vectors recovers the classes, averaged over twenty starts."""
        from sklearn.cluster import KMeans
        from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

        rows, hidden = self._hidden(sample.inputs)
        y, count = sample.y[rows], min(len(sample.classes), len(np.unique(hidden, axis=0)))
        found = [KMeans(count, n_init=1, random_state=start).fit_predict(hidden) for start in range(20)]
        measures = {"ari": adjusted_rand_score, "nmi": normalized_mutual_info_score}
        return {name: float(np.mean([score(y, each) for each in found])) for name, score in measures.items()}

    @torch.no_grad()
    def _hidden(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        rows, batch = self.shown(inputs)
        return rows, torch.cat([network.hidden(batch) for network in self.networks], dim=1).cpu().numpy()
