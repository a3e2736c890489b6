"""Which way risk moves with a feature, where credit analysis leaves no doubt.

With a few dozen defaults to learn from, this keeps a model from fitting the opposite by chance.
"""

from risk.features import factor_of

_RAISES = {
    *(
        "debt_ratio",
        "debt_to_capital",
        "borrowing_to_assets",
        "short_term_debt_share",
        "short_debt_to_assets",
    ),
    *("cost_of_debt", "audit_opinion", "rating", "outlook", "downgrades", "bonds_due", "last_spread"),
    *("bond_rating", "bond_coupon", "bond_spread"),
}
_LOWERS = {
    *("interest_cover", "ebitda_to_debt", "operating_cash_flow_to_debt", "current_ratio", "quick_ratio"),
    *("cash_to_debt", "cash_to_short_term_debt", "cash_to_assets", "net_assets"),
    *("return_on_assets", "profit_to_assets", "operating_margin", "ebitda_margin"),
}
_DISTRESS = ("defaulted", "recent_default", "downgraded")


def direction(column: str) -> int:
    """1 if more of it is riskier, -1 if safer, and 0 if the data must say."""
    if column.endswith(":grade"):
        return 0
    if factor_of(column) in _RAISES or column.removesuffix(" count").endswith(_DISTRESS):
        return 1
    return -1 if factor_of(column) in _LOWERS else 0
