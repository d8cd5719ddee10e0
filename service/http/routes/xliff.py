"""A job as bilingual XLIFF, for translators who have their own tools."""

from typing import Annotated

from litestar import Router, get, post
from litestar.response import Stream
from msgspec import Meta, Struct

from service.http.bodies import FORM_OVERHEAD_BYTES, read_form
from service.http.downloads import download_headers
from service.http.gateway import AnyRequest, gateway_of, owner_of
from service.http.openapi import DownloadOperation, documented, form_operation
from tonle.review.xliff_export import xliff_of
from tonle.review.xliff_import import XliffReport, import_xliff
from tonle.storage.jobs.job import Job

_MEDIA_TYPE = "application/xliff+xml"


class ReturnedXliff(Struct, forbid_unknown_fields=True):
    overwrite: Annotated[bool, Meta(description="Also replace corrections that were made since the download")] = False


async def _reviewed_job(request: AnyRequest, id: str) -> Job:
    return await gateway_of(request).jobs.review(id, owner_of(request), lambda job: job)


@get(
    responses=documented(400, 404, 409, 503),
    media_type=_MEDIA_TYPE,
    summary="Download a job as bilingual XLIFF",
    operation_class=DownloadOperation,
)
async def get_xliff(request: AnyRequest, id: str) -> Stream:
    job = await _reviewed_job(request, id)
    name = f"{job.summary.filename}.{job.summary.options.target}.xlf"
    return Stream(xliff_of(job), media_type=_MEDIA_TYPE, headers=download_headers(name))


@post(
    status_code=200,
    responses=documented(400, 404, 409, 413, 422, 429, 503, 507),
    operation_class=form_operation(ReturnedXliff, "file"),
    summary="Send the corrected XLIFF back",
)
async def return_xliff(request: AnyRequest, id: str) -> XliffReport:
    await gateway_of(request).usage.count_request(request.user)
    job = await _reviewed_job(request, id)
    async with read_form(request) as form:
        file = form.file()
        return await import_xliff(job, file.path, file.name, form.parse(ReturnedXliff).overwrite)


def router(max_loaded_bytes: int) -> Router:
    largest = max_loaded_bytes + FORM_OVERHEAD_BYTES
    return Router("/jobs/{id:str}/xliff", route_handlers=[get_xliff, return_xliff], request_max_body_size=largest)
