"""The TOML mapping, by which a user says what the vocabulary does not know."""

import tomllib
from datetime import date
from fnmatch import fnmatch
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from kg.errors import InputError
from kg.language import joined, retold, t
from kg.readers.cells import DateOrder
from kg.readers.units import parse_unit
from kg.readers.vocabulary import TYPES, WHOLE_KINDS, folded

IGNORE, INDICATOR = "ignore", "indicator"


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


Model = TypeVar("Model", bound=_Strict)


class ColumnRule(_Strict):
    #: The fields that this column fills, or ``ignore``, or ``indicator`` for a figure of the user's own.
    field: list[str]
    unit: str | None = None
    #: The name of a label or an indicator.
    name: str | None = None
    #: Cells to replace before reading.
    values: dict[str, str] = {}

    @field_validator("field", mode="before")
    @classmethod
    def _fields(cls, given: str | list[str]) -> list[str]:
        names = [str(name).casefold() for name in (given if isinstance(given, list) else [given])]
        if unknown := [name for name in names if name not in (*TYPES, IGNORE, INDICATOR)]:
            raise ValueError(t("{name!r} is not a field; docs/loading.md lists them", name=unknown[0]))
        return names

    @field_validator("unit")
    @classmethod
    def _unit(cls, given: str) -> str:
        if not parse_unit(given):
            raise ValueError(
                t("{given!r} is not a unit such as 元, 万元, 亿元, USD million, % or fraction", given=given)
            )
        return given


class TableRule(_Strict):
    #: Patterns for the file's and the sheet's name.
    file: str = "*"
    sheet: str = "*"
    kind: str | None = None
    dates: DateOrder | None = None
    decimal: Literal[".", ","] | None = None
    #: What becomes of numeric columns that nothing else claims.
    other: Literal["ignore", "indicators"] | None = None
    #: Whether each row is a firm of its own, in a table that names none.
    anonymous: bool = False
    #: Whether to load figures that look impossible, such as assets that jump 10,000-fold.
    trust: bool = False
    columns: dict[str, ColumnRule] = {}
    #: Fields that have one value in every row.
    constants: dict[str, str] = {}

    def fits(self, file: str, sheet: str) -> bool:
        return fnmatch(file.lower(), self.file.lower()) and fnmatch(sheet.lower(), self.sheet.lower())

    @field_validator("kind", "dates", "other", mode="before")
    @classmethod
    def _any_case(cls, given: object) -> str:
        return str(given).casefold()

    @field_validator("kind")
    @classmethod
    def _kind(cls, given: str) -> str:
        if given not in (*WHOLE_KINDS, IGNORE):
            raise ValueError(
                t(
                    "{given!r} is not one of {kinds} or {last}",
                    given=given,
                    kinds=joined(WHOLE_KINDS),
                    last=IGNORE,
                )
            )
        return given

    @field_validator("columns", mode="before")
    @classmethod
    def _short_form(cls, given: dict[str, object]) -> dict[str, object]:
        return {
            folded(header): rule if isinstance(rule, dict) else {"field": rule}
            for header, rule in dict(given).items()
        }

    @field_validator("constants")
    @classmethod
    def _constants(cls, given: dict[str, str]) -> dict[str, str]:
        ColumnRule(field=list(given))
        return given


class Remembered(_Strict):
    """A rule for every table with these headers. See ``kg.readers.remembered``."""

    #: Where and when it was made.
    file: str
    sheet: str = ""
    day: date
    headers: list[str]
    rule: TableRule


class Mapping(_Strict):
    table: list[TableRule] = []
    #: For the sheets that no ``table`` names. A new one is no reason to open the loaded files again, so it
    #: stays out of the text by which two loads' options are compared.
    remembered: list[Remembered] = Field(default=[], repr=False)

    def names(self, file: str, sheet: str) -> bool:
        return any(rule.fits(file, sheet) for rule in self.table)

    def rule(self, file: str, sheet: str) -> TableRule:
        """The first rule for this sheet."""
        return next((rule for rule in self.table if rule.fits(file, sheet)), TableRule())


def read_mapping(path: Path) -> Mapping:
    return read_toml(path, Mapping)


def read_toml(path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(t("The mapping {path} cannot be read: {error}.", path=path, error=error)) from error
    except RecursionError as error:
        raise InputError(
            t("The mapping {path} cannot be read: its brackets nest too deeply.", path=path)
        ) from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        problem = retold(first["msg"].removeprefix("Value error, "))
        raise InputError(
            t("{place}, {cell}: {problem}.", place=path.name, cell=place, problem=problem)
        ) from error
