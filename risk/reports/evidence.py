"""What a theme's reason may cite: figures that are plainly worse than the peers', and risky neighbours.

Of those, it cites a key figure and the ones that the model responds to most.
"""

from functools import cache

import numpy as np
import pandas as pd

from kg.columns import among
from kg.views.flags import FLAGS
from risk.features import declared
from risk.features.feature import DECLARED
from risk.features.statements import CHANGE
from risk.scene import Change, Scene

#: A firm's neighbours are tried up to this many, those in default and then the riskiest first.
MOST_NEIGHBOURS = 40
#: How a figure is cited, in order of preference.
LEVEL, WORSENING, UNKNOWN, AMOUNT = WAYS = ("level", "worsening", "unknown", "amount")

_MOST_TRIED, _MOST_CITED = 6, 2
#: A figure is plainly worse if this share of all firms lies between it and the peers'.
_LEAST_GAP = 0.1
#: The same for a change over a year, and for a figure with no declared direction.
_WIDE_GAP = 0.25
#: A change that lowers the PD by less than this share of it is none.
_LEAST_EFFECT = 0.005
#: A neighbour is cited if its own PD is this many times that of the firm's peers.
_RISKY = 3
#: In these, a figure with no declared direction is cited if the model responds to it.
_OPEN_THEMES = ("sector", "ownership", "profile")
#: A model is free to read these either way, but to a reader only a low one is a weakness.
_WEAK_IF_LOW = (
    *("total_assets", "registered_capital", "statements", "asset_turnover", "revenue_growth"),
    *("gross_profit_margin", "return_on_equity", "net_return_on_assets", "return_on_invested_capital"),
)
#: Their steps are few, and each is plain.
_GRADED = ("rating", "outlook", "downgrades", "audit_opinion")


def cited_figures(scene: Scene, raising: pd.DataFrame, pds: pd.Series, flags: pd.DataFrame) -> pd.DataFrame:
    """Up to two rows of ``scene.factors`` for each ``id`` and ``theme`` in ``raising``, in the order to cite.

    ``way`` is one of :data:`WAYS`. For one that is worsening, ``value`` and ``peers`` are a year's changes.
    """
    rows = scene.factors(raising["id"].unique()).reset_index().merge(raising[["id", "theme"]])
    rows = _without_flagged(rows, flags)
    found = [_candidates(scene, alike) for _, alike in rows.groupby("factor")]
    rows = pd.concat(found or [_none(rows)], ignore_index=True)
    rows = rows.assign(preference=rows["way"].map(WAYS.index), subject=rows["factor"].map(_subject))
    is_key = rows["factor"].isin([name for name, feature in DECLARED.items() if feature.ranked])
    rows["is_key"] = is_key & (rows["way"] == LEVEL) & (rows["theme"] != "ratings")
    rows = rows.sort_values(["preference", "is_key", "gap"], ascending=[True, False, False], kind="stable")
    rows = rows.groupby(["id", "theme"]).head(_MOST_TRIED).reset_index(drop=True)
    rows["effect"] = _effects(scene, rows, pds, flags)

    # Figures that move together can each do little alone, so a plainly worse one needs no effect of its own.
    rows["idle"] = rows["effect"] < _LEAST_EFFECT
    speaks_for_itself = (rows["way"] == LEVEL) & (rows["gap"] > 0) & (rows["effect"] > -_LEAST_EFFECT)
    speaks_for_itself &= rows["factor"] != "late_accounts"  # it may be a day
    rows = rows[~rows["idle"] | speaks_for_itself | (rows["factor"] == "ownership")]
    rows = rows.assign(strength=rows["effect"].mask(rows["idle"], rows["gap"]))
    rows = rows.sort_values(["preference", "idle", "strength"], ascending=[True, True, False], kind="stable")
    # One figure that every reader knows, such as the debt ratio, comes first.
    leads = rows["is_key"] & ~rows.duplicated(["id", "theme", "is_key"])
    rows = pd.concat([rows[leads], rows[~leads]]).drop_duplicates(["id", "subject"])
    # An amount mostly shows size, so it is cited only for want of anything else.
    rows = rows[(rows["way"] != AMOUNT) | ~rows.duplicated(["id", "theme"])]
    return rows.groupby(["id", "theme"]).head(_MOST_CITED).reset_index(drop=True)


def neighbours(scene: Scene, scores: pd.Series, ids: pd.Index, defaulted: pd.Index) -> pd.DataFrame:
    """``id``, ``uid``, ``name``, ``relation``, ``in_default`` and ``pd``, the riskiest first.

    An agency is no neighbour. One that ``serves`` is only the firm's underwriter.
    """
    links = scene.neighbours(ids)
    links = links[links["relation"] != "agency"]
    links = links.assign(roles=links["relation"] + ", ", serves=links["relation"].str.endswith("underwriter"))
    rows = links.groupby(["id", "uid"], as_index=False).agg(
        name=("name", "first"), relation=("roles", "sum"), serves=("serves", "all")
    )
    party = rows["uid"].str.removeprefix("Company:")
    rows = rows.assign(
        name=rows["name"].fillna(party),
        relation=rows["relation"].astype("str").str.removesuffix(", "),
        in_default=among(party, defaulted),
        pd=scores.reindex(party).to_numpy(),
    )
    return rows.sort_values(["in_default", "pd"], ascending=False, kind="stable", ignore_index=True)


