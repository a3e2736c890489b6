"""A firm's events, spread and rating scales in words, for its page and its memo."""

from collections.abc import Mapping
from typing import Any

from kg import formats
from kg.language import joined, phrase, t, term
from kg.views.events import kind_name

_SCALES = {
    "long": phrase("domestic long-term"),
    "short": phrase("domestic short-term"),
    "chinabond": phrase("China Bond Rating's"),
    "implied": phrase("market-implied"),
    "yy": phrase("YY's"),
    "csrc": phrase("CSRC's class"),
    **dict.fromkeys(["international", "moodys"], phrase("global long-term")),
    **dict.fromkeys(["international_short", "fitch_short", "moodys_short"], phrase("global short-term")),
}
_OF_SPREAD = {
    "spread": phrase("Its spread was {spread:,.0f} bp on {day}."),
    "change": phrase("It moved by {change:+,.0f} bp in a month."),
    "gap": phrase("Against bonds of like term from {grade} issuers, it pays {gap:+,.0f} bp."),
}


def scale_name(scale: str) -> str:
    return t(_SCALES.get(scale, scale))


def event_kind(event: Any) -> str:
    """For a row of ``Dossier.events``."""
    if event.type == "lawsuit":
        return t("suit against it")
    return kind_name(event.kind) if event.type == "news" else t("default: {kind}", kind=term(event.kind))


def event_story(event: Any, longest: int = 160) -> str:
    bonds = "" if formats.missing(event.bonds) else event.bonds
    text = "" if formats.missing(event.text) else " ".join(event.text.split())
    text = text if len(text) <= longest else text[:longest] + "…"
    return joined(filter(None, [bonds, text, formats.money(event.amount, event.currency)]), "; ")


def spread_words(spread: Mapping[str, Any] | None) -> list[str]:
    """``Dossier.spread`` in sentences."""
    known = {name: value for name, value in (spread or {}).items() if not formats.missing(value)}
    if "spread" in known:
        day = formats.day(known["date"])
        said = [t(text, day=day, **known) for name, text in _OF_SPREAD.items() if name in known]
        if known["basis"] != "plain":
            said.append(t("This rests on subordinated or guaranteed bonds, for want of plain ones."))
        return said
    if "yield" in known:
        about = {"rate": known["yield"], "day": formats.day(known["date"])}
        return [t("Its bonds yielded {rate:.2f}% on {day}. No curve gives a spread.", **about)]
    return [t("Its bonds have no recent spread.")]
