"""Errors as RFC 9457 problem documents."""

import logging
from http import HTTPStatus

import msgspec
from litestar import Response
from litestar.exceptions import HTTPException

from service.http.gateway import AnyRequest
from tonle.errors import TonleError

log = logging.getLogger(__name__)

PROBLEM_MEDIA_TYPE = "application/problem+json"


class Problem(msgspec.Struct):
    type: str
    title: str
    status: int
    detail: str


def explain(request: AnyRequest, error: Exception) -> tuple[int, str]:
    """The status of an error, and what to tell the caller."""
    if isinstance(error, TonleError):
        return error.status, str(error)
    if not isinstance(error, HTTPException):
        log.error("A request failed", exc_info=error)
        return 500, "Tonle failed unexpectedly. Its log has the cause."
    if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return error.status_code, _explain_too_large(request)
    if error.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
        return error.status_code, f"There is no {request.method} {request.url.path}. See /docs for the routes."
    return error.status_code, f"{_list_faults(error) or error.detail}. See /docs for the fields."


def _explain_too_large(request: AnyRequest) -> str:
    limit = request.route_handler.resolve_request_max_body_size()
    media_type, _ = request.content_type
    remedy = "Split the file." if media_type == "multipart/form-data" else "Send less, or send a file to /v1/jobs."
    return f"The request is larger than the limit of {limit} bytes. {remedy}"


def _list_faults(error: HTTPException) -> str:
    """The faults that Litestar found in a request's parameters."""
    if not isinstance(error.extra, list):
        return ""
    faults = []
    for fault in error.extra:
        if fault["message"] == "'data'":  # all that Litestar says of a missing body
            faults.append("The body is empty or incomplete")
        else:
            faults.append(f"{fault.get('key')}: {fault['message']}")
    return "; ".join(faults)


def problem(status: int, detail: str) -> Problem:
    return Problem("about:blank", HTTPStatus(status).phrase, status, detail)


def headers_for(status: int, error: Exception) -> dict[str, str]:
    """The headers that go with an error's status."""
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        return {"Retry-After": str(getattr(error, "retry_after", 1))}
    if status == HTTPStatus.UNAUTHORIZED:
        return {"WWW-Authenticate": "Bearer"}
    return getattr(error, "headers", None) or {}


def problem_response(request: AnyRequest, error: Exception) -> Response[Problem]:
    status, detail = explain(request, error)
    headers = headers_for(status, error)
    return Response(problem(status, detail), status_code=status, headers=headers, media_type=PROBLEM_MEDIA_TYPE)
