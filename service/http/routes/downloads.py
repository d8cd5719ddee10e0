"""Sending a job's result, on any of the APIs."""

import asyncio
import os
from pathlib import Path
from typing import Any, BinaryIO

from litestar.response import File

from service.http.gateway import AnyRequest, gateway_of, intake_of
from tonle.errors import NotFound

# A judgement: what a caller that stops reading leaves in memory.
_BLOCK_BYTES = 64 * 1024


async def download(request: AnyRequest, id: str, owner: str) -> File:
    """A job's result. It is opened before the answer begins, so that deleting the job cannot cut it short."""
    reply = await gateway_of(request).jobs.result(id, owner)
    try:
        file = await asyncio.to_thread(Path(reply.file_path).open, "rb")
    except FileNotFoundError:
        raise NotFound(f"Job {id} has just been deleted.") from None
    intake_of(request).files.enter_context(file)
    reply.stat_result = os.fstat(file.fileno())
    reply.file_system = _OpenFile(file)  # type: ignore[assignment]
    reply.chunk_size = _BLOCK_BYTES
    return reply


class _OpenFile:
    """A file system for Litestar, in which every path is this file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def open(self, *_: Any, **__: Any) -> BinaryIO:
        return self._file
