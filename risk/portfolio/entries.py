"""Reading a user's TOML file. Whatever is wrong with it is told in one line that names the entry."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from kg.errors import InputError
from kg.facts.companies import PROVINCE_SUFFIX
from kg.identity import clean_name
from kg.language import joined, phrase, t
from kg.readers.cells import number
from kg.readers.grids import decoded

_LARGEST_FILE = 1_000_000
_MOST_CHOICES = 12
#: By the start of pydantic's name for the problem.
_PROBLEMS = {
    "missing": phrase("it is missing"),
    "greater_than_equal": phrase("it must be at least {ge}"),
    "greater_than": phrase("it must be above {gt}"),
    "less_than_equal": phrase("it must be at most {le}"),
    "float": phrase("it must be a number"),
    "finite": phrase("it must be a number"),
    "int": phrase("it must be a whole number"),
    "string": phrase("it must be a text in quotes"),
    "date": phrase("it must be a date, as YYYY-MM-DD"),
    "too_short": phrase("it is empty"),
}


def _figure(given: object, measures: str) -> object:
    """A text such as 50亿 or 10% as its number. Anything else is left for pydantic to refuse."""
    if not isinstance(given, str):
        return given
    try:
        figure, unit = number(given.strip(), ".")
    except ValueError:
        return given
    if unit is None:
        return figure
    return (
        figure * (unit.scale or 1) if unit.measures == measures and unit.currency in (None, "CNY") else given
    )


def _at_most_whole(share: float) -> float:
    if not 0 <= share <= 1:
        raise ValueError(t('it must be between 0 and 1, such as 0.1 or "10%"'))
    return share


def listed(given: object) -> object:
    """One entry stands for a list of one."""
    return given if isinstance(given, list | tuple) else [given]


Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Yuan = Annotated[Number, BeforeValidator(lambda given: _figure(given, "money"))]
Rate = Annotated[Number, BeforeValidator(lambda given: _figure(given, "rate"))]
Share = Annotated[Rate, AfterValidator(_at_most_whole)]
Names = Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(listed)]


class Entry(BaseModel):
    """A table of a file. It has no other keys than its fields."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


_Entry = TypeVar("_Entry", bound=Entry)


def read_toml(path: Path) -> dict[str, Any]:
    """In any encoding that Notepad saves."""
    if not path.is_file():
        raise InputError(t("There is no file {path}.", path=path))
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(t("{file} is over 1 MB. Give a TOML file.", file=path.name))
    text = decoded(path.name, path.read_bytes()).removeprefix("\ufeff")
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        lines, place = text.split("\n"), re.search(r"at line (\d+)", str(error))
        row = int(place[1]) if place else len(text.rstrip().split("\n"))
        advice = t(
            "{file}, line {number}, cannot be read: {line}. Give each key once, and put names and "
            'percentages in straight quotes, as in "10%".',
            file=path.name,
            number=row,
            line=lines[row - 1].strip()[:60],
        )
        raise InputError(advice) from error


def validated(kind: type[_Entry], fields: Mapping[str, Any], file: str) -> _Entry:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is what to mend.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        problem = _in_words(first, kind)
        raise InputError(_complaint(file, first["loc"], t("{problem}.", problem=problem))) from error


@contextmanager
def entry(file: str, *place: str | int) -> Iterator[None]:
    """Whatever the block refuses is laid at this entry of the file."""
    try:
        yield
    except InputError as error:
        raise InputError(_complaint(file, place, str(error))) from error


def not_among(name: str, known: Iterable[str]) -> InputError:
    """The refusal of a name, with those that it may have meant."""
    names = sorted(known)
    near = get_close_matches(name, names, _MOST_CHOICES, 0) if len(names) > _MOST_CHOICES else names
    if not near:
        return InputError(t("{name!r} is not known, and no other is loaded.", name=name))
    return InputError(t("{name!r} is not known. Choose from {names}.", name=name, names=joined(near)))


def one_of(name: str, known: Iterable[str]) -> str:
    """The one of ``known`` that ``name`` spells, whatever its case and spaces."""
    spellings = {clean_name(each).casefold(): each for each in known}
    if (found := spellings.get(clean_name(name).casefold())) is None:
        raise not_among(name, spellings.values())
    return found


def one_region(name: str, known: Iterable[str]) -> str:
    """山东 is 山东省, and 北京市 is 北京. 吉林 may be the province or the city, and must be spelt out."""
    regions, short = set(known), re.sub(PROVINCE_SUFFIX, "", clean_name(name))
    alike = [region for region in regions if re.sub(PROVINCE_SUFFIX, "", region) == short]
    is_shortened = len(alike) == 1 and short in (alike[0], clean_name(name))
    return alike[0] if is_shortened else one_of(name, regions)


def _complaint(file: str, place: Sequence[str | int], problem: str) -> str:
    """The second ``[[limits]]`` is called ``limits 2``. What came from no ``file`` has no place."""
    if not file:
        return problem
    written = [part for part in place if part != "[key]" and not str(part).startswith("datetime.")]
    parts = [f" {part + 1}" if isinstance(part, int) else f".{part}" for part in written]
    where = "".join(parts).lstrip(".")
    if not where:
        return t("{file}: {problem}", file=file, problem=problem)
    return t("{file}, {entry}: {problem}", file=file, entry=where, problem=problem)


def _in_words(problem: Mapping[str, Any], kind: type[Entry]) -> str:
    context = problem.get("ctx", {})
    if problem["type"] == "value_error":
        return str(context["error"]).rstrip(".。")
    if problem["type"] == "extra_forbidden":
        keys = _keys_at(kind.model_json_schema(), problem["loc"][:-1])
        return t("there is no such key. Choose from {names}", names=joined(keys))
    if problem["type"] == "literal_error":
        return t("it must be {expected}", expected=joined(re.findall("'[^']*'", context["expected"]), " or "))
    for start, words in _PROBLEMS.items():
        if problem["type"].startswith(start):
            return t(words, **context)
    return t("it has the wrong form. The docs have an example")


def _keys_at(schema: dict[str, Any], place: Sequence[str | int]) -> list[str]:
    table = schema
    for part in place:
        table = table["items"] if isinstance(part, int) else table["properties"][part]
        table = table.get("anyOf", [table])[0]
        if "$ref" in table:
            table = schema["$defs"][table["$ref"].rpartition("/")[2]]
    return list(table["properties"])
