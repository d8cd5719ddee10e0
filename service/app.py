"""The Litestar application."""

from importlib.metadata import version

from litestar import Litestar, Router
from litestar.datastructures import State
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin, SwaggerRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from service.edge import Edge
from service.gateway import Gateway, require_key
from service.problems import StrictRequest, problem_response
from service.routes import catalog, glossaries, health, jobs, translate


def create_app(gateway: Gateway) -> Edge:
    own = Router(
        "/v1",
        route_handlers=[
            translate.translate,
            translate.detect,
            jobs.router(gateway.jobs.store.limits.max_upload_bytes),
            glossaries.router,
            catalog.models,
            catalog.languages,
        ],
        guards=[require_key],
        security=[{"key": []}],
    )
    app = Litestar(
        [own, health.live, health.ready, health.metrics],
        state=State({"gateway": gateway}),
        request_class=StrictRequest,
        request_max_body_size=gateway.limits.max_request_bytes,
        exception_handlers={Exception: problem_response},
        logging_config=None,
        openapi_config=OpenAPIConfig(
            "Tonle",
            version("tonle"),
            path="/docs",
            components=Components(security_schemes={"key": SecurityScheme("http", scheme="bearer")}),
            render_plugins=[SwaggerRenderPlugin(path="/"), JsonRenderPlugin()],
        ),
    )
    return Edge(app, gateway.access)
