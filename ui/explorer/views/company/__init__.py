"""One firm: a module for each tab."""

from ui.explorer.views.company.page import show

__all__ = ["show"]
