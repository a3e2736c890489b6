"""English and Chinese. The English text is the key, and the files in ``kg/zh`` hold the Chinese."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from string import Formatter
from typing import TypeVar

CATALOGUES = Path(__file__).with_name("zh")

_SEPARATORS = {
    ", ": "、",
    "; ": "；",
    ". ": "。",
    " ": "",
    " or ": "或",
    " and ": "和",
    ", and ": "，",
    " but ": "，而 ",
}

T = TypeVar("T")
#: A text in parts: some words, and the field that follows them.
_Wording = list[tuple[str, str | None]]

_spoken: ContextVar[str | None] = ContextVar("language", default=None)
_reworded: ContextVar[Mapping[str, str] | None] = ContextVar("reworded", default=None)


def language() -> str:
    """``zh`` or ``en``: what :func:`speaking` has set, or else ``KG_LANGUAGE``."""
    asked = _spoken.get() or os.environ.get("KG_LANGUAGE", "")
    return "zh" if asked.strip().lower().startswith("zh") else "en"


@contextmanager
def speaking(name: str) -> Iterator[None]:
    """Use this language within the block, whatever ``KG_LANGUAGE`` says. Other threads keep theirs."""
    token = _spoken.set(name)
    try:
        yield
    finally:
        _spoken.reset(token)


@contextmanager
def reworded(texts: Mapping[str, str]) -> Iterator[None]:
    """Within the block, :func:`t` says each of ``texts`` in place of its key, as a page does of an option."""
    token = _reworded.set(texts)
    try:
        yield
    finally:
        _reworded.reset(token)


def t(text: str, /, **values: object) -> str:
    """``text`` in the reader's language, with ``values`` put into its ``{fields}``."""
    text = (_reworded.get() or {}).get(text, text)
    translated = _chinese().get(text, text) if language() == "zh" else text
    return translated.format(**values) if values else translated


def phrase(text: str) -> str:
    """Mark a constant that reaches :func:`t` later, so that the tests ask for its Chinese."""
    return text


def either(english: T, chinese: T) -> T:
    """The reader's one of two things that are declared side by side, such as a feature's names."""
    return chinese if language() == "zh" else english


def term(kind: str) -> str:
    """A kind or another name from the Python interface, such as ``missed_payment``, in words."""
    return t(kind.replace("_", " "))


def joined(parts: Iterable[str], separator: str = ", ") -> str:
    """``parts`` with the reader's form of ``separator`` between them. Whole sentences take a space."""
    return (_SEPARATORS[separator] if language() == "zh" else separator).join(parts)


def retold(stored: str) -> str:
    """What :func:`t` once gave in either language, such as a run's note, in the reader's language.

    It is recognised by the words around its fields, and so is a field that is itself such a text. A text
    that no catalogue has stays as it is.
    """
    for english, wording in _wordings(language()):
        if (values := _fields(wording, stored)) is not None:
            # The figures among the values were formatted when the text was made.
            template = re.sub(r"{(\w+)[:!][^}]*}", r"{\1}", t(english))
            return template.format(**{name: _retold_field(value) for name, value in values.items()})
    return stored


def _retold_field(value: str) -> str:
    """It is a text, a list of texts, or neither."""
    if (whole := retold(value)) != value:
        return whole
    items = re.split(", |、", value)
    told = list(map(retold, items)) if len(items) > 1 else items
    return value if told == items else joined(told)


@cache
def _wordings(reader: str) -> list[tuple[str, _Wording]]:
    """Each English text with its wording in the other language. The longest, and so surest, come first."""
    pairs = [(english, english if reader == "zh" else chinese) for english, chinese in _chinese().items()]
    parsed = [(english, [part[:2] for part in Formatter().parse(text)]) for english, text in pairs]
    return sorted(parsed, key=lambda pair: -_length(pair[1]))


def _length(wording: _Wording) -> int:
    """In bytes, since one Chinese character says as much as three letters."""
    return sum(len(words.encode()) for words, _ in wording)


def _fields(wording: _Wording, text: str) -> dict[str, str] | None:
    """The values that make ``wording`` into ``text``, if any do."""
    if not all(words in text for words, _ in wording):
        return None
    # A short wording, such as "{low} to {high}", would fit many a text by chance, so it takes only figures.
    value = "(.*?)" if _length(wording) >= 8 else r"([\d,.%-]+)"
    found = re.fullmatch("".join(re.escape(words) + value * bool(name) for words, name in wording), text)
    names = [name for _, name in wording if name]
    return dict(zip(names, found.groups(), strict=True)) if found else None


@cache
def _chinese() -> dict[str, str]:
    words: dict[str, str] = {}
    for path in sorted(CATALOGUES.glob("*.toml")):
        words |= tomllib.loads(path.read_text(encoding="utf-8"))
    return words
