"""All the jobs in a data folder."""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from tonle.documents import formats
from tonle.errors import Conflict, DiskFull, NotFound, disk_space
from tonle.settings import DocumentLimits
from tonle.storage import held_uploads
from tonle.storage.data_folder import age, is_id, names_in, private_folder, sync_folder, write_once
from tonle.storage.jobs.backlogs import Backlogs
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.lasting import link_progress
from tonle.storage.jobs.outbox import Outbox
from tonle.storage.jobs.records import Record
from tonle.storage.jobs.terms import SharedTerms
from tonle.storage.keys import ANYONE, Keys, owners_for

BY_CONTENT = "\0"  # an idempotency key that stands for the file and the options, while their job is of use
# In seconds, by judgement.
_RECENT = 600  # for which a finished job is of use: longer than DeepL's client goes on retrying
_ABANDONED = 3600  # after which an upload that no longer grows is taken for dead
_WORKERS_SILENCE = 15  # after which there is taken to be no job worker: several sweeps, and clocks that differ


class JobStore:
    def __init__(self, data: Path, limits: DocumentLimits) -> None:
        self.data = data
        self.limits = limits
        self.keys = Keys(data)
        self.backlogs = Backlogs(data / "unfinished", limits)
        self.outbox = Outbox(data, limits)
        self.uploads = private_folder(data / "uploads")
        self.jobs = private_folder(data / "jobs")
        self._idempotency = private_folder(data / "idempotency")
        self._trash = private_folder(data / "trash")
        self._terms = SharedTerms(data / "job-glossaries")
        self._sign_of_life = data / "job-workers"  # an empty file, whose time each of them renews

    def add(self, record: Record, upload: Path, previous: Path | None = None, key: str | None = None) -> Job:
        """Make a job of these files, which it takes over. When this returns, the job is on disk.

        If the idempotency `key` has been used before, the earlier job is returned instead.
        """
        new = Job(self.uploads / _new_id(), self.limits)
        new.record = msgspec.structs.replace(record, created=time.time())
        try:
            _take_files(new, upload, previous)
            formats.check_at_a_glance(new.document())
            digest = _digest(record, new) if key else ""
            if key and (earlier := self._earlier_job(record.owner, key, digest)):
                return earlier
            if key:
                link_progress(self.data, key, new.progress)
            stored = self._publish(new)
        finally:
            shutil.rmtree(new.folder, ignore_errors=True)
        if not key:
            return stored
        first = None
        try:
            first = self._first_with_key(stored, key, digest)
            return first
        finally:
            if first is not stored:
                self._remove(stored)  # nobody has been told of it

    def _publish(self, new: Job) -> Job:
        """Write the record, and move the job from the uploads to the jobs. Raises if its owner has too many."""
        size = sum(path.stat().st_size for path in (new.upload, new.previous) if path.exists())
        with self.backlogs.joining(new.record.owner, new.id, size), disk_space():
            new.record.glossary = self._terms.keep(new.record.glossary, new.glossary)
            write_once(new.record_file, msgspec.json.encode(new.record))
            stored = Job(new.folder.rename(self.jobs / new.id), self.limits)
            sync_folder(self.jobs)
        return stored

    def _first_with_key(self, job: Job, key: str, digest: str) -> Job:
        """Give the key to this job, unless another has taken it meanwhile. Return the one that has it."""
        owner = job.summary.owner
        while not write_once(self._pointer(owner, key, digest), f"{job.id} {digest}".encode()):
            if earlier := self._earlier_job(owner, key, digest):
                return earlier
        return job

    def _earlier_job(self, owner: str, key: str, digest: str) -> Job | None:
        """The job that has an idempotency key. If that job is of no more use, the key is freed."""
        pointer = self._pointer(owner, key, digest)
        try:
            earlier_id, earlier_digest = _read_pointer(pointer)
        except FileNotFoundError:
            return None
        with suppress(NotFound, FileNotFoundError):
            earlier = self.get(earlier_id, owner)
            if earlier_digest != digest:
                raise Conflict("This Idempotency-Key was used for another file or other options. Use a new key.")
            if key != BY_CONTENT or not _is_spent(earlier):
                return earlier
        pointer.unlink(missing_ok=True)
        return None

    def _pointer(self, owner: str, key: str, digest: str) -> Path:
        name = f"{owner} {key} {digest if key == BY_CONTENT else ''}"
        return self._idempotency / hashlib.sha256(name.encode()).hexdigest()

    def get(self, id: str, owner: str | None = None) -> Job:
        """A job that has not expired, and that is the owner's if one is given."""
        job = Job(self.jobs / id, self.limits)
        with suppress(FileNotFoundError, NotADirectoryError):
            if is_id(id) and self._may_use(owner, job):
                expires = job.expires_at()
                if not expires or expires > time.time():
                    return job
        raise NotFound(f"There is no job {id[:64]!r}. It may have expired or been deleted. GET /v1/jobs lists them.")

    def _may_use(self, owner: str | None, job: Job) -> bool:
        if job.summary.owner == owner or owner is None:
            return True
        return job.summary.owner == ANYONE.id and ANYONE.id in owners_for(self.data, owner)

    def newest(self, owner: str, before: str | None = None) -> Iterator[Job]:
        """An owner's jobs, the newest first, from the one after `before`."""
        for id in sorted(os.listdir(self.jobs), reverse=True):
            with suppress(NotFound, OSError):
                if not before or id < before:
                    yield self.get(id, owner)

    def cancel(self, job: Job) -> None:
        job.cancel()
        self.retire(job)

    def retire(self, job: Job) -> None:
        """Take a job that has ended out of its owner's backlog, and remove what it needs no more."""
        self.backlogs.remove(job.summary.owner, job.id)
        job.remove_inputs()
        with suppress(DiskFull, FileNotFoundError):  # the sweep does it otherwise
            self.outbox.post(job)

    def delete(self, job: Job) -> None:
        """Remove a job. Its callback is still made, and says of an unfinished one that it was cancelled."""
        with suppress(NotFound, DiskFull, OSError):  # deleting is how a full disk or a damaged job is mended
            if job.summary.callback_url:
                job.cancel()
                self.outbox.post(job)
        held_uploads.release(self.uploads, job.upload)
        self._remove(job)

    def _remove(self, job: Job) -> None:
        """Its folder is renamed first, so that an attempt which is still running has none to write to."""
        with suppress(NotFound, FileNotFoundError):
            self.backlogs.remove(job.summary.owner, job.id)
        with suppress(FileNotFoundError):
            shutil.rmtree(job.folder.rename(self._trash / job.id), ignore_errors=True)

    def is_unfinished(self, id: str) -> bool:
        """Whether a job is on its way in, waits or runs."""
        job = Job(self.jobs / id, self.limits)
        return (self.uploads / id).exists() or (job.folder.exists() and not job.ended_at())

    def note_job_worker(self) -> None:
        """Show that a process takes this folder's jobs."""
        with suppress(OSError):  # on a full disk, jobs must still be tried
            self._sign_of_life.touch(0o600)

    def has_job_worker(self) -> bool:
        try:
            return age(self._sign_of_life) < _WORKERS_SILENCE
        except FileNotFoundError:
            return False

    def remove_leftovers(self, job_ids: set[str]) -> None:
        """Remove what belongs to none of these jobs, which are all that there are."""
        for name in names_in(self._idempotency):
            pointer = self._idempotency / name
            with suppress(OSError):
                if age(pointer) > _ABANDONED and _read_pointer(pointer)[0] not in job_ids:
                    pointer.unlink()
        for folder in list(self.uploads.iterdir()):
            with suppress(FileNotFoundError):
                if all(age(path) > _ABANDONED for path in (folder, *folder.glob("*"))):
                    shutil.rmtree(folder, ignore_errors=True)
        for folder in list(self._trash.iterdir()):
            shutil.rmtree(folder, ignore_errors=True)
        self._terms.remove_unused()


def _new_id() -> str:
    """An id that sorts by time: the microseconds, and then random digits."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def _take_files(job: Job, upload: Path, previous: Path | None) -> None:
    with disk_space():
        for folder in (job.folder, job.progress, job.attempts.folder):
            private_folder(folder)
        _move_durably(upload, job.upload)
        if previous:
            _move_durably(previous, job.previous)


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


def _read_pointer(pointer: Path) -> tuple[str, str]:
    """The id of the job that has an idempotency key, and the digest of its content."""
    id, _, digest = pointer.read_text("latin-1").partition(" ")
    return id, digest
