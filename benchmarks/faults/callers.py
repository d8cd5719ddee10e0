"""A caller of the API in a process of its own, which notes how each of its calls ends."""

import asyncio
import json
import multiprocessing
import random
import resource
import time
from collections.abc import Awaitable, Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any, Literal, NamedTuple, Self

import aiohttp
import uvloop

from tests.standin.pairs import pairs

KHMER = dict(pairs())
ENGLISH = list(KHMER)
REFUSALS = (408, 413, 429)
NO_ANSWER = 0  # in place of a status
# Judgements. A caller that was refused pauses, or its own work would be most of the load on the shared cores.
_PAUSE_SECONDS = 0.1
_CALL_SECONDS = 150  # longer than the server's own limit
_JOB_SECONDS = 180  # after which a job counts as lost

Verdict = Literal["right", "refused", "error", "wrong", "lost"]
FAIR = ("right", "refused")


class Call(NamedTuple):
    """Its times are on a clock that all processes share."""

    what: str
    verdict: Verdict
    status: int
    started: float
    ended: float


class Reply(NamedTuple):
    status: int
    content: bytes

    def json(self) -> Any:
        return json.loads(self.content)


class Caller:
    def __init__(self, url: str, session: aiohttp.ClientSession) -> None:
        self.url = url
        self.session = session
        self.calls: list[Call] = []
        self.random = random.Random(0)
        self.jobs: dict[str, list[str]] = {}  # the lines of those that were accepted, and are not yet checked

    def note(self, what: str, verdict: Verdict, status: int, started: float) -> None:
        self.calls.append(Call(what, verdict, status, started, time.monotonic()))

    async def send(self, method: str, path: str, **body: Any) -> Reply:
        try:
            async with self.session.request(method, self.url + path, **body) as response:
                return Reply(response.status, await response.read())
        except (aiohttp.ClientError, TimeoutError):
            return Reply(NO_ANSWER, b"")

    async def call(
        self,
        what: str,
        method: str,
        path: str,
        is_right: Callable[[Reply], bool] = lambda reply: True,
        statuses: Sequence[int] = range(200, 300),
        **body: Any,
    ) -> Reply | None:
        """Make a call and note how it ends. Give its reply, if that has one of the expected statuses."""
        started = time.monotonic()
        reply = await self.send(method, path, **body)
        if reply.status in statuses:
            self.note(what, "right" if is_right(reply) else "wrong", reply.status, started)
            return reply
        self.note(what, "refused" if reply.status in REFUSALS else "error", reply.status, started)
        await asyncio.sleep(_PAUSE_SECONDS)
        return None

    async def translate(self, what: str, texts: list[str], expected: list[str] | None = None, **options: Any) -> None:
        """By default the texts are the stand-in's sentences, whose translations are known."""

        def is_right(reply: Reply) -> bool:
            translations = [each["text"] for each in reply.json()["translations"]]
            return translations == (expected or [KHMER[text] for text in texts])

        body = {"text": texts, "target": "km", "cache": False, **options}
        await self.call(what, "POST", "/v1/translate", is_right, json=body)

    async def upload(self, what: str, path: str, name: str, content: bytes, **fields: str) -> str | None:
        """Post a file, and give the id of what it became.

        It waits for "100 Continue", as curl does. A client that is still sending may never see a refusal.
        """
        form = aiohttp.FormData(fields)
        form.add_field("file", aiohttp.BytesPayload(content), filename=name)
        reply = await self.call(what, "POST", path, data=form, expect100=True)
        return reply.json()["id"] if reply else None

    async def start_job(self, what: str, sentences: int) -> str | None:
        lines = self.random.choices(ENGLISH, k=sentences)
        id = await self.upload(what, "/v1/jobs", "a.txt", "\n".join(lines).encode(), target="km", cache="false")
        if id:
            self.jobs[id] = lines
        return id

    async def check_job(self, id: str, wait: bool) -> None:
        """A job that was accepted must be there whatever has died, and must end with the right text."""
        started = time.monotonic()
        expected = [KHMER[line] for line in self.jobs[id]]
        verdict: Verdict = "lost"
        while time.monotonic() < started + _JOB_SECONDS:
            reply = await self.send("GET", f"/v1/jobs/{id}")
            status = reply.json()["status"] if reply.status == 200 else None
            if reply.status == 404 or status in ("failed", "cancelled"):
                break
            if status in ("queued", "running") and not wait:
                verdict = "right"
                break
            if status == "done":
                result = await self.send("GET", f"/v1/jobs/{id}/result")
                if result.status == 200:
                    verdict = "right" if result.content.decode().splitlines() == expected else "wrong"
                    break
            await asyncio.sleep(_PAUSE_SECONDS)
        self.note("a job's end", verdict, reply.status, started)
        del self.jobs[id]


Behaviour = Callable[[Caller], Awaitable[None]]


class CallerProcess:
    """Repeats each behaviour, all at once, from entering until leaving. After that, `calls` is filled."""

    def __init__(self, url: str, key: str | None, behaviours: list[Behaviour], at_end: Behaviour | None = None) -> None:
        self.calls: list[Call] = []
        context = multiprocessing.get_context("spawn")
        self._pipe, self._other_end = context.Pipe()
        self._process = context.Process(target=_main, args=(self._other_end, url, key, behaviours, at_end))

    def __enter__(self) -> Self:
        self._process.start()
        self._other_end.close()
        self._pipe.recv()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if not error:
                self._pipe.send("stop")
                self.calls = self._pipe.recv()
        finally:
            self._process.kill()
            self._process.join()


def _main(pipe: Connection, *arguments: Any) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))
    pipe.send(uvloop.run(_behave(pipe, *arguments)))


async def _behave(
    pipe: Connection, url: str, key: str | None, behaviours: list[Behaviour], at_end: Behaviour | None
) -> list[Call]:
    async def repeat(behaviour: Behaviour) -> None:
        while True:
            await behaviour(caller)

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=1),  # so that the server never closes one first
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=aiohttp.ClientTimeout(_CALL_SECONDS),
    ) as session:
        caller = Caller(url, session)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(repeat(behaviour)) for behaviour in behaviours]
            pipe.send("started")
            await asyncio.to_thread(pipe.recv)
            for task in tasks:
                task.cancel()
        if at_end:
            await at_end(caller)
    return caller.calls
