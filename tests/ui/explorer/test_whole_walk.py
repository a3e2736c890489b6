"""Every page and tab, in Chinese and at a past date, before and after later facts of every kind."""

import getpass
import re
from difflib import unified_diff

import pytest

from kg.sample import AS_OF
from kg.schema import NODES
from risk.models import EMBEDDING_MODELS, MODELS
from tests.ui.explorer import later, walking

#: These views are about the workspace as it is now: what is loaded, and what is wrong with it.
UNDATED = {("/data", "文件"), ("/data", "检查")}
#: What a Chinese analyst writes in Latin letters too, besides capitals such as AUC and AA+.
BORROWED = {"Cypher", "Excel", "Word", "Parquet", "Altman", "Brier", "Hits", "Ctrl", "Enter", "bp", "VaR"}
UNFORMATTED = re.compile(r"(?<![\w.-])(\d{5,}|\d+\.\d{5,}|[\d.]+e[+-]\d+|2,0[12]\d(?=\s*年|$))(?![\w-])")


@pytest.fixture(scope="module")
def walks(demo, demo_graph, watch, browser_context, tmp_path_factory):
    """The texts of every view: before, after, and of the later day itself."""
    held = watch.issuers[watch.issuers["holding"] > 0]
    firm = next(f for f in held.itertuples() if len(demo_graph.chains(f.name, as_of=AS_OF).exposed) > 2)
    other, failing = [name for name in held["name"] if name != firm.name][:2]
    newest = "MATCH (:Company {id: $id})-[:ISSUED]->(b) RETURN b.code ORDER BY b.maturity DESC"
    bond = demo_graph.ask(newest, {"id": firm.id}).rows[0][0]
    folder, about = tmp_path_factory.mktemp("later"), {"lang": "zh", "firm": f"Company:{firm.id}"}

    def walk():
        found = [walking.read(page, path, as_of=AS_OF, **about) for path in walking.paths(page)]
        return {view: texts for views in found for view, texts in views.items()}

    # One piece of news makes the demo's day a past one.
    first = {
        "first": ("company,date,headline", f"{watch.issuers['name'].iloc[-1]},2025-05-06,Chairman resigned")
    }
    with later.loaded(demo_graph, folder, first, "2025-05-06"), browser_context.new_page() as page:
        page.goto(f"{demo.url}/?lang=zh&as_of={AS_OF}")
        before = walk()
        with later.everything(demo_graph, folder, firm.name, other, failing, bond):
            after = walk()
            page.goto(f"{demo.url}/company?lang=zh&firm=Company:{firm.id}")
            now = walking.idle(page).get_by_test_id("stMain").inner_text()
    return before, after, now


def test_no_view_of_a_past_day_changes_when_later_facts_arrive(walks):
    before, after, now = walks
    assert "Renamed Later" in now
    assert len(before) > 30
    changes = [
        line
        for view in {**before, **after}
        if view[:2] not in UNDATED
        for line in unified_diff(words(before, view), words(after, view), " ".join(view), n=1, lineterm="")
    ]
    assert not changes, "\n".join(changes)


def words(walk, view):
    return [text for text, _ in walk.get(view, [])]


def test_chinese_views_have_no_english_raw_name_or_bare_number(walks, demo):
    """A field's name is English too. What the loaded files say stays in their language."""
    files = list(demo.home.glob("generated-*/*.csv"))
    cells = {c for f in files for row in f.read_text("utf-8").splitlines()[1:] for c in re.split("[,;]", row)}
    names = {cell for cell in cells if re.search("[A-Z][a-z]", cell)} | {file.name for file in files}
    names |= {*MODELS, *EMBEDDING_MODELS, *BORROWED, "later-first.csv", getpass.getuser()}
    # Cypher needs the labels as they are, and a drawing breaks a long name between two words.
    names |= {*NODES, *(word for name in names for word in name.split() if word.istitle())}
    known = re.compile("|".join([r"Company:[a-z ]+", *map(re.escape, sorted(names, key=len, reverse=True))]))
    faults = {
        (view[0], text)
        for view, texts in walks[0].items()
        for text, is_code in texts
        if not is_code
        and (re.search("[A-Za-z][a-z]", rest := known.sub("", text)) or UNFORMATTED.search(rest))
    }
    assert not faults, "\n".join(map(" ".join, sorted(faults)))
