"""What each file of a load is to those that were there, for the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kg.store.ledger import Source, in_force

Role = Literal["new", "edition", "correction", "complete", "part", "addition", "reread", "unchanged"]


@dataclass(frozen=True)
class Placing:
    file: str
    #: The day that it counts from, as an ISO date.
    exported: str
    role: Role
    #: The name and the day of the file that it corrects or follows.
    earlier: str | None = None
    earlier_exported: str | None = None


def placings(
    adding: Sequence[Source], unchanged: Sequence[Source], loaded: Sequence[Source]
) -> list[Placing]:
    same = [Placing(source.name, str(source.exported), "unchanged") for source in unchanged]
    return [*(_placing(source, loaded) for source in adding), *same]


def _placing(new: Source, loaded: Sequence[Source]) -> Placing:
    counting = in_force(loaded)
    corrected = [old for old in counting if old.id in new.corrects]
    editions = [old for old in counting if old.series == new.series and old.exported < new.exported]
    earlier = max(corrected or editions, key=lambda old: old.exported, default=None)
    role: Role = new.edition or ("edition" if editions else "new")
    if corrected:
        role = "correction"
    elif (
        any(old.digest == new.digest and old.exported >= new.exported for old in counting) and role != "part"
    ):
        role = "reread"
    elif editions and role == "complete" and not new.edition_stated:
        role = "edition"
    if earlier is None or role == "reread":
        return Placing(new.name, str(new.exported), role)
    return Placing(new.name, str(new.exported), role, earlier.name, str(earlier.exported))
