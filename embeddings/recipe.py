"""The settings of a training run, and the few sets of them that validation chooses from."""

from dataclasses import dataclass, replace
from typing import Literal

from kg.errors import InputError

Effort = Literal["default", "best"]

#: Neo4j's vector index takes no wider vectors.
MAX_DIM = 4096
MAX_NEGATIVES = 65_536


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Every default was chosen on validation triples."""

    name: str = "dense"
    dim: int = 128
    #: Wrong answers per query, so twice as many per triple.
    negatives: int = 512
    batch: int = 1024
    #: At most this many passes over the triples.
    epochs: int = 30
    #: Stop after this many passes without a gain on the validation triples.
    patience: int = 4
    #: Adagrad's rate for entities and for relations.
    rate: float = 4.5
    relation_rate: float = 1.3
    #: The share of Adagrad's sums that is carried into the next pass.
    memory: float = 0.5
    #: The length of a vector at the start.
    spread: float = 0.5
    #: The pull towards zero on the two entities of each triple.
    decay: float = 0.0025
    #: How far a negative is weighted up for being rarely drawn: 1 estimates the full softmax.
    correction: float = 0.65
    #: The logit added to a query's own anchor, which a translation tends to rank first.
    anchor_bias: float = 2.0
    #: A query's weight is ``anchor's degree ** -hub_discount * number of answers ** -answer_discount``.
    hub_discount: float = 0.35
    answer_discount: float = 0.0

    def __post_init__(self) -> None:
        limits = {"dim": (2, MAX_DIM), "negatives": (1, MAX_NEGATIVES), "epochs": (1, 100_000)}
        for name, (least, most) in limits.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"--{name} must be between {least} and {most:,}, not {getattr(self, name)}.")


DENSE = Recipe()
SPARSE = Recipe(
    name="sparse",
    rate=3.0,
    relation_rate=0.7,
    spread=0.35,
    decay=0.0045,
    correction=0.0,
    anchor_bias=-1.0,
    hub_discount=0.58,
    answer_discount=0.75,
)


def recipes(
    *,
    entities: int,
    triples: int,
    effort: Effort = "default",
    dim: int | None = None,
    negatives: int | None = None,
    epochs: int | None = None,
) -> list[Recipe]:
    """The recipes to try on a graph of this size, the likelier one first. A given setting holds for all."""
    if effort not in ("default", "best"):
        raise InputError(f"Unknown recipe {effort!r}. Choose default or best.")
    best = effort == "best"
    if dim is None:
        dim = 256 if best else 128 if entities <= 200_000 else 32
    if negatives is None:
        negatives = 2048 if best else 512
    if epochs is None:
        epochs = min(max((30_000_000 if best else 8_000_000) // triples, 3), 200 if best else 60)
    return [
        replace(
            recipe,
            dim=dim,
            negatives=negatives,
            epochs=epochs,
            patience=12 if best else 4,
            batch=min(recipe.batch, max(triples // 8, 64)),
        )
        for recipe in ([DENSE, SPARSE] if triples >= 4 * entities else [SPARSE, DENSE])
    ]
