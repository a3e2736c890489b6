"""A scenario, as a TOML file says it. Those in ``scenarios`` beside this module are shipped."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from kg.errors import InputError
from kg.identity import clean_name
from kg.language import joined, phrase, t
from kg.readers.vocabulary import spellings
from risk.portfolio.accounts import POSTINGS, SIGNED
from risk.portfolio.entries import Entry, Names, Number, Rate, Share, listed, not_among, read_toml, validated

SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("scenarios").glob("*.toml"))}
#: What each shipped one is called.
TITLES = {
    "worst-year": phrase("The worst year on record returns"),
    "revenue-shock": phrase("Every firm's revenue falls by 30%"),
    "largest-group": phrase("The group of which we hold most defaults"),
}
WORST = "worst"
TRAITS = ("industry", "region", "ownership")


def _item(name: str) -> str:
    """By its name, or by a header such as 营业收入."""
    known = {each.casefold(): item for item in POSTINGS for each in [*spellings(item), item]}
    if (item := known.get(clean_name(name).casefold())) is None:
        raise ValueError(str(not_among(name, POSTINGS)))
    return item


def _change(by: float) -> float:
    if not -3 <= by <= 3 or by == 0:
        raise ValueError(t('it must be a change such as -0.3 or "-30%", of at most 300%'))
    return by


def _possible(changes: dict[str, float]) -> dict[str, float]:
    for item, by in changes.items():
        if by < -1 and item not in SIGNED:
            raise ValueError(t("{item} cannot fall by more than 100%", item=item))
    return changes


def _year(given: str) -> str:
    if given != WORST and not (given.isascii() and given.isdigit() and len(given) == 4):
        raise ValueError(t('it must be a year such as 2018, or "worst"'))
    return given


class Choice(Entry):
    """The named firms and groups, or else all firms, as far as they have each of the traits that is given."""

    firms: Annotated[Names, Field(min_length=1)] | None = None
    groups: Annotated[Names, Field(min_length=1)] | None = None
    #: So many of the groups of which we hold most.
    largest_groups: Annotated[int, Field(ge=1, strict=True)] | None = None
    industry: Annotated[Names, Field(min_length=1)] | None = None
    region: Annotated[Names, Field(min_length=1)] | None = None
    ownership: Annotated[Names, Field(min_length=1)] | None = None


class Default(Choice):
    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not self.model_fields_set:
            raise ValueError(t("it must say who defaults, by {keys}", keys=joined(Choice.model_fields)))
        return self


class Worsen(Choice):
    #: The multiple of the hazard.
    times: Annotated[Number, Field(ge=1, le=1000)]


class Figures(Choice):
    change: Annotated[
        dict[Annotated[str, AfterValidator(_item)], Annotated[Rate, AfterValidator(_change)]],
        Field(min_length=1),
        AfterValidator(_possible),
    ]
    #: The share of costs that does not follow revenue.
    fixed_costs: Share = 0.25


class Level(Entry):
    year: Annotated[str, AfterValidator(_year)]


class LossRates(Entry):
    secured: Share | None = None
    senior: Share | None = None
    subordinated: Share | None = None


class Scenario(Entry):
    name: str
    default: Annotated[list[Default], BeforeValidator(listed)] = Field(default=[])
    worsen: Annotated[list[Worsen], BeforeValidator(listed)] = Field(default=[])
    figures: Annotated[list[Figures], BeforeValidator(listed)] = Field(default=[])
    level: Level | None = None
    loss_rates: LossRates = LossRates()

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (
            self.default or self.worsen or self.figures or self.level or self.loss_rates.model_fields_set
        ):
            tables = ["[[default]]", "[[worsen]]", "[[figures]]", "[level]", "[loss_rates]"]
            raise ValueError(t("it changes nothing. Add {tables}", tables=joined(tables, " or ")))
        return self


def scenario_file(given: str | PathLike[str]) -> Path:
    """The user's file, or else the shipped one of that name."""
    path = Path(given)
    if not path.is_file() and (shipped := SHIPPED.get(str(given).removesuffix(".toml"))):
        return shipped
    if not path.is_file():
        words = {"name": str(given), "names": joined(SHIPPED)}
        raise InputError(t("There is no scenario or file {name!r}. Choose {names} or a TOML file.", **words))
    return path


def scenario_of(given: str | PathLike[str] | Mapping[str, Any]) -> tuple[Scenario, str]:
    """From a file, a shipped one's name, or a file's entries. With it, the name of the user's file if any."""
    if isinstance(given, Mapping):
        return validated(Scenario, {"name": t("Our own scenario"), **given}, t("The scenario")), ""
    path = scenario_file(given)
    return read_scenario(path), "" if path in SHIPPED.values() else path.name


def read_scenario(path: Path) -> Scenario:
    return validated(Scenario, {"name": path.stem} | read_toml(path), path.name)
