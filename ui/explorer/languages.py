"""Which language a visitor reads."""

from kg.language import language

LANGUAGES = {"en": "EN", "zh": "中文"}


def chosen_language(asked: str | None, locale: str | None) -> str:
    """The one ``asked`` for in the address; else Chinese if the browser or ``KG_LANGUAGE`` asks for it."""
    if asked in LANGUAGES:
        return asked
    return "zh" if (locale or "").startswith("zh") else language()
