"""Measures of held-out predictions. Intervals are 95%, and resample whole issuers."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import metrics

_RESAMPLES = 500
_CURVE_POINTS = 200


def binary(y: ArrayLike, p: ArrayLike, groups: ArrayLike, flagged: ArrayLike | None = None) -> dict[str, Any]:
    """For outcomes ``y`` (0 or 1) and probabilities ``p``. Measures of ranking are None with one class.

    Precision, recall and F1 are those of the ``flagged`` cases; accuracy always cuts at one half.
    """
    y, p = np.asarray(y, int), np.asarray(p, float)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        y, p >= 0.5 if flagged is None else flagged, average="binary", zero_division=0
    )
    ranking: dict[str, Any] = dict.fromkeys(
        ["auc", "auc_low", "auc_high", "average_precision", "ks", "capture_top_5", "capture_top_10"]
    )
    if np.ptp(y):
        false, true, _ = metrics.roc_curve(y, p, drop_intermediate=False)
        share = false * (1 - y.mean()) + true * y.mean()
        values = [
            metrics.auc(false, true),
            *_interval(_resampled_aucs(y, p, groups)),
            metrics.average_precision_score(y, p),
            (true - false).max(),
            *np.interp([0.05, 0.1], share, true),
        ]
        ranking = dict(zip(ranking, map(float, values), strict=True))
    bins = _calibration(y, p)
    return ranking | {
        "base_rate": float(y.mean()),
        "mean_pd": float(p.mean()),
        "brier": float(np.mean((p - y) ** 2)),
        "calibration_error": float(np.average(abs(bins["x"] - bins["y"]), weights=bins["cases"])),
        "precision": float(precision),
        "recall": float(recall),
        "f1": float(f1),
        "accuracy": float(np.mean((p >= 0.5) == y)),
        "cases": len(y),
        "positives": int(y.sum()),
    }


def multiclass(y: ArrayLike, p: np.ndarray, groups: ArrayLike, classes: tuple[str, ...]) -> dict[str, Any]:
    """For class numbers ``y`` and ``p [cases, classes]``. AUC and the rest are plain means over classes."""
    y, chosen = np.asarray(y, int), p.argmax(1)
    each = {
        name: binary(y == k, p[:, k], groups, chosen == k) for k, name in enumerate(classes) if (y == k).any()
    }
    means = pd.DataFrame(each.values()).astype(float).mean().dropna()
    shared = ["auc", "average_precision", "ks", "precision", "recall", "f1", "calibration_error"]
    low, high = _interval(_class_aucs(y, p, groups)) if np.ptp(y) else (None, None)
    return {
        "accuracy": float(np.mean(chosen == y)),
        "majority": float(np.bincount(y).max() / len(y)),
        "error_in_classes": float(abs(chosen - y).mean()),
        **means.filter(shared).to_dict(),
        "auc_low": low,
        "auc_high": high,
        "brier": float(((p - np.eye(len(classes))[y]) ** 2).sum(1).mean()),
        "cases": len(y),
        "auc_by_class": {name: scores["auc"] for name, scores in each.items()},
    }


def auc_gain(y: ArrayLike, p: ArrayLike, other: ArrayLike, groups: ArrayLike) -> dict[str, float]:
    """The AUC of ``p`` less that of ``other``, on the same resamples. Both may have a column per class."""
    y = np.asarray(y, int)
    gains = _class_aucs(y, np.asarray(p), groups) - _class_aucs(y, np.asarray(other), groups)
    low, high = _interval(gains)
    return {"gain": float(gains[0]), "low": low, "high": high}


def curves(y: ArrayLike, p: ArrayLike) -> pd.DataFrame:
    """``curve`` (roc, pr, cap, calibration), ``x`` and ``y``. It needs cases of both classes."""
    y, p = np.asarray(y, int), np.asarray(p, float)
    false, true, _ = metrics.roc_curve(y, p)
    precision, recall, _ = metrics.precision_recall_curve(y, p, drop_intermediate=True)
    bins = _calibration(y, p)
    points = {
        "roc": (false, true),
        "pr": (recall[::-1], precision[::-1]),
        "cap": (false * (1 - y.mean()) + true * y.mean(), true),
        "calibration": (bins["x"].to_numpy(), bins["y"].to_numpy()),
    }
    frames = []
    for name, (across, up) in points.items():
        kept = np.unique(np.linspace(0, len(up) - 1, _CURVE_POINTS).astype(int))
        frames.append(pd.DataFrame({"curve": name, "x": across[kept], "y": up[kept]}))
    return pd.concat(frames, ignore_index=True)


def best_threshold(y: np.ndarray, p: np.ndarray, weight: np.ndarray | None = None) -> float:
    """The cut-off with the highest F1."""
    precision, recall, cuts = metrics.precision_recall_curve(y, p, sample_weight=weight)
    return float(cuts[np.argmax((precision * recall / (precision + recall + 1e-12))[:-1])])


def _calibration(y: np.ndarray, p: np.ndarray) -> pd.DataFrame:
    """Mean prediction and outcome in each tenth of the predictions."""
    tenth = np.searchsorted(np.quantile(p, np.arange(1, 10) / 10), p)
    return (
        pd.DataFrame({"x": p, "y": y})
        .groupby(tenth)
        .agg(x=("x", "mean"), y=("y", "mean"), cases=("y", "size"))
    )


def _class_aucs(y: np.ndarray, p: np.ndarray, groups: ArrayLike) -> np.ndarray:
    if p.ndim == 1:
        return _resampled_aucs(y, p, groups)
    return pd.DataFrame([_resampled_aucs(y == k, p[:, k], groups) for k in np.unique(y)]).mean().to_numpy()


def _resampled_aucs(y: np.ndarray, p: np.ndarray, groups: ArrayLike) -> np.ndarray:
    """The AUC itself, then that of each resample: NaN where one has a single class."""
    group, names = pd.factorize(pd.Series(groups))
    values, level = np.unique(p, return_inverse=True)
    random, aucs = np.random.default_rng(0), []
    for turn in range(_RESAMPLES + 1):
        drawn = random.integers(len(names), size=len(names)) if turn else np.arange(len(names))
        weight = np.bincount(drawn, minlength=len(names))[group]
        bad = np.bincount(level, weight * y, len(values))
        good = np.bincount(level, weight, len(values)) - bad
        pairs = bad.sum() * good.sum()
        aucs.append((bad * (good.cumsum() - good / 2)).sum() / pairs if pairs else np.nan)
    return np.array(aucs)


def _interval(values: np.ndarray) -> tuple[float, float]:
    low, high = np.nanquantile(values, [0.025, 0.975])
    return float(low), float(high)
