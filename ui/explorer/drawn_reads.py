"""What drawings and queries read from the workspace, kept so that a click reads only what it adds."""

from collections.abc import Collection, Mapping
from datetime import date

import neo4j
import pandas as pd
import streamlit as st

from kg import routes
from kg.chains import Chains
from kg.language import language
from kg.views import holdings
from risk.reports.cached import CachedViews
from ui.explorer import workspace


def neighbours(uid: str, most: Mapping[str, int], day: date) -> list[neo4j.Record]:
    return _neighbours(workspace.state().version, uid, dict(most), day, workspace.seen_on(day))


def chains(uid: str, depth: int, day: date, upstream: bool, limit: int, opened: Collection[str]) -> Chains:
    """The walk from ``uid``, and a step further from each of the ``opened`` parties."""
    return _chains(workspace.state().version, language(), uid, depth, day, upstream, limit, sorted(opened))


def foreign_held(uids: Collection[str], day: date) -> dict[str, float]:
    """What the funds hold of these firms in each other currency than yuan."""
    positions = _foreign_positions(workspace.state().version, workspace.seen_on(day))
    own = [positions[uid] for uid in uids if uid in positions]
    return holdings.foreign_held(pd.concat(own)).to_dict() if own else {}


def choices(day: date) -> neo4j.Record:
    """The ``fund`` and ``province`` names of that day, and the day on which holdings were last ``listed``."""
    return _choices(workspace.state().version, day, workspace.seen_on(day))


@st.cache_resource(max_entries=256, show_spinner=False)
def _neighbours(version: str, uid: str, most: dict[str, int], day: date, held_on: date) -> list[neo4j.Record]:
    return workspace.read("neighbours", uid=uid, most=most, as_of=day, held_on=held_on)


@st.cache_resource(max_entries=16, show_spinner=False)
def _chains(
    version: str, reader: str, uid: str, depth: int, day: date, upstream: bool, limit: int, opened: list[str]
) -> Chains:
    if not opened:
        return workspace.graph().chains(uid, depth, day, upstream=upstream, limit=limit)
    walk = _chains(version, reader, uid, depth, day, upstream, limit, [])
    return routes.extended(workspace.graph().store, walk, opened, limit)


@workspace.recent
def _foreign_positions(version: str, held_on: date) -> dict[str, pd.DataFrame]:
    rows = CachedViews(workspace.graph()).holdings(held_on).dropna(subset="foreign_amount")
    return {f"Company:{firm}": own for firm, own in rows.groupby("id")}


@workspace.recent
def _choices(version: str, day: date, held_on: date) -> neo4j.Record:
    return workspace.read("choices", as_of=day, held_on=held_on)[0]
