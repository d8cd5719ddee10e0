"""Reading a request's body: JSON, or a form with any files streamed to disk."""

import asyncio
import codecs
import sys
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
import multipart
from litestar import Request
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from litestar.types import Empty

from service.http.connections import HAS_ARRIVED
from service.http.gateway import AnyRequest, Gateway, gateway_of, intake_of
from service.http.intake import STRANGER, Intake, body_in
from service.http.strangers import after_key
from tonle.errors import BadRequest, TooLarge, disk_space
from tonle.tasks import off_loop

T = TypeVar("T")

# A judgement: what a form's boundaries, headers and options add to the size of its file.
FORM_OVERHEAD_BYTES = 4096
# Characters, kept from the end so that the suffix stays. A judgement: more than any real name.
LONGEST_FILENAME = 200
# A judgement: it bounds the parsing, and leaves room for a form that sends each text as a field.
_MOST_FIELDS = 4096
# A judgement: each write is handed to a thread, and a stalled upload leaves up to this much in memory.
_WRITE_BYTES = 32 * 1024
_FILE_FIELDS = ("file", "previous")


def decode_json(data: bytes, kind: type[T]) -> T:
    """Decode straight into a type: in one pass, and with no lenient conversions."""
    try:
        return msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=kind)
    except msgspec.ValidationError as error:
        raise _invalid_field(error) from None
    except (ValueError, RecursionError) as error:
        raise BadRequest(f"The body is not valid JSON in UTF-8 ({error}).") from None


def _invalid_field(error: msgspec.ValidationError) -> BadRequest:
    return BadRequest(f"{str(error)[:300]}. See /docs for the fields.")


async def read_json(request: AnyRequest, kind: type[T]) -> T:
    """Read a body that must be JSON."""
    return decode_json(await request.body(), kind)


class StrictRequest(Request[Any, Any, Any]):
    """Has Litestar fill a handler's `data` parameter with `read_json`."""

    async def body(self) -> bytes:
        if self._body is Empty:
            self._body = await _read_body(self, self.route_handler.resolve_request_max_body_size() or 0)
        return self._body

    async def json(self) -> Any:
        return await read_json(self, self.route_handler.parsed_data_field.annotation)  # type: ignore[union-attr]


def as_list(texts: str | list[str]) -> list[str]:
    """The texts of a field that takes one text or several."""
    return [texts] if isinstance(texts, str) else texts


@dataclass
class Upload:
    name: str
    path: Path


@dataclass
class Form:
    """A request's fields and files, whichever way they were sent."""

    fields: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Upload] = field(default_factory=dict)

    def add(self, name: str, value: str) -> None:
        """Add a field. One that is repeated becomes a list."""
        if name not in self.fields:
            self.fields[name] = value
        elif isinstance(self.fields[name], list):
            self.fields[name].append(value)
        else:
            self.fields[name] = [self.fields[name], value]

    def parse(self, kind: type[T]) -> T:
        """Convert the fields to a struct. A form sends numbers as text, and an unfilled field as empty."""
        stray = next((name for name in self.files if name not in _FILE_FIELDS), None)
        if stray:
            raise BadRequest(
                f"The field {stray[:60]!r} does not take a file. Send the file in the field 'file', and options as "
                "text. A glossary file is stored with POST /v1/glossaries, and then named by its id."
            )
        filled = {name: value for name, value in self.fields.items() if value not in ("", None)}
        try:
            return msgspec.convert(filled, kind, strict=False)
        except msgspec.ValidationError as error:
            raise _invalid_field(error) from None

    def file(self, name: str = "file") -> Upload:
        """The file in a field that must have one."""
        if name not in self.files:
            raise BadRequest(f"There is no file. Send multipart/form-data with the file in the field {name!r}.")
        return self.files[name]


async def read_fields(request: AnyRequest) -> Form:
    """Read the query, and a body that is JSON or URL-encoded."""
    # The limit for requests holds even on a route whose own limit has room for a file.
    body = await _read_body(request, gateway_of(request).limits.max_request_bytes)
    query = request.scope["query_string"]
    return await off_loop(len(query) + len(body), _parse_fields, query, body)


def _parse_fields(query: bytes, body: bytes) -> Form:
    form = Form()
    _add_url_encoded(form, query)
    body = body.removeprefix(codecs.BOM_UTF8)
    if body.lstrip().startswith((b"{", b"[")):
        form.fields |= decode_json(body, dict[str, Any])
    else:
        _add_url_encoded(form, body)
    return form


async def _read_body(request: AnyRequest, limit: int) -> bytes:
    """Read a whole body into memory."""
    if HAS_ARRIVED in request.scope:
        # The usual request came in one read. It is small and cannot stall, so it is neither timed nor counted.
        body = body_in(await request.receive())
        _check_size(len(body), limit)
        return body
    intake = intake_of(request)
    memory = gateway_of(request).admission.memory
    parts: list[bytes] = []
    size = 0
    async with aclosing(_chunks(request, intake)) as chunks:
        async for chunk in chunks:
            size += len(chunk)
            _check_size(size, limit)
            if parts or not intake.is_complete:  # the same holds for one read that came after the headers
                intake.hold(memory, sys.getsizeof(chunk))
            parts.append(chunk)
    return b"".join(parts)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"The request is larger than the limit of {limit} bytes. Send less, or send a file to /v1/jobs.")


