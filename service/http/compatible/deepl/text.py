"""Translating texts."""

import asyncio
import hashlib
import re
from functools import partial
from typing import Literal

import msgspec
from litestar import Response, post

from service.http.bodies import as_list
from service.http.compatible.deepl.keys import identified_form
from service.http.compatible.deepl.parameters import DeepLParameters, NameList, split_names
from service.http.compatible.deepl.repeats import RepeatHandling
from service.http.compatible.replies import with_warnings
from service.http.gateway import AnyRequest, billed_characters, departure, gateway_of, owner_of
from tonle.documents.io.wrapping import ANY_LANGUAGE
from tonle.documents.markup import html, xml
from tonle.errors import BadRequest
from tonle.pipeline.rewriting import rewrite_plain
from tonle.tasks import first_of
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.unit import Translate, Unit

# A judgement: far more than a schema has. It bounds lists that are read again for every text.
_MOST_TAGS = 500
# A line break with text on both sides, and the spaces around it: in "one \n two", but not in "one\n\ntwo".
_LONE_BREAK = re.compile(r"(?<=\S)[ \t]*+\r?\n[ \t]*+(?=\S)")


class DeepLTextRequest(DeepLParameters, kw_only=True):
    """A request to translate texts.

    `context`, `preserve_formatting` and `tag_handling_version` are hints, and are ignored like unknown fields.
    """

    text: str | list[str]
    split_sentences: Literal["0", "1", "nonewlines", 0, 1] = "1"
    tag_handling: Literal["xml", "html"] | None = None
    outline_detection: bool = True
    ignore_tags: NameList = ""
    splitting_tags: NameList = ""
    non_splitting_tags: NameList = ""

    def __post_init__(self) -> None:
        self.ignore_tags = _tag_names(self.ignore_tags)
        self.splitting_tags = _tag_names(self.splitting_tags)
        self.non_splitting_tags = _tag_names(self.non_splitting_tags)

    def rewrite(self, text: str, translate: Translate) -> str:
        """Translate one text, treating its sentences and its tags as the request asks."""
        if self.split_sentences in ("0", 0):
            translate = partial(_translate_one_sentence, translate)
        if not self.tag_handling:
            if self.split_sentences == "nonewlines":
                text = _LONE_BREAK.sub(" ", text)
            return rewrite_plain(text, translate)
        ignore = self.ignore_tags
        splitting = self.splitting_tags
        non_splitting = list(self.non_splitting_tags)
        if self.tag_handling == "html":
            return html.rewrite_html(text, translate, ignore=ignore, splitting=splitting, non_splitting=non_splitting)
        if not self.outline_detection:
            tags_in_text = {token["name"] for token in xml.TOKEN.finditer(text) if token["name"]}
            non_splitting += tags_in_text - set(splitting)
        return xml.rewrite_xml(
            text, translate, ignore=ignore, splitting=splitting, non_splitting=non_splitting, prose_attributes=()
        )


def _tag_names(given: NameList) -> list[str]:
    names = split_names(given)
    if len(names) > _MOST_TAGS:
        raise ValueError(f"A list of tags has more than {_MOST_TAGS} names")
    return names


def _translate_one_sentence(translate: Translate, unit: Unit, where: str) -> Unit:
    """Translate a unit, or refuse it if it has several sentences."""
    text = "".join(part for part in unit if isinstance(part, str))
    if len(split_sentences(text, ANY_LANGUAGE)) > 1:
        raise BadRequest("split_sentences=0 needs one sentence in each text, as models lose the rest. Leave it out.")
    return translate(unit, where)


@post("/translate", status_code=200)
async def translate(request: AnyRequest) -> Response[bytes]:
    reply = await _start_or_join(request)
    body = await first_of(reply, departure(request))
    return Response(body, media_type="application/json")


async def _start_or_join(request: AnyRequest) -> asyncio.Future[bytes]:
    """Start the request's work, or join that of an equal request.

    The waiting is left to the caller, so that a repeated request's texts are freed at once.
    """
    async with identified_form(request) as form:
        query = form.parse(DeepLTextRequest)
    glossary = None
    if query.glossary_id or query.glossary_ids:
        glossary = await asyncio.to_thread(query.checked_glossary, gateway_of(request).glossaries(request))
    repeats: RepeatHandling = request.app.state.repeats
    # With the glossary's time of change, so that no reply outlasts the terms that it was made with.
    key = hashlib.sha256(msgspec.json.encode([owner_of(request), query, glossary])).digest()
    return repeats.join(key, partial(_answer, request, query, glossary.id if glossary else None))


async def _answer(request: AnyRequest, query: DeepLTextRequest, glossary: str | None) -> bytes:
    """Translate the texts, and encode the reply."""
    texts = as_list(query.text)
    gateway = gateway_of(request)
    translations, _ = await gateway.translate(
        request, texts, query.options(), query.rewrite, glossary, detached=True, memory_id=query.translation_memory_id
    )
    replies = []
    for text, translation in zip(texts, translations, strict=True):
        reply = {
            "text": translation.text,
            "detected_source_language": translation.source.upper(),
            "billed_characters": billed_characters(text, translation),
        }
        if query.model_type:
            reply["model_type_used"] = query.model_type.removeprefix("prefer_")
        replies.append(with_warnings(reply, translation.warnings))
    return msgspec.json.encode({"translations": replies})
