"""From a table of any kind to its claims."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import pandas as pd

from kg.facts import ties
from kg.facts.bonds import bonds, ratings
from kg.facts.claims import Claims
from kg.facts.companies import companies, renames
from kg.facts.defaults import defaults
from kg.facts.lawsuits import lawsuits
from kg.facts.outcomes import attach_labels, labels, telltale_columns
from kg.facts.statements import publication, statements
from kg.readers.table import Table

#: Each returns the uid of the firm or bond that a row is about, if it is about one.
_READERS: Mapping[str, Callable[[Claims, Table], pd.Series | None]] = {
    reader.__name__: reader
    for reader in (
        *(companies, renames, bonds, ratings, statements, defaults, lawsuits, labels),
        *(
            ties.guarantees,
            ties.ownership,
            ties.officers,
            ties.branches,
            ties.supply,
            ties.related,
            ties.portfolios,
        ),
    )
}


def claim_table(claims: Claims, table: Table) -> None:
    main = table
    if table.kind != "defaults":
        telltale = telltale_columns(claims, table)
        values, figures = (
            frame.drop(columns=telltale, errors="ignore") for frame in (table.values, table.figures)
        )
        main = replace(table, values=values, figures=figures)
        if "default_date" in table:
            defaults(claims, replace(table.rows(table["default_date"].notna()), kind="defaults"))
    subject = _READERS[table.kind](claims, main)
    if subject is None:
        return
    if table.kind == "ratings" and "period_end" in table:
        statements(claims, main)
    if table.kind == "statements":
        attach_labels(claims, table, subject, table["period_end"], publication(table))
    else:
        attach_labels(claims, table, subject, table["date"], table["date"].fillna(claims.exported))
