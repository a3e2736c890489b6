"""The user's assumptions and limits. ``portfolio.toml`` beside this module has the defaults."""

from __future__ import annotations

from datetime import date
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from kg.dates import as_date
from kg.errors import InputError
from kg.identity import clean_name
from kg.language import t
from kg.readers.units import parse_currency
from kg.schema import ALWAYS
from kg.server.folders import SETTINGS
from kg.views.bond_terms import SUBORDINATED
from kg.views.flags import FLAGS
from kg.views.grades import LETTERS
from risk.portfolio.entries import (
    Entry,
    Names,
    Number,
    Rate,
    Share,
    Yuan,
    listed,
    not_among,
    read_toml,
    validated,
)

SHIPPED = Path(__file__).with_name("portfolio.toml")
#: Past this, two firms of one group are all but the same firm.
_MOST_CORRELATION = 0.95
#: No currency's unit is worth as many yuan.
_MOST_EXCHANGE_RATE = 50


def _currency(name: str) -> str:
    unit = parse_currency(name)
    code = unit.currency if unit and unit.currency else name.strip().upper()
    if not (code.isascii() and code.isalpha() and len(code) == 3) or code == "CNY":
        raise ValueError(t("it must be a foreign currency, such as USD"))
    return code


def _yuan_for_one(rate: float) -> float:
    """Chinese banks quote the yuan for 100 units."""
    if rate > _MOST_EXCHANGE_RATE:
        raise ValueError(t("it must be the yuan for one unit, such as 7.2, and not for 100"))
    return rate


def _flag(key: str) -> str:
    if key not in FLAGS:
        raise ValueError(str(not_among(key, FLAGS)))
    return key


def _grade(grade: str) -> str:
    if (letters := clean_name(grade).upper()) not in LETTERS:
        raise ValueError(t("it must be a long-term grade, such as AA+"))
    return letters


def _limit(share: float) -> float:
    """A fund that borrows may hold more than its net assets, but not more than twice as much."""
    if not 0 <= share <= 2:
        raise ValueError(t('it must be a share of net assets, such as 0.1 or "10%"'))
    return share


def _day(given: str | date) -> date:
    try:
        return as_date(given)
    except InputError as error:
        raise ValueError(str(error)) from error


def _dated(given: object) -> object:
    """One amount holds for all days."""
    return given if isinstance(given, dict) else {ALWAYS: given}


class LossRates(Entry):
    secured: Share
    senior: Share
    subordinated: Share


class Seniority(Entry):
    subordinated: Names = Field(default=list(SUBORDINATED))
    secured: Names


class Correlations(Entry):
    market: Share
    industry: Share
    region: Share
    group: Share

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.market + self.industry + self.region + self.group > _MOST_CORRELATION:
            raise ValueError(t("together they must be at most {most}", most=_MOST_CORRELATION))
        return self


class Contagion(Entry):
    threshold: Annotated[Share, Field(gt=0)]


class Life(Entry):
    until: Literal["maturity", "put"]
    unknown_years: Annotated[Number, Field(ge=1, le=50)]


class Stages(Entry):
    flags: Annotated[list[Annotated[str, AfterValidator(_flag)]], BeforeValidator(listed)]
    pd: Share
    notches: Annotated[int, Field(ge=1)]
    pd_multiple: Annotated[Number, Field(gt=1)]
    low_risk: Share


class Simulation(Entry):
    seed: Annotated[int, Field(ge=0)]
    precision: Annotated[Share, Field(gt=0)]


class Exempt(Entry):
    issuers: Names


class Limit(Entry):
    by: Literal["issuer", "group", "grade", "industry", "region"]
    most: Annotated[Rate, AfterValidator(_limit)]
    funds: Names = Field(default=[])
    only: Names = Field(default=[])
    but: Names = Field(default=[], alias="except")
    below: Annotated[str, AfterValidator(_grade)] | None = None

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.below and (self.by != "grade" or self.only or self.but):
            raise ValueError(t('`below` needs by = "grade", and neither `only` nor `except`'))
        return self


_ExchangeRate = Annotated[Number, Field(gt=0), AfterValidator(_yuan_for_one)]
_Dated = dict[Annotated[date, BeforeValidator(_day)], Annotated[Yuan, Field(gt=0)]]


class Settings(Entry):
    loss_rates: LossRates
    own_loss_rates: dict[str, Share]
    seniority: Seniority
    exchange_rates: dict[Annotated[str, AfterValidator(_currency)], _ExchangeRate]
    net_assets: dict[str, Annotated[_Dated, BeforeValidator(_dated)]]
    correlations: Correlations
    contagion: Contagion
    life: Life
    stages: Stages
    simulation: Simulation
    exempt: Exempt
    limits: Annotated[list[Limit], BeforeValidator(listed)]
    _path: Path = SHIPPED

    @property
    def path(self) -> Path:
        """The file that they were read from."""
        return self._path

    def at_one_rate(self, loss_rate: float | None) -> Settings:
        """With this loss rate for every position, if one is given."""
        if loss_rate is None:
            return self
        rates = LossRates(secured=loss_rate, senior=loss_rate, subordinated=loss_rate)
        return self.model_copy(update={"loss_rates": rates, "own_loss_rates": {}})


def workspace_file(home: Path) -> Path:
    return home / SETTINGS / SHIPPED.name


def read_settings(home: Path, path: str | PathLike[str] | None = None) -> Settings:
    """The file at ``path``, else the workspace's, laid over the shipped one."""
    own = workspace_file(home)
    file = Path(path) if path else own if own.exists() else SHIPPED
    fields = read_toml(SHIPPED)
    for name, given in read_toml(file).items():
        both_tables = isinstance(given, dict) and isinstance(fields.get(name), dict)
        fields[name] = fields[name] | given if both_tables else given
    settings = validated(Settings, fields, file.name)
    settings._path = file
    return settings


def copy_settings(home: Path) -> Path:
    """The workspace's file, which starts as a copy of the shipped one and is never overwritten."""
    own = workspace_file(home)
    if not own.exists():
        own.parent.mkdir(parents=True, exist_ok=True)
        own.write_bytes(SHIPPED.read_bytes())
    return own
