"""Every fixed Cypher statement, kept as a commented file that also runs in Neo4j Browser."""

from functools import cache
from importlib.resources import files


@cache
def statement(name: str) -> str:
    """The text of ``<name>.cypher``, where ``name`` is a path such as ``"store/lock"``."""
    return (files(__name__) / f"{name}.cypher").read_text(encoding="utf-8")
