"""The two ends of a digest, and what differs between them."""

from datetime import date
from functools import cached_property
from typing import Any

import pandas as pd

from kg.columns import among
from kg.dates import as_date
from kg.errors import InputError
from kg.language import t
from kg.notes.subjects import Subject, firms_of
from risk.daily import Entry
from risk.news import rows
from risk.reports.cached import CachedViews
from risk.reports.morning.baselines import Baselines
from risk.reports.morning.days import Day
from risk.reports.morning.moves import Moves

DUE = ("maturity", "put")
#: Net assets count as restated if they change by this share.
_LEAST_RESTATED = 0.01
_RETRACTABLE = ("default", "downgrade", "outlook", "event", "price_fall")


class Period:
    """After the day ``since`` and up to ``as_of``. A past morning is as it was when it was scored."""

    def __init__(self, views: CachedViews, since: date | str | None, as_of: date | str | None) -> None:
        day, seen_on = views.days(as_of)
        self.views, self.baselines = views, Baselines.read(views)
        self.is_past = day < views.default_day()
        if since is not None:
            first = as_date(since)
            entry = self.baselines.witness(first)
        else:
            first, entry = self.baselines.before(day) if self.is_past else self.baselines.before_now(day)
        if first > day:
            raise InputError(
                t(
                    "The digest ends on {day}, so it cannot begin after {since}. Choose an earlier --since, "
                    "or load newer files.",
                    day=day,
                    since=first,
                )
            )
        if not self.is_past:
            # Holdings may be of a later day. Read now, they do not displace the snapshot that all else needs.
            views.holdings(seen_on)
        closing = self.baselines.witness(day) if self.is_past else None
        was_a_morning = closing and closing.day == day and closing.kind == "morning"
        self.end = Day(views, day, seen_on, closing if was_a_morning else None)
        self.start = Day(views, first, first, entry, end=self.end)

    @cached_property
    def standing(self) -> pd.DataFrame:
        """The end's news."""
        return self.end.news(self.start.day)

    def fresh(self, notice: int) -> pd.DataFrame:
        """The rows of news that the start lacked. A bond is news when it comes within ``notice`` days."""
        before = _within(self.earlier(self.start.told), self.start.day, notice)
        after = _within(self.standing, self.end.day, notice)
        fresh = after[~rows.is_in(after, before, unchanged=True)]
        return _beside_earlier_accounts(fresh, before)

    def released(self) -> pd.DataFrame:
        """The guarantees that have ended before their time."""
        before = self.earlier(self.start.told).query("kind == 'guarantee'")
        ran_out = before["since"] <= pd.Timestamp(self.end.day)
        return before[~ran_out & self.end.lacks(before, self.start.day)]

    def withdrawn(self) -> pd.DataFrame:
        """What had happened by the start, as it then seemed, and is no longer on record."""
        before = self.earlier(self.start.told)
        gone = before[before["kind"].isin(_RETRACTABLE) & self.end.lacks(before, self.start.day)]
        return gone.loc[[not self._is_priced_as_told(row) for row in gone.itertuples()]]

    def earlier(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of the start, with the ids that its firms have now."""
        return table.replace(dict.fromkeys(("id", "through", "key"), self.renamed)) if self.renamed else table

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The new id of each firm that has taken another name, or has been found to be another firm."""
        if not self.start.record:
            return {}
        firms = self.start.facts
        gone = firms[~among(firms["id"], self.end.facts["id"])]
        subjects = {Subject(firm, name) for firm, name in zip(gone["id"], gone["name"], strict=True)}
        found = firms_of(self.views.graph.store, subjects)
        return {str(subject.firm): firm["id"] for subject, firm in found.items()}

    @cached_property
    def moves(self) -> Moves:
        fresh = self.fresh(0)
        in_the_news = fresh.loc[rows.is_happening(fresh), "id"]
        return Moves(self.start, self.end, self.renamed, in_the_news, self._compared_already())

    @property
    def against(self) -> str:
        """What an entry of the end calls the start."""
        return self.start.record.name if self.start.record else ""

    def _is_priced_as_told(self, row: Any) -> bool:
        """A fall near the threshold can drop out when the market's move is measured anew."""
        if row.kind != "price_fall":
            return False
        prices = self.views.snapshot(self.end.day).prices.between(row.since, row.date, bonds=[row.code])
        return {row.before, row.after} <= set(prices["price"].round(4))

    def _compared_already(self) -> Entry | None:
        if self.is_past:
            same = [self.end.record] if self.end.record else []
        elif scoring := self.end.scoring:
            now = (self.end.day, scoring.run.id, self.views.fingerprint(self.end.day))
            same = [
                entry for entry in self.baselines.mornings if (entry.day, entry.run, entry.fingerprint) == now
            ]
        else:
            return None
        return next(
            (entry for entry in reversed(same) if self.against and entry.against == self.against), None
        )


def _beside_earlier_accounts(fresh: pd.DataFrame, before: pd.DataFrame) -> pd.DataFrame:
    """Restated accounts get their net assets ``before``. Older ones that an unload lays bare are no news."""
    earlier = before[before["kind"] == "accounts"].drop_duplicates("id").set_index("id")
    earlier = earlier[["since", "after"]].reindex(fresh["id"]).set_axis(fresh.index)
    is_accounts = fresh["kind"] == "accounts"
    is_restated = is_accounts & (fresh["since"] == earlier["since"])
    differs = (fresh["after"] - earlier["after"]).abs() > _LEAST_RESTATED * earlier["after"].abs()
    stale = (is_accounts & (fresh["since"] < earlier["since"])) | (is_restated & ~differs)
    return fresh.assign(before=fresh["before"].mask(is_restated, earlier["after"]))[~stale]


def _within(news: pd.DataFrame, day: date, notice: int) -> pd.DataFrame:
    too_far = news["since"] > pd.Timestamp(day) + pd.Timedelta(days=notice)
    return news[~(news["kind"].isin(DUE) & too_far)]
