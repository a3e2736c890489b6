"""Who may reach the explorer. Every request here goes to an explorer that the test started."""

import re
import socket
import sys
from http.client import HTTPConnection

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from tests.ui.explorer.browsing import button, download, idle, links, set_day
from tests.ui.explorer.relay import Relay, self_signed

PASSWORD = "correct horse battery"
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
#: ``kg``, whose sign-ins age by as many more hours as a file says.
WITH_A_FAST_CLOCK = """
import pathlib, time
from ui.cli.main import main
from ui.explorer import sign_in
sign_in.time = lambda: time.time() + 3600 * float(pathlib.Path({hours_on!r}).read_text())
main()
"""


def status(explorer, path, **headers):
    connection = HTTPConnection(explorer.url.removeprefix("http://"), timeout=30)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_it_listens_on_loopback_and_talks_to_nothing_else(demo):
    connections = psutil.Process(demo.pid).net_connections()
    assert any(connection.status == psutil.CONN_LISTEN for connection in connections)
    assert {end.ip for c in connections for end in (c.laddr, c.raddr) if end} == {"127.0.0.1"}


@pytest.mark.parametrize(("path", "headers", "welcome"), [("/", {}, 200), ("/_stcore/stream", SOCKET, 101)])
def test_other_hosts_and_origins_are_refused(demo, path, headers, welcome):
    assert status(demo, path, Origin=demo.url, **headers) == welcome
    for host in ["other.invalid", "localhost.invalid:80", "[", ""]:
        assert status(demo, path, Host=host, **headers) in (400, 403)
    for origin in ["http://other.invalid", "http://127.0.0.1:1", "null"]:
        assert status(demo, path, Origin=origin, **headers) == 403


def sign_in(page, password=PASSWORD, label="Password"):
    page.get_by_label(label).fill(password)
    page.keyboard.press("Enter")


def test_a_password_guards_every_route_and_an_empty_graph_says_what_to_do(graph, serve, page):
    with serve(graph.home, "ui", "--allow-host=desk.invalid", KG_UI_PASSWORD=PASSWORD) as explorer:
        assert status(explorer, "/_stcore/stream", **SOCKET) == 403
        assert status(explorer, "/media/list.csv") == 401
        assert status(explorer, "/_stcore/health", Host="desk.invalid") == 200
        page.goto(f"{explorer.url}/chains?depth=3&lang=zh")
        sign_in(page, "wrong", "密码")
        expect(page.get_by_role("alert")).to_contain_text("密码不正确")
        assert re.findall("[A-Za-z]+", page.locator("form").inner_text()) == ["creditgraph", "EN"]
        page.get_by_role("link", name="EN").click()
        sign_in(page)
        expect(page.get_by_text("The graph is empty")).to_be_visible()
        expect(page).to_have_url(f"{explorer.url}/chains?depth=3&lang=en")
        button(page, "Go to Data").click()
        expect(button(page, "Load the generated market")).to_be_enabled()

        cookies = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in page.context.cookies())
        assert status(explorer, "/", Cookie=cookies) == 200
        button(page, "Sign out").click()
        expect(page.get_by_label("Password")).to_be_visible()
        assert status(explorer, "/", Cookie=cookies) == 401


def test_behind_a_proxy_an_expiry_or_a_restart_asks_to_sign_in_again(demo, serve, page, watch, tmp_path):
    hours_on = tmp_path / "hours"
    hours_on.write_text("0")
    later = (sys.executable, "-c", WITH_A_FAST_CLOCK.format(hours_on=str(hours_on)))
    second_page = list(watch.issuers["name"][20:40])
    with Relay(tls=self_signed(tmp_path)) as proxy:
        view = f"https://127.0.0.1:{proxy.port}/watchlist?issuers_page=2"
        with serve(demo.home, "ui", program=later, KG_UI_PASSWORD=PASSWORD) as explorer:
            proxy.pass_to(explorer.url)
            page.goto(view)
            sign_in(page)
            expect(links(page)).to_have_text(second_page)
            assert len(pd.read_csv(download(page, "CSV"))) == len(watch.issuers)
            assert [c for c in page.context.cookies() if c["name"].startswith("kg_") and c["secure"]]

            # The fullest bar there is still fits on one line.
            set_day(page, "2024-01-02")
            expect(button(page, "Latest")).to_be_visible()
            assert page.locator(".st-key-bar").bounding_box()["height"] < 70
            page.go_back()
            expect(links(page)).to_have_text(second_page)

            hours_on.write_text("12")
            button(idle(page), "Next page").click()
            sign_in(page)
            expect(links(page)).to_have_text(second_page)
        expect(page.get_by_text("The explorer does not answer")).to_be_visible()
        with serve(demo.home, "ui", KG_UI_PASSWORD=PASSWORD) as explorer:
            expect(page.get_by_role("dialog")).to_be_hidden()
            proxy.pass_to(explorer.url)
            sign_in(page)
            expect(links(page)).to_have_text(second_page)
            expect(page).to_have_url(view)


@pytest.mark.parametrize("password", ["", "short"])
def test_another_address_needs_a_real_password(cli, monkeypatch, password):
    monkeypatch.setenv("KG_UI_PASSWORD", password)
    refused = cli("kg", "ui", "--host", "0.0.0.0")
    assert (refused.code, refused.err.count("\n")) == (1, 1)
    assert "KG_UI_PASSWORD" in refused.err


def test_a_taken_port_is_one_line(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = cli("kg", "ui", "--port", taken.getsockname()[1])
    assert (refused.code, refused.err.count("\n")) == (1, 1)
    assert "--port" in refused.err
