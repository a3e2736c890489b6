"""The Data page: from a file that is refused to one that is loaded, and out again."""

import re
import tomllib
from string import Formatter
from zipfile import ZipFile

import psutil
import pytest
from playwright.sync_api import expect

from kg.language import CATALOGUES, speaking, t
from kg.readers.mapping import TableRule
from kg.readers.remembered import forget, remember, remembered
from kg.sample import AS_OF
from kg.server import backup
from risk import runs
from tests.kg.files import write
from tests.ui.explorer.browsing import HOSTILE, button, download, idle, links, menu, node, tab
from tests.ui.explorer.choosing import pick
from ui.explorer import advice


@pytest.fixture
def put_back(demo_graph):
    """Whatever a test leaves loaded, waiting or remembered is taken away."""
    before = set(demo_graph.sources()["id"])
    yield
    if added := set(demo_graph.sources()["id"]) - before:
        demo_graph.unload(*added)
    for key in remembered(demo_graph.home):
        forget(demo_graph.home, key)
    for path in [*demo_graph.home.glob("explorer/waiting/*"), *demo_graph.home.glob("explorer/waiting.json")]:
        path.unlink()


def drop(page, *files):
    idle(page).locator("input[type=file]").set_input_files(files)
    expect(page.locator("h3.kg-subject")).to_be_visible()
    idle(page)


def row(page, name):
    return page.get_by_role("row", name=name).first


def type_in(page, label, text):
    page.get_by_role("textbox", name=label).fill(text)
    page.keyboard.press("Enter")
    idle(page)


def test_a_refused_file_is_corrected_loaded_remembered_and_unloaded(
    visit, demo_graph, tmp_path, watch, put_back
):
    backed, guarantor = watch.issuers["name"][0], '"{}"'.format(HOSTILE.replace('"', '""'))
    rows = f"<b>增信方</b>,被担保方,担保金额,担保起始日\n{guarantor},{backed},5000,2024-01-02\n"
    page = visit("data")
    drop(page, write(tmp_path, "担保_3月.csv", rows))
    expect(page.get_by_role("alert")).to_contain_text(
        "Choose the kind of table, or what its columns are read as"
    )
    expect(row(page, "<b>增信方</b>")).to_contain_text("Not used")
    expect(row(page, "被担保方")).to_contain_text("Guaranteed party")
    pick(page, "Read as", "Guarantor")
    expect(page.get_by_role("alert")).to_contain_text(
        "row 2, column 担保金额: 5000 could be 元, 万元 or 亿元. Choose"
    )
    pick(page, "Unit", "Ten thousands (万)")
    expect(row(page, "担保金额")).to_contain_text("¥50m")
    expect(row(page, "Guarantees 1")).to_be_visible()
    assert "担保_3月.csv" not in list(demo_graph.sources()["name"])

    type_in(page, "Exported on", "2029")
    expect(page.get_by_role("alert")).to_contain_text("2029-12-31 is in the future")
    expect(button(page, "Load into the graph")).to_have_count(0)
    type_in(page, "Exported on", "2025-03-31")
    tab(page, "Files")
    idle(page).get_by_role("radio", name="中文").click()
    tab(page, "导入")
    expect(page.get_by_role("textbox", name="导出日期")).to_have_value("2025-03-31")
    expect(row(page, "担保金额")).to_contain_text("5,000万元")

    visit("data")
    expect(row(page, "A new file")).to_contain_text("2025-03-31")
    expect(button(page, "Load into the graph")).to_be_disabled()
    page.get_by_text("Load beside it anyway").click()
    button(idle(page), "Load into the graph").click()
    expect(page.get_by_text("The corrections of 担保_3月.csv are remembered")).to_be_visible()
    loaded = demo_graph.sources().set_index("name").loc["担保_3月.csv"]
    assert str(loaded["exported"]) == "2025-03-31"

    drop(page, write(tmp_path, "担保_4月.csv", rows.replace("5000", "7000")))
    expect(page.get_by_text("corrections remembered from 担保_3月.csv").first).to_be_visible()
    expect(row(page, "担保金额")).to_contain_text("¥70m")
    expect(page.get_by_text("A new edition of 担保_3月.csv of 2025-03-31")).to_be_visible()
    button(page, "Discard").click()
    tab(idle(page), "Remembered corrections")
    row(page, "担保金额 → Amount, Ten thousands").click()
    button(page, "Forget them").click()
    button(page, "Yes, go ahead").click()
    expect(page.get_by_text("None yet.")).to_be_visible()

    visit("chains", firm=HOSTILE, as_of=AS_OF)
    expect(node(page, HOSTILE)).to_be_visible()
    expect(page.locator("img[src=x], .kg-heading strong, .kg-heading a")).to_have_count(0)

    visit("data", tab="files", name="担保")
    links(page).click()
    button(page, "Unload this file").click()
    expect(
        page.get_by_text(re.compile("Unload 担保_3月.csv of 2025-03-31.*Firms: 1; Guarantees: 1"))
    ).to_be_visible()
    assert loaded["id"] in list(demo_graph.sources()["id"])
    button(page, "Yes, go ahead").click()
    expect(page.get_by_text("担保_3月.csv has been unloaded")).to_be_visible()
    assert loaded["id"] not in list(demo_graph.sources()["id"])
    tab(page, "Checks")
    findings = demo_graph.check()
    expect(page.get_by_text(findings[0].message if findings else "found nothing").first).to_be_visible()


