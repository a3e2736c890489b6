from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.dates import as_date, months_later
from kg.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2018-03-16",
            "2018/3/16",
            "2018.03.16",
            "2018年3月16日",
            "２０１８－０３－１６",
            "20180316",
            "20180316.0",
        ),
        *("43175", "43175.0", "2018-03-16 09:30:00", "2018-03-16T00:00:00Z", "16/03/2018", "3/16/2018"),
        *("16 Mar 2018", "March 16th, 2018", "16-MAR-18"),
    ],
)
def test_spellings(text):
    assert as_date(text) == date(2018, 3, 16)


@pytest.mark.parametrize(
    ("text", "last_day"),
    [
        ("2018", "2018-12-31"),
        ("201802", "2018-02-28"),
        ("2018Q3", "2018-09-30"),
        ("2018年报", "2018-12-31"),
        ("2018中报", "2018-06-30"),
        ("2018年一季报", "2018-03-31"),
        ("FY2018", "2018-12-31"),
    ],
)
def test_a_period_means_its_last_day(text, last_day):
    assert as_date(text).isoformat() == last_day


@pytest.mark.parametrize(
    ("text", "cause"), [("01/02/2024", "day-first"), ("2018-02-30", "not a date"), ("soon", "not")]
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        as_date(text)


@given(
    st.dates(date(1950, 1, 1), date(2100, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%d %B %Y"]),
)
def test_any_date_reads_back(day, layout):
    assert as_date(day.strftime(layout)) == day


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.integers(-500, 500))
def test_months_move_as_in_pandas(day, months):
    assert months_later(day, months) == (pd.Timestamp(day) + pd.DateOffset(months=months)).date()
