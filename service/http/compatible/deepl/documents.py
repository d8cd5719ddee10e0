"""Documents, which are jobs."""

import asyncio
from pathlib import PurePath

from litestar import Router, post
from litestar.response import File
from msgspec import Struct

from service.http.bodies import read_form
from service.http.compatible.deepl.choices import Choices
from service.http.compatible.replies import Json, warned
from service.http.compatible.tickets import check_ticket, ticket
from service.http.gateway import AnyRequest, gateway_of, owner_of
from tonle.documents.formats import format_of
from tonle.errors import BadRequest, Unavailable
from tonle.settings import DocumentLimits
from tonle.storage.jobs.records import JobInfo, Record

_STATUSES = {"queued": "queued", "running": "translating", "done": "done", "failed": "error", "cancelled": "error"}


class NewDocument(Choices, kw_only=True):
    filename: str = ""
    output_format: str = ""


class Handle(Struct):
    document_key: str


@post(status_code=200)
async def upload(request: AnyRequest) -> Json:
    gateway = gateway_of(request)
    await gateway.usage.count_request(request.user)
    async with read_form(request) as form:
        new, file, glossaries = form.parse(NewDocument), form.file(), gateway.glossaries(request)
        options, name = new.options(), PurePath(new.filename).name[-200:] or file.name
        if new.output_format and format_of(f"a.{new.output_format}") != format_of(name):
            raise BadRequest("output_format must be the file's own, since files are not converted. Leave it out.")
        id = await asyncio.to_thread(new.glossary, glossaries)
        terms = await asyncio.to_thread(glossaries.entries, id, options.target) if id else {}
        record = Record(owner=owner_of(request), filename=name, options=options, glossary=terms)
        job = await gateway.jobs.submit_once(record, file.path)
    return {"document_id": job.id, "document_key": ticket(gateway.data, job.id)}


@post("/{id:str}", status_code=200)
async def status(request: AnyRequest, id: str) -> Json:
    job = await _job(request, id)
    reply: Json = {"document_id": id, "status": _STATUSES[job.status]}
    if job.status == "done":
        reply["billed_characters"] = job.characters
    elif job.progress.seconds_left is not None:
        reply["seconds_remaining"] = job.progress.seconds_left
    if job.error or job.status == "cancelled":
        reply["error_message"] = job.error or "The job was cancelled. Send the file again."
    return warned(reply, job.warnings)


@post("/{id:str}/result", status_code=200)
async def result(request: AnyRequest, id: str) -> File:
    if (await _job(request, id)).status in ("queued", "running"):
        raise Unavailable("The document is not ready. Wait until its status is done.")
    return await gateway_of(request).jobs.result(id, owner_of(request))


async def _job(request: AnyRequest, id: str) -> JobInfo:
    async with read_form(request) as form:
        check_ticket(gateway_of(request).data, id, form.parse(Handle).document_key)
    return await gateway_of(request).jobs.info(id, owner_of(request))


def router(limits: DocumentLimits) -> Router:
    uploads = Router("/", route_handlers=[upload], request_max_body_size=limits.max_upload_bytes + 4096)
    return Router("/document", route_handlers=[uploads, status, result])
