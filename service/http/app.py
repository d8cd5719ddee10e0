"""The Litestar application."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from litestar import Litestar, Router, get
from litestar.datastructures import State
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from service.http.bodies import StrictRequest
from service.http.compatible import apis
from service.http.compatible.deepl.repeats import RepeatHandling
from service.http.gateway import AnyRequest, Gateway, require_key
from service.http.middleware import RequestMiddleware
from service.http.routes import callbacks, catalog, glossaries, health, jobs, memories, segments, translate, xliff
from service.http.routes.previews import router as previews_router
from service.http.web.routes import handlers as pages


@get("/openapi.json", include_in_schema=False)
async def description(request: AnyRequest) -> dict[str, Any]:
    """The same as /docs/openapi.json, where tools look first."""
    return request.app.openapi_schema.to_schema()


def create_app(
    gateway: Gateway, repeats: RepeatHandling, read_metrics: Callable[[], Awaitable[bytes]]
) -> RequestMiddleware:
    """The application with all its routes: Tonle's own API, the pages, the probes and the compatible APIs."""
    document_limits = gateway.jobs.store.limits
    own_api = Router(
        "/v1",
        route_handlers=[
            translate.translate,
            translate.detect,
            jobs.router(document_limits.max_upload_bytes),
            previews_router(document_limits.max_upload_bytes),
            segments.router,
            xliff.router(document_limits.max_loaded_bytes),
            callbacks.secret,
            glossaries.router,
            memories.router(document_limits.max_upload_bytes),
            catalog.models,
            catalog.languages,
        ],
        before_request=require_key,
        security=[{"key": []}],
    )
    app = Litestar(
        [own_api, *pages, description, health.live, health.ready, health.metrics, apis.router(document_limits)],
        state=State({"gateway": gateway, "repeats": repeats, "read_metrics": read_metrics}),
        request_class=StrictRequest,
        request_max_body_size=gateway.limits.max_request_bytes,
        exception_handlers={Exception: apis.error_response},
        logging_config=None,
        openapi_config=OpenAPIConfig(
            "Tonle",
            version("tonle"),
            path="/docs/openapi.json",
            components=Components(security_schemes={"key": SecurityScheme("http", scheme="bearer")}),
            webhooks=callbacks.webhooks(),
            render_plugins=[JsonRenderPlugin(path="/")],
        ),
    )
    return RequestMiddleware(app, gateway)
