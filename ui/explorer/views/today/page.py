"""The days and the fund, the digest's totals and files, and what stands from before."""

from collections.abc import Hashable
from datetime import date, timedelta
from functools import partial

import streamlit as st

from kg import formats
from kg.dates import months_later
from kg.errors import InputError
from kg.language import language, t
from risk import reports
from risk.reports import Digest, Watchlist
from risk.reports.morning.kinds import GRAVITIES
from risk.reports.today import Morning, concerns, morning, quick_changes
from ui.explorer import address, blocks, freshness, jobs, waiting, worker, workspace
from ui.explorer.table import open_company, table
from ui.explorer.views import shared
from ui.explorer.views.today import items


def show() -> None:
    day = address.as_of()
    title = st.empty()
    with title:
        blocks.heading(t("Today's changes"))
    standing = _morning(workspace.state(), day)
    tools = st.container(horizontal=True, vertical_alignment="bottom")
    with blocks.guard():
        with tools:
            fund = shared.fund_choice(day)
            since = _since(day, standing)
        with st.spinner(t("Reading the day's changes…")):
            digest, is_whole = _quick(shared.basis(day), since, fund, day, language())
        watch = workspace.watchlist(day)
        is_scored = _offer_scoring(day, standing, watch)
        if is_scored and not is_whole:
            asked = worker.start(shared.basis(day), reports.changes, since, fund, workspace.named_day(day))
            whole = waiting.ready(asked, t("Working out what moved the PDs. The other changes are below."))
            digest, is_whole = (digest, False) if whole is None else (whole, True)
        with title:
            blocks.heading(t("Today's changes"), digest.scope())
        if is_whole or not is_scored:
            with tools:
                _downloads(digest)
        if is_whole and watch:
            blocks.small(*shared.remarks(digest.warnings))
        _totals(digest)
        wide, narrow = st.columns([2.2, 1])
        with wide:
            items.show(digest)
        with narrow, blocks.guard():
            _concerns(day, watch, fund)
        with st.expander(t("How this digest was made")):
            blocks.small(*shared.remarks(digest.notes))


def _since(day: date, standing: Morning) -> date | None:
    """None stands for the scoring before. Until there has been one, the page looks back a week."""
    choices = {"scored": t("Since last scored")} if standing.scored_before else {}
    choices |= {"week": t("A week"), "month": t("A month")}
    if address.get("since"):
        choices["typed"] = t("Other")
    default = "typed" if address.get("since") else None
    period = address.choice(
        st.segmented_control, t("Period"), "period", choices, default=default, resets=["since", items.SHOWN]
    )
    typed = address.day(t("Or after the day"), "since", resets=["period", items.SHOWN], width=140)
    if typed and typed > day:
        raise InputError(t("Choose a day up to {day}, on which the digest ends.", day=day))
    if typed or period == "scored":
        return typed
    return months_later(day, -1) if period == "month" else day - timedelta(weeks=1)


def _offer_scoring(day: date, standing: Morning, watch: Watchlist | None) -> bool:
    """Whether the day has its PDs. If not, say so beside the button that gives them."""
    if standing.awaits_scoring:
        jobs.progress(quiet_when_done=True)
        text = t(
            "The newest facts, of {day}, have not been scored. Scoring brings the PDs up to date, and the "
            "next digest begins there.",
            day=day,
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            blocks.notice(text, "warning")
            start = partial(blocks.attempt, jobs.start, "kg", "score")
            st.button(t("Score the day"), type="primary", disabled=jobs.running(), on_click=start)
    elif watch:
        freshness.warn(watch, day)
    else:
        text = t("No model had been trained by {day}, so no move of a PD is told.", day=day)
        shared.offer_data(text, t("Train one"), tab="train")
    return bool(watch and watch.is_up_to_date)


def _downloads(digest: Digest) -> None:
    subject = " ".join(filter(None, [t("Credit digest"), digest.fund]))
    st.space("stretch")
    page, workbook = (shared.file_name(subject, digest.as_of, ending) for ending in ("html", "xlsx"))
    blocks.download(t("Page to mail"), digest.to_html, page)
    blocks.download("Excel", digest.to_xlsx, workbook)


def _totals(digest: Digest) -> None:
    if digest.items.empty:
        return
    figures = []
    for row in digest.by_gravity().itertuples():
        firms = formats.count(row.issuers, "firm") if row.issuers else ""
        held = t("held {amount}", amount=formats.money(row.holding)) if row.holding else ""
        figures.append((t(GRAVITIES[row.gravity]), f"{row.items:,}", " · ".join(filter(None, [firms, held]))))
    blocks.tiles(figures)


def _concerns(day: date, watch: Watchlist | None, fund: str | None) -> None:
    """A quiet day must not pass for a sound book."""
    holdings = workspace.holdings(day)
    rows = concerns(watch or workspace.altman_list(day), holdings, fund)
    title = t("On watch") if holdings.empty else t("Held, and on watch or in default")
    columns = {"name": (t("Issuer"), "link"), "score": (t("Altman's Z''"), "figure")}
    scores = rows["pd"].map(formats.probability) if watch else rows["altman_z"].map(formats.number)
    if watch:
        columns["score"] = freshness.dated(t("PD"), watch.scored_on), "figure"
    if not holdings.empty:
        columns["holding"] = t("We hold"), "money"
        scores = scores.mask(rows["defaulted"].notna(), t("In default"))
    with st.card(title, height="content"):
        table("concerns", rows.assign(score=scores), columns, on_open=open_company, size=10)
    if holdings.empty:
        shared.offer_data(t("Load your funds' holdings, and this page is about those."), t("Go to Data"))


@workspace.recent
def _morning(state: workspace.State, day: date) -> Morning:
    return morning(workspace.graph(), workspace.named_day(day))


@st.cache_resource(max_entries=16, show_spinner=False)
def _quick(
    basis: Hashable, since: date | None, fund: str | None, day: date, reader: str
) -> tuple[Digest, bool]:
    return quick_changes(workspace.graph(), since, fund, workspace.named_day(day))
