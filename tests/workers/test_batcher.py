"""The batching policy, against an engine that records its batches and can be held."""

import asyncio
import threading
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.errors import Unavailable
from tonle.models.backend import Caller, DecodingOptions, EncodedSegment, SearchResult
from workers.batcher import Batcher
from workers.budget import RECOVERY_SECONDS
from workers.engine.devices import Placement

GERMAN, FRENCH = DecodingOptions("en", "de"), DecodingOptions("en", "fr")


def tokens_in(text):
    return len(text) // 4 + 3


def submit(batcher, texts, decoding, bulk=False, owner=""):
    """Each segment's tokens are copies of its text."""
    return batcher.submit([EncodedSegment([text] * tokens_in(text)) for text in texts], decoding, Caller(owner, bulk))


def written(output):
    return [result.outputs[0][0] for result in output.results]


class Recorder:
    codec = None

    def __init__(self, replicas=1, batch_tokens=40):
        self.manifest = type("Manifest", (), {"name": "recorder"})
        self.placement = Placement("cpu", [0], "int8", replicas, batch_tokens)
        self.batches, self.broken = [], False
        self.open = threading.Event()
        self.open.set()

    def check(self):
        if self.broken:
            raise RuntimeError("device lost")

    def search(self, segments, decoding):
        texts = [segment.tokens[0] for segment in segments]
        self.batches.append(texts)
        self.open.wait(10)
        if self.broken or "poison" in texts:
            raise ValueError("poison")
        return [SearchResult([[f"{decoding.target}:{text}"]]) for text in texts]


async def busy():
    """A batcher whose one replica is held."""
    engine = Recorder()
    engine.open.clear()
    batcher = Batcher(engine)
    submit(batcher, ["first"], GERMAN, False)
    while not engine.batches:
        await asyncio.sleep(0.001)
    return engine, batcher


async def release(engine, *futures):
    engine.open.set()
    return await asyncio.gather(*futures)


async def test_requests_that_wait_share_a_batch_by_their_options():
    engine, batcher = await busy()
    decodings = {"a": GERMAN, "b": FRENCH, "c": GERMAN, "d": FRENCH}
    await release(engine, *(submit(batcher, [text], decoding, False) for text, decoding in decodings.items()))
    assert engine.batches == [["first"], ["a", "c"], ["b", "d"]]


async def test_a_batch_has_the_oldest_request_and_those_of_its_length():
    engine, batcher = await busy()
    await release(engine, *(submit(batcher, [text], GERMAN, False) for text in ["a" * 60, "b", "c" * 62, "d"]))
    assert engine.batches[1:] == [["a" * 60, "c" * 62], ["b", "d"]]


async def test_a_large_request_does_not_hold_up_a_small_one():
    engine, batcher = await busy()
    await release(engine, submit(batcher, ["large"] * 500, GERMAN, False), submit(batcher, ["small"], GERMAN, False))
    assert ["small"] in engine.batches[:3] or "small" in engine.batches[1]


async def test_interactive_work_goes_first_and_bulk_never_starves():
    engine, batcher = await busy()
    await release(engine, submit(batcher, ["bulk"] * 100, GERMAN, True), submit(batcher, ["talk"] * 100, GERMAN, False))
    assert [batch[0] for batch in engine.batches[1:9]] == ["talk", "talk", "talk", "bulk"] * 2


async def test_a_request_is_spread_over_idle_replicas():
    engine = Recorder(replicas=2)
    await submit(Batcher(engine), list("abcdef"), GERMAN)
    assert [len(batch) for batch in engine.batches] == [3, 3]


async def test_work_whose_caller_has_gone_is_dropped():
    engine, batcher = await busy()
    wanted = submit(batcher, ["wanted"], GERMAN, False)
    submit(batcher, ["gone"], GERMAN, False).cancel()
    await release(engine, wanted)
    assert engine.batches == [["first"], ["wanted"]]


async def test_a_segment_that_breaks_a_batch_fails_alone():
    output = await submit(Batcher(Recorder()), ["a", "b", "poison", "c", "d"], GERMAN)
    assert [result.error for result in output.results] == ["", "", "ValueError", "", ""]


async def test_batches_stay_smaller_after_running_out_of_memory(monkeypatch):
    monkeypatch.setattr("workers.budget.RECOVERY_SECONDS", 3600)

    class Small(Recorder):
        def search(self, segments, decoding):
            if len(segments) > 150:
                self.refused += 1
                raise RuntimeError("CUDA failed with error out of memory")
            return super().search(segments, decoding)

    engine = Small(batch_tokens=600)
    engine.refused = 0
    output = await submit(Batcher(engine), ["a"] * 2000, GERMAN)
    assert (set(written(output)), engine.refused) == ({"de:a"}, 1)


async def test_bulk_batches_are_shorter_once_a_caller_has_met_one():
    engine = Recorder(batch_tokens=60)
    batcher = Batcher(engine)
    await submit(batcher, ["before"], GERMAN)
    await submit(batcher, ["a"] * 40, GERMAN, bulk=True)
    await asyncio.gather(submit(batcher, ["b"] * 20, GERMAN, bulk=True), submit(batcher, ["beside"], GERMAN))
    await submit(batcher, ["c"] * 20, GERMAN, bulk=True)
    assert [len(batch) for batch in engine.batches] == [1, 20, 20, 1, 10, 10, 10, 10]


