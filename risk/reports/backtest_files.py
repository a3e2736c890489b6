"""Back-tests that are kept for the explorer. They lie among the runs, so that a dump holds them."""

import json
import secrets
import shutil
import tempfile
from dataclasses import dataclass, fields, replace
from datetime import UTC, date, datetime
from pathlib import Path

import pandas as pd

from kg.language import either, retold, t
from kg.values import plain
from kg.views.flags import FLAGS
from risk import runs
from risk.features import declared
from risk.reports.backtest_report import Backtest

_FOLDER, _ABOUT = Path("runs", "backtests"), "backtest.json"


@dataclass(frozen=True)
class Kept:
    folder: Path
    model: str
    #: Its first and last cohort, and the day by which its outcomes were known.
    first: date
    last: date
    as_of: date
    #: ``ledger.revision`` before the graph was read.
    revision: int
    created: datetime

    @property
    def id(self) -> str:
        return self.folder.name

    def report(self) -> Backtest:
        """In the reader's language, whichever it was made in."""
        tables = {path.stem: pd.read_parquet(path) for path in self.folder.glob("*.parquet")}
        return _reworded(Backtest(**_about(self.folder)["report"], **tables))


def keep(home: Path, report: Backtest, as_of: date, revision: int) -> None:
    """Its folder appears whole or not at all."""
    now, cohorts = datetime.now(UTC), report.by_year["cohort"]
    parts = {each.name: getattr(report, each.name) for each in fields(report)}
    tables = {name: part for name, part in parts.items() if isinstance(part, pd.DataFrame)}
    about = {"first": cohorts.min(), "last": cohorts.max(), "as_of": as_of, "revision": revision}
    about |= {
        "created": now.isoformat(),
        "report": {name: parts[name] for name in parts.keys() - tables.keys()},
    }
    (home / _FOLDER).mkdir(parents=True, exist_ok=True)
    with runs.lock(home), tempfile.TemporaryDirectory(prefix=".unfinished-", dir=home / "runs") as scratch:
        draft = Path(scratch, f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
        draft.mkdir()
        for name, table in tables.items():
            table.to_parquet(draft / f"{name}.parquet", index=False)
        (draft / _ABOUT).write_text(json.dumps(plain(about), ensure_ascii=False), encoding="utf-8")
        draft.rename(home / _FOLDER / draft.name)


def kept(home: Path) -> list[Kept]:
    """The newest first."""
    found = [_read(path.parent) for path in (home / _FOLDER).glob(f"*/{_ABOUT}")]
    return sorted(found, key=lambda each: each.created, reverse=True)


def delete(backtest: Kept) -> None:
    # Without this file, whatever a kill leaves of the folder is not listed.
    (backtest.folder / _ABOUT).unlink()
    shutil.rmtree(backtest.folder)


def _about(folder: Path) -> dict:
    return json.loads((folder / _ABOUT).read_text(encoding="utf-8"))


def _read(folder: Path) -> Kept:
    about = _about(folder)
    first, last, as_of = (date.fromisoformat(about[name]) for name in ("first", "last", "as_of"))
    created = datetime.fromisoformat(about["created"])
    return Kept(folder, about["report"]["model"], first, last, as_of, about["revision"], created)


def _reworded(report: Backtest) -> Backtest:
    features = map(declared, report.drift["feature"])
    # Only this word is ours. The other kinds of ownership and industry come from the files.
    unknown = dict.fromkeys(["unknown", "未知"], t("unknown"))
    return replace(
        report,
        sources=tuple(report.sources),
        notes=tuple(map(retold, report.notes)),
        drift=report.drift.assign(label=[either(feature.en, feature.zh) for feature in features]),
        by_flag=report.by_flag.assign(label=[t(FLAGS[flag]) for flag in report.by_flag["flag"]]),
        by_ownership=report.by_ownership.replace({"ownership": unknown}),
        by_industry=report.by_industry.replace({"industry": unknown}),
    )
