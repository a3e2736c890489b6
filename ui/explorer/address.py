"""The page's address holds the state of every view, so that its link reopens it.

Each control here takes its value from the address, and writes a change straight back to it.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from kg.dates import as_date
from kg.language import language, t
from ui.explorer import workspace

T = TypeVar("T")

#: What stays in the address from page to page.
_KEPT = ("lang", "as_of")
#: How the name of a table's page ends.
PAGE = "_page"
#: A browser counts exactly up to here.
_LARGEST = 2**53 - 1


def get(name: str) -> str:
    return st.query_params.get(name, "")


def put(**values: str | Sequence[str] | None) -> None:
    """Change the address in one step, so that Back undoes it in one. An empty value leaves it."""
    now = {name: st.query_params.get_all(name) for name in st.query_params}
    st.query_params.from_dict({name: value for name, value in (now | values).items() if value})


def choose(**values: str | Sequence[str] | None) -> None:
    """As :func:`put`, for a change that brings other rows: each table turns to its first page."""
    put(**{name: None for name in st.query_params if name.endswith(PAGE)} | values)


def clear() -> None:
    """Leave only the language and the date."""
    put(**{name: None for name in st.query_params if name not in _KEPT})


def query(**values: str) -> str:
    """The end of a link to another page, from its question mark on."""
    kept = {name: get(name) for name in _KEPT}
    spelt = urlencode({name: value for name, value in (kept | values).items() if value})
    return f"?{spelt}" if spelt else ""


def go(page: str, **values: str) -> None:
    """From a callback: open another page."""
    st.session_state["going"] = page, query(**values)


def going() -> tuple[str, str] | None:
    """The page and query that :func:`go` asked for, once."""
    return st.session_state.pop("going", None)


def as_of() -> date:
    """The day that the page is about. The bar shows it, and has refused whatever is no date."""
    return as_date(get("as_of")) if get("as_of") else workspace.default_day()


def day(label: str, name: str, *, resets: Sequence[str] = (), **options: Any) -> date | None:
    """A box for a date other than :func:`as_of`. What is no date is an error, once the box is drawn."""
    typed = text(label, name, resets=resets, **{"placeholder": t("YYYY-MM-DD"), "width": 160} | options)
    return as_date(typed) if typed else None


def number(label: str, name: str, *, default: Any = None, resets: Sequence[str] = (), **options: Any) -> Any:
    """A whole number if ``default`` is one. The box shows ``default`` for what it could not hold."""
    try:
        value = (int if isinstance(default, int) else float)(get(name))
    except ValueError:
        value = math.nan
    fits = options.get("min_value", -_LARGEST) <= value <= options.get("max_value", _LARGEST)
    options |= {"label": label} | ({"value": None} if default is None else {})
    if isinstance(default, int):
        options.setdefault("step", 1)

    def spell(typed: float | None) -> str | None:
        return None if typed is None else f"{typed:.15g}"

    return _bind(st.number_input, name, value if fits else default, spell, resets, **options)


def text(label: str, name: str, *, resets: Sequence[str] = (), **options: Any) -> str:
    return _bind(st.text_input, name, get(name), str, resets, label=label, **options).strip()


def choice(
    control: Callable[..., Any],
    label: str,
    name: str,
    choices: Mapping[str, str],
    *,
    default: str | None = None,
    resets: Sequence[str] = (),
    **options: Any,
) -> str:
    """One key of ``choices``, whose values are what the control shows."""
    chosen = get(name) if get(name) in choices else default or next(iter(choices))
    options |= {"label": label, "options": list(choices), "format_func": choices.get}
    if control == st.segmented_control:
        options["required"] = True
    elif control == st.selectbox:
        options.setdefault("placeholder", label)
    return _bind(control, name, chosen, str, resets, **options)


def several(
    label: str, name: str, choices: Mapping[str, str], *, chosen: Sequence[str] | None = None, **options: Any
) -> list[str]:
    """Some keys of ``choices``. ``chosen`` is for a caller who reads them from the address in her own way."""
    asked = st.query_params.get_all(name) if chosen is None else chosen
    options = {"placeholder": label, **options, "options": list(choices), "format_func": choices.get}
    known = [value for value in dict.fromkeys(asked) if value in choices]
    return _bind(st.multiselect, name, known, list, label=label, select_all=False, **options)


def flag(label: str, name: str, *, default: bool = False, **options: Any) -> bool:
    chosen = get(name) == "true" if get(name) else default
    return _bind(st.toggle, name, chosen, lambda on: str(on).lower(), label=label, **options)


def tabs(name: str, choices: Mapping[str, str], *, resets: Sequence[str] = ()) -> tuple[str, Any]:
    """The key of the open tab, and its container."""
    keys, labels = list(choices), list(choices.values())
    chosen = get(name) if get(name) in choices else keys[0]
    containers = _mount(
        st.tabs, name, choices[chosen], lambda tab: keys[labels.index(tab)], resets, tabs=labels
    )
    return chosen, containers[keys.index(chosen)]


def search(label: str, name: str, **options: Any) -> str:
    """A box that answers while the user types."""
    options.setdefault("placeholder", label)
    return text(label, name, type="search", live=True, max_chars=200, **options)


@contextmanager
def view(views: Mapping[str, tuple[str, T]], *, resets: Sequence[str] = ()) -> Iterator[T]:
    """Tabs for ``views``, each a title and a value. Gives the open one's value, inside that tab."""
    chosen, tab = tabs("tab", {name: title for name, (title, _) in views.items()}, resets=resets)
    with tab:
        yield views[chosen][1]


def _bind(
    control: Callable[..., Any],
    name: str,
    now: Any,
    spell: Callable[[Any], Any],
    resets: Sequence[str] = (),
    **options: Any,
) -> Any:
    _mount(control, name, now, spell, resets, **options)
    return now


def _mount(
    control: Callable[..., Any],
    name: str,
    now: Any,
    spell: Callable[[Any], Any],
    resets: Sequence[str],
    **options: Any,
) -> Any:
    # A control remembers its choice by the words it shows, so each language gets its own.
    key = f"{name}-{language()}"
    if key not in st.session_state or st.session_state[key] != now:
        st.session_state[key] = now

    def changed() -> None:
        choose(**dict.fromkeys(resets) | {name: spell(st.session_state[key])})

    return control(key=key, on_change=changed, **options)
