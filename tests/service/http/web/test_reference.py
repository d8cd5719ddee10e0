"""The reference's examples run as pasted, and its description serves a generated client."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.harness.processes import Server
from tonle.storage.data_folder import open_data_folder
from tonle.storage.keys import Keys

pytestmark = pytest.mark.slow


def paste(commands, folder, key=""):
    """Run commands in a shell, which stops at any reply that is an error. Returns what they print."""
    strict = 'set -e -o pipefail; curl() { command curl --fail-with-body --noproxy "*" "$@"; }\n'
    run = subprocess.run(
        ["bash", "-c", strict + commands], cwd=folder, env=os.environ | {"KEY": key}, capture_output=True, text=True
    )
    assert run.returncode == 0, commands + run.stdout + run.stderr
    return run.stdout


def walk_through(page, folder, key=""):
    expect(page.locator("#walkthroughs details")).to_have_count(5)
    scripts = [
        "\n".join(each.locator("pre").all_text_contents()) for each in page.locator("#walkthroughs details").all()
    ]
    with ThreadPoolExecutor() as threads:
        texts, job, glossary, memory, correction = threads.map(lambda script: paste(script, folder, key), scripts)
    assert texts.count('"confidence"') == 2
    assert '"status":"done"' in job
    assert "Kampuchea" in glossary
    assert "My own translation." in memory
    assert correction.endswith("}My own translation.\n")


def test_every_example_runs_on_a_server_with_keys_and_only_khmer(visit, standin, tmp_path):
    data = open_data_folder(tmp_path / "data")
    _, key = Keys(data).add("", None, None)
    with Server("--model", standin, "--data", data) as server:
        page = visit(server, "/docs")
        expect(page.locator("#key-note")).to_be_visible()
        walk_through(page, tmp_path, key)
        assert "កម្ពុជា" in (tmp_path / "my report.km.txt").read_text()
        examples = page.locator("#routes pre").all_text_contents()
        assert len(examples) == sum(map(len, server.http.get("/openapi.json").json()["paths"].values()))
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda example: paste(example, tmp_path, key), examples))


def test_the_walkthroughs_run_on_a_server_without_keys_or_khmer(visit, german, tmp_path):
    page = visit(german, "/docs/")
    walk_through(page, tmp_path)
    expect(page.locator("#key-note")).to_be_hidden()
    assert "Kambodscha" in (tmp_path / "my report.de.txt").read_text()


@pytest.mark.parametrize("name", ["របាយការណ៍ ប្រចាំឆ្នាំ", "Q&A's [final] café"])
def test_curl_keeps_the_name_of_each_download(german, tmp_path, name):
    id = german.upload(f"{name}.txt", b"Thank you.", "de").json()["id"]
    german.finished(id)
    paste(f"curl -OJ {german.url}/v1/jobs/{id}/result; curl -OJ {german.url}/v1/jobs/{id}/xliff", tmp_path)
    assert sorted(os.listdir(tmp_path)) == [f"{name}.de.txt", f"{name}.txt.de.xlf"]


def test_the_description_has_binary_downloads_and_only_the_fields_that_a_job_takes(german):
    paths = german.http.get("/openapi.json").json()["paths"]
    for path in "/v1/jobs/{id}/result", "/v1/jobs/{id}/xliff", "/v1/memories/{id}/export":
        content = paths[path]["get"]["responses"]["200"]["content"]
        assert content["application/octet-stream"]["schema"]["format"] == "binary"
    fields = paths["/v1/jobs"]["post"]["requestBody"]["content"]["multipart/form-data"]["schema"]["properties"]
    assert "target" in fields and "alternatives" not in fields
