"""The files, folders, archives and frames that the user hands to a load."""

import hashlib
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TypeAlias, get_args
from zipfile import BadZipFile, ZipFile, is_zipfile

import pandas as pd

from kg.dates import as_date
from kg.errors import InputError
from kg.facts import smesd, triples
from kg.language import joined, t
from kg.readers.grids import SUFFIXES, WORKBOOKS
from kg.readers.mapping import Mapping, read_mapping
from kg.readers.remembered import remembered
from kg.store.ledger import UNNAMED, Edition

Input: TypeAlias = str | os.PathLike[str] | pd.DataFrame

MAX_FILE_BYTES = 2 << 30
#: The peak memory of a load for each byte of a file. Workbooks and Parquet are compressed.
_BYTES, _BYTES_OF = 8, {".parquet": 18, **dict.fromkeys(set(WORKBOOKS) - {".xls"}, 25)}
_FOLDER_FORMATS = {"triples": triples.FILES, "smesd": smesd.FILES}
#: The members by which a zip archive is a workbook or another office document.
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}


@dataclass(frozen=True)
class Options:
    as_of: date | None = None
    mapping: Mapping = field(default_factory=Mapping)
    format: str | None = None
    label: str | None = None
    edition: Edition | None = None
    fund: str | None = None

    @cached_property
    def asked(self) -> str:
        """A digest of what, besides its contents and its date, decides how a file is read."""
        return hashlib.sha256(repr((self.mapping, self.label)).encode()).hexdigest()[:12]

    @classmethod
    def parse(
        cls,
        *,
        as_of: date | str | None = None,
        mapping: str | os.PathLike[str] | Mapping | None = None,
        format: str | None = None,
        label: str | None = None,
        edition: str | None = None,
        fund: str | None = None,
        home: Path | None = None,
    ) -> "Options":
        """``home`` is the workspace whose remembered mappings apply."""
        if format not in (None, *_FOLDER_FORMATS):
            raise InputError(
                t(
                    "Unknown format {format!r}. Choose triples or smesd, or leave it out for tables.",
                    format=format,
                )
            )
        editions = {name: name for name in get_args(Edition)}
        if edition and edition.casefold() not in editions:
            raise InputError(
                t(
                    "Unknown edition {edition!r}. Choose {editions}.",
                    edition=edition,
                    editions=joined(editions),
                )
            )
        day = None if as_of is None else as_date(as_of)
        if day and day > date.today():
            raise InputError(
                t("--as-of {day} is in the future. Give the day on which the files were exported.", day=day)
            )
        if not isinstance(mapping, Mapping):
            mapping = read_mapping(Path(mapping)) if mapping else Mapping()
        rules = mapping.model_copy(update={"remembered": list(remembered(home).values()) if home else []})
        return cls(day, rules, format, label, editions.get((edition or "").casefold()), fund)


@dataclass(frozen=True, eq=False)
class Found:
    """One file, one member of an archive, one folder in a fixed format, or one DataFrame."""

    name: str
    content: Path | pd.DataFrame
    format: str | None = None
    #: The name within the archive ``content``.
    member: str | None = None
    #: Whether the user named this very file, and not a folder or an archive that holds it.
    named: bool = True
    #: The digest of a loaded file of daily figures that has its place, its size and its time of saving.
    known_digest: str | None = None

    @cached_property
    def folder(self) -> str:
        if isinstance(self.content, pd.DataFrame):
            return ""
        return str((self.content.resolve() / (self.member or "")).parent)

    @property
    def modified(self) -> float:
        return self.content.stat().st_mtime if isinstance(self.content, Path) else time.time()

    @cached_property
    def digest(self) -> str:
        if self.known_digest:
            return self.known_digest
        digest = hashlib.sha256()
        if isinstance(self.content, pd.DataFrame):
            digest.update(repr(list(self.content.columns)).encode())
            digest.update(pd.util.hash_pandas_object(self.content, index=False).to_numpy().tobytes())
        else:
            for data in map(Path.read_bytes, self._paths()) if self.format else [self.data()]:
                digest.update(hashlib.sha256(data).digest())
        return digest.hexdigest()

    def data(self) -> bytes:
        assert isinstance(self.content, Path)
        if not self.member:
            return self.content.read_bytes()
        try:
            with _archive(self.content) as archive:
                return archive.read(self.member)
        except (BadZipFile, RuntimeError, NotImplementedError, zlib.error) as error:
            raise InputError(
                t(
                    "{file} cannot be taken out of {archive}: {error}.",
                    file=self.name,
                    archive=self.content.name,
                    error=error,
                )
            ) from error

    def memory(self) -> int:
        """About how many bytes it takes to load."""
        if isinstance(self.content, pd.DataFrame):
            return 3 * int(self.content.memory_usage().sum())
        return self.size() * _BYTES_OF.get(Path(self.name).suffix.lower(), _BYTES)

    def size(self) -> int:
        if isinstance(self.content, pd.DataFrame):
            return 0
        if self.member and isinstance(self.content, Path):
            with _archive(self.content) as archive:
                return archive.getinfo(self.member).file_size
        return sum(path.stat().st_size for path in self._paths())

    def _paths(self) -> list[Path]:
        assert isinstance(self.content, Path)
        return (
            [self.content / name for name in _FOLDER_FORMATS[self.format]] if self.format else [self.content]
        )