def without_each(scene: Scene, ties: pd.DataFrame) -> np.ndarray:
    """The PD of each ``id`` with the neighbour ``uid`` cut off."""
    pairs = zip(ties["id"].tolist(), ties["uid"].tolist(), strict=True)
    return scene.rescore([Change(firm, remove=(uid,)) for firm, uid in pairs])


def cited_neighbours(
    scene: Scene, ties: pd.DataFrame, pds: pd.Series, peers_pds: pd.Series, flags: pd.DataFrame
) -> pd.DataFrame:
    """For each firm, up to two of its ``ties`` that are risky and raise its PD, the stronger first."""
    risky = ties["in_default"] | (ties["pd"] >= _RISKY * peers_pds[ties["id"]].to_numpy())
    named = _pairs_among(ties["id"], ties["uid"], flags["id"], "Company:" + flags["party"])
    rows = ties[risky & ~ties["serves"] & ~named].groupby("id").head(_MOST_TRIED)
    rows = rows.assign(pd_without=without_each(scene, rows))
    rows = rows[rows["pd_without"] < pds[rows["id"]].to_numpy() * (1 - _LEAST_EFFECT)]
    return rows.sort_values("pd_without", kind="stable").groupby("id").head(_MOST_CITED)


def _effects(scene: Scene, rows: pd.DataFrame, pds: pd.Series, flags: pd.DataFrame) -> np.ndarray:
    """The share of its PD that each ``id`` loses with its ``factor`` like the peers'."""
    # The floor of a distress grade would hide what any figure does, so such a grade is taken away first.
    floored = set(flags.loc[flags["flag"] == "distress_grade", "id"])
    lifted = pd.Series(scene.rescore([Change(firm, ("rating",)) for firm in floored]), list(floored))
    changes = [
        Change(firm, (factor, "rating") if firm in floored else (factor,))
        for firm, factor in zip(rows["id"].tolist(), rows["factor"].tolist(), strict=True)
    ]
    return 1 - scene.rescore(changes) / lifted.reindex(pds.index).fillna(pds)[rows["id"]].to_numpy()


@cache
def _subject(factor: str) -> str:
    """Two ratios of one amount, or two levels of one industry, would say the same thing twice."""
    if factor.startswith(("industry_", "region_")):
        return factor.partition("_")[0]
    return factor.partition("_to_")[0]


def _without_flagged(rows: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
    """A flag has words of its own, which no figure need repeat."""
    told = flags["flag"].replace({"distress_grade": "rating"})
    is_flag = rows["factor"].isin(FLAGS.keys() - {"audit_opinion"})
    return rows[~is_flag & ~_pairs_among(rows["id"], rows["factor"], flags["id"], told)]


def _pairs_among(ids: pd.Series, names: pd.Series, other_ids: pd.Series, others: pd.Series) -> np.ndarray:
    return pd.MultiIndex.from_arrays([ids, names]).isin(pd.MultiIndex.from_arrays([other_ids, others]))


def _none(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[:0].assign(way="", gap=0.0)


def _candidates(scene: Scene, rows: pd.DataFrame) -> pd.DataFrame:
    """Those of one factor's ``rows`` that could be cited, with their ``way`` and ``gap`` to the peers."""
    factor, column, theme, unit = rows.iloc[0][["factor", "column", "theme", "unit"]]
    direction = -1 if factor in _WEAK_IF_LOW else declared(factor).direction
    unknown = rows["value"].isna() & rows["peers"].notna()
    if not direction:
        if theme not in _OPEN_THEMES:
            return _none(rows)
        if unit == "category":
            # The commonest kind of owner can be the riskiest, so even that is named.
            differs = (rows["value"] != rows["peers"]) | (factor == "ownership")
        else:
            differs = _gap(scene.features[column], rows["value"], rows["peers"]).abs() >= _WIDE_GAP
        known = rows["value"].notna() & rows["peers"].notna()
        return rows.assign(way=np.where(unknown, UNKNOWN, LEVEL), gap=0.0)[unknown | (known & differs)]

    gap = direction * _gap(scene.features[column], rows["value"], rows["peers"])
    worse = gap > 0 if factor in _GRADED or declared(factor).zero_if_absent else gap >= _LEAST_GAP
    found = [rows.assign(way=AMOUNT if unit == "money" else LEVEL, gap=gap)[worse]]
    if unit == "money":
        return found[0]
    if factor not in _GRADED:
        found.append(rows.assign(way=UNKNOWN, gap=0.0)[unknown])
    if (name := declared(factor).aspect(CHANGE, "").name) in scene.features:
        # Only where the level is no better than the peers', or the sentence would mislead.
        steady = rows[~worse & (gap >= 0)]
        own, peers = scene.features.loc[steady["id"], name].array, scene.typical(steady["id"], name).array
        moves = steady.assign(value=own, peers=peers, way=WORSENING)
        moves["gap"] = direction * _gap(scene.features[name], moves["value"], moves["peers"])
        found.append(moves[(moves["gap"] >= _WIDE_GAP) & (direction * moves["value"] > 0)])
    return pd.concat([part.astype({"value": object, "peers": object}) for part in found])


def _gap(market: pd.Series, values: pd.Series, peers: pd.Series) -> pd.Series:
    """The share of the ``market`` by which each of ``values`` lies above its ``peers``' value."""
    ordered = np.sort(market.dropna().to_numpy(float))

    def place(numbers: pd.Series) -> pd.Series:
        floats = numbers.to_numpy(float)
        middle = (ordered.searchsorted(floats, "left") + ordered.searchsorted(floats, "right")) / 2
        return pd.Series(middle / max(len(ordered), 1), numbers.index).where(numbers.notna())

    return place(values) - place(peers)
