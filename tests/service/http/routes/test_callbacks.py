import gzip

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.harness.processes import Server, wait_for
from tests.harness.receiver import Receiver
from tests.standin.pairs import lines
from tonle import Translator
from tonle.storage.keys import Keys

ENGLISH, KHMER = lines(3)


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def keyed(standin, receiver, tmp_path_factory):
    """A server, and two keys, of which its client uses the first."""
    data = tmp_path_factory.mktemp("data")
    keys = [Keys(data).add(name, None, None)[1] for name in "ab"]
    with Server("--model", standin, "--data", data, env={"TONLE_CALLBACK_HOST": f"a.test,{receiver.host}"}) as server:
        server.http.headers["Authorization"] = f"Bearer {keys[0]}"
        yield server, keys


def test_a_job_ends_with_a_message_that_only_its_keys_secret_verifies(keyed, receiver, tmp_path):
    server, keys = keyed
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(ENGLISH))
    with Translator(url=server.url, key=keys[0]) as translator:
        result = translator.translate_file(tmp_path / "a.txt.gz", "km", callback_url=f"{receiver.url}?token=hush")
    assert (result.path.name, gzip.decompress(result.path.read_bytes())) == ("a.km.txt.gz", KHMER)

    id = server.http.get("/v1/jobs").json()["jobs"][0]["id"]
    call = receiver.wait_for_call(id)
    replies = [server.http.get("/v1/callbacks/secret", headers={"Authorization": f"Bearer {key}"}) for key in keys]
    own, others = (Webhook(reply.json()["secret"]) for reply in replies)
    event = own.verify(call.body, call.headers)
    assert (call.path, event["type"]) == ("/hook?token=hush", "job.done")
    assert event["data"] == {"id": id, "status": "done", "filename": "a.txt.gz", "target": "km"}
    with pytest.raises(WebhookVerificationError):
        others.verify(call.body, call.headers)

    server.wait_for_log("is delivered")
    assert "hush" not in server.log
    assert server.job(id)["callback"] == {"status": "delivered", "attempts": 1, "error": None, "next_attempt_at": None}
    wait_for(lambda: server.metric("tonle_callback_attempts_total", result="delivered") == 1)


def test_a_host_that_is_not_allowed_is_refused_with_the_remedy(keyed):
    server, _ = keyed
    with Receiver() as other:
        reply = server.upload("a.txt", ENGLISH, "km", callback_url=other.url)
    assert reply.status_code == 400 and "--callback-host" in reply.text
    assert not other.calls


def test_the_secret_needs_a_key_and_the_message_is_described(keyed):
    server, _ = keyed
    assert server.http.get("/v1/callbacks/secret", headers={"Authorization": ""}).status_code == 401
    body = server.http.get("/openapi.json").json()["webhooks"]["jobEnded"]["post"]["requestBody"]
    assert "filename" in body["content"]["application/json"]["schema"]["properties"]["data"]["properties"]
