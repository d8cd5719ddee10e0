"""The files of a job, and what callers are told about it."""

from datetime import datetime
from typing import Annotated, Literal, Self

from msgspec import UNSET, Meta, Struct, UnsetType, structs

from tonle.documents.sandbox.chunks import Merged
from tonle.options import Options

Status = Literal["queued", "running", "done", "failed", "cancelled"]
_LAST_TIME = 253_402_300_800  # the start of the year 10000, which Python's dates do not reach


class Record(Struct, kw_only=True, forbid_unknown_fields=True):
    """What was asked for. A field that this version does not know may change the result, so it is not passed over."""

    owner: str
    filename: str
    options: Options
    glossary: dict[str, str] | str = {}  # the terms, or the digest of those in the job's file `glossary`
    columns: list[str] = []
    beside: bool = False
    usual_source: str | UnsetType = UNSET  # the language of the dataset that the file is a shard of
    optional_columns: bool | UnsetType = UNSET
    confidence: bool | UnsetType = UNSET
    encoding: str | UnsetType = UNSET  # not stored unless it is stated, so that older workers can take other jobs
    memory: str | UnsetType = UNSET
    callback_url: str | UnsetType = UNSET
    routes: dict[str, str] = {}  # the API's, so that job workers need not be told them
    created: float = 0.0


class _Languages(Struct):
    target: str


class Summary(Struct):
    """The part of a record that every version writes alike. It is enough to list, download and delete a job."""

    owner: str
    filename: str
    options: _Languages
    created: Annotated[float, Meta(ge=0, lt=_LAST_TIME)] = 0.0
    callback_url: str | None = None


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
    warning_codes: list[str] = []  # a later version may have stored codes that this one lacks
    doubtful: int | None = None
    untranslated: int = 0  # characters, which are not charged

    @classmethod
    def of(cls, merged: Merged) -> Self:
        return cls(**structs.asdict(merged))


class ChunkList(Struct):
    """The saved chunks that a finished job's result was made of."""

    signature: str
    names: list[str]


class Progress(Struct):
    done: int = 0
    total: int = 0  # 0 until the file has been read
    seconds_left: int | None = None


class Delivery(Struct, kw_only=True):
    """How a job's callback stands."""

    status: Literal["waiting", "pending", "delivered", "failed"] = "pending"  # waiting is for the job to end
    attempts: int = 0
    error: Annotated[str | None, Meta(description="Why the last attempt failed")] = None
    next_attempt_at: datetime | None = None


class JobInfo(Struct, kw_only=True):
    id: str
    status: Status
    filename: str
    source: str | None
    target: str
    progress: Progress
    characters: int
    columns: list[str]
    memory: Annotated[str | None, Meta(description="The memory that it uses, and saves corrections to")] = None
    warnings: list[str]
    warning_codes: list[str] = []
    doubtful: Annotated[int | None, Meta(description="A done job's sentences with a confidence under 0.5")] = None
    billed_characters: Annotated[int | None, Meta(description="What a done job has cost its key")] = None
    callback: Annotated[Delivery | None, Meta(description="Of a job that has a callback_url")] = None
    error: str | None  # why it failed, or why a queued job cannot go on yet
    created_at: datetime
    expires_at: datetime | None
