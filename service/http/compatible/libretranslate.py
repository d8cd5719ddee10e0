"""LibreTranslate's API."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import PurePath
from typing import Annotated, Literal

from litestar import Router, get, post
from litestar.response import File
from msgspec import Meta, Struct

from service.http.bodies import Form, read_form
from service.http.compatible.replies import Json, warned
from service.http.compatible.tickets import check_ticket, ticket
from service.http.gateway import AnyRequest, departure, gateway_of, identify, owner_of
from service.http.jobs import Jobs
from service.http.routes.catalog import LanguageInfo, list_languages
from service.http.routes.translate import REWRITES
from tonle.documents.formats import FORMATS
from tonle.errors import BadRequest, Forbidden, NotFound, TimedOut
from tonle.languages import base_code, language_name
from tonle.models.routing import loaded_languages
from tonle.options import Language, Options
from tonle.pipeline.pipeline import Translation
from tonle.settings import DocumentLimits
from tonle.storage.jobs.records import JobInfo, Record
from tonle.tasks import first_of
from tonle.text import detection

ROOTS = ("translate", "detect", "languages", "translate_file", "download_file", "frontend", "suggest")
_STATUSES = {401: 403, 409: 400, 413: 400, 422: 400}


class Pair(Struct, kw_only=True):
    target: Language
    source: Language = "auto"


class Query(Pair, kw_only=True):
    q: str | Annotated[list[str], Meta(min_length=1)]
    format: Literal["text", "html"] = "text"
    alternatives: Annotated[int, Meta(ge=0)] = 0


class Sample(Struct):
    q: str


@asynccontextmanager
async def _identified_form(request: AnyRequest) -> AsyncIterator[Form]:
    async with read_form(request) as form:
        secret = form.fields.get("api_key") or request.query_params.get("api_key")
        if not secret and gateway_of(request).access.needs_key:
            raise BadRequest("This server needs an API key. Send it in the field `api_key`.")
        identify(request, str(secret))
        yield form


@post("/translate", status_code=200)
async def translate(request: AnyRequest) -> Json:
    async with _identified_form(request) as form:
        query = form.parse(Query)
    gateway, texts = gateway_of(request), [query.q] if isinstance(query.q, str) else query.q
    options = Options(source=query.source, target=query.target, alternatives=query.alternatives)
    done, _ = await gateway.translate(request, texts, options, REWRITES[query.format])
    columns: Json = {"translatedText": [each.text for each in done]}
    if base_code(query.source) == "auto":
        columns["detectedLanguage"] = await asyncio.to_thread(_detected, texts, done, loaded_languages(gateway.catalog))
    if query.alternatives:
        columns["alternatives"] = [each.alternatives or [] for each in done]
    if isinstance(query.q, str):
        return warned({name: values[0] for name, values in columns.items()}, done[0].warnings)
    return warned(columns, [f"q[{index}]: {warning}" for index, each in enumerate(done) for warning in each.warnings])


def _detected(texts: list[str], done: list[Translation], languages: tuple[str, ...]) -> list[Json]:
    return [
        _detection(each.source, dict(detection.rank(text, languages)).get(each.source, 0))
        for text, each in zip(texts, done, strict=True)
    ]


def _detection(language: str, confidence: float) -> Json:
    return {"language": language, "confidence": round(confidence * 100.0, 1)}


@post("/detect", status_code=200)
async def detect(request: AnyRequest) -> list[Json]:
    async with _identified_form(request) as form:
        (ranking,) = await gateway_of(request).detect(request, [form.parse(Sample).q])
    return [_detection(*each) for each in ranking or [("en", 0)]]


@get("/languages")
async def languages(request: AnyRequest) -> list[LanguageInfo]:
    return list_languages(gateway_of(request).catalog)


@post("/translate_file", status_code=200)
async def translate_file(request: AnyRequest) -> Json:
    gateway = gateway_of(request)
    async with _identified_form(request) as form:
        await gateway.usage.count_request(request.user)
        pair, file, owner = form.parse(Pair), form.file(), owner_of(request)
        record = Record(owner=owner, filename=file.name, options=Options(source=pair.source, target=pair.target))
        job = await gateway.jobs.submit(record, file.path)
    try:
        job = await first_of(_ended(gateway.jobs, job, owner), departure(request))
    except TimedOut:  # nobody is left to be told where the result is
        with suppress(NotFound):
            await gateway.jobs.cancel(job.id, owner)
        raise
    if job.status != "done":
        raise BadRequest(job.error or "The job was cancelled. Send the file again.")
    name = f"{job.id}.{ticket(gateway.data, job.id)}{PurePath(job.filename).suffix}"
    return warned({"translatedFileUrl": f"{str(request.base_url).rstrip('/')}/download_file/{name}"}, job.warnings)


async def _ended(jobs: Jobs, job: JobInfo, owner: str) -> JobInfo:
    pause = 0.02
    while job.status in ("queued", "running"):
        await asyncio.sleep(pause := min(pause * 1.2, 1))
        job = await jobs.info(job.id, owner)
    return job


@get("/download_file/{name:str}")
async def download_file(request: AnyRequest, name: str) -> File:
    id, _, given = PurePath(name).stem.partition(".")
    check_ticket(gateway_of(request).data, id, given)
    return await gateway_of(request).jobs.result(id, None)


@get("/frontend/settings")
async def settings(request: AnyRequest) -> Json:
    gateway = gateway_of(request)
    target = next((target for model in gateway.catalog.models for _, target in model.manifest.pairs), "en")
    return {
        "charLimit": -1,  # the limit is on a request's bytes
        "frontendTimeout": 500,
        "apiKeys": gateway.access.needs_key,
        "keyRequired": gateway.access.needs_key,
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": list(FORMATS),
        "language": {
            "source": {"code": "auto", "name": "Auto Detect"},
            "target": {"code": target, "name": language_name(target)},
        },
    }


@post("/suggest")
async def suggest() -> None:
    raise Forbidden("/suggest is off, since suggestions are not stored. To fix a term, use a glossary.")


def shape(error: Exception, status: int, message: str) -> tuple[int, Json]:
    return _STATUSES.get(status, status), {"error": message}


def router(limits: DocumentLimits) -> Router:
    # The key may come after the file, so this much is read from anyone. Hence the smaller of the two limits.
    most = min(limits.max_upload_bytes, limits.max_loaded_bytes) + 4096
    files = Router("/", route_handlers=[translate_file], request_max_body_size=most)
    return Router("/", route_handlers=[translate, detect, languages, files, download_file, settings, suggest])
