"""A flag in words, with its cause and date."""

import pandas as pd

from kg import formats

#: For each of ``FLAGS``, in English and in Chinese.
_SENTENCES = {
    "distress_grade": ("Distress grade: {detail}, as of {date}", "评级处于困境区间：{detail}，截至 {date}"),
    "parent_default": ("Parent in default: {detail}, since {date}", "母公司违约：{detail}，自 {date} 起"),
    "audit_opinion": (
        "Modified audit opinion: {detail}, on the accounts to {date}",
        "非无保留审计意见：截至 {date} 的报表被出具{detail}",
    ),
    "negative_equity": ("Negative equity in the accounts to {date}", "资不抵债：截至 {date} 的报表"),
    "guarantor_default": (
        "Guarantor in default: {detail}, since {date}",
        "担保人违约：{detail}，自 {date} 起",
    ),
    "group_default": (
        "Group member in default: {detail}, since {date}",
        "集团成员违约：{detail}，自 {date} 起",
    ),
    "past_default": ("Defaulted before, last on {date}", "曾经违约，最近一次在 {date}"),
}
_OPINIONS_ZH = {"qualified": "保留意见", "adverse": "否定意见", "disclaimer": "无法表示意见"}
_NO_DATE = ("an unknown date", "未知日期")


def flag_words(rows: pd.DataFrame, *, chinese: bool = False) -> pd.Series:
    """A sentence, with no full stop, for each of the ``rows`` of :func:`kg.views.flags.flags`."""

    def sentence(flag: str, detail: str, agency: str, bond: str, day: pd.Timestamp) -> str:
        if chinese and flag == "audit_opinion":
            detail = _OPINIONS_ZH[detail]
        if not formats.missing(agency):
            detail = f"{agency}评为 {detail}" if chinese else f"{detail} from {agency}"
        if not formats.missing(bond):
            detail = f"债券 {bond} {detail}" if chinese else f"{detail} on its bond {bond}"
        return _SENTENCES[flag][chinese].format(detail=detail, date=formats.day(day) or _NO_DATE[chinese])

    parts = rows.reindex(columns=["flag", "detail", "agency", "bond", "date"]).itertuples(index=False)
    return pd.Series([sentence(*part) for part in parts], rows.index, dtype="str")


def flag_texts(rows: pd.DataFrame) -> pd.Series:
    """By id, its flags in one text, the gravest first. Each gives its newest cause and counts the rest."""
    others = rows.groupby(["id", "flag"])["id"].transform("size") - 1
    newest = rows.sort_values("date", kind="stable").drop_duplicates(["id", "flag"], keep="last").sort_index()
    more = others[newest.index].map(lambda count: f" (and {count} more)" if count else "").astype("str")
    return (flag_words(newest) + more).groupby(newest["id"]).agg("; ".join)
