import io
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import deepl
import pytest

from tests.harness.processes import Server, wait_for
from tests.standin.pairs import pairs

(LOVE, LOVE_KM), (WATER, WATER_KM) = pairs()[:2]


def connect(server, key="any"):
    return deepl.Translator(key, server_url=server.url)


def upload(client, text, **options):
    return client.translate_document_upload(text, filename="a.txt", target_lang="KM", **options)


def ended(client, handle):
    return wait_for(lambda: ((status := client.translate_document_get_status(handle)).done or not status.ok) and status)


def test_texts_in_both_directions(server):
    results = connect(server).translate_text([LOVE, "", WATER], target_lang="KM")
    assert [(each.text, each.billed_characters) for each in results] == [(LOVE_KM, 16), ("", 0), (WATER_KM, 24)]
    back = connect(server).translate_text(LOVE_KM, target_lang="EN-US", model_type="prefer_quality_optimized")
    assert (back.text, back.detected_source_lang, back.model_type_used) == (LOVE, "KM", "quality_optimized")


def test_a_form_with_warnings(server):
    fields = {"text": [LOVE, "Это русский текст."], "target_lang": "km", "outline_detection": "0"}
    first, second = server.http.post("/v2/translate", data=fields).json()["translations"]
    assert (first["text"], "warnings" in first, len(second["warnings"])) == (LOVE_KM, False, 1)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (LOVE, {"formality": "prefer_more", "context": "Travel.", "preserve_formatting": True}, LOVE_KM),
        (LOVE, {"split_sentences": "0", "model_type": "latency_optimized"}, LOVE_KM),
        (f"I love\nCambodia.\n\n{WATER}", {"split_sentences": "nonewlines"}, f"{LOVE_KM}\n\n{WATER_KM}"),
        (
            f'<p>{LOVE}</p><p translate="no">{WATER}</p>',
            {"tag_handling": "html", "split_sentences": "nonewlines"},
            f'<p>{LOVE_KM}</p><p translate="no">{WATER}</p>',
        ),
        (
            f"<r><a>{LOVE}</a><x>{WATER}</x></r>",
            {"tag_handling": "xml", "ignore_tags": "x,y"},
            f"<r><a>{LOVE_KM}</a><x>{WATER}</x></r>",
        ),
        (
            f"<r><a>{LOVE}</a><a>{WATER}</a></r>",
            {"tag_handling": "xml", "outline_detection": False, "splitting_tags": ["a"]},
            f"<r><a>{LOVE_KM}</a><a>{WATER_KM}</a></r>",
        ),
    ],
)
def test_options_that_pass(server, text, options, expected):
    assert connect(server).translate_text(text, target_lang="KM", **options).text == expected


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"formality": "more"}, "formality"),
        ({"split_sentences": "0"}, "split_sentences"),
        ({"style_rule": "x"}, "style_id"),
        ({"custom_instructions": ["Be brief"]}, "custom_instructions"),
        ({"tag_handling": "json"}, "tag_handling"),
        ({"source_lang": "EN", "glossary_ids": ["a", "b"]}, "glossary_ids"),
        ({"source_lang": "FR"}, "'fr'"),
    ],
)
def test_options_that_are_refused_by_name(server, options, named):
    with pytest.raises(deepl.DeepLException, match=named) as refusal:
        connect(server).translate_text(f"{LOVE} {WATER}", target_lang="KM", **options)
    assert refusal.value.http_status_code == 400


def test_other_errors_have_its_shape(server):
    replies = [
        server.http.get("/v2/nothing"),
        server.http.post("/v2/translate", content=b"{"),
        server.http.post("/v2/translate", json={"text": ["a"] * 2001, "target_lang": "KM"}),
    ]
    assert [(each.status_code, *each.json()) for each in replies] == [(n, "message") for n in (404, 400, 413)]


def test_languages_are_ones_that_the_client_accepts(server):
    client = connect(server)
    assert [each.code for each in client.get_source_languages()] == ["EN", "KM"]
    assert [each.code for each in client.get_target_languages()] == ["EN-GB", "EN-US", "KM"]
    assert len(client.get_glossary_languages()) == 2
    assert not client.get_usage().any_limit_reached


def test_keys_and_quotas(keyed, new_key):
    with pytest.raises(deepl.AuthorizationException):
        connect(keyed, "wrong").get_usage()
    client = connect(keyed, new_key(characters=20))
    assert client.translate_text(LOVE, target_lang="KM").text == LOVE_KM
    with pytest.raises(deepl.QuotaExceededException):
        client.translate_text(WATER, target_lang="KM")
    assert (client.get_usage().character.count, client.get_usage().character.limit) == (16, 20)


