"""How each column of the waiting tables is read, with the lists from which she corrects that."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from kg.language import joined, t
from kg.readers import amending
from kg.readers.mapping import IGNORE, TableRule
from kg.readers.rule_words import (
    CURRENCIES,
    DATE_ORDERS,
    DECIMAL_MARKS,
    field_in_words,
    kind_in_words,
    unit_in_words,
)
from kg.readers.survey import Survey, Surveyed
from kg.readers.vocabulary import WHOLE_KINDS
from ui.explorer import address, blocks
from ui.explorer.table import filled, table
from ui.explorer.views.data import waiting


def show(tables: Sequence[Survey]) -> Survey:
    """Returns the table that is open: the chosen one, or else the first that has a problem."""
    places = {each.place: each for each in tables}
    found = places.get(address.get("table")) or min(tables, key=lambda each: not each.problem)
    if len(places) > 1:
        _overview(list(places.values()), found)
    blocks.subject(found.place)
    if found.problem:
        blocks.notice(found.problem, "error")
    for note in found.notes:
        blocks.notice(note)
    if found.columns or found.by_days:
        _controls(found)
        _shortcuts(found, tables)
    return found


def _overview(tables: Sequence[Survey], shown: Survey) -> None:
    rows = pd.DataFrame(
        {
            "id": each.place,
            "kind": joined(map(kind_in_words, each.kinds)) if each.recognised else None,
            "state": _state(each),
        }
        for each in tables
    )
    columns = {"id": (t("Table"), "link"), "kind": (t("Read as"), "text"), "state": (t("State"), "chip")}
    table(
        "tables",
        rows,
        filled(rows, columns),
        on_open=lambda place: address.choose(table=place, column=None),
        selected=shown.place,
        size=8,
    )


def _state(found: Survey) -> str | None:
    if found.problem:
        return t("Cannot be read")
    if found.rule.kind == IGNORE:
        return t("Skipped")
    return t("With corrections") if amending.is_corrected(found) else None


def _controls(found: Survey) -> None:
    headers = {each.header: each for each in found.columns}
    wanted = (address.get("column"), found.blamed, address.get("corrected"), *headers)
    column = next((headers[header] for header in wanted if header in headers), None)
    kinds = {kind: kind_in_words(kind) for kind in [*WHOLE_KINDS, IGNORE]}
    own = found.rule.kind or (found.kinds[0] if found.recognised else None)
    with st.container(horizontal=True):
        _choice(found, t("Kind of table"), kinds, own, amending.with_kind, placeholder=t("Choose one"))
        if column and own != IGNORE:
            _column_controls(found, column)
    if own == IGNORE:
        return
    if column:
        _columns(found, column)
    with (
        st.expander(t("Currency, dates and other settings")),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        _settings(found)


def _column_controls(found: Survey, column: Surveyed) -> None:
    headers = {each.header: " ".join(each.header.split()) for each in found.columns}
    address.choice(st.selectbox, t("Column"), "column", headers, default=column.header, width=260)
    kind, own = next(iter(found.kinds), None), next(iter(column.fields), IGNORE)
    fields = {name: field_in_words(name, kind) for name in [*amending.fields_for(found), own]}
    _choice(
        found,
        t("Read as"),
        fields,
        own,
        partial(amending.with_field, header=column.header),
        column,
        width=280,
    )
    if units := amending.units_for(column):
        words, given = {unit: unit_in_words(unit) for unit in units}, amending.unit_of(found, column)
        _choice(found, t("Unit"), words, given, partial(amending.with_unit, column=column), column)


def _columns(found: Survey, chosen: Surveyed) -> None:
    kind, fields = next(iter(found.kinds), None), amending.fields_for(found)

    def state(column: Surveyed) -> str | None:
        if column.header == found.blamed:
            return t("Cannot be read")
        if amending.is_corrected(found, column):
            return (
                t("Your correction") if set(column.fields) <= set(fields) else t("Has no place in this kind")
            )
        return None

    rows = pd.DataFrame(
        {
            "id": column.header,
            "cell": column.cell or None,
            "meaning": joined(field_in_words(name, kind) for name in column.fields or [IGNORE]),
            "value": column.value or None,
            "state": state(column),
        }
        for column in found.columns
    )
    columns = {
        "id": (t("Column"), "link"),
        "meaning": (t("Read as"), "text"),
        "cell": (t("First cell"), "text"),
        "value": (t("Its value"), "figure"),
        "state": (t("State"), "chip"),
    }

    def opened(header: str) -> None:
        address.put(table=found.place, column=header)

    table("columns", rows, filled(rows, columns), on_open=opened, selected=chosen.header, size=12)


def _settings(found: Survey) -> None:
    rule, open_to = found.rule, amending.constants_for(found)
    constants = {
        "currency": _worded(CURRENCIES),
        "report_type": {
            "consolidated": t("Consolidated, for the year to date"),
            "parent": t("The parent's own"),
        },
        "measure": {word: field_in_words(name) for name, word in amending.MEASURE_WORDS.items()},
    }
    for name in open_to:
        amend = partial(amending.with_constant, name=name)
        if name in constants:
            _choice(found, field_in_words(name), constants[name], rule.constants.get(name), amend)
        else:
            label = t("{field}, for every row", field=field_in_words(name))
            options = {"label": label, "placeholder": t("YYYY-MM-DD"), "width": 230}
            keep = partial(_correct, found, amend)
            waiting.control(
                st.text_input, f"{found.place}-{name}", rule.constants.get(name, ""), keep, **options
            )
    for name, label, choices in (
        ("dates", t("Order of dates"), DATE_ORDERS),
        ("decimal", t("Decimal mark"), DECIMAL_MARKS),
    ):
        _choice(
            found, label, _worded(choices), getattr(rule, name), partial(amending.with_setting, name=name)
        )
    vouch = partial(_correct, found, partial(amending.with_setting, name="trust"))
    waiting.control(st.toggle, f"{found.place}-trust", rule.trust, vouch, label=t("The figures are right"))


def _shortcuts(found: Survey, tables: Sequence[Survey]) -> None:
    if not amending.is_corrected(found):
        return
    alike = amending.alike(found, tables)

    def share() -> None:
        for other, rule in alike:
            waiting.correct(other, rule)

    with st.container(horizontal=True):
        if alike:
            st.button(
                t("Apply to the other tables with these columns ({count})", count=len(alike)), on_click=share
            )
        st.button(t("Read it without corrections"), on_click=waiting.correct, args=(found, TableRule()))


def _choice(
    found: Survey,
    label: str,
    choices: Mapping[str, str],
    now: str | None,
    amend: Callable[..., TableRule],
    column: Surveyed | None = None,
    **options: object,
) -> None:
    """A list whose choice becomes part of the table's rule. Clearing it leaves the matter to the file."""
    choices = {now: now, **choices} if now and now not in choices else choices
    options = {"placeholder": t("As the file says"), "width": 230, "index": None} | options
    options |= {"label": label, "options": list(choices), "format_func": choices.get}
    key = f"{found.place}-{column and column.header}-{label}"
    waiting.control(st.selectbox, key, now, partial(_correct, found, amend, column=column), **options)


def _correct(
    found: Survey, amend: Callable[..., TableRule], value: object, column: Surveyed | None = None
) -> None:
    waiting.correct(found, amend(found, value=value))
    # The table stays open. So does the column, unless putting it right brings another's fault to light.
    place: dict[str, str | None] = {"table": found.place}
    if column and found.blamed in (None, column.header):
        place |= {"column": None, "corrected": column.header}
    if any(address.get(name) != (value or "") for name, value in place.items()):
        address.put(**place)


def _worded(phrases: Mapping[str, str]) -> dict[str, str]:
    return {key: t(text) for key, text in phrases.items()}
