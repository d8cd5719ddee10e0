"""What a release has stored opens whole. Each archive here was written by one, through record.py."""

import json
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.harness.processes import Server, tonle
from tests.releases.record import TERMS


@pytest.fixture(scope="module", params=["1b9581c"])
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return SimpleNamespace(
        data=folder / "data", model=folder / "model", **json.loads((folder / "expected.json").read_text())
    )


@pytest.fixture(scope="module")
def server(stored):
    # The finished job is as old as its archive.
    with Server("--model", stored.model, "--data", stored.data, "--keep-days", 36500) as server:
        server.http.headers["Authorization"] = f"Bearer {stored.key}"
        yield server


def test_the_model_translates_each_way(server):
    assert server.translate(["I love Cambodia."], "km") == ["ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។"]
    assert server.translate(["ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។"], "en") == ["I love Cambodia."]


def test_the_model_gets_the_check_for_invented_translations(server):
    (translation,) = server.post("Interest rates fell again.", "km").json()["translations"]
    assert translation["warning_codes"] == ["invented"]


def test_keys_keep_their_limits_and_a_revoked_one_stays_out(server, stored):
    assert tonle("keys", "list", "--data", stored.data).stdout.split() == stored.key_list.split()
    assert server.http.get("/v1/jobs", headers={"Authorization": f"Bearer {stored.revoked_key}"}).status_code == 401


def test_the_glossary_is_whole_and_is_applied(server, stored):
    id = stored.glossary["id"]
    assert server.http.get(f"/v1/glossaries/{id}").json().items() >= (stored.glossary | {"entries": TERMS}).items()
    assert server.translate(["WHO"], "km", glossary=id) == [TERMS["WHO"]]


def test_the_finished_job_has_its_status_and_its_result(server, stored):
    before = {name: value for name, value in stored.finished.items() if name != "expires_at"}
    assert server.job(before["id"]).items() >= before.items()
    assert server.result(before["id"]).decode() == stored.result
    assert server.job(before["id"])["warning_codes"] == ["other"] * len(before["warnings"])


def test_the_finished_job_says_why_it_cannot_be_reviewed(server, stored):
    reply = server.http.get(f"/v1/jobs/{stored.finished['id']}/segments")
    assert reply.status_code == 409
    assert "an older version of Tonle" in reply.json()["detail"]


def test_the_unfinished_job_goes_on_to_its_end(server, stored):
    assert server.result(stored.unfinished).decode() == stored.unfinished_result
