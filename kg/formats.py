"""Figures as a reader wants them. A missing value is an empty string."""

from collections.abc import Sequence
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal

from kg.language import joined, language, t

_UNITS = {"en": ((10**9, "bn"), (10**6, "m"), (10**3, "k")), "zh": ((10**8, "亿"), (10**4, "万"))}


def missing(value: object) -> bool:
    """Whether ``value`` is None or one of pandas' markers, without the cost of importing pandas."""
    return value is None or str(value) in ("nan", "NaT", "<NA>")


def money(amount: float | None, currency: str | None = None, *, digits: int = 3) -> str:
    """An amount to three figures, such as ``¥1.25bn`` or ``USD 30m``; in Chinese, ``12.5亿元``.

    No digit before the point is rounded away, since ``6,080亿元`` would pass for exact.
    """
    if amount is None or missing(amount):
        return ""
    size = Decimal(f"{abs(amount):.12g}")
    scale, unit = next(((s, u) for s, u in _UNITS[language()] if _rounded(size, digits) >= s), (1, ""))
    size /= scale
    shown = _rounded(size, max(digits, size.adjusted() + 1)).normalize()
    sign, figure = "-" * bool(amount < 0), f"{shown:,f}{unit}"
    if not missing(currency) and currency != "CNY":
        return f"{sign}{currency} {figure}"
    return f"{sign}{figure}元" if language() == "zh" else f"{sign}¥{figure}"


def _rounded(size: Decimal, digits: int) -> Decimal:
    """A half goes up, as in Excel."""
    return Context(digits, ROUND_HALF_UP).plus(size)


def percent(share: float | None, digits: int = 1) -> str:
    return "" if missing(share) else f"{share:,.{digits}%}"


def probability(value: float | None) -> str:
    """A probability of default, never rounded to a false zero."""
    return "<0.01%" if value is not None and 0 < value < 1e-4 else percent(value, 2)


def number(value: float | None, digits: int = 2) -> str:
    return "" if missing(value) else f"{value:,.{digits}f}"


def day(value: date | None) -> str:
    return "" if missing(value) else f"{value:%Y-%m-%d}"


def first_few(names: Sequence[str], most: int, separator: str = ", ") -> str:
    """``A, B and 3 more``."""
    listed, rest = joined(names[:most], separator), len(names) - most
    return t("{names} and {count:,} more", names=listed, count=rest) if rest > 0 else listed


def count(how_many: int, noun: str) -> str:
    """``1 issuer``, ``1,200 issuers``. The Chinese of each noun is under ``{count} issuer``."""
    counted = t("{count} " + noun, count=f"{how_many:,}")
    return counted + "s" * bool(how_many != 1 and language() == "en")
