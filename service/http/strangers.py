"""A body that carries its own key waits on disk, unparsed, until a valid key has been seen in it."""

import asyncio
import re
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator
from pathlib import Path

from service.http.access import WRONG_KEY, Access
from service.http.admission import Room
from service.http.intake import Intake
from tonle.errors import BadRequest, Unauthorized, disk_space
from tonle.storage.keys import Key

NO_KEY = "This server needs an API key. Send it in the field `api_key`."

# These are judgements.
_IN_MEMORY_BYTES = 8 * 1024  # a page of text, which is cheaper to parse than to put aside
_REPLAY_BYTES = 64 * 1024
_MOST_TRIES = 8  # at each end of a chunk, since a look-up costs far more than sending its bytes

_SECRET = re.compile(rb"tonle_\w{20,100}")
_ESCAPED_UNDERSCORE = re.compile(rb"%5[Ff]|\\u005[Ff]")  # in a form, and in JSON
_OVERLAP_BYTES = 128  # more than a secret has, so that one which is split between chunks is seen whole


async def after_key(
    chunks: AsyncIterator[bytes], intake: Intake, access: Access, disk: Room, folder: Path
) -> AsyncGenerator[bytes]:
    """The same bytes, held back until a key has been seen. From then on the body counts as that key's.

    Only the parsed field identifies the caller. But whoever knows a key may use its room, wherever the key stands.
    """
    search = _KeySearch(access)
    key = None
    with disk_space(), tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(folder)) as spool:
        async for chunk in chunks:
            if intake.received > _IN_MEMORY_BYTES:
                intake.hold(disk, len(chunk))
            spool.write(chunk)  # not in a thread, for which every stranger's chunk would wait in memory
            key = search.feed(chunk)
            if key:
                intake.pass_to(key.id)
                break
        spool.seek(0)
        if intake.received <= _IN_MEMORY_BYTES:
            yield spool.read()
        elif key:
            while block := await asyncio.to_thread(spool.read, _REPLAY_BYTES):
                yield block
        else:
            raise search.refusal()
    async for chunk in chunks:
        yield chunk


class _KeySearch:
    """Looks for a valid key in a body's bytes, whether they are JSON or either kind of form."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._tail = b""
        self._has_field = False

    def feed(self, chunk: bytes) -> Key | None:
        window = _ESCAPED_UNDERSCORE.sub(b"_", self._tail + chunk)
        self._tail = window[-_OVERLAP_BYTES:]
        self._has_field = self._has_field or b"api_key" in window or b"auth_key" in window
        secrets = _SECRET.findall(window)
        for secret in {*secrets[:_MOST_TRIES], *secrets[-_MOST_TRIES:]}:
            if key := self._access.keys.find(secret.decode()):
                return key
        return None

    def refusal(self) -> BadRequest | Unauthorized:
        return Unauthorized(WRONG_KEY) if self._has_field else BadRequest(NO_KEY)
