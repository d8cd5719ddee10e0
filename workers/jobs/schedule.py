"""Which job runs next in this process. Keys take turns, and none waits long for another's jobs to end.

The first attempts to start have the slots, and keep them. When those are taken, one spare slot is for a key that has
nothing running. An attempt that outlasts its turn there gives way to another such key, and resumes later.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tonle.storage.jobs.sweep import DueJob, Need

TURN = 4.0  # seconds. A judgement: time for a short file, and a short wait for the next


class _Running(NamedTuple):
    job: DueJob
    started: float


class Schedule:
    """Times are given by the caller, from one clock."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._waiting: dict[str, dict[str, DueJob]] = {}  # by owner and id, the oldest first
        self._announced: dict[DueJob, float] = {}  # with when, for those that no sweep can have seen yet
        self._running: dict[str, _Running] = {}  # by id, in the order in which they started
        self._turns = itertools.count(1)
        self._last_turns: dict[str, int] = {}  # by owner
        self._displaced: set[str] = set()  # these displace no other, or two long jobs would do nothing but start

    def add(self, job: DueJob, now: float) -> None:
        """Take a job that has just been stored."""
        self._announced[job] = now
        self._add(job)

    def replace(self, jobs: list[DueJob], swept_at: float) -> None:
        """Take the jobs of a sweep that began at that time, and forget those that it did not find due."""
        self._announced = {job: time for job, time in self._announced.items() if time >= swept_at}
        self._waiting = {}
        for job in (*jobs, *self._announced):
            self._add(job)

    def waiting(self) -> Iterator[DueJob]:
        for jobs in self._waiting.values():
            yield from jobs.values()

    def start_next(self, can_run: Callable[[Need], bool], now: float) -> DueJob | None:
        """The job to start now, if any. It counts as running until `end` is called."""
        if len(self._running) < self._slots:
            job = next(self._candidates(can_run), None)
        elif len(self._running) == self._slots > 0:
            job = self._newcomer(can_run) or next(self._candidates(can_run, idle_keys_only=True), None)
        else:
            job = None
        if job:
            del self._waiting[job.owner][job.id]
            self._announced.pop(job, None)
            self._running[job.id] = _Running(job, now)
            self._last_turns[job.owner] = next(self._turns)
        return job

    def displace(self, can_run: Callable[[Need], bool], now: float) -> str | None:
        """The id of the job in the spare slot, if it should stop now."""
        if len(self._running) <= self._slots:
            return None
        job, started = next(reversed(self._running.values()))
        if now - started < TURN or not self._newcomer(can_run):
            return None
        self._displaced.add(job.id)
        return job.id

    def end(self, id: str, is_finished: bool) -> None:
        del self._running[id]
        if is_finished:
            self._displaced.discard(id)

    def is_alone(self, job: DueJob) -> bool:
        """Whether a job that has started is the only one that its key has here."""
        running = sum(other.owner == job.owner for other, _ in self._running.values())
        return running == 1 and not self._waiting.get(job.owner)

    def _add(self, job: DueJob) -> None:
        if job.id not in self._running:
            self._waiting.setdefault(job.owner, {})[job.id] = job

    def _newcomer(self, can_run: Callable[[Need], bool]) -> DueJob | None:
        """The first job that has not had a turn yet, of a key that has nothing running."""
        candidates = self._candidates(can_run, idle_keys_only=True)
        return next((job for job in candidates if job.id not in self._displaced), None)

    def _candidates(self, can_run: Callable[[Need], bool], idle_keys_only: bool = False) -> Iterator[DueJob]:
        """The jobs that a model can take, from the key with the fewest running, or else served longest ago."""
        running = Counter(job.owner for job, _ in self._running.values())
        for owner in sorted(self._waiting, key=lambda owner: (running[owner], self._last_turns.get(owner, 0))):
            if idle_keys_only and running[owner]:
                return
            yield from (job for job in self._waiting[owner].values() if can_run(job.need))
