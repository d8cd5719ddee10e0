"""One job's folder."""

import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path, PurePath

import msgspec

from tonle.documents.document import Document
from tonle.errors import DISK_FULL, disk_space
from tonle.languages import base_code
from tonle.settings import DocumentLimits
from tonle.storage.data_folder import sync_folder
from tonle.storage.jobs.attempts import Attempts
from tonle.storage.jobs.records import End, JobInfo, Plan, Progress, Record, Status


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
        self.result = folder / "result"
        self.progress = folder / "progress"
        self.attempts = Attempts(folder / "attempts")

    @cached_property
    def record(self) -> Record:
        return msgspec.json.decode(self.record_file.read_bytes(), type=Record)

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
            previous=self.previous if self.previous.exists() else None,
            limits=self.limits,
        )

    def ended_at(self) -> float | None:
        for marker in (self.cancel_file, self.end_file):
            with suppress(FileNotFoundError):
                return marker.stat().st_mtime
        return None

    def expires_at(self) -> float | None:
        ended = self.ended_at()
        return ended + self.limits.keep_days * 86400 if ended else None

    def cancel(self) -> None:
        """Mark the job cancelled, with an empty file, which even a full disk takes. That wins over a later end."""
        if not self.ended_at():
            with disk_space():
                self.cancel_file.touch()
                sync_folder(self.folder)

    def plan(self) -> Plan | None:
        data = self.attempts.latest_plan()
        return msgspec.json.decode(data, type=Plan) if data else None

    def segments_done(self, signature: str) -> int:
        """Count the segments that are saved under a signature. Each chunk has its number at the end of its name."""
        with suppress(FileNotFoundError):
            return sum(int(name.rpartition("-")[2]) for name in os.listdir(self.progress) if name.startswith(signature))
        return 0

    def info(self) -> JobInfo:
        """The job's status, derived from its files."""
        # Progress is read before the end marker, because a finished job's chunks are cleared away.
        plan = self.plan()
        progress = Progress(min(self.segments_done(plan.signature), plan.total), plan.total) if plan else Progress()
        end = msgspec.json.decode(self.end_file.read_bytes(), type=End) if self.end_file.exists() else None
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
            plan = self.plan()  # it may have been saved since the first look
            progress = Progress(plan.total, plan.total, 0) if plan else progress
        elif attempt == "live":
            status = "running"
            progress.seconds_left = _seconds_left(plan, progress.done) if plan else None
        else:
            status = "queued"
            error = DISK_FULL if attempt == "disk-full" else None
        expires = self.expires_at()
        return JobInfo(
            id=self.id,
            status=status,
            filename=self.record.filename,
            source=plan.source if plan else None,
            target=base_code(self.record.options.target),
            progress=progress,
            characters=plan.characters if plan else 0,
            columns=plan.columns if plan else self.record.columns,
            warnings=end.warnings if end else [],
            error=error,
            created_at=datetime.fromtimestamp(self.record.created, UTC),
            expires_at=datetime.fromtimestamp(expires, UTC) if expires else None,
        )


def _seconds_left(plan: Plan, done: int) -> int | None:
    """An estimate from this attempt's speed so far."""
    gained = done - plan.done_before
    if gained <= 0:
        return None
    return round((plan.total - done) * (time.time() - plan.started) / gained)


def result_name(filename: str, target: str) -> str:
    """report.docx becomes report.km.docx."""
    path = PurePath(filename)
    return f"{path.stem}.{base_code(target)}{path.suffix}"
