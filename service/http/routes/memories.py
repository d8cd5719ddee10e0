"""Translation memories."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Annotated

from litestar import Router, delete, get, post
from litestar.params import Parameter
from litestar.response import Stream
from msgspec import Meta, Struct
from msgspec.structs import asdict

from service.http.bodies import FORM_OVERHEAD_BYTES, Form, Upload, read_form
from service.http.children import ask_child, table_of_pairs
from service.http.downloads import download_headers
from service.http.gateway import AnyRequest, gateway_of, owner_of
from service.http.openapi import DownloadOperation, documented, form_operation
from tonle.documents.document import Document
from tonle.errors import BadRequest
from tonle.memory.entry import Entry
from tonle.memory.files.pairs import Languages, Pair, Side, is_same_language
from tonle.options import Language
from tonle.storage.memories.reports import Imported, ImportReport, ImportRequest
from tonle.storage.memories.room import check_room
from tonle.storage.memories.store import Memories, Memory, MemoryInfo, make_memory
from tonle.tasks import in_thread
from tonle.text.masking.protection import BLANK
from tonle.text.units.unit import Unit

_ERRORS = documented(400, 404, 413, 422, 429, 503, 507)
_UNMARKED_TAGS = {"object": BLANK, "break": "\n"}  # how a listing shows a tag whose markup is not known


class TextPair(Struct, forbid_unknown_fields=True):
    source: str
    target: str


class NewEntries(Struct, forbid_unknown_fields=True):
    source: Language | None = None
    target: Language | None = None
    source_column: Annotated[str, Meta(description="In a table: the header of the sources, if it is not plain")] = ""
    target_column: str = ""
    encoding: Annotated[str, Meta(description="The file's encoding, such as windows-1250, if it is not UTF-8")] = ""
    entries: Annotated[
        dict[str, str] | list[TextPair] | None, Meta(description="Source to translation, instead of a file")
    ] = None


class NewMemory(NewEntries):
    name: Annotated[str, Meta(max_length=200)] = ""


class ImportedMemory(MemoryInfo):
    added: int
    replaced: int
    unchanged: int
    skipped: int


class MemoryList(Struct):
    memories: list[MemoryInfo]


class ListedEntry(Struct):
    id: str
    source: str
    target: str


class EntryList(Struct):
    entries: list[ListedEntry]
    next: Annotated[int | None, Meta(description="The `before` of the next page, if there is one")]


def memories_of(request: AnyRequest) -> Memories:
    return Memories(gateway_of(request).data, owner_of(request))


@post(
    responses=_ERRORS,
    summary="Store a memory from TMX, XLIFF, PO, CSV, TSV, a workbook or JSON, or an empty one",
    operation_class=form_operation(NewMemory, "file", json=True),
)
async def add_memory(request: AnyRequest) -> ImportedMemory:
    memories = memories_of(request)
    await gateway_of(request).usage.count_request(request.user)
    await asyncio.to_thread(check_room, memories.folder, more_memories=1)  # which spares it the upload
    async with read_form(request) as form, _scratch(memories) as scratch:
        new = form.parse(NewMemory)
        file = _file_of(form, new)
        if is_same_language(new.source, new.target):
            raise BadRequest(f"The source and the target are both {new.source}. Give two languages.")
        languages = _stated_languages(new)
        if file:
            document = _document(request, file, new)
            asked = ImportRequest(document, languages, new.name or file.name, None, memories.folder, scratch)
            imported = await _import_file(request, asked)
        elif languages.source and languages.target:
            memory = await asyncio.to_thread(make_memory, scratch, new.name, languages.source, languages.target)
            imported = await _import_entries(request, memory, new, scratch)
        else:
            raise BadRequest("Give `source` and `target`, or a file that says its languages in the field 'file'.")
        return _reply(await asyncio.to_thread(memories.adopt, scratch / imported.id), imported.report)


@post(
    "/{id:str}/entries",
    status_code=200,
    responses=_ERRORS,
    summary="Add a file's translations to a memory, or those in JSON",
    operation_class=form_operation(NewEntries, "file", json=True),
)
async def extend_memory(request: AnyRequest, id: str) -> ImportedMemory:
    memories = memories_of(request)
    await gateway_of(request).usage.count_request(request.user)
    memory = await asyncio.to_thread(memories.open, id)
    async with read_form(request) as form, _scratch(memories) as scratch:
        new = form.parse(NewEntries)
        file = _file_of(form, new)
        stated = _stated_languages(new)
        languages = Languages(stated.source or memory.source, stated.target or memory.target)
        if not all(map(is_same_language, languages, (memory.source, memory.target))):
            raise BadRequest(f"Memory {id} is from {memory.source} to {memory.target}. Store another for {languages}.")
        if file:
            asked = ImportRequest(_document(request, file, new), languages, "", memory.folder, memories.folder, scratch)
            imported = await _import_file(request, asked)
        elif new.entries:
            imported = await _import_entries(request, memory, new, scratch)
        else:
            raise BadRequest("There is nothing to add. Send a file in the field 'file', or `entries` in JSON.")
    return _reply(await asyncio.to_thread(memories.info, id), imported.report)


@asynccontextmanager
async def _scratch(memories: Memories) -> AsyncIterator[Path]:
    """A scratch folder, which is made and removed off the event loop."""
    stack = ExitStack()
    try:
        yield await asyncio.to_thread(stack.enter_context, memories.scratch())
    finally:
        await asyncio.to_thread(stack.close)


def _stated_languages(new: NewEntries) -> Languages:
    return Languages(None if new.source == "auto" else new.source, new.target)


def _file_of(form: Form, new: NewEntries) -> Upload | None:
    if not form.files:
        return None
    if new.entries is not None or len(form.files) > 1:
        raise BadRequest("Send one file in the field 'file', or `entries`, and nothing more.")
    return form.file()


def _document(request: AnyRequest, file: Upload, new: NewEntries) -> Document:
    return table_of_pairs(request, file, new.source_column, new.target_column, new.encoding)


async def _import_file(request: AnyRequest, asked: ImportRequest) -> Imported:
    return await ask_child(request, "tonle.storage.memories.child", asked, Imported, asked.document.name)


async def _import_entries(request: AnyRequest, memory: Memory, new: NewEntries, scratch: Path) -> Imported:
    def run() -> Imported:
        from tonle.storage.memories.importing import Importer  # which the server's start need not import

        importer = Importer("`entries`", memory.folder, memories_of(request).folder, scratch)
        return Imported(memory.id, importer.add(_pairs_of(new)))

    return await gateway_of(request).glossary_work(request, run)


def _pairs_of(new: NewEntries) -> Iterator[Pair]:
    given = new.entries or []
    texts = given.items() if isinstance(given, dict) else [(pair.source, pair.target) for pair in given]
    for number, (source, target) in enumerate(texts, 1):
        yield Pair(f"Entry {number}", Side([source]), Side([target]), is_approved=True)


def _reply(info: MemoryInfo, report: ImportReport) -> ImportedMemory:
    fields = asdict(info) | asdict(report)
    fields["warnings"] = info.warnings + report.warnings
    return ImportedMemory(**fields)


@get(responses=_ERRORS, summary="List the memories")
async def list_memories(request: AnyRequest) -> MemoryList:
    return MemoryList(await in_thread("lists of memories", memories_of(request).all))


@get("/{id:str}", responses=_ERRORS, summary="Describe a memory", sync_to_thread=True)
def get_memory(request: AnyRequest, id: str) -> MemoryInfo:
    return memories_of(request).info(id)


@get("/{id:str}/entries", responses=_ERRORS, summary="List or search a memory's entries, the newest first")
async def list_entries(
    request: AnyRequest,
    id: str,
    search: Annotated[str, Parameter(max_length=200, description="Text in the source or the translation")] = "",
    limit: Annotated[int, Parameter(ge=1, le=1000)] = 100,
    before: Annotated[int | None, Parameter(ge=1, le=2**62, description="The `next` of the page before")] = None,
) -> EntryList:
    def read() -> EntryList:
        page = memories_of(request).open(id).page(limit, before, search)
        return EntryList([_listed(entry_id, entry) for entry_id, entry in page.entries.items()], page.next)

    return await gateway_of(request).glossary_work(request, read)


def _listed(entry_id: str, entry: Entry) -> ListedEntry:
    markup = dict(entry.markup)

    def written(unit: Unit) -> str:
        return "".join(
            part if isinstance(part, str) else markup.get(part) or _UNMARKED_TAGS.get(part.kind, "") for part in unit
        )

    return ListedEntry(entry_id, written(entry.source), written(entry.target))


@delete("/{id:str}/entries/{entry:str}", responses=_ERRORS, summary="Delete an entry", sync_to_thread=True)
def delete_entry(request: AnyRequest, id: str, entry: str) -> None:
    memories_of(request).open(id).remove(entry)


@get(
    "/{id:str}/export",
    responses=_ERRORS,
    summary="Download a memory as TMX",
    media_type="application/x-tmx+xml",
    operation_class=DownloadOperation,
)
async def export_memory(request: AnyRequest, id: str) -> Stream:
    def start() -> Iterator[bytes]:
        from tonle.memory.files.export import write_tmx  # which the server's start need not import

        memory = memories_of(request).open(id)
        memory.page(1)  # so that a damaged one is refused before the reply has begun
        return write_tmx(memory.source, memory.target, memory.batches())

    async def stream(blocks: Iterator[bytes]) -> AsyncIterator[bytes]:
        while block := await in_thread("exports", next, blocks, b""):
            yield block

    blocks = await in_thread("exports", start)
    return Stream(stream(blocks), media_type="application/x-tmx+xml", headers=download_headers(f"{id}.tmx"))


@delete("/{id:str}", responses=_ERRORS, summary="Delete a memory", sync_to_thread=True)
def delete_memory(request: AnyRequest, id: str) -> None:
    memories_of(request).delete(id)


def router(max_upload_bytes: int) -> Router:
    handlers = [add_memory, extend_memory, list_memories, get_memory, list_entries, export_memory]
    handlers += [delete_entry, delete_memory]
    return Router("/memories", route_handlers=handlers, request_max_body_size=max_upload_bytes + FORM_OVERHEAD_BYTES)
