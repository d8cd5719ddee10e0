"""A look at a table's columns, before its job is made."""

import asyncio
from typing import Annotated

from litestar import Router, post
from msgspec import Meta, Struct

from service.http.bodies import FORM_OVERHEAD_BYTES, Form, Upload, read_form
from service.http.children import ask_child
from service.http.gateway import AnyRequest, gateway_of, owner_of
from service.http.openapi import documented, form_operation
from tonle.charsets import stated_codec
from tonle.documents.document import Document
from tonle.documents.formats import check_at_a_glance
from tonle.documents.sandbox.previews import ColumnPreview, Preview
from tonle.errors import BadRequest, Unreadable
from tonle.languages import base_code
from tonle.options import Language
from tonle.storage.held_uploads import HeldUploads


class NewPreview(Struct, forbid_unknown_fields=True):
    target: Language
    source: Language | None = None
    encoding: Annotated[str, Meta(description="The file's encoding, such as windows-1250, if it is not UTF-8")] = ""


class TablePreview(Struct):
    upload: Annotated[str, Meta(description="Stands for the file in a job, for up to an hour")]
    columns: list[ColumnPreview]
    warnings: list[str]


@post(
    status_code=200,
    responses=documented(400, 413, 422, 429, 503, 507),
    summary="List a table's columns, with those that a job would translate",
    operation_class=form_operation(NewPreview, "file"),
)
async def add_preview(request: AnyRequest) -> TablePreview:
    gateway = gateway_of(request)
    await gateway.usage.count_request(request.user)
    async with read_form(request) as form:
        new = form.parse(NewPreview)
        file = form.file()
        if new.encoding:
            stated_codec(new.encoding)  # refuses an unknown one
        document = Document(
            file.path,
            file.name,
            target=base_code(new.target),
            source=base_code(new.source) if new.source and new.source != "auto" else None,
            encoding=new.encoding or None,
            limits=gateway.jobs.store.limits,
        )
        found = await asyncio.to_thread(check_at_a_glance, document)
        if not found.table:
            raise Unreadable(f"Only tables have columns, and {file.name} is not one. Send it to /v1/jobs.")
        preview = await ask_child(request, "tonle.documents.sandbox.preview", document, Preview, file.name)
        id = await asyncio.to_thread(_held_uploads(request).hold, file.path, file.name)
    return TablePreview(id, preview.columns, preview.warnings)


async def sent_or_held(request: AnyRequest, form: Form, upload_id: str) -> Upload:
    """The form's file, or the one that a preview holds."""
    if not upload_id:
        return form.file()
    if "file" in form.files:
        raise BadRequest("Send a file or give `upload`, and not both.")
    return Upload(*await asyncio.to_thread(_held_uploads(request).lend, upload_id))


def _held_uploads(request: AnyRequest) -> HeldUploads:
    store = gateway_of(request).jobs.store
    return HeldUploads(store.uploads, owner_of(request), store.limits.max_upload_bytes)


def router(max_upload_bytes: int) -> Router:
    largest = max_upload_bytes + FORM_OVERHEAD_BYTES
    return Router("/previews", route_handlers=[add_preview], request_max_body_size=largest)