async def test_a_broken_engine_fails_everything_and_says_so():
    engine = Recorder()
    engine.broken = True
    batcher = Batcher(engine)
    for _ in range(2):
        with pytest.raises(Unavailable, match="device lost"):
            await submit(batcher, ["a"] * 50, GERMAN)
    assert batcher.broken.done()


@given(
    st.lists(
        st.tuples(
            st.lists(st.text("ab", max_size=200), max_size=30),
            st.sampled_from([GERMAN, FRENCH]),
            st.booleans(),
            st.sampled_from("xyz"),
        ),
        max_size=8,
    ),
    st.integers(1, 3),
    st.integers(1, 200),
)
def test_every_caller_gets_its_own_results_from_bounded_batches(requests, replicas, budget):
    engine = Recorder(replicas, budget)

    async def run():
        batcher = Batcher(engine)
        return await asyncio.gather(*(submit(batcher, *request) for request in requests))

    for (texts, decoding, *_), output in zip(requests, asyncio.run(run()), strict=True):
        assert written(output) == [f"{decoding.target}:{text}" for text in texts]
    assert sum(map(len, engine.batches)) == sum(len(texts) for texts, *_ in requests)
    assert all(len(batch) == 1 or len(batch) * max(map(tokens_in, batch)) <= budget for batch in engine.batches)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.001)


async def flooded(requests=100, size=1):
    """A batcher whose one replica is held on a heavy owner's batch."""
    engine = Recorder()
    engine.open.clear()
    batcher = Batcher(engine)
    flood = [submit(batcher, ["flood"] * size, GERMAN, owner="flood") for _ in range(requests)]
    await until(lambda: engine.batches)
    return engine, batcher, flood


@pytest.mark.parametrize(("requests", "size"), [(300, 1), (30, 50)])
async def test_another_owners_sentence_starts_at_once_and_alone_amid_a_flood(requests, size):
    engine, batcher, flood = await flooded(requests, size)
    sentence = submit(batcher, ["sentence"], GERMAN, owner="other")
    await until(lambda: len(engine.batches) == 2)
    assert engine.batches[1] == ["sentence"]
    await release(engine, sentence, *flood)


async def test_without_a_spare_replica_another_owners_sentence_is_next(monkeypatch):
    monkeypatch.setattr(Placement, "spare_replicas", 0)
    engine, batcher, flood = await flooded()
    await release(engine, submit(batcher, ["sentence"], GERMAN, owner="other"), *flood)
    assert engine.batches[1] == ["sentence"]


async def test_a_lone_owner_gets_full_batches_and_never_the_spare():
    engine, batcher, flood = await flooded(99)
    flood.append(submit(batcher, ["flood"], GERMAN, owner="flood"))
    await release(engine, *flood)
    assert [len(batch) for batch in engine.batches] == [10] * 10


async def test_heavy_owners_take_turns_however_many_requests_they_have():
    engine, batcher, flood = await flooded()
    await release(engine, submit(batcher, ["list"] * 50, GERMAN, owner="other"), *flood)
    assert [batch[0] for batch in engine.batches[:6]] == ["flood", "list"] * 3


@pytest.mark.parametrize("size", [1, 4])
async def test_owners_of_one_weight_share_a_batch(size):
    engine, batcher = await busy()
    await release(engine, *(submit(batcher, [owner] * size, GERMAN, owner=owner) for owner in "abc"))
    assert engine.batches[1:] == [sorted("abc" * size)]


class ShortOfMemory(Recorder):
    most_segments = 1000

    def search(self, segments, decoding):
        if len(segments) > self.most_segments or any(segment.tokens[0] == "big" for segment in segments):
            raise MemoryError
        return super().search(segments, decoding)


async def test_a_segment_that_runs_out_of_memory_alone_fails_alone_and_leaves_the_budget():
    batcher = Batcher(ShortOfMemory(batch_tokens=1200))
    output = await submit(batcher, ["a"] * 200 + ["big"] + ["a"] * 199, GERMAN)
    assert [result.error for result in output.results] == [""] * 200 + ["out of memory"] + [""] * 199
    assert batcher.token_budget(GERMAN, bulk=False) == 1200


async def test_the_budget_is_halved_once_for_a_batch_and_recovers(monkeypatch):
    now = 100.0
    monkeypatch.setattr("workers.budget.time", SimpleNamespace(monotonic=lambda: now))
    engine = ShortOfMemory(batch_tokens=1200)
    engine.most_segments = 50
    batcher = Batcher(engine)
    budgets = []
    for _ in range(2):
        await submit(batcher, ["a"] * 100, GERMAN)
        budgets.append(batcher.token_budget(GERMAN, bulk=False))
    for _ in range(3):
        now += RECOVERY_SECONDS
        budgets.append(batcher.token_budget(GERMAN, bulk=False))
    assert budgets == [600, 300, 600, 1200, 1200]
