"""A flag in words, with its cause and date."""

from typing import Any

import pandas as pd

from kg import formats
from kg.language import joined, phrase, t, term
from kg.views.events import kind_name

#: For each of ``FLAGS``. ``detail`` is a clause of its own for news and for a fall.
_SENTENCES = {
    "distress_grade": phrase("Distress grade: {detail}, as of {date}"),
    "grave_event": phrase("Grave news on {date}: {detail}"),
    "price_fall": phrase("Sharp fall in price: {detail}"),
    "parent_default": phrase("Parent in default: {detail}, since {date}"),
    "audit_opinion": phrase("Modified audit opinion: {detail}, on the accounts to {date}"),
    "negative_equity": phrase("Negative equity in the accounts to {date}"),
    "parent_distress": phrase("Parent in distress: {detail}, by its grade of {date}"),
    "guarantor_default": phrase("Guarantor in default: {detail}, since {date}"),
    "group_default": phrase("Group member in default: {detail}, since {date}"),
    "past_default": phrase("Defaulted before, last on {date}"),
}
_PARTS = ["flag", "detail", "agency", "bond", "date", "event_kind", "since", "before", "price"]
_LONGEST_HEADLINE = 80


def flag_words(rows: pd.DataFrame) -> pd.Series:
    """A sentence, with no full stop, for each of the ``rows`` of :func:`kg.views.flags.flags`."""
    parts = rows.reindex(columns=_PARTS).itertuples(index=False)
    return pd.Series([_sentence(part) for part in parts], rows.index, dtype="str")


def flag_texts(rows: pd.DataFrame) -> pd.Series:
    """By id, its flags in one text, the gravest first. Each gives its newest cause and counts the rest."""
    others = rows.groupby(["id", "flag"])["id"].transform("size") - 1
    newest = rows.sort_values("date", kind="stable").drop_duplicates(["id", "flag"], keep="last").sort_index()
    texts = [
        t("{flag} (and {count} more)", flag=words, count=count) if count else words
        for words, count in zip(flag_words(newest), others[newest.index], strict=True)
    ]
    return pd.Series(texts, newest.index, dtype="str").groupby(newest["id"]).agg(joined, "; ")


def fall_words(rows: pd.DataFrame) -> pd.Series:
    """A clause for each of the ``rows`` of :func:`kg.views.falls.price_falls`."""
    parts = rows.assign(bond=rows["name"], detail=rows["fall"].map(formats.percent)).itertuples()
    return pd.Series([_fall(part) for part in parts], rows.index, dtype="str")


def _sentence(row: Any) -> str:
    clause = {"distress_grade": _grade, "audit_opinion": _opinion, "grave_event": _story, "price_fall": _fall}
    detail = clause[row.flag](row) if row.flag in clause else row.detail
    return t(_SENTENCES[row.flag], detail=detail, date=formats.day(row.date) or t("an unknown date"))


def _grade(row: Any) -> str:
    grade = row.detail
    if not formats.missing(row.agency):
        grade = t("{grade} from {agency}", grade=grade, agency=row.agency)
    if not formats.missing(row.bond):
        grade = t("{grade} on its bond {bond}", grade=grade, bond=row.bond)
    return grade


def _opinion(row: Any) -> str:
    return term(row.detail)


def _story(row: Any) -> str:
    """The kind of news, and its headline where that says more."""
    kind, headline = kind_name(row.event_kind), row.detail
    if headline in ("", kind):
        return kind
    if len(headline) > _LONGEST_HEADLINE:
        headline = headline[: _LONGEST_HEADLINE - 1] + "…"
    return t("{kind} (“{headline}”)", kind=kind, headline=headline)


def _fall(row: Any) -> str:
    told = {
        "bond": row.bond,
        "fall": row.detail,
        "since": formats.day(row.since),
        "date": formats.day(row.date),
    }
    if formats.missing(row.price):
        return t("{bond} lost {fall} between {since} and {date}, to judge by its yield", **told)
    prices = {"before": formats.number(row.before), "price": formats.number(row.price)}
    return t("{bond} fell {fall}, from {before} on {since} to {price} on {date}", **told, **prices)
