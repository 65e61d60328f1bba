import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from aqua_sensing.core.estimate import StockEstimate
from aqua_sensing.devices.health import DeviceHealth
from aqua_sensing.web import view as view_module
from aqua_sensing.web.view import OperatorView


def ask(server, method, path, headers=None):
    with closing(HTTPConnection(*server.server_address, timeout=30)) as connection:
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        return response.status, response.read()


def test_it_serves_on_loopback_and_steps_aside_for_a_second_rig(serve):
    first = serve()
    second = serve(port=first.server_address[1])
    assert first.url.startswith("http://127.0.0.1:")
    assert second.url != first.url
    assert ask(second, "GET", "/")[0] == 200


def test_a_button_needs_the_token_our_origin_and_our_host(serve, pressed):
    server = serve()
    token = {"X-Token": json.loads(ask(server, "GET", "/state")[1])["token"]}
    for headers in (
        {},
        {"X-Token": "é"},
        token | {"Origin": "http://127.0.0.1:1"},
        token | {"Origin": "null"},
        token | {"Host": "other.test", "Origin": "http://other.test"},
    ):
        assert ask(server, "POST", "/start", headers)[0] == 403
    assert ask(server, "GET", "/start", token)[0] == 404
    assert pressed == []
    assert ask(server, "POST", "/start", token | {"Origin": server.url[:-1]})[0] == 202
    assert pressed == ["start"]


@pytest.mark.parametrize("host", ["other.test", "127.0.0.1.other.test", "localhost.other.test"])
def test_another_host_name_reads_nothing(serve, host):
    assert ask(serve(), "GET", "/state", {"Host": host})[0] == 403


def test_a_private_page_needs_the_key_in_its_link(serve):
    server = serve(private=True)
    assert [ask(server, "GET", path)[0] for path in ("/", "/state")] == [403, 403]
    assert server.url.endswith(server.root)
    assert ask(server, "GET", server.root + "state")[0] == 200
    assert ask(server, "GET", server.root + "server.py")[0] == 404


def test_a_silent_device_does_not_stay_healthy(monkeypatch):
    view = OperatorView("")
    view.show_health("rig", DeviceHealth("ok", "Still."))
    monkeypatch.setattr(view_module, "STALE_S", -1)
    assert view.snapshot()["health"][0]["level"] == "error"


@pytest.mark.parametrize(
    ("estimate", "words"),
    [
        (StockEstimate("lower_bound", 9000.4, 8000, reason="crowded"), "At least 8,000 fish"),
        (StockEstimate("insufficient", reason="too few fish"), "No estimate"),
    ],
)
def test_a_doubtful_estimate_is_not_shown_as_a_count(estimate, words):
    view = OperatorView("")
    view.estimate = estimate
    text = view.snapshot()["text"]
    assert text["estimate"] == words
    assert estimate.reason in text["interval"]
