"""Stored glossaries."""

from typing import Annotated

from litestar import Router, delete, get, post
from msgspec import Meta, Struct
from msgspec.structs import asdict

from service.http.bodies import Form, read_form
from service.http.gateway import AnyRequest, gateway_of
from service.http.openapi import documented, form_operation
from tonle.encoding import STATE_ENCODING, decode
from tonle.errors import BadRequest
from tonle.glossary.importing import read_terms
from tonle.options import Language
from tonle.settings import MB
from tonle.storage.glossaries import Glossaries, GlossaryInfo

_ERRORS = documented(400, 404, 413, 429)
# A judgement: it bounds a file that is read whole into memory.
_MAX_UPLOAD_BYTES = 16 * MB


class NewGlossary(Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(max_length=200)] = ""
    source: Language | None = None
    target: Language | None = None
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
    summary="Store a glossary from CSV, TSV or JSON",
    operation_class=form_operation(NewGlossary, "file", json=True),
    request_max_body_size=_MAX_UPLOAD_BYTES,
)
async def add_glossary(request: AnyRequest) -> GlossaryInfo:
    gateway = gateway_of(request)
    await gateway.usage.count_request(request.user)
    async with read_form(request) as form:
        return await gateway.glossary_work(request, _add, gateway.glossaries(request), form)


def _add(glossaries: Glossaries, form: Form) -> GlossaryInfo:
    new = form.parse(NewGlossary)
    if new.entries is not None:
        return glossaries.add(new.name, new.source, new.target, new.entries, [])
    columns = _chosen_columns(new)
    file = form.file()
    text = decode(file.path.read_bytes(), file.name, new.encoding, STATE_ENCODING)
    terms = read_terms(text, new.source, new.target, columns)
    return glossaries.add(new.name or file.name, new.source, new.target, terms.entries, terms.warnings)


def _chosen_columns(new: NewGlossary) -> tuple[str, str] | None:
    if new.source_column and new.target_column:
        return new.source_column, new.target_column
    if new.source_column or new.target_column:
        raise BadRequest("Give both source_column and target_column, or neither.")
    return None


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
