"""The figures above a firm's tabs, each with its date."""

from datetime import date
from typing import Any

import pandas as pd

from kg import formats
from kg.formats import money
from kg.language import t
from kg.search import Match
from kg.totals import side_by_side
from risk.reports import Watchlist
from ui.explorer import blocks, workspace
from ui.explorer.views.company import reads
from ui.explorer.words import titled

#: A label, a value and a remark.
Tile = tuple[str, str, str]


def show(firm: Match, day: date, watch: Watchlist | None) -> None:
    known = workspace.dossier(day).profiles.loc[firm.id].dropna()
    if "defaulted" in known:
        tiles = _in_default(firm, day, known)
    elif watch:
        tiles = _scored(firm, day, watch)
    else:
        tiles = [_altman(firm, day), *_override(firm, day)]
    tiles.append((t("Agency rating"), known.get("rating", ""), formats.day(known.get("rated_on"))))
    if "next_maturity" in known:
        due = formats.day(known["next_maturity"]), money(known.get("next_amount"))
        tiles.append((t("Next maturity"), *due))
    blocks.tiles([*tiles, _held(firm, day)])


def subtitle(firm: Match, day: date) -> str:
    known = workspace.dossier(day).profiles.loc[firm.id].dropna()
    facts = [known[name] for name in ("ownership", "industry", "region") if name in known]
    if "statement" in known:
        facts.append(t("latest accounts to {day}", day=formats.day(known["statement"])))
    return " · ".join(facts)


def _in_default(firm: Match, day: date, known: pd.Series) -> list[Tile]:
    tiles = [(t("In default since"), formats.day(known["defaulted"]), titled(known["default_kind"]))]
    if owed := workspace.dossier(day).owed_in_default(firm.id):
        tiles.append((t("Bonds in default"), side_by_side(owed), ""))
    return tiles


def _scored(firm: Match, day: date, watch: Watchlist) -> list[Tile]:
    if not (row := reads.listed(watch, firm)):
        return [(t("PD"), "", t("Not scored")), *_override(firm, day)]
    before = formats.probability(row.previous_pd)
    earlier = before and t("{pd} on {day}", pd=before, day=watch.since)
    tiles = [(f"{t('PD')} · {watch.scored_on}", formats.probability(row.pd), earlier), *_override(firm, day)]
    among = ""
    if not formats.missing(row.peers):
        among = t("{rank} of {count} among its peers", rank=f"{row.peer_rank:,}", count=f"{row.peers:,}")
    tiles.append((f"{t('Risk rank')} · {row.grade}", f"{row.rank:,} / {len(watch.issuers):,}", among))
    if not formats.missing(row.implied_rating):
        tiles.append((t("Implied rating"), row.implied_rating, _gap(row.rating_gap)))
    return tiles


def _altman(firm: Match, day: date) -> Tile:
    if not (row := reads.listed(workspace.altman_list(day), firm)):
        return t("PD"), "", t("Not scored")
    return t("Altman's Z''"), formats.number(row.altman_z), t("{zone} zone", zone=t(row.zone))


def _override(firm: Match, day: date) -> list[Tile]:
    if not (ours := reads.pds(day).override(firm.id)):
        return []
    until = t("until {day}", day=formats.day(ours["override_until"]))
    return [(t("Our override"), formats.probability(ours["override_pd"]), until)]


def _held(firm: Match, day: date) -> Tile:
    dossier = workspace.dossier(day)
    yuan, (repaid, last) = dossier.held(firm.id), dossier.repaid(firm.id)
    foreign = side_by_side(dossier.foreign_held(firm.id).to_dict())
    remarks = [t("and {amount}", amount=foreign)] if yuan and foreign else []
    if repaid:
        remarks.append(t("{amount} of it matured by {day}", amount=money(repaid), day=formats.day(last)))
    return t("We hold"), money(yuan) if yuan else foreign, " · ".join(remarks)


def _gap(notches: Any) -> str:
    if formats.missing(notches):
        return ""
    if notches > 0:
        return t("notches below the agency: {count}", count=notches)
    return t("notches above the agency: {count}", count=-notches) if notches else t("as the agency's")
