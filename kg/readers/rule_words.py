"""What a mapping can say, as an analyst would say it."""

import re
from collections.abc import Sequence

from kg.language import either, joined, phrase, t
from kg.readers.mapping import IGNORE, INDICATOR, ColumnRule, TableRule
from kg.readers.vocabulary import folded
from kg.schema_words import in_words, table_kind

#: Each unit as a mapping writes it, and in words.
MONEY_UNITS = {
    "元": phrase("Whole units"),
    "千元": phrase("Thousands"),
    "万元": phrase("Ten thousands (万)"),
    "百万元": phrase("Millions"),
    "亿元": phrase("Hundred millions (亿)"),
}
RATE_UNITS = {
    "%": phrase("Percent: 5 is 5%"),
    "fraction": phrase("Fraction: 0.05 is 5%"),
    "bp": phrase("Basis points: 500 is 5%"),
}
DATE_ORDERS = {"day-first": phrase("Day first: 31/01/2024"), "month-first": phrase("Month first: 01/31/2024")}
DECIMAL_MARKS = {".": phrase("A point: 1,234.5"), ",": phrase("A comma: 1.234,5")}
CURRENCIES = {
    "CNY": phrase("Yuan"),
    "USD": phrase("US dollars"),
    "HKD": phrase("Hong Kong dollars"),
    "EUR": phrase("Euros"),
    "JPY": phrase("Yen"),
    "GBP": phrase("Pounds"),
    "SGD": phrase("Singapore dollars"),
}

#: English and Chinese, for the fields whose name or whose first Chinese header would mislead.
_FIELDS = {
    IGNORE: ("Not used", "不使用"),
    INDICATOR: ("A figure of our own", "自定义指标"),
    "company": ("Company's name", "公司名称"),
    "company_id": ("Our own code for the company", "公司代码"),
    "credit_code": ("Unified social credit code", "统一社会信用代码"),
    "short_name": ("Company's short name", "公司简称"),
    "sub_industry": ("Industry, second level", "所属行业二级"),
    "industry_3": ("Industry, third level", "所属行业三级"),
    "industry_4": ("Industry, fourth level", "所属行业四级"),
    "ownership": ("Kind of ownership", "企业性质"),
    "listed": ("Whether it is listed", "是否上市"),
    "admin_level": ("Administrative level", "城投行政级别"),
    "founded": ("Date of founding", "成立日期"),
    "shareholder": ("Largest shareholder", "大股东名称"),
    "shareholder_stake": ("Largest shareholder's stake", "大股东持股比例"),
    "code": ("Bond's code", "债券代码"),
    "other_codes": ("Codes on other markets", "跨市场代码"),
    "bond_name": ("Bond's name", "债券简称"),
    "bond_type": ("Type of bond", "债券类型"),
    "cancelled": ("Whether the issue failed", "是否发行失败"),
    "balance": ("Amount outstanding", "债券余额"),
    "start": ("Start date", "起始日期"),
    "end": ("End date", "终止日期"),
    "maturity": ("Maturity date", "到期日期"),
    "published": ("Date of publication", "披露日期"),
    "announced": ("Date of announcement", "公告日期"),
    "exported": ("Date of the export", "导出日期"),
    "period_end": ("Reporting period", "报告期"),
    "months": ("Months in the period", "报告期月数"),
    "report_type": ("Consolidated or parent", "报表类型"),
    "consolidated": ("Whether it is consolidated", "是否合并"),
    "adjusted": ("Whether it is restated", "是否调整"),
    "updated": ("Whether it is updated", "是否更新"),
    "audited": ("Whether it is audited", "是否经过审计"),
    "rating": ("Issuer's rating", "主体评级"),
    "grade": ("Rating, of the issuer or the bond", "信用评级"),
    "agency": ("Rating agency", "评级机构"),
    "rating_type": ("Rating scale", "评级类型"),
    "previous_date": ("Date of the previous rating", "上次评级日期"),
    "yy_rating": ("YY rating", "YY评级"),
    "bond_agency": ("Agency of the bond's rating", "债项评级机构"),
    "defaulted": ("Whether it is a default", "是否违约"),
    "event_kind": ("Kind of event", "事件类型"),
    "guarantor": ("Guarantor", "担保方（担保人）"),
    "guaranteed": ("Guaranteed party", "被担保方"),
    "fulfilled": ("Whether it is released", "是否履行完毕"),
    "owner": ("Shareholder", "股东名称"),
    "owned": ("Company that is owned", "被投资企业"),
    "owner_type": ("Kind of shareholder", "股东类型"),
    "owner_id": ("Shareholder's code", "股东编号"),
    "person": ("Person's name", "姓名"),
    "person_id": ("Person's code", "人员编号"),
    "related": ("Related party", "关联方"),
    "case_id": ("Case number", "案号"),
    "side": ("Side in the case", "案件身份"),
    "judged": ("Date of the judgment", "判决日期"),
    "headline": ("Headline", "标题"),
    "severity": ("Severity", "严重程度"),
    "importance": ("Importance", "重要性"),
    "tone": ("Positive or negative", "正负面"),
    "outlet": ("Source of the news", "新闻来源"),
    "clean_price": ("Clean price", "净价"),
    "full_price": ("Full price", "全价"),
    "bond_yield": ("Yield", "收益率"),
    "put_yield": ("Yield to the put", "行权收益率"),
    "bond_spread": ("Spread", "利差"),
    "accrued": ("Accrued interest", "应计利息"),
    "remaining_principal": ("Remaining principal", "剩余本金"),
    "remaining_term": ("Remaining term", "待偿期"),
    "recommended": ("Whether it is recommended", "是否推荐"),
    "yield_basis": ("To the put or to maturity", "收益率类型"),
    "measure": ("What the figures are", "数值含义"),
    "series_name": ("Name of the series", "序列名称"),
    "series_value": ("Value of the series", "序列数值"),
    "tenor": ("Tenor", "期限"),
    "position_value": ("Market value held", "持仓市值"),
    "portfolio": ("Fund", "组合名称"),
    "internal_pd": ("Internal PD", "内部违约概率"),
    "label": ("Outcome to predict", "预测标签"),
    "split": ("Training or test set", "数据集划分"),
    "total_debt": ("Total liabilities", "负债合计"),
}
_AMOUNTS = {"portfolios": ("Face value held", "持仓面额"), "bonds": ("Size of the issue", "发行总额")}


