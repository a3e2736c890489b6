"""What the reports say about each firm besides its score, all read from one snapshot."""

import pandas as pd

from kg.dates import DAYS_A_MONTH
from kg.snapshot import Snapshot
from kg.views.accounts import newest_periods
from kg.views.defaults import first_defaults, in_default
from kg.views.grades import ratings, worst_grades
from kg.views.peers import industries, peer_groups, regions
from kg.views.tables import in_yuan, joined, statements

#: Past this age, last year's annual statement is overdue.
STALE_MONTHS = 16


def profiles(snapshot: Snapshot) -> pd.DataFrame:
    """One row for each firm, indexed by id. A firm whose default has cured has no ``defaulted``."""
    firms = snapshot.nodes["Company"]
    ownership = joined(snapshot, "Company", "HAS_CATEGORY", "Category").query("kind == 'ownership'")
    filed, newest = statements(snapshot, ["net_assets", "currency"]), newest_periods(snapshot)
    age = pd.Timestamp(snapshot.as_of) - newest
    rated, failed = ratings(snapshot), in_default(snapshot)
    columns = {
        "name": firms["name"].fillna(firms.index.to_series()),
        "ownership": ownership.groupby("head")["name"].last(),
        "industry": industries(snapshot),
        "region": regions(snapshot),
        "peer_group": peer_groups(snapshot),
        "statement": newest,
        "data_age_months": (age.dt.days / DAYS_A_MONTH).round(),
        "net_assets": filed["net_assets"].where(in_yuan(filed)).groupby(filed["head"]).last(),
        "rating": rated["grade"],
        "agency": rated["agency"],
        "rated_on": rated["date"],
        **_lower_grades(snapshot, rated),
        **_next_maturities(snapshot),
        "defaulted": failed["date"],
        "default_kind": failed["kind"],
    }
    return pd.DataFrame(columns, index=firms.index).rename_axis("id")


def _lower_grades(snapshot: Snapshot, shown: pd.DataFrame) -> dict[str, pd.Series]:
    """The weak grade that the PD goes by, where that is another agency's or on another scale."""
    worst = worst_grades(snapshot).sort_values("below").drop_duplicates("head", keep="last").set_index("head")
    same = (worst[["scale", "grade"]] == shown[["scale", "grade"]].reindex(worst.index)).all(axis=1)
    lower = worst[(worst["below"] > 0) & ~worst["distress"] & ~same]
    return {"lower_grade": lower["grade"], "lower_agency": lower["agency"], "lower_on": lower["date"]}


def _next_maturities(snapshot: Snapshot) -> dict[str, pd.Series]:
    bonds = joined(snapshot, "Company", "ISSUED", "Bond")
    in_default = bonds["tail"].isin(first_defaults(snapshot, "Bond").index)
    due = bonds[(bonds["maturity"] >= pd.Timestamp(snapshot.as_of)) & ~in_default]
    due = due[due["maturity"] == due.groupby("head")["maturity"].transform("min")]
    amounts = due["balance"].fillna(due["amount"]).where(in_yuan(due))
    return {
        "next_maturity": due.groupby("head")["maturity"].first(),
        "next_amount": amounts.groupby(due["head"]).sum(min_count=1),
    }
