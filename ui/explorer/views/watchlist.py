"""The opening page: every scored issuer, riskiest first."""

import pandas as pd
import streamlit as st

from kg import formats
from kg.columns import among
from kg.sample import PREFIX
from risk.reports import Watchlist
from risk.reports.workbook import spreadsheet_csv
from ui.explorer import address, blocks, freshness, workspace
from ui.explorer.table import Columns, filled, open_company, table
from ui.explorer.words import money, reason, t, term

_FILTERS = ("industry", "region", "ownership", "rating")
_MOVERS = 50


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
    with tools:
        address.day_control()
    freshness.offer_list(watch, day)
    if watch is None:
        return
    _totals(watch)
    lists = _lists(watch)
    chosen, tab = address.tabs("list", {name: label for name, (label, _, _) in lists.items()})
    _, rows, columns = lists[chosen]
    with tab:
        rows = _filtered(rows, watch)
        first = watch.reasons[watch.reasons["place"] == 1].set_index("id")
        derived = {"reason": lambda firm: reason(first.loc[firm]) if firm in first.index else None}
        empty = t("No firm is on this list. Clear the filters, or choose another list.")
        table(chosen, rows, columns, on_open=open_company, derived=derived, size=20, empty=empty)
    with tools:
        name = f"{PREFIX * workspace.is_generated()}watchlist-{watch.as_of}"
        blocks.download("Excel", watch.to_xlsx, f"{name}.xlsx", t("The whole workbook, for a committee."))
        filtered = t("The rows of this list, as filtered.")
        blocks.download("CSV", lambda: spreadsheet_csv(rows), f"{name}.csv", filtered)
    with st.expander(t("How this list was made")):
        blocks.small(*watch.notes)


def _totals(watch: Watchlist) -> None:
    issuers = watch.issuers
    flagged = issuers[issuers["on_watch"]]
    since = t("since {day}", day=watch.since) if watch.since else t("no earlier list")
    figures = [
        (
            t("Issuers scored"),
            f"{len(issuers):,}",
            t("mean PD {pd}", pd=formats.probability(issuers["pd"].mean())),
        ),
        (
            t("On watch"),
            f"{len(flagged):,}",
            t("PD of {pd} or more", pd=formats.probability(flagged["pd"].min())),
        ),
        (
            t("Entered / left"),
            f"{len(watch.entrants):,} / {len(watch.leavers):,}" if watch.since else "",
            since,
        ),
        (t("In default"), f"{len(watch.in_default):,}", t("and no longer scored")),
    ]
    if total := issuers["holding"].sum():
        figures.append(
            (
                t("We hold on watch"),
                money(flagged["holding"].sum()),
                t("of {amount} scored", amount=money(total)),
            )
        )
    blocks.tiles(figures)


def _lists(watch: Watchlist) -> dict[str, tuple[str, pd.DataFrame, Columns]]:
    """Each list's title, rows and columns."""
    every = {
        "rank": ("#", "count"),
        "name": (t("Issuer"), "link"),
        "pd": (t("PD"), "risk"),
        "previous_pd": (t("PD before"), "risk"),
        "change": (t("Change, pts"), "change"),
        "grade": (t("Grade"), "chip"),
        "rating": (t("Agency rating"), "text"),
        "industry": (t("Industry"), "text"),
        "holding": (t("We hold"), "money"),
        "next_maturity": (t("Next maturity"), "day"),
        "defaulted": (t("Defaulted"), "day"),
        "default_kind": (t("Kind"), "term"),
        "why": (t("Why"), "phrase"),
    }

    def columns(rows: pd.DataFrame, *left_out: str) -> Columns:
        shown = {name: column for name, column in filled(rows, every).items() if name not in left_out}
        return shown | ({"reason": (t("Main reason"), "note")} if "reason_1" in rows else {})

    issuers = watch.issuers
    movers = issuers.loc[issuers["change"].dropna().abs().nlargest(_MOVERS).index]
    return {
        "issuers": (t("All issuers"), issuers, columns(issuers, "previous_pd")),
        "movers": (t("Biggest movers"), movers, columns(movers, "grade")),
        "entrants": (t("Entrants"), watch.entrants, columns(watch.entrants)),
        "leavers": (t("Leavers"), watch.leavers, columns(watch.leavers)),
        "defaults": (t("In default"), watch.in_default, columns(watch.in_default)),
    }


def _filtered(rows: pd.DataFrame, watch: Watchlist) -> pd.DataFrame:
    firms = pd.concat([watch.issuers, watch.in_default, watch.leavers]).drop_duplicates("id")
    keep = pd.Series(True, firms.index)
    with st.container(horizontal=True, vertical_alignment="center"):
        quiet = {"label_visibility": "collapsed"}
        if text := address.search(
            t("Filter by name"), "name", placeholder=t("Filter by name"), width=230, **quiet
        ):
            keep &= firms["name"].str.contains(text, case=False, regex=False)
        for name in _FILTERS:
            values = {value: value for value in sorted(firms[name].dropna().unique())}
            if values and (wanted := address.several(term(name), name, values, **quiet)):
                keep &= firms[name].isin(wanted)
        if firms["holding"].any() and address.flag(t("Only what we hold"), "held"):
            keep &= firms["holding"] > 0
    return rows[among(rows["id"], firms.loc[keep.to_numpy(), "id"])]
