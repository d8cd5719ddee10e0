import asyncio

from hypothesis import given
from hypothesis import strategies as st

from tonle.errors import Unavailable
from tonle.models.backend import Caller, DecodingOptions, EncodedSegment, EngineOutput, SearchResult
from tonle.redis.merging import Merger

MOST_TOKENS = 8


class Entries(list):
    """In the windows' place, it keeps what is sent."""

    def send(self, caller, segments, decoding, is_whole):
        self.append((caller.owner, decoding.beam_size, list(segments), sent := asyncio.Future()))
        return sent


def send(merger, tokens, owner="a", beam_size=1):
    return merger.send(Caller(owner), EncodedSegment(tokens, ""), DecodingOptions("en", "km", beam_size), MOST_TOKENS)


@given(st.lists(st.tuples(st.integers(1, 10), st.sampled_from("ab"), st.integers(1, 2), st.booleans()), max_size=20))
def test_each_caller_gets_the_result_of_its_own_segment_and_options(calls):
    async def run():
        merger = Merger(entries := Entries())
        callers = []
        for number, (length, owner, beam_size, waits) in enumerate(calls):
            callers.append(send(merger, [str(number)] * length, owner, beam_size))
            if waits:
                await asyncio.sleep(0)
        await asyncio.sleep(0)
        for owner, beam_size, segments, sent in entries:
            assert len(segments) == 1 or sum(len(each.tokens) for each in segments) <= MOST_TOKENS
            sent.set_result(EngineOutput([SearchResult([[each.tokens[0], owner, beam_size]]) for each in segments]))
        return [result.outputs[0] for caller in callers for result in (await caller).results]

    assert asyncio.run(run()) == [[str(number), *call[1:3]] for number, call in enumerate(calls)]


async def test_a_shared_entry_is_withdrawn_only_when_all_its_callers_have_gone():
    merger = Merger(entries := Entries())
    callers = [send(merger, ["x"]), send(merger, ["y"])]
    await asyncio.sleep(0)
    ((*_, sent),) = entries
    withdrawn = []
    for caller in callers:
        caller.cancel()
        await asyncio.sleep(0)
        withdrawn.append(sent.cancelled())
    assert withdrawn == [False, True]


async def test_an_error_reaches_every_caller():
    merger = Merger(entries := Entries())
    callers = [send(merger, ["x"]), send(merger, ["y"])]
    await asyncio.sleep(0)
    entries[0][-1].set_exception(error := Unavailable("No worker."))
    assert await asyncio.gather(*callers, return_exceptions=True) == [error] * 2
