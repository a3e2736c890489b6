"""The named queries of ``cypher/queries/``. Each file's opening comment declares what this module needs.

The first line is the title and the plain lines after it describe the query. Then come
``$name: type low..high = default | what it means`` for each parameter, with the range and the default
(JSON, or ``today``) optional, and ``also name {defaults} | title`` for the same text under another name.
A ``choice`` or ``choices`` has ``one/other`` in place of the range.

Nodes show their newest values. A query that reads a bond's amounts, currency or dates takes them from
``coalesce($earlier[bond.uid], bond)``, and is given the bonds whose terms were other on its day.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import cypher
from kg.errors import InputError
from kg.formats import first_few
from kg.identity import clean_name, normalise_name
from kg.language import joined, t
from kg.parameters import Parameter, declared
from kg.search import find
from kg.store import guard
from kg.store.connection import Store
from kg.store.terms import TERMS, earlier_names, earlier_terms

if TYPE_CHECKING:
    import pandas as pd

#: Columns for programs and pictures, which a table leaves out.
HIDDEN = ("drawing", "steps", "uid", "head_uid")
MOST_ROWS = 100_001

_VARIANT = re.compile(r"also (\w+) (\{.+\}) \| (.+)")


@dataclass(frozen=True)
class NamedQuery:
    """A query of the library. Its title and each ``doc`` are English, and ``t`` gives their Chinese."""

    name: str
    title: str
    doc: str
    text: str
    parameters: tuple[Parameter, ...]

    @property
    def terms(self) -> list[str]:
        """The terms of bonds that it reads from ``$earlier``, which :func:`resolve` works out."""
        return [term for term in TERMS if f".{term}" in self.text and "$earlier" in self.text]

    def bind(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A checked value for every parameter."""
        names = [parameter.name for parameter in self.parameters]
        if unknown := [name for name in given if name not in names]:
            words = {"query": self.name, "given": repr(unknown[0]), "names": ", ".join(names)}
            raise InputError(t("{query} has no parameter {given}. It takes {names}.", **words))
        return {parameter.name: parameter.read(given.get(parameter.name)) for parameter in self.parameters}

    def script(self, values: Mapping[str, Any]) -> str:
        """The query after a ``:param`` line, ready to paste into Neo4j Browser or cypher-shell."""
        return f":param {_literal(values)};\n{self.text.rstrip()};"


@dataclass(frozen=True)
class Result(guard.Answer):
    """A named query's answer."""

    as_of: date
    #: Why it is not everything that was asked for, as a sentence. None when it is complete.
    cut: str | None

    @property
    def shown(self) -> list[str]:
        """The columns that a table has."""
        return [name for name in self.columns if name not in HIDDEN]

    def records(self) -> list[dict[str, Any]]:
        """The table's rows as plain Python."""
        from kg.values import native

        places = {name: self.columns.index(name) for name in self.shown}
        return [{name: native(row[place]) for name, place in places.items()} for row in self.rows]


@cache
def queries() -> Mapping[str, NamedQuery]:
    """The whole library, by name."""
    paths = (files(cypher) / "queries").iterdir()
    names = sorted(path.name.removesuffix(".cypher") for path in paths if path.name.endswith(".cypher"))
    return {query.name: query for name in names for query in _parse(name)}


def lookup(query: str) -> NamedQuery:
    """The query of this name, in which a hyphen may stand for an underscore."""
    if found := queries().get(query.replace("-", "_")):
        return found
    words = {"given": repr(query), "names": ", ".join(queries())}
    raise InputError(t("There is no query called {given}. Choose from {names}.", **words))


def resolve(store: Store, query: str, /, **parameters: Any) -> dict[str, Any]:
    """The values that the query would run with: defaults filled in, and a firm's name turned into its uid."""
    values = lookup(query).bind(parameters)
    if values.get("firm") is not None:
        values["firm"] = find(store, values["firm"], values["as_of"]).uid
    for name in {"fund", "province"} & {name for name, value in values.items() if isinstance(value, str)}:
        values[name] = _spelled(store, name, values[name])
    if terms := lookup(query).terms:
        values["earlier"] = earlier_terms(store, values["as_of"], terms)
    return values


def ask(store: Store, query: str, /, **parameters: Any) -> Result:
    """Run a query and keep the driver's values, with nodes and relationships in the column ``drawing``."""
    text, values = lookup(query).text, resolve(store, query, **parameters)
    # One row more than the limit shows whether the limit cuts.
    most = values["limit"] if re.search(r"LIMIT \$limit\s*$", text) else None
    asked = values if most is None else values | {"limit": most + 1}
    answer = guard.ask(store, text, asked, write=False, timeout=120, limit=MOST_ROWS)
    if answer.truncated:
        message = t(
            "{query} has more than {most:,} rows. Narrow it with its parameters.", query=query, most=MOST_ROWS
        )
        raise InputError(message)
    cut = _cut_by_itself(answer)
    if most is not None and len(answer.rows) > most:
        cut = _is_cut([t("only the first {count:,} rows are listed", count=most)])
    day, rows = values.get("as_of", date.today()), answer.rows[:most]
    if then := {called.newest: called.then for called in earlier_names(store, day).values()}:
        rows = _renamed(rows, then)
    return Result(answer.columns, rows, False, day, cut)


