"""Jobs that tests need: a long one on a server, and any that is only stored."""

import os
import secrets
from pathlib import Path

from tests.harness.processes import Server, wait_for
from tests.standin.pairs import lines
from tonle.options import Options
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.records import Record
from tonle.storage.jobs.store import JobStore

LONG_LINES = 3000
LONG, LONG_IN_KHMER = lines(LONG_LINES)


def start_long(server: Server) -> str:
    """Upload a long file, and give its job's id once that is under way."""
    id = server.upload("long.txt", LONG, "km", cache=False).json()["id"]
    wait_for(lambda: server.job(id)["progress"]["done"] > 400)
    return id


def skip_wait(data: Path, id: str, attempt: int) -> None:
    """Make an attempt that has stopped look a minute older, which spares the wait for the next."""
    path = data / "jobs" / id / "attempts" / str(attempt)
    earlier = path.stat().st_mtime - 60
    os.utime(path, (earlier, earlier))


def stored(store: JobStore, content: bytes = b"rice", key: str | None = None, **fields: object) -> Job:
    """Store a job, with these fields in its record."""
    upload = store.uploads / f".{secrets.token_hex(8)}"
    upload.write_bytes(content)
    record = Record(**{"owner": "anyone", "filename": "a.txt", "options": Options(target="km")} | fields)
    return store.add(record, upload, key=key)
