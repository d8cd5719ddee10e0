"""Translating texts, and detecting their language."""

from typing import Annotated, Any, Literal

from litestar import Response, post
from msgspec import Meta, Raw, Struct

from service.http.bodies import as_list, decode_json, read_json
from service.http.gateway import AnyRequest, billed_characters, gateway_of, owner_of
from service.http.openapi import documented, form_operation
from service.http.receipts import Earlier, Receipts
from tonle.documents.markdown.markdown import rewrite_markdown
from tonle.documents.markup.html import rewrite_html
from tonle.documents.markup.xml import rewrite_xml
from tonle.glossary.matching import Glossary, load_glossary
from tonle.models.routing import reachable
from tonle.options import Options
from tonle.pipeline.pipeline import Translation
from tonle.pipeline.rewriting import Rewrite, rewrite_plain
from tonle.tasks import off_loop

REWRITES: dict[str, Rewrite] = {
    "text": rewrite_plain,
    "html": rewrite_html,
    "xml": rewrite_xml,
    "markdown": rewrite_markdown,
}
GlossaryField = Annotated[str | dict[str, str], Meta(description="A stored glossary's id, or term to translation")]
_NO_GLOSSARY = b"null"


class TranslateRequest(Options, kw_only=True):
    text: str | list[str]
    format: Literal["text", "html", "xml", "markdown"] = "text"
    glossary: GlossaryField | None = None
    memory: Annotated[str, Meta(description="A translation memory's id")] | None = None
    segments: Annotated[bool, Meta(description="Also list each sentence, with its confidence and warnings")] = False
    earlier: Annotated[
        Earlier | None,
        Meta(description="For one text that is being typed: the last one and its `receipt`, or {} at first"),
    ] = None


class _RawGlossaryRequest(TranslateRequest, kw_only=True):
    """A request whose glossary is left as JSON. An inline one comes with every request, and is cached by its bytes."""

    glossary: Raw = Raw(_NO_GLOSSARY)  # type: ignore[assignment]


class TranslateReply(Struct, omit_defaults=True):
    translations: list[Translation]
    receipt: Annotated[str | None, Meta(description="With `earlier`: has the next request pay only for changes")] = None


class DetectRequest(Struct, forbid_unknown_fields=True):
    text: str | list[str]


class Detection(Struct):
    language: str | None
    confidence: float
    supported: Annotated[bool, Meta(description="Whether a loaded model translates from this language")]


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
    data = await read_json(request, _RawGlossaryRequest)
    texts = as_list(data.text)
    glossary_json = bytes(data.glossary)
    glossary = await off_loop(len(glossary_json), _read_glossary, glossary_json)
    gateway = gateway_of(request)
    receipts = None
    prepaid = 0
    if data.earlier and len(texts) == 1:
        receipts = Receipts(gateway.data, owner_of(request), data)
        prepaid = await off_loop(len(data.earlier.text), receipts.prepaid, texts[0], data.earlier)
    rewrite = REWRITES[data.format]
    translations, headers = await gateway.translate(
        request, texts, data, rewrite, glossary, by_sentence=data.segments, memory_id=data.memory, prepaid=prepaid
    )
    reply = TranslateReply(translations)
    if receipts and billed_characters(texts[0], translations[0]):
        reply.receipt = receipts.issue(texts[0])
    return Response(reply, headers=headers)


def _read_glossary(glossary_json: bytes) -> str | Glossary | None:
    """The request's glossary: an inline one compiled, a stored one's id, or None."""
    if glossary_json == _NO_GLOSSARY:
        return None
    if glossary_json.startswith(b"{"):
        entries, compiled = load_glossary(glossary_json, lambda: _decode_glossary(glossary_json))
        return compiled if entries else None
    stored_id: str = _decode_glossary(glossary_json)
    return stored_id


def _decode_glossary(glossary_json: bytes) -> Any:
    """Decode the field inside a request of its own, so that an error names it as `$.glossary`."""
    body = b'{"text": "", "target": "", "glossary": %b}' % glossary_json
    return decode_json(body, TranslateRequest).glossary


@post(
    "/detect",
    status_code=200,
    responses=documented(400, 413, 503),
    summary="Tell which language each text is in",
)
async def detect(request: AnyRequest, data: DetectRequest) -> DetectReply:
    rankings = await gateway_of(request).detect(request, as_list(data.text))
    sources = {source for source, targets in reachable(gateway_of(request).catalog).items() if targets}
    best = [ranking[0] if ranking else (None, 0.0) for ranking in rankings]
    return DetectReply([Detection(language, confidence, language in sources) for language, confidence in best])
