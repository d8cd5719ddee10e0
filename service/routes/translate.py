"""Translating texts, and detecting their language."""

from typing import Annotated, Literal

from litestar import Response, post
from msgspec import Meta, Struct

from service.gateway import AnyRequest, gateway_of
from service.problems import documented
from tonle.documents.html import rewrite_html
from tonle.documents.xml import rewrite_xml
from tonle.options import Options
from tonle.pipeline.texts import Rewrite, Translation, rewrite_plain

REWRITES: dict[str, Rewrite] = {"text": rewrite_plain, "html": rewrite_html, "xml": rewrite_xml}
GlossaryField = Annotated[str | dict[str, str], Meta(description="A stored glossary's id, or term to translation")]


class TranslateRequest(Options, kw_only=True):
    text: str | list[str]
    format: Literal["text", "html", "xml"] = "text"
    glossary: GlossaryField | None = None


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
    summary="Translate a text or a list of texts",
)
async def translate(request: AnyRequest, data: TranslateRequest) -> Response[TranslateReply]:
    texts = [data.text] if isinstance(data.text, str) else data.text
    translations, headers = await gateway_of(request).translate(
        request, texts, data, REWRITES[data.format], data.glossary
    )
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
