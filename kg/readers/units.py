"""Units of money and rates, as headers and cells state them."""

import re
from dataclasses import dataclass
from functools import lru_cache

from kg.readers.vocabulary import folded, word

_SCALES = {
    **{"千": 1e3, "万": 1e4, "十万": 1e5, "百万": 1e6, "千万": 1e7, "亿": 1e8, "十亿": 1e9, "万亿": 1e12},
    **{"k": 1e3, "thousand": 1e3, "000": 1e3, "wan": 1e4, "10k": 1e4, "10000": 1e4},
    **{"yi": 1e8, "100m": 1e8, "100million": 1e8},
    **{"m": 1e6, "mn": 1e6, "mm": 1e6, "mil": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9},
    # Bonds are counted in pieces of 100 yuan of face value.
    **{"张": 1e2, "万张": 1e6},
}
_CURRENCY = re.compile(
    r"人民币|[美港欧日澳加]元|港币|美金|英镑|元|yuan|rmb|cny|usd|hkd|eur|gbp|jpy|sgd|aud|cad|chf"
    r"|usdollars?|hk\$|us\$|[$¥€£]"
)
_PERCENT = ("%", "percent", "pct", "百分比")
_PLAIN = ("次", "倍", "天", "年", "x", "times", "fraction", "小数", "元/股")
_BASIS_POINTS = ("bp", "bps", "基点")


@dataclass(frozen=True)
class Unit:
    #: What a number is multiplied by to give whole yuan or dollars, or a fraction. "USD" alone says nothing
    #: of this, and leaves it to a statement farther away.
    scale: float | None = None
    currency: str | None = None
    #: Whether it is a unit of rates, of money, or a count such as days.
    measures: str = "money"

    def over(self, farther: "Unit | None") -> "Unit":
        """This unit, completed by one of the same sort that stands farther from the number."""
        if farther is None or farther.measures != self.measures:
            return self
        return Unit(self.scale or farther.scale, self.currency or farther.currency, self.measures)


@lru_cache(maxsize=10_000)
def parse_unit(text: str) -> Unit | None:
    """The unit that ``text`` names, such as 亿元, 万美元, "RMB million" or %; None if it names none."""
    key = re.sub(r"^(金额|货币)?单位|^折合?|^units?|^in|[()\[\],’]", "", folded(text))
    if key in _PERCENT:
        return Unit(0.01, measures="rate")
    if key in _BASIS_POINTS:
        return Unit(0.0001, measures="rate")
    if key in _PLAIN:
        return Unit(1, measures="count")
    names = _CURRENCY.findall(key)
    rest = re.sub(r"^in|s?(of)?$", "", _CURRENCY.sub("", key))
    if (not names and rest in ("", "b")) or (rest and rest not in _SCALES):
        return None
    # A bare 元 is any currency's whole unit: a table may give it beside a column of currencies.
    currencies = [word("currency", name) or name.upper() for name in names if name != "元"]
    whole = any(name.endswith(("元", "yuan")) for name in names)
    return Unit(_SCALES.get(rest, 1 if whole else None), next(iter(currencies), None))


def parse_currency(text: str) -> Unit | None:
    """The currency that ``text`` names. As a 币种, 美元 says nothing of the scale."""
    unit = parse_unit(text)
    return Unit(currency=unit.currency) if unit and unit.currency else None
