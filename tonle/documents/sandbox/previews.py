"""What the child in `preview.py` answers."""

from typing import Annotated

from msgspec import Meta, Struct


class ColumnPreview(Struct):
    name: Annotated[str, Meta(description="As a job's `columns` takes it")]
    examples: list[str]
    chosen: Annotated[bool, Meta(description="Whether a job with no `columns` translates it")]


class Preview(Struct, tag=True):
    columns: list[ColumnPreview]
    warnings: list[str]
