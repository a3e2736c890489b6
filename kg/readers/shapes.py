"""Each sheet of a file in its shape: an ordinary table, bonds by days, or market series."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from kg.errors import InputError
from kg.readers.cells import text
from kg.readers.daily import DailyTable
from kg.readers.grids import read_grids
from kg.readers.headers import parse_header
from kg.readers.heading import read_heading, top_rows
from kg.readers.mapping import Mapping as MappingFile
from kg.readers.mapping import TableRule
from kg.readers.remembered import recall
from kg.readers.series import read_series
from kg.readers.sheets import Sheet, from_frame, from_grid
from kg.readers.understanding import place
from kg.readers.wide import TOP_ROWS, Raw, long_valuations
from kg.readers.workbooks import Grid
from kg.schema import VALUATIONS


@dataclass(frozen=True, eq=False)
class Unshaped:
    """A sheet's cells, before any rule is applied to them."""

    file: str
    cells: Grid | pd.DataFrame

    @property
    def name(self) -> str:
        return self.cells.name if isinstance(self.cells, Grid) else ""

    def read(self, mapping: MappingFile) -> Sheet | DailyTable:
        rule, notes = self.rule(mapping)
        shaped = self.shaped(rule)
        return replace(shaped, notes=[*shaped.notes, *notes])

    def rule(self, mapping: MappingFile) -> tuple[TableRule, list[str]]:
        """The one that is given for it, or else one that is remembered, with a note on that."""
        if mapping.names(self.file, self.name) or not mapping.remembered:
            return mapping.rule(self.file, self.name), []
        return recall(mapping, place(self.file, self.name), self.headers())

    def shaped(self, rule: TableRule) -> Sheet | DailyTable:
        return self._plain if rule == TableRule() else self._by(rule)

    def headers(self) -> list[str]:
        """As they are found with no rule. Bonds by days have none that would tell two files apart."""
        try:
            plain = self._plain
        except InputError:
            if isinstance(self.cells, Grid):
                return [
                    header.text for header in read_heading(self.cells, TableRule()).headers if header.text
                ]
            return list(map(str, self.cells.columns))
        if isinstance(plain, DailyTable):
            return list(plain.understood.columns)
        return [header.text for header in plain.headers if header.text and not plain.addresses]

    @cached_property
    def _plain(self) -> Sheet | DailyTable:
        return self._by(TableRule())

    def _by(self, rule: TableRule) -> Sheet | DailyTable:
        if isinstance(grid := self.cells, pd.DataFrame):
            return _by_days(_raw_frame(self.file, grid, rule)) or from_frame(self.file, grid, rule)
        top = top_rows(replace(grid, cells=grid.cells.head(TOP_ROWS)))
        return _by_days(Raw(self.file, grid.name, rule, top, grid.cells)) or from_grid(self.file, grid, rule)


def unshaped(file: str, data: bytes, mapping: MappingFile) -> Iterator[Unshaped]:
    """Each sheet of a file that has any cell."""
    return (Unshaped(file, cells) for cells in read_grids(file, data, mapping.rule(file, "")))


def read_sheets(file: str, data: bytes, mapping: MappingFile) -> Iterator[Sheet | DailyTable]:
    """A sheet of market series has no headers to weigh: it comes read."""
    return (sheet.read(mapping) for sheet in unshaped(file, data, mapping))


def read_frame(file: str, frame: pd.DataFrame, mapping: MappingFile) -> Sheet | DailyTable:
    return Unshaped(file, frame).read(mapping)


def _raw_frame(file: str, frame: pd.DataFrame, rule: TableRule) -> Raw:
    cells = frame.reset_index(drop=not (any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex)))
    first_rows = cells.head(TOP_ROWS).astype("object").fillna("").to_numpy().tolist()
    top = [[text(cell) for cell in row] for row in [list(cells.columns), *first_rows]]
    cells = cells.set_axis(range(cells.shape[1]), axis="columns").set_axis(range(1, len(cells) + 1))
    return Raw(file, "", rule, top, cells, named=1)


def _by_days(raw: Raw) -> Sheet | DailyTable | None:
    """A sheet whose headers are bonds, series or days, and so cannot be known words."""
    if raw.rule.kind in (None, VALUATIONS) and (long := long_valuations(raw)):
        headers, rule = list(map(parse_header, long.headers)), raw.rule.model_copy(update={"columns": {}})
        return Sheet(raw.file, raw.name, headers, long.cells, rule, addresses=long.addresses)
    return read_series(raw)
