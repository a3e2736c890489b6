"""Files as sheets of raw cells under a header, without the titles, unit rows and footers around them."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from io import StringIO
from itertools import islice
from pathlib import Path

import pandas as pd
from charset_normalizer import from_path
from pyarrow import ArrowException
from python_calamine import CalamineError, CalamineWorkbook

from kg.errors import InputError
from kg.readers.cells import text, without_blanks
from kg.readers.headers import Header, parse_header
from kg.readers.mapping import Mapping, TableRule
from kg.readers.units import Unit, parse_unit
from kg.readers.vocabulary import folded

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (*WORKBOOKS, ".csv", ".tsv", ".txt", ".parquet", ".arff")

_HEADER_WITHIN = 50
_NOTE = re.compile(
    r"(数据来源|资料来源|来源|注|备注|说明|导出|制表|#|(data )?source|notes?\b|exported|generated)", re.I
)
_TOTAL = re.compile(r"(合计|总计|(grand )?totals?|sum)[:：]?", re.I)


@dataclass(frozen=True)
class Sheet:
    file: str
    #: Empty for a format with no sheets.
    name: str
    headers: list[Header]
    #: Columns by position; the index is the row number that the user sees.
    cells: pd.DataFrame
    rule: TableRule
    #: What a title such as 单位：万元 says of all money.
    unit: Unit | None = None
    #: Whether its separator is one that goes with decimal commas.
    continental: bool = False

    @property
    def place(self) -> str:
        return f"{self.file}, sheet {self.name}" if self.name else self.file


def read_sheets(path: Path, mapping: Mapping) -> Iterator[Sheet]:
    """Each sheet of a file that has any cell."""
    suffix, rule = path.suffix.lower(), mapping.rule(path.name, "")
    try:
        if suffix in WORKBOOKS:
            with CalamineWorkbook.from_path(path) as book:
                for name in book.sheet_names:
                    if rows := book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                        skip_empty_area=False
                    ):
                        yield _from_grid(
                            path.name, name, pd.DataFrame(rows, dtype="object"), mapping.rule(path.name, name)
                        )
        elif suffix == ".parquet":
            yield from_frame(path.name, pd.read_parquet(path), rule)
        elif suffix == ".arff":
            from scipy.io.arff import loadarff

            yield from_frame(path.name, pd.DataFrame(loadarff(path)[0]), rule)
        else:
            yield _from_text(path, rule)
    except (
        CalamineError,
        ArrowException,
        csv.Error,
        OSError,
        ValueError,
        NotImplementedError,
        StopIteration,
    ) as error:
        cause = " ".join(str(error).split()).rstrip(".") or "it ends too early"
        raise InputError(
            f"{path.name} cannot be read as {suffix or 'text'}: {cause}. Export or save it again."
        ) from error


def from_frame(file: str, frame: pd.DataFrame, rule: TableRule) -> Sheet:
    frame = frame.reset_index(drop=not any(frame.index.names))
    frame = frame.astype(
        {name: "object" for name, of in frame.dtypes.items() if isinstance(of, pd.CategoricalDtype)}
    )
    cells = frame.set_axis(range(frame.shape[1]), axis="columns").set_axis(range(1, len(frame) + 1))
    return _trimmed(Sheet(file, "", [parse_header(str(name)) for name in frame.columns], cells, rule))


def read_text(path: Path) -> str:
    match = from_path(path, cp_isolation=["utf_8", "gb18030", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise InputError(
            f"{path.name} is not text in UTF-8, GB18030, UTF-16 or Windows-1252. Save it as UTF-8."
        )
    return str(match)


def _from_text(path: Path, rule: TableRule) -> Sheet:
    content = read_text(path)

    def opening(separator: str) -> list[list[str]]:
        return list(
            islice(csv.reader(StringIO(content[:200_000], newline=None), delimiter=separator), _HEADER_WITHIN)
        )

    def fit(separator: str) -> tuple[int, int]:
        return max(((_score(row, rule), len(row)) for row in opening(separator)), default=(0, 1))

    separator = max(",\t;|", key=fit)
    width = max(map(len, opening(separator)), default=0) + 1
    grid = pd.read_csv(
        StringIO(content),
        sep=separator,
        names=range(width),
        dtype="str",
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=separator != "\t",
    )
    sheet = _from_grid(path.name, "", grid, rule)
    last = max((at for at, header in enumerate(sheet.headers) if header.text), default=width)
    if len(spilled := sheet.cells.iloc[:, last + 1 :].dropna(how="all")) and any(
        h.known for h in sheet.headers
    ):
        raise InputError(
            f"{path.name}, row {spilled.index[0]}: it has more cells than the header. "
            f"Put quotes round any value that holds {separator!r}."
        )
    return replace(sheet, continental=separator == ";")


def _score(row: Sequence[object], rule: TableRule) -> int:
    """How many different headers that we know stand in a row."""
    cells = {cell for cell in row if isinstance(cell, str) and 0 < len(cell) < 200}
    return sum(folded(cell) in rule.columns or parse_header(cell).known for cell in cells)


def _from_grid(file: str, name: str, grid: pd.DataFrame, rule: TableRule) -> Sheet:
    grid = grid.set_axis(range(1, len(grid) + 1))
    top = [
        [text(cell) for cell in row] for row in grid.head(_HEADER_WITHIN).fillna("").to_numpy().tolist()
    ] or [[]]
    scores = [(_score(row, rule), sum(map(bool, row))) for row in top]
    best = max(scores)[0]
    # CSMAR gives a row of codes, a row of names and a row of units; any of them may be the one we know best.
    at = (
        scores.index(max(scores))
        if best < 2
        else next(i for i, (score, _) in enumerate(scores) if score == best)
    )
    headers = [parse_header(cell) for cell in top[at]]
    titles = (
        re.search(r"(?:单位|units?)\s*[:：]([^,，;；)）]+)", cell, re.I) for row in top[:at] for cell in row
    )
    unit = next((parse_unit(found[1]) for found in titles if found), None)
    for row in top[at + 1 : at + 3]:
        units = [parse_unit(cell) for cell in row]
        if any(units) and all(u or not cell.strip("-—") for u, cell in zip(units, row, strict=True)):
            headers = [replace(h, unit=h.unit or u) for h, u in zip(headers, units, strict=True)]
        elif _is_second_header(row, top[at], rule):
            headers = [
                h if h.known or not cell else parse_header(cell) for h, cell in zip(headers, row, strict=True)
            ]
        else:
            break
        at += 1
    return _trimmed(Sheet(file, name, headers, grid.iloc[at + 1 :], rule, unit))


def _is_second_header(row: list[str], first: list[str], rule: TableRule) -> bool:
    translated = "".join(row).isascii() != "".join(first).isascii()
    return translated and _score(row, rule) >= 2 and not any(re.match(r"-?\d", cell) for cell in row)


def _trimmed(sheet: Sheet) -> Sheet:
    """``sheet`` without blank rows, notes, totals and repeats of its header."""
    cells = pd.DataFrame(
        {at: without_blanks(column) for at, column in sheet.cells.items()}, index=sheet.cells.index
    )
    filled = cells.notna()
    count = filled.sum(axis="columns")
    cells, filled, count = cells[count > 0], filled[count > 0], count[count > 0]

    def leading(rows: pd.Index, test: Callable[[str], object]) -> list[int]:
        first = filled.loc[rows].idxmax(axis="columns") if len(rows) else pd.Series()
        return [row for row, at in first.items() if test(text(cells.at[row, at]))]

    edges = cells.index[:5].union(cells.index[-20:])
    dropped = leading(edges[count[edges] <= 2], _NOTE.match) + leading(edges, _TOTAL.fullmatch)
    named = [(at, header.text) for at, header in enumerate(sheet.headers) if header.text][:3]
    repeats = (
        pd.concat([cells[at].eq(name) for at, name in named], axis="columns").all(axis="columns")
        if named
        else None
    )
    cells = cells if repeats is None else cells[~repeats]
    return replace(sheet, cells=cells.drop(index=dropped, errors="ignore"))
