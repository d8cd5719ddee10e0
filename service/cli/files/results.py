"""A result's place, where a person may have edited what an earlier run wrote."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import BinaryIO, Self

from service.cli.files.receipts import Digests, Receipt, digest_of
from service.cli.files.writing import writing
from tonle.errors import Conflict


class Result:
    """A regular file that is to be written, or written again."""

    def __init__(self, path: Path, root: Path | None, source: Path, options: bytes) -> None:
        self.path = path
        self.receipt = Receipt(path, root)
        self._last = self.receipt.read()
        self._found = digest_of(path)
        self._source = digest_of(source)
        self._request = hashlib.sha256(f"{self._source} ".encode() + options).hexdigest()

    @classmethod
    async def examine(cls, path: Path, root: Path | None, source: Path, options: bytes) -> Self:
        """Read what is there now. `options` are all besides the source that decides the result."""
        return await asyncio.to_thread(cls, path, root, source, options)

    @property
    def equals_source(self) -> bool:
        return self._found == self._source

    @property
    def may_hold_edits(self) -> bool:
        """Whether it holds something that neither an earlier run nor the source could give again."""
        is_as_written = self._last is not None and self._last.result == self._found
        return self._found is not None and not is_as_written and not self.equals_source

    def check_edits_can_stand(self) -> None:
        """Raise unless the edited file was made from the same source, in the same way."""
        if self._last and self._last.request == self._request:
            return
        if self._last:
            cause = "has been edited, and its source or the options have changed since"
        else:
            cause = "is there already, and may be someone's work"
        raise Conflict(f"{self.path} {cause}. It was left as it is. Write elsewhere with -o, or use --overwrite.")

    @asynccontextmanager
    async def replacing(self) -> AsyncIterator[BinaryIO]:
        """Write the file and record it, unless a person saves it in the meantime."""
        with writing(self.path) as file:
            yield file
            file.flush()
            written = await asyncio.to_thread(digest_of, Path(file.name))
            if await asyncio.to_thread(digest_of, self.path) != self._found:
                raise Conflict(f"{self.path} was changed during this run, and was left as it is. Run it again.")
        self.receipt.write(Digests(self._request, written or ""))
