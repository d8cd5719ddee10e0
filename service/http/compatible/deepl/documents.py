"""Documents, which are jobs."""

import asyncio
from pathlib import PurePath

from litestar import Router, post
from litestar.response import File
from msgspec import UNSET, Struct

from service.http.bodies import FORM_OVERHEAD_BYTES, LONGEST_FILENAME
from service.http.compatible.deepl.keys import identified_form
from service.http.compatible.deepl.parameters import DeepLParameters
from service.http.compatible.replies import JOB_CANCELLED, Json, with_warnings
from service.http.compatible.tickets import check_ticket, ticket
from service.http.gateway import AnyRequest, gateway_of, owner_of
from tonle.documents.conversions import conversion_for
from tonle.errors import Unavailable
from tonle.settings import DocumentLimits
from tonle.storage.jobs.records import JobInfo, Record
from tonle.storage.jobs.waiting import is_unfinished

# A job's statuses in DeepL's words.
_STATUSES = {"queued": "queued", "running": "translating", "done": "done", "failed": "error", "cancelled": "error"}


class DeepLDocumentRequest(DeepLParameters, kw_only=True):
    filename: str = ""
    output_format: str = ""


class DeepLDocumentKey(Struct):
    document_key: str


@post(status_code=200)
async def upload(request: AnyRequest) -> Json:
    gateway = gateway_of(request)
    async with identified_form(request, count=True) as form:
        new = form.parse(DeepLDocumentRequest)
        file = form.file()
        options = new.options()
        name = PurePath(new.filename).name[-LONGEST_FILENAME:] or file.name
        conversion = conversion_for(name, new.output_format) or UNSET
        glossaries = gateway.glossaries(request)
        glossary = await asyncio.to_thread(new.checked_glossary, glossaries)
        terms = {}
        if glossary:
            terms = await gateway.glossary_work(
                request, glossaries.entries, glossary.id, options.target, options.source
            )
        memory = new.translation_memory_id or UNSET
        record = Record(owner=owner_of(request), filename=name, options=options, glossary=terms, memory=memory)
        record.output_format = conversion
        job = await gateway.jobs.submit_once(record, file.path)
    return {"document_id": job.id, "document_key": ticket(gateway.data, job.id)}


@post("/{id:str}", status_code=200)
async def status(request: AnyRequest, id: str) -> Json:
    job = await _job(request, id)
    reply: Json = {"document_id": id, "status": _STATUSES[job.status]}
    if job.status == "done":
        reply["billed_characters"] = job.billed_characters or 0
    elif job.progress.seconds_left is not None:
        reply["seconds_remaining"] = job.progress.seconds_left
    if job.error or job.status == "cancelled":
        reply["error_message"] = job.error or JOB_CANCELLED
    return with_warnings(reply, job.warnings)


@post("/{id:str}/result", status_code=200)
async def result(request: AnyRequest, id: str) -> File:
    job = await _job(request, id)
    if is_unfinished(job):
        raise Unavailable("The document is not ready. Wait until its status is done.")
    return await gateway_of(request).jobs.result(id, owner_of(request))


async def _job(request: AnyRequest, id: str) -> JobInfo:
    """The job, if the request has its `document_key`."""
    async with identified_form(request) as form:
        check_ticket(gateway_of(request).data, id, form.parse(DeepLDocumentKey).document_key)
    return await gateway_of(request).jobs.info(id, owner_of(request))


def router(limits: DocumentLimits) -> Router:
    uploads = Router("/", route_handlers=[upload], request_max_body_size=limits.max_upload_bytes + FORM_OVERHEAD_BYTES)
    return Router("/document", route_handlers=[uploads, status, result])
