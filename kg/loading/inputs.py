"""What the user hands to a load, read into sources and their claims. Nothing here touches the database."""

import hashlib
import logging
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from kg.dates import as_date
from kg.errors import InputError
from kg.facts import smesd, triples
from kg.facts.claims import COLUMNS, Claims
from kg.facts.tables import claim_table
from kg.readers.mapping import IGNORE, Mapping, read_mapping
from kg.readers.recognise import UnknownTable, by_period, recognise
from kg.readers.sheets import SUFFIXES, WORKBOOKS, Sheet, from_frame, read_sheets
from kg.readers.table import Table, Understanding, read_table, understand
from kg.store.ledger import Source

log = logging.getLogger(__name__)

Input: TypeAlias = str | os.PathLike[str] | pd.DataFrame

MAX_FILE_BYTES = 2 << 30
#: The peak memory of a load for each byte of a file. Workbooks and Parquet are compressed.
_BYTES, _BYTES_OF = 8, {".parquet": 18, **dict.fromkeys(set(WORKBOOKS) - {".xls"}, 25)}
_FOLDER_FORMATS = {"triples": triples.FILES, "smesd": smesd.FILES}


@dataclass(frozen=True)
class Options:
    as_of: date | None = None
    mapping: Mapping = field(default_factory=Mapping)
    format: str | None = None
    label: str | None = None
    #: Whether a sheet that is not understood is reported instead of refused.
    dry_run: bool = False

    @classmethod
    def parse(
        cls,
        *,
        as_of: date | str | None,
        mapping: str | os.PathLike[str] | None,
        format: str | None,
        label: str | None,
        dry_run: bool,
    ) -> "Options":
        if format not in (None, *_FOLDER_FORMATS):
            raise InputError(
                f"Unknown format {format!r}. Choose triples or smesd, or leave it out for tables."
            )
        day = None if as_of is None else as_date(as_of)
        if day and day > date.today():
            raise InputError(
                f"--as-of {day} is in the future. Give the day on which the files were exported."
            )
        return cls(day, read_mapping(Path(mapping)) if mapping else Mapping(), format, label, dry_run)


@dataclass(frozen=True)
class Reading:
    source: Source
    claims: dict[str, pd.DataFrame]
    tables: list[Understanding]
    notes: list[str]


@dataclass(frozen=True)
class Found:
    """One file, one folder in a fixed format, or one DataFrame."""

    name: str
    content: Path | pd.DataFrame
    format: str | None = None

    def read(self, options: Options, loaded: Sequence[Source]) -> Reading:
        """Its claims. If it is among ``loaded`` and no date is given, it keeps the date that it has."""
        log.info("Reading %s", self.name)
        tables, understood, notes = ([], [], []) if self.format else _tables(self._sheets(options), options)
        source = self._source(options, loaded, tables, understood)
        claims = Claims(source.exported)
        if self.format and isinstance(self.content, Path):
            understood.append(self._claim_folder(claims, self.content, options))
        for table in tables:
            claim_table(claims, table)
        frames = claims.frames()
        last_default = max(claims.default_days).date() if claims.default_days else None
        source = replace(
            source,
            defaults_from=min(claims.default_days).date() if claims.default_days else None,
            defaults_until=source.exported if last_default and source.stated else last_default,
            columns={
                kind: [name for name in frame if name not in COLUMNS[kind]] for kind, frame in frames.items()
            },
            findings=[asdict(finding) for finding in claims.findings],
            rows=sum(table.rows for table in understood if table.kind),
        )
        return Reading(
            source,
            frames,
            understood,
            notes + claims.notes + [f.message for f in claims.findings if f.kind == "leak"],
        )

    def memory(self) -> int:
        """About how many bytes it takes to load."""
        if isinstance(self.content, pd.DataFrame):
            return 3 * int(self.content.memory_usage().sum())
        return sum(path.stat().st_size * _BYTES_OF.get(path.suffix.lower(), _BYTES) for path in self._paths())

    def _paths(self) -> list[Path]:
        assert isinstance(self.content, Path)
        return (
            [self.content / name for name in _FOLDER_FORMATS[self.format]] if self.format else [self.content]
        )

    def _sheets(self, options: Options) -> Iterator[Sheet]:
        if isinstance(self.content, Path):
            yield from read_sheets(self.content, options.mapping)
        else:
            yield from_frame(self.name, self.content, options.mapping.rule(self.name, ""))

    def _claim_folder(self, claims: Claims, folder: Path, options: Options) -> Understanding:
        if self.format == "triples":
            rows = triples.claim_triples(claims, folder)
        else:
            rows = smesd.claim_smesd(claims, folder, options.label or "bankruptcy")
        return Understanding(self.name, "", self.format, rows, {})

    def _source(
        self, options: Options, loaded: Sequence[Source], tables: list[Table], understood: list[Understanding]
    ) -> Source:
        digest = self._digest()
        in_file = pd.Series([table["exported"].max() for table in tables], dtype="datetime64[s]").max()
        exported, stated = (
            options.as_of or (in_file.date() if pd.notna(in_file) else date.today()),
            bool(options.as_of),
        )
        if not stated:
            exported, stated = max(
                ((s.exported, s.stated) for s in loaded if s.digest == digest), default=(exported, False)
            )
        rules = [
            {k: v for k, v in (table.rule or {}).items() if k not in ("file", "sheet")}
            for table in understood
        ]
        reading = repr((digest, stated and exported, self.format and options.label, rules))
        key = hashlib.sha256(reading.encode()).hexdigest()[:12]
        modified = self.content.stat().st_mtime if isinstance(self.content, Path) else time.time()
        return next(
            (s for s in loaded if s.id == key), Source(key, self.name, digest, exported, stated, modified)
        )

    def _digest(self) -> str:
        digest = hashlib.sha256()
        if isinstance(self.content, pd.DataFrame):
            digest.update(repr(list(self.content.columns)).encode())
            digest.update(pd.util.hash_pandas_object(self.content, index=False).to_numpy().tobytes())
            return digest.hexdigest()
        for path in self._paths():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


