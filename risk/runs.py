"""Training runs on disk, and which of them the graph shows now. Nothing here needs torch."""

from __future__ import annotations

import json
import os
import re
import secrets
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from filelock import FileLock

import cypher
from kg.errors import InputError, StoreError
from kg.language import t
from kg.schema import BESIDE_PD
from kg.views.current import current_run_ids

if TYPE_CHECKING:
    import pandas as pd

    from kg.graph import Graph

FORMAT_VERSION = 1
#: A write-back is one transaction. Past this many vectors, those of bonds and persons stay in the run alone.
MOST_VECTORS = 200_000

Written = Literal["pd", "predicted_rating", "embedding"]


@dataclass(frozen=True, kw_only=True)
class Run:
    """One training run. Its folder holds ``run.json``, tables as Parquet and the model's own files."""

    model: str
    task: str
    as_of: date
    seed: int
    #: The digest of the snapshot that the run scored.
    fingerprint: str
    #: The node property that the run writes, from its table ``scores``.
    writes: Written | None
    settings: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, Any] = field(default_factory=dict)
    seconds: Mapping[str, float] = field(default_factory=dict)
    #: Sentences for the reader: what was left out, which descriptions are undated, whether the graph helped.
    notes: tuple[str, ...] = ()
    #: ``ledger.revision`` before the graph was read. It has grown if facts have changed since.
    revision: int | None = None
    #: Whether the graph already held news from after ``as_of``, which the scores know nothing of.
    had_later_news: bool = False
    #: The newest export that had been loaded.
    exported: date | None = None
    #: By id, the names of the files that gave the outcomes which it learnt.
    outcomes_from: Mapping[str, str] = field(default_factory=dict)
    #: These three are set by :func:`save`.
    id: str = ""
    created: str = ""
    folder: Path = Path()

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        """One of the run's :meth:`tables`."""
        import pandas as pd

        if name not in self.tables():
            raise InputError(
                t(
                    "Run {run} has no table {name!r}. It has {tables}.",
                    run=self.id,
                    name=name,
                    tables=", ".join(self.tables()),
                )
            )
        return pd.read_parquet(self.folder / f"{name}.parquet", columns=columns)

    def tables(self) -> list[str]:
        """The names of the tables in the run's folder."""
        return sorted(path.stem for path in self.folder.glob("*.parquet"))

    def scores_firms(self) -> bool:
        """Whether it gave any firm a PD."""
        return self.writes == "pd" and bool(self.table("scores", ["label"])["label"].eq("Company").any())

    def facts_changed(self, revision: int) -> bool | None:
        """Whether the graph, now at ``revision``, has changed since the run. None if that is unknown."""
        return None if self.revision is None else revision > self.revision

    def summary(self) -> dict[str, Any]:
        """The run as JSON-ready data, with its id under ``run``."""
        fields = asdict(self) | {"as_of": self.as_of.isoformat(), "notes": list(self.notes)}
        fields["exported"] = self.exported and self.exported.isoformat()
        del fields["folder"]
        return {"run": fields.pop("id"), **fields}


def save(
    home: Path, run: Run, tables: Mapping[str, pd.DataFrame], files: Callable[[Path], object] | None = None
) -> Run:
    """Give the run an id and a folder, which appears whole or not at all.

    ``tables["scores"]`` has the columns ``label``, ``id`` and one named by ``run.writes``; for embeddings,
    every other column is one coordinate, and ``pd`` may have those of ``BESIDE_PD``. ``files`` may add more
    to the folder that it is given.
    """
    now = datetime.now(UTC)
    model = re.sub(r"[^\w-]+", "-", run.model)
    name = f"{now:%Y%m%d-%H%M%S}-{model}-{secrets.token_hex(2)}"
    run = replace(run, id=name, created=now.isoformat(), folder=home / "runs" / name)
    with lock(home), tempfile.TemporaryDirectory(prefix=".unfinished-", dir=home / "runs") as scratch:
        draft = Path(scratch) / name
        draft.mkdir()
        for table, frame in tables.items():
            frame.to_parquet(draft / f"{table}.parquet", index=False)
        if files:
            files(draft)
        text = json.dumps({"format": FORMAT_VERSION, **run.summary()}, ensure_ascii=False, indent=1)
        (draft / "run.json").write_text(text, encoding="utf-8")
        for path in filter(Path.is_file, draft.rglob("*")):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        draft.rename(run.folder)
    return run


def list_runs(home: Path) -> list[Run]:
    """Every saved run, newest first."""
    runs = [_read(path.parent) for path in (home / "runs").glob("[!.]*/run.json")]
    return sorted(runs, key=lambda run: run.created, reverse=True)


def load(home: Path, name: str) -> Run:
    """The run with this id, or the only one whose id contains ``name``."""
    folders = [path.parent for path in (home / "runs").glob("[!.]*/run.json") if name in path.parent.name]
    if len(folders) != 1:
        raise InputError(
            t("{count} runs match {name!r}. `kg runs` lists their ids.", count=len(folders), name=name)
            if folders
            else t("No runs match {name!r}. `kg runs` lists their ids.", name=name)
        )
    return _read(folders[0])


