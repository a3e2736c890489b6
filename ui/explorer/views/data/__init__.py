"""The Data page."""

from ui.explorer.views.data.page import show

__all__ = ["show"]
