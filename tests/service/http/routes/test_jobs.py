import io
import json
import os
import shutil
import signal
import subprocess
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from redis import Redis

from tests.harness.jobs import LONG, LONG_IN_KHMER, LONG_LINES, skip_wait, start_long
from tests.harness.processes import SANDBOX, JobWorker, Server, Worker, tonle, wait_for
from tests.standin.pairs import lines

LOVE = ("I love Cambodia.", "ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។")


def test_a_job_from_upload_to_deletion(server):
    response = server.upload("../ការងារ.txt", f"{LOVE[0]}\r\n\r\n  rice\r\n".encode(), "km", glossary='{"rice": "បាយ"}')
    id = response.json()["id"]
    assert (response.status_code, response.headers["location"]) == (202, f"/v1/jobs/{id}")
    job = server.finished(id)
    assert (job["status"], job["source"], job["progress"]) == ("done", "en", {"done": 2, "total": 2, "seconds_left": 0})
    assert job["expires_at"] > job["created_at"]
    assert server.http.get("/v1/jobs").json()["jobs"][0] == job
    result = server.http.get(f"/v1/jobs/{id}/result")
    assert result.text == f"{LOVE[1]}\r\n\r\n  បាយ\r\n"
    assert result.headers["content-disposition"].endswith("%E1%9E%9A.km.txt")
    assert server.http.post(f"/v1/jobs/{id}/cancel").json()["status"] == "done"
    assert server.http.delete(f"/v1/jobs/{id}").status_code == 204
    assert server.http.get(f"/v1/jobs/{id}").status_code == 404


def test_a_job_chooses_among_several_models_as_a_request_does(standin, tmp_path):
    german = shutil.copytree(standin, tmp_path / "german")
    manifest = json.loads((german / "tonle.json").read_text())
    directions = [manifest["directions"][0] | {"target": "de", "shortlist": False}]
    manifest |= {"name": "german", "fingerprint": "0123456789abcdef", "directions": directions}
    (german / "tonle.json").write_text(json.dumps(manifest))
    twin = shutil.copytree(standin, tmp_path / "twin")  # with the same fingerprint, as another quantization has
    with Server("--model", standin, "--model", twin, "--model", german, "--route", "en:*=german") as server:
        for fields, model in (
            ({}, "standin"),
            ({"model": "standin"}, "standin"),
            ({"model": "standin-2"}, "standin-2"),
        ):
            before = server.metric("tonle_sentences_total", model=model)
            id = server.upload("a.txt", LOVE[0].encode(), "km", cache=False, **fields).json()["id"]
            assert server.result(id, 30).decode() == LOVE[1]
            assert server.metric("tonle_sentences_total", model=model) == before + 1


def test_a_table_says_which_columns_it_chose_and_warnings_give_the_row(server):
    table = f"id,comment\n1,{LOVE[0]}\n2,{LOVE[1]}\n"
    job = server.finished(server.upload("a.csv", table.encode(), "km", beside=True).json()["id"])
    assert (job["columns"], job["warnings"][0][:5]) == (["comment"], "row 3")
    assert server.result(job["id"]).decode().splitlines()[:2] == ["id,comment,comment_km", f"1,{LOVE[0]},{LOVE[1]}"]


def test_progress_has_an_estimate_and_cancelling_is_final(server):
    id = start_long(server)
    progress = server.job(id)["progress"]
    assert (progress["total"], progress["seconds_left"] is None) == (LONG_LINES, False)
    assert server.http.get(f"/v1/jobs/{id}/result").status_code == 409
    assert server.http.post(f"/v1/jobs/{id}/cancel").json()["status"] == "cancelled"
    wait_for(lambda: not server.children(SANDBOX))
    assert server.job(id)["progress"]["done"] < LONG_LINES
    assert (server.job(id)["status"], server.http.get(f"/v1/jobs/{id}/result").status_code) == ("cancelled", 409)


def test_a_running_job_that_is_deleted_stays_deleted(server):
    id = start_long(server)
    server.http.delete(f"/v1/jobs/{id}")
    wait_for(lambda: not server.children(SANDBOX))
    wait_for(lambda: not list((server.folder / "data").rglob(f"*{id}*")))
    assert "Traceback" not in server.log


def test_an_idempotency_key_gives_the_same_job(server):
    def upload(text):
        return server.http.post(
            "/v1/jobs", files={"file": ("once.txt", text)}, data={"target": "km"}, headers={"Idempotency-Key": "k"}
        )

    with ThreadPoolExecutor(6) as pool:
        (id,) = {response.json()["id"] for response in pool.map(upload, [LOVE[0]] * 6)}
    assert upload("Other text.").status_code == 409
    assert [job["id"] for job in server.http.get("/v1/jobs").json()["jobs"] if job["filename"] == "once.txt"] == [id]
    server.http.delete(f"/v1/jobs/{id}")
    assert upload(LOVE[0]).json()["id"] != id


def bomb():
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(3_000_000))
    return data.getvalue()


@pytest.fixture(scope="module")
def strict(standin):
    limits = ["--max-upload-bytes", 100_000, "--max-unpacked-bytes", 2_000_000, "--keep-days", 2 / 86400]
    with Server("--model", standin, *limits) as server:
        yield server


