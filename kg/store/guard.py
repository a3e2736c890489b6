"""Typed Cypher, run so that it cannot write, read files, call out or administer.

A read transaction alone lets LOAD CSV, SHOW, TERMINATE and many procedures through, and a keyword filter is
fooled by Unicode escapes. So the server plans the query first, and the plan is what is checked.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import neo4j
from neo4j.exceptions import BrokenRecordError, ClientError

from kg.errors import QueryError
from kg.language import t
from kg.store.connection import Store, TimedOutError
from kg.values import unshowable

_PROCEDURES = {
    "db.labels",
    "db.relationshipTypes",
    "db.propertyKeys",
    "db.schema.visualization",
    "db.schema.nodeTypeProperties",
    "db.schema.relTypeProperties",
    "db.index.vector.queryNodes",
    "db.index.fulltext.queryNodes",
}
_FUNCTION_NAMESPACES = {
    "date",
    "datetime",
    "localdatetime",
    "localtime",
    "time",
    "duration",
    "point",
    "vector",
}
_LISTINGS = {"ShowIndexes", "ShowConstraints"}
_FORBIDDEN_OPERATORS = ("Load", "Show", "Terminate", "Administration")
_NAMESPACED_CALL = re.compile(r"(?<![\w.])(\w+(?:\.\w+)+)\(")
_ESCAPE = re.compile(r"\\u+([0-9a-fA-F]{4})")


@dataclass(frozen=True)
class Answer:
    """A query's result, as the driver's own values."""

    columns: list[str]
    rows: list[list[Any]]
    #: Whether rows past the limit were left out.
    truncated: bool


def ask(
    store: Store,
    text: str,
    parameters: Mapping[str, Any] | None,
    *,
    write: bool,
    timeout: float | None,
    limit: int | None,
) -> Answer:
    """Run typed Cypher for at most ``timeout`` seconds and keep at most ``limit`` rows."""
    if not text.strip():
        raise QueryError(t("The query is empty. Try: MATCH (c:Company) RETURN c.name LIMIT 5"))
    values = dict(parameters or {})

    @neo4j.unit_of_work(timeout=timeout)
    def work(tx: neo4j.ManagedTransaction) -> Answer:
        if not write:
            _check(tx, text, values)
        result = tx.run(text, values)
        rows = [list(row) for row in islice(result, None if limit is None else limit + 1)]
        return Answer(list(result.keys()), rows[:limit], limit is not None and len(rows) > limit)

    try:
        return store.transact(work, write=write)
    except TimedOutError as error:
        if not timeout:
            raise
        raise QueryError(
            t("The query was stopped after {timeout:g} s. Narrow it or allow more time.", timeout=timeout)
        ) from error
    except BrokenRecordError as error:
        raise unshowable() from error
    except ClientError as error:
        raise QueryError(_place(str(error.message), shift=0 if write else 1)) from error


def _check(tx: neo4j.ManagedTransaction, text: str, parameters: dict[str, Any]) -> None:
    summary = tx.run(f"EXPLAIN\n{text}", parameters).consume()
    if summary.query_type in ("w", "rw"):
        raise QueryError(t("This query writes. Typed queries are read-only; `kg query --write` allows it."))
    if summary.query_type != "r" or not summary.plan:
        raise QueryError(t("Typed queries cannot administer the database; `kg query --write` allows it."))
    if _mentions_load_csv(text):
        raise QueryError(
            t("Typed queries cannot read files or call out (LOAD CSV). Use `kg load` for files.")
        )
    for operator, details in _steps(summary.plan):
        if operator.startswith(_FORBIDDEN_OPERATORS) and operator not in _LISTINGS:
            raise QueryError(
                t("Typed queries cannot read files, call out or administer ({operator}).", operator=operator)
            )
        code = details.replace("`", "")
        procedures = re.findall(r"ResolvedCall\(([^(]*)", code)
        if operator == "ProcedureCall":
            procedures.append(code.partition("(")[0])
        if refused := set(procedures) - _PROCEDURES:
            allowed = ", ".join(sorted(_PROCEDURES))
            raise QueryError(
                t(
                    "The procedure {name} is not allowed. Allowed: {allowed}.",
                    name=min(refused),
                    allowed=allowed,
                )
            )
        for name in _NAMESPACED_CALL.findall(code):
            if name not in _PROCEDURES and name.partition(".")[0].lower() not in _FUNCTION_NAMESPACES:
                raise QueryError(
                    t(
                        "The function {name} is not allowed. Typed queries use Cypher's own functions.",
                        name=name,
                    )
                )


def _mentions_load_csv(text: str) -> bool:
    """Whether the words LOAD, CSV and FROM stand in this order, whatever lies between them.

    A subquery inside an expression gets a plan of its own that EXPLAIN does not list, so the plan's
    operators alone would miss a LOAD CSV there.
    """
    words = iter(re.findall(r"\w+", _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text).upper()))
    return all(keyword in words for keyword in ("LOAD", "CSV", "FROM"))


def _steps(plan: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield plan["operatorType"].partition("@")[0], str(plan["args"].get("Details", ""))
    for child in plan.get("children", ()):
        yield from _steps(child)


def _place(message: str, shift: int) -> str:
    """The first line of Neo4j's message, with the position counted in the user's own text."""
    found = re.search(r" ?\(line (\d+), column (\d+) \(offset: \d+\)\)", message)
    reason = " ".join((message[: found.start()] if found else message).split())
    reason = reason if len(reason) <= 200 else reason[:200] + "…"
    return (
        t(
            "{reason} (line {line}, column {column})",
            reason=reason,
            line=max(int(found[1]) - shift, 1),
            column=found[2],
        )
        if found
        else reason
    )
