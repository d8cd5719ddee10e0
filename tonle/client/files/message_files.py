"""A message file's earlier translation, which is kept unless its source has changed."""

import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from tonle.client.files.receipts import Receipt
from tonle.client.files.writing import writing
from tonle.documents.document import Document
from tonle.documents.formats import format_of
from tonle.documents.sandbox.comparison import Compared, CompareRequest, RecordRequest
from tonle.documents.sandbox.parent import Crash, Sandbox, open_sandbox
from tonle.errors import TonleError


class MessageFile:
    def __init__(self, request: CompareRequest, compared: Compared, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._scratch = request.updated.parent
        self._is_keyed = compared.is_keyed
        self.kept = request.document.previous
        self.previous = request.updated if request.updated.exists() else self.kept  # for the job
        self.outdated = compared.outdated
        self.warnings = compared.warnings

    async def record(self, result: Path, receipt: Receipt) -> None:
        """Record the origin of each translation in a result, unless the format does that itself."""
        if self._is_keyed:
            origins = self._scratch / "origins"
            await self._sandbox.record(RecordRequest(result, origins))
            with origins.open("rb") as source, writing(receipt.origins) as out:
                shutil.copyfileobj(source, out)


class Comparer:
    """Compares one file after another in the same child, which takes longer to start than to compare most."""

    def __init__(self) -> None:
        self._stack = AsyncExitStack()
        self._sandbox: Sandbox | None = None

    @asynccontextmanager
    async def open(self, document: Document, origins: Path | None) -> AsyncIterator[MessageFile | None]:
        """Compare a file with the record of its `previous` translation. Gives None if it is no message file."""
        kind = format_of(document.name)
        is_too_large = document.path.stat().st_size > document.limits.max_loaded_bytes  # but a server may allow more
        if not (kind and kind.may_be_messages) or is_too_large:
            yield None
            return
        if not self._sandbox:
            self._sandbox = await self._stack.enter_async_context(open_sandbox("compare"))
        with tempfile.TemporaryDirectory(prefix="tonle-") as scratch:
            request = CompareRequest(document, origins, Path(scratch, "previous"))
            try:
                compared = await self._sandbox.compare(request)
                yield MessageFile(request, compared, self._sandbox) if compared.is_messages else None
            except Crash as error:
                await self.aclose()
                raise TonleError(f"{document.name} cannot be read: {error}.") from None

    async def aclose(self) -> None:
        self._sandbox = None
        await self._stack.aclose()