def find_inputs(given: Sequence[Input], options: Options) -> tuple[list[Found], list[str]]:
    """Everything to read in the given files and folders, and a note on each file that is passed over."""
    found: list[Found] = []
    notes: list[str] = []
    for item in given:
        if isinstance(item, pd.DataFrame):
            found.append(Found(str(item.attrs.get("name", UNNAMED)), item))
        elif isinstance(item, list | tuple):
            inner, more = find_inputs(item, options)
            found, notes = found + inner, notes + more
        elif not (path := Path(item).expanduser()).exists():
            raise InputError(t("There is no file or folder {path}.", path=path))
        elif options.format and not _holds(path, options.format):
            raise InputError(
                t(
                    "A {format} folder holds {files}; {path} does not.",
                    format=options.format,
                    files=joined(_FOLDER_FORMATS[options.format]),
                    path=path,
                )
            )
        else:
            found += _walk(path.absolute(), notes) if path.is_dir() else _file(path, notes, named=True)
    return found, notes


def _holds(folder: Path, format: str) -> bool:
    return all((folder / name).is_file() for name in _FOLDER_FORMATS[format])


def _walk(folder: Path, notes: list[str]) -> Iterator[Found]:
    if format := next((name for name in _FOLDER_FORMATS if _holds(folder, name)), None):
        yield Found(folder.resolve().name, folder, format)
        return
    for path in sorted(path for path in folder.iterdir() if not _is_hidden(path.name)):
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path, notes)
        elif _is_table(path.name, notes):
            yield from _file(path, notes, named=False)


def _file(path: Path, notes: list[str], *, named: bool) -> list[Found]:
    """The file itself, or the tables in it if it is a zip archive."""
    found = [Found(path.name, path, named=named)]
    if path.stat().st_size <= MAX_FILE_BYTES and is_zipfile(path):
        with _archive(path) as archive:
            members = [PurePosixPath(name) for name in sorted(archive.namelist()) if not name.endswith("/")]
        if _OFFICE_MEMBERS.isdisjoint(map(str, members)):
            visible = [member for member in members if not _is_hidden(member.name)]
            tables = [member for member in visible if _is_table(member.name, notes)]
            found = [Found(member.name, path, member=str(member), named=False) for member in tables]
    for each in found:
        if each.size() > MAX_FILE_BYTES:
            raise InputError(
                t(
                    "{file} is over the limit of {most} GB a file. Split it.",
                    file=each.name,
                    most=MAX_FILE_BYTES >> 30,
                )
            )
    return found


def _archive(path: Path) -> ZipFile:
    """Chinese Windows writes the names in an archive in its own code page."""
    try:
        return ZipFile(path, metadata_encoding="gb18030")
    except (BadZipFile, UnicodeDecodeError) as error:
        raise InputError(
            t(
                "{file} is a zip archive that cannot be read: {error}. Unpack it first.",
                file=path.name,
                error=error,
            )
        ) from error


def _is_hidden(name: str) -> bool:
    """Office keeps a lock file named ~$... beside each open workbook."""
    return name.startswith((".", "~$"))


def _is_table(name: str, notes: list[str]) -> bool:
    # CSMAR describes each table's columns in a file beside it.
    is_table = (
        Path(name).suffix.lower() in SUFFIXES
        and not name.lower().startswith("readme")
        and "[DES]" not in name
    )
    if not is_table:
        notes.append(t("{file} was passed over: it is not a table.", file=name))
    return is_table