def field_in_words(name: str, kind: str | None = None) -> str:
    """What a column holds, in a table of this ``kind``."""
    if pair := (name == "amount" and _AMOUNTS.get(kind or "")) or _FIELDS.get(name):
        return either(*pair)
    words = re.sub("ebit(da)?", lambda found: found[0].upper(), in_words(name))
    return words[0].upper() + words[1:]


def kind_in_words(kind: str) -> str:
    names = {IGNORE: t("Skip this table"), "ownership": t("shareholdings"), "portfolios": t("positions held")}
    words = names.get(kind) or table_kind(kind)
    return words[0].upper() + words[1:]


def unit_in_words(unit: str) -> str:
    return t((MONEY_UNITS | RATE_UNITS).get(unit, unit))


def rule_in_words(rule: TableRule, headers: Sequence[str]) -> str:
    """What sets it apart from no rule at all."""
    parts = [kind_in_words(rule.kind)] if rule.kind else []
    parts += [
        f"{' '.join(header.split())} → {_column_in_words(column, rule.kind)}"
        for header in headers
        if (column := rule.columns.get(folded(header)))
    ]
    parts += [t(CURRENCIES.get(value, value)) for value in rule.constants.values()]
    parts += [t(DATE_ORDERS[rule.dates])] if rule.dates else []
    parts += [t(DECIMAL_MARKS[rule.decimal])] if rule.decimal else []
    return joined(parts, "; ")


def _column_in_words(column: ColumnRule, kind: str | None) -> str:
    words = joined(field_in_words(name, kind) for name in column.field)
    return joined([words, unit_in_words(column.unit)]) if column.unit else words
