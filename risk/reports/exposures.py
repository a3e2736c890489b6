"""What the funds hold, by issuer, group, region, industry and fund, and along one firm's default chains."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd

from kg import formats
from kg.chains import Chains
from kg.errors import InputError, StoreError
from kg.views.holdings import foreign_held
from risk.reports import provenance
from risk.reports.cached import CachedViews
from risk.reports.run_choice import run_for, task_of
from risk.reports.scores import check_share
from risk.reports.scoring import Scoring
from risk.reports.unjudged import NOT_SCORED

if TYPE_CHECKING:
    from kg.graph import Graph

VIEWS = ("issuer", "group", "region", "industry", "fund")
LOSS_RATE = 0.6
_UNKNOWN = "(unknown)"


@dataclass(frozen=True)
class Exposure:
    """Our positions on one day. Every view adds up to the same total, in yuan."""

    as_of: date
    #: The day whose facts gave the PDs. None if no run has scored the issuers.
    scored_on: date | None
    loss_rate: float
    #: One row for each fund, security and issuer, with the issuer's group, region, industry, ``pd`` and
    #: ``flags``. Where it has no PD, ``why`` gives the reason.
    holdings: pd.DataFrame
    #: What we hold of the firm asked about and of each party on its chains. None when no firm was named.
    along_chains: pd.DataFrame | None
    notes: tuple[str, ...]

    @property
    def total(self) -> float:
        return float(self.holdings["amount"].sum())

    @property
    def expected_loss(self) -> float:
        return float(self.holdings["expected_loss"].sum())

    @property
    def unscored(self) -> float:
        """The part of the total that has no PD, and so is not in the expected loss."""
        return float(self.unjudged["amount"].sum())

    @property
    def unjudged(self) -> pd.DataFrame:
        """The issuers that have no PD, largest first, with ``why`` and their flags."""
        groups = self.holdings[self.holdings["pd"].isna()].groupby("id", dropna=False)
        table = groups[["issuer", "why", "flags", "flag_text"]].first()
        table.insert(1, "amount", groups["amount"].sum(min_count=1))
        return table.assign(id=table.index).sort_values("amount", ascending=False, ignore_index=True)

    def by(self, view: str) -> pd.DataFrame:
        """Totals for each of one of :data:`VIEWS`, largest first. ``pd`` is weighted by amount."""
        if view not in VIEWS:
            raise InputError(f"Holdings cannot be added up by {view!r}. Choose from {', '.join(VIEWS)}.")
        rows = self.holdings.assign(unscored=self.holdings["amount"].where(self.holdings["pd"].isna(), 0))
        groups = rows.groupby(view)
        table = groups[["amount", "expected_loss", "unscored"]].sum(min_count=1)
        table.insert(1, "share", table["amount"] / self.total)
        weighted = (rows["pd"] * rows["amount"]).groupby(rows[view]).sum(min_count=1)
        table.insert(2, "pd", weighted / (table["amount"] - table["unscored"]))
        table["issuers"] = groups["id"].nunique()
        return table.sort_values("amount", ascending=False, kind="stable").reset_index()

    def summary(self) -> dict[str, Any]:
        """The totals and every view, as plain data."""
        tables = {f"by_{view}": self.by(view) for view in VIEWS}
        tables |= {"unjudged": self.unjudged, "along_chains": self.along_chains}
        totals = ("as_of", "scored_on", "total", "loss_rate", "expected_loss", "unscored", "notes")
        return {
            **{name: getattr(self, name) for name in totals},
            **{name: table.to_dict("records") for name, table in tables.items() if table is not None},
        }


def exposure(
    graph: Graph,
    as_of: date | str | None = None,
    loss_rate: float = LOSS_RATE,
    name: str | None = None,
    depth: int = 3,
) -> Exposure:
    """Holdings with their expected loss: amount x PD x ``loss_rate``, with a PD of 1 for firms in default.

    The PDs are the watch-list's for the day. Nothing is trained.
    """
    check_share("loss rate", loss_rate)
    views = CachedViews(graph)
    day, seen_on = views.days(as_of)
    walk = None if name is None else graph.chains(name, depth, day, limit=10_000)
    rows = views.holdings(seen_on)
    if rows.empty:
        raise StoreError(f"No holdings were known on {seen_on}. Load a list of them with `kg load PATH`.")
    run = run_for(graph, seen_on)
    scoring = Scoring(views, run, day) if run else None
    firms = views.standings(task_of(run), day, seen_on)
    firms = firms.reindex(rows["id"]).set_axis(rows.index)
    rows["issuer"] = rows["issuer"].fillna(_UNKNOWN)
    rows["group"] = rows["id"].map(views.groups(day)["name"]).fillna(rows["issuer"])
    rows[["region", "industry"]] = firms[["region", "industry"]].fillna(_UNKNOWN)
    scored = rows["id"].map(scoring.pds if scoring else {}).astype(float)
    rows["pd"] = scored.mask(firms["defaulted"].notna(), 1.0)
    why = firms["why"].fillna(NOT_SCORED if run else "no run")
    why = why.mask(firms["name"].isna(), "no accounts").mask(rows["id"].isna(), "issuer unknown")
    rows["why"] = why.where(rows["pd"].isna())
    rows["flags"] = [keys if isinstance(keys, list) else [] for keys in firms["flags"]]
    rows["flag_text"] = firms["flag_text"]
    rows["expected_loss"] = rows["amount"] * rows["pd"] * loss_rate
    notes = [
        *provenance.warnings(graph),
        f"Expected loss is amount × PD × a loss rate of {loss_rate:.0%}. A firm in default has a PD of 100%.",
        *_origin_of_pds(scoring, day),
        *_caveats(rows, day),
        *([walk.cut] if walk and walk.cut else []),
    ]
    along = walk and _along(walk, rows, loss_rate)
    return Exposure(day, scoring.scored_on if scoring else None, loss_rate, rows, along, tuple(notes))


def _origin_of_pds(scoring: Scoring | None, day: date) -> list[str]:
    if scoring is None:
        return [f"No run had scored the issuers by {day}. `kg watchlist --as-of {day}` makes one."]
    within = f"of default within {scoring.outlook.months} months, " if scoring.outlook else ""
    origin = f"PDs are {within}from run {scoring.run.id}, for the facts of {scoring.scored_on}."
    return [origin, *filter(None, [scoring.warning])]


def _caveats(rows: pd.DataFrame, day: date) -> list[str]:
    notes = []
    if unscored := rows.loc[rows["pd"].isna(), "amount"].sum():
        notes.append(f"{formats.money(unscored)} has no PD, and is left out of the expected loss.")
    if matured := rows.loc[(rows["maturity"] < pd.Timestamp(day)) & (rows["pd"] != 1), "amount"].sum():
        notes.append(
            f"{formats.money(matured)} is in bonds that have matured. Load a newer list of holdings."
        )
    for currency, amount in foreign_held(rows).items():
        notes.append(f"{formats.money(amount, str(currency))} is left out of the totals, which are yuan.")
    return notes


def _along(walk: Chains, rows: pd.DataFrame, loss_rate: float) -> pd.DataFrame:
    parties = pd.DataFrame(
        {
            "id": party.id,
            "name": party.name,
            "hops": party.hops,
            "kind": party.path[-1].kind if party.path else None,
            "through": party.path[-1].start_name if party.path else None,
        }
        for party in [walk.origin, *walk.exposed]
        if party.label == "Company"
    ).reindex(columns=["id", "name", "hops", "kind", "through"])
    totals = rows.groupby("id").agg(amount=("amount", "sum"), pd=("pd", "first"), funds=("fund", "nunique"))
    table = parties.astype({"id": "str"}).merge(totals.reset_index(), on="id")
    return table.assign(loss_if_it_defaults=table["amount"] * loss_rate)
