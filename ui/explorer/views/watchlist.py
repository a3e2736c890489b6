"""The opening page: every scored issuer, riskiest first."""

from collections.abc import Callable
from datetime import date

import pandas as pd
import streamlit as st

from kg import formats
from kg.columns import among
from kg.formats import money
from kg.language import t
from kg.sample import PREFIX
from risk.reports import Watchlist
from risk.reports.flag_words import flag_words
from risk.reports.listing import Listing
from risk.reports.unjudged import in_words
from risk.reports.workbook import spreadsheet_csv
from ui.explorer import address, blocks, freshness, workspace
from ui.explorer.table import Columns, filled, open_company, table
from ui.explorer.words import reason, titled

_FILTERS = ("industry", "region", "ownership", "rating")
_MOVERS, _NAMED = 50, 3


def show() -> None:
    day = address.as_of()
    with st.spinner(t("Reading the list…")):
        watch = workspace.watchlist(day)
    title, tools = st.columns([3, 2], vertical_alignment="bottom")
    with title:
        about = watch and t(
            "PD is the probability of default, by {model} on what was known on {day}.",
            model=watch.run.model,
            day=watch.scored_on,
        )
        blocks.heading(t("Watch-list"), about or "")
    tools = tools.container(horizontal=True, horizontal_alignment="right", vertical_alignment="bottom")
    if watch:
        _alarm(watch)
    freshness.offer_list(watch, day)
    listing = watch or workspace.altman_list(day)
    if watch:
        _totals(watch)
    elif listing.issuers.empty and (len(listing.in_default) or listing.unjudged.empty):
        # The formula has nothing to show, and training is the way on.
        return
    else:
        blocks.notice(
            t(
                "With no model, the firms are ranked by Altman's Z'' (1995), a published formula. It is not "
                "a probability of default, and was not tested on your data. Lower is riskier."
            )
        )
    lists = _lists(listing)
    chosen, tab = address.tabs("list", {name: label for name, (label, _, _) in lists.items()})
    _, rows, columns = lists[chosen]
    with tab:
        rows = _filtered(rows, listing)
        empty = t("No firm is on this list. Clear the filters, or choose another list.")
        table(chosen, rows, columns, on_open=open_company, derived=_remarks(watch, day), size=20, empty=empty)
    with tools:
        name = f"{PREFIX * workspace.is_generated()}watchlist-{listing.as_of}"
        blocks.download("Excel", listing.to_xlsx, f"{name}.xlsx", t("The whole workbook, for a committee."))
        filtered = t("The rows of this list, as filtered.")
        blocks.download("CSV", lambda: spreadsheet_csv(rows), f"{name}.csv", filtered)
    with st.expander(t("How this list was made")):
        blocks.small(*listing.notes)


def _alarm(watch: Watchlist) -> None:
    if len(alarms := watch.alarms):
        names = [f"{firm.name} ({in_words(firm.why)})" for firm in alarms.head(_NAMED).itertuples()]
        text = t(
            "On watch, and no longer scored ({count}): {firms}. See the list Not judged.",
            count=len(alarms),
            firms="; ".join(names + ["…"] * (len(alarms) > _NAMED)),
        )
        blocks.notice(text, "error")


def _remarks(watch: Watchlist | None, day: date) -> dict[str, Callable[[str], str | None]]:
    """A row has room for one remark, and a flag says more than a reason."""
    flags = workspace.flags(day)
    first = watch.reasons[watch.reasons["place"] == 1].set_index("id") if watch else pd.DataFrame()

    def flagged(firm: str) -> str | None:
        return " ".join(f"⚑ {text}" for text in flag_words(flags[flags["id"] == firm])) or None

    def remark(firm: str) -> str | None:
        return flagged(firm) or (reason(first.loc[firm]) if firm in first.index else None)

    return {"flagged": flagged, "reason": remark}


