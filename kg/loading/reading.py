"""One input, read into a source and its claims. Nothing here touches the database."""

import hashlib
import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from itertools import chain
from pathlib import Path

import pandas as pd

from kg.daily.pieces import Piece
from kg.errors import InputError
from kg.facts import smesd, triples
from kg.facts.claims import COLUMNS, Claims
from kg.facts.parties import key
from kg.facts.tables import claim_table
from kg.identity import undated_name
from kg.language import t
from kg.loading.accounts import Account
from kg.loading.daily import figures_in, pieces_of, undated_notes
from kg.loading.inputs import Found, Options
from kg.readers.daily import DailyTable
from kg.readers.mapping import IGNORE
from kg.readers.parsing import ReadSheet
from kg.readers.plans import unrecognised
from kg.readers.portions import is_long, portions
from kg.readers.recognise import UnknownTable
from kg.readers.shapes import read_frame, read_sheets
from kg.readers.sheets import Sheet
from kg.readers.sorting import only_valuations, read_with_prices
from kg.readers.understanding import Understanding
from kg.readers.valuations import read_valuations
from kg.readers.vocabulary import word
from kg.schema import FORMAT_VERSION
from kg.store.ledger import Source
from kg.store.shelf import shelved

log = logging.getLogger(__name__)

#: A sheet this small, beside a table ten times its size, is somebody's summary and may be passed over.
_SIDE_SHEET_ROWS = 50
#: With so many editions of a file, it pays to see first whether they are daily figures, which pack so much.
_MANY_EDITIONS, _MUCH, _PACKED = 10, 500e6, 20


@dataclass(frozen=True)
class Reading:
    found: Found
    source: Source
    claims: dict[str, pd.DataFrame]
    accounts: list[Account]
    notes: list[str]
    #: Why nothing in it can be loaded, if no table is of a known kind.
    unknown: str | None = None
    #: Its valuations and market series, by kind.
    pieces: dict[str, list[Piece]] = field(default_factory=dict)

    @property
    def says_something(self) -> bool:
        return bool(self.source.columns)

    @property
    def trusted(self) -> bool:
        return any(account.trusted for account in self.accounts)

    def defaulters(self) -> list[str]:
        """The names of the firms that it puts in default."""
        if "DEFAULTED" not in self.claims:
            return []
        firms = self.claims["Company"].reindex(columns=["uid", "name"])
        firms = firms[firms["uid"].isin(self.claims["DEFAULTED"]["head"])]
        names = firms["name"].astype("str").groupby(firms["uid"]).first()
        return names.fillna(key(names.index.to_series())).tolist()


