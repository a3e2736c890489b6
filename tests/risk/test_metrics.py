import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from risk import metrics
from risk.calibration import Calibration


def test_a_case_worked_by_hand():
    found = metrics.binary([1, 0, 1] + [0] * 17, np.linspace(0.55, 0.01, 20), range(20))
    expected = {
        "auc": 35 / 36,
        "average_precision": (1 + 2 / 3) / 2,
        "ks": 17 / 18,
        "capture_top_5": 0.5,
        "base_rate": 0.1,
        "precision": 0.5,
        "recall": 0.5,
        "accuracy": 0.9,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_equal_scores_capture_only_their_share():
    assert metrics.binary([1] * 5 + [0] * 95, [0.1] * 100, range(100))["capture_top_5"] == pytest.approx(0.05)


def test_one_class_has_no_ranking():
    found = metrics.binary([0, 0], [0.1, 0.3], ["a", "b"])
    assert found["auc"] is None and found["brier"] == pytest.approx(0.05)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4)), min_size=4, max_size=20))
def test_the_gain_is_a_difference_of_aucs_even_with_ties(rows):
    y, p = np.array([(True, 1), (False, 1), *rows]).T
    gain = metrics.auc_gain(y, p, np.zeros(len(y)), range(len(y)))
    assert gain["gain"] == pytest.approx(roc_auc_score(y, p) - 0.5)


def test_repeating_an_issuers_cases_does_not_narrow_the_interval():
    random = np.random.default_rng(0)
    p = random.random(200)
    y, groups = random.random(200) < p, np.arange(200)
    once = metrics.binary(y, p, groups)
    tenfold = metrics.binary(y.repeat(10), p.repeat(10), groups.repeat(10))
    assert once["auc_low"] < once["auc"] < once["auc_high"]
    assert (tenfold["auc_low"], tenfold["auc_high"]) == pytest.approx((once["auc_low"], once["auc_high"]))


def test_ordered_classes_report_the_size_of_errors():
    found = metrics.multiclass([0, 1, 2, 2], np.eye(4)[[0, 1, 2, 0]], range(4), tuple("abcd"))
    assert (found["accuracy"], found["error_in_classes"], found["majority"]) == (0.75, 0.5, 0.5)
    assert found["auc_by_class"] == pytest.approx({"a": 5 / 6, "b": 1, "c": 0.75})


def test_calibration_undoes_overconfidence_and_thinning():
    random = np.random.default_rng(0)
    true = random.normal(-4, 1.5, 40_000)
    y = (random.random(len(true)) < expit(true)).astype(int)
    logits = np.column_stack([0 * true, 3 * true + 9])[None]
    kept = (y == 1) | (np.arange(len(y)) % 10 == 0)
    calibration = Calibration.fit(logits[:, kept], y[kept], np.where(y[kept], 1.0, 10.0))
    np.testing.assert_allclose(calibration.probabilities(logits)[:, 1], expit(true), rtol=0.3, atol=0.002)


def test_a_blend_passes_over_a_member_that_knows_nothing():
    random = np.random.default_rng(0)
    good, noise = random.normal(size=(2, 5000))
    y = (random.random(5000) < expit(good)).astype(int)
    slopes = Calibration.fit(np.stack([np.column_stack([0 * z, z]) for z in (good, noise)]), y).slopes
    assert slopes == pytest.approx([1, 0], abs=0.1)
