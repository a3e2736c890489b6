"""A named query's parameters, and their values as people type them. What is not understood is refused."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from kg.dates import day_of
from kg.errors import InputError
from kg.identity import clean_name, normalise_name
from kg.language import speaking, t

_DECLARATION = re.compile(r"\$(\w+): (\w+)(?: (\d+)\.\.(\d+)| (\w+/[\w/]+))?(?: = (.+?))? \| (.+)")
_FLAGS = {
    "true": True,
    "yes": True,
    "1": True,
    "是": True,
    "false": False,
    "no": False,
    "0": False,
    "否": False,
}
#: What may stand between the items of a list, or around them.
_BETWEEN = r"""[\s,，;；、/|"'“”\[\]]+"""


@dataclass(frozen=True)
class Parameter:
    """A firm, date, integer, flag, choice, choices, grades, text or texts, as its ``type`` says."""

    name: str
    type: str
    doc: str
    #: For a date, None means today.
    default: Any = None
    required: bool = False
    bounds: range | None = None
    choices: tuple[str, ...] = ()

    def read(self, value: Any, called: str = "") -> Any:
        """``value``, which may be typed text, as the query needs it. None stands for the default.

        A refusal speaks of the parameter by its name, unless it is ``called`` something else.
        """
        value = self.default if value is None else value
        if value is None and self.required:
            raise InputError(t("Give {name}=... as well. {meaning}", name=self.name, meaning=t(self.doc)))
        try:
            return self._understood(value)
        except _Unwanted as error:
            wanted, given = error.args
            words = {"name": called or self.name, "wanted": wanted, "value": repr(given)}
            raise InputError(t("{name} must be {wanted}, not {value}.", **words)) from None

    def _understood(self, value: Any) -> Any:
        match self.type:
            case "date":
                return day_of(value)
            case "integer":
                return _integer(value, self.bounds or range(2**31))
            case "flag":
                if (word := normalise_name(str(value))) not in _FLAGS:
                    raise _Unwanted(t("true or false"), value)
                return _FLAGS[word]
            case "choice":
                return self._choice(value)
            case "choices":
                chosen = map(self._choice, _items(self._unspaced(value)))
                return list(dict.fromkeys(chosen)) or list(self.choices)
            case "grades":
                return list(dict.fromkeys(grade for item in _items(value) for grade in _grades(item)))
            case "text":
                return clean_name(str(value or "")) or None
            case "texts":
                return re.findall(r"[^,，;；、\s]+", value) if isinstance(value, str) else list(value)
        return value

    def _unspaced(self, value: Any) -> Any:
        """Typed text with ``head office`` as ``head_office``, so that the space does not split it."""
        for choice in self.choices if isinstance(value, str) else ():
            value = re.sub(choice.replace("_", "[ _-]"), choice, value, flags=re.IGNORECASE)
        return value

    def _choice(self, value: Any) -> str:
        typed = normalise_name(str(value))
        with speaking("zh"):
            found = [choice for choice in self.choices if typed in (choice, t(choice.replace("_", " ")))]
        if not found:
            raise _Unwanted(t("one of {choices}", choices=", ".join(self.choices)), value)
        return found[0]


def declared(line: str) -> Parameter | None:
    """The parameter that this line of a query's opening comment declares, if any."""
    if not (found := _DECLARATION.fullmatch(line)):
        return None
    name, kind, low, high, choices, default, doc = found.groups()
    return Parameter(
        name,
        kind,
        doc,
        default=None if default in (None, "today") else json.loads(default),
        required=default is None,
        bounds=range(int(low), int(high) + 1) if low else None,
        choices=tuple(choices.split("/") if choices else ()),
    )


class _Unwanted(Exception):
    """What was wanted, in words, and what was given."""


def _items(value: str | Iterable[str]) -> list[str]:
    return list(filter(None, re.split(_BETWEEN, value))) if isinstance(value, str) else list(value)


def _integer(value: Any, bounds: range) -> int:
    digits = re.sub(r",(?=\d{3}\b)", "", clean_name(str(value)))
    if not digits.isdecimal() or len(digits) > 10 or int(digits) not in bounds:
        raise _Unwanted(t("a whole number from {low:,} to {high:,}", low=bounds[0], high=bounds[-1]), value)
    return int(digits)


def _grades(text: str) -> list[str]:
    """A long-term grade, read as in a file. Moody's best differs from the others' by its case alone."""
    from kg.readers.grades import grade

    try:
        scale, _, name = (grade(str(text), "") or "").partition(":")
    except ValueError:
        scale = ""
    if not scale or "short" in scale:
        raise _Unwanted(t("long-term grades, such as AAA or AA+"), text)
    return [name, text] if text == "Aaa" else [name]
