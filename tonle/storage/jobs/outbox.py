"""The callbacks that are yet to be delivered.

Each has a folder of its own, apart from its job's, since a job may be deleted first. When its delivery has ended, the
outcome goes into the job's folder, and its own is removed.
"""

import secrets
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, cast

import msgspec
from msgspec import Meta, Struct

from tonle.settings import DocumentLimits
from tonle.storage.data_folder import (
    age,
    is_id,
    names_in,
    private_folder,
    read_json,
    sync_folder,
    write_once,
    write_over,
)
from tonle.storage.jobs.attempts import Attempts
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.records import Delivery, Status
from tonle.storage.keys import paths_for

EventType = Literal["job.done", "job.failed", "job.cancelled"]
_SECRET_BYTES = 32  # Standard Webhooks asks for 24 to 64
_ABANDONED = 3600  # seconds, after which a folder with no message will get none. A judgement


class EndedJob(Struct):
    """Errors and warnings may quote the document, and so are only in GET /v1/jobs/{id}."""

    id: str
    status: Status
    filename: str
    target: str


class Event(Struct):
    """The body of a callback."""

    type: EventType
    timestamp: Annotated[datetime, Meta(description="When the job ended")]
    data: EndedJob


class Message(Struct):
    owner: str
    url: str
    event: Event


class Callback:
    """One job's callback. Whoever has the lease of its `attempts` may send it."""

    def __init__(self, folder: Path, job: Job, trash: Path) -> None:
        self.id = job.id
        self.folder = folder
        self.attempts = Attempts(folder / "attempts")
        self.message_file = folder / "message"
        self.outcome_file = job.folder / "callback"
        self._delivery_file = folder / "delivery"
        self._trash = trash

    def message(self) -> Message | None:
        """None while it is being posted, or if it is damaged."""
        return read_json(self.message_file, Message)

    def delivery(self) -> Delivery:
        # In this order, since the one is removed after the other is written.
        latest = read_json(self._delivery_file, Delivery)
        return read_json(self.outcome_file, Delivery) or latest or Delivery()

    def save(self, delivery: Delivery) -> None:
        """Record how it stands. One that is no longer pending leaves the outbox."""
        encoded = msgspec.json.encode(delivery)
        if delivery.status == "pending":
            write_over(self._delivery_file, encoded)
            return
        with suppress(FileNotFoundError):  # the job has been deleted
            write_once(self.outcome_file, encoded)
        self._remove()

    def remove_if_abandoned(self) -> None:
        """Remove a folder that has no message, which a kill or damage has left."""
        if age(self.folder) > _ABANDONED:
            self._remove()

    def _remove(self) -> None:
        """The folder is renamed first, so that no other sender can start an attempt in what is left of it."""
        removed = self.folder.rename(self._trash / secrets.token_hex(8))
        shutil.rmtree(removed, ignore_errors=True)


class Outbox:
    def __init__(self, data: Path, limits: DocumentLimits) -> None:
        self._folder = private_folder(data / "callbacks")
        self._secrets = private_folder(data / "callback-secrets")
        self._trash = private_folder(data / "trash")
        self._jobs = data / "jobs"
        self._limits = limits

    def post(self, job: Job) -> None:
        """Add the callback of a job that has ended, if it has one. Any process may do so, any number of times."""
        summary = job.summary
        if not summary.callback_url:
            return
        callback = self.get(job.id)
        ended = job.ended_at()
        # In this order, since the one is removed after the other is written.
        if not ended or callback.message_file.exists() or callback.outcome_file.exists():
            return
        info = job.info()
        data = EndedJob(job.id, info.status, info.filename, info.target)
        event = Event(cast(EventType, f"job.{info.status}"), datetime.fromtimestamp(ended, UTC), data)
        private_folder(callback.folder)
        write_once(callback.message_file, msgspec.json.encode(Message(summary.owner, summary.callback_url, event)))
        sync_folder(self._folder)

    def ids(self) -> list[str]:
        """Those of the callbacks' jobs, the oldest first."""
        return sorted(filter(is_id, names_in(self._folder)))

    def get(self, id: str) -> Callback:
        return Callback(self._folder / id, Job(self._jobs / id, self._limits), self._trash)

    def delivery_of(self, job: Job) -> Delivery | None:
        if not job.summary.callback_url:
            return None
        return self.get(job.id).delivery() if job.ended_at() else Delivery(status="waiting")

    def secret_of(self, owner: str) -> bytes:
        """What signs a key's callbacks. It is made on first use. The first key goes on with any from before it."""
        own = self._secrets / owner
        path = next(filter(Path.exists, paths_for(own)), own)
        if not path.exists():
            write_once(path, secrets.token_bytes(_SECRET_BYTES))
        return path.read_bytes()
