"""The pages and their files, served from memory. They hold nothing private, so they need no key."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from litestar import Response, get

import tonle
from service.http.gateway import AnyRequest
from tonle.documents.formats import ALL_FORMATS
from tonle.errors import NotFound

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_MEDIA_TYPES[".ttf"] = "font/ttf"
_FONTS = Path(tonle.__file__).parent / "documents/pdf/typesetting/faces"  # the page shares them with PDFs
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)


class Asset(NamedTuple):
    body: bytes
    etag: str


@cache
def _assets() -> dict[str, Asset]:
    folder = Path(__file__).parent / "static"
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    files |= {f"fonts/{path.name}": path.read_bytes() for path in _FONTS.glob("NotoSansKhmer-*.ttf")}
    # Made from the registry, so that the page offers exactly the formats that the server reads.
    formats = {
        suffix: {"table": kind.table, "messages": kind.may_be_messages, "pdf": kind.is_pdf, "archive": kind.archive}
        for suffix, kind in ALL_FORMATS.items()
    }
    files["formats.js"] = f"export default {json.dumps(formats)};".encode()
    return {name: Asset(body, _etag(body)) for name, body in files.items() if Path(name).suffix in _MEDIA_TYPES}


def _etag(body: bytes) -> str:
    return f'"{hashlib.sha256(body).hexdigest()[:16]}"'


def _serve(request: AnyRequest, name: str) -> Response[bytes]:
    asset = _assets().get(name)
    if not asset:
        raise NotFound("The web page has no such file. Reload the page.")
    unchanged = asset.etag in request.headers.get("if-none-match", "")
    return Response(
        b"" if unchanged else asset.body,
        status_code=304 if unchanged else 200,
        media_type=_MEDIA_TYPES[Path(name).suffix],
        headers={"ETag": asset.etag, "Cache-Control": "no-cache", "Content-Security-Policy": _POLICY},
    )


@get("/", include_in_schema=False)
async def page(request: AnyRequest) -> Response[bytes]:
    return _serve(request, "index.html")


@get("/docs", include_in_schema=False)
async def reference(request: AnyRequest) -> Response[bytes]:
    if request.scope["raw_path"].endswith(b"/"):  # from where the page's relative links would miss
        return Response(b"", status_code=308, headers={"Location": "../docs"})
    return _serve(request, "docs.html")


@get("/review", include_in_schema=False)
async def review(request: AnyRequest) -> Response[bytes]:
    return _serve(request, "review/review.html")


@get("/static/{name:path}", include_in_schema=False)
async def static(request: AnyRequest, name: str) -> Response[bytes]:
    return _serve(request, name.removeprefix("/"))


handlers = [page, reference, review, static]
