"""The items of statements as features, and the ratios that ``statements.toml`` works out from them."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import pandas as pd

from kg.readers.vocabulary import INDICATORS, TYPES, spellings
from risk.features.feature import DECLARED, Feature, Unit, declare, declared

_FILE = tomllib.loads((files(__package__) / "statements.toml").read_text(encoding="utf-8"))
_BALANCES, _ENTRIES = set(_FILE["balances"]), _FILE["figures"]
_UNITS: dict[str, Unit] = {"money": "money", "percent": "percent", "ratio": "percent"}
_SIZE = "total_assets"

Figures = dict[str, np.ndarray]

#: The theme of each figure that ``statements.toml`` lists under one.
ITEM_THEMES: dict[str, str] = {name: theme for theme, names in _FILE["themes"].items() for name in names}


@dataclass(frozen=True)
class Formula:
    top: str
    over: str | None

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(re.findall(r"[a-z_]\w*", f"{self.top} {self.over or ''}")))

    def of(self, figures: Figures) -> np.ndarray:
        """The formulas are this package's own. pandas would take a hundred times as long to evaluate them."""
        top = eval(self.top, {}, figures)
        return _divided(top, eval(self.over, {}, figures)) if self.over else top


_FORMULAS = {
    name: Formula(entry["formula"], entry.get("over"))
    for name, entry in _ENTRIES.items()
    if "formula" in entry
}
#: The items whose share of total assets has a name of its own.
_SHARES_NAMED = {formula.top for formula in _FORMULAS.values() if formula.over == _SIZE}


@np.errstate(all="ignore")
def with_ratios(filed: pd.DataFrame, hidden: Collection[str]) -> tuple[pd.DataFrame, dict[str, Feature]]:
    """The ``filed`` items and all that can be worked out from them. A filed figure is never replaced."""
    figures = {str(name): _finite(values.to_numpy()) for name, values in filed.items()}
    for name, formula in _FORMULAS.items():
        if name not in hidden and set(formula.parts) <= set(figures):
            made = _finite(formula.of(figures))
            figures[name] = (
                np.where(np.isnan(figures[name]), made, figures[name]) if name in figures else made
            )
    features = {name: declared(name, reads=("REPORTED", name)) for name in figures}
    for item in filter(_has_share, list(figures) if _SIZE in figures else ()):
        share = _share_of_assets(features[item])
        if share.name not in features:
            features[share.name], figures[share.name] = (
                share,
                _finite(_divided(figures[item], figures[_SIZE])),
            )
    return pd.DataFrame(figures, filed.index), features


def is_balance(feature: Feature) -> bool:
    """Whether it describes one day, and not the months before."""
    parts = [part for part in feature.reads if part not in ("REPORTED", feature.name)]
    return feature.name in _BALANCES or (bool(parts) and all(is_balance(declared(part)) for part in parts))


def has_record(feature: Feature) -> bool:
    """Whether its earlier years tell more than its change does."""
    return _ENTRIES.get(feature.name, {}).get("record", False)


def is_plain_share(feature: Feature) -> bool:
    """Whether it is just an amount over total assets, whose own changes already say how it moved."""
    return feature.name not in _FORMULAS and feature.reads[2:] == (_SIZE,)


def share_name(item: str) -> str:
    return f"{item}_to_assets"


def _has_share(item: str) -> bool:
    """An item of a user's own may be an amount, so it gets one too."""
    may_be_money = item not in DECLARED or DECLARED[item].unit == "money"
    wanted = _ENTRIES.get(item, {}).get("share") is not False
    return may_be_money and wanted and item != _SIZE and item not in _SHARES_NAMED


def _share_of_assets(item: Feature) -> Feature:
    reads, direction = ("REPORTED", item.name, _SIZE), _ENTRIES.get(item.name, {}).get("share", 0)
    return Feature(
        share_name(item.name), f"{item.en} / assets", f"{item.zh}/总资产", "percent", reads, direction
    )


def _divided(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)


def _declare(name: str) -> Feature:
    entry, plain = _ENTRIES.get(name, {}), declared(name)
    headers = spellings(name) if name in INDICATORS else []
    chinese = next((header for header in headers if not header.isascii()), plain.zh)
    return declare(
        name,
        entry.get("en", plain.en),
        entry.get("zh", chinese),
        unit=entry.get("unit", _UNITS.get(TYPES.get(name, ""), "number")),
        reads=("REPORTED", *(_FORMULAS[name].parts if name in _FORMULAS else [name])),
        direction=entry.get("direction", 0),
        ranked=entry.get("key", False),
        passed_on=entry.get("key", False),
    )


for _item in [_declare(name) for name in dict.fromkeys([*INDICATORS, *_ENTRIES])]:
    if _has_share(_item.name):
        DECLARED.setdefault(share_name(_item.name), _share_of_assets(_item))
