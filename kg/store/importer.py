"""A large first load, written by Neo4j's bulk importer, which is several times as fast as transactions.

The importer makes a new store, so it serves only the built-in server, and only while that holds nothing.
"""

import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cypher import statement
from kg.columns import among, positions
from kg.language import t
from kg.schema import OWN_LABEL, RELATIONS, STORED_NODES
from kg.server.folders import DATABASE
from kg.server.local import LocalServer
from kg.store import cache
from kg.store.connection import Store

log = logging.getLogger(__name__)

#: Fewer nodes and relationships are written sooner than the importer and the server can start.
FEWEST = 1_000_000
_ROWS_AT_ONCE = 250_000
_IMPORTING = "importing-"

#: By label or relationship type, the rows as the ``Writer`` takes them.
Facts = Mapping[str, pd.DataFrame]


@contextmanager
def imported(store: Store, facts: Facts) -> Iterator[bool]:
    """Under the writers' lock: whether ``facts`` were written.

    If so, they stay only if the block ends well, and no other command reaches the server until then.
    """
    for leftover in store.home.glob(f"{_IMPORTING}*"):
        shutil.rmtree(leftover, ignore_errors=True)
    if sum(map(len, facts.values())) < FEWEST or not _is_blank(store) or any(map(_has_blank, facts.values())):
        yield False
        return
    with TemporaryDirectory(prefix=_IMPORTING, dir=store.home) as scratch:
        staged = LocalServer(Path(scratch) / "home")
        _import(staged, facts)
        # Another client may have written meanwhile.
        if not _is_blank(store):
            yield False
            return
        with store.replaced(staged.home):
            cache.clear(store.home)
            store.write(statement("store/constraint"))
            yield True


def _is_blank(store: Store) -> bool:
    """Whether the built-in server has no node, and no index of the user's own."""
    if not store.is_built_in or store.read(statement("store/any_node")):
        return False
    return not store.read(statement("store/other_indexes"))


def _has_blank(rows: pd.DataFrame) -> bool:
    """The importer drops an empty text, and garbles an empty list."""
    texts, lists = rows.select_dtypes("str"), rows.loc[:, rows.dtypes == "object"]
    return (texts == "").any(axis=None) or any((each.str.len() == 0).any() for _, each in lists.items())


def _import(staged: LocalServer, facts: Facts) -> None:
    log.info(t("Writing {count:,} facts in one go", count=sum(map(len, facts.values()))))
    with staged.locked():
        inputs = []
        for number, (part, labels, rows) in enumerate(_numbered(facts)):
            _save(staged.folder / f"table{number}", rows)
            inputs.append(f"--{part}={labels}=table{number}")
        options = ["--input-type=parquet", "--id-type=actual", "--bad-tolerance=0"]
        staged.admin("database", "import", "full", DATABASE, *options, *inputs, is_long=True)


def _numbered(facts: Facts) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each table's part of the graph, its labels or type, and its rows with Neo4j's numbers for nodes."""
    nodes = {label: rows for label, rows in facts.items() if label in STORED_NODES and len(rows)}
    first = 0
    for label, rows in nodes.items():
        rows = rows.assign(**{":ID": first + np.arange(len(rows))})
        first += len(rows)
        if label == "Company" and "ISSUED" in facts:
            issues = among(rows["uid"], facts["ISSUED"]["head"])
            rows[":LABEL"] = pd.Series("Issuer", rows.index, dtype="str").where(issues)
        yield "nodes", f"{label}:{OWN_LABEL}", rows
    uids = pd.Index(pd.concat(rows["uid"] for rows in nodes.values()))
    for name, rows in facts.items():
        if name in RELATIONS and len(rows):
            heads, tails = np.split(positions(pd.concat([rows["head"], rows["tail"]]), uids), 2)
            rows = rows.drop(columns=["head", "tail"]).assign(**{":START_ID": heads, ":END_ID": tails})
            # In this order, a node's relationships lie together on the disk.
            order = np.argsort(heads, kind="stable")
            yield "relationships", name, rows.iloc[order[(np.minimum(heads, tails) >= 0)[order]]]


def _save(path: Path, rows: pd.DataFrame) -> None:
    table = pa.Table.from_pandas(rows.dropna(axis="columns", how="all"), preserve_index=False)
    columns = [
        pc.cast(column, pa.date32()) if pa.types.is_timestamp(column.type) else column
        for column in table.columns
    ]
    pq.write_table(pa.table(columns, table.column_names), path, row_group_size=_ROWS_AT_ONCE)
