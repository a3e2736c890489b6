"""The rows among a table's that are none of its own: notes, totals and repeats of the header."""

import re
from collections.abc import Sequence

import pandas as pd

from kg.readers.cells import text, texts_of
from kg.readers.headers import Header
from kg.readers.qualifiers import normalised
from kg.readers.remarks import units_in
from kg.readers.vocabulary import WORDS, word

#: A total's label stands in one of the first few columns.
_LABEL_COLUMNS = 6


def find_repeats(cells: pd.DataFrame, headers: Sequence[Header]) -> dict[int, str]:
    """The rows that only say again what others do, each with the reason for leaving it out."""
    totals = dict.fromkeys(_totals(cells, headers), "it is a total of other rows")
    return totals | dict.fromkeys(_header_rows(cells, headers), "it repeats the header")


def find_notes(cells: pd.DataFrame) -> dict[int, str]:
    """The text of each footnote or remark, by row."""
    count = cells.notna().sum(axis="columns")
    last_full = count.index[count > 1].max() if (count > 1).any() else cells.index.max()
    # A list of two columns is all short rows, and only its edges are worth a look.
    short = count.index[count == 1] if cells.shape[1] > 1 else count.index[:0]
    edges = cells.index[:5].union(cells.index[-20:])
    notes: dict[int, str] = {}
    for row in short[:2000].union(edges[count[edges] <= 3]):
        line = normalised(",".join(text(cell) for cell in cells.loc[row].dropna()))
        alone = count[row] == 1
        goes_on = alone and row > last_full and any(earlier > last_full for earlier in notes)
        if (
            (word("note", line) and (alone or ":" in line))
            or goes_on
            or (alone and len(line) < 200 and units_in(line))
        ):
            notes[row] = line
    return notes


def _totals(cells: pd.DataFrame, headers: Sequence[Header]) -> list[int]:
    found: list[int] = []
    for at in cells.columns[:_LABEL_COLUMNS]:
        if headers[at].item == "summary":
            continue
        labels = texts_of(cells[at])
        labels = labels[labels.str.lower().str.contains(WORDS["row"]["total"].pattern)]
        found += [row for row, label in labels.items() if _is_total(label, at, cells.loc[row].dropna())]
    return found


def _is_total(label: str, at: int, row: pd.Series) -> bool:
    """A firm may be called Total. A total in English has only figures after its label."""
    after = row[row.index > at]
    return not label.isascii() or not any(re.search(r"[^\W\d]{4}", text(cell)) for cell in after)


def _header_rows(cells: pd.DataFrame, headers: Sequence[Header]) -> list[int]:
    named = [(at, header.text) for at, header in enumerate(headers) if header.text][:3]
    if not named:
        return []
    same = pd.concat([cells[at].eq(name) for at, name in named], axis="columns").all(axis="columns")
    return list(cells.index[same])
