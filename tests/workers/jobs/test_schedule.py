from tonle.storage.jobs.sweep import DueJob, Need
from workers.jobs.schedule import TURN, Schedule


def job(id, target="km"):
    """A job whose owner is the first letter of its id."""
    return DueJob(id, id[0], Need(target, None, None, ()))


def has_model(need):
    return need.target == "km"


def started(schedule, now=0):
    return [job.id for job in iter(lambda: schedule.start_next(has_model, now), None)]


def schedule_of(slots, *ids):
    schedule = Schedule(slots)
    schedule.replace([job(id) for id in ids], 0)
    return schedule


def test_keys_take_turns():
    schedule = schedule_of(1, "a1", "a2", "a3", "b1", "b2", "c1")
    order = []
    while next_job := schedule.start_next(has_model, 0):
        order.append(next_job.id)
        schedule.end(next_job.id, is_finished=True)
    assert order == ["a1", "b1", "c1", "a2", "b2", "a3"]


def test_the_spare_slot_is_for_a_key_that_has_nothing_running():
    schedule = schedule_of(2, "a1", "a2", "a3")
    assert started(schedule) == ["a1", "a2"]
    for id in ("b1", "b2", "c1"):
        schedule.add(job(id), 0)
    assert started(schedule) == ["b1"]


def test_a_long_job_in_the_spare_slot_gives_way_once_its_turn_is_over_and_displaces_nobody():
    schedule = schedule_of(1, "a1", "b1")
    assert started(schedule) == ["a1", "b1"]
    assert schedule.displace(has_model, 100 * TURN) is None  # nobody waits
    schedule.add(job("c1"), 0)
    assert schedule.displace(has_model, TURN / 2) is None
    assert schedule.displace(has_model, TURN) == "b1"
    schedule.end("b1", is_finished=False)
    schedule.add(job("b1"), TURN)
    assert started(schedule, TURN) == ["c1"]
    assert schedule.displace(has_model, 100 * TURN) is None
    schedule.end("c1", is_finished=True)
    assert started(schedule) == ["b1"]


def test_a_job_that_no_model_can_take_holds_up_no_other():
    schedule = Schedule(2)
    schedule.replace([job("a1", "fr"), job("a2")], 0)
    assert started(schedule) == ["a2"]


def test_a_sweep_replaces_all_but_what_came_after_it_began():
    schedule = Schedule(9)
    schedule.add(job("a1"), 1)
    schedule.add(job("a2"), 3)
    schedule.replace([job("a0")], swept_at=2)
    assert started(schedule) == ["a0", "a2"]
