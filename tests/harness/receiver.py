"""A receiver of callbacks, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple, Self

from tests.harness.processes import wait_for


class Call(NamedTuple):
    path: str
    headers: dict[str, str]
    body: bytes


class _Handler(BaseHTTPRequestHandler):
    server: "Receiver"

    def do_POST(self) -> None:
        receiver = self.server
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, headers = receiver.reply
        receiver.calls.append(Call(self.path, dict(self.headers), body))
        receiver.answers.wait()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_: object) -> None:
        pass


class Receiver(ThreadingHTTPServer):
    """It gives every call its `reply`, once `answers` is set."""

    request_queue_size = 128

    def __init__(self, status: int = 204, headers: dict[str, str] | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/hook"
        self.reply = (status, headers or {})
        self.calls: list[Call] = []
        self.answers = threading.Event()
        self.answers.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def calls_about(self, job_id: str) -> list[Call]:
        return [call for call in self.calls if json.loads(call.body)["data"]["id"] == job_id]

    def wait_for_call(self, job_id: str) -> Call:
        return wait_for(lambda: self.calls_about(job_id), what="a callback")[0]

    def handle_error(self, *_: object) -> None:
        pass  # the sender has hung up

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.answers.set()
        self.shutdown()
        self.server_close()
