"""No request, however malformed, is answered with a 5xx."""

import socket
import subprocess
from http.client import HTTPResponse

import pytest

from tests.harness.processes import TONLE, Server

FORM = b"Content-Type: multipart/form-data; boundary=b\r\n"
TEXT = b'{"text": "water", "target": "km"}'


@pytest.fixture(scope="module")
def server(standin):
    """Its own, since these tests leave jobs and glossaries behind."""
    with Server("--model", standin) as server:
        yield server
        assert "Traceback" not in server.log


def status(server, line, headers=b"", body=b""):
    """Over a bare socket, since a client library would mend or refuse these."""
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=60) as connection:
        connection.sendall(
            b"%b HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n%b\r\n%b" % (line, len(body), headers, body)
        )
        with HTTPResponse(connection) as response:
            response.begin()
            return response.status


def part(disposition, content):
    return b"--b\r\nContent-Disposition: form-data; %b\r\n\r\n%b\r\n" % (disposition, content)


def form(*parts, name=b"a.csv", target=b"km"):
    file = part(b'name="file"; filename="%b"' % name, b"en,km\nwater,x\n")
    return b"".join([part(b'name="target"', target), file, *parts, b"--b--\r\n"])


def real_ids(server):
    """Schemathesis's settings that name a finished job and a memory. An id that it makes up would only get a 404.

    It may not delete those two, which it would find in the lists.
    """
    memory = server.http.post("/v1/memories", json={"source": "en", "target": "km", "entries": {"a": "b"}}).json()["id"]
    job = server.upload("a.html", b"<p>I love Cambodia.</p>", "km", memory=memory).json()["id"]
    server.finished(job)
    return f"""
        [[operations]]
        include-name-regex = "^DELETE /v1/(jobs|memories)/.id.$"
        enabled = false
        [[operations]]
        include-path-regex = "/jobs/.id./"
        parameters = {{ "path.id" = "{job}", "path.segment" = 1 }}
        [[operations]]
        include-path-regex = "/memories/.id./"
        parameters = {{ "path.id" = "{memory}" }}
    """


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(server, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(real_ids(server))
    options = "--checks not_a_server_error --seed 1 --max-examples 15 --phases coverage,fuzzing --max-redirects 0"
    command = [TONLE.with_name("schemathesis"), "run", f"{server.url}/docs/openapi.json", *options.split()]
    run = subprocess.run([*command, "--suppress-health-check", "all"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert server.metric("tonle_requests_total", route="/v1/jobs/{id}/segments", status="200")


@pytest.mark.parametrize("odd", [None, "", "\0", "-", "auto", "x" * 300, 1, [], [{}], {"a": 1}], ids=lambda _: "")
def test_odd_fields_of_a_multilingual_glossary_are_no_server_error(server, odd):
    dictionary = {"source_lang": "en", "target_lang": "km", "entries": "a\tb", "entries_format": "tsv"}
    id = server.http.post("/v3/glossaries", json={"name": "a", "dictionaries": [dictionary]}).json()["glossary_id"]
    for name in dictionary:
        changed = dictionary | {name: odd}
        for method, path, body in (
            ("POST", "", {"name": "a", "dictionaries": [changed]}),
            ("PATCH", f"/{id}", {"name": odd, "dictionaries": odd}),
            ("PUT", f"/{id}/dictionaries", changed),
            ("GET", f"/{id}/entries", changed),
            ("DELETE", f"/{id}/dictionaries", changed),
        ):
            assert server.http.request(method, f"/v3/glossaries{path}", json=body).status_code < 500, (method, body)


@pytest.mark.parametrize("route", [b"jobs", b"glossaries", b"translate", b"detect"])
@pytest.mark.parametrize(
    ("headers", "body"),
    [
        (FORM, b""),
        (FORM, form()[:-12]),
        (FORM, form().replace(b"\r\n", b"\n")),
        (FORM, form(b"--b\r\nNo colon\r\n\r\n\r\n")),
        (FORM, form(part(b"nameless", b"a"))),
        (FORM, form(part(b'name="%b"' % (b"a" * 100_000), b""))),
        (FORM, form(part(b'name="file"; filename="b.csv"', b""))),
        (FORM, form(part(b'name="target"', b"en"))),
        (FORM, form(*[part(b'name="a"', b"")] * 5000)),
        (FORM, form(name=b"\xff.csv")),
        (FORM, form(target=b"\xff")),
        (FORM, form(target=b"k\0m")),
        (b"Content-Type: multipart/form-data\r\n", form()),
        (b"Content-Type: multipart/form-data; boundary=\xff\r\n", form()),
        (b'Content-Type: multipart/form-data; boundary="%b"\r\n' % (b"b" * 5000), form()),
        *[(b"", body) for body in (b"target=%ff", b"\xff=\0", b"a=1&" * 5000, b"[]", b'{"entries": {"\\ud800": 1}}')],
    ],
    ids=lambda _: "",
)
def test_a_malformed_form_is_refused(server, route, headers, body):
    assert status(server, b"POST /v1/" + route, headers, body) in (400, 413, 422)


@pytest.mark.parametrize(
    "odd",
    [b"", b";", b"..", b"/", b"\0", b"\t", b"[" * 5000, b'["\\ud800"]', b"9" * 5000, "²ក".encode()],
    ids=lambda _: "",
)
def test_odd_fields_and_file_names_are_no_server_error(server, odd):
    fields = b"glossary columns format model source beam_size temperature name source_column".split()
    bodies = [form(name=odd), form(name=odd + b".csv"), *(form(part(b'name="%b"' % name, odd)) for name in fields)]
    # A glossary's file is read by a new process, so one form has all its odd fields.
    glossary = form(b"".join(part(b'name="%b"' % name, odd) for name in (b"name", b"source")), name=odd + b".csv")
    assert status(server, b"POST /v1/glossaries", FORM, glossary) < 500
    for body in bodies:
        assert status(server, b"POST /v1/jobs", FORM, body) < 500, body[-200:]


@pytest.mark.parametrize("value", [b"", b"\xff\xfe", b"http://[", b'a; b="; *=%', b"../" * 3000], ids=lambda _: "")
def test_odd_headers_are_no_server_error(server, value):
    names = b"Authorization Idempotency-Key X-Request-Id Origin Host Accept Cookie Content-Type Content-Length"
    for name in names.split():
        header = b"%b: %b\r\n" % (name, value)
        assert status(server, b"POST /v1/translate", header, TEXT) < 500, name
        assert status(server, b"POST /v1/jobs", FORM + header, form()) < 500, name
        assert status(server, b"GET /v1/nothing", header) in (400, 403, 404), name


@pytest.mark.parametrize(
    "odd", [b"%00", b"%ff", b"\xff", b"%", b"..%2fformat", b"%2e%2e", b"%0d%0a", b"a" * 5000], ids=lambda _: ""
)
def test_an_odd_id_finds_nothing(server, odd):
    for line in (
        b"GET /v1/jobs/%b/result",
        b"POST /v1/jobs/%b/cancel",
        b"DELETE /v1/jobs/%b",
        b"DELETE /v1/glossaries/%b",
        b"GET /v1/%b",
    ):
        assert status(server, line % odd) in (400, 404, 405), line
    for line in (b"GET /v1/jobs?before=%b", b"GET /v1/jobs?limit=%b", b"POST /v1/jobs?%b"):
        assert status(server, line % odd) in (200, 400), line
