"""`kg changes`: what became known of the names that we hold, gravest and largest first."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

import pandas as pd

from kg import formats
from kg.columns import among
from kg.errors import InputError
from kg.language import t
from kg.views.flags import flag_keys
from risk.news.rows import stacked
from risk.news.telling import LONGEST_NOTICE
from risk.portfolio.entries import one_of
from risk.reports import provenance
from risk.reports.book import no_holdings
from risk.reports.cached import CachedViews
from risk.reports.morning import general, items
from risk.reports.morning.circle import circle
from risk.reports.morning.digest import COLUMNS, Digest
from risk.reports.morning.kinds import GRAVITIES, KINDS
from risk.reports.morning.moves import LEAST_RATIO, LEAST_STEP
from risk.reports.morning.period import Period

if TYPE_CHECKING:
    from kg.graph import Graph

#: The days before a maturity or a put on which it is told.
NOTICE = 30


def changes(
    graph: Graph,
    since: date | str | None = None,
    fund: str | None = None,
    as_of: date | str | None = None,
    *,
    due_within: int = NOTICE,
    views: CachedViews | None = None,
) -> Digest:
    """What became known after the day ``since`` and up to ``as_of``, by default the last day with news.

    It begins by default at the morning before, as :func:`score` recorded it. With no holdings loaded it is
    about all issuers. Nothing is trained or recorded.
    """
    if not 0 <= due_within <= LONGEST_NOTICE:
        raise InputError(
            t(
                "The days of notice must be from 0 to {most}, not {days}.",
                most=LONGEST_NOTICE,
                days=due_within,
            )
        )
    period = Period(views or CachedViews(graph), since, as_of)
    book, former = period.end.holdings, period.earlier(period.start.holdings)
    if fund is not None:
        fund = _fund_called(fund, pd.concat([book["fund"], former["fund"]]), period.end.seen_on)
        book, former = book[book["fund"] == fund], former[former["fund"] == fund]
    firms = _firms(period, book, former)
    breaches = stacked([general.breach_items(period, fund)], COLUMNS)
    of_one_firm = among(breaches["id"], firms.index)
    about_firms = [
        breaches[of_one_firm],
        items.news_items(period, firms, book, due_within),
        items.withdrawn_items(period, firms),
        items.released_items(period, firms),
        items.move_items(period, firms),
        items.unscored_items(period, firms),
        items.override_items(period, firms),
    ]
    found = stacked(about_firms, COLUMNS)
    found = found.assign(**firms.reindex(found["id"]).set_axis(found.index))
    found = stacked([found, breaches[~of_one_firm], general.score_items(period, book)], COLUMNS)
    return Digest(
        since=period.start.day,
        as_of=period.end.day,
        morning=period.end.day if as_of is not None else max(period.end.day, period.baselines.exported),
        fund=fund,
        held=None if book.empty and former.empty else float(book["amount"].sum()),
        issuers=book["id"].nunique(),
        items=_in_order(found, period.end.day),
        warnings=tuple(_warnings(graph, period)),
        notes=(*general.book_notes(period, book, fund), *_notes(period, due_within)),
    )


def _fund_called(name: str, funds: pd.Series, day: date) -> str:
    if funds.empty:
        raise no_holdings(day)
    return one_of(name, funds.unique())


def _firms(period: Period, book: pd.DataFrame, former: pd.DataFrame) -> pd.DataFrame:
    """By id, the firms whose news is told, and what an item says of its firm."""
    start, end = period.start, period.end
    both_days = pd.concat([end.facts, period.earlier(start.facts)])
    names = both_days.drop_duplicates("id").set_index("id")["name"]
    if book.empty and former.empty:
        firms = pd.DataFrame(index=names.index)
    else:
        firms = circle(book, former, pd.concat([end.relatives, period.earlier(start.relatives)]))
        firms["through"] = names.reindex(firms["through"]).array
        names = names.combine_first(pd.concat([book, former]).groupby("id")["issuer"].first())
    pds = period.moves.after.pds if period.moves.after else None
    profiles = period.views.profiles(end.day)[["rating", "rated_on", "defaulted"]]
    links = ["holding", "relation", "link", "through", "links", "linked_holding"]
    flags = flag_keys(end.flags, firms.index)
    return firms.reindex(columns=links).assign(name=names, pd=pds, flags=flags).join(profiles)


def _in_order(found: pd.DataFrame, day: date) -> pd.DataFrame:
    blanks = {"date": pd.Timestamp(day), "holding": 0, "linked_holding": 0, "links": 0, "late": False}
    found = found.fillna(blanks).astype({"late": bool, "links": int})
    found["flags"] = found["flags"].map(lambda keys: keys if isinstance(keys, list) else [])
    order = pd.DataFrame(
        {
            "gravity": pd.Categorical(found["gravity"], list(GRAVITIES)),
            **-found[["holding", "linked_holding", "pd"]],
            "name": found["name"],
            "kind": pd.Categorical(found["kind"], list(KINDS)),
            **found[["date", "text"]],
        }
    )
    return found.loc[order.sort_values(list(order)).index].reset_index(drop=True)


def _warnings(graph: Graph, period: Period) -> list[str]:
    """What the reader must know before she takes silence for good news."""
    found, moves, day = provenance.warnings(graph), period.moves, period.end.day
    if day > (newest := period.views.default_day()):
        found.append(t("The newest facts are of {newest}. Nothing later has been loaded.", newest=newest))
    if moves.after is None:
        obstacle = period.end.scoring.obstacle if period.end.scoring else None
        found.append(
            t(
                "No model gives PDs for {day}, so no move of a PD is told. {advice}",
                day=day,
                advice=obstacle or t("Train one with `kg-train`."),
            )
        )
    elif moves.before is None:
        found.append(
            t("No model had been trained by {day}, so no move of a PD is told.", day=period.start.day)
        )
    return found


def _notes(period: Period, notice: int) -> list[str]:
    start, after = period.start, period.moves.after
    lines = []
    if start.record and start.record.has("news"):
        lines.append(
            t(
                "It compares with what had been loaded when {day} was scored. Older news that was loaded "
                "since is marked as late.",
                day=start.day,
            )
        )
    elif period.is_past:
        lines.append(t("News counts from the day on which it was published, whenever it was loaded."))
    else:
        lines.append(
            t(
                "{day} was not scored, so news of that day or before may be missing though it was loaded "
                "later. Run `kg score` each morning.",
                day=start.day,
            )
        )
    if after:
        lines.append(
            t(
                "The PDs are the model's, from run {run}, without our overrides. A move is told if news "
                "changes a PD by a factor of {ratio} and by {step} points. Ageing and the market's level "
                "alone make no item for a firm.",
                run=after.run,
                ratio=LEAST_RATIO,
                step=f"{100 * LEAST_STEP:g}",
            )
        )
    lines.append(
        t("A maturity or a put is told once, when it comes within {days}.", days=formats.count(notice, "day"))
    )
    return lines