def test_several_files_and_an_archive_have_a_control_for_each_refusal(visit, tmp_path, put_back):
    with ZipFile(tmp_path / "wind.zip", "w") as archive:
        archive.writestr("违约.csv", "issuer,default_date\nAcme,01/02/2020\n")
        archive.writestr("stakes.csv", "owner,owned,stake\nAcme,Bolt,0.6\n")
    page = visit("data")
    drop(page, tmp_path / "wind.zip", write(tmp_path, "supply.csv", "supplier,customer\nAcme,Bolt\n"))
    expect(page.get_by_role("alert")).to_contain_text("违约.csv, row 2, column default_date")
    expect(row(page, "default_date")).to_contain_text("Cannot be read")
    page.get_by_text("Currency, dates and other settings").click()
    pick(page, "Order of dates", "Day first: 31/01/2024")
    expect(row(page, "default_date")).to_contain_text("2020-02-01")
    expect(page.get_by_text("Newly in default: Acme")).to_be_visible()
    expect(page.get_by_role("row", name="A new file")).to_have_count(3)

    pick(page, "Edition", "A correction of a loaded file")
    expect(page.get_by_role("alert")).to_contain_text("Give the date of the wrong file under “Exported on”")
    row(page, "supply.csv").click()
    pick(idle(page), "Kind of table", "Skip this table")
    expect(row(page, "supply.csv")).to_contain_text("Skipped")
    button(page, "Discard").click()
    expect(page.get_by_text("before anything is written")).to_be_visible()


def test_training_keeps_its_choices_shows_on_models_and_can_be_stopped(visit, demo):
    before, page = runs.list_runs(demo.home), visit("data", tab="train", model="logistic", task="rating")
    button(page, "Start training").click()
    expect(button(page, "Stop")).to_be_visible()
    menu(page, "Models")
    expect(page.locator("h1")).to_have_text("Models")
    expect(page.get_by_text("Training logistic has run for")).to_be_visible()
    button(page, "Stop").click()
    expect(page.get_by_text("Training logistic was stopped")).to_be_visible()
    assert runs.list_runs(demo.home) == before and not list(demo.home.glob("runs/.unfinished*"))

    button(idle(page), "Train a model").click()
    button(page, "Start training").click()
    expect(page.get_by_text("Training logistic has finished")).to_be_visible(timeout=300_000)
    button(idle(page), "Dismiss").click()
    expect(page.get_by_text("has finished")).to_have_count(0)
    assert [(run.model, run.task) for run in runs.list_runs(demo.home) if run not in before] == [
        ("logistic", "rating")
    ]
    assert not [found.path for found in psutil.Process(demo.pid).memory_maps() if "libtorch" in found.path]


def test_a_backup_holds_the_remembered_corrections_and_the_page_goes_on(
    visit, demo, tmp_path, watch, put_back
):
    remember(demo.home, "a.csv", "", ["x", "y"], TableRule(kind="supply"))
    page = visit("data", tab="backups")
    button(page, "Back up now").click()
    expect(page.get_by_text("The backup is ready")).to_be_visible(timeout=300_000)
    backup._unpack(download(page, "Download"), tmp_path)
    assert remembered(tmp_path) == remembered(demo.home) != {}
    assert (tmp_path / "neo4j.dump").exists() and runs.list_runs(tmp_path)
    button(page, "Delete").click()
    button(page, "Yes, go ahead").click()
    expect(page.get_by_text("No backup has been made")).to_be_visible()
    menu(page, "Watch-list")
    expect(links(page).first).to_have_text(watch.issuers["name"][0])


def test_no_message_of_a_load_advises_an_option_where_the_page_has_a_control():
    def fields(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name}

    files = [CATALOGUES / f"{name}.toml" for name in ("loading", "reading", "prices")]
    texts = [text for path in files for text in tomllib.loads(path.read_text(encoding="utf-8"))]
    # The page never brings these about.
    texts = [
        text
        for text in texts
        if not re.search("^--as-of|^Nothing was written|^part, or|`kg (check|demo|query)", text)
    ]
    with advice.on_the_page():
        assert [text for text in texts if re.search("--[a-z]|in a mapping|`kg unload", t(text))] == []
        with speaking("zh"):
            assert [
                text for text in advice.WORDINGS if t(text).isascii() or re.search("--|映射", t(text))
            ] == []
    extras = {name for old, new in advice.WORDINGS.items() for name in fields(new) - fields(old)}
    assert extras == {"meaning", "choices"}
    said = "A back-test needs defaults on record. Load a default report with `kg load PATH`."
    assert advice.of_a_command(said).endswith("on the Data page.")
