"""The process that lists a table's columns, with some of their values, for a person to choose from."""

from dataclasses import replace

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.sandbox.capped import answer, capped, read_request
from tonle.documents.sandbox.glance import read_until
from tonle.documents.sandbox.previews import ColumnPreview, Preview
from tonle.errors import Unreadable


def preview(document: Document) -> Preview:
    """Run the first pass of a job, as far as its choice of columns."""
    found = formats.check(document)
    holds_several = found.wrapper and found.archive
    examples: dict[str, list[str]] = {}
    document = replace(document, column_examples=examples)
    try:
        read_until(document, lambda unit: bool(examples) and not holds_several)
    except Unreadable:
        if not examples:  # or else it may only ask that a person choose
            raise
    chosen = set(document.chosen_columns)
    columns = [ColumnPreview(name, values, name in chosen) for name, values in examples.items()]
    return Preview(columns, list(document.warnings))


def main() -> None:
    document = read_request(Document)
    with capped(document):
        answer(preview(document))


if __name__ == "__main__":
    main()
