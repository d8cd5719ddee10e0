"""The Litestar application."""

from importlib.metadata import version

from litestar import Litestar
from litestar.datastructures import State
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin, SwaggerRenderPlugin

from service.gateway import Gateway
from service.problems import StrictRequest, problem_response
from service.routes import catalog, glossaries, jobs, translate


def create_app(gateway: Gateway) -> Litestar:
    return Litestar(
        [
            translate.translate,
            translate.detect,
            glossaries.router,
            jobs.router(gateway.jobs.store.limits.max_upload_bytes),
            catalog.models,
            catalog.languages,
            catalog.live,
            catalog.ready,
        ],
        state=State({"gateway": gateway}),
        request_class=StrictRequest,
        request_max_body_size=gateway.limits.max_request_bytes,
        exception_handlers={Exception: problem_response},
        logging_config=None,
        openapi_config=OpenAPIConfig(
            "Tonle", version("tonle"), path="/docs", render_plugins=[SwaggerRenderPlugin(path="/"), JsonRenderPlugin()]
        ),
    )
