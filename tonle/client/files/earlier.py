"""What is at a result's place already, which a person may have edited."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import BinaryIO

from tonle.client.files.receipts import Digests, Receipt, digest_of
from tonle.client.files.writing import writing
from tonle.errors import Conflict


class EarlierResult:
    def __init__(self, path: Path, root: Path | None, source: Path, options: bytes) -> None:
        """Read what is there now, if anything. `options` are all besides the source that decides the result."""
        self.path = path
        self.receipt = Receipt(path, root)
        self._last = self.receipt.read()
        self._found = digest_of(path)
        self._source = digest_of(source)
        self._request = hashlib.sha256(f"{self._source} ".encode() + options).hexdigest()

    @property
    def is_empty(self) -> bool:
        return self._found is None

    @property
    def may_hold_edits(self) -> bool:
        """Whether it holds something that neither an earlier run nor the source could give again."""
        if self.is_empty or self._found == self._source:
            return False
        return not self._last or self._last.has_edits or self._last.result != self._found

    def is_at(self, path: Path) -> bool:
        return not self.is_empty and self.path.samefile(path)

    def must_stay(self, overwrite: bool) -> bool:
        """Whether it has a person's edits, and is up to date. Raises if it has them and is not."""
        if overwrite or not self.may_hold_edits:
            return False
        if not self._last:
            cause = "is there already, and may be someone's work"
        elif self._last.request != self._request:
            cause = "has been edited, and its source or the options have changed since"
        else:
            return True
        raise Conflict(
            f"{self.path} {cause}. It was left as it is. Write elsewhere, or use the option `overwrite` (--overwrite)."
        )

    @asynccontextmanager
    async def replacing(self, keeps_edits: bool = False) -> AsyncIterator[BinaryIO]:
        """Write the new result and record it, unless a person saves the old one in the meantime."""
        with writing(self.path) as file:
            yield file
            file.flush()
            written = await asyncio.to_thread(digest_of, Path(file.name))
            if await asyncio.to_thread(digest_of, self.path) != self._found:
                raise Conflict(f"{self.path} was changed during this run, and was left as it is. Run it again.")
        self.receipt.write(Digests(self._request, written or "", has_edits=keeps_edits and self.may_hold_edits))
