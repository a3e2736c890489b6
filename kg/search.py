"""Find a firm by whatever the user calls it: a name, a former name, a credit code or one of its bonds."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import cypher
from kg.dates import as_date
from kg.errors import InputError, StoreError
from kg.identity import normalise_code, normalise_name
from kg.store.ledger import EMPTY

if TYPE_CHECKING:
    from kg.graph import Graph

#: Endings that most names share, and that would make every name look like every other.
_LEGAL_FORM = re.compile(r"(股份|集团|控股|有限|责任|公司|[(),.]|limited|ltd|inc|co)+$")
_MARKET_SUFFIX = re.compile(r"(?<=\d)\.[a-z]{2}$")
_LEAST_LIKENESS = 55
_LONGEST_TEXT = 200


@dataclass(frozen=True)
class Named:
    """A firm, person or state owner."""

    uid: str
    name: str

    @property
    def label(self) -> str:
        return self.uid.partition(":")[0]

    @property
    def id(self) -> str:
        return self.uid.partition(":")[2]


@dataclass(frozen=True)
class Match(Named):
    """A party, and the name or code by which it was found."""

    matched: str


def day_of(as_of: date | str | None) -> date:
    """The day that a question is about: today unless another is given."""
    return date.today() if as_of is None else as_date(as_of)


def search(graph: Graph, text: str, limit: int = 10, as_of: date | str | None = None) -> list[Match]:
    """The best matches first: equal names and codes, then those that contain ``text``, then look-alikes."""
    day = day_of(as_of).isoformat()
    return _ranked(_key(text), [entry for entry in _entries(graph) if entry[1] <= day])[:limit]


def find(graph: Graph, name: str, as_of: date | str | None = None) -> Match:
    """The one party that ``name`` stands for. A bond stands for its issuer; part of a name for nobody."""
    day, key = day_of(as_of), _key(name)
    uids = [name, f"Company:{normalise_name(name)}", f"Bond:{normalise_code(name)}"]
    rows = graph.store.read(cypher.statement("search/by_id"), uids=uids, as_of=day)
    if len(rows) == 1:
        return Match(rows[0]["uid"], rows[0]["name"] or name, name)
    entries = _entries(graph)
    known = [entry for entry in entries if entry[1] <= day.isoformat()]
    equal = list({entry[2][0]: Match(*entry[2]) for entry in known if _equal(key, entry[0])}.values())
    if len(equal) == 1:
        return equal[0]
    if equal:
        choices = "; ".join(match.uid for match in equal[:5])
        raise InputError(f"{name!r} stands for {len(equal)} parties. Give one of these instead: {choices}")
    if later := [entry[1] for entry in entries if _equal(key, entry[0])]:
        raise InputError(f"{name!r} was not known on {day}. Choose {min(later)} or a later day.")
    if near := _ranked(key, known)[:5]:
        raise InputError(f"No firm is called {name!r}. Did you mean: {'; '.join(m.name for m in near)}?")
    raise InputError(f"No firm is called {name!r} or anything like it. Try part of the name, or a bond code.")


#: A comparable form of a name or code, the day it was first known, and the fields of its Match.
_Entry = tuple[str, str, tuple[str, str, str]]


def _entries(graph: Graph) -> list[_Entry]:
    rows = graph.store.read(cypher.statement("search/names"))[0]["entries"]
    if not rows:
        raise StoreError(EMPTY)
    return [
        (normalise_name(text), known, (uid, name, text))
        for uid, name, known, texts in rows
        for text in dict.fromkeys(texts)
        if text
    ]


def _key(text: str) -> str:
    key = normalise_name(text)
    if not 0 < len(key) <= _LONGEST_TEXT:
        raise InputError(f"Give a name or code of 1 to {_LONGEST_TEXT} characters.")
    return key


def _equal(key: str, candidate: str) -> bool:
    """Whether two keys are the same, or the first is a bond code without its market."""
    return candidate.startswith(key) and key in (candidate, _MARKET_SUFFIX.sub("", candidate))


def _ranked(key: str, entries: list[_Entry]) -> list[Match]:
    from rapidfuzz import fuzz, process

    containing = sorted((e for e in entries if key in e[0]), key=lambda e: (len(e[0]), e[0], e[2]))
    alike = process.extract(
        _stem(key), [_stem(e[0]) for e in entries], scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS, limit=50
    )
    best: dict[str, Match] = {}
    for _, _, fields in containing + [entries[position] for _, _, position in alike]:
        best.setdefault(fields[0], Match(*fields))
    return list(best.values())


def _stem(key: str) -> str:
    return _LEGAL_FORM.sub("", key) or key
