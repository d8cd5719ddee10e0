"""The API of netra-nmt's own server."""

from importlib.metadata import version
from typing import Annotated, Literal

from litestar import Router, get, post
from msgspec import Meta, Struct

from service.http.bodies import read_fields
from service.http.compatible.replies import Json, with_warnings
from service.http.gateway import AnyRequest, gateway_of, require_key
from service.http.routes.catalog import list_languages
from tonle.errors import BadRequest, Unavailable
from tonle.options import Options

_DEFAULT_TOKENS = 128  # what `max_new_tokens` is when a client leaves it out


class BadField(BadRequest):
    """An invalid field, which this API answers with 422."""

    status = 422


class NetraRequest(Struct):
    text: str
    direction: str = "en2km"
    mode: Literal["greedy", "beam", "sample"] = "greedy"
    beam_size: Annotated[int, Meta(ge=1, le=10)] = 5
    max_new_tokens: Annotated[int, Meta(ge=1, le=256)] = _DEFAULT_TOKENS


@post("/translate", status_code=200, before_request=require_key)
async def translate(request: AnyRequest) -> Json:
    query = await _read_request(request)
    source, _, target = query.direction.partition("2")
    if not (source and target):
        raise BadRequest(f"There is no direction {query.direction[:64]!r}. /api/info lists them.")
    beam_size = query.beam_size if query.mode == "beam" else None
    options = Options(source=source, target=target, mode=query.mode, beam_size=beam_size)
    text = query.text if query.text.strip() else ""
    translations, _ = await gateway_of(request).translate(request, [text], options)
    translation = translations[0]
    return with_warnings({"translation": translation.text, "direction": query.direction}, translation.warnings)


async def _read_request(request: AnyRequest) -> NetraRequest:
    try:
        form = await read_fields(request)
        if form.fields.get("text") == "":  # which `parse` would take for missing
            form.fields["text"] = " "
        query = form.parse(NetraRequest)
    except BadRequest as error:
        raise BadField(str(error)) from None
    if query.max_new_tokens < _DEFAULT_TOKENS:
        raise BadField("max_new_tokens cannot be lowered, since a translation is never cut short. Leave it out.")
    return query


@get("/health")
async def health(request: AnyRequest) -> Json:
    catalog = gateway_of(request).catalog
    if catalog.started and catalog.failures and not catalog.models:
        raise Unavailable("No model could be loaded. /v1/models has the cause.")
    return {"status": "ok" if catalog.ready else "loading", "device": _device(request)}


@get("/info", before_request=require_key)
async def info(request: AnyRequest) -> Json:
    catalog = gateway_of(request).catalog
    return {
        "name": "tonle",
        "version": version("tonle"),
        "model": ", ".join(model.manifest.name for model in catalog.models),
        "device": _device(request),
        "directions": [f"{source.code}2{target}" for source in list_languages(catalog) for target in source.targets],
    }


def _device(request: AnyRequest) -> str:
    devices = {model.device for model in gateway_of(request).catalog.models}
    return "+".join(sorted(devices)) or "none"


def shape_error(error: Exception, status: int, message: str) -> tuple[int, Json]:
    """The status and the body that netra-nmt's clients expect of an error."""
    return status, {"detail": message}


router = Router("/api", route_handlers=[translate, health, info])
