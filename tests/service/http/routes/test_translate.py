import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.harness.processes import Server, wait_for
from tests.standin.pairs import pairs

ENGLISH, KHMER = map(list, zip(*pairs(), strict=True))
LOVE, BOOK = "I love Cambodia.", "This book is new."
IN_KHMER = dict(pairs())


def detail(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["status"] == status
    return response.json()["detail"]


@pytest.mark.parametrize(("texts", "target", "expected"), [(ENGLISH, "km", KHMER), (KHMER, "en", ENGLISH)])
def test_the_stand_in_returns_its_learned_pairs(server, texts, target, expected):
    translations = server.translate(texts, target)
    assert sum(map(str.__eq__, translations, expected)) >= 0.99 * len(expected)


def test_t5_small_gives_german(german):
    assert german.translate(["The house is wonderful."], "de") == ["Das Haus ist wunderbar."]


def test_the_reply_is_a_list_with_timings(server):
    response = server.post(LOVE, "KM-kh", source="en_US", cache=False)
    translation = {"text": IN_KHMER[LOVE], "source": "en", "model": "standin", "warnings": [], "warning_codes": []}
    assert response.json() == {"translations": [translation | {"confidence": pytest.approx(0.95, abs=0.05)}]}
    timings = dict(part.split(";dur=") for part in response.headers["server-timing"].split(", "))
    assert float(timings["inference"]) > 0 <= float(timings["queue"])
    assert server.translate([], "km") == []


def test_sentences_are_split_and_the_layout_is_kept(server):
    layout = "\n  {0} {1}\t\r\n\r\n- {1}\n"
    assert server.translate([layout.format(LOVE, BOOK), "", " \n"], "km") == [
        layout.format(IN_KHMER[LOVE], IN_KHMER[BOOK]),
        "",
        " \n",
    ]


@pytest.mark.parametrize("mode", ["beam", "greedy", "sample"])
def test_alternatives_differ_from_the_translation(german, mode):
    texts = ["The market opens early, and we like to walk there before work."] * 8  # a sample may fail its checks
    translations = german.post(texts, "de", mode=mode, alternatives=3, temperature=0.7).json()["translations"]
    assert 1 <= max(len(each["alternatives"]) for each in translations) <= 3
    assert [each for each in translations if each["text"] in each["alternatives"]] == []


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"text": 5}, "$.text"),
        ({"text": ["a", None]}, "$.text[1]"),
        ({"target": "fr"}, "en to km"),
        ({"source": "de"}, "en to km"),
        ({"model": "other"}, "standin"),
        ({"mode": "fast"}, "$.mode"),
        ({"beam_size": 17}, "limit is 16"),
        ({"beam_size": 0}, "$.beam_size"),
        ({"alternatives": 9}, "limit is 8"),
        ({"top_p": 0}, "$.top_p"),
        ({"taget": "km"}, "taget"),
    ],
)
def test_a_bad_field_is_named(server, fields, named):
    assert named in detail(server.http.post("/v1/translate", json={"text": LOVE, "target": "km"} | fields), 400)


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b'{"text": "\xff", "target": "km"}', b'{"text": "\\ud800"}', b"[" * 99999]
)
def test_a_malformed_body_is_a_400(server, body):
    assert detail(server.http.post("/v1/translate", content=body), 400)


def test_too_much_is_refused_and_points_to_jobs(server):
    assert "2000" in detail(server.post(["a"] * 2001, "km"), 413)
    body = json.dumps({"text": "a" * 2_200_000, "target": "km"}).encode()
    for content in (body, iter([body])):  # with a length, and in chunks
        assert "/v1/jobs" in detail(server.http.post("/v1/translate", content=content), 413)


@pytest.fixture(scope="module")
def slow(t5):
    with Server("--model", t5, "--request-timeout", 3, "--max-waiting-bytes", 20_000, "--replicas", 1) as server:
        yield server


LONG = [f"The committee of village {number} discussed the budget for the new road." for number in range(2000)]


def test_a_full_server_answers_429_and_a_slow_request_504(slow):
    with ThreadPoolExecutor() as pool:
        large = pool.submit(slow.post, LONG, "de")
        refused = wait_for(lambda: (reply := slow.post("Hello", "de")).status_code == 429 and reply)
        assert refused.headers["retry-after"] == "1"
        assert "limit of 3 s" in detail(large.result(), 504)
    assert slow.translate(["Thank you."], "de")[0].startswith(("Danke", "Vielen"))


def test_a_caller_that_hangs_up_frees_its_place(t5):
    with Server("--model", t5, "--max-waiting-bytes", 20_000, "--replicas", 1, "--batch-tokens", 1) as server:
        with pytest.raises(httpx.ReadTimeout):
            server.http.post("/v1/translate", json={"text": LONG, "target": "de"}, timeout=1)
        assert wait_for(lambda: server.post("Hello", "de").status_code == 200, 20)
        assert "Traceback" not in server.log


def test_models_languages_health_and_openapi(server):
    (model,) = server.http.get("/v1/models").json()["models"]
    assert (model["name"], model["status"], model["licence"]) == ("standin", "ready", "MIT")
    assert server.http.get("/v1/languages").json()["languages"] == [
        {"code": "en", "name": "English", "targets": ["km"]},
        {"code": "km", "name": "Khmer", "targets": ["en"]},
    ]
    assert [server.http.get(path).status_code for path in ("/health/live", "/health/ready", "/docs")] == [200] * 3
    assert "429" in server.http.get("/docs/openapi.json").json()["paths"]["/v1/translate"]["post"]["responses"]
    assert "/docs" in detail(server.http.get("/v1/nothing"), 404)
