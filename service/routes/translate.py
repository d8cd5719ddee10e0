"""POST /v1/translate."""

from litestar import Response, post
from msgspec import Struct

from service.gateway import AnyRequest, Gateway
from service.problems import documented
from tonle.options import Options
from tonle.pipeline import Translation


class TranslateRequest(Options, kw_only=True):
    text: str | list[str]


class TranslateReply(Struct):
    translations: list[Translation]


@post(
    "/v1/translate",
    status_code=200,
    responses=documented(400, 413, 429, 503, 504),
    summary="Translate a text or a list of texts",
)
async def translate(request: AnyRequest, data: TranslateRequest) -> Response[TranslateReply]:
    gateway: Gateway = request.app.state.gateway
    translations, headers = await gateway.translate(
        request, [data.text] if isinstance(data.text, str) else data.text, data
    )
    return Response(TranslateReply(translations), headers=headers)
