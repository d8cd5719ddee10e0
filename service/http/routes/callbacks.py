"""What a receiver of callbacks needs: its key's secret, and the description of the messages."""

import asyncio
from base64 import b64encode
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from litestar import get
from litestar.datastructures import CacheControlHeader
from litestar.openapi.spec import PathItem, Reference
from msgspec import Meta, Struct

from service.http.gateway import AnyRequest, gateway_of, owner_of
from service.http.openapi import documented
from tonle.storage.jobs.outbox import Event

_HEADERS = {
    "webhook-id": "The same in every attempt, so that a repeat can be told",
    "webhook-timestamp": "The Unix time of this attempt",
    "webhook-signature": "`v1,` and the base64 of an HMAC-SHA256 of `id.timestamp.body`",
}


class CallbackSecret(Struct):
    secret: Annotated[str, Meta(description="For a Standard Webhooks library. Each API key has its own")]


@get(
    "/callbacks/secret",
    responses=documented(507),
    summary="The secret that signs this key's callbacks",
    cache_control=CacheControlHeader(no_store=True),
)
async def secret(request: AnyRequest) -> CallbackSecret:
    found = await asyncio.to_thread(gateway_of(request).jobs.store.outbox.secret_of, owner_of(request))
    return CallbackSecret(f"whsec_{b64encode(found).decode()}")


def webhooks() -> dict[str, PathItem | Reference]:
    """The part of the OpenAPI description about the requests that the server makes."""
    _, schemas = msgspec.json.schema_components([Event])
    event = schemas["Event"]
    event["properties"]["data"] = schemas["EndedJob"]
    operation = {
        "summary": "A job has ended",
        "description": "Sent to the job's `callback_url`, and signed as Standard Webhooks specifies, with the secret "
        "from GET /v1/callbacks/secret.",
        "parameters": [
            {"name": name, "in": "header", "required": True, "description": meaning, "schema": {"type": "string"}}
            for name, meaning in _HEADERS.items()
        ],
        "requestBody": {"required": True, "content": {"application/json": {"schema": event}}},
        "responses": {
            "2XX": {"description": "It is delivered"},
            "410": {"description": "It is not sent again"},
            "default": {"description": "It is sent again later, for about three days"},
        },
    }

    @dataclass
    class Described(PathItem):
        def to_schema(self) -> dict[str, Any]:
            return {"post": operation}

    return {"jobEnded": Described()}
