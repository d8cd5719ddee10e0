"""Logs: plain lines for people, or one JSON object a line. They hold no users' text and no keys."""

import logging
import select
import sys
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from json import dumps

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# These are judgements.
_MOST_WAITING_LINES = 10_000  # a few megabytes
_WRITE_PAUSE = 0.02  # seconds. Waking the thread for each line would cost more than wording the line


class _Handler(logging.Handler):
    """Writes from a thread, and drops lines if it must: a reader that has stalled cannot stall the service."""

    def __init__(self, form: str) -> None:
        super().__init__()
        self.form = form
        self._lines: deque[str] = deque()  # each stays until it has been written
        self._has_lines = threading.Event()
        threading.Thread(target=self._keep_writing, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        fields = dict(getattr(record, "fields", {}))
        if id := request_id.get():
            fields["request_id"] = id
        if record.exc_info and record.exc_info[0]:
            # Where, but not the error's own words, which may quote a user's text.
            stack = "".join(traceback.format_tb(record.exc_info[2]))
            fields["error"] = f"Traceback:\n{stack}{record.exc_info[0].__name__}"
        if self.form == "json":
            moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            line = dumps({"time": moment, "level": record.levelname.lower(), "message": record.getMessage(), **fields})
        else:
            line = " ".join([record.getMessage(), *(f"{name}={value}" for name, value in fields.items())])
        if len(self._lines) < _MOST_WAITING_LINES:
            self._lines.append(line + "\n")
            if not self._has_lines.is_set():
                self._has_lines.set()

    def flush(self) -> None:
        deadline = time.monotonic() + 1
        while self._lines and time.monotonic() < deadline:
            time.sleep(0.005)

    def _keep_writing(self) -> None:
        while self._has_lines.wait():
            self._has_lines.clear()
            while self._lines:
                self._write_some()
            time.sleep(_WRITE_PAUSE)

    def _write_some(self) -> None:
        """Write no more whole lines than a pipe takes in one piece, so that other processes' lines cannot cut in."""
        lines = [self._lines[0]]
        size = len(lines[0])
        while len(lines) < len(self._lines) and size + len(self._lines[len(lines)]) <= select.PIPE_BUF:
            lines.append(self._lines[len(lines)])
            size += len(lines[-1])
        with suppress(OSError):
            sys.stderr.write("".join(lines))
            sys.stderr.flush()
        for _ in lines:
            self._lines.popleft()


def configure(form: str) -> None:
    """Send logs to standard error, as text, json, or (auto) whichever suits it. quiet is text about models alone."""
    if form == "auto":
        form = "text" if sys.stderr.isatty() else "json"
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False  # no line shows them
    logging.basicConfig(handlers=[_Handler(form)], level=logging.WARNING, force=True)
    packages = ("converters", "workers.models") if form == "quiet" else ("converters", "service", "tonle", "workers")
    for package in packages:
        logging.getLogger(package).setLevel(logging.INFO)


def current_format() -> str:
    """What to configure a child with."""
    return next((handler.form for handler in logging.root.handlers if isinstance(handler, _Handler)), "text")
