import asyncio
import itertools
import threading

import pytest

from tonle.tasks import Tenants, checkpoint, in_thread, interruptible, off_loop

HUGE = 10**7


def test_cancelled_work_ends_and_frees_its_lane():
    started = threading.Event()

    def endless():
        for _ in interruptible(itertools.count()):
            started.set()

    async def scenario():
        work = asyncio.create_task(off_loop(HUGE, endless))
        await asyncio.to_thread(started.wait)
        work.cancel()
        return await off_loop(HUGE, lambda: "next")

    assert asyncio.run(scenario()) == "next"


def test_cancelled_work_that_has_not_begun_never_does():
    async def scenario():
        gate = threading.Event()
        calls = []
        first = asyncio.create_task(in_thread("lane", gate.wait))
        second = asyncio.create_task(in_thread("lane", calls.append, "second"))
        await asyncio.sleep(0)
        second.cancel()
        gate.set()
        await first
        await in_thread("lane", calls.append, "third")
        return calls

    assert asyncio.run(scenario()) == ["third"]


def test_one_tenants_backlog_holds_up_only_its_own_large_work():
    async def scenario():
        tenants = Tenants()
        gate = threading.Event()
        tenants.arrive("loud")
        backlog = [asyncio.create_task(off_loop(HUGE, gate.wait)) for _ in range(200)]
        await asyncio.sleep(0)
        try:
            async with asyncio.timeout(60):
                answers = [await off_loop(5000, str, "its page"), await asyncio.to_thread(str, "a status")]
                tenants.arrive("quiet")
                answers.append(await off_loop(HUGE, str, "another's book"))
        finally:
            gate.set()
        await asyncio.gather(*backlog)
        return answers

    assert asyncio.run(scenario()) == ["its page", "a status", "another's book"]


@pytest.mark.parametrize(("names", "place"), [(["loud"], 50), (["quiet", "loud"], 0)])
def test_a_busy_tenant_gives_way_on_the_loop_unless_it_is_alone(names, place):
    async def scenario():
        tenants = Tenants()
        order = []
        for name in names:
            tenants.arrive(name).load = 10**6 if name == "loud" else 0
        flood = [asyncio.create_task(off_loop(1, order.append, "loud")) for _ in range(50)]
        await asyncio.sleep(0)
        order.append("quiet")
        await asyncio.gather(*flood)
        return order

    assert asyncio.run(scenario()).index("quiet") == place


def test_a_busy_tenant_that_gives_way_still_takes_many_steps_in_a_turn():
    async def turns_needed():
        tenants = Tenants()
        tenants.arrive("quiet")
        tenants.arrive("loud").load = 10**6
        flood = asyncio.gather(*(off_loop(1, int) for _ in range(1000)))
        turns = 0
        while not flood.done():
            turns += 1
            await asyncio.sleep(0)
        return turns

    assert 10 < asyncio.run(turns_needed()) < 200


def test_errors_come_back_and_checks_do_nothing_outside_a_thread():
    with pytest.raises(ValueError, match="invalid literal"):
        asyncio.run(off_loop(HUGE, int, "x"))
    checkpoint()
    assert list(interruptible([1, 2])) == [1, 2]
