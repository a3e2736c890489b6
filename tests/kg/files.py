"""Small made-up files, and the graph as plain values to compare."""

import json
import textwrap
from pathlib import Path

import xlsxwriter

from kg.errors import InputError
from kg.loading import reading
from kg.loading.inputs import Options, find_inputs
from kg.values import plain

#: A small generated market, as the first release dumped it. See test_format_1.py.
FORMAT_1_DUMP = Path(__file__).parents[1] / "format-1.zip"


def write(folder, name, text, encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(textwrap.dedent(text).lstrip("\n").encode(encoding))
    return path


def workbook(folder, name, merged=(), **sheets):
    """``merged`` are ranges of the first sheet. A cell may be ``{"percent": 0.5}`` or ``(1.5, format)``."""
    with xlsxwriter.Workbook(folder / name, {"default_date_format": "yyyy-mm-dd"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for cells in merged if len(book.worksheets()) == 1 else ():
                sheet.merge_range(cells, "")
            for at, row in enumerate(rows):
                for column, cell in enumerate(row):
                    value, code = (cell["percent"], "0.00%") if isinstance(cell, dict) else (cell, None)
                    value, code = value if isinstance(value, tuple) else (value, code)
                    sheet.write(at, column, value, code and book.add_format({"num_format": code}))
    return folder / name


def read(given, *, as_of="2020-06-30", **options):
    """What one file claims, with no database. A file of no known kind raises, as a load of it does."""
    options = Options.parse(as_of=as_of, **options)
    (found,), _ = find_inputs([given], options)
    result = reading.read(found, options)
    if result.unknown:
        raise InputError(result.unknown)
    return result


def tables(given, **options):
    """The report on each table of one file."""
    return [account.closed() for account in read(given, **options).accounts]


def claimed(given, kind, *columns, **options):
    """The distinct, complete rows of some columns of one kind of claim."""
    rows = read(given, **options).claims[kind][list(columns)].dropna().drop_duplicates()
    return sorted(map(tuple, plain(rows.to_numpy(dtype="object").tolist())))


def all_claims(given, **options):
    return {
        kind: sorted(json.dumps(row, sort_keys=True) for row in plain(frame.to_dict("records")))
        for kind, frame in read(given, **options).claims.items()
    }


def rows(graph, cypher):
    return sorted(map(tuple, plain(graph.ask(cypher).rows)), key=repr)


def contents(graph):
    """Every fact in the graph with all its properties."""
    nodes = "MATCH (n:CreditGraph) WHERE n.known_from IS NOT NULL RETURN n"
    found = [
        *graph.ask(nodes).rows,
        *graph.ask("MATCH (a)-[r]->(b) RETURN a.uid, type(r), properties(r), b.uid").rows,
    ]
    return sorted(json.dumps(row, sort_keys=True) for row in plain(found))
