"""The files in ``static/``."""

from functools import cache
from importlib.resources import files


@cache
def asset(name: str) -> str:
    """The text of one file."""
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")
