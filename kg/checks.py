"""What in the data would spoil a model: leaks, selection by outcome, duplicate firms and gaps."""

from collections.abc import Iterator
from datetime import date
from itertools import combinations

import pandas as pd

from kg.columns import among
from kg.findings import Finding
from kg.history import History
from kg.leaks import leaks
from kg.schema import BAD_OUTCOMES
from kg.snapshot import Snapshot

_LEGAL_FORMS = (
    r"\(?集团\)?|股份|有限|责任|公司|[省市]|\b(?:co|company|corp|corporation|"
    r"inc|incorporated|ltd|limited|llc|plc|the)\b|[ .,()]"
)
_MOST_LISTED = 50


def check(history: History) -> list[Finding]:
    """Every finding on the graph as it is known today."""
    now = history.at()
    found = list(now.findings)
    for label in ("Company", "Bond"):
        for outcome in _labels(now, label):
            found += leaks(now, label, outcome)
    found += [*_foresight(history, now), *_selection(history), *_duplicates(now), *_gaps(now)]
    return list(dict.fromkeys(found))


def _labels(snapshot: Snapshot, label: str) -> Iterator[pd.Series]:
    rows = snapshot.relation("LABELLED")
    for _, given in rows[rows["head_label"] == label].groupby("tail"):
        if given["value"].nunique() == 2:
            yield given["value"].str.casefold().isin(BAD_OUTCOMES).groupby(given["head"]).any()


def _foresight(history: History, now: Snapshot) -> Iterator[Finding]:
    """Inputs that were in the graph, before any default, only for the firms that went on to default."""
    events = now.relation("DEFAULTED")
    if len(events):
        before = history.at(events["known_from"].min().date() - date.resolution)
        firms = before.nodes["Company"].index
        yield from leaks(before, "Company", pd.Series(among(firms, events["head"]), index=firms))


def _selection(history: History) -> Iterator[Finding]:
    """A list of the bonds outstanding on one day leaves out all that had failed or been repaid."""
    bonds = history.nodes["Bond"].dropna(subset=["start", "maturity"])
    if len(bonds) >= 100 and bonds["start"].min() < (last := bonds["start"].max()) - pd.DateOffset(years=2):  # noqa: SIM102
        if (bonds["maturity"] >= last).mean() > 0.99:
            message = (
                "The bonds are survivors: all were still outstanding "
                f"on {last:%Y-%m-%d}. A back-test before that "
                "day would miss those that had failed or been repaid."
            )
            yield Finding("selection", "Bond", message)


def _duplicates(snapshot: Snapshot) -> Iterator[Finding]:
    firms = snapshot.nodes["Company"]
    firms = firms[~firms["unnamed"].fillna(False)]
    core = firms["name"].str.casefold().str.replace(_LEGAL_FORMS, "", regex=True)
    # A group and the listed firm that it owns often differ in just these words.
    owned = snapshot.relation("OWNS")
    alike = firms[core.duplicated(keep=False)]
    owned = owned[among(owned["head"], alike.index) & among(owned["tail"], alike.index)]
    related = set(map(frozenset, zip(owned["head"], owned["tail"], strict=True)))
    reported = snapshot.relation("REPORTED")
    reported = reported[among(reported["head"], alike.index)].groupby("head")["known_from"].agg(set)
    pairs = [
        (a, b)
        for _, group in alike.groupby(core)
        for a, b in combinations(group.index[:10], 2)
        # Two credit codes, or two statements for one period, show two firms.
        if {a, b} not in related
        and group.loc[[a, b], "credit_code"].isna().any()
        and not reported.get(a, set()) & reported.get(b, set())
    ]
    # A bond has one issuer, so two names for it are a rename more likely than not.
    issued = snapshot.relation("ISSUED")
    shared = issued[issued.duplicated("tail", keep=False)].groupby("tail")["head"].agg(["min", "max"])
    pairs = list(dict.fromkeys([*zip(shared["min"], shared["max"], strict=True), *pairs]))
    for a, b in pairs[:_MOST_LISTED]:
        first, second = snapshot.nodes["Company"].loc[[a, b], "name"]
        message = (
            f"{first} and {second} may be one firm. If so, load a table with the columns old name, new name."
        )
        yield Finding("duplicate", first, message)
    if len(pairs) > _MOST_LISTED:
        yield Finding(
            "duplicate", "Company", f"{len(pairs) - _MOST_LISTED:,} more pairs of firms have like names."
        )


def _gaps(snapshot: Snapshot) -> Iterator[Finding]:
    statements, ratings = snapshot.nodes["Statement"], snapshot.relation("RATED")
    series = {
        "annual statements": statements.loc[statements["months"] == 12, "period_end"],
        "rating actions": ratings.loc[ratings["kind"] == "action", "date"],
    }
    for what, days in series.items():
        years = days.dt.year.value_counts()
        if len(years) > 1:
            years = years.reindex(range(years.index.min(), years.index.max() + 1), fill_value=0)
            # Early years are thin in any data; a gap is a fall from what an earlier year had.
            thin = years[(years < years.cummax() / 4) & (years.cummax() >= 20)]
            if len(thin):
                counts = ", ".join(f"{year}: {count:,}" for year, count in thin.items())
                yield Finding(
                    "gap",
                    what,
                    f"There are few {what} ({counts}) against {years.max():,} in {years.idxmax()}.",
                )
    events, reported = snapshot.relation("DEFAULTED"), snapshot.relation("REPORTED")
    failed = events.loc[events["head_label"] == "Company", "head"].drop_duplicates()
    if len(reported) and (unseen := (~among(failed, reported["head"])).sum()):
        message = (
            f"{unseen:,} of {len(failed):,} defaulters have no statement, "
            "so no model can learn from or flag them."
        )
        yield Finding("gap", "defaulters", message)
    if not snapshot.defaults_until and snapshot.nodes["Label"].empty and len(snapshot.nodes["Company"]):
        yield Finding(
            "gap", "defaults", "No defaults or labels are loaded, so there is nothing to learn risk from."
        )
