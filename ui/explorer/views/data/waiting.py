"""The upload that waits to be loaded, with all that has been said of it.

An address cannot hold a file, so both lie in the workspace until they are loaded or discarded. A date can
then never be parted from its files. The folder is always the same one, since a load knows a file's next
edition by its place.
"""

import glob
import shutil
import threading
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path, PureWindowsPath
from typing import Any

import streamlit as st
from pydantic import BaseModel
from streamlit.typing import UploadedFile

from kg.dates import as_date
from kg.errors import InputError
from kg.language import language, t
from kg.readers.mapping import Mapping, TableRule, read_mapping
from kg.readers.survey import Survey
from ui.explorer import blocks, workspace

#: Held while the upload is changed or loaded.
turn = threading.RLock()


class Choices(BaseModel):
    #: As it was typed.
    exported: str = ""
    edition: str = ""
    fund: str = ""
    remember: bool = True
    #: Her corrections, a rule for each table.
    corrected: Mapping = Mapping()

    def day(self) -> date | None:
        day = as_date(self.exported) if self.exported.strip() else None
        if day and day > date.today():
            raise InputError(
                t("{day} is in the future. Give the day on which the files were exported.", day=day)
            )
        return day

    def options(self) -> dict[str, Any]:
        """For ``Graph.load``. Her corrections come before any mapping that was uploaded."""
        uploaded = [rule for path in _paths() if _is_mapping(path) for rule in read_mapping(path).table]
        return {
            "as_of": self.day(),
            "edition": self.edition or None,
            "fund": self.fund.strip() or None,
            "mapping": Mapping(table=[*self.corrected.table, *uploaded]),
        }


def choices() -> Choices:
    with turn:
        return Choices.model_validate_json(_record().read_bytes()) if _record().exists() else Choices()


def choose(**values: Any) -> None:
    with turn:
        draft = _record().with_suffix(".draft")
        draft.write_text(choices().model_copy(update=values).model_dump_json(exclude_defaults=True), "utf-8")
        draft.replace(_record())


def correct(table: Survey, rule: TableRule) -> None:
    own = rule.model_copy(update={"file": glob.escape(table.file), "sheet": glob.escape(table.sheet) or "*"})
    with turn:
        others = [each for each in choices().corrected.table if not each.fits(table.file, table.sheet)]
        choose(corrected=Mapping(table=[own, *others]))


def files() -> list[Path]:
    return [path for path in _paths() if not _is_mapping(path)]


def names() -> list[str]:
    return [path.name for path in _paths()]


def stamp() -> tuple[tuple[str, int], ...]:
    """Changes when any file does."""
    return tuple((path.name, path.stat().st_mtime_ns) for path in _paths())


def add(uploads: Sequence[UploadedFile]) -> list[str]:
    """Returns the names of the waiting files that these have replaced."""
    replaced = []
    with turn:
        _folder().mkdir(exist_ok=True)
        for upload in uploads:
            # The browser chooses the name, so only its last part is used.
            path = _folder() / PureWindowsPath(upload.name).name
            replaced += [path.name] * path.is_file()
            path.write_bytes(upload.getvalue())
    return replaced


def keep_only(kept: Sequence[str]) -> None:
    with turn:
        for path in _paths():
            if path.name not in kept:
                path.unlink()
        if not _paths():
            choose(corrected=Mapping())


def discard() -> None:
    with turn:
        shutil.rmtree(_folder(), ignore_errors=True)
        _record().unlink(missing_ok=True)


def control(
    widget: Callable[..., Any], key: str, now: Any, keep: Callable[[Any], object], **options: Any
) -> None:
    """A control that shows ``now``, and hands a change to ``keep``."""
    key = f"waiting-{key}-{language()}"
    st.session_state[key] = now
    widget(key=key, on_change=lambda: blocks.attempt(keep, st.session_state[key]), **options)


def _paths() -> list[Path]:
    return sorted(_folder().glob("*"))


def _is_mapping(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _folder() -> Path:
    return workspace.folder() / "waiting"


def _record() -> Path:
    return workspace.folder() / "waiting.json"
