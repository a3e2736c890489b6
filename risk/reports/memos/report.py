"""A memo once it is made."""

import re
from datetime import date
from os import PathLike
from pathlib import Path

from kg.errors import InputError
from kg.language import t
from risk.reports.memos.contents import Contents


class Memo(Contents):
    def to_docx(self) -> bytes:
        from risk.reports.memos.document import document

        return document(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as a Word document."""
        if Path(path).suffix.lower() != ".docx":
            raise InputError(t("A memo is a Word document. Give a file name that ends in .docx."))
        Path(path).write_bytes(self.to_docx())


def file_stem(name: str, day: date) -> str:
    """What to call a file about ``name``, in a way that any system allows."""
    return re.sub(r'[\x00-\x1f\\/:*?"<>|]', "_", f"{name[:60]} {day}")
