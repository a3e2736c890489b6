"""Servers that stop under an open page."""

from playwright.sync_api import expect

from kg.server.local import LocalServer
from tests.ui.explorer.browsing import button, day_box, idle, links
from tests.ui.explorer.relay import Relay


def test_open_pages_outlive_a_restart_of_the_built_in_server_and_of_ones_own(visit, demo, serve, watch):
    """To the second explorer, the demo's Neo4j is a server of the user's own, which it may not start."""
    server, names = LocalServer(demo.home), list(watch.issuers["name"])
    built_in = visit("watchlist")
    with Relay() as bolt, Relay() as web, built_in.context.new_page() as own:
        bolt.pass_to(server.address().uri)
        settings = {"NEO4J_URI": f"bolt://127.0.0.1:{bolt.port}", "NEO4J_PASSWORD": server.address().password}
        with serve(demo.home, "ui", **settings) as explorer:
            web.pass_to(explorer.url)
            own.goto(f"http://127.0.0.1:{web.port}/watchlist")
            for page in (built_in, own):
                expect(links(page)).to_have_text(names[:20])
            bolt.pass_to(None)
            server.stop()
            button(own, "Next page").click()

            links(built_in).first.click()
            expect(built_in.locator("h1")).to_have_text(names[0], timeout=180_000)

            expect(own.get_by_role("alert")).to_contain_text("does not answer", timeout=180_000)
            expect(day_box(own)).to_be_visible()
            bolt.pass_to(server.address().uri)
            button(own, "Try again").click()
            expect(links(own)).to_have_text(names[20:40])

        # The first click after the explorer itself has restarted is not lost.
        lost = own.get_by_text("The explorer does not answer")
        expect(lost).to_be_visible()
        web.pass_to(demo.url)
        expect(lost).to_be_hidden()
        button(idle(own), "Next page").click()
        expect(links(own)).to_have_text(names[40:60])
