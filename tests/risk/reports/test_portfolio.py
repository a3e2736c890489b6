import json
import re
import shutil
from dataclasses import replace
from datetime import date, timedelta
from io import BytesIO

import openpyxl
import pandas as pd
import pytest

from kg.errors import InputError
from kg.language import speaking
from risk import predictor_file, reports, runs
from risk.portfolio.scenario import SHIPPED
from risk.portfolio.settings import read_settings
from risk.reports.book import Book
from risk.reports.cached import CachedViews
from risk.reports.fund_glance import glance
from risk.reports.fund_losses import assess
from risk.reports.limit_checks import breaches
from risk.tasks import load_task
from tests.conftest import clear
from tests.kg.worlds import World
from tests.risk.reports.test_cascade import worth

DAY, BOUGHT, LATER = date(2021, 1, 1), date(2020, 1, 1), date(2024, 1, 1)
PDS = {
    "Parent": 0.02,
    "Child": 0.05,
    "Weak": 0.04,
    "Strong": 0.01,
    "Outside": 0.03,
    "Cut": 0.03,
    "Risky": 0.1,
}
SETTINGS = """
exchange_rates = { USD = 7 }
net_assets = { A = { 2020-12-31 = 2000, 2021-06-30 = 1e6 } }
simulation = { precision = 0.05 }
limits = [
    { by = "issuer", most = 0.1, except = ["Cut", "Not loaded"] },
    { by = "group", most = 0.14 },
    { by = "grade", below = "AA", most = 0.5, funds = "a" },
    { by = "industry", only = "coal", most = 0.05 },
]
"""


@pytest.fixture(scope="module")
def funds(scratch_server):
    """Parent owns Child. Weak guarantees Outside, whom we do not hold. Strong guarantees a bond of Weak."""
    graph, world = clear(scratch_server), World()
    worth(world, Parent=5000.0, Child=100.0, Weak=100.0, Strong=1e6, Outside=100.0)
    world.link("Parent", "OWNS", "Child", stake=0.8)
    world.link("Weak", "GUARANTEES", "Outside", amount=500.0)
    world.link("Parent", "IN_INDUSTRY", "Industry:coal", level=1)
    for fund, firm, bond, amount, terms in [
        ("A", "Parent", "P1", 200, {}),
        ("A", "Child", "C1", 100, {"name": "Child 次级债"}),
        ("A", "Weak", "W1", 150, {}),
        ("A", "Weak", "W2", 100, {"amount": 1000.0}),
        ("A", "Cut", "K1", 300, {}),
        ("A", "=Blank", "B1", 70, {}),
        ("B", "Risky", "R1", 50, {}),
        ("B", "Parent", "P0", 40, {"maturity": date(2020, 6, 1)}),
        ("B", "Failed", "F1", 10, {}),
    ]:
        world.link(firm, "ISSUED", world.node(f"Bond:{bond}", **{"maturity": LATER, **terms}))
        world.link(f"Portfolio:{fund}", "HOLDS", f"Bond:{bond}", amount=float(amount), known_from=BOUGHT)
    world.link("Strong", "GUARANTEES", "Bond:W2")
    for currency, firm in [("USD", "Strong"), ("EUR", "Risky")]:
        world.link("Portfolio:B", "HOLDS", firm, amount=10.0, currency=currency, known_from=BOUGHT)
    for grade, notch, day in [("AA+", 2, date(2019, 1, 1)), ("AA-", 4, date(2020, 6, 1))]:
        rating = world.node(f"Rating:long|{grade}", name=grade, scale="long", notch=notch)
        world.link("Cut", "RATED", rating, date=day, known_from=day, agency="x", kind="action")
    world.link(
        "Parent", "RATED", "Rating:long|AA+", date=BOUGHT, known_from=BOUGHT, agency="x", kind="action"
    )
    world.default("Failed", date(2020, 6, 1))
    world.write(graph)
    source = {"exported": DAY, "stated": True, "modified": 0.0, "state": "loaded", "findings": "[]"}
    source |= dict.fromkeys(["id", "name", "digest"], "statements") | {
        "columns": '{"Statement": ["net_assets"]}'
    }
    graph.store.write("CREATE (:CreditGraph:Source $source)", source=source)

    for day, pds in [(BOUGHT, PDS | {"Child": 0.01}), (DAY, PDS)]:
        scores = pd.DataFrame({"label": "Company", "id": list(pds), "pd": list(pds.values())})
        digest = graph.snapshot(day).fingerprint()
        run = runs.Run(
            model="gbdt", task="issuer-default", as_of=day, seed=0, fingerprint=digest, writes="pd"
        )
        run = runs.save(graph.home, run, {"scores": scores})
        # A model of another release: its scores count, and it cannot score again.
        (run.folder / predictor_file.FILE).write_text(json.dumps({"task": load_task().model_dump()}))
        (run.folder / "model").mkdir()
        (run.folder / "model" / "model.json").write_text('{"name": "gbdt"}')
        runs.publish(graph, run)
    (graph.home / "settings").mkdir()
    (graph.home / "settings" / "portfolio.toml").write_text(SETTINGS)
    yield graph
    shutil.rmtree(graph.home / "settings")