def _renamed(value: Any, then: Mapping[str, str]) -> Any:
    """A query reads the newest names. These are put back wherever one stands, in a cell or in a list."""
    if isinstance(value, list):
        return [_renamed(item, then) for item in value]
    return then.get(value, value) if isinstance(value, str) else value


def undrawn(store: Store, query: str, /, **parameters: Any) -> Result:
    """As :func:`ask`, for a table. The driver takes far longer over nodes and paths than over their names."""
    can_choose = any(parameter.name == "draw" for parameter in lookup(query).parameters)
    return ask(store, query, **parameters | ({"draw": False} if can_choose else {}))


def named(store: Store, query: str, /, **parameters: Any) -> pd.DataFrame:
    """Run a query and return its table, whose ``attrs`` have the result's ``as_of`` and ``cut``."""
    import pandas as pd

    result = undrawn(store, query, **parameters)
    table = pd.DataFrame(result.records(), columns=result.shown)
    table.attrs = {"as_of": result.as_of.isoformat(), "cut": result.cut}
    return table


def why_cut(listed: int, hubs: Sequence[str], over_limit: bool) -> str | None:
    """For a chain of so many ``listed`` parties, which stopped at these ``hubs``."""
    reasons = [t("only the nearest {count:,} parties are listed", count=listed)] if over_limit else []
    if hubs:
        reasons.append(t("it does not pass through hubs ({names})", names=first_few(hubs, 3, "; ")))
    return _is_cut(reasons) if reasons else None


def _is_cut(reasons: Sequence[str]) -> str:
    return t("This result is cut: {reasons}. Raise the limit to see more.", reasons=joined(reasons, ", and "))


def _cut_by_itself(answer: guard.Answer) -> str | None:
    """What the columns ``cut`` and ``folded`` say."""
    if "cut" not in answer.columns:
        return None
    found = [dict(zip(answer.columns, row, strict=True)) for row in answer.rows]
    is_cut = any(row["cut"] for row in found)
    if "folded" in answer.columns:
        return why_cut(len(found) - 1, [row["name"] for row in found if row["folded"]], is_cut)
    return t("This result is cut: there are too many routes to follow them all.") if is_cut else None


def _spelled(store: Store, kind: str, given: str) -> str:
    """A fund's or a province's name as the graph has it. A misspelt one is not one with no debt."""
    names = store.read(cypher.statement("search/funds_and_provinces"))[0][kind]
    if found := [name for name in names if normalise_name(name) == normalise_name(given)]:
        return found[0]
    if kind == "province":
        from kg.facts.companies import PROVINCE_SUFFIX

        by_short_name = {re.sub(PROVINCE_SUFFIX, "", name): name for name in names}
        if full_name := by_short_name.get(re.sub(PROVINCE_SUFFIX, "", clean_name(given))):
            return full_name
    words = {"kind": t(kind), "given": repr(given), "names": ", ".join(names[:40]) or t("none")}
    raise InputError(t("No {kind} is called {given}. The loaded ones are: {names}.", **words))


def _literal(value: Any) -> str:
    """``value`` as Cypher writes it."""
    if isinstance(value, Mapping):
        keys = (key.replace("`", "``") for key in value)
        entries = (f"`{key}`: {_literal(item)}" for key, item in zip(keys, value.values(), strict=True))
        return f"{{{', '.join(entries)}}}"
    return f"date('{value}')" if isinstance(value, date) else json.dumps(value, ensure_ascii=False)


def _parse(name: str) -> list[NamedQuery]:
    text = cypher.statement(f"queries/{name}")
    header = re.split(r"\n(?!//)", text, maxsplit=1)[0]
    title, *lines = (line.removeprefix("//").strip() for line in header.splitlines())
    # The line on `$earlier` is for whoever runs the file by hand.
    doc = " ".join(
        line for line in lines if line and not line.startswith(("$", "`$")) and not _VARIANT.match(line)
    )
    parameters = tuple(filter(None, map(declared, lines)))
    query = NamedQuery(name, title, doc, text, parameters)
    return [query, *(_variant(query, *found.groups()) for line in lines if (found := _VARIANT.match(line)))]


def _variant(query: NamedQuery, name: str, defaults: str, title: str) -> NamedQuery:
    changed = json.loads(defaults)
    parameters = tuple(replace(p, default=changed.get(p.name, p.default)) for p in query.parameters)
    return replace(query, name=name, title=title, parameters=parameters)
