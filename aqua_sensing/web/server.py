"""Serves the page, and lets no other site read it or press its buttons."""

from __future__ import annotations

import errno
import ipaddress
import json
import re
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib import resources
from socketserver import ThreadingTCPServer
from typing import Any

from aqua_sensing.core.errors import AquaError
from aqua_sensing.settings.deployment import OperatorSettings
from aqua_sensing.web.view import OperatorView

_FILES = {
    "": ("page.html", "text/html; charset=utf-8"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
# Any other name could be another site's, pointed at this computer.
_OWN_HOST = re.compile(r"(localhost|\d+\.\d+\.\d+\.\d+)(:\d+)?")


class OperatorServer(ThreadingTCPServer):
    """Serves from construction until `close`.

    A button's function is called on a server thread, and says whether the press was passed on.
    """

    allow_reuse_address = daemon_threads = True
    request_queue_size = 32

    def __init__(
        self,
        settings: OperatorSettings,
        view: OperatorView,
        buttons: Mapping[str, Callable[[], bool]],
    ) -> None:
        self.view, self.buttons = view, buttons
        self.token = secrets.token_urlsafe(24)
        address = settings.address or "127.0.0.1"
        keyed = settings.private or not ipaddress.IPv4Address(address).is_loopback
        self.root = f"/{secrets.token_hex(8)}/" if keyed else "/"
        try:
            self._bind(address, settings.port)
        except OSError as error:
            raise AquaError(
                f"cannot serve the operator page at {address}:{settings.port}: {error.strerror}; "
                "check operator.address and operator.port"
            ) from None
        self.url = f"http://{address}:{self.server_address[1]}{self.root}"
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def _bind(self, address: str, port: int) -> None:
        try:
            super().__init__((address, port), _Handler)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            super().__init__((address, 0), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: OperatorServer
    timeout = 10

    def handle(self) -> None:
        # A phone that sleeps mid-request is not worth a traceback.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        name, view = self._resource(), self.server.view
        if name is None:
            self._reply(HTTPStatus.FORBIDDEN, b"Use the link that the survey printed.")
        elif name in _FILES:
            file, kind = _FILES[name]
            content = (resources.files(__package__) / file).read_bytes()
            self._reply(HTTPStatus.OK, content, kind)
        elif name == "state":
            state = view.snapshot() | {"token": self.server.token}
            self._reply(HTTPStatus.OK, json.dumps(state).encode(), "application/json")
        elif name == "fan.jpg" and (jpeg := view.jpeg()):
            self._reply(HTTPStatus.OK, jpeg, "image/jpeg")
        else:
            self._reply(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        name, own_origin = self._resource(), f"http://{self.headers['Host']}"
        if (
            name is None
            or self.headers.get("Origin", own_origin) != own_origin
            or not _same(self.headers.get("X-Token", ""), self.server.token)
        ):
            self._reply(HTTPStatus.FORBIDDEN)
        elif name in self.server.buttons:
            passed_on = self.server.buttons[name]()
            self._reply(HTTPStatus.ACCEPTED if passed_on else HTTPStatus.SERVICE_UNAVAILABLE)
        else:
            self._reply(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """Several requests a second would bury the survey's own messages."""

    def _resource(self) -> str | None:
        """The name asked for. None if the host or the link's key is wrong."""
        path, root = self.path.partition("?")[0], self.server.root
        allowed = _OWN_HOST.fullmatch(self.headers.get("Host", "")) and _same(
            path[: len(root)], root
        )
        return path[len(root) :] if allowed else None

    def _reply(self, status: HTTPStatus, body: bytes = b"", kind: str = "text/plain") -> None:
        self.send_response(status)
        for name, value in {**_HEADERS, "Content-Type": kind, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
