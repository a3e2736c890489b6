"""Rating grades, each on its own scale: A-1 is not A-, and no rating is not the worst rating."""

import re
from functools import cache

from kg.identity import clean_name
from kg.readers.vocabulary import word

_LONG = "AAA AA+ AA AA- A+ A A- BBB+ BBB BBB- BB+ BB BB- B+ B B- CCC+ CCC CCC- CC C D".split()  # noqa: SIM905
#: Best first.
SCALES = {
    "long": _LONG,
    "short": ["A-1+", "A-1", "A-2", "A-3", "B", "C", "D"],
    "chinabond": ["AAA+", "AAA", "AAA-", *_LONG[1:]],
    "implied": ["AAA+", "AAA", "AAA-", "AA+", "AA", "AA(2)", *_LONG[3:]],
    "international": _LONG,
    "moodys": ["Aaa", *(f"{g}{n}" for g in ("Aa", "A", "Baa", "Ba", "B", "Caa") for n in "123"), "Ca", "C"],
    "csrc": ["AAA", "AA", "A", "BBB", "BB", "B", "CCC", "CC", "C", "D", "E"],
    "yy": [f"{n}{sign}" for n in range(1, 11) for sign in ("+", "", "-")],
}
_UNRATED = {
    "",
    "0",
    "NR",
    "WR",
    "WD",
    "N.R.",
    "UNRATED",
    "NOTRATED",
    "WITHDRAWN",
    "未评级",
    "无评级",
    "终止评级",
    "撤销",
}


@cache
def grade(text: str, kind: str, agency: str = "") -> str | None:
    """``scale:grade``, or None for no rating.

    ``kind`` is a scale's name, or the file's words such as 短期.
    """
    spelled = re.sub(r"[−–—‐]", "-", clean_name(text)).replace(" ", "").upper()
    spelled = re.sub(r"\(?(PI|SF|SPC)\)?$|^YY", "", spelled)
    if spelled in _UNRATED:
        return None
    stated = kind if kind in SCALES else word("scale", agency) or "long"
    stated = "short" if re.search("短期|short", kind.lower()) else stated
    # Some files spell Moody's grades as S&P does. Otherwise a spelling that one scale alone has decides.
    for scale in (stated, "international" if stated == "moodys" else "long", "short", "moodys", "chinabond"):
        for name in SCALES[scale]:
            if name.upper() == ("D" if spelled in ("SD", "RD") else spelled):
                return f"{scale}:{name}"
    raise ValueError("is not a rating grade")


def notch(scaled: str) -> int:
    scale, _, name = scaled.partition(":")
    return SCALES[scale].index(name) + 1
