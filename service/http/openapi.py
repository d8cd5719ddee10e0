"""The parts of the OpenAPI description that Litestar cannot derive from a route."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import msgspec
from litestar.openapi import ResponseSpec
from litestar.openapi.spec import Operation

from service.http.problems import PROBLEM_MEDIA_TYPE, Problem

_BINARY = {"type": "string", "format": "binary"}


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


def _form_schema(schema: dict[str, Any], files: tuple[str, ...]) -> dict[str, Any]:
    """The schema of a form with these files. It has no `entries`, which stand in JSON in place of a file."""
    fields = {name: field for name, field in schema["properties"].items() if name != "entries"}
    return schema | {
        "title": f"{schema['title']}Form",  # a generated client names a class after it
        "properties": dict.fromkeys(files, _BINARY) | fields,
    }


def form_operation(
    kind: type[msgspec.Struct], *files: str, json: bool = False, without: tuple[str, ...] = ()
) -> type[Operation]:
    """Describe a body that its route reads by itself: a form with these files, a JSON object, or either.

    The docstring of `kind` becomes part of the description. The fields in `without` are left out of it.
    """
    (reference,), components = msgspec.json.schema_components([kind], ref_template="{name}")
    schema = _inlined(reference, components)
    for name in without:
        del schema["properties"][name]
    content = {}
    if files:
        content["multipart/form-data"] = {"schema": _form_schema(schema, files)}
    if json:
        content["application/json"] = {"schema": schema}

    # openapi-python-client writes a module that cannot be imported for a required body with two media types.
    is_required = len(content) == 1

    @dataclass
    class FormOperation(Operation):
        def to_schema(self) -> dict[str, Any]:
            return super().to_schema() | {"requestBody": {"required": is_required, "content": content}}

    return FormOperation


@dataclass
class DownloadOperation(Operation):
    """Describes a reply that is a file. Generated clients read only the media types that they know."""

    def to_schema(self) -> dict[str, Any]:
        described = super().to_schema()
        described["responses"]["200"] = {
            "description": "The file, with its own media type. Content-Disposition has its name",
            "content": {"application/octet-stream": {"schema": _BINARY}},
        }
        return described
