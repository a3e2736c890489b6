"""Names and codes, cleaned so that one firm or bond is spelled one way."""

import re
import unicodedata

# Other brackets become round ones, and invisible characters go.
_BRACKETS = str.maketrans("【】〔〕", "()()", "\u200b\u200c\u200d\u2060\ufeff")
_SPACE_BY_CJK = re.compile(r" (?=[\u2e80-\u9fff])|(?<=[\u2e80-\u9fff]) ")
_MARKET_FIRST = re.compile(r"(SH|SZ|IB|BJ)\.?(\d+)")


def clean_name(text: str) -> str:
    """``text`` for display: half-width brackets and letters, and no stray spaces."""
    if text.isascii():
        return " ".join(text.split())
    return _SPACE_BY_CJK.sub("", " ".join(unicodedata.normalize("NFKC", text).translate(_BRACKETS).split()))


def normalise_name(text: str) -> str:
    """The id that a name stands for. A bar is kept out of it, because a bar joins the parts of an id."""
    return clean_name(text).casefold().replace("|", "¦")


def normalise_code(text: str) -> str:
    """A security's code in Wind's spelling, such as ``112061.SZ``."""
    code = normalise_name(text).upper().replace(" ", "").lstrip("'")
    return f"{found[2]}.{found[1]}" if (found := _MARKET_FIRST.fullmatch(code)) else code
