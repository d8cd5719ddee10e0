"""The routes under /v2, with the small ones and the shape of errors."""

from typing import Literal

from litestar import Router, route
from msgspec import Struct

from service.http.bodies import read_fields
from service.http.compatible.deepl import documents, glossaries, text
from service.http.compatible.replies import Json
from service.http.gateway import AnyRequest, gateway_of, require_key
from service.http.routes.catalog import LanguageInfo, list_languages
from tonle.errors import OverQuota
from tonle.languages import language_name
from tonle.settings import DocumentLimits

# DeepL's clients refuse these two as targets without a region.
_REGIONS = {
    "en": {"EN-GB": " (British)", "EN-US": " (American)"},
    "pt": {"PT-BR": " (Brazilian)", "PT-PT": " (European)"},
}
_NO_LIMIT = 10**12  # clients take 0 and -1 for a limit that has been reached
# Tonle's statuses, and those that this API has in their place.
_STATUSES = {401: 403, 422: 400}
_QUOTA_EXCEEDED = 456  # DeepL's own status


class DeepLLanguagesRequest(Struct):
    type: Literal["source", "target"] = "source"


@route("/languages", http_method=["GET", "POST"], status_code=200)
async def languages(request: AnyRequest) -> list[Json]:
    sources = [language for language in list_languages(gateway_of(request).catalog) if language.targets]
    form = await read_fields(request)
    if form.parse(DeepLLanguagesRequest).type == "source":
        return [{"language": source.code.upper(), "name": source.name} for source in sources]
    return _target_languages(sources)


def _target_languages(sources: list[LanguageInfo]) -> list[Json]:
    targets = {target for source in sources for target in source.targets}
    listed = []
    for target in sorted(targets):
        regions = _REGIONS.get(target, {target.upper(): ""})
        for code, region in regions.items():
            listed.append({"language": code, "name": language_name(target) + region, "supports_formality": False})
    return listed


@route("/usage", http_method=["GET", "POST"], status_code=200)
async def usage(request: AnyRequest) -> Json:
    count = await gateway_of(request).usage.characters(request.user)
    return {"character_count": count, "character_limit": request.user.characters_a_day or _NO_LIMIT}


def shape_error(error: Exception, status: int, message: str) -> tuple[int, Json]:
    """The status and the body that DeepL's clients expect of an error."""
    body = {"message": message}
    if isinstance(error, OverQuota):
        return _QUOTA_EXCEEDED, body
    return _STATUSES.get(status, status), body


def router(limits: DocumentLimits) -> Router:
    return Router(
        "/v2",
        route_handlers=[text.translate, documents.router(limits), glossaries.router, languages, usage],
        before_request=require_key,
    )
