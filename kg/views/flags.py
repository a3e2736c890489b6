"""The facts that put a firm on watch, whatever a model makes of it."""

from collections import defaultdict

import pandas as pd

from kg import formats
from kg.columns import among, positions
from kg.language import phrase
from kg.snapshot import Snapshot, remembered
from kg.views.accounts import newest_equity, newest_opinions
from kg.views.bond_terms import KINDS, kinds
from kg.views.defaults import cured, defaults, in_default
from kg.views.events import events
from kg.views.falls import sharp_lows
from kg.views.grades import worst_grades
from kg.views.groups import groups, parents
from kg.views.ties import ties_in_force

#: Each flag's name, the gravest first.
FLAGS = {
    "distress_grade": phrase("Distress grade"),
    "grave_event": phrase("Grave news"),
    "price_fall": phrase("Sharp fall in price"),
    "parent_default": phrase("Parent in default"),
    "audit_opinion": phrase("Modified audit opinion"),
    "negative_equity": phrase("Negative equity"),
    "parent_distress": phrase("Parent in distress"),
    "guarantor_default": phrase("Guarantor in default"),
    "group_default": phrase("Group member in default"),
    "past_default": phrase("Defaulted before"),
}

_COLUMNS = {
    "id": "str",
    "flag": "str",
    "date": "datetime64[s]",
    "detail": "str",
    "party": "str",
    "agency": "str",
    "bond": "str",
    "event_kind": "str",
    "since": "datetime64[s]",
    "before": "float64",
    "price": "float64",
}
_MODIFIED_OPINIONS = ("qualified", "adverse", "disclaimer")
#: A group can have thousands of members, so each is told of only so many defaults: the newest.
_MOST_MEMBERS = 5
#: A firm that has outlived a fellow member's last default by so long did not fall with it.
CONTAGIOUS_MONTHS = 36
#: Grave news keeps a firm on watch for so many days. A fall in price does while its valuation is fresh.
GRAVE_DAYS = 180
_MOST_STORIES = 3


@remembered
def flags(snapshot: Snapshot) -> pd.DataFrame:
    """A row for each firm's ``id``, ``flag`` and cause, the gravest first.

    ``date`` is that of the grade, the accounts or the default. ``detail`` is the worst grade, with its
    ``agency`` and perhaps the ``bond`` that has it; the opinion; or the name of the firm in trouble, whose id
    is in ``party``. A parent in default has that flag alone. For news it is the headline, with its
    ``event_kind``. For a fall it is the share lost by the ``bond`` so named, from the price ``before`` on the
    day ``since`` to ``price``.
    """
    failed = in_default(snapshot)["date"]
    graded, equity, audited = worst_grades(snapshot), newest_equity(snapshot), newest_opinions(snapshot)
    graded = graded[graded["distress"]].sort_values(["letter", "date"]).drop_duplicates("head", keep="last")
    audited = audited[audited["audit_opinion"].isin(_MODIFIED_OPINIONS)]
    found = {
        "distress_grade": graded.rename(columns={"head": "id", "grade": "detail"}),
        "audit_opinion": _dated(audited["period_end"]).assign(detail=audited["audit_opinion"].array),
        "negative_equity": _dated(equity.loc[equity["negative"], "period_end"]),
        "past_default": _dated(cured(snapshot)),
    }
    if len(snapshot.nodes["Event"]):
        found["grave_event"] = _grave_news(snapshot)
    if snapshot.prices:
        found["price_fall"] = _falls(snapshot)
    names = snapshot.nodes["Company"]["name"]
    distressed = graded.set_index("head")["date"].drop(failed.index, errors="ignore")
    days = pd.concat([failed, distressed])
    for flag, pairs in _troubled_parties(snapshot, failed, distressed.index).items():
        party = pairs["party"]
        found[flag] = pairs.assign(date=days[party].array, detail=party.map(names).fillna(party))
    parts = [found[flag].assign(flag=flag).reindex(columns=list(_COLUMNS)) for flag in FLAGS if flag in found]
    return pd.concat([part.astype(_COLUMNS) for part in parts], ignore_index=True)


