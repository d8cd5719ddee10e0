"""Errors as RFC 9457 problem documents, and request bodies whose faults are named."""

import codecs
import logging
from http import HTTPStatus
from typing import Any

import msgspec
from litestar import Request, Response
from litestar.exceptions import HTTPException
from litestar.openapi import ResponseSpec

from service.http.gateway import AnyRequest
from tonle.errors import BadRequest, TonleError

log = logging.getLogger(__name__)


class Problem(msgspec.Struct):
    type: str
    title: str
    status: int
    detail: str


def documented(*statuses: int) -> dict[int, ResponseSpec]:
    """The errors of a route, for its OpenAPI description."""
    return {
        status: ResponseSpec(Problem, False, HTTPStatus(status).phrase, "application/problem+json")
        for status in statuses
    }


def decode_json(body: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8), type=kind)
    except msgspec.ValidationError as error:
        raise BadRequest(f"{str(error)[:300]}. See /docs for the fields.") from None
    except (ValueError, RecursionError) as error:
        raise BadRequest(f"The body is not valid JSON in UTF-8 ({error}).") from None


class StrictRequest(Request[Any, Any, Any]):
    async def json(self) -> Any:
        """Decode straight into the handler's type: one pass, with no lenient conversions."""
        return decode_json(await self.body(), self.route_handler.parsed_data_field.annotation)  # type: ignore[union-attr]


def explain(request: AnyRequest, error: Exception) -> tuple[int, str]:
    """The status of an error, and what to tell the caller."""
    if isinstance(error, TonleError):
        return error.status, str(error)
    if not isinstance(error, HTTPException):
        log.error("A request failed", exc_info=error)
        return 500, "Tonle failed unexpectedly. Its log has the cause."
    if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        limit = request.route_handler.resolve_request_max_body_size()
        remedy = (
            "Split the file."
            if request.content_type[0] == "multipart/form-data"
            else "Send less, or send a file to /v1/jobs."
        )
        return 413, f"The request is larger than the limit of {limit} bytes. {remedy}"
    if error.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
        return error.status_code, f"There is no {request.method} {request.url.path}. See /docs for the routes."
    faults = [
        "The body is empty or incomplete" if fault["message"] == "'data'" else f"{fault.get('key')}: {fault['message']}"
        for fault in (error.extra if isinstance(error.extra, list) else [])
    ]
    return error.status_code, f"{'; '.join(faults) or error.detail}. See /docs for the fields."


def problem(status: int, detail: str) -> Problem:
    return Problem("about:blank", HTTPStatus(status).phrase, status, detail)


def headers_for(status: int, error: Exception) -> dict[str, str]:
    if status in (429, 503):
        return {"Retry-After": str(getattr(error, "retry_after", 1))}
    return {"WWW-Authenticate": "Bearer"} if status == 401 else getattr(error, "headers", None) or {}


def problem_response(request: AnyRequest, error: Exception) -> Response[Problem]:
    status, detail = explain(request, error)
    headers = headers_for(status, error)
    return Response(problem(status, detail), status_code=status, headers=headers, media_type="application/problem+json")
