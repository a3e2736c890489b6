"""R-GCN-BKG and CRGNN as models."""

import logging
import math
from dataclasses import asdict
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field

from embeddings import node_vectors
from embeddings.device import free_bytes
from gnn.contagion import Ablation
from gnn.crgnn import CRGNN
from gnn.neighbourhood import Batch, CaseGraph
from gnn.network import Network
from gnn.rgcn_bkg import RGCNBKG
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
        self.setup |= {"encoder": asdict(encoder), "vocabulary": asdict(Vocabulary.fit(sample.inputs))}

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(**self.setup["vocabulary"])

    def shape(self) -> dict[str, int]:
        """The arguments that both networks take."""
        return {
            "features": 2 + len(Encoder(**self.setup["encoder"]).columns),
            "relations": len(self.vocabulary.relations),
            "classes": self.setup["classes"],
            **self.settings.model_dump(include={"width", "depth", "dropout"}),
        }

    def graph(self, inputs: Inputs) -> CaseGraph:
        return case_graph(inputs, Encoder(**self.setup["encoder"]), self.vocabulary, self.torch_device)

    def loader(self, inputs: Inputs) -> Loader:
        return partial(self.graph(inputs).batch, depth=self.settings.depth)

    def training_loader(self, inputs: Inputs) -> tuple[Loader, Loader]:
        graph, options = self.graph(inputs), self.settings
        exact = partial(graph.batch, depth=options.depth)
        fanout = options.fanout or choose_fanout(
            partial(graph.edges_per_batch, options.batch_size, depth=options.depth),
            batches=math.ceil(len(graph.case_x) / options.batch_size),
            width=options.width,
            features=graph.case_x.shape[1],
            free=free_bytes(graph.x.device),
        )
        if not fanout:
            return exact, exact
        log.info("Training on sampled neighbourhoods: at most %d neighbours of each kind", fanout)
        return partial(exact, fanout=fanout), exact

    def shown(self, inputs: Inputs) -> tuple[np.ndarray, Batch]:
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
        entity, names = pd.factorize(
            pd.concat([pd.Series(vocabulary.tokens), firm.iloc[links["target"]], links["uid"]])
        )
        head, tail = np.split(entity[len(vocabulary.tokens) :], 2)
        triples = pd.DataFrame(
            {"h": head, "r": pd.Index(vocabulary.relations).get_indexer(links["relation"]), "t": tail}
        )
        vectors = node_vectors(
            triples.drop_duplicates().to_numpy(copy=True),
            entities=len(names),
            relations=len(vocabulary.relations),
            model=self.settings.embedding,
            dim=self.settings.width,
            steps=self.settings.embedding_steps,
            seed=self.seed,
            device=self.torch_device,
        )[: len(vocabulary.tokens)]
        plain = torch.eye(vocabulary.size - len(vectors), self.settings.width)
        self._embeddings = torch.cat([plain, torch.nn.functional.normalize(vectors - vectors.mean(0))]) * 3

    def network(self) -> Network:
        blank = torch.zeros(self.vocabulary.size, self.settings.width)
        return RGCNBKG(
            **self.shape(),
            embeddings=blank if self._embeddings is None else self._embeddings,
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
        return CRGNN(**self.shape(), tokens=self.vocabulary.size, without=options.without, beta=options.beta)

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
        return rows, torch.cat([network(batch) for network in self.networks], dim=1).cpu().numpy()
