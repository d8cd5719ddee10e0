"""The routes under /v2, with the small ones and the shape of errors."""

from typing import Literal

from litestar import Router, route
from msgspec import Struct

from service.http.bodies import read_fields
from service.http.compatible.deepl import documents, glossaries, text
from service.http.compatible.replies import Json
from service.http.gateway import AnyRequest, gateway_of, require_key
from service.http.routes.catalog import list_languages
from tonle.errors import OverQuota
from tonle.languages import language_name
from tonle.settings import DocumentLimits

# DeepL's clients refuse these two as targets without a region.
_REGIONS = {
    "en": {"EN-GB": " (British)", "EN-US": " (American)"},
    "pt": {"PT-BR": " (Brazilian)", "PT-PT": " (European)"},
}
_NO_LIMIT = 10**12  # clients take 0 and -1 for a limit that has been reached
_STATUSES = {401: 403, 422: 400}


class Side(Struct):
    type: Literal["source", "target"] = "source"


@route("/languages", http_method=["GET", "POST"], status_code=200)
async def languages(request: AnyRequest) -> list[Json]:
    sources = [each for each in list_languages(gateway_of(request).catalog) if each.targets]
    if (await read_fields(request)).parse(Side).type == "source":
        return [{"language": each.code.upper(), "name": each.name} for each in sources]
    return [
        {"language": code, "name": language_name(target) + region, "supports_formality": False}
        for target in sorted({target for each in sources for target in each.targets})
        for code, region in _REGIONS.get(target, {target.upper(): ""}).items()
    ]


@route("/usage", http_method=["GET", "POST"], status_code=200)
async def usage(request: AnyRequest) -> Json:
    count = await gateway_of(request).usage.characters(request.user)
    return {"character_count": count, "character_limit": request.user.characters_a_day or _NO_LIMIT}


def shape(error: Exception, status: int, message: str) -> tuple[int, Json]:
    return 456 if isinstance(error, OverQuota) else _STATUSES.get(status, status), {"message": message}


def router(limits: DocumentLimits) -> Router:
    return Router(
        "/v2",
        route_handlers=[text.translate, documents.router(limits), glossaries.router, languages, usage],
        guards=[require_key],
    )
