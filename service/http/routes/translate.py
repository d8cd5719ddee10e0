"""Translating texts, and detecting their language."""

from functools import lru_cache
from typing import Annotated, Literal

from litestar import Response, post
from msgspec import Meta, Raw, Struct

from service.http.bodies import form_operation
from service.http.gateway import AnyRequest, gateway_of
from service.http.problems import decode_json, documented
from tonle.documents.markup.html import rewrite_html
from tonle.documents.markup.xml import rewrite_xml
from tonle.glossary.matching import Glossary
from tonle.options import Options
from tonle.pipeline.pipeline import Rewrite, Translation, rewrite_plain
from tonle.tasks import off_loop

REWRITES: dict[str, Rewrite] = {"text": rewrite_plain, "html": rewrite_html, "xml": rewrite_xml}
GlossaryField = Annotated[str | dict[str, str], Meta(description="A stored glossary's id, or term to translation")]


class TranslateRequest(Options, kw_only=True):
    text: str | list[str]
    format: Literal["text", "html", "xml"] = "text"
    glossary: GlossaryField | None = None


class _AsRead(TranslateRequest, kw_only=True):
    """An inline glossary comes again with every request, so it stays bytes, by which it is recognized."""

    glossary: Raw = Raw(b"null")  # type: ignore[assignment]


@lru_cache(maxsize=16)
def _read_glossary(raw: bytes) -> str | Glossary | None:
    given = decode_json(b'{"text": "", "target": "", "glossary": %b}' % raw, TranslateRequest).glossary
    return given if isinstance(given, str) else Glossary(given) if given else None


class TranslateReply(Struct):
    translations: list[Translation]


class DetectRequest(Struct, forbid_unknown_fields=True):
    text: str | list[str]


class Detection(Struct):
    language: str | None
    confidence: float


class DetectReply(Struct):
    detections: list[Detection]


@post(
    "/translate",
    status_code=200,
    responses=documented(400, 404, 413, 429, 503, 504),
    operation_class=form_operation(TranslateRequest, json=True),
    summary="Translate a text or a list of texts",
)
async def translate(request: AnyRequest) -> Response[TranslateReply]:
    data: _AsRead = decode_json(await request.body(), _AsRead)
    texts, raw = [data.text] if isinstance(data.text, str) else data.text, bytes(data.glossary)
    glossary = await off_loop(len(raw), _read_glossary, raw)
    translations, headers = await gateway_of(request).translate(request, texts, data, REWRITES[data.format], glossary)
    return Response(TranslateReply(translations), headers=headers)


@post(
    "/detect",
    status_code=200,
    responses=documented(400, 413, 503),
    summary="Tell which loaded language each text is in",
)
async def detect(request: AnyRequest, data: DetectRequest) -> DetectReply:
    rankings = await gateway_of(request).detect(request, [data.text] if isinstance(data.text, str) else data.text)
    return DetectReply([Detection(*ranking[0]) if ranking else Detection(None, 0) for ranking in rankings])
