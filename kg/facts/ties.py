"""Guarantees, stakes, offices, branches, supply and other ties between two parties."""

import pandas as pd

from kg.facts.bonds import mention_bond
from kg.facts.claims import Claims
from kg.facts.parties import firm, party, several, uids
from kg.facts.statements import publication
from kg.readers.table import Table


def guarantees(claims: Claims, table: Table) -> None:
    table.require("guarantor")
    table.require("guaranteed", "code", "company")
    known, span = _when(claims, table)
    # A guarantee that a report calls fulfilled had ended by the day that the report describes.
    by = table["period_end"].fillna(known)
    span["end"] = span["end"].mask(table["fulfilled"].fillna(False) & ~(span["end"] <= by), by)
    names = several(table["guaranteed"]) if "guaranteed" in table else table["company"]
    bond = mention_bond(claims, table, pd.Series(dtype="str"), known)
    debtor = party(
        claims, names[bond.isna()[names.index].array], known, beside=uids("Company", table["guarantor"])
    )
    debtor = pd.concat([debtor.dropna(), bond.dropna()])
    beside = debtor[~debtor.index.duplicated()]
    guarantor = party(claims, several(table["guarantor"]), known, beside=beside, anyone=True)
    # One sum for several debtors is shared among them; joint guarantors each stand behind all of it.
    amount = table["amount"] / debtor.index.value_counts()
    rows = guarantor.to_frame("head").join(debtor.rename("tail"), how="inner")
    rows = rows.assign(known=known, **_money(table, amount), kind=table["kind"], **span).reset_index(
        drop=True
    )
    rows = rows.sort_values(["amount", "end", "kind", "currency"], ascending=False)
    rows["serial"] = rows.groupby(["head", "tail", "start", "known"], dropna=False).cumcount() + 1
    claims.edge("GUARANTEES", rows.pop("head"), rows.pop("tail"), rows.pop("known"), **dict(rows.items()))


def ownership(claims: Claims, table: Table) -> None:
    known, span = _when(claims, table)
    if "owner" in table or "owner_id" in table:
        table.require("owner", "owner_id")
        owned = _end(claims, table, "owned", known, beside=uids("Company", table["owner"]))
        about = {"label": table["owner_type"], "ids": table["owner_id"]}
        owner = party(claims, table["owner"], known, beside=owned, anyone=True, **about)
    else:
        owner, owned = _ends(claims, table, "owner", "owned", known)
    claims.edge("OWNS", owner, owned, known, stake=table["stake"], **span)


def officers(claims: Claims, table: Table) -> None:
    table.require("person", "person_id")
    known, span = _when(claims, table)
    company = _end(claims, table, "company", known)
    label = pd.Series("Person", index=company.index)
    person = party(
        claims, table["person"], known, beside=company, anyone=True, label=label, ids=table["person_id"]
    )
    claims.edge("OFFICER_OF", person, company, known, role=table["role"], **span)


def branches(claims: Claims, table: Table) -> None:
    known, span = _when(claims, table)
    claims.edge("BRANCH_OF", *_ends(claims, table, "branch", "head_office", known), known, **span)


def supply(claims: Claims, table: Table) -> None:
    known, span = _when(claims, table)
    ends = _ends(claims, table, "supplier", "customer", known)
    claims.edge("SUPPLIES", *ends, known, **_money(table, table["amount"]), **span)


def related(claims: Claims, table: Table) -> None:
    table.require("related")
    known, span = _when(claims, table)
    company = _end(claims, table, "company", known)
    other = party(claims, table["related"], known, beside=company, anyone=True)
    claims.edge("RELATED_TO", other, company, known, kind=table["kind"], **span)


def portfolios(claims: Claims, table: Table) -> None:
    table.require("portfolio")
    table.require("code", "company")
    table.require("amount")
    known = table["date"].fillna(claims.exported)
    issuer = firm(claims, table, known)
    held = mention_bond(claims, table, issuer, known).fillna(issuer)
    portfolio = uids("Portfolio", table["portfolio"])
    claims.node("Portfolio", portfolio, known, weak=True, name=table["portfolio"])
    # Several lots of one bond are one position.
    money = _money(table, table["amount"].groupby([portfolio, held, known]).transform("sum"))
    mixed = money["currency"].groupby([portfolio, held, known]).transform("nunique") > 1
    table.refuse(mixed, "currency", "lots of one bond are in different currencies")
    claims.edge("HOLDS", portfolio, held, known, **money)


def _when(claims: Claims, table: Table) -> tuple[pd.Series, dict[str, pd.Series]]:
    """When each tie was known (its announcement, report or own date, else the export), and its span."""
    start, end = table["start"], table["end"]
    table.refuse(end < start, "end", "it ends before it starts")
    return publication(table).fillna(table["date"]).fillna(start).fillna(claims.exported), {
        "start": start,
        "end": end,
    }


def _money(table: Table, amount: pd.Series) -> dict[str, pd.Series]:
    return {"amount": amount, "currency": table["currency"].fillna("CNY").where(amount.notna())}


def _end(
    claims: Claims, table: Table, name: str, known: pd.Series, beside: pd.Series | None = None
) -> pd.Series:
    """The firm in the column ``name``, or with no such column the firm that the row is about."""
    if name in table and beside is not None:
        table.require(name)
        return party(claims, table[name], known, beside=beside)
    table.require("company", "credit_code", "company_id")
    return firm(claims, table, known)


def _ends(
    claims: Claims, table: Table, head: str, tail: str, known: pd.Series
) -> tuple[pd.Series, pd.Series]:
    if head not in table:
        tails, heads = _ends(claims, table, tail, head, known)
    else:
        tails = _end(claims, table, tail, known, beside=uids("Company", table[head]))
        heads = _end(claims, table, head, known, beside=tails)
    return heads, tails
