"""What every route goes through: the limits, admission, the deadline and the pipeline."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from litestar import Request

from service.http.access import Access
from service.http.admission import Admission
from service.http.intake import STOPPING, STRANGER, Intake, Intakes
from service.http.jobs import Jobs
from tonle.errors import TimedOut, TooLarge, Unavailable
from tonle.glossary.matching import Glossary
from tonle.models.backend import Catalog
from tonle.models.routing import loaded_languages
from tonle.options import Options
from tonle.pipeline.cache import Cache
from tonle.pipeline.pipeline import Pipeline, Translation
from tonle.pipeline.rewriting import Rewrite, rewrite_plain
from tonle.settings import Limits
from tonle.storage.glossaries import Glossaries
from tonle.storage.keys import Key
from tonle.storage.usage import Usage
from tonle.tasks import Tenants, in_thread, interruptible, off_loop
from tonle.text.language import detection
from workers.callbacks.hosts import AllowedHosts

T = TypeVar("T")
AnyRequest = Request[Any, Any, Any]
Ranking = list[tuple[str, float]]  # languages with their confidences, the likeliest first
# Watching for a caller to hang up takes a task, which a quick request is spared. A judgement.
_UNWATCHED_SECONDS = 0.1
_DEPARTED = "The caller closed the connection."
# Detecting a text's language costs about as much as handling this many characters, however short it is. A judgement.
_DETECTION_CHARACTERS = 500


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
    admission: Admission
    callback_hosts: AllowedHosts

    def __post_init__(self) -> None:
        self._cache = Cache(self.limits.cache_bytes)
        self.tenants = Tenants()
        self.intakes = Intakes(self.admission, self.tenants, self.limits.read_timeout)

    def glossaries(self, request: AnyRequest) -> Glossaries:
        return Glossaries(self.data, owner_of(request))

    async def translate(
        self,
        request: AnyRequest,
        texts: list[str],
        options: Options,
        rewrite: Rewrite = rewrite_plain,
        glossary: str | Glossary | None = None,
        detached: bool = False,
        by_sentence: bool = False,
        memory_id: str | None = None,
        prepaid: int = 0,
    ) -> TimedTranslations:
        """Translate for a caller. The work is dropped when the caller hangs up, unless it is `detached`."""
        started = time.perf_counter()
        self._check_count(texts)
        options.check(self.limits)
        characters = sum(map(len, texts)) - prepaid
        with self._admitted(request, texts):
            async with self._charged(request.user, characters), self._deadline(request, detached):
                if isinstance(glossary, str):
                    glossaries = self.glossaries(request)
                    glossary = await in_thread(
                        "glossaries in use", glossaries.compiled, glossary, options.target, options.source
                    )
                owner = owner_of(request)
                memory = await self.jobs.checked_memory(owner, memory_id, options) if memory_id else None
                new_pipeline = partial(Pipeline, self.catalog, options, glossary, self._cache, owner, memory=memory)
                translations, inference = await _translate(new_pipeline, texts, rewrite, by_sentence)
        if unpaid := characters - min(sum(map(billed_characters, texts, translations)), characters):
            await self._refund(request.user, unpaid)
        queue = max(time.perf_counter() - started - inference, 0)
        timing = f"queue;dur={queue * 1000:.1f}, inference;dur={inference * 1000:.1f}"
        return TimedTranslations(translations, {"Server-Timing": timing})

    async def glossary_work(self, request: AnyRequest, function: Callable[..., T], *arguments: Any) -> T:
        """Read, compile or store a glossary. A key's take turns in one thread, and end if their caller hangs up."""
        async with self._deadline(request, detached=False):
            return await in_thread("glossaries", function, *arguments)

    async def end_of_grace(self) -> None:
        """Raise once the server has been stopping for as long as a request may take."""
        await self.intakes.stopping.wait()
        await asyncio.sleep(self.limits.request_timeout)
        raise Unavailable(STOPPING)

    @contextmanager
    def _admitted(self, request: AnyRequest, texts: list[str]) -> Iterator[None]:
        """Count a request against its key's room for work, or raise Busy."""
        owner = owner_of(request)
        weight = self.admission.weigh(texts)
        self.admission.work.take(owner, weight)
        tenant = self.tenants.arrive(owner)
        tenant.load += weight
        try:
            yield
        finally:
            tenant.load -= weight
            self.admission.work.give_back(owner, weight)

    @asynccontextmanager
    async def _deadline(self, request: AnyRequest, detached: bool) -> AsyncIterator[None]:
        """Cancel the block when the request's time is up, or when its caller hangs up, unless it is `detached`."""
        seconds = self.limits.request_timeout
        loop = asyncio.get_running_loop()
        watcher: asyncio.Task[None] | None = None

        async def end_on_departure() -> None:
            await _disconnection(request)
            if not deadline.expired():
                deadline.reschedule(loop.time())

        def watch() -> None:
            nonlocal watcher
            watcher = None if detached else loop.create_task(end_on_departure())

        watch_timer = loop.call_later(_UNWATCHED_SECONDS, watch)
        try:
            async with asyncio.timeout(seconds) as deadline:
                yield
        except TimeoutError:
            if watcher and watcher.done():
                raise TimedOut(_DEPARTED) from None
            raise TimedOut(
                f"The request took longer than the limit of {seconds:g} s, and was dropped. "
                "Send less at a time, or send a file to /v1/jobs."
            ) from None
        finally:
            watch_timer.cancel()
            if watcher:
                watcher.cancel()

    @asynccontextmanager
    async def _charged(self, caller: Key, characters: int) -> AsyncIterator[None]:
        """Count a request against its key's limits. The characters are given back if it fails."""
        await self.usage.count_request(caller)
        await self.usage.charge(caller, characters)
        try:
            yield
        except BaseException:
            await self._refund(caller, characters)
            raise

    async def _refund(self, caller: Key, characters: int) -> None:
        with suppress(Unavailable):
            await self.usage.refund(caller, characters)

    async def detect(self, request: AnyRequest, texts: list[str]) -> list[Ranking]:
        self._check_count(texts)
        await self.usage.count_request(request.user)
        if not self.catalog.ready:
            raise Unavailable(self.catalog.remedy)
        with self._admitted(request, texts):
            return await self.rank_languages(request, texts)

    async def rank_languages(self, request: AnyRequest, texts: list[str]) -> list[Ranking]:
        """The languages that each text may be in."""
        languages = loaded_languages(self.catalog)
        size = sum(map(len, texts)) + _DETECTION_CHARACTERS * len(texts)
        async with self._deadline(request, detached=False):
            return await off_loop(size, _rank_languages, texts, languages)

    def _check_count(self, texts: list[str]) -> None:
        if len(texts) > self.limits.max_texts:
            raise TooLarge(
                f"The request has {len(texts)} texts, and the limit is {self.limits.max_texts}. "
                "Send fewer, or send a file to /v1/jobs."
            )


