"""Tables worked out from the graph, kept on disk until any client commits anything."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa
from filelock import FileLock

from kg.store.connection import Store

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

#: How many entries of one name stay, such as those of different days.
_KEPT = 3
#: When the code last changed. An upgrade may work a table out differently.
_CODE_DATE = max(
    path.stat().st_mtime
    for name in ("kg", "risk")
    for path in (Path(__file__).parents[2] / name).rglob("*.py")
)


def frames(
    store: Store, name: str, key: object, make: Callable[[], Mapping[str, pd.DataFrame]]
) -> Mapping[str, pd.DataFrame]:
    """What ``make`` gives. That must depend on nothing but the graph and ``key``."""
    return _kept(store, name, key, make, pa.Table.from_pandas, pa.Table.to_pandas)


def table(store: Store, name: str, make: Callable[[], pa.Table]) -> pa.Table:
    """Likewise for one Arrow table, which is read without pandas."""
    return _kept(store, name, None, lambda: {name: make()}, lambda made: made, lambda read: read)[name]


def clear(home: Path, *, but: Path | None = None) -> None:
    for folder in (home / "cache").glob("*/"):
        if folder != but:
            shutil.rmtree(folder, ignore_errors=True)


def _kept(
    store: Store,
    name: str,
    key: object,
    make: Callable[[], Mapping[str, T]],
    to_arrow: Callable[[T], pa.Table],
    from_arrow: Callable[[pa.Table], T],
) -> Mapping[str, T]:
    if (mark := store.mark()) is None:
        return make()
    folder = store.home / "cache" / _digest(mark, _CODE_DATE)
    path = folder / f"{name}-{_digest(key)}.arrow"
    # Two processes that want one entry take turns, so that the work and its memory are needed once.
    with FileLock(folder.parent / f"{name}.lock"):
        with suppress(FileNotFoundError):
            return {title: from_arrow(found) for title, found in _read(path).items()}
        made = make()
        if store.mark() == mark:
            clear(store.home, but=folder)
            # With a full disk, the answer is still good.
            with suppress(OSError):
                _write(path, ((title, to_arrow(part)) for title, part in made.items()))
                for old in sorted(folder.glob(f"{name}-*"), key=lambda file: file.stat().st_mtime)[:-_KEPT]:
                    old.unlink()
        return made


def _read(path: Path) -> dict[str, pa.Table]:
    tables = {}
    with pa.memory_map(str(path)) as file:
        while file.tell() < file.size():
            found = pa.ipc.open_stream(file).read_all()
            tables[found.schema.metadata[b"title"].decode()] = found
    return tables


def _write(path: Path, tables: Iterable[tuple[str, pa.Table]]) -> None:
    """One Arrow stream after another, in a file that appears whole or not at all."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(".draft")
    try:
        with pa.OSFile(str(draft), "wb") as file:
            for title, part in tables:
                schema = part.schema.with_metadata({**(part.schema.metadata or {}), b"title": title})
                with pa.ipc.new_stream(file, schema) as stream:
                    stream.write_table(part)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]