@dataclass
class _Sheets:
    """What has been made of one file's sheets so far."""

    read: list[tuple[Sheet, ReadSheet]] = field(default_factory=list)
    unknown: list[tuple[Understanding, InputError]] = field(default_factory=list)
    daily: list[DailyTable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read(found: Found, options: Options, *, stated: bool = True) -> Reading:
    """The claims of one input that was exported on ``options.as_of``, if the user has ``stated`` that day."""
    log.info(t("Reading {file}", file=found.name))
    stated = stated and options.as_of is not None
    sheets = _Sheets() if found.format else _read_sheets(found, options, options.as_of if stated else None)
    tables = [table for _, sheet in sheets.read for table in sheet.tables]
    in_file = pd.Series([table["exported"].max() for table in tables], dtype="datetime64[s]").max()
    exported = options.as_of or (in_file.date() if pd.notna(in_file) else date.today())

    claims, accounts = Claims(exported), []
    if found.format and isinstance(found.content, Path):
        accounts.append(Account(_claim_folder(claims, found, found.content, options)))
    for _, sheet in sheets.read:
        for table, understood in zip(sheet.tables, sheet.understood, strict=True):
            accounts.append(Account.of(understood, table, claim_table(claims, table)))
    accounts += [Account(table.understood) for table in sheets.daily]
    accounts += [Account(understood) for understood, _ in sheets.unknown]
    frames, pieces = claims.frames(), pieces_of(sheets.daily, exported)

    days = [day.date() for day in claims.default_days]
    titles = [found.name, *(title for sheet, _ in sheets.read for title in (sheet.name, *sheet.titles))]
    source = Source(
        id="",
        name=found.name,
        digest=found.digest,
        exported=exported,
        stated=stated,
        modified=found.modified,
        format=FORMAT_VERSION,
        folder=found.folder,
        kinds=sorted({account.understood.kind for account in accounts if account.understood.kind}),
        reading=_digest_of_reading(accounts, options),
        fund=options.fund,
        edition=options.edition
        or ("addition" if word("edition", " ".join(titles)) and not _mixed(sheets) else None),
        edition_stated=options.edition is not None,
        defaults_from=min(days, default=None),
        defaults_until=exported if days and stated else max(days, default=None),
        columns={
            kind: [name for name in frame if name not in COLUMNS[kind]] for kind, frame in frames.items()
        }
        | figures_in(sheets.daily),
        pieces=shelved(pieces),
        size=found.size(),
        asked=options.asked,
        findings=[asdict(finding) for finding in claims.findings],
        rows=sum(len(sheet.cells) for sheet, _ in sheets.read) or sum(a.understood.loaded for a in accounts),
    )
    leaks = [finding.message for finding in claims.findings if finding.kind == "leak"]
    notes = list(
        dict.fromkeys([*sheets.notes, *claims.notes, *leaks, *undated_notes(sheets.daily, exported)])
    )
    unknown = str(sheets.unknown[0][1]) if sheets.unknown and not (tables or pieces) else None
    return Reading(found, source, frames, accounts, notes, unknown, pieces)


def memory_for(inputs: Sequence[Found], options: Options) -> int:
    """About how many bytes it takes to read ``inputs``. A daily file is packed as soon as it is read."""
    editions: dict[tuple[str, str], list[Found]] = defaultdict(list)
    for found in (found for found in inputs if not found.known_digest):
        editions[undated_name(found.name), found.folder].append(found)
    kept, passing = 0, 0
    for files in editions.values():
        needs = [found.memory() for found in files]
        if (
            len(files) >= _MANY_EDITIONS
            and sum(needs) > _MUCH
            and read(min(files, key=Found.size), options).source.is_daily
        ):
            kept, passing = kept + sum(needs) // _PACKED, max(passing, *needs)
        else:
            kept += sum(needs)
    return kept + passing


def _mixed(sheets: _Sheets) -> bool:
    """Whether a sheet of additions stands beside others, so that the file as a whole is not one."""
    return len({bool(word("edition", sheet.name)) for sheet, _ in sheets.read}) > 1


def _sheets_of(found: Found, options: Options) -> Iterator[Sheet | DailyTable]:
    content = found.content if isinstance(found.content, pd.DataFrame) else found.data()
    if is_long(content):
        rest = portions(found.name, content, options.mapping)
        if (first := next(rest, None)) and (priced := only_valuations(first, options.label, options.as_of)):
            yield read_valuations(chain([first], rest), priced)
            return
    if isinstance(content, pd.DataFrame):
        yield read_frame(found.name, content, options.mapping)
        return
    for sheet in read_sheets(found.name, content, options.mapping):
        yield replace(sheet, folder=Path(found.folder).name) if isinstance(sheet, Sheet) else sheet


def _read_sheets(found: Found, options: Options, exported: date | None) -> _Sheets:
    sheets, faulty = _Sheets(), []
    for sheet in _sheets_of(found, options):
        if isinstance(sheet, DailyTable):
            sheets.daily.append(sheet)
            continue
        sheets.notes += sheet.notes
        sheet = sheet.of_fund(options.fund)
        if sheet.rule.kind == IGNORE or sheet.cells.empty:
            why = t("the mapping says so") if len(sheet.cells) else t("it has no rows")
            sheets.notes.append(t("{place} was ignored: {why}.", place=sheet.place, why=why))
            continue
        try:
            if priced := only_valuations(sheet, options.label, exported):
                sheets.daily.append(read_valuations([sheet], priced))
                continue
            made, prices = read_with_prices(sheet, options.label, exported)
            if sheet.name and len(sheet.cells) <= _SIDE_SHEET_ROWS:
                for table in made.tables:
                    claim_table(Claims(date.today()), replace(table, skipped={}))
        except UnknownTable as error:
            sheets.unknown.append((unrecognised(sheet), error))
        except InputError as error:
            faulty.append((sheet, error))
        else:
            sheets.read.append((sheet, made))
            sheets.daily += prices
            sheets.notes += made.notes
    sheets.notes += [note for table in sheets.daily for note in table.notes]
    for summary in [each for each in sheets.read if _is_summary(each, sheets.read)]:
        sheets.read = [each for each in sheets.read if each is not summary]
        sheets.notes.append(t("{place} was ignored: it sums up another sheet.", place=summary[0].place))
    largest = max(
        [0, *(len(sheet.cells) for sheet, _ in sheets.read), *(len(each.rows) for each in sheets.daily)]
    )
    for sheet, fault in faulty:
        if len(sheet.cells) > min(_SIDE_SHEET_ROWS, largest / 10):
            raise fault
        sheets.unknown.append((unrecognised(sheet), fault))
    sheets.notes += [t("Ignored {error}", error=error) for _, error in sheets.unknown]
    return sheets


def _is_summary(one: tuple[Sheet, ReadSheet], all_read: list[tuple[Sheet, ReadSheet]]) -> bool:
    """Whether a sheet's amounts are other sheets' over again, as their total and its name or columns show."""
    sheet, table = one[0], one[1].tables[0]
    others = [
        made.tables[0] for other, made in all_read if other is not sheet and not word("sheet", other.name)
    ]
    alike = [other for other in others if other.kind == table.kind and "amount" in other]
    if "amount" not in table or table.kind == "bonds" or not alike:
        return False
    is_shorter = len(table.values) < sum(len(other.values) for other in alike)
    same_total = math.isclose(table["amount"].sum(), sum(other["amount"].sum() for other in alike))
    by_issuer = "code" not in table and all("code" in other for other in alike)
    return same_total and (by_issuer or (is_shorter and bool(word("sheet", sheet.name))))


def _claim_folder(claims: Claims, found: Found, folder: Path, options: Options) -> Understanding:
    if found.format == "triples":
        rows = triples.claim_triples(claims, folder)
    else:
        rows = smesd.claim_smesd(claims, folder, options.label or "bankruptcy")
    return Understanding(found.name, "", found.format, rows, {}, loaded=rows)


def _digest_of_reading(accounts: list[Account], options: Options) -> str:
    """The same for two readings of one file exactly if they give the same claims."""
    readings = [
        (
            {name: value for name, value in (each.rule or {}).items() if name not in ("file", "sheet")},
            each.constants,
        )
        for each in (account.understood for account in accounts)
    ]
    return hashlib.sha256(repr((readings, options.label)).encode()).hexdigest()[:12]
