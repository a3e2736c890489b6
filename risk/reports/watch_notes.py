"""What a watch-list says of how it was made."""

from datetime import date

import pandas as pd

from kg.schema import CURVE
from risk import predictor_file
from risk.day_scores import extrapolated
from risk.reports import reasons, scores
from risk.reports.scoring import Scoring
from risk.runs import Run


def notes(scoring: Scoring, earlier: Run | None, since: date | None, *, explained: bool) -> list[str]:
    run = scoring.run
    months = predictor_file.read(run.folder)["task"].get("horizon_months")
    meaning = f"probability of default within {months} months" if months else "probability"
    lines = [
        f"PD is a calibrated {meaning} (task {run.task}, model {run.model}, run {run.id}). "
        f"It was trained on what was known by {run.as_of}, and applied to the facts of {scoring.scored_on}.",
        scores.track_record(run),
        _comparison(run, earlier, since),
    ]
    if scoring.outlook and (beyond := extrapolated(scoring.outlook)):
        horizons = ", ".join(str(CURVE.get(name, months)) for name in beyond)
        lines.append(
            f"The record of defaults covers {scoring.outlook.record_months:.0f} months, so the PDs for "
            f"{horizons} months are extrapolated."
        )
    if "rating_scale" in run.tables():
        lines.append(_scale(run.table("rating_scale")))
    advice = "" if scoring.obstacle else f" Run `kg watchlist --as-of {scoring.day}`."
    lines.append(
        "A reason shows what the model responds to, not a proven cause."
        if explained
        else f"The reasons have not been worked out.{advice}"
    )
    if len(scoring.pds) > reasons.MOST_EXPLAINED:
        lines.append(
            f"Only the riskiest {reasons.MOST_EXPLAINED:,} have reasons here. `kg explain` gives any firm's."
        )
    return [*lines, *run.notes]


def _comparison(run: Run, earlier: Run | None, since: date | None) -> str:
    if earlier:
        other = f", whose model was {earlier.model}" if earlier.model != run.model else ""
        return f"Changes are since the scores of {since} (run {earlier.id}{other})."
    if since:
        return (
            f"This task has no earlier run, so changes are against this model's view of the facts of "
            f"{since}. That view was not a forecast, and leaves out the firms that have defaulted since."
        )
    return "This task has no earlier run to compare with."


def _scale(cuts: pd.DataFrame) -> str:
    matched = cuts.loc[cuts["matched"], "grade"]
    origin = (
        f"Down to {matched.iloc[-1]}, the grades were given about the shares of firms that the agencies gave "
        "them when the run was trained; below that they run on to the published default rate of CCC."
        if len(matched)
        else "Too few firms have domestic grades, so it follows published global default rates, which are "
        "much harsher than domestic grades."
    )
    return (
        f"The implied rating is the PD of an ordinary year as a grade. {origin} A positive rating gap means "
        "that the model is more worried than the agency, by so many notches."
    )
