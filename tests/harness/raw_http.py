"""Requests on bare sockets, for callers that stall, trickle or hang up."""

import json
import socket
from http.client import HTTPResponse

from tests.harness.processes import Server
from tests.standin.pairs import pairs

FORM = "Content-Type: multipart/form-data; boundary=b\r\n"
FILE = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
# A request to /v1/translate that lasts far longer than a test, on a server with `--batch-tokens 1`.
_NUMBERED = [f"{english} {number}" for number in range(3) for english, _ in pairs()]
ENDLESS = json.dumps({"text": _NUMBERED, "target": "km", "beam_size": 16}).encode()


def connect(server: Server) -> socket.socket:
    return socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=150)


def begin(server: Server, path: str, length: int, start: bytes = b"", headers: str = "") -> socket.socket:
    """Send a POST's headers, and the start of its body."""
    connection = connect(server)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {length}\r\n\r\n"
    connection.sendall(head.encode() + start)
    return connection


def answer(connection: socket.socket) -> tuple[int, str]:
    """The status and the body."""
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read().decode()


def bearer(key: str) -> str:
    return f"Authorization: Bearer {key}\r\n"
