"""Figures as a reader wants them. A missing value is an empty string."""

from datetime import date


def missing(value: object) -> bool:
    """Whether ``value`` is None or one of pandas' markers, without the cost of importing pandas."""
    return value is None or str(value) in ("nan", "NaT", "<NA>")


def money(amount: float | None, currency: str | None = None) -> str:
    """An amount to three figures, such as ``¥1.25bn`` or ``USD 30m``."""
    if amount is None or missing(amount):
        return ""
    size = float(f"{abs(amount):.3g}")
    scale, unit = next(((s, u) for s, u in ((1e9, "bn"), (1e6, "m"), (1e3, "k")) if size >= s), (1, ""))
    sign = "-" * bool(amount < 0)
    return f"{sign}{'¥' if currency in (None, 'CNY') else f'{currency} '}{size / scale:,g}{unit}"


def percent(share: float | None, digits: int = 1) -> str:
    return "" if missing(share) else f"{share:,.{digits}%}"


def probability(value: float | None) -> str:
    """A probability of default, never rounded to a false zero."""
    return "<0.01%" if value is not None and 0 < value < 1e-4 else percent(value, 2)


def number(value: float | None, digits: int = 2) -> str:
    return "" if missing(value) else f"{value:,.{digits}f}"


def day(value: date | None) -> str:
    return "" if missing(value) else f"{value:%Y-%m-%d}"


def count(how_many: int, noun: str) -> str:
    """``1 issuer``, ``1,200 issuers``."""
    return f"{how_many:,} {noun}{'s' * bool(how_many != 1)}"
