"""The requests that applications make, as read in their source, and the parts of the replies that they read."""

import re

import pytest

from tests.standin.pairs import pairs

(LOVE, LOVE_KM), (WATER, WATER_KM) = pairs()[:2]


def tags_of(markup):
    return re.findall(r"<[^>]*>", markup)


def test_weblate_sets_up_deepl_and_keeps_its_glossary_there(german):
    def call(method, path, **options):
        reply = german.http.request(method, path, headers={"Authorization": "DeepL-Auth-Key any"}, **options)
        return reply.raise_for_status().json()

    def languages(resource, use):
        return {each["lang"] for each in call("GET", "/v3/languages", params={"resource": resource}) if each[use]}

    def suggest(text, **more):
        fixed = {"formality": "default", "tag_handling": "xml", "ignore_tags": ["x"]}
        query = {"text": [text], "source_lang": "EN", "target_lang": "DE", **fixed, **more}
        return call("POST", "/v2/translate", json=query)["translations"][0]["text"]

    for resource in "translate_text", "glossary":
        assert languages(resource, "usable_as_source") == {"en"}
        assert languages(resource, "usable_as_target") == {"de", "fr", "ro"}
    assert languages("write", "usable_as_target") == set()
    assert suggest("test")
    greeting = suggest('Hello <x id="6"></x>, you have <x id="25"></x> new messages.')
    assert '<x id="6"></x>' in greeting and '<x id="25"></x>' in greeting and "Nachrichten" in greeting

    dictionary = {"source_lang": "en", "target_lang": "de", "entries_format": "tsv", "entries": "house\tChalet\r\n"}
    call("POST", "/v3/glossaries", json={"name": "weblate:1:EN:DE:aa", "dictionaries": [dictionary]})
    id = {each["name"]: each["glossary_id"] for each in call("GET", "/v3/glossaries")["glossaries"]}[
        "weblate:1:EN:DE:aa"
    ]
    assert "Chalet" in suggest("The house is small.", glossary_id=id)
    call("PUT", f"/v3/glossaries/{id}/dictionaries", json=dictionary | {"entries": "house\tBungalow\r\n"})
    call("PATCH", f"/v3/glossaries/{id}", json={"name": "weblate:1:EN:DE:bb"})
    assert "Bungalow" in suggest("The house is small.", glossary_id=id)
    assert german.http.delete(f"/v3/glossaries/{id}").status_code == 204


def test_weblate_sets_up_libretranslate(german):
    assert {"en", "de"} <= {each["code"] for each in german.http.get("/languages").json()}
    query = {"api_key": "", "q": ["test", "You have %(count)d new messages."], "source": "en", "target": "de"}
    _, message = german.http.post("/translate", json=query).json()["translatedText"]
    assert "%(count)d" in message and "Nachrichten" in message


def test_weblate_is_not_offered_german_by_a_server_that_lacks_it(server):
    listed = server.http.get("/v3/languages?resource=translate_text").json()
    assert {each["lang"] for each in listed if each["usable_as_target"]} == {"en", "en-GB", "en-US", "km"}
    assert {each["lang"] for each in listed if each["usable_as_source"]} == {"en", "km"}
    refusal = server.http.post("/v2/translate", json={"text": ["test"], "source_lang": "EN", "target_lang": "DE"})
    assert refusal.status_code == 400


@pytest.mark.parametrize("paragraphs", [1, 200])  # a long body is put aside until its key has been seen
def test_libreoffice_sends_its_key_in_the_body_and_html_in_the_query(keyed, new_key, paragraphs):
    def send(key):
        text = f'<span style="line-height: 100%"><b>{LOVE}</b></span>' + "<span>1</span>" * 5 * paragraphs
        fields = {"auth_key": key, "target_lang": "KM", "text": text}
        return keyed.http.post("/v2/translate?tag_handling=html", data=fields)

    translation = send(new_key()).json()["translations"][0]["text"]
    assert translation.startswith(f'<span style="line-height: 100%"><b>{LOVE_KM}</b></span>')
    assert [send(key).status_code for key in ("", "wrong")] == [403, 403]


def test_the_key_may_be_a_field_of_the_other_routes(keyed, new_key):
    key = {"auth_key": new_key()}
    for path in "/v2/usage", "/v2/languages":
        assert keyed.http.post(path, data=key).is_success and keyed.http.get(path, params=key).is_success
        assert keyed.http.post(path).status_code == 403
    handle = keyed.http.post("/v2/document", data=key | {"target_lang": "KM"}, files={"file": ("a.txt", b"1")}).json()
    path = f"/v2/document/{handle['document_id']}"
    assert [keyed.http.post(path, data=handle | sent).status_code for sent in (key, {})] == [200, 403]
    for path in "/v2/glossaries", "/v3/glossaries", "/v3/languages", "/v3/translation_memories":
        assert [keyed.http.get(path, params=sent).status_code for sent in (key, {})] == [200, 403]


def test_discourse_detects_a_post_and_then_translates_it(keyed, new_key):
    key = {"api_key": new_key()}
    detected = keyed.http.post("/detect", data=key | {"q": f"{LOVE_KM}\n{WATER_KM}"}).json()[0]["language"]
    assert {detected, "en"} == {each["code"] for each in keyed.http.get("/languages").json()}
    post = '<p>{}</p>\n<blockquote>\n<p>{}</p>\n</blockquote>\n<pre><code class="lang-auto">ls -l\n</code></pre>'
    fields = key | {"q": post.format(LOVE_KM, WATER_KM), "source": detected, "target": "en", "format": "html"}
    assert keyed.http.post("/translate", data=fields).json()["translatedText"] == post.format(LOVE, WATER)


def test_discourse_is_told_of_a_language_that_no_model_reads(server):
    post = "Bonjour à tous, je cherche un hôtel près de la rivière pour la semaine prochaine."
    assert server.http.post("/detect", data={"q": post, "api_key": ""}).json()[0]["language"] == "fr"


@pytest.mark.parametrize("source", ["en", "auto"])
def test_mastodon_sends_the_parts_of_a_status_as_a_list(german, source):
    assert "de" in {each["code"]: each["targets"] for each in german.http.get("/languages").json()}["en"]
    kept = [
        '<span class="h-card" translate="no"><a href="https://example.com/@house" class="u-url mention">'
        "@<span>house</span></a></span>",
        '<span translate="no">:red_house:</span>',
        '<a href="https://example.com/small/house" translate="no"><span class="invisible">https://</span>'
        '<span class="">example.com/small/house</span><span class="invisible"></span></a>',
    ]
    hashtag = '<a href="https://example.com/tags/house" class="mention hashtag" rel="tag">#<span>house</span></a>'
    status = f"<p>{kept[0]} The house is small. {kept[1]}<br />Read more here: {kept[2]}</p><p>{hashtag}</p>"
    texts = [status, "The water is cold.", "Tea &amp; coffee"]
    query = {"q": texts, "source": source, "target": "de", "format": "html", "api_key": None}
    reply = german.http.post("/translate", json=query).json()
    content, warning, option = reply["translatedText"]
    assert "Das Haus ist klein." in content and all(part in content for part in kept)
    assert hashtag in content
    assert sorted(tags_of(content)) == sorted(tags_of(status))
    assert (warning, option) == ("Das Wasser ist kalt.", "Tee &amp; Kaffee")
    if source == "auto":
        assert reply["detectedLanguage"][0]["language"] == "en"
