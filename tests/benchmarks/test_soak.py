"""The soak's verdicts can fail."""

from benchmarks.faults.callers import Call
from benchmarks.soak.levels import growth
from benchmarks.soak.storms import Outage


def levels(*megabytes):
    return [{("API", "MB"): each} for each in megabytes]


def test_a_rising_floor_is_growth_and_a_passing_peak_is_not():
    assert growth(levels(100, 300), levels(120, 125))[0].is_too_much
    assert not growth(levels(100, 105), levels(400, 102))[0].is_too_much


def test_a_kill_excuses_only_an_absent_service_and_only_around_its_time():
    outage = Outage(100, 110)
    assert outage.excuses(Call("a list", "error", 503, 90, 101))
    assert not outage.excuses(Call("a list", "error", 500, 90, 101))
    assert not outage.excuses(Call("a list", "error", 503, 90, 99))
    assert not outage.excuses(Call("a list", "error", 503, 200, 201))
    assert not outage.excuses(Call("a job's end", "lost", 0, 90, 101))
