"""The first page: what has changed for the names that we hold."""

from ui.explorer.views.today.page import show

__all__ = ["show"]
