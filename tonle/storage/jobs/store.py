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

import msgspec

from tonle.documents import formats
from tonle.errors import Conflict, NotFound, disk_space
from tonle.settings import DocumentLimits
from tonle.storage.data_folder import is_id, sync_folder, write_once
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.records import Record

BY_CONTENT = "\0"  # an idempotency key that stands for the file and the options, while their job is of use
_RECENT = 600  # seconds after it is done for which a job is
_ABANDONED = 3600  # seconds after which an unfinished upload is taken for dead


class JobStore:
    def __init__(self, data: Path, limits: DocumentLimits) -> None:
        self.limits = limits
        self.uploads, self._jobs, self._keys, self._trash = (
            data / name for name in ("uploads", "jobs", "idempotency", "trash")
        )
        for folder in (self.uploads, self._jobs, self._keys, self._trash):
            folder.mkdir(exist_ok=True)
        self.states: Counter[str] = Counter()  # as of the last sweep
        self._ended: dict[str, tuple[float, str]] = {}

    def add(self, record: Record, upload: Path, previous: Path | None = None, key: str | None = None) -> Job:
        """Takes the files over. When this returns, the job is on disk."""
        job = Job(self.uploads / f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}", self.limits)
        job.record = msgspec.structs.replace(record, created=time.time())
        try:
            with disk_space():
                for folder in (job.folder, job.progress, job.attempts.folder):
                    folder.mkdir()
                for source, destination in ((upload, job.upload), (previous, job.previous)):
                    if source:
                        with source.rename(destination).open("rb") as file:
                            os.fsync(file.fileno())
                formats.check(job.document())
                digest = _digest(record, job) if key else ""
                write_once(job.record_file, msgspec.json.encode(job.record))
                stored = Job(job.folder.rename(self._jobs / job.id), self.limits)
                sync_folder(self._jobs)
        finally:
            shutil.rmtree(job.folder, ignore_errors=True)
        return self._first_with_key(stored, key, digest) if key else stored

    def _first_with_key(self, job: Job, key: str, digest: str) -> Job:
        name = f"{job.record.owner} {key} {digest if key == BY_CONTENT else ''}"
        pointer, first = self._keys / hashlib.sha256(name.encode()).hexdigest(), None
        try:
            while not write_once(pointer, f"{job.id} {digest}".encode()):
                with suppress(FileNotFoundError):
                    earlier, earlier_digest = pointer.read_text().split()
                    first = None
                    with suppress(NotFound):
                        first = self.get(earlier, job.record.owner)
                    if not first or (key == BY_CONTENT and _is_spent(first)):
                        pointer.unlink()
                        continue
                    if earlier_digest != digest:
                        raise Conflict(
                            "This Idempotency-Key was used for another file or other options. Use a new key."
                        )
                    return first
            first = job
            return job
        finally:
            if first is not job:
                self.delete(job)

    def get(self, id: str, owner: str | None = None) -> Job:
        job = Job(self._jobs / id, self.limits)
        with suppress(FileNotFoundError):
            if is_id(id) and owner in (job.record.owner, None) and (job.expires_at() or float("inf")) > time.time():
                return job
        raise NotFound(f"There is no job {id[:64]!r}. It may have expired or been deleted. GET /v1/jobs lists them.")

    def newest(self, owner: str, before: str | None = None) -> Iterator[Job]:
        for id in sorted(os.listdir(self._jobs), reverse=True):
            with suppress(NotFound, msgspec.DecodeError):
                if not before or id < before:
                    yield self.get(id, owner)

    def delete(self, job: Job) -> None:
        """After the rename, an attempt that is still running has no folder to write to."""
        with suppress(FileNotFoundError):
            shutil.rmtree(job.folder.rename(self._trash / job.id), ignore_errors=True)

    def sweep(self) -> list[str]:
        """Remove what has expired or was abandoned, and return the jobs that need an attempt, oldest first."""
        ids, states = sorted(filter(is_id, os.listdir(self._jobs))), Counter[str]()
        due: list[str] = []
        self._ended = {id: self._ended[id] for id in ids if id in self._ended}
        for id in ids:
            try:
                states[self._sweep_job(id, due)] += 1
            except FileNotFoundError:
                pass  # deleted meanwhile
            except (OSError, msgspec.DecodeError):
                states["damaged"] += 1
        self.states = states
        present = set(ids)
        for path in self._keys.glob("[0-9a-f]*"):
            with suppress(FileNotFoundError):
                if _age(path) > _ABANDONED and path.read_text().partition(" ")[0] not in present:
                    path.unlink()
        for folder in (*self.uploads.iterdir(), *self._trash.iterdir()):
            with suppress(FileNotFoundError):
                if folder.parent == self._trash or min(map(_age, (folder, *folder.glob("*")))) > _ABANDONED:
                    shutil.rmtree(folder, ignore_errors=True)
        return due

    def _sweep_job(self, id: str, due: list[str]) -> str:
        if id not in self._ended:
            job = Job(self._jobs / id, self.limits)
            if not (expires := job.expires_at()):
                due += [id] if job.attempts.may_start() else []
                return "running" if job.attempts.state() == "live" else "queued"
            self._ended[id] = (expires, job.info().status)
        expires, status = self._ended[id]
        if expires < time.time():
            self.delete(Job(self._jobs / id, self.limits))
        return status


def _is_spent(job: Job) -> bool:
    ended = job.ended_at()
    return bool(ended and (job.info().status != "done" or ended + _RECENT < time.time()))


def _digest(record: Record, job: Job) -> str:
    digest = hashlib.sha256(msgspec.json.encode(record))
    for path in filter(Path.exists, (job.upload, job.previous)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime
