"""Jobs that tests need: a long one on a server, and any that is only stored."""

import secrets

from tests.harness.processes import Server, wait_for
from tests.standin.pairs import lines
from tonle.options import Options
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.records import Record
from tonle.storage.jobs.store import JobStore

LONG, LONG_IN_KHMER = lines(5000)


def start_long(server: Server) -> str:
    """Upload a long file, and give its job's id once that is under way."""
    id = server.upload("long.txt", LONG, "km", cache=False).json()["id"]
    wait_for(lambda: server.job(id)["progress"]["done"] > 400)
    return id


def stored(store: JobStore, content: bytes = b"rice", key: str | None = None, **fields: object) -> Job:
    """Store a job, with these fields in its record."""
    upload = store.uploads / f".{secrets.token_hex(8)}"
    upload.write_bytes(content)
    record = Record(**{"owner": "anyone", "filename": "a.txt", "options": Options(target="km")} | fields)
    return store.add(record, upload, key=key)
