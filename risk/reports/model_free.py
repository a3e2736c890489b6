"""Reports for a process that must load no model, such as the explorer's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kg.errors import ModelUnavailable
from kg.language import t
from risk.reports.cached import CachedViews

if TYPE_CHECKING:
    from risk.predictor import Predictor
    from risk.runs import Run


class ModelFreeViews(CachedViews):
    """A report gets the scores that are kept, and does without the rest."""

    #: Whether it would have loaded a model. Its answer then lacks something.
    wanted_model = False

    def predictor(self, run: Run) -> Predictor:
        self.wanted_model = True
        raise ModelUnavailable(t("That day has not been scored yet."))
