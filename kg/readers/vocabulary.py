"""The Chinese and English words of ``vocabulary.toml``."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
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
RATES = ("share", "coupon", "ratio", "percent")
INDUSTRY_LEVELS = ("industry", "sub_industry", "industry_3", "industry_4")
WORDS: Mapping[str, Mapping[str, re.Pattern[str]]] = {
    kind: {word: re.compile(pattern, re.DOTALL) for word, pattern in words.items()}
    for kind, words in _DATA["words"].items()
}
_RESPELLED = [(re.compile(pattern), plain) for pattern, plain in _DATA["respelled"].items()]


@lru_cache(maxsize=100_000)
def folded(text: str) -> str:
    """``text`` without what varies between spellings of one header."""
    return re.sub(r"[\s_\-.:*'’\"]+", "", unicodedata.normalize("NFKC", text)).casefold()


def word(kind: str, text: str) -> str | None:
    """The first word of a ``[words]`` table whose pattern is found in ``text``."""
    lowered = text.casefold()
    return next((name for name, pattern in WORDS[kind].items() if pattern.search(lowered)), None)


def spellings(name: str) -> list[str]:
    """The headers that mean a field in any kind of table."""
    return [name, *_FIELDS[name]["headers"]]


def expanded(names: Iterable[str]) -> list[str]:
    """``names``, with the fields of each group in its place."""
    return [member for name in names for member in _DATA["groups"].get(name, [name])]


@dataclass(frozen=True)
class TableKind:
    """One entry of ``[tables]``, which explains these fields."""

    name: str
    needs: list[str]
    fields: list[str]
    unless: list[str] = field(default_factory=list)
    #: Whether it takes no figures, the indicators of the vocabulary, or every other numeric column too.
    figures: Literal["none", "known", "all"] = "none"
    signs: str = ""
    hint: str = ""
    dated_by: str = ""
    mistaken: str = ""
    mistaken_for: str = ""
    ignored: list[str] = field(default_factory=list)
    headers: Mapping[str, list[str]] = field(default_factory=dict)
    hinted: Mapping[str, list[str]] = field(default_factory=dict)
    coded: Mapping[str, list[str]] = field(default_factory=dict)

    def accepted(self) -> list[str]:
        figures = INDICATORS if self.figures != "none" else ()
        return [*expanded(self.fields), "exported", "unit", "status", *figures]

    def lacking(self, present: Iterable[str]) -> list[str]:
        """The needs that ``present`` does not meet, each as its first choice."""
        have = set(present)
        options = [expanded(need.split("|")) for need in self.needs]
        return list(dict.fromkeys(choices[0] for choices in options if not have.intersection(choices)))

    def is_hinted(self, title: str) -> bool:
        return bool(self.hint and re.search(self.hint, title, re.IGNORECASE))


KINDS: Mapping[str, TableKind] = {name: TableKind(name, **entry) for name, entry in _DATA["tables"].items()}
#: The kinds that a whole sheet can be of.
WHOLE_KINDS = tuple(name for name in KINDS if name != "standings")
#: The field that each folded header means in any kind of table. Of two fields, it is the first.
FIELDS: Mapping[str, str] = {folded(header): name for name in reversed(_FIELDS) for header in spellings(name)}
#: Every folded header that means something in some kind of table.
HEADERS = frozenset(FIELDS).union(
    folded(header)
    for kind in KINDS.values()
    for headers in [*kind.headers.values(), *kind.hinted.values(), *kind.coded.values(), kind.ignored]
    for header in headers
)


@cache
def meanings(kind_name: str, *, hinted: bool, coded: bool) -> dict[str, tuple[str, int]]:
    """For each folded header, its field in one kind of table and how good a header it is (0 is best)."""
    kind = KINDS[kind_name]
    found: dict[str, tuple[str, int]] = {}
    for name in kind.accepted():
        found |= {folded(header): (name, rank) for rank, header in enumerate(spellings(name))}
    extras = [kind.headers, kind.hinted if hinted else {}, kind.coded if coded else {}]
    for level, extra in enumerate(extras, 1):
        for name, headers in extra.items():
            found |= {folded(header): (name, rank) for rank, header in enumerate(headers, 100 * level)}
    return found


def respelled(key: str) -> str | None:
    """The plain spelling of a wordier header. Both are folded."""
    return next((folded(plain) for pattern, plain in _RESPELLED if pattern.match(key)), None)


def vendor_rates(headers: Iterable[str]) -> str | None:
    """``percent`` or ``fraction``, if a header shows whose export this is."""
    keys = [folded(header) for header in headers]
    return next(
        (how for how, sign in _DATA["vendors"].items() if any(re.search(sign, k) for k in keys)), None
    )
