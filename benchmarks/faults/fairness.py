"""One key floods the server, while another translates sentences and a page."""

import random
import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.faults import Check
from benchmarks.faults.callers import ENGLISH, FAIR, KHMER, CallerProcess
from benchmarks.faults.deployments import Deployment, embedded, full_shape_model, with_redis
from benchmarks.faults.flood import FLOOD, clear_up
from tests.harness.processes import Server

# The targets.
MOST_SLOWDOWN = 8
MOST_JOB_SECONDS = 10
# Judgements.
IDLE_SECONDS, HEAD_START_SECONDS, FLOODED_SECONDS = 10, 5, 30
_PAUSE_SECONDS = 0.05  # between sentences
_PAGE_SENTENCES = 40  # about 400 words
_PAGES = 3


class Sentences(NamedTuple):
    p95: float
    count: int
    failed: int  # refused, or answered wrongly


def _time_sentences(api: Server, seconds: float) -> Sentences:
    chance = random.Random(0)
    times = []
    failed = 0
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        text = chance.choice(ENGLISH)
        started = time.perf_counter()
        reply = api.post(text, "km", cache=False)
        times.append(time.perf_counter() - started)
        if not reply.is_success or reply.json()["translations"][0]["text"] != KHMER[text]:
            failed += 1
        time.sleep(_PAUSE_SECONDS)
    return Sentences(float(np.percentile(times, 95)), len(times), failed)


def _time_pages(api: Server) -> tuple[str, bool]:
    """What became of a few one-page jobs, one after another, and whether each ended right and in time."""
    longest = 0.0
    for seed in range(_PAGES):
        lines = random.Random(seed).sample(ENGLISH, _PAGE_SENTENCES)
        started = time.perf_counter()
        reply = api.upload("page.txt", "\n".join(lines).encode(), "km", cache=False)
        if not reply.is_success:
            return f"it was refused with {reply.status_code}", False
        try:
            result = api.result(reply.json()["id"], 2 * MOST_JOB_SECONDS)
        except TimeoutError:
            return f"it had not ended after {time.perf_counter() - started:.0f} s", False
        if result.decode().splitlines() != [KHMER[line] for line in lines]:
            return "its result was wrong", False
        longest = max(longest, time.perf_counter() - started)
    return f"the slowest of {_PAGES} ended in {longest:.1f} s", longest <= MOST_JOB_SECONDS


def _amid_flood(deployment: Deployment) -> Iterator[Check]:
    api = deployment.api
    api.http.headers["Authorization"] = f"Bearer {deployment.add_key()}"
    flooding_key = deployment.add_key()
    idle = _time_sentences(api, IDLE_SECONDS)
    with CallerProcess(api.url, flooding_key, FLOOD, clear_up) as flooder:
        time.sleep(HEAD_START_SECONDS)
        flooded = _time_sentences(api, FLOODED_SECONDS)
        pages = _time_pages(api)

    name = f"One key floods, {deployment.name}"
    slowdown = flooded.p95 / idle.p95
    yield Check(
        f"{name}: another's sentence",
        f"p95 {flooded.p95 * 1000:.0f} ms, {slowdown:.1f} times the idle p95 of {idle.p95 * 1000:.0f} ms; "
        f"{flooded.failed} of {flooded.count} refused or wrong",
        slowdown <= MOST_SLOWDOWN and not flooded.failed and not idle.failed,
    )
    yield Check(f"{name}: another's one-page job", *pages)

    verdicts = Counter(call.verdict for call in flooder.calls)
    faults = {f"{call.what}: {call.verdict}, {call.status}" for call in flooder.calls if call.verdict not in FAIR}
    others = "; ".join(sorted(faults)) or "none"
    yield Check(
        f"{name}: its own calls",
        f"{verdicts['right']} right and {verdicts['refused']} refused; other ends: {others}",
        verdicts["right"] > 0 and not faults,
    )


def checks() -> Iterator[Check]:
    with full_shape_model() as model:
        for deploy in (embedded, with_redis):
            with deploy(model) as deployment:
                yield from _amid_flood(deployment)
