from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI

from tests.standin.pairs import pairs

(LOVE, LOVE_KM), (WATER, WATER_KM) = pairs()[:2]


def test_the_client_translates_detects_and_lists(server):
    client = LibreTranslateAPI(server.url, "any key")
    assert client.translate(LOVE, "en", "km") == LOVE_KM
    assert client.translate(LOVE_KM, "auto", "EN") == LOVE
    assert client.detect(LOVE_KM)[0] == {"language": "km", "confidence": 100}
    assert client.detect("123") == [{"language": "en", "confidence": 0}]
    assert {"code": "km", "name": "Khmer", "targets": ["en"]} in client.languages()


def test_the_reply_is_shaped_like_the_question(server):
    fields = {"source": "auto", "target": "km", "alternatives": 2}
    one, both = (server.http.post("/translate", json=fields | {"q": q}).json() for q in (LOVE, [LOVE, WATER]))
    assert one == {name: values[0] for name, values in both.items()}
    assert both["translatedText"] == [LOVE_KM, WATER_KM]
    assert (one["detectedLanguage"]["language"], type(one["alternatives"])) == ("en", list)


def test_html_in_a_multipart_form(server):
    fields = {"q": f"<p>{LOVE}</p>", "source": "en", "target": "km", "format": "html", "api_key": ""}
    reply = server.http.post("/translate", files={name: (None, value) for name, value in fields.items()})
    assert reply.json() == {"translatedText": f"<p>{LOVE_KM}</p>"}


def test_warnings_say_which_text(server):
    reply = server.http.post("/translate", json={"q": [LOVE, "Это русский текст."], "source": "en", "target": "km"})
    assert [warning[:5] for warning in reply.json()["warnings"]] == ["q[1]:"]


@pytest.mark.parametrize(
    ("path", "fields", "status"),
    [
        ("/translate", {"q": ""}, 400),
        ("/translate", {"q": []}, 400),
        ("/translate", {"target": "fr"}, 400),
        ("/translate", {"format": "pdf"}, 400),
        ("/translate", {"q": ["a"] * 2001}, 400),
        ("/translate_file", {}, 400),
        ("/suggest", {}, 403),
        ("/frontend/other", {}, 404),
        ("/languages", {}, 405),
    ],
)
def test_errors_have_its_shape(server, path, fields, status):
    reply = server.http.post(path, json={"q": LOVE, "source": "en", "target": "km"} | fields)
    assert (reply.status_code, list(reply.json())) == (status, ["error"])


def test_keys_are_a_field(keyed, new_key):
    small = new_key(characters=len(LOVE))
    assert LibreTranslateAPI(keyed.url, small).translate(LOVE, "en", "km") == LOVE_KM
    for key, status in (None, 400), ("wrong", 403), (small, 429):
        with pytest.raises(HTTPError) as refusal:
            LibreTranslateAPI(keyed.url, key).translate(LOVE, "en", "km")
        assert refusal.value.code == status
    assert len(LibreTranslateAPI(keyed.url).languages()) == 2
    assert keyed.http.get("/frontend/settings").json()["keyRequired"] is True


def test_a_file_is_downloaded_by_its_link_alone(keyed, new_key):
    def send(name, key):
        fields = {"source": "en", "target": "km", "api_key": key}
        return keyed.http.post("/translate_file", files={"file": (name, LOVE.encode())}, data=fields)

    url = send("a.txt", new_key()).json()["translatedFileUrl"]
    assert url.startswith(f"{keyed.url}/download_file/")
    assert keyed.http.get(url).text == LOVE_KM
    id = url.rpartition("/")[2].partition(".")[0]
    for guess in id, f"{id}.txt", f"{id}.{'0' * 64}.txt", f"{id}.ក.txt":
        assert keyed.http.get(f"/download_file/{guess}").status_code == 404
    assert [send(*each).status_code for each in (("a.txt", "wrong"), ("a.doc", new_key()))] == [403, 400]
    assert "characters a day" in send("a.txt", new_key(characters=1)).json()["error"]
