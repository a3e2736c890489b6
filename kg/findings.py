"""One thing in the data that would spoil a model."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    kind: Literal["leak", "undated", "selection", "duplicate", "gap"]
    #: The property, relationship type, column, file or firm at fault.
    subject: str
    message: str