def test_glossaries_apply_to_texts_and_documents(german):
    client, text = connect(german), "The house is small."
    entries = {"source": "target", "house": "Datsche", '"a, b': "c"}
    glossary = client.create_glossary("Homes", "EN", "DE", entries)
    assert client.get_glossary_entries(glossary) == entries
    assert german.http.get(f"/v1/glossaries/{glossary.glossary_id}").json()["entries"] == entries
    assert glossary.glossary_id in [each.glossary_id for each in client.list_glossaries()]
    options, output = {"source_lang": "EN", "target_lang": "DE", "glossary": glossary}, io.BytesIO()
    assert "Datsche" in client.translate_text(text, **options).text
    client.translate_document(text, output, filename="a.txt", **options)
    assert b"Datsche" in output.getvalue()
    client.delete_glossary(glossary)
    with pytest.raises(deepl.GlossaryNotFoundException):
        client.get_glossary(glossary.glossary_id)
    with pytest.raises(deepl.DeepLException, match="no glossary"):
        client.translate_text(text, **options)


def test_glossaries_from_csv(server):
    client = connect(server)
    glossary = client.create_glossary_from_csv("A", "EN", "KM", '"a, b",c\r\nd,e,en,km\nd,f,en,de\n')
    assert client.get_glossary_entries(glossary) == {"a, b": "c", "d": "e"}
    for rows in "a,b\na,c", "a,b\nc", "a,b\nc,":
        with pytest.raises(deepl.DeepLException, match="Row 2"):
            client.create_glossary_from_csv("A", "EN", "KM", rows)


def test_a_repeat_does_not_multiply_the_work(keyed, new_key):
    texts = [english for english, _ in pairs()[:150]]
    before = keyed.metric("tonle_sentences_total")
    expected = [each.text for each in connect(keyed, new_key()).translate_text(texts, target_lang="KM")]
    once = keyed.metric("tonle_sentences_total") - before
    client = connect(keyed, key := new_key())
    body = json.dumps({"text": texts, "target_lang": "KM"}).encode()
    head = f"POST /v2/translate HTTP/1.1\r\nHost: localhost\r\nAuthorization: DeepL-Auth-Key {key}\r\n"
    with socket.create_connection(("127.0.0.1", keyed.http.base_url.port)) as impatient:
        impatient.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        wait_for(lambda: keyed.metric("tonle_sentences_total") > before + once)
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: connect(keyed, key).translate_text(texts, target_lang="KM"), range(3)))
    replies.append(client.translate_text(texts, target_lang="KM"))
    assert [[each.text for each in reply] for reply in replies] == [expected] * 4
    assert keyed.metric("tonle_sentences_total") - before == 2 * once
    assert client.get_usage().character.count == sum(map(len, texts))


def test_a_document_needs_its_owner_and_its_key_on_any_replica(keyed, keys, new_key, standin):
    client = connect(keyed, key := new_key())
    handle = upload(client, LOVE, output_format="txt")
    assert ended(client, handle).billed_characters == len(LOVE)
    for caller, tried in (client, deepl.DocumentHandle(handle.document_id, "ក")), (connect(keyed, new_key()), handle):
        with pytest.raises(deepl.DeepLException) as refusal:
            caller.translate_document_download(tried)
        assert refusal.value.http_status_code == 404
    with Server("--model", standin, "--data", keys[0]) as other:
        assert connect(other, key).translate_document_download(handle).content == LOVE_KM.encode()
    with pytest.raises(deepl.DeepLException, match="output_format"):
        upload(client, LOVE, output_format="docx")


def test_a_repeated_upload_is_one_job_unless_that_failed(keyed, new_key):
    client = connect(keyed, new_key(characters=len(LOVE)))
    handle = upload(client, LOVE)
    assert upload(client, LOVE).document_id == handle.document_id
    assert ended(client, handle).done
    assert upload(client, LOVE).document_id == handle.document_id
    ids = {handle.document_id}
    for _ in range(4):
        ids.add((handle := upload(client, WATER)).document_id)
        assert "characters a day" in ended(client, handle).error_message
    assert len(ids) == 5


def test_a_cancelled_document_is_an_error_and_can_be_sent_again(server):
    client, text = connect(server), "".join(f"{english} {n}\n" for n in range(30) for english, _ in pairs())
    first = upload(client, text)
    early = server.http.post(f"/v2/document/{first.document_id}/result", data={"document_key": first.document_key})
    assert (early.status_code, *early.json()) == (503, "message")
    server.http.post(f"/v1/jobs/{first.document_id}/cancel")
    assert "cancelled" in ended(client, first).error_message
    second, third = upload(client, text), upload(client, text)
    server.http.post(f"/v1/jobs/{second.document_id}/cancel")
    assert first.document_id != second.document_id == third.document_id
