"""Loads as an analyst makes them, each with what the graph must then say.

A case in ``cases/`` has ``expect``, perhaps the day ``on`` which the graph is asked, and its loads. A load
has ``files`` or ``workbooks`` (whose first sheet may have ``merged`` cells), and perhaps ``as_of``, other
``options``, ``folder`` to load the whole folder, and words that it is ``refused`` or ``noted`` with.
"""

import tomllib
from datetime import date
from pathlib import Path

import pytest

from kg.errors import InputError
from tests.kg.files import workbook

DAY = "2024-06-30"
CASES = [
    case
    for path in sorted((Path(__file__).parent / "cases").glob("*.toml"))
    for case in tomllib.loads(path.read_text(encoding="utf-8"))["case"]
]
LIVE = "r.known_from <= $day AND coalesce(r.until > $day, true)"
#: Any other name is a figure of statements.
QUESTIONS = {
    "firms": "MATCH (c:Company) RETURN c.name",
    "defaulted": "MATCH (c:Company)-[:DEFAULTED]->() RETURN DISTINCT c.name",
    "held": f"MATCH ()-[r:HOLDS]->() WHERE {LIVE} RETURN sum(r.amount)",
    "funds": "MATCH (p:Portfolio) RETURN p.name",
    "guaranteed": f"MATCH ()-[r:GUARANTEES]->() WHERE {LIVE} RETURN sum(r.amount)",
    "dealings": f"MATCH ()-[r:RELATED_TO|SUPPLIES]->() WHERE {LIVE} RETURN r.amount",
    "stakes": f"MATCH ()-[r:OWNS]->() WHERE {LIVE} AND r.stake IS NOT NULL RETURN r.stake",
    "officers": f"MATCH (p)-[r:OFFICER_OF]->() WHERE {LIVE} RETURN p.name",
    "issued": "MATCH (:Company)-[:ISSUED]->(b:Bond) RETURN sum(b.amount)",
    "grade": f"MATCH (:Company)-[r:RATED]->(g) WHERE {LIVE} RETURN g.name ORDER BY r.date DESC LIMIT 1",
    "bond_grades": "MATCH (:Bond)-[:RATED]->(g) RETURN g.name",
    "scales": "MATCH (:Company)-[:RATED]->(g) RETURN DISTINCT g.scale",
    "known": "MATCH (s:Statement) RETURN toString(s.known_from)",
}


def write_files(folder, load):
    paths = [folder / name for name in load.get("files", {})]
    for path, text in zip(paths, load.get("files", {}).values(), strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
    for name, sheets in load.get("workbooks", {}).items():
        paths.append(workbook(folder, name, merged=load.get("merged", ()), **sheets))
    return [folder] if load.get("folder") else paths


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(graph, tmp_path_factory, case):
    folder = tmp_path_factory.mktemp("exports")
    for load in case["load"]:
        paths = write_files(folder, load)
        options = {"as_of": load.get("as_of", DAY), **load.get("options", {})}
        if "refused" in load:
            with pytest.raises(InputError, match=load["refused"]):
                graph.load(*paths, **options)
        else:
            notes = graph.load(*paths, **options).notes
            assert load.get("noted", "") in " ".join(notes)
    for question, expected in case["expect"].items():
        figure = f"MATCH (:Company)-[:REPORTED]->(s) WHERE s.{question} IS NOT NULL RETURN s.{question}"
        answer = graph.ask(QUESTIONS.get(question, figure), {"day": date.fromisoformat(case.get("on", DAY))})
        assert sorted(row[0] for row in answer.rows) == pytest.approx(expected), question
