"""A command's messages name options and mappings. On a page, they name the control that does the same."""

import tomllib
from contextlib import AbstractContextManager

from kg.language import language, retold, reworded, speaking
from ui.explorer.assets import asset

WORDINGS: dict[str, str] = tomllib.loads(asset("advice.toml"))


def on_the_page() -> AbstractContextManager[None]:
    return reworded(WORDINGS)


def of_a_command(message: str) -> str:
    """What another process has said, in either language."""
    # A text is recognised only on its way from one language into the other.
    with reworded({}), speaking("en" if language() == "zh" else "zh"):
        foreign = retold(message)
    with on_the_page():
        return retold(foreign)
