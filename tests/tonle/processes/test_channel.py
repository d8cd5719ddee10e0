import asyncio
import socket

import pytest

from tonle.errors import Busy
from tonle.processes.channel import Call, Channel, PeerError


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
    await asyncio.wait([handling], timeout=10)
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
