"""The compatible APIs together, and whose shape an error takes."""

from typing import Any

from litestar import Response, Router

from service.http.compatible import libretranslate, netra
from service.http.compatible.deepl import routes as deepl
from service.http.gateway import AnyRequest
from service.http.problems import explain, headers_for, problem_response
from tonle.settings import DocumentLimits

# By the first part of the path, so that an unknown route or method gets the shape too.
_ERROR_SHAPES = {
    "api": netra.shape_error,
    "v2": deepl.shape_error,
    "v3": deepl.shape_error,
    **dict.fromkeys(libretranslate.ROOTS, libretranslate.shape_error),
}


def router(limits: DocumentLimits) -> Router:
    routers = [netra.router, libretranslate.router(limits), deepl.router(limits)]
    return Router("/", route_handlers=routers, include_in_schema=False)


def error_response(request: AnyRequest, error: Exception) -> Response[Any]:
    """Answer an error in the shape of the API that was called."""
    root, _, _ = request.scope["path"].lstrip("/").partition("/")
    shape_error = _ERROR_SHAPES.get(root)
    if not shape_error:
        return problem_response(request, error)
    status, body = shape_error(error, *explain(request, error))
    return Response(body, status_code=status, headers=headers_for(status, error))
