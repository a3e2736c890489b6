"""What a first page needs beside the digest. Nothing here loads a model."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import pandas as pd

from kg.views.holdings import yuan_held
from risk import predictor_file, runs
from risk.reports.listing import Listing
from risk.reports.model_free import ModelFreeViews
from risk.reports.morning.baselines import Baselines
from risk.reports.morning.changes import changes
from risk.reports.morning.digest import Digest

if TYPE_CHECKING:
    from kg.graph import Graph


@dataclass(frozen=True)
class Morning:
    """How a day stands before its digest is made."""

    #: The earlier day that was scored, with which a digest compares by default. None if there is none.
    scored_before: date | None
    #: Whether the day's facts are the newest, and the current run has yet to score them.
    awaits_scoring: bool


def concerns(listing: Listing, holdings: pd.DataFrame, fund: str | None) -> pd.DataFrame:
    """The issuers on watch that ``fund`` holds, the riskiest first, and then those in default.

    Each has that fund's ``holding``. With no holdings loaded, they are all that are on watch.
    """
    if holdings.empty:
        return listing.watched
    book = holdings if fund is None else holdings[holdings["fund"] == fund]
    held = yuan_held(book).rename("holding").reset_index()
    rows = pd.concat([listing.watched, listing.in_default[["id", "name", "defaulted"]]])
    return rows.drop(columns="holding").astype({"id": "str"}).merge(held.astype({"id": "str"}))


def morning(graph: Graph, as_of: date | None = None) -> Morning:
    views = ModelFreeViews(graph)
    day, _ = views.days(as_of)
    baselines, run = Baselines.read(views), runs.current(graph)
    is_past = day < views.default_day()
    first, entry = baselines.before(day) if is_past else baselines.before_now(day)
    awaits_scoring = False
    if run and day == views.default_day() and not predictor_file.outdated(run.folder):
        scored = {(each.day, each.run, each.fingerprint) for each in [*baselines.mornings, *baselines.runs]}
        awaits_scoring = (day, run.id, views.fingerprint(day)) not in scored
    return Morning(first if entry else None, awaits_scoring)


def quick_changes(
    graph: Graph, since: date | None, fund: str | None, as_of: date | None
) -> tuple[Digest, bool]:
    """:func:`changes` from the scores that are kept, and whether that is all of it.

    If not, the moves of the PDs are missing.
    """
    views = ModelFreeViews(graph)
    return changes(graph, since, fund, as_of, views=views), not views.wanted_model
