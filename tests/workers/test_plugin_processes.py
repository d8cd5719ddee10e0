"""A plug-in in real processes. Only the one that holds the model can find its package."""

import shutil

import pytest

import tonle
from tests.harness import plugins
from tests.harness.plugins import install, path_with, scrambled
from tests.harness.processes import TONLE, Process, Server, wait_for

TEXT = "The boat has 25 seats.\nThe river is wide."


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "site"
    install(folder, {"toy": "toys:Talkative"})
    shutil.copy(plugins.__file__, folder / "toys.py")
    return folder


def test_the_python_api_with_several_api_processes(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", path_with(site))
    with tonle.Translator(model="toy", preparers=2) as translator:
        result = translator.translate(TEXT, source="en", target="vi")
    assert (result.text, result.model, result.confidence) == (scrambled(TEXT), "toy", 0.5)


def test_through_redis_only_the_worker_needs_the_package(site, redis, tmp_path):
    shared = ["--redis", redis.url, "--data", tmp_path / "data", "--preparers", 0]
    with (
        Process([TONLE, "worker", "--redis", redis.url, "--model", "toy"], env={"PYTHONPATH": path_with(site)}),
        Process([TONLE, "job-worker", *shared]),
        Server(*shared) as server,
    ):
        wait_for(lambda: server.http.get("/health/ready").is_success)
        assert server.translate([TEXT], "vi", source="en") == [scrambled(TEXT)]
        id = server.upload("boats.txt", TEXT.encode(), "vi", source="en").json()["id"]
        sampled = server.upload("boats.txt", TEXT.encode(), "vi", source="en", mode="sample").json()["id"]
        assert server.result(id).decode() == scrambled(TEXT)
        assert server.job(id)["doubtful"] == 0
        assert "toy cannot sample" in server.finished(sampled)["error"]
