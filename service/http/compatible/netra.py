"""The API of netra-nmt's own server."""

from importlib.metadata import version
from typing import Annotated, Literal

from litestar import Router, get, post
from msgspec import Meta, Struct

from service.http.bodies import read_fields
from service.http.compatible.replies import Json, warned
from service.http.gateway import AnyRequest, gateway_of, require_key
from service.http.routes.catalog import list_languages
from tonle.errors import BadRequest, Unavailable
from tonle.options import Options

_DEFAULT_TOKENS = 128


class BadField(BadRequest):
    status = 422


class Query(Struct):
    text: str
    direction: str = "en2km"
    mode: Literal["greedy", "beam", "sample"] = "greedy"
    beam_size: Annotated[int, Meta(ge=1, le=10)] = 5
    max_new_tokens: Annotated[int, Meta(ge=1, le=256)] = _DEFAULT_TOKENS


@post("/translate", status_code=200, guards=[require_key])
async def translate(request: AnyRequest) -> Json:
    try:
        form = await read_fields(request)
        if form.fields.get("text") == "":  # which `parse` would take for missing
            form.fields["text"] = " "
        query = form.parse(Query)
    except BadRequest as error:
        raise BadField(str(error)) from None
    if query.max_new_tokens < _DEFAULT_TOKENS:
        raise BadField("max_new_tokens cannot be lowered, since a translation is never cut short. Leave it out.")
    source, _, target = query.direction.partition("2")
    if not (source and target):
        raise BadRequest(f"There is no direction {query.direction[:64]!r}. /api/info lists them.")
    beam_size = query.beam_size if query.mode == "beam" else None
    options = Options(source=source, target=target, mode=query.mode, beam_size=beam_size)
    (done,), _ = await gateway_of(request).translate(request, [query.text if query.text.strip() else ""], options)
    return warned({"translation": done.text, "direction": query.direction}, done.warnings)


@get("/health")
async def health(request: AnyRequest) -> Json:
    catalog = gateway_of(request).catalog
    if catalog.started and catalog.failures and not catalog.models:
        raise Unavailable("No model could be loaded. /v1/models has the cause.")
    return {"status": "ok" if catalog.ready else "loading", "device": _device(request)}


@get("/info", guards=[require_key])
async def info(request: AnyRequest) -> Json:
    catalog = gateway_of(request).catalog
    return {
        "name": "tonle",
        "version": version("tonle"),
        "model": ", ".join(model.manifest.name for model in catalog.models),
        "device": _device(request),
        "directions": [f"{each.code}2{target}" for each in list_languages(catalog) for target in each.targets],
    }


def shape(error: Exception, status: int, message: str) -> tuple[int, Json]:
    return status, {"detail": message}


router = Router("/api", route_handlers=[translate, health, info])


def _device(request: AnyRequest) -> str:
    return "+".join(sorted({model.device for model in gateway_of(request).catalog.models})) or "none"
