"""Which names and codes mean one firm or one bond. Only stated or structural evidence joins them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kg.columns import among, positions

#: The kinds of claim that are evidence of identity and not part of the graph.
FIRM_LINKS, BOND_TERMS = "firm_links", "bond_terms"
#: The id of a firm that is known only as the issuer of a bond.
ISSUER_OF = "issuer of "

_COMPANY = "Company:"
_NO_UIDS = pd.Series(index=pd.Index([], dtype="str"), dtype="str")


@dataclass(frozen=True)
class Aliases:
    #: The uid that each other uid stands for.
    canonical: pd.Series
    #: ``uid``, ``property`` (``former_names`` or ``codes``) and ``value``.
    listed: pd.DataFrame

    @classmethod
    def none(cls) -> "Aliases":
        return cls(_NO_UIDS, pd.DataFrame(columns=["uid", "property", "value"], dtype="str"))

    def resolve(self, uids: pd.Series) -> pd.Series:
        """``uids`` in canonical form, also where they begin with a firm's id, as a statement's does."""
        if self.canonical.empty:
            return uids
        places, distinct = pd.factorize(uids)
        found = _replaced(pd.Series(distinct), self.canonical)
        if len(scoped := found[found.str.contains("|", regex=False)]):
            firms = _COMPANY + scoped.str.replace(r"^\w+:|\|.*", "", regex=True)
            meant = _replaced(firms, self.canonical)
            scoped, meant = scoped[meant != firms], meant[meant != firms].str.removeprefix(_COMPANY)
            label, rest = (scoped.str.replace(*cut, regex=True) for cut in ((":.*", ":"), (r"^[^|]*", "")))
            found[scoped.index] = label + meant + rest
        return pd.Series(found.array.take(places), index=uids.index)


def find_aliases(companies: pd.DataFrame, links: pd.DataFrame, terms: pd.DataFrame) -> Aliases:
    """Join what the claims of all sources show to be the same.

    ``companies`` has ``uid``, ``name`` and ``known_from``. ``links`` ties a name's ``uid`` to an ``other``
    of some ``kind``: its ``credit_code``, a ``former`` name, or a ``code`` that merely points at it.
    ``terms`` has a row for each mention of a bond.
    """
    defaults = terms.dropna(subset=["defaulted", "issuer"])
    if len(defaults):
        links = pd.concat([links, _renamed_in_default(companies, defaults)], ignore_index=True)
    firms, listed = _NO_UIDS, [Aliases.none().listed]
    if (links["kind"] != "code").any():
        firms, names = _firms(companies, links)
        listed.append(names.assign(property="former_names"))
    if len(pointers := links[links["kind"] == "code"]):
        pointers = pointers.assign(uid=_replaced(pointers["uid"], firms), value=pointers["other_name"])
        firms = pd.concat([firms, _unique(pointers[~among(pointers["other"], firms.index)], "other", "uid")])
        listed.append(pointers[["uid", "value"]].assign(property="codes"))
    canonical = firms
    if len(terms):
        terms = terms.assign(issuer=_replaced(terms["issuer"], firms))
        bonds = _bonds(terms)
        codes = terms.assign(value=terms["uid"].str.removeprefix("Bond:"), uid=_replaced(terms["uid"], bonds))
        canonical = pd.concat([firms, bonds, _issuers_asked_for(companies, codes)])
        listed.append(codes[["uid", "value"]].assign(property="codes"))
    return Aliases(canonical[canonical.index != canonical.array], pd.concat(listed).drop_duplicates())


def least_tied(left: np.ndarray, right: np.ndarray, count: int) -> np.ndarray:
    """For each number below ``count``, the least that is tied to it, however indirectly."""
    least = np.arange(count)
    while ((ends := least[[left, right]])[0] != ends[1]).any():
        np.minimum.at(least, ends.max(axis=0), ends.min(axis=0))
        while (least[least] != least).any():
            least = least[least]
    return least


def _issuers_asked_for(companies: pd.DataFrame, codes: pd.DataFrame) -> pd.Series:
    """A default that names only a bond belongs to whichever firm another file gives as its issuer."""
    asked = codes.assign(other=_COMPANY + ISSUER_OF + codes["value"])
    asked = asked[among(asked["other"], companies["uid"])]
    if asked.empty:
        return _NO_UIDS
    issuers = _unique(codes.dropna(subset="issuer"), "uid", "issuer")
    asked = asked.assign(issuer=issuers.reindex(asked["uid"]).array).dropna(subset="issuer")
    return _unique(asked, "other", "issuer")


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


def _renamed_in_default(companies: pd.DataFrame, names: pd.DataFrame) -> pd.DataFrame:
    """Links between the names that reports give to the issuer of one bond on the day of one default.

    Only a name that was unknown until then is joined, so that a default changes no earlier snapshot.
    """
    event = ["uid", "defaulted"]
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
    ties = [terms.dropna(subset="other")]
    if listings["market"].nunique() > 1:
        ties += [
            _listings(listings, key) for key in (same_terms, [*same_terms, "amount"], ["issuer", "stem"])
        ]
    # A spreadsheet drops the market and the leading zeros; that is harmless while one bond has that number.
    if len(bare := terms[terms["market"] == ""]):
        ties.append(bare.assign(other=_unique(listings, "number", "uid").reindex(bare["number"]).array))
    joined = pd.concat(tie[["uid", "other"]] for tie in ties).dropna()
    if joined.empty:
        return _NO_UIDS
    ranked = terms[among(terms["uid"], pd.concat([joined["uid"], joined["other"]]))]
    ranked = ranked.assign(bare=ranked["market"] == "", exchange=ranked["market"] != "IB")
    return _joined(
        joined["uid"], joined["other"], ranked.sort_values(["bare", "known_from", "exchange", "uid"])["uid"]
    )


def _listings(terms: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Ties between codes that share ``key``, differ in no term, and are one to a market, one interbank."""
    rows = terms.dropna(subset=key)
    rows = rows[rows.duplicated(key, keep=False)].assign(interbank=lambda found: found["market"] == "IB")
    if rows.empty:
        return rows
    groups = rows.groupby(key)
    distinct = groups[["uid", "market", "start", "maturity", "amount", "bond_type"]].transform("nunique")
    agreed = (distinct.drop(columns=["uid", "market"]) <= 1).all(axis="columns")
    one_bond = (distinct["uid"] == distinct["market"]) & agreed & groups["interbank"].transform("any")
    return rows.assign(other=groups["uid"].transform("first"))[one_bond]


def _joined(left: pd.Series, right: pd.Series, preferred: pd.Series) -> pd.Series:
    """For each uid in a tie, the first in ``preferred`` of all that it is tied to, however indirectly."""
    if left.empty:
        return left.set_axis(left)
    places, uids = pd.factorize(pd.concat([preferred, left, right]))
    lefts, rights = np.split(places[len(preferred) :], 2)
    return pd.Series(uids[least_tied(lefts, rights, len(uids))], index=uids)


def _unique(rows: pd.DataFrame, key: str, value: str) -> pd.Series:
    """``value`` by ``key``, for the keys that have only one."""
    return rows[[key, value]].drop_duplicates().drop_duplicates(key, keep=False).set_index(key)[value]


def _replaced(uids: pd.Series, canonical: pd.Series) -> pd.Series:
    if len(canonical) > len(uids):
        canonical = canonical[among(canonical.index, uids)]
    if canonical.empty:
        return uids
    meant = canonical.astype("str").array.take(positions(uids, canonical.index), allow_fill=True)
    return pd.Series(meant, index=uids.index).fillna(uids)
