"""Stored glossaries, in the terms of DeepL's /v2, where each has one pair of languages."""

from typing import Annotated

from litestar import Router, delete, get, post
from msgspec import Meta

from service.http.compatible.deepl.entries import DeepLDictionary, as_tsv, read_terms
from service.http.compatible.deepl.keys import identified_form, require_deepl_key
from service.http.compatible.replies import Json, with_warnings
from service.http.gateway import AnyRequest, gateway_of
from service.http.routes.catalog import list_languages
from tonle.storage.dictionaries import DictionaryInfo
from tonle.storage.glossaries import Glossaries, GlossaryInfo

GlossaryName = Annotated[str, Meta(max_length=200)]


class DeepLGlossaryRequest(DeepLDictionary, kw_only=True):
    name: GlossaryName


@post("/glossaries")
async def add_glossary(request: AnyRequest) -> Json:
    gateway = gateway_of(request)
    async with identified_form(request, count=True) as form:
        new = form.parse(DeepLGlossaryRequest)
    info = await gateway.glossary_work(request, _store, gateway.glossaries(request), new)
    return _described(info)


def _store(glossaries: Glossaries, new: DeepLGlossaryRequest) -> GlossaryInfo:
    terms = read_terms(new)
    return glossaries.add(new.name, new.source_lang, new.target_lang, terms.entries, terms.warnings)


def summary_of(info: GlossaryInfo) -> Json:
    """What both versions of the API say of a glossary."""
    reply = {
        "glossary_id": info.id,
        "name": info.name,
        "creation_time": f"{info.created_at:%Y-%m-%dT%H:%M:%S.%fZ}",  # clients need the fraction even when it is 0
    }
    return with_warnings(reply, info.warnings)


def dictionary_summary(dictionary: GlossaryInfo | DictionaryInfo) -> Json:
    return {
        "source_lang": dictionary.source or "",
        "target_lang": dictionary.target or "",
        "entry_count": dictionary.size,
    }


def _described(info: GlossaryInfo) -> Json:
    return summary_of(info) | dictionary_summary(info) | {"ready": True}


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
    return as_tsv(glossaries.entries(id))


@delete("/glossaries/{id:str}", sync_to_thread=True)
def delete_glossary(request: AnyRequest, id: str) -> None:
    gateway_of(request).glossaries(request).delete(id)


@get("/glossary-language-pairs")
async def list_pairs(request: AnyRequest) -> Json:
    sources = list_languages(gateway_of(request).catalog)
    pairs = [{"source_lang": source.code, "target_lang": target} for source in sources for target in source.targets]
    return {"supported_languages": pairs}


_WITHOUT_BODY = [list_glossaries, get_glossary, get_entries, delete_glossary, list_pairs]
router = Router(
    "/", route_handlers=[add_glossary, Router("/", route_handlers=_WITHOUT_BODY, before_request=require_deepl_key)]
)
