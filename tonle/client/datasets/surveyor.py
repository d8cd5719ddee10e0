"""Looking into a dataset's files, which only a child with a memory cap may parse."""

import asyncio
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tonle.client.datasets.stores import Stores
from tonle.client.files.planning import PlannedFile
from tonle.documents.document import Document
from tonle.documents.sandbox.capped import Accepted
from tonle.documents.sandbox.parent import Crash, Sandbox, open_sandbox
from tonle.documents.sandbox.surveys import MendRequest, Survey, SurveyRequest
from tonle.errors import TonleError
from tonle.languages import base_code
from tonle.settings import DocumentLimits

_LIMITS = DocumentLimits(max_upload_bytes=sys.maxsize, max_unpacked_bytes=sys.maxsize)  # sizes are the server's matter


class Surveyor:
    """Looks into one file after another in the same child, which takes longer to start than to read most."""

    def __init__(self, stores: Stores, options: dict[str, Any]) -> None:
        """`options` are the jobs'."""
        self._stores = stores
        self._options = options
        self._stack = AsyncExitStack()
        self._sandbox: Sandbox | None = None
        self._turn = asyncio.Lock()
        self._surveys: dict[PlannedFile, Survey | None] = {}

    async def survey(self, shard: PlannedFile, is_remembered: bool = False) -> Survey | None:
        """What a shard holds. None if it cannot be read, in which case its job will say why."""
        if shard in self._surveys:
            return self._surveys[shard]
        try:
            async with self._stores.holding(shard.file), self._child(shard.file) as sandbox:
                with tempfile.TemporaryDirectory(dir=self._stores.scratch) as scratch:
                    document = replace(self._document(shard), scratch=Path(scratch))
                    survey = await sandbox.ask(SurveyRequest(document), Survey)
        except TonleError:
            survey = None
        if is_remembered:
            self._surveys[shard] = survey
        return survey

    async def mend(self, description: PlannedFile, folder: Path) -> Path:
        """A description of the translated dataset: a mended copy in `folder`, or else the original's."""
        mended = folder / description.file.name
        async with self._child(description.file) as sandbox:
            await sandbox.ask(MendRequest(self._document(description), mended), Accepted)
        return mended if mended.exists() else description.file

    async def aclose(self) -> None:
        self._sandbox = None
        await self._stack.aclose()

    @asynccontextmanager
    async def _child(self, file: Path) -> AsyncIterator[Sandbox]:
        async with self._turn:
            if not self._sandbox:
                self._sandbox = await self._stack.enter_async_context(open_sandbox("survey"))
            try:
                yield self._sandbox
            except Crash as error:
                await self.aclose()
                raise TonleError(f"{file.name} cannot be read: {error}.") from None

    def _document(self, planned: PlannedFile) -> Document:
        options = self._options
        source = base_code(options.get("source") or "auto")
        return Document(
            planned.file,
            planned.name,
            base_code(options["target"]),
            source=None if source == "auto" else source,
            columns=asked_columns(options),
            optional_columns=True,
            beside=bool(options.get("beside")),
            confidence=bool(options.get("confidence")),
            encoding=options.get("encoding"),
            limits=_LIMITS,
        )


def asked_columns(options: dict[str, Any]) -> list[str]:
    columns = options.get("columns") or []
    return [str(name) for name in columns] if isinstance(columns, list | tuple) else [str(columns)]
