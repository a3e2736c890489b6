"""The graph and its runs as one archive, and the ways back after damage."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from kg.errors import DamageError, InputError, ServerError, StoreError
from kg.language import t
from kg.schema import FORMAT_VERSION
from kg.server import folders, integrity
from kg.server.folders import DATABASE
from kg.server.jars import VERSION
from kg.server.local import LocalServer
from kg.store import cache
from kg.store.connection import Store

_MANIFEST, _DUMP = "manifest.json", f"{DATABASE}.dump"
_UNPACKING = "unpacking-"
_OWN_FILES = (folders.RUNS, folders.SETTINGS)


def dump(server: LocalServer, path: Path) -> dict[str, object]:
    """Write a zip of Neo4j's own dump, the runs and the settings.

    Community dumps offline, so the server is left stopped.
    """
    if not _has_files(server):
        raise StoreError(t("The workspace {home} has no graph to dump. Check KG_HOME.", home=server.home))
    with server.locked(), TemporaryDirectory(dir=path.absolute().parent) as scratch:
        server.start()  # after a crash, only a start makes the files whole
        server.stop()
        server.admin("database", "dump", DATABASE, f"--to-path={scratch}")
        with ZipFile(draft := Path(scratch) / "archive", "w") as archive:
            archive.writestr(_MANIFEST, json.dumps({"format": FORMAT_VERSION, "neo4j": VERSION}))
            archive.write(Path(scratch) / _DUMP, _DUMP)
            for file in sorted(file for part in _OWN_FILES for file in (server.home / part).rglob("*")):
                archive.write(file, file.relative_to(server.home))
        draft.replace(path)
    return {"path": str(path), "bytes": path.stat().st_size}


def restore(server: LocalServer, path: Path, *, replace: bool) -> dict[str, object]:
    """Make the archive's graph and runs the workspace's.

    Nothing is touched until they have been unpacked whole. From then on, the next command finishes a
    restore that was killed.
    """
    with server.locked():
        for leftover in server.home.glob(f"{_UNPACKING}*"):
            shutil.rmtree(leftover, ignore_errors=True)
        with TemporaryDirectory(prefix=_UNPACKING, dir=server.home) as scratch:
            staged = LocalServer(Path(scratch) / "home")
            _unpack(path, staged.home)
            if not replace and _in_use(server):
                raise StoreError(
                    t(
                        "The workspace {home} has a graph or runs already. "
                        "Add --replace, or set another KG_HOME.",
                        home=server.home,
                    )
                )
            with staged.locked():
                staged.admin("database", "load", DATABASE, f"--from-path={staged.home}")
            (staged.home / _DUMP).unlink()
            server.stop()
            cache.clear(server.home)
            shutil.rmtree(server.home / folders.CLAIMS, ignore_errors=True)
            folders.finish_restore(server.home)
            folders.commit_restore(server.home, staged.home)
    return {"restored": str(path), "home": str(server.home)}


def accept_loss(server: LocalServer) -> dict[str, object]:
    """Go on with what is left of a graph that the last start refused, and keep a copy of its files."""
    home = server.home
    with server.locked():
        if not (home / folders.UNCHECKED).exists():
            raise StoreError(t("No loss has been found in {home}. `kg db start` looks for one.", home=home))
        server.stop()
        cache.clear(home)
        kept = folders.aside(home)
        shutil.copytree(server.folder / "data", kept / "data")
        try:
            inspection = integrity.inspect(home, server.launch("db.recovery.fail_on_missing_files=false"))
        except DamageError as error:
            raise ServerError(
                t(
                    "Nothing of the graph in {home} can be opened; {logs} says why. Bring back a dump with "
                    "`kg db restore FILE --replace`, or load your files into a new KG_HOME.",
                    home=home,
                    logs=server.folder / "logs",
                )
            ) from error
        finally:
            server.stop()
        consistent = _is_consistent(server, report=kept / "check.report")
        integrity.approve(home, inspection.found)
    return {"lost": inspection.lost, "kept": str(kept), "consistent": consistent}


def _is_consistent(server: LocalServer, report: Path) -> bool:
    """Parts of the lost transactions may have reached the store's files before the crash."""
    try:
        server.admin("database", "check", DATABASE, f"--report-path={report}")
    except ServerError:
        return False
    return True


def _unpack(path: Path, folder: Path) -> None:
    try:
        with ZipFile(path) as archive:
            version = json.loads(archive.read(_MANIFEST))["format"]
            if version > FORMAT_VERSION:
                raise StoreError(
                    t(
                        "{file} has format {version}, from a newer creditgraph. Upgrade to restore it.",
                        file=path.name,
                        version=version,
                    )
                )
            own = tuple(f"{part}/" for part in _OWN_FILES)
            archive.extractall(folder, [n for n in archive.namelist() if n == _DUMP or n.startswith(own)])
    except (BadZipFile, KeyError, json.JSONDecodeError) as error:
        raise InputError(
            t("{path} is not a whole archive from `kg db dump` ({error}).", path=path, error=error)
        ) from error


def _has_files(server: LocalServer) -> bool:
    return any((server.home / part).exists() for part in (folders.STORE, folders.INCOMING))


def _in_use(server: LocalServer) -> bool:
    if any(file for part in _OWN_FILES for file in (server.home / part).glob("*")):
        return True
    if not _has_files(server):
        return False
    store = Store(server.home)
    try:
        return bool(store.read("MATCH (n) RETURN 1 LIMIT 1"))
    finally:
        store.close()
