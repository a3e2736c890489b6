"""What parallel links come to together. Amounts in different currencies are never added."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from kg import formats

YUAN = "CNY"


class Size(NamedTuple):
    """One link's. No ``currency`` means yuan."""

    amount: float | None
    currency: str | None
    stake: float | None


@dataclass(frozen=True)
class Total:
    links: int
    #: By currency, with yuan first.
    amounts: Mapping[str, float]
    #: How many of the links state no amount.
    unstated: int
    stake: float | None

    @property
    def yuan(self) -> float | None:
        return self.amounts.get(YUAN)

    @property
    def foreign(self) -> dict[str, float]:
        return {currency: amount for currency, amount in self.amounts.items() if currency != YUAN}

    def __str__(self) -> str:
        """Such as ``51.0%``, ``¥1.5bn + USD 30m``, or ``≥ ¥1.5bn`` if a further link states no amount."""
        if not self.amounts:
            return formats.percent(self.stake)
        return "≥ " * bool(self.unstated) + side_by_side(self.amounts)


def total(sizes: Iterable[Size]) -> Total:
    sizes = list(sizes)
    amounts: dict[str, float] = {}
    for amount, currency, _ in sizes:
        if amount is not None:
            amounts[currency or YUAN] = amounts.get(currency or YUAN, 0) + amount
    stakes = [size.stake for size in sizes if size.stake is not None]
    return Total(
        links=len(sizes),
        amounts={name: amounts[name] for name in yuan_first(amounts)},
        unstated=sum(size.amount is None for size in sizes),
        stake=sum(stakes) if stakes else None,
    )


def side_by_side(amounts: Mapping[str, float]) -> str:
    """Amounts by currency, as words, with yuan first."""
    return " + ".join(formats.money(amounts[name], name) for name in yuan_first(amounts))


def yuan_first(currencies: Iterable[str]) -> list[str]:
    return sorted(currencies, key=lambda name: (name != YUAN, name))
