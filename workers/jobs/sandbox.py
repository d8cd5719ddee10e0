"""The child process in which a job's file is read and written, as its parent sees it."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec

from tonle.documents.sandbox.chunks import (
    Extraction,
    Merged,
    Refusal,
    SandboxRequest,
)
from tonle.errors import DISK_FULL, DiskFull, Unreadable
from tonle.settings import MB

_LONGEST_ANSWER = 64 * MB  # the names of over a million chunks


class Crash(Exception):
    """An attempt ended in a way that the next one may not."""


class Sandbox:
    """The child process that has the file."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process

    async def extract(self, request: SandboxRequest) -> Extraction:
        """Have it read the file, and save its units in chunks."""
        extraction: Extraction = await self._call(msgspec.json.encode(request, enc_hook=os.fspath))
        return extraction

    async def merge(self, signature: str) -> Merged:
        """Have it write the result, from the translations that are saved under this signature."""
        merged: Merged = await self._call(signature.encode())
        return merged

    async def _call(self, request: bytes) -> Any:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(request + b"\n")
        line = await self._process.stdout.readline()
        if not line.endswith(b"\n"):
            raise Crash(f"the process that reads it ended with status {await self._process.wait()}")
        answer = msgspec.json.decode(line, type=Extraction | Merged | Refusal)
        if isinstance(answer, Refusal):
            raise DiskFull(DISK_FULL) if answer.disk_full else Unreadable(answer.message)
        return answer


@asynccontextmanager
async def open_sandbox() -> AsyncIterator[Sandbox]:
    pipe = asyncio.subprocess.PIPE
    # -P: the working folder may have modules named like ours.
    command = (sys.executable, "-P", "-m", "tonle.documents.sandbox.child")
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=_LONGEST_ANSWER)
    try:
        yield Sandbox(process)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
