from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.http.admission import REQUEST_BYTES, Admission
from tonle.errors import Busy
from tonle.settings import Limits

LIMIT = Limits().max_waiting_bytes


@pytest.fixture
def admission():
    return Admission.create(Limits())


def fill(room, owner, size):
    """How much an owner gets by asking until it is refused."""
    taken = 0
    with suppress(Busy):
        while True:
            room.take(owner, size)
            taken += size
    return taken


def test_a_lone_key_gets_the_whole_limit(admission):
    assert fill(admission.work, "a", REQUEST_BYTES) == LIMIT


@given(st.lists(st.integers(LIMIT // 100, LIMIT), min_size=1, max_size=3))
def test_floods_are_bounded_and_leave_room_for_another_key(sizes):
    room = Admission.create(Limits()).work
    for number, size in enumerate(sizes):
        fill(room, f"key {number}", size)
    assert room.total < 2 * LIMIT
    room.take("quiet", 2 * REQUEST_BYTES)


def test_processes_share_a_keys_room_and_a_dead_ones_is_freed(admission):
    other = Admission(Limits(), admission.descriptor, 1)
    fill(other.work, "a", REQUEST_BYTES)
    with pytest.raises(Busy, match=str(LIMIT)):
        admission.work.take("a", REQUEST_BYTES)
    admission.forget(1)
    assert fill(admission.work, "a", REQUEST_BYTES) == LIMIT


@pytest.mark.parametrize("piece", ["a\n", "a\t", "A. ", "<p>a", "ក។"])
def test_many_short_pieces_are_admitted_one_request_at_a_time(admission, piece):
    weight = admission.weigh([piece * 100_000])
    admission.work.take("a", REQUEST_BYTES)
    assert fill(admission.work, "a", weight) == weight
    admission.work.take("a", REQUEST_BYTES)


def test_prose_weighs_its_size(admission):
    prose = "The committee of the village discussed the budget for the new road today. " * 1000
    assert admission.weigh([prose]) == len(prose) + REQUEST_BYTES
