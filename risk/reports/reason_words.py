"""Figures, neighbours and themes as clauses that can be read aloud."""

from typing import Any

import pandas as pd

from kg import formats
from kg.language import either, joined, t
from kg.readers.grades import SCALES
from kg.roles import roles

#: The words for the factors that a model sees as codes.
_CODES = {
    "rating": dict(enumerate(SCALES["long"], 1)),
    "audit_opinion": dict(enumerate(["clean", "emphasis of matter", "qualified", "adverse or disclaimed"])),
    "outlook": dict(enumerate(["positive", "stable", "negative"], -1)),
    "negative_equity": {0: "no", 1: "yes"},
    "past_default": {0: "no", 1: "yes"},
}
#: The categories whose values can follow "it is".
_ADJECTIVES = ("ownership", "listed")


def in_units(unit: str, value: Any, currency: str | None = None) -> str:
    """A value as text, in a feature's ``unit``."""
    if formats.missing(value):
        return t("unknown")
    if isinstance(value, str):
        return value
    if unit == "percent":
        return formats.percent(value)
    if unit == "year":
        return f"{value:.0f}"
    if unit == "money":
        return formats.money(value, currency)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"


def in_words(figures: pd.DataFrame) -> pd.DataFrame:
    """Rows of ``scene.factors`` with their ``value``, ``peers`` and ``trend`` as text."""
    coded = figures["factor"].isin(list(_CODES))
    # A coded factor's label ends in a key, such as "(1 is AAA)", that its words make needless.
    labels = {
        name: figures[name].mask(coded, figures[name].str.replace(r" ?[(（].*", "", regex=True))
        for name in ("label", "label_zh")
    }
    labels["label"] = either(labels["label"], labels["label_zh"])
    values = {
        name: pd.Series(
            map(_value, figures["factor"], figures["unit"], figures[name], figures["currency"]),
            figures.index,
            dtype="str",
        )
        for name in ("value", "peers")
    }
    trend = figures["trend"].map({1: "rising", -1: "falling"}).astype("str")
    return figures.assign(**labels, **values, trend=trend)


def figure_clause(row: Any) -> str:
    """For a cited figure that is :func:`in_words`, and has its ``number`` and whether it ``is_balance``."""
    day = formats.day(row.period)
    said = {"label": _lower(row.label), "value": row.value, "peers": row.peers, "day": day}
    if row.factor == "late_accounts":
        return t("its newest accounts, to {day}, are out of date", day=day)
    if row.factor == "statements":
        if years := int(row.number):
            return t(
                "it has only {statements} on record", statements=formats.count(years, "annual statement")
            )
        return t("it has no annual statement on record")
    if row.factor == "lower_grade":
        if formats.missing(row.agency):
            return t("it was graded {value} on {day}", **said)
        return t("{agency} graded it {value} on {day}", agency=row.agency, **said)
    if row.factor == "downgrades":
        return t("it was downgraded {when}", when=row.value)
    if row.factor == "issuer_spread" and row.way == "level":
        spreads = {"own": 1e4 * row.number, "peers": 1e4 * row.peers_number}
        return t("its spread was {own:,.0f} bp on {day} (peers {peers:,.0f} bp)", day=day, **spreads)
    if row.factor == "bad_news":
        if (count := int(row.number)) > 1:
            return t(
                "it was the subject of bad news {count} times in a year, last on {day}", count=count, day=day
            )
        return t("it was the subject of bad news on {day}", day=day)
    if row.way == "unknown":
        if row.factor == "listed":
            return t("whether it is listed is not on record (peers {peers})", **said)
        return t("{label} is not on record (peers {peers})", **said)
    if row.way == "worsening":
        said |= {"move": _move(row.unit, abs(row.number)), "peers": _move(row.unit, row.peers_number, "+")}
        if row.number > 0:
            return t("{label} rose by {move} in the year to {day} (peers {peers})", **said)
        return t("{label} fell by {move} in the year to {day} (peers {peers})", **said)
    if row.factor in _CODES:
        if day:
            return t("its {label} is {value} as of {day} (peers {peers})", **said)
        return t("its {label} is {value} (peers {peers})", **said)
    if row.unit == "category":
        own = t("it is {value}", **said) if row.factor in _ADJECTIVES else t("its {label} is {value}", **said)
        if row.value == row.peers:
            return t("{clause}, like many of its peers", clause=own)
        return t("{clause} (commonest among peers: {peers})", clause=own, peers=row.peers)
    if row.factor == "last_spread":
        gaps = {"own": row.number, "peers": row.peers_number}
        return t(
            "its last bond's coupon was {own:+.2f} points against the market (peers {peers:+.2f})", **gaps
        )
    if not day:
        return t("{label} stood at {value} (peers {peers})", **said)
    if row.is_balance:
        return t("{label} stood at {value} on {day} (peers {peers})", **said)
    return t("{label} was {value} in the year to {day} (peers {peers})", **said)


