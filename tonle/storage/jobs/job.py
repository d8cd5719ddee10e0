"""One job's folder."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path, PurePath
from typing import BinaryIO

import msgspec

from tonle.documents.document import Document
from tonle.documents.formats import format_of, suffix_of
from tonle.errors import DISK_FULL, Conflict, NotFound, Unavailable, disk_space
from tonle.languages import base_code
from tonle.settings import DocumentLimits
from tonle.storage.data_folder import names_in, private_folder, read_json, sync_folder
from tonle.storage.jobs.attempts import Attempts
from tonle.storage.jobs.records import End, JobInfo, Plan, Progress, Record, Status, Summary
from tonle.storage.jobs.waiting import is_unfinished
from tonle.storage.memories.store import Memories, Memory
from tonle.warning_list import codes_for

_DAMAGED = "The job's files are damaged in the data folder. Upload the file again."
_LONGEST_CAUSE = 200  # characters. A judgement: it may quote the record


class Damaged(NotFound):
    """A job whose record cannot be read, so that nobody is known to own it."""


class Unsupported(Unavailable):
    """A job that a newer version stored, and that is left for such a one."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"A newer version of Tonle stored this job, and this one cannot run it ({cause[:_LONGEST_CAUSE]}). "
            "It waits for a server or job worker that has been upgraded."
        )


