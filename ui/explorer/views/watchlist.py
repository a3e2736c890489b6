"""Every scored issuer, riskiest first, for all funds or for one."""

from datetime import date

import pandas as pd
import streamlit as st

from kg import formats
from kg.columns import among
from kg.formats import money
from kg.language import joined, t
from kg.sample import PREFIX
from kg.views.grades import BEST_FIRST
from risk.reports import Watchlist
from risk.reports.listing import Listing
from risk.reports.unjudged import in_words
from ui.explorer import address, blocks, freshness, workspace
from ui.explorer.table import downloads, open_company, table
from ui.explorer.views import shared, watch_lists
from ui.explorer.words import titled

_FILTERS = ("industry", "region", "ownership", "rating")
_NAMED = 3
_QUIET = {"label_visibility": "collapsed"}


def show() -> None:
    day = address.as_of()
    with st.spinner(t("Reading the list…")):
        watch = workspace.watchlist(day)
        market = watch or workspace.altman_list(day)
    title, tools = st.columns([1, 1], vertical_alignment="center")
    with title:
        about = watch and t(
            "PD is the probability of default, by {model} on what was known on {day}.",
            model=watch.run.model,
            day=watch.scored_on,
        )
        blocks.heading(t("Watch-list"), about or "")
    tools = tools.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center")
    with tools:
        listing = _of_chosen_fund(market, day)
    freshness.offer_list(watch, day)
    if isinstance(listing, Watchlist):
        _alarm(listing)
        _totals(listing)
    elif market.issuers.empty and (len(market.in_default) or market.unjudged.empty):
        # The formula has nothing to show, and training is the way on.
        return
    else:
        blocks.notice(
            t(
                "With no model, the firms are ranked by Altman's Z'' (1995), a published formula. It is not "
                "a probability of default, and was not tested on your data. Lower is riskier."
            )
        )
    titles = watch_lists.titles(listing)
    chosen, tab = address.tabs("list", titles)
    rows, columns = watch_lists.shown(listing, chosen)
    with tab:
        kept, filters = _filters(market, listing)
        rows = rows[among(rows["id"], kept)]
        empty = t("No firm is on this list. Clear the filters, or choose another list.")
        rows = table(chosen, rows, columns, on_open=open_company, size=20, empty=empty)
    with tools, st.container(horizontal=True, width="content"):
        name = f"watchlist-{listing.as_of}"
        heading = listing.title(f"{titles[chosen]} · {listing.as_of}")
        downloads(rows, columns, f"{name}-{chosen}", title=heading, notes=[*filters, *listing.notes])
        whole = t("Every list in one workbook for a committee, whatever the filters.")
        blocks.download(
            t("All lists"), listing.to_xlsx, f"{PREFIX * workspace.is_generated()}{name}.xlsx", whole
        )
    with st.expander(t("How this list was made")):
        blocks.small(*shared.remarks(listing.notes))


def _of_chosen_fund(market: Listing, day: date) -> Listing:
    holdings = workspace.holdings(day)
    if holdings.empty:
        return market
    funds = {"": t("Whole market")} | {fund: fund for fund in sorted(holdings["fund"].unique())}
    fund = address.choice(st.selectbox, t("Fund"), "fund", funds, width=230, **_QUIET)
    return market.of_fund(fund, holdings) if fund else market


def _alarm(watch: Watchlist) -> None:
    if len(alarms := watch.alarms):
        first = alarms.head(_NAMED).itertuples()
        names = [t("{name} ({why})", name=firm.name, why=in_words(firm.why)) for firm in first]
        text = t(
            "On watch, and no longer scored ({count}): {firms}. See the list Not judged.",
            count=len(alarms),
            firms=joined(names + ["…"] * (len(alarms) > _NAMED), "; "),
        )
        blocks.notice(text, "error")


def _totals(watch: Watchlist) -> None:
    issuers, watched = watch.issuers, watch.watched
    mean = formats.probability(issuers["pd"].mean())
    since = t("since {day}", day=watch.since) if watch.since else t("no earlier list")
    figures = [
        (t("Issuers scored"), f"{len(issuers):,}", mean and t("mean PD {pd}", pd=mean)),
        (t("On watch"), f"{len(watched):,}", t("{count} with a flag", count=watched["flag_text"].count())),
        (
            t("Entered / left"),
            f"{len(watch.entrants):,} / {len(watch.leavers):,}" if watch.since else "",
            since,
        ),
        (t("In default"), f"{len(watch.in_default):,}", _held(watch.in_default) or t("and no longer scored")),
    ]
    if (outlook := watch.outlook) and not watch.fund:
        span = t("95% range {low} to {high}", low=outlook.low, high=outlook.high)
        remark = joined([span, t("extrapolated")]) if "pd" in watch.extrapolated else span
        label = t("Defaults in {months} months", months=outlook.months)
        figures.append((label, formats.number(outlook.expected, 1), remark))
    if len(watch.unjudged):
        figures.append((t("Not judged"), f"{len(watch.unjudged):,}", _held(watch.unjudged)))
    if total := issuers["holding"].sum():
        remark = t("of {amount} scored", amount=money(total))
        figures.append((t("We hold on watch"), money(watched["holding"].sum()), remark))
    blocks.tiles(figures)


def _held(rows: pd.DataFrame) -> str:
    total = rows["holding"].sum()
    return t("held {amount}", amount=money(total)) if total else ""


def _filters(market: Listing, listing: Listing) -> tuple[pd.Series, list[str]]:
    """The ids of the firms that pass, and each filter in words.

    The choices are the whole ``market``'s, so that a filter stays in force from fund to fund.
    """
    about = ["id", "name", "flag_text", *_FILTERS]
    tables = [market.issuers, market.in_default, market.unjudged, getattr(market, "leavers", market.issuers)]
    firms = pd.concat([rows.reindex(columns=about) for rows in tables], ignore_index=True).drop_duplicates(
        "id"
    )
    tests: dict[str, pd.Series] = {}
    with st.container(horizontal=True, vertical_alignment="center"):
        label = t("Filter by name")
        if text := address.search(label, "name", placeholder=label, width=190, **_QUIET):
            tests[f"{t('Name')}: {text}"] = firms["name"].str.contains(text, case=False, regex=False)
        for name in _FILTERS:
            values = sorted(firms[name].dropna().unique(), key=_best_first if name == "rating" else str)
            choices = {value: value for value in values}
            if choices and (wanted := address.several(titled(name), name, choices, **_QUIET)):
                tests[f"{titled(name)}: {joined(wanted)}"] = firms[name].isin(wanted)
        if firms["flag_text"].notna().any() and address.flag(t("Only with a flag"), "flagged"):
            tests[t("Only with a flag")] = firms["flag_text"].notna()
        held = workspace.holdings(market.as_of)["id"].dropna()
        if len(held) and not listing.fund and address.flag(t("Only what we hold"), "held"):
            tests[t("Only what we hold")] = pd.Series(among(firms["id"], held), firms.index)
    passes = pd.DataFrame(tests, firms.index).all(axis="columns")
    return firms.loc[passes, "id"], list(tests)


def _best_first(grade: str) -> int:
    return BEST_FIRST.index(grade) if grade in BEST_FIRST else len(BEST_FIRST)
