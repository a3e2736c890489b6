"""Where things are kept, and which Neo4j a workspace uses."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_cache_path, user_data_path


@dataclass(frozen=True)
class Address:
    """How to reach a Neo4j database."""

    uri: str
    username: str
    password: str = field(repr=False)
    #: None is the server's default database.
    database: str | None = None


def find_home(home: str | os.PathLike[str] | None = None) -> Path:
    """The workspace folder: ``home``, else ``KG_HOME``, else the user's data folder."""
    return Path(home or os.environ.get("KG_HOME") or user_data_path("creditgraph")).expanduser().resolve()


def cache_folder() -> Path:
    """The downloads that all workspaces share."""
    return Path(os.environ.get("KG_CACHE") or user_cache_path("creditgraph")).expanduser().resolve()


def house_pykeen() -> None:
    """Call before importing PyKEEN, which makes folders through PyStow, by default in the user's home."""
    os.environ.setdefault("PYSTOW_HOME", str(cache_folder() / "pystow"))


def external_address() -> Address | None:
    """The user's own server, if ``NEO4J_URI`` names one."""
    if not (uri := os.environ.get("NEO4J_URI")):
        return None
    return Address(
        uri=uri,
        username=os.environ.get("NEO4J_USERNAME") or "neo4j",
        password=os.environ.get("NEO4J_PASSWORD", ""),
        database=os.environ.get("NEO4J_DATABASE") or None,
    )
