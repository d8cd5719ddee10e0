"""The Python API, for async code. `blocking.Translator` runs this for all other code."""

import asyncio
import logging
import os
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self, overload
from urllib.parse import quote

import msgspec
from tqdm.auto import tqdm

from tonle.client.connection import Address, Connection
from tonle.client.datasets.planning import plan_in_stores
from tonle.client.datasets.stores import StorageOptions, Stores, open_stores
from tonle.client.files.planning import PlannedFile, with_output_format
from tonle.client.files.running import make_results
from tonle.client.files.task import Task
from tonle.client.memories import Memories, Memory, MemoryFiles, Translations
from tonle.client.private_server import PrivateServer
from tonle.client.results import FileResult, FileResults, Glossary, Translation
from tonle.client.texts import TextStream
from tonle.documents.document import Document
from tonle.errors import BadRequest, Unreadable
from tonle.glossary.uploads import GlossaryRequest
from tonle.settings import Hardware

log = logging.getLogger(__name__)
AnyPath = str | os.PathLike[str]

_PATIENCE = 120.0  # seconds. A judgement: a server restarts, and a key's rate is renewed, within a minute


class _Glossaries(msgspec.Struct):
    glossaries: list[Glossary]


class AsyncTranslator:
    """Translates with a `model` that it loads, or on the server at `url`. docs/python.md describes it."""

    def __init__(
        self,
        model: AnyPath | Sequence[AnyPath] | None = None,
        *,
        url: str | None = None,
        key: str | None = None,
        patience: float = _PATIENCE,
        **hardware: Any,
    ) -> None:
        models = [model] if isinstance(model, str | os.PathLike) else list(model or [])
        self._patience = patience
        self._server: PrivateServer | None = None
        self.connection: Connection | None = None
        self._defaults: dict[str, Any] = {}
        self._memory_files = MemoryFiles()
        if key and not url:
            raise TypeError("A `key` is for a server. Give its `url` too.")
        if not url:
            self._server = PrivateServer([os.fspath(each) for each in models] or ["netra"], Hardware(**hardware))
        elif hardware or len(models) > 1:
            raise TypeError("With `url`, the server has chosen its models and hardware. Name at most one `model`.")
        else:
            self.connection = Connection(Address(url, key and key.strip()), patience)
            self._defaults = {"model": os.fspath(models[0])} if models else {}

    async def connect(self) -> Connection:
        """Wait until its own models are loaded. Every call does this."""
        if not self.connection:
            assert self._server
            launched = await asyncio.to_thread(self._server.wait_until_ready)
            address = Address(launched.url, launched.key, is_private=True)
            self.connection = self.connection or Connection(address, self._patience)
        return self.connection

    @overload
    async def translate(self, text: str, target: str, **options: Any) -> Translation: ...

    @overload
    async def translate(
        self, text: Iterable[str] | AsyncIterable[str], target: str, **options: Any
    ) -> list[Translation]: ...

    async def translate(
        self, text: Iterable[str] | AsyncIterable[str], target: str, **options: Any
    ) -> Translation | list[Translation]:
        """Translate a text, or several."""
        if isinstance(text, str):
            (translation,) = await self.translate([text], target, **options)
            return translation
        return [translation async for translation in self.stream(text, target, **options)]

    async def stream(
        self, texts: Iterable[str] | AsyncIterable[str], target: str, *, progress: bool = False, **options: Any
    ) -> AsyncIterator[Translation]:
        """Translate any number of texts in order, reading only a little ahead."""
        check_texts(texts)
        options = await self.with_memory_id(target, options)
        stream = TextStream(await self.connect(), self.fields(target, options), asyncio.ensure_future)
        with progress_bar(texts, progress) as advance:
            try:
                async for text in _as_async(texts):
                    for request in stream.add(text):
                        for translation in advance(await request):
                            yield translation
                for request in stream.finish():
                    for translation in advance(await request):
                        yield translation
            finally:
                stream.cancel()

    async def translate_file(
        self, path: AnyPath, target: str, out: AnyPath | None = None, **options: Any
    ) -> FileResult:
        """Translate a file into `out`, or by default beside itself."""
        (result,) = await self._translate_paths([path], target, out, takes_folders=False, **options)
        if result.error:
            raise result.error
        return result

    async def translate_files(
        self, paths: AnyPath | Iterable[AnyPath], target: str, out: AnyPath | None = None, **options: Any
    ) -> FileResults:
        """Translate files and folders. One that fails stops no other, and its result has the `error`."""
        listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        return await self._translate_paths(listed, target, out, takes_folders=True, **options)

    async def _translate_paths(
        self,
        paths: list[AnyPath],
        target: str,
        out: AnyPath | None,
        *,
        takes_folders: bool,
        storage_options: StorageOptions = None,
        out_storage_options: StorageOptions = None,
        **options: Any,
    ) -> FileResults:
        with open_stores(storage_options, out_storage_options) as stores:
            inputs = [await stores.add_source(path) for path in paths]
            for path in inputs:
                if not takes_folders and not path.is_file():
                    raise BadRequest(f"{stores.name_of(path)} is not a file. For a folder, use translate_files.")
                if not (path.is_file() or path.is_dir()):
                    raise BadRequest(f"There is no file or folder {path}.")
            planned = await plan_in_stores(stores, inputs, out, target, options.get("source"))
            return await self.translate_planned(planned, target, stores=stores, **options)

    async def translate_planned(
        self,
        planned: list[PlannedFile],
        target: str,
        *,
        stores: Stores | None = None,
        previous: AnyPath | None = None,
        overwrite: bool = False,
        progress: bool = False,
        on_result: Callable[[FileResult], None] = lambda result: None,
        **options: Any,
    ) -> FileResults:
        """Carry out a plan. The command line makes its own, which may have standard input and output."""
        if previous and len(planned) != 1:
            raise BadRequest("`previous` goes with one file.")
        options = await self.with_memory_id(target, options)
        task = Task(self.fields(target, options), Path(previous) if previous else None, overwrite, progress)
        planned = with_output_format(planned, task.options.pop("output_format", ""))
        with nullcontext(stores) if stores else open_stores() as opened:
            return await make_results(planned, task, await self.connect(), opened, on_result)

    async def add_glossary(self, terms: Mapping[str, str] | AnyPath, **fields: str) -> Glossary:
        """Store terms, or a CSV, TSV or Excel file of them, on the server."""
        connection = await self.connect()
        if isinstance(terms, Mapping):
            return await connection.call("POST", "glossaries", Glossary, json={**fields, "entries": dict(terms)})
        file = (Path(terms).name, Path(terms).read_bytes())
        return await connection.call("POST", "glossaries", Glossary, data=fields, files={"file": file})

    async def glossaries(self) -> list[Glossary]:
        connection = await self.connect()
        return (await connection.call("GET", "glossaries", _Glossaries)).glossaries

    async def delete_glossary(self, glossary: Glossary | str) -> None:
        connection = await self.connect()
        id = glossary.id if isinstance(glossary, Glossary) else glossary
        await connection.patiently(lambda: connection.send("DELETE", f"glossaries/{quote(id, safe='')}"))

    async def add_memory(self, translations: Translations | None = None, **fields: str) -> Memory:
        """Store a translation memory on the server: from a file, from translations by their sources, or empty."""
        return await Memories(await self.connect()).add(translations, fields)

    async def extend_memory(self, memory: Memory | str, translations: Translations, **fields: str) -> Memory:
        return await Memories(await self.connect()).extend(memory, translations, fields)

    async def memories(self) -> list[Memory]:
        return await Memories(await self.connect()).all()

    async def export_memory(self, memory: Memory | str, out: AnyPath) -> None:
        """Write a memory to `out` as TMX."""
        await Memories(await self.connect()).export(memory, Path(out))

    async def delete_memory(self, memory: Memory | str) -> None:
        await Memories(await self.connect()).delete(memory)

    async def with_memory_id(self, target: str, options: dict[str, Any]) -> dict[str, Any]:
        """A call's options with an id as `memory`, for which a file is stored the first time."""
        return await self._memory_files.resolve(await self.connect(), target, options)

    def fields(self, target: str, options: dict[str, Any]) -> dict[str, Any]:
        """A call's options, as the server takes them."""
        fields = {**self._defaults, **options, "target": target}
        glossary = fields.get("glossary")
        if isinstance(glossary, Glossary):
            fields["glossary"] = glossary.id
        elif isinstance(glossary, Mapping):
            fields["glossary"] = dict(glossary)
        elif isinstance(glossary, os.PathLike) or (isinstance(glossary, str) and "." in glossary):  # no id has a dot
            fields["glossary"] = _read_glossary(Path(glossary), fields.get("source"), target, fields.get("encoding"))
        return {name: value for name, value in fields.items() if value is not None}

    async def close(self) -> None:
        """Stop the model, if this process has started it."""
        if self.connection:
            await self._memory_files.delete_all(self.connection)
            await self.connection.close()
        if self._server:
            await asyncio.to_thread(self._server.stop)

    async def __aenter__(self) -> Self:
        try:
            await self.connect()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process calls the same server, and leaves it running."""
        if not self.connection:
            raise TypeError("Enter an AsyncTranslator with `async with` before it is sent to another process.")
        return self.__dict__ | {"_server": None, "connection": Connection(self.connection.address, self._patience)}


def check_texts(texts: object) -> None:
    """Refuse what cannot give texts, or would give the wrong ones, as a table gives its columns' names."""
    is_iterable = isinstance(texts, Iterable | AsyncIterable) or hasattr(texts, "__getitem__")
    if not is_iterable or isinstance(texts, str | bytes | Mapping) or hasattr(texts, "columns"):
        raise TypeError(f"Give a list of texts, or one column of a table, and not {type(texts).__name__}.")


