"""The Chinese and English words of ``vocabulary.toml``."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Literal

_DATA, _ITEMS = (
    tomllib.loads((files(__package__) / name).read_text(encoding="utf-8"))
    for name in ("vocabulary.toml", "items.toml")
)

INDICATORS = tuple(_ITEMS)
_FIELDS = _DATA["fields"] | _ITEMS
#: The value type of each field and indicator.
TYPES: Mapping[str, str] = {name: entry["type"] for name, entry in _FIELDS.items()}
WORDS: Mapping[str, Mapping[str, re.Pattern[str]]] = {
    kind: {word: re.compile(pattern, re.DOTALL) for word, pattern in words.items()}
    for kind, words in _DATA["words"].items()
}


def folded(text: str) -> str:
    """``text`` without what varies between spellings of one header."""
    return re.sub(r"[\s_\-.:*'\"]+", "", unicodedata.normalize("NFKC", text)).casefold()


def word(kind: str, text: str) -> str | None:
    """The first word of a ``[words]`` table whose pattern is found in ``text``."""
    lowered = text.casefold()
    return next((name for name, pattern in WORDS[kind].items() if pattern.search(lowered)), None)


def spellings(name: str) -> list[str]:
    """The headers that mean a field in any kind of table."""
    return [name, *_FIELDS[name]["headers"]]


def _expanded(names: Iterable[str]) -> list[str]:
    return [member for name in names for member in _DATA["groups"].get(name, [name])]


@dataclass(frozen=True)
class TableKind:
    name: str
    needs: list[str]
    fields: list[str]
    #: Fields whose presence shows that the table is of another kind.
    unless: list[str] = field(default_factory=list)
    #: Whether it takes no figures, the indicators of the vocabulary, or every other numeric column too.
    figures: Literal["none", "known", "all"] = "none"
    hint: str = ""
    headers: Mapping[str, list[str]] = field(default_factory=dict)
    hinted: Mapping[str, list[str]] = field(default_factory=dict)

    def accepted(self) -> list[str]:
        return [*_expanded(self.fields), "exported", *(INDICATORS if self.figures != "none" else ())]

    def meanings(self, title: str) -> dict[str, tuple[str, int]]:
        """For each folded header, its field and how good a header it is for it (0 is best)."""
        hinted = self.hinted if self.hint and re.search(self.hint, title, re.IGNORECASE) else {}
        found: dict[str, tuple[str, int]] = {}
        for name in self.accepted():
            found |= {folded(header): (name, rank) for rank, header in enumerate(spellings(name))}
        for extra, first_rank in ((self.headers, 50), (hinted, 100)):
            for name, headers in extra.items():
                found |= {folded(header): (name, rank) for rank, header in enumerate(headers, first_rank)}
        return found

    def lacking(self, present: Iterable[str]) -> list[str]:
        """The needs that ``present`` does not meet, each as its first choice."""
        have = set(present)
        options = [_expanded(need.split("|")) for need in self.needs]
        return list(dict.fromkeys(choices[0] for choices in options if not have.intersection(choices)))


KINDS: Mapping[str, TableKind] = {name: TableKind(name, **entry) for name, entry in _DATA["tables"].items()}
#: Every folded header that means something in some kind of table.
HEADERS = frozenset(
    folded(header)
    for headers in [
        *map(spellings, _FIELDS),
        *(h for k in KINDS.values() for h in [*k.headers.values(), *k.hinted.values()]),
    ]
    for header in headers
)
