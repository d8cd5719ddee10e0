"""The sweep of the data folder. It finds the jobs that need an attempt, and removes what has expired.

It is the one way back after a crash, or the loss of Redis. It runs often, so it remembers what it has read: a job that
has ended costs it no call to the file system, and one that waits costs it one.
"""

import logging
import os
import time
from collections import Counter
from typing import NamedTuple, get_args

from tonle import metrics
from tonle.errors import DiskFull
from tonle.storage.data_folder import is_id
from tonle.storage.jobs.job import Damaged, Job, Unsupported
from tonle.storage.jobs.records import Status
from tonle.storage.jobs.store import JobStore
from tonle.storage.ledger import DAY

log = logging.getLogger(__name__)

# In seconds, by judgement.
SWEEP = 2.0  # between sweeps: well under a lease, so that it adds little to a takeover
_SETTLED = 2.0  # after which a folder's time is trusted: no file system keeps it more coarsely


class Need(NamedTuple):
    """What decides whether a model can take a job."""

    target: str
    source: str | None
    model: str | None
    routes: tuple[tuple[str, str], ...]


class DueJob(NamedTuple):
    id: str
    owner: str
    need: Need


def due_job(job: Job) -> DueJob:
    """Raises if the job's record is damaged, or is a newer version's."""
    record = job.record
    options = record.options
    need = Need(options.target, options.source, options.model, tuple(record.routes.items()))
    return DueJob(job.id, record.owner, need)


class _Seen(NamedTuple):
    """What the sweep last found of a job."""

    state: str
    owner: str = ""
    due: DueJob | None = None
    expires: float | None = None  # of a job that has ended, and so will not expire sooner
    folder_time: float | None = None  # of one that waits. Its end and each attempt change that time


class Sweeper:
    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._seen: dict[str, _Seen] = {}
        self._reported: set[str] = set()

    def sweep(self) -> list[DueJob]:
        """Sweep once, and give the jobs that need an attempt, the oldest first."""
        keys = self._store.keys
        revoked = set(filter(keys.is_revoked, self._owners()))
        found = {}
        for id in sorted(filter(is_id, os.listdir(self._store.jobs))):
            try:
                found[id] = self._look(id, revoked)
            except FileNotFoundError:
                pass  # deleted meanwhile
            except DiskFull:
                found[id] = _Seen("queued")
            except (Damaged, OSError) as error:
                found[id] = _Seen("damaged")
                self._report(id, error)
        self._seen = found
        self._reported &= found.keys()
        states = Counter(seen.state for seen in found.values())
        for state in (*get_args(Status), "damaged"):
            metrics.jobs.labels(state).set(states[state])
        self._store.backlogs.keep_only(self._is_in_backlog)
        self._store.remove_leftovers(set(found))
        active = set(filter(keys.is_active, self._owners()))
        return [seen.due for seen in found.values() if seen.due and seen.owner in active]

    def _owners(self) -> set[str]:
        """Those of the unfinished jobs."""
        return {seen.owner for seen in self._seen.values() if seen.owner}

    def _look(self, id: str, revoked: set[str]) -> _Seen:
        seen = self._seen.get(id)
        if seen and seen.expires:
            return seen if seen.expires > time.time() else self._expire(self._job(id), seen)
        folder_time = os.stat(f"{self._store.jobs}/{id}").st_mtime  # without pathlib, which takes longer than this
        if seen and seen.folder_time == folder_time and seen.owner not in revoked:
            return seen
        age = time.time() - folder_time
        try:
            return self._read(self._job(id), folder_time if age > _SETTLED else None)
        except Damaged:
            if age > max(self._store.limits.keep_days, 1) * DAY:  # which leaves time to restore it
                self._store.delete(self._job(id))
            raise

    def _expire(self, job: Job, seen: _Seen) -> _Seen:
        """Delete a job whose time is up, unless a correction has given it more."""
        expires = job.expires_at()
        if expires and expires > time.time():
            return seen._replace(expires=expires)
        self._store.delete(job)
        return seen

    def _read(self, job: Job, folder_time: float | None) -> _Seen:
        owner = job.summary.owner
        if self._store.keys.is_revoked(owner):
            job.cancel()
        is_live = job.attempts.state() == "live"
        if expires := job.expires_at():
            self._store.outbox.post(job)
            status = job.info().status
            if status == "cancelled":  # any other job was tidied by its attempt, whose version may keep more
                job.remove_inputs()
            return _Seen(status, expires=None if is_live else expires)
        if not job.attempts.next_number():
            return _Seen("running" if is_live else "queued", owner)
        try:
            due = due_job(job)
        except Unsupported as error:
            due = None
            self._report(job.id, error)
        return _Seen("queued", owner, due, folder_time=folder_time)

    def _is_in_backlog(self, id: str) -> bool:
        """Whether a job still counts against its owner's limits."""
        if id in self._seen:
            return self._seen[id].state in ("queued", "running")
        return self._store.is_unfinished(id)

    def _report(self, id: str, error: Exception) -> None:
        if id not in self._reported:
            self._reported.add(id)
            log.error("Job %s is passed over. %s", id, error)

    def _job(self, id: str) -> Job:
        return Job(self._store.jobs / id, self._store.limits)
