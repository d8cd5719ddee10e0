"""Reading a request's body: JSON, or a form with any files streamed to disk."""

import asyncio
import codecs
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
import multipart
from litestar import Request

from service.http.gateway import AnyRequest, gateway_of
from tonle.errors import BadRequest, TooLarge, disk_space

T = TypeVar("T")

# A judgement: what a form's boundaries, headers and options add to the size of its file.
FORM_OVERHEAD_BYTES = 4096
# Characters, kept from the end so that the suffix stays. A judgement: more than any real name.
LONGEST_FILENAME = 200
# A judgement: it bounds the parsing, and leaves room for a form that sends each text as a field.
_MOST_FIELDS = 4096
# A judgement: each write is handed to a thread, so an upload is written in large blocks.
_WRITE_BYTES = 1 << 20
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
    body = await _read_body_without_files(request)
    form = Form()
    _add_url_encoded(form, request.scope["query_string"])
    if body.lstrip().startswith((b"{", b"[")):
        form.fields |= decode_json(body, dict[str, Any])
    else:
        _add_url_encoded(form, body)
    return form


async def _read_body_without_files(request: AnyRequest) -> bytes:
    """Read the body up to the limit for requests, even on a route whose own limit has room for a file."""
    limit = gateway_of(request).limits.max_request_bytes
    chunks = []
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > limit:
            raise TooLarge(f"The request is larger than the limit of {limit} bytes. Send less, or send a file.")
        chunks.append(chunk)
    return b"".join(chunks)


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
    with disk_space():
        # On the data folder's disk, so that keeping a file is a rename.
        scratch = tempfile.TemporaryDirectory(dir=gateway_of(request).jobs.store.uploads)
    try:
        yield await _read_multipart(request, parameters.get("boundary", ""), Path(scratch.name))
    finally:
        await asyncio.to_thread(scratch.cleanup)


async def _read_multipart(request: AnyRequest, boundary: str, scratch: Path) -> Form:
    builder = _FormBuilder(scratch, gateway_of(request).limits.max_request_bytes)
    try:
        with disk_space():
            parser = multipart.PushMultipartParser(boundary, max_segment_count=_MOST_FIELDS)
            async for chunk in request.stream():
                # For each part, the parser gives its headers, then its bytes in blocks, then None.
                for event in parser.parse(chunk):
                    if isinstance(event, multipart.MultipartSegment):
                        builder.start_part(event.name or "", event.filename)
                    elif event is None:
                        await builder.end_part()
                    else:
                        await builder.add_bytes(event)
    except (multipart.MultipartError, UnicodeDecodeError) as error:
        raise BadRequest(f"The multipart body is malformed, or a field is not UTF-8 ({str(error)[:100]}).") from None
    return builder.form


class _FormBuilder:
    """Builds a form from the parts of a multipart body. Files go to `scratch`, and other fields stay in memory."""

    def __init__(self, scratch: Path, max_field_bytes: int) -> None:
        self.form = Form()
        self._scratch = scratch
        self._max_field_bytes = max_field_bytes
        self._field_bytes = 0
        # The part that is being read. Only a file has a path.
        self._name = ""
        self._path: Path | None = None
        self._buffer = bytearray()

    def start_part(self, name: str, filename: str | None) -> None:
        self._name = name
        self._path = None
        if not filename:
            return
        if name in self.form.files:
            raise BadRequest(f"The field {name!r} has several files. Send one request for each.")
        self._path = self._scratch / str(len(self.form.files))
        base_name = PureWindowsPath(filename).name  # which takes both / and \ for separators
        self.form.files[name] = Upload(base_name[-LONGEST_FILENAME:], self._path)

    async def add_bytes(self, data: bytes) -> None:
        self._buffer += data
        if self._path:
            if len(self._buffer) >= _WRITE_BYTES:
                await asyncio.to_thread(self._flush, self._path)
            return
        self._field_bytes += len(data)
        if self._field_bytes > self._max_field_bytes:
            raise TooLarge(
                f"The form's fields are larger than the limit of {self._max_field_bytes} bytes. Send files as files."
            )

    async def end_part(self) -> None:
        if self._path:
            await asyncio.to_thread(self._flush, self._path)
        else:
            self.form.add(self._name, self._buffer.decode())
            self._buffer.clear()

    def _flush(self, path: Path) -> None:
        with path.open("ab") as file:
            file.write(self._buffer)
        self._buffer.clear()
