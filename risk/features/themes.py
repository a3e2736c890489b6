"""The themes that a PD is taken apart into. Every feature belongs to exactly one."""

from risk.features.feature import DECLARED, Feature
from risk.features.items import ITEM_THEMES, is_balance

#: Each theme in English and in Chinese. ``profile`` takes whatever no other does.
THEMES = {
    "liquidity": ("Liquidity", "流动性"),
    "leverage": ("Leverage", "杠杆"),
    "earnings": ("Earnings", "盈利"),
    "audit": ("Audit", "审计"),
    "ratings": ("Ratings", "评级"),
    "market": ("Prices and news", "价格与舆情"),
    "group": ("Group", "集团与关联方"),
    "sector": ("Sector and region", "行业与地区"),
    "size": ("Size and assets", "规模与资产"),
    "ownership": ("Ownership", "企业性质"),
    "profile": ("Profile", "其他特征"),
}

#: The features whose theme does not follow from what they read.
_BY_NAME = {
    "audit": ("audit_opinion", "late_accounts"),
    "liquidity": ("bonds_due", "last_issue", "last_spread"),
    "leverage": ("bonds", "negative_equity"),
    "ratings": ("distress_grade",),
    "group": ("ties", "parent_distress", "parent_default", "guarantor_default", "group_default"),
    "size": ("registered_capital",),
    "ownership": ("ownership", "listed", "admin_level"),
    "profile": ("statements", "past_default"),
}
_NAMED = ITEM_THEMES | {name: theme for theme, names in _BY_NAME.items() for name in names}
_BY_FACT = {"RATED": "ratings", "IN_INDUSTRY": "sector", "LOCATED_IN": "sector"}
#: Those that serve a firm are no part of its group.
_SERVICES = {"ties:agency": "ratings", "ties:underwriter": "profile"}


def theme_of(feature: Feature) -> str:
    """The theme that it declares or is listed under; else that of its factor, or of what it reads."""
    for prefix, theme in _SERVICES.items():
        if feature.name.startswith(prefix):
            return theme
    factor = DECLARED.get(feature.factor, feature)
    if named := factor.theme or _NAMED.get(feature.factor):
        return named
    if "REPORTED" in factor.reads:
        return _of_figure(factor)
    return next((_BY_FACT[fact] for fact in factor.reads if fact in _BY_FACT), "profile")


def _of_figure(figure: Feature) -> str:
    """A ratio has the theme of its first part that says more than size. A user's own item has none."""
    parts = [part for part in figure.reads if part not in ("REPORTED", figure.name)]
    if parts:
        themes = [theme_of(DECLARED[part]) if part in DECLARED else "profile" for part in parts]
        return next((theme for theme in themes if theme != "size"), "size")
    if figure.name not in DECLARED:
        return "profile"
    return "size" if is_balance(figure) else "earnings"
