"""Logs: plain lines for people, or one JSON object a line. They hold no users' text and no keys."""

import logging
import queue
import sys
import threading
import time
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from json import dumps

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


_MOST_WAITING_LINES = 10_000  # a judgement: a few megabytes


class _Handler(logging.Handler):
    """Writes from a thread, and drops lines if it must: a reader that has stalled cannot stall the service."""

    def __init__(self, structured: bool) -> None:
        super().__init__()
        self.structured = structured
        self._lines: queue.Queue[str] = queue.Queue(_MOST_WAITING_LINES)
        threading.Thread(target=self._write, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        fields = dict(getattr(record, "fields", {}))
        if id := request_id.get():
            fields["request_id"] = id
        if record.exc_info and record.exc_info[0]:
            # Where, but not the error's own words, which may quote a user's text.
            stack = "".join(traceback.format_tb(record.exc_info[2]))
            fields["error"] = f"Traceback:\n{stack}{record.exc_info[0].__name__}"
        if self.structured:
            moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            line = dumps({"time": moment, "level": record.levelname.lower(), "message": record.getMessage(), **fields})
        else:
            line = " ".join([record.getMessage(), *(f"{name}={value}" for name, value in fields.items())])
        with suppress(queue.Full):
            self._lines.put_nowait(line + "\n")

    def flush(self) -> None:
        deadline = time.monotonic() + 1
        while self._lines.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.005)

    def _write(self) -> None:
        while line := self._lines.get():
            with suppress(OSError):
                sys.stderr.write(line)
                sys.stderr.flush()
            self._lines.task_done()


def configure(form: str) -> None:
    """Send logs to standard error, as text, json, or (auto) whichever suits it."""
    structured = form == "json" or (form == "auto" and not sys.stderr.isatty())
    logging.basicConfig(handlers=[_Handler(structured)], level=logging.WARNING, force=True)
    for package in ("converters", "service", "tonle", "workers"):
        logging.getLogger(package).setLevel(logging.INFO)


def current_format() -> str:
    """What to configure a child with."""
    structured = any(isinstance(handler, _Handler) and handler.structured for handler in logging.root.handlers)
    return "json" if structured else "text"
