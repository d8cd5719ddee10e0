import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from tests.deploy.stack import PATIENCE
from tests.harness.processes import wait_for
from tests.standin.pairs import pairs
from tonle.models.manifest import read_manifest

SENTENCES = [khmer for english, khmer in pairs() if "Phnom Penh" in english]


def successor(model, folder):
    """The same name and another fingerprint. It writes lower case, so that its work can be told apart."""
    manifest = read_manifest(shutil.copytree(model, folder))
    directions = tuple(replace(each, finish=(*each.finish, "lowercase")) for each in manifest.directions)
    replace(manifest, fingerprint="0123456789abcdef", directions=directions).save(folder)
    return folder


@pytest.mark.slow
def test_a_model_is_replaced_under_load_and_a_running_job_ends_on_one(stack, standin, tmp_path):
    stack.choose("standin", standin)
    api = stack.up()
    (old_worker,), (job_worker,) = stack.named("worker"), stack.named("job-worker")
    stack.choose("v2/standin", successor(standin, tmp_path / "successor"))
    stack.run("convert")
    answers, enough = [], threading.Event()

    def ask():
        while not enough.wait(0.02):
            answers.extend(api.translate(SENTENCES[:1], "en", cache=False))

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(ask) for _ in range(3)]
        try:
            lines = SENTENCES * (1500 // len(SENTENCES))
            file = "\n\n".join(lines).encode()
            id = api.upload("a.txt", file, "en", cache=False, mode="greedy").raise_for_status().json()["id"]
            wait_for(lambda: api.job(id)["progress"]["done"], PATIENCE, "the job's first chunk")
            # The job is held part done, however long the new worker takes to start.
            job_worker.process.send_signal(signal.SIGSTOP)
            assert api.job(id)["progress"]["done"] < len(lines)
            stack.start("worker").wait_until_healthy()
            assert old_worker.stop() == 0
            job_worker.process.send_signal(signal.SIGCONT)
            result = api.result(id, PATIENCE).decode()
        finally:
            enough.set()
    for caller in callers:
        caller.result()

    assert "Phnom Penh" in answers[0]
    assert "phnom penh" in answers[-1]
    assert {answer.lower() for answer in answers} == {answers[0].lower()}
    assert (result.count("Phnom Penh"), result.count("phnom penh")) == (0, len(lines))
