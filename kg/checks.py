"""What in the data would spoil a model: leaks, selection by outcome, duplicate firms and gaps."""

from collections.abc import Iterator
from datetime import date
from typing import get_args

import pandas as pd

from kg.columns import among
from kg.dates import months_later
from kg.duplicates import duplicates
from kg.findings import Finding, Kind
from kg.history import History
from kg.language import phrase, t
from kg.leaks import leaks
from kg.schema import BAD_OUTCOMES
from kg.snapshot import Snapshot
from kg.views.days import default_day

_SERIOUSNESS = get_args(Kind)
#: Annual reports are due by the end of April.
_MONTHS_TO_REPORT = 4


def check(history: History) -> list[Finding]:
    """Every finding on the graph as it is known today, the most serious first."""
    now = history.at()
    found = [*_read_by_format_1(history), *map(Finding.for_reader, now.findings)]
    for label in ("Company", "Bond"):
        for outcome in _labels(now, label):
            found += leaks(now, label, outcome)
    found += [*_foresight(history, now), *_selection(history), *duplicates(now)]
    found += [*_unrecorded_defaults(now), *_unseen_defaulters(now), *_thin_years(now, default_day(history))]
    return sorted(dict.fromkeys(found), key=lambda finding: _SERIOUSNESS.index(finding.kind))


def _read_by_format_1(history: History) -> Iterator[Finding]:
    """Release 0.1.0 misread some units, headers and kinds of table, and only the file can show which."""
    for source in (source for source in history.sources if source.format == 1):
        message = t(
            "{file} (exported {exported}) was read by release 0.1.0, which could misread it. "
            "Load the same file again, with its mapping if it had one: it keeps its date.",
            file=source.name,
            exported=source.exported,
        )
        yield Finding("misread", source.name, message)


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
            message = t(
                "The bonds are survivors: all were still outstanding on {last:%Y-%m-%d}. "
                "A back-test before that day would miss those that had failed or been repaid.",
                last=last,
            )
            yield Finding("selection", "Bond", message)


def _unrecorded_defaults(snapshot: Snapshot) -> Iterator[Finding]:
    for before, after in snapshot.coverage.gaps():
        message = t(
            "No list of defaults covers the time between {before} and {after}, so nobody counts as having "
            "survived it. Load the defaults of that time.",
            before=before,
            after=after,
        )
        yield Finding("gap", "defaults", message)
    if not snapshot.defaults_until and snapshot.nodes["Label"].empty and len(snapshot.nodes["Company"]):
        yield Finding(
            "gap", "defaults", t("No defaults or labels are loaded, so there is nothing to learn risk from.")
        )


def _unseen_defaulters(snapshot: Snapshot) -> Iterator[Finding]:
    events, reported = snapshot.relation("DEFAULTED"), snapshot.relation("REPORTED")
    failed = events.loc[events["head_label"] == "Company", "head"].drop_duplicates()
    if len(reported) and (unseen := (~among(failed, reported["head"])).sum()):
        message = t(
            "{unseen:,} of {count:,} defaulters have no statement, so no model can learn from or flag them.",
            unseen=unseen,
            count=len(failed),
        )
        yield Finding("gap", phrase("defaulters"), message)


def _thin_years(snapshot: Snapshot, last_news: date) -> Iterator[Finding]:
    """Years with far less than an earlier one had. A year whose news is still coming in is not judged."""
    statements, ratings = snapshot.nodes["Statement"], snapshot.relation("RATED")
    period_ends = statements.loc[statements["months"] == 12, "period_end"]
    actions = ratings.loc[ratings["kind"] == "action", "date"]
    for what, days, open_year in (
        ("annual statements", period_ends, months_later(last_news, -_MONTHS_TO_REPORT).year),
        ("rating actions", actions, last_news.year),
    ):
        years = days.dt.year.value_counts()
        if years.empty:
            continue
        years = years.reindex(range(years.index.min(), min(years.index.max() + 1, open_year)), fill_value=0)
        # Early years are thin in any data; a gap is a fall from what an earlier year had.
        thin = years[(years < years.cummax() / 4) & (years.cummax() >= 20)]
        if len(thin):
            counts = ", ".join(f"{year}: {count:,}" for year, count in thin.items())
            message = t(
                "There are few {what} ({counts}) against {most:,} in {year}.",
                what=t(what),
                counts=counts,
                most=years.max(),
                year=years.idxmax(),
            )
            yield Finding("gap", what, message)
