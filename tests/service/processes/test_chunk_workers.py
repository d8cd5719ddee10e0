"""One job on several processes: the server's own children, or RQ's workers on any host."""

import signal

import pytest
import rq
from redis import Redis
from rq.serializers import JSONSerializer

from tests.harness.jobs import LONG, LONG_IN_KHMER, LONG_LINES, start_long
from tests.harness.processes import SANDBOX, JobWorker, Server, Worker, tonle, wait_for
from tests.standin.pairs import lines

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def split(standin):
    with Server("--model", standin, "--preparers", 2) as server:
        yield server


def test_a_job_is_whole_though_a_chunk_worker_is_killed(split):
    id = start_long(split)
    doomed, _ = split.children("chunks")
    doomed.kill()
    assert split.result(id) == LONG_IN_KHMER
    assert len(split.children("chunks")) == 2


def test_cancelling_stops_the_children(split):
    before = split.metric("tonle_sentences_total")
    id = start_long(split)
    assert split.http.post(f"/v1/jobs/{id}/cancel").json()["status"] == "cancelled"
    wait_for(lambda: not split.children(SANDBOX) and not split.metric("tonle_queue_depth"))
    assert split.metric("tonle_sentences_total") - before < LONG_LINES
    assert split.result(split.upload("a.txt", lines(1000)[0], "km").json()["id"]) == lines(1000)[1]
    assert split.job(id)["status"] == "cancelled"


def test_the_command_line_translates_a_file_with_children(standin, tmp_path):
    (tmp_path / "a.txt").write_bytes(LONG)
    run = tonle("translate", tmp_path / "a.txt", "--to", "km", "--model", standin, "--preparers", 2, check=True)
    assert run.stdout.encode() == LONG_IN_KHMER


def test_another_job_worker_helps_and_its_death_loses_nothing(redis, standin, tmp_path):
    text, expected = lines(4000)
    with (
        Worker(redis.url, "--model", standin),
        Server("--redis", redis.url, "--data", tmp_path) as api,
        JobWorker(redis.url, tmp_path) as owner,
        Redis.from_url(redis.url) as client,
    ):
        # With no slot for jobs, the helper cannot be the one that takes this one.
        with JobWorker(redis.url, tmp_path, "--preparers", 1, "--jobs", 0) as helper:
            (child,) = wait_for(lambda: helper.children("chunks"))

            def helpers_states():
                return [worker.get_state() for worker in rq.Worker.all(connection=client) if worker.pid == child.pid]

            wait_for(helpers_states)
            id = api.upload("long.txt", text, "km", cache=False).json()["id"]
            wait_for(lambda: "busy" in helpers_states())
            helper.stop(signal.SIGKILL)
        assert api.result(id) == expected
        assert not (tmp_path / "jobs" / id / "attempts/2").exists()  # its owner never lost it
        assert "Traceback" not in owner.log


def test_rqs_workers_run_no_function_that_an_entry_names(redis, tmp_path):
    with JobWorker(redis.url, tmp_path), Redis.from_url(redis.url) as client:
        (name,) = wait_for(lambda: {name for each in rq.Worker.all(connection=client) for name in each.queue_names()})
        entry = rq.Queue(name, client, serializer=JSONSerializer).enqueue("os.mkdir", str(tmp_path / "made"))
        wait_for(lambda: entry.is_failed or entry.is_finished)
    assert not (tmp_path / "made").exists()
