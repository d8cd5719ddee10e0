"""The parts of the OpenAPI description that Litestar cannot derive from a route."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import msgspec
from litestar.openapi import ResponseSpec
from litestar.openapi.spec import Operation

from service.http.problems import PROBLEM_MEDIA_TYPE, Problem


def documented(*statuses: int) -> dict[int, ResponseSpec]:
    """Describe the errors that a route answers with."""
    return {
        status: ResponseSpec(
            Problem, generate_examples=False, description=HTTPStatus(status).phrase, media_type=PROBLEM_MEDIA_TYPE
        )
        for status in statuses
    }


def _inlined(schema: Any, components: dict[str, Any]) -> Any:
    """A schema with each reference replaced by its component, which the description as a whole does not have."""
    if isinstance(schema, list):
        return [_inlined(each, components) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(components[schema["$ref"]], components)
    return {key: _inlined(value, components) for key, value in schema.items()}


def form_operation(kind: type[msgspec.Struct], *files: str, json: bool = False) -> type[Operation]:
    """Describe a body that its route reads by itself: a form with these files, a JSON object, or either.

    The docstring of `kind` becomes part of the description.
    """
    (reference,), components = msgspec.json.schema_components([kind], ref_template="{name}")
    schema = _inlined(reference, components)
    content = {}
    if files:
        uploads = {name: {"type": "string", "format": "binary"} for name in files}
        content["multipart/form-data"] = {"schema": schema | {"properties": uploads | schema["properties"]}}
    if json:
        content["application/json"] = {"schema": schema}

    @dataclass
    class FormOperation(Operation):
        def to_schema(self) -> dict[str, Any]:
            return super().to_schema() | {"requestBody": {"required": True, "content": content}}

    return FormOperation