def _chunks(request: AnyRequest, intake: Intake) -> AsyncGenerator[bytes]:
    """The body's bytes, up to the route's limit. A stranger's are held back until they have shown a key."""
    chunks = _arriving(request, intake)
    if intake.owner != STRANGER:
        return chunks
    gateway = gateway_of(request)
    return after_key(chunks, intake, gateway.access, gateway.admission.disk, gateway.jobs.store.uploads)


async def _arriving(request: AnyRequest, intake: Intake) -> AsyncGenerator[bytes]:
    limit = request.route_handler.resolve_request_max_body_size() or 0
    if (request.content_length or 0) > limit:
        raise RequestEntityTooLarge
    while not intake.is_complete:
        chunk = await intake.read()
        if intake.received > limit:
            raise RequestEntityTooLarge
        yield chunk


def _add_url_encoded(form: Form, data: bytes) -> None:
    try:
        fields = parse_qsl(data.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS)
    except ValueError as error:
        raise BadRequest(f"The form is not valid UTF-8, or has over {_MOST_FIELDS} fields.") from error
    for name, value in fields:
        form.add(name, value)


@asynccontextmanager
async def read_form(request: AnyRequest) -> AsyncIterator[Form]:
    """Read any kind of body. Its files last until the block ends."""
    media_type, parameters = multipart.parse_options_header(request.headers.get("content-type", ""))
    if media_type != "multipart/form-data":
        yield await read_fields(request)
        return
    builder = _FormBuilder(gateway_of(request), intake_of(request))
    try:
        await _read_multipart(request, parameters.get("boundary", ""), builder)
        yield builder.form
    finally:
        await builder.remove_files()


async def _read_multipart(request: AnyRequest, boundary: str, builder: "_FormBuilder") -> None:
    try:
        with disk_space():
            parser = multipart.PushMultipartParser(boundary, max_segment_count=_MOST_FIELDS)
            async with aclosing(_chunks(request, intake_of(request))) as chunks:
                async for chunk in chunks:
                    await builder.add_events(parser.parse(chunk) if chunk else ())
            parser.close()
    except (multipart.MultipartError, UnicodeDecodeError) as error:
        raise BadRequest(f"The multipart body is malformed, or a field is not UTF-8 ({str(error)[:100]}).") from None


class _FormBuilder:
    """Builds a form from the parts of a multipart body. Files go to disk, and other fields stay in memory."""

    def __init__(self, gateway: Gateway, intake: Intake) -> None:
        self.form = Form()
        self._gateway = gateway
        self._intake = intake
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._field_bytes = 0
        # The part that is being read. Only a file has a path.
        self._name = ""
        self._path: Path | None = None
        self._buffer = bytearray()

    async def add_events(self, events: Iterable[Any]) -> None:
        """Take what the parser gives for each part: its headers, then its bytes in blocks, then None."""
        for event in events:
            if isinstance(event, multipart.MultipartSegment):
                self._start_part(event.name or "", event.filename)
            elif event is None:
                await self._end_part()
            elif self._path:
                await self._add_to_file(self._path, event)
            else:
                self._count_in_memory(len(event))
                self._buffer += event

    async def remove_files(self) -> None:
        if self._scratch:
            await asyncio.to_thread(self._scratch.cleanup)

    def _start_part(self, name: str, filename: str | None) -> None:
        self._count_in_memory(len(name))
        self._name = name
        self._path = None
        if not filename:
            return
        if name in self.form.files:
            raise BadRequest(f"The field {name[:60]!r} has several files. Send one request for each.")
        if len(self.form.files) > len(_FILE_FIELDS):
            raise BadRequest("The form has too many files. Send one request for each.")
        if not self._scratch:
            # On the data folder's disk, so that keeping a file is a rename.
            self._scratch = tempfile.TemporaryDirectory(dir=self._gateway.jobs.store.uploads)
        self._path = Path(self._scratch.name, str(len(self.form.files)))
        base_name = PureWindowsPath(filename).name  # which takes both / and \ for separators
        self.form.files[name] = Upload(base_name[-LONGEST_FILENAME:], self._path)

    async def _add_to_file(self, path: Path, data: bytes) -> None:
        self._intake.hold(self._gateway.admission.disk, len(data))
        self._buffer += data
        if len(self._buffer) >= _WRITE_BYTES:
            await asyncio.to_thread(self._flush, path)

    def _count_in_memory(self, size: int) -> None:
        limit = self._gateway.limits.max_request_bytes
        self._field_bytes += size
        if self._field_bytes > limit:
            raise TooLarge(f"The form's fields are larger than the limit of {limit} bytes. Send files as files.")
        self._intake.hold(self._gateway.admission.memory, size)

    async def _end_part(self) -> None:
        if self._path:
            await asyncio.to_thread(self._flush, self._path)
        else:
            self.form.add(self._name, self._buffer.decode())
            self._buffer.clear()

    def _flush(self, path: Path) -> None:
        with path.open("ab") as file:
            file.write(self._buffer)
        self._buffer.clear()
