import json
import re
from zipfile import ZipFile

import docx
import pandas as pd
import pytest

from kg import formats, sample
from kg.errors import InputError
from kg.language import speaking
from kg.values import plain
from kg.views.peers import peer_groups, peers_of
from kg.views.tables import statements
from risk.reports import memo, watchlist
from risk.reports.memos.drawing import drawing

ODD = 'A&B <w:t> "{x}" =1+1 *ST(测试)/有限公司'


def read(result, folder):
    """The document's headings, and all its text."""
    result.save(folder / "memo.docx")
    document = docx.Document(folder / "memo.docx")
    headings = [each.text for each in document.paragraphs if each.style.name == "Heading 1"]
    return headings, "\n".join("".join(p.xpath(".//w:t/text()")) for p in document.element.xpath("//w:p"))


def test_a_memo_agrees_with_the_other_reports(desk, tmp_path):
    listed = watchlist(desk)
    firm = listed.issuers.dropna(subset=["holding", "next_maturity"]).iloc[0]
    with speaking("zh"):
        result = memo(desk, firm["name"])
        headings, text = read(result, tmp_path)
        assert formats.money(firm["holding"]) in text
    # The vendors' 总债务 and 短期债务 are all liabilities and the current ones, as few would guess.
    assert "流动负债/负债合计" in text
    assert not re.search("总债务|短期债务", text)

    assert (result.pd, result.basis, result.implied_rating) == (firm["pd"], "model", firm["implied_rating"])
    assert result.curve.set_index("months")["pd"][60] == firm["pd_60m"]
    assert result.positions["amount"].sum() == pytest.approx(firm["holding"])
    group = desk.named("firm_group", firm=firm["name"], as_of=sample.AS_OF)
    assert sorted(result.group["name"]) == sorted(group["name"])
    wall = desk.named("maturity_wall", by="issuer", puts=True, as_of=sample.AS_OF)
    wall = wall[wall["name"] == firm["name"]]
    puts = result.wall.query("with_puts > 0")
    assert dict(zip(puts["year"].astype(str), puts["with_puts"], strict=True)) == dict(
        wall[["period", "amount"]].values
    )

    snapshot, latest = desk.snapshot(sample.AS_OF), result.accounts.query("figure == 'total_assets'").iloc[-1]
    peers = peers_of(result.profile["peer_group"], peer_groups(snapshot))
    filed = statements(snapshot).set_index("head")
    filed = filed[filed.index.isin(peers) & (filed["period_end"] == latest["period_end"])]
    assert (latest["value"], latest["median"]) == (
        filed.at[firm["id"], "total_assets"],
        filed["total_assets"].median(),
    )
    assert result.accounts.query("months == 12")["period_end"].nunique() <= 5

    assert len(headings) == 10
    assert all(words in text for words in (formats.probability(firm["pd"]), "模拟", "来源："))
    # The generated market's headlines are English.
    data = [r"generated-\S+", *map(re.escape, result.events["text"].dropna())]
    without_data = re.sub("|".join(data), "", text)
    assert re.findall(r".*\b(?:nan|None|NaT|\w+_\w+|the|of)\b.*", without_data) == []
    styles = ZipFile(tmp_path / "memo.docx").read("word/styles.xml").decode()
    assert 'w:eastAsia="Microsoft YaHei"' in styles and "eastAsiaTheme" not in styles

    failed = memo(desk, listed.in_default["name"][0])
    assert (failed.pd, failed.basis, failed.explanation) == (1, "default", None)
    assert "default" in set(failed.events["type"])
    unjudged = memo(desk, listed.unjudged["name"][0])
    assert (unjudged.pd, unjudged.basis, bool(unjudged.no_pd)) == (None, None, True)


