"""How good a model is: ranks beside a frequency baseline, per relation, and triple classification."""

from typing import Any

import torch
from pykeen.models import Model
from torch import Tensor

from embeddings.embedding import Costs
from embeddings.evaluator import FastEvaluator
from embeddings.queries import Lists, Truths, both_ways
from embeddings.ranking import Scorer, rank_metrics, ranks
from embeddings.split import Split

_TRIES = 16
_SCORED_AT_ONCE = 1024
#: A relation with fewer validation cases uses the threshold of all relations together.
_FEWEST_CASES = 10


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


def evaluate(model: Model, split: Split, truths: Truths, seed: int) -> dict[str, Any]:
    """``valid``, ``test`` and ``baseline`` metrics, and a row per test relation, which is given by number."""
    parts = {name: part for name, part in {"valid": split.valid, "test": split.test}.items() if len(part)}
    evaluator = FastEvaluator(truths=truths)
    found = {name: evaluator.evaluate(model, part).ranks for name, part in parts.items()}
    metrics: dict[str, Any] = {
        name: rank_metrics(found[name]) | {"triples": len(parts[name])} for name in parts
    }
    if "test" not in parts:
        return metrics
    usual = ranks(frequency_baseline(split.train, truths.domain.relations), split.test, truths)
    metrics["baseline"] = rank_metrics(usual)
    if "valid" in parts and (accuracy := classification_accuracy(model, split, truths, seed)) is not None:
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


def classification_accuracy(model: Model, split: Split, truths: Truths, seed: int) -> float | None:
    """The share of test triples, and of as many false ones, that a threshold per relation tells apart.

    Thresholds come from the validation triples. None if no false triple can be made.
    """
    generator = torch.Generator(model.device).manual_seed(seed % 2**63)
    valid, test = (_cases(model, part, split.train, truths, generator) for part in (split.valid, split.test))
    if valid is None or test is None:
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
    other = holders.pick(directed, torch.randint(2**62, directed.shape, generator=generator, device=device))
    twins = triples.repeat(_TRIES, 1, 1).scatter_(2, 2 - 2 * backwards[..., None], other[..., None])
    usable = ~truths.hold(twins.flatten(0, 1)).view_as(other) & (twins[..., 0] != twins[..., 2])
    usable &= holders.lengths[directed] > 0
    return twins[usable.byte().argmax(0), torch.arange(len(triples), device=device)], usable.any(0)


@torch.no_grad()
def _cases(
    model: Model, triples: Tensor, seen: Tensor, truths: Truths, generator: torch.Generator
) -> tuple[Tensor, Tensor, Tensor] | None:
    """The relation, score and truth of each triple that has a false twin, and of the twin, if any has."""
    twins, found = corrupt(triples, seen, truths, generator)
    cases = torch.cat([triples[found], twins[found]])
    if not len(cases):
        return None
    score = torch.cat([_score(model, part) for part in cases.split(_SCORED_AT_ONCE)])
    return cases[:, 1], score, torch.arange(len(cases), device=cases.device) < len(cases) // 2


def _score(model: Model, triples: Tensor) -> Tensor:
    """Where a model has learnt a relation both ways, both count."""
    asked = both_ways(triples) if model.use_inverse_triples else triples
    return model.eval().score_hrt(asked).view(-1, len(triples)).sum(0)


def _threshold(score: Tensor, true: Tensor) -> Tensor:
    """The cut with the fewest errors, halfway between two scores."""
    score, order = score.sort(stable=True)
    best = torch.where(true[order], -1, 1).cumsum(0)[:-1].argmax()
    return (score[best] + score[best + 1]) / 2
