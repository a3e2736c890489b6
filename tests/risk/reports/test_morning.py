"""Three generated months, lived a morning at a time: load, score, and read the digest.

To save time, the analyst skips most quiet mornings. She loads their files with the next day's, whose
digest then answers for them. With ``KG_EVERY_MORNING=1`` none is left out.
"""

import io
import json
import os
import shutil
from dataclasses import dataclass, field
from datetime import date, timedelta

import openpyxl
import pandas as pd
import pytest

import risk
from kg import sample
from kg.errors import InputError
from kg.language import speaking
from kg.schema import BESIDE_PD
from kg.store.reader import Reader
from risk import daily, runs
from risk.predictor import Predictor
from risk.reports import changes, score, score_history, watchlist
from risk.reports.morning.kinds import GRAVITIES
from risk.reports.morning.moves import PARTS
from tests.conftest import clear

MARKET = {"firms": 200, "seed": 0}
#: The item that each planted kind must make. The rest are our own trades, and issuers that we do not hold.
ITEMS = {
    "price_fall": "price_fall",
    "grave_event": "event",
    "event": "event",
    "downgrade": "downgrade",
    "default": "default",
    "accounts": "accounts",
    "guarantee": "guarantee",
}
DUE = ["maturity", "put"]

#: The days on which the test adds to the generated plot.
LATE_NEWS, OVERRIDE_ENDS = date(2025, 5, 14), date(2025, 5, 30)
WRONG_DEFAULT, UNLOAD = date(2025, 6, 10), date(2025, 6, 13)
TIGHT_LIMIT, RETRAINING = date(2025, 6, 30), date(2025, 7, 23)
ADDED = (LATE_NEWS, WRONG_DEFAULT, UNLOAD, OVERRIDE_ENDS, TIGHT_LIMIT, RETRAINING)
#: Quiet mornings that are always scored: after a weekend and a fall, and after a default.
QUIET = (date(2025, 5, 5), date(2025, 6, 19))
HOSTILE = '=cmd() <script>alert("票据逾期")</script>'


@dataclass
class Life:
    graph: object
    mornings: list
    #: Two held firms that the plot leaves alone.
    firms: list
    digests: dict = field(default_factory=dict)
    #: The digest of the morning whose file was wrong, before its correction came.
    mistaken: object = None

    def items(self, day, *kinds):
        return self.digests[day].items.query("kind in @kinds")


def named(name, /, **columns):
    frame = pd.DataFrame(columns)
    frame.attrs["name"] = name
    return frame


@pytest.fixture(scope="module")
def life(scratch_server, tmp_path_factory):
    yield lived(clear(scratch_server), tmp_path_factory.mktemp("mornings"))
    shutil.rmtree(scratch_server.home / "settings")


def lived(graph, folder):
    graph.load(*sample.write_market(folder / "market", **MARKET), as_of=sample.AS_OF)
    risk.train(graph, "logistic", folds=2)
    mornings = sample.write_mornings(folder, days=91, **MARKET)
    cast = {plant.firm for morning in mornings for plant in morning.planted + morning.mistaken}
    held = graph.query(
        "MATCH (c:Company)-[:ISSUED]->(b)<-[h:HOLDS]-() WHERE h.until IS NULL AND c.flags = [] "
        "AND b.maturity > date('2026-01-01') RETURN DISTINCT c.name AS name ORDER BY name"
    )
    life = Life(graph, mornings, [name for name in held["name"] if name not in cast][:2])
    graph.note(life.firms[0], "Weak owner", pd="5%", until=OVERRIDE_ENDS - timedelta(1), as_of=sample.AS_OF)
    files = []
    for morning in mornings:
        files += morning.files
        if morning.planted or morning.day in (*ADDED, *QUIET) or os.environ.get("KG_EVERY_MORNING"):
            live(life, morning, files)
            files = []
    return life


