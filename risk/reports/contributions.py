"""The gap between a firm's PD and its peers' median PD, shared out among themes.

The shares are Shapley values: the themes are set to the peers' typical inputs one after another, each is
credited with the step that it makes, and the steps are averaged over several orders. That needs only scores,
so it holds for any model. Steps are measured in the logarithm of the hazard, where a model's parts nearly
add up.

A firm made of typical inputs need not have a typical PD: the commonest kind of owner may be the riskiest.
So each share is then measured from that of a middling peer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import exprel

from kg.views.peers import peers_of
from risk.scene import Change, Scene

#: Each order is also taken backwards, which makes the shares exact where themes interact only in pairs.
_PAIRS_OF_ORDERS = 2
#: So many peers, evenly spaced by PD, show what is middling.
_SAMPLE = 31
_LEAST_PD, _LEAST_SPREAD = 1e-12, 1e-12


@dataclass(frozen=True)
class Contributions:
    """By id. A row of ``points`` adds up to ``pds`` less ``peers_pds``."""

    pds: pd.Series
    peers_pds: pd.Series
    #: A column for each theme, in the units of a PD.
    points: pd.DataFrame
    #: The same as multiples of the peers' hazard.
    multiples: pd.DataFrame


def contributions(scene: Scene, ids: pd.Index, scores: pd.Series, groups: pd.Series) -> Contributions:
    """``scores`` and ``groups`` are all firms' PDs and peer groups. No firm of ``ids`` affects another."""
    own_groups = groups[ids]
    peers = {group: _peers_scores(group, groups, scores) for group in own_groups.unique()}
    samples = {group: _evenly_spaced(pds) for group, pds in peers.items()}
    everyone = ids.append(list(samples.values())).unique()
    shares, baselines = shapley(scene, everyone, orders(scene.themes))

    medians = {group: float(pds.median()) for group, pds in peers.items()}
    middling = {group: _middling(shares.loc[sample]) for group, sample in samples.items()}
    middles, weights = (pd.DataFrame([middling[group][part] for group in own_groups], ids) for part in (0, 1))
    pds, peers_pds = scene.score(ids), own_groups.map(medians).astype(float)
    # Medians do not add up. What is left goes to the themes in which peers differ most.
    left = _log_hazard(peers_pds) - baselines[ids] - middles.sum(axis="columns")
    logs = shares.loc[ids] - middles - weights.mul(left, axis="index")
    points = logs.mul(_pd_per_log(pds, peers_pds), axis="index")
    return Contributions(pds, peers_pds, points, logs.apply(np.exp))


def orders(themes: Sequence[str]) -> list[list[str]]:
    """The same each time, so that a list and a firm's own page agree."""
    dice = np.random.default_rng(0)
    forwards = [dice.permutation(themes).tolist() for _ in range(_PAIRS_OF_ORDERS)]
    return [*forwards, *(order[::-1] for order in forwards)]


def shapley(scene: Scene, ids: pd.Index, orders: Sequence[Sequence[str]]) -> tuple[pd.DataFrame, pd.Series]:
    """Each theme's mean step in log hazard, and the log hazard with all inputs typical."""
    themes = scene.themes
    stages = list(dict.fromkeys(frozenset(order[:k]) for order in orders for k in range(len(themes) + 1)))
    changes = [Change(firm, themes=stage) for stage, firm in product(stages, ids.tolist())]
    scores = scene.rescore(changes).reshape(len(stages), len(ids))
    risks = dict(zip(stages, _log_hazard(scores), strict=True))
    shares = {theme: np.zeros(len(ids)) for theme in themes}
    for order in orders:
        for k, theme in enumerate(order):
            shares[theme] += (risks[frozenset(order[:k])] - risks[frozenset(order[: k + 1])]) / len(orders)
    return pd.DataFrame(shares, ids), pd.Series(risks[frozenset(themes)], ids)


def _peers_scores(group: str, groups: pd.Series, scores: pd.Series) -> pd.Series:
    scored = scores.reindex(peers_of(group, groups)).dropna()
    return scored if len(scored) else scores


def _evenly_spaced(pds: pd.Series) -> pd.Index:
    places = ((np.arange(_SAMPLE) + 0.5) / _SAMPLE * len(pds)).astype(int)
    return pds.sort_index().sort_values(kind="stable").index[np.unique(places)]


def _middling(shares: pd.DataFrame) -> tuple[dict[str, float], dict[str, float]]:
    """Each theme's median share among peers, and its part of their spread between the quartiles."""
    spread = shares.quantile(0.75) - shares.quantile(0.25) + _LEAST_SPREAD
    return shares.median().to_dict(), (spread / spread.sum()).to_dict()


def _hazard(pds: ArrayLike) -> np.ndarray:
    return -np.log1p(-np.asarray(pds, float).clip(_LEAST_PD, 1 - _LEAST_PD))


def _log_hazard(pds: ArrayLike) -> np.ndarray:
    return np.log(_hazard(pds))


def _pd_per_log(own: ArrayLike, peers: ArrayLike) -> np.ndarray:
    """The gap in PD over the gap in log hazard, in a form that stays sound as both vanish."""
    hazard, base = _hazard(own), _hazard(peers)
    return np.exp(-base) * exprel(base - hazard) * base * exprel(np.log(hazard / base))
