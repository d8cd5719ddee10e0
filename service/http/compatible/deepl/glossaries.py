"""Stored glossaries, in DeepL's terms."""

import io
from collections.abc import Iterable
from typing import Annotated, Literal

from litestar import Router, delete, get, post
from msgspec import Meta, Struct

from service.http.bodies import read_form
from service.http.compatible.replies import Json, with_warnings
from service.http.gateway import AnyRequest, gateway_of
from service.http.routes.catalog import list_languages
from tonle.documents.io.delimited import records
from tonle.errors import BadRequest
from tonle.glossary.entries import EntryCollector, Terms, entry_fault
from tonle.languages import base_code
from tonle.options import Language
from tonle.storage.glossaries import Glossaries, GlossaryInfo
from tonle.tasks import interruptible


class DeepLGlossaryRequest(Struct):
    name: Annotated[str, Meta(max_length=200)]
    source_lang: Language
    target_lang: Language
    entries: str
    entries_format: Literal["tsv", "csv"] = "tsv"


@post("/glossaries")
async def add_glossary(request: AnyRequest) -> Json:
    gateway = gateway_of(request)
    await gateway.usage.count_request(request.user)
    async with read_form(request) as form:
        new = form.parse(DeepLGlossaryRequest)
    info = await gateway.glossary_work(request, _store, gateway.glossaries(request), new)
    return _described(info)


def _store(glossaries: Glossaries, new: DeepLGlossaryRequest) -> GlossaryInfo:
    terms = _read_terms(new)
    return glossaries.add(new.name, new.source_lang, new.target_lang, terms.entries, terms.warnings)


def _read_terms(new: DeepLGlossaryRequest) -> Terms:
    """Read the entries. A row for other languages is skipped, and a faulty or repeated one is refused."""
    collector = EntryCollector()
    source = base_code(new.source_lang)
    target = base_code(new.target_lang)
    skipped = 0
    for number, row in enumerate(interruptible(_rows(new)), 1):
        cells = [cell.strip() for cell in row]
        if not any(cells):
            continue
        if new.entries_format == "csv" and len(cells) == 4:  # a row may name its own pair of languages
            *cells, row_source, row_target = cells
            if _is_other_language(row_source, source) or _is_other_language(row_target, target):
                skipped += 1
                continue
        if len(cells) != 2:
            raise _invalid_row(number, "it is not one term and one translation")
        term, translation = cells
        if cause := entry_fault(term, translation):
            raise _invalid_row(number, cause)
        earlier = collector.add(number, term, translation)
        if earlier:
            raise _invalid_row(number, "its term is repeated")
    warnings = [f"Rows for other languages were skipped: {skipped}."] if skipped else []
    return Terms(collector.entries, warnings)


def _rows(new: DeepLGlossaryRequest) -> Iterable[list[str]]:
    """The cells of each row. Nothing is guessed here: there is no header, and TSV has no quoting."""
    lines = io.StringIO(new.entries.removeprefix("\ufeff"), newline="")
    if new.entries_format == "csv":
        return records(lines, ",")
    return (line.split("\t") for line in lines)


def _is_other_language(stated: str, wanted: str) -> bool:
    return bool(stated) and base_code(stated) != wanted


def _invalid_row(number: int, cause: str) -> BadRequest:
    return BadRequest(f"Row {number} of entries is invalid: {cause}. Correct it.")


def _described(info: GlossaryInfo) -> Json:
    reply = {
        "glossary_id": info.id,
        "name": info.name,
        "ready": True,
        "source_lang": info.source or "",
        "target_lang": info.target or "",
        "creation_time": f"{info.created_at:%Y-%m-%dT%H:%M:%S.%fZ}",  # clients need the fraction even when it is 0
        "entry_count": info.size,
    }
    return with_warnings(reply, info.warnings)


@get("/glossaries", sync_to_thread=True)
def list_glossaries(request: AnyRequest) -> Json:
    stored = gateway_of(request).glossaries(request).all()
    return {"glossaries": [_described(info) for info in stored]}


@get("/glossaries/{id:str}", sync_to_thread=True)
def get_glossary(request: AnyRequest, id: str) -> Json:
    return _described(gateway_of(request).glossaries(request).info(id))


@get("/glossaries/{id:str}/entries", media_type="text/tab-separated-values")
async def get_entries(request: AnyRequest, id: str) -> str:
    gateway = gateway_of(request)
    return await gateway.glossary_work(request, _as_tsv, gateway.glossaries(request), id)


def _as_tsv(glossaries: Glossaries, id: str) -> str:
    lines = map("\t".join, glossaries.entries(id).items())
    return "\n".join(lines)


@delete("/glossaries/{id:str}", sync_to_thread=True)
def delete_glossary(request: AnyRequest, id: str) -> None:
    gateway_of(request).glossaries(request).delete(id)


@get("/glossary-language-pairs")
async def list_pairs(request: AnyRequest) -> Json:
    sources = list_languages(gateway_of(request).catalog)
    pairs = [{"source_lang": source.code, "target_lang": target} for source in sources for target in source.targets]
    return {"supported_languages": pairs}


router = Router(
    "/", route_handlers=[add_glossary, list_glossaries, get_glossary, get_entries, delete_glossary, list_pairs]
)
