"""A server with several API processes behaves as one. `--preparers` forces the split that a large machine gets."""

import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from tests.harness.processes import TONLE, Server, Worker, add_key, has_ended, keep_clear_of_turn, tonle, wait_for
from tests.standin.pairs import pairs
from tonle.storage.keys import Keys

ENGLISH, KHMER = map(list, zip(*pairs(), strict=True))
LOVE = {"text": ENGLISH[0], "target": "km"}
EVERYTHING = {"text": ENGLISH, "target": "km"}
SPLIT = ("--preparers", 2, "--cache-bytes", 0)
SLOW = ("--batch-tokens", 1)


@contextmanager
def a_client_for_each_child(server):
    """Clients by the API process that holds their connection."""
    clients = {}
    with ExitStack() as stack:
        while len(clients) < 2:
            client = stack.enter_context(httpx.Client(base_url=server.url, headers=server.http.headers, timeout=60))
            address = client.get("/health/live").extensions["network_stream"].get_extra_info("client_addr")
            for child in server.children("api"):
                if address in [connection.raddr for connection in child.net_connections()]:
                    clients[child] = client
        yield clients


def texts_of(response):
    return [each["text"] for each in response.raise_for_status().json()["translations"]]


def have_ended(processes):
    return all(map(has_ended, processes))


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    data = tmp_path_factory.mktemp("split")
    add_key(data)
    return data, Keys(data)


@pytest.fixture(scope="module")
def running(standin, keys):
    with Server("--model", standin, "--data", keys[0], "--max-waiting-bytes", 6000, *SPLIT, *SLOW) as server:
        yield server


@pytest.fixture
def split(running, keys):
    """The server, with a new key that has no limits."""
    running.http.headers["Authorization"] = f"Bearer {keys[1].add('', None, None)[1]}"
    return running


@pytest.fixture
def clients(split):
    with a_client_for_each_child(split) as clients:
        yield list(clients.values())


def test_two_cores_keep_one_process(standin):
    two_cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    with Server("--model", standin, "--replicas", 32, program=["taskset", "--cpu-list", two_cores, TONLE]) as server:
        assert (server.children("api"), server.metric("tonle_api_processes")) == ([], 1)


def test_every_child_translates_as_one_process_does(clients, server):
    detailed = {"text": [*KHMER[:3], "ទឹក " * 300], "target": "en", "alternatives": 2, "cache": False}
    expected = server.http.post("/v1/translate", json=detailed).raise_for_status().json()
    for client in clients:
        assert texts_of(client.post("/v1/translate", json=LOVE)) == KHMER[:1]
        found = client.post("/v1/translate", json=detailed).json()["translations"]
        assert found == [
            each | {"confidence": pytest.approx(each["confidence"], abs=0.05)} for each in expected["translations"]
        ]


def test_a_keys_rate_and_quota_hold_across_children(clients, keys):
    def statuses(key):
        headers = {"Authorization": f"Bearer {key}"}
        return [client.post("/v1/translate", json=LOVE, headers=headers).status_code for client in clients * 3]

    keep_clear_of_turn(60, 10)
    assert statuses(keys[1].add("", 3, None)[1]) == [200] * 3 + [429] * 3
    assert statuses(keys[1].add("", None, 3 * len(ENGLISH[0]))[1]) == [200] * 3 + [429] * 3


def test_admission_counts_what_another_child_holds(split, clients):
    with ThreadPoolExecutor() as pool:
        large = pool.submit(clients[0].post, "/v1/translate", json=EVERYTHING)
        wait_for(lambda: split.metric("tonle_admitted_ratio"))
        assert clients[1].post("/v1/translate", json=LOVE).status_code == 429
        assert texts_of(large.result()) == KHMER
    assert clients[1].post("/v1/translate", json=LOVE).status_code == 200


def test_a_repeat_sent_to_another_child_is_not_worked_on_again(split, clients):
    body = {"text": ENGLISH[:150], "target_lang": "KM"}
    data = json.dumps(body).encode()
    head = f"POST /v2/translate HTTP/1.1\r\nHost: localhost\r\nAuthorization: {split.http.headers['Authorization']}\r\n"
    before = split.metric("tonle_sentences_total")
    with socket.create_connection(("127.0.0.1", split.http.base_url.port)) as impatient:
        impatient.sendall(f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data)
        wait_for(lambda: split.metric("tonle_sentences_total") > before)
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda client: client.post("/v2/translate", json=body), clients)
    assert [*map(texts_of, replies)] == [KHMER[:150]] * 2
    assert split.metric("tonle_sentences_total") - before < 2 * 150
    assert split.http.get("/v2/usage").json()["character_count"] == sum(map(len, ENGLISH[:150]))


def test_metrics_add_up_and_outlast_a_child(split):
    def answered():
        return split.metric("tonle_requests_total", route="/v1/translate", status="200")

    before = answered()
    with a_client_for_each_child(split) as clients:
        for client in [*clients.values()] * 2:
            client.post("/v1/translate", json=LOVE).raise_for_status()
    assert (answered() - before, split.metric("tonle_api_processes"), split.metric("tonle_workers")) == (4, 2, 1)
    for child in clients:
        child.kill()
    wait_for(lambda: have_ended(clients))
    assert answered() - before == 4


def test_a_child_that_dies_is_replaced_and_what_it_held_is_freed(split):
    with a_client_for_each_child(split) as clients, ThreadPoolExecutor() as pool:
        (doomed, its_client), (survivor, _) = clients.items()
        lost = pool.submit(its_client.post, "/v1/translate", json=EVERYTHING)
        wait_for(lambda: split.metric("tonle_admitted_ratio"))
        doomed.kill()
        with pytest.raises(httpx.TransportError):
            lost.result()
    with a_client_for_each_child(split) as clients:
        assert (doomed in clients, survivor in clients) == (False, True)
        assert [texts_of(client.post("/v1/translate", json=LOVE)) for client in clients.values()] == [KHMER[:1]] * 2


def test_a_second_server_cannot_share_the_port(split, standin, tmp_path):
    assert (
        "--port" in tonle("serve", "--model", standin, "--port", split.http.base_url.port, *SPLIT, cwd=tmp_path).stderr
    )


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.slow
def test_a_signal_to_the_group_lets_every_childs_requests_finish(standin, number):
    with Server("--model", standin, *SPLIT, *SLOW) as server, a_client_for_each_child(server) as clients:
        with ThreadPoolExecutor() as pool:
            replies = []
            for client in clients.values():
                before = server.metric("tonle_admitted_ratio")
                replies.append(pool.submit(client.post, "/v1/translate", json=EVERYTHING))
                wait_for(lambda before=before: server.metric("tonle_admitted_ratio") > before)
            os.killpg(server.process.pid, number)  # as a terminal and systemd do
            assert [texts_of(reply.result()) for reply in replies] == [KHMER] * 2
        assert (server.process.wait(30), have_ended(clients), "Traceback" in server.log) == (0, True, False)


@pytest.mark.slow
def test_children_translate_through_redis_and_none_outlives_a_killed_parent(redis, standin):
    with Worker(redis.url, "--model", standin), Server("--redis", redis.url, *SPLIT) as server:
        with a_client_for_each_child(server) as clients:
            assert [texts_of(client.post("/v1/translate", json=EVERYTHING)) for client in clients.values()] == [
                KHMER
            ] * 2
        server.stop(signal.SIGKILL)
        assert wait_for(lambda: have_ended(clients))
