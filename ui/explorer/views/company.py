"""One firm: its score and why, its ratings, bonds, figures, neighbours and likes."""

import json
import tempfile
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from kg import formats
from kg.errors import StoreError
from kg.search import Match
from risk.embedding import similar
from risk.reports import Watchlist
from risk.reports.reasons import in_units
from ui.explorer import address, blocks, charts, drawing, finder, jobs, network, palette, workspace
from ui.explorer.table import open_company, table
from ui.explorer.words import factor, money, reason, t, term

_FIRST_INDICATOR = "debt_ratio"


def show() -> None:
    day = address.as_of()
    firm = finder.chosen(day)
    title, tools = st.columns([3, 2], vertical_alignment="bottom")
    with tools, st.container(horizontal=True, horizontal_alignment="right", wrap=False):
        text = finder.search_box()
        address.day_control()
    if text or not firm:
        with title:
            blocks.heading(t("Company"), t("Search by any name, former name, credit code or bond code."))
        finder.offer(text, day)
        return
    if firm.label != "Company":
        with title:
            blocks.heading(firm.name, t(firm.label))
        _neighbourhood(firm, day)
        return
    with st.spinner(t("Reading the graph for this date…"), show_time=True):
        profile, watch = workspace.dossier(day).profiles.loc[firm.id], workspace.watchlist(day)
    with title:
        blocks.heading(firm.name, " · ".join(profile[["ownership", "industry", "region"]].dropna()))
    _totals(firm, day, profile, watch)
    views = {
        "overview": (t("Overview"), _overview),
        "indicators": (t("Indicators"), _indicators),
        "bonds": (t("Bonds"), _bonds),
        "neighbourhood": (t("Neighbourhood"), _neighbourhood),
        "explanation": (t("Explanation"), _explanation),
    }
    chosen, tab = address.tabs(
        "tab", {name: label for name, (label, _) in views.items()}, resets=drawing.STATE
    )
    with tab:
        views[chosen][1](firm, day)


def _listed(watch: Watchlist | None, firm: Match) -> Any:
    """The firm's row of the list, if it has one."""
    return watch and next(watch.issuers[watch.issuers["id"] == firm.id].itertuples(), None)


def _totals(firm: Match, day: date, profile: pd.Series, watch: Watchlist | None) -> None:
    standing, row = workspace.standing([firm.uid], day)[firm.uid], _listed(watch, firm)
    if standing.defaulted:
        scored = [(t("In default since"), formats.day(standing.defaulted), term(profile["default_kind"]))]
    elif watch and row:
        before = formats.probability(row.previous_pd)
        among = (
            ""
            if formats.missing(row.peers)
            else t("{rank} of {count} in its industry", rank=row.peer_rank, count=row.peers)
        )
        scored = [
            (
                f"{t('PD')} · {row.grade}",
                formats.probability(row.pd),
                before and t("{pd} on {day}", pd=before, day=watch.since),
            ),
            (t("Risk rank"), f"{row.rank:,} / {len(watch.issuers):,}", among),
        ]
    else:
        scored = [(t("PD"), "", t("Not scored"))]
    known = profile.dropna()
    blocks.tiles(
        [
            *scored,
            (t("Agency rating"), known.get("rating", ""), formats.day(known.get("rated_on"))),
            (t("Next maturity"), formats.day(known.get("next_maturity")), money(known.get("next_amount"))),
            (t("We hold"), money(standing.held) if standing.held else "", ""),
            (t("Latest statement"), formats.day(known.get("statement")), ""),
        ]
    )


def _overview(firm: Match, day: date) -> None:
    watch = workspace.watchlist(day)
    with st.grid(2):
        with st.card(t("Why it scores so")) as card:
            card.header_extras.button(
                t("Its chains"),
                on_click=address.go,
                args=("chains",),
                kwargs={"firm": firm.uid},
                icon=":material/account_tree:",
            )
            _reasons(firm, watch)
        with st.card(t("PD over time")):
            _pd_history(firm, day, watch)
        with st.card(t("Similar firms")):
            _similar(firm, day)
        with st.card(t("Rating history")):
            _ratings(workspace.dossier(day).ratings(firm.id))


def _reasons(firm: Match, watch: Watchlist | None) -> None:
    if not watch or not _listed(watch, firm):
        blocks.small(
            t(
                "It has no score on this date. Firms in default, and those without recent accounts or bonds, are not scored."
            )
        )
    elif watch.reasons.empty:
        blocks.small(
            t("The reasons have not been worked out yet. The Explanation tab does that for this firm.")
        )
    else:
        rows = watch.reasons[watch.reasons["id"] == firm.id]
        rows = rows.assign(reason=[reason(row) for _, row in rows.iterrows()])
        columns = {"reason": (t("Reason"), "prose"), "pd_without": (t("PD without it"), "risk")}
        table("reasons", rows, columns, empty=t("No single figure or tie raises its score."))
        blocks.small(
            t("Each line is the score again with that figure at its peers' median, or that tie removed.")
        )


