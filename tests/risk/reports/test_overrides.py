import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from kg import sample
from kg.readers.grades import SCALES
from kg.schema import CURVE
from risk import implied
from risk.reports import explain, watchlist
from risk.reports.overrides import grade_pds, override_text, with_overrides
from risk.survival.outlook import with_hazard_times
from ui.cli import reports

HORIZONS = ["pd_6m", "pd", "pd_24m", "pd_36m", "pd_60m"]
MODEL = pd.DataFrame(
    [[0.0004, 0.001, 0.004, 0.008, 0.02], [0.01, 0.02, 0.05, 0.08, 0.13], [0.12, 0.2, 0.3, 0.37, 0.45]],
    ["sound", "middling", "weak"],
    HORIZONS,
)
NOBODY = pd.Index([], dtype="str")


def in_force(**given):
    figures = pd.Series(given, dtype="object")
    is_grade = figures.map(type).eq(str)
    rows = pd.DataFrame({"pd": figures.mask(is_grade).astype(float), "grade": figures.where(is_grade)})
    days = {"date": pd.Timestamp("2020-01-01"), "until": pd.Timestamp("2020-06-30")}
    return rows.assign(text="pledged shares", author="wang", **days)


def test_an_override_counts_beside_the_model_and_a_default_outranks_it():
    ours = in_force(sound=0.2, unjudged=0.02, failed=0.01)
    table = with_overrides(MODEL, ours, pd.Index(["failed"]))
    assert table["basis"].to_dict() == {
        **dict.fromkeys(["middling", "weak"], "model"),
        **dict.fromkeys(["sound", "unjudged"], "override"),
        "failed": "default",
    }
    assert table.loc["sound", HORIZONS].tolist() == pytest.approx(MODEL.loc["weak"].tolist())
    assert table.loc["unjudged", HORIZONS].tolist() == pytest.approx(MODEL.loc["middling"].tolist())
    assert table.loc["weak", HORIZONS].tolist() == MODEL.loc["weak"].tolist()
    assert table.loc["failed", HORIZONS].tolist() == [1.0] * 5
    assert table["model_pd"].dropna().to_dict() == MODEL["pd"].to_dict()
    assert override_text(table.loc["weak"]) == ""
    assert override_text(table.loc["sound"]) == (
        "Our override: PD 20.00%, set by wang on 2020-01-01, until 2020-06-30. Reason: pledged shares"
    )


def test_with_no_curve_to_follow_the_hazard_is_even():
    table = with_overrides(pd.DataFrame(index=NOBODY), in_force(firm=0.1), NOBODY)
    assert table.loc["firm", list(CURVE)].tolist() == pytest.approx([1 - 0.9**y for y in (0.5, 2, 3, 5)])


@settings(max_examples=15)
@given(st.floats(1e-6, 1), st.floats(1e-6, 1))
def test_a_higher_override_has_a_higher_curve_and_every_curve_rises(one, other):
    table = with_overrides(MODEL, in_force(low=min(one, other), high=max(one, other)), NOBODY)[HORIZONS]
    assert (table.loc["high"] >= table.loc["low"] - 1e-12).all()
    assert (np.diff(table) >= -1e-12).all()


@pytest.mark.parametrize("level", [0.5, 1, 3])
def test_an_internal_grade_gives_the_pd_that_implies_that_grade(level):
    long_run = pd.Series(np.geomspace(1e-4, 0.2, 400))
    scale = implied.cut_points(long_run, pd.Series(np.repeat([1, 2, 3, 4], 100)))
    grades = pd.Series(SCALES["internal"])
    pds = grade_pds(grades, scale, level)
    no_flags = pd.DataFrame({"id": [], "flag": [], "detail": []}, dtype="str")
    back = implied.implied_ratings(with_hazard_times(pds, 1 / level), scale, no_flags)
    assert back[:10].tolist() == grades[:10].tolist()
    assert pds.is_monotonic_increasing
    assert pds[grades == "CCC"].item() >= 0.2612 - 1e-12
    assert pds[grades == "D"].item() == 1


def test_the_commands_record_and_list_a_note(graph, cli):
    graph.load(pd.DataFrame({"company": ["Acme Ltd"], "province": ["Hebei"]}))
    refused = cli("kg", "note", "Acme Ltd", "weak", "--pd", "5", home=graph.home)
    assert (refused.code, refused.err.count("\n"), "write 5% or 0.05" in refused.err) == (1, 1, True)
    assert "5.00%" in cli("kg", "note", "acme ltd", "weak", "--pd", "5%", "--author", "wang").out
    (listed,) = json.loads(cli("kg", "notes", "--json").out)
    assert (listed["pd"], listed["author"], listed["status"]) == (0.05, "wang", "in_force")
    assert cli("kg", "notes", "--as-of", "2020-01-01").out == "There are no notes.\n"


def test_an_override_shows_beside_the_models_figure_from_its_own_day(desk, noted):
    before = watchlist(desk)
    sound = before.issuers.iloc[-1]
    desk.note(sound["name"], "=chairman <b>detained</b>", pd="30%", author="wang")
    after, row = watchlist(desk), ["pd", "override_pd", "override_author"]

    same = [name for name in before.issuers if not name.startswith("override_")]
    pd.testing.assert_frame_equal(after.issuers[same], before.issuers[same])
    assert after.issuers.iloc[-1][row].tolist() == after.overrides.iloc[0][row].tolist()
    assert after.overrides.iloc[0][row].tolist() == [sound["pd"], 0.3, "wang"]
    assert watchlist(desk, sample.AS_OF).overrides.empty
    cells = {cell for line in load_workbook(io.BytesIO(after.to_xlsx()))["Overrides"].values for cell in line}
    assert {0.3, "=chairman <b>detained</b>"} <= cells

    explained = explain(desk, sound["name"])
    assert (explained.pd, explained.override["override_pd"]) == (sound["pd"], 0.3)
    assert "Reason: =chairman &lt;b&gt;detained" in explained.to_html()
    assert "30.00%" in reports._watchlist_text(after)


@pytest.fixture
def noted(desk):
    """The other tests share this graph, and expect no notes."""
    yield
    desk.store.write("MATCH (note:Note) DELETE note")
