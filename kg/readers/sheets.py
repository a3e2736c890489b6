"""A grid as a sheet: raw cells under their headers, with what stands around them set apart."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

import pandas as pd

from kg.errors import InputError
from kg.language import t
from kg.readers.cells import without_blanks
from kg.readers.headers import Header, parse_header
from kg.readers.heading import read_heading
from kg.readers.mapping import TableRule
from kg.readers.margins import find_notes, find_repeats, refuse_further_tables
from kg.readers.pivots import upright
from kg.readers.qualifiers import Qualifiers
from kg.readers.remarks import Remarks, is_of_some_rows, read_name, read_remarks
from kg.readers.understanding import place
from kg.readers.vocabulary import vendor_rates
from kg.readers.workbooks import Grid


@dataclass(frozen=True)
class Sheet:
    file: str
    #: Empty for a format with no sheets.
    name: str
    headers: list[Header]
    #: Columns by position; the index is the row number that the user sees.
    cells: pd.DataFrame
    rule: TableRule
    #: The lines above and below the table.
    titles: tuple[str, ...] = ()
    remarks: Remarks = field(default_factory=Remarks)
    #: Why each row that is no part of the table, such as a total, was left out.
    skipped: Mapping[int, str] = field(default_factory=dict)
    #: For a column with merged cells, how many rows share each cell.
    shared: Mapping[int, pd.Series] = field(default_factory=dict)
    #: Where each row comes from, in a sheet that had its periods across the top.
    origins: Mapping[int, str] = field(default_factory=dict)
    #: The cell that each row comes from, in a sheet that had bonds by days.
    addresses: Mapping[int, str] = field(default_factory=dict)
    #: Whether its separator is one that goes with decimal commas.
    continental: bool = False
    formats_hidden: bool = False
    #: The name of the folder that holds the file.
    folder: str = ""
    #: On how its rule was chosen.
    notes: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        return place(self.file, self.name)

    @property
    def rows(self) -> int:
        return len(self.cells) + len(self.skipped)

    def of_fund(self, fund: str | None) -> "Sheet":
        """As if its title named this fund."""
        if not fund:
            return self
        named = {**self.remarks.constants, "portfolio": fund}
        return replace(self, remarks=replace(self.remarks, constants=named))

    @cached_property
    def vendor(self) -> str | None:
        """How its vendor prints rates, ``percent`` or ``fraction``, if its headers show the vendor."""
        return vendor_rates(header.text for header in self.headers)


def from_frame(file: str, frame: pd.DataFrame, rule: TableRule) -> Sheet:
    frame = frame.reset_index(drop=not any(frame.index.names))
    frame = frame.astype(
        {name: "object" for name, of in frame.dtypes.items() if isinstance(of, pd.CategoricalDtype)}
    )
    cells = frame.set_axis(range(frame.shape[1]), axis="columns").set_axis(range(1, len(frame) + 1))
    return _finished(Sheet(file, "", [parse_header(str(name)) for name in frame.columns], cells, rule))


def from_grid(file: str, grid: Grid, rule: TableRule) -> Sheet:
    heading = read_heading(grid, rule)
    cells, shared = _unmerged(grid, heading.height)
    sheet = Sheet(
        file,
        grid.name,
        heading.headers,
        cells,
        rule,
        tuple(heading.titles),
        shared=shared,
        continental=grid.separator == ";",
        formats_hidden=grid.formats_hidden,
    )
    sheet = _finished(sheet)
    if grid.separator and not sheet.origins and any(header.known for header in sheet.headers):
        last = max(at for at, header in enumerate(sheet.headers) if header.text)
        if len(spilled := sheet.cells.iloc[:, last + 1 :].dropna(how="all")):
            raise InputError(
                t(
                    "{file}, row {row}: it has more cells than the header. "
                    "Put quotes round any value that holds {separator!r}.",
                    file=file,
                    row=spilled.index[0],
                    separator=grid.separator,
                )
            )
    return sheet


def _unmerged(grid: Grid, top: int) -> tuple[pd.DataFrame, dict[int, pd.Series]]:
    """The rows from ``top`` on, with a cell that is merged downwards in each of its rows."""
    cells, counts = grid.cells.iloc[top:], {}
    downwards = [
        (first - top, last - top, at) for (first, at), (last, _) in grid.merges if top <= first < last
    ]
    for at in {at for _, _, at in downwards if at in cells}:
        values, counts[at] = cells[at].to_numpy(copy=True), pd.Series(1, index=cells.index)
        for first, last, _ in (merge for merge in downwards if merge[2] == at and merge[0] < len(values)):
            values[first : last + 1] = values[first]
            counts[at].iloc[first : last + 1] = len(values[first : last + 1])
        cells = cells.copy(deep=False)
        cells[at] = pd.Series(values, index=cells.index, dtype="object")
    return cells, counts


def _finished(sheet: Sheet) -> Sheet:
    """``sheet`` upright, without what is no row of its table, and with what its remarks say."""
    # A workbook's column of plain numbers or plain text is read many times faster once it has that type.
    columns = {at: without_blanks(column.infer_objects()) for at, column in sheet.cells.items()}
    cells = pd.DataFrame(columns, index=sheet.cells.index).dropna(how="all")
    refuse_further_tables(cells, sheet.headers, read_remarks(sheet.titles, sheet.headers), sheet.place)
    notes = find_notes(cells)
    cells = cells.drop(index=list(notes))
    names = [sheet.name, PurePath(sheet.file).stem]
    if turned := upright(sheet.headers, cells, sheet.titles, names, sheet.place):
        sheet = replace(sheet, headers=turned.headers, cells=turned.cells, origins=turned.origins, shared={})
    else:
        skipped = find_repeats(cells, sheet.headers)
        sheet = replace(sheet, cells=cells.drop(index=list(skipped)), skipped=skipped)

    if partial := next((note for note in notes.values() if is_of_some_rows(note, sheet.headers)), None):
        raise InputError(
            t(
                "{place}: the note {note!r} gives some rows another unit, currency or basis. "
                "Say that in a column (单位, 币种 or 报表类型), and remove the note.",
                place=sheet.place,
                note=partial,
            )
        )
    remarks = read_remarks(sheet.titles, sheet.headers).over(
        read_remarks(list(notes.values()), sheet.headers)
    )
    remarks = remarks.over(read_name(names[0], of_sheet=True)).over(read_name(names[1], of_sheet=False))
    headers = [
        replace(header, about=header.about.over(Qualifiers(unit=remarks.units.get(at))))
        for at, header in enumerate(sheet.headers)
    ]
    return replace(sheet, headers=headers, remarks=remarks)
