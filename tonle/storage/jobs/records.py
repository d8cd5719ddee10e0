"""The files of a job, and what callers are told about it."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from tonle.options import Options

Status = Literal["queued", "running", "done", "failed", "cancelled"]


class Record(Struct, kw_only=True):
    """What was asked for. It holds a copy of the glossary, which may be deleted meanwhile."""

    owner: str
    filename: str
    options: Options
    glossary: dict[str, str] = {}
    columns: list[str] = []
    beside: bool = False
    routes: dict[str, str] = {}  # the API's, so that job workers need not be told them
    created: float = 0.0


class Plan(Struct, kw_only=True):
    """What an attempt found in the file, and how it translates it."""

    signature: str  # of all that changes a translation. Progress under another signature is not used
    fingerprints: list[str]
    source: str
    total: int
    characters: int
    columns: list[str]
    done_before: int = 0
    started: float = 0.0


class End(Struct, kw_only=True):
    error: str | None = None
    warnings: list[str] = []


class Progress(Struct):
    done: int = 0
    total: int = 0  # 0 until the file has been read
    seconds_left: int | None = None


class JobInfo(Struct, kw_only=True):
    id: str
    status: Status
    filename: str
    source: str | None
    target: str
    progress: Progress
    characters: int
    columns: list[str]
    warnings: list[str]
    error: str | None  # why it failed, or why a queued job cannot go on yet
    created_at: datetime
    expires_at: datetime | None
