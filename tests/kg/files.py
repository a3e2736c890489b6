"""Small made-up files, and the graph as plain values to compare."""

import json
import textwrap
from pathlib import Path

import xlsxwriter

from kg.loading.inputs import Options, find_inputs
from kg.values import plain

#: A small generated market, as the first release dumped it. See test_format_1.py.
FORMAT_1_DUMP = Path(__file__).parents[1] / "format-1.zip"


def write(folder, name, text, encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(textwrap.dedent(text).lstrip("\n").encode(encoding))
    return path


def workbook(folder, name, **sheets):
    with xlsxwriter.Workbook(folder / name, {"default_date_format": "yyyy-mm-dd"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return folder / name


def read(given, *, as_of="2020-06-30", mapping=None, label=None):
    """What one file claims, with no database."""
    options = Options.parse(as_of=as_of, mapping=mapping, format=None, label=label, dry_run=False)
    (found,), _ = find_inputs([given], options)
    return found.read(options, [])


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
