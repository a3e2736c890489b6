"""What only the company page reads. Slow answers are kept."""

from collections.abc import Hashable
from datetime import date
from typing import Any

import pandas as pd
import streamlit as st

from kg.search import Match
from risk.embedding.similarity import firm_vectors
from risk.reports.alike import Alike
from risk.reports.firm_pds import FirmPds, pd_history
from risk.reports.listing import Listing
from ui.explorer import workspace
from ui.explorer.views import shared


def listed(listing: Listing | None, firm: Match) -> Any:
    """The firm's row of the list, if it has one."""
    return listing and next(listing.issuers[listing.issuers["id"] == firm.id].itertuples(), None)


def pds(day: date) -> FirmPds:
    return _pds(shared.basis(day), day)


def history(firm: Match, day: date) -> pd.DataFrame:
    return _history(workspace.state(), firm.id, day)


def alike(day: date) -> Alike:
    return _alike(workspace.state(), day)


@workspace.recent
def _pds(basis: Hashable, day: date) -> FirmPds:
    return FirmPds(workspace.graph(), workspace.named_day(day))


@st.cache_resource(max_entries=50, show_spinner=False)
def _history(state: workspace.State, firm: str, day: date) -> pd.DataFrame:
    return pd_history(workspace.graph(), firm, day, workspace.watchlist(day))


@workspace.newest
def _alike(state: workspace.State, day: date) -> Alike:
    dossier = workspace.dossier(day)
    return Alike(dossier.snapshot, dossier.profiles, firm_vectors(workspace.graph(), workspace.seen_on(day)))
