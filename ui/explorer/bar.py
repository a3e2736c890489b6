"""The bar above every page: the menu, the one date, the language and sign-out.

It also moves the browser from page to page. Streamlit's own menu would drop the date and the language, and
its ``switch_page`` leaves an address in the history that has the old path with the new query.
"""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from kg.dates import as_date
from kg.errors import CreditGraphError, InputError
from kg.language import language, t
from ui.explorer import address, blocks, workspace
from ui.explorer.assets import asset
from ui.explorer.languages import LANGUAGES
from ui.explorer.sign_in import SIGN_OUT


def show(pages: Mapping[str, Any], here: Any, going: tuple[str, str] | None) -> None:
    """``going`` is the page and query that the browser should open next."""
    blocks.attempt(_check_day)
    day = latest = ""
    # If the graph cannot say, the page below says why.
    with suppress(CreditGraphError):
        latest = str(workspace.default_day())
    with suppress(CreditGraphError):
        day = str(address.as_of())
    data: dict[str, Any] = {
        "logo": asset("logo.svg"),
        "menu": [(page.title, f"/{page.url_path}{address.query()}", page is here) for page in pages.values()],
        "going": going and f"/{pages[going[0]].url_path}{going[1]}",
        "day": day,
        "isLatest": not address.get("as_of") or day == latest,
        "languages": LANGUAGES,
        "language": language(),
        "signOut": os.environ.get("KG_UI_PASSWORD") and SIGN_OUT + address.query(),
        "words": {
            "day": t("As of"),
            "about": t("Show only what was known by the end of this day. Clear it for the latest."),
            "calendar": t("Calendar"),
            "latest": t("Latest"),
            "signOut": t("Sign out"),
            "lost": t("The explorer does not answer. This page will go on by itself when it is back."),
        },
        # The bar is drawn again only when this data changes, and a refused date must leave its box.
        "run": secrets.token_hex(4),
    }
    blocks.component("bar", "bar", data, _picked)


def _check_day() -> None:
    """A link's date that is no date is refused as a typed one is."""
    try:
        as_date(address.get("as_of") or date.today())
    except InputError:
        address.put(as_of=None)
        raise


def _picked(wish: Mapping[str, str]) -> None:
    if "language" in wish:
        address.put(lang=wish["language"])
    elif "day" in wish:
        address.choose(as_of=str(as_date(wish["day"])) if wish["day"].strip() else None)
