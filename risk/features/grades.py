"""What the agencies say: the current grade on each scale, the outlook, and downgrades."""

from dataclasses import replace

from kg.readers.grades import SCALES
from kg.views.grades import current_grades, downgrades
from risk.features.events import RECENT_MONTHS, latest
from risk.features.feature import DECLARED, Columns, Feature, Known, declare, describes

_WORSE = {"reads": ("RATED",), "direction": 1}
RATING = declare(
    "rating", "Agency grade (1 is AAA)", "主体评级（1为AAA）", **_WORSE, ranked=True, passed_on=True
)
OUTLOOK = declare("outlook", "Rating outlook (1 is negative)", "评级展望（1为负面）", **_WORSE)
DOWNGRADES = declare(
    "downgrades", "Recent downgrade", "近期评级下调", **_WORSE, zero_if_absent=True, prior=0.7
)
BOND_RATING = declare("bond_rating", "Bond grade (1 is AAA)", "债项评级（1为AAA）", **_WORSE)
BOND_OUTLOOK = declare("bond_outlook", "Bond outlook (1 is negative)", "债项展望（1为负面）", **_WORSE)
BOND_DOWNGRADES = declare(
    "bond_downgrades", "Recent bond downgrade", "近期债项下调", **_WORSE, zero_if_absent=True, prior=0.3
)

declare("rating_chinabond", "ChinaBond grade", "中债资信评级", reads=("RATED",))
for _scale in SCALES.keys() - {"long", "chinabond"}:
    declare(f"rating_{_scale}", f"Grade on the {_scale} scale", f"主体评级（{_scale}）", reads=("RATED",))
for _scale in SCALES.keys() - {"long"}:
    declare(
        f"bond_rating_{_scale}",
        f"Bond grade on the {_scale} scale",
        f"债项评级（{_scale}）",
        reads=("RATED",),
    )

_OUTLOOKS = {"positive": -1, "stable": 0, "negative": 1, "watch": 1}


@describes("Company")
def firm_grades(known: Known) -> Columns:
    return _grades(known, "Company", RATING, OUTLOOK) | _downgrades(known, "Company", DOWNGRADES)


@describes("Bond")
def bond_grades(known: Known) -> Columns:
    return _grades(known, "Bond", BOND_RATING, BOND_OUTLOOK) | _downgrades(known, "Bond", BOND_DOWNGRADES)


def _grades(known: Known, label: str, rating: Feature, outlook: Feature) -> Columns:
    columns = {}
    for scale, rows in current_grades(known.snapshot, label).groupby("scale"):
        current = rows.set_index("head").reindex(known.cases["id"]).set_axis(known.cases.index)
        if scale == "long":
            columns[rating] = current["notch"]
            columns[rating.aspect("grade", "等级", unit="category", direction=0)] = current["grade"]
            columns[outlook] = current["outlook"].map(_OUTLOOKS).astype(float)
        else:
            name = f"{rating.name}_{scale}"
            columns[DECLARED.get(name) or replace(rating, name=name, direction=0)] = current["notch"]
    return columns


def _downgrades(known: Known, label: str, feature: Feature) -> Columns:
    """1 on the day of a downgrade, fading to 0, and all the notches ever lost."""
    cuts = downgrades(known.snapshot, label)
    lost = cuts.groupby("head")["move"].cumsum()
    last = latest(cuts[["head", "date"]].assign(lost=lost), known.cases)
    return {
        feature: (1 - last["months"] / RECENT_MONTHS).clip(lower=0).fillna(0),
        feature.aspect("notches", "下调档数"): last["lost"].fillna(0),
    }
