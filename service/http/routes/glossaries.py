"""Stored glossaries."""

from typing import Annotated

from litestar import Router, delete, get, post
from msgspec import Meta, Struct
from msgspec.structs import asdict

from service.http.bodies import Upload, read_form
from service.http.children import ask_child, table_of_pairs
from service.http.gateway import AnyRequest, gateway_of
from service.http.openapi import documented, form_operation
from tonle.errors import BadRequest, Unreadable
from tonle.glossary.uploads import MOST_BYTES, GlossaryRequest, UploadedGlossary
from tonle.options import Language
from tonle.storage.glossaries import Glossaries, GlossaryInfo

_ERRORS = documented(400, 404, 413, 429, 503)


class NewGlossary(Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(max_length=200)] = ""
    source: Language | None = None
    target: Language | None = None
    prefer_headers: Annotated[bool, Meta(description="Take the file's own languages, if it lacks those given")] = False
    source_column: Annotated[str, Meta(description="The header of the terms, if it is not plain which")] | None = None
    target_column: str | None = None
    encoding: Annotated[str, Meta(description="The file's encoding, such as windows-1250, if it is not UTF-8")] = ""
    entries: Annotated[dict[str, str], Meta(description="Term to translation, instead of a file")] | None = None


class GlossaryList(Struct):
    glossaries: list[GlossaryInfo]


class GlossaryDetail(GlossaryInfo, kw_only=True):
    entries: dict[str, str]


@post(
    responses=_ERRORS,
    summary="Store a glossary from CSV, TSV, a workbook or JSON",
    operation_class=form_operation(NewGlossary, "file", json=True),
    request_max_body_size=MOST_BYTES,
)
async def add_glossary(request: AnyRequest) -> GlossaryInfo:
    gateway = gateway_of(request)
    await gateway.usage.count_request(request.user)
    add = gateway.glossaries(request).add
    async with read_form(request) as form:
        new = await gateway.glossary_work(request, form.parse, NewGlossary)
        if new.entries is not None:
            return await gateway.glossary_work(request, add, new.name, new.source, new.target, new.entries, [])
        file = form.file()
        read = await _read_file(request, file, new)
    name = new.name or file.name
    return await gateway.glossary_work(request, add, name, read.source, read.target, read.entries, read.warnings)


async def _read_file(request: AnyRequest, file: Upload, new: NewGlossary) -> UploadedGlossary:
    document = table_of_pairs(request, file, new.source_column, new.target_column, new.encoding)
    asked = GlossaryRequest(document, new.source, new.target, new.prefer_headers)
    try:
        return await ask_child(request, "tonle.memory.files.glossary", asked, UploadedGlossary, file.name)
    except Unreadable as error:  # a faulty glossary has one status, however it is sent
        raise BadRequest(str(error)) from None


@get(responses=_ERRORS, summary="List the glossaries", sync_to_thread=True)
def list_glossaries(request: AnyRequest) -> GlossaryList:
    return GlossaryList(gateway_of(request).glossaries(request).all())


@get("/{id:str}", responses=_ERRORS, summary="A glossary with its entries")
async def get_glossary(request: AnyRequest, id: str) -> GlossaryDetail:
    gateway = gateway_of(request)
    return await gateway.glossary_work(request, _detail, gateway.glossaries(request), id)


def _detail(glossaries: Glossaries, id: str) -> GlossaryDetail:
    return GlossaryDetail(**asdict(glossaries.info(id)), entries=glossaries.entries(id))


@delete("/{id:str}", responses=_ERRORS, summary="Delete a glossary", sync_to_thread=True)
def delete_glossary(request: AnyRequest, id: str) -> None:
    gateway_of(request).glossaries(request).delete(id)


router = Router("/glossaries", route_handlers=[add_glossary, list_glossaries, get_glossary, delete_glossary])
