"""LibreTranslate's API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Literal

from litestar import Router, get, post
from litestar.response import File
from msgspec import Meta, Struct

from service.http.bodies import FORM_OVERHEAD_BYTES, Form, as_list, read_form
from service.http.compatible.replies import JOB_CANCELLED, Json, with_warnings
from service.http.compatible.tickets import check_ticket, ticket
from service.http.gateway import AnyRequest, Ranking, departure, gateway_of, identify, owner_of
from service.http.routes.catalog import LanguageInfo, list_languages
from service.http.routes.translate import REWRITES
from service.http.strangers import NO_KEY
from tonle.documents.formats import ALL_FORMATS, suffix_of
from tonle.errors import BadRequest, Forbidden, NotFound, TimedOut, Unauthorized, Unavailable
from tonle.languages import base_code, language_name
from tonle.options import Language, Options
from tonle.pipeline.pipeline import Translation
from tonle.settings import DocumentLimits
from tonle.storage.jobs.records import JobInfo, Record
from tonle.storage.jobs.waiting import wait_for_job
from tonle.tasks import first_of

# The first part of each of this API's paths.
ROOTS = ("translate", "detect", "languages", "translate_file", "download_file", "frontend", "suggest")
# Tonle's statuses, and those that this API has in their place.
_STATUSES = {401: 403, 409: 400, 413: 400, 422: 400}
# Judgements: a short job's end is seen soon, and a long job is polled once a second.
_POLL_BACKOFF = 1.2
_LONGEST_POLL_PAUSE = 1.0


class LibreLanguages(Struct, kw_only=True):
    target: Language
    source: Language = "auto"


class LibreTranslateRequest(LibreLanguages, kw_only=True):
    q: str | Annotated[list[str], Meta(min_length=1)]
    format: Literal["text", "html"] = "text"
    alternatives: Annotated[int, Meta(ge=0)] = 0


class LibreDetectRequest(Struct):
    q: str


@asynccontextmanager
async def _identified_form(request: AnyRequest) -> AsyncIterator[Form]:
    """Read the body, and identify the caller by the key in it or in the query."""
    in_query = request.query_params.get("api_key")
    if in_query:
        with suppress(Unauthorized):  # the body may have a better one
            identify(request, in_query)
    async with read_form(request) as form:
        secret = form.fields.get("api_key") or in_query
        if not secret and gateway_of(request).access.needs_key:
            raise BadRequest(NO_KEY)
        identify(request, str(secret))
        yield form


@post("/translate", status_code=200)
async def translate(request: AnyRequest) -> Json:
    async with _identified_form(request) as form:
        query = form.parse(LibreTranslateRequest)
    gateway = gateway_of(request)
    texts = as_list(query.q)
    options = Options(source=query.source, target=query.target, alternatives=query.alternatives)
    translations, _ = await gateway.translate(request, texts, options, REWRITES[query.format])

    # Each field has a value for each text.
    reply: Json = {"translatedText": [translation.text for translation in translations]}
    if base_code(query.source) == "auto":
        rankings = await gateway.rank_languages(request, texts)
        reply["detectedLanguage"] = list(map(_detected_language, translations, rankings))
    if query.alternatives:
        reply["alternatives"] = [translation.alternatives or [] for translation in translations]
    if isinstance(query.q, str):
        single_reply = {name: values[0] for name, values in reply.items()}
        return with_warnings(single_reply, translations[0].warnings)
    return with_warnings(reply, _numbered_warnings(translations))


def _numbered_warnings(translations: list[Translation]) -> list[str]:
    return [
        f"q[{index}]: {warning}" for index, translation in enumerate(translations) for warning in translation.warnings
    ]


def _detected_language(translation: Translation, ranking: Ranking) -> Json:
    """The language that a text was translated from, with the detector's confidence in it."""
    return _detection(translation.source, dict(ranking).get(translation.source, 0))