def flag_keys(rows: pd.DataFrame, ids: pd.Index) -> pd.Series:
    """For each of ``ids``, the list of its flags among ``rows``, the gravest first. It may be empty."""
    distinct = rows.drop_duplicates(["id", "flag"])
    found: defaultdict[str, list[str]] = defaultdict(list)
    for firm, flag in zip(distinct["id"].tolist(), distinct["flag"].tolist(), strict=True):
        found[firm].append(flag)
    return pd.Series([found[firm] for firm in ids.tolist()], ids, dtype=object)


def _dated(days: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"id": days.index, "date": days.array})


def _grave_news(snapshot: Snapshot) -> pd.DataFrame:
    """Each firm's newest story of each kind, and only the newest few of those."""
    rows = events(snapshot)
    age = (pd.Timestamp(snapshot.as_of) - rows["date"]).dt.days
    rows = rows[(rows["severity"] == "grave") & (age < GRAVE_DAYS)].drop_duplicates(
        ["id", "kind"], keep="last"
    )
    return (
        rows.groupby("id")
        .tail(_MOST_STORIES)[["id", "date", "kind", "text"]]
        .rename(columns={"kind": "event_kind", "text": "detail"})
    )


def _falls(snapshot: Snapshot) -> pd.DataFrame:
    """Each issuer's newest fall, and of that day's the largest. An asset-backed note's does not count."""
    rows = sharp_lows(snapshot).dropna(subset="id").sort_values(["date", "fall"])
    kind = kinds(snapshot).to_numpy()[positions(rows["bond"], snapshot.nodes["Bond"].index)]
    rows = rows[kind != KINDS.index("asset_backed")].drop_duplicates("id", keep="last")
    return rows.assign(bond=rows["name"], detail=rows["fall"].map(formats.percent))


def _troubled_parties(snapshot: Snapshot, failed: pd.Series, distressed: pd.Index) -> dict[str, pd.DataFrame]:
    """For each flag about another firm, the pairs of ``id`` and ``party``."""
    found = {"parent_distress": _below(snapshot, distressed)} if len(distressed) else {}
    if failed.empty:
        return found
    firms = snapshot.nodes["Company"].index
    ties = ties_in_force(snapshot, ["GUARANTEES"])
    ties = ties[ties["head_label"] == "Company"]
    guarantors = pd.DataFrame({"id": firms[ties["tail"]], "party": firms[ties["head"]]}).drop_duplicates()
    above = _below(snapshot, failed.index)

    group = groups(snapshot)["uid"]
    last = defaults(snapshot).groupby("head")["date"].max()[failed.index]
    lapsed = pd.Timestamp(snapshot.as_of) - pd.DateOffset(months=CONTAGIOUS_MONTHS)
    recent = failed[last > lapsed].sort_values(ascending=False, kind="stable")
    newest = group[recent.index].rename_axis("party").reset_index()
    members = group.rename_axis("id").reset_index().merge(newest.groupby("uid").head(_MOST_MEMBERS))
    members = members.merge(above, how="left", indicator=True)
    return found | {
        "parent_default": above,
        "guarantor_default": guarantors[among(guarantors["party"], failed.index)],
        "group_default": members[(members["_merge"] == "left_only") & (members["id"] != members["party"])],
    }


def _below(snapshot: Snapshot, parties: pd.Index) -> pd.DataFrame:
    """Each firm beside every one of ``parties`` that is above it, at any height."""
    parent = parents(snapshot)
    parent = parent[parent.str.startswith("Company:")].str.removeprefix("Company:")
    links = pd.DataFrame(
        {"below": parent.index.str.removeprefix("Company:"), "id": parent.array}, dtype="str"
    )
    reached, steps = pd.DataFrame({"id": parties, "party": parties}), []
    while len(reached):
        reached = reached.merge(links).drop(columns="id").rename(columns={"below": "id"})
        # Each firm has one parent, so a ring can only close at the firm that it began with.
        reached = reached[reached["id"] != reached["party"]]
        steps.append(reached[["id", "party"]])
    return pd.concat(steps, ignore_index=True)