class Job:
    def __init__(self, folder: Path, limits: DocumentLimits) -> None:
        self.id = folder.name
        self.folder = folder
        self.limits = limits
        self.record_file = folder / "record"
        self.end_file = folder / "end"
        self.cancel_file = folder / "cancelled"
        self.upload = folder / "upload"
        self.previous = folder / "previous"
        self.glossary = folder / "glossary"
        self.result = folder / "result"
        self.progress = folder / "progress"
        self.chunk_list = folder / "chunks"
        self.review = folder / "review.db"
        self.corrected = folder / "corrected"  # a folder for the latest revision that was built: its result and end
        self.attempts = Attempts(folder / "attempts")

    @cached_property
    def summary(self) -> Summary:
        """Raises FileNotFoundError if there is no such job, or Damaged."""
        if summary := read_json(self.record_file, Summary):
            return summary
        self.folder.stat()
        raise Damaged(f"The record of job {self.id} is damaged in the data folder. Upload the file again.")

    @cached_property
    def record(self) -> Record:
        """Raises as `summary` does, or Unsupported."""
        if not format_of(self.summary.filename):
            raise Unsupported("its type of file is unknown")
        try:
            return msgspec.json.decode(self.record_file.read_bytes(), type=Record)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Unsupported(str(error)) from None

    def scratch(self, attempt: int) -> Path:
        """The folder in which an attempt keeps the file's chunks. It lasts as long as the attempt."""
        return self.folder / f"scratch-{attempt}"

    def document(self) -> Document:
        record = self.record
        source = base_code(record.options.source or "auto")
        return Document(
            self.upload,
            record.filename,
            target=base_code(record.options.target),
            source=None if source == "auto" else source,
            columns=list(record.columns),
            beside=record.beside,
            optional_columns=bool(record.optional_columns),
            confidence=bool(record.confidence),
            previous=self.previous if self.previous.exists() else None,
            encoding=record.encoding or None,
            limits=self.limits,
        )

    def memory(self) -> Memory | None:
        """Raises NotFound if it has been deleted."""
        id = self.record.memory
        return Memories(self.folder.parents[1], self.record.owner).open(id) if id else None

    def ended_at(self) -> float | None:
        for marker in (self.cancel_file, self.end_file):
            with suppress(FileNotFoundError):
                return marker.stat().st_mtime
        return None

    def expires_at(self) -> float | None:
        """A finished job is kept for its days from its end, or from its last correction."""
        changed = self.ended_at()
        if not changed:
            return None
        with suppress(FileNotFoundError):
            changed = max(changed, self.corrected.stat().st_mtime)
        return changed + self.limits.keep_days * 86400

    def note_correction(self) -> None:
        private_folder(self.corrected).touch()
        sync_folder(self.folder)

    def built_revision(self) -> int:
        """The number of the last correction that the latest result has, or 0."""
        return max((int(name) for name in names_in(self.corrected) if name.isdecimal()), default=0)

    def open_result(self) -> BinaryIO:
        """Open the latest result."""
        while revision := self.built_revision():
            try:
                return (self.corrected / str(revision) / self.result.name).open("rb")
            except FileNotFoundError:
                if self.built_revision() == revision:  # or else a later one has just replaced it
                    raise
        return self.result.open("rb")

    def check_done(self) -> JobInfo:
        """Raise unless the job has a result."""
        info = self.info()
        if info.status != "done":
            advice = "Wait until it is done." if is_unfinished(info) else "It has no result."
            raise Conflict(f"Job {self.id} is {info.status}. {info.error or advice}")
        return info

    def cancel(self) -> None:
        """Mark the job cancelled, with an empty file, which even a full disk takes. That wins over a later end."""
        if not self.ended_at():
            with disk_space():
                self.cancel_file.touch()
                sync_folder(self.folder)

    def remove_inputs(self) -> None:
        """Remove what a job needs no more once it has ended, unless an attempt has yet to stop reading it.

        One that is done keeps all, so that it can be rebuilt with corrections.
        """
        is_reviewable = self.chunk_list.exists() and not self.cancel_file.exists() and self.result.exists()
        if is_reviewable or self.attempts.state() == "live":
            return
        for path in (self.upload, self.previous, self.glossary):
            path.unlink(missing_ok=True)

    def plan(self) -> Plan | None:
        """The latest plan. A damaged one counts as none, since the next attempt makes another."""
        path = self.attempts.latest_plan()
        return read_json(path, Plan) if path else None

    def segments_done(self, signature: str) -> int:
        """Count the segments that are saved under a signature. Each chunk has its number at the end of its name."""
        counts = [name.rpartition("-")[2] for name in names_in(self.progress) if name.startswith(signature)]
        return sum(int(count) for count in counts if count.isdecimal())

    def info(self) -> JobInfo:
        """The job's status, derived from its files."""
        end = self._end()
        plan = self.plan()
        progress = Progress()
        if plan:
            is_done = end and not end.error
            done = plan.total if is_done else min(self.segments_done(plan.signature), plan.total)
            progress = Progress(done, plan.total)
        attempt = self.attempts.state()
        status: Status
        error = None
        if self.cancel_file.exists():
            status = "cancelled"
            end = None
        elif end and end.error:
            status = "failed"
            error = end.error
        elif end:
            status = "done"
            progress.seconds_left = 0
        elif attempt == "live":
            status = "running"
            progress.seconds_left = _seconds_left(plan, progress.done) if plan else None
        else:
            status = "queued"
            error = DISK_FULL if attempt == "disk-full" else None
        expires = self.expires_at()
        record = self._record_if_known()
        return JobInfo(
            id=self.id,
            status=status,
            filename=self.summary.filename,
            source=plan.source if plan else None,
            target=base_code(self.summary.options.target),
            progress=progress,
            characters=plan.characters if plan else 0,
            columns=plan.columns if plan else record.columns if record else [],
            memory=record.memory or None if record else None,
            warnings=end.warnings if end else [],
            warning_codes=codes_for(end.warnings, end.warning_codes) if end else [],
            doubtful=end.doubtful if end else None,
            billed_characters=plan.characters - end.untranslated if plan and end and not error else None,
            error=error,
            created_at=datetime.fromtimestamp(self.summary.created, UTC),
            expires_at=datetime.fromtimestamp(expires, UTC) if expires else None,
        )

    def _end(self) -> End | None:
        """How the job ended. One that has lost its warnings or its result has failed."""
        if not self.end_file.exists():
            return None
        end = read_json(self.end_file, End)
        if end and (end.error or self.result.is_file()):
            return read_json(self.corrected / str(self.built_revision()) / self.end_file.name, End) or end
        self.folder.stat()  # raises if the job has just been deleted
        return End(error=_DAMAGED)

    def _record_if_known(self) -> Record | None:
        try:
            return self.record
        except Unsupported:
            return None


def _seconds_left(plan: Plan, done: int) -> int | None:
    """An estimate from this attempt's speed so far."""
    gained = done - plan.done_before
    if gained <= 0:
        return None
    return round((plan.total - done) * (time.time() - plan.started) / gained)


def result_name(filename: str, target: str) -> str:
    """report.docx becomes report.km.docx, and data.jsonl.gz becomes data.km.jsonl.gz."""
    suffix = suffix_of(filename)
    return f"{PurePath(filename).name.removesuffix(suffix)}.{base_code(target)}{suffix}"
