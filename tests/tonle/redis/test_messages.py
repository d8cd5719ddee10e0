import asyncio

from tonle.redis import messages


async def test_a_command_can_be_cancelled_at_any_moment_and_leaves_no_reply_for_the_next(redis):
    client = messages.connect(redis.url)

    async def keep_asking():
        while True:
            await client.echo("old")

    for turns in range(12):
        assert await client.echo("new") == b"new"
        asking = asyncio.create_task(keep_asking())
        for _ in range(turns):
            await asyncio.sleep(0)
        asking.cancel()
        await asyncio.wait([asking], timeout=60)
        assert asking.cancelled()
    await client.aclose()
