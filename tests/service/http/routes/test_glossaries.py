import pytest

from tests.harness.processes import Server

TERMS = "Title of the list,,\nnote,German,English\n,Ufer,bank\n,Böschung,bank\n,Fähre,boat\n"


def test_a_stored_glossary_is_used_listed_and_deleted(german):
    upload = {"file": ("terms.csv", TERMS.encode("cp1252"))}
    info = german.http.post("/v1/glossaries", files=upload, data={"source": "en", "target": "DE"}).json()
    assert (info["name"], info["size"], "Böschung" in info["warnings"][0]) == ("terms.csv", 2, True)
    path = f"/v1/glossaries/{info['id']}"
    assert german.http.get(path).json()["entries"] == {"bank": "Ufer", "boat": "Fähre"}
    assert german.http.get("/v1/glossaries").json() == {"glossaries": [info]}
    assert "Ufer" in german.translate(["The bank is green."], "de", glossary=info["id"])[0]
    assert "translates into de" in german.post("The bank", "fr", glossary=info["id"]).json()["detail"]
    assert german.http.delete(path).status_code == 204
    assert german.post("The bank", "de", glossary=info["id"]).status_code == german.http.get(path).status_code == 404


def test_a_glossary_outlasts_its_server(standin, tmp_path):
    with Server("--model", standin, "--data", tmp_path) as first:
        info = first.http.post("/v1/glossaries", json={"entries": {"rice": "បាយ"}}).json()
    with Server("--model", standin, "--data", tmp_path) as second:
        assert second.translate(["rice"], "km", glossary=info["id"]) == ["បាយ"]


@pytest.mark.parametrize(
    "body",
    [
        {"json": {}},
        {"json": {"entries": {}}},
        {"json": {"entries": {"a": ""}}},
        {"files": {"file": ("a.csv", b"a,b,c\n1,2,3")}},
    ],
)
def test_a_bad_glossary_is_refused(server, body):
    assert server.http.post("/v1/glossaries", **body).status_code == 400


def test_detect(server):
    reply = server.http.post("/v1/detect", json={"text": ["Hello", "ខ្ញុំប្រើ Google Chrome", "123"]}).json()
    assert [detection["language"] for detection in reply["detections"]] == ["en", "km", None]
