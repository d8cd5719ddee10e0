"""Callers and logs are told why a real Redis cannot be used, and never its password or their text."""

import pytest
from redis import Redis as Client
from redis.exceptions import BusyLoadingError, ResponseError

from tests.harness.processes import free_port
from tests.workers.redis_parts import KHMER, quicken, sending, translate, until, working
from tonle.errors import BadRequest, Unavailable
from tonle.redis.messages import WORKERS, connect
from tonle.redis.trouble import explain


@pytest.fixture
def client(redis, monkeypatch):
    quicken(monkeypatch)
    with Client.from_url(redis.url, protocol=2) as client:
        yield client


def as_user(redis, user):
    return redis.url.replace("//", f"//{user}@")


async def refusal(catalog, cause):
    """Wait until the model is listed as unavailable for this cause, and give what a request is told."""
    await until(lambda: any(cause in failure.cause for failure in catalog.failures))
    with pytest.raises(Unavailable, match=cause) as raised:
        await translate(catalog)
    return str(raised.value)


@pytest.mark.parametrize(
    ("needed", "given", "cause"),
    [("right", ":s3cret", "refused the user name or password"), ("right", "", "needs a"), ("", ":s3cret", "has no")],
)
async def test_a_password_that_does_not_fit_is_named(redis, client, caplog, needed, given, cause):
    client.config_set("requirepass", needed)
    async with sending(as_user(redis, given)) as catalog:
        await catalog.wait_until_started()
        with pytest.raises(Unavailable, match=f"{cause}.* --redis") as raised:
            await translate(catalog)
    assert cause in caplog.text
    assert "s3cret" not in caplog.text + str(raised.value)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("CONFIG SET maxmemory 1", "maxmemory"),
        ("REPLICAOF 127.0.0.1 {port}", "read-only replica"),
        ("CONFIG SET min-replicas-to-write 1", "too few replicas"),
        ("ACL SETUSER default -xadd", "the command XADD"),
        ("ACL SETUSER default -blpop", "the command BLPOP"),
        ("ACL SETUSER default resetkeys ~other:*", "Tonle's keys"),
    ],
)
async def test_a_redis_that_begins_to_refuse_is_named(redis, client, standin, caplog, command, cause):
    async with working(redis.url, standin), sending(redis.url) as catalog:
        await until(lambda: catalog.models)
        client.execute_command(*command.format(port=free_port()).split())
        told = await refusal(catalog, cause)
    assert cause in caplog.text
    assert "cambodia" not in (told + caplog.text).lower()
    assert "tonle worker" not in told


async def test_a_request_that_finds_redis_full_is_told_so_and_service_resumes(redis, client, standin):
    async with working(redis.url, standin), sending(redis.url) as catalog:
        await until(lambda: catalog.models)
        client.config_set("maxmemory", 1)
        with pytest.raises(Unavailable, match="maxmemory"):
            await translate(catalog)
        await refusal(catalog, "maxmemory")
        client.config_set("maxmemory", 0)
        await until(lambda: catalog.models)
        assert await translate(catalog) == KHMER


async def test_a_worker_that_may_not_read_says_so_to_callers(redis, client, standin):
    client.execute_command("ACL", "SETUSER", "worker", "on", ">pw", "~*", "+@all", "-xreadgroup")
    async with working(as_user(redis, "worker:pw"), standin):
        await until(lambda: b"XREADGROUP" in b"".join(client.hvals(WORKERS)))
        async with sending(redis.url) as catalog:
            assert "Its worker cannot take work" in await refusal(catalog, "XREADGROUP")


def test_an_errors_own_text_is_not_shown():
    assert "still loading" in explain(BusyLoadingError("Redis is loading the dataset in memory"))
    for reply in ("unknown command 'XADD', with args beginning with: 'private'", "something about private"):
        error = ResponseError(f"Command # 1 (XADD private) of pipeline caused error: {reply}")
        assert "private" not in explain(error)


@pytest.mark.parametrize("password", ["123/s3cret", "123#s3cret", "123?s3cret", "s3cret/x", "[s3cret]"])
def test_a_password_that_would_be_taken_for_the_address_is_refused(password):
    with pytest.raises(BadRequest, match="%2F") as raised:
        connect(f"redis://:{password}@127.0.0.1:{free_port()}")
    assert "s3cret" not in str(raised.value)
