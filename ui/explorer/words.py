"""The page's language, and the words that only the explorer needs."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import streamlit as st

from kg import formats
from kg.language import either, t
from kg.roles import roles
from risk.features import declared
from risk.reports.reason_words import briefly
from ui.explorer.languages import chosen_language


def page_language() -> str:
    return chosen_language(st.query_params.get("lang"), st.context.locale)


def titled(name: str) -> str:
    """A column, kind or other name from the Python interface, such as ``missed_payment``, as a label."""
    words = name.replace("_", " ")
    label = t(words.capitalize())
    # Some words have their Chinese only in lower case.
    return t(words) if label == words.capitalize() and t(words) != words else label


def factor(name: str) -> str:
    """An indicator or another input of a model, in words."""
    feature = declared(name)
    return either(feature.en, roles(feature.zh))


def reason(row: Mapping[str, Any]) -> str:
    """A row of ``Watchlist.reasons`` in a few words."""
    return briefly(SimpleNamespace(**row)) if formats.missing(row.get("theme")) else row["text"]
