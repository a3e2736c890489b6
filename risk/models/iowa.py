"""Three classifiers on a locally linear embedding, combined by an induced ordered weighted average."""

import warnings
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import Field
from scipy.optimize import minimize
from sklearn.base import ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from risk.datasets.dataset import Dataset
from risk.datasets.encoder import Encoder
from risk.datasets.splits import Fold
from risk.models.base import Folds, Model, Settings, State, log_of, out_of_fold

MEMBERS = ("naive Bayes", "decision tree", "neural network")

#: The embedding is an eigenproblem over its rows, so it is fitted on at most this many.
_LANDMARKS = 1000


class IowaSettings(Settings):
    folds: int = Field(3, ge=2, le=20)
    #: Features whose correlation with the label is below this share of the strongest are dropped.
    correlation: float = Field(0.3, ge=0, lt=1)
    dimensions: int = Field(20, ge=1, le=100)
    #: Used both by the embedding and to induce the order.
    neighbours: int = Field(40, ge=2, le=500)


def iowa(values: np.ndarray, inducing: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """``sum_k weights[k] * values[the member with the k-th highest inducing value]``.

    ``values`` is ``[cases, members, classes]`` and ``inducing`` is ``[cases, members]``.
    """
    order = np.argsort(-inducing, axis=1, kind="stable")
    return np.einsum("k,nkc->nc", weights, np.take_along_axis(values, order[..., None], axis=1))


def simplex_weights(values: np.ndarray, inducing: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The non-negative weights, summing to one, with which :func:`iowa` is nearest to one-hot ``truth``."""
    size = values.shape[1]
    errors = np.stack([(iowa(values, inducing, unit) - truth).ravel() for unit in np.eye(size)])
    products = errors @ errors.T / len(truth)
    constraint = {"type": "eq", "fun": lambda w: w.sum() - 1}
    start = np.full(size, 1 / size)
    return minimize(
        lambda w: w @ products @ w, start, bounds=[(0, 1)] * size, constraints=constraint, tol=1e-10
    ).x


class _Panel:
    """The filter, the embedding and the three classifiers, from one fold's training rows."""

    def __init__(self, x: np.ndarray, y: np.ndarray, classes: int, options: IowaSettings, seed: int) -> None:
        self.classes, self.kept = classes, _correlated(x, y, options.correlation)
        landmarks = np.random.default_rng(seed).permutation(x)[:_LANDMARKS, self.kept]
        self.embedding = LocallyLinearEmbedding(
            n_neighbors=min(options.neighbours, len(landmarks) - 1),
            n_components=min(options.dimensions, landmarks.shape[1], len(landmarks) - 1),
            eigen_solver="dense",
        ).fit(landmarks)
        self.scaler = StandardScaler().fit(self.embedding.embedding_)
        z = self._embed(x)
        members = (
            GaussianNB(),
            DecisionTreeClassifier(criterion="entropy", max_depth=5, min_samples_leaf=20, random_state=seed),
            MLPClassifier((8,), solver="lbfgs", alpha=10.0, max_iter=100, random_state=seed),
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.members = [_fitted(member, z, y) for member in members]

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """``[cases, members, classes]``"""
        z, out = self._embed(x), np.zeros((len(x), len(MEMBERS), self.classes))
        for k, member in enumerate(self.members):
            out[:, k, member.classes_] = member.predict_proba(z)
        return out

    def _embed(self, x: np.ndarray) -> np.ndarray:
        return self.scaler.transform(self.embedding.transform(x[:, self.kept]))


def _fitted(estimator: ClassifierMixin, x: np.ndarray, y: np.ndarray) -> ClassifierMixin:
    """``estimator`` after fitting, or the base rates where there is one class or nothing varies."""
    return (estimator if np.ptp(y) and x.size and np.ptp(x, axis=0).any() else DummyClassifier()).fit(x, y)


def _correlated(x: np.ndarray, y: np.ndarray, share: float) -> np.ndarray:
    strength = abs((x - x.mean(0)).T @ (y - y.mean())) / (x.std(0) + 1e-9)
    return strength >= share * strength.max()


class Iowa(Model):
    """The order is each member's out-of-fold accuracy on the case's nearest training cases.

    The paper orders by accuracy on the case itself, which needs the answer. The embedding holds its
    training rows anyway, so those rows are what is stored, and loading fits the panels again.
    """

    Options = IowaSettings
    uses_graph = False

    def fit(self, data: Dataset, folds: list[Fold]) -> np.ndarray:
        self.encoder = data.without_graph().encoder()
        self.arrays = {"x": self._matrix(data), "truth": np.eye(len(data.classes))[data.y]}
        self.arrays |= {f"train {k:02}": train for k, (train, _) in enumerate(folds)}
        self._fit_panels()
        x, truth = self.arrays["x"], self.arrays["truth"]
        held_out = [panel.probabilities(x[held]) for panel, (_, held) in zip(self.panels, folds, strict=True)]
        values = out_of_fold(folds, held_out)
        self.arrays["accuracy"] = np.einsum("nkc,nc->nk", values, truth)
        inducing = out_of_fold(folds, [self._inducing(x[held], train) for train, held in folds])
        self.arrays["weights"] = simplex_weights(values, inducing, truth)
        return log_of(iowa(values, inducing, self.arrays["weights"]))

    def predict(self, data: Dataset, folds: Folds) -> np.ndarray:
        x = self._matrix(data)
        trained_on = np.unique(np.concatenate([self.arrays[f"train {fold:02}"] for fold in folds]))
        inducing = self._inducing(x, trained_on)
        return log_of(iowa(self._values(x, folds), inducing, self.arrays["weights"]))

    def members(self, data: Dataset, folds: Folds) -> dict[str, np.ndarray]:
        return dict(zip(MEMBERS, self._values(self._matrix(data), folds).swapaxes(0, 1), strict=True))

    def state(self) -> State:
        return asdict(self.encoder), self.arrays

    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.encoder, self.arrays = Encoder(**values), arrays
        self._fit_panels()

    def _matrix(self, data: Dataset) -> np.ndarray:
        return self.encoder.matrix(data.table).astype(float)

    def _fit_panels(self) -> None:
        x, truth = self.arrays["x"], self.arrays["truth"]
        y, classes = truth.argmax(1), truth.shape[1]
        folds = [self.arrays[name] for name in sorted(self.arrays) if name.startswith("train")]
        self.panels = [_Panel(x[train], y[train], classes, self.settings, self.seed) for train in folds]
        self.kept = _correlated(x, y, self.settings.correlation)

    def _values(self, x: np.ndarray, folds: Folds) -> np.ndarray:
        return np.mean([self.panels[fold].probabilities(x) for fold in folds], axis=0)

    def _inducing(self, x: np.ndarray, among: np.ndarray) -> np.ndarray:
        index = NearestNeighbors(n_neighbors=min(self.settings.neighbours, len(among)))
        nearest = index.fit(self.arrays["x"][among][:, self.kept]).kneighbors(x[:, self.kept])[1]
        return self.arrays["accuracy"][among][nearest].mean(1)
