"""Units of money and rates, as headers and cells state them."""

import re
from dataclasses import dataclass

from kg.readers.vocabulary import folded, word

_SCALES = {
    **{
        "": 1,
        "千": 1e3,
        "万": 1e4,
        "十万": 1e5,
        "百万": 1e6,
        "千万": 1e7,
        "亿": 1e8,
        "十亿": 1e9,
        "万亿": 1e12,
    },
    **{
        "k": 1e3,
        "thousand": 1e3,
        "000": 1e3,
        "wan": 1e4,
        "10k": 1e4,
        "yi": 1e8,
        "100m": 1e8,
        "100million": 1e8,
    },
    **{"m": 1e6, "mn": 1e6, "mm": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9},
}
_CURRENCY = re.compile(
    r"人民币元?|[美港欧日]元|港币|英镑|元|yuan|rmb|cny|usd|hkd|eur|gbp|jpy|hk\$|us\$|[$¥€£]"
)
_PERCENT = ("%", "percent", "pct", "百分比")
_PLAIN = ("次", "倍", "天", "年", "没有单位", "无单位", "x", "times", "fraction")


@dataclass(frozen=True)
class Unit:
    #: What a number is multiplied by to give yuan, or a fraction.
    scale: float
    currency: str | None = None
    percent: bool = False


def parse_unit(text: str) -> Unit | None:
    """The unit that ``text`` names, such as 亿元, 万美元, "RMB million" or %; None if it names none."""
    key = re.sub(r"^(金额|货币)?单位|^units?|^in|[()\[\],]", "", folded(text))
    if key in _PERCENT:
        return Unit(0.01, percent=True)
    if key in _PLAIN:
        return Unit(1)
    scale = _SCALES.get(_CURRENCY.sub("", key).removesuffix("s"))
    if not key or key == "s" or scale is None:
        return None
    named = [word("currency", found) or found.upper() for found in _CURRENCY.findall(key)]
    return Unit(scale, next((currency for currency in named if currency != "CNY"), None))
