"""Translating texts."""

import asyncio
import hashlib
import re
from functools import partial
from typing import Literal

import msgspec
from litestar import Response, post

from service.http.bodies import read_form
from service.http.compatible.deepl.choices import Choices, Names, names
from service.http.compatible.deepl.repeats import Repeats
from service.http.compatible.replies import warned
from service.http.gateway import AnyRequest, departure, gateway_of, owner_of
from tonle.documents.io.wrapping import ANY_LANGUAGE
from tonle.documents.markup import html, xml
from tonle.errors import BadRequest
from tonle.pipeline.pipeline import rewrite_plain
from tonle.tasks import first_of
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.unit import Translate, Unit

_MOST_TAGS = 500
_LONE_BREAK = re.compile(r"(?<=\S)[ \t]*+\r?\n[ \t]*+(?=\S)")


class Query(Choices, kw_only=True):
    """`context`, `preserve_formatting` and `tag_handling_version` are hints, and are ignored like unknown fields."""

    text: str | list[str]
    split_sentences: Literal["0", "1", "nonewlines", 0, 1] = "1"
    tag_handling: Literal["xml", "html"] | None = None
    outline_detection: bool = True
    ignore_tags: Names = ""
    splitting_tags: Names = ""
    non_splitting_tags: Names = ""

    def __post_init__(self) -> None:
        lists = [names(each) for each in (self.ignore_tags, self.splitting_tags, self.non_splitting_tags)]
        if max(map(len, lists)) > _MOST_TAGS:  # they are read again for every text
            raise ValueError(f"A list of tags has more than {_MOST_TAGS} names")
        self.ignore_tags, self.splitting_tags, self.non_splitting_tags = lists

    def rewrite(self, text: str, translate: Translate) -> str:
        if self.split_sentences in ("0", 0):
            translate = partial(_unsplit, translate)
        if not self.tag_handling:
            joined = _LONE_BREAK.sub(" ", text) if self.split_sentences == "nonewlines" else text
            return rewrite_plain(joined, translate)
        ignore, splitting, joining = self.ignore_tags, self.splitting_tags, list(self.non_splitting_tags)
        if self.tag_handling == "html":
            return html.rewrite_html(text, translate, ignore=ignore, splitting=splitting, non_splitting=joining)
        if not self.outline_detection:
            joining += {token["name"] for token in xml.TOKEN.finditer(text) if token["name"]} - set(splitting)
        return xml.rewrite_xml(text, translate, ignore=ignore, splitting=splitting, non_splitting=joining)


def _unsplit(translate: Translate, unit: Unit, where: str) -> Unit:
    if len(split_sentences("".join(part for part in unit if isinstance(part, str)), ANY_LANGUAGE)) > 1:
        raise BadRequest("split_sentences=0 needs one sentence in each text, as models lose the rest. Leave it out.")
    return translate(unit, where)


@post("/translate", status_code=200)
async def translate(request: AnyRequest) -> Response[bytes]:
    return Response(await first_of(await _join(request), departure(request)), media_type="application/json")


async def _join(request: AnyRequest) -> asyncio.Future[bytes]:
    """Apart from the waiting, so that a repeat's texts are freed at once."""
    async with read_form(request) as form:
        query = form.parse(Query)
    glossary = None
    if query.glossary_id or query.glossary_ids:
        glossary = await asyncio.to_thread(query.glossary, gateway_of(request).glossaries(request))
    repeats: Repeats = request.app.state.repeats
    key = hashlib.sha256(msgspec.json.encode([owner_of(request), query])).digest()
    return repeats.join(key, partial(_answer, request, query, glossary))


async def _answer(request: AnyRequest, query: Query, glossary: str | None) -> bytes:
    texts, options = [query.text] if isinstance(query.text, str) else query.text, query.options()
    done, _ = await gateway_of(request).translate(request, texts, options, query.rewrite, glossary, detached=True)
    used = {"model_type_used": query.model_type.removeprefix("prefer_")} if query.model_type else {}
    translations = [
        warned(
            {"text": each.text, "detected_source_language": each.source.upper(), "billed_characters": len(text)} | used,
            each.warnings,
        )
        for text, each in zip(texts, done, strict=True)
    ]
    return msgspec.json.encode({"translations": translations})