@pytest.fixture(scope="module")
def whole(funds):
    return reports.portfolio(funds, DAY)


def toml(folder, text):
    (folder / "mine.toml").write_text(text, encoding="utf-8")
    return folder / "mine.toml"


def test_each_position_loses_by_its_rank_its_guarantor_and_its_life(funds, whole):
    rows = whole.positions.dropna(subset="code").set_index("code")
    assert rows["expected_loss"].drop(["W2", "B1"]).to_dict() == pytest.approx(
        {"P1": 2.4, "C1": 3.75, "W1": 3.6, "K1": 5.4, "R1": 3, "P0": 0, "F1": 6}
    )
    assert 60 * 0.04 * 0.01 < rows.loc["W2", "expected_loss"] < 60 * 0.002
    assert rows.loc["P1", "lifetime_loss"] == pytest.approx(120 * (1 - 0.98**3), rel=0.002)
    assert (whole.total, whole.unscored, whole.summary()["foreign"]) == (1090, 70, {"EUR": 10})
    assert whole.expected_loss == reports.exposure(funds, DAY).expected_loss
    assert reports.exposure(funds, DAY, 0.5).holdings["loss_rate"].unique().tolist() == [0.5]


def test_each_stage_names_its_rule(whole):
    rows = whole.positions.dropna(subset="code").set_index("code")
    assert {code: (row.stage, row.rule) for code, row in rows.iterrows()} == {
        **dict.fromkeys(["P1", "W1", "W2"], (1, "no_rise")),
        **{"B1": (1, "no_pd"), "P0": (1, "repaid"), "F1": (3, "default")},
        **{"R1": (2, "pd_level"), "K1": (2, "downgrade"), "C1": (2, "pd_rise")},
    }
    assert rows.loc["K1", "rule_text"] == "Cut from AA+ to AA- since first held"
    assert rows.loc["K1", "provision"] == rows.loc["K1", "lifetime_loss"]
    assert rows.loc["P1", "provision"] == rows.loc["P1", "expected_loss"]


def test_every_table_adds_up_and_shows_what_has_no_pd(funds, whole):
    for table in (whole.issuers, whole.groups, whole.positions):
        sums = table[["amount", "unscored", "expected_loss", "var_99", "es_99"]].sum().tolist()
        assert sums == pytest.approx([1090, 70, whole.expected_loss, whole.var_99, whole.es_99], rel=1e-12)
    for table in (whole.funds, whole.stages):
        assert table[["unscored", "expected_loss"]].sum().tolist() == pytest.approx([70, whole.expected_loss])
    assert whole.issuers.set_index("name").loc["=Blank", ["expected_loss", "es_99"]].isna().all()
    own = reports.portfolio(funds, DAY, fund="b")
    assert whole.funds.set_index("fund").loc["B", ["var_99", "es_99"]].tolist() == [own.var_99, own.es_99]


