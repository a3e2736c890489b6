"""A seeded, generated bond market of invented firms, written as ordinary files."""

from kg.sample.market import HUB, PREFIX, firms_for, write_market
from kg.sample.timeline import AS_OF

__all__ = ["AS_OF", "HUB", "PREFIX", "firms_for", "write_market"]
