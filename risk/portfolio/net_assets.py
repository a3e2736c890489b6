"""Writing a fund's net assets into the workspace's settings, whose other lines stay as the user has them."""

import re
import tomllib
from contextlib import suppress
from datetime import date
from pathlib import Path

import tomli_w

from kg.errors import InputError
from kg.identity import clean_name
from kg.language import t
from kg.readers.grids import decoded
from risk.portfolio.entries import read_toml
from risk.portfolio.settings import copy_settings, read_settings

_HEADING = "[net_assets]"


def record_net_assets(home: Path, fund: str, day: date, yuan: float) -> None:
    """They hold from ``day`` on. Those of other days stay."""
    known = read_settings(home).net_assets
    name = next((each for each in known if clean_name(each).casefold() == clean_name(fund).casefold()), fund)
    dated = {str(since): amount for since, amount in sorted((known.get(name, {}) | {day: yuan}).items())}
    key = tomli_w.dumps({name: 0}).rpartition(" = ")[0]
    amounts = ", ".join(f"{since} = {amount!r}" for since, amount in dated.items())

    path = copy_settings(home)
    wanted = read_toml(path)
    wanted["net_assets"] = wanted.get("net_assets", {}) | {name: dated}
    text = decoded(path.name, path.read_bytes()).removeprefix("\ufeff")
    text = _with_line(text.splitlines(), name, f"{key} = {{ {amounts} }}")
    if _parsed(text) != wanted:
        raise InputError(
            t("{path} has a layout of its own. Edit the fund's net assets in that file.", path=path)
        )
    draft = path.with_suffix(".draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def _with_line(lines: list[str], fund: str, line: str) -> str:
    """With ``line`` first under the heading, and without the fund's old one."""
    if not any(each.lstrip().startswith(_HEADING) for each in lines):
        lines = [*lines, "", _HEADING]
    kept, is_inside = [], False
    for each in lines:
        if re.match(r"\s*\[", each):
            is_inside = each.lstrip().startswith(_HEADING)
            kept += [each, line] if is_inside else [each]
        elif not (is_inside and fund in _parsed(each)):
            kept.append(each)
    return "\n".join([*kept, ""])


def _parsed(text: str) -> dict[str, object]:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text)
    return {}
