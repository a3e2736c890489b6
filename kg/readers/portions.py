"""A very long table in portions, each with the header, so that a year of prices needs little memory."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO, StringIO
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from kg.readers.mapping import Mapping
from kg.readers.shapes import Unshaped, read_sheets
from kg.readers.sheets import Sheet, from_frame

_BYTES, _ROWS = 16 << 20, 400_000
#: So many rows show a table's headers.
_TOP = 100
#: Workbooks, and UTF-16, in which a line cannot be found by one byte.
_WHOLE = (b"PK", b"\xd0\xcf", b"\xff\xfe", b"\xfe\xff")


def is_long(content: bytes | pd.DataFrame) -> bool:
    if isinstance(content, pd.DataFrame):
        return len(content) > _ROWS
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        with suppress(pa.ArrowException, OSError):
            return pq.read_metadata(BytesIO(content)).num_rows > _ROWS
        return False
    return len(content) > _BYTES and not content.startswith(_WHOLE) and b"\n" in content[: _BYTES // 2]


def first_portion(data: bytes) -> bytes:
    """The whole lines with which a long text begins. Any other file comes whole."""
    return (
        data[: data.rfind(b"\n", 0, _BYTES) + 1] if not data.startswith(b"PAR1") and is_long(data) else data
    )


def portions(file: str, content: bytes | pd.DataFrame, mapping: Mapping) -> Iterator[Sheet]:
    """For a ``content`` that :func:`is_long`. Rows keep their numbers."""
    if isinstance(content, pd.DataFrame):
        frames = (content.iloc[start : start + _ROWS] for start in range(0, len(content), _ROWS))
        return _of_frames(file, frames, mapping)
    if content.startswith(b"PAR1"):
        batches = pq.ParquetFile(BytesIO(content)).iter_batches(_ROWS)
        return _of_frames(file, (batch.to_pandas(date_as_object=False) for batch in batches), mapping)
    return _of_text(file, content, mapping)


def _of_frames(file: str, frames: Iterator[pd.DataFrame], mapping: Mapping) -> Iterator[Sheet]:
    before = 0
    for frame in frames:
        texts = {name: of.categories.dtype for name, of in frame.dtypes.items() if of == "category"}
        plain = frame.astype({name: of for name, of in texts.items() if of == "str"})
        rule, notes = Unshaped(file, plain.head(_TOP)).rule(mapping)
        yield _moved(replace(from_frame(file, plain, rule), notes=notes), before)
        before += len(frame)


def _of_text(file: str, data: bytes, mapping: Mapping) -> Iterator[Sheet]:
    start, before, heading = 0, 0, b""
    while start < len(data):
        end = data.find(b"\n", start + _BYTES) + 1 or len(data)
        # A last portion of a few lines would have nothing to show its form by.
        end = len(data) if len(data) - end < _BYTES // 8 else end
        for sheet in read_sheets(file, heading + data[start:end], mapping):
            if not isinstance(sheet, Sheet) or sheet.addresses:
                return
            yield _moved(sheet, before)
            if not start:
                heading = _first_rows(data, min([*sheet.cells.index[:1], *sheet.skipped], default=1) - 1)
                before = -heading.count(b"\n")
        before += data.count(b"\n", start, end)
        start = end


def _first_rows(data: bytes, rows: int) -> bytes:
    """A header's cell may have several lines."""
    lines = StringIO(data[:200_000].decode("latin-1"), newline="").readlines()
    reader = csv.reader(lines)
    list(islice(reader, rows))
    return "".join(lines[: reader.line_num]).encode("latin-1")


def _moved(sheet: Sheet, by: int) -> Sheet:
    skipped = {row + by: reason for row, reason in sheet.skipped.items()}
    return replace(sheet, cells=sheet.cells.set_axis(sheet.cells.index + by), skipped=skipped)
