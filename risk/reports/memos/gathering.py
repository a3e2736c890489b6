"""All that is known of one issuer, gathered from the views and reports that define it."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd

from kg import formats
from kg.dates import months_later
from kg.errors import InputError
from kg.language import t
from kg.notes.reading import notes
from kg.schema import CURVE
from kg.search import find
from kg.views.holdings import yuan_held
from kg.views.tables import in_yuan
from risk import daily
from risk.portfolio.positions import puts_ahead
from risk.reports import overrides, provenance
from risk.reports.cached import CachedViews
from risk.reports.dossier import Dossier
from risk.reports.explanation import Explainer
from risk.reports.flag_words import flag_words
from risk.reports.memos import family, sources
from risk.reports.memos.report import Memo
from risk.reports.run_choice import run_for
from risk.reports.scoring import Scoring

if TYPE_CHECKING:
    from kg.graph import Graph
    from kg.snapshot import Snapshot
    from risk.reports.explanation_report import Explanation

YEARS = 5
#: What a committee asks of the accounts. The memo shows those that the firm has.
FIGURES = (
    *("total_assets", "net_assets", "interest_bearing_debt", "cash", "revenue", "operating_profit", "ebitda"),
    *("net_profit", "operating_cash_flow", "debt_ratio", "short_term_debt_share", "current_ratio"),
    *(
        "cash_to_short_term_debt",
        "interest_cover",
        "operating_margin",
        "return_on_assets",
        "return_on_equity",
    ),
)
_BOND_COLUMNS = [
    *("code", "name", "state", "start", "maturity", "put_date", "coupon", "owed", "balance", "currency"),
    *("issuers", "held", "due_in_a_year", "put_in_a_year"),
]
_RATING_COLUMNS = ["date", "agency", "scale", "grade", "outlook", "kind", "move"]


def memo(graph: Graph, name: str, as_of: date | str | None = None, views: CachedViews | None = None) -> Memo:
    """The memo on the firm that ``name`` stands for. Nothing is trained: with no run it has no model PD."""
    find(graph.store, name, as_of)  # a wrong name should not wait for the graph
    views = views or CachedViews(graph)
    day, seen_on = views.days(as_of)
    match = find(graph.store, name, day)
    if match.label != "Company":
        raise InputError(t("{name} is not a firm, and a memo is about a firm.", name=match.name))
    firm, holdings = match.id, views.holdings(seen_on)
    profiles, flags = views.profiles(day), views.flags(day)
    in_default = not formats.missing(profiles.at[firm, "defaulted"])
    scoring, explanation, no_pd = _explained(views, match.uid, as_of, in_default)
    counted = overrides.counted_pds(views, scoring, day, seen_on)

    snapshot = views.snapshot(day)
    dossier = Dossier(snapshot, holdings, profiles)
    standing = profiles[["defaulted"]].assign(
        model_pd=counted["model_pd"], override_pd=counted["override_pd"], holding=yuan_held(holdings)
    )
    bonds = dossier.owed_bonds(firm)
    tables = {
        "positions": holdings[holdings["id"] == firm].drop(columns=["id", "issuer"]),
        "accounts": dossier.accounts(firm, FIGURES, YEARS),
        "opinions": dossier.opinions(firm),
        "ratings": dossier.grade_moves(firm)[_RATING_COLUMNS][::-1],
        "events": dossier.events(firm),
        "spread_history": dossier.spread_history(firm),
        "valuations": dossier.valuations(firm),
        "notes": notes(graph.store, seen_on).query("id == @firm")[::-1],
        "pd_history": _pd_history(graph, firm, day, explanation),
    }
    parts: dict[str, Any] = {
        **{name: rows.reset_index(drop=True) for name, rows in tables.items()},
        **_view(counted.reindex([firm]).iloc[0], explanation),
        **_debt(bonds, day),
        "spread": dossier.spread(firm),
        **_family(snapshot, views.groups(day), firm, standing),
    }
    return Memo(
        id=firm,
        name=profiles.at[firm, "name"],
        as_of=day,
        seen_on=seen_on,
        generated=bool(provenance.warnings(graph)),
        profile=profiles.loc[firm].drop("name").to_dict(),
        explanation=explanation,
        no_pd=no_pd,
        flags=flag_words(flags[flags["id"] == firm]).tolist(),
        sources=_sources(views, firm, day, seen_on, parts),
        **parts,
    )


def _explained(
    views: CachedViews, uid: str, as_of: date | str | None, in_default: bool
) -> tuple[Scoring | None, Explanation | None, str | None]:
    """The day's scores, and the firm's explanation or else why it has none."""
    day, seen_on = views.days(as_of)
    if (run := run_for(views.graph, seen_on)) is None:
        advice = t("No model had been trained by {day}. `kg watchlist --as-of {day}` trains one.", day=day)
        return None, None, None if in_default else advice
    if in_default:
        return Scoring(views, run, day), None, None
    explainer = Explainer(views.graph, as_of, views)
    try:
        found = explainer.explain(uid)
    except InputError as error:
        # The run's model cannot be loaded, and recorded nothing of this firm.
        return explainer.scoring, None, str(error)
    return explainer.scoring, None if found.unjudged else found, found.unjudged


def _view(counted: pd.Series, explanation: Explanation | None) -> dict[str, Any]:
    model_pd = explanation.pd if explanation else None
    said = counted.dropna()
    basis = said.get("basis", "model" if explanation else None)
    curve = explanation.curve if explanation else pd.DataFrame(columns=["months", "pd", "extrapolated"])
    curve = curve.set_index("months").assign(model_pd=lambda rows: rows["pd"])
    if basis == "override":
        ours = pd.Series({months: said[name] for name, months in {**CURVE, "pd": 12}.items()}).sort_index()
        curve = curve.reindex(ours.index).assign(pd=ours)
    return {
        "pd": said.get("pd", model_pd),
        "basis": basis,
        "model_pd": model_pd,
        "implied_rating": explanation.implied_rating if explanation else None,
        "override": counted[overrides.COLUMNS].to_dict() if "override_pd" in said else None,
        "curve": curve.assign(extrapolated=curve["extrapolated"].eq(True)).reset_index(names="months"),
    }


def _pd_history(graph: Graph, firm: str, day: date, explanation: Explanation | None) -> pd.DataFrame:
    points = daily.history(graph, [firm], until=day).dropna(subset="pd").set_index("date")["pd"]
    if explanation:
        points[pd.Timestamp(explanation.scored_on)] = explanation.pd
    return points.sort_index().rename_axis("date").reset_index()


def _debt(bonds: pd.DataFrame, day: date) -> dict[str, Any]:
    bonds = bonds.assign(put_date=puts_ahead(bonds, day)).sort_values(["maturity", "code"])
    running = bonds[(bonds["state"] == "outstanding") & in_yuan(bonds)]
    dues = {"amount": running["maturity"], "with_puts": running["put_date"].fillna(running["maturity"])}
    wall = pd.DataFrame({name: running["owed"].groupby(due.dt.year).sum() for name, due in dues.items()})
    soon = bonds[["maturity", "put_date"]] <= pd.Timestamp(months_later(day, 12))
    soon.loc[bonds["state"] != "outstanding"] = False
    bonds = bonds.assign(due_in_a_year=soon["maturity"], put_in_a_year=soon["put_date"] & ~soon["maturity"])
    return {
        "bonds": bonds[_BOND_COLUMNS].reset_index(drop=True),
        "wall": wall.fillna(0).rename(index=int).sort_index().reset_index(names="year"),
    }


def _family(snapshot: Snapshot, groups: pd.DataFrame, firm: str, standing: pd.DataFrame) -> dict[str, Any]:
    ties = family.stakes_and_guarantees(snapshot)
    return {
        "group": family.with_standing(snapshot, family.members(snapshot, ties, groups, firm), standing),
        "controller": family.state_owner(snapshot, groups.at[firm, "uid"]),
        "ties": family.with_standing(snapshot, family.direct_ties(snapshot, ties, firm), standing),
    }


def _sources(views: CachedViews, firm: str, day: date, seen_on: date, parts: dict[str, Any]) -> pd.DataFrame:
    loaded, accounts = views.history().sources, parts["accounts"]
    facts = sources.told_by(views.graph.store, firm, parts["group"]["uid"], day, seen_on)
    shown = {"accounts": accounts["statement"], "debt": parts["bonds"]["code"]}
    for section, ids in shown.items():
        facts = facts[(facts["section"] != section) | facts["id"].isin(ids)]
    filed = facts[facts["section"] == "accounts"]
    snapshot = views.snapshot(day)
    # A ratio that was worked out from the firm's own figures comes from no other file.
    given = snapshot.nodes["Statement"].loc[accounts["statement"].unique()].dropna(axis="columns", how="all")
    others = sources.with_other_figures(set(filed["file"]), set(accounts["figure"]) & set(given), loaded)
    valued = [sources.first_told(parts["valuations"], snapshot.prices)]
    if len(parts["spread_history"]) and (series := snapshot.series):
        valued.append(sources.first_told(series.latest().query("curve == 'treasury'"), series))
    more = [*(filed.assign(file=name) for name in others), pd.concat(valued).assign(section="spread")]
    return sources.cited(pd.concat([facts, *more]), loaded)
