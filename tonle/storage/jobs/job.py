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
        self.id, self.folder, self.limits = folder.name, folder, limits
        self.record_file, self.end_file, self.cancel_file = (folder / name for name in ("record", "end", "cancelled"))
        self.upload, self.previous, self.result = (folder / name for name in ("upload", "previous", "result"))
        self.progress = folder / "progress"
        self.attempts = Attempts(folder / "attempts")

    @cached_property
    def record(self) -> Record:
        return msgspec.json.decode(self.record_file.read_bytes(), type=Record)

    def document(self) -> Document:
        record, source = self.record, base_code(self.record.options.source or "auto")
        return Document(
            self.upload,
            record.filename,
            base_code(record.options.target),
            None if source == "auto" else source,
            list(record.columns),
            record.beside,
            self.previous if self.previous.exists() else None,
            self.limits,
        )

    def ended_at(self) -> float | None:
        for marker in (self.cancel_file, self.end_file):
            with suppress(FileNotFoundError):
                return marker.stat().st_mtime
        return None

    def expires_at(self) -> float | None:
        return (ended := self.ended_at()) and ended + self.limits.keep_days * 86400

    def cancel(self) -> None:
        """The marker is an empty file, which even a full disk takes. It wins over whatever is written after it."""
        if not self.ended_at():
            with disk_space():
                self.cancel_file.touch()
                sync_folder(self.folder)

    def plan(self) -> Plan | None:
        data = self.attempts.latest_plan()
        return msgspec.json.decode(data, type=Plan) if data else None

    def segments_done(self, signature: str) -> int:
        """Each chunk of progress has its number of segments at the end of its name."""
        with suppress(FileNotFoundError):
            return sum(int(name.rpartition("-")[2]) for name in os.listdir(self.progress) if name.startswith(signature))
        return 0

    def info(self) -> JobInfo:
        plan, progress = self.plan(), Progress()
        if plan:  # before the end marker is read, because a finished job's chunks are cleared away
            progress = Progress(min(self.segments_done(plan.signature), plan.total), plan.total)
        end = msgspec.json.decode(self.end_file.read_bytes(), type=End) if self.end_file.exists() else None
        state = self.attempts.state()
        status: Status = "running" if state == "live" else "queued"
        if self.cancel_file.exists():
            status, end = "cancelled", None
        elif end:
            status = "failed" if end.error else "done"
        if status == "done":
            plan = self.plan()
            progress = Progress(plan.total, plan.total, 0) if plan else progress
        elif status == "running" and plan and (gained := progress.done - plan.done_before) > 0:
            progress.seconds_left = round((plan.total - progress.done) * (time.time() - plan.started) / gained)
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
            error=end.error if end else DISK_FULL if (status, state) == ("queued", "disk-full") else None,
            created_at=datetime.fromtimestamp(self.record.created, UTC),
            expires_at=datetime.fromtimestamp(expires, UTC) if expires else None,
        )


def result_name(filename: str, target: str) -> str:
    path = PurePath(filename)
    return f"{path.stem}.{base_code(target)}{path.suffix}"
