"""Who may reach the explorer. Every request here goes to an explorer that the test started."""

import socket
from http.client import HTTPConnection

import psutil
import pytest
from playwright.sync_api import expect

PASSWORD = "correct horse battery"
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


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


def test_a_password_guards_every_route_and_an_empty_graph_says_what_to_do(graph, serve, page):
    with serve(graph.home, "ui", "--allow-host=desk.invalid", KG_UI_PASSWORD=PASSWORD) as explorer:
        assert status(explorer, "/_stcore/stream", **SOCKET) == 403
        assert status(explorer, "/media/list.csv") == 401
        assert status(explorer, "/_stcore/health", Host="desk.invalid") == 200
        page.goto(f"{explorer.url}/chains?depth=3")
        page.get_by_label("Password").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not the password")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_text("The graph is empty")).to_be_visible()
        expect(page).to_have_url(f"{explorer.url}/chains?depth=3")
        page.get_by_role("button", name="Go to Data").click()
        expect(page.get_by_role("button", name="Load the generated market")).to_be_enabled()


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
