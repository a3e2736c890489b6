"""Why a firm scores as it does, how its score and ratings have moved, and which firms are like it."""

from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from kg import formats
from kg.language import joined, t
from kg.search import Match
from risk.reports import Watchlist, firm_charts
from risk.reports.flag_words import flag_words
from risk.reports.overrides import override_text
from risk.reports.reasons import MOST_EXPLAINED
from risk.reports.unjudged import in_words
from ui.explorer import address, blocks, canvas, freshness, workspace
from ui.explorer.table import filled, open_company, table
from ui.explorer.views.company import events, reads
from ui.explorer.words import reason

_SIMILAR = 6


def show(firm: Match, day: date) -> None:
    watch, dossier = workspace.watchlist(day), workspace.dossier(day)
    in_default = not formats.missing(dossier.profiles.at[firm.id, "defaulted"])
    if not in_default:
        _cautions(firm, day, watch)
    with st.grid(2, min_column_width=400):
        with st.card(t("Its defaults") if in_default else t("Why it scores so")) as card:
            chains = partial(address.go, "chains", firm=firm.uid)
            card.header_extras.button(t("Its chains"), icon=":material/account_tree:", on_click=chains)
            if in_default:
                events.listed("defaults", dossier.events(firm.id).query("type == 'default'"), size=5)
            else:
                _reasons(firm, day, watch)
        if len(curve := reads.pds(day).curve(firm.id)):
            scored_on = watch.scored_on if watch and reads.listed(watch, firm) else day
            with st.card(f"{t('PD by horizon')} · {scored_on}"):
                _curve(curve)
        if len(history := reads.history(firm, day)):
            with st.card(t("PD over time")):
                canvas.draw(firm_charts.pd_history(history), height=230)
        with st.card(t("Rating history")):
            _ratings(dossier.grades(firm.id))
    with st.card(t("Similar firms")), blocks.guard():
        _similar(firm, day, watch)


def unscored(watch: Watchlist | None, day: date) -> None:
    if watch is None:
        blocks.small(t("No model had scored the issuers by {day}.", day=day))
        return
    blocks.small(
        t(
            "It has no score on this date. Firms in default, those without recent accounts, banks and the "
            "state are not scored."
        )
    )


def _cautions(firm: Match, day: date, watch: Watchlist | None) -> None:
    flags, unjudged = workspace.flags(day), (watch or workspace.altman_list(day)).unjudged
    if texts := flag_words(flags[flags["id"] == firm.id]).tolist():
        blocks.notice(" ".join(f"⚑ {text}" for text in texts), "error")
    if ours := reads.pds(day).override(firm.id):
        blocks.notice(override_text(ours))
    for why in unjudged.loc[unjudged["id"] == firm.id, "why"]:
        text = t("It cannot be judged: {why}.") if watch else t("It has no Altman's Z'': {why}.")
        blocks.notice(text.format(why=in_words(why)), "warning")
    if (row := reads.listed(watch, firm)) and not formats.missing(row.caveat):
        blocks.notice(t("Its ownership is unknown, unlike most firms', so its PD is less sure."), "warning")


def _curve(curve: pd.DataFrame) -> None:
    canvas.draw(firm_charts.pd_curve(curve), height=260)
    if curve["extrapolated"].any():
        blocks.small(t("* Extrapolated: the record of defaults is shorter than this horizon."))


def _reasons(firm: Match, day: date, watch: Watchlist | None) -> None:
    if watch is None:
        _altman(firm, day)
    elif not (row := reads.listed(watch, firm)):
        unscored(watch, day)
    elif watch.reasons.empty or row.rank > MOST_EXPLAINED:
        blocks.small(
            t("The reasons have not been worked out yet. The Explanation tab does that for this firm.")
        )
    else:
        rows = watch.reasons[watch.reasons["id"] == firm.id]
        rows = rows.assign(reason=[reason(row) for _, row in rows.iterrows()])
        columns = {"reason": (t("Reason"), "prose"), "pd_without": (t("PD without it"), "risk")}
        table("reasons", rows, columns, empty=t("No single figure or tie raises its score."))
        if len(rows):
            blocks.small(
                t(
                    "Each PD is the score again with that reason gone. "
                    "Reasons overlap, so that can be more than its points."
                )
            )


def _altman(firm: Match, day: date) -> None:
    unscored(None, day)
    if not (row := reads.listed(workspace.altman_list(day), firm)):
        return
    blocks.small(
        t("Altman's Z'' is a published formula of these four ratios. It is no PD. Lower is riskier.")
    )
    blocks.details(
        {
            t("Working capital / assets"): formats.percent(row.working_capital_to_assets),
            t("Retained earnings / assets"): formats.percent(row.retained_earnings_to_assets),
            t("EBIT / assets"): formats.percent(row.return_on_assets),
            t("Equity / liabilities"): formats.percent(row.equity_to_liabilities),
            t("Accounts of"): formats.day(row.period_end),
        }
    )


def _ratings(rated: pd.DataFrame) -> None:
    if rated.empty:
        blocks.small(t("No agency had rated it by this date. Load a ratings file on the Data page."))
        return
    chart = firm_charts.ratings(rated)
    canvas.draw(chart, height=max(230, 110 + 16 * chart.rows["name"].nunique()))


def _similar(firm: Match, day: date, watch: Watchlist | None) -> None:
    rows = reads.alike(day).to(firm.id, _SIMILAR)
    rows = rows.assign(
        pd=rows["id"].map(workspace.scores(day)["pd"]),
        defaulted=workspace.dossier(day).profiles["defaulted"].reindex(rows["id"]).array,
        shares=[joined(shared) or None for shared in rows["shares"]],
    )
    columns = {
        "name": (t("Name"), "link"),
        "pd": (freshness.dated(t("PD"), watch.scored_on if watch else None), "risk"),
        "defaulted": (t("Defaulted"), "day"),
        "similarity": (t("Likeness"), "number"),
        "shares": (t("In common"), "note"),
    }
    table("similar", rows, filled(rows, columns), on_open=open_company)
    if len(rows) and rows["similarity"].isna().all():
        blocks.small(t("It had no embedding by this date, so these are the issuers with most in common."))
