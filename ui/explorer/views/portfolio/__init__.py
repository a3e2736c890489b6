"""What the funds can lose: a module for each tab."""

from ui.explorer.views.portfolio.page import show

__all__ = ["show"]
