"""How good a model is: ranks beside a frequency baseline, per relation, and triple classification."""

from typing import Any

import torch
from torch import Tensor

from embeddings.embedding import Costs, Embedding
from embeddings.queries import Lists, Truths, both_ways
from embeddings.ranking import Scorer, ranks
from embeddings.split import Split

_TRIES = 16
#: A relation with fewer validation cases uses the threshold of all relations together.
_FEWEST_CASES = 10


def rank_metrics(found: Tensor) -> dict[str, float]:
    found = found.double()
    hits = {f"hits_at_{k}": float((found <= k).double().mean()) for k in (1, 3, 10)}
    return {"mrr": float(found.reciprocal().mean()), **hits, "mean_rank": float(found.mean())}


def frequency_baseline(train: Tensor, relations: int) -> Scorer:
    """Ranks entities by how often they answer the relation in training, whoever asks."""
    _, relation, answer = both_ways(train).unbind(1)
    pairs, counts = (answer * 2 * relations + relation).unique(return_counts=True)
    by_relation = Lists(pairs % (2 * relations), torch.arange(len(pairs), device=train.device), 2 * relations)

    def scorer(candidates: Tensor) -> Costs:
        column = torch.searchsorted(candidates, pairs // (2 * relations))

        def costs(queries: Tensor) -> Tensor:
            asked, row = queries[:, 1].unique(return_inverse=True)
            owner, pair = by_relation.of(asked)
            table = torch.zeros(len(asked), len(candidates), device=train.device)
            table[owner, column[pair]] = -counts[pair].float()
            return table.index_select(0, row)

        return costs

    return scorer


def evaluate(embedding: Embedding, split: Split, truths: Truths, seed: int) -> dict[str, Any]:
    """``valid``, ``test`` and ``baseline`` metrics, and a row per test relation, which is given by number."""
    parts = {name: part for name, part in {"valid": split.valid, "test": split.test}.items() if len(part)}
    found = {name: ranks(embedding.costs, part, truths) for name, part in parts.items()}
    metrics: dict[str, Any] = {
        name: rank_metrics(found[name]) | {"triples": len(parts[name])} for name in parts
    }
    if "test" not in parts:
        return metrics
    usual = ranks(frequency_baseline(split.train, truths.domain.relations), split.test, truths)
    metrics["baseline"] = rank_metrics(usual)
    if "valid" in parts and (accuracy := classification_accuracy(embedding, split, truths, seed)) is not None:
        metrics["test"]["accuracy"] = accuracy
    candidates = truths.domain.candidates().view(-1, 2).tolist()
    ours, usual, relation = found["test"].cpu(), usual.cpu(), split.test[:, 1].cpu()
    metrics["relations"] = []
    for number in relation.unique().tolist():
        chosen = relation == number
        row = {"relation": number, "triples": int(chosen.sum()), **rank_metrics(ours[:, chosen])}
        row |= {f"baseline_{name}": value for name, value in rank_metrics(usual[:, chosen]).items()}
        for side, end in enumerate(("tail", "head")):
            row[f"{end}_candidates"] = candidates[number][side]
            row[f"{end}_mrr"] = float(ours[side, chosen].reciprocal().mean())
            row[f"baseline_{end}_mrr"] = float(usual[side, chosen].reciprocal().mean())
        metrics["relations"].append(row)
    return metrics


def classification_accuracy(embedding: Embedding, split: Split, truths: Truths, seed: int) -> float | None:
    """The share of test triples, and of as many false ones, that a threshold per relation tells apart.

    Thresholds come from the validation triples. None if no false triple can be made.
    """
    generator = torch.Generator(embedding.device).manual_seed(seed % 2**63)
    valid, test = (
        _cases(embedding, part, split.train, truths, generator) for part in (split.valid, split.test)
    )
    if not len(valid[0]) or not len(test[0]):
        return None
    relation, score, true = valid
    thresholds = _threshold(score, true).repeat(truths.domain.relations)
    for number in (relation.bincount() >= _FEWEST_CASES).nonzero()[:, 0]:
        chosen = relation == number
        thresholds[number] = _threshold(score[chosen], true[chosen])
    relation, score, true = test
    return float(((score > thresholds[relation]) == true).double().mean())


def corrupt(
    triples: Tensor, seen: Tensor, truths: Truths, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """A false twin of each triple, and whether one was found.

    One end is replaced by an entity that holds that end of that relation in ``seen``, so neither its
    type nor its role gives the twin away.
    """
    domain, device = truths.domain, triples.device
    _, relation, answer = both_ways(seen).unbind(1)
    pairs = (relation * domain.entities + answer).unique()
    holders = Lists(pairs // domain.entities, pairs % domain.entities, len(domain.allowed))
    backwards = torch.randint(2, (_TRIES, len(triples)), generator=generator, device=device)
    directed = 2 * triples[:, 1] + backwards
    pick = torch.randint(2**62, directed.shape, generator=generator, device=device)
    other = holders.members[holders.ends[directed] - 1 - pick % holders.lengths[directed].clamp(min=1)]
    twins = triples.repeat(_TRIES, 1, 1).scatter_(2, 2 - 2 * backwards[..., None], other[..., None])
    usable = ~truths.hold(twins.flatten(0, 1)).view_as(other) & (twins[..., 0] != twins[..., 2])
    usable &= holders.lengths[directed] > 0
    return twins[usable.byte().argmax(0), torch.arange(len(triples), device=device)], usable.any(0)


def _cases(
    embedding: Embedding, triples: Tensor, seen: Tensor, truths: Truths, generator: torch.Generator
) -> tuple[Tensor, Tensor, Tensor]:
    """The relation, score and truth of each triple that has a false twin, and of the twin."""
    twins, found = corrupt(triples, seen, truths, generator)
    cases = torch.cat([triples[found], twins[found]])
    score = embedding.score(both_ways(cases)).view(2, len(cases)).sum(0)
    return cases[:, 1], score, torch.arange(len(cases), device=cases.device) < len(cases) // 2


def _threshold(score: Tensor, true: Tensor) -> Tensor:
    """The cut with the fewest errors, halfway between two scores."""
    score, order = score.sort(stable=True)
    best = torch.where(true[order], -1, 1).cumsum(0)[:-1].argmax()
    return (score[best] + score[best + 1]) / 2
