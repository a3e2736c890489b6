"""Arrow files in the workspace. Each appears whole or not at all, and is mapped rather than read."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa

#: When the code last changed. An upgrade may work a table out differently.
CODE_DATE = max(
    path.stat().st_mtime
    for name in ("kg", "risk")
    for path in (Path(__file__).parents[2] / name).rglob("*.py")
)


def read(path: Path) -> dict[str, pa.Table]:
    tables = {}
    with pa.memory_map(str(path)) as file:
        while file.tell() < file.size():
            found = pa.ipc.open_stream(file).read_all()
            tables[found.schema.metadata[b"title"].decode()] = found
    return tables


def write(path: Path, tables: Iterable[tuple[str, pa.Table]], *, lasting: bool = False) -> None:
    """One Arrow stream after another, each with its title."""
    with drafted(path, lasting=lasting) as file:
        for title, part in tables:
            schema = part.schema.with_metadata({**(part.schema.metadata or {}), b"title": title})
            with pa.ipc.new_stream(file, schema) as stream:
                stream.write_table(part)


@contextmanager
def drafted(path: Path, *, lasting: bool = False) -> Iterator[pa.OSFile]:
    """A file that takes its name once it is written. A ``lasting`` one is whole after a power cut too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{secrets.token_hex(4)}.draft")
    try:
        with pa.OSFile(str(draft), "wb") as file:
            yield file
            if lasting:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def delete(paths: Iterable[Path]) -> None:
    for path in paths:
        # Windows deletes no file that a process has open. A later sweep will.
        with suppress(OSError):
            path.unlink()
