"""Choosing from a list, in the browser tests."""

from tests.ui.explorer.browsing import idle


def pick(page, label, choice):
    """A long list shows only what fits the typed words."""
    box = idle(page).get_by_role("combobox", name=label)
    box.click()
    box.fill(choice)
    page.get_by_role("option", name=choice, exact=True).click()
    idle(page)