def titles(runs: Iterable[Run]) -> dict[str, str]:
    """By id, a name that no other of ``runs`` has. Those of one model and day are numbered as they came."""
    found, seen = {}, Counter[str]()
    for run in sorted(runs, key=lambda run: run.created):
        title = f"{run.model} · {run.as_of}"
        seen[title] += 1
        found[run.id] = f"{title} #{seen[title]}" if seen[title] > 1 else title
    return found


def published_ids(graph: Graph) -> set[str]:
    """The runs that are current or once were."""
    return {row["id"] for row in graph.store.read(cypher.statement("runs/published"))}


def current(graph: Graph, writes: Written = "pd", label: str = "Company") -> Run | None:
    """The run whose results are on the nodes, or None if there are none."""
    name = current_run_ids(graph.store).get((label, writes))
    if name is None:
        return None
    folder = graph.home / "runs" / name
    if not (folder / "run.json").is_file():
        raise StoreError(missing_folder(graph.home, name))
    return _read(folder)


def missing_folder(home: Path, name: str) -> str:
    return t(
        "The current run, {run}, has no folder in {folder}. Put the folder back, "
        "choose another run with `kg runs use`, or train again with `kg-train`.",
        run=name,
        folder=home / "runs",
    )


def written_vectors(labels: pd.Series) -> pd.Series:
    """Which of the embedded nodes with these ``labels`` get their vector in the graph."""
    return ~labels.isin(["Bond", "Person"]) | (len(labels) <= MOST_VECTORS)


def publish(graph: Graph, run: Run) -> None:
    """Write a saved run's results onto the nodes, in one transaction, which makes it current."""
    values: dict[str, pd.Series | pd.DataFrame] = {}
    if run.writes:
        scores = run.table("scores")
        if run.writes == "embedding":
            scores = scores[written_vectors(scores["label"])]
        for label, rows in scores.set_index("id").groupby("label"):
            values[str(label)] = _written(rows, run.writes)
    test = run.metrics.get("test", {})
    node = {
        **{name: value for name, value in test.items() if isinstance(value, int | float)},
        **{name: getattr(run, name) for name in ("id", "model", "task", "as_of", "seed", "fingerprint")},
        "created": run.created,
        "revision": run.revision,
        "had_later_news": run.had_later_news,
        "record_months": run.table("outlook")["record_months"].item() if "outlook" in run.tables() else None,
        "settings": json.dumps(run.settings, ensure_ascii=False),
    }
    with lock(graph.home):
        graph.write_back(node, run.writes, values)


def prune(graph: Graph, keep: int) -> list[Run]:
    """Delete all but the newest ``keep`` runs and the current ones. Returns those deleted."""
    with lock(graph.home):
        shown = set(current_run_ids(graph.store).values())
        old = [run for run in list_runs(graph.home)[keep:] if run.id not in shown]
        _remove(graph, old)
    return old


def delete(graph: Graph, run: Run) -> None:
    """Delete one run, with its model and its scores. A current run is refused."""
    with lock(graph.home):
        if run.id in current_run_ids(graph.store).values():
            raise InputError(
                t(
                    "{run} is current. Make another run current with `kg runs use`, and then delete it.",
                    run=run.id,
                )
            )
        _remove(graph, [run])


def _remove(graph: Graph, runs: Iterable[Run]) -> None:
    """Under the :func:`lock`. A folder is first hidden in one step, so that none is ever half there."""
    for run in runs:
        graph.delete_run(run.id)
        run.folder.rename(run.folder.with_name(f".unfinished-{run.id}"))
    for leftover in (graph.home / "runs").glob(".unfinished-*"):
        shutil.rmtree(leftover)


def _written(scores: pd.DataFrame, writes: Written) -> pd.DataFrame:
    if writes == "embedding":
        return scores.drop(columns="label")
    columns = scores.filter([writes, *BESIDE_PD])
    return columns.assign(flags=columns["flags"].map(list)) if "flags" in columns else columns


def lock(home: Path) -> FileLock:
    """Held by whoever changes the folder of the runs."""
    (home / "runs").mkdir(parents=True, exist_ok=True)
    return FileLock(home / "runs.lock")


def _read(folder: Path) -> Run:
    fields = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    if fields.pop("format") > FORMAT_VERSION:
        raise StoreError(
            t("Run {run} was saved by a newer release. Upgrade creditgraph to read it.", run=folder.name)
        )
    fields |= {"as_of": date.fromisoformat(fields["as_of"]), "notes": tuple(fields["notes"])}
    fields["exported"] = fields.get("exported") and date.fromisoformat(fields["exported"])
    return Run(id=fields.pop("run"), folder=folder, **fields)
