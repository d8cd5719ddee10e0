"""Request bodies that are forms or JSON objects, with any files streamed to disk."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
import multipart
from litestar.openapi.spec import Operation

from service.http.gateway import AnyRequest, gateway_of
from service.http.problems import decode_json
from tonle.errors import BadRequest, TooLarge, disk_space

T = TypeVar("T", bound=msgspec.Struct)
_MOST_FIELDS = 4096
_WRITE_BYTES = 1 << 20
_FILE_FIELDS = ("file", "previous")


@dataclass
class Upload:
    name: str
    path: Path


@dataclass
class Form:
    fields: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Upload] = field(default_factory=dict)

    def add(self, name: str, value: str) -> None:
        if name not in self.fields:
            self.fields[name] = value
        elif isinstance(self.fields[name], list):
            self.fields[name].append(value)
        else:
            self.fields[name] = [self.fields[name], value]

    def parse(self, kind: type[T]) -> T:
        """Every value of a form is text, so numbers are converted. A form sends an unfilled field as empty."""
        if stray := next((name for name in self.files if name not in _FILE_FIELDS), None):
            raise BadRequest(
                f"The field {stray[:60]!r} does not take a file. Send the file in the field 'file', and options as "
                "text. A glossary file is stored with POST /v1/glossaries, and then named by its id."
            )
        fields = {name: value for name, value in self.fields.items() if value not in ("", None)}
        try:
            return msgspec.convert(fields, kind, strict=False)
        except msgspec.ValidationError as error:
            raise BadRequest(f"{str(error)[:300]}. See /docs for the fields.") from None

    def file(self, name: str = "file") -> Upload:
        if name not in self.files:
            raise BadRequest(f"There is no file. Send multipart/form-data with the file in the field {name!r}.")
        return self.files[name]


async def read_fields(request: AnyRequest) -> Form:
    """The query, and a JSON or URL-encoded body."""
    form, body, limit = Form(), b"", gateway_of(request).limits.max_request_bytes
    async for chunk in request.stream():
        if len(body := body + chunk) > limit:
            raise TooLarge(f"The request is larger than the limit of {limit} bytes. Send less, or send a file.")
    is_json = body.lstrip()[:1] in (b"{", b"[")
    try:
        for source in (request.scope["query_string"], b"" if is_json else body):
            for name, value in parse_qsl(source.decode(), True, errors="strict", max_num_fields=_MOST_FIELDS):
                form.add(name, value)
    except ValueError as error:
        raise BadRequest(f"The form is not valid UTF-8, or has over {_MOST_FIELDS} fields.") from error
    form.fields |= decode_json(body, dict[str, Any]) if is_json else {}
    return form


@asynccontextmanager
async def read_form(request: AnyRequest) -> AsyncIterator[Form]:
    """Any kind of body. Files last until the block ends, on the data folder's disk so that keeping one is a rename."""
    media_type, parameters = multipart.parse_options_header(request.headers.get("content-type", ""))
    if media_type != "multipart/form-data":
        yield await read_fields(request)
        return
    with disk_space():
        scratch = tempfile.TemporaryDirectory(dir=gateway_of(request).jobs.store.uploads)
    try:
        form = Form()
        try:
            with disk_space():
                await _read_parts(request, parameters.get("boundary", ""), form, Path(scratch.name))
        except (multipart.MultipartError, UnicodeDecodeError) as error:
            raise BadRequest(
                f"The multipart body is malformed, or a field is not UTF-8 ({str(error)[:100]})."
            ) from None
        yield form
    finally:
        await asyncio.to_thread(scratch.cleanup)


async def _read_parts(request: AnyRequest, boundary: str, form: Form, scratch: Path) -> None:
    room = limit = gateway_of(request).limits.max_request_bytes
    buffer, name, path = bytearray(), "", None

    def flush(path: Path) -> None:
        with path.open("ab") as file:
            file.write(buffer)
        buffer.clear()

    parser = multipart.PushMultipartParser(boundary, max_segment_count=_MOST_FIELDS)
    async for chunk in request.stream():
        for event in parser.parse(chunk):
            if isinstance(event, multipart.MultipartSegment):
                name, path = event.name or "", None
                if event.filename:
                    if name in form.files:
                        raise BadRequest(f"The field {name!r} has several files. Send one request for each.")
                    path = scratch / str(len(form.files))
                    form.files[name] = Upload(PureWindowsPath(event.filename).name[-200:], path)
                continue
            buffer += event or b""
            if path:
                if event is None or len(buffer) >= _WRITE_BYTES:
                    await asyncio.to_thread(flush, path)
            elif (room := room - len(event or b"")) < 0:
                raise TooLarge(f"The form's fields are larger than the limit of {limit} bytes. Send files as files.")
            elif event is None:
                form.add(name, buffer.decode())
                buffer.clear()


def form_operation(kind: type[msgspec.Struct], *files: str, json: bool = False) -> type[Operation]:
    """The OpenAPI description of a body that its route reads by itself."""
    schema = next(iter(msgspec.json.schema_components([kind])[1].values()))
    uploads = {name: {"type": "string", "format": "binary"} for name in files}
    content = (
        {"multipart/form-data": {"schema": schema | {"properties": uploads | schema["properties"]}}} if files else {}
    )
    if json:
        content["application/json"] = {"schema": schema}

    @dataclass
    class FormOperation(Operation):
        def to_schema(self) -> dict[str, Any]:
            return super().to_schema() | {"requestBody": {"required": True, "content": content}}

    return FormOperation
