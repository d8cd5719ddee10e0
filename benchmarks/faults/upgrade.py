"""An upgrade from an older Tonle in the manual's order, amid requests and jobs that share one Redis and data folder."""

import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import httpx

from benchmarks.faults import Check
from benchmarks.interfaces import start_job
from tests.harness.processes import TONLE, Process, Redis, Server, Worker, wait_for
from tests.standin import RELEASE
from tests.standin.pairs import pairs

KHMER = dict(pairs())
CLIENTS = 4
JOB_LINES = 1500
LONGEST_WAIT = 30  # seconds


class Callers:
    """Clients behind a proxy, which sends each request to the API that is current."""

    def __init__(self, api: Server) -> None:
        self.api = api
        self.going = True
        self.outcomes: Counter[str] = Counter()
        self.longest_wait = 0.0
        self.jobs: dict[str, list[str]] = {}  # the lines of each, by its id
        self._seeds = count()

    def keep_asking(self, seed: int) -> None:
        chance = random.Random(seed)
        while self.going:
            texts = chance.sample(list(KHMER), chance.choice([1, 1, 20]))
            started = time.perf_counter()
            outcome = self._ask(texts)
            self.outcomes[outcome] += 1
            self.longest_wait = max(self.longest_wait, time.perf_counter() - started)

    def start_job(self) -> str:
        lines = random.Random(next(self._seeds)).choices(list(KHMER), k=JOB_LINES)
        id = start_job(self.api, lines, "km", "beam")
        self.jobs[id] = lines
        return id

    def right_jobs(self) -> int:
        """Wait for every job, and count those whose result is right."""
        right = 0
        for id, lines in self.jobs.items():
            is_done = self.api.finished(id, 600)["status"] == "done"
            if is_done and self.api.result(id).decode().splitlines() == [KHMER[line] for line in lines]:
                right += 1
        return right

    def _ask(self, texts: list[str]) -> str:
        try:
            reply = self.api.post(texts, "km", cache=False)
        except httpx.TransportError:
            return "cut off"
        if not reply.is_success:
            return f"status {reply.status_code}"
        translations = [each["text"] for each in reply.json()["translations"]]
        return "right" if translations == [KHMER[text] for text in texts] else "WRONG"


def checks(old_tonle: Path) -> Iterator[Check]:
    """`old_tonle` is the `tonle` program of the version to upgrade from."""
    old = ("env", "-u", "PYTHONPATH", old_tonle.absolute())  # or it could import this checkout's code
    new = (TONLE,)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(Redis()).url
        shared = ("--redis", url, "--data", scratch / "data")
        with Process([*old, "convert", RELEASE, "--out", scratch / "model"]) as converting:
            converting.wait_for_log("Wrote")

        def start_worker(program: tuple[object, ...]) -> Process:
            return stack.enter_context(Worker(url, "--model", scratch / "model", "--replicas", 1, program=program))

        def start_job_worker(program: tuple[object, ...]) -> Process:
            job_worker = stack.enter_context(Process([*program, "job-worker", *shared]))
            job_worker.wait_for_log("Taking jobs")
            return job_worker

        old_worker = start_worker(old)
        old_job_worker = start_job_worker(old)
        old_api = stack.enter_context(Server(*shared, program=old))
        callers = Callers(old_api)
        with ThreadPoolExecutor(CLIENTS) as pool:
            asking = [pool.submit(callers.keep_asking, seed) for seed in range(CLIENTS)]
            try:
                callers.start_job()
                new_worker = start_worker(new)
                half_done = _half_done_job(callers)
                statuses = [old_job_worker.stop()]
                was_handed_on = old_api.job(half_done)["status"] != "done"
                callers.start_job()
                new_job_worker = start_job_worker(new)
                callers.api = stack.enter_context(Server(*shared, program=new))
                callers.start_job()
                statuses += [old_api.stop(), old_worker.stop()]
                right_jobs = callers.right_jobs()
            finally:
                callers.going = False
        for each in asking:
            each.result()
        processes = (old_worker, old_job_worker, old_api, new_worker, new_job_worker, callers.api)
        is_clean = not any(statuses) and not any("Traceback" in process.log for process in processes)
    outcomes = ", ".join(f"{number} {outcome}" for outcome, number in callers.outcomes.most_common())
    yield Check(
        "Upgrade every process in turn",
        f"Answers: {outcomes}; longest wait {callers.longest_wait:.1f} s; {right_jobs} of {len(callers.jobs)} jobs "
        f"right, {'one' if was_handed_on else 'NONE'} handed on half done; {'no' if is_clean else 'A'} process failed",
        set(callers.outcomes) == {"right"}
        and callers.longest_wait < LONGEST_WAIT
        and right_jobs == len(callers.jobs)
        and was_handed_on
        and is_clean,
    )


def _half_done_job(callers: Callers) -> str:
    """Start a job, and give its id once some of it is translated."""
    id = callers.start_job()
    wait_for(lambda: callers.api.job(id)["progress"]["done"], 300, "the job to start")
    return id