def test_the_costliest_default_may_be_of_a_firm_that_we_do_not_hold(funds):
    found = reports.costliest(funds, DAY).set_index("name")
    assert found.loc["Outside", ["loss", "holding", "brings_down"]].tolist() == [90, 0, 1]
    assert found["loss"].to_dict() == {
        **{"Cut": 180, "Parent": 120, "Weak": 90, "Outside": 90},
        **{"Child": 75, "=Blank": 42, "Strong": 42, "Risky": 30},
    }
    for name in ("Outside", "Parent", "Child"):
        assert reports.what_if(funds, f"Company:{name}", DAY).our_loss == found.loc[name, "loss"]


def test_the_state_is_not_among_the_costliest_defaults(funds):
    book = Book.read(funds, DAY)
    rows = book.judged(book.held(), book.market).query("fund == 'A'")
    found = assess(book, rows.assign(is_state=rows["id"] == "=Blank"), book.market, "A")
    assert set(found.costliest["name"]) == {"Cut", "Parent", "Weak", "Outside", "Child"}
    assert "Of what has no PD, ¥70 is the state's own debt." in found.notes
    assert "not riskless" not in " ".join(found.notes)


def test_limits_are_against_the_net_assets_of_the_day(funds):
    found = breaches(CachedViews(funds), DAY, DAY)
    assert found[["limit", "subject", "share"]].to_numpy().tolist() == [
        ["industry", "coal", 0.1],
        ["issuer", "Weak", 0.125],
        ["group", "Cut", 0.15],
        ["group", "Parent", 0.15],
    ]
    assert found["text"][1] == "A has 12.5% of its net assets (¥250) in Weak; the issuer limit is 10%."
    assert "(¥300) in the group of Parent; the group limit" in found["text"][3]
    assert reports.limits(funds, DAY).query("limit == 'grade'")["amount"].item() == 720
    assert not reports.limits(funds, "2021-06-30")["breached"].any()
    assert reports.limits(funds, "2020-12-30").empty


def test_an_exempt_issuer_counts_only_against_a_limit_that_names_it(funds, tmp_path):
    assert "国家开发银行" in read_settings(funds.home).exempt.issuers
    text = """
    net_assets = { A = 2000, B = 2000 }
    exempt = { issuers = "Cut" }
    limits = [
        { by = "group", most = 0.14 },
        { by = "grade", below = "AA＋", most = 0.5, funds = "A" },
        { by = "issuer", only = "Company:Cut", most = 0.1 },
    ]
    """
    found = reports.portfolio(funds, DAY, settings=toml(tmp_path, text + "simulation = { precision = 0.5 }"))
    assert found.limits.query("subject == 'Cut'")["entry"].tolist() == [3]
    assert found.limits.query("limit == 'grade'")["amount"].item() == 420
    assert "USD 10 has no exchange rate, and counts against no limit." in found.notes


def test_ties_that_lower_the_tail_give_the_higher_figure(whole):
    ties = {"es_99_without": 900.0, "add": -50.0, "error": 5.0, "contagion_adds": -60.0}
    assert "would be higher, at ¥900" in " ".join(replace(whole, ties=ties).headlines())


def test_a_trade_is_tried_and_not_stored(funds):
    found = reports.portfolio(funds, DAY, fund="A", buy={"P1": "10元", "Company:Outside": 5}, sell={"W1": 50})
    assert found.total - found.base.total == -35
    assert found.expected_loss - found.base.expected_loss == pytest.approx(0.6 * (0.2 + 0.15 - 2))
    said = " ".join(found.headlines())
    assert "After the trades: A has 10.5% of its net assets (¥210) in Parent; the issuer limit" in said
    assert "3 new or deeper, 1 ended, 4 in all" in said
    assert reports.exposure(funds, DAY).total == 1090


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"buy": {"P1": 5}}, "Name it with --fund"),
        ({"fund": "C"}, "Choose from A, B"),
        ({"fund": "A", "sell": {"W1": 151}}, "holds 150 yuan"),
        ({"fund": "A", "buy": {"P0": 1}}, "has matured"),
        ({"fund": "A", "buy": {"P1": "lots"}}, "no amount"),
    ],
)
def test_a_trade_that_cannot_be_is_refused(funds, options, message):
    with pytest.raises(InputError, match=message):
        reports.portfolio(funds, DAY, **options)


