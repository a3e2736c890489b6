"""The mappings that a workspace remembers. Each reads any table with its headers, whatever the file's name.

They lie among the settings, a file each, so that a dump holds them.
"""

import hashlib
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pandas as pd
import tomli_w

from kg.errors import InputError
from kg.language import t
from kg.readers.mapping import Mapping, Remembered, TableRule, read_toml
from kg.readers.qualifiers import WHEN, normalised
from kg.readers.rule_words import rule_in_words
from kg.readers.understanding import place
from kg.readers.vocabulary import folded
from kg.server.folders import SETTINGS

_FOLDER = SETTINGS / "mappings"
#: With this share of their headers in common, two tables may be one export that has changed.
_NEARLY = 0.6


def remembered(home: Path) -> dict[str, Remembered]:
    """By id."""
    return {path.stem: read_toml(path, Remembered) for path in sorted((home / _FOLDER).glob("*.toml"))}


def listing(home: Path) -> pd.DataFrame:
    """A row for each, with what it ``says`` in words."""
    rows = [
        (key, each.file, each.sheet, each.day, each.headers, rule_in_words(each.rule, each.headers))
        for key, each in remembered(home).items()
    ]
    return pd.DataFrame(rows, columns=["id", "file", "sheet", "day", "headers", "says"])


def remember(home: Path, file: str, sheet: str, headers: Sequence[str], rule: TableRule) -> None:
    """Read the next table with these ``headers`` by ``rule``. One that says nothing clears an earlier one."""
    path, kept = _path(home, _key(headers)), lasting(rule)
    if kept == TableRule():
        path.unlink(missing_ok=True)
        return
    entry = Remembered(file=file, sheet=sheet, day=date.today(), headers=list(headers), rule=kept)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_text(tomli_w.dumps(entry.model_dump(exclude_defaults=True)), encoding="utf-8")
    draft.replace(path)


def forget(home: Path, key: str) -> None:
    """What is loaded stays as it was read."""
    if key not in {path.stem for path in (home / _FOLDER).glob("*.toml")}:
        raise InputError(t("No mapping {name!r} is remembered. `kg mappings` lists them.", name=key))
    _path(home, key).unlink()


def recall(mapping: Mapping, where: str, headers: Sequence[str]) -> tuple[TableRule, list[str]]:
    """The remembered rule for the table at ``where``, and a note if one is used or narrowly missed."""
    near = [entry for entry in mapping.remembered if _shared(entry.headers, headers) >= _NEARLY]
    if not near:
        return TableRule(), []
    entry = max(near, key=lambda entry: _shared(entry.headers, headers))
    about = {"place": where, "first": place(entry.file, entry.sheet), "day": entry.day}
    if rule := _fitted(entry, headers):
        return rule, [t("{place} was read with the corrections remembered from {first} on {day}.", **about)]
    missed = t(
        "{place} has not quite the columns of {first}, so the corrections remembered on {day} were not used.",
        **about,
    )
    return TableRule(), [missed]


def lasting(rule: TableRule) -> TableRule:
    """Without what holds of one file alone: its name, its day, its fund, and that its figures are right."""
    constants = {name: value for name, value in rule.constants.items() if name == "currency"}
    return rule.model_copy(update={"file": "*", "sheet": "*", "trust": False, "constants": constants})


def _fitted(entry: Remembered, headers: Sequence[str]) -> TableRule | None:
    """Its rule, under the dates that these headers give. None unless each column's rule is then clear."""
    if _key(entry.headers) != _key(headers):
        return None
    if set(map(folded, entry.headers)) == set(map(folded, headers)):
        return entry.rule
    columns = {}
    for header in headers:
        earlier = [each for each in entry.headers if _undated(each) == _undated(header)]
        first, *others = (entry.rule.columns.get(folded(each)) for each in earlier)
        if any(other != first for other in others):
            return None
        if first:
            columns[folded(header)] = first
    return entry.rule.model_copy(update={"columns": columns})


def _undated(header: str) -> str:
    """A terminal writes the period or the day of each export into its headers."""
    return folded(re.sub(rf"(?<!\d){WHEN}(?!\d)", "#", normalised(header), flags=re.IGNORECASE))


def _key(headers: Sequence[str]) -> str:
    return hashlib.sha256(repr(sorted(set(map(_undated, headers)))).encode()).hexdigest()[:8]


def _shared(earlier: Sequence[str], headers: Sequence[str]) -> float:
    was, now = set(map(_undated, earlier)), set(map(_undated, headers))
    return len(was & now) / max(len(was), len(now), 1)


def _path(home: Path, key: str) -> Path:
    return home / _FOLDER / f"{key}.toml"
