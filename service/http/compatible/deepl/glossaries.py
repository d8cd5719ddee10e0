"""Stored glossaries, in DeepL's terms."""

import asyncio
import io
from typing import Annotated, Literal

from litestar import Router, delete, get, post
from msgspec import Meta, Struct

from service.http.bodies import read_form
from service.http.compatible.replies import Json, warned
from service.http.gateway import AnyRequest, gateway_of
from service.http.routes.catalog import list_languages
from tonle.documents.io.delimited import records
from tonle.errors import BadRequest
from tonle.glossary.matching import fault
from tonle.languages import base_code
from tonle.options import Language
from tonle.storage.glossaries import GlossaryInfo


class NewGlossary(Struct):
    name: Annotated[str, Meta(max_length=200)]
    source_lang: Language
    target_lang: Language
    entries: str
    entries_format: Literal["tsv", "csv"] = "tsv"


@post("/glossaries")
async def add(request: AnyRequest) -> Json:
    async with read_form(request) as form:
        new, glossaries = form.parse(NewGlossary), gateway_of(request).glossaries(request)
    return _described(
        await asyncio.to_thread(lambda: glossaries.add(new.name, new.source_lang, new.target_lang, *_entries(new)))
    )


def _entries(new: NewGlossary) -> tuple[dict[str, str], list[str]]:
    """The terms and the warnings. Nothing is guessed here: there is no header, and TSV has no quoting."""
    lines, is_csv = io.StringIO(new.entries.removeprefix("\ufeff"), newline=""), new.entries_format == "csv"
    entries, others, pair = {}, 0, [base_code(new.source_lang), base_code(new.target_lang)]
    for number, row in enumerate(records(lines, ",") if is_csv else (line.split("\t") for line in lines), 1):
        if not any(cells := [cell.strip() for cell in row]):
            continue
        if is_csv and len(cells) == 4:  # a row may name its own pair of languages
            if any(code and base_code(code) != own for code, own in zip(cells[2:], pair, strict=True)):
                others += 1
                continue
            del cells[2:]
        cause = fault(*cells) if len(cells) == 2 else "it is not one term and one translation"
        if cause or cells[0] in entries:
            raise BadRequest(f"Row {number} of entries is invalid: {cause or 'its term is repeated'}. Correct it.")
        entries[cells[0]] = cells[1]
    return entries, [f"Rows for other languages were skipped: {others}."] if others else []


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
    return warned(reply, info.warnings)


@get("/glossaries", sync_to_thread=True)
def listing(request: AnyRequest) -> Json:
    return {"glossaries": [*map(_described, gateway_of(request).glossaries(request).all())]}


@get("/glossaries/{id:str}", sync_to_thread=True)
def one(request: AnyRequest, id: str) -> Json:
    return _described(gateway_of(request).glossaries(request).info(id))


@get("/glossaries/{id:str}/entries", media_type="text/tab-separated-values", sync_to_thread=True)
def entries(request: AnyRequest, id: str) -> str:
    return "\n".join(map("\t".join, gateway_of(request).glossaries(request).entries(id).items()))


@delete("/glossaries/{id:str}", sync_to_thread=True)
def remove(request: AnyRequest, id: str) -> None:
    gateway_of(request).glossaries(request).delete(id)


@get("/glossary-language-pairs")
async def pairs(request: AnyRequest) -> Json:
    languages = list_languages(gateway_of(request).catalog)
    found = [{"source_lang": each.code, "target_lang": target} for each in languages for target in each.targets]
    return {"supported_languages": found}


router = Router("/", route_handlers=[add, listing, one, entries, remove, pairs])
