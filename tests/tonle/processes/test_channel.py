import asyncio
import socket

import pytest

from tonle.errors import Busy, Unavailable
from tonle.processes.channel import Call, Channel, PeerError
from tonle.processes.parent import DescribeModels, LoadedModels, ParentBackend
from tonle.tasks import first_of


class Echo(Call):
    text: str
    pause: float = 0


class Refuse(Call):
    is_for_users: bool


class Hang(Call):
    pass


class Peer:
    """The other end, which runs in the same event loop."""

    def __init__(self):
        self.hanging = asyncio.Queue()

    async def echo(self, call):
        await asyncio.sleep(call.pause)
        return call.text

    def refuse(self, call):
        raise Busy("No room.", 7) if call.is_for_users else KeyError("a user's text")

    def hang(self, _):
        self.hanging.put_nowait(future := asyncio.Future())
        return future


@pytest.fixture
async def ends():
    ours, theirs = [await Channel.open(end) for end in socket.socketpair()]
    peer = Peer()
    serving = [
        asyncio.create_task(ours.serve({})),
        asyncio.create_task(theirs.serve({Echo: peer.echo, Refuse: peer.refuse, Hang: peer.hang})),
    ]
    yield ours, theirs, peer
    ours.close()
    await asyncio.wait(serving)


async def test_replies_find_their_calls_in_any_order_and_at_any_size(ends):
    texts = ["ក" * 10**power for power in range(7)]
    replies = [ends[0].call(Echo(text, pause=0.02 / len(text)), str) for text in texts]
    assert await asyncio.gather(*replies) == texts


async def test_an_error_for_users_crosses_whole_and_any_other_only_by_its_type(ends):
    with pytest.raises(Busy, match=r"No room\.") as refusal:
        await ends[0].call(Refuse(True))
    assert refusal.value.retry_after == 7
    with pytest.raises(PeerError, match=r"failed with KeyError$"):
        await ends[0].call(Refuse(False))


async def test_cancelling_a_call_cancels_its_handling(ends):
    ours, _, peer = ends
    reply = ours.call(Hang())
    handling = await peer.hanging.get()
    reply.cancel()
    await asyncio.wait([handling], timeout=60)
    assert handling.cancelled()
    assert await ours.call(Echo("next"), str) == "next"


async def test_when_the_other_end_goes_calls_fail_at_once(ends):
    ours, theirs, peer = ends
    reply = ours.call(Hang())
    handling = await peer.hanging.get()
    theirs.close()
    for failing in (lambda: reply, lambda: ours.call(Echo("late"), str)):
        with pytest.raises(PeerError):
            await asyncio.wait_for(failing(), 10)
    assert handling.cancelled()


async def test_a_call_or_reply_of_another_version_fails_alone(ends):
    unknown_call = ends[0].call(DescribeModels(), str)
    odd_reply = ends[0].call(Echo("text"), int)
    sound = ends[0].call(Echo("text"), str)
    for future in (unknown_call, odd_reply):
        with pytest.raises(Unavailable, match="upgraded"):
            await future
    assert await sound == "text"


async def test_a_child_does_not_use_the_models_of_a_parent_of_another_version():
    ours, theirs = [await Channel.open(end) for end in socket.socketpair()]
    backend = ParentBackend(ours)
    older = {DescribeModels: lambda _: LoadedModels([], [], protocol="older")}
    await first_of(ours.serve({}), theirs.serve(older), backend.run(), backend.catalog.wait_until_started())
    assert "upgraded" in backend.catalog.remedy
