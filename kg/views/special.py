"""The issuers that a model of ordinary firms cannot judge: banks and their like, and the state."""

import pandas as pd

from kg.snapshot import Snapshot, remembered
from kg.views.tables import joined

#: Their accounts are mostly other people's money, so a debt ratio of 92% says nothing.
_BANK_NAME = (
    r"(?:银行|证券|保险|信用社|信用合作联?社)(?:\(?集团\)?|\(中国\))?(?:股份)?(?:有限)?(?:责任)?(?:公司)?$"
    r"|银行.*[分支]行$|^Bank of "
    r"|\b(?:Bank|Bancorp|Insurance|Securities)(?:,? (?:Co|Corp|Inc|Ltd|Limited|plc|AG|N\.A)\.?)*$"
)
_BANK_INDUSTRY = r"银行|保险|^证券|^(?:Banks?|Banking|Insurance)$| Banks$"
_STATE_NAME = (
    r"(?:财政部|财政厅|财政局|人民政府|中国人民银行)$|^(?:Ministry of Finance|Government of |Republic of )"
)


@remembered
def special_issuers(snapshot: Snapshot) -> pd.Series:
    """``bank`` or ``state``, by id, for the firms whose name or industry says so.

    An insurer or a broker counts as a bank. A firm that the state merely owns is an ordinary one.
    """
    firms = snapshot.nodes["Company"]
    names = firms["name"].fillna(firms.index.to_series())
    industries = joined(snapshot, "Company", "IN_INDUSTRY", "Industry")
    in_banking = industries.loc[industries["name"].str.contains(_BANK_INDUSTRY, case=False), "head"]
    kinds = pd.Series(index=firms.index, dtype="str")
    kinds[in_banking.unique()] = "bank"
    kinds[names.str.contains(_BANK_NAME, case=False)] = "bank"
    kinds[names.str.contains(_STATE_NAME, case=False)] = "state"
    return kinds.dropna()