def _pd_history(firm: Match, day: date, watch: Watchlist | None) -> None:
    found = workspace.issuer_runs(day)
    points = []
    for run in found:
        own = workspace.run_table(run, "scores").query("id == @firm.id", local_dict={"firm": firm})
        points += [(run.as_of, probability, t("Scored")) for probability in own["pd"]]
    if watch and (row := _listed(watch, firm)):
        points.append((watch.since, row.previous_pd, t("Scored")))
    if found:
        tested = workspace.run_table(found[0], "heldout")
        points += [
            (when, p, t("Out-of-time test"))
            for when, p in tested.loc[tested["id"] == firm.id, ["date", "p"]].to_numpy()
        ]
    rows = pd.DataFrame(points, columns=["date", "pd", "kind"]).dropna()
    rows = rows.assign(date=pd.to_datetime(rows["date"])).drop_duplicates("date")
    if rows.empty:
        blocks.small(t("No run has scored it. Each list that you make adds a point here."))
        return
    x, y = (
        charts.days("date"),
        charts.field("pd", "quantitative", axis={"format": ".1~%", "tickCount": 5}, format=".2%"),
    )
    kind = charts.field(
        "kind",
        "nominal",
        scale={"domain": [t("Scored"), t("Out-of-time test")], "range": [palette.BLUE, palette.GREY]},
    )
    dots = charts.layer({"type": "circle", "size": 80, "opacity": 1}, x=x, y=y, color=kind)
    charts.chart(rows, charts.layer("line", x=x, y=y), dots, height=200)


def _ratings(rated: pd.DataFrame) -> None:
    if rated.empty:
        blocks.small(t("No agency had rated it by this date. Load a ratings file on the Data page."))
        return
    grades = rated.sort_values(["scale", "notch"])["name"].unique().tolist()
    channels = {
        "x": charts.days("date"),
        "y": charts.field("name", "ordinal", sort=grades, axis={"grid": True}),
        "color": charts.field("agency", "nominal"),
    }
    rows = rated[["date", "name", "agency"]].fillna({"agency": t("Unknown")})
    charts.chart(
        rows,
        charts.layer({"type": "line", "interpolate": "step-after", "point": {"size": 60}}, **channels),
        height=230,
    )


def _similar(firm: Match, day: date) -> None:
    try:
        rows = pd.DataFrame(
            similar(workspace.graph(), firm.uid, 6), columns=["id", "name", "similarity", "shares"]
        )
    except StoreError:
        blocks.small(t("It has no embedding yet. Train transd on the Data page."))
        return
    rows = rows.assign(pd=rows["id"].map(workspace.scores(day)["pd"]), shares=rows["shares"].map(", ".join))
    columns = {
        "name": (t("Name"), "link"),
        "pd": (t("PD"), "risk"),
        "similarity": (t("Likeness"), "number"),
        "shares": (t("In common"), "note"),
    }
    table("similar", rows, columns, on_open=open_company)
    if day < workspace.latest_day():
        blocks.small(t("Likeness comes from the current embedding, which may know later facts."))


def _indicators(firm: Match, day: date) -> None:
    period, rows = workspace.dossier(day).indicators(firm.id)
    if rows.empty:
        blocks.notice(t("No statement of it was known by this date. Load its accounts on the Data page."))
        return
    names = list(rows["indicator"])
    chosen = next(name for name in (address.get("indicator"), _FIRST_INDICATOR, names[0]) if name in names)
    shown = rows.assign(
        label=rows["indicator"].map(factor),
        **{
            column: [_figure(name, value) for name, value in zip(names, rows[column], strict=True)]
            for column in ("value", "median")
        },
    )
    left, right = st.columns([1.15, 1])
    with (
        left,
        st.card(
            t("Against its industry, {day}", day=formats.day(period)),
            caption=t("Click an indicator to see its history."),
        ),
    ):
        columns = {
            "label": (t("Indicator"), "link"),
            "value": (t("This firm"), "figure"),
            "median": (t("Peers' median"), "figure"),
            "below": (t("Peers below it"), "share"),
        }
        table(
            "indicators",
            shown,
            columns,
            on_open=lambda name: address.put(indicator=name),
            key="indicator",
            size=40,
        )
    with right, st.container(border=True, key="panel"):
        blocks.subject(factor(chosen))
        blocks.small(t("The line is this firm; the band holds the middle half of its peers."))
        x = charts.days("period_end")
        style = (
            ".0%"
            if _figure(chosen, 1).endswith("%")
            else charts.number_format(rows["value"][names.index(chosen)])
        )

        def y(name: str) -> charts.Spec:
            return charts.field(name, "quantitative", axis={"format": style}, scale={"zero": False})

        charts.chart(
            workspace.dossier(day).trend(firm.id, chosen),
            charts.layer(
                {"type": "area", "color": palette.GREY, "opacity": 0.25, "tooltip": False},
                x=x,
                y=y("low"),
                y2={"field": "high"},
            ),
            charts.layer({"type": "line", "color": palette.GREY, "strokeDash": [4, 3]}, x=x, y=y("median")),
            charts.layer({"type": "line", "point": {"color": palette.BLUE, "size": 60}}, x=x, y=y("value")),
            height=320,
        )