@pytest.mark.parametrize(
    ("name", "content", "fields", "status", "named"),
    [
        ("a.pdf", b"%PDF-1.7", {}, 422, "damaged"),
        ("a.txt", b"%PDF-1.7", {}, 422, "PDF"),
        ("a.doc", b"", {}, 422, "Save it as .docx"),
        ("a.png", b"", {}, 422, ".srt"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", {}, 422, "password"),
        ("a.docx", b"plain", {}, 422, "a.docx"),
        ("a.docx", bomb(), {}, 413, "2000000"),
        ("a.txt", bytes(200_000), {}, 413, "limit"),
        ("a.txt", b"Hi", {"columns": "a"}, 422, "columns"),
        ("a.txt", b"Hi", {"source": "fr"}, 400, "en to km"),
        ("a.txt", b"Hi", {"mode": "fast"}, 400, "mode"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_refusal_is_prompt_and_leaves_nothing(strict, name, content, fields, status, named):
    response = strict.upload(name, content, "km", **fields)
    assert (response.status_code, named in response.json()["detail"].replace(",", "")) == (status, True)
    assert not list((strict.folder / "data/uploads").iterdir())


def test_a_fault_deep_in_a_file_fails_the_job_with_its_place(server):
    job = server.finished(server.upload("a.jsonl", b'{"text": "I love Cambodia."}\n{oops\n', "km").json()["id"])
    assert (job["status"], " 2" in job["error"]) == ("failed", True)


def test_expired_jobs_are_removed(strict):
    id = strict.upload("a.txt", LOVE[0].encode(), "km").json()["id"]
    wait_for(lambda: not (strict.folder / "data/jobs" / id).exists())
    assert strict.http.get(f"/v1/jobs/{id}").status_code == 404


def test_a_data_folder_of_another_format_is_refused(standin, tmp_path):
    (tmp_path / "format").write_text("99\n")
    assert "has format 99" in tonle("serve", "--model", standin, "--data", tmp_path, "--port", 0).stderr


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.slow
def test_a_job_resumes_from_its_progress_after_its_server_stops(standin, tmp_path, number):
    with Server("--model", standin, "--data", tmp_path) as server:
        id = start_long(server)
        server.stop(number)
    if number == signal.SIGKILL:
        skip_wait(tmp_path, id, 1)
    saved = {path: path.stat().st_mtime_ns for path in (tmp_path / "jobs" / id / "progress").glob("[0-9a-f]*")}
    with Server("--model", standin, "--data", tmp_path) as server:
        before = server.job(id)["progress"]["done"]
        wait_for(lambda: server.job(id)["progress"]["done"] > before > 400)
        assert {path: path.stat().st_mtime_ns for path in saved} == saved
        assert server.result(id) == LONG_IN_KHMER


def test_a_file_that_keeps_crashing_its_reader_fails_with_a_reason(server):
    id = server.upload("crash.txt", LONG, "km").json()["id"]
    while (job := server.job(id))["status"] != "failed":
        for child in server.children(SANDBOX):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        time.sleep(0.01)
    assert "crashed its worker 3 times" in job["error"]


@pytest.mark.slow
def test_a_file_that_needs_too_much_memory_fails_alone(standin):
    with Server("--model", standin, "--document-memory-bytes", 150_000_000) as server:
        job = server.finished(server.upload("a.html", b"<p>a" * 5_000_000, "km").json()["id"])
        assert "limit of 150000000 bytes of memory" in job["error"]
        assert server.result(server.upload("a.txt", LOVE[0].encode(), "km").json()["id"]) == LOVE[1].encode()


@pytest.fixture
def small_disk(tmp_path):
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path]).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.privileged
@pytest.mark.slow
def test_a_full_disk_is_a_clear_error_and_damages_no_job(standin, small_disk):
    with Server("--model", standin, "--data", small_disk) as server:
        refusal = server.upload("large.txt", b"a" * 20_000_000, "km")
        assert (refusal.status_code, "disk is full" in refusal.json()["detail"]) == (507, True)
        id = start_long(server)
        with suppress(OSError):
            (small_disk / "filler").write_bytes(bytes(20_000_000))
        assert "disk is full" in wait_for(lambda: server.job(id)["error"])
        (small_disk / "filler").unlink()
        skip_wait(small_disk, id, 1)
        assert server.result(id) == LONG_IN_KHMER


@pytest.mark.slow
def test_a_job_survives_every_fault_on_the_redis_side(redis, standin, tmp_path):
    def goes_on():
        before = api.job(id)["progress"]["done"]
        wait_for(lambda: api.job(id)["progress"]["done"] > before)

    text, expected = lines(6000)
    with Server("--redis", redis.url, "--data", tmp_path, ready=False) as api, Redis.from_url(redis.url) as client:
        id = api.upload("long.txt", text, "km", cache=False).json()["id"]
        assert "tonle worker" in api.job(id)["error"]
        with Worker(redis.url, "--model", standin) as worker, JobWorker(redis.url, tmp_path) as first:
            goes_on()
            first.process.send_signal(signal.SIGSTOP)
            with JobWorker(redis.url, tmp_path) as second:
                wait_for((tmp_path / "jobs" / id / "attempts/2").exists)
                goes_on()
                first.process.send_signal(signal.SIGCONT)  # it has lost the lease, and must stop
                wait_for(lambda: not first.children(SANDBOX))
                second.stop(signal.SIGKILL)
            skip_wait(tmp_path, id, 2)
            goes_on()
            client.flushall()
            goes_on()
            worker.stop(signal.SIGKILL)
            worker.start()
            assert api.result(id) == expected
            assert "Traceback" not in first.log + api.log


@pytest.mark.parametrize("field", ["glossary", "previos"])
def test_a_file_that_would_be_ignored_is_refused(server, field):
    files = {"file": ("b.txt", b"rice"), field: ("terms.csv", b"en,km")}
    response = server.http.post("/v1/jobs", files=files, data={"target": "km"})
    assert (response.status_code, f"'{field}' does not take a file" in response.json()["detail"]) == (400, True)
