"""Chunks on RQ's workers, on any host.

RQ takes minutes to notice that a worker has died. So a running chunk reports to its job's owner twice a second, and the
owner queues it again if the reports stop.
"""

import asyncio
import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import msgspec
import rq
from redis.exceptions import RedisError
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from tonle.documents.sandbox.parent import Crash
from tonle.errors import DISK_FULL, DiskFull, TonleError, Unavailable
from tonle.redis import messages
from tonle.redis.messages import HEARTBEAT, KEEP, PREFIX, SILENCE
from tonle.redis.trouble import explain
from tonle.storage.jobs.attempts import RENEWAL
from tonle.storage.jobs.job import Unsupported
from tonle.tasks import first_of
from workers.jobs.chunks import ChunkTask, ChunkTranslator

log = logging.getLogger(__name__)

_QUEUE = PREFIX.replace(":", "-") + "-chunks"
# An RQ worker runs one task at a time, and mostly waits for the model. One job takes half of the workers, so that a
# second job need not wait for it.
_WORKERS_A_PROCESS = 4
_MOST_LOSSES = 3  # a chunk under which so many workers have died may be the cause
_LONGEST_IDLE = 60  # seconds, after which a worker registers afresh, in case Redis has been emptied

# A worker declines a chunk that it cannot understand, or that fails for a cause which the user should be told.
_Report = Literal["running", "saved", "declined", "unavailable", "disk-full", "crashed"]


def _reports_key(ticket: str) -> str:
    return f"{PREFIX}:chunk:{ticket}"


class RqPool:
    """The owner's side."""

    def __init__(self, url: str, own_chunks: ChunkTranslator) -> None:
        self._own_chunks = own_chunks
        # Each chunk that is under way waits on a connection of its own.
        self._redis = messages.connect(url, max_connections=2**16)
        self._queue = rq.Queue(_QUEUE, messages.connect_blocking(url), serializer=JSONSerializer)

    async def width(self) -> int:
        with suppress(RedisError):
            return await asyncio.to_thread(rq.Worker.count, queue=self._queue) // 2
        return 1

    async def translate(self, task: ChunkTask) -> None:
        losses = 0
        while losses < _MOST_LOSSES:
            try:
                report = await self._try(task)
            except RedisError as error:
                raise Unavailable(explain(error)) from error
            if report == "saved":
                return
            if report == "declined":
                await self._own_chunks.translate(task)
                return
            if report == "unavailable":
                raise Unavailable("A chunk's model was unavailable.")
            if report == "disk-full":
                raise DiskFull(DISK_FULL)
            if report is not None:  # otherwise no worker had begun it
                losses += 1
        raise Crash(f"{_MOST_LOSSES} workers failed on one of its chunks")

    async def _try(self, task: ChunkTask) -> str | None:
        """Queue the task, and follow it until it ends or is lost. Give its last report."""
        ticket = secrets.token_hex(12)
        arguments = (ticket, msgspec.to_builtins(task))
        enqueue = partial(self._queue.enqueue_call, "tonle.chunk", arguments, job_id=ticket, description=task.job)
        await asyncio.to_thread(enqueue, timeout=-1, ttl=KEEP, result_ttl=0, failure_ttl=KEEP)
        report = None
        deadline = time.monotonic() + SILENCE
        while report in (None, "running") and time.monotonic() < deadline:
            if popped := await self._redis.blpop(_reports_key(ticket), HEARTBEAT):
                report = popped[1].decode()
            elif await self._redis.lpos(self._queue.key, ticket) is None:
                continue  # it neither reports nor waits
            deadline = time.monotonic() + SILENCE
        return report


async def work_on_chunks(url: str, translator: ChunkTranslator) -> None:
    """Run RQ's workers, each in a thread that hands its tasks to this event loop, until cancelled."""
    loop = asyncio.get_running_loop()
    redis = messages.connect(url)
    stopped = threading.Event()

    def run_task(ticket: str, task: object) -> None:
        work = _translate_and_report(redis, translator, ticket, task)
        asyncio.run_coroutine_threadsafe(work, loop).result()

    for _ in range(_WORKERS_A_PROCESS):
        threading.Thread(target=_keep_working, args=(url, run_task, stopped), daemon=True).start()
    try:
        await asyncio.Future()
    finally:
        stopped.set()


async def _translate_and_report(redis: Any, translator: ChunkTranslator, ticket: str, entry: object) -> None:
    async def send(report: _Report) -> None:
        key = _reports_key(ticket)
        with suppress(RedisError):  # the owner then queues the chunk again
            await redis.pipeline(transaction=False).rpush(key, report).expire(key, int(2 * SILENCE)).execute()

    async def report_while_wanted() -> None:
        while True:
            await asyncio.sleep(RENEWAL)
            if not await asyncio.to_thread(translator.is_wanted, task):
                raise Unavailable("The job has ended.")
            await send("running")

    try:
        task = msgspec.convert(entry, ChunkTask)
    except msgspec.ValidationError:
        await send("declined")
        return
    if not await asyncio.to_thread(translator.is_wanted, task):
        await send("unavailable")
        return
    await send("running")
    try:
        await first_of(translator.translate(task), report_while_wanted())
    except Unsupported:
        await send("declined")
    except Unavailable:
        await send("unavailable")
    except DiskFull:
        await send("disk-full")
    except TonleError:
        await send("declined")
    except Exception:
        log.exception("A chunk of job %s failed", task.job)
        await send("crashed")
    else:
        await send("saved")


def _keep_working(url: str, run_task: Callable[..., None], stopped: threading.Event) -> None:
    class ChunkJob(rq.job.Job):
        """RQ would call whatever functions an entry names. This runs a chunk, and nothing else."""

        func = staticmethod(run_task)
        success_callback = failure_callback = stopped_callback = None

        def send_webhooks(self, *arguments: Any, **options: Any) -> None:
            pass

    connection = messages.connect_blocking(url)
    while not stopped.is_set():
        try:
            worker = _ThreadWorker(_QUEUE, connection=connection, job_class=ChunkJob, serializer=JSONSerializer)
            worker.work(logging_level="CRITICAL", max_idle_time=_LONGEST_IDLE)
            continue
        except RedisError:
            pass  # the backend reports it
        except Exception as error:  # RQ has errors of its own for entries that a pause of Redis left half changed
            log.warning("A worker on chunks starts again after %s", type(error).__name__)
        stopped.wait(HEARTBEAT)


class _ThreadWorker(rq.SimpleWorker):
    """An RQ worker that leaves signals, and orders to stop, to its process."""

    death_penalty_class = TimerDeathPenalty
    max_connection_wait_time = HEARTBEAT
    # Short, or Redis would go on handing tasks to a process that has frozen.
    dequeue_timeout = int(HEARTBEAT)

    def _install_signal_handlers(self) -> None:
        pass

    def subscribe(self) -> None:
        pass
