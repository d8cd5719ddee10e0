"""The routes under /v2 and /v3, with usage and the shape of errors."""

from litestar import Router, route

from service.http.compatible.deepl import documents, glossaries, languages, memories, multilingual, text
from service.http.compatible.deepl.keys import identified_form, require_deepl_key
from service.http.compatible.replies import Json
from service.http.gateway import AnyRequest, gateway_of
from service.http.strangers import NO_KEY
from tonle.errors import OverQuota, Unauthorized
from tonle.settings import DocumentLimits

_NO_LIMIT = 10**12  # clients take 0 and -1 for a limit that has been reached
# Tonle's statuses, and those that this API has in their place.
_STATUSES = {401: 403, 422: 400}
_QUOTA_EXCEEDED = 456  # DeepL's own status


@route("/usage", http_method=["GET", "POST"], status_code=200)
async def usage(request: AnyRequest) -> Json:
    async with identified_form(request):
        count = await gateway_of(request).usage.characters(request.user)
    return {"character_count": count, "character_limit": request.user.characters_a_day or _NO_LIMIT}


def shape_error(error: Exception, status: int, message: str) -> tuple[int, Json]:
    """The status and the body that DeepL's clients expect of an error."""
    if message == NO_KEY:  # which names LibreTranslate's field
        status = Unauthorized.status
        message = "This server needs an API key. Send it as `Authorization: DeepL-Auth-Key KEY`."
    body = {"message": message}
    if isinstance(error, OverQuota):
        return _QUOTA_EXCEEDED, body
    return _STATUSES.get(status, status), body


def router(limits: DocumentLimits) -> Router:
    version_2 = Router(
        "/v2", route_handlers=[text.translate, documents.router(limits), glossaries.router, languages.version_2, usage]
    )
    version_3 = Router(
        "/v3",
        route_handlers=[languages.version_3, multilingual.router, memories.router],
        before_request=require_deepl_key,
    )
    return Router("/", route_handlers=[version_2, version_3])
