"""The firms, persons and state owners that a table's rows speak of."""

import re

import numpy as np
import pandas as pd

from kg.columns import among
from kg.facts.claims import Claims, Known
from kg.identity import BOND_CODE, normalise_name
from kg.language import t
from kg.loading.aliases import BOND_TERMS, FIRM_LINKS, ISSUER_OF
from kg.readers.cells import each
from kg.readers.table import Table
from kg.readers.vocabulary import WORDS

# The comma in "Acme Co., Ltd." parts no names, and nothing inside brackets does.
_SEPARATOR = re.compile(
    r"(?:[;、|]|,(?!\s*(?:ltd|limited|inc|llc|llp|plc|co|corp|l\.?p|n\.a|s\.a)\b))(?![^(]*\))", re.I
)
#: A firm may have been renamed a few times. More names under one credit code are not one firm.
_MOST_NAMES = 5


def uids(label: str, names: pd.Series) -> pd.Series:
    return f"{label}:" + each(names, normalise_name)


def key(uid: pd.Series) -> pd.Series:
    """The id within each uid."""
    return uid.str.replace(r"^\w+:", "", regex=True)


def several(cells: pd.Series) -> pd.Series:
    """A row for each name in each cell. The index repeats, and still gives the table's row."""
    if cells.isna().all():
        return cells[:0]
    crowded = cells.str.contains(r"[;、|,]")
    split = cells[crowded].map(_SEPARATOR.split).explode().astype("str")
    names = split.str.strip().str.replace(r"(公司)等$", r"\1", regex=True)
    return pd.concat([cells[~crowded].dropna(), names[names != ""]])


def mention(claims: Claims, names: pd.Series, known: Known, label: str = "Company") -> pd.Series:
    """Claim that these exist from ``known``, and return their uids."""
    uid = uids(label, names)
    claims.node(label, uid, known, weak=True, name=names)
    return uid


def firm(claims: Claims, table: Table, known: Known, *, by_bond: bool = False) -> pd.Series:
    """The uid of the firm that each row is about: by credit code, else by name, else by another code.

    With ``by_bond``, a row that has only a bond's code is about whichever firm issued that bond.
    """
    name, credit, listing = table["company"], table["credit_code"], table["stock_code"]
    # Terminals key a firm's figures by any of its securities.
    bond = listing.where(listing.str.fullmatch(BOND_CODE))
    listing = listing.mask(bond.notna())
    bond = bond.fillna(table["code"]) if by_bond else bond
    codes = [_stock_codes(listing), _own_ids(table["company_id"])]
    _refuse_shared_credit_codes(table)

    by_name, by_credit = uids("Company", name), uids("Company", credit)
    if table.kind == "companies":
        # A list of firms that gives one name two ids lists two firms, unless these are its A and B shares.
        own_ids = table["company_id"].mask(table["company_id"].str.fullmatch(r"\d{6}(\.\w+)?|\d+\.HK"))
        namesakes = own_ids.groupby(by_name).transform("nunique").gt(1) & credit.isna()
        by_name = by_name.mask(namesakes, by_name + "#" + own_ids)
    by_codes = [uids("Company", code) for code in codes]
    uid = by_credit.fillna(by_name).fillna(by_codes[0]).fillna(by_codes[1])
    asked = bond.where(uid.isna())
    claims.node(BOND_TERMS, "Bond:" + asked, known, weak=True)
    uid = uid.fillna(f"Company:{ISSUER_OF}" + asked)

    short_name = table["short_name"].mask(table["stock_code"].notna() & listing.isna())
    claims.node("Company", uid, known, weak=True, name=name, credit_code=credit, short_name=short_name)
    link = {"name": name, "other": by_credit, "other_name": credit, "kind": "credit_code"}
    claims.node(FIRM_LINKS, by_name[credit.notna()], known, weak=True, **link)
    for spelled, by_code in zip((listing, table["company_id"]), by_codes, strict=True):
        pointed = uid[by_code.notna() & (uid != by_code)]
        claims.node(FIRM_LINKS, pointed, known, weak=True, other=by_code, other_name=spelled, kind="code")
    return uid


