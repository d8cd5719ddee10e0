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


@asynccontextmanager
async def open_message_file(document: Document) -> AsyncIterator[MessageFile | None]:
    """Compare a file with the record of its `previous` translation. Gives None if it is no message file."""
    kind = format_of(document.name)
    is_too_large = document.path.stat().st_size > document.limits.max_loaded_bytes  # but a server may allow more
    if not (kind and kind.may_be_messages) or is_too_large:
        yield None
        return
    origins = Receipt(document.previous).origins if document.previous else None
    async with AsyncExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tonle-")))
        sandbox = await stack.enter_async_context(open_sandbox("compare"))
        request = CompareRequest(document, origins if origins and origins.exists() else None, scratch / "previous")
        try:
            compared = await sandbox.compare(request)
            yield MessageFile(request, compared, sandbox) if compared.is_messages else None
        except Crash as error:
            raise TonleError(f"{document.name} cannot be read: {error}.") from None
