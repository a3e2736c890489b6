"""A workspace in format 1, whose model cannot take today's inputs."""

from playwright.sync_api import expect

from kg.server import backup
from kg.server.local import LocalServer
from tests.kg.files import FORMAT_1_DUMP


def test_its_scores_and_reasons_show_with_an_offer_to_train(page, serve, tmp_path):
    server = LocalServer(tmp_path)
    backup.restore(server, FORMAT_1_DUMP, replace=False)
    try:
        with serve(tmp_path, "ui") as explorer:
            page.goto(f"{explorer.url}/watchlist")
            expect(page.get_by_role("status").filter(has_text="kg-train logistic")).to_be_visible()
            page.locator("td.link").first.click()
            expect(page.locator(".kg-tiles dd").first).to_have_text("13.65%")
            expect(page.locator("td.prose").first).to_contain_text("58.1%")
            page.get_by_role("tab", name="Explanation").click()
            expect(page.get_by_text("the reasons that the run recorded")).to_be_visible()
            page.get_by_role("button", name="Train one").click()
            expect(page.get_by_role("button", name="Start training")).to_be_visible()
    finally:
        server.stop()
