"""DeepL's key is in the Authorization header. Older programs send it as the field `auth_key`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from service.http.bodies import Form, read_form
from service.http.gateway import AnyRequest, gateway_of, identify, secret_in


def _secret_before_body(request: AnyRequest) -> str:
    return secret_in(request.headers.get("authorization", "")) or request.query_params.get("auth_key", "")


async def require_deepl_key(request: AnyRequest) -> None:
    """Identify the caller by the header or the query."""
    identify(request, _secret_before_body(request))


@asynccontextmanager
async def identified_form(request: AnyRequest, count: bool = False) -> AsyncIterator[Form]:
    """Read the body, and identify the caller wherever the key stands. `count` counts it against the key's rate.

    A body that may be larger than a request's limit is not read in the hope of finding a key.
    """
    most_bytes = request.content_length or request.route_handler.resolve_request_max_body_size() or 0
    is_key_in_body = not _secret_before_body(request) and most_bytes <= gateway_of(request).limits.max_request_bytes
    if not is_key_in_body:
        await _admit(request, _secret_before_body(request), count)
    async with read_form(request) as form:
        if is_key_in_body:
            await _admit(request, str(form.fields.get("auth_key") or ""), count)
        yield form


async def _admit(request: AnyRequest, secret: str, count: bool) -> None:
    identify(request, secret)
    if count:
        await gateway_of(request).usage.count_request(request.user)
