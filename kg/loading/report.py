"""What a load tells its user."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from kg.loading.differences import Counts
from kg.loading.placings import Placing
from kg.readers.understanding import Understanding, offer


@dataclass(frozen=True)
class LoadReport:
    #: How each table was understood, and what became of its rows and its money.
    tables: list[Understanding]
    #: What was ignored, assumed or found doubtful, a sentence each.
    notes: list[str]
    #: By node label and relationship type. Empty for a dry run that does not compare.
    counts: Mapping[str, Counts]
    seconds: float
    #: The firms that the load put in default. In a dry run, all that the files put in default.
    defaulted: list[str] = field(default_factory=list)
    #: In a dry run, why the load would be refused.
    refusal: str | None = None
    #: The files that were not loaded already.
    new: list[str] = field(default_factory=list)
    #: What each file is to those that were loaded.
    files: list[Placing] = field(default_factory=list)

    @property
    def total(self) -> Counts:
        return Counts(
            *(sum(column) for column in zip(*(asdict(c).values() for c in self.counts.values()), strict=True))
        )

    def mapping(self) -> str:
        """A mapping file that says what was understood, to edit and pass back."""
        return offer(self.tables)

    def summary(self) -> dict[str, Any]:
        return {**asdict(self.total), **asdict(self)}
