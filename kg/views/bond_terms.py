"""What must be known of a bond to read its price."""

from datetime import timedelta

import numpy as np
import pandas as pd

from kg.daily.grid import Grid, grid
from kg.language import phrase
from kg.schema import EdgeType
from kg.snapshot import Snapshot, remembered

#: A valuation is stale after so many days, which lets a file of month-ends count.
FRESH_DAYS = 35
#: Closer to its end than so many days, a bond's yield leaps with every fen of its price.
LEAST_DAYS = 45
#: The figures that show what a bond is worth.
QUOTES = ("price", "full_price", "yield", "spread")
#: Whose credit a bond's price shows. The issuer's own comes first, and the last two show little of it.
KIND_NAMES = {
    "plain": phrase("ordinary bonds"),
    "subordinated": phrase("subordinated or perpetual bonds"),
    "guaranteed": phrase("guaranteed bonds"),
    "asset_backed": phrase("asset-backed securities"),
    "convertible": phrase("convertible bonds"),
}
KINDS = tuple(KIND_NAMES)

#: The words in a bond's name, type or seniority that rank it below the issuer's other debt.
SUBORDINATED = (
    *("次级", "劣后", "二级", "混合资本", "资本补充", "无固定期限", "行永续"),
    *("subordinated", "junior", "tier 2"),
)

_DENIALS = "非|无|不|un|non[- ]?"
#: A perpetual bond may be senior, but pays for its rank as a subordinated one does.
_WORDS = {
    "subordinated": "|".join([*SUBORDINATED, r"永续|可续期|[一-鿿]Y\d|perpetual"]),
    "asset_backed": r"资产支持|\bABS\b|ABN\d|asset.backed",
    "convertible": r"转债|可转换|可交换|可交债|[一-鿿]EB?\d?$|convertible|exchangeable",
}
_YEAR = np.timedelta64(365, "D")


def recent(snapshot: Snapshot) -> Grid:
    """The valuations that are fresh, and those that they are compared with."""
    return grid(snapshot.prices, snapshot.as_of - timedelta(days=2 * FRESH_DAYS))


@remembered
def issuers(snapshot: Snapshot) -> pd.DataFrame:
    """Each ``bond``'s row beside each of its issuers' ``id`` and ``firm``, which is that one's row."""
    issued = snapshot.edges[EdgeType("Company", "ISSUED", "Bond")]
    firm, bond = issued["head"].to_numpy(), issued["tail"].to_numpy()
    return pd.DataFrame({"bond": bond, "firm": firm, "id": snapshot.nodes["Company"].index[firm]})


def valued_issuers(snapshot: Snapshot) -> pd.Index:
    """The ids of the firms that have a bond with a fresh price, yield or spread."""
    valuations = recent(snapshot)
    is_fresh = valuations.days > np.datetime64(snapshot.as_of) - FRESH_DAYS
    is_valued = np.any([~np.isnan(valuations[name][is_fresh]).all(axis=0) for name in QUOTES], axis=0)
    issued = issuers(snapshot)
    return pd.Index(issued["id"][np.isin(issued["bond"], valuations.bonds[is_valued])].unique())


@remembered
def kinds(snapshot: Snapshot) -> pd.Series:
    """For each row of the bonds, its place in :data:`KINDS`."""
    bonds, categories = snapshot.nodes["Bond"], snapshot.nodes["Category"]
    described = snapshot.edges[EdgeType("Bond", "HAS_CATEGORY", "Category")]
    kind = np.zeros(len(bonds), int)
    for edge_type, edges in snapshot.edges.items():
        if edge_type.relation == "GUARANTEES" and edge_type.tail == "Bond":
            kind[edges["tail"].to_numpy()] = KINDS.index("guaranteed")
    for name, words in _WORDS.items():
        telling = (categories["kind"] == "bond_type") & says(categories["name"], words)
        said = [says(bonds[column], words) for column in ("name", "seniority")]
        found = np.any(said, axis=0)
        found[described["head"].to_numpy()[telling.to_numpy()[described["tail"]]]] = True
        kind[found] = np.maximum(kind[found], KINDS.index(name))
    return pd.Series(kind)


def says(texts: pd.Series, pattern: str) -> pd.Series:
    """Whether each text has the ``pattern``, and not as in 非次级 or unsecured."""
    undenied = texts.str.replace(f"(?i)(?:{_DENIALS})(?:{pattern})", "", regex=True)
    return undenied.str.contains(pattern, case=False)


def years_left(bonds: pd.DataFrame, days: np.ndarray, *, to_put: bool = True) -> np.ndarray:
    """From ``days`` to each bond's put, if that is still to come, or else to its maturity."""
    put, maturity = (bonds[name].to_numpy("datetime64[D]") for name in ("put_date", "maturity"))
    return ((np.where(days < put, put, maturity) if to_put else maturity) - days) / _YEAR
