"""Memories through HTTP, DeepL's client and the Python API."""

import fcntl
import pickle
import socket
from urllib.parse import urlsplit

import deepl
import httpx
import pytest

import tonle
from tests.harness.processes import has_ended, wait_for
from tonle.client.memories import lasting_options

IMPORTER = "tonle.storage.memories.child"
TABLE = 'km,en\nចុច <b>រក្សាទុក</b>។,Click <b>Save</b>.\n,Lonely.\n"ទៅ, ចុះ។","Go, then."\n'
MANY = "en,km\n" + "".join(f"Page {number},ទំព័រ {number}\n" for number in range(2500))


def create(server, **entries):
    return server.http.post("/v1/memories", json={"source": "en", "target": "km", "entries": entries}).json()["id"]


def test_a_memory_is_made_used_searched_exported_and_deleted(server):
    made = server.http.post("/v1/memories", data={"source": "en", "target": "km"}, files={"file": ("m.csv", TABLE)})
    reply = made.json()
    url = f"/v1/memories/{reply['id']}"
    assert (made.status_code, reply["name"], reply["size"], reply["added"], reply["skipped"]) == (201, "m.csv", 2, 2, 1)
    assert reply["warnings"] == ["Row 3 was skipped: it has no translation."]
    translated = server.translate(["Click <i>Save</i>."], "km", source="en", format="html", memory=reply["id"])
    assert translated == ["ចុច <i>រក្សាទុក</i>។"]

    extended = server.http.post(f"{url}/entries", json={"entries": [{"source": "Go,  then.", "target": "ទៅ។"}]}).json()
    assert (extended["size"], extended["added"], extended["replaced"]) == (2, 0, 1)
    (entry,) = server.http.get(f"{url}/entries", params={"search": "click save"}).json()["entries"]
    assert (entry["source"], entry["target"]) == ("Click <b>Save</b>.", "ចុច <b>រក្សាទុក</b>។")
    assert '<bpt i="1" x="1">&lt;b&gt;</bpt>Save' in server.http.get(f"{url}/export").text
    assert [server.http.delete(f"{url}/entries/{entry['id']}").status_code for _ in range(2)] == [204, 404]
    assert server.http.get(url).json()["size"] == 1

    assert server.http.delete(url).status_code == 204
    assert [server.http.get(url + rest).status_code for rest in ("", "/entries", "/export")] == [404] * 3


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"source": "en"}, "Give `source` and `target`"),
        ({"source": "en", "target": "EN-gb"}, "two languages"),
        ({"source": "English", "target": "km"}, "not a language's code"),
        ({"source": "en", "target": "km", "entries": {"Hi %s": "សួស្តី"}}, "Entry 1 was skipped"),
    ],
)
def test_a_refusal_says_why_and_stores_nothing(server, body, message):
    before = server.http.get("/v1/memories").json()
    assert message in server.http.post("/v1/memories", json=body).json()["detail"]
    assert server.http.get("/v1/memories").json() == before


def test_hanging_up_stops_an_import(server):
    id = create(server, Yes="បាទ")
    request = httpx.Request("POST", f"{server.url}/v1/memories/{id}/entries", files={"file": ("m.csv", MANY)})
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    data = server.folder / "data"
    address = urlsplit(server.url)
    with next(data.glob(f"memories/*/{id}/about")).open() as about:
        fcntl.flock(about, fcntl.LOCK_EX)  # as another import would, so that this one cannot end
        with socket.create_connection((address.hostname, address.port)) as caller:
            caller.sendall(f"POST {request.url.path} HTTP/1.1\r\n{headers}\r\n".encode() + request.read())
            (child,) = wait_for(lambda: server.children(IMPORTER))
        wait_for(lambda: has_ended(child) and not list((data / "uploads").iterdir()))
    assert server.http.get(f"/v1/memories/{id}").json()["size"] == 1


def test_deepls_client_lists_describes_and_deletes(server):
    id = create(server, Yes="បាទ")
    client = deepl.DeepLClient("any", server_url=server.url)
    assert id in [each.translation_memory_id for each in client.list_translation_memories()]
    assert client.list_translation_memories(page=9, page_size=25) == []
    info = client.get_translation_memory(id)
    assert (info.source_language, info.target_languages, info.segment_count) == ("en", ["km"], 1)
    client.delete_translation_memory(id)
    with pytest.raises(deepl.DeepLException, match="There is no memory"):
        client.get_translation_memory(id)


def test_the_python_api_stores_a_file_once_and_until_it_closes(server, tmp_path):
    exported = tmp_path / "exported.tmx"
    with tonle.Translator(url=server.url) as translator:
        memory = translator.add_memory(source="en", target="km")
        assert translator.extend_memory(memory, {"Go on.": "បន្ត។"}).added == 1
        assert translator.translate("Go on.", "km", memory=memory).text == "បន្ត។"
        translator.export_memory(memory, exported)
        translator.delete_memory(memory)
        before = translator.memories()

        assert translator.translate("Go on.", "km", memory=exported).text == "បន្ត។"
        with pickle.loads(pickle.dumps(translator)) as copy:
            assert copy.translate("Go on.", "km", memory=str(exported)).text == "បន្ត។"
        (uploaded,) = (each for each in translator.memories() if each not in before)
        (memory_id,) = translator._async._memory_files._ids.values()
        assert lasting_options({"memory": memory_id})["memory"] != uploaded.id
    assert server.http.get(f"/v1/memories/{uploaded.id}").status_code == 404