def test_a_named_default_costs_what_the_what_if_says(funds, tmp_path):
    text = '[default]\nfirms = "Company:Outside"\n[worsen]\nindustry = "Coal"\ntimes = 2'
    found = reports.stress(funds, toml(tmp_path, text), DAY, fund="A")
    assert found.totals["certain_loss"] == reports.what_if(funds, "Company:Outside", DAY).our_loss
    rows = found.positions.set_index("code")
    assert rows.loc[["W1", "W2", "P1"], "expected_loss"].tolist() == pytest.approx(
        [90, 0.6, 120 * (1 - 0.98**2)]
    )
    assert rows.loc["W1", "stage"] == 3
    assert found.issuers.set_index("name").loc["Weak", ["base_pd", "pd"]].tolist() == [0.04, 1]
    assert "bring down Weak" in " ".join(found.effects)
    assert "keep their PDs" in " ".join(found.effects)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '[[default]]\ngroups = "Company:Child"\n[[default]]\nfirms = "Nobody"',
            "default 2: No firm is called",
        ),
        ('[default]\nfirms = "Company:Failed"', "default 1: Already in default"),
        ('[worsen]\nindustry = "steel"\ntimes = 2', "worsen 1: 'steel' is not known. Choose from coal"),
        (
            '[worsen]\nindustry = "coal"\nfirms = "Company:Weak"\ntimes = 2',
            "worsen 1: No firm is all of these",
        ),
        ('[worsen]\nfirms = "Company:=Blank"\ntimes = 2', "worsen 1: None of these firms has a PD"),
        ("[figures]\nchange = { revenue = -0.3 }", "figures 1: Run .* is from another release"),
        ("[level]\nyear = 2018", "level.year: No run has a record"),
    ],
)
def test_a_scenario_that_matches_nothing_is_an_error(funds, tmp_path, text, message):
    with pytest.raises(InputError, match=f"^mine.toml, {message}"):
        reports.stress(funds, toml(tmp_path, text), DAY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("net_assets = { C = 1e9 }", "net_assets.C: 'C' is not known"),
        ("net_assets = { A = 5 }", "net_assets.A: ¥5 is too little"),
        ('[limits]\nby = "industry"\nmost = 0.1\nonly = "cole"', "limits 1.only: 'cole' is not known"),
    ],
)
def test_a_limit_that_matches_nothing_is_an_error(funds, tmp_path, text, message):
    with pytest.raises(InputError, match=f"^mine.toml, {message}"):
        reports.limits(funds, DAY, settings=toml(tmp_path, text))


def test_an_override_counts_from_its_day_and_gives_a_pd_to_the_unjudged(funds):
    funds.note("Company:=Blank", "No accounts, but we know it", pd=0.2, author="a", as_of=DAY + timedelta(1))
    found = reports.portfolio(funds, DAY + timedelta(1), fund="A")
    assert found.unscored == 0
    assert found.issuers.set_index("name").loc["=Blank", "expected_loss"] == pytest.approx(70 * 0.6 * 0.2)
    assert "¥70 counts at our own overrides" in " ".join(found.notes)
    assert reports.exposure(funds, DAY).unscored == 70


