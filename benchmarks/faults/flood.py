"""What one key does that takes all it can: requests, jobs, uploads and glossaries, each as fast as they are taken."""

from functools import cache

from benchmarks.faults.callers import ENGLISH, Behaviour, Caller
from tonle.settings import MB

# Judgements: each is within the default limits, and more than a usual caller brings.
_LIST_SENTENCES = 500
_JOB_SENTENCES = 2000
_UPLOAD_BYTES = 20 * MB
_GLOSSARY_TERMS = 100_000  # about 3 MB
_MOST_JOBS = 1000  # so that a server with no limit does not fill the disk
_REMOVAL_TRIES = 50


async def _sentence(caller: Caller) -> None:
    await caller.translate("a sentence", caller.random.sample(ENGLISH, 1))


async def _list(caller: Caller) -> None:
    await caller.translate("a list", caller.random.sample(ENGLISH, _LIST_SENTENCES))


async def _job(caller: Caller) -> None:
    if len(caller.jobs) < _MOST_JOBS:
        await caller.start_job("a job", _JOB_SENTENCES)
    else:
        await _sentence(caller)


async def _upload(caller: Caller) -> None:
    if id := await caller.upload("an upload", "/v1/jobs", "large.txt", _large_file(), target="km"):
        await _remove(caller, f"/v1/jobs/{id}")


async def _glossary(caller: Caller) -> None:
    """Store a new one, use it and delete it. No sentence has its terms, so the translation is still known."""
    content = _glossary_file() + b"term%d,x\n" % len(caller.calls)
    if id := await caller.upload("a glossary", "/v1/glossaries", "terms.csv", content, source="en", target="km"):
        await caller.translate("a glossary's use", caller.random.sample(ENGLISH, 1), glossary=id)
        await _remove(caller, f"/v1/glossaries/{id}")


# A behaviour for each connection.
FLOOD: list[Behaviour] = [*[_sentence] * 128, *[_list] * 8, *[_job] * 4, *[_upload] * 2, *[_glossary] * 2]


async def clear_up(caller: Caller) -> None:
    """Check that no accepted job is lost or wrong, and then delete all that the key has."""
    for id in list(caller.jobs):
        await caller.check_job(id, wait=False)
    for kind in ("jobs", "glossaries"):
        for _ in range(_REMOVAL_TRIES):
            reply = await caller.call("a listing", "GET", f"/v1/{kind}")
            if not reply:
                continue
            if not reply.json()[kind]:
                break
            for item in reply.json()[kind]:
                await _remove(caller, f"/v1/{kind}/{item['id']}")


async def _remove(caller: Caller, path: str) -> None:
    """An earlier try may have removed it, and lost its answer."""
    for _ in range(_REMOVAL_TRIES):
        if await caller.call("a deletion", "DELETE", path, statuses=(204, 404)):
            return


@cache
def _large_file() -> bytes:
    page = "\n".join(ENGLISH).encode() + b"\n"
    return page * (_UPLOAD_BYTES // len(page))


@cache
def _glossary_file() -> bytes:
    return b"en,km\n" + b"".join(b"product%d,Product %d\n" % (number, number) for number in range(_GLOSSARY_TERMS))
