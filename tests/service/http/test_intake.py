import asyncio
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.http import intake as intake_module
from service.http.access import Access
from service.http.admission import Admission
from service.http.intake import STRANGER, Intake, Intakes
from service.http.strangers import after_key
from tonle.errors import BadRequest, Busy, TooSlow, Unauthorized
from tonle.settings import MB, Limits
from tonle.storage.keys import Keys
from tonle.tasks import Tenants


class Clock:
    """Stands in for the `time` module, so that a slow body takes no time."""

    now = 0.0

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(intake_module, "time", clock)
    return clock


def new_intakes(**limits):
    return Intakes(Admission.create(Limits(**limits)), Tenants(), patience=30)


def sending(chunks, ends=True, before_each=lambda: None):
    waiting = list(chunks)

    async def receive():
        await asyncio.sleep(0)
        await asyncio.sleep(0)
        if not waiting:
            await asyncio.Future()
        before_each()
        return {"type": "http.request", "body": waiting.pop(0), "more_body": bool(waiting) or not ends}

    return receive


async def chunks_of(intake):
    while not intake.is_complete:
        yield await intake.read()


async def hold_all(intake, room):
    async for chunk in chunks_of(intake):
        intake.hold(room, len(chunk))
    return intake.received


@pytest.mark.parametrize(("size", "arrives"), [(10_000, True), (10, False)])
def test_a_steady_body_may_take_hours_and_a_trickle_may_not(clock, size, arrives):
    def wait():
        clock.now += 20

    intakes = new_intakes()
    intake = Intake(intakes, sending([bytes(size)] * 500, before_each=wait), "a")
    with suppress(TooSlow):
        asyncio.run(hold_all(intake, intakes.admission.disk))
    assert intake.is_complete == arrives


def test_a_stalled_body_gives_its_room_to_a_new_one_and_a_live_one_does_not(clock):
    async def scenario():
        intakes = new_intakes(max_buffered_bytes=1000)
        memory = intakes.admission.memory
        first = asyncio.create_task(hold_all(Intake(intakes, sending([bytes(700)], ends=False), "a"), memory))
        while not memory.total:
            await asyncio.sleep(0)
        with pytest.raises(Busy, match="1000 bytes"):
            await hold_all(Intake(intakes, sending([bytes(700)]), "a"), memory)
        clock.now += 2
        await hold_all(Intake(intakes, sending([bytes(700)]), "a"), memory)
        with pytest.raises(Busy, match="slowest"):
            await first
        return memory.total

    assert asyncio.run(scenario()) == 700


@pytest.mark.parametrize(("bodies", "megabytes", "most_held"), [(300, 2, 35), (4, 100, 400)])
def test_strangers_hold_little_together_but_a_few_real_files_fit(clock, bodies, megabytes, most_held):
    async def scenario():
        intakes = new_intakes()
        disk = intakes.admission.disk
        totals = []
        chunks = [bytes(MB // 2)] * 2 * megabytes
        senders = [sending(chunks, before_each=lambda: totals.append(disk.total)) for _ in range(bodies)]

        async def request(receive):
            intake = Intake(intakes, receive, STRANGER)
            try:
                return await hold_all(intake, disk)
            finally:
                intake.release()

        results = await asyncio.gather(*map(request, senders), return_exceptions=True)
        assert max(totals) <= most_held * MB
        assert results.count(megabytes * MB) >= 4
        assert disk.total == 0

    asyncio.run(scenario())


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strangers")
    keys = Keys(folder)
    return folder, Access(keys), *keys.add("", None, None)


def read_as_stranger(keyed, body, chunk_size):
    """The bytes that come through, and whose they are then."""
    folder, access, *_ = keyed
    intakes = new_intakes()
    chunks = [body[start : start + chunk_size] for start in range(0, len(body), chunk_size)]
    intake = Intake(intakes, sending(chunks), STRANGER)

    async def read():
        return [chunk async for chunk in after_key(chunks_of(intake), intake, access, intakes.admission.disk, folder)]

    return b"".join(asyncio.run(read())), intake.owner


@given(st.integers(0, 12_000), st.integers(0, 3000), st.integers(1000, 1050), st.sampled_from(["_", "%5F", r"\u005f"]))
def test_a_key_is_found_wherever_it_stands_and_the_body_is_unchanged(keyed, before, after, chunk_size, underscore):
    *_, key, secret = keyed
    body = f"q={'a' * before}&api_key={secret.replace('_', underscore)}&b={'b' * after}".encode()
    assert read_as_stranger(keyed, body, chunk_size) == (body, key.id)


@pytest.mark.parametrize(("end", "error"), [(b"", BadRequest), (b"&api_key=tonle_" + b"0" * 61, Unauthorized)])
def test_a_large_body_with_no_valid_key_is_never_parsed(keyed, end, error):
    with pytest.raises(error):
        read_as_stranger(keyed, b"q=" + b"a" * 50_000 + end, 10_000)
