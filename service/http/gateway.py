"""What every route goes through: the limits, admission, the deadline and the pipeline."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from litestar import Request

from service.http.access import Access
from service.http.jobs import Jobs
from tonle import metrics
from tonle.errors import Busy, TimedOut, TooLarge, Unavailable
from tonle.glossary.matching import Glossary
from tonle.models.backend import Catalog
from tonle.models.routing import loaded_languages
from tonle.options import Options
from tonle.pipeline.cache import Cache
from tonle.pipeline.pipeline import Pipeline
from tonle.pipeline.texts import Rewrite, Translation, rewrite_plain, translate_texts
from tonle.settings import Limits
from tonle.storage.glossaries import Glossaries
from tonle.storage.keys import Key
from tonle.storage.usage import Usage
from tonle.tasks import first_of
from tonle.text import detection

AnyRequest = Request[Any, Any, Any]
# What a request weighs besides its texts, so that a flood of tiny ones is bounded too.
_REQUEST_BYTES = 4096


class TimedTranslations(NamedTuple):
    translations: list[Translation]
    headers: dict[str, str]


@dataclass
class Gateway:
    catalog: Catalog
    limits: Limits
    data: Path
    jobs: Jobs
    access: Access
    usage: Usage

    def __post_init__(self) -> None:
        self._cache = Cache(self.limits.cache_bytes)
        self._waiting_bytes = 0
        metrics.admitted.set_function(lambda: self._waiting_bytes / max(self.limits.max_waiting_bytes, 1))

    def glossaries(self, request: AnyRequest) -> Glossaries:
        return Glossaries(self.data, owner_of(request))

    def check_room(self, weight: int = _REQUEST_BYTES) -> None:
        if self._waiting_bytes and self._waiting_bytes + weight > (limit := self.limits.max_waiting_bytes):
            raise Busy(f"The server has its limit of work waiting ({limit} bytes). Try again shortly.")

    async def translate(
        self,
        request: AnyRequest,
        texts: list[str],
        options: Options,
        rewrite: Rewrite = rewrite_plain,
        glossary: str | Glossary | None = None,
        detached: bool = False,
    ) -> TimedTranslations:
        """The work is dropped when the caller hangs up, unless it is `detached`."""
        started, limits = time.perf_counter(), self.limits
        self._check_count(texts)
        options.check(limits)
        weight = sum(len(text.encode()) for text in texts) + _REQUEST_BYTES
        self.check_room(weight)
        self._waiting_bytes += weight
        try:
            async with asyncio.timeout(limits.request_timeout), self._charged(request.user, sum(map(len, texts))):
                if isinstance(terms := glossary, str):
                    terms = await asyncio.to_thread(self.glossaries(request).compiled, terms, options.target)
                work = self._translate(
                    partial(Pipeline, self.catalog, options, terms, self._cache, owner_of(request)), texts, rewrite
                )
                translations, inference = await (work if detached else first_of(work, departure(request)))
        except TimeoutError:
            raise TimedOut(
                f"The request took longer than the limit of {limits.request_timeout:g} s, and was dropped. "
                "Send less at a time, or send a file to /v1/jobs."
            ) from None
        finally:
            self._waiting_bytes -= weight
        queue = max(time.perf_counter() - started - inference, 0)
        return TimedTranslations(
            translations, {"Server-Timing": f"queue;dur={queue * 1000:.1f}, inference;dur={inference * 1000:.1f}"}
        )

    async def _translate(
        self, start: Callable[[], Pipeline], texts: list[str], rewrite: Rewrite
    ) -> tuple[list[Translation], float]:
        pipeline = start()
        try:
            return await translate_texts(pipeline, texts, rewrite), pipeline.timing.inference
        except Unavailable:
            # If its model has just been replaced, the request starts again on the new one.
            if (again := start()).fingerprints() == pipeline.fingerprints():
                raise
            return await translate_texts(again, texts, rewrite), again.timing.inference

    @asynccontextmanager
    async def _charged(self, caller: Key, characters: int) -> AsyncIterator[None]:
        await self.usage.count_request(caller)
        await self.usage.charge(caller, characters)
        try:
            yield
        except BaseException:
            with suppress(Unavailable):
                await self.usage.refund(caller, characters)
            raise

    async def detect(self, request: AnyRequest, texts: list[str]) -> list[list[tuple[str, float]]]:
        self._check_count(texts)
        await self.usage.count_request(request.user)
        if not self.catalog.ready:
            raise Unavailable(self.catalog.remedy)
        languages = loaded_languages(self.catalog)
        return await asyncio.to_thread(lambda: [detection.rank(text, languages) for text in texts])

    def _check_count(self, texts: list[str]) -> None:
        if len(texts) > self.limits.max_texts:
            raise TooLarge(
                f"The request has {len(texts)} texts, and the limit is {self.limits.max_texts}. "
                "Send fewer, or send a file to /v1/jobs."
            )


def gateway_of(request: AnyRequest) -> Gateway:
    return request.app.state.gateway  # type: ignore[no-any-return]


def owner_of(request: AnyRequest) -> str:
    """Raises unless the caller has been identified, so a route that forgets to do that serves nobody."""
    return str(request.user.id)


def identify(request: AnyRequest, secret: str | None) -> None:
    request.scope["user"] = gateway_of(request).access.identify(secret)


async def require_key(request: Any, _: object) -> None:
    """A guard, which runs before the body is read. The scheme's name is not checked: DeepL's clients use their own."""
    identify(request, request.headers.get("authorization", "").strip().partition(" ")[2].strip())


async def departure(request: AnyRequest) -> None:
    """Raise when the caller hangs up, so that its work is dropped."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    raise TimedOut("The caller closed the connection.")