def find_inputs(given: Sequence[Input], options: Options) -> tuple[list[Found], list[str]]:
    """Everything to read in the given files and folders, and a note on each file that is passed over."""
    found: list[Found] = []
    notes: list[str] = []
    for item in given:
        if isinstance(item, pd.DataFrame):
            found.append(Found(str(item.attrs.get("name", "DataFrame")), item))
        elif isinstance(item, list | tuple):
            inner, more = find_inputs(item, options)
            found, notes = found + inner, notes + more
        elif not (path := Path(item).expanduser()).exists():
            raise InputError(f"There is no file or folder {path}.")
        elif options.format and not _holds(path, options.format):
            raise InputError(
                f"A {options.format} folder holds "
                f"{', '.join(_FOLDER_FORMATS[options.format])}; {path} does not."
            )
        else:
            found += _walk(path.absolute(), notes) if path.is_dir() else [_file(path)]
    return found, notes


def _holds(folder: Path, format: str) -> bool:
    return all((folder / name).is_file() for name in _FOLDER_FORMATS[format])


def _walk(folder: Path, notes: list[str]) -> Iterator[Found]:
    if format := next((name for name in _FOLDER_FORMATS if _holds(folder, name)), None):
        yield Found(folder.resolve().name, folder, format)
        return
    # Office keeps a lock file named ~$... beside each open workbook.
    for path in sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$"))):
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path, notes)
        elif path.suffix.lower() in SUFFIXES and not path.stem.lower().startswith("readme"):
            yield _file(path)
        else:
            notes.append(f"{path.name} was passed over: it is not a table.")


def _file(path: Path) -> Found:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path.name} is over the limit of {MAX_FILE_BYTES >> 30} GB a file. Split it.")
    return Found(path.name, path)


def _tables(sheets: Iterator[Sheet], options: Options) -> tuple[list[Table], list[Understanding], list[str]]:
    """The recognised sheets of one file.

    Others are named, and are an error only if no sheet is recognised.
    """
    tables, understood, notes, unknown = [], [], [], []
    for sheet in (part for whole in sheets for part in by_period(whole)):
        if sheet.rule.kind == IGNORE or sheet.cells.empty:
            notes.append(
                f"{sheet.place} was ignored: "
                f"{'the mapping says so' if len(sheet.cells) else 'it has no rows'}."
            )
            continue
        try:
            table, understanding = read_table(sheet, recognise(sheet, options.label))
        except UnknownTable as error:
            unknown.append(error)
            understood.append(understand(sheet, None, {}))
            notes.append(f"Ignored {error}")
            continue
        tables.append(table)
        understood.append(understanding)
        notes += table.notes
    if unknown and not tables and not options.dry_run:
        raise unknown[0]
    return tables, understood, notes
