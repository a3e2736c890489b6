"""The parts of the model of time to default, on simulated cohorts whose truth is known."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg.dates import term_end
from kg.views.grades import LETTERS
from risk.datasets.dataset import Dataset
from risk.features.feature import Feature
from risk.published import default_rates
from risk.survival.follow_up import at_risk, known_on
from risk.survival.intensities import Intensities
from risk.survival.lessons import lessons
from risk.survival.level import Level
from risk.survival.relative import RelativeRisk
from risk.tasks import load_task

END = date(2020, 12, 31)


def cohorts(yearly_rates, months=72, seed=0):
    """Half-yearly cohorts of firms with constant rates of default, watched until ``END``."""
    dice, first = np.random.default_rng(seed), pd.Timestamp(term_end(END, -months))
    days = dice.exponential(365.25 / yearly_rates).clip(max=20_000).astype(int) + 1
    failed = pd.Series(first + pd.to_timedelta(days, "D")).where(lambda day: day <= pd.Timestamp(END))
    firms = pd.DataFrame({"group": np.arange(len(days)), "event_date": failed, "published": failed})
    starts = [pd.Timestamp(term_end(END, -back)) for back in range(months, -1, -6)]
    cases = pd.concat([firms[~(failed <= day)].assign(date=day) for day in starts], ignore_index=True)
    return cases.assign(until=pd.Timestamp(END), warned=cases["published"])


def dataset(cases, **columns):
    features = {
        name: Feature(name, name, name, reads=("DEFAULTED",), direction=1, others=True, prior=prior)
        for name, (_, prior) in columns.items()
    }
    table = pd.DataFrame({name: values[cases["group"]] for name, (values, _) in columns.items()}, cases.index)
    return Dataset(load_task(), cases, table, features, None)


def level(counts, expected=2.0):
    ends = pd.date_range(end=END, periods=len(counts), freq="ME")
    return Level.fit(pd.DataFrame({"defaults": counts, "expected": expected}, ends))


def test_a_spell_ends_with_a_default_or_with_the_record():
    days = {
        "date": ["2019-06-30"] * 3,
        "event_date": ["2019-12-31", "2020-02-10", None],
        "until": ["2020-03-31"] * 3,
    }
    cases = pd.DataFrame(days).apply(pd.to_datetime)
    first, second = at_risk(cases, 0, 6), at_risk(cases, 6, 12)
    assert first["failed"].tolist() == [True, False, False] and second["failed"].tolist() == [
        False,
        True,
        False,
    ]
    assert (second["end"] - second["start"]).dt.days.tolist() == [0, 41, 91]


def test_a_default_published_later_is_unknown_and_its_case_censored():
    days = {
        "date": "2019-01-01",
        "event_date": "2019-04-28",
        "published": "2019-05-03",
        "until": "2021-01-01",
    }
    cases = pd.DataFrame([days | {"warned": "2019-05-03"}]).apply(pd.to_datetime)
    then = known_on(cases, pd.Timestamp("2019-05-01"), 12).iloc[0]
    assert then["y"] == 0 and pd.isna(then["warned"]) and then["until"] == pd.Timestamp("2019-05-01")


def test_a_learner_sees_one_share_of_defaults_in_every_cohort():
    cases = cohorts(np.full(20_000, 0.002))
    shown = lessons(dataset(cases, parent=(np.zeros(20_000), 1.0)), seed=0)
    shares = shown.cases.groupby("date")["y"].mean()
    assert shares.index.max() == pd.Timestamp("2020-06-30") and np.ptp(shares) < 0.001
    assert not shown.features


@pytest.mark.parametrize("months", [24, 72])
def test_the_curve_recovers_constant_rates_from_unfinished_windows(months):
    risk = np.random.default_rng(1).normal(size=20_000)
    rates = 0.01 * np.exp(risk)
    cases = cohorts(rates, months)
    fitted = Intensities.fit(risk[cases["group"]], cases)
    hazards = fitted.hazards(np.array([0.0, 1.5]), [6, 12, 24])
    np.testing.assert_allclose(hazards, np.outer(0.01 * np.exp([0, 1.5]), [0.5, 1, 2]), rtol=0.2)
    assert fitted.record_months == months


def test_data_moves_a_prior_but_never_past_zero_and_a_sign_needs_evidence():
    dice = np.random.default_rng(0)
    risk, (harmless, grave, sign, noise) = dice.normal(size=8000), dice.random((4, 8000)) < 0.1
    cases = cohorts(0.01 * np.exp(risk - 2 * harmless + 1.5 * grave + sign))
    terms = {"harmless": (harmless, 0.9), "grave": (grave, 0.6), "sign": (sign, 0), "noise": (noise, 0)}
    data = dataset(cases, **{name: (1.0 * values, prior) for name, (values, prior) in terms.items()})
    weights = RelativeRisk.fit(data, risk[cases["group"]]).weights
    assert weights == pytest.approx({"harmless": 0.3, "grave": 1.4, "sign": 1.0}, abs=0.25)


def test_the_level_catches_up_with_a_wave_within_months_and_then_reverts():
    calm = np.random.default_rng(0).poisson(1, 48).tolist()
    ahead = level([*calm, 5, 6, 4, 7, 5, 6], expected=1.5).ahead(60)
    assert 0.6 < ahead[:6].mean() * 1.5 / 5.5 < 1.1 and ahead[-1] < ahead[0] / 1.5


def test_a_market_without_a_cycle_keeps_its_long_run_level():
    steady = level(np.random.default_rng(0).poisson(20, 120), expected=20.0)
    assert steady.ahead(12).mean() == pytest.approx(1, abs=0.15)


def test_defaults_that_are_all_dated_at_year_ends_are_no_cycle():
    yearly = level(([0] * 11 + [24]) * 8)
    later = yearly.on(date(2021, 11, 30), pd.Series(dtype="datetime64[s]"), 2.0)
    assert [each.ahead(12).mean() for each in (yearly, later)] == pytest.approx([1, 1], abs=0.15)


def test_silence_is_no_good_news_and_a_wave_fades():
    steady, wave = level([2] * 48), pd.Series([pd.Timestamp("2021-01-20")] * 15)
    quiet = steady.on(date(2021, 9, 30), wave[:0], 2.0)
    fresh, faded = (steady.on(day, wave, 2.0) for day in (date(2021, 1, 31), date(2022, 1, 31)))
    assert [quiet.ahead(1)[0], faded.ahead(1)[0]] == pytest.approx([1, 1], abs=0.1) and fresh.ahead(1) > 1.5


def test_old_defaults_that_are_loaded_late_count_in_their_own_month():
    steady, old = level([2] * 48), pd.Series([pd.Timestamp("2017-03-15")] * 20)
    assert steady.on(END, old, 2.0).ahead(12) == pytest.approx(steady.ahead(12), rel=0.02)


@settings(max_examples=20)
@given(st.lists(st.integers(-30, 400), max_size=30), st.integers(-30, 400))
def test_one_more_default_never_lowers_the_level(days, another):
    past, day = level(([0] * 12 + [4] * 12) * 2), date(2022, 2, 4)

    def ahead(days):
        defaults = pd.Series(pd.Timestamp(END) + pd.to_timedelta(days, "D"))
        return past.on(day, defaults, 2.0).ahead(60)

    assert (ahead([*days, another]) >= ahead(days)).all()


def test_published_rates_rise_with_time_and_as_grades_fall():
    letters = [LETTERS[grade] for grade in ("BBB-", "BB+", "B3", "CCC", "C")]
    assert default_rates(letters, 12) == pytest.approx([0.0014, 0.0056, 0.0293, 0.2612, 0.2612])
    assert (np.diff([default_rates(letters, months) for months in (1, 6, 24, 60, 120)], axis=0) > 0).all()
