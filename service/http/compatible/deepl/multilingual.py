"""Stored glossaries, in the terms of DeepL's /v3: each has a dictionary for each pair of languages, and can change."""

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

from litestar import Router, delete, get, patch, post, put
from msgspec import Meta, Struct

from service.http.bodies import Form, read_fields
from service.http.compatible.deepl.entries import DeepLDictionary, as_tsv, read_terms
from service.http.compatible.deepl.glossaries import GlossaryName, delete_glossary, dictionary_summary, summary_of
from service.http.compatible.replies import Json, with_warnings
from service.http.gateway import AnyRequest, gateway_of
from tonle.errors import BadRequest, NotFound
from tonle.options import Language
from tonle.storage.dictionaries import Dictionaries, DictionaryInfo, LanguagePair, language_pair
from tonle.storage.glossaries import Glossaries, GlossaryInfo, check_entries

T = TypeVar("T")

_DICTIONARY_FIELD = re.compile(r"dictionaries\[(?P<index>\d+)\]\.(?P<name>\w+)")  # dictionaries[0].source_lang


class DeepLNewGlossary(Struct):
    name: GlossaryName
    dictionaries: Annotated[list[DeepLDictionary], Meta(min_length=1)]


class DeepLGlossaryChange(Struct):
    name: GlossaryName = ""
    dictionaries: list[DeepLDictionary] = []


class DeepLPair(Struct):
    source_lang: Language
    target_lang: Language


async def _answer(request: AnyRequest, kind: type[T], work: Callable[[Glossaries, T], Json]) -> Json:
    """Read the request's fields, and do its work in the key's thread for glossaries."""
    gateway = gateway_of(request)
    await gateway.usage.count_request(request.user)
    form = await read_fields(request)
    _gather_dictionaries(form)
    return await gateway.glossary_work(request, work, gateway.glossaries(request), form.parse(kind))


def _gather_dictionaries(form: Form) -> None:
    """Make a list of the dictionaries that DeepL's Node, Java and .NET clients spread over a form's fields."""
    by_index: dict[str, Json] = {}
    for name, value in form.fields.items():
        if field := _DICTIONARY_FIELD.fullmatch(name):
            by_index.setdefault(field["index"], {})[field["name"]] = value
    if by_index:
        form.fields["dictionaries"] = list(by_index.values())


def _read_dictionaries(sent: list[DeepLDictionary]) -> tuple[Dictionaries, list[str]]:
    """The entries for each pair of languages, and the warnings."""
    dictionaries: Dictionaries = {}
    warnings = []
    for dictionary in sent:
        pair = language_pair(dictionary.source_lang, dictionary.target_lang)
        if pair in dictionaries:
            raise BadRequest(f"There are two dictionaries from {pair[0]} to {pair[1]}. Send their entries as one.")
        terms = read_terms(dictionary)
        check_entries(terms.entries)
        dictionaries[pair] = terms.entries
        warnings += terms.warnings
    return dictionaries, warnings


def _described(info: GlossaryInfo) -> Json:
    return summary_of(info) | {"dictionaries": [dictionary_summary(each) for each in info.dictionaries]}


def _no_dictionary(id: str, pair: LanguagePair) -> NotFound:
    return NotFound(f"Glossary {id} has no dictionary from {pair[0]} to {pair[1]}. GET /v3/glossaries lists them.")


@post("/glossaries")
async def add_glossary(request: AnyRequest) -> Json:
    def add(glossaries: Glossaries, new: DeepLNewGlossary) -> Json:
        dictionaries, warnings = _read_dictionaries(new.dictionaries)
        return _described(glossaries.add_multilingual(new.name, dictionaries, warnings))

    return await _answer(request, DeepLNewGlossary, add)


@get("/glossaries", sync_to_thread=True)
def list_glossaries(request: AnyRequest) -> Json:
    stored = gateway_of(request).glossaries(request).all()
    return {"glossaries": [_described(info) for info in stored]}


@get("/glossaries/{id:str}", sync_to_thread=True)
def get_glossary(request: AnyRequest, id: str) -> Json:
    return _described(gateway_of(request).glossaries(request).info(id))


@patch("/glossaries/{id:str}")
async def change_glossary(request: AnyRequest, id: str) -> Json:
    """Rename a glossary, or add entries to it. A term that it has gets the new translation."""

    def change(glossaries: Glossaries, asked: DeepLGlossaryChange) -> Json:
        added, warnings = _read_dictionaries(asked.dictionaries)
        info = glossaries.change(id, partial(_merge, added), asked.name)
        return with_warnings(_described(info), warnings)

    return await _answer(request, DeepLGlossaryChange, change)


def _merge(added: Dictionaries, stored: Dictionaries) -> None:
    for pair, entries in added.items():
        stored.setdefault(pair, {}).update(entries)


@put("/glossaries/{id:str}/dictionaries")
async def replace_dictionary(request: AnyRequest, id: str) -> Json:
    def replace(glossaries: Glossaries, sent: DeepLDictionary) -> Json:
        new, warnings = _read_dictionaries([sent])
        glossaries.change(id, lambda stored: stored.update(new))
        ((pair, entries),) = new.items()
        return with_warnings(dictionary_summary(DictionaryInfo(*pair, len(entries))), warnings)

    return await _answer(request, DeepLDictionary, replace)


@delete("/glossaries/{id:str}/dictionaries")
async def delete_dictionary(request: AnyRequest, id: str) -> None:
    def remove(glossaries: Glossaries, asked: DeepLPair) -> Json:
        pair = language_pair(asked.source_lang, asked.target_lang)

        def edit(stored: Dictionaries) -> None:
            if pair not in stored:
                raise _no_dictionary(id, pair)
            del stored[pair]

        return _described(glossaries.change(id, edit))

    await _answer(request, DeepLPair, remove)


@get("/glossaries/{id:str}/entries")
async def get_entries(request: AnyRequest, id: str) -> Json:
    def read(glossaries: Glossaries, asked: DeepLPair) -> Json:
        source, target = language_pair(asked.source_lang, asked.target_lang)
        stored = glossaries.info(id).dictionaries
        if not any(each.source in (source, None) and each.target in (target, None) for each in stored):
            raise _no_dictionary(id, (source, target))
        entries = as_tsv(glossaries.entries(id, target, source))
        return {
            "dictionaries": [
                {"source_lang": source, "target_lang": target, "entries": entries, "entries_format": "tsv"}
            ]
        }

    return await _answer(request, DeepLPair, read)


_HANDLERS = [add_glossary, list_glossaries, get_glossary, change_glossary, delete_glossary]
router = Router("/", route_handlers=[*_HANDLERS, replace_dictionary, delete_dictionary, get_entries])