def _figure(indicator: str, value: float) -> str:
    text = "" if formats.missing(value) else in_units(indicator, value)
    return money(value) if "¥" in text else text


def _bonds(firm: Match, day: date) -> None:
    bonds = workspace.dossier(day).bonds(firm.id)
    if bonds.empty:
        blocks.notice(t("No bond of it was known by this date. Load a list of bonds on the Data page."))
        return
    columns = {
        "code": (t("Code"), "text"),
        "name": (t("Name"), "text"),
        "state": (t("State"), "term"),
        "size": (t("Amount"), "figure"),
        "coupon": (t("Coupon, %"), "number"),
        "start": (t("Start"), "day"),
        "maturity": (t("Maturity"), "day"),
        "defaulted": (t("Defaulted"), "day"),
        "held": (t("We hold"), "money"),
    }
    sizes = [
        money(amount, currency)
        for amount, currency in zip(bonds["amount"], bonds["currency"].fillna("CNY"), strict=True)
    ]
    table("bonds", bonds.assign(size=sizes), columns)
    due = bonds[(bonds["state"] == "outstanding") & (bonds["currency"].fillna("CNY") == "CNY")].dropna(
        subset=["maturity", "owed"]
    )
    if len(due):
        ladder = due.groupby(due["maturity"].dt.year)["owed"].sum()
        with st.card(t("Falling due, by year"), width=640):
            charts.bars(ladder.index.to_series().astype(str), ladder / 1e6, t("Million yuan"))


def _neighbourhood(firm: Match, day: date) -> None:
    network.show([], day, around=firm.uid)


def _explanation(firm: Match, day: date) -> None:
    watch = workspace.watchlist(day)
    if not watch or not _listed(watch, firm):
        _reasons(firm, watch)
        return
    with st.spinner(t("Loading the model and trying each figure and tie…"), show_time=True):
        found, page = _explained(firm.uid, watch.as_of, workspace.state())
    with st.container(horizontal=True, vertical_alignment="center"):
        blocks.small(found["thinness"], found["precedent"])
        st.download_button(
            t("Printable page"), page, "explanation.html", icon=":material/download:", on_click="ignore"
        )
    without = {"pd_without": (t("PD without it"), "risk")}
    left, right = st.columns(2)
    with left, st.card(t("Its own figures")):
        figures = pd.DataFrame(found["figures"])
        columns = {
            "label": (t("Indicator"), "text"),
            "value": (t("This firm"), "figure"),
            "peers": (t("Peers' median"), "figure"),
        }
        table("figures", figures.assign(label=figures["factor"].map(factor)), columns | without, size=12)
    with right:
        with st.card(t("Its ties"), height="content"):
            columns = {"name": (t("Name"), "link"), "relation": (t("Link"), "note"), "pd": (t("PD"), "risk")}
            table(
                "ties",
                pd.DataFrame(found["neighbours"]),
                columns | without,
                on_open=lambda uid: address.go("company", firm=uid),
                key="uid",
                size=6,
                empty=t("It has no ties on this date."),
            )
        with st.card(t("Past cases like it"), height="content"):
            columns = {
                "name": (t("Name"), "link"),
                "period_end": (t("Accounts of"), "text"),
                "defaulted": (t("Defaulted"), "text"),
            }
            table("cases", pd.DataFrame(found["similar"]), columns, on_open=open_company)


@st.cache_resource(max_entries=50, show_spinner=False)
def _explained(uid: str, day: date, state: object) -> tuple[dict[str, Any], str]:
    """What ``kg explain`` reports, and its printable page."""
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "explanation.html")
        answer = jobs.output_of("kg", "explain", uid, f"--as-of={day}", f"--output={page}", "--json")
        return json.loads(answer), page.read_text(encoding="utf-8")
