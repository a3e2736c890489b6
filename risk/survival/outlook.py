"""How many defaults to expect."""

from dataclasses import dataclass
from typing import Any


def with_hazard_times(pds: Any, multiple: float) -> Any:
    """An array or Series of PDs, had their hazards been ``multiple`` times as high."""
    return 1 - (1 - pds) ** multiple


@dataclass(frozen=True)
class Outlook:
    """The number of defaults among some firms within ``months``."""

    months: int
    expected: float
    #: Its 95% range, which allows for chance and for a turn of the cycle.
    low: int
    high: int
    #: The market's level over the coming year, as a multiple of the average on record.
    level: float
    #: The longest that any cohort has been watched. A longer horizon is extrapolated.
    record_months: int

    def sentence(self) -> str:
        text = (
            f"{self.expected:,.1f} defaults are expected within {self.months} months, and 19 times in 20 "
            f"there will be {self.low:,} to {self.high:,}. The market's level for the coming year is "
            f"{self.level:.1f} times its average on record."
        )
        if self.months > self.record_months:
            text += f" The count is extrapolated from a record of {self.record_months} months."
        return text
