"""What the adapters' replies share."""

from typing import Any

Json = dict[str, Any]

JOB_CANCELLED = "The job was cancelled. Send the file again."


def with_warnings(reply: Json, warnings: list[str]) -> Json:
    """Add a `warnings` field if there are any. These protocols have none of their own."""
    if not warnings:
        return reply
    return reply | {"warnings": warnings}