def live(life, morning, files):
    graph, day = life.graph, morning.day
    if day == LATE_NEWS:
        files.append(named("news", company=life.firms[:1], date=[day - timedelta(10)], headline=[HOSTILE]))
    if day == WRONG_DEFAULT:
        files.append(named("wrong", issuer=life.firms[1:], default_date=[day]))
    if day == UNLOAD:
        graph.unload("wrong")
    if day == TIGHT_LIMIT:
        (graph.home / "settings").mkdir(exist_ok=True)
        fund = graph.query("MATCH (f:Portfolio) RETURN min(f.name) AS name")["name"].item()
        (graph.home / "settings" / "portfolio.toml").write_text(f'[net_assets]\n"{fund}" = 6e8\n')
    graph.load(*files, as_of=day)
    if day == RETRAINING:
        risk.train(graph, "agency", folds=2)
    if morning.corrections:
        score(graph, day)
        life.mistaken = changes(graph, as_of=day)
        graph.load(*morning.corrections, edition="correction")
    score(graph, day)
    life.digests[day] = changes(graph, as_of=day)


def test_every_planted_event_is_in_its_days_digest(life):
    seen = set()
    for morning in life.mornings:
        for plant in morning.planted:
            items = life.digests[morning.day].items.query("name == @plant.firm and kind not in @DUE")
            if plant.concerns == "none":
                assert items.empty, plant
            elif plant.kind in ITEMS:
                item = next(items[items["kind"] == ITEMS[plant.kind]].itertuples())
                assert (item.date.date(), item.late) == (morning.day, False)
                assert (item.holding > 0) == (item.relation == "held") == (plant.concerns == "held")
                seen.add((plant.kind, plant.concerns))
    assert {kind for kind, _ in seen} == set(ITEMS)
    assert {concern for _, concern in seen} == {"held", "group", "guarantor"}


def test_a_quiet_days_digest_is_empty(life):
    eventful = {*ADDED, *(morning.day for morning in life.mornings if morning.planted)}
    quiet = [digest for day, digest in life.digests.items() if day not in eventful]
    told = pd.concat(digest.items for digest in quiet)
    assert told.query("kind not in @DUE")[["date", "name", "text"]].to_numpy().tolist() == []
    assert any(digest.headline() == "Nothing has changed." for digest in quiet)


def test_each_bond_of_a_held_firm_is_told_once_a_month_before_it_falls_due(life):
    told = pd.concat(digest.items for digest in life.digests.values()).query("kind == 'maturity'")
    due = life.graph.query(
        "MATCH (c:Company)-[:ISSUED]->(b:Bond) WHERE date('2025-05-31') < b.maturity <= date('2025-08-31') "
        "AND NOT (b)-[:DEFAULTED]->() RETURN b.id AS code, b.maturity AS maturity, "
        "EXISTS { (c)-[:ISSUED]->()<-[h:HOLDS]-() WHERE h.until IS NULL AND h.known_from < "
        "date('2025-06-01') } AS held"
    ).set_index("code")
    assert set(due.index[due["held"]]) <= set(told["code"]) and told["code"].is_unique
    assert set(pd.to_datetime(told["code"].map(due["maturity"])) - told["date"]) == {pd.Timedelta(days=30)}


def test_each_digest_begins_where_the_last_ended_and_is_in_order(life):
    days = list(life.digests)
    assert [digest.since for digest in life.digests.values()] == [sample.AS_OF, *days[:-1]]
    for day, digest in life.digests.items():
        assert (digest.items["date"] <= pd.Timestamp(day)).all()
        order = list(
            zip(digest.items["gravity"].map(list(GRAVITIES).index), -digest.items["holding"], strict=True)
        )
        assert order == sorted(order)


def test_a_past_morning_takes_back_nothing_that_came_or_went_later(life):
    """The late news dates from the first of these starts, which was never scored."""
    for since, day in (("2025-05-04", date(2025, 5, 5)), (WRONG_DEFAULT, WRONG_DEFAULT)):
        assert "withdrawn" not in set(changes(life.graph, since, as_of=day).items["kind"])


@pytest.mark.parametrize("day", ["2025-05-05", "2025-05-21", "2025-06-04"])
def test_no_later_fact_shows_in_an_earlier_digest(life, day):
    """The news that was loaded late dates from the first of these periods."""
    then, again = life.digests[date.fromisoformat(day)], changes(life.graph, as_of=day)
    assert (again.since, again.held) == (then.since, then.held)
    pd.testing.assert_frame_equal(again.items, then.items)


