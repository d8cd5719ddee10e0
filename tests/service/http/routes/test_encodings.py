"""The option `encoding`."""

import msgspec

from tonle.options import Options
from tonle.storage.jobs.records import Record

AMBIGUOUS = "Dziękuję".encode("cp1250")


def test_a_job_and_a_glossary_are_read_in_the_stated_encoding(server):
    page = b'<p translate="no">' + AMBIGUOUS + b"</p><p>I love Cambodia.</p>"
    id = server.upload("a.html", page, "km", source="en", encoding="windows-1250").json()["id"]
    assert "Dziękuję" in server.result(id).decode()

    files = {"file": ("a.csv", b"en,km\nthanks," + AMBIGUOUS)}
    fields = {"source_column": "en", "target_column": "km", "encoding": "windows-1250"}
    glossary = server.http.post("/v1/glossaries", files=files, data=fields).raise_for_status().json()
    assert server.http.get(f"/v1/glossaries/{glossary['id']}").json()["entries"] == {"thanks": "Dziękuję"}


def test_an_unknown_encoding_is_refused_at_once(server):
    response = server.upload("a.txt", b"rice", "km", encoding="ansi")
    assert (response.status_code, "'ansi' is not known" in response.text) == (400, True)


def test_a_job_without_the_option_is_stored_as_older_workers_expect():
    assert b"encoding" not in msgspec.json.encode(Record(owner="", filename="a.txt", options=Options(target="km")))
