import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.http.compatible.deepl.repeats import Repeats


def test_work_outlasts_its_first_caller():
    async def scenario():
        repeats, gate = Repeats(1000), asyncio.Event()

        async def work():
            await gate.wait()
            return b"done"

        repeats.join(b"key", work).cancel()
        await asyncio.sleep(0)
        second = repeats.join(b"key", pytest.fail)
        gate.set()
        return await second, await repeats.join(b"key", pytest.fail)

    assert asyncio.run(scenario()) == (b"done", b"done")


def test_abandoned_work_is_dropped_and_errors_are_not_kept():
    async def scenario():
        repeats, dropped = Repeats(1000, seconds=0), asyncio.Event()

        async def endless():
            try:
                await asyncio.Future()
            finally:
                dropped.set()

        async def failing():
            raise KeyError

        repeats.join(b"key", endless).cancel()
        await dropped.wait()
        with pytest.raises(KeyError):
            await repeats.join(b"key", failing)
        return await repeats.join(b"key", lambda: asyncio.sleep(0, b"fresh"))

    assert asyncio.run(scenario()) == b"fresh"


def test_work_whose_caller_left_at_once_does_not_wait_long_for_it():
    async def scenario():
        started = asyncio.get_running_loop().create_future()

        async def endless():
            started.set_result(asyncio.current_task())
            await asyncio.Future()

        Repeats(1000, seconds=3600).join(b"key", endless).cancel()
        work = await started
        await asyncio.wait([work], timeout=60)
        return work.cancelled()

    assert asyncio.run(scenario())


@given(st.lists(st.integers(0, 5000), max_size=20))
def test_kept_replies_fit_the_limit(sizes):
    async def scenario():
        repeats = Repeats(4000)
        for size in sizes:
            assert await repeats.join(b"%d" % size, lambda size=size: asyncio.sleep(0, bytes(size))) == bytes(size)
            assert sum(len(reply) for reply in repeats._replies.values()) <= 4000

    asyncio.run(scenario())
