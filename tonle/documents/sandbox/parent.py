"""The child process in which a job's file is read and written, as its parent sees it."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from tonle.documents.document import Document
from tonle.documents.sandbox.capped import Accepted, Refusal
from tonle.documents.sandbox.chunks import Extraction, Merged, SandboxRequest
from tonle.documents.sandbox.comparison import AnchorRequest, Compared, CompareRequest, RecordRequest
from tonle.errors import DiskFull, NotFound, TonleError, TooLarge, Unavailable, Unreadable
from tonle.settings import MB

T = TypeVar("T")

_LONGEST_ANSWER = 64 * MB  # the names of over a million chunks
_ERRORS: dict[int, type[TonleError]] = {error.status: error for error in (DiskFull, NotFound, TooLarge, Unavailable)}


class Crash(Exception):
    """An attempt ended in a way that the next one may not."""


class Sandbox:
    """The child process that has the file."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._has_merged = False

    @property
    def awaits_file(self) -> bool:
        """Whether it has written a result, and can take another file."""
        return self._has_merged and self._process.returncode is None

    async def check(self, document: Document) -> None:
        """Have it look inside an archive, and raise its refusal if there is one."""
        await self._call(_encoded(document))

    async def extract(self, request: SandboxRequest) -> Extraction:
        """Have it read the file, and save its units in chunks."""
        self._has_merged = False
        extraction: Extraction = await self._call(_encoded(request))
        return extraction

    async def merge(self, signature: str) -> Merged:
        """Have it write the result, from the translations that are saved under this signature."""
        merged: Merged = await self._call(signature.encode())
        self._has_merged = True
        return merged

    async def compare(self, request: CompareRequest) -> Compared:
        """Have it find which of a message file's previous translations are out of date."""
        compared: Compared = await self._call(_encoded(request))
        return compared

    async def record(self, request: RecordRequest) -> None:
        """Have it record what each translation in the result was made from."""
        await self._call(_encoded(request))

    async def anchor(self, request: AnchorRequest) -> None:
        """Have it give the headings of Markdown pages their ids."""
        await self._call(_encoded(request))

    async def ask(self, request: msgspec.Struct, kind: type[T]) -> T:
        """Send a request to a child of another package, whose answer is a tagged struct of this kind."""
        answer: T = await self._call(_encoded(request), kind)
        return answer

    async def _call(self, request: bytes, kind: Any = Accepted | Compared | Extraction | Merged) -> Any:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(request + b"\n")
        line = await self._process.stdout.readline()
        if not line.endswith(b"\n"):
            raise Crash(f"the process that reads it ended with status {await self._process.wait()}")
        answer = msgspec.json.decode(line, type=kind | Refusal)
        if isinstance(answer, Refusal):
            raise _ERRORS.get(answer.status, Unreadable)(answer.message)
        return answer


def _encoded(request: object) -> bytes:
    """Paths are percent-encoded, since a file's name need not be UTF-8."""
    return msgspec.json.encode(request, enc_hook=lambda path: quote(bytes(path)))


@asynccontextmanager
async def open_sandbox(program: str = "child", package: str = "tonle.documents.sandbox") -> AsyncIterator[Sandbox]:
    """Start a child: one that extracts and merges, one that only checks and starts sooner, or one of the command's."""
    pipe = asyncio.subprocess.PIPE
    # -P: the working folder may have modules named like ours.
    command = (sys.executable, "-P", "-m", f"{package}.{program}")
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=_LONGEST_ANSWER)
    try:
        yield Sandbox(process)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
