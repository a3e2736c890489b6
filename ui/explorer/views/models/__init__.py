"""The Models page."""

from ui.explorer.views.models.page import show

__all__ = ["show"]
