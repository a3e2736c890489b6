"""Default rates that an agency has published for each grade.

They are S&P Global Ratings' average cumulative default rates of global corporates, 1981-2024. A domestic
grade is no safer than the global one of the same letters, so they serve as floors for both.
"""

import numpy as np
from numpy.typing import ArrayLike

from kg.views.grades import LETTERS

_MONTHS = (12, 36, 60)
#: By the best grade of each band, in percent.
_RATES = {
    "AAA": (0.00, 0.13, 0.34),
    "AA+": (0.02, 0.11, 0.28),
    "A+": (0.05, 0.19, 0.39),
    "BBB+": (0.14, 0.67, 1.36),
    "BB+": (0.56, 3.12, 5.75),
    "B+": (2.93, 10.46, 15.60),
    "CCC+": (26.12, 41.32, 46.53),
}


def default_rates(letters: ArrayLike, months: float) -> np.ndarray:
    """The share that defaults within ``months``, for grades by their place in ``LETTERS``.

    Between the published horizons the hazard is even, and past the last it stays as it was.
    """
    hazards = -np.log1p(-np.array(list(_RATES.values())) / 100)
    beyond = max(months - _MONTHS[-1], 0) / (_MONTHS[-1] - _MONTHS[-2])
    by_band = [np.interp(months, [0, *_MONTHS], [0, *row]) + beyond * (row[-1] - row[-2]) for row in hazards]
    band = np.searchsorted([LETTERS[grade] for grade in _RATES], letters, side="right") - 1
    return -np.expm1(-np.array(by_band)[band])
