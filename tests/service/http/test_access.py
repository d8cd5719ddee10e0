import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.processes import JobWorker, Server, Worker, add_key, keep_clear_of_turn, tonle, wait_for
from tests.standin.pairs import pairs

LOVE = "I love Cambodia."


def use(server, key):
    server.http.headers["Authorization"] = f"Bearer {key}"
    return server


def test_keys_take_effect_at_once_and_revoking_the_last_opens_nothing(standin, tmp_path):
    with Server("--model", standin, "--data", tmp_path) as server:
        assert server.post(LOVE, "km").status_code == 200
        key = add_key(tmp_path, "app")
        for path in ("/v1/models", "/v1/languages", "/v1/jobs", "/v1/glossaries"):
            assert server.http.get(path).status_code == 401
        assert [server.http.get(path).status_code for path in ("/health/ready", "/metrics")] == [200, 200]
        assert use(server, key + "0").post(LOVE, "km").status_code == 401
        assert use(server, key).post(LOVE, "km").status_code == 200
        tonle("keys", "revoke", "app", "--data", tmp_path, check=True)
        assert server.post(LOVE, "km").status_code == use(server, "x").post(LOVE, "km").status_code == 401
        stored = "".join(path.read_text() for path in (tmp_path / "keys").iterdir())
        assert key[-20:] not in stored + server.log + server.http.get("/metrics").text
    assert "revoked" in tonle("keys", "list", "--data", tmp_path).stdout
    assert add_key(tmp_path, "--first") == ""
    with Server("--model", standin, "--data", tmp_path) as restarted:
        assert restarted.post(LOVE, "km").status_code == 401


def test_jobs_glossaries_and_the_cache_belong_to_their_key(standin, tmp_path):
    mine, theirs = add_key(tmp_path), add_key(tmp_path)
    with Server("--model", standin, "--data", tmp_path) as server:
        job = use(server, mine).upload("a.txt", b"12", "km").json()["id"]
        glossary = server.http.post("/v1/glossaries", json={"entries": {"a": "b"}}).json()["id"]
        server.post(LOVE, "km")
        use(server, theirs).post(LOVE, "km")
        assert (
            server.metric("tonle_cache_lookups_total", result="hit") == 0 < server.metric("tonle_cache_lookups_total")
        )
        for method, path in (("GET", ""), ("GET", "/result"), ("POST", "/cancel"), ("DELETE", "")):
            assert server.http.request(method, f"/v1/jobs/{job}{path}").status_code == 404
        assert server.post(LOVE, "km", glossary=glossary).status_code == 404
        assert (
            server.http.get("/v1/jobs").json()["jobs"] == server.http.get("/v1/glossaries").json()["glossaries"] == []
        )
        assert use(server, mine).result(job) == b"12"


def test_limits_hold_across_replicas_and_for_jobs(redis, standin, tmp_path):
    slow, small = add_key(tmp_path, "--rate", 4), add_key(tmp_path, "--characters", 2 * len(LOVE) + 1)
    api = ("--redis", redis.url, "--data", tmp_path)
    with (
        Worker(redis.url, "--model", standin),
        Server(*api) as one,
        Server(*api) as two,
        JobWorker(redis.url, tmp_path),
    ):
        keep_clear_of_turn(60, 10)
        replies = [use(server, slow).post(LOVE, "km") for server in (one, two) * 3]
        assert [reply.status_code for reply in replies] == [200] * 4 + [429] * 2
        assert 1 <= int(replies[-1].headers["retry-after"]) <= 60
        assert use(one, small).post(LOVE, "fr").status_code == 400  # and costs nothing
        assert [use(server, small).post(LOVE, "km").status_code for server in (one, two, one)] == [200, 200, 429]
        assert "characters a day" in one.finished(one.upload("a.txt", LOVE.encode(), "km").json()["id"])["error"]


def test_beyond_loopback_it_refuses_to_start_without_keys(standin, tmp_path):
    run = tonle("serve", "--model", standin, "--data", tmp_path, "--host", "0.0.0.0", "--port", 0)
    assert (run.returncode, "tonle keys add" in run.stderr, "--no-auth" in run.stderr) == (1, True, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
    ],
)
def test_without_keys_other_origins_are_refused(server, headers, status):
    for response in (
        server.http.get("/v1/jobs", headers=headers),
        server.http.post("/v1/translate", content=json.dumps({"text": LOVE, "target": "km"}), headers=headers),
    ):
        assert (response.status_code, response.headers.get("access-control-allow-origin")) == (status, None)


def test_logs_and_metrics_describe_requests_and_hold_no_text(standin):
    with Server("--model", standin) as server:
        server.http.post(
            "/v1/translate", json={"text": [LOVE, LOVE[:-1]], "target": "km"}, headers={"X-Request-Id": "abc"}
        )
        server.http.get("/v1/jobs/Cambodia?text=Cambodia"), server.http.get("/Cambodia"), server.post(LOVE, "Cambodia")
        assert server.metric("tonle_requests_total", method="POST", route="/v1/translate", status="200") == 1
        assert server.metric("tonle_workers", model="standin") == 1
        assert server.metric("tonle_tokens_total", kind="target", model="standin") > 0
        assert server.metric("tonle_stage_seconds_sum", stage="inference") > 0
        metrics = server.http.get("/metrics").text
        server.stop()
        (line,) = [line for line in map(json.loads, server.log.splitlines()) if line.get("request_id") == "abc"]
        assert (line["route"], line["status"]) == ("/v1/translate", 200)
        assert "cambodia" not in (server.log + metrics).lower()


def test_sigterm_lets_accepted_requests_finish(standin):
    with Server("--model", standin, "--batch-tokens", 1) as server, ThreadPoolExecutor() as pool:
        reply = pool.submit(server.translate, [english for english, _ in pairs()], "km")
        wait_for(lambda: server.metric("tonle_admitted_ratio") > 0)
        assert server.stop(signal.SIGTERM) == 0
        assert reply.result() == [khmer for _, khmer in pairs()]