@contextmanager
def progress_bar(texts: object, is_shown: bool) -> Iterator[Callable[[list[Translation]], list[Translation]]]:
    """Give a function that counts translations, and passes them on."""
    if not is_shown:
        yield lambda translations: translations
        return
    with tqdm(total=len(texts) if isinstance(texts, Sized) else None, unit=" texts") as bar:

        def advance(translations: list[Translation]) -> list[Translation]:
            bar.update(len(translations))
            return translations

        yield advance


async def _as_async(texts: Iterable[str] | AsyncIterable[str]) -> AsyncIterator[str]:
    if isinstance(texts, AsyncIterable):
        async for text in texts:
            yield text
    else:
        for text in texts:
            yield text


def _read_glossary(path: Path, source: str | None, target: str, encoding: str | None) -> dict[str, str]:
    """A file's terms, read as the server reads an uploaded one."""
    from tonle.memory.files.glossary import read_glossary  # which is slow to import

    if not path.is_file():
        raise BadRequest(f"There is no file {path}. Check the name of the glossary.")
    document = Document(path, path.name, "", encoding=encoding)
    try:
        terms = read_glossary(GlossaryRequest(document, source, target))
    except Unreadable as error:  # a faulty glossary has one type, however it is given
        raise BadRequest(str(error)) from None
    for warning in terms.warnings:
        log.warning("%s: %s", path.name, warning)
    return terms.entries
