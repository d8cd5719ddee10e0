"""What is at a result's place already, which a person may have edited."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from tonle.client.datasets.layouts import is_shard
from tonle.client.datasets.stores import Stores
from tonle.client.files.planning import PlannedFile
from tonle.client.files.receipts import Digests, Receipt, Translated, Versions, digest_of, write_digests
from tonle.client.files.task import Task
from tonle.client.files.writing import writing
from tonle.documents.formats import MARKDOWN, format_of
from tonle.errors import Conflict, TonleError
from tonle.languages import base_code


class EarlierResult:
    def __init__(self, path: Path, receipt: Receipt, planned: PlannedFile, task: Task, stores: Stores) -> None:
        """Read what is there now, if anything."""
        self.path = path
        self.receipt = receipt
        self.translated: Translated | None = None  # to record with the new result
        self.source_version: str | None = None
        self.found_version: str | None = None
        self._planned = planned
        self._task = task
        self._stores = stores
        self._target = base_code(task.options["target"])
        self._found = digest_of(path)
        self._last = receipt.read_for(self._found)
        self._source = digest_of(planned.file)
        self._own = digest_of(planned.previous) if planned.previous else None
        settings = "" if planned.is_copied else task.settings
        self.request = hashlib.sha256(f"{self._source} {settings}".encode()).hexdigest()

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
        elif self._last.request != self.request:
            cause = "has been edited, and its source or the options have changed since"
        else:
            return True
        raise Conflict(
            f"{self.path} {cause}. It was left as it is. Write elsewhere, or use the option `overwrite` (--overwrite)."
        )

    def up_to_date_translation(self) -> Translated | None:
        """How it was translated, if it is as a run left it, and its source, the options and the models are the same."""
        last = self._last
        if not (last and last.translated and last.request == self.request and last.result == (self._found or "")):
            return None
        return last.translated if self.path.exists() and _has_same_models(last.translated, self._task) else None

    @asynccontextmanager
    async def replacing(self, keeps_edits: bool = False) -> AsyncIterator[BinaryIO]:
        """Write the new result and record it, unless a person saves the old one in the meantime.

        A draft of the record comes first, or a kill between the two would leave a result that seems someone's work.
        """
        syncs = not self._planned.is_copied
        with writing(self.path, syncs) as file:
            yield file
            file.flush()
            written = await asyncio.to_thread(digest_of, Path(file.name))
            if await self._has_changed(written):
                raise Conflict(f"{self.path} was changed during this run, and was left as it is. Run it again.")
            digests = self._digests(written, has_edits=keeps_edits and self.may_hold_edits)
            await self._write(self.receipt.draft, digests, syncs)
        await self._stores.upload(self.path)
        await self._record(self._with_versions(digests, await self._stores.version(self.path)))

    async def record_as_it_is(self) -> None:
        await self._record(self._with_versions(self._digests(self._found, has_edits=False), self.found_version))

    async def record_versions(self) -> None:
        """Note the versions of a result that is up to date, which have changed if it was moved or copied."""
        assert self._last
        await self._record(self._with_versions(self._last, self.found_version))

    async def _has_changed(self, written: str | None) -> bool:
        if self._stores.is_remote(self.path):
            return await self._stores.version(self.path) != self.found_version
        return await asyncio.to_thread(digest_of, self.path) not in (self._found, written)

    def _digests(self, result: str | None, has_edits: bool) -> Digests:
        language = None if self._planned.is_copied else self._target
        return Digests(self.request, result or "", has_edits, language, self._own, self.translated)

    def _with_versions(self, digests: Digests, result_version: str | None) -> Digests:
        is_final = digests.translated or self._planned.is_copied
        if not (is_final and self.source_version and result_version and _has_versions(self._planned, self._stores)):
            return replace(digests, versions=None)
        return replace(digests, versions=Versions(self.source_version, result_version, self._task.settings))

    async def _record(self, digests: Digests) -> None:
        has_draft = self.receipt.draft.exists()
        if digests != self.receipt.read():
            await self._write(self.receipt.path, digests, syncs=has_draft and not self._planned.is_copied)
        if has_draft:
            with suppress(TonleError):  # a caller may have no right to delete, and a draft that stays does no harm
                await self._stores.remove(self.receipt.draft)

    async def _write(self, path: Path, digests: Digests, syncs: bool) -> None:
        await asyncio.to_thread(write_digests, path, digests, syncs)
        await self._stores.upload(path)


@asynccontextmanager
async def examine(planned: PlannedFile, task: Task, stores: Stores) -> AsyncIterator[EarlierResult | None]:
    """What is at the destination. None if that is standard output or a device, which hold nobody's work."""
    destination = planned.destination
    if not destination or (destination.exists() and not destination.is_file()):
        yield None
        return
    receipt = await _fetch_receipt(destination, planned, stores)
    await stores.download_record(receipt.draft)
    kind = format_of(planned.name)
    if kind and kind.may_be_messages:
        await stores.download_record(receipt.origins)
    # The versions are read before the digests, so that a change between the two is seen by the next run.
    versions = (await stores.version(planned.file), await stores.version(destination))
    async with stores.holding(destination):
        earlier = await asyncio.to_thread(EarlierResult, destination, receipt, planned, task, stores)
        earlier.source_version, earlier.found_version = versions
        yield earlier


async def finished_receipt(planned: PlannedFile, task: Task, stores: Stores) -> Digests | None:
    """A result's receipt, if the versions of its files show that it is up to date."""
    if not (planned.destination and _has_versions(planned, stores)) or task.previous:
        return None
    try:
        last = (await _fetch_receipt(planned.destination, planned, stores)).read()
        if not (last and last.versions):
            return None
        source = await stores.version(planned.file)
        result = await stores.first_version(planned.destination)
    except (TonleError, OSError):
        return None  # the error is given when the file is translated or copied
    if last.versions != Versions(source or "", result or "", task.settings):
        return None
    is_same_work = _has_same_models(last.translated, task) if last.translated else True
    return last if is_same_work and planned.is_copied != bool(last.translated) else None


async def _fetch_receipt(destination: Path, planned: PlannedFile, stores: Stores) -> Receipt:
    receipt = Receipt(destination, planned.root, stores.is_remote(destination))
    await stores.download_record(receipt.path)
    return receipt


def _has_versions(planned: PlannedFile, stores: Stores) -> bool:
    """Whether its receipt holds versions. A local document's does not, since it may be committed, and they would churn.

    Nor does a page's, whose ids depend on the other pages.
    """
    is_remote = any(path and stores.is_remote(path) for path in (planned.file, planned.destination))
    return is_shard(planned) or (is_remote and planned.file.suffix.lower() not in MARKDOWN)


def _has_same_models(translated: Translated, task: Task) -> bool:
    """While a server's workers are away it lists no models, which is no change."""
    now = task.fingerprints(translated.source)
    return not now or not translated.models or now == translated.models
