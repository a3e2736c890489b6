"""What is known to raise the risk of default, however few the cases that show it.

In a forward task no learner sees these facts. Each feature here has a ``prior``, which is the logarithm of
the factor by which one unit of it multiplies the risk. Defaults move that weight, but never past zero.
"""

import pandas as pd

from kg.dates import DAYS_A_MONTH
from kg.snapshot import Snapshot
from kg.views.accounts import newest_opinions, newest_periods
from kg.views.flags import CONTAGIOUS_MONTHS, FLAGS
from kg.views.grades import worst_grades
from risk.features.events import RECENT_MONTHS
from risk.features.feature import Columns, Feature, declare, in_both_languages
from risk.features.grades import BOND_RATING, RATING
from risk.features.market import NEWS, PRICES
from risk.features.statements import OPINION, OPINIONS

#: A learner is shown nothing that is made from these.
_WITHHELD = {"RATED", "DEFAULTED", "audit_opinion", PRICES, NEWS}

_FLAGS = {
    name: declare(
        name,
        *in_both_languages(FLAGS[name]),
        reads=reads,
        direction=1,
        zero_if_absent=True,
        prior=prior,
        others=others,
    )
    for name, reads, prior, others in (
        ("negative_equity", ("REPORTED",), 0.7, False),
        ("past_default", ("DEFAULTED",), 1.1, False),
        ("parent_distress", ("OWNS",), 0.7, True),
        ("parent_default", ("DEFAULTED", "OWNS"), 0.9, True),
        ("guarantor_default", ("DEFAULTED", "GUARANTEES"), 0.9, True),
        ("group_default", ("DEFAULTED", "OWNS"), 0.7, True),
    )
}
#: What another firm's default adds to that while it is fresh.
_FRESH = {"parent_default": 0.8, "guarantor_default": 0.45, "group_default": 0.35}
NEGATIVE_EQUITY = _FLAGS["negative_equity"]
LATE = declare(
    "late_accounts",
    "Months that accounts are overdue",
    "财报逾期月数",
    unit="months",
    reads=("REPORTED",),
    direction=1,
    zero_if_absent=True,
    prior=0.06,
)
#: The place among the letters of a distress grade, which gives the PD a floor.
FLOORS = {
    "Company": RATING.aspect("distress", "困境评级"),
    "Bond": BOND_RATING.aspect("distress", "困境评级"),
}


def is_withheld(feature: Feature) -> bool:
    """Whether a forward task's learner may not see it."""
    return bool(feature.prior) or not _WITHHELD.isdisjoint(feature.reads)


def knowledge_columns(snapshot: Snapshot, cases: pd.DataFrame, label: str, statement_months: int) -> Columns:
    """The grades, opinions and overdue accounts of ``cases``, which have an ``id`` and a ``group``."""
    firms = cases["group"]
    opinions = firms.map(newest_opinions(snapshot)["audit_opinion"].map(OPINIONS)).astype(float)
    columns = {
        OPINION.aspect("newest", "最新", zero_if_absent=True, prior=0.6): opinions,
        LATE: months_late(snapshot, statement_months).reindex(firms).set_axis(firms.index),
    }
    columns |= _grade_columns(snapshot, firms, "Company", RATING)
    return columns | (_grade_columns(snapshot, cases["id"], "Bond", BOND_RATING) if label == "Bond" else {})


def months_late(snapshot: Snapshot, statement_months: int) -> pd.Series:
    """By id, how far the newest accounts are past that age, up to a year."""
    age = pd.Timestamp(snapshot.as_of) - newest_periods(snapshot)
    return (age.dt.days / DAYS_A_MONTH - statement_months).clip(0, 12)


def flag_columns(flags: pd.DataFrame, firms: pd.Series, today: pd.Timestamp) -> Columns:
    """For each of ``firms``, whether it has each flag. Another's default weighs most while it is fresh."""
    columns = {}
    for name, feature in _FLAGS.items():
        since = flags[flags["flag"] == name].groupby("id")["date"].max().reindex(firms).set_axis(firms.index)
        months = (today - since).dt.days / DAYS_A_MONTH
        # The flag of a group member's default lapses, and its weight has faded by then.
        lapsing = ((CONTAGIOUS_MONTHS - months) / 12).clip(0, 1)
        columns[feature] = lapsing if name == "group_default" else since.notna()
        if name in _FRESH:
            fresh = (1 - months / RECENT_MONTHS).clip(lower=0)
            columns[feature.aspect("recent", "近期", prior=_FRESH[name])] = fresh
    # A parent's default ends its distress, and must take nothing away.
    columns[_FLAGS["parent_distress"]] |= columns[_FLAGS["parent_default"]]
    return columns


def _grade_columns(snapshot: Snapshot, ids: pd.Series, label: str, rating: Feature) -> Columns:
    """The unrated count as ordinary. A bond's grade mostly repeats its issuer's, so it weighs less."""
    grades, prior = worst_grades(snapshot, label), 0.3 if label == "Company" else 0.1
    below = ids.map(grades.groupby("head")["below"].max()).astype(float)
    distress = grades[grades["distress"]].groupby("head")["letter"].max()
    return {
        rating.aspect("below ordinary", "低于常见评级", zero_if_absent=True, prior=prior): below.clip(
            lower=0
        ),
        rating.aspect("above ordinary", "高于常见评级", zero_if_absent=True, prior=prior): below.clip(
            upper=0
        ),
        FLOORS[label]: ids.map(distress).astype(float),
    }
