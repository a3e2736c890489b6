"""Which names and codes mean one firm or one bond. Only stated or structural evidence joins them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kg.columns import among

#: The kinds of claim that are evidence of identity and not part of the graph.
FIRM_LINKS, BOND_TERMS = "firm_links", "bond_terms"
#: The id of a firm that is known only as the issuer of a bond.
ISSUER_OF = "issuer of "

_COMPANY = "Company:"


@dataclass(frozen=True)
class Aliases:
    #: The uid that each other uid stands for.
    canonical: pd.Series
    #: ``uid``, ``property`` (``former_names`` or ``codes``) and ``value``.
    listed: pd.DataFrame

    def resolve(self, uids: pd.Series) -> pd.Series:
        """``uids`` in canonical form, also where they begin with a firm's id, as a statement's does."""
        if self.canonical.empty:
            return uids
        positions, distinct = pd.factorize(uids)
        found = _replaced(distinct.to_series().reset_index(drop=True), self.canonical)
        scoped = found[found.str.contains("|", regex=False)]
        firms = _COMPANY + scoped.str.replace(r"^\w+:|\|.*", "", regex=True)
        firms = _replaced(firms, self.canonical).str.removeprefix(_COMPANY)
        found[scoped.index] = (
            scoped.str.replace(":.*", ":", regex=True) + firms + scoped.str.replace(r"^[^|]*", "", regex=True)
        )
        return pd.Series(found.array.take(positions), index=uids.index)


def find_aliases(companies: pd.DataFrame, links: pd.DataFrame, terms: pd.DataFrame) -> Aliases:
    """Join what the claims of all sources show to be the same.

    ``companies`` has ``uid``, ``name`` and ``known_from``. ``links`` ties a name's ``uid`` to an ``other``
    of some ``kind``: its ``credit_code``, a ``former`` name, or a ``code`` that merely points at it.
    ``terms`` has a row for each mention of a bond.
    """
    firms, names = _firms(
        companies, pd.concat([links, _renamed_in_default(companies, terms)], ignore_index=True)
    )
    pointers = links[links["kind"] == "code"]
    pointers = pointers.assign(uid=_replaced(pointers["uid"], firms))
    firms = pd.concat([firms, _unique(pointers[~among(pointers["other"], firms.index)], "other", "uid")])
    terms = terms.assign(issuer=_replaced(terms["issuer"], firms))
    bonds = _bonds(terms)
    codes = terms.assign(value=terms["uid"].str.removeprefix("Bond:"), uid=_replaced(terms["uid"], bonds))
    # A default that names only a bond belongs to whichever firm another file gives as its issuer.
    issuers = _unique(codes.dropna(subset="issuer"), "uid", "issuer")
    asked = codes.assign(
        other=_COMPANY + ISSUER_OF + codes["value"], issuer=issuers.reindex(codes["uid"]).array
    )
    asked = asked[among(asked["other"], companies["uid"])].dropna(subset="issuer")
    canonical = pd.concat([firms, bonds, _unique(asked, "other", "issuer")])
    listed = [
        names.assign(property="former_names"),
        pd.concat([pointers.assign(value=pointers["other_name"]), codes])[["uid", "value"]].assign(
            property="codes"
        ),
    ]
    return Aliases(canonical[canonical.index != canonical.array], pd.concat(listed).drop_duplicates())


def _firms(companies: pd.DataFrame, links: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """The canonical uid of each linked name and credit code, and all names of the firms that have several."""
    coded, renamed = links[links["kind"] == "credit_code"], links[links["kind"] == "former"]
    # Two credit codes under one name are two firms. A bare mention of that name joins neither.
    namesakes = among(
        coded["uid"], coded.drop_duplicates(["uid", "other"]).loc[lambda f: f.duplicated("uid"), "uid"]
    )
    coded = coded.assign(uid=coded["uid"].mask(namesakes, coded["uid"] + "#" + coded["other_name"]))
    # A former name may since have passed to another firm.
    code = _unique(coded, "uid", "other")
    now, before = code.reindex(renamed["uid"]).array, code.reindex(renamed["other"]).array
    renamed = renamed[
        (pd.isna(now) | pd.isna(before) | (now == before)) & ~among(renamed["other"], _shared(renamed))
    ]

    ties = pd.concat([coded, renamed])
    former = renamed[["other", "other_name"]].set_axis(["uid", "name"], axis="columns")
    mentions = companies[among(companies["uid"], pd.concat([ties["uid"], former["uid"]]))]
    names = pd.concat([coded, mentions, renamed.drop(columns="known_from"), former])
    # The name that was known first is the id, so that a later rename moves nothing in earlier snapshots.
    names = names.assign(former=among(names["uid"], former["uid"])).sort_values(
        ["known_from", "former", "uid", "name"]
    )
    canonical = _joined(ties["uid"], ties["other"], names["uid"])
    names = names.dropna(subset="name").drop_duplicates("uid")
    names = names.assign(uid=_replaced(names["uid"], canonical), value=names["name"])
    return canonical, names.loc[names.duplicated("uid", keep=False), ["uid", "value"]]


def _renamed_in_default(companies: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
    """Links between the names that reports give to the issuer of one bond on the day of one default.

    Only a name that was unknown until then is joined, so that a default changes no earlier snapshot.
    """
    event = ["uid", "defaulted"]
    names = terms.dropna(subset=["defaulted", "issuer"])
    first = companies[among(companies["uid"], names["issuer"])].groupby("uid")["known_from"].min()
    names = names.assign(first=first.reindex(names["issuer"]).array).sort_values(["first", "issuer", *event])
    names = names.assign(
        uid=names["issuer"], other=names.groupby(event)["issuer"].transform("first"), kind="former"
    )
    new = names[(names["uid"] != names["other"]) & (names["first"] >= names["known_from"])]
    return new.drop_duplicates("uid")[["uid", "other", "kind"]]


def _shared(renamed: pd.DataFrame) -> pd.Series:
    """Former names that two firms claim, neither of which is a former name itself."""
    current = renamed[~among(renamed["uid"], renamed["other"])].drop_duplicates(["uid", "other"])
    return current.loc[current.duplicated("other"), "other"]


def _bonds(terms: pd.DataFrame) -> pd.Series:
    """The canonical uid of each code of a cross-listed bond: the first known, by choice the interbank one."""
    terms = terms.assign(
        market=terms["uid"].str.replace(r"^[^.]*\.?", "", regex=True),
        number=terms["uid"].str.replace(r"^Bond:0*|\..*", "", regex=True),
        # The exchanges shorten 12某某债 to 12某某.
        stem=terms["name"].str.replace("债", ""),
    )
    listings = terms[terms["market"] != ""]
    same_terms = ["issuer", "start", "maturity", "coupon"]
    ties = [_listings(listings, key) for key in (same_terms, [*same_terms, "amount"], ["issuer", "stem"])]
    ties.append(terms.dropna(subset="other"))
    # A spreadsheet drops the market and the leading zeros; that is harmless while one bond has that number.
    bare = terms[terms["market"] == ""]
    ties.append(bare.assign(other=_unique(listings, "number", "uid").reindex(bare["number"]).array))
    joined = pd.concat(tie[["uid", "other"]] for tie in ties).dropna()
    ranked = terms.assign(bare=terms["market"] == "", exchange=terms["market"] != "IB")
    return _joined(
        joined["uid"], joined["other"], ranked.sort_values(["bare", "known_from", "exchange", "uid"])["uid"]
    )


def _listings(terms: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Ties between codes that share ``key``, differ in no term, and are one to a market, one interbank."""
    rows = terms.dropna(subset=key)
    rows = rows[rows.duplicated(key, keep=False)].assign(interbank=lambda found: found["market"] == "IB")
    groups = rows.groupby(key)
    distinct = groups[["uid", "market", "start", "maturity", "amount", "bond_type"]].transform("nunique")
    agreed = (distinct.drop(columns=["uid", "market"]) <= 1).all(axis="columns")
    one_bond = (distinct["uid"] == distinct["market"]) & agreed & groups["interbank"].transform("any")
    return rows.assign(other=groups["uid"].transform("first"))[one_bond]


def _joined(left: pd.Series, right: pd.Series, preferred: pd.Series) -> pd.Series:
    """For each uid in a tie, the first in ``preferred`` of all that it is tied to, however indirectly."""
    if left.empty:
        return left.set_axis(left)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    positions, uids = pd.factorize(pd.concat([preferred, left, right]))
    a, b = np.split(positions[len(preferred) :], 2)
    _, component = connected_components(
        coo_array((np.ones(len(a)), (a, b)), shape=(len(uids),) * 2), directed=False
    )
    _, first = np.unique(component, return_index=True)
    return pd.Series(uids[first[component]], index=uids)


def _unique(rows: pd.DataFrame, key: str, value: str) -> pd.Series:
    """``value`` by ``key``, for the keys that have only one."""
    return rows[[key, value]].drop_duplicates().drop_duplicates(key, keep=False).set_index(key)[value]


def _replaced(uids: pd.Series, canonical: pd.Series) -> pd.Series:
    return pd.Series(canonical.reindex(uids).array, index=uids.index, dtype="str").fillna(uids)