def _stock_codes(codes: pd.Series) -> pd.Series:
    """000001.SZ, 000001 and a spreadsheet's 1 are one stock code."""
    bare = codes.str.replace(r"^(\d+)\.(SZ|SH|BJ|XSHE|XSHG|SS)$", r"\1", regex=True)
    return bare.mask(bare.str.fullmatch(r"\d{1,5}"), bare.str.zfill(6))


def _own_ids(ids: pd.Series) -> pd.Series:
    """007 and a spreadsheet's 7 are one id. Only six digits are taken for a stock code."""
    listed = ids.str.fullmatch(r"\d{6}(\.[A-Z]+)?")
    return ids.str.replace(r"^0*(\d+)$", r"\1", regex=True).mask(listed, _stock_codes(ids.where(listed)))


def _refuse_shared_credit_codes(table: Table) -> None:
    if "credit_code" in table and table.kind != "renames":
        names = table["company"].groupby(table["credit_code"]).transform("nunique")
        problem = t(
            "more than {most} firms have this code. If it is a placeholder, empty those cells",
            most=_MOST_NAMES,
        )
        table.refuse(names > _MOST_NAMES, "credit_code", problem)


def party(
    claims: Claims,
    names: pd.Series,
    known: Known,
    *,
    beside: pd.Series,
    anyone: bool = False,
    label: pd.Series | None = None,
    ids: pd.Series | None = None,
) -> pd.Series:
    """The uid of the other party in each row, of which ``beside`` is the uid of the first.

    With ``anyone`` it may be a state owner or a person: ``label`` says which, or else its name does. A person
    with no id, and a party called only 子公司, exist beside that one firm alone and so join no others.
    """
    if names.empty:
        return names
    rows = names.to_frame("name").assign(beside=beside, known=known).reset_index(drop=True)
    positions, distinct = pd.factorize(rows["name"], use_na_sentinel=False)
    plain, looks = each(distinct.to_series(), normalise_name), _looks(distinct.to_series())
    unnamed, uid = (looks == "unnamed")[positions], ("Company:" + plain).take(positions).set_axis(rows.index)
    labels = pd.Series("Company", index=rows.index)
    if anyone:
        for word, other in (("government", "Government"), ("person", "Person")):
            # A name that stands as a firm elsewhere in the table is a firm's.
            suspects = uid[(looks == word)[positions]]
            labels[suspects.index[~among(suspects, rows["beside"])]] = other
        labels = labels if label is None else label.reindex(names.index).set_axis(rows.index).fillna(labels)

    odd = rows[unnamed | (labels != "Company") | uid.isna()].assign(label=labels, plain=uid)
    odd["plain"] = key(odd["plain"])
    given = each(ids.reindex(names.index[odd.index]), normalise_name).array if ids is not None else None
    odd = odd.assign(given=pd.Series(given, index=odd.index, dtype="str"), person=odd["label"] == "Person")
    scoped = odd["plain"].mask(unnamed[odd.index] | odd["person"], key(odd["beside"]) + "|" + odd["plain"])
    uid[odd.index] = (
        odd["label"] + ":" + ("#" + odd["given"]).where(odd["person"]).fillna(scoped).fillna(odd["given"])
    )
    # Only a name's first mention says anything, and numbers are compared far sooner than names.
    by_day = np.argsort(rows["known"].to_numpy(), kind="stable")
    mentions = pd.Series(positions[by_day], by_day).drop(odd.index).drop_duplicates()
    told = rows.assign(uid=uid, label=labels).loc[mentions.index.union(odd.index)]
    for found, some in told.groupby("label", sort=False):
        flags = {"unnamed": pd.Series(True, rows.index[unnamed], "boolean")} if found == "Company" else {}
        claims.node(str(found), some["uid"], some["known"], weak=True, name=some["name"], **flags)
    return uid.set_axis(names.index)


def _looks(names: pd.Series) -> np.ndarray:
    """What each name looks like: unnamed, company, government, person, or nothing."""
    lowered = names.str.lower()
    patterns = WORDS["party"]
    return np.select(
        [lowered.str.contains(pattern.pattern) for pattern in patterns.values()], list(patterns), ""
    )
