"""Find a firm by whatever the user calls it: a name, a former name, a credit code or one of its bonds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date

import cypher
from kg.dates import day_of
from kg.errors import InputError
from kg.identity import normalise_code, normalise_name
from kg.language import joined, t
from kg.store.connection import Store
from kg.store.terms import earlier_names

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


def search(store: Store, text: str, limit: int = 10, as_of: date | str | None = None) -> list[Match]:
    """The best matches first: equal names and codes, then those that contain ``text``, then look-alikes."""
    from kg.directory import Directory

    key, day = _key(text), day_of(as_of)
    return _as_called(store, [Match(*fields) for fields in Directory(store).like(key, day, limit)], day)


def find(store: Store, name: str, as_of: date | str | None = None) -> Match:
    """The one party that ``name`` stands for. A bond stands for its issuer; part of a name for nobody."""
    day = day_of(as_of)
    return _as_called(store, [_only(store, name, day)], day)[0]


def _as_called(store: Store, found: list[Match], day: date) -> list[Match]:
    renamed = earlier_names(store, day)
    return [replace(each, name=renamed[each.uid].then) if each.uid in renamed else each for each in found]


def _only(store: Store, name: str, day: date) -> Match:
    key = _key(name)
    uids = [name, f"Company:{normalise_name(name)}", f"Bond:{normalise_code(name)}"]
    rows = store.read(cypher.statement("search/by_id"), uids=uids, as_of=day)
    if len(rows) == 1:
        return Match(rows[0]["uid"], rows[0]["name"] or name, name)

    from kg.directory import Directory

    directory = Directory(store)
    called = directory.called(key)
    equal = list({fields[0]: Match(*fields) for known, fields in called if known <= day}.values())
    if len(equal) == 1:
        return equal[0]
    if equal:
        choices = "; ".join(match.uid for match in equal[:5])
        raise InputError(
            t(
                "{name!r} stands for {count} parties. Give one of these instead: {choices}",
                name=name,
                count=len(equal),
                choices=choices,
            )
        )
    if called:
        raise InputError(
            t(
                "{name!r} was not known on {day}. Choose {first} or a later day.",
                name=name,
                day=day,
                first=min(called)[0],
            )
        )
    if near := [Match(*fields).name for fields in directory.like(key, day, 5)]:
        raise InputError(
            t("No firm is called {name!r}. Did you mean: {near}?", name=name, near=joined(near, "; "))
        )
    raise InputError(
        t("No firm is called {name!r} or anything like it. Try part of the name, or a bond code.", name=name)
    )


def _key(text: str) -> str:
    key = normalise_name(text)
    if not 0 < len(key) <= _LONGEST_TEXT:
        raise InputError(t("Give a name or code of 1 to {most} characters.", most=_LONGEST_TEXT))
    return key