def _detection(language: str, confidence: float) -> Json:
    return {"language": language, "confidence": round(confidence * 100.0, 1)}


@post("/detect", status_code=200)
async def detect(request: AnyRequest) -> list[Json]:
    async with _identified_form(request) as form:
        query = form.parse(LibreDetectRequest)
    (ranking,) = await gateway_of(request).detect(request, [query.q])
    if not ranking:
        return [_detection("en", 0)]
    return [_detection(language, confidence) for language, confidence in ranking]


@get("/languages")
async def languages(request: AnyRequest) -> list[LanguageInfo]:
    return list_languages(gateway_of(request).catalog)


@post("/translate_file", status_code=200)
async def translate_file(request: AnyRequest) -> Json:
    gateway = gateway_of(request)
    async with _identified_form(request) as form:
        await gateway.usage.count_request(request.user)
        pair = form.parse(LibreLanguages)
        file = form.file()
        options = Options(source=pair.source, target=pair.target)
        record = Record(owner=owner_of(request), filename=file.name, options=options)
        job = await gateway.jobs.submit(record, file.path)
    job = await _wait_or_cancel(request, job)
    if job.status != "done":
        raise BadRequest(job.error or JOB_CANCELLED)
    base_url = str(request.base_url).rstrip("/")
    name = f"{job.id}.{ticket(gateway.data, job.id)}{suffix_of(job.filename)}"
    return with_warnings({"translatedFileUrl": f"{base_url}/download_file/{name}"}, job.warnings)


async def _wait_or_cancel(request: AnyRequest, job: JobInfo) -> JobInfo:
    """Wait for the job to end. Cancel it if the caller or the server goes first: nobody could be sent its link."""
    gateway = gateway_of(request)
    jobs = gateway.jobs
    owner = owner_of(request)
    waiting = wait_for_job(
        job, lambda last: jobs.info(last.id, owner), backoff=_POLL_BACKOFF, longest_pause=_LONGEST_POLL_PAUSE
    )
    try:
        ended: JobInfo = await first_of(waiting, departure(request), gateway.end_of_grace())
    except (TimedOut, Unavailable):
        with suppress(NotFound):
            await jobs.cancel(job.id, owner)
        raise
    return ended


@get("/download_file/{name:str}")
async def download_file(request: AnyRequest, name: str) -> File:
    id, _, given_ticket = name.removesuffix(suffix_of(name)).partition(".")
    check_ticket(gateway_of(request).data, id, given_ticket)
    return await gateway_of(request).jobs.result(id, owner=None)


@get("/frontend/settings")
async def settings(request: AnyRequest) -> Json:
    gateway = gateway_of(request)
    target = next((target for model in gateway.catalog.models for _, target in model.manifest.pairs), "en")
    return {
        "charLimit": -1,  # the limit is on a request's bytes
        "frontendTimeout": 500,  # milliseconds from the last keystroke to a translation
        "apiKeys": gateway.access.needs_key,
        "keyRequired": gateway.access.needs_key,
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": list(ALL_FORMATS),
        "language": {
            "source": {"code": "auto", "name": "Auto Detect"},
            "target": {"code": target, "name": language_name(target)},
        },
    }


@post("/suggest")
async def suggest() -> None:
    raise Forbidden("/suggest is off, since suggestions are not stored. To fix a term, use a glossary.")


def shape_error(error: Exception, status: int, message: str) -> tuple[int, Json]:
    """The status and the body that LibreTranslate's clients expect of an error."""
    return _STATUSES.get(status, status), {"error": message}


def router(limits: DocumentLimits) -> Router:
    # The key may come after the file, so this much is read from anyone. Hence the smaller of the two limits.
    max_body_bytes = min(limits.max_upload_bytes, limits.max_loaded_bytes) + FORM_OVERHEAD_BYTES
    files = Router("/", route_handlers=[translate_file], request_max_body_size=max_body_bytes)
    return Router("/", route_handlers=[translate, detect, languages, files, download_file, settings, suggest])
