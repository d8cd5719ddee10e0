"""What the adapters' replies share."""

from typing import Any

Json = dict[str, Any]


def warned(reply: Json, warnings: list[str]) -> Json:
    """These protocols have no place for warnings, so the field is there only when something would be lost."""
    return reply | {"warnings": warnings} if warnings else reply