def test_the_workbook_in_chinese(whole, tmp_path):
    with speaking("zh"):
        whole.save(tmp_path / "book.xlsx")
    book = openpyxl.load_workbook(BytesIO((tmp_path / "book.xlsx").read_bytes()))
    headings = [cell.value for sheet in book.worksheets[1:] for cell in sheet[1]]
    assert [text for text in headings if re.search("[a-z]{3}", text)] == []
    issuers = {row[0].value: row for row in book["分发行人"].iter_rows(min_row=2)}
    assert issuers["=Blank"][0].data_type == "s"
    assert sum(row[6].value or 0 for row in issuers.values()) == pytest.approx(whole.es_99)


def test_the_bands_of_the_chart_agree_with_the_value_at_risk(whole):
    bands = whole.bands
    assert bands["low"].iloc[0] == whole.totals["certain_loss"]
    assert (bands["chance"] >= 0).all()
    assert 0.999 - 1e-9 <= bands["chance"].sum() <= 1
    below, up_to = (bands.loc[bands[end] < whole.var_99, "chance"].sum() for end in ("high", "low"))
    assert below < 0.99 <= up_to + 1e-9


def test_a_glance_needs_no_simulation_and_its_ladder_adds_up(funds, whole):
    quick = glance(funds, DAY)
    assert (quick.total, quick.expected_loss, quick.unscored) == (whole.total, whole.expected_loss, 70)
    assert quick.limits()[0].equals(whole.limits)
    assert quick.ladder()[lambda sums: sums > 0].to_dict() == {
        "2 to 3 years": 970,
        "No known maturity": 70,
        "Taken as repaid": 40,
        "Issuer in default": 10,
    }
    assert quick.ladder().sum() == whole.total
    assert quick.rules()[0] == "At most 10% in each issuer (except Cut, Not loaded)"


def test_a_scenario_may_be_given_as_its_entries(funds, tmp_path):
    from_file = reports.stress(funds, toml(tmp_path, '[worsen]\nfirms = "Cut"\ntimes = 2'), DAY, fund="A")
    given = reports.stress(funds, {"worsen": {"firms": "Cut", "times": 2}}, DAY, fund="A")
    assert given.totals == pytest.approx(from_file.totals, nan_ok=True)
    (hit,) = given.hardest_hit().itertuples()
    assert (hit.name, hit.rise) == ("Cut", pytest.approx(300 * 0.6 * (1 - 0.97**2 - 0.03)))
    with pytest.raises(InputError, match=r"^'steel' is not known"):
        reports.stress(funds, {"worsen": {"industry": "steel", "times": 2}}, DAY)


def test_the_commands(funds, cli, tmp_path):
    def kg(*arguments):
        return cli("kg", *arguments, "--as-of", DAY, home=funds.home)

    found = json.loads(kg("stress", "largest-group", "--fund", "B", "--json").out)
    assert found["expected_loss"] > found["base"]["expected_loss"]
    assert sum(issuer["var_99"] or 0 for issuer in found["issuers"]) == pytest.approx(found["var_99"])
    assert "¥70 that cannot be judged" in kg("portfolio", "--fund", "A").out.splitlines()[1]
    assert "Outside" in kg("stress", "--reverse", "-o", tmp_path / "costliest.xlsx").out
    assert "Outside" in sum(openpyxl.load_workbook(tmp_path / "costliest.xlsx").active.values, ())
    assert kg("portfolio", "--init").out.strip() == str(funds.home / "settings" / "portfolio.toml")
    assert "Give each trade once" in kg("portfolio", "--buy", "P1").err


@pytest.mark.parametrize("name", SHIPPED)
def test_the_shipped_scenarios_lower_no_pd_on_the_generated_market(desk, name):
    found = reports.stress(desk, name, fund="Pension Mandate")
    issuers = found.issuers.dropna(subset="base_pd")
    assert (issuers["pd"] >= issuers["base_pd"]).all()
    assert found.expected_loss > found.base.expected_loss
    assert found.es_99 > found.base.es_99
    in_exposure = reports.exposure(desk).by("fund").set_index("fund").loc["Pension Mandate", "expected_loss"]
    assert found.base.expected_loss == pytest.approx(in_exposure, rel=1e-12)
