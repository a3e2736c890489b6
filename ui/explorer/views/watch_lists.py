"""The watch-list's tabs: the rows and the columns of each."""

import pandas as pd

from kg.language import phrase, t
from risk.reports import Watchlist
from risk.reports.listing import Listing
from ui.explorer.freshness import dated
from ui.explorer.table import Columns, filled

#: By its name in the address: the title, the attribute with the rows, and the columns that it leaves out.
_LISTS = {
    "issuers": (phrase("All issuers"), "issuers", ("previous_pd", "rating_gap")),
    "watched": (phrase("On watch"), "watched", ("previous_pd", "grade", "industry")),
    "movers": (phrase("Biggest movers"), "movers", ("grade", "rating_gap", "industry", "next_maturity")),
    "entrants": (phrase("Entrants"), "entrants", ()),
    "leavers": (phrase("Leavers"), "leavers", ()),
    "overrides": (phrase("Overrides"), "overrides", ()),
    "unjudged": (phrase("Not judged"), "unjudged", ()),
    "defaults": (phrase("In default"), "in_default", ()),
}


def titles(listing: Listing) -> dict[str, str]:
    """Of the lists that ``listing`` has."""
    return {name: t(title) for name, (title, rows, _) in _LISTS.items() if hasattr(listing, rows)}


def shown(listing: Listing, name: str) -> tuple[pd.DataFrame, Columns]:
    _, attribute, left_out = _LISTS[name]
    rows = getattr(listing, attribute)
    every = _columns(listing) | (_about_overrides() if name == "overrides" else {})
    columns = {column: about for column, about in filled(rows, every).items() if column not in left_out}
    if "flag_text" in rows:
        # A row has room for one remark, and a flag says more than a reason.
        flags = "⚑ " + rows["flag_text"].astype("str")
        rows = rows.assign(remark=flags.fillna(rows["reason_1"]) if "reason_1" in rows else flags)
        columns["remark"] = (t("Flag or main reason") if "reason_1" in rows else t("Flags"), "note")
    return rows, columns


def _columns(listing: Listing) -> dict[str, tuple[str, str]]:
    scored_on, since = (listing.scored_on, listing.since) if isinstance(listing, Watchlist) else (None, None)
    return {
        "rank": ("#", "count"),
        "name": (t("Issuer"), "link"),
        "pd": (dated(t("PD"), scored_on), "risk"),
        "override_pd": (t("Our PD"), "risk"),
        "altman_z": (t("Altman's Z''"), "number"),
        "zone": (t("Zone"), "phrase"),
        "previous_pd": (dated(t("PD before"), since), "risk"),
        "change": (t("Change, pts"), "change"),
        "grade": (t("Grade"), "chip"),
        "implied_rating": (t("Implied"), "grade"),
        "rating": (t("Agency rating"), "grade"),
        "rating_gap": (t("Rating gap"), "notches"),
        "industry": (t("Industry"), "text"),
        "holding": (t("We hold"), "money"),
        "next_maturity": (t("Next maturity"), "day"),
        "defaulted": (t("Defaulted"), "day"),
        "default_kind": (t("Kind"), "term"),
        "why": (t("Why"), "why"),
        "caveat": (t("Caveat"), "phrase"),
    }


def _about_overrides() -> dict[str, tuple[str, str]]:
    return {
        "override_grade": (t("Internal grade"), "grade"),
        "override_author": (t("Author"), "text"),
        "override_date": (t("Set on"), "day"),
        "override_until": (t("Until"), "day"),
        "override_reason": (t("Reason"), "note"),
    }
