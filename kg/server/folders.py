"""Where a workspace keeps Neo4j's files, and the moves among them that must survive a kill."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

DATABASE = "neo4j"

#: Each is relative to the workspace.
STORE = Path("neo4j/data/databases", DATABASE)
LOG = Path("neo4j/data/transactions", DATABASE)
#: Where recovery zips what it cuts off the log.
CUT_OFF = STORE / "corrupted-neostore.transaction.db"
#: Neo4j's users and their passwords.
USERS = (Path("neo4j/data/databases/system"), Path("neo4j/data/transactions/system"))
PASSWORD = Path("neo4j/password")
RECEIPT = Path("neo4j/receipt.json")
#: Stands from each start of the server until the graph has been found whole.
UNCHECKED = Path("neo4j/unchecked")
#: Stands while the bulk importer's graph lacks the record of its files.
ON_TRIAL = Path("neo4j/on-trial")
RUNS = Path("runs")
#: The files that the user edits.
SETTINGS = Path("settings")
#: Copies of what Neo4j keeps of the files.
CLAIMS = Path("claims")
#: A restored workspace, whose parts are on their way in.
INCOMING = Path("restoring")

_RESTORED = (STORE, LOG, RUNS)


def aside(home: Path) -> Path:
    """A new place for files that are no longer used, and that only the user may delete."""
    return home / "neo4j" / "set-aside" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"


def set_aside(home: Path, *parts: Path) -> Path:
    place = aside(home)
    for part in parts:
        if (home / part).exists():
            _move(home / part, place / part.relative_to("neo4j"))
    return place


def put_on_trial(home: Path, staged: Path) -> None:
    """Move in the graph of the workspace ``staged``, for an empty one. No server may be running."""
    (home / ON_TRIAL).touch()
    (home / RECEIPT).unlink(missing_ok=True)
    for part in (STORE, LOG):
        shutil.rmtree(home / part)
        _move(staged / part, home / part)


def end_trial(home: Path) -> Path:
    """Leave no graph, and return where it is kept: another client may have written to it."""
    (home / RECEIPT).unlink(missing_ok=True)
    place = set_aside(home, STORE, LOG)
    (home / ON_TRIAL).unlink()
    return place


def commit_restore(home: Path, staged: Path) -> None:
    """Make the workspace ``staged`` the successor of ``home``, in one rename. No server may be running."""
    for part in _RESTORED:
        (staged / part).mkdir(parents=True, exist_ok=True)
    staged.replace(home / INCOMING)
    finish_restore(home)


def finish_restore(home: Path) -> None:
    """Move a committed restore's files into place. If this is killed, calling it again goes on from there."""
    incoming = home / INCOMING
    if not incoming.exists():
        return
    for stale in (RECEIPT, ON_TRIAL):
        (home / stale).unlink(missing_ok=True)
    # An archive that has no settings leaves the workspace's as they are.
    waiting = [part for part in (*_RESTORED, SETTINGS) if (incoming / part).exists()]
    if (home / UNCHECKED).exists():
        set_aside(home, *(part for part in waiting if part in (STORE, LOG)))
    for part in waiting:
        if (home / part).exists():
            shutil.rmtree(home / part)
        _move(incoming / part, home / part)
    shutil.rmtree(incoming)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
