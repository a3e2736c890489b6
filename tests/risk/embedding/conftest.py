import pandas as pd
import pytest


@pytest.fixture(scope="session")
def groups():
    """Frames of 12 invented groups of 10 firms. A group has one owner, province, industry and underwriter.
    The owner of `Firm 3-0` is left undeclared."""
    firms = pd.DataFrame([(f"Firm {g}-{n}", g) for g in range(12) for n in range(10)], columns=["name", "g"])
    name, group = firms["name"], firms["g"].astype(str)
    return {
        "companies": pd.DataFrame({"name": name, "province": "Land " + group, "industry": "Trade " + group}),
        "ownership": pd.DataFrame(
            {"owner": "Holding " + group, "owned": name, "stake": 0.6, "start": "2015-01-01"}
        ).drop(30),
        "bonds": pd.DataFrame(
            {
                "code": [f"B{at:06}.IB" for at in firms.index],
                "issuer": name,
                "underwriter": "Bank " + group,
                "start": "2018-01-01",
                "maturity": "2028-01-01",
            }
        ),
    }
