"""Each process of the Redis stack fails in turn, amid requests and a job."""

import random
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, pairwise, takewhile

import psutil
import uvloop

from benchmarks.faults import Check
from benchmarks.interfaces import start_job, through_redis
from tests.harness.load import Result, load
from tests.harness.processes import Process, Server, wait_for
from tests.standin import RELEASE
from tests.standin.pairs import pairs
from tonle.redis.messages import SILENCE

KHMER = dict(pairs())
CLIENTS, JOB_LINES = 8, 2000
LONGEST_WAIT = 30  # seconds


def restart(process: Process, ready: str) -> None:
    children = psutil.Process(process.process.pid).children(recursive=True)
    process.stop(signal.SIGKILL)
    process.start()
    process.wait_for_log(ready)
    if orphans := [each for each in psutil.wait_procs(children, 10)[1] if each.status() != psutil.STATUS_ZOMBIE]:
        for orphan in orphans:
            orphan.kill()
        raise RuntimeError(f"{len(orphans)} children outlived their parent")


def freeze(process: Process) -> None:
    process.process.send_signal(signal.SIGSTOP)
    time.sleep(SILENCE + 2)  # it is taken for dead, and then comes back with its old work
    process.process.send_signal(signal.SIGCONT)


def kill_reader(job_worker: Process) -> None:
    wait_for(psutil.Process(job_worker.process.pid).children)[0].kill()


def is_acceptable(result: Result, down: tuple[float, float]) -> bool:
    if result.status == 200:
        return result.texts == [KHMER[result.body["text"]]]
    if result.status == 0:
        return down[0] <= result.started + result.seconds and result.started <= down[1]
    return result.status in (503, 504) and bool(result.reply["detail"])


def amid_work(api: Server, name: str, fault: Callable[[], None], stops_api: bool) -> Check:
    lines, going = random.Random(name).choices(list(KHMER), k=JOB_LINES), True
    bodies = ({"text": text, "target": "km", "cache": False} for text in cycle(KHMER))
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(uvloop.run, load(api.url, takewhile(lambda _: going, bodies), CLIENTS))
        try:
            id = start_job(api, lines, "km", "beam")
            done = wait_for(lambda: api.job(id)["progress"]["done"], what="the job to start")
            began = time.perf_counter()
            fault()
            down = (began, time.perf_counter()) if stops_api else (0, 0)
            wait_for(lambda: api.post(lines[0], "km", cache=False).is_success, what="service to resume")
            right = api.result(id).decode().splitlines() == [KHMER[line] for line in lines]
            ended = time.perf_counter()
        finally:
            going = False
        results = loading.result()
    answered = sorted(each.started + each.seconds for each in results if each.status == 200)
    wait = max(later - earlier for earlier, later in pairwise(sorted([began, *answered, ended])))
    wrong = sum(not is_acceptable(each, down) for each in results)
    return Check(
        name,
        f"{len(answered)} answers, {len(results) - len(answered)} errors, {wrong} of all these wrong; "
        f"longest wait {wait:.1f} s; the job ended {'right' if right else 'WRONG'} {ended - began:.0f} s later",
        right and not wrong and wait < LONGEST_WAIT and done < JOB_LINES,
    )


def checks() -> Iterator[Check]:
    with through_redis(RELEASE) as (api, (redis, worker, _, job_worker)):
        for name, fault in {
            "Kill the API": partial(restart, api, "Ready at"),
            "Kill the model worker": partial(restart, worker, "Taking work"),
            "Kill the job worker": partial(restart, job_worker, "Taking jobs"),
            "Kill a job's reader": partial(kill_reader, job_worker),
            "Freeze the model worker": partial(freeze, worker),
            "Kill Redis, which loses its data": partial(restart, redis, "Ready to accept"),
        }.items():
            yield amid_work(api, name, fault, stops_api=api in fault.args)