def _totals(watch: Watchlist) -> None:
    issuers, watched = watch.issuers, watch.watched
    since = t("since {day}", day=watch.since) if watch.since else t("no earlier list")
    figures = [
        (
            t("Issuers scored"),
            f"{len(issuers):,}",
            t("mean PD {pd}", pd=formats.probability(issuers["pd"].mean())),
        ),
        (t("On watch"), f"{len(watched):,}", t("{count} with a flag", count=watched["flag_text"].count())),
        (
            t("Entered / left"),
            f"{len(watch.entrants):,} / {len(watch.leavers):,}" if watch.since else "",
            since,
        ),
        (t("In default"), f"{len(watch.in_default):,}", t("and no longer scored")),
    ]
    if outlook := watch.outlook:
        span = t("95% range {low} to {high}", low=outlook.low, high=outlook.high)
        remark = f"{span}, {t('extrapolated')}" if "pd" in watch.extrapolated else span
        label = t("Defaults in {months} months", months=outlook.months)
        figures.append((label, formats.number(outlook.expected, 1), remark))
    if len(watch.unjudged):
        held = watch.unjudged["holding"].sum()
        remark = t("held {amount}", amount=money(held)) if held else ""
        figures.append((t("Not judged"), f"{len(watch.unjudged):,}", remark))
    if total := issuers["holding"].sum():
        remark = t("of {amount} scored", amount=money(total))
        figures.append((t("We hold on watch"), money(watched["holding"].sum()), remark))
    blocks.tiles(figures)


def _lists(listing: Listing) -> dict[str, tuple[str, pd.DataFrame, Columns]]:
    """Each list's title, rows and columns."""
    every = {
        "rank": ("#", "count"),
        "name": (t("Issuer"), "link"),
        "pd": (t("PD"), "risk"),
        "altman_z": (t("Altman's Z''"), "number"),
        "zone": (t("Zone"), "phrase"),
        "previous_pd": (t("PD before"), "risk"),
        "change": (t("Change, pts"), "change"),
        "grade": (t("Grade"), "chip"),
        "implied_rating": (t("Implied"), "text"),
        "rating": (t("Agency rating"), "text"),
        "rating_gap": (t("Rating gap"), "notches"),
        "industry": (t("Industry"), "text"),
        "holding": (t("We hold"), "money"),
        "next_maturity": (t("Next maturity"), "day"),
        "defaulted": (t("Defaulted"), "day"),
        "default_kind": (t("Kind"), "term"),
        "why": (t("Why"), "why"),
        "caveat": (t("Caveat"), "phrase"),
    }

    def entry(title: str, rows: pd.DataFrame, *left_out: str) -> tuple[str, pd.DataFrame, Columns]:
        shown = {name: column for name, column in filled(rows, every).items() if name not in left_out}
        if "reason_1" in rows:
            shown["reason"] = (t("Flag or main reason"), "note")
        elif "flags" in rows:
            shown["flagged"] = (t("Flags"), "note")
        return title, rows, shown

    issuers = listing.issuers
    lists = {
        "issuers": entry(t("All issuers"), issuers, "previous_pd", "rating_gap"),
        "watched": entry(t("On watch"), listing.watched, "previous_pd", "grade", "industry", "next_maturity"),
    }
    if isinstance(listing, Watchlist):
        movers = issuers.loc[issuers["change"].dropna().abs().nlargest(_MOVERS).index]
        lists["movers"] = entry(t("Biggest movers"), movers, "grade", "implied_rating", "rating_gap")
        lists["entrants"] = entry(t("Entrants"), listing.entrants)
        lists["leavers"] = entry(t("Leavers"), listing.leavers)
    lists["unjudged"] = entry(t("Not judged"), listing.unjudged)
    lists["defaults"] = entry(t("In default"), listing.in_default)
    return lists


def _filtered(rows: pd.DataFrame, listing: Listing) -> pd.DataFrame:
    tables = [listing.issuers, listing.in_default, listing.unjudged, rows]
    firms = pd.concat(tables).drop_duplicates("id")
    keep = pd.Series(True, firms.index)
    with st.container(horizontal=True, vertical_alignment="center"):
        quiet = {"label_visibility": "collapsed"}
        if text := address.search(
            t("Filter by name"), "name", placeholder=t("Filter by name"), width=230, **quiet
        ):
            keep &= firms["name"].str.contains(text, case=False, regex=False)
        for name in _FILTERS:
            values = {value: value for value in sorted(firms[name].dropna().unique())}
            if values and (wanted := address.several(titled(name), name, values, **quiet)):
                keep &= firms[name].isin(wanted)
        if firms["holding"].any() and address.flag(t("Only what we hold"), "held"):
            keep &= firms["holding"] > 0
    return rows[among(rows["id"], firms.loc[keep.to_numpy(), "id"])]