def test_news_that_is_loaded_late_is_told_on_that_morning_alone(life):
    found = [
        (day, item) for day, digest in life.digests.items() for item in digest.items.itertuples() if item.late
    ]
    assert [(day, item.name, item.date.date()) for day, item in found] == [
        (LATE_NEWS, life.firms[0], LATE_NEWS - timedelta(10))
    ]


def test_a_correction_replaces_the_mistake(life):
    (morning,) = (morning for morning in life.mornings if morning.corrections)
    assert life.mistaken.items.query("kind == 'downgrade'")["name"].tolist() == [morning.mistaken[0].firm]
    assert life.items(morning.day, "downgrade")["name"].tolist() == [morning.planted[0].firm]
    assert morning.mistaken[0].firm not in set(life.items(morning.day, "pd_move", "withdrawn")["name"])


def test_an_unloaded_default_is_taken_back_and_its_days_scores_stay(life):
    first = life.digests[WRONG_DEFAULT].items.iloc[0]
    assert (first["name"], first["kind"], first["gravity"]) == (life.firms[1], "default", "critical")
    assert life.items(UNLOAD, "withdrawn")["name"].tolist() == [life.firms[1]]
    days = set(score_history(life.graph, life.firms[1])["date"].dt.date)
    assert days == {day for day in (sample.AS_OF, *life.digests) if not WRONG_DEFAULT <= day < UNLOAD}
    assert changes(life.graph, as_of=WRONG_DEFAULT).items.query("kind == 'default'").empty


def test_an_override_that_runs_out_and_a_new_breach_are_told_once(life):
    told = pd.concat(digest.items.assign(day=day) for day, digest in life.digests.items())
    expired, breaches = (told[told["kind"] == kind] for kind in ("override_expired", "breach"))
    assert expired[["day", "name"]].to_numpy().tolist() == [[OVERRIDE_ENDS, life.firms[0]]]
    assert "5.00%" in expired["text"].item() and "Weak owner" in expired["text"].item()
    assert breaches["day"].min() == TIGHT_LIMIT and breaches["name"].is_unique
    assert any("Limits in breach" in note for note in life.digests[RETRAINING].notes)


def test_the_parts_of_a_move_add_up_and_name_its_cause(life):
    moves = pd.concat(life.items(day, "pd_move").assign(day=day) for day in life.digests)
    assert moves[PARTS].sum(axis=1).tolist() == pytest.approx((moves["pd"] - moves["previous_pd"]).tolist())
    causes = moves.assign(cause=moves[PARTS].abs().idxmax(axis=1)).set_index("day")
    assert set(causes.loc[[date(2025, 5, 16)], "cause"]) == {"own"}
    assert set(causes.loc[[date(2025, 5, 21)], "cause"]) == {"neighbours"}
    assert (causes.loc[[RETRAINING], "model"] != 0).any()
    assert (causes.drop(RETRAINING)["model"] == 0).all()
    assert len(life.items(RETRAINING, "model")) == 1
    assert max(len(life.items(day, "market_level")) for day in life.digests) == 1


def test_a_long_period_loses_nothing(life):
    whole = changes(life.graph, sample.AS_OF).items
    planted = {
        (plant.firm, ITEMS[plant.kind])
        for morning in life.mornings
        for plant in morning.planted
        if plant.kind in ITEMS and plant.concerns != "none"
    }
    assert planted <= set(zip(whole["name"], whole["kind"], strict=True))


def test_one_funds_digest_is_a_part_of_the_whole(life):
    day, fund = date(2025, 5, 2), life.graph.query("MATCH (f:Portfolio) RETURN min(f.name) AS n")["n"].item()
    whole, part = life.digests[day], changes(life.graph, fund=fund.upper(), as_of=day)
    assert part.fund == fund and 0 < part.held < whole.held
    assert set(part.items["name"]) <= set(whole.items["name"])
    with pytest.raises(InputError, match=f"Choose from .*{fund}"):
        changes(life.graph, fund="Nobody's")


def on_nodes(graph):
    properties = ", ".join(f"c.{name} AS {name}" for name in ("id", "pd", *BESIDE_PD, "scored_on"))
    return graph.query(f"MATCH (c:Company) WHERE c.pd IS NOT NULL RETURN {properties} ORDER BY id").set_index(
        "id"
    )


