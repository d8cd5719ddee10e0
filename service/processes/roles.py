"""What a child is told when it starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from tonle.settings import DocumentLimits, Limits


@dataclass
class ApiSettings:
    """The options of `tonle serve` that an API process needs."""

    data: Path
    redis: str | None
    route: tuple[str, ...]
    no_auth: bool
    allow_host: tuple[str, ...]
    limits: Limits
    document_limits: DocumentLimits
    callback_host: tuple[str, ...] = ()


class ApiRole(Struct):
    name: ClassVar[str] = "api"
    settings: ApiSettings
    number: int
    # File descriptors, which it inherits.
    listener: int
    admission: int


class ChunkRole(Struct):
    name: ClassVar[str] = "chunks"
    data: Path
    limits: DocumentLimits
    redis: str | None


Role = ApiRole | ChunkRole


class Assignment(Struct):
    role: Role
    channel: int  # the file descriptor of its end
    log_format: str
