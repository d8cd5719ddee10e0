"""Document jobs."""

from typing import Annotated

from litestar import Response, Router, delete, get, post
from litestar.params import Parameter
from litestar.response import File
from msgspec import UNSET, Meta, Struct

from service.http.bodies import FORM_OVERHEAD_BYTES, decode_json, read_form
from service.http.gateway import AnyRequest, gateway_of, owner_of
from service.http.openapi import DownloadOperation, documented, form_operation
from service.http.routes.previews import sent_or_held
from tonle.charsets import stated_codec
from tonle.documents.conversions import conversion_for
from tonle.documents.formats import format_of
from tonle.errors import BadRequest
from tonle.glossary.entries import check_lengths
from tonle.glossary.matching import compile_glossary
from tonle.options import Options
from tonle.storage.jobs.records import JobInfo, Record
from tonle.storage.jobs.store import BY_CONTENT
from tonle.tasks import lane

_ERRORS = documented(400, 404, 409, 413, 422, 429, 503, 507)
_BY_CONTENT_KEY = "by-content"  # the Idempotency-Key of a caller who sends the same file twice only by accident


class NewJob(Options, kw_only=True):
    glossary: Annotated[str, Meta(description="A stored glossary's id, or a JSON object of term to translation")] = ""
    memory: Annotated[str, Meta(description="A translation memory's id. It also gets the job's corrections")] = ""
    columns: Annotated[str | list[str], Meta(description="For tables: the columns to translate, by name or number")] = (
        ""
    )
    beside: Annotated[
        bool, Meta(description="For tables: keep the originals, and add columns for the translations")
    ] = False
    usual_source: Annotated[
        str, Meta(max_length=35, description="With source=auto: the file's main language, as for a dataset's shards")
    ] = ""
    optional_columns: Annotated[bool, Meta(description="For tables: pass over `columns` that the file lacks")] = False
    confidence: Annotated[bool, Meta(description="For tables: add a column with each row's confidence")] = False
    encoding: Annotated[str, Meta(description="The file's encoding, such as windows-1250, if it is not UTF-8")] = ""
    output_format: Annotated[str, Meta(description="For a PDF: docx gives an editable Word file instead")] = ""
    format: Annotated[str, Meta(description="The file's type, such as html, if its name does not say")] = ""
    callback_url: Annotated[str, Meta(description="Is sent a signed message when the job ends")] = ""
    upload: Annotated[str, Meta(description="A preview's `upload`, instead of the file")] = ""


class JobList(Struct):
    jobs: list[JobInfo]


@post(
    status_code=202,
    responses=_ERRORS,
    summary="Upload a file to translate",
    operation_class=form_operation(NewJob, "file", "previous", without=("alternatives",)),
)
async def add_job(
    request: AnyRequest, key: Annotated[str | None, Parameter(header="Idempotency-Key", required=False)] = None
) -> Response[JobInfo]:
    gateway = gateway_of(request)
    await gateway.usage.count_request(request.user)
    if not key:  # a repeat needs no room
        await gateway.jobs.check_room(owner_of(request))
    async with read_form(request) as form:
        new = form.parse(NewJob)
        file = await sent_or_held(request, form, new.upload)
        new.check(gateway.limits)
        if new.alternatives:
            raise BadRequest("A document has room for one translation. Leave `alternatives` out.")
        if new.encoding:
            stated_codec(new.encoding)  # refuses an unknown one before there is a job
        if new.callback_url:
            gateway.callback_hosts.checked(new.callback_url)
        terms = await _glossary_terms(request, new)
        record = Record(
            owner=owner_of(request),
            filename=_filename(file.name, new.format),
            options=Options(**{name: getattr(new, name) for name in Options.__struct_fields__}),
            glossary=terms,
            memory=new.memory or UNSET,
            columns=_columns(new.columns),
            beside=new.beside,
            usual_source=new.usual_source or UNSET,
            optional_columns=new.optional_columns or UNSET,
            confidence=new.confidence or UNSET,
            encoding=new.encoding or UNSET,
            output_format=conversion_for(_filename(file.name, new.format), new.output_format) or UNSET,
            callback_url=new.callback_url or UNSET,
        )
        previous = form.files["previous"].path if "previous" in form.files else None
        info = await gateway.jobs.submit(record, file.path, previous, BY_CONTENT if key == _BY_CONTENT_KEY else key)
    return Response(info, status_code=202, headers={"Location": f"/v1/jobs/{info.id}"})


async def _glossary_terms(request: AnyRequest, new: NewJob) -> dict[str, str]:
    """The terms of the job's glossary, which is inline JSON or a stored glossary's id."""
    if not new.glossary:
        return {}
    gateway = gateway_of(request)
    if new.glossary.removeprefix("\ufeff").lstrip().startswith("{"):
        terms = decode_json(new.glossary.encode(), dict[str, str])
        check_lengths(terms)
        await gateway.glossary_work(request, compile_glossary, terms)  # refuses faulty entries before there is a job
        return terms
    return await gateway.glossary_work(
        request, gateway.glossaries(request).entries, new.glossary, new.target, new.source
    )


def _filename(name: str, format_name: str) -> str:
    """The file's name. If that does not tell its format, the suffix of `format_name` is added."""
    if format_of(name) or not format_name:
        return name
    suffix = ".txt" if format_name == "text" else f".{format_name.lower().lstrip('.')}"
    return name + suffix if format_of(f"a{suffix}") else name


def _columns(given: str | list[str]) -> list[str]:
    """The columns in a field that is repeated, holds a JSON list, or names one column."""
    if isinstance(given, list):
        return given
    if given.removeprefix("\ufeff").startswith('["'):
        return decode_json(given.encode(), list[str])
    return [given] if given else []


@get(responses=_ERRORS, summary="List jobs, the newest first")
async def list_jobs(
    request: AnyRequest,
    limit: Annotated[int, Parameter(ge=1, le=1000)] = 100,
    before: Annotated[str | None, Parameter(description="The last id of the page before", required=False)] = None,
) -> JobList:
    async with lane("lists"):  # each reads many files, in the threads that a job's status needs too
        return JobList(await gateway_of(request).jobs.newest(owner_of(request), before, limit))


@get("/{id:str}", responses=_ERRORS, summary="A job's status and progress")
async def get_job(request: AnyRequest, id: str) -> JobInfo:
    return await gateway_of(request).jobs.info(id, owner_of(request))


@get("/{id:str}/result", responses=_ERRORS, summary="Download the translated file", operation_class=DownloadOperation)
async def get_result(request: AnyRequest, id: str) -> File:
    return await gateway_of(request).jobs.result(id, owner_of(request))


@post("/{id:str}/cancel", status_code=200, responses=_ERRORS, summary="Cancel a job that has not finished")
async def cancel_job(request: AnyRequest, id: str) -> JobInfo:
    return await gateway_of(request).jobs.cancel(id, owner_of(request))


@delete("/{id:str}", responses=_ERRORS, summary="Delete a job and its files")
async def delete_job(request: AnyRequest, id: str) -> None:
    await gateway_of(request).jobs.delete(id, owner_of(request))


def router(max_upload_bytes: int) -> Router:
    handlers = [add_job, list_jobs, get_job, get_result, cancel_job, delete_job]
    return Router("/jobs", route_handlers=handlers, request_max_body_size=max_upload_bytes + FORM_OVERHEAD_BYTES)