def test_the_nodes_the_list_and_the_query_agree(life):
    graph, last = life.graph, life.mornings[-1].day
    nodes, listed = on_nodes(graph), watchlist(graph, train=False).issuers.set_index("id").sort_index()
    assert nodes[["pd", *BESIDE_PD]].to_dict() == listed[["pd", *BESIDE_PD]].to_dict()
    riskiest = graph.named("riskiest_issuers", limit=1000)
    assert riskiest["pd"].tolist() == sorted(nodes["pd"], reverse=True)
    assert {*nodes["scored_on"], *riskiest["scored_as_of"]} == {last} and not riskiest["facts_changed"].any()
    plants = {plant.kind: plant.firm for morning in life.mornings for plant in morning.planted}
    assert plants["new_issuer"] in set(riskiest["name"]) and plants["default"] not in set(listed["name"])
    assert len(runs.list_runs(graph.home)) == 2


def test_scoring_again_or_a_past_day_moves_nothing(life, monkeypatch):
    graph, last = life.graph, life.digests[life.mornings[-1].day]
    nodes, entries = on_nodes(graph), daily.entries(graph.home)
    sunday = date(2025, 7, 27)
    assert not score(graph, sunday).on_nodes and not score(graph, RETRAINING).on_nodes
    assert score(graph, last.as_of).on_nodes
    assert [entry.day for entry in daily.entries(graph.home)[len(entries) :]] == [sunday]
    assert on_nodes(graph).equals(nodes)
    # What the morning kept is all that its digest needs.
    monkeypatch.delattr(Predictor, "load")
    monkeypatch.delattr(Reader, "nodes")
    again = changes(graph, as_of=last.as_of)
    assert again.since == last.since and again.items.equals(last.items)


def test_the_forms_of_a_digest(life, cli, tmp_path):
    digest, when = life.digests[LATE_NEWS], ("--as-of", LATE_NEWS)
    files = ("-o", tmp_path / "d.html", "-o", tmp_path / "d.xlsx")
    done = cli("kg", "changes", *when, *files, "--json", "--fail-on", "grave", home=life.graph.home)
    assert done.code == 3
    assert [item["text"] for item in json.loads(done.out)] == digest.items["text"].tolist()
    assert {"name", "kind", "date", "text", "holding"} <= json.loads(done.out)[0].keys()
    page = (tmp_path / "d.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and not any(tag in page for tag in ("<script", "<style", "http:", "src="))
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "d.xlsx").worksheets[0] for cell in row]
    assert {cell.data_type for cell in cells if HOSTILE in str(cell.value)} == {"s"}
    done = cli("kg", "changes", *when, "--fail-on", "critical")
    assert done.code == 0 and life.firms[0] in done.out and "[loaded late]" in done.out
    with speaking("zh"):
        chinese = changes(life.graph, as_of="2025-05-21")
        assert "于 2025-05-21 违约" in chinese.to_html() and "同属一个集团" in chinese.to_html()
        assert openpyxl.load_workbook(io.BytesIO(chinese.to_xlsx())).sheetnames == [
            "变化",
            "违约概率变动",
            "摘要",
        ]


def test_another_run_takes_the_nodes_and_the_history_outlives_every_run(life):
    graph, firm = life.graph, life.firms[0]
    history, first = score_history(graph, firm), runs.list_runs(graph.home)[-1]
    runs.publish(graph, first)
    assert on_nodes(graph)["pd"].to_dict() == first.table("scores").set_index("id")["pd"].to_dict()
    assert set(graph.named("riskiest_issuers")["scored_as_of"]) == {sample.AS_OF}
    runs.prune(graph, keep=0)
    assert score_history(graph, firm).equals(history)
    assert score_history(graph, firm, "2025-05-05")["date"].dt.day.tolist() == [1, 2, 5]


def test_a_firm_that_is_renamed_has_no_news_and_keeps_its_history(life):
    graph, day, old = life.graph, date(2025, 8, 4), life.firms[0]
    score(graph)
    days = score_history(graph, old)["date"].tolist()
    graph.load(named("names", name=["Phoenix Holdings"], former_names=[old]), as_of=day)
    items = changes(graph, as_of=day).items
    assert items.query("name in [@old, 'Phoenix Holdings'] and kind not in @DUE").empty
    assert score_history(graph, "Phoenix Holdings")["date"].tolist() == days
