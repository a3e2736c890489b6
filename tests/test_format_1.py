"""What users stored in format 1 opens whole.

``format-1.zip`` must never be made again with later code. It was made with release 0.1.0 (commit 4e8724e),
and every figure below was read with that release:

1. ``kg.sample.write_market(folder, firms=70, seed=0)`` was loaded as of 2025-05-01, and then ``MISREAD``.
2. ``kg-train transd --dim 4 --epochs 2``, ``kg-train logistic`` and ``kg watchlist`` were run.
3. ``kg db dump`` wrote the archive, whose members were then deflated.

To keep it small, ``user.conf`` had ``db.tx_log.rotation.size=128k``. All its firms are invented.
"""

import json

import pytest

import kg
from kg.server import backup
from kg.server.local import LocalServer
from risk import embedding, reports, runs
from tests.kg.files import FORMAT_1_DUMP, contents, rows, write

#: Loaded as accounts.csv, in UTF-8. Format 1 missed the unit in the title, and took these sums for yuan.
MISREAD = """\
发债企业财务数据（万元）
公司名称,报告期,总资产,营业收入
青禾实业有限公司,2024-12-31,1500000,720000
白桥建材有限公司,2024-12-31,2500000,810000
"""
COUNTS = {
    "(x:Company)": 88,
    "(x:Bond)": 215,
    "(x:Statement)": 564,
    "(x:DefaultEvent)": 12,
    "(x:Run)": 2,
    "()-[x:GUARANTEES]->()": 89,
    "()-[x:OWNS]->()": 81,
    "()-[x:HOLDS]->()": 68,
    "()-[x:RATED]->()": 538,
    "()-[x:SCORED]->()": 60,
    "(x:Company) WHERE x.embedding IS NOT NULL": 86,
    "(x:Company) WHERE x.pd IS NOT NULL": 60,
}
RISKIEST = [
    ("Merrward Holdings", 0.13648961587950145),
    ("Kestholt Holdings", 0.13471477160294112),
    ("Pellion Heating", 0.11761731002969268),
]
RISK_RUN, EMBEDDING_RUN = "20270102-170125-logistic-1146", "20270102-170115-transd-e49a"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The restored workspace. The tests that change its facts come last."""
    server = LocalServer(tmp_path_factory.mktemp("format-1"))
    backup.restore(server, FORMAT_1_DUMP, replace=False)
    with kg.connect(server.home) as graph:
        yield graph
    server.stop()


def counts(graph):
    return {pattern: rows(graph, f"MATCH {pattern} RETURN count(x)")[0][0] for pattern in COUNTS}


def test_the_facts(old):
    assert counts(old) == COUNTS
    assert old.sources()["state"].tolist() == ["loaded"] * 13
    then = old.snapshot("2022-05-01")
    assert [len(then.nodes[label]) for label in ("Company", "Bond", "Statement")] == [85, 160, 384]
    assert str(old.snapshot().defaults_until) == "2025-05-01"
    assert not [finding for finding in old.check() if finding.kind == "leak"]


def test_the_scores_and_vectors(old):
    scored = old.ask("MATCH (c:Company) WHERE c.pd > 0 RETURN c.name, c.pd ORDER BY c.pd DESC LIMIT 3")
    assert list(map(tuple, scored.rows)) == RISKIEST
    ((vector,),) = rows(old, "MATCH (c:Company {name: 'Brightfen Capital'}) RETURN c.embedding")
    assert vector == pytest.approx([-7.2239647, -4.5563350, -0.8099946, 0.2079888])


def test_the_embedding_run_answers(old):
    (lead,) = embedding.missing_links(old, "Brightfen Capital", limit=1).itertuples()
    assert (lead.head, lead.score) == ("Tidemark Bank", pytest.approx(0.4474266, rel=1e-4))
    assert embedding.similar(old, "Brightfen Capital", 1)[0]["name"] == "Sablecairn Land"
    model, triples = embedding.Trained.load(runs.load(old.home, EMBEDDING_RUN)).to_pykeen()
    assert model.entity_representations[0]().shape == (triples.num_entities, 4)


def test_the_runs(old, cli):
    listed = json.loads(cli("kg", "runs", "--json", home=old.home).out)
    assert [(run["run"], run["current"]) for run in listed] == [(RISK_RUN, True), (EMBEDDING_RUN, True)]
    for name in (RISK_RUN, EMBEDDING_RUN):
        assert cli("kg", "runs", "show", name).code == 0
        assert cli("kg", "runs", "use", name).code == 0
    assert counts(old) == COUNTS


def test_the_watch_list_with_its_reasons(old):
    table = reports.watchlist(old).issuers
    assert list(zip(table["name"], table["pd"], strict=True))[:3] == RISKIEST
    assert table[["pd_60m", "implied_rating"]].isna().all(axis=None)
    assert table.loc[table["flag_text"].notna(), "on_watch"].all()
    assert "Short-term debt / assets: 58.1%" in table["reason_1"].iloc[0]
    assert [run.id for run in runs.list_runs(old.home)] == [RISK_RUN, EMBEDDING_RUN]


def test_a_new_file_loads_and_unloads(old, tmp_path):
    before = contents(old)
    text = "guarantor,guaranteed,amount,start\nPellion Heating,Newcomer Mills,5000000,2025-01-10\n"
    old.load(write(tmp_path, "new.csv", text), as_of="2025-05-01")
    assert counts(old) == COUNTS | {"(x:Company)": 89, "()-[x:GUARANTEES]->()": 90}
    old.unload("new.csv")
    assert contents(old) == before


def test_an_old_file_unloads(old):
    old.unload("generated-portfolios.csv")
    assert counts(old) == COUNTS | {"()-[x:HOLDS]->()": 0}


def test_loading_a_misread_file_again_reads_it_afresh(old, tmp_path):
    def misread():
        return [finding.subject for finding in old.check() if finding.kind == "misread"]

    assets = "MATCH ({name: '青禾实业有限公司'})-[:REPORTED]->(s) RETURN s.total_assets, s.history"
    assert "accounts.csv" in misread() and rows(old, assets) == [(1.5e6, None)]
    old.load(write(tmp_path, "accounts.csv", MISREAD))
    assert old.named("riskiest_issuers")["facts_changed"].unique().tolist() == [True]
    assert "accounts.csv" not in misread() and rows(old, assets) == [(1.5e10, None)]
    assert old.sources().query("name == 'accounts.csv'")["exported"].astype("str").tolist() == ["2025-05-01"]


def test_a_new_edition_ends_what_format_1_loaded(old, tmp_path):
    day = "2025-06-30"
    ties = old.snapshot(day).relation("GUARANTEES").query("tail_label == 'Company'")
    guarantor = ties["head"].value_counts().idxmax()
    kept = ties[ties["head"] == guarantor].head(1)[["head", "tail", "amount", "start", "end"]]
    text = kept.rename(columns={"head": "guarantor", "tail": "guaranteed"}).to_csv(index=False)
    old.load(write(tmp_path, "generated-guarantees.csv", text), as_of=day)
    left = old.snapshot(day).relation("GUARANTEES").query("tail_label == 'Company'")
    assert left.loc[left["head"] == guarantor, "amount"].tolist() == kept["amount"].tolist()
    assert len(ties) - len(left) == (ties["head"] == guarantor).sum() - 1 > 0
