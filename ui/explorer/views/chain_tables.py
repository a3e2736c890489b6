"""A chain as two tables: its parties with their links summed, and every single link."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from kg.chains import Chains
from kg.formats import money
from kg.language import joined, t
from kg.routes import Link
from kg.totals import side_by_side
from ui.explorer import address, drawn_reads, freshness, workspace
from ui.explorer.table import Columns, downloads, filled, open_company, table
from ui.explorer.words import titled

Standings = Mapping[str, workspace.Standing]


def show(walk: Chains, links: Sequence[Link], standing: Standings) -> None:
    views = {"parties": t("Every party on the chains"), "links": t("Every link")}
    name, tab = address.tabs("list", views)
    rows, columns = _parties(walk, links, standing) if name == "parties" else _steps(walk, links)
    columns = filled(rows, columns)
    with tab:
        rows = table(name, rows, columns, on_open=open_company)
        title = t("{name} ({why})", name=walk.origin.name, why=walk.as_of)
        with st.container(horizontal=True):
            downloads(
                rows, columns, f"chain-{name}-{walk.as_of}", title=title, notes=list(filter(None, [walk.cut]))
            )


def _parties(walk: Chains, links: Sequence[Link], standing: Standings) -> tuple[pd.DataFrame, Columns]:
    names = {party.uid: party.name for party in walk.parties}
    arrivals = defaultdict(list)
    for link in links:
        arrivals[link.far].append(link)

    def other(link: Link, route: Link) -> str:
        words = f"{titled(link.role)} {link.total}".strip()
        return words if link.near == route.near else t("{name} ({why})", name=words, why=names[link.near])

    rows = []
    for party in walk.exposed:
        route, *others = arrivals[party.uid]
        summed, firm = route.total, standing.get(party.uid, workspace.Standing())
        rows.append(
            {
                "id": party.id if party.uid in standing else None,
                "name": party.name,
                "hops": party.hops,
                "role": route.role,
                "through": names[route.near],
                "links": summed.links,
                "amount": summed.yuan,
                "foreign": side_by_side(summed.foreign) or None,
                "unstated": summed.unstated if summed.amounts and summed.unstated else None,
                "stake": summed.stake,
                "pd": firm.pd,
                "held": firm.held or None,
                "held_foreign": side_by_side(drawn_reads.foreign_held([party.uid], walk.as_of)) or None,
                "defaulted": firm.defaulted,
                "others": joined((other(link, route) for link in others), "; ") or None,
            }
        )
    watch, parties = workspace.watchlist(walk.as_of), pd.DataFrame(rows)
    return parties if parties["links"].max() > 1 else parties.drop(columns="links"), {
        "name": (t("Name"), "link"),
        "hops": (t("Steps"), "count"),
        "role": (t("Link"), "term"),
        "through": (t("Through"), "text"),
        "links": (t("Number of links"), "count"),
        "amount": (t("Amount"), "money"),
        "foreign": (t("In other currencies"), "figure"),
        "unstated": (t("Links with no amount"), "count"),
        "stake": (t("Stake"), "percent"),
        "pd": (freshness.dated(t("PD"), watch.scored_on if watch else None), "risk"),
        "held": (t("We hold"), "money"),
        "held_foreign": (t("Held, not in yuan"), "figure"),
        "defaulted": (t("Defaulted"), "day"),
        "others": (t("Its other links"), "prose"),
    }


def _steps(walk: Chains, links: Sequence[Link]) -> tuple[pd.DataFrame, Columns]:
    parties = {party.uid: party for party in walk.parties}
    rows = pd.DataFrame(
        {
            "id": parties[link.far].id if parties[link.far].label == "Company" else None,
            "name": parties[link.far].name,
            "role": link.role,
            "through": parties[link.near].name,
            "amount": None if step.currency else step.amount,
            "foreign": step.currency and (money(step.amount, step.currency) or None),
            **{name: getattr(step, name) for name in ("stake", "bond", "date", "source")},
        }
        for link in links
        for step in link.steps
    )
    return rows, {
        "name": (t("Name"), "link"),
        "role": (t("Link"), "term"),
        "through": (t("Through"), "text"),
        "amount": (t("Amount"), "money"),
        "foreign": (t("In other currencies"), "figure"),
        "stake": (t("Stake"), "percent"),
        "bond": (t("Bond"), "text"),
        "date": (t("Known from"), "day"),
        "source": (t("Source"), "note"),
    }
