"""The graph and its runs as one archive, and back."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from kg.errors import InputError, StoreError
from kg.schema import FORMAT_VERSION
from kg.server.jars import VERSION
from kg.server.local import DATABASE, LocalServer
from kg.store import cache
from kg.store.connection import Store

_MANIFEST, _DUMP, _RUNS = "manifest.json", f"{DATABASE}.dump", "runs"


def dump(server: LocalServer, path: Path) -> dict[str, object]:
    """Write a zip of Neo4j's own dump and the runs folder.

    Community dumps offline, so the server is left stopped.
    """
    if not server.password_file.exists():
        raise StoreError(f"The workspace {server.home} has no graph to dump. Check KG_HOME.")
    with server.locked(), TemporaryDirectory(dir=path.absolute().parent) as scratch:
        server.start()  # after a crash, only a start makes the files whole
        server.stop()
        server.admin("database", "dump", DATABASE, f"--to-path={scratch}")
        with ZipFile(draft := Path(scratch) / "archive", "w") as archive:
            archive.writestr(_MANIFEST, json.dumps({"format": FORMAT_VERSION, "neo4j": VERSION}))
            archive.write(Path(scratch) / _DUMP, _DUMP)
            for file in sorted((server.home / _RUNS).rglob("*")):
                archive.write(file, file.relative_to(server.home))
        draft.replace(path)
    return {"path": str(path), "bytes": path.stat().st_size}


def restore(server: LocalServer, path: Path, *, replace: bool) -> dict[str, object]:
    """Make the archive's graph and runs the workspace's.

    Nothing is touched until they have been unpacked whole.
    """
    with server.locked(), TemporaryDirectory(dir=server.home) as scratch:
        staged = LocalServer(Path(scratch))
        _unpack(path, staged.home)
        if not replace and _in_use(server):
            raise StoreError(
                f"The workspace {server.home} has a graph already. Add --replace, or set another KG_HOME."
            )
        with staged.locked():
            staged.admin("database", "load", DATABASE, f"--from-path={scratch}")
        server.stop()
        cache.clear(server.home)
        for part in (
            Path("neo4j/data/databases", DATABASE),
            Path("neo4j/data/transactions", DATABASE),
            Path(_RUNS),
        ):
            shutil.rmtree(server.home / part, ignore_errors=True)
            (server.home / part).parent.mkdir(parents=True, exist_ok=True)
            (staged.home / part).mkdir(parents=True, exist_ok=True)
            (staged.home / part).replace(server.home / part)
    return {"restored": str(path), "home": str(server.home)}


def _unpack(path: Path, folder: Path) -> None:
    try:
        with ZipFile(path) as archive:
            version = json.loads(archive.read(_MANIFEST))["format"]
            if version > FORMAT_VERSION:
                raise StoreError(
                    f"{path.name} has format {version}, from a newer creditgraph. Upgrade to restore it."
                )
            archive.extractall(
                folder, [n for n in archive.namelist() if n == _DUMP or n.startswith(f"{_RUNS}/")]
            )
    except (BadZipFile, KeyError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is not a whole archive from `kg db dump` ({error}).") from error


def _in_use(server: LocalServer) -> bool:
    if not server.password_file.exists():
        return False
    store = Store(server.home)
    try:
        return bool(store.read("MATCH (n) RETURN 1 LIMIT 1"))
    finally:
        store.close()
