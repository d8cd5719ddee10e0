import json

import pytest

from tests.harness.processes import Server, wait_for
from tests.harness.raw_http import ENDLESS, begin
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


ONE_AT_A_TIME = ("--max-waiting-bytes", 20_000, "--replicas", 1, "--batch-tokens", 1)


def test_a_full_server_answers_429_until_the_caller_hangs_up(standin):
    with Server("--model", standin, *ONE_AT_A_TIME) as server:
        with begin(server, "/v1/translate", len(ENDLESS), ENDLESS):
            wait_for(lambda: server.metric("tonle_admitted_ratio") == 1)
            refused = server.post(LOVE, "km")
            assert ("20000 bytes" in detail(refused, 429), refused.headers["retry-after"]) == (True, "1")
        wait_for(lambda: server.metric("tonle_requests_total", status="504"))
        assert server.translate([LOVE], "km") == [IN_KHMER[LOVE]]
        assert "Traceback" not in server.log


def test_a_slow_request_gets_504_and_frees_its_place(standin):
    with Server("--model", standin, "--request-timeout", 1, *ONE_AT_A_TIME) as server:
        assert "limit of 1 s" in detail(server.http.post("/v1/translate", content=ENDLESS), 504)
        assert server.metric("tonle_admitted_ratio") == 0
        wait_for(lambda: server.post(LOVE, "km").is_success)  # on a loaded machine, this too may take a second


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