def test_with_no_run_a_memo_has_the_facts_of_its_day_and_their_files(graph, cli, tmp_path, monkeypatch):
    def load(name, day, **columns):
        pd.DataFrame(columns).to_csv(tmp_path / name, index=False)
        graph.load(tmp_path / name, as_of=day)

    terms = {
        "start": "2019-01-10",
        "maturity": "2021-03-01",
        "amount": [3e8, 2e8],
        "currency": ["CNY", "USD"],
    }
    load("bonds.csv", "2020-06-30", code=["1.SH", "2.SH"], issuer=ODD, guarantor="Bare Ltd", **terms)
    graph.note(ODD, "pledged\x07 <shares>", pd="5%", as_of="2020-06-01")
    before = memo(graph, ODD, "2020-06-30")
    load("defaults.csv", "2020-09-30", code=["1.SH"], issuer=ODD, default_date="2020-09-01")
    graph.note(ODD, "too late", as_of="2020-09-02")

    assert plain(memo(graph, ODD, "2020-06-30").summary()) == plain(before.summary())
    assert (before.pd, before.basis, before.model_pd) == (0.05, "override", None)
    _, text = read(before, tmp_path)
    assert text.startswith(ODD)
    for words in ("No model had been trained", "pledged  <shares>", "¥300m + USD 200m matures within a year"):
        assert words in text
    assert "Source: bonds.csv (exported 2020-06-30)." in text

    _, text = read(memo(graph, ODD), tmp_path)
    assert "in default since 2020-09-01" in text and "Our override:" not in text
    assert not (graph.home / "runs").exists()

    monkeypatch.chdir(tmp_path)
    assert json.loads(cli("kg", "memo", "Bare Ltd", "--json", home=graph.home).out)["accounts"] == []
    load("firms.csv", "2020-09-30", company=["a/b: c?"], province="Hebei")
    assert [cli("kg", "memo", "a/b: c?").code for _ in range(2)] == [0, 0]
    assert len(list(tmp_path.glob("a_b_ c_ *.docx"))) == 2
    with pytest.raises(InputError, match="docx"):
        before.save(tmp_path / "memo.pdf")


def test_a_memo_cites_the_files_that_gave_its_figures(graph):
    def load(name, day, **columns):
        frame = pd.DataFrame(columns)
        frame.attrs["name"] = name
        graph.load(frame, as_of=day)

    year = {"period_end": "2019-12-31", "total_assets": 9e8, "total_debt": 6e8}
    load("ours", "2020-06-01", company=["a"], **year)
    load("theirs", "2020-06-01", company=["b"], debt_ratio=0.67, **year)
    load("bonds", "2020-06-01", code=["1.SH"], issuer="a", start="2019-01-10", maturity="2023-01-10")
    for valued, exported in (("2020-06-01", "2020-06-02"), ("2020-06-02", "2020-06-03")):
        load("valuations", exported, code=["1.SH"], date=valued, price=99.0)
    cited = memo(graph, "a").sources.set_index("section")
    assert cited.at["accounts", "file"] == "ours"
    assert cited.at["spread", "exported"] == pd.Timestamp("2020-06-03")


@pytest.mark.parametrize(
    "parent_of", [lambda n: 0, lambda n: n - 1, lambda n: n // 2], ids=["flat", "deep", "tree"]
)
def test_a_group_of_300_is_cut_to_those_that_matter(parent_of):
    uids = [f"Company:{number}" for number in range(300)]
    group = pd.DataFrame(
        {"uid": uids, "name": uids, "parent": [None, *(uids[parent_of(n)] for n in range(1, 300))]}
    )
    group = group.assign(
        stake=0.6, defaulted=pd.NaT, model_pd=0.01, override_pd=float("nan"), holding=float("nan")
    )
    group.loc[21, "defaulted"] = pd.Timestamp("2020-01-01")
    chart, _, left_out = drawing(uids[20], group, group[:0].assign(role="", amount=0.0, currency=""))
    drawn = chart.rows[chart.rows["text"].isin(uids)]
    assert {uids[20], uids[21]} <= set(drawn["text"])
    assert len(drawn) + left_out == 300
    assert drawn["y"].is_unique and len(drawn) <= 14
