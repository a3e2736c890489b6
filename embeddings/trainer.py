"""Training: a softmax over the distances to shared negatives, and Adagrad on the rows a step touched."""

from collections.abc import Iterator, Mapping
from itertools import islice

import torch
from torch import Tensor

from embeddings.cuda_graphs import CudaGraphs
from embeddings.device import product_dtype
from embeddings.embedding import Embedding, take
from embeddings.interactions import Rows, join, square
from embeddings.loss import cross_entropy
from embeddings.negatives import EXCLUDED, Negatives
from embeddings.queries import Domain, both_ways
from embeddings.recipe import Recipe
from embeddings.sketch import sketch
from embeddings.storage import under


class Trainer:
    """Moves ``embedding`` in place, on its device. ``average`` is its running mean, and ranks better.

    The cost of a step depends on the recipe and not on the size of the graph.
    """

    def __init__(self, embedding: Embedding, domain: Domain, recipe: Recipe, seed: int) -> None:
        self.embedding, self.recipe, self.seed = embedding, recipe, seed
        self.device = embedding.device
        self.domain = domain.to(self.device)
        self.dtype = product_dtype(self.device)
        self.average = embedding.map(torch.clone)
        #: Adagrad's sums of squared gradients, one per row. A row whose sum is infinite stays put.
        self.sums = {name: table.new_zeros(len(table), 1) for name, table in embedding.tables().items()}
        self.epochs = 0
        self.averaged = 0

    @classmethod
    def start(
        cls, model: str, triples: Tensor, domain: Domain, recipe: Recipe, *, seed: int, device: torch.device
    ) -> "Trainer":
        """A new model, sketched from ``triples`` and ready to learn them."""
        embedding = Embedding.random(model, domain, dim=recipe.dim, seed=seed).to(device)
        trainer = cls(embedding, domain, recipe, seed).learn(triples)
        sketch(embedding, trainer.queries, trainer.negatives.answers(), recipe.length)
        for sums in trainer.sums.values():
            sums.fill_(recipe.warmth)
        return trainer

    def learn(self, triples: Tensor) -> "Trainer":
        """From now on, fit these ``[n, 3]`` triples."""
        recipe = self.recipe
        self.queries = both_ways(triples.to(self.device))
        self.negatives = Negatives(
            self.queries, self.domain, count=recipe.negatives, correction=recipe.correction
        )
        anchor, _, answer = self.queries.T
        question = self.negatives.question
        weight = anchor.bincount()[anchor].float() ** -recipe.hub_discount
        weight *= (self.negatives.answers() + 2) ** -recipe.answer_discount
        self.weight = (weight / weight.mean())[:, None]
        # The logit offsets of the true answer and of the anchor, which is no negative if it is an answer.
        reflexive = torch.isin(question, question[anchor == answer])
        self.offset = torch.stack(
            [torch.full_like(weight, -recipe.margin), torch.where(reflexive, EXCLUDED, recipe.anchor_bias)], 1
        )
        self.launch = CudaGraphs()
        return self

    def go_on_from(self, embedding: Embedding, recipe: Recipe, triples: Tensor) -> None:
        """Change course: start from these parameters, and let the average follow quickly."""
        for name, table in embedding.tables().items():
            self.embedding.tables()[name].copy_(table)
            self.average.tables()[name].copy_(table)
        self.recipe, self.averaged = recipe, 2
        self.learn(triples)

    def state(self) -> dict[str, Tensor]:
        """Everything that training changes."""
        now, average = self.embedding.tables(), self.average.tables()
        counts = torch.tensor([self.epochs, self.averaged])
        return under("now", now) | under("average", average) | under("sums", self.sums) | {"counts": counts}

    def resume(self, state: Mapping[str, Tensor]) -> None:
        """Take up the :meth:`state` of a trainer of the same triples."""
        for name, table in self.state().items():
            table.copy_(state[name])
        self.epochs, self.averaged = state["counts"].tolist()

    def batches(self, among: Tensor | None = None) -> Iterator[tuple[Tensor, Tensor]]:
        """This pass's steps: positions in ``queries``, both ways of each triple, and the negatives."""
        generator = torch.Generator(self.device).manual_seed((self.seed * 100_003 + self.epochs) % 2**63)
        count = len(self.queries) // 2
        order = torch.randperm(
            count if among is None else len(among), generator=generator, device=self.device
        )
        batches = (order if among is None else among[order]).split(self.recipe.batch)
        for batch, drawn in zip(batches, self.negatives.draw(len(batches), generator), strict=True):
            yield torch.cat([batch, batch + count]), drawn

    def epoch(self, *, among: Tensor | None = None) -> float:
        """One pass over the triples, or those at ``among``. Returns the mean loss."""
        batches = islice(self.batches(among), self.recipe.steps)
        loss = torch.stack([self.step(*batch) for batch in batches]).mean()
        share = 1 - min(self.recipe.inertia, self.averaged / (self.averaged + 3))
        for name, table in self.embedding.tables().items():
            self.average.tables()[name].lerp_(table, share)
            self.sums[name] *= self.recipe.memory
        self.epochs += 1
        self.averaged += 1
        return float(loss)

    def step(self, batch: Tensor, drawn: Tensor) -> Tensor:
        """Learn from one of :meth:`batches`. Returns its mean loss."""
        queries = self.queries.index_select(0, batch)
        bias = self.negatives.bias(batch, queries, drawn, self.dtype)
        return self.launch(self._update, batch, queries, drawn, bias)

    @torch.enable_grad()
    def _update(self, batch: Tensor, queries: Tensor, drawn: Tensor, bias: Tensor) -> Tensor:
        embedding, form, recipe = self.embedding, self.embedding.form, self.recipe
        half = len(batch) // 2
        weight = self.weight.index_select(0, batch)
        anchor_ids, relation_ids, _ = queries.T.contiguous()
        anchor = _leaves(embedding.entity, anchor_ids)
        negative = _leaves(embedding.entity, drawn)
        free = _leaves(embedding.relation, relation_ids)

        relation = form.constrain(free)
        # Each query's answer is the anchor of the same triple asked the other way.
        answer = {name: rows.roll(half, 0) for name, rows in anchor.items()}
        point = form.project(anchor, relation) + relation["translation"]
        own = torch.cat([square(point - form.project(answer, relation)), square(relation["translation"])], 1)
        shared = form.compare(
            join(form.query_terms(point, relation), self.dtype),
            join(form.candidate_terms(negative), self.dtype),
            relation,
        )
        loss = cross_entropy(
            own=own,
            offset=self.offset.index_select(0, batch),
            shared=shared,
            bias=bias,
            weight=weight,
        )
        loss.backward()

        with torch.no_grad():
            vector = anchor["vector"]
            _gradient(vector).addcmul_(vector, weight + weight.roll(half, 0), value=recipe.decay / 2)
            self._descend(embedding.entity, anchor, anchor_ids)
            self._descend(embedding.entity, negative, drawn)
            self._descend(embedding.relation, free, relation_ids)
        return loss.detach() / len(batch)

    def _descend(self, tables: Rows, rows: Rows, ids: Tensor) -> None:
        recipe = self.recipe
        rates = {"vector": recipe.rate, "shift": recipe.shift_rate, "translation": recipe.relation_rate}
        for name, leaf in rows.items():
            gradient = _gradient(leaf)
            sums = self.sums[name].index_add_(0, ids, square(gradient))
            size = (
                sums.index_select(0, ids).add_(1e-8).rsqrt_().mul_(-rates.get(name, recipe.projection_rate))
            )
            tables[name].index_add_(0, ids, gradient.mul_(size))


def _leaves(tables: Rows, ids: Tensor) -> Rows:
    return {name: rows.requires_grad_() for name, rows in take(tables, ids).items()}


def _gradient(leaf: Tensor) -> Tensor:
    assert leaf.grad is not None
    return leaf.grad
