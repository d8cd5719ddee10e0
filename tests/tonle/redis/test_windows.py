import asyncio

from hypothesis import given
from hypothesis import strategies as st

from tonle.models.backend import Caller, DecodingOptions, EncodedSegment, EngineOutput
from tonle.redis.sender import Sender
from tonle.redis.windows import Windows


class Posts(Sender):
    """A sender that keeps what it would put in Redis."""

    def __init__(self):
        super().__init__(None, 60, None)
        self.posted = []

    def post(self, sent):
        if not sent.future.done():
            self.posted.append(sent)

    def open(self):
        return [sent for sent in self.posted if not sent.future.done()]


def windows_on(sender):
    windows = Windows(sender, "model")
    windows.batch_tokens = 64
    return windows


def send(windows, owner, tokens=8, is_whole=True, bulk=False):
    return windows.send(Caller(owner, bulk), [EncodedSegment(["x"] * tokens)], DecodingOptions("en", "km"), is_whole)


def kinds(entries):
    return [sent.stream.split(":")[-2] for sent in entries]


async def test_a_flood_has_two_batches_in_redis_and_another_owner_goes_past_them():
    windows = windows_on(sender := Posts())
    for _ in range(300):
        send(windows, "flood")
    send(windows, "other", tokens=60)
    assert kinds(sender.posted) == ["light"] * 2 + ["interactive"] * 14 + ["light"]
    assert windows.held_back.total() == 284


async def test_neither_a_part_of_a_large_request_nor_bulk_work_is_light():
    windows = windows_on(sender := Posts())
    send(windows, "a", is_whole=False)
    send(windows, "b", bulk=True)
    assert kinds(sender.posted) == ["interactive", "bulk"]


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 200), st.booleans()), max_size=30))
def test_all_that_is_wanted_is_sent_and_nothing_is_left(calls):
    async def run():
        windows = windows_on(sender := Posts())
        futures = [send(windows, owner, tokens) for owner, tokens, _ in calls]
        for future, (*_, is_cancelled) in zip(futures, calls, strict=True):
            if is_cancelled:
                future.cancel()
        await asyncio.sleep(0)
        while entries := sender.open():
            entries[0].future.set_result(EngineOutput([]))
            await asyncio.sleep(0)
        assert all(future.done() for future in futures)
        assert (windows.held_back.total(), windows._windows) == (0, {})

    asyncio.run(run())
