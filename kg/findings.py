"""One thing in the data that would spoil a model."""

from dataclasses import dataclass
from typing import Literal

#: The most serious first, which is the order of `kg check`.
Kind = Literal["misread", "leak", "undated", "selection", "gap", "duplicate"]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    #: The property, relationship type, column, file or firm at fault.
    subject: str
    message: str
