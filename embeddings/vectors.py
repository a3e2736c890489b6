"""Vectors for a network's input, from a short fit with nothing held out."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import normalize

from embeddings.device import choose
from embeddings.fitting import Fit
from embeddings.queries import Domain
from embeddings.recipe import recipes
from embeddings.split import Split

#: About the length of a node's projected features, to which these vectors are added.
_LENGTH = 3.0


def node_vectors(
    triples: pd.DataFrame,
    names: Sequence[str],
    *,
    model: str = "transd",
    dim: int = 32,
    steps: int = 100,
    seed: int = 0,
    device: str | torch.device = "cpu",
) -> Tensor:
    """``[names, dim]`` on the CPU, centred and of one length, after about ``steps`` batches.

    ``triples`` has the names ``head``, ``relation`` and ``tail``. A name in no triple gets zeros. Two fits
    lie in unrelated rotations: what was learnt from one's vectors does not apply to another's.
    """
    triples = triples[["head", "relation", "tail"]].drop_duplicates()
    ends, entities = pd.factorize(triples[["head", "tail"]].to_numpy().ravel())
    relation, relations = pd.factorize(triples["relation"], sort=True)
    rows = torch.from_numpy(pd.Index(entities).get_indexer(names))
    result, linked = torch.zeros(len(names), dim), rows >= 0
    if not linked.any():
        return result

    numbered = torch.from_numpy(np.column_stack([ends[::2], relation, ends[1::2]]))
    recipe = recipes(entities=len(entities), triples=len(numbered), dim=dim, negatives=128)[0]
    passes = math.ceil(steps / math.ceil(len(numbered) / recipe.batch))
    fit = Fit(
        model,
        Split(train=numbered, valid=numbered[:0], test=numbered[:0]),
        Domain.untyped(len(entities), len(relations)),
        [replace(recipe, epochs=passes, steps=math.ceil(steps / passes))],
        seed=seed,
        device=choose(device),
    )
    vectors = fit.run().vectors().cpu()[rows[linked]]
    result[linked] = _LENGTH * normalize(vectors - vectors.mean(0))
    return result
