"""Features from other firms: neighbours, neighbours' other firms, and regional and industry peers."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from kg.snapshot import Snapshot
from risk.features import TIES, factor_of
from risk.features.events import default_events, latest
from risk.features.own import RECENT_MONTHS
from risk.features.ties import Ties

#: Signs of distress, which are summarised separately for each kind of tie and each kind of peer.
DISTRESS = ("defaulted", "recent_default", "downgraded", "sued")

#: Figures that are ranked among peers and averaged over neighbours.
_KEY_FIGURES = (
    *("total_assets", "debt_ratio", "return_on_assets", "cash_to_debt", "short_term_debt_share"),
    *("interest_cover", "rating", "last_spread"),
)
_RANKED_WITHIN = ("industry_2", "industry_1", "region_1")
#: The size of a firm's peers stands for the economy behind it.
_SIZED_WITHIN = ("region_1", "region_2", "industry_2", "ownership")
#: A rate among peers is drawn towards zero by this many imaginary sound firms.
_PRIOR_PEERS = 10
_MAX_LAWSUIT_SIGNALS = 12


class Surroundings:
    """Each firm's signals, ready to be summed over any set of links. A firm never counts towards itself."""

    def __init__(self, signals: pd.DataFrame, edges: pd.DataFrame, size: int) -> None:
        """For the :func:`signals` of the firms among ``size`` nodes with these ``edges``."""
        self.signals = signals
        self.distress = signals.columns.intersection(DISTRESS)
        # Values beside known-flags, so that one product gives both sums and counts. Row -1 is nobody's.
        self._values = np.zeros((size + 1, 2 * signals.shape[1]), "float32")
        self._values[: len(signals)] = np.hstack([signals.fillna(0), signals.notna()])
        to_firms = edges[edges["target"] < len(signals)]
        reach = _incidence(to_firms["source"], to_firms["target"], (size + 1, size + 1))
        self._reached = reach @ self._values
        # Looking a cell up in the matrix would read its whole row, and an agency's row is the whole market.
        self._cells = np.append(
            np.sort(self._cell(to_firms["source"], to_firms["target"])), np.iinfo("int64").max
        )

    def tie_features(self, links: pd.DataFrame, firm: np.ndarray) -> pd.DataFrame:
        """For cases with these ``links``, whose own firms have the numbers ``firm``."""
        names = self.signals.columns

        def means(sums: np.ndarray, prior: float = 0) -> pd.DataFrame:
            total, count = np.split(sums, 2, axis=1)
            return pd.DataFrame(total / np.where(count > 0.5, count + prior, np.nan), columns=names)

        def hops(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
            matrix = _incidence(rows["target"], rows["source"], (len(firm), len(self._values)))
            case, source = matrix.nonzero()
            cells = self._cell(source, firm[case])
            returns = np.bincount(
                case[self._cells[self._cells.searchsorted(cells)] == cells], minlength=len(firm)
            )
            return matrix @ self._values, matrix @ self._reached - self._values[firm] * returns[:, None]

        parts = []
        for relation, rows in links.groupby("relation", observed=True):
            near, far = hops(rows)
            parts += [
                pd.Series(np.bincount(rows["target"], minlength=len(firm)), name=f"{relation} count"),
                means(near)[self.distress].add_prefix(f"{relation} "),
                means(far, 1)[self.distress].add_prefix(f"{relation}'s other firms "),
            ]
        close = links[~links["relation"].str.contains("underwriter|agency|state")]
        near, far = hops(close)
        parts += [
            pd.Series(np.bincount(close["target"], minlength=len(firm)), name="count"),
            pd.Series(far[:, len(names)], name="second-hand count"),
            pd.DataFrame(near[:, : len(names)], columns=names)[self.distress].add_suffix(" count"),
            means(near).add_prefix("neighbours "),
            means(far).add_prefix("second-hand "),
        ]
        return pd.concat(parts, axis=1).astype("float32").add_prefix(f"{TIES}:")

    def _cell(self, source: ArrayLike, target: ArrayLike) -> np.ndarray:
        return np.asarray(source, "int64") * len(self._values) + np.asarray(target)

    def peer_features(self, firms: pd.DataFrame, categories: pd.DataFrame) -> pd.DataFrame:
        """By firm: its peers' distress and its standing among them, for each of its ``categories``."""
        distress = self.signals[self.distress].drop(columns="defaulted")
        figures = firms[firms.columns.intersection(_KEY_FIGURES)]
        parts = [firms[[]]]
        for name, group in categories.items():
            others = distress.groupby(group).transform("sum") - distress
            peers = group.map(group.value_counts()).astype(float) + _PRIOR_PEERS
            parts.append(others.div(peers, axis=0).add_prefix(f"{name}:peer_"))
            if name in _RANKED_WITHIN:
                parts.append(figures.groupby(group).rank(pct=True).add_suffix(f":peer_rank_{name}"))
            if name in _SIZED_WITHIN and "total_assets" in firms:
                sizes = firms["total_assets"].groupby(group)
                totals = {f"{name}:peer_{how}": sizes.transform(how) for how in ("median", "max", "sum")}
                place = sizes.rank(ascending=False)
                parts.append(pd.DataFrame(totals | {f"total_assets:peer_place_{name}": place}))
        return pd.concat(parts, axis=1).astype("float32")


def signals(snapshot: Snapshot, firms: pd.DataFrame, ties: Ties) -> pd.DataFrame:
    """Distress from 0 to 1, and other figures as percentiles so that no outlier rules a mean.

    ``firms`` is the table of every firm's own features, in the snapshot's order.
    """
    company = snapshot.nodes["Company"]
    today = pd.DataFrame({"id": company.index, "date": pd.Timestamp(snapshot.as_of)})
    events = default_events(snapshot)
    months = latest(
        events[events["head_label"] == "Company"].sort_values("date").drop_duplicates("head"), today
    )["months"]
    signals = pd.DataFrame({"defaulted": months.notna(), "recent_default": months <= RECENT_MONTHS})
    if "downgrades" in firms:
        signals["downgraded"] = firms["downgrades"]
    if "lawsuits:count" in firms:
        signals["sued"] = firms["lawsuits:defendant count"] > 0
    lawsuits = firms[[name for name in firms if factor_of(name) == "lawsuits"]]
    wanted = [
        *_KEY_FIGURES,
        "age",
        *company.columns,
        *(lawsuits > 0).sum().nlargest(_MAX_LAWSUIT_SIGNALS).index,
    ]
    figures = firms[firms.select_dtypes("number").columns.intersection(wanted)]
    degree = np.bincount(ties.edges["target"], minlength=len(firms))[: len(firms)]
    return signals.join(figures.assign(ties=degree).rank(pct=True)).astype("float32")


def _incidence(row: pd.Series, column: pd.Series, shape: tuple[int, int]) -> sparse.csr_array:
    """Ones at the given places, however often each is given."""
    return sparse.csr_array((np.ones(len(row), bool), (row, column)), shape=shape).astype("float32")
