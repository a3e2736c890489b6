"""Defaults. One firm's defaults on one day are one event, however many bonds and reports tell of them."""

import pandas as pd

from kg.facts.bonds import bond
from kg.facts.claims import Claims
from kg.facts.companies import describe
from kg.facts.parties import firm, key
from kg.facts.ratings import rate_history, standing_ratings
from kg.loading.aliases import ISSUER_OF
from kg.readers.cells import each
from kg.readers.table import Table
from kg.readers.vocabulary import WORDS, word


def defaults(claims: Claims, table: Table) -> pd.Series:
    table.require("default_date")
    table.require("company", "credit_code", "company_id", "code")
    day = table["default_date"]
    known = table["published"].where(table["published"] > day, day)
    named = firm(claims, table, known)
    issuer = named.fillna(f"Company:{ISSUER_OF}" + table["code"])
    claims.node("Company", issuer[named.isna()], known, weak=True)
    describe(claims, table, issuer, known)
    standing_ratings(claims, table, issuer, claims.latest(known))
    rate_history(claims, table, "rating_history", issuer, known)
    uid = bond(claims, table, named, known, event=True)

    event = "DefaultEvent:" + key(issuer) + "|" + day.dt.strftime("%Y-%m-%d")
    kinds = each(table["event_kind"], _kind).fillna(each(table["summary"], _kind))
    first = pd.Categorical(kinds, list(WORDS["event"]), ordered=True)
    kinds = pd.Series(first, index=kinds.index).groupby(event).transform("min").astype("str")
    claims.node("DefaultEvent", event, known, weak=True, date=day, kind="unspecified")
    claims.node("DefaultEvent", event[kinds.notna()], known, kind=kinds)
    claims.edge("DEFAULTED", issuer, event, known, summary=table["summary"].where(uid.isna()))
    claims.edge("DEFAULTED", uid, event, known, summary=table["summary"])
    claims.default_days += [day.min(), day.max()] if len(day) else []
    return issuer


def _kind(text: str) -> str | None:
    return word("event", text)
