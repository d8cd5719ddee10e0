"""All the jobs in a data folder."""

import hashlib
import os
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from tonle.documents import formats
from tonle.errors import Conflict, NotFound, disk_space
from tonle.settings import DocumentLimits
from tonle.storage.data_folder import is_id, sync_folder, write_once
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.records import Record

BY_CONTENT = "\0"  # an idempotency key that stands for the file and the options, while their job is of use
# In seconds, by judgement.
_RECENT = 600  # for which a finished job is of use: longer than DeepL's client goes on retrying
_ABANDONED = 3600  # after which an upload that no longer grows is taken for dead


class _Ended(NamedTuple):
    expires: float
    status: str


class JobStore:
    def __init__(self, data: Path, limits: DocumentLimits) -> None:
        self.limits = limits
        self.uploads = data / "uploads"
        self._jobs = data / "jobs"
        self._idempotency = data / "idempotency"
        self._trash = data / "trash"
        for folder in (self.uploads, self._jobs, self._idempotency, self._trash):
            folder.mkdir(exist_ok=True)
        self.states: Counter[str] = Counter()  # as of the last sweep
        self._ended: dict[str, _Ended] = {}  # so that a sweep need not read them again

    def add(self, record: Record, upload: Path, previous: Path | None = None, key: str | None = None) -> Job:
        """Make a job of these files, which it takes over. When this returns, the job is on disk.

        If the idempotency `key` has been used before, the earlier job is returned instead.
        """
        job = Job(self.uploads / _new_id(), self.limits)
        job.record = msgspec.structs.replace(record, created=time.time())
        try:
            with disk_space():
                for folder in (job.folder, job.progress, job.attempts.folder):
                    folder.mkdir()
                _move_durably(upload, job.upload)
                if previous:
                    _move_durably(previous, job.previous)
                formats.check(job.document())
                digest = _digest(record, job) if key else ""
                write_once(job.record_file, msgspec.json.encode(job.record))
                stored = Job(job.folder.rename(self._jobs / job.id), self.limits)
                sync_folder(self._jobs)
        finally:
            shutil.rmtree(job.folder, ignore_errors=True)
        if not key:
            return stored
        first = None
        try:
            first = self._first_with_key(stored, key, digest)
            return first
        finally:
            if first is not stored:
                self.delete(stored)

    def _first_with_key(self, job: Job, key: str, digest: str) -> Job:
        """Give the key to this job, unless an earlier one has it. Return the one that has it."""
        name = f"{job.record.owner} {key} {digest if key == BY_CONTENT else ''}"
        pointer = self._idempotency / hashlib.sha256(name.encode()).hexdigest()
        while not write_once(pointer, f"{job.id} {digest}".encode()):
            with suppress(FileNotFoundError):  # another request has just removed the pointer
                earlier_id, earlier_digest = pointer.read_text().split()
                earlier = None
                with suppress(NotFound):
                    earlier = self.get(earlier_id, job.record.owner)
                if not earlier or (key == BY_CONTENT and _is_spent(earlier)):
                    pointer.unlink()
                elif earlier_digest != digest:
                    raise Conflict("This Idempotency-Key was used for another file or other options. Use a new key.")
                else:
                    return earlier
        return job

    def get(self, id: str, owner: str | None = None) -> Job:
        """A job that has not expired, and that is the owner's if one is given."""
        job = Job(self._jobs / id, self.limits)
        with suppress(FileNotFoundError):
            if is_id(id) and owner in (job.record.owner, None):
                expires = job.expires_at()
                if not expires or expires > time.time():
                    return job
        raise NotFound(f"There is no job {id[:64]!r}. It may have expired or been deleted. GET /v1/jobs lists them.")

    def newest(self, owner: str, before: str | None = None) -> Iterator[Job]:
        """An owner's jobs, the newest first, from the one after `before`."""
        for id in sorted(os.listdir(self._jobs), reverse=True):
            with suppress(NotFound, msgspec.DecodeError):
                if not before or id < before:
                    yield self.get(id, owner)

    def delete(self, job: Job) -> None:
        """Remove a job. It is renamed first, so that an attempt which is still running has no folder to write to."""
        with suppress(FileNotFoundError):
            shutil.rmtree(job.folder.rename(self._trash / job.id), ignore_errors=True)

    def sweep(self) -> list[str]:
        """Remove what has expired or was abandoned, and return the jobs that need an attempt, oldest first."""
        ids = sorted(filter(is_id, os.listdir(self._jobs)))
        self._ended = {id: self._ended[id] for id in ids if id in self._ended}
        states: Counter[str] = Counter()
        due: list[str] = []
        for id in ids:
            try:
                states[self._sweep_job(id, due)] += 1
            except FileNotFoundError:
                pass  # deleted meanwhile
            except (OSError, msgspec.DecodeError):
                states["damaged"] += 1
        self.states = states
        self._remove_leftovers(set(ids))
        return due

    def _sweep_job(self, id: str, due: list[str]) -> str:
        """Delete a job if it has expired, or add it to `due` if it needs an attempt. Return its status."""
        if id not in self._ended:
            job = Job(self._jobs / id, self.limits)
            expires = job.expires_at()
            if not expires:
                if job.attempts.next_number():
                    due.append(id)
                return "running" if job.attempts.state() == "live" else "queued"
            self._ended[id] = _Ended(expires, job.info().status)
        ended = self._ended[id]
        if ended.expires < time.time():
            self.delete(Job(self._jobs / id, self.limits))
        return ended.status

    def _remove_leftovers(self, job_ids: set[str]) -> None:
        for pointer in self._idempotency.glob("[0-9a-f]*"):
            with suppress(FileNotFoundError):
                if _age(pointer) > _ABANDONED and pointer.read_text().partition(" ")[0] not in job_ids:
                    pointer.unlink()
        for folder in list(self.uploads.iterdir()):
            with suppress(FileNotFoundError):
                if all(_age(path) > _ABANDONED for path in (folder, *folder.glob("*"))):
                    shutil.rmtree(folder, ignore_errors=True)
        for folder in list(self._trash.iterdir()):
            shutil.rmtree(folder, ignore_errors=True)


def _new_id() -> str:
    """An id that sorts by time: the microseconds, and then random digits."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def _move_durably(source: Path, destination: Path) -> None:
    with source.rename(destination).open("rb") as file:
        os.fsync(file.fileno())


def _is_spent(job: Job) -> bool:
    """Whether the job has failed, was cancelled, or was done long ago."""
    ended = job.ended_at()
    if not ended:
        return False
    return job.info().status != "done" or ended + _RECENT < time.time()


def _digest(record: Record, job: Job) -> str:
    digest = hashlib.sha256(msgspec.json.encode(record))
    for path in filter(Path.exists, (job.upload, job.previous)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime
