"""The stack as an operator first meets it, with two workers and a real Prometheus."""

import json
import math
import re
import shutil

import httpx
import psutil
import pytest
import redis
from msgspec.structs import replace

from tests.deploy.stack import DEPLOY, PATIENCE, Stack
from tests.harness.processes import wait_for
from tests.standin.pairs import FIXED
from tonle.models.manifest import read_manifest

ENGLISH, KHMER = map(list, zip(*FIXED, strict=True))
PANELS = json.loads((DEPLOY / "grafana/dashboards/tonle.json").read_text())["panels"]
QUERIES = [target["expr"].replace("$__rate_interval", "1m") for panel in PANELS for target in panel.get("targets", [])]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("stack")) as stack:
        yield stack


@pytest.fixture(scope="module")
def api(stack, standin):
    second = shutil.copytree(standin, stack.volume("import") / "more/second")
    replace(read_manifest(second), name="second", fingerprint="0123456789abcdef").save(second)
    shutil.copytree(standin, stack.volume("models") / "standin")  # as an earlier start left it
    stack.choose("standin, more/second")
    stack.services["api"]["environment"]["TONLE_ROUTE"] = "km:*=second"  # as if it were in .env
    return stack.up(workers=2)


@pytest.fixture(scope="module")
def query(stack, api):
    with httpx.Client(base_url=f"http://{stack.start_prometheus().address(9090)}", timeout=60, trust_env=False) as http:

        def query(expression):
            answer = http.get("/api/v1/query", params={"query": expression}).raise_for_status().json()
            return [float(series["value"][1]) for series in answer["data"]["result"]]

        def every_process_has_a_rate():
            api.translate(ENGLISH, "km", cache=False)
            return query("count(rate(tonle_sentences_total[1m]) > 0)") == [2] and query("sum(up)") == [4]

        wait_for(every_process_has_a_rate, PATIENCE, "scrapes")
        yield query


def test_the_generated_key_translates_and_runs_a_job(api):
    assert api.translate(ENGLISH, "km") == KHMER
    job = api.upload("a.txt", "\n\n".join(ENGLISH).encode(), "km").raise_for_status().json()
    assert api.result(job["id"]).decode().replace("\u200b", "") == "\n\n".join(KHMER)


def test_nobody_gets_in_without_it(stack, api):
    assert stack.client(None).post("Hello.", "km").status_code == 401


def test_each_direction_has_its_own_model(api):
    replies = [api.post(ENGLISH[0], "km").json(), api.post(KHMER[0], "en").json()]
    assert [reply["translations"][0]["model"] for reply in replies] == ["standin", "second"]


def test_redis_asks_for_a_password_that_no_process_list_shows(stack, api):
    with redis.Redis("127.0.0.1", stack.redis_port, retry=None) as client, pytest.raises(redis.AuthenticationError):
        client.ping()
    running = [psutil.Process(each.process.pid) for each in stack.containers if each.process.poll() is None]
    assert len(running) >= 5
    assert [each for each in running if stack.redis_password() in " ".join(each.cmdline())] == []
    assert stack.redis_password() not in str([each.command for each in stack.containers])


def test_logs_hold_no_text_and_no_secret(stack, api):
    api.translate(ENGLISH, "km")
    logs = "".join(container.log for container in stack.containers)
    secrets = [file.read_text().strip() for file in stack.volume("secrets").iterdir()]
    assert [text for text in [*secrets, stack.redis_password(), *ENGLISH, *KHMER] if text in logs] == []


def test_every_panel_has_data(query):
    def empty():
        return [each for each in QUERIES if not any(map(math.isfinite, query(each)))]

    try:
        wait_for(lambda: not empty(), 30)
    except TimeoutError:
        assert empty() == []
    assert query('max(tonle_workers{job="api"})') == [2]


def test_panels_and_alerts_name_only_metrics_that_exist(query):
    """A fallback such as `or vector(0)` would hide a misspelt one."""
    text = "".join(QUERIES) + (DEPLOY / "prometheus/alerts.yml").read_text()
    assert [name for name in {*re.findall(r"tonle_\w+", text)} if not query(name)] == []


def test_the_dashboard_has_a_row_for_each_question():
    rows = [panel["title"] for panel in PANELS if panel["type"] == "row"]
    assert rows == ["Is it healthy?", "Is it keeping up?", "Do I need another worker?", "Can I trust the output?"]
