"""Children that translate jobs' chunks: those that their parent hands them, or with Redis any host's."""

import asyncio
import gc
from collections import Counter
from collections.abc import Callable

from service.processes.children import Child, Children, keep_running
from service.processes.roles import ChunkRole
from tonle.documents.sandbox.parent import Crash
from tonle.models.backend import Backend
from tonle.processes.channel import Channel, Handlers, PeerError
from tonle.processes.measurements import Measure, own_readings
from tonle.processes.parent import ParentBackend
from tonle.storage.jobs.store import JobStore
from tonle.tasks import first_of
from workers.jobs.chunks import ChunkTask, ChunkTranslator

_CHUNKS_A_CHILD = 2  # while one waits for the model, the child works on the other


class ChildPool:
    """The chunk pool of the embedded backend. Its children start with the first job that has several chunks."""

    def __init__(self, children: Children, role: ChunkRole, handlers: Handlers, wanted: Callable[[], int]) -> None:
        self._children = children
        self._role = role
        self._handlers = handlers
        self._wanted = wanted
        self._needed = asyncio.Event()
        self._by_number: dict[int, Child] = {}
        self._load: Counter[int] = Counter()

    async def run(self) -> None:
        await self._needed.wait()
        await keep_running(self._wanted, self._run_child)

    async def width(self) -> int:
        return _CHUNKS_A_CHILD * self._wanted()

    async def translate(self, task: ChunkTask) -> None:
        self._needed.set()
        while len(self._by_number) < self._wanted():
            await asyncio.sleep(0.01)
        number = min(self._by_number, key=self._load.__getitem__)
        self._load[number] += 1
        try:
            await self._by_number[number].channel.call(task)
        except PeerError as error:
            raise Crash(f"while one of its chunks was translated, {error}") from None
        finally:
            self._load[number] -= 1

    async def _run_child(self, number: int) -> None:
        async with self._children.start(self._role) as child:
            self._by_number[number] = child
            try:
                await child.channel.serve(self._handlers)
            finally:
                del self._by_number[number]


async def work_on_chunks_as_child(role: ChunkRole, parent: Channel) -> None:
    backend: Backend
    work = []
    store = JobStore(role.data, role.limits)
    if role.redis:
        from tonle.redis.backend import RedisBackend
        from tonle.redis.messages import KEEP
        from workers.jobs.rq_pool import work_on_chunks

        backend = RedisBackend(role.redis, lifetime=KEEP)
        translator = ChunkTranslator(store, backend.catalog)
        work.append(work_on_chunks(role.redis, translator))
    else:
        backend = ParentBackend(parent)
        translator = ChunkTranslator(store, backend.catalog)
    handlers: Handlers = {ChunkTask: translator.translate, Measure: lambda _: own_readings()}
    gc.freeze()
    await first_of(parent.serve(handlers), backend.run(), *work)
