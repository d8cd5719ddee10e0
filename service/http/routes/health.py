"""What probes and Prometheus ask. None of it needs a key."""

from litestar import Response, get
from msgspec import Struct

from service.http.gateway import AnyRequest, gateway_of
from service.http.openapi import documented
from tonle.errors import Unavailable


class Health(Struct):
    status: str


@get("/health/live", summary="Whether the process answers")
async def live() -> Health:
    return Health("ok")


@get(
    ["/health/ready", "/health"],
    responses=documented(503),
    summary="Whether start-up has tried every model, and one can translate",
)
async def ready(request: AnyRequest) -> Health:
    catalog = gateway_of(request).catalog
    if catalog.ready:
        return Health("ok")
    if catalog.started and catalog.failures:
        raise Unavailable(catalog.failures[0].cause)
    raise Unavailable(catalog.remedy)


@get("/metrics", summary="Prometheus metrics", media_type="text/plain")
async def metrics(request: AnyRequest) -> Response[bytes]:
    text = await request.app.state.read_metrics()
    return Response(text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})
