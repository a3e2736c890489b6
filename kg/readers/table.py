"""A table of clean values, ready to be turned into claims."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pandas as pd

from kg.errors import InputError
from kg.language import t
from kg.readers.cells import CellError
from kg.readers.quantities import NUMERIC
from kg.readers.vocabulary import TYPES, expanded

DTYPES = {"date": "datetime64[s]", "flag": "boolean", **dict.fromkeys(NUMERIC, "float64")}
#: The fields that can say which firm a row is about.
FIRM = tuple(expanded(["firm"]))


class ColumnError(InputError):
    """A cell of the column with this ``header`` cannot be read."""

    header = ""


@dataclass(frozen=True)
class Table:
    kind: str
    place: str
    #: By field. The index is the row number that the user sees.
    values: pd.DataFrame
    #: Indicators by property name, and labels by their own name.
    figures: pd.DataFrame
    labels: pd.DataFrame
    #: The header over each field or figure.
    headers: Mapping[str, str]
    #: The day on which its "latest" columns stood so, if a header or a title gives one.
    day: pd.Timestamp | None = None
    #: Why a row gives no claim, by row. Turning the table into claims adds to it.
    skipped: dict[int, str] = field(default_factory=dict)
    #: Where each row comes from, if not from the row of that number.
    origins: Mapping[int, str] = field(default_factory=dict)
    #: Whether it is one of several that stand side by side in its sheet, so that a row may skip some.
    across: bool = False
    #: Whether the user vouches for figures that look impossible.
    trusted: bool = False

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> pd.Series:
        """A field's column; all missing if the table has none."""
        if name in self.values:
            return self.values[name]
        return pd.Series(index=self.values.index, dtype=DTYPES.get(TYPES[name], "str"))

    def rows(self, chosen: pd.Series) -> "Table":
        return replace(
            self, values=self.values[chosen], figures=self.figures[chosen], labels=self.labels[chosen]
        )

    def without(self, rows: pd.Series, reason: str) -> "Table":
        """The other rows. These are on record as skipped."""
        rows = rows.fillna(False).astype(bool)
        self.skipped.update(dict.fromkeys(rows.index[rows], reason))
        return self.rows(~rows) if rows.any() else self

    def refuse(self, wrong: pd.Series, name: str, problem: str) -> None:
        """Stop at the first row where ``wrong`` holds."""
        if wrong.any():
            with self.blaming(name):
                raise CellError(wrong.idxmax(), problem)

    def refuse_future(self, name: str) -> None:
        self.refuse(self[name] > pd.Timestamp.today(), name, t("it is in the future"))

    def require(self, *choices: str) -> None:
        """Stop at the first row that has none of these fields."""
        present = [name for name in choices if name in self] or [choices[0]]
        self.refuse(
            pd.concat([self[name] for name in present], axis="columns").isna().all(axis="columns"),
            present[0],
            t("it is empty. Fill it in or remove the row"),
        )

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        with blaming(self.place, self.headers.get(name, name), self.origins):
            yield


@contextmanager
def blaming(place: str, header: str, origins: Mapping[int, str]) -> Iterator[None]:
    """Raise a cell's error as one that says where the cell is."""
    try:
        yield
    except CellError as error:
        shown = " ".join(header.split())
        cell = (
            t("{column}, row {header}", column=origins[error.row], header=shown)
            if origins
            else t("row {row}, column {header}", row=error.row, header=shown)
        )
        fault = ColumnError(t("{place}, {cell}: {problem}.", place=place, cell=cell, problem=error))
        fault.header = header
        raise fault from error
