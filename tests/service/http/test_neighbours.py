"""What one caller can hold, on a real server with two API processes."""

import codecs
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psutil
import pytest

from service.http.admission import _row_of
from tests.harness.processes import Server, wait_for
from tests.harness.raw_http import ENDLESS, FILE, FORM, answer, bearer, begin, connect
from tests.standin.pairs import pairs
from tonle.storage.data_folder import open_data_folder
from tonle.storage.keys import Keys

ENGLISH, KHMER = map(list, zip(*pairs(), strict=True))
JSON_ROUTES = {
    "/v1/translate": {"text": ENGLISH[0], "target": "km"},
    "/v1/detect": {"text": ENGLISH[0]},
    "/v1/glossaries": {"entries": {"a": "b"}},
    "/v2/translate": {"text": ENGLISH[:1], "target_lang": "KM"},
    "/v2/glossaries": {"name": "a", "source_lang": "en", "target_lang": "km", "entries": "a\tb"},
    "/api/translate": {"text": ENGLISH[0]},
    "/translate": {"q": ENGLISH[0], "target": "km"},
    "/detect": {"q": ENGLISH[0]},
}
FILE_ROUTES = ["/v1/jobs", "/v1/glossaries", "/v2/document", "/translate_file"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return open_data_folder(tmp_path_factory.mktemp("neighbours"))


@pytest.fixture(scope="module")
def new_key(data):
    rows = set()

    def add(rate=None):
        """A key that shares its room with no other."""
        while True:
            key, secret = Keys(data).add("", rate, None)
            if _row_of(key.id) not in rows:
                rows.add(_row_of(key.id))
                return secret

    add()
    return add


@pytest.fixture(scope="module")
def split(standin, data, new_key):
    options = ("--preparers", 2, "--replicas", 1, "--batch-tokens", 1, "--cache-bytes", 0)
    limits = ("--max-waiting-bytes", 20_000, "--max-uploading-bytes", 500_000)
    with Server("--model", standin, "--data", data, *options, *limits) as server:
        yield server


def post(server, path, key, **arguments):
    query = {"api_key": key} if path.count("/") == 1 else {}  # LibreTranslate's routes
    return server.http.post(path, headers={"Authorization": f"Bearer {key}"}, params=query, **arguments)


def used(server, key):
    return post(server, "/v2/usage", key).json()["character_count"]


def unfinished_requests(server, key):
    """A request for each route, which stops in the middle of its body."""
    texts = [begin(server, path, 100_000, b'{"' + b"a" * 50_000, bearer(key)) for path in JSON_ROUTES]
    files = [begin(server, path, 100_000, FILE + b"a" * 5000, FORM + bearer(key)) for path in FILE_ROUTES]
    return texts + files


def test_what_stalls_is_timed_out(standin):
    with Server("--model", standin, "--replicas", 1, "--read-timeout", 1, ready=False) as server, ExitStack() as stack:
        silent, half_a_head, after_a_refusal = (stack.enter_context(connect(server)) for _ in range(3))
        half_a_head.sendall(b"GET /health HTTP/1.1\r\nHost: loc")
        after_a_refusal.sendall(b"POST /nothing HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
        assert answer(after_a_refusal)[0] == 404
        for connection in list(map(stack.enter_context, unfinished_requests(server, ""))):
            status, message = answer(connection)
            assert (status, "limit of 1 s" in message) == (408, True)
        for connection in (silent, half_a_head, after_a_refusal):
            with suppress(ConnectionResetError):
                assert connection.recv(1) == b""
        assert not list(server.folder.glob("data/uploads/*"))


@pytest.mark.parametrize("head", [b"A: " + b"a" * 70_000, b"A: a\r\n" * 300 + b"\r\n"], ids=["long", "many"])
def test_headers_are_bounded(split, head):
    with connect(split) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\n" + head)
        status, message = answer(connection)
    assert (status, "limit" in message) == (400, True)


@pytest.mark.parametrize("path", JSON_ROUTES)
def test_json_may_begin_with_a_byte_order_mark(split, new_key, path):
    assert post(split, path, new_key(), content=codecs.BOM_UTF8 + json.dumps(JSON_ROUTES[path]).encode()).is_success


@pytest.mark.parametrize("in_chunks", [False, True])
def test_an_offer_of_http_2_is_passed_over_and_the_body_is_read(split, new_key, in_chunks):
    """Java's client makes this offer by default, and so does `curl --http2`."""
    headers = {"Authorization": f"Bearer {new_key()}", "Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c"}
    for padding in (0, 100_000):
        body = json.dumps(JSON_ROUTES["/v1/translate"]).encode() + b" " * padding
        reply = split.http.post("/v1/translate", headers=headers, content=iter([body]) if in_chunks else body)
        assert reply.raise_for_status().json()["translations"][0]["text"] == KHMER[0]


def test_hanging_up_in_mid_body_is_no_fault_of_the_server(split, new_key, data):
    before = split.metric("tonle_requests_total", status="400")
    connections = unfinished_requests(split, new_key())
    for connection in connections:
        connection.close()
    # netra's route answers every faulty body with 422.
    wait_for(lambda: split.metric("tonle_requests_total", status="400") == before + len(connections) - 1)
    assert ("Traceback" in split.log, list(data.glob("uploads/*"))) == (False, [])


def test_a_key_that_fills_the_server_keeps_out_only_itself_and_pays_nothing_if_it_leaves(split, new_key):
    loud = new_key()
    with begin(split, "/v1/translate", len(ENDLESS), ENDLESS, bearer(loud)):
        wait_for(lambda: split.metric("tonle_admitted_ratio") == 1)
        for path in ("/v1/translate", "/v1/detect", "/v2/translate", "/api/translate", "/translate"):
            assert post(split, path, loud, json=JSON_ROUTES[path]).status_code == 429
            assert post(split, path, new_key(), json=JSON_ROUTES[path]).status_code == 200
    wait_for(lambda: split.metric("tonle_admitted_ratio") == 0 == used(split, loud))


def test_a_connection_goes_on_after_a_quick_refusal(split, new_key):
    key = new_key()
    with begin(split, "/v1/translate", len(ENDLESS), ENDLESS, bearer(key)):
        wait_for(lambda: split.metric("tonle_admitted_ratio") == 1)
        with begin(split, "/v1/translate", 50_000, headers=bearer(key)) as refused:
            status, message = answer(refused)  # before any of the body is sent
            assert (status, "20000 bytes" in json.loads(message)["detail"]) == (429, True)
            refused.sendall(bytes(50_000) + b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert answer(refused)[0] == 200
    wait_for(lambda: split.metric("tonle_admitted_ratio") == 0)


def test_a_burst_is_refused_at_its_headers_before_any_of_it_has_taken_room(split, new_key):
    body = json.dumps(JSON_ROUTES["/v1/translate"]).encode()
    head = f"POST /v1/translate HTTP/1.1\r\nHost: localhost\r\n{bearer(new_key())}Content-Length: {len(body)}\r\n\r\n"
    routed_before = split.metric("tonle_request_seconds_count", route="/v1/translate")
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(split)) for _ in range(60)]
        for connection in connections:
            connection.sendall(b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n")
            answer(connection)
        with ExitStack() as frozen:  # so that each process finds all its requests at once
            for child in psutil.Process(split.process.pid).children():
                child.suspend()
                frozen.callback(child.resume)
                wait_for(lambda child=child: child.status() == psutil.STATUS_STOPPED)
            for connection in connections:
                connection.sendall(head.encode() + body)
        assert {answer(connection)[0] for connection in connections} == {200, 429}
    # Each of the two processes has room for four.
    assert split.metric("tonle_request_seconds_count", route="/v1/translate") - routed_before <= 8


def test_a_keys_stalled_upload_makes_way_for_its_next_and_never_keeps_out_another_keys(split, new_key, data):
    def upload(key):
        return post(split, "/v1/jobs", key, files={"file": ("a.txt", b" " * 200_000)}, data={"target": "km"})

    loud = new_key()
    with begin(split, "/v1/jobs", 900_000, FILE + b"a" * 450_000, FORM + bearer(loud)) as stalled:
        wait_for(lambda: sum(file.stat().st_size for file in data.glob("uploads/*/0")) > 350_000)
        assert upload(new_key()).status_code == 202

        def is_let_in():
            split.http.get("/health/live", headers={"Connection": "close"})  # so that each process is tried
            return upload(loud).status_code == 202

        wait_for(is_let_in)
        assert answer(stalled)[0] == 429


def test_the_rate_counts_glossaries(split, new_key):
    for path in ("/v1/glossaries", "/v2/glossaries"):
        key = new_key(rate=1)
        # Three, since a new minute may begin between two.
        assert 429 in [post(split, path, key, json=JSON_ROUTES[path]).status_code for _ in range(3)]


def test_a_text_that_is_not_translated_costs_nothing(split, new_key):
    key = new_key()
    reply = post(split, "/v2/translate", key, json={"text": [ENGLISH[0], "Это русский текст."], "target_lang": "KM"})
    assert [each["billed_characters"] for each in reply.json()["translations"]] == [len(ENGLISH[0]), 0]
    assert used(split, key) == len(ENGLISH[0])


def test_sigterm_lets_a_file_finish_and_waits_for_no_stalled_body(split, new_key):
    """It stops the module's server, and so comes last."""
    key = new_key()
    file = {"file": ("a.txt", "\n".join(ENGLISH[:150]))}
    before = split.metric("tonle_sentences_total")
    with begin(split, "/translate", 9, b"{") as stalled, ThreadPoolExecutor() as pool:
        reply = pool.submit(post, split, "/translate_file", key, files=file, data={"target": "km"})
        wait_for(lambda: split.metric("tonle_sentences_total") > before + 1)
        split.process.send_signal(signal.SIGTERM)
        assert "translatedFileUrl" in reply.result().json()
        assert answer(stalled)[0] == 503
    assert split.process.wait(60) == 0
