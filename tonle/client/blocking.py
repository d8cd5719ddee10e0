"""The Python API for code that is not async. It runs the async one in a thread, so it works in a notebook too."""

import asyncio
import os
import threading
from collections.abc import Coroutine, Iterable, Iterator, Mapping, Sequence, Sized
from concurrent.futures import Future
from functools import cache
from typing import Any, Self, TypeVar, overload

from tonle.client.memories import Memory, Translations
from tonle.client.results import FileResult, FileResults, Glossary, Translation
from tonle.client.texts import TextStream
from tonle.client.translator import AnyPath, AsyncTranslator, check_texts, progress_bar

T = TypeVar("T")
_CLEARING_SECONDS = 5  # a judgement: enough to cancel a job, and to remove an unfinished file


class Translator:
    """Translates with a `model` that it loads, or on the server at `url`. docs/python.md describes it."""

    def __init__(
        self,
        model: AnyPath | Sequence[AnyPath] | None = None,
        *,
        url: str | None = None,
        key: str | None = None,
        **settings: Any,
    ) -> None:
        self._async = AsyncTranslator(model, url=url, key=key, **settings)
        try:
            _run(self._async.connect())
        except BaseException:
            self.close()
            raise

    @overload
    def translate(self, text: str, target: str, **options: Any) -> Translation: ...

    @overload
    def translate(self, text: Sequence[str], target: str, **options: Any) -> list[Translation]: ...

    @overload
    def translate(self, text: Iterable[str], target: str, **options: Any) -> Iterable[Translation]: ...

    def translate(self, text: Iterable[str], target: str, **options: Any) -> Translation | Iterable[Translation]:
        """Translate a text, or a list of them. An iterable that has no length is streamed."""
        if isinstance(text, str):
            (translation,) = self.stream([text], target, **options)
            return translation
        translations = self.stream(text, target, **options)
        return list(translations) if isinstance(text, Sized) else translations

    def stream(
        self, texts: Iterable[str], target: str, *, progress: bool = False, **options: Any
    ) -> Iterator[Translation]:
        """Translate any number of texts in order, reading only a little ahead. They are read in the caller's thread."""
        check_texts(texts)
        if options.get("memory"):
            options = _run(self._async.with_memory_id(target, options))
        return self._stream(texts, self._async.fields(target, options), progress)

    def _stream(self, texts: Iterable[str], fields: dict[str, Any], progress: bool) -> Iterator[Translation]:
        assert self._async.connection
        stream = TextStream(self._async.connection, fields, _start)
        with progress_bar(texts, progress) as advance:
            try:
                for text in texts:
                    for request in stream.add(text):
                        yield from advance(request.result())
                for request in stream.finish():
                    yield from advance(request.result())
            finally:
                stream.cancel()

    def translate_file(self, path: AnyPath, target: str, out: AnyPath | None = None, **options: Any) -> FileResult:
        """Translate a file into `out`, or by default beside itself."""
        return _run(self._async.translate_file(path, target, out, **options))

    def translate_files(
        self, paths: AnyPath | Iterable[AnyPath], target: str, out: AnyPath | None = None, **options: Any
    ) -> FileResults:
        """Translate files and folders. One that fails stops no other, and its result has the `error`."""
        return _run(self._async.translate_files(paths, target, out, **options))

    def add_glossary(self, terms: Mapping[str, str] | AnyPath, **fields: str) -> Glossary:
        """Store terms, or a CSV, TSV or Excel file of them, on the server."""
        return _run(self._async.add_glossary(terms, **fields))

    def glossaries(self) -> list[Glossary]:
        return _run(self._async.glossaries())

    def delete_glossary(self, glossary: Glossary | str) -> None:
        _run(self._async.delete_glossary(glossary))

    def add_memory(self, translations: Translations | None = None, **fields: str) -> Memory:
        """Store a translation memory on the server: from a file, from translations by their sources, or empty."""
        return _run(self._async.add_memory(translations, **fields))

    def extend_memory(self, memory: Memory | str, translations: Translations, **fields: str) -> Memory:
        return _run(self._async.extend_memory(memory, translations, **fields))

    def memories(self) -> list[Memory]:
        return _run(self._async.memories())

    def export_memory(self, memory: Memory | str, out: AnyPath) -> None:
        """Write a memory to `out` as TMX."""
        _run(self._async.export_memory(memory, out))

    def delete_memory(self, memory: Memory | str) -> None:
        _run(self._async.delete_memory(memory))

    def close(self) -> None:
        """Stop the model, if this process has started it."""
        _run(self._async.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tonle", daemon=True).start()
    return loop


os.register_at_fork(after_in_child=_loop.cache_clear)  # the thread is not forked


def _start(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(coroutine, _loop())


def _run(coroutine: Coroutine[Any, Any, T]) -> T:
    """Wait for a coroutine. Ctrl-C cancels it, and then waits for it to clear up."""
    ended = threading.Event()

    async def run() -> T:
        try:
            return await coroutine
        finally:
            ended.set()

    future = _start(run())
    try:
        return future.result()
    finally:
        if future.cancel():
            ended.wait(_CLEARING_SECONDS)
