"""Court cases."""

import pandas as pd

from kg.facts.claims import Claims, Entry, entry
from kg.facts.parties import firm, party, several, uids
from kg.readers.table import FIRM, Table


def lawsuits(claims: Claims, table: Table) -> Entry:
    table.require(*FIRM, "plaintiff", "defendant")
    day = table["date"].fillna(table["judged"]).fillna(table["published"])
    known = table["published"].fillna(day).fillna(claims.exported)
    # A case with no number is known by what the row says of it.
    facts = ("company", "company_id", "plaintiff", "defendant", "date", "cause", "court", "amount")
    said = pd.DataFrame({name: table[name].astype("str").str.casefold() for name in facts})
    said["company_id"] = said["company_id"].fillna(table["stock_code"].str.casefold())
    case = uids(
        "Lawsuit", table["case_id"].fillna("#" + pd.util.hash_pandas_object(said, index=False).astype("str"))
    )
    claims.node(
        "Lawsuit",
        case,
        known,
        date=day,
        **{name: table[name] for name in ("cause", "court", "amount", "currency")},
    )

    company, role = firm(claims, table, known), table["side"]
    for side in ("plaintiff", "defendant"):
        found = party(claims, several(table[side]), known, beside=case, anyone=True)
        claims.edge("PARTY_TO", found[found.str.startswith("Company:")], case, known, role=side)
        role = role.fillna(pd.Series(side, index=role.index).where(table[side] == table["company"]))
    claims.edge("PARTY_TO", company, case, known, role=role)
    decided = table["judged"].where(table["judged"] > known, known)
    claims.edge(
        "PARTY_TO", company[table["result"].notna()], case, decided, role=role, result=table["result"]
    )
    return entry("Lawsuit", case, amount=table["amount"], currency=table["currency"])