def neighbour_clause(row: Any) -> str:
    """For a row of :func:`risk.reports.evidence.neighbours`."""
    party = {"name": row.name, "roles": roles(row.relation)}
    if row.in_default:
        return t("{name} ({roles}) is in default", **party)
    return t("{name} ({roles}) has a PD of {pd}", **party, pd=formats.probability(row.pd))


def briefly(row: Any) -> str:
    """A reason that a run of format 1 recorded, which has no theme."""
    if row.kind == "neighbour":
        if row.trend == "in default":
            return t("Tie to {name}, in default", name=row.label)
        return t("Tie to {name}", name=row.label)
    label = either(row.label, row.label_zh)
    return t("{factor} {value} (peers {peers})", factor=label, value=t(row.value), peers=t(row.peers))


def sentence(theme: str, contribution: float | None, flags: list[str], clauses: list[str]) -> str:
    """One reason, with no full stop at its end. ``contribution`` is None if the theme adds nothing."""
    if contribution is None:
        return joined(flags, ". ")
    if theme.endswith("s") or " and " in theme:
        effect = t("{theme} add {size} points to the PD", theme=theme, size=points(contribution))
    else:
        effect = t("{theme} adds {size} points to the PD", theme=theme, size=points(contribution))
    if clauses:
        effect = t("{subject}: {detail}", subject=effect, detail=joined(clauses, ", and "))
    return joined([*flags, effect], ". ")


def listed(facts: list[str]) -> str:
    """The facts alone, each as a sentence of its own."""
    return joined((fact[:1].upper() + fact[1:] for fact in facts), ". ")


def points(contribution: float, sign: str = "") -> str:
    """A part of a PD in percentage points, never rounded to a false zero."""
    if 0 < contribution < 5e-5 and not sign:
        return "<0.01"
    return "0.00" if abs(contribution) < 5e-5 else f"{100 * contribution:{sign}.2f}"


def _value(factor: str, unit: str, value: Any, currency: str | None) -> str:
    if factor == "downgrades":
        months = _months_since(value)
        if value <= 0:
            return t("none")
        return t("{months} ago", months=formats.count(months, "month")) if months else t("in the last month")
    if code := _CODES.get(factor, {}).get(value):
        return t(code)
    text = in_units(unit, value, currency)
    # The other categories are in the user's own words.
    return t(text) if factor == "listed" else text


def _months_since(downgrade: float) -> int:
    """A downgrade counts as 1 on its day, and fades evenly to 0."""
    from risk.features.events import RECENT_MONTHS

    return round((1 - downgrade) * RECENT_MONTHS)


def _move(unit: str, size: float, sign: str = "") -> str:
    if unit == "percent":
        return t("{size} points", size=f"{100 * size:{sign}.1f}")
    return "+" * (bool(sign) and size > 0) + in_units(unit, size)


def _lower(label: str) -> str:
    """A label inside a sentence. One that begins with an abbreviation or a name keeps its capital."""
    first = label.split(" ")[0]
    return label[:1].lower() + label[1:] if first[1:].islower() and "'" not in first else label