async def _translate(
    new_pipeline: Callable[[], Pipeline], texts: list[str], rewrite: Rewrite, by_sentence: bool
) -> tuple[list[Translation], float]:
    """The translations, and the seconds of inference. It starts again if its model has just been replaced."""
    pipeline = new_pipeline()
    try:
        return await pipeline.translate_texts(texts, rewrite, by_sentence), pipeline.clock.seconds
    except Unavailable:
        again = new_pipeline()
        if again.fingerprints() == pipeline.fingerprints():
            raise
        return await again.translate_texts(texts, rewrite, by_sentence), again.clock.seconds


def _rank_languages(texts: list[str], languages: tuple[str, ...]) -> list[Ranking]:
    return [detection.identify(text, languages) for text in interruptible(texts)]


def billed_characters(text: str, translation: Translation) -> int:
    """What a text costs its key: nothing if it came back as it was, with a warning that says why."""
    is_untranslated = bool(translation.warnings) and translation.text == text
    return 0 if is_untranslated else len(text)


def gateway_of(request: AnyRequest) -> Gateway:
    return request.app.state.gateway  # type: ignore[no-any-return]


def owner_of(request: AnyRequest) -> str:
    """The caller's key id. Raises unless they have been identified, so a route that forgets that serves nobody."""
    return str(request.user.id)


def intake_of(request: AnyRequest) -> Intake:
    """What receives the request's body, and counts what it holds. The middleware releases it."""
    scope: Any = request.scope
    if "intake" not in scope:
        scope["intake"] = Intake(gateway_of(request).intakes, request.receive, _owner_so_far(request))
    intake: Intake = scope["intake"]
    return intake


def _owner_so_far(request: AnyRequest) -> str:
    if "user" not in request.scope:
        if gateway_of(request).access.needs_key:
            return STRANGER
        identify(request, None)
    return owner_of(request)


def identify(request: AnyRequest, secret: str | None) -> None:
    gateway = gateway_of(request)
    key = gateway.access.identify(secret)
    request.scope["user"] = key
    gateway.tenants.arrive(key.id)


def secret_in(authorization: str) -> str:
    """The secret in an Authorization header. The scheme's name is not checked: DeepL's clients use their own."""
    _, _, secret = authorization.strip().partition(" ")
    return secret.strip()


async def require_key(request: AnyRequest) -> None:
    """Identify the caller before the body is read. It is a hook, since Litestar copies the route for each guard."""
    identify(request, secret_in(request.headers.get("authorization", "")))


async def departure(request: AnyRequest) -> None:
    """Raise when the caller hangs up, so that its work is dropped."""
    await _disconnection(request)
    raise TimedOut(_DEPARTED)


async def _disconnection(request: AnyRequest) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
