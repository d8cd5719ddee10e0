"""What is at a result's place already, which a person may have edited."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, BinaryIO

from tonle.client.connection import as_json
from tonle.client.files.planning import PlannedFile
from tonle.client.files.receipts import Digests, Receipt, digest_of
from tonle.client.files.writing import writing
from tonle.client.memories import lasting_options
from tonle.errors import Conflict
from tonle.languages import base_code


class EarlierResult:
    def __init__(self, path: Path, planned: PlannedFile, options: dict[str, Any]) -> None:
        """Read what is there now, if anything. `options` are the job's."""
        self.path = path
        self.receipt = Receipt(path, planned.root)
        self._planned = planned
        self._target = base_code(options["target"])
        self._last = self.receipt.read()
        self._found = digest_of(path)
        self._source = digest_of(planned.file)
        self._own = digest_of(planned.previous) if planned.previous else None
        options = {name: value for name, value in options.items() if name != "callback_url"}  # it changes no result
        encoded = b"" if planned.is_copied else as_json(lasting_options(options), order="sorted")
        self._request = hashlib.sha256(f"{self._source} ".encode() + encoded).hexdigest()

    @property
    def is_empty(self) -> bool:
        return self._found is None

    @property
    def may_hold_edits(self) -> bool:
        """Whether it holds something that neither an earlier run nor the source could give again."""
        if self.is_empty or self._found == self._source:
            return False
        return not self._last or self._last.has_edits or self._last.result != self._found

    @property
    def is_same_as_source(self) -> bool:
        if self.is_empty or self._found != self._source:
            return False
        return self.path.stat().st_size == self._planned.file.stat().st_size  # or their line ends differ

    @property
    def other_language(self) -> str | None:
        """The language that it was translated into, unless that is this run's."""
        if self.is_empty or not self._last or self._last.language == self._target:
            return None
        return self._last.language

    @property
    def lacks_own_translation(self) -> bool:
        """Whether the app has a translation of its own that this result was not made from."""
        made_from = self._last.own if self._last else None
        return self._own not in (None, made_from, self._found)

    def is_at(self, path: Path) -> bool:
        return not self.is_empty and self.path.samefile(path)

    def must_stay(self, overwrite: bool) -> bool:
        """Whether it has a person's edits, and is up to date. Raises if it has them and is not."""
        if overwrite or not self.may_hold_edits:
            return False
        if not self._last:
            cause = "is there already, and may be someone's work"
        elif self.other_language:
            cause = f"is a translation into {self.other_language} that has been edited"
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
        with writing(self.path, syncs=not self._planned.is_copied) as file:
            yield file
            file.flush()
            written = await asyncio.to_thread(digest_of, Path(file.name))
            if await asyncio.to_thread(digest_of, self.path) not in (self._found, written):
                raise Conflict(f"{self.path} was changed during this run, and was left as it is. Run it again.")
        self._record(written, has_edits=keeps_edits and self.may_hold_edits)

    def record_as_it_is(self) -> None:
        self._record(self._found, has_edits=False)

    def _record(self, result: str | None, has_edits: bool) -> None:
        language = None if self._planned.is_copied else self._target
        self.receipt.write(Digests(self._request, result or "", has_edits, language, self._own))
