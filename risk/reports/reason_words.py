"""Figures, neighbours and themes as clauses that can be read aloud, in English and in Chinese."""

from typing import Any, NamedTuple

import pandas as pd

from kg import formats
from kg.readers.grades import SCALES

#: The words for the factors that a model sees as codes.
_CODES = {
    "rating": dict(enumerate(SCALES["long"], 1)),
    "audit_opinion": dict(enumerate(["clean", "emphasis of matter", "qualified", "adverse or disclaimed"])),
    "outlook": dict(enumerate(["positive", "stable", "negative"], -1)),
    "negative_equity": {0: "no", 1: "yes"},
    "past_default": {0: "no", 1: "yes"},
}
_CODES_ZH = {
    "clean": "标准无保留",
    "emphasis of matter": "带强调事项段",
    "qualified": "保留意见",
    "adverse or disclaimed": "否定或无法表示意见",
    "positive": "正面",
    "stable": "稳定",
    "negative": "负面",
}
#: The categories whose values can follow "it is".
_ADJECTIVES = ("ownership", "listed")


class Words(NamedTuple):
    en: str
    zh: str


def in_units(unit: str, value: Any, currency: str | None = None) -> str:
    """A value as text, in a feature's ``unit``."""
    if formats.missing(value):
        return "unknown"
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


def figure_clause(row: Any) -> Words:
    """For a cited figure that is :func:`in_words`, and has its ``number`` and whether it ``is_balance``."""
    label, zh = _lower(row.label), row.label_zh
    day = formats.day(row.period)
    value_zh, peers_zh = (_CODES_ZH.get(each, each) for each in (row.value, row.peers))
    if row.factor == "late_accounts":
        return Words(f"its newest accounts, to {day}, are out of date", f"最新财报截至 {day}，已经过期")
    if row.factor == "statements":
        years = int(row.number)
        some = f"only {formats.count(years, 'annual statement')}" if years else "no annual statement"
        return Words(f"it has {some} on record", f"仅有 {years} 份年报" if years else "没有年报记录")
    if row.factor == "downgrades":
        when = f"{months} 个月前" if (months := _months_since(row.number)) else "近日"
        return Words(f"it was downgraded {row.value}", f"{when}评级被下调")
    if row.way == "unknown":
        what = "whether it is listed" if row.factor == "listed" else label
        return Words(f"{what} is not on record (peers {row.peers})", f"{zh}缺失（同业 {peers_zh}）")
    if row.way == "worsening":
        verb, verb_zh = ("rose", "上升") if row.number > 0 else ("fell", "下降")
        move, peers = _move(row.unit, abs(row.number)), _move(row.unit, row.peers_number, "+")
        return Words(
            f"{label} {verb} by {move.en} in the year to {day} (peers {peers.en})",
            f"截至 {day} 的一年内{zh}{verb_zh} {move.zh}（同业 {peers.zh}）",
        )
    if row.factor in _CODES:
        dated, dated_zh = (f" as of {day}", f"{day} ") if day else ("", "")
        return Words(
            f"its {label} is {row.value}{dated} (peers {row.peers})",
            f"{dated_zh}{zh}为 {value_zh}（同业 {peers_zh}）",
        )
    if row.unit == "category":
        own = f"it is {row.value}" if row.factor in _ADJECTIVES else f"its {label} is {row.value}"
        if row.value == row.peers:
            return Words(f"{own}, like many of its peers", f"{zh}为{value_zh}，与不少同业相同")
        return Words(f"{own} (commonest among peers: {row.peers})", f"{zh}为{value_zh}（同业多为{peers_zh}）")
    if row.factor == "last_spread":
        return Words(
            f"its last bond's coupon was {row.number:+.2f} points against the market "
            f"(peers {row.peers_number:+.2f})",
            f"{zh}为 {row.number:+.2f} 个百分点（同业 {row.peers_number:+.2f}）",
        )
    if not day:
        return Words(
            f"{label} stood at {row.value} (peers {row.peers})", f"{zh}为 {value_zh}（同业 {peers_zh}）"
        )
    if row.is_balance:
        return Words(
            f"{label} stood at {row.value} on {day} (peers {row.peers})",
            f"{day} {zh}为 {value_zh}（同业 {peers_zh}）",
        )
    return Words(
        f"{label} was {row.value} in the year to {day} (peers {row.peers})",
        f"截至 {day} 的年度{zh}为 {value_zh}（同业 {peers_zh}）",
    )


def neighbour_clause(row: Any) -> Words:
    """For a row of :func:`risk.reports.evidence.neighbours`."""
    if row.in_default:
        return Words(f"{row.name} ({row.relation}) is in default", f"关联方{row.name}已违约")
    risk = formats.probability(row.pd)
    return Words(f"{row.name} ({row.relation}) has a PD of {risk}", f"关联方{row.name}的违约概率为 {risk}")


def sentence(theme: Words, contribution: float | None, flags: list[Words], clauses: list[Words]) -> Words:
    """One reason, with no full stop at its end. ``contribution`` is None if the theme adds nothing."""
    english, chinese = [flag.en for flag in flags], [flag.zh for flag in flags]
    if contribution is not None:
        size = points(contribution)
        verb = "add" if theme.en.endswith("s") or " and " in theme.en else "adds"
        english.append(f"{theme.en} {verb} {size} points to the PD")
        chinese.append(f"{theme.zh}使违约概率上升 {size} 个百分点")
        if clauses:
            english[-1] += ": " + ", and ".join(clause.en for clause in clauses)
            chinese[-1] += "：" + "，".join(clause.zh for clause in clauses)
    return Words(". ".join(english), "。".join(chinese))


def listed(facts: list[Words]) -> Words:
    """The facts alone, each as a sentence of its own."""
    english = (fact.en[:1].upper() + fact.en[1:] for fact in facts)
    return Words(". ".join(english), "；".join(fact.zh for fact in facts))


def points(contribution: float, sign: str = "") -> str:
    """A part of a PD in percentage points, never rounded to a false zero."""
    if 0 < contribution < 5e-5 and not sign:
        return "<0.01"
    return "0.00" if abs(contribution) < 5e-5 else f"{100 * contribution:{sign}.2f}"


def _value(factor: str, unit: str, value: Any, currency: str | None) -> str:
    if factor == "downgrades":
        months = _months_since(value)
        when = f"{formats.count(months, 'month')} ago" if months else "in the last month"
        return when if value > 0 else "none"
    return _CODES.get(factor, {}).get(value) or in_units(unit, value, currency)


def _months_since(downgrade: float) -> int:
    """A downgrade counts as 1 on its day, and fades evenly to 0."""
    from risk.features.events import RECENT_MONTHS

    return round((1 - downgrade) * RECENT_MONTHS)


def _move(unit: str, size: float, sign: str = "") -> Words:
    if unit == "percent":
        return Words(f"{100 * size:{sign}.1f} points", f"{100 * size:{sign}.1f} 个百分点")
    text = "+" * (bool(sign) and size > 0) + in_units(unit, size)
    return Words(text, text)


def _lower(label: str) -> str:
    """A label inside a sentence. One that begins with an abbreviation or a name keeps its capital."""
    first = label.split(" ")[0]
    return label[:1].lower() + label[1:] if first[1:].islower() and "'" not in first else label
